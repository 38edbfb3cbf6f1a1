//! `-g`: a user's own set, and how it stands to a repository.

use serde_json::json;

use crate::support::*;

/// A project, the home folder on its machine, and an upstream with `skills`.
fn machine(skills: &[&str]) -> (Repo, Repo, Repo) {
    let app = Repo::project();
    let upstream = app.upstream("up", skills);
    (app.with_env("NAVYK_TRUST", ""), app.folder("../home"), upstream)
}

#[test]
fn the_settings_folder_alone_restores_the_same_bytes_in_another_home() {
    let (app, home, upstream) = machine(&["a", "b"]);
    home.write(".claude/skills/hand/SKILL.md", "Mine.");
    app.ok("add -g ../up --all --agent claude codex goose");
    app.ok("new -g own");
    home.write(".claude/skills/a/SKILL.md", skill("a", "Patched."));
    app.refuses("sync -g", 1).says(&["~/.claude/skills/a/SKILL.md was edited", "`navyk patch -g a`"]);
    app.ok("patch -g a");
    upstream.write("skills/b/SKILL.md", skill("b", "b v2")).commit();
    app.refuses("update -g", 0).prints(&["+b v2"]);
    assert!(app.files().is_empty() && home.has(".config/goose/skills/own/SKILL.md"));

    let other = app.folder("../other");
    files_in(&home.path.join(".config/navyk"))
        .iter()
        .for_each(|(path, bytes)| _ = other.write(&format!("dots/navyk/{path}"), bytes));
    let there = app
        .with_env(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, other.path.to_str().unwrap())
        .with_env("XDG_CONFIG_HOME", other.path.join("dots").to_str().unwrap());
    there.drop_cache();
    there.with_env("CLAUDE_CONFIG_DIR", other.path.join("moved").to_str().unwrap()).ok("sync -g --locked");
    for folder in [".agents/skills", "moved/skills", "dots/goose/skills"] {
        assert_eq!(
            files_in(&other.path.join(folder)),
            files_in(&home.path.join(".agents/skills")),
            "{folder}"
        );
    }
    app.refuses("sync -g --check --strict", 1).says(&["~/.claude/skills/hand is not managed"]);
    app.ok("remove -g a b");
    assert!(!home.has(".claude/skills/a") && home.read(".claude/skills/hand/SKILL.md") == "Mine.");
}

#[test]
fn a_users_skills_answer_below_the_repositorys_and_never_touch_its_files() {
    let (app, home, _upstream) = machine(&["a", "both", "review"]);
    let chain = "---\nname: steps\ndescription: Steps.\nmetadata:\n  navyk:\n    composition: {chain: [review]}\n---\nFirst.";
    app.local("both", skill("both", "The repository's.")).local("steps", chain).ok("init --agent claude");
    let alone = app.files();
    app.ok("add -g ../up --all");
    home.write(".config/navyk/skills/own/SKILL.md", skill("own", "Own."))
        .write(".config/navyk/skills/own/ref.md", "Ref.");

    assert_eq!(
        ["a", "both", "review"].map(|name| app.ok(&format!("run {name} --locked"))),
        ["a v1\n", "The repository's.\n", "review v1\n"]
    );
    let listed = app.json("list");
    let row =
        |name: &str| listed["skills"].as_array().unwrap().iter().find(|skill| skill["name"] == name).unwrap();
    assert_eq!(
        [&row("a")["origin"], &row("own")["origin"], &row("both")["origin"]],
        ["user", "user", "local"]
    );
    assert_eq!([&row("a")["installed"], &row("both")["installed"]], [false, true]);
    assert_eq!(app.json("match own")["matches"][0]["name"], "own");
    assert_has(&app.piped(&["hook"], json!({"prompt": "~own"}).to_string()).out, &["Own."]);
    for line in ["sync", GATE, "update", "lint", "audit"] {
        assert!(!app.refuses(line, 0).out.contains("review v1"));
    }
    app.refuses("set a --instructions x", 2);
    app.delete(".claude");
    app.ok("sync");
    assert!(app.files() == alone);

    app.ok("disable -g a commit");
    app.refuses("run commit", 2).says(&["`navyk enable -g commit`"]);
    app.ok("enable -g a commit");
    app.ok("disable review");
    app.refuses("run review", 2).says(&["`navyk enable review`"]);
    app.ok("cache prune --days 0");
    app.ok("run a --offline");
    home.write(".config/navyk/ai.yaml", "skills: [");
    app.refuses("run a", 2).says(&["~/.config/navyk/ai.yaml"]);
    app.navyk("list").exits(0).prints(&["both"]).says(&["~/.config/navyk/ai.yaml"]);
    assert_eq!(app.ok("run both"), "The repository's.\n");
}

