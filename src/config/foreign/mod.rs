//! What other skill managers have noted of the skills that they installed. None of it is trusted.

pub mod apm;
pub mod gh;
mod hash;
mod kasetto;
mod npx;
#[cfg(test)]
mod tests;

pub use hash::FolderHash;

use std::path::Path;
use std::sync::Arc;

use crate::common::{RelPath, SkillName, TextFile, conflict_markers};
use crate::format::web_address::split_remote;
use crate::format::{Commit, GitRef, Node, Repo, yaml};

/// The manager that a lock belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LockFormat {
    /// `npx skills`. `gh skill` writes its user-wide lock too.
    Npx,
    Apm,
    Kasetto,
}

#[derive(Debug, Default)]
pub struct ForeignLock {
    pub entries: Vec<ForeignEntry>,
    /// Whether it also lists what is no skill, such as hooks or MCP servers.
    pub has_more: bool,
}

#[derive(Clone, Debug)]
pub struct ForeignEntry {
    /// The name of its folder among an agent's skills.
    pub name: SkillName,
    /// The agents' folders that it was put in.
    pub folders: Vec<String>,
    /// `None` if it came from no git repository. The error says what is damaged.
    pub source: Result<Option<ForeignSource>, String>,
}

#[derive(Clone, Debug)]
pub struct ForeignSource {
    pub repo: Repo,
    pub reference: GitRef,
    /// The skill's folder, if the lock says.
    pub path: Option<RelPath>,
    pub version: Option<VersionMark>,
}

/// What tells the installed version from the others.
#[derive(Clone, Debug, PartialEq)]
pub enum VersionMark {
    Commit(Commit),
    /// Git's id of the folder.
    Tree(String),
    Hash(FolderHash),
}

impl LockFormat {
    pub const ALL: [Self; 3] = [Self::Npx, Self::Apm, Self::Kasetto];

    /// The lock's name in a project's root.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Npx => "skills-lock.json",
            Self::Apm => "apm.lock.yaml",
            Self::Kasetto => "kasetto.lock",
        }
    }

    /// Where a user's own lock may be, in the form that [`super::Home`] expands.
    pub fn users_files(self) -> &'static [&'static str] {
        match self {
            Self::Npx => &["$XDG_STATE_HOME/skills/.skill-lock.json", "~/.agents/.skill-lock.json"],
            Self::Apm => &["~/.apm/apm.lock.yaml"],
            Self::Kasetto => &["$XDG_DATA_HOME/kasetto/kasetto.lock"],
        }
    }

    /// Relative repositories start from `start`. The error says why nothing of the file can be used.
    pub fn read(self, file: &Arc<TextFile>, start: &Path) -> Result<ForeignLock, String> {
        if conflict_markers::first(&file.text).is_some() {
            return Err("it has a merge conflict".to_owned());
        }
        let root = || yaml::parse(file).map(|document| document.root).map_err(|found| found.message.clone());
        match self {
            Self::Npx => npx::read(&file.text, start),
            Self::Apm => apm::read(&root()?, &file.text, start),
            Self::Kasetto => kasetto::read(&root()?, start),
        }
    }
}

/// To the other managers, `org/name` is on GitHub.
fn repo(text: &str, start: &Path) -> Result<Repo, String> {
    let parsed = Repo::parse(text, start)?;
    if parsed.is_short() {
        Repo::parse(&format!("github:{parsed}"), start)
    } else if parsed.is_local() {
        Ok(parsed)
    } else {
        Repo::parse(&split_remote(text)?.0, start).map(Repo::shortened)
    }
}

fn reference(text: Option<&str>) -> Result<GitRef, String> {
    GitRef::parse(text.unwrap_or_default())
}

fn text<'n>(node: &'n Node, key: &str) -> Option<&'n str> {
    node.get(key)?.text()
}

/// Splits the path of an installed file or folder into the agent's folder and the skill's name.
fn installed_at(path: &str) -> Option<(String, &str)> {
    let (above, rest) = path.trim().split_once("/skills/")?;
    Some((format!("{above}/skills"), rest.split('/').next()?))
}
