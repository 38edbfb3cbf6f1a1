//! Fills the agents' folders. It plans first, and `--check`, the diffs and the writing all read that plan.

mod apply;
mod copy;
mod plan;

pub(crate) use copy::SkillCopy;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use crate::digest::Memo;
use crate::error::{Error, Result};
use crate::fs::WriteGuard;
use crate::hosts::Agent;
use crate::name::{RelPath, SkillName};
use crate::parallel;
use crate::resolve::{Failure, Resolution, Resolved, Resolver};
use crate::rule::{Rule, Severity};
use plan::{Destination, FolderPlan};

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
    /// From what navyk would write to what is there.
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

impl Plan {
    pub fn new(resolver: &Resolver, resolution: &Resolution, mode: Mode) -> Result<Self> {
        let project = resolver.project;
        let cache = project.fetcher.cache().ok().filter(|_| mode != Mode::Check);
        let memo = cache.map(|cache| cache.memo(project.root())).unwrap_or_default();
        let make = |resolved: &Arc<Resolved>| {
            SkillCopy::new(resolver, resolution, resolved, &memo).map_err(|error| failure(resolved, error))
        };
        let (mut copies, mut failures) = (vec![], vec![]);
        for made in parallel::map(resolution.skills.iter().collect(), 8, make) {
            made.map(|copy| copies.push(Arc::new(copy))).unwrap_or_else(|failure| failures.push(failure));
        }
        // A skill that cannot be had keeps its copy. If it is not known which one that is, they all do.
        let held: BTreeSet<&SkillName> =
            resolution.failures.iter().chain(&failures).map(|failure| &failure.name).collect();
        let may_prune = resolution.diagnostics.iter().all(|found| found.severity != Severity::Error);
        let is_held =
            |name: &SkillName| held.contains(name) || (!may_prune && resolution.get(name).is_none());
        let mut folders = vec![];
        for destination in
            Destination::all(&project.disk.root, &Agent::covering(&project.files.config.agents))?
        {
            folders.push(FolderPlan::new(destination, &copies, &is_held, mode, &memo)?);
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

    pub fn apply(self, guard: &WriteGuard) -> Result<()> {
        let applied = self.folders.iter().try_for_each(|folder| apply::apply(folder, &self.memo, guard));
        self.memo.save();
        applied
    }
}

fn failure(resolved: &Resolved, error: Error) -> Failure {
    let diagnostics = match error.diagnostics[..] {
        [] => {
            vec![
                resolved.skill.location().blame(Error {
                    rule: error
                        .rule
                        .or((error.kind != crate::ErrorKind::Environment).then_some(Rule::InvalidInput)),
                    ..error
                }),
            ]
        }
        _ => error.diagnostics,
    };
    Failure { name: resolved.skill.name.clone(), diagnostics, partial: None }
}
