//! `navyk search`, with a loopback stand-in for the public index.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::support::*;

/// The same project with an index that has `answer` write each reply, and the targets that it is asked for.
fn with_index(app: &Repo, answer: impl Fn(&mut TcpStream) + Send + 'static) -> (Repo, Receiver<String>) {
    let (listener, (sender, asked)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let host = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = sender.send(Request::read(&stream).unwrap().target);
            answer(&mut stream);
        }
    });
    (app.with_env("SKILLS_API_URL", &host), asked)
}

fn reply(status: u16, body: impl ToString) -> impl Fn(&mut TcpStream) + Send + 'static {
    let text =
        format!("HTTP/1.1 {status} X\r\nLocation: /moved\r\nConnection: close\r\n\r\n{}", body.to_string());
    move |stream| drop(stream.write_all(text.as_bytes()))
}

fn commands(found: &Value) -> Vec<&str> {
    column(&found["skills"], "command")
}

fn import(repo: &str, name: &str) -> String {
    format!("- source: {{repo: '{repo}', path: skills/{name}}}\n")
}

#[test]
fn the_catalog_and_the_sources_in_use_are_ranked_and_each_command_works() {
    on_each_transport(&["docker-lint", "docker-tidy", "other"], |app, upstream, address| {
        upstream.git(&["branch", "v1"]);
        app.ok(&format!("add {address} --skill docker-lint --ref v1"));
        let before = app.files();
        let text = app.ok("search docker");
        assert!(app.files() == before && !text.contains("other"), "{text}");
        let row = |name: &str| text.lines().find(|line| line.starts_with(name)).unwrap();
        assert!(row("docker-lint").contains("(present)") && !row("docker-tidy").contains("(present)"));
        assert!(row("docker-skills").ends_with("  navyk add docker-skills"));
        let command = format!("add {address} --skill docker-tidy --ref v1");
        assert!(row("docker-tidy").ends_with(&format!("  navyk {command}")), "{text}");

        app.ok(&command);
        app.ok("add docker-skills");
        for name in ["docker-tidy", "docker-skills"] {
            let best = &app.json(&format!("search {name} --limit 1"))["skills"];
            assert_eq!((column(best, "name"), &best[0]["is_present"]), (vec![name], &json!(true)));
        }
    });
}

#[test]
#[cfg(unix)]
fn one_source_can_be_searched_and_a_shell_reads_its_commands_as_they_are_meant() {
    let app = Repo::project();
    let upstream = app.upstream("it's $(up)", &["docker-one", "deep/docker-one", "-docker"]);
    upstream
        .write("a;b/docker-two/SKILL.md", skill("docker-two", ""))
        .write("c/docker-two/SKILL.md", skill("docker-two", "Other."))
        .commit();
    let found = app.args(&["search", "docker", "--in", "../it's $(up)", "--json"]).exits(0).out;
    let found: Value = serde_json::from_str(&found).unwrap();
    let words = |command: &str| {
        let script = format!("navyk() {{ printf '%s|' \"$@\"; }}; {command}");
        String::from_utf8(app.program("sh").args(["-c", &script]).output().unwrap().stdout).unwrap()
    };
    let mut read: Vec<String> = commands(&found).into_iter().map(words).collect();
    read.sort();
    let choices = ["--path|a;b/docker-two", "--path|c/docker-two", "--skill=-docker", "--skill|docker-one"];
    assert_eq!(read, choices.map(|choice| format!("add|../it's $(up)|{choice}|")));
    app.refuses("search docker --in nonsense", 2);
}

#[test]
fn a_source_that_cannot_be_asked_hides_no_other() {
    let app = Repo::project();
    let (_upstream, forge) = (app.upstream("up", &["docker-tidy"]), Forge::serve(&app));
    app.write(AI, format!("skills:\n{}{}", import(&forge.url("gone"), "a"), import(&forge.url("up"), "a")));
    app.refuses("search docker", 3)
        .prints(&["docker-tidy", "docker-skills"])
        .says(&["cannot search", "gone"]);

    let found = app.refuses("search docker --offline --json", 3).says(&["the results lack 2 sources"]);
    let found: Value = serde_json::from_str(&found.out).unwrap();
    assert_eq!(column(&found["failures"], "source"), [forge.url("gone"), forge.url("up")]);
    assert!(commands(&found).contains(&"navyk add docker-skills"));
}

