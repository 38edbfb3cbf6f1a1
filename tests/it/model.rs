//! `run --model`, against a scripted chat endpoint on loopback.

use std::io::Write;
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "sk-test-s3cret";
const OK: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n";
/// After a reply that ends in this, the endpoint goes silent.
const STALL: &str = ": wait\n";

fn event(delta: Value, finish: Option<&str>) -> String {
    format!("data: {}\r\n\r\n", json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}))
}

fn answer(text: &str) -> String {
    let pieces: String = text.chars().map(|character| event(json!({"content": character}), None)).collect();
    format!("{OK}{pieces}{}data: [DONE]\n\n", event(json!({}), Some("stop")))
}

/// Each call's arguments arrive in two pieces.
fn calls(calls: &[(&str, Value)]) -> String {
    let pieces = calls.iter().enumerate().flat_map(|(index, (name, arguments))| {
        let start =
            json!({"index": index, "id": format!("id{index}"), "function": {"name": name, "arguments": "{"}});
        [start, json!({"index": index, "function": {"arguments": arguments.to_string()[1..]}})]
    });
    format!(
        "{OK}{}{}",
        pieces.map(|piece| event(json!({"tool_calls": [piece]}), None)).collect::<String>(),
        event(json!({}), Some("tool_calls"))
    )
}

fn status(code: u16, headers: &str) -> String {
    format!(
        "HTTP/1.1 {code} No\r\n{headers}Connection: close\r\n\r\n{}",
        json!({"error": {"message": format!("refused {KEY}")}})
    )
}

/// `app` pointed at an endpoint that gives `replies` in turn, and the requests that it got.
fn served(app: &Repo, replies: Vec<String>) -> (Repo, Receiver<Request>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}/v1/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (reply, mut stream) in replies.into_iter().zip(listener.incoming().flatten()) {
            let _ = sender.send(Request::read(&stream).unwrap());
            stream.write_all(reply.as_bytes()).unwrap();
            if reply.ends_with(STALL) {
                let _ = std::io::copy(&mut stream, &mut std::io::sink());
            }
        }
    });
    (app.with_env("OPENAI_BASE_URL", &url).with_env("OPENAI_API_KEY", KEY), requests)
}

fn body(request: &Request) -> Value {
    serde_json::from_slice(&request.body).unwrap()
}

