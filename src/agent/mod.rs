//! Hands skills to installed agents: by starting one, or through its prompt hook.

pub mod hook;
pub mod launch;
