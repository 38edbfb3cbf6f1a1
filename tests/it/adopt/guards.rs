//! What `adopt` leaves as it is, and that it loses and leaks nothing.

use super::*;

#[test]
fn each_problem_concerns_one_skill() {
    let app = Repo::project();
    pack(&app);
    install(&app, &[("a", 1), ("b", 1), ("c", 1), ("gone", 1)]);
    let gone = json!({"source": "acme/gone", "sourceType": "github"});
    write_lock(&app, json!({"a": entry("a", 1), "b": {"source": 7}, "c": entry("c", 1), "gone": gone}));
    app.write(".agents/skills/c/logo.png", [0, 159]);
    app.write(".agents/skills/twin/SKILL.md", skill("twin", "One."))
        .write(".claude/skills/twin/SKILL.md", skill("twin", "Two."));
    app.write(".agents/skills/broken/SKILL.md", "---\nname: [\n---\n");
    app.local("own", skill("own", "Declared."))
        .write(".agents/skills/own/SKILL.md", skill("own", "Another."));
    let before = app.files();
    app.navyk("adopt").exits(1).says(&[
        "`b` stays as it is: its entry in skills-lock.json is damaged",
        "`c` becomes a local skill: its logo.png differs",
        "`gone` becomes a local skill",
        ".agents/skills/twin and .claude/skills/twin are two different skills",
        "`own` stays as it is",
        "`broken` stays as it is",
    ]);
    assert!(before.iter().all(|(path, bytes)| app.files()[path] == *bytes));
    assert!(
        app.read(AI).contains("skills/a")
            && app.has(".sourcecraft/skills/c/logo.png")
            && app.has(".sourcecraft/skills/gone")
    );
    assert!(["b", "twin", "broken"].iter().all(|name| !app.has(&format!(".sourcecraft/skills/{name}"))));
}

#[test]
fn a_damaged_lock_holds_back_every_skill_that_it_may_have_listed() {
    let app = Repo::project();
    let (_, commits) = pack(&app);
    install(&app, &[("a", 1), ("b", 2)]);
    let sound = app.read(NPX);
    app.write(".agents/skills/mine/SKILL.md", skill("mine", "Mine."));
    let conflict = format!("<<<<<<< ours\n{sound}\n=======\n>>>>>>> theirs\n");
    for damaged in [&sound[..40], "", "\0\0\0", &conflict] {
        app.write(NPX, damaged).refuses("adopt", 1).says(&[
            "skills-lock.json is damaged",
            "`b` stays as it is: it may be listed in skills-lock.json",
        ]);
    }
    // Another manager's sound lock still speaks for its own skills.
    put(&app, ".agents/skills", "c", 3);
    let package = format!("repo_url: acme/pack, resolved_commit: {}, skill_subset: [c]", commits[3]);
    app.write("apm.lock.yaml", format!("dependencies: [{{{package}}}]")).navyk("adopt").exits(1);
    assert!(app.read(AI).contains("skills/c") && !app.has(".sourcecraft/skills"));
    let adopted = app.write(NPX, sound).json("adopt");
    let pinned = ["a", "b", "mine"].map(|name| commit_of(&adopted, name));
    assert_eq!(pinned, [Some(&*commits[1]), Some(&*commits[2]), None]);
}

#[test]
fn a_foreign_lock_passes_allow_and_trust_before_any_source_is_read() {
    let app = Repo::project().with_env("NAVYK_TRUST", "");
    let ((upstream, _), forge) = (pack(&app), Forge::serve(&app));
    install(&app, &[("a", 1)]);
    let from = |url: String| write_lock(&app, json!({"a": {"source": url, "sourceType": "git"}}));
    from(forge.url("up"));
    app.write(CONFIG, "allow: ['github:acme']\n").refuses("adopt", 1).says(&["`a` stays as it is", "allow"]);
    assert_eq!(forge.state().requests, 0);
    app.delete(CONFIG);
    app.refuses("adopt --offline", 3);
    app.refuses("adopt --locked", 1);
    from("ext::sh -c x".to_owned());
    app.refuses("adopt", 1).says(&["is not a repository"]);
    from(upstream.path.display().to_string());
    app.refuses("adopt", 1).says(&["navyk trust"]);
    app.args(&["trust", upstream.path.to_str().unwrap()]).exits(0);
    assert!(commit_of(&app.json("adopt"), "a").is_some());
}

