//! Compares one agent folder with what it should hold, without changing it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::copy::SkillCopy;
use super::survey::{Context, Survey};
use super::{Action, Change, Conflict};
use crate::error::{Error, Result};
use crate::fs::Root;
use crate::hosts::Agent;
use crate::name::{RelPath, SkillName};
use crate::parallel;
use crate::record::{Owned, PENDING, RECORD, Record};

/// A folder that agents read skills from.
pub struct Destination {
    pub label: &'static str,
    pub real: PathBuf,
    /// False if it only holds copies for an agent that is no longer set.
    is_wanted: bool,
}

impl Destination {
    /// The `wanted` folders and any that navyk once filled. Folders that are links to one place count once.
    pub fn all(root: &Root, wanted: &[&'static str]) -> Result<Vec<Self>> {
        let mut found: Vec<Self> = vec![];
        for label in wanted.iter().chain(&Agent::FOLDERS) {
            let is_wanted = wanted.contains(label);
            let real = match root.resolve(&RelPath::fixed(label)) {
                Ok(real) if real == root.path() => {
                    Err(Error::content(format!("{label} is a link to the project's root")))
                }
                other => other,
            };
            let real = match real {
                Ok(real) if is_wanted || [RECORD, PENDING].iter().any(|name| real.join(name).exists()) => {
                    real
                }
                Err(error) if is_wanted => return Err(error),
                _ => continue,
            };
            if found.iter().all(|known| known.real != real) {
                found.push(Self { label, real, is_wanted });
            }
        }
        Ok(found)
    }
}

pub struct FolderPlan {
    pub destination: Destination,

    /// Whether an earlier sync was cut short.
    pub was_interrupted: bool,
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
    pub writes: Vec<RelPath>,
    pub removals: Vec<RelPath>,
    pub conflicts: Vec<Conflict>,
}

impl FolderPlan {
    pub fn new(
        destination: Destination,
        copies: &[Arc<SkillCopy>],
        is_held: &(impl Fn(&SkillName) -> bool + Sync),
        context: &Context,
    ) -> Result<Self> {
        let (stored, pending) =
            (Record::load(&destination.real.join(RECORD))?, Record::load(&destination.real.join(PENDING))?);
        let recorded = [&stored, &pending].into_iter().flatten().flat_map(|record| record.skills.keys());
        let mut wanted: BTreeMap<&SkillName, Option<&Arc<SkillCopy>>> =
            recorded.map(|name| (name, None)).collect();
        wanted.extend(copies.iter().filter(|_| destination.is_wanted).map(|copy| (&copy.name, Some(copy))));
        let survey = Survey { destination: &destination, records: [&stored, &pending], context };
        let skills = parallel::map(wanted.into_iter().collect(), 8, |(name, copy)| survey.skill(name, copy));
        let skills = skills.into_iter().collect::<Result<_>>()?;
        let mut plan = Self { was_interrupted: pending.is_some(), skills, destination };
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
        }
    }

    pub fn record(&self, of: impl Fn(&SkillPlan) -> &Option<Owned>) -> Record {
        let mut record = Record::default();
        record
            .skills
            .extend(self.skills.iter().filter_map(|skill| Some((skill.name.clone(), of(skill).clone()?))));
        record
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
