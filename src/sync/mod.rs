//! Fills the agents' folders. It plans first, and `--check`, the diffs and the writing all read that plan.

mod apply;
mod copy;
mod plan;
mod survey;

pub(crate) use copy::{CopyFile, SkillCopy};

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use crate::digest::Memo;
use crate::error::Result;
use crate::fs::WriteGuard;
use crate::hosts::Agent;
use crate::name::{RelPath, SkillName};
use crate::parallel;
use crate::project::Project;
use crate::resolve::{Failure, Resolution, Resolved, Resolver};
use crate::source::Home;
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

pub(crate) struct Plan {
    folders: Vec<FolderPlan>,
    memo: Memo,
    pub conflicts: Vec<Conflict>,
    /// Skills that resolved, and still cannot be copied.
    pub failures: Vec<Failure>,
    /// How many skills the folders should hold.
    pub skills: usize,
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

/// An agent's folder that has an ownership record, if any has.
pub(crate) fn filled_folder(project: &Project) -> Result<Option<&'static str>> {
    Ok(Destination::all(&project.disk.root, &[])?.first().map(|destination| destination.label))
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
        for made in parallel::map(resolution.skills.iter().collect(), 32, make) {
            made.map(|copy| copies.push(Arc::new(copy))).unwrap_or_else(|failure| failures.push(failure));
        }
        // A skill that cannot be had keeps its copy.
        let held: BTreeSet<&SkillName> =
            resolution.failures.iter().chain(&failures).map(|failure| &failure.name).collect();
        let is_held = |name: &SkillName| {
            held.contains(name) || (resolution.get(name).is_none() && !(policy.may_go)(name))
        };
        let read = resolution.skills.iter().filter_map(|resolved| match &resolved.home {
            Home::Local { real, .. } => Some(real.clone()),
            _ => None,
        });
        let sources =
            read.chain(resolution.unread.iter().filter_map(|spot| root.resolve(&spot.path).ok())).collect();
        let mut folders = vec![];
        for destination in Destination::all(root, &Agent::covering(&project.files.config.agents))? {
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
        Ok(Self { folders, memo, conflicts, skills: copies.len(), failures })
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

    pub fn apply(self, guard: &WriteGuard) -> Result<()> {
        let applied = self.folders.iter().try_for_each(|folder| apply::apply(folder, &self.memo, guard));
        self.memo.save();
        applied
    }
}
