//! What resolving gives: the skills that are ready, and the names that failed.

use std::path::Path;
use std::sync::Arc;

use crate::common::{Diagnostic, Error, Location, Severity, SkillName};
use crate::config::Pin;
use crate::format::{SavedDefault, Skill, Template};
use crate::source::{LocalSource, Origin, SkillFiles};

/// A skill that is ready to run.
#[derive(Clone, Debug)]
pub struct ResolvedSkill {
    pub skill: Skill,
    /// The defaults that ai.yaml sets. Of two for one input, the later wins.
    pub defaults: Vec<SavedDefault>,
    /// The skills of the same name that it hides.
    pub shadows: Vec<String>,
    /// What is wrong with its settings, short of stopping it.
    pub warnings: Vec<Diagnostic>,
    pub(crate) instructions: Vec<Template>,
    /// The entries whose settings apply.
    pub(crate) entries: Vec<Location>,
    pub(crate) files: SkillFiles,
    pub(crate) reason: InclusionReason,
    /// The files of the project that has it, which are a local skill's.
    pub(crate) disk: Arc<LocalSource>,
    /// Whether it is of the user's own set, and is seen from a repository.
    pub(crate) is_users: bool,
}

/// Why a skill is in the set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InclusionReason {
    /// It is local, or ai.yaml names it.
    Declared,
    /// It is a system skill, or the catalog's for a stack that the project has.
    Automatic,
    /// It is the rest of the catalog.
    NotAdded,
}

impl ResolvedSkill {
    pub fn origin(&self) -> Origin {
        if self.is_users { Origin::User } else { self.files.origin() }
    }

    /// The exact version of a git import.
    pub fn pin(&self) -> Option<&Pin> {
        self.files.pin()
    }

    /// The real folder that holds its files. Bundled and single-file skills have none.
    pub fn folder(&self) -> Option<&Path> {
        self.files.folder(self.skill.form)
    }
}

/// A name whose skill cannot be used.
#[derive(Clone, Debug)]
pub(crate) struct FailedSkill {
    pub name: SkillName,
    /// Why; never empty.
    pub diagnostics: Vec<Diagnostic>,
    /// As much of the skill as could be read, for lint.
    pub(crate) partial: Option<Box<ResolvedSkill>>,
}

impl FailedSkill {
    pub(crate) fn new(name: SkillName, diagnostics: Vec<Diagnostic>) -> Self {
        Self { name, diagnostics, partial: None }
    }

    /// A skill that resolved, and then could not be rendered or copied.
    pub(crate) fn of(resolved: &ResolvedSkill, error: Error) -> Self {
        Self::new(resolved.skill.name.clone(), resolved.skill.location().explain(error))
    }
}

impl From<FailedSkill> for Error {
    fn from(failure: FailedSkill) -> Self {
        Self::caused_by(format!("cannot use `{}`", failure.name), failure.diagnostics)
    }
}

/// A set of skills, and what kept others out of it.
#[derive(Clone, Debug, Default)]
pub struct Resolution {
    /// Sorted by name.
    pub skills: Vec<Arc<ResolvedSkill>>,
    /// Sorted by name.
    pub failures: Vec<FailedSkill>,
    /// Problems that belong to no one skill.
    pub diagnostics: Vec<Diagnostic>,
    /// What lies in the skills folder and is no skill.
    pub(crate) strays: Vec<crate::common::name::RelPath>,
    /// Local skills that were passed over because git ignores them.
    pub(crate) ignored: Vec<SkillName>,
    /// Local skills that are hidden or disabled, and so were not read.
    pub(crate) unread: Vec<crate::format::skill::discover::SkillPath>,
}

impl Resolution {
    /// The skill with exactly this name.
    pub fn get(&self, name: &str) -> Option<&Arc<ResolvedSkill>> {
        self.skills
            .binary_search_by(|resolved| (*resolved.skill.name).cmp(name))
            .ok()
            .map(|at| &self.skills[at])
    }

    pub(crate) fn failure(&self, name: &str) -> Option<&FailedSkill> {
        self.failures.iter().find(|failure| *failure.name == *name)
    }

    /// The names of the skills, the failed ones too.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        let failed = self.failures.iter().map(|failure| &*failure.name);
        self.skills.iter().map(|resolved| &*resolved.skill.name).chain(failed)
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
        let is_error = |found: &Diagnostic| found.severity == Severity::Error;
        !self.diagnostics.iter().any(is_error)
            && self.failures.iter().all(|failure| failure.partial.is_some())
    }

    /// The one skill whose front matter has this name.
    pub(super) fn declaring(&self, name: &str) -> Option<usize> {
        let mut found =
            (0..self.skills.len()).filter(|&at| self.skills[at].skill.declared_name() == Some(name));
        match (found.next(), found.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }
}
