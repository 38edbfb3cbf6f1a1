//! A change to ai.yaml, navyk.yaml, the lock and the agents' folders, made together or not at all.

use serde::Serialize;

use crate::config::Files;
use crate::config::ai::AiFile;
use crate::config::lock::Lock;
use crate::config::navyk::Config;
use crate::config::{AI_YAML, NAVYK_YAML};
use crate::diagnostic::Diagnostic;
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::fs::WriteGuard;
use crate::hosts::Agent;
use crate::name::SkillName;
use crate::project::{Project, would_change};
use crate::resolve::{Failure, Query, Reach, Resolution, Resolver};
use crate::rule::{Rule, Severity};
use crate::source::fetch::Use;
use crate::sync::{Change, Conflict, Mode, Plan, Policy};

/// What a sync did, or under [`Mode::Check`] would do.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Synced {
    /// The folders that the project's agents read. None if no agents are set.
    pub folders: Vec<&'static str>,
    /// How many skills each of them should hold.
    pub skills: usize,
    /// The copies that differed.
    pub changes: Vec<Change>,
    /// What kept copies from being written.
    pub conflicts: Vec<Conflict>,
    /// Skills that lie in an agent's folder themselves, so that their settings cannot be written there.
    pub unapplied: Vec<SkillName>,
    /// Whether ai.lock differed.
    pub lock_changed: bool,
    /// Every problem that was met.
    pub diagnostics: Vec<Diagnostic>,
    /// The skills that those problems kept out.
    #[serde(skip)]
    pub skipped: Vec<Failure>,
}

impl Synced {
    /// Why the folders cannot be trusted to be complete, if they cannot.
    pub fn error(&self) -> Option<Error> {
        let message = "some skills were not synced";
        let lost = self.diagnostics.iter().filter(|found| found.severity == Severity::Error);
        Error::after(message, lost).or_else(|| self.conflicts.first().map(|_| Error::content(message)))
    }
}

/// What a transaction is about, and so how much it has to resolve when no agents are set.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope<'a> {
    /// Everything, to fetch and lock it.
    Everything,
    /// Nothing. If one of these skills cannot be synced, nothing is written.
    Skills(&'a [SkillName]),
    /// Nothing. Those of these skills that cannot be synced are reported.
    Batch(&'a [SkillName]),
}

impl Scope<'_> {
    fn names(self, name: &SkillName) -> bool {
        matches!(self, Self::Skills(names) | Self::Batch(names) if names.contains(name))
    }
}

pub(super) struct Transaction {
    /// As it is on disk.
    pub project: Project,
    pub ai: Draft,
    pub config: Draft,
    /// Files of other programs that change with these.
    pub others: Vec<Draft>,
    pub lock: Lock,
    guard: WriteGuard,
}

impl Transaction {
    pub fn begin(project: &Project) -> Result<Self> {
        let (project, guard) = project.begin_writing()?;
        project.files.verify()?;
        let root = &project.disk.root;
        Ok(Self {
            ai: Draft::open(root, AI_YAML)?,
            config: Draft::open(root, NAVYK_YAML)?,
            lock: project.files.sound_lock()?.clone(),
            others: vec![],
            project,
            guard,
        })
    }

    /// The project as it will be.
    pub fn preview(&self) -> Project {
        let (old, root) = (&self.project.files, self.project.root());
        let files = Files {
            ai: if self.ai.is_changed() { AiFile::read(&self.ai.source(), root) } else { old.ai.clone() },
            config: if self.config.is_changed() {
                Config::read(&self.config.source(), root)
            } else {
                old.config.clone()
            },
            lock: Ok(self.lock.clone()),
        };
        self.project.with_files(files)
    }

    fn honour_locked(&self) -> Result<()> {
        if self.ai.is_changed() { self.project.refuse_if_locked("ai.yaml") } else { Ok(()) }
    }

