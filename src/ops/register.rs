//! Adds the MCP server and the prompt hook to agents' project files, and keeps what is there.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

use crate::common::{Error, Result};
use crate::config::FileEdit;
use crate::config::agents::{Hook, Mcp};
use crate::project::Project;

const NAME: &str = "navyk";
const HOOK: &str = "navyk hook";
/// Copilot ignores what a hook of this event answers. A hook of navyk that is found there is moved.
const COPILOT_IGNORED_EVENT: &str = "userPromptSubmitted";

/// The edited files, not yet saved, and what the user has to know.
pub fn plan(project: &Project, mcp: bool, hook: bool) -> Result<(Vec<FileEdit>, Vec<String>)> {
    let agents = if mcp || hook { &project.settings.navyk.agents[..] } else { return Ok((vec![], vec![])) };
    if agents.is_empty() {
        return Err(Error::usage("there is no agent to register with").hint("name one with `--agent`"));
    }
    let (mut file_edits, mut notes) = (Vec::<FileEdit>::new(), vec![]);
    let mut edit = |path: &str, change: &dyn Fn(&str) -> Result<String, String>| {
        let at = file_edits.iter().position(|file_edit| *file_edit.path == *path).unwrap_or(file_edits.len());
        if at == file_edits.len() {
            file_edits.push(FileEdit::open(&project.disk.root, path)?);
        }
        let refusal = |why| {
            Error::content(format!("cannot add to {path}: {why}"))
                .hint("correct the file, then run this again")
        };
        file_edits[at].text = change(&file_edits[at].text).map_err(refusal)?;
        Ok::<_, Error>(())
    };
    for agent in agents {
        match agent.mcp {
            _ if !mcp => {}
            Mcp::Json(path) => {
                edit(path, &|text| add_server(text, "mcpServers", json!({"command": NAME, "args": ["mcp"]})))?
            }
            Mcp::OpenCode(path) => edit(path, &|text| {
                add_server(text, "mcp", json!({"type": "local", "command": [NAME, "mcp"]}))
            })?,
            Mcp::Codex(path) => edit(path, &add_codex_server)?,
        }
        match agent.hook {
            _ if !hook => {}
            Some(Hook::Grouped(path, event)) => edit(path, &|text| {
                add_hook(text, event, json!({"hooks": [{"type": "command", "command": HOOK}]}))
            })?,
            Some(Hook::Copilot(path, event)) => edit(path, &|text| {
                let text = if text.trim().is_empty() { "{\n  \"version\": 1\n}\n" } else { text };
                let text = move_hook(text, COPILOT_IGNORED_EVENT, event)?;
                add_hook(&text, event, json!({"type": "command", "bash": HOOK, "powershell": HOOK}))
            })?,
            None => notes
                .push(format!("{} has no prompt hook; use its synced skills or the MCP server", agent.name)),
        }
        if let Some(step) = agent.trust
            && (mcp || agent.hook.is_some())
        {
            notes.push(format!("in {}, first {step}", agent.name));
        }
    }
    Ok((file_edits, notes))
}

/// Runs `change` on the object under `key`, which is made if it is missing.
fn edit_json(text: &str, key: &str, change: impl FnOnce(CstObject) -> Option<()>) -> Result<String, String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string())?;
    let object = root.object_value_or_create().and_then(|object| object.object_value_or_create(key));
    object
        .and_then(change)
        .map(|()| root.to_string())
        .ok_or_else(|| format!("`{key}` has an unexpected shape"))
}

fn add_server(text: &str, key: &str, server: CstInputValue) -> Result<String, String> {
    edit_json(text, key, |servers| {
        servers.get(NAME).unwrap_or_else(|| servers.append(NAME, server));
        Some(())
    })
}

fn add_hook(text: &str, event: &str, hook: CstInputValue) -> Result<String, String> {
    edit_json(text, "hooks", |events| append_once(&events, event, hook))
}

fn append_once(events: &CstObject, event: &str, hook: CstInputValue) -> Option<()> {
    let hooks = events.array_value_or_create(event)?;
    if !hooks.to_serde_value().as_ref().is_some_and(runs_navyk) {
        hooks.append(hook);
    }
    Some(())
}

fn runs_navyk(hook: &Value) -> bool {
    hook.to_string().contains(HOOK)
}

/// Moves navyk's hook to another event, with whatever the user has set in it. Other hooks stay.
fn move_hook(text: &str, from: &str, to: &str) -> Result<String, String> {
    edit_json(text, "hooks", |events| {
        let Some(hooks) = events.array_value(from) else { return Some(()) };
        for node in hooks.elements() {
            let Some(hook) = node.to_serde_value().filter(runs_navyk) else { continue };
            append_once(&events, to, to_input(hook))?;
            node.remove();
            if hooks.elements().is_empty() {
                events.get(from)?.remove();
            }
        }
        Some(())
    })
}

fn to_input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(to_input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(key, value)| (key, to_input(value))).collect())
        }
    }
}

fn add_codex_server(text: &str) -> Result<String, String> {
    use toml_edit::{Array, DocumentMut, Item, Table, value};
    let mut document: DocumentMut =
        text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(implicit)).as_table_like_mut();
    let servers = servers.ok_or("`mcp_servers` is not a table")?;
    if !servers.contains_key(NAME) {
        let server = [("command", value(NAME)), ("args", value(Array::from_iter(["mcp"])))];
        servers.insert(NAME, Item::Table(server.into_iter().collect()));
    }
    Ok(document.to_string())
}
