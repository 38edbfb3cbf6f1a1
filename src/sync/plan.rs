//! Compares one agent folder with what it should hold, without changing it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compare::{CopyComparer, SyncContext};
use super::copy::SkillCopy;
use super::owners::Owners;
use super::{ChangeKind, CopyChange, CopyConflict};
use crate::common::{RelPath, Result, Rule, SkillName, fs, parallel};
use crate::config::record::{PENDING, RecordedSkill};
use crate::config::{OwnershipRecord, RECORD};
use crate::project::git_merge::MergeEvidence;
use crate::source::LocalSource;

/// A folder that agents read skills from.
pub struct AgentFolder {
    pub label: String,
    pub real: PathBuf,
    /// The real place, from the project's root.
    pub inside: RelPath,
    /// False if it only holds copies for an agent that is no longer set.
    pub is_wanted: bool,
}

impl AgentFolder {
    /// The `wanted` folders and any that navyk once filled. Folders that are links to one place count once.
    pub fn all(disk: &LocalSource, wanted: &[String]) -> Result<Vec<Self>> {
        let root = &disk.root;
        // A merge can bring in a copy and drop its record.
        let is_in_merge = !disk.checkout.conflicts_in(&RelPath::default())?.is_empty();
        let may_hold_copies = |real: &Path| {
            [RECORD, PENDING].iter().any(|name| real.join(name).exists()) || (is_in_merge && real.exists())
        };
        let (mut found, owners): (Vec<Self>, _) = (vec![], Owners::read(disk)?);
        for label in wanted.iter().chain(&disk.layout.all_agent_folders()).chain(&disk.remembered_folders()) {
            let is_wanted = wanted.contains(label);
            let real = match disk.agent_folder(label) {
                Ok(real) if is_wanted || may_hold_copies(&real) => real,
                Err(error) if is_wanted => return Err(error),
                _ => continue,
            };
            let inside = root.relative(&real).unwrap_or_default();
            let folder = Self { label: label.clone(), inside, real, is_wanted };
            if found.iter().all(|known| known.real != folder.real) && owners.allow(&folder)? {
                found.push(folder);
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
    pub agent_folder: AgentFolder,

    /// Whether the record has to be written in any case: an earlier sync was cut short, or a merge has been at it.
    pub is_unsettled: bool,
    pub skills: Vec<SkillPlan>,
}

pub struct SkillPlan {
    pub name: SkillName,
    pub copy: Option<Arc<SkillCopy>>,
    /// What navyk owns there before this sync.
    pub before: Option<Arc<RecordedSkill>>,
    /// What it owns afterwards.
    pub after: Option<Arc<RecordedSkill>>,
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
    pub conflicts: Vec<CopyConflict>,
}

impl FolderPlan {
    pub fn new(
        agent_folder: AgentFolder,
        copies: &[Arc<SkillCopy>],
        is_held: &(impl Fn(&SkillName) -> bool + Sync),
        context: &SyncContext,
    ) -> Result<Self> {
        let checkout = &context.policy.earlier.disk.checkout;
        if agent_folder.is_wanted {
            checkout.require_on_disk(&agent_folder.inside)?;
        }
        let merged = MergeEvidence::read(checkout, &agent_folder.inside)?;
        let pending = OwnershipRecord::load(&agent_folder.real.join(PENDING))?;
        let mut records = match (OwnershipRecord::load(&agent_folder.real.join(RECORD)), &merged) {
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
        if agent_folder.is_wanted {
            wanted.extend(copies.iter().map(|copy| (&copy.name, Some(copy))));
        }
        let comparer =
            CopyComparer { agent_folder: &agent_folder, records: &records, merged: merged.as_ref(), context };
        let skills = parallel::map(wanted.into_iter().collect(), |(name, copy)| comparer.skill(name, copy));
        let skills = skills.into_iter().collect::<Result<_>>()?;
        let mut plan = Self { is_unsettled, skills, agent_folder };
        plan.skills.iter_mut().filter(|skill| is_held(&skill.name)).for_each(|skill| skill.conflicts.clear());
        plan.hold(is_held);
        Ok(plan)
    }

    pub fn take_conflicts(&mut self) -> Vec<CopyConflict> {
        self.skills.iter_mut().flat_map(|skill| std::mem::take(&mut skill.conflicts)).collect()
    }

    /// Leaves the copies of some skills as they are.
    pub fn hold(&mut self, is_held: impl Fn(&SkillName) -> bool) {
        for skill in self.skills.iter_mut().filter(|skill| is_held(&skill.name)) {
            (skill.writes, skill.removals, skill.after) = (vec![], vec![], skill.before.clone());
            skill.is_held = true;
        }
    }

    /// Writes to `path` the record that has what `of` gives for each skill.
    pub fn write_record(
        &self,
        path: &Path,
        of: impl Fn(&SkillPlan) -> &Option<Arc<RecordedSkill>>,
    ) -> Result<()> {
        let skills = self.skills.iter().filter_map(|skill| Some((&skill.name, of(skill).as_deref()?)));
        fs::write_atomic_with(path, |file| OwnershipRecord::write(skills, file))
    }

    /// The record and those files of the copies that `pick` gives, from the project's root.
    pub fn paths<'s, I>(
        &'s self,
        pick: fn(&'s SkillPlan, &'s RecordedSkill) -> I,
    ) -> impl Iterator<Item = RelPath>
    where
        I: Iterator<Item = &'s RelPath>,
    {
        let of_skill = move |skill: &'s SkillPlan| {
            let picked = skill.after.iter().flat_map(move |after| pick(skill, after));
            picked.map(|file| self.agent_folder.path_of(&skill.name, file))
        };
        let mut files = self.skills.iter().filter(|skill| !skill.is_held).flat_map(of_skill).peekable();
        let record = files.peek().map(|_| self.agent_folder.inside.join(RECORD));
        files.chain(record)
    }

    /// The same for the files that the plan writes.
    pub fn written_paths(&self) -> impl Iterator<Item = RelPath> {
        self.paths(|skill, _| skill.writes.iter())
    }

    pub fn changes(&self) -> impl Iterator<Item = CopyChange> {
        let differs = |skill: &&SkillPlan| {
            skill.before != skill.after || !skill.writes.is_empty() || !skill.removals.is_empty()
        };
        self.skills.iter().filter(differs).map(|skill| CopyChange {
            name: skill.name.clone(),
            folder: self.agent_folder.label.clone(),
            action: match &skill.after {
                None => ChangeKind::Removed,
                Some(_) if skill.is_new || skill.before.is_none() => ChangeKind::Added,
                Some(_) => ChangeKind::Updated,
            },
            files: skill.writes.iter().chain(&skill.removals).cloned().collect(),
            bundled_text_changed: skill.has_new_bundled_text(),
        })
    }
}

impl SkillPlan {
    fn has_new_bundled_text(&self) -> bool {
        let [old, new] = [&self.before, &self.after].map(|owned| owned.as_ref()?.bundled);
        old.is_some() && new.is_some() && old != new
    }
}
