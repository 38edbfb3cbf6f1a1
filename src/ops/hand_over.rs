//! Hands a prompt to an agent that navyk starts, to one that calls its hook, or to a model.

use std::path::Path;

use serde_json::Value;

use super::run;
use super::run::Rendered;
use crate::common::{Network, Options, Result};
use crate::config::Agent;
use crate::format::Arguments;
use crate::project::Project;
use crate::resolve::Resolver;
use crate::runner::agent;
use crate::runner::hook::HookEvent;
use crate::runner::model::{self, ModelListener, ModelOptions, ModelTask};
use crate::select::skill_call::SkillCall;

/// How many characters of an error a hook passes on.
const CAUSE: usize = 2000;

/// Runs `agent` on the prompt until it ends.
pub fn launch(project: &Project, rendered: &Rendered, agent: &Agent, is_headless: bool) -> Result<()> {
    agent::launch(agent, is_headless, &rendered.prompt, project.workplace.path())
}

/// Returns the model's answer to the prompt.
pub fn ask_model(
    project: &Project,
    rendered: &Rendered,
    options: &ModelOptions,
    listener: ModelListener,
) -> Result<String> {
    // A model's choice of a skill must neither lock a new import nor wait long for a host.
    let network = project.options.network.min(Network::LockedOnly);
    let limited = project.reopen(Options {
        locked: true,
        patience: options.tool_time,
        network,
        ..project.options.clone()
    });
    let task = |rendered: Rendered| ModelTask { prompt: rendered.prompt, folders: rendered.folders };
    let load_skill = |name: &str, arguments: &Arguments| run::run(&limited, name, arguments, None).map(task);
    model::ask(
        &project.workplace,
        project.options.cache_folder().ok(),
        &task(rendered.clone()),
        &load_skill,
        options,
        listener,
    )
}

/// The answer to an agent's `event`, if its prompt starts with `~name`. This never fetches, and never writes in the
/// project.
pub fn hook(event: &str, start: &Path, options: Result<Options>) -> Option<Value> {
    let event = serde_json::from_str::<HookEvent>(event);
    let event =
        event.inspect_err(|cause| log::debug!("stdin is no hook's event: {:?}", cause.classify())).ok()?;
    let Some(call) = SkillCall::parse(&event.prompt, &['~']) else {
        log::debug!("the prompt does not start with `~name`");
        return None;
    };
    let start = event.cwd.as_ref().map_or_else(|| start.to_path_buf(), |cwd| start.join(cwd));
    let context = hook_context(&start, options, &call, event.room()).unwrap_or_else(|error| {
        let cause: String = error.to_string().chars().take(CAUSE).collect();
        format!("The prompt starts with `~{}`, which calls a skill, but navyk could not run it. Tell the user, or ask for what is missing.\n\n{cause}", call.name)
    });
    Some(event.answer(context))
}

/// The skill's prompt if that fits into `room`, and else the place of a file that has it.
fn hook_context(start: &Path, options: Result<Options>, call: &SkillCall, room: usize) -> Result<String> {
    let project = Project::open(start, Options { network: Network::Offline, ..options? })?;
    let (_, rendered) = run::render_call(&Resolver::new(&project)?, call, &Arguments::default(), None)?;
    let mut lead = format!("The user called the skill `{}`.", rendered.name);
    if let Some(typed) = &rendered.guessed_from {
        lead += &format!(" They typed `~{typed}`, so say which skill you are using.");
    }
    let whole = format!("{lead} Follow these instructions.\n\n{}", rendered.prompt);
    if whole.len() <= room {
        return Ok(whole);
    }
    let cache = project.fetcher.cache()?;
    cache.keep(&rendered.prompt)?;
    Ok(format!(
        "{lead} Read all of {} and follow the instructions in it.",
        cache.place_of(&rendered.prompt).display()
    ))
}
