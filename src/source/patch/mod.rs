//! A repository's own changes to an import: a patch in git's format, with paths from the skill's folder.
//!
//! Texts are compared with LF line ends, since a checkout may change those of a patch or a copy. A patched file gets
//! the line ends that it has upstream.

mod format;
mod merge;

pub use merge::{Clash, merge, merge_sides};

use std::collections::BTreeMap;

use super::FileContent;
use crate::cache::{Cache, Snapshot};
use crate::common::{Digest, Error, RelPath, Result, conflict_markers, portable};
use crate::format::FileEntry;

/// A text file, with LF line ends.
#[derive(Clone, Debug, PartialEq)]
pub struct PatchedFile {
    pub text: String,
    pub executable: bool,
}

/// What some files of a skill become. One that is `None` goes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileChanges(pub BTreeMap<RelPath, Option<PatchedFile>>);

/// `bytes` with LF line ends, if a patch can hold them.
pub fn as_text(bytes: &[u8]) -> Option<String> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).map(|text| text.replace("\r\n", "\n"))
}

fn not_text(path: &RelPath) -> Error {
    Error::content(format!("{path} is not UTF-8 text of a size that a patch can hold"))
}

/// The file at `path`, if `upstream` has one there.
pub fn read(upstream: &Snapshot, path: &RelPath) -> Result<Option<PatchedFile>> {
    let Some(entry) = upstream.file(path) else { return Ok(None) };
    let text = upstream.checked(&entry).as_deref().and_then(as_text).ok_or_else(|| not_text(path))?;
    Ok(Some(PatchedFile { text, executable: entry.executable }))
}

/// `text` with the line ends that `upstream` has at `path`.
fn spelled(upstream: &Snapshot, path: &RelPath, text: &str) -> String {
    let old = upstream.file(path).and_then(|entry| upstream.checked(&entry)).unwrap_or_default();
    let first_line = old.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    if first_line.ends_with(b"\r\n") { text.replace('\n', "\r\n") } else { text.to_owned() }
}

impl FileChanges {
    /// The file at `path` once these changes are made to `upstream`.
    pub fn file(&self, upstream: &Snapshot, path: &RelPath) -> Result<Option<PatchedFile>> {
        self.0.get(path).cloned().map_or_else(|| read(upstream, path), Ok)
    }

    /// `upstream` with these changes, in the cache.
    pub fn applied_to(&self, upstream: &Snapshot, cache: &Cache) -> Result<Snapshot> {
        let kept = upstream.files().iter().filter(|entry| !self.0.contains_key(&entry.path));
        let mut files: Vec<_> =
            kept.map(|entry| (entry.clone(), FileContent::cached(upstream, entry))).collect();
        for (path, file) in &self.0 {
            let Some(PatchedFile { text, executable }) = file else { continue };
            let had_markers = || {
                Ok::<_, Error>(
                    read(upstream, path)?.is_some_and(|old| conflict_markers::first(&old.text).is_some()),
                )
            };
            if conflict_markers::first(text).is_some() && !had_markers()? {
                return Err(Error::content(format!("it would put conflict markers into {path}")));
            }
            let bytes = spelled(upstream, path, text).into_bytes();
            let entry = FileEntry { path: path.clone(), digest: Digest::of(&bytes), executable: *executable };
            files.push((entry, FileContent::Made(bytes)));
        }
        let paths: std::collections::BTreeSet<&RelPath> =
            files.iter().map(|(entry, _)| &entry.path).collect();
        if let Some(both) =
            paths.iter().find_map(|path| path.parent().ancestors().find(|above| paths.contains(above)))
        {
            return Err(Error::content(format!("it would make {both} both a file and a folder")));
        }
        portable::check_files(paths)?;
        super::keep(cache, files)
    }
}
