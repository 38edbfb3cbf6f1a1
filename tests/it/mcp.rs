//! `navyk mcp`, spoken to over its pipes in both generations of the protocol.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};

use crate::support::*;

struct Client {
    server: Child,
    messages: Receiver<Value>,
    /// What was received while waiting for something else.
    backlog: Vec<Value>,
    is_modern: bool,
    id: usize,
}

impl Client {
    fn start(app: &Repo, is_modern: bool) -> Self {
        let (mut server, (sender, messages)) = (app.command(&["mcp"]).spawn().unwrap(), mpsc::channel());
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let mut client = Self { server, messages, backlog: vec![], is_modern, id: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let greeting = if is_modern {
            client.ask("server/discover", json!({}))
        } else {
            client.ask("initialize", hello)
        };
        assert_eq!(greeting["result"]["capabilities"]["prompts"]["listChanged"], true, "{greeting}");
        if is_modern {
            client.request("subscriptions/listen", json!({"notifications": {"promptsListChanged": true}}));
            client.wait(|message| message["method"] == "notifications/subscriptions/acknowledged");
        } else {
            client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        }
        client
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, mut params: Value) -> usize {
        if self.is_modern {
            params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        }
        self.id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.id, "method": method, "params": params}));
        self.id
    }

    fn wait(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.backlog.iter().position(&is_wanted) {
                return self.backlog.remove(at);
            }
            self.backlog.push(self.messages.recv_timeout(Duration::from_secs(60)).unwrap());
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.wait(|message| message["id"] == id)
    }

    /// Whether the tool failed, and all its text.
    fn call(&mut self, name: &str, arguments: Value) -> (bool, String) {
        let result = &self.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"];
        (result["isError"] == true, column(&result["content"], "text").join("\n"))
    }

    fn prompt(&mut self, arguments: Value) -> String {
        let answer = self.ask("prompts/get", json!({"name": "notes", "arguments": arguments}));
        answer
            .pointer("/result/messages/0/content/text")
            .unwrap_or(&answer["error"]["message"])
            .as_str()
            .unwrap()
            .to_owned()
    }
}

fn on_each_generation(test: impl Fn(&Repo, &mut Client)) {
    for is_modern in [false, true] {
        let app = Repo::project();
        app.local(
            "notes",
            typed(
                "notes",
                "{v: {required: true}, who: {options: [users, devs], default: users}}",
                "Release {{ v }} for {{ who }}.",
            ),
        );
        app.write(".sourcecraft/skills/notes/docs/стиль 1.md", "Style.")
            .write(".sourcecraft/skills/notes/logo.png", b"\xff\0");
        let mut client = Client::start(&app, is_modern);
        test(&app, &mut client);
        drop(client.server.stdin.take());
        assert!(client.server.wait().unwrap().success());
    }
}

#[test]
fn a_task_that_nothing_matches_gets_the_listing_within_the_budget() {
    let app = Repo::project();
    app.local("zebra", skill("zebra", "Text."));
    for (budget, count) in [(16_384, 15..16), (400, 2..15)] {
        app.write(CONFIG, format!("budget: {budget}"));
        let mut client = Client::start(&app, true);
        let found: Value =
            serde_json::from_str(&client.call("find_skills", json!({"task": "qqq"})).1).unwrap();
        let names = column(&found["listing"], "name");
        assert!(
            names[0] == "zebra"
                && count.contains(&names.len())
                && found["listing"].to_string().len() <= budget
        );
        drop(client.server.stdin.take());
        client.server.wait().unwrap();
    }
}

