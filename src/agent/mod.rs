//! Hands skills to installed agents: by starting one, through its prompt hook, or by registering navyk with it.

pub mod hook;
pub mod launch;
pub mod register;
