//! `patch`: a team's own changes to an import, and what `update` makes of them.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use crate::support::*;

const COPY: &str = ".claude/skills/a/SKILL.md";
const PATCH: &str = ".sourcecraft/patches/a.patch";
const SOURCE: &str = "skills/a/SKILL.md";
const BODY: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight";

/// A project that has imported `a` with `text`, and its upstream.
fn importing(text: &str) -> (Repo, Repo) {
    let app = Repo::project();
    let upstream = app.upstream("up", &["b"]);
    upstream.write(SOURCE, text).write("skills/a/notes/n.md", "Notes.\n").commit();
    app.ok("add ../up --all --agent claude codex");
    (app, upstream)
}

fn replace(repo: &Repo, path: &str, old: &str, new: &str) {
    assert_has(&repo.read(path), &[old]);
    repo.write(path, repo.read(path).replacen(old, new, 1));
}

#[test]
fn an_edit_of_a_copy_reaches_every_agent_and_outlives_an_update() {
    let (app, upstream) = importing(&skill("a", BODY));
    replace(&app, COPY, "two\n", "");
    app.write(".claude/skills/a/own file.md", "Ours.")
        .write(".claude/skills/a/x.pyc", [0, 1])
        .delete(".claude/skills/a/notes");
    app.refuses("sync", 1).says(&["`navyk patch a`"]);
    app.navyk("patch a").exits(0).prints(&["-two", "added a/own file.md", "removed a/notes/n.md"]);
    assert_eq!(app.read(".agents/skills/a/SKILL.md"), app.read(COPY));
    assert!(
        app.has(".agents/skills/a/own file.md")
            && !app.has(".agents/skills/a/notes")
            && !app.has(".agents/skills/a/x.pyc")
    );
    upstream.git(&["apply", "--check", "--directory=skills/a", app.path.join(PATCH).to_str().unwrap()]);
    app.refuses("patch a", 0).says(&["no new edit"]);
    app.refuses("lint --strict --notes", 0).prints(&["note[nonportable-patch]"]);

    replace(&upstream, SOURCE, "one\n", "zero\n0\n00\none\n");
    replace(&upstream, SOURCE, "seven", "SEVEN");
    upstream.commit();
    replace(&app, ".agents/skills/a/SKILL.md", "five", "FIVE");
    app.refuses("update", 1).says(&["`navyk patch a`"]);
    app.ok("patch a");
    let report = app.navyk("update").exits(0).prints(&[", patched", "+SEVEN"]).out;
    assert!(!report.contains("+FIVE") && !report.contains("two"), "{report}");
    upstream.git(&["apply", "--check", "--directory=skills/a", app.path.join(PATCH).to_str().unwrap()]);
    app.delete(".claude/skills/a/x.pyc");
    let clone = app.save().cloned("clone", &["-c", "core.autocrlf=true"]);
    app.drop_cache();
    clone.ok(GATE);
    assert!(
        clone.ok("run a --locked").starts_with("zero\n0\n00\none\nthree\nfour\nFIVE\nsix\nSEVEN\neight\n")
    );

    app.navyk("patch a --drop").exits(0).prints(&["-FIVE"]);
    assert!(
        !app.has(PATCH)
            && app.read(COPY) == upstream.read(SOURCE)
            && !app.has(".claude/skills/a/own file.md")
    );
}