/// What the tools return for `asked`.
fn results(app: &Repo, line: &str, asked: &[(&str, Value)]) -> Vec<String> {
    let (app, requests) = served(app, vec![calls(asked), answer("Done.")]);
    assert_eq!(app.refuses(line, 0).out, "Done.\n");
    let messages = body(&requests.try_iter().last().unwrap())["messages"].as_array().unwrap().clone();
    assert_eq!(messages[2]["tool_call_id"], "id0");
    messages[2..].iter().map(|message| message["content"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_prompt_arrives_and_the_answer_stays_text() {
    let (app, requests) = served(&Repo::project(), vec![answer("Всё ок\n::error::x\x1b[2J")]);
    let task = "diff !`touch x`";
    let run = app.piped(&["run", "review", "--task", "-", "--model", "m"], task).exits(0);
    assert_eq!(run.out, "Всё ок\n\\::error::x\\u{1b}[2J\n");
    let request = requests.recv().unwrap();
    assert_eq!(
        (&*request.target, request.header("authorization")),
        ("/v1/chat/completions", &*format!("Bearer {KEY}"))
    );
    assert_eq!(
        body(&request)["messages"],
        json!([{"role": "user", "content": app.args(&["run", "review", "--task", task]).out}])
    );
}

#[test]
fn an_endpoint_that_refuses_to_count_tokens_is_asked_without_that() {
    let refusal = status(400, "").replace("refused", "unknown field stream_options");
    let (app, requests) = served(&Repo::project(), vec![refusal, answer("Done.")]);
    assert_eq!(app.ok("run review --model m"), "Done.\n");
    let asks = |request: Request| body(&request).get("stream_options").is_some();
    assert_eq!(requests.try_iter().map(asks).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn tools_read_the_project_and_its_skills() {
    let app = Repo::project();
    app.upstream("up", &["a"]).write("skills/a/guide.md", "Guide.").commit();
    app.write("src/main.rs", "fn main() {}\n// needle\n")
        .write("big.txt", "x".repeat(500))
        .local("t", typed("t", "{n: {type: number}}", "N {{ n }}"))
        .ok("add ../up");
    let guide = format!("{}/guide.md", app.json("run a")["dir"].as_str().unwrap());
    let asked = [
        ("read_file", json!({"path": "src/main.rs", "offset": 3})),
        ("list_files", json!({})),
        ("search", json!({"pattern": "ne+dle"})),
        ("load_skill", json!({"name": "t", "inputs": {"n": 2}})),
        ("read_file", json!({"path": guide})),
        ("read_file", json!({"path": "big.txt"})),
    ];
    let cut = format!("{}\n[cut at the limit of 100 bytes; continue with offset 100]", "x".repeat(100));
    let expected = [
        "main() {}\n// needle\n",
        ".sourcecraft/\nbig.txt\nsrc/\n",
        "src/main.rs:2: // needle\n",
        "N 2\n",
        "Guide.",
        &cut,
    ];
    assert_eq!(results(&app, "run a --model m --max-read 100", &asked), expected);
    assert_has(&results(&app, "run a --model m --tool-timeout 0", &asked[2..3])[0], &["limit of 0 s"]);
}

#[test]
fn tools_refuse_what_is_outside_ignored_or_malformed() {
    let app = Repo::project();
    let outside = app.beside("outside");
    outside.write("key", "Secret.");
    app.write(".gitignore", ".env\nbuild/\n")
        .write(".env", "Secret.")
        .write("build/x", "Secret.")
        .local("a", "A.")
        .write(".sourcecraft/skills/a/.env", "Secret.");
    #[cfg(unix)]
    app.link("link", outside.path.join("key")).link("alias", ".env");
    let paths = [
        "../outside/key",
        ".env",
        "build/x",
        ".git/config",
        "link",
        "alias",
        ".sourcecraft/skills/a/.env",
        ".",
    ];
    let mut asked: Vec<_> = paths.iter().map(|path| ("read_file", json!({"path": path}))).collect();
    asked.extend([
        ("read_file", json!({"path": outside.path.join("key")})),
        ("list_files", json!({"path": ".."})),
        ("list_files", json!({"path": "build"})),
    ]);
    asked.extend([
        ("read_file", json!({"path": 1})),
        ("search", json!({"pattern": "("})),
        ("run", json!({"command": "id"})),
        ("load_skill", json!({"name": "nope"})),
    ]);
    asked.push(("search", json!({"pattern": "Secret"})));
    let mut results = results(&app, "run a --model m", &asked);
    assert_eq!(results.pop().unwrap(), "[nothing]");
    assert!(
        results.iter().all(|result| result.starts_with("error: ") && !result.contains("Secret")),
        "{results:#?}"
    );
}

#[test]
fn a_busy_endpoint_is_asked_again() {
    let (app, _) = served(
        &Repo::project(),
        vec![
            status(429, "Retry-After: 0.2\r\n"),
            status(500, "Retry-After: Sun, 06 Nov 1994 08:49:37 GMT\r\n"),
            answer("Yes."),
        ],
    );
    assert_eq!(
        app.navyk("run review --model m")
            .exits(0)
            .says(&["429; trying again in 0.2 s", "500; trying again in 0.0 s"])
            .out,
        "Yes.\n"
    );
}

#[test]
fn each_failure_has_its_exit_code_and_hides_the_key() {
    let half = format!("{OK}{}", event(json!({"content": "Half"}), None));
    for (replies, flags, code, phrase) in [
        (vec![status(401, "")], "", 3, "check OPENAI_API_KEY"),
        (vec![status(500, ""), status(500, "")], "--retries 1", 4, "refused ***"),
        (vec![status(429, "Retry-After: 9999\r\n")], "", 4, "429"),
        (vec![half.clone()], "", 4, "cut off"),
        (vec![format!("{half}data: {{\"choi")], "", 4, "cut off"),
        (vec![format!("{half}{}", event(json!({}), Some("length")))], "", 4, "`length`"),
        (vec![format!("{half}data: {}\n\n", json!({"error": "overloaded"}))], "", 4, "overloaded"),
        (vec![format!("{half}{STALL}")], "--timeout 1", 4, "stalled"),
        (vec![calls(&[("list_files", json!({}))]); 2], "--max-steps 2", 4, "limit of 2 steps"),
    ] {
        let run = served(&Repo::project(), replies)
            .0
            .navyk(&format!("run review --model m {flags}"))
            .exits(code)
            .says(&[phrase]);
        assert!(!run.err.contains(KEY));
    }
    Repo::project().refuses("run review --model m", 3).says(&["no default endpoint"]);
}

/// A turn that is made of `deltas`.
fn turn(deltas: &[Value], finish: &str) -> String {
    let events: String = deltas.iter().map(|delta| event(delta.clone(), None)).collect();
    format!("{OK}{events}{}data: [DONE]\n\n", event(json!({}), Some(finish)))
}

/// The messages that follow the prompt once the model has sent `deltas`.
fn replayed(deltas: &[Value]) -> Vec<Value> {
    let app = Repo::project();
    app.write("a", "A.").write("b", "B.");
    let (app, requests) = served(&app, vec![turn(deltas, "tool_calls"), answer("Done.")]);
    assert_eq!(app.ok("run review --model m"), "Done.\n");
    body(&requests.try_iter().last().unwrap())["messages"].as_array().unwrap()[1..].to_vec()
}

#[test]
fn a_turn_goes_back_with_its_reasoning_and_signatures_and_nothing_else() {
    let call = json!({"id": "x", "type": "function", "function": {"name": "list_files", "arguments": "{}"}});
    let plain = json!({"role": "assistant", "content": "", "tool_calls": [call]});
    assert_eq!(replayed(&[json!({"tool_calls": [call], "reasoning_content": null})])[0], plain);
    assert_eq!(
        replayed(&[json!({"tool_calls": [call], "reasoning_content": ""})])[0]["reasoning_content"],
        ""
    );

    let signature = json!({"google": {"thought_signature": "c2ln"}});
    let encrypted = json!([{"type": "reasoning.encrypted", "id": "x", "data": "c2ln"}]);
    let message = &replayed(&[
        json!({"reasoning_content": "I need "}),
        json!({"reasoning_content": "the files.", "reasoning_details": encrypted}),
        json!({"tool_calls": [{"index": 0, "id": "x", "function": {"name": "list_files"}}]}),
        json!({"tool_calls": [{"index": 0, "extra_content": signature}]}),
    ])[0];
    let mut expected = plain.clone();
    expected["reasoning_content"] = json!("I need the files.");
    expected["reasoning_details"] = encrypted;
    expected["tool_calls"][0]["extra_content"] = signature;
    assert_eq!(message, &expected);
}

#[test]
fn parallel_calls_stay_apart_however_they_are_numbered() {
    const READ: Option<&str> = Some("read_file");
    let (a, b, start, end_a, end_b) =
        (r#"{"path":"a"}"#, r#"{"path":"b"}"#, r#"{"path":"#, r#""a"}"#, r#""b"}"#);
    let (x, y, first, second) = (Some("x"), Some("y"), Some(0), Some(1));
    for pieces in [
        vec![(first, x, READ, a), (first, y, READ, b)],
        vec![
            (first, x, READ, start),
            (first, None, None, end_a),
            (first, y, READ, start),
            (first, None, None, end_b),
        ],
        vec![
            (first, x, READ, start),
            (first, y, READ, start),
            (first, x, None, end_a),
            (first, y, None, end_b),
        ],
        vec![
            (first, x, READ, start),
            (second, y, READ, start),
            (first, None, None, end_a),
            (second, None, None, end_b),
        ],
        vec![(first, None, READ, start), (first, None, READ, end_a), (first, None, READ, b)],
        vec![(None, x, READ, a), (None, y, READ, start), (None, None, None, end_b)],
        vec![(None, None, READ, a), (None, None, READ, b)],
    ] {
        let deltas = pieces.iter().map(|(index, id, name, arguments)| {
            json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]})
        });
        let messages = replayed(&deltas.collect::<Vec<_>>());
        let results = Value::from(&messages[1..]);
        assert_eq!(column(&results, "content"), ["A.", "B."], "{pieces:?}");
        assert_eq!(column(&results, "tool_call_id"), column(&messages[0]["tool_calls"], "id"));
        assert_ne!(results[0]["tool_call_id"], results[1]["tool_call_id"]);
    }
    let as_object = json!({"tool_calls": [{"function": {"name": "read_file", "arguments": {"path": "a"}}}]});
    assert_eq!(replayed(&[as_object])[1]["content"], "A.");
}

#[test]
fn content_may_come_in_parts_and_only_a_proper_end_is_success() {
    let run = |reply: String| served(&Repo::project(), vec![reply]).0.navyk("run review --model m");
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]});
    let parts =
        [json!({"content": [thinking, {"type": "text", "text": "Looks "}]}), json!({"content": "good."})];
    for finish in ["stop", "STOP", "eos", "end_turn"] {
        assert_eq!(run(turn(&parts, finish)).exits(0).out, "Looks good.\n");
    }
    for finish in ["model_length", "insufficient_system_resource", "abort"] {
        assert_eq!(run(turn(&parts, finish)).exits(4).says(&["Looks good.", finish]).out, "");
    }
    let whole =
        json!({"choices": [{"message": {"content": null, "refusal": "I cannot."}, "finish_reason": "stop"}]});
    for refusal in [
        turn(&[json!({"refusal": "I can"}), json!({"refusal": "not."})], "stop"),
        turn(&[json!({"content": [{"type": "refusal", "refusal": "I cannot."}]})], "content_filter"),
        format!("{}{whole}", OK.replace("text/event-stream", "application/json")),
    ] {
        run(refusal).exits(4).says(&["refused to answer", "I cannot."]);
    }
}

