//! What `schema` prints, in a real validator, against what `lint` says of the same file.

use serde_json::{Value, json};

use crate::support::*;

/// Each form is a file's text, what an editor reads it as, and whether it is right.
fn assert_agreement(file: &str, path: &str, forms: &[(&str, Value, bool)]) {
    let app = Repo::project();
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler
        .add_resource("urn:navyk", serde_json::from_str(&app.ok(&format!("schema {file}"))).unwrap())
        .unwrap();
    let schema = compiler.compile("urn:navyk", &mut schemas).unwrap();
    for (text, value, is_right) in forms {
        assert_eq!(schemas.validate(value, schema).is_ok(), *is_right, "the schema on `{text}`");
        let lint = app.write(path, text).navyk("lint --offline");
        assert_eq!(lint.code, Some(if *is_right { 0 } else { 1 }), "lint on `{text}`: {}", lint.out);
    }
}

#[test]
fn the_schema_and_lint_agree_on_navyk_yaml() {
    assert_agreement(
        "navyk",
        CONFIG,
        &[
            ("", json!(null), true),
            ("agents: claude", json!({"agents": "claude"}), true),
            ("agents:\nroutes:\nlint:", json!({"agents": null, "routes": null, "lint": null}), true),
            ("allow: acme", json!({"allow": "acme"}), true),
            ("allow: [~]", json!({"allow": [null]}), false),
            ("allow: ['']", json!({"allow": [""]}), false),
            ("budget: '8000'", json!({"budget": "8000"}), true),
            ("budget: 8000.0", json!({"budget": 8000.0}), true),
            ("budget: 0x2000", json!({"budget": 8192}), true),
            ("budget: 0o20000", json!({"budget": 8192}), true),
            ("budget: 99999999", json!({"budget": 99_999_999}), false),
            ("include: pytest", json!({"include": "pytest"}), true),
            ("include: [~]", json!({"include": [null]}), false),
            ("overrides: {ask: {enabled: no}}", json!({"overrides": {"ask": {"enabled": "no"}}}), true),
            ("overrides: {ask: }", json!({"overrides": {"ask": null}}), true),
            ("routes: {r: {steps: ask}}", json!({"routes": {"r": {"steps": "ask"}}}), true),
            ("routes: {r: {steps: []}}", json!({"routes": {"r": {"steps": []}}}), false),
            ("extends: {repo: skills}", json!({"extends": {"repo": "skills"}}), false),
            ("lint: {secret: off}", json!({"lint": {"secret": "off"}}), true),
            ("lint: {secret: False}", json!({"lint": {"secret": false}}), true),
        ],
    );
}

#[test]
fn the_schema_and_lint_agree_on_ai_yaml() {
    let entry = |source: Value| json!({"skills": [{"source": source}]});
    let ask = json!({"source": {"name": "ask"}});
    assert_agreement(
        "ai",
        AI,
        &[
            ("skills:", json!({"skills": null}), true),
            ("skills: [{source: {name: ask}}]", json!({"skills": [ask]}), true),
            ("skills: [{source: {name: ask}}, {source: {name: ask}}]", json!({"skills": [ask, ask]}), false),
            ("skills: [{source: {name: a/b}}]", entry(json!({"name": "a/b"})), false),
            ("skills: [{source: {path: ''}}]", entry(json!({"path": ""})), false),
            ("skills: [{source: {path: ../a}}]", entry(json!({"path": "../a"})), false),
            ("skills: [{source: {repo: a, path: p}}]", entry(json!({"repo": "a", "path": "p"})), false),
            (
                "skills: [{source: {repo: a/b, path: p, ref: v1}}]",
                entry(json!({"repo": "a/b", "path": "p", "ref": "v1"})),
                true,
            ),
            (
                "skills: [{source: {repo: a/b, path: p, ref: ^1}}]",
                entry(json!({"repo": "a/b", "path": "p", "ref": "^1"})),
                false,
            ),
        ],
    );
}

#[test]
fn lint_notes_what_only_sourcecrafts_format_forbids() {
    for entry in [
        "{source: {repo: a/b, path: p, ref: 1.10}}",
        "{source: {repo: a/b, path: 2024}}",
        "{source: {name: ask, path: }}",
        "{source: {name: ask}, settings: {instructions: 5}}",
        "{source: {name: ask}, settings: {instructions: }}",
        "{source: {name: review}, settings: {inputs: {focus: }}}",
    ] {
        let app = Repo::project();
        app.write(AI, format!("skills: [{entry}]"));
        app.navyk("lint --offline --notes").exits(0).prints(&["note[unquoted-input]"]);
    }
}