    /// Writes in an order in which `sync` can finish the job from whatever is on disk.
    pub fn save_drafts(&self) -> Result<()> {
        self.honour_locked()?;
        let drafts = if self.ai.has_shrunk() { [&self.ai, &self.config] } else { [&self.config, &self.ai] };
        drafts.into_iter().chain(&self.others).try_for_each(Draft::save)
    }

    pub fn finish(self, scope: Scope, mode: Mode) -> Result<Synced> {
        self.honour_locked()?;
        let future = self.preview();
        let resolver = Resolver::new(&future)?;
        let folders = Agent::covering(&future.files.config.agents);
        let resolves = scope == Scope::Everything || future.files.config.has_agents;
        let resolution = if resolves {
            resolver.resolve(Query::all(Reach::Declared, Use::Files))
        } else {
            Resolution::default()
        };
        let is_conclusive = resolves && resolution.is_conclusive();
        let may_go = |name: &SkillName| is_conclusive || scope.names(name);
        let lock = resolver.lock_for(&resolution, may_go)?;
        let policy = Policy {
            is_check: mode == Mode::Check,
            is_forced: &|name| mode == Mode::Force && (scope == Scope::Everything || scope.names(name)),
            may_go: &may_go,
            earlier: &self.project,
        };
        let plan =
            future.files.config.has_agents.then(|| Plan::new(&resolver, &resolution, &policy)).transpose()?;
        let mut synced = Synced {
            lock_changed: lock != *self.project.files.sound_lock()?,
            skipped: resolution.failures.clone(),
            folders,
            ..Synced::default()
        };
        if let Some(plan) = &plan {
            (synced.skills, synced.changes, synced.conflicts) =
                (plan.skills, plan.changes(), plan.conflicts.clone());
            synced.unapplied = plan.unapplied();
            synced.skipped.extend(plan.failures.iter().cloned());
        }
        let causes = resolution
            .diagnostics
            .iter()
            .chain(synced.skipped.iter().flat_map(|failure| &failure.diagnostics))
            .cloned();
        let synced_skills = resolution
            .skills
            .iter()
            .filter(|resolved| synced.skipped.iter().all(|failure| failure.name != resolved.skill.name));
        let warnings = synced_skills
            .flat_map(|resolved| &resolved.warnings)
            .filter(|found| found.rule != Rule::Shadowed);
        synced.diagnostics = causes.chain(warnings.cloned().map(Diagnostic::tolerated)).collect();
        if let Scope::Skills(names) = scope {
            refuse_if_stuck(&synced, names)?;
        }
        if self.project.options.locked
            && (synced.lock_changed || synced.diagnostics.iter().any(|found| found.rule == Rule::StaleLock))
        {
            let stale =
                synced.diagnostics.into_iter().filter(|found| found.rule == Rule::StaleLock).collect();
            return Err(Error { diagnostics: stale, ..would_change("ai.lock") });
        }
        if mode != Mode::Check {
            self.save_drafts()?;
            self.project.save_lock(&lock, &self.guard)?;
            plan.map(|plan| plan.apply(&self.guard)).transpose()?;
        }
        Ok(synced)
    }
}

fn refuse_if_stuck(synced: &Synced, names: &[SkillName]) -> Result<()> {
    if let Some(failure) = synced.skipped.iter().find(|failure| names.contains(&failure.name)) {
        return Err(Error::from(failure.clone()).hint("nothing was changed"));
    }
    let conflicts: Vec<&Conflict> =
        synced.conflicts.iter().filter(|conflict| names.contains(&conflict.name)).collect();
    let Some(first) = conflicts.first() else { return Ok(()) };
    let details = conflicts.iter().flat_map(|conflict| {
        std::iter::once(&*conflict.message).chain(conflict.diff.iter().flat_map(|diff| diff.lines()))
    });
    Err(Error::content(format!("cannot sync `{}`, so nothing was changed", first.name))
        .details(details.map(str::to_owned))
        .hint(&first.help))
}
