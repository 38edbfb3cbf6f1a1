//! Compares one agent folder with what it should hold, without changing it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::copy::SkillCopy;
use super::survey::{Context, Survey};
use super::{Action, Change, Conflict};
use crate::common::{Error, RelPath, Result, Rule, SkillName, parallel};
use crate::config::record::{Owned, PENDING, RECORD, Record};
use crate::project::merge::MergedCopies;
use crate::source::local::Disk;

/// A folder that agents read skills from.
pub struct Destination {
    pub label: &'static str,
    pub real: PathBuf,
    /// The real place, from the project's root.
    pub inside: RelPath,
    /// False if it only holds copies for an agent that is no longer set.
    pub is_wanted: bool,
}

impl Destination {
    /// The `wanted` folders and any that navyk once filled. Folders that are links to one place count once.
    pub fn all(disk: &Disk, wanted: &[&'static str]) -> Result<Vec<Self>> {
        let root = &disk.root;
        // A merge can bring in a copy and drop its record.
        let is_in_merge = !disk.checkout.conflicts_in(&RelPath::default())?.is_empty();
        let may_hold_copies = |real: &Path| {
            [RECORD, PENDING].iter().any(|name| real.join(name).exists()) || (is_in_merge && real.exists())
        };
        let mut found: Vec<Self> = vec![];
        for label in wanted.iter().chain(&disk.places.all_copies()) {
            let is_wanted = wanted.contains(label);
            let real = match root.resolve(&RelPath::fixed(label)) {
                Ok(real) if real == root.path() => {
                    Err(Error::content(format!("{label} is a link to the project's root")))
                }
                other => other,
            };
            let real = match real {
                Ok(real) if is_wanted || may_hold_copies(&real) => real,
                Err(error) if is_wanted => return Err(error),
                _ => continue,
            };
            if found.iter().all(|known| known.real != real) {
                found.push(Self { label, inside: root.relative(&real).unwrap_or_default(), real, is_wanted });
            }
        }
        Ok(found)
    }

    /// A file of the copy of `name`, from the project's root.
    pub fn path_of(&self, name: &SkillName, file: &RelPath) -> RelPath {
        self.inside.unchecked_child(name).unchecked_child(file)
    }
}

pub struct FolderPlan {
    pub destination: Destination,

    /// Whether the record has to be written in any case: an earlier sync was cut short, or a merge has been at it.
    pub is_unsettled: bool,
    pub skills: Vec<SkillPlan>,
}

pub struct SkillPlan {
    pub name: SkillName,
    pub copy: Option<Arc<SkillCopy>>,
    /// What navyk owns there before this sync.
    pub before: Option<Owned>,
    /// What it owns afterwards.
    pub after: Option<Owned>,
    /// The skill has no folder yet.
    pub is_new: bool,
    /// The folder is a local skill itself, and so is never touched.
    pub is_source: bool,
    /// The copy stays as it is, since it or its skill has a problem.
    pub is_held: bool,
    pub writes: Vec<RelPath>,
    pub removals: Vec<RelPath>,
    /// The stat data of the files to be replaced or removed, as they were when this was planned.
    pub stamps: BTreeMap<RelPath, u64>,
    pub conflicts: Vec<Conflict>,
}

impl FolderPlan {
    pub fn new(
        destination: Destination,
        copies: &[Arc<SkillCopy>],
        is_held: &(impl Fn(&SkillName) -> bool + Sync),
        context: &Context,
    ) -> Result<Self> {
        let checkout = &context.policy.earlier.disk.checkout;
        if destination.is_wanted {
            checkout.require_on_disk(&destination.inside)?;
        }
        let merged = MergedCopies::read(checkout, &destination.inside)?;
        let pending = Record::load(&destination.real.join(PENDING))?;
        let mut records = match (Record::load(&destination.real.join(RECORD)), &merged) {
            (Err(error), Some(merged))
                if error.rule == Some(Rule::MergeConflict) && !context.policy.is_check =>
            {
                merged.records.clone()
            }
            (stored, _) => Vec::from_iter(stored?),
        };
        let is_unsettled = merged.is_some() || pending.is_some();
        records.extend(pending);
        let all_records = records.iter().chain(merged.iter().flat_map(|merged| &merged.records));
        let recorded = all_records.flat_map(|record| record.skills.keys());
        let mut wanted: BTreeMap<&SkillName, Option<&Arc<SkillCopy>>> =
            recorded.map(|name| (name, None)).collect();
        wanted.extend(copies.iter().filter(|_| destination.is_wanted).map(|copy| (&copy.name, Some(copy))));
        let survey =
            Survey { destination: &destination, records: &records, merged: merged.as_ref(), context };
        let skills = parallel::map(wanted.into_iter().collect(), |(name, copy)| survey.skill(name, copy));
        let skills = skills.into_iter().collect::<Result<_>>()?;
        let mut plan = Self { is_unsettled, skills, destination };
        plan.skills.iter_mut().filter(|skill| is_held(&skill.name)).for_each(|skill| skill.conflicts.clear());
        plan.hold(is_held);
        Ok(plan)
    }

    pub fn take_conflicts(&mut self) -> Vec<Conflict> {
        self.skills.iter_mut().flat_map(|skill| std::mem::take(&mut skill.conflicts)).collect()
    }

    /// Leaves the copies of some skills as they are.
    pub fn hold(&mut self, is_held: impl Fn(&SkillName) -> bool) {
        for skill in self.skills.iter_mut().filter(|skill| is_held(&skill.name)) {
            (skill.writes, skill.removals, skill.after) = (vec![], vec![], skill.before.clone());
            skill.is_held = true;
        }
    }

    pub fn record(&self, of: impl Fn(&SkillPlan) -> &Option<Owned>) -> Record {
        let mut record = Record::default();
        record
            .skills
            .extend(self.skills.iter().filter_map(|skill| Some((skill.name.clone(), of(skill).clone()?))));
        record
    }

    /// The record and those files of the copies that `pick` gives, from the project's root.
    pub fn paths<'s, I>(&'s self, pick: impl Fn(&'s SkillPlan, &'s Owned) -> I) -> Vec<RelPath>
    where
        I: Iterator<Item = &'s RelPath>,
    {
        let mut paths = vec![];
        for skill in self.skills.iter().filter(|skill| !skill.is_held) {
            let picked = skill.after.iter().flat_map(|after| pick(skill, after));
            paths.extend(picked.map(|file| self.destination.path_of(&skill.name, file)));
        }
        paths.extend((!paths.is_empty()).then(|| self.destination.inside.join(RECORD)));
        paths
    }

    pub fn changes(&self) -> impl Iterator<Item = Change> {
        let differs = |skill: &&SkillPlan| {
            skill.before != skill.after || !skill.writes.is_empty() || !skill.removals.is_empty()
        };
        self.skills.iter().filter(differs).map(|skill| Change {
            name: skill.name.clone(),
            folder: self.destination.label,
            action: match &skill.after {
                None => Action::Removed,
                Some(_) if skill.is_new || skill.before.is_none() => Action::Added,
                Some(_) => Action::Updated,
            },
            files: skill.writes.iter().chain(&skill.removals).cloned().collect(),
            bundled_text_changed: matches!((&skill.before, &skill.after), (Some(Owned { bundled: Some(old), .. }), Some(Owned { bundled: Some(new), .. })) if old != new),
        })
    }
}
