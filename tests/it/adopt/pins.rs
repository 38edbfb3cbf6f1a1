//! Which commit a skill is pinned at, and what counts as an edit of it.

use super::*;

#[cfg(unix)]
#[test]
fn old_versions_are_pinned_and_edits_and_own_skills_are_kept() {
    for is_served in [false, true] {
        let app = Repo::project();
        let ((upstream, commits), forge) = (pack(&app), Forge::serve(&app));
        if is_served {
            app.git(&["config", "--global", "--remove-section", &format!("url.{}", upstream.path.display())]);
            app.mirror(GITHUB, &forge.url("up"));
        }
        install(&app, &[("a", 1), ("b", 2), ("c", 4)]);
        for name in ["a", "b", "c"] {
            app.link(&format!(".claude/skills/{name}"), format!("../../.agents/skills/{name}"));
        }
        append(&app, ".agents/skills/b/SKILL.md", "Ours.\n");
        app.write(".agents/skills/b/ours.md", "New.\n").delete(".agents/skills/b/notes");
        app.write(".claude/skills/mine/SKILL.md", skill("mine", "Mine."))
            .write(".claude/skills/mine/logo.png", [0, 159])
            .save();
        let before = app.files();

        app.navyk("adopt --dry-run")
            .exits(0)
            .prints(&[&commits[1][..7], "patches/b.patch"])
            .says(&["would adopt 4 skills"]);
        assert!(before == app.files());
        let run = app.navyk("adopt --json").exits(0).says(&["skills-lock.json is no longer needed"]);
        let adopted: Value = serde_json::from_str(&run.out).unwrap();
        let pinned = ["a", "b", "c", "mine"].map(|name| commit_of(&adopted, name));
        assert_eq!(pinned, [Some(&*commits[1]), Some(&*commits[2]), Some(&*commits[4]), None]);
        assert!(before.iter().all(|(path, bytes)| app.files()[path] == *bytes));
        assert_has(&app.read(CONFIG), &["claude", "codex"]);
        assert_eq!(app.read(".claude/skills/b/SKILL.md"), text("b", 2) + "Ours.\n");
        assert!(!app.has(".claude/skills/b/notes") && app.has(".agents/skills/mine/logo.png"));

        let after = app.files();
        app.navyk("adopt").exits(0).says(&["nothing to adopt"]);
        assert!(after == app.files());
        app.save().cloned("clone", &[]).ok(STRICT);
        app.ok("update");
        assert_eq!(app.read(".agents/skills/b/SKILL.md"), text("b", 4) + "Ours.\n");
    }
}

#[test]
fn the_lock_alone_finds_the_commit_and_one_that_fits_none_pins_nothing() {
    let app = Repo::project();
    let (_, commits) = pack(&app);
    let mut pathless = entry("b", 3);
    pathless.as_object_mut().unwrap().remove("skillPath");
    write_lock(&app, json!({"a": entry("a", 0), "b": pathless, "c": entry("c", 7)}));
    let run = app.navyk("adopt").exits(1).says(&["acme/pack.git has `c`"]);
    assert!(!run.err.contains("no longer needed") && !app.read(AI).contains("skills/c"));
    assert_has(&app.read(LOCK), &[&commits[0], &commits[3]]);
    assert_eq!(app.read(".agents/skills/a/SKILL.md"), text("a", 0));
}

#[test]
fn the_hash_tells_an_edit_from_a_later_version_and_without_one_the_nearest_is_taken() {
    let app = Repo::project();
    let (_, commits) = pack(&app);
    install(&app, &[("a", 1), ("b", 2)]);
    // The edit of `a` is the one that upstream made next, and a line more.
    app.write(".agents/skills/a/SKILL.md", text("a", 2) + "Ours.\n");
    append(&app, ".agents/skills/b/SKILL.md", "Ours.\n");
    write_lock(&app, json!({"a": entry("a", 1), "b": {"source": "acme/pack", "sourceType": "github"}}));
    let adopted = app.json("adopt");
    assert_eq!(
        [commit_of(&adopted, "a"), commit_of(&adopted, "b")],
        [Some(&*commits[1]), Some(&*commits[2])]
    );
}

