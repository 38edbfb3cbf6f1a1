//! What differs between Linux, macOS and Windows.

use crate::support::*;

/// Commits a file without writing it, since this machine may be unable to.
fn commit_unwritten(upstream: &Repo, path: &str) {
    let blob = upstream.git(&["rev-parse", "HEAD:skills/a/SKILL.md"]);
    let entry = format!("100644,{blob},{path}");
    upstream.git(&[
        "-c",
        "core.protectNTFS=false",
        "-c",
        "core.ignoreCase=false",
        "update-index",
        "--add",
        "--cacheinfo",
        &entry,
    ]);
    upstream.git(&["commit", "-qm", "change"]);
}

#[test]
fn an_import_whose_files_would_not_survive_on_a_desktop_is_refused() {
    on_each_transport(&["a", "b", "c"], |app, upstream, url| {
        for path in ["a/Notes.md", "a/notes.md", "b/docs/aux.md", "c/Docs/one.md", "c/docs/two.md"] {
            commit_unwritten(upstream, &format!("skills/{path}"));
        }
        for (name, said) in
            [("a", "`Notes.md` and `notes.md`"), ("b", "aux.md` is reserved"), ("c", "`Docs` and `docs`")]
        {
            app.refuses(&format!("add {url} --skill {name}"), 1).says(&[said]);
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_local_skill_with_such_files_is_not_copied_and_fails_lint() {
    for (file, said) in [("NOTES.md", "`NOTES.md` and `notes.md`"), ("con/x.md", "`con` is reserved")] {
        let app = Repo::project();
        app.local("a", skill("a", "A.")).write(CONFIG, "agents: [claude]");
        app.write(".sourcecraft/skills/a/notes.md", "").write(&format!(".sourcecraft/skills/a/{file}"), "");
        app.navyk("sync").exits(1).says(&[said]);
        assert!(!app.has(".claude/skills/a"));
        app.refuses("lint .sourcecraft/skills/a", 1).prints(&["unsafe-path", said]);
    }
}

#[test]
fn a_patch_cannot_add_such_a_file() {
    let app = Repo::project();
    app.upstream("up", &["a"]).write("skills/a/notes.md", "Notes.\n").commit();
    app.ok("add ../up --skill a");
    let patch = "diff --git a/Notes.md b/Notes.md\nnew file mode 100644\n--- /dev/null\n+++ b/Notes.md\n@@ -0,0 +1 @@\n+More.\n";
    app.write(".sourcecraft/patches/a.patch", patch).refuses("run a", 1).says(&["`Notes.md` and `notes.md`"]);
}

#[test]
fn no_skill_is_given_the_name_of_a_device() {
    let app = Repo::project();
    app.upstream("up", &["a"]);
    app.refuses("new aux", 2).says(&["reserved for a device"]);
    app.refuses("add ../up --skill a --as com1", 2).says(&["reserved for a device"]);
}

#[test]
#[cfg(unix)]
fn an_import_with_the_name_of_a_device_is_copied_only_under_another() {
    let app = Repo::project();
    app.upstream("up", &["aux"]);
    app.refuses("add ../up --agent claude", 1).says(&["`aux` is reserved for a device", "`--as`"]);
    app.ok("add ../up --skill aux --as helper --agent claude");
    assert!(app.has(".claude/skills/helper/SKILL.md"));
}

#[test]
fn allow_takes_a_folder_as_this_system_writes_it() {
    let app = Repo::project();
    app.upstream("50%25 packs/up", &["a"]);
    app.upstream("other", &["b"]);
    let folder = app.top().join("50%25 packs");
    app.write(CONFIG, format!("allow: ['{}']\n", folder.display()));
    app.args(&["add", folder.join("up").to_str().unwrap()]).exits(0);
    app.refuses("add ../other", 1).says(&["allow"]);
}

#[cfg(windows)]
mod batch_files {
    use super::*;

    /// `app` with the batch file `name` on its PATH, beside the shell script that npm also installs.
    fn with_program(app: &Repo, name: &str, text: &str) -> Repo {
        let bin = app.beside("my programs");
        bin.write(name, "#!/bin/sh\n").write(&format!("{name}.cmd"), format!("@echo off\r\n{text}\r\n"));
        app.with_env("PATH", &format!("{};{}", bin.path.display(), std::env::var("PATH").unwrap()))
    }

    #[test]
    fn an_agent_that_npm_installed_gets_a_prompt_that_is_no_command() {
        let script = "echo %*\r\nfor /d %%f in (.navyk-prompt-*) do type %%f\\prompt.md";
        let app = with_program(&Repo::project(), "pi", script);
        let prompt = "Say \" & echo x > made & \" %PATH%\nand more.";
        app.local("s", prompt);
        app.navyk("run s --agent pi").exits(0).prints(&["Read all of", prompt]);
        assert!(!app.has("made"));
    }

    #[test]
    fn the_editor_is_a_command_with_arguments() {
        let app = with_program(&Repo::project(), "editor", "if \"%1\"==\"--wait\" echo More.>> %2");
        app.upstream("up", &["a"]);
        app.ok("add ../up");
        let temp = app.beside("a & b").path;
        app.with_env("EDITOR", "editor --wait").with_env("TMP", temp.to_str().unwrap()).ok("patch a --edit");
        assert_has(&app.ok("run a"), &["More."]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_pin_that_has_such_files_already_opens_with_any_cache() {
    use sha2::{Digest, Sha256};
    let app = Repo::project();
    let upstream = app.upstream("up", &["a"]);
    let commit = upstream.write("skills/a/aux.md", "Notes.\n").commit();
    let digest = |text: String| format!("sha256:{}", hex::encode(Sha256::digest(text)));
    let line = |file: &str| format!("{} 644 {file}\n", digest(upstream.read(&format!("skills/a/{file}"))));
    let digest = digest(line("SKILL.md") + &line("aux.md"));
    let pin = format!("{{name: a, repo: ../up, path: skills/a, commit: '{commit}', digest: '{digest}'}}");
    app.write(AI, "skills:\n- source: {repo: ../up, path: skills/a}\n").write(CONFIG, "agents: [claude]");
    app.write(LOCK, format!("version: 1\nskills:\n- {pin}\n")).ok("sync --locked");
    assert_eq!(app.read(".claude/skills/a/aux.md"), "Notes.\n");
    // The cache has that version now, and a new pin of it is refused all the same.
    app.beside("other").refuses("add ../up --skill a", 1).says(&["`aux.md` is reserved", "a fork"]);

    upstream.git(&["mv", "skills/a/aux.md", "skills/a/notes.md"]);
    upstream.commit();
    app.drop_cache();
    let updated = app.ok("update");
    assert!(updated.contains("aux.md") && !updated.contains("SKILL.md"), "{updated}");
}
