//! What the sync at the end of a command did.

use std::collections::BTreeSet;

use serde::Serialize;

use super::pins::PinReport;
use crate::common::{Diagnostic, Error, Location, Network, RelPath, Result, Severity, SkillName};
use crate::resolve::{self, FailedSkill, Resolution, Resolver};
use crate::sync::{CopyChange, CopyConflict, SyncPlan, UncommittableFile};

/// What a sync did, or as a check would do.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SyncReport {
    /// The folders that the project's agents read. None if no agents are set.
    pub folders: Vec<String>,
    /// How many skills each of them should hold.
    pub skills: usize,
    /// The copies that differed.
    pub changes: Vec<CopyChange>,
    /// What kept copies from being written.
    pub conflicts: Vec<CopyConflict>,
    /// Skills that lie in an agent's folder themselves, so that their settings cannot be written there.
    pub unapplied: Vec<SkillName>,
    /// Local skills that git ignores, and that were therefore not copied.
    pub ignored_skills: Vec<SkillName>,
    /// Files that clones need, and that git would leave out of a commit.
    pub left_out: Vec<UncommittableFile>,
    /// Files of copies that git would alter on their way into a clone.
    pub altered: Vec<UncommittableFile>,
    /// The folders that a check passed over, since no clone has them.
    pub unchecked: Vec<String>,
    /// Where only navyk may write, the skills that it has not written.
    pub unmanaged: Vec<String>,
    /// The files in which a merge was settled.
    pub merged: Vec<RelPath>,
    /// What became of each pin that both sides of that merge had moved.
    pub merge_notes: Vec<String>,
    /// Whether ai.lock differed.
    pub lock_changed: bool,
    /// The pins that were made or moved, beyond those that the command itself reports.
    pub pins: PinReport,
    pub diagnostics: Vec<Diagnostic>,
    /// The skills that those problems kept out.
    #[serde(skip)]
    pub skipped: Vec<FailedSkill>,
}

impl SyncReport {
    pub(super) fn new(folders: Vec<String>, resolution: &Resolution, plan: Option<&SyncPlan>) -> Self {
        let mut synced = Self { folders, skipped: resolution.failures.clone(), ..Self::default() };
        if let Some(plan) = plan {
            (synced.skills, synced.changes, synced.conflicts) =
                (plan.skills(), plan.changes(), plan.conflicts.clone());
            (synced.left_out, synced.unchecked) = (plan.left_out.clone(), plan.unchecked.clone());
            (synced.unapplied, synced.ignored_skills) = (plan.unapplied(), resolution.ignored.clone());
            synced.altered.clone_from(&plan.altered);
            synced.skipped.extend(plan.failures.iter().cloned());
        }
        synced.diagnostics = resolution.diagnostics.clone();
        synced.diagnostics.extend(synced.skipped.iter().flat_map(|failure| failure.diagnostics.clone()));
        for resolved in &resolution.skills {
            if synced.skipped.iter().all(|failure| failure.name != resolved.skill.name) {
                synced.diagnostics.extend(super::list::as_warnings(&resolved.warnings));
            }
        }
        synced
    }

    /// Warns of the LFS pointers in the copies that change. A new pin's are reported with that pin.
    pub(super) fn name_lfs_pointers(&mut self, resolver: &Resolver, resolution: &Resolution) {
        let Ok(lock) = &resolver.project.settings.lock else { return };
        let changed: BTreeSet<&SkillName> = self.changes.iter().map(|change| &change.name).collect();
        let (mut names, mut pins) = (vec![], vec![]);
        for name in changed {
            if let Some(pin) =
                resolution.get(name).and_then(|found| found.pin()).filter(|pin| lock.get(name) == Some(pin))
            {
                names.push(name);
                pins.push(pin);
            }
        }
        for (name, needs) in names.into_iter().zip(resolver.needs(&pins, Network::Offline)) {
            let place = Location::path(&*resolver.project.layout().lock);
            self.diagnostics
                .extend(needs.ok().and_then(|needs| resolve::lfs_gap(name, &needs.lfs_pointers, &place)));
        }
    }

    /// Why the folders cannot be trusted to be complete, if they cannot.
    pub fn error(&self) -> Option<Error> {
        let message = "some skills were not synced";
        let lost = self.diagnostics.iter().filter(|found| found.severity == Severity::Error);
        Error::after(message, lost).or_else(|| self.conflicts.first().map(|_| Error::content(message)))
    }

    /// Fails if any of the skills `names` cannot be synced.
    pub(super) fn refuse_if_stuck(&self, names: &[SkillName]) -> Result<()> {
        if let Some(failure) = self.skipped.iter().find(|failure| names.contains(&failure.name)) {
            return Err(Error::from(failure.clone()).hint("nothing was changed"));
        }
        let conflicts: Vec<&CopyConflict> =
            self.conflicts.iter().filter(|conflict| names.contains(&conflict.name)).collect();
        let Some(first) = conflicts.first() else { return Ok(()) };
        let details = conflicts.iter().flat_map(|conflict| {
            std::iter::once(&*conflict.message).chain(conflict.diff.iter().flat_map(|diff| diff.lines()))
        });
        Err(Error::content(format!("cannot sync `{}`, so nothing was changed", first.name))
            .details(details.map(str::to_owned))
            .hint(&first.help))
    }
}
