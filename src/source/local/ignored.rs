//! What ignore files keep out of a skill, even behind a link.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Disk;
use crate::error::{Error, Result};
use crate::name::RelPath;
use crate::rule::Rule;

impl Disk {
    fn rules(&self, folder: &RelPath) -> Arc<Gitignore> {
        let mut known = self.ignores.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || {
            let mut builder = GitignoreBuilder::new(".");
            let files = [".gitignore", ".ignore"].map(|name| folder.under(self.root.path()).join(name));
            let files: Vec<_> = files
                .into_iter()
                .filter(|file| fs::symlink_metadata(file).is_ok_and(|found| found.is_file()))
                .collect();
            if files.is_empty() {
                return Arc::new(Gitignore::empty());
            }
            files.iter().for_each(|file| drop(builder.add(file)));
            Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()))
        };
        known.entry(folder.clone()).or_insert_with(read).clone()
    }

    /// Whether an ignore file names `path` itself, and git does not track it anyway.
    pub(super) fn ignores(&self, path: &RelPath, is_folder: bool) -> bool {
        let mut folder = path.clone();
        while !folder.is_root() {
            folder = folder.parent();
            let below = if folder.is_root() { &**path } else { &path[folder.len() + 1..] };
            match self.rules(&folder).matched(below, is_folder) {
                ignore::Match::None => {}
                verdict => return verdict.is_ignore() && !self.is_tracked(path, is_folder),
            }
        }
        false
    }

    /// Whether `path`, or a folder above it, is ignored.
    pub fn leaves_out(&self, path: &RelPath) -> bool {
        path.ancestors().any(|path| self.ignores(&path, path.under(self.root.path()).is_dir()))
    }

    /// Where the link at `link`, in the skill at `skill`, leads. Elsewhere in the project, that must not be
    /// an ignored file: a cloned repository could link to `.env`.
    pub(super) fn follow(&self, link: &Path, skill: &Path) -> Result<PathBuf> {
        let real = self.root.follow(link)?;
        if self.root.relative(&real).is_some_and(|path| !real.starts_with(skill) && self.leaves_out(&path)) {
            let error = Error::breaking(
                Rule::UnsafePath,
                format!("{} is a link to an ignored file", self.root.show(link)),
            );
            return Err(error.hint("commit that file, or remove the link"));
        }
        Ok(real)
    }

    fn is_tracked(&self, path: &RelPath, is_folder: bool) -> bool {
        if is_folder { self.checkout().below(path).next().is_some() } else { self.checkout().tracks(path) }
    }
}
