//! Adds the MCP server and the prompt hook to agents' settings files, and keeps what is there.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

use crate::common::{Error, IoContext, Result, RootFolder};
use crate::config::FileEdit;
use crate::config::agents::{Hook, HookFormat, Mcp, McpFormat, SettingsFile};
use crate::project::Project;
use crate::resolve::Resolver;

const NAME: &str = "navyk";
const HOOK: &str = "navyk hook";
/// Copilot ignores what a hook of this event answers. A hook of navyk that is found there is moved.
const COPILOT_IGNORED_EVENT: &str = "userPromptSubmitted";

/// An agent's settings file with navyk added, not yet saved.
pub struct Registration {
    /// The folder that the edit's path starts from, unless that is the project's root.
    pub folder: Option<RootFolder>,
    pub edit: FileEdit,
    /// As messages name the file.
    pub shown: String,
}

impl Registration {
    fn open(project: &Project, shown: String) -> Result<Self> {
        let Some(home) = &project.layout().home else {
            return Ok(Self { folder: None, edit: FileEdit::open(&project.disk.root, &shown)?, shown });
        };
        let place = home.expand(&shown);
        let parent = place.parent().unwrap_or(&place);
        let folder = std::fs::create_dir_all(parent)
            .and_then(|()| RootFolder::new(parent))
            .doing("create", parent)?
            .with_any_link();
        let edit = FileEdit::open(&folder, &place.file_name().unwrap_or_default().to_string_lossy())?;
        Ok(Self { folder: Some(folder), edit, shown })
    }
}

/// The edited files, and what the user has to know.
pub fn plan(project: &Project, mcp: bool, hook: bool) -> Result<(Vec<Registration>, Vec<String>)> {
    if !mcp && !hook {
        return Ok((vec![], vec![]));
    }
    let (resolver, home) = (Resolver::new(project)?, project.layout().home.as_ref());
    let agents = resolver.agents().filter(|agents| !agents.is_empty());
    let agents = agents
        .ok_or_else(|| Error::usage("there is no agent to register with").hint("name one with `--agent`"))?;
    let (mut files, mut notes) = (Vec::<Registration>::new(), vec![]);
    // This says whether navyk knows such a file.
    let mut edit = |file: &SettingsFile, change: &dyn Fn(&str) -> Result<String, String>| {
        let shown =
            home.map_or(Some(file.project.to_owned()), |home| Some(home.show(&home.expand(file.user?))));
        let Some(shown) = shown else { return Ok(false) };
        let refusal = |why| {
            Error::content(format!("cannot add to {shown}: {why}"))
                .hint("correct the file, then run this again")
        };
        let at = files.iter().position(|file| file.shown == shown).unwrap_or(files.len());
        if at == files.len() {
            files.push(Registration::open(project, shown.clone())?);
        }
        files[at].edit.text = change(&files[at].edit.text).map_err(refusal)?;
        Ok::<_, Error>(true)
    };
    for agent in agents {
        let has_mcp = match &agent.mcp {
            Some(Mcp { format, file }) if mcp => edit(file, &|text| with_server(format, text))?,
            _ => false,
        };
        let has_hook = match &agent.hook {
            Some(known) if hook => edit(&known.file, &|text| with_hook(known, text))?,
            _ => false,
        };
        if mcp && !has_mcp {
            notes.push(format!(
                "navyk does not know where {} lists MCP servers; add `navyk mcp` there yourself",
                agent.name
            ));
        }
        if hook && !has_hook {
            notes.push(format!("{} has no prompt hook; use its synced skills or the MCP server", agent.name));
        }
        if let (Some(step), true, None) = (agent.trust, has_mcp || has_hook, home) {
            notes.push(format!("in {}, first {step}", agent.name));
        }
    }
    Ok((files, notes))
}

fn with_server(format: &McpFormat, text: &str) -> Result<String, String> {
    match format {
        McpFormat::Json => add_server(text, "mcpServers", json!({"command": NAME, "args": ["mcp"]})),
        McpFormat::OpenCode => add_server(text, "mcp", json!({"type": "local", "command": [NAME, "mcp"]})),
        McpFormat::Codex => add_codex_server(text),
    }
}

fn with_hook(Hook { format, event, .. }: &Hook, text: &str) -> Result<String, String> {
    match format {
        HookFormat::Grouped => {
            add_hook(text, event, json!({"hooks": [{"type": "command", "command": HOOK}]}))
        }
        HookFormat::Copilot => {
            let text = if text.trim().is_empty() { "{\n  \"version\": 1\n}\n" } else { text };
            let text = move_hook(text, COPILOT_IGNORED_EVENT, event)?;
            add_hook(&text, event, json!({"type": "command", "bash": HOOK, "powershell": HOOK}))
        }
    }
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
