//! `navyk test`, and the tests that `add` and `update` run.

#[cfg(unix)]
mod agents;
mod endpoint;
mod models;
mod offline;
mod updates;

use serde_json::Value;

use crate::support::*;

const CASES: &str = ".sourcecraft/tests/notes.yaml";

fn described(name: &str, description: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\n{body}\n")
}

fn notes(body: &str) -> String {
    described("notes", "Writes the zebra bulletin.", body)
}

/// The JSON of a command that ends with `code` and leaves the project as it was.
#[track_caller]
fn report(app: &Repo, line: &str, code: i32) -> Value {
    serde_json::from_str(&app.refuses(&format!("{line} --json"), code).out).unwrap()
}

fn statuses(report: &Value) -> Vec<&str> {
    column(&report["cases"], "status")
}
