//! navyk treats a repository's AI skills as typed, pinned dependencies.
//!
//! Open a [`Project`], then call a function of [`ops`], or ask a [`Resolver`] for its skills:
//!
//! ```
//! use navyk::{Arguments, Options, Project, Raw, Reach, Resolver};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! let project = Project::open(folder, Options::from_env()?)?;
//!
//! let skills = Resolver::new(&project)?.all(Reach::Available);
//! assert!(skills.get("review").is_some());
//!
//! let named = vec![("focus".to_owned(), Raw::Text("SQL injection".to_owned()))];
//! let rendered = navyk::ops::run(&project, "review", &Arguments { named, ..Default::default() }, None)?;
//! assert!(rendered.prompt.contains("SQL injection"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

// Each group uses only the groups above it.
mod diagnostic;
mod diff;
mod digest;
mod error;
mod escape;
mod fs;
mod hosts;
mod json_schema;
mod limits;
mod name;
mod parallel;
mod rule;
mod text;
mod words;

mod input;
mod skill;
mod template;
mod yaml;

mod cache;
mod config;
mod draft;
mod git;
mod options;
mod record;

mod project;
mod resolve;
mod source;

mod lint;
mod prompt;
mod select;
mod sync;

pub mod ops;

mod agent;
mod mcp;
mod model;

#[doc(hidden)]
pub mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;
#[cfg(test)]
mod testing;

pub use agent::hook::hook;
pub use agent::launch::launch;
pub use cache::Pruned;
pub use config::GitSource;
pub use config::lock::Pin;
pub use diagnostic::{Diagnostic, Finding, Location};
pub use digest::Digest;
pub use error::{Error, ErrorKind, Result};
pub use git::{Commit, Quiet, Reference, Repo, Watcher};
pub use hosts::Agent;
pub use input::{Arguments, Input, InputType, Preset, Raw, Value, Values};
pub use model::{ModelEvent, ModelOptions, ask_model};
pub use name::{RelPath, SkillName};
pub use options::{Network, Options};
pub use project::Project;
pub use prompt::Ask;
pub use resolve::{Failure, Reach, Resolution, Resolved, Resolver};
pub use rule::{Rule, Severity};
pub use skill::{Form, Pattern, Powers, Selection, Skill, Step, Tool};
pub use source::Origin;
pub use sync::{Action, Change, Conflict, Mode};
pub use text::{Excerpt, SourceFile};
