//! Every agent that navyk knows. No argument here bypasses an agent's approvals.

use super::{Agent, Headless, Hook, HookFormat, Launch, Mcp, McpFormat, SettingsFile};

const SHARED: &str = ".agents/skills";
const CLAUDE: &str = ".claude/skills";
const USERS_SHARED: &str = "~/.agents/skills";

/// What `npx skills` calls some agents.
pub const OTHER_NAMES: [(&str, &str); 6] = [
    ("claude-code", "claude"),
    ("github-copilot", "copilot"),
    ("gemini-cli", "gemini"),
    ("qwen-code", "qwen"),
    ("kiro-cli", "kiro"),
    ("kimi-cli", "kimi"),
];

/// Folders that single agents read beside those of the table.
pub const OWN_FOLDERS: [&str; 9] = [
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

/// The same among a user's folders.
pub const USERS_OWN_FOLDERS: [&str; 7] = [
    "~/.copilot/skills",
    "~/.cursor/skills",
    "$CODEX_HOME/skills",
    "$GEMINI_CLI_HOME/.gemini/skills",
    "$XDG_CONFIG_HOME/opencode/skills",
    "~/.pi/agent/skills",
    "~/.qwen/skills",
];

/// An agent of which navyk knows only the folders.
const fn reading(name: &'static str, folders: &'static [&'static str], users_folder: &'static str) -> Agent {
    Agent { name, folders, users_folder, signs: &[], launch: None, mcp: None, hook: None, trust: None }
}

const fn launch(
    program: &'static str,
    interactive: &'static [&'static str],
    headless: Headless,
) -> Option<Launch> {
    Some(Launch { program, interactive, headless })
}

const fn mcp(format: McpFormat, project: &'static str, user: &'static str) -> Option<Mcp> {
    Some(Mcp { format, file: SettingsFile { project, user: Some(user) } })
}

const fn hook(
    format: HookFormat,
    event: &'static str,
    project: &'static str,
    user: &'static str,
) -> Option<Hook> {
    Some(Hook { format, event, file: SettingsFile { project, user: Some(user) } })
}

pub const ALL: &[Agent] = &[
    Agent {
        signs: &["CLAUDE.md"],
        launch: launch("claude", &[], Headless::Stdin(&["-p"])),
        mcp: mcp(McpFormat::Json, ".mcp.json", "${CLAUDE_CONFIG_DIR:-~}/.claude.json"),
        hook: hook(
            HookFormat::Grouped,
            "UserPromptSubmit",
            ".claude/settings.json",
            "$CLAUDE_CONFIG_DIR/settings.json",
        ),
        trust: Some("trust the folder, and approve the server when it asks"),
        ..reading("claude", &[CLAUDE], "$CLAUDE_CONFIG_DIR/skills")
    },
    Agent {
        signs: &["AGENTS.md", SHARED],
        launch: launch("codex", &["--"], Headless::Stdin(&["exec", "-"])),
        mcp: mcp(McpFormat::Codex, ".codex/config.toml", "$CODEX_HOME/config.toml"),
        hook: hook(HookFormat::Grouped, "UserPromptSubmit", ".codex/hooks.json", "$CODEX_HOME/hooks.json"),
        trust: Some("trust the project, and the hook with `/hooks`; until then it skips both"),
        ..reading("codex", &[SHARED], USERS_SHARED)
    },
    Agent {
        signs: &["GEMINI.md"],
        // `-p` needs a value, which is appended to stdin.
        launch: launch("gemini", &["-i"], Headless::Stdin(&["-p", ""])),
        mcp: mcp(McpFormat::Json, ".gemini/settings.json", "$GEMINI_CLI_HOME/.gemini/settings.json"),
        hook: hook(
            HookFormat::Grouped,
            "BeforeAgent",
            ".gemini/settings.json",
            "$GEMINI_CLI_HOME/.gemini/settings.json",
        ),
        trust: Some("trust the folder"),
        ..reading("gemini", &[SHARED], "$GEMINI_CLI_HOME/.agents/skills")
    },
    Agent {
        signs: &["opencode.json", "opencode.jsonc"],
        launch: launch("opencode", &["--prompt"], Headless::Stdin(&["run"])),
        mcp: mcp(McpFormat::OpenCode, "opencode.json", "$XDG_CONFIG_HOME/opencode/opencode.json"),
        ..reading("opencode", &[SHARED, CLAUDE], USERS_SHARED)
    },
    Agent {
        signs: &[".cursorrules"],
        launch: launch("agent", &[], Headless::Argument(&["-p"])),
        mcp: mcp(McpFormat::Json, ".cursor/mcp.json", "~/.cursor/mcp.json"),
        trust: Some("approve the server when it asks"),
        ..reading("cursor", &[SHARED, CLAUDE], USERS_SHARED)
    },
    Agent {
        signs: &[".github/copilot-instructions.md", ".github/skills"],
        launch: launch("copilot", &["-i"], Headless::Argument(&["-p"])),
        mcp: mcp(McpFormat::Json, ".mcp.json", "~/.copilot/mcp-config.json"),
        hook: hook(
            HookFormat::Copilot,
            "userPromptTransformed",
            ".github/hooks/navyk.json",
            "~/.copilot/hooks/navyk.json",
        ),
        trust: Some("trust the folder"),
        ..reading("copilot", &[SHARED, CLAUDE], USERS_SHARED)
    },
    Agent {
        launch: launch("pi", &["--"], Headless::Stdin(&["-p"])),
        mcp: mcp(McpFormat::Json, ".pi/mcp.json", "~/.pi/agent/mcp.json"),
        trust: Some("trust the project"),
        ..reading("pi", &[SHARED], USERS_SHARED)
    },
    Agent {
        signs: &["QWEN.md"],
        launch: launch("qwen", &["--prompt-interactive"], Headless::Stdin(&["-p", ""])),
        mcp: mcp(McpFormat::Json, ".qwen/settings.json", "~/.qwen/settings.json"),
        hook: hook(HookFormat::Grouped, "UserPromptSubmit", ".qwen/settings.json", "~/.qwen/settings.json"),
        trust: Some("trust the folder"),
        ..reading("qwen", &[SHARED], USERS_SHARED)
    },
    Agent {
        signs: &[".codeassistant"],
        launch: launch("src", &["code"], Headless::Argument(&["do"])),
        mcp: Some(Mcp {
            format: McpFormat::Json,
            file: SettingsFile { project: ".codeassistant/mcp.json", user: None },
        }),
        ..reading("sourcecraft", &[SHARED], USERS_SHARED)
    },
    reading("amp", &[SHARED], "$XDG_CONFIG_HOME/agents/skills"),
    reading("antigravity", &[SHARED], "~/.gemini/config/skills"),
    reading("augment", &[".augment/skills"], "~/.augment/skills"),
    Agent { signs: &[".clinerules"], ..reading("cline", &[SHARED], USERS_SHARED) },
    reading("codebuddy", &[".codebuddy/skills"], "~/.codebuddy/skills"),
    reading("continue", &[".continue/skills"], "~/.continue/skills"),
    reading("crush", &[".crush/skills"], "$XDG_CONFIG_HOME/crush/skills"),
    reading("devin", &[".devin/skills"], "$XDG_CONFIG_HOME/devin/skills"),
    Agent { signs: &[".factory"], ..reading("droid", &[SHARED], "~/.factory/skills") },
    reading("goose", &[".goose/skills"], "$XDG_CONFIG_HOME/goose/skills"),
    reading("junie", &[".junie/skills"], "~/.junie/skills"),
    reading("kilo", &[SHARED], "~/.kilo/skills"),
    reading("kimi", &[SHARED], USERS_SHARED),
    reading("kiro", &[".kiro/skills"], "~/.kiro/skills"),
    reading("openhands", &[".openhands/skills"], "~/.openhands/skills"),
    reading("qoder", &[".qoder/skills"], "~/.qoder/skills"),
    reading("replit", &[SHARED], "$XDG_CONFIG_HOME/agents/skills"),
    reading("roo", &[".roo/skills"], "~/.roo/skills"),
    reading("trae", &[".trae/skills"], "~/.trae/skills"),
    reading("warp", &[SHARED], USERS_SHARED),
    Agent { signs: &[".windsurfrules"], ..reading("windsurf", &[SHARED], USERS_SHARED) },
    reading("zed", &[SHARED], USERS_SHARED),
];
