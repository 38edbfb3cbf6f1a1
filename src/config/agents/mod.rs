//! The coding agents that navyk knows, as data.

mod table;

pub use table::{OWN_FOLDERS, USERS_OWN_FOLDERS};

use crate::common::{Error, words};

/// A coding agent.
#[derive(Debug, PartialEq)]
pub struct Agent {
    pub name: &'static str,
    /// The project folders that it reads skills from, the preferred one first.
    pub folders: &'static [&'static str],
    /// Where it reads a user's own skills, in the form that [`super::Home`] expands.
    pub(crate) users_folder: &'static str,
    /// What a repository has when it is used there, apart from a folder `.NAME`.
    pub(crate) signs: &'static [&'static str],
    launch: Option<Launch>,
    pub(crate) mcp: Option<Mcp>,
    pub(crate) hook: Option<Hook>,
    /// What the user has to do before it uses a project's MCP server or hook.
    pub(crate) trust: Option<&'static str>,
}

/// How an agent is started.
#[derive(Debug, PartialEq)]
pub(crate) struct Launch {
    pub program: &'static str,
    /// The arguments that come before the prompt.
    pub interactive: &'static [&'static str],
    pub headless: Headless,
}

/// The arguments of a run without a terminal, and where its prompt goes.
#[derive(Debug, PartialEq)]
pub(crate) enum Headless {
    Stdin(&'static [&'static str]),
    Argument(&'static [&'static str]),
}

/// A file of an agent's settings, in a project and for a user.
#[derive(Debug, PartialEq)]
pub(crate) struct SettingsFile {
    pub project: &'static str,
    pub user: Option<&'static str>,
}

/// Where an agent lists MCP servers.
#[derive(Debug, PartialEq)]
pub(crate) struct Mcp {
    pub format: McpFormat,
    pub file: SettingsFile,
}

#[derive(Debug, PartialEq)]
pub(crate) enum McpFormat {
    /// JSON with `mcpServers`.
    Json,
    OpenCode,
    Codex,
}

/// Where an agent lists hooks, and its event for a submitted prompt.
#[derive(Debug, PartialEq)]
pub(crate) struct Hook {
    pub format: HookFormat,
    pub event: &'static str,
    pub file: SettingsFile,
}

#[derive(Debug, PartialEq)]
pub(crate) enum HookFormat {
    /// Each event has groups, and each group has commands.
    Grouped,
    Copilot,
}

impl Agent {
    pub const ALL: &[Self] = table::ALL;

    /// The agent with this name.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let name = table::OTHER_NAMES.iter().find(|(other, _)| *other == name).map_or(name, |(_, ours)| ours);
        Self::ALL.iter().find(|agent| agent.name == name).ok_or_else(|| {
            let names = Self::ALL.iter().map(|agent| agent.name);
            let known = format!(
                "expected {}, or any folder under `folders` in navyk.yaml",
                names.clone().collect::<Vec<_>>().join(", ")
            );
            format!(
                "there is no agent `{name}`; {}",
                words::near_miss(name, names).map_or(known, |near| format!("did you mean `{near}`?"))
            )
        })
    }

    pub(crate) fn launch(&self) -> Result<&Launch, Error> {
        self.launch.as_ref().ok_or_else(|| {
            let known = Self::ALL.iter().filter(|agent| agent.launch.is_some()).map(|agent| agent.name);
            Error::usage(format!("navyk cannot start {}", self.name))
                .hint(format!("it can start {}", words::list(known, "and")))
        })
    }
}