#[test]
#[cfg(unix)]
fn links_into_dotfiles_are_followed_and_kept() {
    let (app, home, _upstream) = machine(&["a"]);
    home.git(&["init", "-q"]);
    let dots = app.folder("../dots");
    dots.write("ai.yaml", "# Mine.\n")
        .write("own/SKILL.md", skill("own", "Own."))
        .write("own/.env", "SECRET")
        .write("claude/settings.json", "{\"theme\": \"dark\"}");
    home.write(".gitignore", "*").link(".config/navyk/ai.yaml", dots.path.join("ai.yaml"));
    home.link(".config/navyk/skills/own", dots.path.join("own")).link(".claude", dots.path.join("claude"));
    app.ok("init -g --agent claude,codex,opencode,zed --mcp --hook");
    app.ok("add -g ../up");
    assert_has(&dots.read("ai.yaml"), &["# Mine.", "skills/a"]);
    assert!(
        dots.has("claude/skills/own/SKILL.md")
            && !dots.has("claude/skills/own/.env")
            && home.path.join(".config/navyk/ai.yaml").is_symlink()
    );
    assert_has(&dots.read("claude/settings.json"), &["dark", "navyk hook"]);
    for file in [".claude.json", ".codex/config.toml", ".config/opencode/opencode.json"] {
        assert_has(&home.read(file), &["navyk", "mcp"]);
    }
    app.ok("sync -g --locked --check");

    // The home folder is a repository too, whose `.claude/skills` is the user's.
    let before = dots.files();
    home.navyk("sync --agent claude").exits(1).says(&["`-g`"]);
    assert!(dots.files() == before && app.files().is_empty());
}

#[test]
fn any_folder_can_be_filled_and_agents_are_proposed_by_their_signs() {
    let (app, ..) = machine(&["a"]);
    app.write("CLAUDE.md", "").write(".kiro/skills/old/SKILL.md", "Old.");
    app.navyk("init")
        .exits(0)
        .says(&["`navyk init --agent claude,kiro`", "1 skill that navyk did not write"]);
    app.navyk("add ../up").exits(0).says(&["no agents are set"]);
    app.write(CONFIG, "agents: [roo]\nfolders: [.odd/abilities]").ok("sync");
    assert!(app.has(".odd/abilities/a/SKILL.md") && app.has(".roo/skills/a/SKILL.md"));
    assert!(app.ok("list").starts_with("a ") && app.ok("list").matches(", installed").count() == 1);
    app.refuses("run a --agent roo", 2).says(&["cannot start roo"]);
    for folder in ["../out", "~/skills", ".git/hooks", ".", ".sourcecraft/skills/x/out"] {
        app.write(CONFIG, format!("folders: ['{folder}']")).refuses("sync", 1);
    }
}

#[test]
fn a_strict_gate_fails_on_any_committed_skill_that_navyk_did_not_write() {
    let base = Repo::project().beside("base");
    base.local("b", skill("b", "B.")).write(CONFIG, "agents: [claude]").commit();
    let app = base.beside("app");
    app.ok("init --extends ../base");
    assert!(app.has(".claude/skills/b/SKILL.md") && !app.read(CONFIG).contains("agents"));
    app.write(".gitignore", ".claude/skills/private\n").write(".claude/skills/private/SKILL.md", "Mine.");
    app.ok(&format!("{GATE} --strict"));
    app.write(".github/skills/group/hand/SKILL.md", "Hand.").save().ok(GATE);
    app.refuses(&format!("{GATE} --strict"), 1).says(&[".github/skills/group/hand is not managed"]);

    base.write(CONFIG, "agents: [claude]\nmanaged_only: true\noverrides: {b: {enabled: false}}").commit();
    app.write(CONFIG, app.read(CONFIG) + "managed_only: false\n").ok("update");
    app.save().cloned("clone", &[]).refuses(GATE, 1).says(&["hand is not managed"]);
    app.ok("enable b");
    app.ok("sync --agent codex");
    assert!(app.has(".claude/skills/b/SKILL.md") && app.has(".agents/skills/b/SKILL.md"));
}

