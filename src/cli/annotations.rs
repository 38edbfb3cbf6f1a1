//! Diagnostics for code hosts: SARIF, and GitHub's workflow commands.

use std::path::Path;

use percent_encoding::utf8_percent_encode;
use serde_json::{Value, json};

use crate::common::{Diagnostic, Rule, Severity, escape, words};
use crate::project::Project;

/// The characters that GitHub takes of a rule's description.
const DESCRIPTION: usize = 1024;

/// Hosts want paths from the repository's root, which may lie above the project's.
fn hosted_path(found: &Diagnostic, project: &Project) -> String {
    let (path, root) = (&found.location.file.path, &project.disk.root);
    match root
        .ancestor(|folder| folder.join(".git").exists())
        .and_then(|top| top.relative(&root.path().join(path)))
    {
        Some(from_top) if Path::new(path).is_relative() => from_top.to_string(),
        _ => path.clone(),
    }
}

fn text(found: &Diagnostic) -> String {
    found.help.iter().fold(found.summary(), |text, help| format!("{text}; {help}"))
}

/// In a SARIF message, square brackets would make a link, and single braces a placeholder.
fn sarif_message(text: &str) -> String {
    text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

pub fn sarif<'a>(all: impl Iterator<Item = &'a Diagnostic>, project: &Project) -> Value {
    let rule = |rule: &Rule| {
        let explanation = rule.explanation();
        let summary = explanation.split("\n\n").next().unwrap_or_default();
        json!({
            "id": rule.id(),
            "shortDescription": {"text": words::brief(summary, DESCRIPTION)},
            "fullDescription": {"text": words::brief(&explanation, DESCRIPTION)},
            "help": {"text": explanation, "markdown": explanation},
            "defaultConfiguration": {"level": rule.severity()},
        })
    };
    let result = |found: &Diagnostic| {
        let (place, path) = (&found.location, hosted_path(found, project));
        let ((line, column), (end_line, end_column)) =
            (place.position(), place.file.position(place.span.end));
        let scheme = if path.starts_with('/') { "file://" } else { "" };
        let uri = format!("{scheme}{}", utf8_percent_encode(&path, escape::URI_PATH));
        json!({
            "ruleId": found.rule.id(),
            "level": found.severity,
            "message": {"text": sarif_message(&text(found))},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri},
                "region": {"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column},
            }}],
        })
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "navyk", "version": env!("CARGO_PKG_VERSION"), "rules": Rule::ALL.iter().map(rule).collect::<Vec<_>>()}},
            "columnKind": "unicodeCodePoints",
            "results": all.map(result).collect::<Vec<_>>(),
        }],
    })
}

pub fn github<'a>(all: impl Iterator<Item = &'a Diagnostic>, project: &Project) -> String {
    let data = |text: &str| escape::line(text).replace('%', "%25");
    let command = |found: &Diagnostic| {
        let level = if found.severity == Severity::Note { "notice" } else { found.severity.word() };
        let file = data(&hosted_path(found, project)).replace(':', "%3A").replace(',', "%2C");
        let (line, column) = found.location.position();
        let (title, text) = (found.rule.id(), data(&text(found)));
        format!("::{level} file={file},line={line},col={column},title={title}::{text}\n")
    };
    all.map(command).collect()
}
