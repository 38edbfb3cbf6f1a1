//! Merges ai.lock pin by pin, so that each side's pins stay exactly what was reviewed there.

use std::collections::BTreeSet;
use std::path::Path;

use super::{MergeOutcome, MergeVersions};
use crate::common::{Error, RelPath, Result, TextFile, conflict_markers};
use crate::config::{Lock, Pin};

/// The merge of git's `versions`, unless the lock `on_disk` has been settled already.
///
/// A lock that is exactly one side, as after `git checkout --ours`, has not been: that would undo the other side's
/// updates. It only says whose pin stays where both moved one, which goes into `settled`.
pub fn merge(
    on_disk: Option<String>,
    versions: MergeVersions,
    path: &RelPath,
    root: &Path,
    settled: &mut MergeOutcome,
) -> Result<Option<Lock>> {
    let (our_text, their_text) = (&versions.ours, &versions.theirs);
    // Where one side deleted the file, git has left the other on disk, which is no choice until it is staged.
    let can_choose = (our_text.is_some() && their_text.is_some()) || versions.is_staged;
    let taken = [our_text, their_text].iter().position(|side| on_disk.is_some() && **side == on_disk);
    if taken.is_none() && on_disk.as_deref().and_then(conflict_markers::first).is_none() {
        return Ok(None);
    }
    let read = |text: Option<&String>| match text.filter(|text| !text.is_empty()) {
        Some(text) => Lock::read(&TextFile::new(&**path, text.clone()), root),
        None => Ok(Lock::default()),
    };
    let ancestors = versions.ancestors().map(|text| read(Some(&text)).unwrap_or_default());
    let unreadable = |problems| Error::caused_by("one side of the merge has a damaged ai.lock", problems);
    let ours = read(our_text.as_ref()).map_err(unreadable)?;
    let theirs = read(their_text.as_ref()).map_err(unreadable)?;
    let chosen = taken.filter(|_| can_choose);
    let mut clashes = vec![];
    // This returns the pins, and whether they stay although one side has removed them.
    let mut choose = |what: String, pins_in: &dyn Fn(&Lock) -> Vec<Pin>| {
        let (ours, theirs) = (pins_in(&ours), pins_in(&theirs));
        let ancestor = match ancestors.each_ref().map(pins_in) {
            [first, second] if first == second => first,
            // Where both ancestors have pins and these differ, neither side counts as unchanged.
            differing => differing.concat(),
        };
        if ours == ancestor || ours == theirs {
            return (theirs, false);
        } else if theirs == ancestor {
            return (ours, false);
        }
        let (our_words, their_words) = (describe(&ours), describe(&theirs));
        let notes = &mut settled.notes;
        match chosen {
            Some(0) => notes.push(format!("{what} stays as ours, {our_words}; theirs was {their_words}")),
            Some(_) => notes.push(format!("{what} becomes theirs, {their_words}; ours was {our_words}")),
            None => clashes.push(format!("{what} in ai.lock: ours is {our_words}, theirs is {their_words}")),
        }
        let (winner, loser) = if chosen == Some(0) { (ours, theirs) } else { (theirs, ours) };
        (winner, loser.is_empty())
    };
    let mut merged = Lock::default();
    (merged.bases, settled.keeps_base) = choose("the base".to_owned(), &|lock| lock.bases.clone());
    let names: BTreeSet<_> = ours.skills.iter().chain(&theirs.skills).map(|(name, _)| name).collect();
    for name in names {
        let (pins, is_kept) = choose(format!("`{name}`"), &|lock| Vec::from_iter(lock.get(name).cloned()));
        merged.skills.extend(pins.into_iter().map(|pin| (name.clone(), pin)));
        if is_kept {
            settled.kept_skills.push(name.clone());
        }
    }
    if clashes.is_empty() {
        return Ok(Some(merged));
    }
    Err(super::clash(clashes).hint(if can_choose {
        format!(
            "run `git checkout --ours {path}`, or `--theirs`, then `navyk sync`; that decides only these pins"
        )
    } else {
        format!("run `git add {path}` to keep these pins, or `git rm {path}`, then `navyk sync`")
    }))
}

fn describe(pins: &[Pin]) -> String {
    let describe = |pin: &Pin| {
        let reference = pin.source.reference.written().map(|name| format!(" ({name})")).unwrap_or_default();
        format!("{}{reference} of {}", pin.commit.short(), pin.source)
    };
    if pins.is_empty() {
        "removed".to_owned()
    } else {
        pins.iter().map(describe).collect::<Vec<_>>().join(", on ")
    }
}
