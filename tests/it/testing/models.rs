//! Cases on a model.

use serde_json::json;

use super::endpoint::{Endpoint, Reply, judged, say};
use super::*;

const EVAL: &str = "evals: [{prompt: Write it., assertions: [It is good., {not_contains: TODO}]}]";

fn project(cases: &str) -> Repo {
    let app = Repo::project();
    app.local("notes", notes("Be GOOD.")).write(CASES, cases);
    app
}

/// Answers well only with the skill, and judges truly.
pub fn obedient(prompt: &str) -> Reply {
    match judged(prompt) {
        Some(answer) => say(if answer == "GOOD" { "1: PASS" } else { "1: FAIL" }),
        None => say(if prompt.contains("Be GOOD") { "GOOD" } else { "BAD" }),
    }
}

#[test]
fn an_eval_runs_with_the_skill_and_without_it_and_only_once() {
    let endpoint = Endpoint::serve(&project(EVAL), obedient);
    let line = "test --model m --judge j --runs 5 --temperature 0.5";
    assert_eq!(report(&endpoint.app, &format!("{line} --dry-run"), 0)["planned_calls"], 20);
    endpoint.app.refuses(&format!("{line} --max-calls 19"), 2).says(&["takes 20 calls"]);
    assert_eq!(endpoint.count(), 0);

    let said = [
        "20 calls, 0 cached, 240 tokens",
        "5/5 runs (57–100%); without the skill 0/5 runs (0–43%); the skill helps",
    ];
    endpoint.app.refuses(line, 0).prints(&said).says(&["Asking 0/10"]);
    for request in endpoint.requests() {
        let prompt = request["messages"][0]["content"].as_str().unwrap();
        let is_judge = judged(prompt).is_some();
        assert_eq!((request["model"] == "j", request["temperature"] == 0.5), (is_judge, !is_judge));
        assert!(!is_judge || !(prompt.contains("skill") || prompt.contains("Be GOOD")), "{prompt}");
    }
    let again = report(&endpoint.app, line, 0);
    assert_eq!(
        (endpoint.count(), &again["calls"]["cached"], &again["skills"][0]["effect"]),
        (0, &json!(20), &json!("better"))
    );

    endpoint.app.local("notes", notes("Be brief."));
    endpoint.app.refuses(line, 1).prints(&["judged untrue: It is good.", "within the noise"]);
    assert_eq!(endpoint.requests().len(), 10);
    for (flag, calls) in [("--no-cache", 20), ("--no-tools", 20), ("--jobs 1", 0)] {
        endpoint.app.refuses(&format!("{line} {flag}"), 1);
        assert_eq!(endpoint.requests().len(), calls, "{flag}");
    }
}

#[test]
fn a_model_picks_from_the_real_listing() {
    let app = project(
        "routing: [{query: one}, {query: two}, {query: three, should_trigger: false}, {query: four}]",
    );
    app.local("hidden", "---\ndescription: Hidden.\ndisable-model-invocation: true\n---\n");
    let endpoint = Endpoint::serve(&app, |prompt| {
        assert!(prompt.contains("Writes the zebra bulletin.") && !prompt.contains("Hidden."));
        let picks =
            [("one", "`notes`"), ("two", "docs"), ("three", "none"), ("four", "It depends on the code")];
        say(picks.iter().find(|(query, _)| prompt.contains(&format!("<request>\n{query}\n"))).unwrap().1)
    });
    let found = report(&endpoint.app, "test --model m", 4);
    assert_eq!(statuses(&found), ["passed", "failed", "passed", "error"]);
    assert_eq!(
        (&found["cases"][1]["taken_by"], &found["skills"][0]["is_proxy"]),
        (&json!("docs"), &json!(false))
    );
}

#[test]
fn a_model_reads_the_cases_files_and_the_skills_but_not_the_cases_or_the_project() {
    let app = project("evals: [{prompt: Write it., files: [log.txt], assertions: [{contains: needle}]}]");
    app.write(".sourcecraft/tests/log.txt", "A needle of the log.")
        .write("src/a.txt", "A needle of the project.");
    app.write(".sourcecraft/skills/notes/guide.md", "A needle of the guide.");
    app.write(".sourcecraft/skills/notes/evals/key.md", "A needle of the key.");
    let endpoint = Endpoint::serve(&app, |message| match message {
        _ if message.contains("Write it.") => Reply::Tool("search", json!({"pattern": "needle"})),
        result => say(result),
    });
    endpoint.app.refuses("test --model m --runs 1 --jobs 1", 0);
    let requests = endpoint.requests();
    let said =
        |request: usize, message: usize| requests[request]["messages"][message]["content"].as_str().unwrap();
    assert_has(said(0, 0), &["Be GOOD.", "A needle of the log.", ".skills/notes"]);
    assert_eq!(
        said(1, 2),
        ".skills/notes/guide.md:1: A needle of the guide.\nlog.txt:1: A needle of the log.\n"
    );
    assert_eq!(said(3, 2), "log.txt:1: A needle of the log.\n");
    endpoint.app.refuses("test --model m --runs 1 --max-calls 3 --no-cache", 4).says(&["limit of 3 calls"]);
    assert_eq!(endpoint.count(), 3);
}

#[test]
fn a_lasting_failure_stops_the_calls() {
    let endpoint = Endpoint::serve(&project(EVAL), |_| Reply::Status(401));
    endpoint.app.refuses("test --model m --runs 100 --jobs 1", 3).says(&["401", "OPENAI_API_KEY"]);
    assert!(endpoint.count() < 100);
}

#[test]
#[cfg(unix)]
fn ctrl_c_keeps_what_was_finished() {
    use std::os::unix::process::ExitStatusExt;
    use std::sync::atomic::{AtomicUsize, Ordering};

    let seen = AtomicUsize::new(0);
    let app = project("routing: [{query: one}, {query: two}, {query: three}]");
    let endpoint = Endpoint::serve(&app, move |_| {
        if seen.fetch_add(1, Ordering::SeqCst) == 2 { Reply::Stall } else { say("notes") }
    });
    let line = ["test", "--model", "m", "--runs", "1", "--jobs", "1", "--json"];
    let child = endpoint.app.command(&line).spawn().unwrap();
    while endpoint.count() < 3 {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT)
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(2));
    assert_eq!(statuses(&serde_json::from_slice(&output.stdout).unwrap()), ["passed", "passed", "skipped"]);
    endpoint.app.args(&line).exits(0);
    assert_eq!(endpoint.count(), 4);
}

#[test]
fn run_takes_a_temperature_and_counts_tokens() {
    let endpoint = Endpoint::serve(&Repo::project(), |_| say("Done."));
    endpoint.app.refuses("run review --model m --temperature 0", 0).says(&["12 tokens (10 in, 2 out)"]);
    assert_eq!(endpoint.requests()[0]["temperature"], 0.0);
    assert_eq!(endpoint.app.json("run review --model m")["tokens"], json!({"input": 10, "output": 2}));
    assert!(endpoint.requests()[0].get("temperature").is_none());
    endpoint.app.refuses("run review --model m --temperature NaN", 2);
}
