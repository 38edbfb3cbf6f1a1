//! The tools that a model is offered. None of them changes or runs anything.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::files::ReadableFiles;
use super::{ModelOptions, SkillLoader};
use crate::common::json_schema::{object, text};
use crate::common::{Result, RootFolder};
use crate::format::{Arguments, Raw};

#[derive(Deserialize)]
#[serde(tag = "tool", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
enum ToolRequest {
    ReadFile {
        path: String,
        #[serde(default)]
        offset: u64,
    },
    ListFiles {
        path: Option<String>,
    },
    Search {
        pattern: String,
        path: Option<String>,
    },
    LoadSkill {
        name: String,
        #[serde(default)]
        inputs: serde_json::Map<String, Value>,
    },
}

pub struct Tools<'a> {
    files: ReadableFiles,
    load_skill: SkillLoader<'a>,
}

impl<'a> Tools<'a> {
    pub fn new(
        root: &RootFolder,
        cache: Option<&Path>,
        folders: &[PathBuf],
        load_skill: SkillLoader<'a>,
        options: &ModelOptions,
    ) -> Result<Self> {
        let mut files = ReadableFiles::new(root.clone(), cache, options.read_limit, options.tool_time)?;
        files.open_up(folders);
        Ok(Self { files, load_skill })
    }

    pub fn definitions() -> Value {
        let tool = |name: &str, description: &str, properties: Value, required: &[&str]| {
            let parameters = object(properties, required);
            json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
        };
        let place =
            text("A folder or file, from the repository's root or in a skill's folder; the root if left out");
        let offset = json!({"type": "integer", "description": "The byte to start at"});
        let inputs = json!({"type": "object", "description": "The skill's inputs, by name"});
        let file =
            json!({"path": text("From the repository's root, or in a skill's folder"), "offset": offset});
        let search = json!({"pattern": text("A regular expression"), "path": place});
        let skill = json!({"name": text("The skill's name"), "inputs": inputs});
        json!([
            tool("read_file", "Reads a text file.", file, &["path"]),
            tool("list_files", "Lists a folder. Subfolders end in `/`.", json!({"path": place}), &[]),
            tool("search", "Finds lines that match a regular expression.", search, &["pattern"]),
            tool(
                "load_skill",
                "Gets the instructions of another skill of this repository.",
                skill,
                &["name"]
            ),
        ])
    }

    /// The error is for the model to act on.
    pub fn call(&mut self, name: &str, arguments: &str) -> Result<String, String> {
        let arguments: Value =
            serde_json::from_str(if arguments.trim().is_empty() { "{}" } else { arguments })
                .map_err(|cause| format!("the arguments are not JSON: {cause}"))?;
        match serde_json::from_value(json!({"tool": name, "arguments": arguments}))
            .map_err(|cause| cause.to_string())?
        {
            ToolRequest::ReadFile { path, offset } => self.files.read(&path, offset),
            ToolRequest::ListFiles { path } => self.files.list(path.as_deref().unwrap_or(".")),
            ToolRequest::Search { pattern, path } => {
                self.files.search(&pattern, path.as_deref().unwrap_or("."))
            }
            ToolRequest::LoadSkill { name, inputs } => {
                let arguments = Arguments { named: Raw::from_json(&inputs), ..Arguments::default() };
                let rendered = (self.load_skill)(&name, &arguments).map_err(|error| error.to_string())?;
                self.files.open_up(&rendered.folders);
                Ok(self.files.capped(rendered.prompt))
            }
        }
    }
}
