//! Conflicts of a merge that only a person can settle.

use std::collections::BTreeSet;

use super::Checkout;
use super::index::MergeConflict;
use crate::common::{Error, RelPath, Result, Rule, conflict_markers, fs, limits};

/// The error for what only a person can settle, with a line for each thing.
pub fn clash(details: Vec<String>) -> Error {
    let message = "both sides of the merge changed the same thing, so nothing was written";
    Error::breaking(Rule::MergeConflict, message).details(details)
}

/// Fails if a file at or below `path` still has the conflict that a merge left in it. No agent must read that.
pub fn refuse_conflicts(checkout: &Checkout, path: &RelPath) -> Result<()> {
    let mut details = vec![];
    let mut hints = BTreeSet::new();
    for (file, conflict) in checkout.conflicts_in(path)? {
        let place = file.under(checkout.root());
        let bytes =
            if place.is_symlink() { vec![] } else { fs::read(&place, limits::FILE).unwrap_or_default() };
        if conflict_markers::first(&String::from_utf8_lossy(&bytes)).is_some() {
            details.push(format!("{file} has conflict markers"));
            hints.insert("edit the skill to say what it should, then run `navyk sync`");
        } else if is_deleted_and_edited(conflict) && place.exists() {
            details.push(format!("{file} was deleted on one side, and edited on the other"));
            hints.insert("keep it with `git add`, or let it go with `git rm`, then run `navyk sync`");
        }
    }
    if details.is_empty() {
        return Ok(());
    }
    Err(clash(details).hints(hints.into_iter().map(str::to_owned)))
}

fn is_deleted_and_edited(conflict: &MergeConflict) -> bool {
    !conflict.is_staged && matches!(conflict.ids, [Some(_), None, Some(_)] | [Some(_), Some(_), None])
}
