//! `list` and `show`: what is available, from where, and with which settings.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::common::{Diagnostic, Error, Location, Result, Rule, SpannedText};
use crate::format::{Commit, Input, SavedDefault, Value};
use crate::project::Project;
use crate::resolve::{FailedSkill, InclusionReason, Reach, ResolvedSkill, Resolver};
use crate::source::Origin;
use crate::sync::Installed;

/// A skill as listings show it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SkillView {
    /// The name that it is called by.
    pub name: String,
    /// Its name for people.
    pub title: Option<String>,
    /// What it does and when to use it.
    pub description: String,
    /// The kind of source that it comes from.
    pub origin: Origin,
    /// Where it comes from, in words.
    pub source: String,
    /// An import's commit.
    pub commit: Option<Commit>,
    /// False for a catalog skill that the project has neither added nor the stack for.
    pub available: bool,
    /// Whether it is in the agents' folders. Only a listing sets this.
    pub installed: bool,
    /// The skills of the same name that it hides.
    pub shadows: Vec<String>,
    /// Its inputs.
    pub inputs: Vec<InputView>,
}

/// An input as listings show it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InputView {
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// Whether the skill is meaningless without it.
    pub required: bool,
    /// The values that it is limited to, if any.
    pub options: Vec<String>,
    /// The value that it has when none is given: ai.yaml's, else the skill's.
    pub default: Option<Value>,
    /// The file and line that set that default, unless it is the skill's own.
    pub default_from: Option<String>,
    /// What it is for.
    pub description: String,
}

impl InputView {
    pub(crate) fn of(input: &Input, defaults: &[SavedDefault]) -> Self {
        let default = defaults.iter().rfind(|default| default.name == input.name);
        Self {
            name: input.name.clone(),
            kind: input.kind.name(),
            required: input.required,
            options: input.kind.options().to_vec(),
            default: default.map_or(input.default.clone(), |default| input.check(&default.raw).ok()),
            default_from: default.map(|default| default.value.to_string()),
            description: input.description.clone(),
        }
    }
}

impl SkillView {
    pub(crate) fn of(resolved: &ResolvedSkill) -> Self {
        let skill = &resolved.skill;
        Self {
            name: skill.name.to_string(),
            title: skill.title.clone(),
            description: skill.description.clone(),
            origin: resolved.origin(),
            source: resolved.files.to_string(),
            commit: resolved.pin().map(|pin| pin.commit.clone()),
            available: resolved.reason != InclusionReason::NotAdded,
            installed: false,
            shadows: resolved.shadows.clone(),
            inputs: skill.inputs.iter().map(|input| InputView::of(input, &resolved.defaults)).collect(),
        }
    }
}

/// The skills of a project.
#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    /// Sorted by name.
    pub skills: Vec<SkillView>,
    /// Every problem that was met.
    pub diagnostics: Vec<Diagnostic>,
    /// The skills that those problems kept out.
    #[serde(skip)]
    pub(crate) skipped: Vec<FailedSkill>,
    /// Set when the list cannot be relied on: the settings are unreadable, or `--locked` does not hold.
    #[serde(skip)]
    pub(crate) error: Option<Error>,
}

impl Listing {
    /// Fails if the list cannot be relied on.
    pub(crate) fn reliable(mut self) -> Result<Self> {
        self.error.take().map_or(Ok(self), Err)
    }
}

/// Lists the skills within `reach`.
pub fn list(project: &Project, reach: Reach) -> Result<Listing> {
    let resolver = Resolver::lenient(project)?;
    let resolution = resolver.all(reach);
    let diagnostics: Vec<Diagnostic> =
        resolver.problems.iter().chain(resolution.problems()).cloned().collect();
    let is_stale = project.options.locked && diagnostics.iter().any(|found| found.rule == Rule::StaleLock);
    let error = match resolver.verify() {
        Ok(()) if is_stale => Some(Error::content("ai.lock lacks some imports")),
        verdict => verdict.err(),
    };
    let own = Installed::of(&resolver);
    let users =
        resolver.users_resolver().and_then(Result::ok).map(|user| Installed::of(&user)).unwrap_or_default();
    let view = |resolved: &Arc<ResolvedSkill>| SkillView {
        installed: resolved.reason == InclusionReason::Declared
            && if resolved.is_users { &users } else { &own }.has(resolved),
        ..SkillView::of(resolved)
    };
    let skills = resolution.skills.iter().map(view).collect();
    Ok(Listing { skills, diagnostics, skipped: resolution.failures, error })
}

