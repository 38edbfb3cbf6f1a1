//! What agents send to a prompt hook, and the form in which each takes its answer.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::common::limits;

const HOW_TO_UNESCAPE: &str = "The text below is escaped on its way to you. `&lt;` stands for the less-than sign, `&gt;` \
    for the greater-than sign and `&amp;` for an ampersand: use the real characters in commands, code and files.";

#[derive(Deserialize)]
pub struct HookEvent {
    hook_event_name: Option<String>,
    pub prompt: String,
    /// What Copilot is about to send to its model.
    #[serde(rename = "transformedPrompt")]
    transformed_prompt: Option<String>,
    pub cwd: Option<PathBuf>,
}

impl HookEvent {
    fn is_from_gemini(&self) -> bool {
        self.hook_event_name.as_deref() == Some("BeforeAgent")
    }

    /// Whether the agent turns `<` and `>` into entities. Qwen's event looks like Claude Code's, but it sets a variable.
    fn is_escaped(&self) -> bool {
        self.is_from_gemini() || std::env::var_os("QWEN_PROJECT_DIR").is_some()
    }

    /// The bytes of context that arrive whole.
    pub fn room(&self) -> usize {
        if self.is_from_gemini() || self.transformed_prompt.is_some() {
            // Gemini cuts nothing, and may not read a file in the cache. Copilot takes 10 MiB of JSON.
            limits::MIB
        } else {
            // Claude Code cuts context past this many characters, and Codex past as many bytes.
            10_000
        }
    }

    pub fn answer(&self, context: String) -> Value {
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
