//! `update --test`, and the routing cases that a plain `update` names.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::endpoint::{Endpoint, Reply, judged, say};
use super::models::obedient;
use super::*;

const MAIN: &str = "skills/notes/SKILL.md";
const EVALS: &str = "skills/notes/evals/evals.json";
const LINE: &str = "update --test --model m";

/// A project that has pinned `old`, and its upstream, which has moved on to `new`.
fn pinned(old: &str, new: &str) -> (Repo, Repo) {
    let app = Repo::project();
    let up = app.upstream("up", &[]);
    up.write(MAIN, old)
        .write(EVALS, json!([{"prompt": "Write it.", "assertions": ["It is good."]}]).to_string());
    up.commit();
    app.ok("add ../up");
    up.write(MAIN, new).commit();
    (app, up)
}

#[test]
fn a_worse_version_is_held_back_even_if_it_rewrites_its_cases() {
    let (app, up) = pinned(&notes("Be GOOD."), &notes("Be brief."));
    up.write(
        EVALS,
        json!([{"prompt": "Go.", "assertions": [{"type": "contains", "value": "BAD"}]}]).to_string(),
    )
    .commit();
    let endpoint = Endpoint::serve(&app, obedient);
    endpoint.app.refuses(&format!("{LINE} --dry-run"), 0).says(&["30 calls to make"]);
    assert_eq!(endpoint.count(), 0);
    endpoint.app.refuses(LINE, 1).says(&[
        "0/5 runs",
        "before 5/5 runs",
        "worse than before",
        "`notes` stayed as locked",
    ]);
    assert_eq!(endpoint.requests().len(), 30);

    up.write("skills/other/SKILL.md", skill("other", "other v1")).commit();
    app.ok("add ../up --skill other");
    up.write("skills/other/SKILL.md", skill("other", "other v2")).commit();
    endpoint.app.navyk(LINE).exits(1).says(&["no case was compared for `other`"]);
    assert_eq!((endpoint.count(), &*app.ok("run other")), (0, "other v2\n"));
    assert_has(&app.ok("run notes"), &["Be GOOD."]);
    app.ok("update notes");
    assert_has(&app.ok("run notes"), &["Be brief."]);
}

#[test]
fn a_better_version_is_taken() {
    let endpoint = Endpoint::serve(&pinned(&notes("Be brief."), &notes("Be GOOD.")).0, obedient);
    assert_eq!(endpoint.app.json(LINE)["tests"]["skills"][0]["change"], "better");
    assert_has(&endpoint.app.ok("run notes"), &["Be GOOD."]);
}

#[test]
fn a_coin_toss_is_undecided() {
    let (app, _) = pinned(&notes("One."), &notes("Two."));
    app.write(
        CASES,
        "evals: [{prompt: A, assertions: [{contains: heads}]}, {prompt: B, assertions: [{contains: heads}]}]",
    );
    let tosses = AtomicUsize::new(0);
    let endpoint = Endpoint::serve(&app, move |prompt| {
        let mut hasher = DefaultHasher::new();
        tosses.fetch_add(1, Ordering::SeqCst).hash(&mut hasher);
        let side = if hasher.finish().is_multiple_of(2) { "heads" } else { "tails" };
        judged(prompt).map_or(say(side), |answer| say(if answer == "heads" { "PASS" } else { "FAIL" }))
    });
    let line = format!("{LINE} --check --no-cache --jobs 1");
    let is_undecided =
        |_: &usize| report(&endpoint.app, &line, 1)["tests"]["skills"][0]["change"] == "undecided";
    assert!((0..20).filter(is_undecided).count() >= 19);
}

#[test]
fn a_run_that_fails_is_an_error_and_never_a_score() {
    type Behaviour = fn(&str) -> Reply;
    let faults: [(Behaviour, &str); 4] = [
        (|_| Reply::Crash, "cut off"),
        (|_| Reply::Status(429), "429"),
        (|_| Reply::Stall, "stalled"),
        (|prompt| say(if judged(prompt).is_some() { "Lovely weather." } else { "GOOD" }), "PASS or FAIL"),
    ];
    let (app, _) = pinned(&notes("Be brief."), &notes("Be GOOD."));
    for (fault, cause) in faults {
        let endpoint = Endpoint::serve(&app, fault);
        let line = format!(
            "{LINE} --retries 0 --runs 1 --timeout {} --json",
            if cause == "stalled" { 1 } else { 60 }
        );
        let run = endpoint.app.refuses(&line, 4).says(&[cause]);
        let tests = &serde_json::from_str::<Value>(&run.out).unwrap()["tests"];
        assert_eq!(statuses(tests), ["error"]);
        assert_eq!([&tests["skills"][0]["with"], &tests["skills"][0]["change"]], [&Value::Null; 2]);
    }
}

