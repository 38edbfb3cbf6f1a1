//! Runs a finished prompt: in an installed agent, through its hook, or on a model.

pub mod agent;
mod agent_unattended;
pub mod batch;
pub mod editor;
pub mod hook;
pub mod model;
mod program;
