//! The gate gives one verdict for one commit, on the author's machine and in any clone.

use crate::support::*;

/// A project with an import that has a script and every kind of line end, and with a local skill.
fn project() -> (Repo, Repo) {
    let app = Repo::project();
    let upstream = app.upstream("up", &["a"]);
    upstream.write("skills/a/crlf.md", "1\r\n2\r\n").write("skills/a/mixed.md", "1\r\n2\n");
    upstream
        .write("skills/a/latin.txt", b"caf\xe9\n")
        .write("skills/a/lib/x.sh", "echo\n")
        .git(&["add", "-A"]);
    upstream.git(&["update-index", "--chmod=+x", "skills/a/lib/x.sh"]);
    upstream.git(&["commit", "-qm", "more"]);
    upstream.git(&["config", "core.fileMode", "false"]);
    app.local("own", skill("own", "Own.")).write(".sourcecraft/skills/own/crlf.md", "1\r\n2\r\n");
    app.write(CONFIG, "agents: [claude, codex]\n").write("src/main.rs", "");
    (app, upstream)
}

/// Commits, and checks that the gate exits with `code` for the author and in every kind of clone.
#[track_caller]
fn assert_verdict(app: &Repo, code: i32) -> Run {
    app.save();
    app.cloned("plain", &[]).refuses(GATE, code);
    app.cloned("windows", &["-c", "core.autocrlf=true", "-c", "core.fileMode=false"]).refuses(GATE, code);
    let sparse = app.cloned("sparse", &[]);
    for folders in [&["src"][..], &[".sourcecraft"], &[".sourcecraft", ".claude", ".agents"]] {
        sparse.git(&[&["sparse-checkout", "set", "--cone", "--sparse-index"], folders].concat());
        sparse.refuses(GATE, code);
    }
    app.cloned("many", &["-c", "feature.manyFiles=true"]).refuses(GATE, code);
    let split = app.cloned("split", &[]);
    split.git(&["update-index", "--split-index"]);
    split.refuses(GATE, code);
    app.refuses(GATE, code)
}

#[test]
fn line_ends_and_modes_decide_nothing() {
    for (attributes, setting) in
        [("", "core.fileMode=false"), ("* text=auto", "core.fileMode=true"), ("", "core.autocrlf=true")]
    {
        let (app, upstream) = project();
        let (key, value) = setting.split_once('=').unwrap();
        app.write(".gitattributes", attributes).git(&["config", key, value]);
        app.ok("add ../up");
        assert_verdict(&app, 0);
        upstream.write("skills/a/mixed.md", "3\n").write("skills/a/crlf.md", "3\r\n").commit();
        let windows = app.cloned("windows", &["-c", "core.autocrlf=true"]);
        windows.ok("update");
        app.ok("update");
        assert_eq!(windows.read(RECORD), app.read(RECORD));
    }
}

#[test]
fn a_change_of_line_ends_alone_still_reaches_the_copy() {
    let (app, upstream) = project();
    app.ok("add ../up");
    upstream.write("skills/a/crlf.md", "1\n2\n").commit();
    app.write(".sourcecraft/skills/own/crlf.md", "1\n2\n").ok("update");
    assert_eq!([app.read(".claude/skills/a/crlf.md"), app.read(".claude/skills/own/crlf.md")], ["1\n2\n"; 2]);
}

#[test]
fn a_record_with_the_digest_of_a_local_files_crlf_still_passes() {
    let (app, _) = project();
    app.ok("sync");
    let digest = |text: &str| hex::encode(<sha2::Sha256 as sha2::Digest>::digest(text));
    let as_released = app.read(RECORD).replace(&digest("1\n2\n"), &digest("1\r\n2\r\n"));
    assert_ne!(as_released, app.read(RECORD));
    assert_verdict(app.write(RECORD, as_released).write(".gitattributes", "* text=auto"), 0);
    app.write(".sourcecraft/skills/own/crlf.md", "New.").ok("sync");
}

