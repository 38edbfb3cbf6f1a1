//! Detection, matching, system prompts, routes, chains and `~name`.

use serde_json::json;

use crate::support::*;

fn ranked(name: &str, keys: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: The {name} skill.\nmetadata:\n  navyk: {keys}\n---\n{body}\n")
}

/// The skills in a system prompt, as `name:extent`.
fn offered(app: &Repo, flags: &str) -> Vec<String> {
    let skills = &app.json(&format!("prompt {flags}"))["skills"];
    column(skills, "name")
        .iter()
        .zip(column(skills, "extent"))
        .map(|(name, extent)| format!("{name}:{extent}"))
        .collect()
}

#[test]
fn each_stack_is_detected_and_becomes_available() {
    for (file, skills) in [
        ("package.json", ["jest-testing", "node-skills", "npm-scripts"].as_slice()),
        ("go.mod", &["go-build", "go-skills", "go-test"]),
        ("pyproject.toml", &["pip-manage", "pytest", "python-skills"]),
        ("requirements.txt", &["pip-manage", "pytest", "python-skills"]),
        ("Cargo.toml", &["cargo-build", "cargo-test", "rust-skills"]),
        ("pom.xml", &["java-skills", "junit-test", "maven-build"]),
        ("build.gradle.kts", &["java-skills", "junit-test", "maven-build"]),
        ("Dockerfile", &["container-debug", "docker-skills"]),
        (".github/workflows/ci.yml", &["ci-skills", "workflow-debug"]),
    ] {
        let app = Repo::project();
        app.refuses(&format!("run {}", skills[0]), 2);
        let detected = &app.write(file, "").json("detect")["detected"];
        assert_eq!(
            (column(detected, "signature"), &detected[0]["skills"]),
            (vec![file.trim_end_matches("ci.yml")], &json!(skills))
        );
        app.ok(&format!("run {}", skills[0]));
    }
}

#[test]
fn include_replaces_detection_and_add_declares_it() {
    let app = Repo::project();
    app.write("go.mod", "")
        .write(CONFIG, "agents: [pi]\ninclude: [pytest]\noverrides: {go-build: {enabled: false}}")
        .ok("run pytest");
    app.refuses("run go-test", 2);
    app.refuses("run go-build", 2).says(&["disabled"]);
    assert_eq!(app.json("detect --add")["added"], json!(["go-skills", "go-test"]));
    assert!(app.has(".agents/skills/go-test/SKILL.md"));
    app.refuses("detect --add", 0);
}

#[test]
fn match_says_why_and_leaves_small_talk_alone() {
    let app = Repo::project();
    for (text, name) in [
        ("review my changes before I merge", "review"),
        ("исправь ошибку в логине", "bugfix"),
        ("帮我写单元测试", "test"),
    ] {
        let matches = &app.json(&format!("match {text}"))["matches"];
        assert_eq!(matches[0]["name"], name, "{matches}");
        assert!(matches[0]["reasons"][0].is_string());
    }
    for text in ["thanks, that's all", "what's the weather"] {
        assert_eq!(app.json(&format!("match --all {text}"))["matches"], json!([]));
    }
}

fn first_match(app: &Repo, text: &str) -> serde_json::Value {
    app.json(&format!("match {text}"))["matches"][0]["name"].clone()
}

#[test]
fn short_requests_find_their_skill_and_small_talk_none() {
    let app = Repo::project();
    for (text, name) in [
        ("why is this so slow", "optimize"),
        ("tests pls", "test"),
        ("look at my PR", "ca-review"),
        ("тесты упали", "debug"),
        ("глянь мой пр", "ca-review"),
        ("сделай саммари по задаче", "issue-summary"),
    ] {
        assert_eq!(first_match(&app, &format!("--all {text}")), name, "{text}");
    }
    for text in
        ["how's it going", "where are you from", "go on", "let's take a break", "что делаешь", "как работа"]
    {
        assert!(first_match(&app, &format!("--all {text}")).is_null(), "{text}");
    }
}

#[test]
fn words_count_for_less_in_a_long_request() {
    let app = Repo::project();
    app.local(
        "herd",
        ranked("herd", "{triggers: [{words: ['зебр*', stripe count|tally], confidence: 0.8}]}", "Text."),
    );
    app.navyk("match зебры").exits(0).prints(&["0.80  herd  trigger: \"зебры\" (+0.8)"]);
    app.navyk("match зебры львы слоны жирафы").exits(0).prints(&["0.40  herd"]);
    assert_eq!(app.json("match tally the stripes --skill herd")["triggers"][0]["fired"], true);
    assert_eq!(app.json("run ~зебра")["name"], "herd");
    app.local(
        "herd",
        ranked("herd", &format!("{{triggers: [{{words: {}}}]}}", "a ".repeat(20_000)), "Text."),
    );
    app.refuses("run herd", 1).says(&["limit of 32 KiB"]);
}

