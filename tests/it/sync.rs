//! `sync`: what the copies hold, and what it never touches.

use std::fs;

use crate::support::*;

const COPY: &str = ".claude/skills/a/SKILL.md";

fn synced(app: &Repo, url: &str) {
    app.write(CONFIG, "agents: [claude, codex]\n").ok(&format!("add {url} --all"));
}

#[test]
fn it_fills_the_fewest_folders_with_what_is_declared() {
    let app = Repo::project();
    app.local("a", skill("a", "A.")).write("Cargo.toml", "").write(AI, "skills:\n- source: {name: debug}\n");
    app.refuses("sync", 0).says(&["navyk sync --agent"]);
    app.refuses("sync --agent cluade", 2);
    app.ok("sync --agent opencode --agent claude");
    assert_eq!(
        files_in(&app.path.join(".claude/skills")).keys().collect::<Vec<_>>(),
        [".navyk.json", "a/SKILL.md", "debug/SKILL.md"]
    );
    assert!(!app.has(".agents"));
    app.ok("sync --agent codex");
    assert_eq!(app.read(CONFIG), "agents:\n  - opencode\n  - claude\n  - codex\n");
    assert_eq!(files_in(&app.path.join(".claude")), files_in(&app.path.join(".agents")));
    app.write(CONFIG, "agents: [codex]").ok("sync");
    assert!(!app.has(".claude"));
    app.write(CONFIG, "agents: []").ok("sync");
    assert!(!app.has(".agents"));
}