#[test]
fn an_extra_an_edited_and_a_missing_file_fail_everywhere() {
    let faults: [fn(&Repo) -> &Repo; 3] = [
        |app| app.write(".claude/skills/a/extra.sh", "echo injected"),
        |app| app.write(".agents/skills/a/lib/x.sh", "echo injected"),
        |app| app.write(".sourcecraft/skills/own/new.md", "New."),
    ];
    for fault in faults {
        let (app, _) = project();
        app.ok("add ../up");
        assert_verdict(fault(&app), 1);
    }
}

#[test]
#[cfg(unix)]
fn a_sparse_checkout_is_checked_through_its_links_and_paths() {
    let (app, _) = project();
    app.write("docs/guide.md", "Guide.").link(".sourcecraft/skills/own/guide.md", "../../../docs/guide.md");
    app.write("tools/x/SKILL.md", skill("x", "X."))
        .link(".claude/skills", "../.agents/skills")
        .ok("add ./tools/x");
    assert_verdict(&app, 0);
    let sparse = app.cloned("sparse", &["--sparse"]);
    sparse.navyk("lint --strict").exits(0).says(&["2 skills"]);
    assert_verdict(app.write("docs/guide.md", "Changed."), 1);
}

#[test]
fn nothing_is_written_beside_what_a_sparse_checkout_hides() {
    let (app, _) = project();
    app.ok("add ../up");
    app.save().git(&["sparse-checkout", "set", "--cone", "src"]);
    for line in ["add review", "init", "new own", "sync"] {
        app.refuses(line, 3).says(&["outside the sparse checkout", "git sparse-checkout add .sourcecraft"]);
    }
    app.git(&["sparse-checkout", "add", ".sourcecraft"]);
    app.refuses("add review", 3).says(&["git sparse-checkout add .claude/skills"]);
    app.git(&["sparse-checkout", "add", ".claude/skills", ".agents/skills"]);
    app.ok("add review");
}

#[test]
fn a_file_that_git_would_leave_out_is_named_when_it_is_written() {
    let (app, _) = project();
    let named = [".claude/skills/a/lib/x.sh", "by `lib/` in .gitignore:1", "git add --force"];
    app.write(".gitignore", "lib/\n").navyk("add ../up").exits(0).says(&named);
    assert_verdict(&app, 1).says(&named);
    app.git(&["add", "--force", ".claude", ".agents"]);
    assert_verdict(&app, 0);
}

#[test]
fn an_ignored_lock_or_record_fails_for_the_author_too() {
    for (rule, file) in [("*.lock", LOCK), ("*.json", RECORD)] {
        let (app, _) = project();
        app.write(".git/info/exclude", rule).navyk("add ../up").exits(0).says(&["git ignores", file]);
        assert_verdict(&app, 1).says(&["git ignores", file]);
    }
}

#[test]
fn an_agent_folder_that_the_repository_ignores_need_not_exist() {
    for (file, rule) in
        [(".gitignore", ".agents/"), (".gitignore", ".agents/skills/*"), (".agents/.gitignore", "skills")]
    {
        let (app, _) = project();
        assert!(!app.write(file, rule).navyk("add ../up").exits(0).err.contains("ignores"));
        app.write(".agents/skills/a/SKILL.md", "Stale.");
        assert_verdict(&app, 0).says(&["git ignores .agents/skills", "2 skills in .claude/skills\n"]);
    }
}

#[test]
fn a_folder_that_only_its_author_ignores_is_missing_for_everyone() {
    for (file, rule) in [(".git/info/exclude", ".agents/"), (".agents/.gitignore", "*")] {
        let (app, _) = project();
        app.write(file, rule).navyk("add ../up").exits(0).says(&["git ignores", file]);
        assert_verdict(&app, 1);
    }
}

#[test]
fn an_ignore_rule_does_not_get_a_committed_edit_past_the_gate() {
    let (app, _) = project();
    app.ok("add ../up");
    app.save()
        .write(".gitignore", ".claude/\n")
        .write(".claude/skills/a/SKILL.md", "Injected.")
        .delete(RECORD);
    assert_verdict(&app, 1);
}

