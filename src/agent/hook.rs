//! The prompt hook: turns a prompt that starts with `~name` into context for the agent.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::input::Arguments;
use crate::options::{Network, Options};
use crate::project::Project;

use crate::resolve::Resolver;
use crate::select::line::Line;

/// Claude Code cuts context past this many characters, and Codex past as many bytes.
const CONTEXT: usize = 10_000;

#[derive(Deserialize)]
struct Event {
    hook_event_name: Option<String>,
    prompt: String,
    cwd: Option<PathBuf>,
}

/// The answer to an agent's `event`, if its prompt calls for a skill. This never fetches, and never
/// writes in the project.
pub fn hook(event: &str, start: &Path, options: Result<Options>) -> Option<Value> {
    let event: Event = serde_json::from_str(event).ok()?;
    let line = Line::parse(&event.prompt, &['~'])?;
    let start = event.cwd.as_ref().map_or_else(|| start.to_path_buf(), |cwd| start.join(cwd));
    let context = options
        .and_then(|options| Project::open(&start, Options { network: Network::Offline, ..options }))
        .and_then(|project| render(&project, &line));
    let context = context.unwrap_or_else(|error| {
        let cause: String = error.to_string().chars().take(CONTEXT / 5).collect();
        format!("The prompt starts with `~{}`, which calls a skill, but navyk could not run it. Tell the user, or ask for what is missing.\n\n{cause}", line.name)
    });
    Some(match event.hook_event_name {
        Some(name) => json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}),
        // Copilot names no event, and has the field at the top.
        None => json!({"additionalContext": context, "hookSpecificOutput": {"additionalContext": context}}),
    })
}

fn render(project: &Project, line: &Line) -> Result<String> {
    let (_, rendered) = crate::ops::render_line(&Resolver::new(project)?, line, &Arguments::default(), None)?;
    let guess = rendered
        .guessed_from
        .map(|typed| format!(" They typed `~{typed}`, so say which skill you are using."))
        .unwrap_or_default();
    let lead = format!("The user called the skill `{}`.{guess}", rendered.name);
    let whole = format!("{lead} Follow these instructions.\n\n{}", rendered.prompt);
    if whole.len() <= CONTEXT {
        return Ok(whole);
    }
    let cache = project.fetcher.cache()?;
    cache.keep(&rendered.prompt)?;
    Ok(format!(
        "{lead} Read all of {} and follow the instructions in it.",
        cache.place_of(&rendered.prompt).display()
    ))
}
