//! `run --agent`, the prompt hook, and registering navyk with agents.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::support::*;

#[cfg(unix)]
mod launch {
    use super::*;

    /// `app` with nothing on its PATH but `script`, under every agent's name.
    fn with_agents(app: &Repo, script: &str) -> Repo {
        let bin = app.beside("bin");
        bin.write("script", format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n"));
        // A child makes the copy: a file that this process has had open for writing may be busy when run.
        assert!(bin.program("install").args(["script", "any"]).status().unwrap().success());
        for name in ["claude", "codex", "gemini", "opencode", "agent", "copilot", "pi", "qwen", "src"] {
            bin.link(name, "any");
        }
        app.with_env("PATH", bin.path.to_str().unwrap())
    }

    #[test]
    fn each_agent_gets_its_arguments_and_the_prompt_in_the_projects_root() {
        let app = with_agents(
            &Repo::project(),
            "test -d .sourcecraft && printf '%s|' \"${0##*/}\" \"$@\"; test -t 0 || cat",
        );
        let prompt = "Say \"$(id)\" !`id`";
        app.local("s", prompt).write("sub/x", "");
        for (agent, interactive, headless) in [
            ("claude", "claude|P|", "claude|-p|P"),
            ("codex", "codex|--|P|", "codex|exec|-|P"),
            ("gemini", "gemini|-i|P|", "gemini|-p||P"),
            ("opencode", "opencode|--prompt|P|", "opencode|run|P"),
            ("cursor", "agent|P|", "agent|-p|P|"),
            ("copilot", "copilot|-i|P|", "copilot|-p|P|"),
            ("pi", "pi|--|P|", "pi|-p|P"),
            ("qwen", "qwen|--prompt-interactive|P|", "qwen|-p||P"),
            ("sourcecraft", "src|code|P|", "src|do|P|"),
        ] {
            let seen = ["", "--headless"]
                .map(|flag| app.ok(&format!("-C sub run s --agent {agent} {flag}")).replace(prompt, "P"));
            assert_eq!(seen, [interactive, headless]);
        }
        assert_eq!(app.local("s", "--yolo now").ok("run s --agent claude"), "claude|\n--yolo now|");
    }

    #[test]
    fn a_prompt_too_long_for_an_argument_still_arrives() {
        let app = with_agents(
            &Repo::project(),
            "if test \"$1\" = -p; then cat; else cat .navyk-prompt-*/prompt.md; echo \"$1\" >&2; fi",
        );
        let prompt = "word ".repeat(100_000);
        app.local("s", &prompt);
        assert!(app.refuses("run s --agent claude", 0).says(&["prompt.md and carry out"]).out == prompt);
        assert!(app.ok("run s --agent claude --headless") == prompt);
    }

    #[test]
    fn a_missing_or_failed_agent_and_a_guess_have_their_exit_codes() {
        let app = with_agents(&Repo::project(), "echo started; exit 7");
        app.refuses("run review --agent pi", 4).says(&["pi failed", "7"]);
        assert_eq!(app.refuses("run ~revew --agent pi", 2).says(&["only a guess"]).out, "");
        app.with_env("PATH", app.top().join("home").to_str().unwrap()).refuses("run review --agent pi", 3);
    }

    #[test]
    fn piped_stdin_joins_the_task_of_a_headless_agent() {
        let app = with_agents(&Repo::project(), "printf %s \"$2\"; cat");
        app.local("s", "Do.");
        for agent in ["claude", "cursor"] {
            let run = app.piped(&["run", "s", "mind", "this", "--agent", agent, "--headless"], "+diff\n");
            assert_eq!(run.exits(0).out, "Do.\n\n## Task\n\nmind this\n\n+diff\n");
        }
        assert_eq!(app.piped(&["run", "s"], "+diff\n").out, "Do.");
    }

    #[test]
    fn a_silent_pipe_stops_a_run_only_if_it_has_no_task() {
        let app = with_agents(&Repo::project(), "printf %s \"$2\"; cat");
        app.local("s", typed("s", "{k: {options: [x]}}", "Do {{ k }}."));
        let start = |words: &[&str]| {
            let arguments = [&["run", "--agent", "cursor", "--headless"], words].concat();
            let mut child = app.command(&arguments).spawn().unwrap();
            (child.stdin.take().unwrap(), child)
        };
        let finish = |child: std::process::Child| {
            let output = child.wait_with_output().unwrap();
            let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
            Run { code: output.status.code(), out, err }
        };
        let (mut begun, mut awaited) = (start(&["s"]), start(&["s", "--task", "-"]));
        begun.0.write_all(b"early ").unwrap();
        let with_task = [start(&["s", "--task", "it"]), start(&["s", "it"]), start(&["~s it"])];
        for (_open_pipe, child) in [start(&["s"]), start(&["s", "x"])] {
            assert_eq!(finish(child).exits(2).says(&["`--task -`", "`</dev/null`"]).out, "");
        }
        for (_open_pipe, child) in with_task {
            finish(child).exits(0).says(&["nothing came", "going on"]).prints(&["## Task\n\nit\n"]);
        }
        // These two have now been silent for as long as those that gave up.
        begun.0.write_all(b"late").unwrap();
        awaited.0.write_all(b"late").unwrap();
        for ((pipe, child), task) in [(begun, "\nearly late\n"), (awaited, "\nlate\n")] {
            drop(pipe);
            finish(child).exits(0).prints(&[task]);
        }
    }

    #[test]
    fn a_signal_reaches_the_agent() {
        let app = with_agents(
            &Repo::project(),
            "trap 'echo ended; exit 0' TERM; echo ready; for _ in $(seq 200); do sleep 0.05; done",
        );
        let mut child = app.command(&["run", "review", "--agent", "pi", "--headless"]).spawn().unwrap();
        drop(child.stdin.take());
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        rustix::process::kill_process(
            rustix::process::Pid::from_child(&child),
            rustix::process::Signal::TERM,
        )
        .unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), "ended");
        assert!(child.wait().unwrap().success());
    }
}

