//! The server's tools. What goes wrong comes back as a result, for the model to act on.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::state::ProjectView;
use crate::common::json_schema::{object, text};
use crate::common::{Error, Result, limits, text};
use crate::format::{Arguments, Raw};
use crate::ops::{self, Audience, SkillView};

const NAMES: [&str; 3] = ["find_skills", "render_skill", "read_skill_file"];
const NOTHING_FITS: &str =
    "No skill has the task's words. If one in `listing` suits the task, call `render_skill` with its name.";

#[derive(Deserialize)]
#[serde(tag = "tool", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
enum ToolRequest {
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

pub fn call(view: ProjectView, name: &str, arguments: Map<String, Value>) -> Result<Value> {
    log::debug!("the client calls `{name}`");
    if !NAMES.contains(&name) {
        return Err(Error::usage(format!("there is no tool `{name}`")));
    }

    let call = serde_json::from_value(json!({"tool": name, "arguments": arguments}))
        .map_err(|cause| Error::usage(cause.to_string()));
    let outcome = call.and_then(|call| perform(&view, call));
    let is_error = outcome.is_err();
    let texts = std::iter::once(outcome.unwrap_or_else(|error| error.to_string())).chain(view.trouble);
    Ok(
        json!({"content": texts.map(|text| json!({"type": "text", "text": text})).collect::<Vec<_>>(), "isError": is_error}),
    )
}

fn perform(view: &ProjectView, call: ToolRequest) -> Result<String> {
    match call {
        ToolRequest::FindSkills { task, limit } => {
            let task = task.filter(|task| !task.trim().is_empty());
            let limit = limit.unwrap_or(if task.is_some() { 5 } else { 100 });
            let found = ops::suggest(&view.project, task.as_deref(), limit)?;
            let describe = |skill: SkillView| json!({"name": skill.name, "description": skill.description, "inputs": skill.inputs});
            let skills: Vec<Value> = found.skills.into_iter().map(describe).collect();
            let problems: Vec<String> = found.diagnostics.iter().take(10).map(ToString::to_string).collect();
            let mut result = json!({"skills": skills, "available": found.available, "problems": problems});
            if !found.listing.is_empty() {
                let entry = |(name, description)| json!({"name": name, "description": description});
                result["note"] = NOTHING_FITS.into();
                result["listing"] = found.listing.into_iter().map(entry).collect();
            }
            Ok(result.to_string())
        }
        ToolRequest::RenderSkill { name, inputs, task } => {
            let arguments =
                Arguments { named: Raw::from_json(&inputs.unwrap_or_default()), bare: vec![], task };
            Ok(ops::prepare(&view.project, &name)?.render(&arguments, None, Audience::Caller)?.prompt)
        }
        ToolRequest::ReadSkillFile { name, path } => {
            // A path that climbs out of a copy leads into the skill beside it.
            let beside = path.as_deref().and_then(|path| path.strip_prefix("../")?.split_once('/'));
            let (name, path) = beside.map_or((&*name, path.as_deref()), |(name, path)| (name, Some(path)));
            let copy = ops::served_skill(&view.project, name)?.copy;
            let Some(path) = path else {
                return Ok(copy.files.iter().map(|file| format!("{}\n", file.entry.path)).collect());
            };
            let bytes = copy.read(path, limits::MIB)?;
            text::decode(&bytes)
                .map(|text| text.into_owned())
                .map_err(|_| Error::usage(format!("`{path}` is not text")))
        }
    }
}