#[test]
fn a_personal_file_or_skill_sways_no_verdict() {
    let (app, _) = project();
    app.write("../home/.config/git/ignore", ".DS_Store\n").write(".sourcecraft/skills/own/.DS_Store", "");
    app.write(".git/info/exclude", "/.sourcecraft/skills/a\n").local("a", "My own a.").ok("add ../up");
    assert_has(&app.read(".claude/skills/a/SKILL.md"), &["a v1"]);
    assert_verdict(&app, 0);
}

#[test]
fn a_copy_that_equals_navyks_is_navyks_whatever_the_record_says() {
    let (app, _) = project();
    app.ok("add ../up");
    let before = app.files();
    app.delete(RECORD);
    assert_verdict(&app, 1);
    app.ok("sync");
    assert!(app.files() == before);
}

#[test]
fn a_repository_that_git_refuses_is_the_environments_fault_and_gets_gits_advice() {
    let (app, _) = project();
    app.ok("add ../up");
    app.save().with_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1").refuses(GATE, 3).says(&["safe.directory"]);
}

#[test]
fn a_hooks_variables_do_not_hide_the_index_from_a_project_in_a_subfolder() {
    let top = Repo::project();
    let app = top.folder("service");
    app.local("a", skill("a", "A.")).ok("sync --agent claude");
    app.write(".claude/skills/a/extra.sh", "").save();
    let in_hook = app.with_env("GIT_DIR", ".git").with_env("GIT_INDEX_FILE", ".git/index");
    in_hook.with_env("GIT_LITERAL_PATHSPECS", "1").refuses(GATE, 1).says(&["extra.sh is committed"]);
}

#[test]
fn a_skills_own_ignore_file_counts_when_its_copy_is_written() {
    let (app, upstream) = project();
    upstream.write("skills/a/.gitignore", "*.md\n!SKILL.md\n").commit();
    app.navyk("add ../up").exits(0).says(&[".claude/skills/a/crlf.md", ".claude/skills/a/.gitignore:1"]);
}

#[test]
fn a_repository_among_the_skills_is_never_taken_for_an_empty_folder() {
    for is_submodule in [true, false] {
        let (app, upstream) = project();
        let (address, place) = (upstream.path.to_str().unwrap(), ".sourcecraft/skills/shared");
        let way: &[&str] = if is_submodule { &["submodule", "add"] } else { &["clone"] };
        app.git(&[&["-c", "protocol.file.allow=always"], way, &[address, place]].concat());
        app.ok("sync");
        app.refuses(GATE, i32::from(!is_submodule));
        let (code, cause) =
            if is_submodule { (3, "git submodule update --init") } else { (1, "whose files no clone gets") };
        app.save().refuses(GATE, if is_submodule { 0 } else { code });
        let clone = app.cloned("clone", &[]);
        for line in [GATE, "sync", "lint"] {
            clone.refuses(line, code).says(&[place, cause]);
        }
    }
}

#[cfg(unix)]
#[test]
fn in_a_hook_it_judges_the_commit_that_is_being_made() {
    let (app, _) = project();
    app.ok("add ../up");
    app.save().script(".git/hooks/pre-commit", &format!("exec '{}' {GATE}", env!("CARGO_BIN_EXE_navyk")));
    app.ok("add review");
    assert!(!app.git_succeeds(&["commit", "-am", "without the new copies"]));
    app.git(&["add", "-A"]);
    app.write(".claude/skills/a/SKILL.md", "Not staged.").local("draft", skill("draft", "Not staged."));
    app.git(&["commit", "-m", "whole"]);
    app.cloned("clone", &[]).ok(GATE);
}

#[test]
fn a_file_that_git_is_told_not_to_look_at_counts_as_it_is_committed() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let (app, _) = project();
        app.ok("add ../up");
        app.save().git(&["update-index", flag, AI]);
        app.ok("set a --instructions Personal.");
        assert_verdict(&app, 1).says(&[&format!("git update-index --no-{} {AI}", &flag[2..])]);
    }
}

