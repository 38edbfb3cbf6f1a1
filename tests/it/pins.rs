//! No pin is made or moved unseen.

use crate::support::*;

/// Imports `a` and `b`, and then edits both entries by hand to a tag with other text.
fn edited() -> (Repo, String) {
    let app = Repo::project();
    let upstream = app.upstream("up", &["a", "b", "c"]);
    app.write(CONFIG, "agents: [claude]").write(".sourcecraft/skills/flat.md", "# flat\n");
    app.ok("add ../up --skill a --skill b");
    let old = upstream.git(&["rev-parse", "HEAD"]);
    for name in ["a", "b"] {
        upstream.write(&format!("skills/{name}/SKILL.md"), skill(name, &format!("{name} v2")));
    }
    upstream.write("skills/b/run.sh", b"echo caf\xe9 \0 and a line that is long enough\n").commit();
    upstream.git(&["tag", "v2"]);
    app.write(AI, app.read(AI).replace("repo: ../up", "repo: ../up\n      ref: v2"));
    (app, old)
}

#[test]
fn whichever_command_moves_a_pin_shows_the_diff() {
    for line in ["sync", "run b", "set b --instructions More.", "add ../up --skill b", "init --agent codex"] {
        let (app, old) = edited();
        let shown = [
            &*format!("b {} -> ", &old[..7]),
            "-b v1\n+b v2",
            "new scripts: run.sh",
            "+echo caf\\xe9 \\x00 and",
        ];
        app.navyk(line).exits(0).says(&shown);
    }
    let (app, _) = edited();
    assert_has(&app.json("run b")["pins"]["skills"][0]["files"][0]["diff"].to_string(), &["+b v2"]);
}

#[test]
fn a_command_about_one_skill_moves_no_other() {
    for line in ["update a", "set a --instructions More.", "remove a", "add ../up --skill c", "convert flat"]
    {
        let (app, old) = edited();
        app.navyk(line).exits(0).says(&["`b` was edited here", "navyk update b"]);
        assert!(
            app.read(".claude/skills/b/SKILL.md").contains("b v1") && app.read(LOCK).contains(&old),
            "{line}"
        );
        app.navyk("update b").exits(0).prints(&["-b v1\n+b v2"]);
    }
}

#[test]
fn add_with_another_ref_shows_the_diff() {
    let app = Repo::project();
    let upstream = app.upstream("up", &["a"]);
    upstream.git(&["tag", "v1"]);
    upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
    app.ok("add ../up");
    app.navyk("add ../up --ref v1").exits(0).says(&["-a v2\n+a v1"]);
}

#[test]
fn a_first_pin_is_reported_as_add_would_and_a_lost_one_against_its_copy() {
    for line in ["sync", "run a", "add review"] {
        let app = Repo::project();
        let upstream = app.upstream("up", &["a"]);
        let commit = upstream.write("skills/a/run.sh", "").commit();
        app.write(CONFIG, "agents: [claude]").write(AI, "skills:\n- source: {repo: ../up, path: skills/a}\n");
        app.navyk(line).exits(0).says(&[&format!("a not locked -> {}", &commit[..7]), "scripts: run.sh"]);
        app.ok("sync");
        upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
        app.delete(LOCK);
        app.navyk("sync").exits(0).says(&["-a v1\n+a v2"]);
    }
}

#[test]
fn an_edited_base_moves_only_with_its_diff() {
    let app = Repo::project();
    let (base, _upstream) = (app.upstream("base", &[]), app.upstream("up", &["a"]));
    for tag in ["v1", "v2"] {
        base.local("b", skill("b", &format!("b {tag}"))).commit();
        base.git(&["tag", tag]);
    }
    app.ok("init --extends ../base --ref v1 --agent claude");
    app.write(CONFIG, app.read(CONFIG).replace("v1", "v2"));
    for line in ["add ../up", "update a", "run a"] {
        app.navyk(line).exits(0).says(&["navyk update --base"]);
        assert_has(&app.read(".claude/skills/b/SKILL.md"), &["b v1"]);
    }
    app.navyk("sync").exits(0).says(&["base ", "-b v1\n+b v2"]);
}

#[test]
fn two_pins_of_one_name_are_an_error() {
    let app = Repo::project();
    app.upstream("up", &["a"]);
    app.ok("add ../up");
    let lock = app.read(LOCK);
    app.write(LOCK, lock.clone() + lock.split_once("skills:\n").unwrap().1);
    for line in [GATE, "run a", "sync"] {
        app.refuses(line, 1).says(&["pins `a` twice"]);
    }
    app.refuses("lint", 1).prints(&["pins `a` twice"]);
}

#[test]
fn a_commit_on_no_branch_or_tag_is_refused_unless_it_is_allowed() {
    on_each_transport(&["a"], |app, upstream, url| {
        upstream.git(&["config", "uploadpack.allowAnySHA1InWant", "true"]);
        let old = upstream.git(&["rev-parse", "HEAD"]);
        upstream.commit();
        let [fork, other, tagged] = ["1", "2", "3"]
            .map(|text| upstream.git(&["commit-tree", "-m", text, "-p", "HEAD", "HEAD^{tree}"]));
        upstream.git(&["update-ref", "refs/pull/1/head", &fork]);
        upstream.git(&["update-ref", "refs/pull/2/head", &other]);
        upstream.git(&["tag", "-am", "release", "v1", &tagged]);
        for listed in [&old, &tagged] {
            app.ok(&format!("add {url} --ref {listed}"));
        }
        let refusal = ["is on no branch or tag", "--allow-unlisted"];
        app.refuses(&format!("add {url} --ref {fork}"), 2).says(&refusal);
        app.refuses(&format!("init --extends {url} --ref {fork}"), 2).says(&refusal);
        app.ok(&format!("add {url} --ref {fork} --allow-unlisted"));
        app.drop_cache();
        for line in ["sync --locked", "update --check", "update"] {
            app.refuses(line, 0);
        }
        app.write(AI, app.read(AI).replace(&fork, &other));
        for line in ["update", "sync", "run a"] {
            app.refuses(line, 1).says(&refusal);
        }
        app.ok("update a --allow-unlisted");
    });
}

#[test]
fn convert_changes_nothing_where_its_sync_would_be_refused() {
    let (app, _) = edited();
    app.refuses("--locked convert flat", 1);
    app.write(RECORD, "damaged").refuses("convert flat", 1);
}