#[test]
fn one_of_a_users_skills_is_disabled_in_one_repository_whose_files_do_not_change() {
    let (app, home, _upstream) = machine(&["a", "b"]);
    let other = app.beside("other");
    app.ok("init --agent claude");
    app.ok("add -g ../up --all --agent claude");
    app.refuses("disable a", 0).says(&["for you alone"]);
    app.refuses("run a", 2).says(&["`navyk enable a`"]);
    assert!(!app.ok("list").contains("The a skill") && app.ok("run b") == "b v1\n");
    assert!(!app.piped(&["hook"], json!({"prompt": "~a"}).to_string()).out.contains("a v1"));
    assert!(other.ok("run a") == "a v1\n" && home.has(".claude/skills/a"));
    app.refuses(GATE, 0);
    app.refuses("lint --strict", 0);

    // The repository's own skill of that name is not the user's to hide.
    assert_eq!(app.local("a", skill("a", "Ours.")).ok("run a"), "Ours.\n");
    app.delete(".sourcecraft/skills/a");
    app.refuses("enable a", 0);
    assert_eq!(app.ok("run a"), "a v1\n");

    let sample = include_str!("../formats/disabled-1.json").replace("TOP", &app.top().display().to_string());
    if cfg!(unix) {
        home.write(".config/navyk/disabled.json", sample);
        app.refuses("run b", 2).says(&["`b` is disabled"]);
    }
    home.write(".config/navyk/disabled.json", "{");
    app.refuses("run a", 3).says(&["disabled.json"]);
    app.ok("run review");
}

#[test]
fn a_second_settings_folder_leaves_the_copies_of_the_first() {
    let (app, home, _upstream) = machine(&["a", "b"]);
    app.ok("add -g ../up --skill a --agent claude");
    let second = app.with_env("XDG_CONFIG_HOME", app.top().join("second").to_str().unwrap());
    home.write(".claude/skills/hand/SKILL.md", skill("hand", "Hand."));
    let before = home.files();
    for line in ["sync -g --agent claude --force", "add -g ../up --skill b --agent claude", "adopt -g"] {
        second
            .navyk(line)
            .exits(1)
            .says(&["~/.claude/skills has the copies of your settings in", "XDG_CONFIG_HOME"]);
        assert!(home.files() == before, "{line}");
    }
    // Two sets can fill different folders.
    second.ok("add -g ../up --skill b --agent codex");
    app.ok("sync -g");
    assert!(home.has(".claude/skills/a") && home.has(".agents/skills/b") && !home.has(".agents/skills/a"));

    // Settings that have moved take their folders along.
    std::fs::rename(home.path.join(".config"), app.top().join("moved")).unwrap();
    let moved = app.with_env("XDG_CONFIG_HOME", app.top().join("moved").to_str().unwrap());
    moved.ok("sync -g");
    second.navyk("sync -g --agent claude").exits(1).says(&["moved"]);
    app.write("../moved/navyk/navyk.yaml", "agents: []");
    moved.ok("sync -g");
    second.ok("sync -g --agent claude");
    assert!(home.has(".claude/skills/b") && !home.has(".claude/skills/a"));
}

#[test]
fn diff_compares_a_users_set_with_a_commit_of_their_dotfiles() {
    for dotfiles in ["home", "home/.config/navyk"] {
        let (app, home, upstream) = machine(&["a"]);
        home.write(".config/navyk/skills/own/SKILL.md", skill("own", "Own."))
            .write(".config/navyk/skills/own/.env", "SECRET")
            .write(".config/navyk/more/kept/SKILL.md", skill("kept", "Kept."))
            .write(".config/navyk/ai.yaml", "skills:\n- source: {path: more/kept}\n");
        app.ok("add -g ../up");
        app.refuses("diff -g", 2).says(&["navyk is in no git repository"]);
        app.beside(dotfiles).save();
        assert_eq!(app.json("diff -g")["skills"], json!([]));

        upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
        app.ok("update -g");
        home.write(".config/navyk/skills/own/SKILL.md", skill("own", "Changed."));
        let run = app.refuses("diff -g", 0).prints(&["-a v1", "+a v2", "-Own.", "+Changed."]);
        assert!(!run.out.contains("SECRET") && !run.out.contains("kept"), "{}", run.out);
    }
}

#[test]
fn a_users_instructions_are_called_theirs() {
    let (app, home, _upstream) = machine(&["a"]);
    app.ok("add -g ../up --agent claude");
    app.ok("set -g a --instructions Mine.");
    for text in [app.ok("run a"), app.ok("run -g a"), home.read(".claude/skills/a/SKILL.md")] {
        assert!(text.ends_with("a v1\n\n## User instructions\n\nMine.\n"), "{text}");
    }
}

