//! The same projects through the MCP server and the library.

use std::io::{BufRead, BufReader, Write};

use navyk::{Arguments, Options, Project, Reach};
use serde_json::{Value, json};

use crate::measure::{medians, milliseconds, row, timed};
use crate::support::Repo;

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
                let answer = answers.next().unwrap().unwrap();
                assert!(answer.contains("\"result\"") && !answer.contains("\"isError\":true"), "{answer}");
            })
        };
        let time = medians(1, ask)[0];
        server.wait().unwrap();
        milliseconds(time)
    };
    row(&format!("MCP `{label}`"), apps.iter().map(cell));
}

fn library(method: &str, apps: &[Repo], work: impl Fn(&Project)) {
    let time = |app: &Repo| {
        let mut options = Options::from_env().unwrap();
        (options.cache, options.settings) = (Some(app.cache()), None);
        timed(|| work(&Project::open(&app.path, options).unwrap()))
    };
    row(
        &format!("library `open` and `{method}`"),
        apps.iter().map(|app| milliseconds(medians(1, |_| time(app))[0])),
    );
}

pub fn rows(apps: &[Repo]) {
    for (tool, arguments) in [
        ("render_skill", json!({"name": "skill-7"})),
        ("find_skills", json!({"task": "review the release"})),
        ("read_skill_file", json!({"name": "skill-7", "path": "0.md"})),
    ] {
        mcp(tool, apps, "tools/call", json!({"name": tool, "arguments": arguments}));
    }
    mcp("prompts/list", apps, "prompts/list", json!({}));
    library("render", apps, |project| drop(project.render("skill-7", &Arguments::default()).unwrap()));
    library("resolve", apps, |project| drop(project.resolve(Reach::Available).unwrap()));
    library("lint", apps, |project| drop(project.lint().unwrap()));
}
