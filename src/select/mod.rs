//! Picks skills: for a text, for a `~name`, and for a system prompt with a budget.

pub mod budget;
pub mod guess;
mod matcher;
pub mod public_index;
pub mod rank;
pub mod skill_call;
mod triggers;
pub mod xml;

pub use matcher::{Match, Matcher, matches};
pub use triggers::{compile, try_each};