#[test]
#[cfg(unix)]
fn a_clones_files_gain_no_trust_and_keep_to_allow() {
    let app = Repo::project().with_env("NAVYK_TRUST", "");
    let (private, public) =
        (app.upstream("private", &["docker-secret"]), app.upstream("pack", &["docker-open"]));
    app.mirror("https://git.sourcecraft.dev/acme/pack.git", public.path.to_str().unwrap());
    app.write(AI, format!("skills:\n{}{}", import("../private", "a"), import("acme/pack", "b")));
    for place in ["acme/pack", "https:/git.sourcecraft.dev/acme/pack.git"] {
        app.link(place, private.path.join("skills/docker-secret"));
    }
    let run = app.refuses("search docker", 3).says(&["navyk trust ../private"]).prints(&["docker-open"]);
    assert!(!run.out.contains("secret"));

    app.ok("trust ../private");
    app.navyk("search docker").exits(0).prints(&["navyk add ../private --skill docker-secret"]);
    app.folder("sub").navyk("search docker").exits(0).prints(&[private.path.to_str().unwrap()]);
    let run = app.with_env("NAVYK_ALLOW", "acme").refuses("search docker", 3).prints(&["docker-open"]);
    assert!(!run.out.contains("secret"));
}

#[test]
fn the_public_index_is_asked_only_on_request() {
    let rows = json!({"skills": [
        {"id": "x", "name": "docker-pro", "source": "acme/skills", "installs": 1200},
        {"name": "Docker Basics", "source": "other/pack"},
    ]});
    let (app, asked) = with_index(&Repo::project(), reply(200, rows));
    app.ok("search docker");
    app.refuses("search docker --public --offline", 3).prints(&["docker-skills"]).says(&["offline"]);
    assert!(asked.try_recv().is_err());

    app.navyk("search docker a&b --public").exits(0).prints(&[
        "navyk add docker-skills\n",
        "installs: 1200",
        "navyk add github:acme/skills --skill docker-pro\n",
        "navyk add github:other/pack --skill 'Docker Basics'\n",
    ]);
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), ["/api/search?q=docker+a%26b&limit=10"]);
    let allowed = app.with_env("NAVYK_ALLOW", "github:acme").json("search zzz --public");
    assert_eq!(commands(&allowed), ["navyk add github:acme/skills --skill docker-pro"]);

    let (app, _) = with_index(&app, reply(200, json!({"skills": []})));
    assert_eq!(app.navyk("search zzz --public").exits(0).says(&["no skill matches"]).out, "");
}

#[test]
fn an_index_that_fails_is_reported_beside_the_other_rows() {
    let fails = |(app, _): (Repo, _), phrase: &str| {
        let run = app.refuses("search docker --public", 3).prints(&["navyk add docker-skills"]);
        run.says(&["cannot search the public index", phrase]);
    };
    let app = Repo::project();
    fails(with_index(&app, reply(429, "slow down")), "429 Too Many Requests");
    fails(with_index(&app, reply(302, "")), "302 Found");
    for body in ["<html>", r#"{"results": []}"#, r#"{"skills": [{"title": "a", "repo": "b/c"}]}"#] {
        fails(with_index(&app, reply(200, body)), "a form that this navyk does not know");
    }
    fails(with_index(&app, reply(200, " ".repeat(2 << 20))), "over the limit of 1 MiB");

    let app = app.with_env("NAVYK_GIT_TIMEOUT", "1");
    fails(with_index(&app, |stream| drop(stream.read(&mut [0]))), "did not answer within 1 s");
    let drip = |stream: &mut TcpStream| {
        reply(200, "")(stream);
        while stream.write_all(b" ").is_ok() {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    };
    fails(with_index(&app, drip), "did not answer within 1 s");
}

#[test]
fn the_rows_of_the_index_stay_text() {
    let sources = ["../..", "a/..", "a/b; id", "-a/b", "a/b/c", "https://host/a", "a/b\n", ""];
    let names = ["\u{1b}[2Jx", "a\nb", "--all", "\u{202e}x", "", &"x".repeat(500), "$(id); `id`"];
    let mut rows = sources.map(|source| json!({"name": "x", "source": source})).to_vec();
    rows.extend(names.map(|name| json!({"name": name, "source": "a/b"})));
    rows.extend([json!(7), json!({"name": "x", "source": "a/b", "installs": "\u{1b}[2J"})]);
    let (app, _) = with_index(&Repo::project(), reply(200, json!({"skills": rows})));
    assert_eq!(
        app.ok("search zzz --public"),
        "$(id); `id`  public index  navyk add github:a/b --skill '$(id); `id`'\n"
    );
}
