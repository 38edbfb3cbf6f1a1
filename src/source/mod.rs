//! Where skills come from. Every kind is a [`Source`], and only this layer knows how each is listed and fetched.

pub mod bundled;
pub mod cases;
mod files;
pub mod git;
mod includes;
pub mod local;
pub mod patch;

pub use files::{FileContent, FilePlace, SkillFiles, keep};
pub use git::{FetchRequest, SkillNeeds, VerifyScope};
pub use local::LocalSource;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::common::{Location, Network, RelPath, Result, TextFile};
use crate::config::EntrySource;
use crate::format::skill::discover::Discovery;
use crate::format::{GitRef, Repo, SkillForm, SkillPath};

/// Something that has skills: the binary, the project's own files, or a version of a git repository.
pub trait Source: Send + Sync {
    fn origin(&self) -> Origin;

    /// The repository that has to be allowed before the source is asked anything.
    fn repo(&self) -> Option<&Repo> {
        None
    }

    /// The full names of its branches and tags.
    fn versions(&self) -> Result<Vec<String>> {
        Ok(vec![])
    }

    /// The source as it is in `version`, or else in its newest one.
    fn at(self: Arc<Self>, version: Option<GitRef>) -> Result<Arc<dyn Source>>;

    /// The skills at or below `path`, shallowest first. If `is_exact`, a skill at `path` is the only one.
    fn skills(&self, path: &RelPath, is_exact: bool) -> Result<Discovery>;

    /// For each of `skills`, something that is equal where their files are, if that can be told without reading them.
    fn content_ids(&self, skills: &[SkillPath]) -> Result<Vec<Option<String>>> {
        Ok(vec![None; skills.len()])
    }

    /// Reads a skill. Of a copy in the cache, as much is verified as `verify` says.
    fn fetch(&self, skill: &SkillPath, verify: VerifyScope, network: Network) -> Result<FetchedSkill>;

    /// What `fetch` would download, so that the downloads of many skills can be made together beforehand.
    fn request(&self, _skill: &SkillPath) -> Option<FetchRequest> {
        None
    }

    /// The text of each of `files` that is there and can be read.
    fn texts(&self, files: &[RelPath]) -> Result<Vec<Option<Arc<TextFile>>>>;

    /// How ai.yaml names `skill`.
    fn entry(&self, skill: &SkillPath) -> EntrySource;

    /// How messages name `skill`.
    fn describe(&self, skill: &SkillPath) -> String;

    /// The place to report a problem of `skill` at, when no entry names it.
    fn location(&self, skill: &SkillPath) -> Location {
        match self.repo() {
            Some(repo) => Location::path(format!("{repo}:{}", skill.file())),
            None => Location::path(&*skill.file()),
        }
    }
}

/// A skill as its source hands it over.
pub struct FetchedSkill {
    pub form: SkillForm,
    pub text: Arc<TextFile>,
    pub files: SkillFiles,
}

/// The kind of source that a skill comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Ships with navyk, and is always available.
    System,
    /// Ships with navyk, and is available once it is named or its stack is detected.
    Catalog,
    /// Comes from another git repository.
    Import,
    /// Lies in this repository.
    Local,
    /// Is in the user's own set, and is seen from a repository.
    User,
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::System => "system",
            Self::Catalog => "catalog",
            Self::Import => "import",
            Self::Local => "local",
            Self::User => "user",
        })
    }
}