#[test]
fn stdout_is_the_answer_alone() {
    let call = json!({"tool_calls": [{"index": 0, "id": "x", "function": {"name": "list_files"}}]});
    let talk = turn(&[json!({"content": "Let me look.\n::error::x"}), call], "tool_calls");
    let app = || served(&Repo::project(), vec![talk.clone(), answer("Fine.")]).0;
    assert_eq!(app().navyk("run review --model m").says(&["Let me look.\n\\::error::x\n"]).out, "Fine.\n");
    assert_eq!(app().json("run review --model m")["answer"], "Fine.");
    app().navyk("run review --model m --no-tools").exits(4).says(&["offers it none"]);

    let (app, _) = served(&Repo::project(), vec![answer("One.\n::error::x")]);
    assert_eq!(app.ok("run review --model m --no-tools"), "One.\n\\::error::x\n");
}

#[test]
fn piped_stdin_is_the_task_or_more_of_it() {
    for (words, piped, prompt) in [
        ("s", "+diff\n", "Do .\n\n## Task\n\n+diff\n"),
        ("s x", "+diff\n", "Do x.\n\n## Task\n\n+diff\n"),
        ("~s x", "+diff\n", "Do x.\n\n## Task\n\n+diff\n"),
        ("s briefly --task Check", "+diff\n", "Do .\n\n## Task\n\nbriefly\n\nCheck\n\n+diff\n"),
        ("s --input-file k=-", "x\n", "Do x.\n"),
        ("s", " \n", "Do .\n"),
    ] {
        let (app, requests) = served(&Repo::project(), vec![answer("Done.")]);
        app.local("s", typed("s", "{k: {options: [x]}}", "Do {{ k }}."));
        let line = format!("run {words} --model m");
        app.piped(&line.split(' ').collect::<Vec<_>>(), piped).exits(0);
        assert_eq!(body(&requests.recv().unwrap())["messages"][0]["content"], prompt, "{words}");
    }
}

