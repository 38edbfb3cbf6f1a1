//! A merge ends with `navyk sync`.

use crate::support::*;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// A project that has imported `a` and `b`, and their upstream.
fn project() -> (Repo, Repo) {
    let app = Repo::project();
    let upstream = app.upstream("up", &NAMES);
    app.ok("init --agent claude");
    app.ok("add ../up --skill a --skill b");
    app.save();
    publish(&upstream, "v2");
    (app, upstream)
}

fn publish(upstream: &Repo, version: &str) {
    for name in NAMES {
        upstream.write(&format!("skills/{name}/SKILL.md"), skill(name, &format!("{name} {version}")));
    }
    upstream.commit();
}

/// Commits what `theirs` does on the branch `topic`, and what `ours` does on `main`.
fn diverge(app: &Repo, theirs: impl Fn(), ours: impl Fn()) {
    app.git(&["switch", "-qc", "topic"]);
    theirs();
    app.save().git(&["switch", "-q", "main"]);
    ours();
    app.save();
}

fn each(app: &Repo, lines: &[&str]) {
    lines.iter().for_each(|line| drop(app.ok(line)));
}

/// The first line of each copy's text.
fn versions(app: &Repo) -> Vec<String> {
    let copies =
        NAMES.iter().map(|name| format!(".claude/skills/{name}/SKILL.md")).filter(|path| app.has(path));
    copies.map(|path| app.read(&path).lines().nth(4).unwrap().to_owned()).collect()
}

#[test]
fn one_sync_keeps_what_each_side_did() {
    for join in [
        &["merge", "topic"][..],
        &["rebase", "topic"],
        &["cherry-pick", "topic"],
        &["merge", "--squash", "topic"],
    ] {
        for style in ["merge", "diff3"] {
            let (app, upstream) = project();
            app.git(&["config", "merge.conflictStyle", style]);
            diverge(
                &app,
                || {
                    each(
                        &app,
                        &[
                            "update a",
                            "add ../up --skill c",
                            "set review -i focus=tests",
                            "sync --agent codex",
                        ],
                    )
                },
                || {
                    each(
                        &app,
                        &[
                            "remove b",
                            "add ../up --skill d",
                            "set review --instructions Ours.",
                            "sync --agent pi",
                        ],
                    )
                },
            );
            publish(&upstream, "unreviewed");
            assert!(!app.git_succeeds(join));
            app.refuses(GATE, 1);
            app.refuses("run a", 1).says(&["has a merge conflict", "run `navyk sync`"]);
            app.navyk("sync --offline")
                .exits(0)
                .says(&["Merged .sourcecraft/ai.yaml", "Merged .sourcecraft/ai.lock"]);
            assert_eq!(versions(&app), ["a v2", "c v2", "d v2"], "{join:?}");
            assert_has(&app.ok("run review"), &["tests", "Ours."]);
            assert_has(&app.read(CONFIG), &["claude", "codex", "pi"]);
            app.refuses("sync", 0);
            app.git(&["add", "-A"]);
            app.ok(GATE);
        }
    }
}

#[test]
fn taking_either_side_of_the_lock_or_the_record_undoes_no_update() {
    for side in ["--ours", "--theirs"] {
        let (app, upstream) = project();
        diverge(
            &app,
            || each(&app, &["update a", "add ../up --skill c"]),
            || each(&app, &["update b", "add ../up --skill d"]),
        );
        publish(&upstream, "unreviewed");
        assert!(!app.git_succeeds(&["merge", "topic"]));
        app.git(&["checkout", side, LOCK, RECORD]);
        app.ok("sync");
        assert_eq!(versions(&app), ["a v2", "b v2", "c v2", "d v2"]);
        app.ok("remove c d");
        assert_eq!(versions(&app), ["a v2", "b v2"]);
        app.save().ok(GATE);
    }
}

#[test]
fn an_update_and_a_setting_of_one_skill_are_different_things() {
    let (app, _) = project();
    diverge(&app, || each(&app, &["update a"]), || each(&app, &["set a --instructions Ours."]));
    assert!(!app.git_succeeds(&["merge", "topic"]));
    app.ok("sync");
    assert!(app.read(".claude/skills/a/SKILL.md").ends_with("a v2\n\n## Repository instructions\n\nOurs.\n"));
}

#[test]
fn two_moves_of_one_pin_are_both_named_and_nothing_is_written() {
    for (side, version) in [("--ours", "a v3"), ("--theirs", "a v2")] {
        let (app, upstream) = project();
        let ours = || {
            publish(&upstream, "v3");
            app.ok("update a");
        };
        diverge(&app, || each(&app, &["update"]), ours);
        assert!(!app.git_succeeds(&["merge", "topic"]));
        let [new, old] = ["HEAD", "HEAD~"].map(|commit| upstream.git(&["rev-parse", "--short=7", commit]));
        let named = [
            &*format!("ours is {new}"),
            &*format!("theirs is {old}"),
            "git checkout --ours .sourcecraft/ai.lock",
        ];
        for line in ["sync", "sync --force", "add review"] {
            app.refuses(line, 1).says(&named);
        }
        app.git(&["checkout", side, LOCK]);
        app.navyk("sync").exits(0).says(&[&new, &old]);
        assert_eq!(versions(&app), [version, "b v2"]);
    }
}

