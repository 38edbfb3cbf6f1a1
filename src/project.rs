//! A project: its root, and what its own files say.

use std::path::Path;
use std::sync::Arc;

use crate::config::lock::Lock;
use crate::config::{AI_LOCK, FOLDER, Files};
use crate::error::{Error, Result};
use crate::fs::{self, Root, WriteGuard};
use crate::name::RelPath;
use crate::options::Options;
use crate::source::fetch::Fetcher;
use crate::source::local::Disk;

/// A repository's skills and settings, as they were when it was opened.
#[derive(Clone)]
pub struct Project {
    pub(crate) disk: Arc<Disk>,
    pub(crate) files: Files,
    pub(crate) options: Options,
    pub(crate) fetcher: Arc<Fetcher>,
}

impl Project {
    /// Opens the project that the folder `start` lies in. This uses no network, and broken files do not
    /// fail it: they are reported by what needs them.
    pub fn open(start: &Path, options: Options) -> Result<Self> {
        let not_a_folder = |cause: &dyn std::fmt::Display| {
            Error::usage(format!("cannot work in {}: {cause}", start.display()))
        };
        let here = Root::new(start).map_err(|cause| not_a_folder(&cause))?;
        if !here.path().is_dir() {
            return Err(not_a_folder(&"it is not a folder"));
        }
        let root = match here.ancestor(|folder| folder.join(".git").exists()) {
            Some(top) => {
                here.ancestor(|folder| folder == top.path() || folder.join(FOLDER).is_dir()).unwrap_or(top)
            }
            None => here,
        };
        let disk = Arc::new(Disk::new(root));
        let files = Files::read(disk.root.path(), |path| disk.load(path));
        Ok(Self { disk, files, fetcher: Arc::new(Fetcher::new(options.clone())), options })
    }

    /// The project's root folder.
    pub fn root(&self) -> &Path {
        self.disk.root.path()
    }

    /// Waits for the right to write, and reads the project's files again under it.
    pub(crate) fn begin_writing(&self) -> Result<(Self, WriteGuard)> {
        let root = &self.disk.root;
        let guard = WriteGuard::acquire(root)?;
        guard.sweep(&root.resolve(&RelPath::fixed(FOLDER))?);
        Ok((self.reread(), guard))
    }

    /// The project with its files as they are now.
    pub(crate) fn reread(&self) -> Self {
        self.with_files(Files::read(self.root(), |path| self.disk.load(path)))
    }

    /// The project as it would be with `files`.
    pub(crate) fn with_files(&self, files: Files) -> Self {
        Self { files, disk: self.disk.clone(), options: self.options.clone(), fetcher: self.fetcher.clone() }
    }

    /// The project as it would be with `lock`.
    pub(crate) fn with_lock(&self, lock: Lock) -> Self {
        self.with_files(Files { lock: Ok(lock), ..self.files.clone() })
    }

    /// Writes `lock` if it differs from the project's. A lock with nothing in it is no file.
    pub(crate) fn save_lock(&self, lock: &Lock, _guard: &WriteGuard) -> Result<()> {
        if self.files.sound_lock()? == lock {
            return Ok(());
        }
        self.refuse_if_locked("ai.lock")?;
        let path = self.disk.root.resolve(&RelPath::fixed(AI_LOCK))?;
        if *lock == Lock::default() {
            fs::remove(&path)
        } else {
            fs::write_atomic(&path, lock.to_text().as_bytes())
        }
    }

    pub(crate) fn refuse_if_locked(&self, file: &str) -> Result<()> {
        if self.options.locked { Err(would_change(file)) } else { Ok(()) }
    }
}

/// The refusal under `--locked`.
pub fn would_change(file: &str) -> Error {
    Error::content(format!("{file} would change, which `--locked` forbids"))
        .hint("run the command without `--locked`, and commit the result")
}