/// The context that the hook adds for `prompt`, when it is started in another folder.
fn context(app: &Repo, prompt: &str) -> Option<String> {
    let event = json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt, "cwd": app.path});
    let answer: Value =
        serde_json::from_str(&app.piped(&["-C", "..", "hook"], event.to_string()).exits(0).out).ok()?;
    assert_eq!(answer["hookSpecificOutput"]["hookEventName"], "UserPromptSubmit");
    answer["hookSpecificOutput"]["additionalContext"].as_str().map(str::to_owned)
}

#[test]
fn the_hook_renders_a_tilde_line_and_nothing_else() {
    let app = Repo::project();
    app.local("notes", typed("notes", "{v: {required: true}, who: {}}", "{{ v }} for {{ who }}."));
    assert_has(
        &context(&app, "~notes 1.2 who=\"the team\" be brief\nand kind").unwrap(),
        &["1.2 for the team.", "be brief\n\nand kind"],
    );
    assert_has(&context(&app, "~nots 1").unwrap(), &["They typed `~nots`", "1 for ."]);
    assert_has(&context(&app, "~notes").unwrap(), &["missing `v`"]);
    assert_has(&context(&app, "~re").unwrap(), &["~refactor", "~review"]);
    for prompt in ["hello ~notes", "~/notes.txt", "/notes 1", "~", ""] {
        assert_eq!(context(&app, prompt), None, "{prompt}");
    }
}

#[test]
fn a_sentence_that_starts_with_an_option_stays_whole_in_the_hook_and_over_mcp() {
    let (app, sentence) = (Repo::project(), "memory is fine but it is slow");
    assert_has(&context(&app, &format!("~optimize {sentence}")).unwrap(), &["Reduce time", sentence]);
    assert_has(&context(&app, "~optimize Memory").unwrap(), &["Reduce memory"]);

    let mut server = app.command(&["mcp"]).spawn().unwrap();
    let (mut requests, mut answers) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params: Value| {
        writeln!(requests, "{}", json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}))
            .unwrap();
        answers.next().unwrap().unwrap()
    };
    let client = json!({"name": "test", "version": "1"});
    ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
    let call = json!({"name": "render_skill", "arguments": {"name": "optimize", "task": sentence}});
    assert_has(&ask("tools/call", call), &["Reduce time", sentence]);
    let by_position = json!({"name": "optimize", "arguments": {"metric": "$1", "task": "$2"}});
    assert_has(&ask("prompts/get", by_position), &["no free text follows it", "- metric: $1"]);
    drop(requests);
    server.wait().unwrap();
}

#[test]
fn the_hook_never_blocks_fetches_or_overflows() {
    let app = Repo::project();
    let forge = Forge::serve(&app);
    let long = "слово ".repeat(1000);
    app.local("long", &long)
        .write(AI, format!("skills:\n- source: {{repo: '{}', path: far}}\n", forge.url("up")));
    assert_has(&context(&app, "~far").unwrap(), &["not in the cache"]);
    assert_eq!((forge.state().rounds, app.has(LOCK)), (0, false));
    let pointer = context(&app, "~long").unwrap();
    assert_eq!(app.read(pointer.split(' ').find(|word| word.ends_with("SKILL.md")).unwrap()), long);
    assert_has(&context(app.write(AI, "skills: ["), "~long").unwrap(), &["ai.yaml:1"]);
    for (arguments, input) in
        [(&["hook"][..], &b"not json"[..]), (&["hook"], b"\xff"), (&["hook", "--what"], b"")]
    {
        assert_eq!(app.piped(arguments, input).exits(0).out, "");
    }
}

