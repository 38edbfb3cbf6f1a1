//! Cases without a model: their formats, routing, rendering and reports.

use serde_json::json;

use super::*;

const EVALS: &str = ".sourcecraft/skills/notes/evals/evals.json";

#[test]
fn each_kind_of_case_passes_fails_or_is_skipped() {
    let app = Repo::project();
    app.local(
        "notes",
        typed("notes", "{v: {type: number}}", "Bulletin {{ v }}.").replace("The notes", "Zebra"),
    );
    app.refuses("test", 2).says(&["no skill has any cases", ".sourcecraft/tests/NAME.yaml"]);
    app.write(
        CASES,
        "routing:
  - {query: about the zebra}
  - {query: fix this bug, should_trigger: false}
  - {query: commit it}
  - {query: zebra, should_trigger: false}
render:
  - {inputs: {v: 2.1}, contains: [Bulletin 2.1], not_contains: TODO, regex: '^B'}
  - {inputs: {v: 2}, contains: [upgrade]}
  - {inputs: {v: two}, contains: [Bulletin]}
evals:
  - {prompt: Write it., assertions: [It is short.]}
",
    );
    let found = report(&app, "test", 1);
    assert_eq!(
        statuses(&found),
        ["passed", "passed", "failed", "failed", "passed", "failed", "failed", "skipped"]
    );
    assert_eq!(
        (&found["cases"][2]["taken_by"], &found["cases"][7]["kind"]),
        (&json!("commit"), &json!("eval"))
    );
    let said = [
        "8 cases: 3 passed, 4 failed, 1 skipped",
        "`commit` took it",
        "notes.yaml:4",
        "lacks \"upgrade\"",
        "proxy",
    ];
    app.refuses("test notes", 1).prints(&said);
    app.refuses("test review", 2).says(&["`review` has no cases"]);
    app.refuses("test note", 2).says(&["`notes`"]);
    app.refuses("test --runs 2", 2);
}

