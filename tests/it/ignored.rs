//! The text of a file that git ignores reaches no copy and no message.
#![cfg(unix)]

use crate::support::*;

const SECRET: &str = "# s3cret\n";

#[track_caller]
fn assert_no_leak(app: &Repo, lines: &[&str]) {
    let holders = || {
        app.files().into_iter().filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains("s3cret")).count()
    };
    let before = holders();
    for line in lines {
        let run = app.navyk(line);
        assert!(!format!("{run:?}").contains("s3cret") && holders() == before, "`{line}` leaks: {run:?}");
    }
}

const READERS: &[&str] =
    &["sync", "run a", "show a", "list", "lint --notes", "prompt --full", "sync --check"];

#[test]
fn every_source_of_ignore_rules_counts_and_no_other() {
    for rules in ["service/.gitignore", ".gitignore", ".git/info/exclude", "../home/.config/git/ignore"] {
        let top = Repo::project();
        let app = top.write(rules, ".env\n").folder("service");
        app.local("a", skill("a", "A.")).write(CONFIG, "agents: [claude]").write(".ignore", "!.env\nkept\n");
        app.write(".sourcecraft/skills/a/kept", "").write(".sourcecraft/skills/a/.env", SECRET).ok("sync");
        assert!(app.has(".claude/skills/a/kept") && !app.read(RECORD).contains(".env"), "{rules}");
        for target in ["../../../.env", ".env"] {
            app.write(".env", SECRET).link(".sourcecraft/skills/a/notes.md", target);
            app.refuses("sync", 1).says(&["a/notes.md is a link to an ignored file"]);
            assert_no_leak(&app, READERS);
            app.delete(".sourcecraft/skills/a/notes.md");
        }
    }
}

#[test]
fn no_path_and_no_linked_folder_makes_a_skill_of_an_ignored_file() {
    let set_ups: [fn(&Repo) -> &Repo; 7] = [
        |app| app.write(AI, "skills:\n- source: {path: private/a.md}\n"),
        |app| app.write(AI, "skills:\n- source: {path: private/a}\n"),
        |app| app.write(AI, "skills:\n- source: {path: config/a.yaml}\n"),
        |app| app.write(AI, "skills:\n- source: {path: config/a.yaml}\n").local("a", "A."),
        |app| app.link(".sourcecraft/skills", "../config"),
        |app| app.link(".sourcecraft/skills", "../private"),
        |app| app.link(".sourcecraft/skills/a", "../../private/a"),
    ];
    for set_up in set_ups {
        let app = Repo::project();
        app.write(".gitignore", "private/\nconfig/a.yaml\n")
            .write(CONFIG, "agents: [claude]")
            .write("config/x", "");
        app.write("private/a.md", SECRET)
            .write("private/a/SKILL.md", SECRET)
            .write("config/a.yaml", "s3cret: [");
        assert_no_leak(set_up(&app), READERS);
        app.navyk("lint").exits(1).prints(&["error[ignored-file]"]);
    }
}

#[test]
fn a_settings_folder_that_links_to_an_ignored_one_is_not_read() {
    let app = Repo::project();
    app.write(".gitignore", "private/\n")
        .write("private/ai.yaml", "s3cret: 1")
        .link(".sourcecraft", "private");
    assert_no_leak(&app, READERS);
    app.refuses("run review", 1).says(&[".sourcecraft is a link to an ignored file"]);
}

#[test]
fn a_forged_record_shows_no_ignored_file() {
    let app = Repo::project();
    app.local("a", skill("a", "A.")).write(".gitignore", ".env\n").ok("sync --agent claude");
    let forged = app
        .read(RECORD)
        .replace("\"files\": {", &format!("\"files\": {{\".env\": \"sha256:{}\",", "0".repeat(64)));
    app.write(RECORD, forged).write(".claude/skills/a/.env", SECRET);
    assert_no_leak(&app, &["sync", "sync --check", "set a --instructions More."]);
}

