//! `adopt` of 50 skills from a long history, against `add --all` from the same repository.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Map, json};
use sha2::{Digest, Sha256};

use crate::generate;
use crate::measure::{Job, NAVYK, heading, medians, milliseconds, row};
use crate::support::{CONFIG, Forge, Repo, skill};

const SKILLS: usize = 50;
const COMMITS: usize = 1000;

fn text(number: usize, version: usize) -> String {
    skill(&format!("skill-{number}"), &format!("{}\nVersion {version}.", generate::prose(number, 4500)))
}

/// Each commit changes one skill.
fn publish(upstream: &Repo) {
    let mut git = upstream
        .program("git")
        .args(["fast-import", "--quiet", "--force"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    for at in 0..COMMITS {
        let (number, input) = (at % SKILLS, git.stdin.as_mut().unwrap());
        let text = text(number, at / SKILLS);
        write!(input, "commit refs/heads/main\ncommitter a <a@example.test> {at} +0000\ndata 0\n").unwrap();
        write!(input, "M 644 inline skills/skill-{number}/SKILL.md\ndata {}\n{text}\n", text.len()).unwrap();
    }
    assert!(git.wait().unwrap().success());
    upstream.git(&["repack", "-adfq"]);
}

type Edit = fn(String) -> String;
const AT_THE_END: Edit = |text| text + "Ours.\n";
/// The worst case: no guess undoes two edits, and nothing in these texts tells an old version from a new one.
const INSIDE: Edit = |text| text.replacen("\n\n", "\n\nOurs.\n\n", 2);

/// Installs versions of every age as `npx skills` does, and edits the first few.
fn install(app: &Repo, url: &str, (edited, edit): (usize, Edit)) {
    let mut skills = Map::new();
    for number in 0..SKILLS {
        let (name, text) = (format!("skill-{number}"), text(number, number * 7 % (COMMITS / SKILLS)));
        let hash = hex::encode(Sha256::digest(format!("SKILL.md\0{}\0{text}", text.len())));
        let path = format!("skills/{name}/SKILL.md");
        app.write(&format!(".agents/{path}"), if number < edited { edit(text) } else { text });
        skills.insert(
            name,
            json!({"source": url, "sourceType": "git", "skillPath": path, "computedHash": hash}),
        );
    }
    app.write("skills-lock.json", json!({"version": 2, "skills": skills}).to_string());
}

pub fn run() {
    let app = Repo::project();
    publish(&app.upstream("up", &[]));
    let forge = Forge::serve(&app);
    let url = forge.url("up");
    let add = format!("add {url} --all");
    let cases = [
        ("`add --all`", &*add, None),
        ("`adopt`", "adopt", Some((0, AT_THE_END))),
        ("`adopt`, 5 edited at the end", "adopt", Some((5, AT_THE_END))),
        ("`adopt`, all edited at the end", "adopt", Some((SKILLS, AT_THE_END))),
        ("`adopt`, all edited in two places", "adopt", Some((SKILLS, INSIDE))),
    ];
    let mut sent = [0; 5];
    let times = medians(cases.len(), |at| {
        let (_, line, edited) = cases[at];
        generate::clear(&app, &[".sourcecraft", ".agents", "skills-lock.json", "../cache"]);
        app.write(CONFIG, "agents: [codex]\n");
        edited.iter().for_each(|&edited| install(&app, &url, edited));
        forge.state().bytes_sent = 0;
        let time = Job::new(&app, NAVYK, line).unwrap().time();
        assert_eq!(app.read(crate::support::LOCK).matches("commit:").count(), SKILLS);
        sent[at] = forge.state().bytes_sent;
        time
    });
    heading(&["50 skills, 1,000 commits, cold cache", "Time", "Against `add --all`", "Downloaded"]);
    for (at, (label, ..)) in cases.iter().enumerate() {
        row(
            label,
            [
                milliseconds(times[at]),
                format!("{:.1}", times[at] / times[0]),
                format!("{} kB", sent[at] / 1000),
            ],
        );
    }
}
