//! Precedence between origins, and which settings reach which skill.

use crate::support::*;

#[test]
fn all_four_origins_run_with_their_settings() {
    let app = Repo::project();
    let (upstream, forge) = (app.upstream("up", &[]), Forge::serve(&app));
    upstream
        .write("skills/notes/SKILL.md", typed("notes", "{v: {required: true}}", "Notes {{ v }}."))
        .commit();
    app.mirror("https://git.sourcecraft.dev/acme/skills.git", &forge.url("up"));
    app.write(
        "tools/deploy/SKILL.md",
        typed("deploy", "{env: {options: [dev, prod]}}", "Deploy to << env >>."),
    );
    app.write(
        AI,
        "skills:
  - source: {name: configs-helper}
    settings: {instructions: One., inputs: {config_type: Правила для веток}}
  - source: {repo: examples/skills, path: .sourcecraft/skills/issue-summary}
    settings: {instructions: Two., inputs: {issue_link: LINK}}
  - source: {path: tools/deploy}
    settings: {instructions: Three., inputs: {env: prod}}
  - source: {repo: acme/skills, path: skills/notes}
    settings: {instructions: Four., inputs: {v: 1.10}}
",
    );
    for (name, origin, phrases) in [
        ("configs-helper", "system", ["Правила для веток", "One."]),
        ("issue-summary", "catalog", ["LINK", "Two."]),
        ("deploy", "local", ["Deploy to prod.", "Three."]),
        ("notes", "import", ["Notes 1.10.", "Four."]),
    ] {
        assert_eq!(forge.state().rounds, 0, "only the import needs a host");
        let run = app.json(&format!("run {name}"));
        assert_eq!(run["origin"], origin);
        assert_has(run["prompt"].as_str().unwrap(), &phrases);
    }
    let prompt = app.ok("run notes");
    upstream.write("skills/notes/SKILL.md", "Moved.").commit();
    app.drop_cache();
    assert_eq!(app.ok("run notes"), prompt);
    forge.state().is_down = true;
    assert_eq!(app.with_env("PATH", "").ok("run notes --locked"), prompt);
}

#[test]
fn local_beats_import_beats_bundled() {
    let app = Repo::project();
    app.upstream("up", &["review"]);
    app.write(AI, "skills:\n- source: {repo: ../up, path: skills/review}\n  settings: {instructions: Theirs.}\n- source: {name: review}\n  settings: {instructions: Ours.}\n");
    assert_eq!(app.ok("run review"), "review v1\n\n## Repository instructions\n\nTheirs.\n\nOurs.\n");
    app.local("review", "Local.\n").local("group/review", "Deep.\n");
    assert_eq!(app.ok("run review"), "Local.\n\n## Repository instructions\n\nOurs.\n");
    app.navyk("list").says(&[
        "hides skills/review in ../up",
        "hides the system skill",
        "hides .sourcecraft/skills/group/review",
    ]);
}

#[test]
fn ties_are_errors_that_name_both() {
    let app = Repo::project();
    app.write(AI, "skills:\n- source: {repo: ../a, path: x}\n- source: {repo: ../b, path: y/x}\n");
    app.refuses("run x", 1).says(&["x in ../a and y/x in ../b"]);
    app.local("one/t", "1").local("two/t", "2");
    app.refuses("run t", 1).says(&["one/t and .sourcecraft/skills/two/t"]);
}

#[test]
fn a_unique_front_matter_name_is_accepted() {
    let app = Repo::project();
    app.local("folder", skill("alias", "Text."))
        .write(AI, "skills:\n- source: {name: alias}\n  settings: {instructions: Extra.}\n");
    for name in ["alias", "folder"] {
        assert_eq!(app.ok(&format!("run {name}")), "Text.\n\n## Repository instructions\n\nExtra.\n");
    }
    app.local("second", skill("alias", "Other."));
    app.refuses("run alias", 1).says(&["there is no skill `alias`"]);
}

#[test]
fn the_catalog_is_bundled_until_a_ref_or_the_lock_says_otherwise() {
    let app = Repo::project();
    let catalog = app.upstream("catalog", &[]);
    catalog.local("issue-summary", "Theirs.\n").commit();
    app.mirror("https://git.sourcecraft.dev/examples/skills.git", catalog.path.to_str().unwrap());
    assert_eq!(
        app.write(AI, "skills:\n- source: {name: issue-summary}\n").json("run issue-summary x")["origin"],
        "catalog"
    );
    app.write(
        AI,
        "skills:\n- source: {repo: examples/skills, path: .sourcecraft/skills/issue-summary, ref: main}\n",
    );
    assert_eq!(app.ok("run issue-summary"), "Theirs.\n");
    app.write(AI, app.read(AI).replace(", ref: main", ""))
        .write(LOCK, app.read(LOCK).replace("    ref: main\n", ""));
    assert_eq!(app.json("show issue-summary")["origin"], "import");
}

#[test]
fn a_root_skill_keeps_the_name_that_it_was_locked_under() {
    on_each_transport(&[], |app, upstream, url| {
        upstream.write("SKILL.md", skill("first", "Root.")).commit();
        app.write(AI, format!("skills:\n- source: {{repo: '{url}', path: .}}\n"));
        assert_eq!(app.ok("run first"), "Root.\n");
        upstream.write("SKILL.md", skill("review", "Renamed.")).commit();
        app.ok("update");
        assert_eq!(app.ok("run first"), "Renamed.\n");
        assert_eq!(app.json("run review")["origin"], "system");
    });
}

#[test]
fn one_skill_never_waits_for_anothers_host() {
    let app = Repo::project();
    let forge = Forge::serve(&app);
    forge.state().is_down = true;
    app.upstream("up", &["a"]);
    app.write(AI, format!("skills:\n- source: {{repo: '{0}', path: b}}\n- source: {{repo: '{0}', path: .}}\n- source: {{repo: ../up, path: skills/a}}\n", forge.url("x")));
    assert_eq!(app.ok("run a"), "a v1\n");
    assert_eq!(forge.state().rounds, 0);
    app.navyk("list").exits(0).prints(&["The a skill."]).says(&["503", "skipped 1 skill"]);
    app.refuses("run b", 3);
}

#[test]
fn every_bundled_skill_renders() {
    let app = Repo::project();
    let listing = app.json("list --all");
    assert_eq!(listing["diagnostics"], serde_json::json!([]));
    let names = column(&listing["skills"], "name");
    app.write(CONFIG, format!("include: [{}]", names.join(", ")));
    for name in names {
        let prompt = app.ok(&format!("run {name} value"));
        assert!(prompt.len() > 200 && !prompt.contains("<< "), "{name}: {prompt}");
    }
}