/// The outcome of [`show`].
#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub view: SkillView,
    pub dir: Option<PathBuf>,
    /// From 0 to 100.
    pub priority: u8,
    pub requires: Vec<String>,
    pub chain: Vec<String>,
    /// What repositories add to its text, in order.
    pub instructions: Vec<ExtraInstructions>,
    /// Its text, with the tags unfilled.
    pub body: String,
    pub diagnostics: Vec<Diagnostic>,
}

/// One `settings.instructions`.
#[derive(Clone, Debug, Serialize)]
pub struct ExtraInstructions {
    pub text: String,
    /// Its file and line.
    pub from: String,
}

/// Describes one skill, which may be any of the catalog.
pub fn show(project: &Project, name: &str) -> Result<Shown> {
    let resolved = Resolver::new(project)?.one(name, Reach::Catalog)?;
    let selection = &resolved.skill.selection;
    let describe = |text: &SpannedText| ExtraInstructions {
        text: text.text().to_owned(),
        from: Location::new(&text.file, &text.span).to_string(),
    };
    Ok(Shown {
        view: SkillView::of(&resolved),
        dir: resolved.folder().map(PathBuf::from),
        priority: selection.priority,
        requires: selection.requires.iter().map(|step| step.skill.clone()).collect(),
        chain: selection.chain.iter().map(|step| step.skill.clone()).collect(),
        instructions: resolved.instructions.iter().map(|template| describe(&template.source)).collect(),
        body: resolved.skill.body().to_owned(),
        diagnostics: as_warnings(&resolved.warnings),
    })
}

/// The warnings to show when a skill is used. That it hides another is left to `list` and `lint`.
pub(super) fn as_warnings(problems: &[Diagnostic]) -> Vec<Diagnostic> {
    problems.iter().filter(|found| found.rule != Rule::Shadowed).cloned().map(Diagnostic::tolerated).collect()
}

/// The names that a shell may complete in one place.
#[derive(Clone, Copy, PartialEq)]
pub enum CompletionKind {
    /// Available skills, and routes.
    Runnable,
    /// The catalog's skills that have no entry.
    Addable,
    /// What the project's own ai.yaml has an entry for.
    Entry,
    /// The project's own imports.
    Import,
    /// Local skills that are one file.
    SingleFile,
}

/// Each name of that `kind`, with its description.
pub fn names(project: &Project, kind: CompletionKind) -> Result<Vec<(String, String)>> {
    let resolver = Resolver::new(project)?;
    if kind == CompletionKind::Entry {
        let names = resolver.entry_names().into_iter().flatten();
        return Ok(names.map(|name| (name.to_string(), String::new())).collect());
    }
    let mut names = vec![];
    for resolved in resolver.all(Reach::Catalog).skills {
        let fits = match kind {
            CompletionKind::Runnable | CompletionKind::Entry => resolved.reason != InclusionReason::NotAdded,
            CompletionKind::Addable => resolved.origin() == Origin::Catalog && resolved.entries.is_empty(),
            CompletionKind::Import => resolved.pin().is_some() && !resolved.files.is_inherited(),
            CompletionKind::SingleFile => resolved.origin() == Origin::Local && resolved.folder().is_none(),
        };
        if fits {
            names.push((resolved.skill.name.to_string(), resolved.skill.description.clone()));
        }
    }
    if kind == CompletionKind::Runnable {
        names.extend(resolver.shared.routes.keys().map(|name| (name.clone(), "a route".to_owned())));
    }
    Ok(names)
}
