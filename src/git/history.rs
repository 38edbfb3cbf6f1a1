//! Every version of the skills in a repository's history, as far as commits and trees can tell.

use std::collections::{BinaryHeap, HashSet};

use git2::{ObjectType, Oid};

use super::commit_tree::{EXECUTABLE, FOLDER, LINK, SUBMODULE};
use super::objects::{Blob, ObjectReader};
use crate::common::{RelPath, Result, limits};
use crate::format::skill::LOWER_CASE_SKILL_MD;
use crate::format::{Commit, SKILL_MD};

/// What git calls a file's content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlobId(Oid);

impl BlobId {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        Oid::hash_object(ObjectType::Blob, bytes).ok().map(Self)
    }
}

impl Blob {
    pub fn content_id(&self) -> BlobId {
        BlobId(self.id)
    }
}

/// A skill's folder with one content, and the first of the searched commits that has it.
#[derive(Clone, Debug)]
pub struct SkillVersion {
    pub commit: Commit,
    pub path: RelPath,
    pub main_file: Blob,
    tree: Oid,
}

impl SkillVersion {
    pub fn has_tree_id(&self, id: &str) -> bool {
        self.tree.to_string() == id
    }
}

impl ObjectReader {
    /// `tip` and its ancestors: first the branch's own line, then what was merged into it, each from new to old.
    pub fn ancestry(&self, tip: &Commit) -> Vec<Commit> {
        let (mut commits, mut seen) = (vec![], HashSet::new());
        let mut waiting = BinaryHeap::from([(true, 0, tip.clone())]);
        while let Some((is_own_line, _, commit)) = waiting.pop() {
            if !seen.insert(commit.clone()) {
                continue;
            }
            let Some((time, parents)) = self.time_and_parents(&commit) else { continue };
            waiting.extend(
                parents.into_iter().enumerate().map(|(at, parent)| (is_own_line && at == 0, time, parent)),
            );
            commits.push(commit);
        }
        commits
    }

    /// The versions that `commits` have, in their order. `only` names the folders to look at, if those are known.
    /// A tree is read once however many commits share it, and the search ends at the limit of any search.
    pub fn skill_versions(&self, commits: &[Commit], only: Option<&[&RelPath]>) -> Vec<SkillVersion> {
        let (mut versions, mut seen) = (vec![], HashSet::new());
        let is_on_the_way =
            |path: &RelPath| only.is_none_or(|only| only.iter().any(|wanted| wanted.lies_in(path)));
        for commit in commits {
            let mut folders = Vec::from_iter(self.root(commit).map(|root| (RelPath::default(), root)));
            while let Some((path, tree)) = folders.pop().filter(|_| seen.len() < limits::SEARCH_FOLDERS) {
                let Ok(entries) = self.tree(tree) else { continue };
                let named = |name| {
                    entries.iter().find(|entry| entry.name.as_deref() == Some(name) && entry.mode != FOLDER)
                };
                if let Some(main) = named(SKILL_MD).or_else(|| named(LOWER_CASE_SKILL_MD)) {
                    let main_file = Blob { path: RelPath::fixed(SKILL_MD), executable: false, id: main.id };
                    versions.push(SkillVersion {
                        commit: commit.clone(),
                        path: path.clone(),
                        main_file,
                        tree,
                    });
                }
                for entry in entries.iter().rev().filter(|entry| entry.mode == FOLDER) {
                    let Some(name) = entry.name.as_deref() else { continue };
                    if seen.insert((path.unchecked_child(name), entry.id))
                        && let Ok(child) = path.child(name)
                        && child.parts().count() < limits::DEPTH
                        && is_on_the_way(&child)
                    {
                        folders.push((child, entry.id));
                    }
                }
            }
        }
        versions
    }

    /// The files of `version`, without its links. Their blobs may be missing.
    pub fn files_of(&self, version: &SkillVersion) -> Result<Vec<Blob>> {
        let (mut files, mut folders, mut visited) = (vec![], vec![(RelPath::default(), version.tree)], 0);
        while let Some((folder, tree)) = folders.pop() {
            for entry in &*self.tree(tree)? {
                visited += 1;
                if visited > 10 * limits::FOLDER_FILES {
                    return Err(limits::folder_too_large());
                }
                let Some(path) = entry.name.as_deref().and_then(|name| folder.child(name).ok()) else {
                    continue;
                };
                match entry.mode {
                    FOLDER if path.parts().count() < limits::DEPTH => folders.push((path, entry.id)),
                    FOLDER | LINK | SUBMODULE => {}
                    mode => files.push(Blob { path, executable: mode == EXECUTABLE, id: entry.id }),
                }
            }
        }
        Ok(files)
    }
}