#[test]
#[cfg(unix)]
fn a_line_that_navyk_filled_in_is_edited_in_the_source() {
    let (app, _upstream) = importing(&typed("a", "{who: {}}", "Start.\nFor {{ who }}.\nEnd."));
    app.ok("set a -i who=users --instructions Brief.");
    replace(&app, COPY, "End.", "Stop.");
    app.ok("patch a");
    assert!(
        app.ok("run a -i who=me").starts_with("Start.\nFor me.\nStop.\n")
            && !app.read(PATCH).contains("Brief")
    );

    replace(&app, COPY, "For users", "To users");
    app.refuses("patch a", 1).says(&["navyk filled in", "For users.", "`navyk patch a --edit --force`"]);
    let with_editor = |command: &str| app.with_env("EDITOR", &app.script("../editor", command));
    let editing = with_editor(r#"sed 's/For {{/To {{/' "$1" > "$1.new" && mv "$1.new" "$1""#);
    editing.refuses("patch a --edit", 1).says(&["has edits that its patch lacks"]);
    editing.ok("patch a --edit --force");
    assert!(app.ok("run a").starts_with("Start.\nTo users.\nStop.\n"));

    with_editor("exit 1").refuses("patch a --edit", 3);
    let failed =
        with_editor(r#"echo '<< if who >> mine' >> "$1""#).with_env("TMPDIR", app.top().to_str().unwrap());
    let said = failed.refuses("patch a --edit", 1).says(&["never closed"]).err;
    assert_has(&app.read(said.split("is kept in ").nth(1).unwrap().trim()), &["<< if who >> mine"]);
}

#[test]
fn a_conflict_holds_that_skill_alone_and_its_remedy_works() {
    let (app, upstream) = importing(&skill("a", BODY));
    replace(&app, COPY, "two", "ours");
    replace(&app, COPY, "seven", "kept");
    app.ok("patch a");
    replace(&upstream, SOURCE, "two", "theirs");
    upstream.write("skills/b/SKILL.md", skill("b", "b v2")).commit();
    let (patch, copy) = (app.read(PATCH), app.read(COPY));
    let run = app.navyk("update").exits(1).prints(&["Held back:"]);
    run.says(&["error[patch-conflict]", "<<<<<<< the patch", "ours", "theirs", "navyk patch a --edit"]);
    assert_eq!((app.read(PATCH), app.read(COPY), app.ok("run b")), (patch, copy, "b v2\n".to_owned()));
    app.ok(GATE);

    replace(&app, COPY, "ours", "two");
    app.ok("patch a");
    app.ok("update");
    assert_has(&app.read(COPY), &["theirs", "kept"]);
    replace(&upstream, SOURCE, "seven", "kept");
    upstream.commit();
    app.navyk("update").exits(0).prints(&["it no longer has a patch"]);
    assert!(!app.has(PATCH));
}

/// Makes `edit` in the copy and keeps it.
fn patch(app: &Repo, [old, new]: [&str; 2]) {
    replace(app, COPY, old, new);
    app.ok("patch a");
}

/// A project whose `topic` has patched `three`, and whose `main` has updated to `upstream_edit` and made `main_edit`.
fn diverged(ignores_copies: bool, upstream_edit: [&str; 2], main_edit: Option<[&str; 2]>) -> Repo {
    let (app, upstream) = importing(&skill("a", BODY));
    app.write(".gitignore", if ignores_copies { ".claude\n.agents\n" } else { "" });
    if main_edit.is_some() {
        patch(&app, ["one", "ONE"]);
    }
    app.save().git(&["checkout", "-qb", "topic"]);
    patch(&app, ["three", "THREE"]);
    app.save().git(&["checkout", "-q", "main"]);
    replace(&upstream, SOURCE, upstream_edit[0], upstream_edit[1]);
    upstream.commit();
    app.ok("update");
    main_edit.into_iter().for_each(|edit| patch(&app, edit));
    app.save();
    app
}

#[test]
fn sync_joins_a_patch_from_one_branch_with_an_update_and_a_patch_from_another() {
    for (ignores_copies, verb) in [(false, "merge"), (true, "merge"), (false, "rebase"), (true, "rebase")] {
        for main_edit in [None, Some(["eight", "EIGHT"])] {
            let app = diverged(ignores_copies, ["five", "FIVE"], main_edit);
            app.git(&["checkout", "-q", "topic"]);
            app.git_succeeds(&[verb, "main"]);
            app.refuses(GATE, 1).says(&["navyk sync"]);
            app.navyk("sync").exits(0).says(&[&format!("Merged {PATCH}")]);
            let (one, eight) = if main_edit.is_some() { ("ONE", "EIGHT") } else { ("one", "eight") };
            let body = format!("{one}\ntwo\nTHREE\nfour\nFIVE\nsix\nseven\n{eight}");
            assert_eq!(app.read(".agents/skills/a/SKILL.md"), skill("a", &body));
            app.save().ok(GATE);
        }
    }
}

#[test]
fn a_patch_that_a_committed_merge_has_broken_fails_the_gate_and_is_still_compared() {
    let app = diverged(true, ["five", "FIVE"], None);
    app.git(&["merge", "topic"]);
    let upstream = app.folder("../up");
    replace(&upstream, SOURCE, "eight", "EIGHT");
    upstream.commit();
    app.refuses(GATE, 1).says(&[&format!("{PATCH} has a merge that is not settled")]);
    app.refuses("update --dry-run", 0).prints(&["+EIGHT"]);
    app.ok("update");
    app.refuses("diff", 0).prints(&["1 file, +1 -1, patched", "+EIGHT"]);
}

#[test]
fn branches_that_change_one_line_are_not_joined_and_the_remedies_work() {
    let app = diverged(true, ["seven", "SEVEN"], Some(["three", "3"]));
    assert!(!app.git_succeeds(&["merge", "topic"]));
    app.refuses("sync", 1).says(&[&format!("git checkout --ours {PATCH}")]);
    app.git(&["checkout", "--theirs", PATCH]);
    app.ok("sync");
    assert_has(&app.read(COPY), &["ONE\ntwo\nTHREE", "SEVEN"]);

    let app = diverged(true, ["three", "3"], None);
    app.git(&["merge", "topic"]);
    app.refuses("sync", 1).says(&["navyk patch a --drop"]);
    app.navyk("patch a --drop").exits(0).prints(&["+THREE"]);
    app.ok(GATE);
}

#[test]
#[cfg(unix)]
fn the_editor_takes_back_a_deleted_file_and_an_added_one() {
    let (app, upstream) = importing(&skill("a", BODY));
    app.write(".claude/skills/a/new.md", "Ours.\n").delete(".claude/skills/a/notes/n.md");
    app.ok("patch a");
    upstream.write("skills/a/notes/n.md", "More.\n").write("skills/a/new.md", "Theirs.\n").commit();
    app.navyk("update")
        .exits(1)
        .says(&["`navyk patch a --edit new.md`", "`navyk patch a --edit notes/n.md`"]);
    app.with_env("EDITOR", "true").ok("patch a --edit notes/n.md");
    app.with_env("EDITOR", &app.script("../empty", r#": > "$1""#)).ok("patch a --edit new.md");
    app.ok("update");
    assert!(!app.has(PATCH));
    assert_eq!(
        app.read(".claude/skills/a/notes/n.md") + &app.read(".claude/skills/a/new.md"),
        "More.\nTheirs.\n"
    );
}

#[test]
fn a_bad_patch_is_an_error_and_nothing_of_it_reaches_an_agent() {
    let (app, _upstream) = importing(&skill("a", BODY));
    replace(&app, COPY, "two", "ours");
    app.ok("patch a");
    let (good, copy) = (app.read(PATCH), app.read(COPY));
    let new_file = |path: &str, mode| {
        format!(
            "diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n"
        )
    };
    for (patch, why) in [
        (String::new(), "damaged"),
        ("Some words.\n".to_owned(), "damaged"),
        (good[..good.len() - 12].to_owned(), "damaged"),
        (good[..good.find("@@").unwrap()].to_owned(), "damaged"),
        (good.replace("-two", "-other"), "does not fit SKILL.md"),
        (format!("<<<<<<< ours\n{good}=======\n>>>>>>> theirs\n"), "merge conflict"),
        (good.replace("+ours\n", "+<<<<<<< a\n+>>>>>>> b\n").replace("+3,7", "+3,8"), "conflict markers"),
        (new_file("../b/x", 100644), "not a file of the skill"),
        (new_file(".git/config", 100644), "not a file of the skill"),
        (new_file("link", 120000), "a link"),
        (new_file("SKILL.md", 100644), "has SKILL.md already"),
        (new_file("SKILL.md/x", 100644), "both a file and a folder"),
    ] {
        app.write(PATCH, &patch);
        for line in ["run a", "sync", GATE] {
            app.refuses(line, 1).says(&["error[invalid-patch]", why]);
        }
    }
    assert_eq!((app.read(COPY), app.ok("run b")), (copy, "b v1\n".to_owned()));
    app.write(PATCH, format!("\u{feff}{}", good.replace('\n', "\r\n"))).ok(GATE);
    app.write(PATCH, "Damaged.").ok("patch a --drop");
    assert_has(&app.read(COPY), &["two"]);
}

#[test]
fn line_ends_stay_upstreams_and_ignored_text_stays_out() {
    let (app, upstream) = importing(&skill("a", BODY).replace('\n', "\r\n"));
    app.write(".gitignore", ".env\n*.patch\n").write(".claude/skills/a/.env", "SECRET");
    app.write(COPY, skill("a", &BODY.replace("two", "ours")));
    app.refuses("patch a", 1)
        .says(&["git ignores .sourcecraft/patches/a.patch", "`!.sourcecraft/patches/*.patch`"]);
    app.write(".gitignore", ".env\n*.patch\n!.sourcecraft/patches/*.patch\n").ok("patch a");
    assert!(!app.read(PATCH).contains("SECRET") && app.read(PATCH).matches("\n+").count() == 2);
    upstream.git(&["apply", "--directory=skills/a", app.path.join(PATCH).to_str().unwrap()]);
    assert_eq!(app.read(".agents/skills/a/SKILL.md"), upstream.read(SOURCE));
}

#[test]
fn an_edit_of_an_out_of_date_copy_does_not_undo_the_update() {
    let (app, upstream) = importing(&skill("a", BODY));
    app.write(".gitignore", ".claude\n.agents\n").save();
    replace(&upstream, SOURCE, "seven", "SEVEN");
    upstream.commit();
    let colleague = app.cloned("colleague", &[]);
    colleague.ok("update");
    colleague.save();
    replace(&app, COPY, "two", "ours");
    app.git(&["pull", "-q", "--ff-only", "../colleague"]);
    app.ok("patch a");
    assert_has(&app.ok("run a"), &["ours", "SEVEN"]);
}

#[test]
fn patches_are_inherited_and_a_held_skill_keeps_the_bases_settings() {
    let (base, upstream) = importing(&skill("a", BODY));
    upstream.git(&["tag", "v1"]);
    replace(&base, COPY, "two", "base");
    base.ok("patch a");
    base.ok("set a --instructions Shared. --description Chosen.");
    base.save();
    let app = base.beside("team");
    app.ok("init --extends ../app --agent claude");
    replace(&app, COPY, "five", "team");
    app.ok("patch a");
    assert!(!app.read(PATCH).contains("+base"));

    replace(&upstream, SOURCE, "eight", "EIGHT");
    replace(&upstream, SOURCE, "The a skill", "The A skill");
    upstream.commit();
    base.ok("update");
    base.save();
    app.ok("update --base");
    assert_has(&app.read(COPY), &["description: Chosen.", "base", "team", "EIGHT", "Shared."]);
    app.refuses("update a", 2).says(&["--to REF"]);
    app.navyk("update a --to v1").exits(0).prints(&["-EIGHT"]);
    app.ok("update");
    assert_has(&app.read(COPY), &["description: Chosen.", "base", "team", "eight", "Shared."]);
    app.ok("lint --strict");
    app.ok("remove a");
    assert_has(&app.read(COPY), &["team", "EIGHT"]);
}

#[test]
fn a_patch_and_a_description_go_with_their_skill() {
    let (app, _upstream) = importing(&skill("a", BODY));
    replace(&app, COPY, "two", "ours");
    app.ok("patch a");
    app.args(&["set", "a", "--description", "Use: for\n\"zebras\" # only"]).exits(0);
    app.ok("add ../up --skill a --as z");
    assert_eq!(app.json("match zebras")["matches"][0]["name"], "z");
    assert_has(&app.read(".claude/skills/z/SKILL.md"), &["zebras", "ours"]);
    app.ok("set z --unset description");
    assert_has(&app.read(".claude/skills/z/SKILL.md"), &["description: The a skill."]);
    app.navyk("remove z").exits(0).says(&["+ours"]);
    assert!(!app.has(PATCH) && !app.has(".sourcecraft/patches/z.patch"));
    app.ok("lint --strict");
    app.local("own", skill("own", "Own.")).refuses("patch own", 2).says(&[".sourcecraft/skills/own itself"]);
}

/// `lines` after a few random edits. The words repeat, so that a diff has choices to make.
fn edited(lines: &[String], runner: &mut TestRunner) -> String {
    let edits = proptest::collection::vec(
        (0..lines.len(), 0..3_usize, proptest::collection::vec(0..9_u8, 0..3)),
        1..4,
    );
    let mut lines = lines.to_vec();
    for (at, removed, added) in edits.new_tree(runner).unwrap().current() {
        let span = at.min(lines.len())..(at + removed).min(lines.len());
        lines.splice(span, added.iter().map(|word| format!("word {word}\n")));
    }
    lines.concat()
}

#[test]
fn for_random_edits_the_result_is_gits_merge_or_nothing_changes() {
    let (app, mut runner) = (Repo::project(), TestRunner::deterministic());
    let upstream = app.upstream("up", &[]);
    let names: Vec<String> = (0..40).map(|number| format!("s{number}")).collect();
    let mut files = vec![];
    for (name, file) in names.iter().flat_map(|name| (0..2).map(move |file| (name, file))) {
        let words = proptest::collection::vec(0..7_u8, 30).new_tree(&mut runner).unwrap().current();
        let lines: Vec<String> = words
            .iter()
            .map(|word| if *word == 0 { "\n".to_owned() } else { format!("word {word}\n") })
            .collect();
        upstream
            .write(&format!("skills/{name}/SKILL.md"), skill(name, "Text."))
            .write(&format!("skills/{name}/{file}.txt"), lines.concat());
        files.push((
            name,
            format!("skills/{name}/{file}.txt"),
            [edited(&lines, &mut runner), lines.concat(), edited(&lines, &mut runner)],
        ));
    }
    upstream.commit();
    app.ok("add ../up --all --agent claude");
    for (_, path, [ours, _, theirs]) in &files {
        app.write(&format!(".claude/{path}"), ours);
        upstream.write(path, theirs);
    }
    upstream.commit();
    names.iter().for_each(|name| drop(app.ok(&format!("patch {name}"))));
    app.navyk("update").exits(1);

    let merge = |versions: &[String; 3]| {
        upstream.write("ours", &versions[0]).write("old", &versions[1]).write("theirs", &versions[2]);
        upstream.git_succeeds(&["merge-file", "ours", "old", "theirs"]).then(|| upstream.read("ours"))
    };
    let mut clean = 0;
    for skill in files.chunk_by(|a, b| a.0 == b.0) {
        let merged: Option<Vec<String>> = skill.iter().map(|(.., versions)| merge(versions)).collect();
        clean += usize::from(merged.is_some());
        let expected = merged.unwrap_or_else(|| skill.iter().map(|(.., [ours, ..])| ours.clone()).collect());
        assert_eq!(
            skill.iter().map(|(_, path, _)| app.read(&format!(".claude/{path}"))).collect::<Vec<_>>(),
            expected
        );
    }
    assert!((2..names.len() - 1).contains(&clean), "{clean}");
    app.ok(GATE);
}
