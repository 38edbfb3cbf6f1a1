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
