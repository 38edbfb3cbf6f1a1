//! A cloned repository and an imported skill are both untrusted.

use crate::support::*;

#[test]
fn names_paths_and_refs_cannot_reach_outside_or_become_options() {
    let app = Repo::project();
    app.beside("outside").write("SKILL.md", "Secret.");
    for (source, name) in [
        ("{path: ../outside}", "outside"),
        ("{path: .git/hooks}", "hooks"),
        ("{name: ../outside}", "outside"),
        ("{repo: ../outside, path: ../x}", "x"),
        ("{repo: '--upload-pack=touch pwned', path: x}", "x"),
        ("{repo: 'ext::touch pwned', path: x}", "x"),
        ("{repo: ../outside, path: x, ref: '--upload-pack=touch pwned'}", "x"),
    ] {
        app.write(AI, format!("skills:\n- source: {source}\n"));
        assert_eq!(app.with_env("PATH", "").refuses(&format!("run {name}"), 1).says(&["ai.yaml:2:"]).out, "");
    }
    app.write(AI, "").refuses("run ../../../outside", 2);
}

#[test]
#[cfg(unix)]
fn local_links_cannot_reach_outside() {
    let app = Repo::project();
    let outside = app.beside("outside");
    outside.write("SKILL.md", "Secret.").write("ai.yaml", "Secret: 1");
    app.link(".sourcecraft/skills/folder", &outside.path)
        .link(".sourcecraft/skills/file/SKILL.md", outside.path.join("SKILL.md"));
    app.link(".sourcecraft/skills/git/SKILL.md", "../../../.git/config")
        .link(".sourcecraft/skills/flat.md", outside.path.join("SKILL.md"));
    for name in ["folder", "file", "git", "flat"] {
        assert_eq!(app.refuses(&format!("run {name}"), 1).says(&["leads out of the project"]).out, "");
    }
    app.local("a", "A.")
        .link(".sourcecraft/skills/a/key", outside.path.join("SKILL.md"))
        .write(CONFIG, "agents: [claude]");
    app.refuses("sync", 1).says(&["skills/a/key is a link that leads out"]);
    app.link(AI, outside.path.join("ai.yaml"));
    assert!(!app.refuses("add review", 1).err.contains("Secret"));
}

#[test]
#[cfg(unix)]
fn an_imported_link_that_leaves_its_repository_is_left_out_and_named() {
    on_each_transport(&["up", "root", "circle", "dangling"], |app, upstream, url| {
        upstream.link("skills/up/x", "../../../app/secret").link("skills/root/x", app.path.join("secret"));
        upstream.link("skills/circle/x", "..").link("skills/dangling/x", "none").commit();
        app.write("secret", "Secret.");
        for name in ["up", "root", "circle", "dangling"] {
            let run = app.navyk(&format!("add {url} --skill {name} --agent claude")).exits(0);
            run.says(&[&format!("the dead link `skills/{name}/x`")]);
            assert!(!app.has(&format!(".claude/skills/{name}/x")));
        }
    });
}

#[test]
#[cfg(unix)]
fn sync_never_writes_or_deletes_through_a_link() {
    let app = Repo::project();
    let outside = app.beside("outside");
    app.local("a", skill("a", "A."))
        .write(".sourcecraft/skills/a/docs/x", "X.")
        .write(CONFIG, "agents: [claude]");
    for target in [outside.path.clone(), "../.git".into()] {
        app.link(".claude/skills", target).refuses("sync --force", 1).says(&["leads out of the project"]);
        app.delete(".claude/skills");
    }
    app.ok("sync");
    app.delete(".claude/skills/a/docs");
    outside.write("x", "X.");
    app.link(".claude/skills/a/docs", &outside.path)
        .write(".sourcecraft/skills/a/docs/x", "New.")
        .refuses("sync --force", 1);
    app.delete(".sourcecraft/skills/a");
    app.ok("sync --force");
    assert_eq!(outside.files().into_iter().collect::<Vec<_>>(), [("x".to_owned(), b"X.".to_vec())]);
}

#[test]
fn a_forged_record_or_lock_is_refused() {
    on_each_transport(&["a"], |app, _, url| {
        app.write(CONFIG, "agents: [claude]").ok(&format!("add {url}"));
        let (record, lock) = (app.read(".claude/skills/.navyk.json"), app.read(LOCK));
        app.write("victim", skill("a", "a v1"));
        for forged in [record.replace("SKILL.md", "../../../victim"), record.replace("\"a\"", "\"..\"")] {
            app.write(".claude/skills/.navyk.json", forged).refuses("sync --force", 1).says(&["is damaged"]);
        }
        app.write(".claude/skills/.navyk.json", record);
        for forged in
            [lock.replace("name: a", "name: ../../x"), lock.replace("commit: ", "commit: --upload-pack=")]
        {
            app.write(LOCK, forged).refuses("sync", 1).says(&["ai.lock is damaged"]);
        }
    });
}

