//! `navyk export`

use crate::support::*;

fn pack() -> Repo {
    let pack = Repo::project().beside("My Pack");
    pack.local(
        "notes",
        typed("notes", "{who: {default: users}}", "For {{ who }}. See [it](../../../docs/guide.md)."),
    );
    pack.local("plain", skill("plain", "Go.")).write("docs/guide.md", "Guide.");
    pack
}

#[test]
fn exported_skills_stand_alone_and_follow_their_sources() {
    let pack = pack();
    pack.local("inner", "---\nname: inner\ndescription: D.\nmetadata: {internal: true}\n---\nGo.\n");
    pack.local("mine", skill("mine", "Go.")).write(".gitignore", "mine\n");
    pack.ok("add review");
    pack.ok("set notes -i who=us --instructions Ours.");
    pack.refuses("export skills --check", 1).says(&["skills/notes is missing"]);
    pack.ok("export skills");
    let files: Vec<String> = files_in(&pack.path.join("skills")).into_keys().collect();
    assert_eq!(files, [".navyk.json", "notes/SKILL.md", "notes/_upstream/docs/guide.md", "plain/SKILL.md"]);
    let notes = pack.read("skills/notes/SKILL.md");
    assert!(
        notes.starts_with(&skill("notes", "For users. See [it](_upstream/docs/guide.md)."))
            && !notes.contains("Ours"),
        "{notes}"
    );
    pack.save().cloned("clone", &["-c", "core.autocrlf=true"]).ok("export skills --check");
    pack.write("docs/guide.md", "New.").delete(".sourcecraft/skills/plain");
    pack.refuses("export skills --check", 1).says(&["_upstream/docs/guide.md", "skills/plain"]);
    pack.ok("export skills");
    assert!(!pack.has("skills/plain"));
    pack.ok("export ../elsewhere/deep");
    assert_eq!(pack.read("../elsewhere/deep/notes/SKILL.md"), notes);
}

#[test]
fn export_never_overwrites_what_it_did_not_write() {
    let pack = pack();
    pack.write("skills/plain/SKILL.md", "Mine.")
        .navyk("export skills --force")
        .exits(1)
        .says(&["skills/plain is in the way"]);
    assert_eq!(pack.read("skills/plain/SKILL.md"), "Mine.");
    pack.delete("skills/plain");
    pack.ok("export skills");
    pack.write("skills/plain/SKILL.md", "Edited.").refuses("export skills", 1).says(&["was edited"]);
    pack.ok("export skills --force");
    pack.local("notes", "---\nname: [\n").refuses("export skills", 1).says(&["invalid-yaml"]);
    for target in [
        ".",
        "..",
        ".git/x",
        ".sourcecraft/skills",
        ".sourcecraft/skills/plain/x",
        ".claude/skills",
        "docs/guide.md",
        "docs/guide.md/x",
    ] {
        let run = pack.navyk(&format!("export {target}"));
        assert!(run.code != Some(0) && run.err.contains(target), "{target}: {run:?}");
    }
    #[cfg(unix)]
    pack.link("out", "../home").refuses("export out", 1).says(&["leads out of the project"]);
}

#[test]
fn a_marketplace_is_written_once_and_navyk_takes_the_typed_source_from_it() {
    let (pack, manifest) = (pack(), ".codex-plugin/plugin.json");
    pack.ok("export skills --marketplace");
    pack.write(manifest, pack.read(manifest).replace("0.1.0", "2.0.0"))
        .ok("export skills --marketplace --check");
    pack.refuses("export other --marketplace", 1).says(&["marketplace.json is there already"]);
    pack.save().cloned("up", &[]);
    for (name, flags) in [("one", "--plugin my-pack --all"), ("two", "--all")] {
        let app = pack.beside(name);
        app.ok(&format!("add ../up {flags}"));
        assert!(app.ok("run notes -i who=devs").starts_with("For devs."));
    }
}

#[test]
fn nothing_of_an_internal_skill_or_of_the_repositorys_settings_is_exported() {
    let app = Repo::project();
    let with =
        |metadata: &str, body: &str| format!("---\ndescription: Does.\nmetadata: {metadata}\n---\n{body}\n");
    app.local("a", with("{}", "A.")).local("inner", with("{internal: true}", "PRIVATE"));
    app.write(".sourcecraft/skills/inner/hosts.md", "PRIVATE").ok("set a --description PRIVATE");
    app.ok("export out");
    for text in [
        with("{navyk: {composition: {chain: [{skill: inner}]}}}", ""),
        with("{navyk: {constraints: {requires: [inner]}}}", "A."),
        with("{}", "Read [this](../inner/hosts.md)."),
        with("{}", "<< include \"../inner/hosts.md\" >>"),
    ] {
        app.local("a", text).refuses("export out", 1).says(&["`inner`, which is internal"]);
    }
    assert!(!app.read("out/a/SKILL.md").contains("PRIVATE"));
    app.local("a", with("{internal: true}", "A.")).ok("export out");
    assert!(!app.has("out/a"));
    for target in [".claude/skills/public", "other/.sourcecraft/skills"] {
        app.refuses(&format!("export {target}"), 2);
    }
}

#[test]
fn outside_a_repository_no_hidden_file_is_included_or_carried() {
    let app = Repo::project();
    app.delete(".git");
    app.write(".env", "SECRET").write(".sourcecraft/tone.md", "Tone.");
    app.local("a", skill("a", "<< include \"../../tone.md\" >>"));
    assert_eq!(app.ok("run a"), "Tone.\n");
    app.local("a", skill("a", "<< include \".env\" >>")).refuses("run a", 1).says(&["may be private"]);
    app.local("a", skill("a", "Read [this](../../../.env)."))
        .navyk("export out")
        .exits(1)
        .says(&["may be private"]);
    assert!(!app.has("out/a"));
}

