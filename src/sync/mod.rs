//! Fills the agents' folders. It plans first, and `--check`, the diffs and the writing all read that plan.

mod apply;
mod copy;
mod ignored;
mod plan;
mod survey;

pub(crate) use copy::{CopyFile, SkillCopy};
pub(crate) use ignored::{LeftOut, ignored_settings, ignores_agent_folders, is_personal};

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use crate::common::digest::Memo;
use crate::common::write_lock::Writer;
use crate::common::{RelPath, Result, SkillName, limits, parallel};
use crate::config::record::RECORD;
use crate::project::Project;
use crate::resolve::{Failure, Resolution, Resolved, Resolver};
use plan::{Destination, FolderPlan};
use survey::Context;

/// What happens to a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It was not there.
    Added,
    /// Some of its content differs.
    Updated,
    /// It is no longer wanted.
    Removed,
}

/// A copy that differs from what it should be.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// The skill.
    pub name: SkillName,
    /// The agents' folder.
    pub folder: &'static str,
    /// What brings it in line.
    pub action: Action,
    /// The files concerned.
    pub files: Vec<RelPath>,
    /// Whether it differs because this version of navyk bundles another text.
    pub bundled_text_changed: bool,
}

/// Something in an agent's folder that navyk would have to destroy.
#[derive(Clone, Debug, Serialize)]
pub struct Conflict {
    /// The skill.
    pub name: SkillName,
    /// The file or folder, from the project's root.
    pub path: String,
    /// What is the matter with it.
    pub message: String,
    /// From what navyk wrote to what is there.
    pub diff: Option<String>,
    /// What to do.
    pub help: String,
}

/// How far to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Write, but leave edited copies alone.
    Write,
    /// Write over edited copies too.
    Force,
    /// Hash every file, and write nothing.
    Check,
}

/// The content of a file that is there, unless it is too large to compare by eye.
pub(crate) type Version = Option<Vec<u8>>;

pub(crate) struct Plan {
    folders: Vec<FolderPlan>,
    copies: Vec<Arc<SkillCopy>>,
    memo: Memo,
    pub conflicts: Vec<Conflict>,
    /// Skills that resolved, and still cannot be copied.
    pub failures: Vec<Failure>,
    /// How many skills the folders should hold.
    pub skills: usize,
    /// In a check, the files of copies that git ignores.
    pub left_out: Vec<LeftOut>,
    /// In a check, those that git would alter.
    pub altered: Vec<LeftOut>,
    /// In a check, the folders that no clone has.
    pub unchecked: Vec<&'static str>,
}

/// What one sync may do.
pub(crate) struct Policy<'a> {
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
pub(crate) fn filled_folder(project: &Project) -> Result<Option<&'static str>> {
    for destination in Destination::all(&project.disk, &[])? {
        if destination.real.join(RECORD).exists()
            && !project.disk.checkout.ignores(&destination.inside.join(RECORD))?
        {
            return Ok(Some(destination.label));
        }
    }
    Ok(None)
}

