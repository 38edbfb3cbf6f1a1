//! Fills the agents' folders. It plans first, and `--check`, the diffs and the writing all read that plan.

mod apply;
mod compare;
mod copy;
mod header;
mod ignored;
mod installed;
mod local_links;
mod owners;
mod plan;
#[cfg(test)]
mod tests;
mod unmanaged;

pub(crate) use copy::{CopyFile, SkillCopy};
pub(crate) use ignored::{
    UncommittableFile, ignored_settings, ignores_agent_folders, is_personal, refuse_private_settings,
};
pub(crate) use installed::Installed;
pub(crate) use plan::AgentFolder;
pub(crate) use unmanaged::{edited_copies, is_shipped_by_agent, shared_unmanaged_skills, unmanaged_skills};

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::common::{DigestCache, RelPath, Result, SkillName, WriteLock, fs, limits, parallel};
use crate::config::RECORD;
use crate::project::Project;
use crate::resolve::{FailedSkill, Resolution, Resolver};
use compare::SyncContext;
use plan::FolderPlan;

/// What happens to a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    /// It was not there.
    Added,
    /// Some of its content differs.
    Updated,
    /// It is no longer wanted.
    Removed,
}

/// A copy that differs from what it should be.
#[derive(Clone, Debug, Serialize)]
pub struct CopyChange {
    pub name: SkillName,
    pub folder: String,
    pub action: ChangeKind,
    pub files: Vec<RelPath>,
    /// Whether it differs because this version of navyk bundles another text.
    pub bundled_text_changed: bool,
}

/// Something in an agent's folder that navyk would have to destroy.
#[derive(Clone, Debug, Serialize)]
pub struct CopyConflict {
    pub name: SkillName,
    /// The file or folder, from the project's root.
    pub path: String,
    pub message: String,
    /// From what navyk wrote to what is there.
    pub diff: Option<String>,
    pub help: String,
}

/// How far to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncMode {
    /// Write, but leave edited copies alone.
    Write,
    /// Write over edited copies too.
    Force,
    /// Hash every file, and write nothing.
    Check,
}

/// The content of a file that is there, unless it is too large to compare by eye.
pub(crate) type ComparableBytes = Option<Vec<u8>>;

#[derive(Default)]
pub(crate) struct SyncPlan {
    folders: Vec<FolderPlan>,
    /// The value of `folders` in the settings.
    named_folders: Vec<String>,
    copies: Vec<Arc<SkillCopy>>,
    digests: DigestCache,
    pub conflicts: Vec<CopyConflict>,
    /// Skills that resolved, and still cannot be copied.
    pub failures: Vec<FailedSkill>,

    /// In a check, the files of copies that git ignores.
    pub left_out: Vec<UncommittableFile>,
    /// In a check, those that git would alter.
    pub altered: Vec<UncommittableFile>,
    /// In a check, the folders that no clone has.
    pub unchecked: Vec<String>,
}

/// What one sync may do.
pub(crate) struct SyncPolicy<'a> {
    /// Whether every file is hashed, whatever its stat data, and files that were committed into a copy count.
    pub is_check: bool,
    /// Whether edits to a skill's copy may be overwritten.
    pub is_forced: &'a (dyn Fn(&SkillName) -> bool + Sync),
    /// Whether a copy that nothing declares may be removed.
    pub may_go: &'a (dyn Fn(&SkillName) -> bool + Sync),
    /// The project before this change, to tell an edit from what the change itself brings.
    pub earlier: &'a Project,
}

/// An agent's folder that has an ownership record which is not ignored, if any has.
pub(crate) fn filled_folder(project: &Project) -> Result<Option<String>> {
    for agent_folder in AgentFolder::all(&project.disk, &[])? {
        if agent_folder.real.join(RECORD).exists()
            && !project.disk.checkout.ignores(&agent_folder.inside.join(RECORD))?
        {
            return Ok(Some(agent_folder.label));
        }
    }
    Ok(None)
}

