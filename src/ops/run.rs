//! `run`: a skill, a route or a sequence, rendered with its values.

use std::path::PathBuf;

use serde::Serialize;

use super::pins;
use super::pins::PinReport;
use crate::common::{Diagnostic, Error, ErrorKind, Result, Rule};
use crate::format::{Arguments, Input, InputType, Value, Values};
use crate::project::Project;
use crate::prompt::{Ask, Audience, PromptPlan};
use crate::resolve::{Reach, Resolver};
use crate::select::guess;
use crate::select::skill_call::SkillCall;
use crate::source::{Origin, bundled};

/// A prompt, and what it was made of.
#[derive(Clone, Debug, Serialize)]
pub struct Rendered {
    /// The skill's name, or the route or sequence as it was asked for.
    pub name: String,
    /// Where the skill comes from; for a sequence, its first skill.
    pub origin: Option<Origin>,
    /// The values that were used.
    pub inputs: Values,
    /// The text for the agent.
    pub prompt: String,
    /// The folder that holds the skill's files.
    pub dir: Option<PathBuf>,
    /// The folders of all the skills that take part.
    #[serde(skip)]
    pub(crate) folders: Vec<PathBuf>,
    /// Whether the prompt has a task.
    #[serde(skip)]
    pub(crate) has_task: bool,
    /// The `~word` that was taken to mean this name, if it was not exact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guessed_from: Option<String>,
    /// The pins that were made or moved for it, as `navyk run --json` gives them.
    #[serde(skip_serializing_if = "PinReport::is_empty")]
    pub(crate) pins: PinReport,
    /// Problems that did not stop it.
    pub diagnostics: Vec<Diagnostic>,
}

/// Renders the route or skill `name`, the skills in `a,b` as steps, or a `~name values…` line, and locks any
/// new import among them.
///
/// Required inputs without a value are put to `asker`; without it they are an error.
pub fn run(project: &Project, name: &str, arguments: &Arguments, asker: Option<Ask>) -> Result<Rendered> {
    if project.settings.navyk.extends.is_none() || project.options.locked {
        return run_as_is(project, name, arguments, asker);
    }
    // A base that moves changes every skill, so that is left to `update` and `sync`.
    let (held, warnings) = pins::as_locked(project, |_| false, true)?;
    match run_as_is(&held, name, arguments, asker) {
        Ok(rendered) => Ok(Rendered { diagnostics: [warnings, rendered.diagnostics].concat(), ..rendered }),
        Err(error) => Err(Error { diagnostics: [warnings, error.diagnostics].concat(), ..error }),
    }
}

fn run_as_is(
    project: &Project,
    name: &str,
    arguments: &Arguments,
    mut asker: Option<Ask>,
) -> Result<Rendered> {
    let resolver = Resolver::new(project)?;
    let ask = asker.as_mut().map(|ask| &mut **ask as Ask);
    let (prepared, rendered) = match SkillCall::parse(name, &['~', '/']) {
        Some(call) => render_call(&resolver, &call, arguments, ask)?,
        None => {
            let prepared = PreparedPrompt::new(&resolver, name)?;
            let rendered = prepared.render(arguments, ask, Audience::Caller);
            (prepared, rendered.map_err(|error| with_lost_settings(&resolver, error))?)
        }
    };
    let pins = pins::record(&resolver, prepared.plan.skills());
    // The caller may go on for hours, as when it starts an agent.
    project.fetcher.close();
    match pins? {
        Some(pins) => Ok(Rendered { pins, ..rendered }),
        None => run(&project.reread(), name, arguments, asker),
    }
}

/// An input may be missing because the entry that sets it is broken or names no skill.
fn with_lost_settings(resolver: &Resolver, mut error: Error) -> Error {
    let is_about_entry = |found: &&Diagnostic| {
        found.rule != Rule::Unavailable && found.location.file.path.ends_with("/ai.yaml")
    };
    if error.kind == ErrorKind::Usage && !resolver.project.settings.ai.entries.is_empty() {
        error
            .diagnostics
            .extend(resolver.known().obstacles().filter(is_about_entry).cloned().map(Diagnostic::tolerated));
    }
    error
}