#[test]
fn a_skill_is_found_under_another_name_and_after_it_has_moved() {
    let app = Repo::project();
    let (upstream, _) = pack(&app);
    let old = upstream.write("old/folder/SKILL.md", text("named", 1)).commit();
    upstream.git(&["mv", "old", "new"]);
    upstream.write("new/folder/SKILL.md", text("named", 2)).commit();
    app.write(".claude/skills/named/SKILL.md", text("named", 1) + "Ours.\n");
    let hash = hex::encode(Sha256::digest(format!("SKILL.md\0{}\0", text("named", 1))));
    let entry = format!(
        "{{skill: named, source: 'https://github.com/acme/pack', source_revision: 'branch:main', hash: {hash}}}"
    );
    app.write("kasetto.lock", format!("skills:\n  x: {entry}\n"));
    assert_eq!(commit_of(&app.json("adopt"), "named"), Some(&*old));
    app.ok("update");
    assert_eq!(app.read(".claude/skills/named/SKILL.md"), text("named", 2) + "Ours.\n");
}

#[test]
fn what_gh_skill_notes_in_a_copy_is_no_edit() {
    let app = Repo::project();
    let (upstream, commits) = pack(&app);
    let tree = upstream.git(&["rev-parse", &format!("{}:skills/a", commits[2])]);
    let notes = format!(
        "  github-path: skills/a\n  github-ref: refs/heads/main\n  github-repo: https://github.com/acme/pack\n  github-tree-sha: {tree}\n"
    );
    let body = text("a", 2).rsplit("---\n").next().unwrap().to_owned();
    put(&app, ".github/skills", "a", 2);
    app.write(
        ".github/skills/a/SKILL.md",
        format!("---\ndescription: The a skill.\nmetadata:\n{notes}name: a\n---\n{body}"),
    );
    app.navyk("adopt").exits(0).prints(&[&commits[2][..7], "-  github-path"]);
    assert!(
        !app.has(".sourcecraft/patches")
            && !app.has(".github/skills")
            && app.read(CONFIG).contains("copilot")
    );
    assert_eq!(app.read(".agents/skills/a/SKILL.md"), text("a", 2));
}

#[test]
fn a_commit_that_apm_names_counts_only_on_the_branch() {
    let app = Repo::project();
    let (upstream, commits) = pack(&app);
    let strangers = upstream.write("skills/b/SKILL.md", text("b", 7)).commit();
    upstream.git(&["update-ref", "refs/pull/1/head", "HEAD"]);
    upstream.git(&["reset", "-q", "--hard", "HEAD~"]);
    let package = |name: &str, commit: &str| {
        format!(
            "- repo_url: acme/pack\n  resolved_commit: {commit}\n  deployed_files: [.claude/skills/{name}/SKILL.md]\n"
        )
    };
    app.write(
        "apm.lock.yaml",
        format!("dependencies:\n{}{}", package("a", &commits[1]), package("b", &strangers)),
    );
    app.navyk("adopt").exits(1).says(&["`b` stays as it is"]);
    assert!(app.read(".claude/skills/a/SKILL.md") == text("a", 1) && !app.read(LOCK).contains(&strangers));
}

#[test]
fn links_that_apm_has_pointed_at_its_clone_are_no_edits() {
    let app = Repo::project();
    let (upstream, _) = pack(&app);
    let linking =
        |start: &str| skill("d", &format!("Read [this]({start}/shared/x.md#top) and [that]({start}/x.md)."));
    let commit = upstream
        .write("skills/d/SKILL.md", linking("../.."))
        .write("shared/x.md", "One.")
        .write("x.md", "Two.")
        .commit();
    app.write(".claude/skills/d/SKILL.md", linking("../../../apm_modules/acme/pack") + "Ours.\n");
    app.write(
        "apm.lock.yaml",
        format!("dependencies: [{{repo_url: acme/pack, resolved_commit: {commit}, skill_subset: [d]}}]"),
    );
    app.ok("adopt");
    assert_eq!(app.read(".claude/skills/d/SKILL.md"), linking("_upstream") + "Ours.\n");
}