#[test]
fn init_registers_the_server_and_the_hook_and_keeps_what_is_there() {
    let app = Repo::project();
    app.refuses("init --mcp", 2);
    app.write(".mcp.json", "{\"mcpServers\": [")
        .refuses("init --agent claude --mcp", 1)
        .says(&["cannot add to .mcp.json"]);
    app.write(".mcp.json", "{\r\n\t// ours\r\n\t\"mcpServers\": {\r\n\t\t\"db\": {}\r\n\t}\r\n}\r\n")
        .write(".codex/config.toml", "model = 'x'  # ours\n");
    app.write(
        ".claude/settings.json",
        json!({"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "log"}]}]}})
            .to_string(),
    );
    let line = "init --agent claude,codex,gemini,opencode,copilot --mcp --hook";
    app.navyk(line).exits(0).says(&["in codex, first trust the project", "opencode has no prompt hook"]);
    assert!(
        app.read(".mcp.json")
            .starts_with("{\r\n\t// ours\r\n\t\"mcpServers\": {\r\n\t\t\"db\": {},\r\n\t\t\"navyk\": {\r\n")
    );
    assert_eq!(
        app.read(".codex/config.toml"),
        "model = 'x'  # ours\n\n[mcp_servers.navyk]\ncommand = \"navyk\"\nargs = [\"mcp\"]\n"
    );
    let at = |path: &str, pointer: &str| {
        serde_json::from_str::<Value>(&app.read(path)).unwrap().pointer(pointer).cloned().unwrap()
    };
    assert_eq!(
        [0, 1].map(|index| at(
            ".claude/settings.json",
            &format!("/hooks/UserPromptSubmit/{index}/hooks/0/command")
        )),
        ["log", "navyk hook"]
    );
    assert_eq!(
        [
            at(".gemini/settings.json", "/hooks/BeforeAgent/0/hooks/0/command"),
            at(".gemini/settings.json", "/mcpServers/navyk/command")
        ],
        ["navyk hook", "navyk"]
    );
    assert_eq!(at("opencode.json", "/mcp/navyk/command"), json!(["navyk", "mcp"]));
    app.refuses(line, 0);
}

#[test]
fn copilot_gets_the_skill_after_its_own_prompt() {
    let app = Repo::project();
    let long = "a > b. ".repeat(3000);
    app.local("long", &long);
    let answer = |prompt: &str| {
        let event =
            json!({"cwd": app.path, "prompt": prompt, "transformedPrompt": format!("<now/>\n{prompt}")});
        app.piped(&["hook"], event.to_string()).exits(0).out
    };
    let expected =
        format!("<now/>\n~long\n\nThe user called the skill `long`. Follow these instructions.\n\n{long}");
    assert_eq!(
        serde_json::from_str::<Value>(&answer("~long")).unwrap(),
        json!({"modifiedTransformedPrompt": expected})
    );
    assert_eq!(answer("hello"), "");
}

#[test]
fn init_moves_copilots_hook_to_the_event_that_it_heeds() {
    const HOOKS: &str = ".github/hooks/navyk.json";
    let ours = json!({"type": "command", "bash": "navyk hook", "powershell": "navyk hook"});
    let tuned = json!({"type": "command", "bash": "bin/navyk hook", "timeoutSec": 5, "env": {"A": "\"b\""}});
    let other = json!({"type": "command", "bash": "log"});
    for (before, after) in [
        (None, json!({"userPromptTransformed": [ours]})),
        (Some(json!({"userPromptSubmitted": [ours]})), json!({"userPromptTransformed": [ours]})),
        (
            Some(json!({"userPromptSubmitted": [tuned, other]})),
            json!({"userPromptSubmitted": [other], "userPromptTransformed": [tuned]}),
        ),
        (
            Some(json!({"userPromptSubmitted": [ours], "userPromptTransformed": [tuned]})),
            json!({"userPromptTransformed": [tuned]}),
        ),
    ] {
        let app = Repo::project();
        if let Some(hooks) = before {
            app.write(HOOKS, format!("{:#}", json!({"version": 1, "hooks": hooks})));
        }
        app.ok("init --agent copilot --hook");
        assert_eq!(
            serde_json::from_str::<Value>(&app.read(HOOKS)).unwrap(),
            json!({"version": 1, "hooks": after})
        );
        app.refuses("init --hook", 0);
    }
}

#[test]
fn an_agent_that_escapes_its_context_is_told_how_to_read_it() {
    let app = Repo::project();
    let body = "Run `make 2>&1 <in`, and write &lt; or &amp;lt; in HTML.";
    app.local("s", body).local("plain", "A && B &lt;").local("long", "word ".repeat(3000));
    let from_gemini = |prompt: &str| {
        let event = json!({"hook_event_name": "BeforeAgent", "prompt": prompt});
        let answer: Value = serde_json::from_str(&app.piped(&["hook"], event.to_string()).out).unwrap();
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
    };
    let exact = context(&app, "~s").unwrap();
    assert!(exact.ends_with(body));
    for escaped in [from_gemini("~s"), context(&app.with_env("QWEN_PROJECT_DIR", "."), "~s").unwrap()] {
        assert!(!escaped.contains(['<', '>']), "{escaped}");
        let (advice, text) = escaped.split_once("\n\n").unwrap();
        assert_has(advice, &["`&gt;` for the greater-than sign"]);
        assert_eq!(text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"), exact);
    }
    assert_eq!(from_gemini("~plain"), context(&app, "~plain").unwrap());
    assert_eq!(from_gemini("~long").matches("word").count(), 3000);
}
