//! Merges ai.lock pin by pin, so that each side's pins stay exactly what was reviewed there.

use std::collections::BTreeSet;
use std::path::Path;

use super::Versions;
use crate::config::AI_LOCK;
use crate::config::lock::{Lock, Pin};
use crate::error::{Error, Result};
use crate::markers;
use crate::text::SourceFile;

/// The merge of git's `versions`, unless the lock `on_disk` has been settled already.
///
/// A lock that is exactly one side, as after `git checkout --ours`, has not been: that would undo the other side's
/// updates. It only says whose pin stays where both moved one, which goes into `notes`.
pub fn merge(
    on_disk: Option<String>,
    versions: Versions,
    root: &Path,
    notes: &mut Vec<String>,
) -> Result<Option<Lock>> {
    let (our_text, their_text) = (&versions.ours, &versions.theirs);
    // Where one side deleted the file, git has left the other on disk, and nobody has chosen it.
    let can_choose = our_text.is_some() && their_text.is_some();
    let taken = [our_text, their_text].iter().position(|side| on_disk.is_some() && **side == on_disk);
    if taken.is_none() && on_disk.as_deref().and_then(markers::first).is_none() {
        return Ok(None);
    }
    let [ancestor, ours, theirs] =
        [versions.ancestor, versions.ours, versions.theirs].map(|text| match text {
            Some(text) => Lock::read(&SourceFile::new(AI_LOCK, text), root),
            None => Ok(Lock::default()),
        });
    let unreadable = |problems| Error::caused_by("one side of the merge has a damaged ai.lock", problems);
    // Where several ancestors clash, git gives their conflict as the ancestor, and no pin in it is sure.
    let (ancestor, ours, theirs) =
        (ancestor.unwrap_or_default(), ours.map_err(unreadable)?, theirs.map_err(unreadable)?);

    let mut clashes = vec![];
    let mut choose = |what: String, [ancestor, ours, theirs]: [Vec<Pin>; 3]| {
        if ours == ancestor || ours == theirs {
            return theirs;
        } else if theirs == ancestor {
            return ours;
        }
        let (our_words, their_words) = (describe(&ours), describe(&theirs));
        match taken.filter(|_| can_choose) {
            Some(0) => notes.push(format!("{what} stays as ours, {our_words}; theirs was {their_words}")),
            Some(_) => notes.push(format!("{what} becomes theirs, {their_words}; ours was {our_words}")),
            None => clashes.push(format!("{what} in ai.lock: ours is {our_words}, theirs is {their_words}")),
        }
        if taken == Some(0) { ours } else { theirs }
    };
    let locks = [&ancestor, &ours, &theirs];
    let mut merged =
        Lock { bases: choose("the base".to_owned(), locks.map(|lock| lock.bases.clone())), skills: vec![] };
    let names: BTreeSet<_> = ours.skills.iter().chain(&theirs.skills).map(|(name, _)| name).collect();
    for name in names {
        let pins = locks.map(|lock| lock.get(name).into_iter().cloned().collect());
        merged.skills.extend(choose(format!("`{name}`"), pins).into_iter().map(|pin| (name.clone(), pin)));
    }
    if clashes.is_empty() {
        return Ok(Some(merged));
    }
    Err(super::clash(clashes).hint(if can_choose {
        format!("run `git checkout --ours {AI_LOCK}`, or `--theirs`, then `navyk sync`; that decides only these pins")
    } else {
        format!("leave in ai.yaml what should stay, run `git add {AI_LOCK}`, then `navyk sync`")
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
