//! Lists a local skill's files, within the limits.

use std::fs::{self, DirEntry, Metadata};
use std::path::{Path, PathBuf};

use super::{IgnoredSkillPolicy, LocalSource};
use crate::common::{Error, IoContext, RelPath, Result, Rule, limits, portable};
use crate::config::RECORD;
use crate::format::SKILL_MD;
use crate::format::skill::LOWER_CASE_SKILL_MD;

/// A file in a local skill's folder.
#[derive(Debug)]
pub struct LocalFile {
    /// From the skill's folder.
    pub path: RelPath,
    pub real: PathBuf,
    pub metadata: Metadata,
}

impl LocalSource {
    /// The files of the skill in the real folder `folder`, with links followed, sorted by path.
    /// Ignored files stay behind. Of a skill that is ignored itself, only dot files such as `.env` do.
    pub fn files(&self, folder: &Path) -> Result<Vec<LocalFile>> {
        let inside = self.root.relative(folder).unwrap_or_default();
        self.checkout.require_on_disk(&inside)?;
        crate::git::conflicts::refuse_conflicts(&self.checkout, &inside)?;
        let mut walk = FolderWalk { disk: self, is_personal: false, files: vec![], bytes: 0, visited: 0 };
        walk.folder(&RelPath::default(), &mut vec![folder.to_path_buf()])?;
        if walk.files.iter().all(|file| *file.path != *SKILL_MD) {
            let main = walk.files.iter_mut().find(|file| *file.path == *LOWER_CASE_SKILL_MD);
            main.into_iter().for_each(|main| main.path = RelPath::fixed(SKILL_MD));
        }
        walk.files.sort_by(|a, b| a.path.cmp(&b.path));
        portable::check_files(walk.files.iter().map(|file| &file.path))?;
        Ok(walk.files)
    }

    /// The file at `path` or the files below it, each with its path in the project and its real place.
    pub fn files_at(&self, path: &RelPath) -> Result<Vec<(RelPath, PathBuf)>> {
        let real = self.follow(path)?;
        if !real.is_dir() {
            return Ok(vec![(path.clone(), real)]);
        }
        Ok(self.files(&real)?.into_iter().map(|file| (path.unchecked_child(&file.path), file.real)).collect())
    }
}

struct FolderWalk<'a> {
    disk: &'a LocalSource,
    /// Whether git ignores the skill itself.
    is_personal: bool,
    files: Vec<LocalFile>,
    bytes: u64,
    visited: usize,
}

impl FolderWalk<'_> {
    /// What belongs to the skill in the last of the `open` folders, with its path from the project's root.
    fn entries(&mut self, open: &[PathBuf]) -> Result<Vec<(DirEntry, RelPath)>> {
        let (Some(skill), Some(folder)) = (open.first(), open.last()) else { return Ok(vec![]) };
        let parent = self.disk.root.relative(folder).unwrap_or_default();
        let (mut entries, mut paths) = (vec![], vec![]);
        for entry in fs::read_dir(folder).doing("read", folder)? {
            let entry = entry.doing("read", folder)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name != ".git" && !crate::common::fs::is_temporary(&name) {
                paths.push(parent.unchecked_child(&name));
                entries.push(entry);
            }
        }
        let rules = self.disk.checkout.ignore_rules(&paths)?;
        if open.len() == 1 && self.disk.ignored_skills != IgnoredSkillPolicy::Hidden {
            self.is_personal = paths
                .iter()
                .zip(&rules)
                .any(|(path, rule)| path.file_name().eq_ignore_ascii_case(SKILL_MD) && rule.is_some());
        }
        let takes_all = self.is_personal && folder.starts_with(skill);
        let mut kept = vec![];
        for ((entry, path), rule) in entries.into_iter().zip(paths).zip(rules) {
            // No rule says what is private among a user's own files.
            let is_users_secret = self.disk.layout.home.is_some() && path.file_name().starts_with('.');
            if is_users_secret || rule.is_some() && (!takes_all || path.file_name().starts_with('.')) {
                continue;
            } else if entry.file_name().to_str().is_none() {
                let message = format!("{path} has a name that is not portable");
                return Err(Error::breaking(Rule::UnsafePath, message));
            }
            kept.push((entry, path));
        }
        Ok(kept)
    }

    /// Lists the last of the `open` folders, which the skill knows as `path`.
    fn folder(&mut self, path: &RelPath, open: &mut Vec<PathBuf>) -> Result<()> {
        let too_large =
            |what: String| Err(Error::breaking(Rule::TooLarge, format!("the skill's folder {what}")));
        if open.len() > limits::DEPTH {
            return too_large(format!("is nested deeper than the limit of {} levels", limits::DEPTH));
        }
        for (entry, inside) in self.entries(open)? {
            let mut real = entry.path();
            let mut metadata = entry.metadata().doing("read", &real)?;
            let refuse = |why: &str| Error::breaking(Rule::UnsafePath, format!("{inside} {why}"));
            // A skill at a repository's root holds the agents' folders, and so its own copies.
            if metadata.is_dir() && real.join(RECORD).exists() {
                continue;
            }
            let child =
                path.child(inside.file_name()).map_err(|_| refuse("has a name that is not portable"))?;
            if metadata.is_symlink() {
                // A user's own skill may lie outside their settings folder.
                real = if self.disk.layout.home.is_some() {
                    self.disk.root.follow(&real)?
                } else {
                    self.disk.follow(&inside)?
                };
                metadata = fs::metadata(&real).map_err(|_| refuse("is a link to nothing"))?;
            }
            self.visited += 1;
            if metadata.is_dir() {
                if open.iter().any(|outer| outer.starts_with(&real)) {
                    return Err(refuse("links to a folder that holds it"));
                }
                open.push(real);
                self.folder(&child, open)?;
                open.pop();
            } else if metadata.is_file() {
                self.bytes += metadata.len();
                self.files.push(LocalFile { path: child, real, metadata });
            }
            if self.files.len() > limits::FOLDER_FILES || self.visited > 10 * limits::FOLDER_FILES {
                return too_large(format!("has more than the limit of {} files", limits::FOLDER_FILES));
            } else if self.bytes > limits::FOLDER_BYTES as u64 {
                return too_large(format!("is {}", limits::over(limits::FOLDER_BYTES)));
            }
        }
        Ok(())
    }
}
