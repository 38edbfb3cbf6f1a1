//! Tells what has been edited in installed copies from what a checkout or an installer has done to them.

use std::collections::btree_map::Entry;

use super::installed::{InstalledCopy, InstalledFile};
use crate::cache::Snapshot;
use crate::common::{Error, RelPath, Result, text};
use crate::config::foreign::{apm, gh};
use crate::format::SKILL_MD;
use crate::format::skill::carried::carried_from;
use crate::project::Project;
use crate::source::git::likeness;
use crate::source::git::recover::is_dropped_by_installers;
use crate::source::patch::{self, FileChanges, PatchedFile};

/// How alike a copy's text must be to its source's, from 0 to 1, to be an edit of it and not another skill.
const EDITED: f32 = 0.2;

/// `bytes` with LF line ends, if they are text in any encoding that navyk reads.
fn decoded(bytes: &[u8]) -> Option<String> {
    text::decode(bytes).ok().filter(|text| !text.contains('\0')).map(|text| text.replace("\r\n", "\n"))
}

/// Whether two files differ in nothing but their encoding and their line ends.
pub fn is_same(one: &[u8], other: &[u8]) -> bool {
    one == other || decoded(one).is_some_and(|text| Some(text) == decoded(other))
}

/// The text of the `installed` file at `path`, without what its installer has changed of the `original`.
fn as_meant(path: &RelPath, installed: &[u8], original: &[u8]) -> Option<String> {
    let original = decoded(original).unwrap_or_default();
    let text = apm::without_module_links(&decoded(installed)?, &original);
    let plain = if **path == *SKILL_MD { gh::without_notes(&text, &original) } else { None };
    Some(plain.unwrap_or(text))
}

pub fn is_unedited(path: &RelPath, installed: &[u8], original: &[u8]) -> bool {
    is_same(installed, original)
        || as_meant(path, installed, original).is_some_and(|text| Some(text) == decoded(original))
}

/// The changes to `upstream` that keep the edits of all the `copies`. The inner error says why it cannot be an import.
pub fn changes(
    project: &Project,
    copies: &[InstalledCopy],
    upstream: &Snapshot,
) -> Result<Result<FileChanges, String>> {
    let mut all = FileChanges::default();
    for copy in copies {
        let changes = match changes_of(project, copy, upstream)? {
            Ok(changes) => changes,
            Err(why) => return Ok(Err(why)),
        };
        for (path, file) in changes.0 {
            match all.0.entry(path) {
                Entry::Vacant(place) => drop(place.insert(file)),
                Entry::Occupied(known) if *known.get() == file => {}
                Entry::Occupied(known) => {
                    let message = format!("the agents' folders have different edits of its {}", known.key());
                    return Err(Error::content(message).hint("make them agree"));
                }
            }
        }
    }
    Ok(Ok(all))
}

fn changes_of(
    project: &Project,
    copy: &InstalledCopy,
    upstream: &Snapshot,
) -> Result<Result<FileChanges, String>> {
    let mut changes = FileChanges::default();
    let Some(main) = copy.files.get(&RelPath::fixed(SKILL_MD)) else {
        return Ok(Err(format!("it has no {SKILL_MD}")));
    };
    for (path, InstalledFile { bytes, executable, is_private, .. }) in &copy.files {
        let entry = upstream.file(path);
        let original = entry.as_ref().and_then(|entry| upstream.checked(entry));
        // Installers drop modes, and some file systems call every file executable.
        let executable =
            entry.as_ref().is_some_and(|entry| entry.executable) || (*executable && !main.executable);
        let has_its_mode = entry.is_none_or(|entry| entry.executable == executable);
        let is_as_it_came = |original: &Vec<u8>| {
            is_unedited(path, bytes, original)
                && (has_its_mode || *is_private || patch::as_text(original).is_none())
        };
        if original.as_ref().map_or(*is_private, is_as_it_came) {
            continue;
        } else if *is_private {
            let message =
                format!("{}/{path} is edited, and may be private, so it cannot go into a patch", copy.shown);
            return Err(Error::content(message).hint("move it out of the copy"));
        }
        let original = original.unwrap_or_default();
        // To a program, such as the one that runs a `.bat` file, the encoding and the line ends may matter.
        let has_own_line_ends = has_crlf(bytes) && !has_crlf(&main.bytes) && !has_crlf(&original);
        let text = match path.to_ascii_lowercase().ends_with(".md") {
            true => as_meant(path, bytes, &original),
            false => patch::as_text(bytes).filter(|_| !has_own_line_ends),
        };
        let (Some(text), Some(old)) = (text, patch::as_text(&original)) else {
            return Ok(Err(format!(
                "its {path} differs from the source's, and a patch holds only UTF-8 text with LF line ends"
            )));
        };
        if **path == *SKILL_MD && likeness(body(&old), body(&text)) < EDITED {
            return Ok(Err("its text is no longer that of its source".to_owned()));
        }
        changes.0.insert(path.clone(), Some(PatchedFile { text, executable }));
    }
    for path in upstream.files().iter().map(|entry| &entry.path).filter(|path| !copy.files.contains_key(path))
    {
        if carried_from(path).is_none()
            && !may_never_have_arrived(project, copy, path)?
            && patch::read(upstream, path).is_ok()
        {
            changes.0.insert(path.clone(), None);
        }
    }
    Ok(Ok(changes))
}

fn has_crlf(bytes: &[u8]) -> bool {
    bytes.windows(2).any(|pair| pair == b"\r\n")
}

/// Any two skills of one name have much of their front matter in common.
fn body(skill_md: &str) -> &str {
    skill_md.split_once("\n---\n").map_or(skill_md, |(_, body)| body)
}

/// Whether the installer may have left `path` out, or git has on the way into this clone.
fn may_never_have_arrived(project: &Project, copy: &InstalledCopy, path: &RelPath) -> Result<bool> {
    let inside = project.disk.root.relative(&path.under(&copy.real)).filter(|_| !copy.is_ignored);
    Ok(is_dropped_by_installers(path)
        || inside.map_or(Ok(false), |inside| project.disk.is_ignored(&inside))?)
}