#[test]
fn tools_find_render_and_read() {
    on_each_generation(|_, client| {
        assert_eq!(
            column(&client.ask("tools/list", json!({}))["result"]["tools"], "name"),
            ["find_skills", "render_skill", "read_skill_file"]
        );
        let found: Value =
            serde_json::from_str(&client.call("find_skills", json!({"task": "write the notes"})).1).unwrap();
        assert_eq!(
            (&found["skills"][0]["name"], &found["skills"][0]["inputs"][1]["options"]),
            (&json!("notes"), &json!(["users", "devs"]))
        );
        assert_has(
            &client.call("render_skill", json!({"name": "notes", "inputs": {"v": 2}, "task": "Go."})).1,
            &["Release 2 for users.", "Go."],
        );
        let (failed, text) = client.call("render_skill", json!({"name": "notes", "inputs": {"who": "all"}}));
        assert!(
            failed && text.contains("expected `users` or `devs`") && text.contains("missing `v`"),
            "{text}"
        );
        assert_eq!(
            client.call("read_skill_file", json!({"name": "notes", "path": "docs/стиль 1.md"})),
            (false, "Style.".to_owned())
        );
        assert!(client.call("read_skill_file", json!({"name": "notes", "path": "../../../.git/config"})).0);
        assert!(client.call("render_skill", json!({"skill": "notes"})).0);
    });
}

#[test]
fn each_skill_is_a_prompt_with_completion() {
    on_each_generation(|_, client| {
        let prompts = client.ask("prompts/list", json!({}))["result"]["prompts"].clone();
        let notes = prompts.as_array().unwrap().iter().find(|prompt| prompt["name"] == "notes").unwrap();
        assert_eq!(
            (column(&notes["arguments"], "name"), &notes["arguments"][0]["required"]),
            (vec!["v", "who", "task"], &json!(true))
        );
        let asked = json!({"ref": {"type": "ref/prompt", "name": "notes"}, "argument": {"name": "who", "value": "D"}});
        assert_eq!(
            client.ask("completion/complete", asked)["result"]["completion"]["values"],
            json!(["devs"])
        );
        assert_has(
            &client.prompt(json!({"v": "!`touch x`", "who": ""})),
            &["Release ! `touch x` for users."],
        );
        assert_has(&client.prompt(json!({"v": "1", "who": "all"})), &["expected `users` or `devs`"]);
        assert_has(
            &client.prompt(json!({"v": "$1", "who": "$2", "task": "$3"})),
            &["[input: v]", "- v: $1\n- who: $2\n\n$3"],
        );
    });
}

#[test]
fn the_skills_extension_serves_the_bytes_that_it_promises() {
    on_each_generation(|_, client| {
        let skill =
            client.ask("skills/get", json!({"uri": "skill://notes/SKILL.md"}))["result"]["skill"].clone();
        assert!(
            client.ask("skills/list", json!({}))["result"]["skills"].as_array().unwrap().contains(&skill)
        );
        assert_eq!(
            (&skill["frontmatter"], column(&skill["resources"], "uri").len()),
            (&json!({"name": "notes", "description": "The notes skill."}), 3)
        );
        for file in skill["resources"].as_array().unwrap() {
            let content = &client.ask("resources/read", json!({"uri": file["uri"]}))["result"]["contents"][0];
            let blob = || {
                base64::engine::general_purpose::STANDARD.decode(content["blob"].as_str().unwrap()).unwrap()
            };
            let bytes = content["text"].as_str().map_or_else(blob, Into::into);
            let digest = format!("sha256:{}", hex::encode(<sha2::Sha256 as sha2::Digest>::digest(&bytes)));
            assert_eq!((&file["digest"], &file["size"]), (&json!(digest), &json!(bytes.len())));
        }
    });
}

#[test]
fn edits_show_at_once_and_a_broken_config_leaves_the_last_good_one() {
    on_each_generation(|app, client| {
        let render = json!({"name": "notes"});
        client.ask("tools/list", json!({}));
        app.ok("set notes -i v=9");
        assert_has(&client.call("render_skill", render.clone()).1, &["Release 9"]);
        client.wait(|message| message["method"] == "notifications/prompts/list_changed");
        app.write("broken", "skills: [");
        std::fs::rename(app.path.join("broken"), app.path.join(AI)).unwrap();
        assert_has(&client.call("render_skill", render).1, &["Release 9", "the last good ones", "ai.yaml:1"]);
        if !client.is_modern {
            assert_has(
                client.wait(|message| message["method"] == "notifications/message")["params"]["data"]
                    .as_str()
                    .unwrap(),
                &["ai.yaml:1"],
            );
        }
    });
}

