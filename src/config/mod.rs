//! A repository's own files: ai.yaml, navyk.yaml and ai.lock.

pub mod agents;
pub mod ai;
pub mod file_edit;
mod files;
pub mod lock;
pub mod navyk;
mod places;
pub mod record;
pub mod schema;

pub use files::{SettingsFiles, verify_settings};
pub use places::Places;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::common::{RelPath, Rule, SourceFile, conflict_markers};
use crate::format::skill::{MANIFEST, skill_path};
use crate::format::yaml::{self, Node, Reader};
use crate::format::{GitRef, Repo};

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
    /// Reads `repo`, `ref` and `path` from a mapping. Relative repositories start from `root_folder`.
    pub(crate) fn read(
        reader: &mut Reader,
        node: &Node,
        what: &str,
        root_folder: &Path,
        path: Option<RelPath>,
    ) -> Option<Self> {
        let repo = reader.required(node, "repo", what);
        let repo = repo.and_then(|repo| {
            reader.parsed(repo, "`repo`", Rule::InvalidSource, |text| Repo::parse(text, root_folder))
        });
        let reference =
            node.get("ref").map(|node| reader.parsed(node, "`ref`", Rule::InvalidSource, GitRef::parse));
        let path =
            path.or_else(|| reader.required(node, "path", what).and_then(|node| read_path(reader, node)));
        Some(Self { repo: repo?, reference: reference.unwrap_or(Some(GitRef::Head))?, path: path? })
    }

    /// The keys that say this, in the order that navyk writes them.
    pub(crate) fn fields(&self) -> Vec<(&'static str, Node)> {
        let fields = [
            ("repo", Some(self.repo.to_string())),
            ("path", Some(written_path(&self.path))),
            ("ref", self.reference.written()),
        ];
        fields.into_iter().filter_map(|(key, text)| Some((key, Node::string(&text?)))).collect()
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

/// `path` in a form that [`skill_path`] reads back, even where it starts or ends with a space.
pub fn written_path(path: &RelPath) -> String {
    if skill_path(path).as_ref() == Ok(path) { path.to_string() } else { format!("./{path}/{MANIFEST}") }
}

fn read_path(reader: &mut Reader, node: &Node) -> Option<RelPath> {
    reader.parsed(node, "`path`", Rule::UnsafePath, skill_path)
}

/// Parses a whole file; what is wrong with it goes to the reader.
fn parse(reader: &mut Reader) -> Node {
    let file: &Arc<SourceFile> = reader.file;
    if let Some(marker) = conflict_markers::first(&file.text) {
        let found = file.report(&marker, Rule::MergeConflict, format!("{} has a merge conflict", file.path));
        reader
            .problems
            .push(found.help("run `navyk sync`; if the markers have been committed, settle them by hand"));
        return Node::default();
    }
    let mut document = yaml::parse(file).unwrap_or_else(|found| {
        reader.problems.push(found);
        yaml::Document::default()
    });
    reader.problems.append(&mut document.duplicates);
    document.root
}
