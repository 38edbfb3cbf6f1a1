//! What resolving gives: the skills that are ready, and the names that failed.

use std::path::Path;
use std::sync::Arc;

use crate::common::{Diagnostic, Error, Location, SkillName};
use crate::config::lock::Pin;
use crate::format::input::Preset;
use crate::format::skill::Skill;
use crate::format::template::Template;
use crate::source::{Home, Origin};

/// A skill that is ready to run.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// What its file says.
    pub skill: Skill,
    /// The defaults that ai.yaml sets. Of two for one input, the later wins.
    pub presets: Vec<Preset>,
    /// The skills of the same name that it hides.
    pub shadows: Vec<String>,
    /// What is wrong with its settings, short of stopping it.
    pub warnings: Vec<Diagnostic>,
    pub(crate) instructions: Vec<Template>,
    /// The entries whose settings apply.
    pub(crate) entries: Vec<Location>,
    pub(crate) home: Home,
    pub(crate) standing: Standing,
}

/// Why a skill is in the set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is local, or ai.yaml names it.
    Declared,
    /// It is a system skill, or the catalog's for a stack that the project has.
    Implied,
    /// It is the rest of the catalog.
    Unlisted,
}

impl Resolved {
    /// The kind of source that it comes from.
    pub fn origin(&self) -> Origin {
        self.home.origin()
    }

    /// The exact version of a git import.
    pub fn pin(&self) -> Option<&Pin> {
        self.home.pin()
    }

    /// The real folder that holds its files. Bundled and single-file skills have none.
    pub fn folder(&self) -> Option<&Path> {
        self.home.folder(self.skill.form)
    }
}

/// A name whose skill cannot be used.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// The name.
    pub name: SkillName,
    /// Why; never empty.
    pub diagnostics: Vec<Diagnostic>,
    /// As much of the skill as could be read, for lint.
    pub(crate) partial: Option<Box<Resolved>>,
}

impl Failure {
    pub(crate) fn new(name: SkillName, diagnostics: Vec<Diagnostic>) -> Self {
        Self { name, diagnostics, partial: None }
    }

    /// A skill that resolved, and then could not be rendered or copied.
    pub(crate) fn of(resolved: &Resolved, error: Error) -> Self {
        Self::new(resolved.skill.name.clone(), resolved.skill.location().explain(error))
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::caused_by(format!("cannot use `{}`", failure.name), failure.diagnostics)
    }
}

/// A set of skills, and what kept others out of it.
#[derive(Clone, Debug, Default)]
pub struct Resolution {
    /// Sorted by name.
    pub skills: Vec<Arc<Resolved>>,
    /// Sorted by name.
    pub failures: Vec<Failure>,
    /// Problems that belong to no one skill.
    pub diagnostics: Vec<Diagnostic>,
    /// What lies in the skills folder and is no skill.
    pub(crate) strays: Vec<crate::common::name::RelPath>,
    /// Local skills that were passed over because git ignores them.
    pub(crate) ignored: Vec<SkillName>,
    /// Local skills that are hidden or disabled, and so were not read.
    pub(crate) unread: Vec<crate::format::skill::discover::Spot>,
}

impl Resolution {
    /// The skill with exactly this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Resolved>> {
        self.skills
            .binary_search_by(|resolved| (*resolved.skill.name).cmp(name))
            .ok()
            .map(|at| &self.skills[at])
    }

    pub(crate) fn failure(&self, name: &str) -> Option<&Failure> {
        self.failures.iter().find(|failure| *failure.name == *name)
    }

    /// Every problem, in the severity of its rule.
    pub fn problems(&self) -> impl Iterator<Item = &Diagnostic> {
        self.obstacles().chain(self.skills.iter().flat_map(|resolved| &resolved.warnings))
    }

    /// The problems that kept skills out.
    pub(crate) fn obstacles(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().chain(self.failures.iter().flat_map(|failure| &failure.diagnostics))
    }

    /// Whether every entry led to its skill. If not, a pin or a copy that seems unwanted may only be mistyped.
    pub(crate) fn is_conclusive(&self) -> bool {
        let is_error = |found: &Diagnostic| found.severity == crate::common::rule::Severity::Error;
        !self.diagnostics.iter().any(is_error)
            && self.failures.iter().all(|failure| failure.partial.is_some())
    }

    /// The one skill whose front matter has this name.
    pub(super) fn declaring(&self, name: &str) -> Option<usize> {
        let mut found = self
            .skills
            .iter()
            .enumerate()
            .filter(|(_, resolved)| resolved.skill.declared_name() == Some(name));
        found.next().filter(|_| found.next().is_none()).map(|(at, _)| at)
    }
}