#[test]
fn a_nested_project_adopts_its_own_folders_within_its_parents_allow() {
    let root = Repo::project();
    pack(&root);
    root.write(CONFIG, "agents: [claude]\nallow: ['github:acme']\n");
    let app = root.folder("apps/web");
    install(&app, &[("a", 1), ("b", 1)]);
    write_lock(&app, json!({"a": entry("a", 1), "b": {"source": "other/pack", "sourceType": "github"}}));
    app.write(CONFIG, "extends: {path: ../..}\n")
        .write(".agents/skills/mine/SKILL.md", skill("mine", "Mine."));
    app.navyk("adopt").exits(1).says(&["`b` stays as it is", "allow"]);
    assert!(app.has(".claude/skills/a") && app.has(".claude/skills/mine") && !root.has(LOCK));
    assert_has(&app.read(CONFIG), &["claude", "codex"]);
}

#[test]
fn a_source_that_only_ignored_files_name_is_not_committed() {
    let app = Repo::project();
    pack(&app);
    install(&app, &[("a", 1)]);
    app.write(".gitignore", "/.agents/\n/skills-lock.json\n")
        .refuses("adopt", 1)
        .says(&["git ignores skills-lock.json"]);
    append(&app, ".gitignore", "/.sourcecraft/\n");
    append(&app, ".agents/skills/a/SKILL.md", "Ours.\n");
    app.write(".agents/skills/mine/SKILL.md", skill("mine", "Mine.")).ok("adopt");
    assert_eq!(app.git(&["status", "--porcelain"]), "?? .gitignore");
    app.delete(".agents");
    app.ok("sync");
    assert!(app.read(".agents/skills/a/SKILL.md").ends_with("Ours.\n") && app.has(".agents/skills/mine"));
}

#[test]
fn ignored_text_reaches_no_file_that_is_committed() {
    let app = Repo::project();
    pack(&app);
    install(&app, &[("a", 1), ("b", 1), ("c", 1)]);
    app.write(".gitignore", ".env\n/.agents/skills/[bc]/\n/.agents/skills/private/\n");
    for folder in [".agents/skills/a", ".agents/skills/c", ".cursor/skills/mine"] {
        app.write(&format!("{folder}/.env"), "SECRET");
    }
    app.write(".cursor/skills/mine/SKILL.md", skill("mine", "Mine."))
        .write(".agents/skills/private/SKILL.md", skill("private", "SECRET"));
    append(&app, ".agents/skills/b/SKILL.md", "SECRET\n");
    let secrets = |app: &Repo| {
        app.files()
            .into_iter()
            .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains("SECRET"))
            .collect::<Vec<_>>()
    };
    let before = secrets(&app);
    let run = app.navyk("adopt").exits(1).says(&[
        "git ignores .agents/skills/b",
        "git ignores .agents/skills/private",
        ".cursor/skills/mine still has",
    ]);
    assert!(secrets(&app) == before && !(run.out + &run.err).contains("SECRET"));
    assert!(app.has(".agents/skills/mine/SKILL.md") && app.read(AI).contains("skills/c"));

    app.git(&["add", "--force", ".agents/skills/b", ".agents/skills/private"]);
    app.ok("adopt");
    assert!(app.read(".sourcecraft/patches/b.patch").contains("SECRET"));
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_within_the_project() {
    let app = Repo::project();
    app.beside("other").write("far/SKILL.md", skill("far", "SECRET"));
    app.write("docs/near/SKILL.md", skill("near", "Near."))
        .write(".agents/skills/group/deep/SKILL.md", skill("deep", "Deep."));
    app.link(".agents/skills/near", "../../docs/near")
        .link(".agents/skills/far", "../../../other/far")
        .link(".claude/skills", "../.agents/skills");
    app.write(".agents/skills/leaky/SKILL.md", skill("leaky", "x"))
        .link(".agents/skills/leaky/key", "../../../../other/far/SKILL.md");
    app.navyk("adopt").exits(1).says(&["far is a link that leads out of the project", "leaky has a link"]);
    assert!(app.files().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("SECRET")));
    assert_has(&(app.read(AI) + &app.read(CONFIG)), &["path: docs/near", "claude", "codex"]);
    assert!(app.has(".agents/skills/deep/SKILL.md") && !app.has(".agents/skills/group"));
    [".agents/skills/far", ".agents/skills/leaky"].iter().for_each(|path| app.delete(path));
    app.ok(STRICT);
}

