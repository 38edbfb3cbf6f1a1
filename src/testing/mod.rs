//! What the unit tests and the fuzzers share.

pub mod fuzzing;
#[cfg(test)]
pub(crate) mod generators;