#[cfg(unix)]
#[test]
fn a_clone_that_has_only_the_lock_and_the_links_gets_copies() {
    let app = Repo::project();
    pack(&app);
    write_lock(&app, json!({"a": entry("a", 1)}));
    app.link(".claude/skills/a", "../../.agents/skills/a").save().ok("adopt");
    assert_eq!(app.files()[".claude/skills/a/SKILL.md"], text("a", 1).as_bytes());
    app.save().cloned("clone", &[]).ok(STRICT);
}

#[test]
fn what_agents_will_read_differently_is_shown() {
    let app = Repo::project();
    let (upstream, _) = pack(&app);
    let linking = skill("d", "Read [this](../../shared/x.md).");
    upstream
        .write("skills/d/SKILL.md", &linking)
        .write("shared/x.md", "Outside.\n")
        .write("LICENSE", "Terms.\n")
        .commit();
    app.write(".agents/skills/d/SKILL.md", linking)
        .write(".agents/skills/bare/SKILL.md", "# Bare\n\nNo front matter.\n");
    write_lock(&app, json!({"d": {"source": "acme/pack", "sourceType": "github"}}));
    let shown =
        ["+Read [this](_upstream/shared/x.md)", "+Outside.", "added d/_upstream/LICENSE", "+name: bare"];
    let dry = app.navyk("adopt --dry-run").exits(0).prints(&shown);
    assert_eq!(app.ok("adopt"), dry.out);
    assert!(
        app.read(".agents/skills/bare/SKILL.md").contains("name: bare") && !app.has(".sourcecraft/patches")
    );
}