#[test]
fn two_values_of_one_setting_and_a_removal_beside_a_change_are_named() {
    for (theirs, ours, named) in [
        (
            "set a --instructions Theirs.",
            "set a --instructions Ours.",
            "instructions: ours is Ours., theirs is Theirs.",
        ),
        ("set b --instructions Theirs.", "remove b", "skills/b in ../up: ours is removed"),
        ("update b", "remove b", "`b` in ai.lock: ours is removed"),
        ("update b", "remove a b", "git add .sourcecraft/ai.lock"),
    ] {
        let (app, _) = project();
        diverge(&app, || each(&app, &[theirs]), || each(&app, &[ours]));
        assert!(!app.git_succeeds(&["merge", "topic"]));
        app.refuses("sync", 1).says(&[named]);
    }
}

#[test]
fn comments_and_edits_made_during_the_merge_stay() {
    let (app, _) = project();
    let append = |text: &str| drop(app.write(AI, app.read(AI) + text).ok("sync"));
    diverge(
        &app,
        || append("  # Why c.\n  - source: {repo: ../up, path: skills/c}  # Careful.\n# The end.\n"),
        || append("  # Why d.\n  - source: {repo: ../up, path: skills/d}\n"),
    );
    assert!(!app.git_succeeds(&["merge", "topic"]));
    app.write(
        AI,
        app.read(AI).replace("path: skills/a\n", "path: skills/a\n    settings: {instructions: By hand.}\n"),
    );
    app.ok("sync");
    insta::assert_snapshot!(app.read(AI).split_once("\nskills:\n").unwrap().1, @r"
      - source:
          repo: ../up
          path: skills/a
        settings: {instructions: By hand.}
      - source:
          repo: ../up
          path: skills/b
      # Why d.
      - source: {repo: ../up, path: skills/d}
      # Why c.
      # Careful.
      - source:
          repo: ../up
          path: skills/c
    # The end.
    ");
}

#[test]
fn an_edit_to_a_copy_survives_the_merge_whether_it_came_before_or_after() {
    let copy = ".claude/skills/a/SKILL.md";
    for is_committed in [true, false] {
        let (app, _) = project();
        let edit = || app.write(copy, app.read(copy) + "My edit.\n");
        let ours = || {
            app.ok("set a --instructions Ours.");
            is_committed.then(edit);
        };
        diverge(&app, || each(&app, &["update a"]), ours);
        assert!(!app.git_succeeds(&["merge", "topic"]));
        (!is_committed).then(edit);
        app.navyk("sync").exits(1).says(&["was edited", "+My edit."]);
        assert_has(&app.read(copy), &["My edit."]);
        app.ok("sync --force");
    }
}

#[test]
fn a_conflict_in_a_local_skill_reaches_no_agent() {
    let (app, _) = project();
    let write = |text: &str| drop(app.local("own", skill("own", text)).ok("sync"));
    write("Old.");
    app.save();
    diverge(&app, || write("Theirs."), || write("Ours."));
    assert!(!app.git_succeeds(&["merge", "topic"]));
    app.refuses("sync", 1).says(&["own/SKILL.md has conflict markers"]);
    write("Both.");
    assert_eq!(app.read(".claude/skills/own/SKILL.md"), skill("own", "Both."));
}

#[test]
fn a_conflict_that_was_marked_as_resolved_has_a_way_back() {
    let (app, _) = project();
    diverge(&app, || each(&app, &["add ../up --skill c"]), || each(&app, &["add ../up --skill d"]));
    assert!(!app.git_succeeds(&["merge", "topic"]));
    app.git(&["add", "-A"]);
    for file in [AI, LOCK] {
        app.refuses("sync", 1).says(&[&format!("git checkout --merge {file}")]);
        app.git(&["checkout", "--merge", file]);
    }
    app.refuses("sync", 1).says(&["delete this file first"]);
    app.delete(RECORD);
    app.ok("sync");
    assert_eq!(versions(&app), ["a v1", "b v1", "c v2", "d v2"]);
}

#[test]
fn files_that_git_merges_as_binary_are_merged_all_the_same() {
    let (app, _) = project();
    let utf16: Vec<u8> =
        format!("\u{feff}{}", app.read(AI)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    app.write(AI, utf16).write(".gitattributes", "*.lock binary\n").save();
    diverge(&app, || each(&app, &["add ../up --skill c"]), || each(&app, &["add ../up --skill d"]));
    assert!(!app.git_succeeds(&["merge", "topic"]));
    app.ok("sync --offline");
    assert_eq!(versions(&app), ["a v1", "b v1", "c v2", "d v2"]);
}

#[test]
fn run_takes_the_other_sides_pin_over_what_upstream_has_now() {
    let (app, upstream) = project();
    diverge(&app, || each(&app, &["update b", "add ../up --skill c"]), || each(&app, &["update a"]));
    publish(&upstream, "unreviewed");
    app.write(".git/info/attributes", "*.lock binary\n");
    assert!(!app.git_succeeds(&["merge", "topic"]));
    assert_eq!(app.ok("run c"), "c v2\n");
}