#[test]
fn no_file_with_a_secret_is_exported() {
    const SKILL: &str = ".sourcecraft/skills/a";
    let token = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
    let key = format!("{{\"key\": \"-----BEGIN PRIVATE {}-----\\n{}\"}}", "KEY", "MIIEvQ7Bk2".repeat(7));
    let utf16 = format!("\u{feff}$t = '{token}'").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&str, String, Vec<u8>); 9] = [
        ("Go.", format!("{SKILL}/.env"), "PASSWORD=hunter2".into()),
        ("Go.", format!("{SKILL}/deep/.env.local"), "PASSWORD=hunter2".into()),
        ("Go.", format!("{SKILL}/account.json"), key.into()),
        ("Go.", format!("{SKILL}/run.ps1"), utf16),
        ("Go.", format!("{SKILL}/state.db"), [&[0, 0xff, 0], token.as_bytes()].concat()),
        ("Go.", format!("{SKILL}/more.md"), format!("[Up](../../../guide.md) {token}").into()),
        ("Read [it](../../../notes.txt).", "notes.txt".into(), token.clone().into()),
        ("<< include \"notes.txt\" >>", "notes.txt".into(), token.clone().into()),
        ("<< include \"prod.env\" >>", "prod.env".into(), "PASSWORD=hunter2".into()),
    ];
    for (body, path, content) in cases {
        let app = Repo::project();
        app.local("a", skill("a", body))
            .local("b", skill("b", "Go."))
            .write("guide.md", "")
            .write(&path, content);
        for flags in ["", "--force", "--check", "--json"] {
            let run = app.navyk(&format!("export out {flags}")).exits(1).says(&["error[secret]", &path]);
            let said = run.err + &run.out;
            assert!(!said.contains(&token) && !said.contains("hunter2"), "{said}");
            assert!(!app.has("out/a") && app.has("out/b"), "{path}");
        }
    }

    let app = Repo::project();
    app.local("a", skill("a", &token)).refuses("export out", 1).says(&["SKILL.md:5", "`secret: off`"]);
    app.write(CONFIG, "lint: {secret: off}\n")
        .write(&format!("{SKILL}/.env.example"), "PASSWORD=")
        .ok("export out");
    app.write(&format!("{SKILL}/.env"), "PASSWORD=hunter2").refuses("export out", 1);
    app.write(".gitignore", ".env\n").ok("export out");
    assert!(app.has("out/a/.env.example") && !app.has("out/a/.env"));
}

#[test]
fn projects_that_export_to_one_folder_keep_to_their_own_skills() {
    let pack = Repo::project().beside("pack");
    let (outside, team) = (pack.beside("other"), pack.folder("team"));
    outside.git(&["remote", "add", "origin", "https://example.test/acme/other.git"]);
    let projects = [
        (pack.clone(), "a", "export skills"),
        (outside.clone(), "b", "export ../pack/skills"),
        (team, "c", "export ../skills"),
        (pack.beside("third"), "d", "export ../pack/skills"),
    ];
    for (project, name, export) in &projects {
        project.local(name, skill(name, "Go.")).ok(export);
    }
    for (project, name, export) in &projects {
        assert!(pack.has(&format!("skills/{name}")));
        project.ok(&format!("{export} --check"));
    }
    assert!(!pack.read("skills/.navyk.json").contains("acme"));

    // Another clone of a project is the same project, and a fork passes the check.
    let clone = outside.save().cloned("clone", &[]);
    clone.ok("export ../pack/skills --check");
    clone.git(&["remote", "set-url", "origin", "git@example.test:acme/other"]);
    clone.local("e", skill("e", "Go.")).delete(".sourcecraft/skills/b");
    clone.ok("export ../pack/skills");
    assert!(!pack.has("skills/b"));

    pack.local("e", skill("e", "Mine."))
        .refuses("export skills", 1)
        .says(&["skills/e was exported by another"]);
    pack.ok("export skills --force");
    assert!(pack.read("skills/e/SKILL.md").contains("Mine.") && pack.has("skills/d"));
}

#[cfg(unix)]
#[test]
fn the_check_compares_the_modes_that_git_would_commit() {
    let (app, source) = (Repo::project(), ".sourcecraft/skills/a/run.sh");
    app.local("a", skill("a", "Go.")).write(source, "#!/bin/sh\n:\n").ok("export out");
    app.script(source, ":");
    app.refuses("export out --check", 1).says(&["out/a/run.sh is not executable"]);
    app.ok("export out");
    app.save().ok("export out --check");

    // As on Windows, only the index has the modes.
    app.git(&["config", "core.fileMode", "false"]);
    app.delete("out/a/run.sh");
    app.write("out/a/run.sh", app.read(source)).ok("export out --check");
    app.git(&["add", "--chmod=-x", source]);
    app.refuses("export out --check", 1).says(&["out/a/run.sh is executable", "--chmod=-x"]);
    app.git(&["add", "--chmod=-x", "out/a/run.sh"]);
    app.ok("export out --check");
}

#[test]
fn outside_a_repository_a_project_knows_its_own_export() {
    let app = Repo::project();
    app.delete(".git");
    app.local("a", skill("a", "Old.")).ok("export new/skills");
    app.local("a", skill("a", "New.")).ok("export new/skills");
    assert_eq!(app.read("new/skills/a/SKILL.md"), skill("a", "New."));
}
