//! A repository's own files: ai.yaml, navyk.yaml and ai.lock.

pub mod agents;
pub mod ai;
pub mod file_edit;
mod files;
pub mod foreign;
mod home;
mod layout;
pub mod lock;
pub mod navyk;
mod outside;
pub mod record;
pub mod schema;

pub use agents::Agent;
pub use ai::{AiEntry, AiFile, EntrySource};
pub use file_edit::FileEdit;
pub use files::{SettingsFiles, verify_settings};
pub use home::Home;
pub use layout::ProjectLayout;
pub use lock::{Lock, Pin};
pub use navyk::NavykFile;
pub use outside::{Mending, Outside};
pub use record::{OwnershipRecord, RECORD};

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::common::{RelPath, Rule, TextFile, conflict_markers};
use crate::format::skill::parse_skill_path;
use crate::format::{GitRef, Node, Reader, Repo, SKILL_MD, yaml};

/// Where a repository keeps its settings.
pub const FOLDER: &str = ".sourcecraft";

/// A path in a version of a git repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GitPath {
    pub repo: Repo,
    pub reference: GitRef,
    /// A skill's folder or single file.
    pub path: RelPath,
}

impl GitPath {
    /// Reads `repo`, `ref` and `path` from a mapping. Relative repositories start from `start`.
    pub(crate) fn read(
        reader: &mut Reader,
        node: &Node,
        what: &str,
        start: &Path,
        path: Option<RelPath>,
    ) -> Option<Self> {
        let repo = reader.required(node, "repo", what);
        let repo = repo.and_then(|repo| {
            reader.parsed(repo, "`repo`", Rule::InvalidSource, |text| Repo::parse(text, start))
        });
        let reference =
            node.get("ref").map(|node| reader.parsed(node, "`ref`", Rule::InvalidSource, GitRef::parse));
        let path =
            path.or_else(|| reader.required(node, "path", what).and_then(|node| read_path(reader, node)));
        Some(Self { repo: repo?, reference: reference.unwrap_or(Some(GitRef::Head))?, path: path? })
    }

    /// The keys that say this, in the order that navyk writes them.
    pub(crate) fn fields(&self) -> Vec<(&'static str, Node)> {
        let mut fields = vec![("repo", self.repo.to_string()), ("path", written_path(&self.path))];
        fields.extend(self.reference.written().map(|written| ("ref", written)));
        fields.into_iter().map(|(key, text)| (key, Node::string(&text))).collect()
    }

    /// Whether both are the same skill, in whatever version.
    pub(crate) fn is_same_place(&self, other: &Self) -> bool {
        self.repo == other.repo && self.path == other.path
    }
}

impl fmt::Display for GitPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} in {}", self.path, self.repo)
    }
}

/// `path` in a form that [`parse_skill_path`] reads back, even where it starts or ends with a space.
pub fn written_path(path: &RelPath) -> String {
    if parse_skill_path(path).as_ref() == Ok(path) {
        path.to_string()
    } else {
        format!("./{path}/{SKILL_MD}")
    }
}

fn read_path(reader: &mut Reader, node: &Node) -> Option<RelPath> {
    reader.parsed(node, "`path`", Rule::UnsafePath, parse_skill_path)
}

/// Parses a whole file; what is wrong with it goes to the reader.
fn parse(reader: &mut Reader) -> Node {
    let file: &Arc<TextFile> = reader.file;
    if let Some(marker) = conflict_markers::first(&file.text) {
        let found = file.report(&marker, Rule::MergeConflict, format!("{} has a merge conflict", file.path));
        let help = "run `navyk sync` in the project that has this file; if the markers have been committed, settle them by hand";
        reader.problems.push(found.help(help));
        return Node::default();
    }
    let mut document = yaml::parse(file).unwrap_or_else(|found| {
        reader.problems.push(found);
        yaml::Document::default()
    });
    reader.problems.append(&mut document.duplicates);
    document.root
}
