//! `adopt`, on folders and locks as the other managers write them. `adopt_peers.rs` runs those managers themselves.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

const STRICT: &str = "sync --locked --check --strict";
const NPX: &str = "skills-lock.json";
const GITHUB: &str = "https://github.com/acme/pack.git";

/// A text in which each version has changed another line.
fn text(name: &str, version: usize) -> String {
    let line = |at| format!("Step {at} of {name} is {}.", if at < version { "new" } else { "old" });
    skill(name, &(0..8).map(line).collect::<Vec<_>>().join("\n"))
}

/// `github:acme/pack` with five versions of the skills `a`, `b` and `c`, and the commit of each.
fn pack(app: &Repo) -> (Repo, Vec<String>) {
    let upstream = app.upstream("up", &[]);
    for address in [GITHUB, "https://github.com/acme/pack"] {
        app.mirror(address, upstream.path.to_str().unwrap());
    }
    let publish = |version| {
        for name in ["a", "b", "c"] {
            upstream.write(&format!("skills/{name}/SKILL.md"), text(name, version));
            upstream.write(&format!("skills/{name}/notes/more.md"), format!("More on {name}.\n"));
        }
        upstream.commit()
    };
    let commits = (0..5).map(publish).collect();
    (upstream, commits)
}

fn files(name: &str, version: usize) -> BTreeMap<&'static str, String> {
    [("SKILL.md", text(name, version)), ("notes/more.md", format!("More on {name}.\n"))].into()
}

fn put(app: &Repo, folder: &str, name: &str, version: usize) {
    for (path, text) in files(name, version) {
        app.write(&format!("{folder}/{name}/{path}"), text);
    }
}

fn entry(name: &str, version: usize) -> Value {
    let hashed: String =
        files(name, version).iter().map(|(path, text)| format!("{path}\0{}\0{text}", text.len())).collect();
    let (path, hash) = (format!("skills/{name}/SKILL.md"), hex::encode(Sha256::digest(hashed)));
    json!({"source": "acme/pack", "sourceType": "github", "skillPath": path, "computedHash": hash})
}

fn write_lock(app: &Repo, skills: Value) {
    app.write(NPX, json!({"version": 2, "skills": skills}).to_string());
}

/// Installs each skill in its version, as `npx skills` does for Codex.
fn install(app: &Repo, skills: &[(&str, usize)]) {
    skills.iter().for_each(|&(name, version)| put(app, ".agents/skills", name, version));
    write_lock(app, skills.iter().map(|&(name, version)| (name, entry(name, version))).collect());
}

fn append(app: &Repo, path: &str, line: &str) {
    app.write(path, app.read(path) + line);
}

fn commit_of<'a>(adopted: &'a Value, name: &str) -> Option<&'a str> {
    adopted["skills"].as_array().unwrap().iter().find(|skill| skill["name"] == name).unwrap()["commit"]
        .as_str()
}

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
fn a_damaged_lock_holds_back_only_the_skills_that_it_names() {
    let app = Repo::project();
    pack(&app);
    install(&app, &[("a", 1)]);
    let sound = app.read(NPX);
    app.write(NPX, &sound[..sound.len() - 9]).write(".agents/skills/mine/SKILL.md", skill("mine", "Mine."));
    app.navyk("adopt").exits(1).says(&["`a` stays as it is", "skills-lock.json is damaged"]);
    assert!(app.has(".sourcecraft/skills/mine") && !app.has(".sourcecraft/skills/a"));
    assert!(commit_of(&app.write(NPX, sound).json("adopt"), "a").is_some());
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
fn a_skill_that_requires_one_of_the_projects_own_is_adopted() {
    let app = Repo::project();
    app.local("own", skill("own", "Own."));
    app.write(
        ".claude/skills/mine/SKILL.md",
        "---\nname: mine\ndescription: Mine.\nmetadata:\n    constraints: {requires: [own]}\n---\nMine.\n",
    );
    app.ok("adopt");
    app.ok(STRICT);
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

#[test]
fn no_old_file_is_fetched_that_is_not_needed() {
    let app = Repo::project();
    let (upstream, forge) = (app.upstream("up", &[]), Forge::serve(&app));
    // Each version has 64 kB of text that does not compress below half.
    let noise = |version: usize| {
        (0..1000).map(|at| hex::encode(Sha256::digest(format!("{version} {at}")))).collect::<String>()
    };
    let publish = |version| {
        upstream
            .write("skills/a/SKILL.md", text("a", version))
            .write("skills/a/data", noise(version))
            .commit()
    };
    let commits: Vec<String> = (0..8).map(publish).collect();
    app.write(".agents/skills/a/SKILL.md", text("a", 2) + "Ours.\n").write(".agents/skills/a/data", noise(2));
    write_lock(&app, json!({"a": {"source": forge.url("up"), "sourceType": "git"}}));
    assert_eq!(commit_of(&app.json("adopt"), "a"), Some(&*commits[2]));
    assert!((32_000..64_000).contains(&forge.state().bytes_sent), "{}", forge.state().bytes_sent);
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