#[test]
fn an_ignored_skill_runs_and_is_copied_only_where_the_copy_is_ignored_too() {
    let app = Repo::project();
    app.write(".git/info/exclude", "mine/\n").local("mine", SECRET).local("ours", skill("ours", "Ours."));
    assert_eq!(app.ok("run mine"), SECRET);
    app.navyk("sync --agent claude").exits(0).says(&["not copied, since git ignores the source", "`mine`"]);
    assert!(!app.read(RECORD).contains("mine"));
    app.ok("lint --strict");
    app.refuses("set mine --instructions More.", 1).says(&["git ignores that skill"]);

    app.local("ours", "---\nmetadata: {navyk: {constraints: {requires: [mine]}}}\n---\nOurs.");
    assert_no_leak(&app, &["sync"]);
    app.write(".gitignore", ".claude/\n").ok("sync");
    assert!(app.read(".claude/skills/mine/SKILL.md").contains(SECRET));
}

#[test]
fn a_project_that_git_ignores_altogether_works_and_is_checked() {
    let app = Repo::project();
    app.write(".git/info/exclude", ".sourcecraft\n.claude\n").local("group/a", skill("a", "A."));
    let run = app.write(".sourcecraft/skills/group/a/x.md", "X.").navyk("sync --agent claude").exits(0);
    assert!(!run.err.contains("ignores") && app.has(".claude/skills/a/x.md"), "{}", run.err);
    app.ok(GATE);
    app.write(".claude/skills/a/x.md", "Edited.").refuses(GATE, 1);
}

#[test]
fn what_git_tracks_is_not_ignored_whatever_the_format_of_the_index() {
    for format in [&["update-index", "--split-index"][..], &["update-index", "--index-version", "4"]] {
        let app = Repo::project();
        app.local("a", skill("a", "A."))
            .write(".gitignore", "dist/\n")
            .write(".sourcecraft/skills/a/dist/x.js", "");
        app.commit();
        app.ok("sync --agent claude");
        app.commit();
        app.git(format);
        app.refuses("sync", 0);
        app.refuses(GATE, 0);
    }
}

#[test]
fn a_skill_that_is_a_repository_of_its_own_goes_by_its_own_rules_and_by_ours_unless_it_is_a_submodule() {
    let app = Repo::project();
    let nested = app.write(".gitignore", "*.txt\n").beside("app/.sourcecraft/skills/a");
    nested.write("SKILL.md", skill("a", "A.")).write("notes.txt", "Notes.").commit();
    nested.write(".git/info/exclude", ".env\n").write(".env", SECRET);
    assert_no_leak(&app, &["sync --agent claude"]);
    assert!(!app.has(".claude/skills/a/notes.txt"));
    app.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "./.sourcecraft/skills/a",
        ".sourcecraft/skills/a",
    ]);
    assert_no_leak(&app, &["sync"]);
    assert!(app.has(".claude/skills/a/notes.txt"));
}

#[test]
fn ignored_files_change_no_copy_of_another_skill() {
    let app = Repo::project();
    app.local("a", "---\nmetadata: {navyk: {constraints: {requires: [b]}}}\n---\nA.")
        .local("b", skill("b", "B."));
    app.write(".gitignore", "*.pyc\n").ok("sync --agent claude");
    app.write(".sourcecraft/skills/b/x.pyc", "").refuses("sync", 0);
}

#[test]
fn a_git_that_cannot_answer_is_an_error_and_never_nothing_ignored() {
    let app = Repo::project();
    app.local("group/review", "Own.").local("a", "A.").write(CONFIG, "agents: [claude]");
    app.write(".git/HEAD", "damaged");
    for line in ["sync", GATE, "lint", "run review", "add issue-summary"] {
        app.refuses(line, 3).says(&["git cannot tell what is tracked or ignored", "not a git repository"]);
        app.with_env("PATH", "").refuses(line, 3).says(&["install git"]);
    }
    let with_model = app.with_env("OPENAI_BASE_URL", "http://127.0.0.1:9/v1");
    for line in ["fleet .", "run a --model m"] {
        with_model.refuses(line, 3).says(&["git cannot tell"]);
    }
}