#[test]
fn tools_go_by_every_source_of_gits_ignore_rules_and_no_other() {
    let top = Repo::project();
    let app = top.folder("service");
    top.write(".gitignore", "above\ntracked\n").write(".git/info/exclude", "excluded\n");
    top.write("../home/.config/git/ignore", "global\n");
    app.local("a", "A.")
        .write(".ignore", "!above\nplain\n")
        .write("plain", "Plain.")
        .write("tracked", "Tracked.");
    app.git(&["add", "--force", "tracked"]);
    let mut asked = vec![];
    for name in ["above", "excluded", "global"] {
        app.write(name, "Secret.");
        asked.push(("read_file", json!({"path": name})));
    }
    asked.push(("search", json!({"pattern": "Secret|Plain|Tracked"})));
    let mut results = results(&app, "run a --model m", &asked);
    assert_eq!(results.pop().unwrap(), "plain:1: Plain.\ntracked:1: Tracked.\n");
    assert!(results.iter().all(|result| result.contains("is ignored")), "{results:?}");
}

#[test]
fn a_path_may_start_from_the_skills_folder() {
    let app = Repo::project();
    app.upstream("up", &["a"]).write("skills/a/docs/guide.md", "Guide.").commit();
    app.write(".gitignore", "mine/\n").local("mine", "Mine.").ok("add ../up");
    app.write(".sourcecraft/skills/mine/docs/guide.md", "My guide.")
        .write(".sourcecraft/skills/mine/.env", "Secret.");
    let asked = [("read_file", json!({"path": "docs/guide.md"})), ("read_file", json!({"path": ".env"}))];
    assert_eq!(results(&app, "run a --model m", &asked)[0], "Guide.");
    let own = results(&app, "run mine --model m", &asked);
    assert!(own[0] == "My guide." && own[1].contains("is ignored"), "{own:?}");
}

