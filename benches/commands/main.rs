//! Times every command through the CLI, and the MCP server and the library, on generated projects.
//!
//! `cargo bench` prints the tables of docs/performance.md. Peak memory needs GNU `time`; peers are timed
//! where they are on the PATH.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, dead_code, unused_imports)]

#[path = "../tests/it/support/mod.rs"]
mod support;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use navyk::{Arguments, Options, Project, Reach};
use serde_json::json;
use support::{AI, CONFIG, Forge, Repo, skill};

const NAVYK: &str = env!("CARGO_BIN_EXE_navyk");
const SIZES: [usize; 3] = [10, 1_000, 10_000];
const TASK: &str = "review the release of service 7";

/// About `bytes` of made-up prose, the same for the same `seed`.
fn prose(seed: usize, bytes: usize) -> String {
    let syllables: Vec<&str> =
        "re view lease ser vice con fig de ploy test ing ment qui ry lo ba".split(' ').collect();
    let mut state = seed as u64;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize
    };
    (1..=bytes / 8)
        .map(|at| {
            (0..2 + next() % 2).map(|_| syllables[next() % 16]).collect::<String>()
                + if at % 18 == 0 { ".\n\n" } else { " " }
        })
        .collect()
}

fn project(skills: usize) -> Repo {
    let app = Repo::project();
    for number in 0..skills {
        let (name, about) = (format!("skill-{number}"), prose(number, 100));
        let head = format!("---\nname: {name}\ndescription: Helps to {about}for service {number}.\n---\n");
        app.local(&name, format!("{head}See [the guide](guide.md).\n\n{}", prose(number, 4500)));
        app.write(&format!(".sourcecraft/skills/{name}/guide.md"), prose(number, 200));
    }
    app.write(CONFIG, "agents: [claude]\n").write("hook.json", json!({"prompt": "~skill-7"}).to_string());
    app
}