#[test]
fn a_warm_run_or_hook_of_an_import_or_a_plain_skill_starts_no_process() {
    let app = Repo::project();
    app.upstream("up", &["a"]);
    app.local("plain", "Plain.").local("group/deep", "Deep.").write("tools/x/SKILL.md", "X.");
    let app = app.with_env("NAVYK_TRUST", "");
    app.write(AI, "skills:\n- source: {path: tools/x}\n").ok("add ../up");
    app.script("../spy/git", "touch \"$HOME/started\"");
    let spied = app.with_env("PATH", &format!("{}:/bin:/usr/bin", app.top().join("spy").display()));
    for (name, text) in [("a", "a v1"), ("plain", "Plain."), ("review", "Review")] {
        spied.navyk(&format!("run {name} --locked")).exits(0).prints(&[text]);
        spied.piped(&["hook"], format!(r#"{{"prompt": "~{name}"}}"#)).prints(&[text]);
    }
    assert!(!app.has("../home/started"));
    spied.navyk("run deep");
    assert!(app.has("../home/started"));
}

#[test]
fn rules_that_a_sparse_checkout_keeps_off_the_disk_still_count() {
    for folder in ["", "service"] {
        let top = Repo::project();
        let app = top.write(".gitignore", ".env\n").folder(folder);
        app.local("a", skill("a", "A.")).write(CONFIG, "agents: [claude]").save();
        top.git(&["sparse-checkout", "set", "--no-cone", ".sourcecraft", ".claude"]);
        assert!(!top.has(".gitignore"));
        assert_no_leak(app.write(".sourcecraft/skills/a/.env", SECRET), &["sync"]);
        app.ok(GATE);
    }
}

#[test]
fn a_personal_skill_keeps_its_dot_files_and_goes_into_no_copy_that_can_be_committed() {
    let app = Repo::project();
    app.write(".git/info/exclude", "/.sourcecraft/skills/a\n").write(".gitignore", ".claude/skills/*\n");
    app.local("a", skill("a", "A.")).write(".sourcecraft/skills/a/.env", SECRET);
    assert_no_leak(&app, &["sync --agent claude"]);
    assert!(app.has(".claude/skills/a/SKILL.md"));
    app.write(".gitignore", ".claude/skills/*\n!.claude/skills/a/\n").ok("sync");
    assert!(!app.has(".claude/skills/a"));
}

#[test]
fn the_settings_of_an_ignored_ai_yaml_reach_only_ignored_copies() {
    let app = Repo::project();
    app.write(".git/info/exclude", "ai.yaml\n").write(CONFIG, "agents: [claude]");
    app.write(AI, "skills:\n- source: {name: review}\n  settings: {instructions: s3cret}\n");
    app.refuses("sync", 1).says(&["would commit the copies that hold its settings"]);
    app.write(".gitignore", ".claude/\n").ok("sync");
    assert_has(&app.read(".claude/skills/review/SKILL.md"), &["s3cret"]);
}

#[test]
fn a_repository_that_the_environment_names_has_its_rules_too() {
    let app = Repo::project();
    app.local("a", skill("a", "A."))
        .write(".gitignore", ".env\n")
        .write(".sourcecraft/skills/a/.env", SECRET);
    let elsewhere = app.top().join("elsewhere");
    std::fs::rename(app.path.join(".git"), &elsewhere).unwrap();
    let app = app.with_env("GIT_DIR", elsewhere.to_str().unwrap()).with_env("GIT_WORK_TREE", ".");
    assert_no_leak(&app, &["sync --agent claude"]);
    assert!(app.has(".claude/skills/a/SKILL.md"));
}

#[test]
fn convert_moves_no_skill_out_of_gits_sight() {
    let app = Repo::project();
    app.write(".gitignore", "build/\n").write(".sourcecraft/skills/build.md", "# Build\nRun make.\n");
    app.refuses("convert build", 1).says(&["git would ignore", "`!/.sourcecraft/skills/build/`"]);
    app.write(".gitignore", "build/\n!/.sourcecraft/skills/build/\n").ok("convert build");
}
