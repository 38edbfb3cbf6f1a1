//! The formats that navyk reads: YAML, typed inputs, templates, skills, and git's addresses and refs.

mod git_ref;
pub mod input;
mod repo;
pub mod skill;
pub mod template;
pub mod web_address;
pub mod yaml;

pub use git_ref::{Commit, GitRef};
pub use repo::{Repo, RepoPrefix};
