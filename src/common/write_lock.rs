//! The sole right to write in a folder, and the one way that users' files are changed under it.
//!
//! A file that is no longer what was read is never replaced. Files that change together are listed in a journal
//! first, so that after a failure or a kill they all go back to what they were.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::common::digest::{self, Digest};
use crate::common::error::{Error, IoContext, Result};
use crate::common::fs::{self, RootFolder};
use crate::common::name::RelPath;
use crate::common::options::Options;
use crate::common::{file_lock, limits, words};

const JOURNAL: &str = ".navyk-journal.json";

/// The only files that change together. A journal that came with a clone can put back no others.
const JOURNALED: &[&str] = &["ai.yaml", "navyk.yaml", "ai.lock", "SKILL.md"];

/// A file as it was read, and as it should be. `None` is no file.
#[derive(Clone, Debug)]
pub struct FileWrite {
    pub path: RelPath,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    /// The file whose permissions a new one gets.
    pub like: Option<PathBuf>,
}

impl FileWrite {
    /// A file that must not be there yet.
    pub fn new(path: RelPath, text: String) -> Self {
        Self { path, before: None, after: Some(text.into_bytes()), like: None }
    }

    /// The file at `path`, with no change yet.
    pub fn read(root: &RootFolder, path: RelPath) -> Result<Self> {
        let before = content(&root.resolve(&path)?)?;
        Ok(Self { after: before.clone(), before, path, like: None })
    }

    pub fn is_change(&self) -> bool {
        self.before != self.after
    }
}

fn content(real: &Path) -> Result<Option<Vec<u8>>> {
    fs::optional(fs::read(real, limits::FILE)).doing("read", real)
}

#[derive(Serialize, Deserialize)]
struct JournalEntry {
    path: RelPath,
    /// In base64. The last entry is never undone, and has none.
    before: Option<String>,
    after: Option<Digest>,
}

/// Holds the lock on a folder until it is dropped.
#[derive(Debug)]
pub struct WriteLock {
    root: RootFolder,
    _lock: File,
}

impl WriteLock {
    /// Takes the lock, and undoes what a killed command left half done.
    pub fn begin(root: &RootFolder, options: &Options) -> Result<Self> {
        let writer = Self::acquire(root, options)?;
        let undone = writer.recover()?;
        if !undone.is_empty() {
            let files = words::list(undone, "and");
            options
                .listener
                .note(&format!("an earlier command was cut short, and its change to {files} was undone"));
        }
        Ok(writer)
    }

    /// Waits for other navyk processes that write in `root`. This changes no file.
    pub fn acquire(root: &RootFolder, options: &Options) -> Result<Self> {
        // A lock on the folder itself leaves nothing in the project. Windows locks only files.
        let lock = if cfg!(unix) {
            File::open(root.path())
        } else {
            let name = format!("navyk-{}.lock", digest::key(&[&root.path().to_string_lossy()]));
            File::create(std::env::temp_dir().join(name))
        };
        let lock = lock.doing("lock", root.path())?;
        let holder = format!("another navyk that is at work in {}", root.path().display());
        file_lock::acquire(&lock, File::try_lock, &holder, options)?;
        Ok(Self { root: root.clone(), _lock: lock })
    }