#[test]
fn routing_and_render_cases_guard_an_update_without_a_model() {
    let (app, up) = pinned(&notes("Upgrade."), &described("notes", "Does things.", "Upgrade."));
    app.write(CASES, "routing: [{query: the zebra bulletin}]\nrender: [{contains: Upgrade}]");
    app.refuses("update --dry-run", 0)
        .says(&["no skill matches 1 request from the routing cases of `notes`"]);
    app.refuses("update --test", 1).says(&["it passed before"]);
    up.write(MAIN, notes("Other.")).commit();
    app.refuses("update --test", 1).says(&["lacks \"Upgrade\""]);
    app.write(CASES, "render: 3").refuses("update --test", 1).says(&["cannot be read"]);
    app.write(CASES, "render: [{contains: Other}]")
        .navyk("update --test")
        .exits(0)
        .says(&["better than before"]);
}

#[test]
fn an_update_never_starts_an_agent() {
    let app = Repo::project();
    app.refuses("update --test --agent codex", 2);
    app.refuses("update --model m", 2).says(&["--test"]);
}

#[test]
fn no_update_is_taken_that_breaks_another_skills_case() {
    let app = Repo::project();
    let up = app.upstream("up", &[]);
    let describe = |name: &str, description: &str, body: &str| {
        up.write(&format!("skills/{name}/SKILL.md"), described(name, description, body)).commit();
    };
    let rivals = ["a", "b", "c", "d", "e"];
    rivals.iter().for_each(|name| describe(name, "Cooks pasta.", "MAGIC"));
    describe("triage", "Explains why the zebra bulletin job failed.", "Text.");
    app.ok("add ../up --all");
    app.local("notes", described("notes", "Writes a zebra bulletin, and many other long reports.", "Text."));
    app.local("flow", "---\nname: flow\ndescription: Flows.\nmetadata: {navyk: {composition: {chain: [{skill: a}]}}}\n---\n");
    app.write(".sourcecraft/tests/flow.yaml", "render: [{contains: MAGIC}]");
    app.write(CASES, "routing: [{query: zebra quokka bulletin}, {query: why did the zebra bulletin job fail, should_trigger: false}]");
    app.ok("test");

    describe("a", "Cooks pasta.", "Other.");
    app.refuses("update a --test", 1).says(&["does worse in the tests of `flow`"]);
    describe("triage", "Cooks rice.", "Text.");
    app.refuses("update triage --test", 1).says(&["`triage` breaks a routing case of `notes`"]);
    rivals.iter().for_each(|name| describe(name, "Zebra quokka bulletin.", "MAGIC"));
    app.navyk("update --test").exits(1);
    app.ok("test");
}

#[test]
fn a_version_that_agents_no_longer_see_or_a_misnamed_file_stops_the_update() {
    let manual = notes("Text.").replacen("---\n", "---\ndisable-model-invocation: true\n", 1);
    let (app, up) = pinned(&notes("Text."), &manual);
    app.write(CASES, "routing: [{query: the zebra bulletin}]\nrender: [{contains: Text}]");
    app.refuses("update --test", 1).says(&["only when it is named"]);
    up.write(MAIN, notes("Other.")).commit();
    up.git(&["tag", "v2"]);
    app.refuses("update notes --to v2 --test", 1).says(&["lacks \"Text\"", "without `--test`"]);
    app.write(".sourcecraft/tests/note.yaml", "render: []")
        .refuses("update --test", 1)
        .says(&["no skill here"]);
}

#[test]
fn neither_reasoning_nor_the_cases_own_text_nor_an_ignored_file_makes_a_case_pass() {
    let app = Repo::project();
    app.local("notes", notes("Text.")).write(".sourcecraft/tests/log.txt", "Log.");
    app.write(CASES, "evals: [{prompt: Go., files: [.], assertions: [{contains: GOOD}]}]");
    let endpoint = Endpoint::serve(&app, |prompt| {
        say(if prompt.contains("GOOD") { "GOOD" } else { "<think>GOOD?</think>No." })
    });
    endpoint.app.refuses("test --model m", 1).prints(&["1 failed"]);
    app.write(".gitignore", "notes.yaml").refuses("test", 1).says(&["git ignores these cases"]);
}