/// The median of `work` in milliseconds, over as many runs as fit in a second. `prepare` is not timed.
fn median(prepare: impl Fn(), mut work: impl FnMut()) -> f64 {
    let (begun, mut times) = (Instant::now(), vec![]);
    while times.len() < 4 || (times.len() < 200 && begun.elapsed() < Duration::from_secs(1)) {
        prepare();
        let start = Instant::now();
        work();
        times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    times[1..].sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// A program's time and peak memory, or a dash if it is not installed.
fn measure(app: &Repo, line: &[&str], prepare: impl Fn()) -> String {
    // Left to search the PATH, the standard library starts a program in a slower way.
    let folders = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>();
    let Some(program) = folders.iter().map(|folder| folder.join(line[0])).find(|path| path.is_file()) else {
        return "-".to_owned();
    };
    let line = &[&[program.to_str().unwrap()], &line[1..]].concat()[..];
    let run = |line: &[&str]| {
        let input = std::fs::File::open(app.path.join("hook.json")).map_or(Stdio::null(), Stdio::from);
        app.program(line[0])
            .args(&line[1..])
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
    };
    // A peer that finds fault with the generated skills has still done its work.
    let time = median(&prepare, || assert!(run(line).unwrap().success() || line[0] != NAVYK, "{line:?}"));
    prepare();
    let report = app.top().join("peak");
    let _ = run(&[&["/usr/bin/time", "-f", "%M", "-o", report.to_str().unwrap()], line].concat());
    let peak = std::fs::read_to_string(report).ok().and_then(|text| text.lines().last()?.parse::<u64>().ok());
    format!("{time:.1} ms{}", peak.map(|kib| format!(", {} MB", kib.div_ceil(1024))).unwrap_or_default())
}

fn mcp(app: &Repo, method: &str, params: &serde_json::Value) -> String {
    let mut server = app.command(&["mcp"]).spawn().unwrap();
    let (mut input, mut output) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut params = params.clone();
    params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let mut id = 0;
    let ask = || {
        id += 1;
        input
            .write_all(
                format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
                    .as_bytes(),
            )
            .unwrap();
        assert!(output.next().unwrap().unwrap().contains("\"result\""));
    };
    let time = median(|| {}, ask);
    drop(input);
    server.wait().unwrap();
    format!("{time:.2} ms")
}

fn local_skills() {
    let apps = SIZES.map(project);
    println!("| Local skills | 10 | 1,000 | 10,000 |\n|---|---|---|---|");
    let row = |label: &str, cell: &dyn Fn(&Repo) -> String| {
        println!("| {label} | {} |", apps.each_ref().map(cell).join(" | "))
    };
    for line in [
        "run skill-7",
        "run review",
        "hook",
        "show skill-7",
        "list",
        "lint",
        "detect",
        "prompt",
        "budget",
        "fleet .",
        "sync",
        "sync --check",
        "set skill-7 --instructions Brief.",
    ] {
        row(&format!("`{line}`"), &|app| {
            measure(app, &[vec![NAVYK], line.split(' ').collect()].concat(), || {})
        });
    }
    row("`match TEXT`", &|app| measure(app, &[NAVYK, "match", TASK], || {}));
    row("`sync`, into an empty folder", &|app| measure(app, &[NAVYK, "sync"], || app.delete(".claude")));
    row("MCP `render_skill`", &|app| {
        mcp(app, "tools/call", &json!({"name": "render_skill", "arguments": {"name": "skill-7"}}))
    });
    row("MCP `find_skills`", &|app| {
        mcp(app, "tools/call", &json!({"name": "find_skills", "arguments": {"task": TASK}}))
    });
    row("MCP `prompts/list`", &|app| mcp(app, "prompts/list", &json!({})));
    let library = |app: &Repo, work: &dyn Fn(&Project)| {
        format!(
            "{:.2} ms",
            median(|| {}, || work(&Project::open(&app.path, Options::from_env().unwrap()).unwrap()))
        )
    };
    row("library: open and `render`", &|app| {
        library(app, &|project| drop(project.render("skill-7", &Arguments::default()).unwrap()))
    });
    row("library: open and `resolve`", &|app| {
        library(app, &|project| drop(project.resolve(Reach::Available).unwrap()))
    });
    for line in [
        "cat .sourcecraft/skills/skill-7/SKILL.md",
        "agent-skills list .sourcecraft/skills",
        "agent-skills list .sourcecraft/skills --check",
        "agnix .sourcecraft/skills",
    ] {
        let label = line.split(' ').filter(|word| !word.starts_with('.')).collect::<Vec<_>>().join(" ");
        row(&format!("for comparison: `{label}`"), &|app| {
            measure(app, &line.split(' ').collect::<Vec<_>>(), || {})
        });
    }
}

fn imports() {
    let (machine, counts) = (Repo::project(), [1, 30]);
    let forge = Forge::serve(&machine);
    for number in 0..30 {
        let name = format!("skill-{number}");
        machine
            .upstream(&format!("up{number}"), &[])
            .write(&format!("{name}/SKILL.md"), skill(&name, &prose(number, 4500)))
            .commit();
    }
    let apps = counts.map(|count| {
        let app = machine.beside(&format!("app{count}"));
        let entries: String = (0..count)
            .map(|number| {
                format!("- source: {{repo: '{}', path: skill-{number}}}\n", forge.url(&format!("up{number}")))
            })
            .collect();
        app.write(AI, format!("skills:\n{entries}")).write(CONFIG, "agents: [claude]\n").ok("sync");
        app
    });
    forge.state().latency = Duration::from_millis(50);
    println!("\n| Imports, 50 ms added to each request | 1 repository | 30 repositories |\n|---|---|---|");
    let row = |label: &str, line: &[&str], prepare: &dyn Fn(&Repo)| {
        println!(
            "| {label} | {} |",
            apps.each_ref().map(|app| measure(app, &[&[NAVYK], line].concat(), || prepare(app))).join(" | ")
        );
    };
    row("`sync --locked`, cold cache", &["sync", "--locked"], &|app| app.drop_cache());
    row("`sync --locked`, warm cache, into an empty folder", &["sync", "--locked"], &|app| {
        app.delete(".claude")
    });
    row("`sync`, nothing to do", &["sync"], &|_| {});
    row("`list`", &["list"], &|_| {});
    row("`update --check`", &["update", "--check"], &|_| {});
    let url = forge.url("up0");
    row("`remove`", &["remove", "skill-0"], &|app| drop(app.ok(&format!("add {url}"))));
    row("`add`, one more", &["add", &url], &|app| drop(app.navyk("remove skill-0")));
}

fn main() {
    local_skills();
    imports();
}
