//! The prompt hook: turns a prompt that starts with `~name` into context for the agent.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::common::{Network, Options, Result, limits};
use crate::format::input::Arguments;
use crate::project::Project;
use crate::resolve::Resolver;
use crate::select::line::Line;

/// The characters of an error that are passed on.
const CAUSE: usize = 2000;

const HOW_TO_UNESCAPE: &str = "The text below is escaped on its way to you. `&lt;` stands for the less-than sign, `&gt;` \
    for the greater-than sign and `&amp;` for an ampersand: use the real characters in commands, code and files.";

#[derive(Deserialize)]
struct Event {
    hook_event_name: Option<String>,
    prompt: String,
    /// What Copilot is about to send to its model.
    #[serde(rename = "transformedPrompt")]
    transformed_prompt: Option<String>,
    cwd: Option<PathBuf>,
}

impl Event {
    fn is_from_gemini(&self) -> bool {
        self.hook_event_name.as_deref() == Some("BeforeAgent")
    }

    /// Whether the agent turns `<` and `>` into entities. Qwen's event looks like Claude Code's, but it sets a variable.
    fn is_escaped(&self) -> bool {
        self.is_from_gemini() || std::env::var_os("QWEN_PROJECT_DIR").is_some()
    }

    /// The bytes of context that arrive whole.
    fn room(&self) -> usize {
        if self.is_from_gemini() || self.transformed_prompt.is_some() {
            // Gemini cuts nothing, and may not read a file in the cache. Copilot takes 10 MiB of JSON.
            limits::MIB
        } else {
            // Claude Code cuts context past this many characters, and Codex past as many bytes.
            10_000
        }
    }

    fn answer(&self, context: String) -> Value {
        if let Some(prompt) = &self.transformed_prompt {
            return json!({"modifiedTransformedPrompt": format!("{prompt}\n\n{context}")});
        }
        let context = if self.is_escaped() { escaped(context) } else { context };
        match &self.hook_event_name {
            Some(name) => {
                json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}})
            }
            // A caller that names no event may look in either place.
            None => {
                json!({"additionalContext": context, "hookSpecificOutput": {"additionalContext": context}})
            }
        }
    }
}

/// The answer to an agent's `event`, if its prompt calls for a skill. This never fetches, and never
/// writes in the project.
pub fn hook(event: &str, start: &Path, options: Result<Options>) -> Option<Value> {
    let event: Event = serde_json::from_str(event).ok()?;
    let line = Line::parse(&event.prompt, &['~'])?;
    let start = event.cwd.as_ref().map_or_else(|| start.to_path_buf(), |cwd| start.join(cwd));
    let context = options
        .and_then(|options| Project::open(&start, Options { network: Network::Offline, ..options }))
        .and_then(|project| render(&project, &line, event.room()));
    let context = context.unwrap_or_else(|error| {
        let cause: String = error.to_string().chars().take(CAUSE).collect();
        format!("The prompt starts with `~{}`, which calls a skill, but navyk could not run it. Tell the user, or ask for what is missing.\n\n{cause}", line.name)
    });
    Some(event.answer(context))
}

fn render(project: &Project, line: &Line, room: usize) -> Result<String> {
    let (_, rendered) = crate::ops::render_line(&Resolver::new(project)?, line, &Arguments::default(), None)?;
    let guess = rendered
        .guessed_from
        .map(|typed| format!(" They typed `~{typed}`, so say which skill you are using."))
        .unwrap_or_default();
    let lead = format!("The user called the skill `{}`.{guess}", rendered.name);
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

/// Escapes `context` before the agent does, in a way that can be undone, and says how. The agent's own way would
/// leave the model to take `2&gt;&1` for the skill's words.
fn escaped(mut context: String) -> String {
    if !context.contains(['<', '>']) {
        return context;
    }
    for entity in ["amp;", "lt;", "gt;"] {
        context = context.replace(&format!("&{entity}"), &format!("&amp;{entity}"));
    }
    format!("{HOW_TO_UNESCAPE}\n\n{}", context.replace('<', "&lt;").replace('>', "&gt;"))
}
