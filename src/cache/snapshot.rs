//! One skill's files in the cache, and the manifest that lists them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::common::{Digest, DigestCache, RelPath, limits};
use crate::format::FileEntry;

/// Where the path starts in a line of the manifest: after `sha256:HEX 644 `.
const PATH_COLUMN: usize = 76;

impl FileEntry {
    pub fn to_line(&self) -> String {
        format!("{} {} {}\n", self.digest, if self.executable { 755 } else { 644 }, self.path)
    }

    fn from_line(line: &str) -> Option<Self> {
        let (facts, path) = line.split_at_checked(PATH_COLUMN)?;
        let (digest, mode) = facts.split_once(' ')?;
        Some(Self {
            digest: digest.try_into().ok()?,
            executable: mode == "755 ",
            path: path.to_owned().try_into().ok()?,
        })
    }
}

fn listing_of(files: &[FileEntry]) -> String {
    files.iter().map(FileEntry::to_line).collect()
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The folder that holds the files.
    pub folder: Arc<Path>,
    /// Of the listing.
    pub digest: Digest,
    /// A line for each file. Most commands want only one of them. It may be dropped once `files` is set.
    listing: String,
    files: OnceLock<Vec<FileEntry>>,
}

impl Snapshot {
    pub(super) fn new(folder: PathBuf, mut files: Vec<FileEntry>) -> Self {
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let digest = Digest::of(listing_of(&files).as_bytes());
        Self { folder: folder.into(), digest, listing: String::new(), files: files.into() }
    }

    /// The listing after a line with its digest, so that a cut or edited manifest shows.
    pub(super) fn manifest(&self) -> String {
        format!("{}\n{}", self.digest, listing_of(self.files()))
    }

    pub(super) fn open(folder: PathBuf, mut manifest: String) -> Option<Self> {
        let (stated, listing) = manifest.split_once('\n')?;
        let digest =
            Digest::try_from(stated).ok().filter(|stated| *stated == Digest::of(listing.as_bytes()))?;
        manifest.drain(..=stated.len());
        Some(Self { folder: folder.into(), digest, listing: manifest, files: OnceLock::new() })
    }

    /// Sorted by path.
    pub fn files(&self) -> &[FileEntry] {
        self.files.get_or_init(|| self.listing.lines().filter_map(FileEntry::from_line).collect())
    }

    pub fn file(&self, path: &str) -> Option<FileEntry> {
        if let Some(files) = self.files.get() {
            return files.iter().find(|file| *file.path == *path).cloned();
        }
        self.listing.lines().find(|line| line.get(PATH_COLUMN..) == Some(path)).and_then(FileEntry::from_line)
    }

    /// Whether it has a file or a folder at `path`.
    pub fn has(&self, path: &RelPath) -> bool {
        let files = self.files();
        let from = |start: &str| files.get(files.partition_point(|file| *file.path < *start));
        path.is_root()
            || [from(path), from(&format!("{path}/"))]
                .into_iter()
                .flatten()
                .any(|file| file.path.lies_in(path))
    }

    /// The content of `file`, if it is as the manifest says and not too large for a skill's text.
    pub fn checked(&self, file: &FileEntry) -> Option<Vec<u8>> {
        let bytes = crate::common::fs::read(&file.path.under(&self.folder), limits::FILE).ok()?;
        (Digest::of(&bytes) == file.digest).then_some(bytes)
    }

    /// The same snapshot, if all the files are as the manifest says.
    pub fn if_intact(self) -> Option<Self> {
        let digests = DigestCache::load(self.folder.with_file_name("stamps"));
        let intact = |file: &FileEntry| {
            let path = file.path.under(&self.folder);
            let metadata = fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file)?;
            let same_mode = crate::common::fs::is_executable(&metadata) != Some(false) || !file.executable;
            Some(same_mode && digests.digest(&path, &metadata, Digest::of_file).ok()? == file.digest)
        };
        let is_whole = self.listing.is_empty() || self.files().len() == self.listing.lines().count();
        let verdict = is_whole && self.files().iter().all(|file| intact(file) == Some(true));
        digests.save();
        verdict.then(|| Self { listing: String::new(), ..self })
    }
}