/// The real places of the local skills, the hidden and disabled ones too.
fn local_sources(project: &Project, resolution: &Resolution) -> BTreeSet<PathBuf> {
    let read = resolution.skills.iter().filter_map(|resolved| Some(resolved.files.local()?.1.to_path_buf()));
    read.chain(resolution.unread.iter().filter_map(|skill| project.disk.root.resolve(&skill.path).ok()))
        .collect()
}

impl SyncPlan {
    pub fn new(resolver: &Resolver, resolution: &Resolution, policy: &SyncPolicy) -> Result<Self> {
        let (project, checkout) = (resolver.project, &resolver.project.disk.checkout);
        let mut plan =
            Self { named_folders: resolver.named_folders().unwrap_or_default().to_vec(), ..Self::default() };
        if !policy.is_check
            && let Ok(cache) = project.fetcher.cache()
        {
            plan.digests = cache.digests(project.root());
        }
        let make = |resolved| SkillCopy::new(resolver, resolution, resolved, &plan.digests);
        for (resolved, made) in
            resolution.skills.iter().zip(parallel::map(resolution.skills.iter().collect(), make))
        {
            match made {
                Ok(copy) => plan.copies.push(Arc::new(copy)),
                Err(error) => plan.failures.push(FailedSkill::of(resolved, error)),
            }
        }
        // A skill that cannot be had keeps its copy.
        let failed: BTreeSet<_> =
            resolution.failures.iter().chain(&plan.failures).map(|failure| &failure.name).collect();
        let is_held = |name: &SkillName| {
            failed.contains(name) || (resolution.get(name).is_none() && !(policy.may_go)(name))
        };
        let context =
            SyncContext { policy, digests: &plan.digests, sources: &local_sources(project, resolution) };
        // A check gives the verdict that a clone would get, unless there is nothing for clones here at all.
        let judges_commit = policy.is_check && !is_personal(project)?;
        for agent_folder in AgentFolder::all(&project.disk, &resolver.agent_folders())? {
            if judges_commit && ignored::is_left_out_whole(checkout, &agent_folder, &plan.copies)? {
                plan.unchecked.push(agent_folder.label);
            } else {
                plan.folders.push(FolderPlan::new(agent_folder, &plan.copies, &is_held, &context)?);
            }
        }
        // The copies of one skill stay identical, so a conflict in one folder holds it in all.
        plan.conflicts = plan.folders.iter_mut().flat_map(FolderPlan::take_conflicts).collect();
        for folder in &mut plan.folders {
            folder.hold(|name| plan.conflicts.iter().any(|conflict| conflict.name == *name));
        }
        if judges_commit {
            plan.left_out = ignored::left_out(checkout, plan.all_paths())?;
            // A clone makes its copies of local skills from what git gives it of their sources.
            let sources: Vec<RelPath> =
                plan.copies.iter().flat_map(|copy| copy.local_sources(&project.disk.root)).collect();
            sources.iter().try_for_each(|source| checkout.refuse_untracked_clone(&source.parent()))?;
            plan.altered = ignored::altered(checkout, plan.all_paths().chain(sources))?;
        }
        Ok(plan)
    }

    /// The plan for one `folder` that no agent reads. The copies of skills that `is_held` stay as they are.
    pub fn for_folder(
        folder: AgentFolder,
        copies: Vec<Arc<SkillCopy>>,
        is_held: &(impl Fn(&SkillName) -> bool + Sync),
        policy: &SyncPolicy,
    ) -> Result<Self> {
        let mut plan = Self { copies, ..Self::default() };
        let context = SyncContext { policy, digests: &plan.digests, sources: &BTreeSet::new() };
        let mut folder = FolderPlan::new(folder, &plan.copies, is_held, &context)?;
        plan.conflicts = folder.take_conflicts();
        folder.hold(|name| plan.conflicts.iter().any(|conflict| conflict.name == *name));
        plan.folders.push(folder);
        Ok(plan)
    }