    /// Removes the temporary files that killed processes left in `folder`.
    pub fn sweep(&self, folder: &Path) {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if fs::is_temporary(&entry.file_name().to_string_lossy()) {
                let _ = std::fs::remove_file(entry.path()).or_else(|_| std::fs::remove_dir_all(entry.path()));
            }
        }
    }

    /// Fails unless each of `writes` that changes its file can still be made.
    pub fn verify(&self, writes: &[FileWrite]) -> Result<()> {
        for write in writes.iter().filter(|write| write.is_change()) {
            if write.after.as_ref().is_some_and(|bytes| bytes.len() > limits::FILE) {
                return Err(limits::file_too_large(&write.path));
            }
            if content(&self.root.resolve(&write.path)?)? != write.before {
                let message =
                    format!("{} was edited while navyk was at work, so nothing was changed", write.path);
                return Err(Error::content(message).hint("run the command again"));
            }
        }
        Ok(())
    }

    /// Makes all of `writes`, or none.
    pub fn commit(&self, writes: &[FileWrite]) -> Result<()> {
        let writes: Vec<&FileWrite> = writes.iter().filter(|write| write.is_change()).collect();
        if writes.is_empty() {
            return Ok(());
        }
        let journal = self.write_journal(&writes);
        // For one file the journal only says where a temporary file may be left, so it can be done without.
        let mut outcome = if writes.len() > 1 { journal } else { Ok(()) };
        for write in writes {
            outcome = outcome.and_then(|()| self.write(write));
        }
        match outcome {
            Ok(()) => fs::remove(&self.root.path().join(JOURNAL)),
            Err(error) => self.recover().and(Err(error)),
        }
    }

    fn write_journal(&self, writes: &[&FileWrite]) -> Result<()> {
        let mut entries = vec![];
        for (at, write) in writes.iter().enumerate() {
            let before = write.before.as_ref().filter(|_| at + 1 < writes.len());
            entries.push(JournalEntry {
                path: write.path.clone(),
                before: before.map(|bytes| BASE64_STANDARD.encode(bytes)),
                after: write.after.as_deref().map(Digest::of),
            });
        }
        let path = self.root.path().join(JOURNAL);
        let write = || {
            let mut file = fs::create(&path, false)?;
            file.write_all(&serde_json::to_vec(&entries)?)?;
            if writes.len() > 1 { file.sync_data() } else { Ok(()) }
        };
        write().doing("write", &path)
    }

    fn write(&self, write: &FileWrite) -> Result<()> {
        let real = self.root.resolve(&write.path)?;
        let like = write.like.as_ref().unwrap_or(&real);
        let staged = write.after.as_ref().map(|bytes| fs::stage(&real, bytes, like)).transpose()?;
        // Staging waits for the disk, so the comparison comes after it.
        self.verify(std::slice::from_ref(write))?;
        log::debug!("{} {}", if staged.is_some() { "writing" } else { "removing" }, write.path);
        match staged {
            Some(staged) => fs::put_in_place(staged, &real),
            // A link goes itself, and not what it leads to.
            None => fs::remove(&self.root.resolve(&write.path.parent())?.join(write.path.file_name())),
        }
    }

    /// Undoes what was written of a change that was cut short, and returns the files that went back. One that has
    /// been edited since stays as it is, and so do those that were written before it, which it may rely on.
    fn recover(&self) -> Result<Vec<RelPath>> {
        let journal = self.root.path().join(JOURNAL);
        let Some(metadata) = fs::optional(journal.symlink_metadata()).doing("read", &journal)? else {
            return Ok(vec![]);
        };
        let bytes = if metadata.is_file() { fs::read(&journal, 8 * limits::FILE) } else { Ok(vec![]) };
        // If the journal itself was cut short, nothing else had been written yet.
        let entries: Vec<JournalEntry> =
            serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default();
        let (mut undone, mut is_finished) = (vec![], false);
        for (at, entry) in entries.iter().enumerate().rev() {
            let Ok(real) = self.root.resolve(&entry.path) else { continue };
            let folder = real.parent().unwrap_or(&real);
            self.sweep(folder);
            let Ok(now) = content(&real) else { continue };
            let is_written = now.as_deref().map(Digest::of) == entry.after;
            if at + 1 == entries.len() {
                is_finished = is_written;
            } else if !is_written {
                is_finished |= now.map(|bytes| BASE64_STANDARD.encode(bytes)) != entry.before;
            } else if !is_finished && JOURNALED.contains(&entry.path.file_name()) {
                match entry.before.as_ref().map(|text| BASE64_STANDARD.decode(text)) {
                    Some(Ok(bytes)) => fs::write_atomic(&real, &bytes)?,
                    Some(Err(_)) => continue,
                    None => fs::remove(&real)?,
                }
                undone.push(entry.path.clone());
            }
            // This takes only a folder that was made for the file, and is empty without it.
            if !is_finished && folder != self.root.path() {
                let _ = std::fs::remove_dir(folder);
            }
        }
        fs::remove(&journal).map(|()| undone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_an_edited_one_may_rely_on_is_not_undone() {
        for is_edited in [false, true] {
            let folder = tempfile::tempdir().unwrap();
            let root = RootFolder::new(folder.path()).unwrap();
            let writer = WriteLock::begin(&root, &Options::from_env().unwrap()).unwrap();
            let create = |name| FileWrite::new(RelPath::fixed(name), "new".to_owned());
            let writes = ["SKILL.md", "ai.yaml", "ai.lock"].map(create);
            writer.write_journal(&writes.each_ref()).unwrap();
            writes[..2].iter().for_each(|write| writer.write(write).unwrap());
            if is_edited {
                std::fs::write(folder.path().join("ai.yaml"), "edited").unwrap();
            }
            writer.recover().unwrap();
            assert_eq!(folder.path().join("SKILL.md").exists(), is_edited);
        }
    }
}
