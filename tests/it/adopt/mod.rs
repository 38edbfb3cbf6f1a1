//! `adopt`, on folders and locks as the other managers write them. `peers.rs` runs those managers themselves.

mod fetching;
mod guards;
mod peers;
mod pins;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

const STRICT: &str = "sync --locked --check --strict";
const NPX: &str = "skills-lock.json";
const GITHUB: &str = "https://github.com/acme/pack.git";

/// A text in which each version has changed another line.
fn text(name: &str, version: usize) -> String {
    let line = |at| format!("Step {at} of {name} is {}.", if at < version { "new" } else { "old" });
    skill(name, &(0..8).map(line).collect::<Vec<_>>().join("\n"))
}

/// `github:acme/pack` with five versions of the skills `a`, `b` and `c`, and the commit of each.
fn pack(app: &Repo) -> (Repo, Vec<String>) {
    let upstream = app.upstream("up", &[]);
    for address in [GITHUB, "https://github.com/acme/pack"] {
        app.mirror(address, upstream.path.to_str().unwrap());
    }
    let publish = |version| {
        for name in ["a", "b", "c"] {
            upstream.write(&format!("skills/{name}/SKILL.md"), text(name, version));
            upstream.write(&format!("skills/{name}/notes/more.md"), format!("More on {name}.\n"));
        }
        upstream.commit()
    };
    let commits = (0..5).map(publish).collect();
    (upstream, commits)
}

fn files(name: &str, version: usize) -> BTreeMap<&'static str, String> {
    [("SKILL.md", text(name, version)), ("notes/more.md", format!("More on {name}.\n"))].into()
}

fn put(app: &Repo, folder: &str, name: &str, version: usize) {
    for (path, text) in files(name, version) {
        app.write(&format!("{folder}/{name}/{path}"), text);
    }
}

fn entry(name: &str, version: usize) -> Value {
    let hashed: String =
        files(name, version).iter().map(|(path, text)| format!("{path}\0{}\0{text}", text.len())).collect();
    let (path, hash) = (format!("skills/{name}/SKILL.md"), hex::encode(Sha256::digest(hashed)));
    json!({"source": "acme/pack", "sourceType": "github", "skillPath": path, "computedHash": hash})
}

fn write_lock(app: &Repo, skills: Value) {
    app.write(NPX, json!({"version": 2, "skills": skills}).to_string());
}

/// Installs each skill in its version, as `npx skills` does for Codex.
fn install(app: &Repo, skills: &[(&str, usize)]) {
    skills.iter().for_each(|&(name, version)| put(app, ".agents/skills", name, version));
    write_lock(app, skills.iter().map(|&(name, version)| (name, entry(name, version))).collect());
}

fn append(app: &Repo, path: &str, line: &str) {
    app.write(path, app.read(path) + line);
}

fn commit_of<'a>(adopted: &'a Value, name: &str) -> Option<&'a str> {
    adopted["skills"].as_array().unwrap().iter().find(|skill| skill["name"] == name).unwrap()["commit"]
        .as_str()
}
