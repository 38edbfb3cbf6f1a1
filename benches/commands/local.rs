//! Projects of many local skills, through the command, the MCP server and the library.

use std::io::{BufRead, BufReader, Write};

use navyk::{Arguments, Options, Project, Reach};
use serde_json::{Value, json};

use crate::generate;
use crate::measure::{command, commands, heading, medians, milliseconds, row, timed};
use crate::support::{CONFIG, Repo};

const SKILLS: &str = ".sourcecraft/skills";

pub fn project(skills: usize) -> Repo {
    let app = Repo::project();
    generate::skills(&app, SKILLS, skills, 1, 200);
    app
}

/// One call to a server that is running.
fn mcp(label: &str, apps: &[Repo], method: &str, mut params: Value) {
    params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let cell = |app: &Repo| {
        let mut server = app.command(&["mcp"]).spawn().unwrap();
        let (mut answers, mut id) = (BufReader::new(server.stdout.take().unwrap()).lines(), 0);
        let ask = |_| {
            id += 1;
            let request =
                format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
            timed(|| {
                server.stdin.as_ref().unwrap().write_all(request.as_bytes()).unwrap();
                assert!(answers.next().unwrap().unwrap().contains("\"result\""));
            })
        };
        let time = medians(1, ask)[0];
        server.wait().unwrap();
        milliseconds(time)
    };
    row(&format!("MCP `{label}`"), apps.iter().map(cell));
}

fn library(method: &str, apps: &[Repo], work: impl Fn(&Project)) {
    let time = |app: &Repo| timed(|| work(&Project::open(&app.path, Options::from_env().unwrap()).unwrap()));
    row(
        &format!("library `open` and `{method}`"),
        apps.iter().map(|app| milliseconds(medians(1, |_| time(app))[0])),
    );
}

/// Gives each of the first 1,000 skills a routing case, made of the words of its description.
fn routing_cases(app: &Repo, skills: usize) {
    for number in 0..skills.min(1_000) {
        let query = format!("{}for service {number}", generate::prose(number, 60));
        app.write(
            &format!(".sourcecraft/tests/skill-{number}.yaml"),
            format!("routing: [{{query: {query}}}]"),
        );
    }
}

pub fn run() {
    let sizes = [10, 1_000, 10_000];
    let apps = sizes.map(project);
    for app in &apps {
        app.write(CONFIG, "agents: [claude]\n").write("hook.json", json!({"prompt": "~skill-7"}).to_string());
    }
    heading(&["Local skills", "10", "1,000", "10,000"]);
    commands(
        &apps,
        &["run skill-7", "hook", "show skill-7", "run review", "list", "lint", "match review+the+release"],
    );
    commands(
        &apps,
        &[
            "detect",
            "prompt",
            "budget",
            "fleet .",
            "sync",
            "sync --check",
            "set skill-7 --instructions Brief.",
        ],
    );
    command("`sync` into an empty folder", &apps, |_| "sync".to_owned(), |app| app.delete(".claude"));
    let one_file = |app: &Repo| {
        let _ = std::fs::remove_dir_all(app.path.join(SKILLS).join("extra"));
        app.write(&format!("{SKILLS}/extra.md"), "# extra\n\nText.\n");
    };
    command("`convert`", &apps, |_| "convert extra".to_owned(), one_file);
    command("`new`", &apps, |_| "new extra".to_owned(), |app| app.delete(&format!("{SKILLS}/extra")));
    commands(&apps, &["init", "cache prune", "schema", "completions bash", "man"]);
    for (tool, arguments) in
        [("render_skill", json!({"name": "skill-7"})), ("find_skills", json!({"task": "review the release"}))]
    {
        mcp(tool, &apps, "tools/call", json!({"name": tool, "arguments": arguments}));
    }
    mcp("prompts/list", &apps, "prompts/list", json!({}));
    library("render", &apps, |project| drop(project.render("skill-7", &Arguments::default()).unwrap()));
    library("resolve", &apps, |project| drop(project.resolve(Reach::Available).unwrap()));
    library("lint", &apps, |project| drop(project.lint().unwrap()));
    apps.iter().zip(sizes).for_each(|(app, skills)| routing_cases(app, skills));
    command("`test`, a routing case for each of up to 1,000 skills", &apps, |_| "test".to_owned(), |_| {});
    commands(&apps, &["test skill-7"]);
}
