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
fn a_conflict_is_settled_after_it_was_staged_and_by_any_command_that_syncs() {
    for (is_staged, line) in [(true, "sync"), (true, "add review"), (false, "add review"), (false, "init")] {
        let (app, _) = project();
        diverge(&app, || each(&app, &["add ../up --skill c"]), || each(&app, &["add ../up --skill d"]));
        assert!(!app.git_succeeds(&["merge", "topic"]));
        is_staged.then(|| app.git(&["add", "-A"]));
        app.ok(line);
        assert_eq!(versions(&app), ["a v1", "b v1", "c v2", "d v2"]);
        app.save().ok(GATE);
    }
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

#[test]
fn a_side_that_was_taken_and_staged_undoes_no_update_until_it_is_committed() {
    for join in ["merge", "rebase", "cherry-pick"] {
        let (app, upstream) = project();
        let ours = || {
            publish(&upstream, "v3");
            app.ok("update a");
        };
        diverge(&app, || each(&app, &["update"]), ours);
        assert!(!app.git_succeeds(&[join, "topic"]));
        app.git(&["checkout", if join == "rebase" { "--theirs" } else { "--ours" }, LOCK]);
        app.git(&["add", LOCK]);
        let taken = app.read(LOCK);
        app.ok("sync");
        assert_eq!(versions(&app), ["a v3", "b v2"]);
        app.write(LOCK, &taken).save().ok("sync --force");
        assert_eq!(app.read(LOCK), taken);
    }
}

#[test]
fn branches_that_have_merged_each_other_still_keep_what_each_did() {
    let (app, upstream) = project();
    diverge(&app, || each(&app, &["add ../up --skill c"]), || each(&app, &["add ../up --skill d"]));
    app.git(&["branch", "before"]);
    for (branch, other) in [("main", "topic"), ("topic", "before")] {
        app.git(&["switch", "-q", branch]);
        assert!(!app.git_succeeds(&["merge", other]));
        app.ok("sync");
        app.save();
    }
    publish(&upstream, "v3");
    each(&app, &["update c", "remove a", "add review"]);
    app.save().git(&["switch", "-q", "main"]);
    each(&app, &["update d", "add commit"]);
    assert!(!app.save().git_succeeds(&["merge", "topic"]));
    app.ok("sync");
    assert_eq!(versions(&app), ["b v1", "c v3", "d v3"]);
}

#[test]
fn a_skill_that_one_side_removed_stays_if_that_is_the_choice() {
    let (app, _) = project();
    diverge(&app, || each(&app, &["remove b"]), || each(&app, &["update b"]));
    let entries = app.read(AI);
    assert!(!app.git_succeeds(&["merge", "topic"]));
    app.git(&["checkout", "--ours", LOCK]);
    app.refuses("sync", 1).says(&["the pin of `b` is to stay", "put the entry back"]);
    app.write(AI, entries).ok("sync");
    assert_eq!(versions(&app), ["a v1", "b v2"]);
}

#[test]
fn a_copy_that_the_merge_leaves_without_a_record_is_pruned() {
    let app = Repo::project();
    app.upstream("up", &NAMES);
    each(&app, &["init --agent opencode", "add ../up --skill a --skill b"]);
    let theirs = || each(&app, &["sync --agent claude", "add ../up --skill c"]);
    diverge(app.save(), theirs, || each(&app, &["add ../up --skill d"]));
    assert!(!app.git_succeeds(&["merge", "topic"]));
    app.ok("sync");
    assert!(!app.has(".agents/skills/d") && app.has(".claude/skills/d"));
}

#[test]
fn a_change_that_git_carries_into_another_copy_is_no_edit() {
    let (app, upstream) = project();
    let licence = |year: &str| {
        for name in NAMES {
            upstream
                .write(&format!("skills/{name}/LICENSE"), format!("{year}\n{}", "The terms.\n".repeat(40)));
        }
        upstream.commit();
    };
    licence("2020");
    app.ok("update");
    let ours = || {
        licence("2021");
        app.ok("update a");
    };
    diverge(app.save(), || each(&app, &["remove a", "add ../up --skill c"]), ours);
    assert!(!app.git_succeeds(&["merge", "topic"]));
    assert!(app.read(".claude/skills/c/LICENSE").starts_with("2021"));
    app.git(&["checkout", "--theirs", LOCK]);
    app.ok("sync");
    assert!(app.read(".claude/skills/c/LICENSE").starts_with("2020"));
}

#[test]
fn two_names_for_one_import_are_both_named_and_neither_copy_goes() {
    let (app, _) = project();
    let add = |name: &str| drop(app.ok(&format!("add ../up --skill c --as {name}")));
    diverge(&app, || add("one"), || add("two"));
    assert!(!app.git_succeeds(&["merge", "topic"]));
    app.navyk("sync").exits(1).says(&["is renamed twice, to `two` and to `one`"]);
    assert!(app.has(".claude/skills/one") && app.has(".claude/skills/two"));
}

#[test]
fn their_aliases_are_not_flattened_and_their_reworded_comments_replace_ours() {
    for (theirs, expected) in [
        ("  - {source: {name: review}, settings: *s}\n", Err("uses a YAML alias")),
        ("  - {source: {name: review}, settings: {<<: *s}}\n", Err("uses a YAML alias")),
        ("  - source: {name: review}\n", Ok(["# Safe."])),
    ] {
        let (app, _) = project();
        let start =
            "skills:\n  # Never.\n  - source: {name: test} # Old.\n    settings: &s {instructions: A.}\n";
        let write = |text: String| drop(app.write(AI, text).ok("sync"));
        write(start.to_owned());
        diverge(
            app.save(),
            || write(start.replace("Never", "Safe").replace(" # Old.", "") + theirs),
            || write(start.to_owned() + "  - source: {name: commit}\n"),
        );
        assert!(!app.git_succeeds(&["merge", "topic"]));
        match expected {
            Err(cause) => drop(app.refuses("sync", 1).says(&[cause])),
            Ok(comments) => {
                app.ok("sync");
                let text = app.read(AI);
                let left: Vec<&str> =
                    text.lines().filter_map(|line| Some(&line[line.find('#')?..])).collect();
                assert_eq!(left, comments);
            }
        }
    }
}

#[test]
fn a_local_skill_that_was_deleted_and_edited_waits_for_a_decision() {
    for (decision, stays) in [("add", true), ("rm", false)] {
        let (app, _) = project();
        app.local("own", skill("own", "Old.")).ok("sync");
        let theirs = || {
            app.delete(".sourcecraft/skills/own");
            app.ok("sync");
        };
        diverge(app.save(), theirs, || drop(app.local("own", skill("own", "New.")).ok("sync")));
        assert!(!app.git_succeeds(&["merge", "topic"]));
        app.refuses("sync", 1).says(&["was deleted on one side, and edited on the other"]);
        app.git(&[decision, ".sourcecraft/skills/own/SKILL.md"]);
        app.ok("sync");
        assert_eq!(app.has(".claude/skills/own"), stays);
    }
}