#[test]
fn a_password_in_the_endpoints_url_is_masked_like_a_key() {
    let refusal = "HTTP/1.1 401 No\r\nConnection: close\r\n\r\nrefused Basic bWU6czNjcmV0, s3cret";
    let app = served(&Repo::project(), vec![refusal.to_owned()]).0;
    let url = app.variable("OPENAI_BASE_URL").replace("://", "://me:s3cret@");
    app.with_env("OPENAI_BASE_URL", &url).navyk("run review --model m").exits(3).says(&["Basic ***, ***"]);
}

#[test]
fn where_no_ignore_rule_of_the_project_reaches_hidden_files_are_withheld() {
    let machine = Repo::project();
    let app = machine.folder("../plain");
    app.write(".env", "Secret.").write("deep/.aws/key", "Secret.").write("open.txt", "Open.");
    app.local("a", "A.")
        .write(".sourcecraft/skills/a/.env", "Secret.")
        .write(".sourcecraft/skills/a/ref", "Ref.");
    machine.beside("plain/clone").write(".gitignore", "key").write("key", "Secret.").write("code", "Open.");
    #[cfg(unix)]
    app.link("alias", ".env");
    let read = |path: &str| ("read_file", json!({"path": path}));
    let mut asked =
        vec![read("ref"), ("search", json!({"pattern": "Secret|Open"})), ("list_files", json!({}))];
    asked.extend([".env", "deep/.aws/key", ".sourcecraft/skills/a/.env", "clone/key", "alias"].map(read));
    let found = results(&app, "run a --model m", &asked);
    assert_eq!(found[..2], ["Ref.", "clone/code:1: Open.\nopen.txt:1: Open.\n"]);
    assert!(
        !found[2].contains(".env") && found[3..].iter().all(|text| text.starts_with("error: ")),
        "{found:?}"
    );

    // A user's own skill lies outside any project, and an import has nothing of theirs.
    let own = machine.folder("../home/.config/navyk/skills/own");
    own.write("SKILL.md", "Own.").write(".env", "Secret.").write("ref", "Ref.");
    let found = results(&machine, "run own --model m", &[read("ref"), read(".env")]);
    assert!(found[0] == "Ref." && found[1].starts_with("error: "), "{found:?}");
    machine.upstream("up", &["b"]).write("skills/b/.env.example", "Example.").commit();
    app.ok("add ../up");
    assert_eq!(results(&app, "run b --model m", &[read(".env.example")]), ["Example."]);
}

#[test]
fn what_git_ignores_in_a_parent_projects_skill_is_withheld() {
    let root = Repo::project();
    root.write(".gitignore", "token").local("a", "A.");
    root.write(".sourcecraft/skills/a/token", "Secret.").write(".sourcecraft/skills/a/ref", "Ref.");
    let app = root.folder("web");
    app.write(CONFIG, "extends: {path: ..}");
    let found =
        results(&app, "run a --model m", &["ref", "token"].map(|path| ("read_file", json!({"path": path}))));
    assert!(found[0] == "Ref." && found[1].starts_with("error: "), "{found:?}");
}