#[test]
fn line_ends_and_encodings_are_no_edits() {
    let app = Repo::project();
    let (_, commits) = pack(&app);
    install(&app, &[("a", 1), ("b", 2)]);
    let utf16 = |text: String| {
        ("\u{feff}".to_owned() + &text).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    app.write(".agents/skills/a/SKILL.md", text("a", 1).replace('\n', "\r\n"));
    app.write(".agents/skills/b/SKILL.md", utf16(text("b", 2))).write(NPX, utf16(app.read(NPX)));
    let adopted = app.json("adopt");
    assert_eq!(
        [commit_of(&adopted, "a"), commit_of(&adopted, "b")],
        [Some(&*commits[1]), Some(&*commits[2])]
    );
    assert!(!app.has(".sourcecraft/patches"));
    app.ok(STRICT);
}

#[test]
fn edits_in_two_folders_are_joined_unless_they_differ_in_one_file() {
    let app = Repo::project();
    pack(&app);
    install(&app, &[("a", 1), ("b", 1)]);
    ["a", "b"].iter().for_each(|name| put(&app, ".claude/skills", name, 1));
    for (path, line) in [
        ("agents/skills/a/SKILL.md", "One.\n"),
        ("claude/skills/a/notes/more.md", "Two.\n"),
        ("agents/skills/b/SKILL.md", "One.\n"),
        ("claude/skills/b/SKILL.md", "Two.\n"),
    ] {
        append(&app, &format!(".{path}"), line);
    }
    app.navyk("adopt")
        .exits(1)
        .prints(&["+One.", "+Two."])
        .says(&["`b` stays as it is", "different edits of its SKILL.md"]);
    assert!(
        app.read(".claude/skills/a/SKILL.md").ends_with("One.\n")
            && app.read(".agents/skills/a/notes/more.md").ends_with("Two.\n")
    );
}

#[test]
fn a_skill_that_requires_one_of_the_projects_own_is_adopted() {
    let app = Repo::project();
    app.local("own", skill("own", "Own."));
    app.write(
        ".claude/skills/mine/SKILL.md",
        "---\nname: mine\ndescription: Mine.\nmetadata:\n    navyk: {constraints: {requires: [own]}}\n---\nMine.\n",
    );
    app.ok("adopt");
    app.ok(STRICT);
}

#[cfg(unix)]
#[test]
fn a_users_own_skills_are_adopted_apart_from_the_repository() {
    let app = Repo::project();
    let ((upstream, commits), home) = (pack(&app), app.folder("../home"));
    ["a", "b"].iter().for_each(|name| put(&home, ".agents/skills", name, 1));
    append(&home, ".agents/skills/b/SKILL.md", "Ours.\n");
    let entry = |name: &str| {
        let tree = upstream.git(&["rev-parse", &format!("{}:skills/{name}", commits[1])]);
        json!({"source": "acme/pack", "sourceType": "github", "sourceUrl": GITHUB, "skillFolderHash": tree})
    };
    home.write(
        ".agents/.skill-lock.json",
        json!({"version": 3, "skills": {"a": entry("a"), "b": entry("b")}}).to_string(),
    );
    home.link(".claude/skills/a", "../../.agents/skills/a");
    home.write(".claude/skills/mine/SKILL.md", skill("mine", "Mine."))
        .write(".claude/skills/mine/.env", "SECRET");
    home.write(".codex/skills/.system/shipped/SKILL.md", skill("shipped", "The agent's own."));
    app.write(".claude/skills/ours/SKILL.md", skill("ours", "Ours."));
    let before = app.files();

    let adopted = app.json("adopt -g");
    assert_eq!(column(&adopted["skills"], "name"), ["a", "b", "mine"]);
    assert_eq!(commit_of(&adopted, "b"), Some(&*commits[1]));
    assert!(
        app.files() == before
            && home.has(".claude/skills/mine/.env")
            && !home.has(".config/navyk/skills/mine/.env")
    );
    app.ok(&format!("{STRICT} -g"));
    [".agents", ".claude"].iter().for_each(|folder| home.delete(folder));
    app.ok("sync -g --locked");
    assert_eq!(home.read(".claude/skills/b/SKILL.md"), text("b", 1) + "Ours.\n");
}

#[cfg(unix)]
#[test]
fn added_files_keep_their_bytes_and_a_mode_is_an_edit() {
    use std::os::unix::fs::PermissionsExt;
    let app = Repo::project();
    pack(&app);
    install(&app, &[("a", 1), ("b", 1), ("c", 1)]);
    let added: [(&str, &[u8]); 3] =
        [("a/run.bat", b"one\r\n"), ("a/run.ps1", b"\xff\xfea\0"), ("b/table.csv", b"\xef\xbb\xbfa,b\n")];
    for (path, bytes) in added {
        app.write(&format!(".agents/skills/{path}"), bytes);
    }
    let script = app.path.join(".agents/skills/c/notes/more.md");
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    let run =
        app.navyk("adopt").exits(0).says(&["`a` becomes a local skill"]).prints(&["b.patch", "c.patch"]);
    assert!(!run.err.contains("no longer needed") && !app.navyk("adopt").err.contains("no longer needed"));
    app.delete(".agents");
    app.ok("sync");
    assert!(added.iter().all(|(path, bytes)| app.files()[&format!(".agents/skills/{path}")] == *bytes));
    assert_ne!(script.metadata().unwrap().permissions().mode() & 0o100, 0);
}

#[test]
fn a_deleted_file_is_an_edit_even_if_an_older_version_lacked_it() {
    let app = Repo::project();
    let (upstream, _) = pack(&app);
    upstream.delete("skills/a/notes");
    upstream.write("skills/a/SKILL.md", text("a", 5)).commit();
    let installed = upstream.write("skills/a/notes/more.md", "More on a.\n").commit();
    install(&app, &[("a", 5)]);
    app.delete(".agents/skills/a/notes");
    assert_eq!(commit_of(&app.json("adopt"), "a"), Some(&*installed));
    assert!(app.has(".sourcecraft/patches/a.patch"));
}
