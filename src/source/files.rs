//! The files of a skill that has been fetched.

use std::fmt;
use std::path::{Path, PathBuf};

use super::Origin;
use super::bundled::Bundled;
use super::local::LocalSource;
use crate::cache::Snapshot;
use crate::common::{Digest, DigestCache, IoContext, RelPath, Result, fs};
use crate::config::Pin;
use crate::format::{FileEntry, Repo, SKILL_MD, SkillForm};

/// Where a fetched skill's files are.
#[derive(Clone, Debug)]
pub enum SkillFiles {
    Bundled(Bundled),
    Local {
        /// Its folder or single file, as the project names it.
        path: RelPath,
        /// The same, without links.
        real: PathBuf,
    },
    Git {
        pin: Box<Pin>,
        snapshot: Snapshot,
        /// The base that it is inherited from.
        via: Option<Repo>,
    },
}

/// Where the bytes of one file are.
#[derive(Debug)]
pub enum FileContent {
    Made(Vec<u8>),
    File(PathBuf),
}

impl SkillFiles {
    pub fn origin(&self) -> Origin {
        match self {
            Self::Bundled(bundled) => bundled.origin,
            Self::Local { .. } => Origin::Local,
            Self::Git { .. } => Origin::Import,
        }
    }

    pub fn bundled(&self) -> Option<&Bundled> {
        if let Self::Bundled(bundled) = self { Some(bundled) } else { None }
    }

    /// The path of a local skill in the project, and its real place.
    pub fn local(&self) -> Option<(&RelPath, &Path)> {
        if let Self::Local { path, real } = self { Some((path, real)) } else { None }
    }

    pub fn pin(&self) -> Option<&Pin> {
        if let Self::Git { pin, .. } = self { Some(pin) } else { None }
    }

    /// The files that the pin's digest covers.
    pub fn pinned_files(&self) -> &[FileEntry] {
        if let Self::Git { snapshot, .. } = self { snapshot.files() } else { &[] }
    }

    pub fn is_inherited(&self) -> bool {
        matches!(self, Self::Git { via: Some(_), .. })
    }

    /// The real folder of a skill that has this `form`. Bundled and single-file skills have none.
    pub fn folder(&self, form: SkillForm) -> Option<&Path> {
        match (self, form) {
            (Self::Local { real, .. }, SkillForm::Folder) => Some(real),
            (Self::Git { snapshot, .. }, SkillForm::Folder) => Some(&snapshot.folder),
            _ => None,
        }
    }

    /// Whether there is more to the skill than its text. This does not ask git what is ignored.
    pub fn has_other_files(&self, form: SkillForm) -> bool {
        match (self, form) {
            (Self::Git { snapshot, .. }, SkillForm::Folder) => snapshot.files().len() > 1,
            (Self::Local { real, .. }, SkillForm::Folder) => {
                let mut entries = std::fs::read_dir(real).into_iter().flatten().flatten();
                entries.any(|entry| entry.file_name() != SKILL_MD && entry.file_name() != ".DS_Store")
            }
            _ => false,
        }
    }

    /// The files of the skill's folder, sorted by path.
    pub fn list(
        &self,
        form: SkillForm,
        disk: &LocalSource,
        digests: &DigestCache,
    ) -> Result<Vec<(FileEntry, FileContent)>> {
        let mut files = vec![];
        match (self, form) {
            (Self::Bundled(bundled), _) => {
                files.push((
                    FileEntry::of(SKILL_MD, bundled.bytes),
                    FileContent::Made(bundled.bytes.to_vec()),
                ));
            }
            (Self::Git { snapshot, .. }, SkillForm::Folder) => {
                for entry in snapshot.files() {
                    files.push((entry.clone(), FileContent::File(entry.path.under(&snapshot.folder))));
                }
            }
            (Self::Local { real, .. }, SkillForm::Folder) => {
                for file in disk.files(real)? {
                    // Its line ends depend on the checkout, and its digest must not.
                    let digest = digests.digest(&file.real, &file.metadata, Digest::of_file_with_lf);
                    let digest = digest.doing("read", &file.real)?;
                    let executable = fs::is_executable(&file.metadata) == Some(true);
                    files.push((
                        FileEntry { path: file.path, digest, executable },
                        FileContent::File(file.real),
                    ));
                }
            }
            _ => {}
        }
        Ok(files)
    }
}

impl fmt::Display for SkillFiles {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bundled(_) => write!(out, "bundled with navyk"),
            Self::Local { path, .. } => write!(out, "{path}"),
            Self::Git { pin, via: Some(base), .. } if *base != pin.source.repo => {
                write!(out, "{} at {}, via {base}", pin.source, pin.commit.short())
            }
            Self::Git { pin, .. } => write!(out, "{} at {}", pin.source, pin.commit.short()),
        }
    }
}