#[test]
fn a_copy_explains_its_open_inputs() {
    let app = Repo::project();
    let inputs = "{version: {required: true, description: The version}, who: {options: [users, devs]}, short: {type: bool}}";
    app.local(
        "a",
        typed(
            "a",
            inputs,
            "Notes on << version >> for {{ who }}: $ARGUMENTS\n<< if short >>\nBe brief.\n<< endif >>",
        ),
    );
    app.write(
        AI,
        "skills:\n- source: {name: a}\n  settings: {instructions: In English., inputs: {who: devs}}\n",
    )
    .ok("sync --agent claude");
    insta::assert_snapshot!(app.read(COPY).split("---\n").last().unwrap(), @r"
    Notes on [input: version] for devs: $ARGUMENTS
    [If input `short` is true:]
    Be brief.
    [End if]

    ## Repository instructions

    In English.

    ## Inputs

    Before you start, take these inputs from the user's request. Ask for a required one that is missing, and for any that does not fit its type. An optional one that is not given is empty, or false. Read `[input: NAME]` above as its value, and follow only the `[If …]` branches that hold.

    - `version` (string; required): The version
    - `short` (bool; optional)

    These defaults are filled in above. Use another value if the user asks for one.

    - `who` (choice: users, devs; optional). Default: devs
    ");
}

#[test]
fn a_plain_skill_is_copied_exactly_unless_strict_agents_would_drop_it() {
    let app = Repo::project();
    app.write(CONFIG, "agents: [claude]");
    let plain = "---\r\nname: a  # mine\r\ndescription: 'D'\r\n---\r\n{{ x }}";
    app.local("a", plain).ok("sync");
    assert_eq!(app.read(COPY), plain);
    for (text, expected) in [
        (
            "---\nname: a\ndescription: Use when: x\nuser-invocable: false\n---\nB.",
            "name: a\ndescription: \"Use when: x\"\nuser-invocable: false",
        ),
        ("---\nname: Other\ndescription: {ru: Да, en: Right}\n---\nB.", "name: a\ndescription: Right"),
        ("B.", "name: a\ndescription: B."),
        ("\u{feff}\n---\nname: a\ndescription: 'D'\n---\nB.", "name: a\ndescription: 'D'"),
    ] {
        app.local("a", text).ok("sync");
        assert_eq!(app.read(COPY), format!("---\n{expected}\n---\nB."));
    }
    app.write(".sourcecraft/skills/y.yaml", "description: D\npriority: 9\nprompt: P.").ok("sync");
    assert_eq!(app.read(".claude/skills/y/SKILL.md"), "---\nname: \"y\"\ndescription: D\n---\nP.");
}

#[test]
fn ignored_files_stay_behind_and_codex_gets_its_policy() {
    let app = Repo::project();
    app.local("a", "---\ndisable-model-invocation: true\n---\nA.")
        .write(".gitignore", "dist/\n.env\n")
        .write(".sourcecraft/skills/a/dist/x.js", "")
        .commit();
    app.write(".sourcecraft/skills/a/.env", "KEY=1").ok("sync --agent codex");
    assert_eq!(
        files_in(&app.path.join(".agents/skills/a")).keys().collect::<Vec<_>>(),
        ["SKILL.md", "agents/openai.yaml", "dist/x.js"]
    );
}

#[test]
fn hand_written_skills_are_never_touched() {
    on_each_transport(&["a", "b", "c"], |app, _, url| {
        app.write(CONFIG, "agents: [claude]")
            .write(".claude/skills/mine/SKILL.md", "Mine.")
            .write(COPY, "My own a.");
        let before = files_in(&app.path.join(".claude"));
        // What equals navyk's copy is navyk's, whatever the record says.
        app.write(".claude/skills/c/SKILL.md", skill("c", "c v1"));
        app.refuses(&format!("add {url} --skill a --force"), 1).says(&[".claude/skills/a is in the way"]);
        app.ok(&format!("add {url} --skill b --skill c"));
        app.write(".claude/skills/b/notes.txt", "My notes.").ok("remove b c");
        app.delete(".claude/skills/b/notes.txt");
        assert_eq!(files_in(&app.path.join(".claude")), before);
    });
}

#[test]
fn edits_to_a_copy_stop_everything_that_would_lose_them() {
    on_each_transport(&["a", "b"], |app, upstream, url| {
        synced(app, url);
        app.write(COPY, skill("a", "My edit."));
        upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
        for line in ["sync", "sync --check", "remove a", "update a", "set a --instructions More."] {
            app.refuses(line, 1).says(&[".claude/skills/a/SKILL.md was edited", "+My edit.", "--force"]);
        }
        app.navyk("sync").says(&["-a v1", "navyk patch a"]);
        app.ok("remove b");
        app.ok("sync --force");
        assert_eq!(app.read(COPY), skill("a", "a v1"));
    });
}

#[test]
fn check_hashes_and_writes_nothing() {
    on_each_transport(&["a"], |app, _, url| {
        synced(app, url);
        app.refuses("sync --locked --check", 0);
        let path = app.path.join(COPY);
        let time = fs::metadata(&path).unwrap().modified().unwrap();
        app.write(COPY, skill("a", "a v9"));
        fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
        for line in ["sync --locked --check", "sync"] {
            app.refuses(line, 1);
        }
        app.delete(COPY);
        app.refuses("sync --locked --check", 1).says(&[".claude/skills/a differs in `SKILL.md`"]);
        app.ok("sync");
        app.write(AI, "skills:\n")
            .refuses("sync --check", 1)
            .says(&["ai.lock does not match", "no longer declared"]);
        app.refuses("sync --locked", 1);
    });
}

#[test]
fn the_record_is_the_same_on_every_machine() {
    on_each_transport(&["a", "b"], |app, _, url| {
        synced(app, url);
        let before = app.files();
        for path in [".claude", ".agents", "../cache"] {
            app.delete(path);
        }
        app.ok("sync --locked");
        assert!(app.files() == before);
        let record = app.read(".claude/skills/.navyk.json");
        app.write(
            ".claude/skills/.navyk.json",
            record.replace("\"version\": 1", "\"version\": 2, \"more\": 1"),
        );
        app.refuses("sync", 1).says(&["upgrade navyk"]);
    });
}

#[test]
fn a_bundled_skill_from_another_version_is_named_as_such() {
    let app = Repo::project();
    app.write(CONFIG, "agents: [claude]")
        .local("review", skill("review", "An older text."))
        .write(AI, "skills:\n- source: {name: review}\n")
        .ok("sync");
    let record = app
        .read(".claude/skills/.navyk.json")
        .replace("\"files\"", &format!("\"bundled\": \"sha256:{}\", \"files\"", "0".repeat(64)));
    app.write(".claude/skills/.navyk.json", record).delete(".sourcecraft/skills");
    app.refuses("sync --check", 1).says(&["is from another version of navyk"]);
    app.ok("sync");
}

#[test]
fn a_skill_that_cannot_be_had_keeps_its_copy_and_its_pin() {
    on_each_transport(&["a"], |app, upstream, url| {
        synced(app, url);
        let (ai, lock) = (app.read(AI), app.read(LOCK));
        app.write(AI, ai.replace("path:", "pth:")).refuses("sync", 1);
        app.write(AI, ai.replace("path: skills/a", "where: skills/a")).refuses("sync", 1);
        upstream.delete(".git");
        app.write(AI, ai).local("b", skill("b", "B.")).drop_cache();
        app.navyk("sync").exits(3).says(&["skipped 1 skill"]);
        assert!(app.has(COPY) && app.has(".claude/skills/b/SKILL.md") && app.read(LOCK) == lock);
    });
}

#[test]
fn files_and_folders_can_trade_places() {
    let app = Repo::project();
    app.local("a", skill("a", "A."))
        .write(".sourcecraft/skills/a/x/deep/y", "1")
        .write(".sourcecraft/skills/a/z", "2")
        .ok("sync --agent claude");
    for path in [".sourcecraft/skills/a/x", ".sourcecraft/skills/a/z"] {
        app.delete(path);
    }
    app.write(".sourcecraft/skills/a/x", "3").write(".sourcecraft/skills/a/z/y", "4").ok("sync");
    assert_eq!(
        files_in(&app.path.join(".claude/skills/a")),
        files_in(&app.path.join(".sourcecraft/skills/a"))
    );
}

#[test]
#[cfg(unix)]
fn linked_folders_are_one_folder() {
    on_each_transport(&["a"], |app, _, url| {
        app.link(".claude/skills", "../.agents/skills");
        synced(app, url);
        assert!(app.path.join(".claude/skills").is_symlink() && app.has(COPY));
        app.write(".agents/skills/own/SKILL.md", "No front matter.").ok("add ./.agents/skills/own");
        app.ok("remove own a");
        assert_eq!(app.read(".agents/skills/own/SKILL.md"), "No front matter.");
    });
}

#[test]
#[cfg(unix)]
fn an_agents_folder_may_be_the_skills_folder_itself() {
    on_each_transport(&["a"], |app, upstream, url| {
        app.local("own", "Own.").link(".claude/skills", "../.sourcecraft/skills");
        synced(app, url);
        upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
        app.ok("update");
        assert_eq!(
            [app.read(COPY), app.read(".sourcecraft/skills/own/SKILL.md")],
            [skill("a", "a v2"), "Own.".to_owned()]
        );
        assert_eq!(app.json("run a")["origin"], "import");
    });
}

#[test]
#[cfg(unix)]
fn a_copy_that_has_become_the_source_is_never_pruned() {
    let app = Repo::project();
    app.local("a", skill("a", "A.")).ok("sync --agent claude");
    app.delete(".sourcecraft/skills");
    app.link(".sourcecraft/skills", "../.claude/skills").ok("sync");
    assert_eq!(app.ok("run a"), "A.\n");

    let app = Repo::project();
    app.local("a", skill("a", "A.")).ok("sync --agent claude");
    app.delete(".sourcecraft/skills");
    app.write(AI, "skills:\n- source: {path: .claude/skills/a}\n")
        .write(CONFIG, "agents: [codex]")
        .ok("sync");
    assert_eq!(app.read(COPY), app.read(".agents/skills/a/SKILL.md"));
}

#[test]
fn force_discards_only_the_edits_to_what_was_named() {
    on_each_transport(&["a", "b"], |app, upstream, url| {
        synced(app, url);
        app.write(COPY, skill("a", "a v1\nMine.")).ok("remove b --force");
        upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
        let refusal = app.refuses("update", 1).says(&["+Mine."]);
        assert!(!refusal.err.contains("a v2"), "the diff shows only the edit: {}", refusal.err);
    });
}

#[test]
fn a_mistyped_path_costs_neither_the_pin_nor_the_copy() {
    on_each_transport(&["a"], |app, _, url| {
        synced(app, url);
        app.write(AI, app.read(AI).replace("skills/a", "skills/aa")).refuses("sync", 1);
    });
}

#[test]
fn a_checkout_with_crlf_passes_the_gate() {
    let app = Repo::project();
    app.upstream("up", &["a"]);
    synced(app.local("b", skill("b", "B.")), "../up");
    app.commit();
    let clone = app.beside("clone");
    clone.git(&["-c", "core.autocrlf=true", "pull", "-q", "../app"]);
    assert!(clone.read(COPY).contains("\r\n"));
    for line in ["sync --locked --check", "sync"] {
        clone.refuses(line, 0);
    }
}

#[test]
fn the_gate_sees_a_file_committed_into_a_copy_and_copies_that_no_agent_is_set_for() {
    let app = Repo::project();
    app.local("a", skill("a", "A.")).ok("sync --agent claude");
    app.commit();
    app.write(".claude/skills/a/lib/extra.sh", "").ok("sync --check");
    app.commit();
    app.refuses("sync --check", 1).says(&[".claude/skills/a/lib/extra.sh is committed"]);
    app.refuses("sync", 0);
    app.delete(".claude/skills/a/lib");
    app.ok("sync --check");
    app.write(CONFIG, "").refuses("sync --check", 1).says(&["sets no agents"]);
}
