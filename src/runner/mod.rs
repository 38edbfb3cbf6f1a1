//! Runs a finished prompt: in an installed agent, through its hook, or on a model.

pub mod agent;
pub mod editor;
pub mod hook;
pub mod model;
