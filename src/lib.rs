//! navyk treats a repository's AI skills as typed, pinned dependencies.
//!
//! Open a [`Project`], resolve its skills, and render one:
//!
//! ```
//! use navyk::{Arguments, Options, Project, Raw, Reach};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! let project = Project::open(folder, Options::from_env()?)?;
//!
//! let listing = project.resolve(Reach::Available)?;
//! assert!(listing.skills.iter().any(|skill| skill.name == "review"));
//!
//! let named = vec![("focus".to_owned(), Raw::Text("SQL injection".to_owned()))];
//! let rendered = project.render("review", &Arguments { named, ..Default::default() })?;
//! assert!(rendered.prompt.contains("SQL injection"));
//!
//! assert!(project.lint()?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Whatever edits a project is left to the `navyk` command and its `--json`.
#![warn(missing_docs, unnameable_types)]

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
mod markers;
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
mod lock_file;
mod merge;
mod options;
mod record;
mod trust;
mod writer;

mod project;
mod resolve;
mod source;
mod sparse;

mod lint;
mod prompt;
mod select;
mod sync;

mod ops;

mod agent;
mod library;
mod mcp;
mod model;

#[doc(hidden)]
pub mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;
#[cfg(test)]
mod testing;

pub use diagnostic::{Diagnostic, Finding, Location};
pub use error::{Error, ErrorKind, Result};
pub use git::Commit;
pub use input::{Arguments, Raw, Value, Values};
pub use ops::{InputView, Listing, Rendered, SkillView};
pub use options::{Network, Options};
pub use project::Project;
pub use resolve::Reach;
pub use rule::{Rule, Severity};
pub use source::Origin;
