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
#![warn(missing_docs, unnameable_types, clippy::too_many_lines)]

// Each layer uses only those above it. docs/architecture.md says what each is for.
mod common;

mod format;

mod config;

mod cache;
mod git;

mod source;

mod project;

mod resolve;

mod lint;
mod prompt;
mod select;
mod sync;

mod runner;

mod ops;

#[doc(hidden)]
pub mod cli;
mod library;
mod mcp;

#[cfg(any(test, fuzzing))]
pub mod testing;

pub use common::diagnostic::Finding;
pub use common::{Diagnostic, Error, ErrorKind, Location, Network, Options, Result, Rule, Severity};
pub use format::Commit;
pub use format::input::{Arguments, Raw, Value, Values};
pub use ops::{InputView, Listing, Rendered, SkillView};
pub use project::Project;
pub use resolve::Reach;
pub use source::Origin;
