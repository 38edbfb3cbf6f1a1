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
//! `render` may pin a new import. Every other edit is left to the `navyk` command and its `--json`.
#![warn(missing_docs, unnameable_types, clippy::too_many_lines)]

// docs/architecture.md says what each layer is for, and which others it may use.
mod cache;
#[doc(hidden)]
pub mod cli;
mod common;
mod config;
mod format;
mod git;
mod library;
mod lint;
mod mcp;
mod ops;
mod project;
mod prompt;
mod resolve;
mod runner;
mod select;
mod source;
mod sync;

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
