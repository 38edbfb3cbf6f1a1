//! Projects within a project.

use crate::support::*;

/// A project with a local skill and an import, one that extends it, and their upstream.
fn monorepo() -> (Repo, Repo, Repo) {
    let top = Repo::project();
    let upstream = top.upstream("up", &["a", "b"]);
    top.write("docs/guide.md", "Guide.").local("own", skill("own", "Read [it](../../../docs/guide.md)."));
    top.ok("add ../up --skill a --agent claude");
    top.ok("set a --instructions Shared.");
    let web = top.folder("services/web");
    web.navyk("init").exits(0).says(&["`navyk init --extends ../..`"]);
    web.ok("init --extends ../..");
    (top, web, upstream)
}

#[test]
fn a_nested_project_inherits_from_one_above_with_no_pin() {
    let (top, web, _upstream) = monorepo();
    assert_eq!(web.read(CONFIG), "extends:\n  path: ../..\n");
    assert!(!web.read(LOCK).contains("bases"));
    assert_has(&web.read(".claude/skills/a/SKILL.md"), &["a v1", "Shared."]);
    assert_has(&web.read(".claude/skills/own/SKILL.md"), &["(../../../../../docs/guide.md)"]);
    top.write(".gitignore", "private\n").local("private", skill("private", "Mine."));
    top.local("own", skill("own", "Changed."));
    assert_eq!(web.ok("run own --locked"), "Changed.\n");
    web.write(".claude/skills/own/SKILL.md", "Edited.")
        .refuses("sync", 1)
        .says(&["make the edit in ../../.sourcecraft/skills/own"]);
    top.ok("sync --recursive --force");
    assert!(!web.has(".claude/skills/private"));
    top.save().cloned("clone", &[]).ok(&format!("{GATE} --recursive"));

    web.local("own", skill("own", "Web's."));
    assert_eq!(web.ok("run own"), "Web's.\n");
    web.ok("lint --strict");
    for (way, why) in
        [("../../docs", "has no .sourcecraft"), (".", "circle"), ("../../../other", "not in this repository")]
    {
        top.beside("other").write(AI, "skills:");
        web.write(CONFIG, format!("extends: {{path: {way}}}")).refuses("run own", 1).says(&[why]);
    }
}

#[test]
fn the_allow_of_every_project_above_binds_it() {
    let top = Repo::project();
    top.upstream("up", &["a"]);
    top.upstream("other", &["b"]);
    top.write(CONFIG, "allow: [../up]").folder("a").ok("init");
    let deep = top.folder("a/b");
    deep.write(CONFIG, "allow: [/]")
        .refuses("add ../../../other", 1)
        .says(&["../../.sourcecraft/navyk.yaml allows only"]);
    deep.ok("add ../../../up");
    top.write(CONFIG, "alow: [../up]");
    deep.refuses("run a", 1).says(&["alow"]);
}

#[test]
fn recursive_commands_reach_every_project_and_one_failure_stops_no_other() {
    let (top, web, upstream) = monorepo();
    let api = top.folder("services/api");
    api.ok("init --agent codex");
    api.ok("add ../../../up --skill b");
    top.write(".gitignore", "build\n").write("build/x/.sourcecraft/ai.yaml", "[");
    upstream
        .write("skills/a/SKILL.md", skill("a", "a v2"))
        .write("skills/b/SKILL.md", skill("b", "b v2"))
        .commit();
    top.refuses("update --check --recursive --format markdown", 1)
        .prints(&["in services/api", "+b v2"])
        .says(&["failed in `.` and `services/api`"]);
    top.ok("update --recursive");
    assert_eq!(api.ok("run b --locked"), "b v2\n");
    assert_has(&web.read(".claude/skills/a/SKILL.md"), &["a v2"]);
    assert_eq!(
        column(&top.json("audit --recursive")["projects"], "path"),
        [".", "services/api", "services/web"]
    );
    top.delete("build");
    assert_eq!(
        column(&top.json("fleet ..")["repositories"], "path"),
        ["../app", "../app/services/api", "../app/services/web"]
    );

    api.local("bad", "---\nname: [\n---\n");
    top.ok("lint");
    top.refuses("lint --recursive", 1).prints(&["services/api/.sourcecraft/skills/bad/SKILL.md"]);
    web.delete(".claude");
    top.navyk("sync --recursive").exits(1).says(&["failed in `services/api`"]);
    assert!(web.has(".claude/skills/a"));
}