#[test]
fn only_what_is_in_the_agents_folders_is_listed_as_installed() {
    let (app, home, _upstream) = machine(&[]);
    let installed = || {
        let listed = app.json("list");
        let skills = listed["skills"].as_array().unwrap().iter().filter(|skill| skill["installed"] == true);
        skills.map(|skill| skill["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    for name in ["copied", "deleted", "private"] {
        app.local(name, skill(name, "Text."));
    }
    app.write(".claude/skills/source/SKILL.md", skill("source", "Text."))
        .write(AI, "skills:\n- source: {path: .claude/skills/source}\n");
    app.write(".gitignore", "/.sourcecraft/skills/private").ok("sync --agent claude");
    app.local("later", skill("later", "Text.")).write(".claude/skills/later/SKILL.md", "Another.");
    app.delete(".claude/skills/deleted");
    home.write(".config/navyk/skills/own/SKILL.md", skill("own", "Own."))
        .write(".config/navyk/navyk.yaml", "agents: [codex]");
    assert_eq!(installed(), ["copied", "source"]);
    app.ok("sync -g");
    assert_eq!(installed(), ["copied", "own", "source"]);
}

#[test]
fn a_folder_that_leaves_the_list_loses_its_copies_and_nothing_else() {
    let (app, home, _upstream) = machine(&["a"]);
    app.write(CONFIG, "folders: [one/skills, two/skills]").ok("add ../up");
    app.write("one/skills/hand/SKILL.md", "Hand.").local("own", skill("own", "Own.")).ok("export out");
    let clone = app.save().cloned("clone", &[]).with_env("NAVYK_TRUST", app.top().to_str().unwrap());
    clone.write(CONFIG, "folders: [two/skills]").refuses(GATE, 1);
    clone.ok("sync");
    assert!(!clone.has("one/skills/a") && clone.has("one/skills/hand") && clone.has("two/skills/a"));
    clone.refuses(GATE, 0);

    clone.write("two/skills/a/SKILL.md", "Edited.").write(CONFIG, "folders: []").navyk("sync").exits(1);
    assert_eq!(clone.read("two/skills/a/SKILL.md"), "Edited.");
    clone.ok("sync --force");
    assert!(!clone.has("two") && !clone.has(".sourcecraft/.navyk-folders"));
    assert!(files_in(&clone.path.join("out")) == files_in(&app.path.join("out")));

    home.write(".config/navyk/navyk.yaml", "agents: [claude]\nfolders: [~/odd/skills]");
    app.ok("add -g ../up");
    assert!(home.has("odd/skills/a"));
    home.write(".config/navyk/navyk.yaml", "agents: [claude]");
    app.ok("sync -g");
    assert!(!home.has("odd") && home.has(".claude/skills/a"));
}

#[test]
fn a_repository_inherits_folders_and_a_users_set_does_not() {
    let base = Repo::project().beside("base");
    base.local("b", skill("b", "B.")).write(CONFIG, "folders: [odd/skills]").commit();
    let app = base.beside("app");
    app.ok("init --extends ../base --agent claude");
    assert!(app.has("odd/skills/b") && app.has(".claude/skills/b"));
    app.write("odd/skills/hand/SKILL.md", "Hand.").save();
    app.refuses(&format!("{GATE} --strict"), 1).says(&["odd/skills/hand is not managed"]);
    app.git(&["sparse-checkout", "set", "src"]);
    app.ok(GATE);
    app.git(&["sparse-checkout", "disable"]);

    base.write(CONFIG, "folders: [new/skills]").commit();
    app.navyk("update").exits(0).prints(&["+folders: [new/skills]"]);
    assert!(app.has("new/skills/b") && !app.has("odd/skills/b"));
    app.write(CONFIG, app.read(CONFIG) + "folders: []\n").ok("sync");
    assert!(!app.has("new") && app.has(".claude/skills/b"));

    app.ok("init -g --extends ../base --agent claude");
    assert!(app.has("../home/.claude/skills/b") && !app.has("../home/new"));
}

#[test]
fn messages_about_a_users_skill_lead_to_it() {
    let (app, _, _) = machine(&["a"]);
    app.ok("init --agent claude codex");
    app.ok("add -g ../up --skill a");
    for line in ["update a", "patch a", "set a --instructions Brief.", "remove a"] {
        app.refuses(line, 2).says(&["one of your own skills; add `-g`"]);
    }
    app.navyk("new -g own").exits(0).says(&["~/.config/navyk/skills/own/SKILL.md"]);
    app.refuses("remove -g own", 2).says(&["delete ~/.config/navyk/skills/own"]);
    app.ok("disable -g a");
    app.navyk("add -g ../up --skill a").exits(0).says(&["it is disabled"]);
}
