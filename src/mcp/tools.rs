//! The server's tools. What goes wrong comes back as a result, for the model to act on.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::resources;
use super::state::View;
use crate::common::json_schema::{object, text};
use crate::common::{Error, Result, limits, text};
use crate::format::input::{Arguments, Raw};
use crate::ops::{self, InputView};
use crate::prompt::Audience;
use crate::resolve::{Reach, Resolved, Resolver};
use crate::select;

const NAMES: [&str; 3] = ["find_skills", "render_skill", "read_skill_file"];

#[derive(Deserialize)]
#[serde(tag = "tool", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
enum Call {
    FindSkills { task: Option<String>, limit: Option<usize> },
    RenderSkill { name: String, inputs: Option<Map<String, Value>>, task: Option<String> },
    ReadSkillFile { name: String, path: Option<String> },
}

pub fn list() -> Value {
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| {
        let schema = object(properties, required);
        json!({"name": name, "description": description, "inputSchema": schema, "annotations": {"readOnlyHint": true, "openWorldHint": false}})
    };
    let (name, task) = (text("The skill's name"), text("What the user wants done, in their words"));
    let limit = json!({"type": "integer", "minimum": 1, "description": "The most skills to return; 5 for a task, else 100"});
    let inputs =
        json!({"type": "object", "description": "The skill's inputs, by name", "additionalProperties": true});
    json!({"tools": [
        tool(NAMES[0], "Finds this repository's skills for a task, best first, with their inputs. Without a task it lists them.", json!({"task": task, "limit": limit}), &[]),
        tool(NAMES[1], "Returns a skill's instructions, with its inputs checked and filled in. Follow them.", json!({"name": name, "inputs": inputs, "task": task}), &["name"]),
        tool(NAMES[2], "Reads a file that a skill refers to. Without a path it lists the skill's files.", json!({"name": name, "path": text("From the skill's folder")}), &["name"]),
    ]})
}

pub fn call(view: Result<View>, name: &str, arguments: Map<String, Value>) -> Result<Value> {
    if !NAMES.contains(&name) {
        return Err(Error::usage(format!("there is no tool `{name}`")));
    }
    let trouble = view.as_ref().ok().and_then(|view| view.trouble.clone());
    let call = serde_json::from_value(json!({"tool": name, "arguments": arguments}))
        .map_err(|cause| Error::usage(cause.to_string()));
    let outcome = view.and_then(|view| perform(&view, call?));
    let is_error = outcome.is_err();
    let texts = std::iter::once(outcome.unwrap_or_else(|error| error.to_string())).chain(trouble);
    Ok(
        json!({"content": texts.map(|text| json!({"type": "text", "text": text})).collect::<Vec<_>>(), "isError": is_error}),
    )
}

fn perform(view: &View, call: Call) -> Result<String> {
    let resolver = Resolver::new(&view.project)?;
    match call {
        Call::FindSkills { task, limit } => {
            let mut resolution = resolver.all(Reach::Available);
            resolution.skills.retain(|resolved| !resolved.skill.manual);
            let found: Vec<&Resolved> = match task.filter(|task| !task.trim().is_empty()) {
                Some(task) => {
                    let matches = select::matches(&resolution.skills, &task).0;
                    matches
                        .iter()
                        .filter_map(|found| resolution.get(&found.name))
                        .take(limit.unwrap_or(5))
                        .map(|resolved| &**resolved)
                        .collect()
                }
                None => {
                    resolution.skills.iter().take(limit.unwrap_or(100)).map(|resolved| &**resolved).collect()
                }
            };
            let describe = |resolved: &&Resolved| {
                let inputs: Vec<_> = resolved
                    .skill
                    .inputs
                    .iter()
                    .map(|input| InputView::of(input, &resolved.presets))
                    .collect();
                json!({"name": resolved.skill.name, "description": resolved.skill.description, "inputs": inputs})
            };
            let skipped: Vec<String> = resolution.obstacles().take(10).map(ToString::to_string).collect();
            Ok(json!({"skills": found.iter().map(describe).collect::<Vec<_>>(), "available": resolution.skills.len(), "problems": skipped}).to_string())
        }
        Call::RenderSkill { name, inputs, task } => {
            let arguments =
                Arguments { named: Raw::from_json(&inputs.unwrap_or_default()), bare: vec![], task };
            ops::render(&ops::plan(&resolver, &name)?, &name, &arguments, None, Audience::Caller)
                .map(|rendered| rendered.prompt)
        }
        Call::ReadSkillFile { name, path } => {
            let copy = resources::copy_of(&resolver, &name)?;
            let Some(path) = path else {
                return Ok(copy.files.iter().map(|file| format!("{}\n", file.entry.path)).collect());
            };
            let bytes = resources::content(&copy, &path, limits::MIB)?;
            text::decode(&bytes)
                .map(|text| text.into_owned())
                .map_err(|_| Error::usage(format!("`{path}` is not text")))
        }
    }
}
