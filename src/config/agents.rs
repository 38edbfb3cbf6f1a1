//! The coding agents that navyk knows, as data. No argument here bypasses an agent's approvals.

use crate::common::words;

const SHARED: &str = ".agents/skills";
const CLAUDE: &str = ".claude/skills";

/// What `npx skills` calls some agents.
const OTHER_NAMES: [(&str, &str); 4] = [
    ("claude-code", "claude"),
    ("github-copilot", "copilot"),
    ("gemini-cli", "gemini"),
    ("qwen-code", "qwen"),
];

/// A coding agent.
#[derive(Debug, PartialEq)]
pub struct Agent {
    pub name: &'static str,
    /// The project folders that it reads skills from, the preferred one first.
    pub folders: &'static [&'static str],
    pub(crate) program: &'static str,
    /// The arguments that come before the prompt.
    pub(crate) interactive: &'static [&'static str],
    pub(crate) headless: Headless,
    pub(crate) mcp: Mcp,
    pub(crate) hook: Option<Hook>,
    /// What the user has to do before it uses a project's MCP server or hook.
    pub(crate) trust: Option<&'static str>,
}

/// The arguments of a run without a terminal, and where its prompt goes.
#[derive(Debug, PartialEq)]
pub(crate) enum Headless {
    Stdin(&'static [&'static str]),
    Argument(&'static [&'static str]),
}

/// The project file that lists MCP servers, by its format.
#[derive(Debug, PartialEq)]
pub(crate) enum Mcp {
    /// JSON with `mcpServers`.
    Json(&'static str),
    OpenCode(&'static str),
    Codex(&'static str),
}

/// The project file that lists hooks, by its format, and the event for a submitted prompt.
#[derive(Debug, PartialEq)]
pub(crate) enum Hook {
    /// Each event has groups, and each group has commands.
    Grouped(&'static str, &'static str),
    Copilot(&'static str, &'static str),
}

impl Agent {
    pub const ALL: &[Self] = &[
        Self {
            name: "claude",
            folders: &[CLAUDE],
            program: "claude",
            interactive: &[],
            headless: Headless::Stdin(&["-p"]),
            mcp: Mcp::Json(".mcp.json"),
            hook: Some(Hook::Grouped(".claude/settings.json", "UserPromptSubmit")),
            trust: Some("trust the folder, and approve the server when it asks"),
        },
        Self {
            name: "codex",
            folders: &[SHARED],
            program: "codex",
            interactive: &["--"],
            headless: Headless::Stdin(&["exec", "-"]),
            mcp: Mcp::Codex(".codex/config.toml"),
            hook: Some(Hook::Grouped(".codex/hooks.json", "UserPromptSubmit")),
            trust: Some("trust the project, and the hook with `/hooks`; until then it skips both"),
        },
        Self {
            name: "gemini",
            folders: &[SHARED],
            program: "gemini",
            interactive: &["-i"],
            // `-p` needs a value, which is appended to stdin.
            headless: Headless::Stdin(&["-p", ""]),
            mcp: Mcp::Json(".gemini/settings.json"),
            hook: Some(Hook::Grouped(".gemini/settings.json", "BeforeAgent")),
            trust: Some("trust the folder"),
        },
        Self {
            name: "opencode",
            folders: &[SHARED, CLAUDE],
            program: "opencode",
            interactive: &["--prompt"],
            headless: Headless::Stdin(&["run"]),
            mcp: Mcp::OpenCode("opencode.json"),
            hook: None,
            trust: None,
        },
        Self {
            name: "cursor",
            folders: &[SHARED, CLAUDE],
            program: "agent",
            interactive: &[],
            headless: Headless::Argument(&["-p"]),
            mcp: Mcp::Json(".cursor/mcp.json"),
            hook: None,
            trust: Some("approve the server when it asks"),
        },
        Self {
            name: "copilot",
            folders: &[SHARED, CLAUDE],
            program: "copilot",
            interactive: &["-i"],
            headless: Headless::Argument(&["-p"]),
            mcp: Mcp::Json(".mcp.json"),
            hook: Some(Hook::Copilot(".github/hooks/navyk.json", "userPromptTransformed")),
            trust: Some("trust the folder"),
        },
        Self {
            name: "pi",
            folders: &[SHARED],
            program: "pi",
            interactive: &["--"],
            headless: Headless::Stdin(&["-p"]),
            mcp: Mcp::Json(".pi/mcp.json"),
            hook: None,
            trust: Some("trust the project"),
        },
        Self {
            name: "qwen",
            folders: &[SHARED],
            program: "qwen",
            interactive: &["--prompt-interactive"],
            headless: Headless::Stdin(&["-p", ""]),
            mcp: Mcp::Json(".qwen/settings.json"),
            hook: Some(Hook::Grouped(".qwen/settings.json", "UserPromptSubmit")),
            trust: Some("trust the folder"),
        },
        Self {
            name: "sourcecraft",
            folders: &[SHARED],
            program: "src",
            interactive: &["code"],
            headless: Headless::Argument(&["do"]),
            mcp: Mcp::Json(".codeassistant/mcp.json"),
            hook: None,
            trust: None,
        },
    ];

    /// Folders that single agents read beside those above.
    pub const OWN_FOLDERS: &[&str] = &[
        ".github/skills",
        ".cursor/skills",
        ".codex/skills",
        ".gemini/skills",
        ".opencode/skills",
        ".pi/skills",
        ".qwen/skills",
        ".windsurf/skills",
        ".codeassistant/skills",
    ];

    /// The agent with this name.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let names = || Self::ALL.iter().map(|agent| agent.name);
        let unknown = || format!("there is no agent `{name}`; expected {}", words::list(names(), "or"));
        let name = OTHER_NAMES.iter().find(|(other, _)| *other == name).map_or(name, |(_, ours)| ours);
        Self::ALL.iter().find(|agent| agent.name == name).ok_or_else(unknown)
    }
}
