//! Runs a finished prompt: in an installed agent, or on a model.

pub mod agent;
pub mod model;
