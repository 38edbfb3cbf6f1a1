//! The formats that navyk reads: YAML, typed inputs, templates, skills, and git's addresses and refs.

pub mod cases;
mod git_ref;
pub mod input;
pub mod markdown;
pub mod marketplace;
pub mod references;
mod repo;
pub mod skill;
pub mod template;
pub mod versions;
pub mod web_address;
pub mod yaml;

pub use git_ref::{Commit, GitRef};
pub use input::{Arguments, Binding, Input, InputType, Raw, SavedDefault, Value, Values};
pub use repo::{Repo, RepoPrefix};
pub use skill::discover::{FileTree, SkillPath};
pub use skill::{Capabilities, FileEntry, SKILL_MD, Skill, SkillForm, SkillRef};
pub use template::Template;
pub use yaml::edit::{Edit, Key};
pub use yaml::{Node, Reader};