impl Plan {
    pub fn new(resolver: &Resolver, resolution: &Resolution, policy: &Policy) -> Result<Self> {
        let (project, root) = (resolver.project, &resolver.project.disk.root);
        let cache = project.fetcher.cache().ok().filter(|_| !policy.is_check);
        let memo = cache.map(|cache| cache.memo(project.root())).unwrap_or_default();
        let make = |resolved: &Arc<Resolved>| {
            SkillCopy::new(resolver, resolution, resolved, &memo)
                .map_err(|error| Failure::of(resolved, error))
        };
        let (mut copies, mut failures) = (vec![], vec![]);
        for made in parallel::map(resolution.skills.iter().collect(), make) {
            made.map(|copy| copies.push(Arc::new(copy))).unwrap_or_else(|failure| failures.push(failure));
        }
        // A skill that cannot be had keeps its copy.
        let held: BTreeSet<&SkillName> =
            resolution.failures.iter().chain(&failures).map(|failure| &failure.name).collect();
        let is_held = |name: &SkillName| {
            held.contains(name) || (resolution.get(name).is_none() && !(policy.may_go)(name))
        };
        let read =
            resolution.skills.iter().filter_map(|resolved| Some(resolved.home.local()?.1.to_path_buf()));
        let sources =
            read.chain(resolution.unread.iter().filter_map(|spot| root.resolve(&spot.path).ok())).collect();
        let (mut folders, mut unchecked, checkout) = (vec![], vec![], &project.disk.checkout);
        // A check gives the verdict that a clone would get, unless there is nothing for clones here at all.
        let judges_commit = policy.is_check && !is_personal(project)?;
        for destination in Destination::all(&project.disk, &project.agent_folders())? {
            if judges_commit && ignored::is_left_out_whole(checkout, &destination, &copies)? {
                unchecked.push(destination.label);
                continue;
            }
            folders.push(FolderPlan::new(
                destination,
                &copies,
                &is_held,
                &Context { policy, memo: &memo, sources: &sources },
            )?);
        }
        // The copies of one skill stay identical, so a conflict in one folder holds it in all.
        let conflicts: Vec<Conflict> = folders.iter_mut().flat_map(FolderPlan::take_conflicts).collect();
        folders
            .iter_mut()
            .for_each(|folder| folder.hold(|name| conflicts.iter().any(|conflict| conflict.name == *name)));
        let (mut left_out, mut altered) = (vec![], vec![]);
        for folder in folders.iter().filter(|_| judges_commit) {
            let paths = folder.paths(|_, owned| owned.files.keys());
            left_out.extend(ignored::left_out(checkout, &paths)?);
            altered.extend(ignored::altered(checkout, &paths)?);
        }
        Ok(Self {
            folders,
            memo,
            conflicts,
            skills: copies.len(),
            copies,
            failures,
            left_out,
            altered,
            unchecked,
        })
    }

    /// Each file that changes in an existing copy of `name`, with its old and its new version.
    pub fn replacements(&self, name: &SkillName) -> Vec<(RelPath, Option<Version>, Option<Version>)> {
        for folder in &self.folders {
            let Ok(at) = folder.skills.binary_search_by(|skill| skill.name.cmp(name)) else { continue };
            let skill = &folder.skills[at];
            if skill.is_new {
                continue;
            }
            let versions = |path: &RelPath| {
                let place = path.under(&folder.destination.real.join(&**name));
                let old = skill.stamps.get(path).map(|_| crate::common::fs::read(&place, limits::FILE).ok());
                (path.clone(), old, skill.copy.as_ref().and_then(|copy| copy.file(path)).map(CopyFile::bytes))
            };
            return skill.writes.iter().chain(&skill.removals).map(versions).collect();
        }
        vec![]
    }

    /// Whether no file of any copy can be committed.
    pub fn is_all_ignored(&self, project: &Project) -> Result<bool> {
        let paths = self.folders.iter().flat_map(|folder| folder.paths(|_, owned| owned.files.keys()));
        Ok(!project.disk.checkout.ignore_rules(&paths.collect::<Vec<_>>())?.contains(&None))
    }

    pub fn changes(&self) -> Vec<Change> {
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
    pub fn apply(self, writer: &Writer, project: &Project) -> Result<[Vec<LeftOut>; 2]> {
        let apply = || self.folders.iter().try_for_each(|folder| apply::apply(folder, &self.memo, writer));
        let written: Vec<Vec<RelPath>> =
            self.folders.iter().map(|folder| folder.paths(|skill, _| skill.writes.iter())).collect();
        let ask = || ignored::left_out_of_written(project, self.folders.iter().zip(&written), &self.copies);
        // Git can be asked while the files are written, unless a skill brings ignore rules of its own.
        let mut changed = self
            .folders
            .iter()
            .flat_map(|folder| &folder.skills)
            .flat_map(|skill| skill.writes.iter().chain(&skill.removals));
        let (applied, left_out) =
            if written.iter().all(Vec::is_empty) || changed.any(|path| path.file_name() == ".gitignore") {
                (apply(), ask())
            } else {
                parallel::both(apply, ask)
            };
        self.memo.save();
        applied?;
        Ok([left_out?, ignored::altered_of_written(&project.disk.checkout, &written.concat())?])
    }
}