#[test]
fn a_skill_whose_files_are_there_is_favoured() {
    let app = Repo::project();
    app.local("a", skill("a", "").replace("The a", "Zebra"));
    app.local("b", ranked("b", "{triggers: [{files: [herd/]}]}", "").replace("The b", "Zebra"));
    assert_eq!(first_match(&app, "zebra"), "a");
    app.write("herd/x", "").write("go.mod", "");
    assert_eq!([first_match(&app, "zebra"), first_match(&app, "--all тесты упали")], ["b", "go-test"]);
    assert!(first_match(&app, "giraffe").is_null());
}

#[test]
fn a_yaml_skill_with_every_selection_key_works_beside_a_broken_one() {
    let app = Repo::project();
    app.write("alembic/env.py", "")
        .write(".sourcecraft/skills/broken.yaml", "prompt: [")
        .local("base", "Base.")
        .local("step", typed("step", "{db: {}}", "Step on {{ db }}."));
    app.write(
        ".sourcecraft/skills/migrate.yaml",
        "name: migrate
version: 1.0
category: data
description: Changes schemas.
priority: 90
triggers:
  - {pattern: 'миграци|数据库迁移', confidence: 0.8}
  - files: [migrations/, alembic/]
tools: [{name: execute_sql, description: Runs SQL, parameters: {query: string}}]
constraints: {max_budget: 2048, requires: [base]}
composition:
  chain: [{skill: step, context: 'Mind {{ db }}'}]
  fallback: Undo it.
inputs: {db: {default: main}}
prompt: Migrate {{ db }}.
",
    );
    insta::assert_snapshot!(app.ok("run migrate"), @r"
    Migrate main.

    ## Tools

    This skill expects these tools. If you lack one, say so.

    - `execute_sql` {query: string}: Runs SQL

    ## Step 1: step

    Mind main

    Step on main.

    ## If a step fails

    Undo it.

    ## Required skill: base

    Base.
    ");
    let run = app
        .navyk("match нужна МИГРАЦИЯ")
        .exits(0)
        .prints(&["0.96  migrate  trigger: \"МИГРАЦИ\" (+0.8); files: alembic/"]);
    assert_eq!(run.err.matches("warning[").count(), 1);
    let triggers = &app.json("match 数据库迁移 --skill migrate")["triggers"];
    assert_eq!(
        triggers.as_array().unwrap().iter().map(|trial| &trial["fired"]).collect::<Vec<_>>(),
        [true, false, true]
    );
    assert_eq!(offered(&app, "--task миграция --full"), ["migrate:full", "base:full"]);
}

#[test]
fn the_budget_goes_by_priority_then_stack_then_name() {
    let app = Repo::project();
    app.local("a", skill("a", "A."))
        .local("b", ranked("b", "{triggers: [{files: [here]}]}", "B."))
        .local("c", ranked("c", "{priority: 10}", "C."));
    app.local("big", ranked("big", "{priority: 99}", &"word ".repeat(500)))
        .local("capped", ranked("capped", "{priority: 1, constraints: {max_budget: 1}}", "Long."));
    app.write("here", "").write(CONFIG, "overrides: {c: {priority: 60}}");
    let named = "--skills a,b,c,big,capped --full";
    assert_eq!(offered(&app, named), ["big:full", "c:full", "b:full", "a:full", "capped:entry"]);
    let run = app
        .navyk(&format!("prompt {named} --budget 330"))
        .exits(0)
        .says(&["listed without text `big`", "dropped `capped`"]);
    assert!(run.out.len() <= 330 && run.out.contains("<skill name=\"c\">\nC.\n</skill>"));
    app.navyk(&format!("budget {named} --budget 330")).exits(0).prints(&[
        &format!("{} of 330 bytes used", run.out.len()),
        "█",
        "dropped `capped`",
    ]);
    app.write(CONFIG, "max_skills: 2\nexclusive_groups: [[b, big]]");
    assert_eq!(offered(&app, named), ["big:full", "b:dropped", "a:full", "c:dropped", "capped:dropped"]);
    app.write("base.txt", "You are <careful>.\n");
    assert!(app.ok("prompt --base base.txt").starts_with("You are <careful>.\n\n<available_skills>"));
    app.refuses("prompt --base base.txt --budget 50", 2);
}

#[test]
fn every_location_is_a_file_with_the_settings_applied() {
    let app = Repo::project();
    app.local("plain", skill("plain", "<Plain> & simple."))
        .local("manual", "---\ndisable-model-invocation: true\n---\nM.")
        .ok("set review --instructions Ours.");
    let prompt = app.ok("prompt");
    let document = roxmltree::Document::parse(&prompt).unwrap();
    let field = |skill: roxmltree::Node, name| {
        skill.children().find(|node| node.has_tag_name(name)).unwrap().text().unwrap().to_owned()
    };
    let skills = document.root_element().children().filter(|node| node.is_element());
    let texts: std::collections::BTreeMap<_, _> =
        skills.map(|skill| (field(skill, "name"), app.read(&field(skill, "location")))).collect();
    assert!(
        texts["plain"].contains("<Plain>")
            && texts["review"].contains("Ours.")
            && !texts.contains_key("manual")
    );
    assert_eq!(offered(&app, "--skills manual"), ["manual:entry"]);
}

#[test]
fn a_routes_inputs_lose_to_typed_ones_and_beat_ai_yamls() {
    let app = Repo::project();
    app.local("s", typed("s", "{a: {}, b: {}, c: {}}", "{{ a }} {{ b }} {{ c }}"));
    app.write(AI, "skills:\n- source: {name: s}\n  settings: {inputs: {a: file, b: file, c: file}}\n")
        .write(CONFIG, "routes: {r: {skill: s, inputs: {a: route, b: route}}}");
    assert_eq!(app.ok("run r -i a=typed"), "typed route file\n");
    assert_eq!(
        app.args(&["run", "~r a=\"two words\" what is \"x=y\""]).exits(0).out,
        "two words route file\n\n## Task\n\nwhat is \"x=y\"\n"
    );
}

#[test]
fn steps_share_inputs_and_may_name_the_catalog() {
    let app = Repo::project();
    app.local("a", typed("a", "{v: {required: true}}", "A {{ v }}."))
        .local("b", typed("b", "{v: {}}", "B {{ v }}."))
        .write(CONFIG, "routes: {ship: {steps: [a, b]}}");
    let expected = "Carry out these steps in order. Finish each one before you start the next.\n\n## Step 1: a\n\nA 1.\n\n## Step 2: b\n\nB 1.\n";
    assert_eq!([app.ok("run a,b 1"), app.ok("run ship 1")], [expected; 2]);
    assert_has(
        &app.ok("run a,security-fix 1"),
        &["## Step 2.1: debug", "## Step 2.4: review", "If a step fails"],
    );
    app.refuses("run ship", 2).says(&["missing `v`"]);
    app.refuses("run a,nope 1", 2);
    app.local("a", ranked("a", "{composition: {chain: [b]}}", ""))
        .local("b", ranked("b", "{composition: {chain: [a]}}", ""));
    app.refuses("run a", 1).says(&["a -> b -> a", "b/SKILL.md:5"]);
}

#[test]
fn a_tilde_name_runs_only_a_clear_winner() {
    let app = Repo::project();
    let review = app.ok("run review");
    assert_eq!(app.navyk("run /review").exits(0).err, "");
    for typed in ["~revew", "~revi", "~ревью", "~审查"] {
        assert_eq!(
            app.navyk(&format!("run {typed}")).exits(0).says(&["for `review`"]).out,
            review,
            "{typed}"
        );
    }
    app.write(CONFIG, "overrides: {review: {priority: 99}}");
    let run = app.refuses("run ~re", 2).says(&["~refactor", "~review"]);
    assert!(run.out.is_empty() && run.err.find("~review") < run.err.find("~refactor"));
    assert_eq!(app.refuses("run ~zzz", 2).says(&["navyk list"]).err.matches("`~").count(), 1);
    app.refuses("run ~refacktorink", 2).says(&["did you mean `~refactor`?"]);
    for (typed, name) in [("fix", "bugfix"), ("pr", "ca-review"), ("perf", "optimize"), ("баг", "bugfix")]
    {
        assert_eq!(app.json(&format!("run ~{typed}"))["name"], name);
    }
    app.refuses("run revew", 2);
}

#[test]
fn a_saved_value_is_shared_and_beats_any_skills_default() {
    let app = Repo::project();
    app.write(
        ".sourcecraft/skills/a.yaml",
        "inputs: {lang: {default: en}}\ncomposition: {chain: [b]}\nprompt: A {{ lang }}.",
    );
    app.local("b", typed("b", "{lang: {required: true}}", "B {{ lang }}."))
        .local("c", typed("c", "{lang: {required: true}}", "{{ 'C' if lang }}"));
    assert_has(&app.ok("run a"), &["B en."]);
    app.ok("set b -i lang=ru");
    assert_has(&app.ok("run a"), &["B ru."]);
    assert_has(&app.ok("run c,b"), &["C\n\n### Inputs\n\n- lang: ru", "B ru."]);
}

#[test]
fn requirements_never_bring_two_of_an_exclusive_group() {
    let app = Repo::project();
    app.local("a", skill("a", "A.")).local("b", skill("b", "B."));
    for (name, requires) in [("both", "[a, b]"), ("far", "[near, b]"), ("near", "[a]")] {
        app.local(
            name,
            ranked(name, &format!("{{priority: 90, constraints: {{requires: {requires}}}}}"), ""),
        );
    }
    app.write(CONFIG, "exclusive_groups: [[a, b]]");
    assert_eq!(offered(&app, "--skills both,far,b"), ["both:dropped", "far:dropped", "b:entry"]);
    assert_eq!(offered(&app, "--skills near,b"), ["near:entry", "a:entry", "b:dropped"]);
    app.navyk("prompt --skills both").says(&["both `a` and `b` of an exclusive group"]);
    app.write(CONFIG, "exclusive_groups: [[near, a]]");
    assert_eq!(offered(&app, "--skills near,a"), ["near:dropped", "a:entry"]);
}