#[test]
fn a_file_that_gits_attributes_would_alter_is_named() {
    for (attributes, content) in [("* text eol=lf", &b"\x89PNG\r\n\0"[..]), ("* ident", b"$Id$")] {
        let (app, upstream) = project();
        upstream.write("skills/a/x.png", content).commit();
        app.write(".gitattributes", attributes);
        app.navyk("add ../up").exits(0).says(&["git alters", "a/x.png", "`-text -ident`"]);
        app.refuses(GATE, 1).says(&["git alters"]);
        app.write(".gitattributes", format!("{attributes}\n*.png -text -ident\n"));
        assert_verdict(&app, 0);
    }
}

#[test]
fn the_advice_for_a_sparse_checkout_works() {
    for patterns in [&["--cone", ".sourcecraft", ".claude", ".agents"][..], &["--no-cone", "/*", "!*.md"]] {
        let (app, _) = project();
        app.write("tools/t/SKILL.md", skill("t", "T.")).ok("add ./tools/t");
        app.save().git(&[&["sparse-checkout", "set"], patterns].concat());
        for _ in 0..4 {
            let said = app.navyk("sync").err;
            let Some((_, advice)) = said.split_once("run `git ") else { break };
            let words = advice.split('`').next().unwrap().split(' ').map(|word| word.trim_matches('\''));
            app.git(&words.collect::<Vec<_>>());
        }
        app.ok("sync");
    }
}

#[test]
fn the_source_of_a_local_copy_must_not_be_altered_either() {
    let (app, _) = project();
    app.write(".gitattributes", "* text\n**/skills/own/* -text\n/.sourcecraft/**/*.png text\n");
    app.write(".sourcecraft/skills/own/x.png", b"\x89PNG\r\n\0").ok("sync");
    app.refuses(GATE, 1).says(&["git alters `.sourcecraft/skills/own/x.png`"]);
}

/// Makes the gate of the project at `folder` the hook that runs before each commit.
#[cfg(unix)]
fn install_hook(top: &Repo, folder: &str) {
    top.save().script(
        ".git/hooks/pre-commit",
        &format!("exec '{}' -C {folder} {GATE}", env!("CARGO_BIN_EXE_navyk")),
    );
}

#[cfg(unix)]
#[test]
fn a_submodule_counts_as_a_clone_would_get_it() {
    let (app, upstream) = project();
    let place = ".sourcecraft/skills/shared";
    app.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        upstream.path.to_str().unwrap(),
        place,
    ]);
    app.ok("sync");
    install_hook(&app, ".");
    let inner = app.folder(place);
    for file in ["skills/a/SKILL.md", "skills/a/new.md"] {
        inner.write(file, skill("a", "Edited."));
        app.ok("sync");
        app.refuses(GATE, 1).says(&["has changes that no clone would get"]);
        inner.commit();
        app.ok(GATE);
        app.git(&["add", ".claude", ".agents"]);
        assert!(!app.git_succeeds(&["commit", "-m", "without the submodule"]));
        app.git(&["commit", "-am", "with it"]);
    }
}

#[cfg(unix)]
#[test]
fn a_hook_goes_by_no_rule_and_no_file_that_is_not_staged() {
    let top = Repo::project();
    let app = top.folder("service");
    app.local("a", skill("a", "A.")).ok("sync --agent claude");
    install_hook(&top, "service");
    app.local("new", skill("new", "New.")).git(&["add", "--intent-to-add", ".sourcecraft"]);
    top.git(&["commit", "--allow-empty", "-m", "unrelated"]);
    top.write(".gitignore", ".claude/\n").git(&["rm", "-r", "--cached", "service/.claude"]);
    assert!(!top.git_succeeds(&["commit", "-m", "without the copies"]));
    top.git(&["add", ".gitignore"]);
    top.git(&["commit", "-m", "with the rule"]);
}