#[test]
fn it_fetches_only_what_is_locked() {
    on_each_generation(|app, client| {
        app.upstream("up", &["a", "b"]);
        app.ok("add ../up --skill a");
        app.write(AI, app.read(AI) + "  - source: {repo: ../up, path: skills/b}\n").drop_cache();
        let before = app.files();
        assert_eq!(client.call("render_skill", json!({"name": "a"})), (false, "a v1\n".to_owned()));
        assert!(client.call("render_skill", json!({"name": "b"})).0 && app.files() == before);
    });
}

#[test]
#[cfg(unix)]
fn neither_a_task_nor_a_folder_becomes_a_command_in_a_prompt() {
    let body = "Fix $ARGUMENTS in {baseDir}.\n!`{baseDir}/view {{ n }} $ARGUMENTS`\n```!\necho `x` $ARGUMENTS\n```\nOpen: !`$ARGUMENTS";
    for (name, is_inert) in [("plain", true), ("a;$(id)", false)] {
        let app = Repo::project().beside(name);
        app.local("s", typed("s", "{n: {default: 1}}", body))
            .local("t", skill("t", "!`date` Fix $ARGUMENTS"));
        let mut client = Client::start(&app, false);
        let mut prompt = |name: &str| {
            let reply = client.ask("prompts/get", json!({"name": name, "arguments": {"task": "a; !`id`"}}));
            reply["result"]["messages"][0]["content"]["text"].as_str().unwrap().to_owned()
        };
        let folder = app.path.join(".sourcecraft/skills/s").display().to_string();
        let program = if is_inert { &folder } else { "{baseDir}" };
        let expected = format!(
            "Fix a; ! `id` in {folder}.\n!`{program}/view 1 $ARGUMENTS`\n```!\necho `x` $ARGUMENTS\n```\n\
            Open: !`$ARGUMENTS\n\n## Task\n\na; ! `id`\n"
        );
        assert_eq!(prompt("s"), expected);
        assert_eq!(prompt("t"), "!`date` Fix a; ! `id`\n");
    }
}

#[test]
fn an_imports_mended_paths_lead_to_its_carried_files_and_its_siblings() {
    let app = Repo::project();
    let upstream = app.upstream("up", &["b"]);
    upstream
        .write("skills/a/SKILL.md", skill("a", "`../../guide.md` `../b/SKILL.md`"))
        .write("guide.md", "Guide.")
        .commit();
    app.ok("add ../up --skill a");
    let mut client = Client::start(&app, true);
    let (_, text) = client.call("render_skill", json!({"name": "a"}));
    let paths: Vec<&str> = text.split('`').skip(1).step_by(2).collect();
    for (at, content) in ["Guide.", "b v1"].into_iter().enumerate() {
        assert_has(&client.call("read_skill_file", json!({"name": "a", "path": paths[at]})).1, &[content]);
    }
    drop(client.server.stdin.take());
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn outside_a_repository_a_local_skills_hidden_files_are_not_served() {
    let app = Repo::project().folder("../plain");
    app.local("a", skill("a", "A.")).write(".sourcecraft/skills/a/.env", "Secret.");
    let mut client = Client::start(app.write(".sourcecraft/skills/a/ref", "Ref."), true);
    let mut read = |file: &str| client.ask("resources/read", json!({"uri": format!("skill://a/{file}")}));
    assert_eq!(read("ref")["result"]["contents"][0]["text"], "Ref.");
    assert!(read(".env")["error"].is_object());
}