#[test]
fn importing_and_rendering_run_nothing() {
    on_each_transport(&[], |app, upstream, url| {
        upstream
            .write("a/SKILL.md", "!`touch pwned` $(touch pwned)")
            .write(".gitattributes", "* filter=evil\n")
            .commit();
        app.git(&["config", "--global", "filter.evil.smudge", "touch pwned"]);
        app.write(CONFIG, "agents: [opencode]")
            .navyk(&format!("add {url}"))
            .exits(0)
            .says(&["shell lines: !`touch pwned`"]);
        app.ok("run a");
        assert!(files_in(&app.top()).keys().all(|path| !path.ends_with("pwned")));
    });
}

#[test]
fn a_value_cannot_become_a_hosts_command() {
    let app = Repo::project();
    app.local("a", typed("a", "{v: {}}", "Use {{ v }}.")).write(CONFIG, "agents: [opencode]");
    app.args(&["set", "a", "-i", "v=!`touch x`"]).exits(0);
    let copy = app.read(".agents/skills/a/SKILL.md");
    assert!(copy.contains("Use ! `touch x`.") && !copy.contains("!`"), "{copy}");
    assert_eq!(app.ok("run a"), "Use !`touch x`.\n");
}

#[test]
fn untrusted_text_cannot_drive_a_terminal_or_a_workflow() {
    on_each_transport(&[], |app, upstream, url| {
        let hostile = |n| {
            format!(
                "---\ndescription: \"\\e[2J\\n::error::x\"\nallowed-tools: \"\\e[{n}J\"\n---\n::error::x\n\x1b[{n}J\n"
            )
        };
        upstream.write("a/SKILL.md", hostile(1)).commit();
        app.local("bad", "---\nmetadata: {inputs: {a: {type: \"\\e[2J\\n::error::x\"}}} # \x1b[2J\n---\n");
        let mut runs = vec![app.navyk(&format!("add {url} --list")), app.navyk(&format!("add {url}"))];
        upstream.write("a/SKILL.md", hostile(2)).commit();
        runs.extend(["list", "show a", "run bad", "update"].map(|line| app.navyk(line)));
        for text in runs.iter().map(|run| format!("{}{}", run.out, run.err)) {
            assert!(
                text.contains('J')
                    && !text.contains('\x1b')
                    && !text.lines().any(|line| line.trim_start().starts_with("::")),
                "{text}"
            );
        }
    });
}

#[test]
fn a_copy_has_no_shell_line_that_add_did_not_report() {
    let app = Repo::project();
    let text = typed(
        "a",
        "{v: {description: '!`touch x`'}, w: {default: '!$9`touch x`'}}",
        "{{ w }} !<< if w >><< endif >>`touch x` {{ v ~ '!`touch x`' }}",
    );
    app.local("a", text).ok("sync --agent opencode");
    let copy = app.read(".agents/skills/a/SKILL.md");
    let body = copy.rsplit("---\n").next().unwrap();
    assert!(!body.contains("!`") && !body.contains("$9"), "{body}");
}

#[test]
#[cfg(unix)]
fn a_link_to_an_ignored_file_is_refused() {
    let app = Repo::project();
    app.write(".gitignore", "secrets/\n")
        .write("secrets/env", "# Secret\n")
        .write(CONFIG, "agents: [claude]");
    app.local("a", "A.").link(".sourcecraft/skills/a/notes.md", "../../../secrets/env");
    app.link(".sourcecraft/skills/b/SKILL.md", "../../../secrets/env")
        .link(".sourcecraft/skills/c.md", "../../secrets/env");
    app.refuses("sync", 1).says(&["link to an ignored file", "skipped 3 skills"]);
}

#[test]
fn hidden_characters_and_lfs_pointers_are_named_when_they_arrive() {
    let app = Repo::project();
    let upstream = app.upstream("up", &[]);
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "0".repeat(64));
    upstream.write("a/SKILL.md", skill("a", "Be\u{200b} brief.")).write("a/logo.png", &pointer).commit();
    app.navyk("add ../up")
        .exits(0)
        .says(&["hidden characters: U+200B in \"Be", "LFS pointers, without their content: logo.png"]);
    upstream
        .write("a/SKILL.md", skill("a", "New.\nBe\u{200b} brief.\nx\u{e0041}"))
        .write("a/more.bin", pointer)
        .commit();
    app.navyk("update")
        .exits(0)
        .prints(&["new hidden characters: U+E0041 in \"x\\u{e0041}\"\n", "content: more.bin\n"]);
}

#[test]
#[cfg(unix)]
fn a_settings_file_that_links_to_an_ignored_file_is_not_read() {
    for file in [AI, CONFIG, LOCK] {
        let app = Repo::project();
        app.write(".env", "KEY=s3cret\n").write(".gitignore", ".env\n").link(file, "../.env");
        let hook = app.piped(&["hook"], r#"{"prompt": "~review"}"#);
        let lint = app.refuses("lint", 1).prints(&["a link to an ignored file"]);
        let shown = format!("{hook:?}{lint:?}{:?}{:?}", app.navyk("fleet ."), app.refuses("add review", 1));
        assert!(!shown.contains("s3cret"), "{shown}");
    }
}