#[test]
fn what_git_ignores_of_a_base_reaches_no_committed_copy() {
    let (top, web, _upstream) = monorepo();
    top.write(".gitignore", "/.claude\n/.sourcecraft/patches\n").write(
        ".claude/skills/a/SKILL.md",
        top.read(".claude/skills/a/SKILL.md").replace("a v1", "Private."),
    );
    top.ok("patch a");
    for line in ["sync", GATE] {
        web.refuses(line, 1).says(&["git ignores ../../.sourcecraft/patches/a.patch"]);
    }
}

#[test]
fn a_check_reads_the_projects_above_as_a_commit_has_them() {
    let (top, web, _upstream) = monorepo();
    top.save().local("own", skill("own", "Changed."));
    let in_hook = web.with_env("GIT_INDEX_FILE", top.path.join(".git/index").to_str().unwrap());
    in_hook.ok(GATE);
    web.refuses("diff", 0).prints(&["+Changed."]);
    web.ok("sync");
    web.git(&["add", "."]);
    in_hook.refuses(GATE, 1).says(&["own differs"]);

    let api = top.folder("api");
    api.ok("init");
    api.ok("add ../../up --skill b");
    top.write(CONFIG, "allow: [/nowhere]\n").save();
    top.git(&["sparse-checkout", "set", "api"]);
    api.refuses(GATE, 1).says(&["not an allowed source"]);
    api.refuses("add ../../up --skill a", 3).says(&["git sparse-checkout add .sourcecraft"]);
}

#[test]
fn an_update_shows_what_a_nested_project_inherits_anew() {
    let (top, web, upstream) = monorepo();
    upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
    top.ok("update");
    web.refuses("update --check", 1).prints(&["-a v1", "+a v2"]);
    top.refuses("update --check --recursive", 1).says(&["`navyk update -C services/web`"]);
    web.navyk("sync").exits(0).says(&["-a v1", "+a v2"]);
}

#[test]
fn managed_only_binds_nested_projects_subfolders_and_lone_files() {
    let top = Repo::project();
    top.write(CONFIG, "managed_only: true").folder("own").ok("init");
    top.write(".pi/skills/README.md", "# About").ok(&format!("{GATE} --recursive"));
    for path in [
        "own/.claude/skills/x/SKILL.md",
        "plain/.claude/skills/x/SKILL.md",
        ".pi/skills/flat.md",
        ".agents/skills/SKILL.md",
    ] {
        top.write(path, skill("x", "X."))
            .refuses(&format!("{GATE} --recursive"), 1)
            .says(&["is not managed"]);
        top.delete(path);
    }
}

#[test]
fn test_goes_through_the_projects_that_have_cases_and_writes_one_document() {
    let (top, web, _upstream) = monorepo();
    top.refuses("test --recursive", 2).says(&["no project has any cases"]);
    web.write(".sourcecraft/tests/a.yaml", "render: [{contains: [a v1]}]");
    assert_has(&top.ok("test --recursive"), &["1 passed"]);
    top.write(".sourcecraft/tests/a.yaml", "render: [{contains: [a v9]}]");
    top.folder("broken").write(AI, "[");
    let xml = top.refuses("test --recursive --format junit", 1).out;
    assert_eq!(xml.matches("<?xml").count(), 1);
    assert_has(
        &xml,
        &["<failure", "name=\"broken/navyk\"", "file=\"services/web/.sourcecraft/tests/a.yaml\""],
    );
}

#[test]
fn pruning_the_cache_at_the_top_keeps_the_pins_of_nested_projects() {
    let (top, web, _) = monorepo();
    web.ok("add ../../../up --skill b");
    top.ok("cache prune --days 0");
    top.ok("sync --recursive --offline --locked --check");
}
