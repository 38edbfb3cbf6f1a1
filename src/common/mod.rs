//! What every other layer uses: errors, limits, safe names, text, and files. Nothing here knows of skills' formats.

pub mod conflict_markers;
pub mod diagnostic;
pub mod diff;
pub mod digest;
pub mod error;
pub mod escape;
pub mod file_lock;
pub mod fs;
pub mod http;
pub mod json_schema;
pub mod limits;
pub mod name;
pub mod options;
pub mod parallel;
pub mod portable;
pub mod rule;
pub mod text;
pub mod windows;
pub mod words;
pub mod write_lock;

pub(crate) use diagnostic::SpecialCase;
pub use diagnostic::{Diagnostic, Location};
pub use digest::Digest;
pub use digest::DigestCache;
pub(crate) use error::IoContext;
pub use error::{Error, ErrorKind, Result};
pub use fs::RootFolder;
pub use name::fold;
pub use name::{RelPath, SkillName};
pub(crate) use options::Scope;
pub use options::{Network, Options};
pub use parallel::locked;
pub use rule::{Rule, Severity};
pub use text::{Span, SpannedText, TextFile};
pub use write_lock::{FileWrite, WriteLock};