#[cfg(unix)]
#[test]
fn a_killed_adopt_is_finished_by_the_next() {
    let machine = Repo::project();
    pack(&machine);
    let set_up = |round: usize| {
        let app = machine.beside(&format!("app{round}"));
        install(&app, &[("a", 1), ("b", 2), ("c", 3)]);
        ["a", "b"]
            .iter()
            .for_each(|name| append(&app, &format!(".agents/skills/{name}/SKILL.md"), "Ours.\n"));
        put(&app, ".cursor/skills", "mine", 0);
        put(&app, ".claude/skills", "b", 2);
        app.link(".claude/skills/a", "../../.agents/skills/a");
        app
    };
    let whole = set_up(0);
    let log = whole.navyk("adopt -v").exits(0).err;
    let steps = log.lines().skip_while(|line| !line.contains("writing ")).count();
    let first_write = log.lines().count() - steps;
    // The log says how far navyk has come, so each kill falls among the writes.
    for round in 1..=std::env::var("NAVYK_TEST_KILLS").map_or(10, |count| count.parse().unwrap()) {
        let app = set_up(round);
        let mut child = app.command(&["adopt", "-v"]).spawn().unwrap();
        let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.as_mut().unwrap()))
            .map_while(Result::ok);
        assert!(first_write > 0 && lines.any(|line| line.contains("writing ")));
        lines.take(((round as f64 * 0.618_034).fract().powi(2) * steps as f64) as usize).for_each(drop);
        std::thread::sleep(std::time::Duration::from_micros(round as u64 * 370 % 3000));
        child.kill().unwrap();
        child.wait().unwrap();
        app.ok("adopt");
        assert_eq!(app.files().keys().collect::<Vec<_>>(), whole.files().keys().collect::<Vec<_>>());
        assert!(app.files() == whole.files());
    }
}

#[test]
fn what_any_rule_ignores_stays_out_of_a_users_settings() {
    let app = Repo::project();
    let home = app.folder("../home");
    home.write(".claude/skills/mine/SKILL.md", skill("mine", "Mine."))
        .write(".claude/skills/mine/.gitignore", "token.json")
        .write(".claude/skills/mine/token.json", "SECRET");
    app.navyk("adopt -g").exits(0).says(&["mine still has the files"]);
    home.git(&["init", "-q"]);
    home.write(".gitignore", "auth.json")
        .write(".claude/skills/more/SKILL.md", skill("more", "More."))
        .write(".claude/skills/more/auth.json", "SECRET");
    app.ok("adopt -g");
    let settings = app.folder("../home/.config").files();
    assert!(settings.len() > 2 && settings.values().all(|bytes| bytes != b"SECRET"));
}

#[cfg(unix)]
#[test]
fn linked_sources_committed_leftovers_and_namesakes_stay_and_a_move_is_named() {
    let app = Repo::project();
    pack(&app);
    install(&app, &[("a", 1)]);
    app.write(".claude/skills/a/SKILL.md", skill("a", "Ours."));
    app.write("skills/own/SKILL.md", skill("own", "Own.")).link(".github/skills", "../skills");
    app.write(".claude/skills/mac/SKILL.md", skill("mac", "Mac.")).write(".claude/skills/mac/.DS_Store", "x");
    app.write(".cursor/skills/mover/SKILL.md", skill("mover", "Moves.")).save();
    app.navyk("adopt").exits(1).says(&[
        "two different skills",
        "is a link to the project's skills",
        "git rm -r --cached .claude/skills/mac/.DS_Store",
        ".cursor/skills/mover moves to",
    ]);
    assert!(app.has("skills/own/SKILL.md"));
}

#[test]
fn navyks_own_copies_are_taken_back_when_their_record_is_lost() {
    let app = Repo::project();
    app.local(
        "own",
        "---\nname: own\ndescription: Own.\nmetadata: {inputs: {x: {default: en}}}\n---\nIn << x >>.\n",
    );
    app.ok("init --agent claude");
    app.ok("add review");
    let before = app.files();
    app.delete(".claude/skills/.navyk.json");
    app.ok("adopt");
    assert!(app.files() == before);
}