#[test]
fn the_public_formats_load_however_they_were_saved() {
    let evals = "{\n\t\"skill_name\": \"notes\", \"evals\": [
\t\t{\"id\": 1, \"prompt\": \"A \\ud83e\\udd93 in a\\/b\", \"expected_output\": \"Stripes.\", \"files\": []},
\t\t{\"prompt\": \"B\", \"files\": [\"evals/files\"], \"expectations\": [\"Short.\", {\"text\": \"Kind.\"}]},
\t\t{\"prompt\": \"C\", \"assertions\": [{\"type\": \"not_contains\", \"value\": \"x\"}], \"command\": \"ls\"}]}";
    let triggers =
        r#"[{"query":"zebra","should_trigger":true},{"prompt":"commit it","should_trigger":false}]"#;
    let savers: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in savers {
        let app = Repo::project();
        let up = app.upstream("up", &[]);
        up.write("notes/SKILL.md", notes("Text.")).write("notes/evals/evals.json", save(evals));
        up.write("notes/evals/trigger_eval.json", save(triggers)).write("notes/evals/files/a.txt", "A.");
        up.write("notes/evals/trigger_results.json", "{").commit();
        app.ok("add ../up");
        let found = report(&app, "test", 0);
        assert_eq!(statuses(&found), ["passed", "passed", "skipped", "skipped", "skipped"]);
        assert_eq!(found["cases"][2]["name"], "A 🦓 in a/b");
    }
}

#[test]
fn a_broken_case_is_located_by_test_and_lint_and_the_rest_still_run() {
    for (path, text, said) in [
        (
            CASES,
            "routing:\n  - {query: a, should_triger: false}",
            &["notes.yaml:2:16", "`should_trigger`"][..],
        ),
        (
            CASES,
            "evals:\n  - {prompt: a, assertions: [{regex: '('}]}",
            &["notes.yaml:2:38", "invalid pattern"],
        ),
        (CASES, "evals:\n  - {prompt: a, assertions: [{command: ls}]}", &["unknown key `command`"]),
        (CASES, "evals:\n  - {prompt: a, files: [../ai.yaml], assertions: b}", &["leads out of"]),
        (CASES, "evals:\n  - {prompt: a, files: [.env], assertions: b}", &["no file `.env`"]),
        (CASES, "render:\n  - {contains: ''}", &["expected some text"]),
        (CASES, "render:\n  - {inputs: {}}", &["checks nothing"]),
        (EVALS, "[{\"prompt\": \"a\",\n", &["invalid-case", "evals.json:"]),
        (
            EVALS,
            "[\n{\"prompt\": \"a\", \"assertions\": [{\"type\": \"shell\"}]}]",
            &["invalid-case", "evals.json:2:32"],
        ),
        (EVALS, r#"[{"prompt": "a", "files": ["/etc/passwd"], "assertions": ["b"]}]"#, &["absolute path"]),
    ] {
        let app = Repo::project();
        app.local("notes", notes("Text."))
            .write(".gitignore", ".env")
            .write(".sourcecraft/tests/.env", "Secret.");
        app.write(".sourcecraft/tests/commit.yaml", "routing: [{query: commit it}]").write(path, text);
        app.refuses("test", 1).says(said).prints(&["1 case: 1 passed"]);
        let linted = app.refuses("lint", 1);
        assert_has(&(linted.out + &linted.err), said);
    }
}

#[test]
fn an_imports_cases_cannot_name_a_file_outside_it() {
    let app = Repo::project();
    let up = app.upstream("up", &["notes", "other"]);
    let case = json!([{"prompt": "a", "files": ["../other/SKILL.md"], "assertions": ["b"]}]);
    up.write("skills/notes/evals/evals.json", case.to_string()).commit();
    app.ok("add ../up --skill notes");
    app.refuses("test", 1).says(&["skills/notes/evals/evals.json:1:", "leads out of"]);
    let found = report(&app, "lint", 0);
    let found = found["diagnostics"].as_array().unwrap().iter().find(|found| found["rule"] == "invalid-case");
    assert_eq!(found.unwrap()["severity"], "warning");
}

#[test]
fn cases_for_no_skill_do_not_pass() {
    let app = Repo::project();
    app.write(".sourcecraft/tests/reviw.yaml", "routing: [{query: review it}]");
    app.refuses("test", 1).says(&["reviw.yaml", "did you mean `review`?"]);
}

#[test]
fn junit_and_markdown_keep_a_case_as_text() {
    let app = Repo::project();
    let query = "commit </testcase> \" | ![x](y) `a` \u{1b}[2J";
    app.local("notes", notes("Text."))
        .write(CASES, json!({"routing": [{"query": query}, {"query": "zebra"}]}).to_string());
    let xml = app.refuses("test --format junit", 1).out;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let named = |name: &'static str| document.descendants().filter(move |node| node.has_tag_name(name));
    assert_eq!((named("testcase").count(), named("failure").count()), (2, 1));
    assert_has(named("testcase").next().unwrap().attribute("name").unwrap(), &["</testcase> \" |"]);
    let markdown = app.refuses("test --format markdown", 1).out;
    assert_has(&markdown, &["| `commit </testcase> \" ¦ ![x](y) 'a' \\u{1b}[2J` |"]);
    app.write(CASES, "routing: 3");
    assert_has(&app.refuses("test --format junit", 1).out, &["<error message=", "notes.yaml:1"]);
}

#[test]
fn against_runs_todays_cases_on_the_skills_of_a_commit() {
    let app = Repo::project();
    app.local("notes", notes("Upgrade steps.")).write("go.mod", "").commit();
    app.local("notes", notes("Steps.")).local("fresh", skill("fresh", "New."));
    app.write(CASES, "render: [{contains: Upgrade}]\nrouting: [{query: zebra}]");
    app.write(".sourcecraft/tests/fresh.yaml", "render: [{contains: New}]");
    app.write(".sourcecraft/tests/go-test.yaml", "routing: [{query: go test}]");
    let changes: Vec<_> = report(&app, "test --against HEAD", 1)["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|group| group["change"].clone())
        .collect();
    assert_eq!(changes, [json!(null), json!("same"), json!("same"), json!("worse")]);
    app.refuses("test --against nowhere", 2).says(&["nowhere"]);
}

#[test]
fn add_names_the_skill_that_takes_anothers_requests() {
    let app = Repo::project();
    app.local("notes", notes("Text."))
        .write(CASES, "routing: [{query: the zebra bulletin}, {query: write notes}]");
    let up = app.upstream("up", &["harmless"]);
    up.write("skills/zebra-bulletin/SKILL.md", described("zebra-bulletin", "A zebra bulletin.", "Text."))
        .commit();
    assert!(!app.navyk("add ../up --skill harmless").exits(0).err.contains("routing"));
    let said = "`zebra-bulletin` takes 1 request from the routing cases of `notes`: \"the zebra bulletin\"";
    app.navyk("add ../up --skill zebra-bulletin").exits(0).says(&[said]);
}

#[test]
fn the_bundled_skills_come_first_for_nine_of_their_cases_in_ten() {
    let app = Repo::project();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/catalog/.sourcecraft");
    for (path, bytes) in files_in(folder.as_ref()) {
        app.write(&format!(".sourcecraft/{path}"), bytes);
    }
    let found = report(&app, "test", 0);
    assert_eq!(
        found["skills"].as_array().unwrap().len(),
        app.json("list --all")["skills"].as_array().unwrap().len()
    );
    let cases = found["cases"].as_array().unwrap();
    assert!(10 * cases.iter().filter(|case| !case["taken_by"].is_null()).count() < cases.len());
}