/// Renders a `~name values…` line, whose name may be a guess.
pub(super) fn render_call(
    resolver: &Resolver,
    call: &SkillCall,
    more: &Arguments,
    ask: Option<Ask>,
) -> Result<(PreparedPrompt, Rendered)> {
    let name = call.name;
    let may_guess =
        || !name.contains(',') && bundled::named(name).is_none() && resolver.shared.is_enabled(name);
    let (prepared, guessed_from) = match PreparedPrompt::new(resolver, name) {
        Err(error) if error.kind == ErrorKind::Usage && may_guess() => {
            let guess = guess::guess(resolver, &resolver.known(), name)?;
            log::debug!("no skill is called `{name}`, so the guess is `{guess}`");
            (PreparedPrompt::new(resolver, &guess)?, Some(name.to_owned()))
        }
        exact => (exact?, None),
    };
    let rendered = prepared.render(&call.arguments(&prepared.inputs(), more), ask, Audience::Caller)?;
    Ok((prepared, Rendered { guessed_from, ..rendered }))
}

/// Finds the route or skill `name`, or the skills in `a,b`. Unlike [`run`], this pins nothing.
pub fn prepare(project: &Project, name: &str) -> Result<PreparedPrompt> {
    PreparedPrompt::new(&Resolver::new(project)?, name)
}

/// A prompt whose skills have been found, and which waits for its values.
pub struct PreparedPrompt {
    /// The skill's name, or the route or sequence as it was asked for.
    name: String,
    plan: PromptPlan,
}

impl PreparedPrompt {
    fn new(resolver: &Resolver, asked: &str) -> Result<Self> {
        let lookup = |name: &str| resolver.one(name, Reach::Catalog);
        let names: Vec<&str> = asked.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
        let plan = if let Some(route) =
            resolver.shared.routes.get(asked).filter(|_| resolver.project.pointed.is_empty())
        {
            PromptPlan::of_route(route, &lookup)?
        } else if names.len() < 2 || resolver.exactly(asked, Reach::Available)?.is_some() {
            PromptPlan::of(resolver.one(asked, Reach::Available)?, &lookup)?
        } else {
            let steps = names.into_iter().map(|name| Ok((lookup(name)?, None)));
            PromptPlan::sequence(steps.collect::<Result<_>>()?, vec![], &lookup)?
        };
        Ok(Self { name: plan.main().map_or(asked, |resolved| &resolved.skill.name).to_owned(), plan })
    }

    pub fn inputs(&self) -> Vec<Input> {
        self.plan.inputs()
    }

    /// A sequence has none.
    pub fn description(&self) -> Option<&String> {
        self.plan.main().map(|resolved| &resolved.skill.description)
    }

    /// The text for a client that fills in the user's values only afterwards.
    pub fn template(&self) -> Result<String> {
        self.plan.write(&self.plan.bind_open(&self.name, &Arguments::default())?, Audience::AgentTemplate)
    }

    pub fn render(&self, arguments: &Arguments, ask: Option<Ask>, audience: Audience) -> Result<Rendered> {
        let Self { name, plan } = self;
        let bound = plan.bind(name, arguments, ask)?;
        let mut inputs = bound.values();
        let declared = plan.skills().flat_map(|resolved| &resolved.skill.inputs);
        for input in declared.filter(|input| input.kind == InputType::Bool) {
            inputs.entry(input.name.clone()).or_insert(Value::Bool(false));
        }

        Ok(Rendered {
            name: name.clone(),
            prompt: plan.write(&bound, audience)?,
            origin: plan.skills().next().map(|resolved| resolved.origin()),
            dir: plan.main().and_then(|resolved| resolved.folder()).map(PathBuf::from),
            folders: plan
                .skills()
                .flat_map(|resolved| [resolved.files.surrounding_folder(), resolved.folder()])
                .flatten()
                .map(PathBuf::from)
                .collect(),
            diagnostics: super::list::as_warnings(&plan.warnings(name)),
            has_task: bound.has_task(),
            guessed_from: None,
            pins: PinReport::default(),
            inputs,
        })
    }
}
