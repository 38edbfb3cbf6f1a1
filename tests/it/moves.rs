//! `update` of skills that have moved, have been renamed, or are gone.

use crate::support::*;

fn prose(topic: &str) -> String {
    (0..20).map(|step| format!("Step{step} {topic}{step} then {topic}\n")).collect()
}

#[test]
fn a_skill_is_followed_and_keeps_its_name_and_settings() {
    on_each_transport(&[], |app, upstream, url| {
        for name in ["same", "moved", "renamed"] {
            upstream.write(&format!("{name}/SKILL.md"), skill(name, &prose(name)));
        }
        let first =
            upstream.write(".sourcecraft/skills/flat.md", format!("# flat\n{}", prose("flat"))).commit();
        app.ok(&format!("add {url} --all --agent claude"));
        app.ok("set renamed --instructions Ours.");
        app.write(
            ".claude/skills/moved/SKILL.md",
            skill("moved", &prose("moved").replace("Step3 ", "Mine ")),
        )
        .ok("patch moved");

        ["same", "moved", "renamed", ".sourcecraft"].iter().for_each(|folder| upstream.delete(folder));
        upstream.write("skills/same/SKILL.md", skill("same", &prose("same")));
        upstream.write("skills/moved/SKILL.md", skill("moved", &(prose("moved") + "More.")));
        upstream.write("skills/other/SKILL.md", skill("other", &(prose("renamed") + "More.")));
        upstream.write("skills/flat/SKILL.md", skill("flat", &prose("flat")));
        upstream.write("skills/decoy/SKILL.md", skill("decoy", &prose("decoy"))).commit();
        app.refuses("update --dry-run", 0).prints(&["renamed is now skills/other", ", moved"]);
        app.ok("update");
        assert_has(&app.read(AI), &["skills/same", "skills/moved", "skills/other", "skills/flat"]);
        assert_has(&app.read(".claude/skills/renamed/SKILL.md"), &["name: renamed", "More.", "Ours."]);
        assert_has(&app.ok("run moved --locked"), &["Mine", "More."]);
        app.ok(GATE);
        app.ok("lint --strict");

        app.ok(&format!("update renamed --to {}", &first[..8]));
        assert!(!app.read(CONFIG).contains("rename") && !app.ok("run renamed --locked").contains("More."));
    });
}

#[test]
fn a_deleted_skill_is_called_that_and_is_led_to_no_other() {
    let app = Repo::project();
    let upstream = app.upstream("up", &[]);
    for (path, topic) in
        [("skills/a", "a"), ("docs/ja/skills/a", "ja"), ("skills/b", "b"), ("skills/kin", "a")]
    {
        upstream.write(&format!("{path}/SKILL.md"), skill(path.rsplit('/').next().unwrap(), &prose(topic)));
    }
    upstream.commit();
    app.ok("add ../up --skill a b --agent claude");
    app.write(".claude/skills/b/own.md", "Ours.").ok("patch b");
    ["skills/a", "skills/b"].iter().for_each(|folder| upstream.delete(folder));
    for name in ["b1", "b2"] {
        upstream.write(&format!("skills/{name}/SKILL.md"), skill(name, &prose("b")));
    }
    upstream.write("skills/new/SKILL.md", skill("new", &prose("new"))).commit();
    let run = app
        .refuses("update", 1)
        .prints(&["a  deleted upstream"])
        .says(&["may have become `skills/b1` or `skills/b2`"]);
    let remedy = run.err.split('`').find(|part| part.starts_with("navyk update a --to")).unwrap();
    app.ok(remedy.trim_start_matches("navyk "));
    let rename = run.err.split('`').find(|part| part.starts_with("rename:")).unwrap();
    app.write(CONFIG, app.read(CONFIG) + &rename.replace("PATH", "skills/b2"));
    app.write(AI, app.read(AI).replace("skills/b", "skills/b2")).ok("update b");
    assert_eq!(app.read(".claude/skills/b/own.md"), "Ours.");
    app.ok("update --check");
}

#[test]
fn the_moves_of_its_neighbours_tell_a_rewritten_skill_from_a_stranger() {
    let app = Repo::project();
    let upstream = app.upstream("up", &[]);
    app.write(AI, "skills:\n");
    let put = |path: &str, topic: &str| {
        upstream
            .write(&format!("{path}/SKILL.md"), format!("---\ndescription: {topic}\n---\n{}", prose(topic)));
    };
    for (path, topic) in
        [("old/rewritten", "r"), ("old/deleted", "twin"), ("old/kin", "twin"), ("x/setup", "x")]
    {
        put(path, topic);
    }
    for (path, topic) in [("chat/access", "c"), ("mail/access", "c"), ("draft", "d")] {
        put(path, topic);
    }
    upstream.write("old/kin/more.md", "More.").write("mail/access/more.md", "More.").commit();
    for path in ["old/rewritten", "old/deleted", "x/setup", "chat/access", "draft"] {
        app.write(AI, app.read(AI) + &format!("- source: {{repo: ../up, path: {path}}}\n"));
    }
    app.ok("sync");
    upstream.git(&["mv", "old", "new"]);
    upstream.git(&["mv", "mail", "post"]);
    ["new/deleted", "x", "chat", "draft"].iter().for_each(|folder| upstream.delete(folder));
    upstream.write("new/kin/more.md", "Changed.");
    upstream.write(
        "final/SKILL.md",
        skill("final", &(prose("d") + &prose("e") + &prose("f") + &prose("g") + &prose("h"))),
    );
    put("new/rewritten", "anew");
    put("y/setup", "y");
    upstream.commit();
    app.navyk("update").exits(1).says(&[
        "deleted upstream: old/deleted",
        "deleted upstream: chat/access",
        "may have become `y/setup`",
        "may have become `final`",
    ]);
    assert_has(&app.read(AI), &["new/rewritten", "old/deleted", "x/setup"]);
}

#[test]
fn following_a_move_fetches_no_history_and_no_other_skills_files() {
    let app = Repo::project();
    let (upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    app.ok(&format!("add {}", forge.url("up")));
    let noise = |seed: u64| {
        (0..50_000_u64)
            .flat_map(|at| (at + seed).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_pow(3).to_le_bytes())
            .collect::<Vec<u8>>()
    };
    upstream.write("skills/a/old.bin", noise(1)).commit();
    upstream.delete("skills/a");
    upstream
        .write("new/a/SKILL.md", skill("a", "a v1 and more"))
        .write("new/big/SKILL.md", "Big.")
        .write("new/big/x.bin", noise(9))
        .commit();
    let before = forge.state().bytes_sent;
    app.ok("update");
    assert_eq!(app.ok("run a"), "a v1 and more\n");
    assert!(forge.state().bytes_sent - before < 20_000);
}