    /// Writes the copies, and asks git nothing.
    pub fn write(&self, writer: &WriteLock) -> Result<()> {
        apply::apply(&self.folders, &self.digests, writer)
    }

    /// How many skills the folders should hold.
    pub fn skills(&self) -> usize {
        self.copies.len()
    }

    /// Every file of every copy, and the records.
    fn all_paths(&self) -> impl Iterator<Item = RelPath> {
        self.folders.iter().flat_map(|folder| folder.paths(|_, owned| owned.files.keys()))
    }

    /// Each file that changes in an existing copy of `name`, with its old and its new version.
    pub fn replacements(
        &self,
        name: &SkillName,
    ) -> Vec<(RelPath, Option<ComparableBytes>, Option<ComparableBytes>)> {
        for folder in &self.folders {
            let Ok(at) = folder.skills.binary_search_by(|skill| skill.name.cmp(name)) else { continue };
            let skill = &folder.skills[at];
            if skill.is_new {
                continue;
            }
            let versions = |path: &RelPath| {
                let place = path.under(&folder.agent_folder.real.join(&**name));
                let old = skill.stamps.get(path).map(|_| fs::read(&place, limits::FILE).ok());
                (path.clone(), old, skill.copy.as_ref().and_then(|copy| copy.file(path)).map(CopyFile::bytes))
            };
            return skill.writes.iter().chain(&skill.removals).map(versions).collect();
        }
        vec![]
    }

    /// Whether no file of any copy can be committed.
    pub fn is_all_ignored(&self, project: &Project) -> Result<bool> {
        Ok(!project.disk.checkout.ignore_rules(&self.all_paths().collect::<Vec<_>>())?.contains(&None))
    }

    pub fn changes(&self) -> Vec<CopyChange> {
        self.folders.iter().flat_map(FolderPlan::changes).collect()
    }

    /// The skills that are their own copies, and that a real copy would differ from.
    pub fn unapplied(&self) -> Vec<SkillName> {
        let skills = self.folders.iter().flat_map(|folder| &folder.skills).filter(|skill| skill.is_source);
        skills
            .filter(|skill| skill.copy.as_ref().is_some_and(|copy| copy.has_settings))
            .map(|skill| skill.name.clone())
            .collect()
    }

    /// Writes the copies, and returns those of the written files that git would leave out of a commit, and those
    /// that it would alter.
    pub fn apply(self, writer: &WriteLock, project: &Project) -> Result<[Vec<UncommittableFile>; 2]> {
        let wanted = self.folders.iter().map(|folder| &folder.agent_folder).filter(|folder| folder.is_wanted);
        let wanted: Vec<&PathBuf> = wanted.map(|folder| &folder.real).collect();
        owners::Owners::read(&project.disk)?.claim(&wanted, &project.options)?;
        // A folder is remembered before it is filled, and forgotten after it is emptied.
        let remember = || project.disk.remember_folders(&self.named_folders);
        let apply = || remember().and_then(|()| self.write(writer)).and_then(|()| remember());
        let ask = || ignored::left_out_of_written(project, &self.folders, &self.copies);
        // Git can be asked while the files are written, unless a skill brings ignore rules of its own.
        let skills = self.folders.iter().flat_map(|folder| &folder.skills);
        let changed: Vec<&RelPath> =
            skills.flat_map(|skill| skill.writes.iter().chain(&skill.removals)).collect();
        let may_overlap = !changed.is_empty() && changed.iter().all(|path| path.file_name() != ".gitignore");
        let (applied, left_out) = if may_overlap { parallel::both(apply, ask) } else { (apply(), ask()) };
        self.digests.save();
        applied?;
        Ok([left_out?, ignored::altered_of_written(&project.disk.checkout, &self.folders)?])
    }
}
