//! Carries changes from one version of a skill over to another, as git would merge them.

use super::{FileChanges, PatchedFile, read};
use crate::cache::Snapshot;
use crate::common::{RelPath, Result};
use crate::format::SKILL_MD;
use crate::git::merge_text;

/// A file that both the patch and upstream have changed, in ways that do not go together.
#[derive(Debug)]
pub struct Clash {
    pub path: RelPath,
    /// The conflicts between git's markers, or else what each side did.
    pub lines: Vec<String>,
}

/// What `changes` to `old` become for `new`.
pub fn merge(
    changes: &FileChanges,
    old: &Snapshot,
    new: &Snapshot,
) -> Result<Result<FileChanges, Vec<Clash>>> {
    let (mut merged, mut clashes) = (FileChanges::default(), vec![]);
    for (old_path, ours) in &changes.0 {
        let path = place_in(new, old, old_path);
        match merge_file(read(old, old_path)?, ours.clone(), read(new, &path)?)? {
            Ok(file) => drop(merged.0.insert(path, file)),
            Err(lines) => clashes.push(Clash { path, lines }),
        }
    }
    Ok(if clashes.is_empty() { Ok(merged) } else { Err(clashes) })
}

/// Two branches' changes to `upstream` as one, unless they clash. Both started from those of `ancestor`.
pub fn merge_sides(
    ancestor: &FileChanges,
    [ours, theirs]: [FileChanges; 2],
    upstream: &Snapshot,
) -> Result<Option<FileChanges>> {
    let mut merged = FileChanges::default();
    for path in ours.0.keys().chain(theirs.0.keys()) {
        let [ancestor, ours, theirs] = [ancestor, &ours, &theirs].map(|side| side.file(upstream, path));
        let Ok(file) = merge_file(ancestor?, ours?, theirs?)? else { return Ok(None) };
        merged.0.insert(path.clone(), file);
    }
    Ok(Some(merged))
}

/// Where `new` has the file that `old` has at `path`. If that is gone, it is the one new file with its content, or
/// else with its name.
fn place_in(new: &Snapshot, old: &Snapshot, path: &RelPath) -> RelPath {
    let Some(gone) = old.file(path).filter(|_| new.file(path).is_none()) else { return path.clone() };
    let arrived: Vec<_> = new.files().iter().filter(|entry| old.file(&entry.path).is_none()).collect();
    let same_content: Vec<_> = arrived.iter().filter(|entry| entry.digest == gone.digest).collect();
    // A skill of one file may have become a folder.
    let name = if old.file(SKILL_MD).is_none() { SKILL_MD } else { path.file_name() };
    let same_name: Vec<_> = arrived.iter().filter(|entry| entry.path.file_name() == name).collect();
    match (&same_content[..], &same_name[..]) {
        ([only], _) | (_, [only]) => only.path.clone(),
        _ => path.clone(),
    }
}

type Version = Option<PatchedFile>;

fn merge_file(ancestor: Version, ours: Version, theirs: Version) -> Result<Result<Version, Vec<String>>> {
    if theirs == ancestor || theirs == ours {
        return Ok(Ok(ours));
    } else if ours == ancestor {
        return Ok(Ok(theirs));
    }
    let (ours, theirs) = match (ours, theirs) {
        (Some(ours), Some(theirs)) => (ours, theirs),
        (None, _) => return Ok(Err(vec!["the patch deletes it, and upstream has changed it".to_owned()])),
        (_, None) => return Ok(Err(vec!["the patch changes it, and upstream has deleted it".to_owned()])),
    };
    let keeps_mode = ancestor.as_ref().is_some_and(|ancestor| ancestor.executable == ours.executable);
    let executable = if keeps_mode { theirs.executable } else { ours.executable };
    let ancestor = ancestor.map(|ancestor| ancestor.text).unwrap_or_default();
    let merged = merge_text(&ancestor, [("the patch", &ours.text), ("upstream", &theirs.text)])?;
    Ok(merged.map(|text| Some(PatchedFile { text, executable })))
}
