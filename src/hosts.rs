//! The coding agents that navyk knows, as data.

use crate::words;

const SHARED: &str = ".agents/skills";
const CLAUDE: &str = ".claude/skills";

/// A coding agent.
#[derive(Debug, PartialEq)]
pub struct Agent {
    /// Its name in `--agent` and navyk.yaml.
    pub name: &'static str,
    /// The project folders that it reads skills from, the preferred one first.
    pub folders: &'static [&'static str],
}

impl Agent {
    /// Every agent.
    pub const ALL: &[Self] = &[
        Self { name: "claude", folders: &[CLAUDE] },
        Self { name: "codex", folders: &[SHARED] },
        Self { name: "gemini", folders: &[SHARED] },
        Self { name: "opencode", folders: &[SHARED, CLAUDE] },
        Self { name: "cursor", folders: &[SHARED, CLAUDE] },
        Self { name: "copilot", folders: &[SHARED, CLAUDE] },
        Self { name: "pi", folders: &[SHARED] },
        Self { name: "qwen", folders: &[SHARED] },
        Self { name: "sourcecraft", folders: &[SHARED] },
    ];

    /// Every folder that any agent reads.
    pub(crate) const FOLDERS: [&str; 2] = [SHARED, CLAUDE];

    /// The agent with this name.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let names = || Self::ALL.iter().map(|agent| agent.name);
        let unknown = || format!("there is no agent `{name}`; expected {}", words::list(names(), "or"));
        Self::ALL.iter().find(|agent| agent.name == name).ok_or_else(unknown)
    }

    /// The fewest folders that cover `agents`.
    pub(crate) fn covering(agents: &[&Self]) -> Vec<&'static str> {
        let mut agents = agents.to_vec();
        agents.sort_by_key(|agent| agent.folders.len());
        let mut folders = vec![];
        for agent in agents {
            if !agent.folders.iter().any(|folder| folders.contains(folder)) {
                folders.extend(agent.folders.first());
            }
        }
        folders
    }
}
