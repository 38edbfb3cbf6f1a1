//! Lists a local skill's files, within the limits.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use super::Disk;
use crate::error::{Error, IoContext, Result};
use crate::limits;
use crate::name::RelPath;
use crate::record::RECORD;
use crate::rule::Rule;
use crate::skill::MANIFEST;

/// A file in a local skill's folder.
#[derive(Debug)]
pub struct LocalFile {
    /// From the skill's folder.
    pub path: RelPath,
    pub real: PathBuf,
    pub metadata: Metadata,
}

impl Disk {
    /// The files of the skill in the real folder `folder`, with links followed, sorted by path.
    /// Ignored files stay behind, unless the skill itself is ignored.
    pub fn files(&self, folder: &Path) -> Result<Vec<LocalFile>> {
        let manifest = self.root.relative(&folder.join(MANIFEST)).unwrap_or_default();
        let mut walk = Walk {
            disk: self,
            honours_ignores: !self.ignores(&manifest, false),
            files: vec![],
            bytes: 0,
            visited: 0,
        };
        walk.folder(&RelPath::default(), &mut vec![folder.to_path_buf()])?;
        walk.files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(walk.files)
    }
}

struct Walk<'a> {
    disk: &'a Disk,
    honours_ignores: bool,
    files: Vec<LocalFile>,
    bytes: u64,
    visited: usize,
}

impl Walk<'_> {
    /// Lists the last of the `open` folders, which the skill knows as `path`.
    fn folder(&mut self, path: &RelPath, open: &mut Vec<PathBuf>) -> Result<()> {
        let (root, folder) = (&self.disk.root, open.last().cloned().unwrap_or_default());
        let too_large =
            |what: String| Err(Error::breaking(Rule::TooLarge, format!("the skill's folder {what}")));
        if open.len() > limits::DEPTH {
            return too_large(format!("is nested deeper than the limit of {} levels", limits::DEPTH));
        }
        for entry in fs::read_dir(&folder).doing("read", &folder)? {
            let entry = entry.doing("read", &folder)?;
            let (mut real, name) = (entry.path(), entry.file_name());
            let mut metadata = entry.metadata().doing("read", &real)?;
            let refuse =
                |why: &str| Error::breaking(Rule::UnsafePath, format!("{} {why}", root.show(&entry.path())));
            let ignored =
                |inside: RelPath| self.honours_ignores && self.disk.ignores(&inside, metadata.is_dir());
            // A skill at a repository's root holds the agents' folders, and so its own copies.
            let is_output = metadata.is_dir() && real.join(RECORD).exists();
            if name == ".git" || is_output || root.relative(&real).is_some_and(ignored) {
                continue;
            }
            let child = name
                .to_str()
                .and_then(|name| path.child(name).ok())
                .ok_or_else(|| refuse("has a name that is not portable"))?;
            if metadata.is_symlink() {
                real = self.disk.follow(&real, open.first().unwrap_or(&folder))?;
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
