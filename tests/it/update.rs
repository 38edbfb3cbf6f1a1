//! `update`: what moves, what stays, and what it shows.

use crate::support::*;

#[test]
fn it_shows_what_the_agent_will_read() {
    on_each_transport(&[], |app, upstream, url| {
        upstream.write("a/SKILL.md", typed("a", "{who: {}}", "Hello {{ who }}.")).write("a/old.md", "Old.\n");
        let from = upstream.commit();
        app.ok(&format!("add {url}"));
        app.ok("set a -i who=team");
        upstream
            .write("a/SKILL.md", typed("a", "{who: {required: true}}", "Goodbye {{ who }}."))
            .write("a/run.sh", b"\0")
            .delete("a/old.md");
        let to = upstream.commit();
        let shown = app.refuses("update --dry-run", 0).out;
        assert_has(
            &shown,
            &[
                &format!("a {} -> {}", &from[..7], &to[..7]),
                "-Hello team.\n+Goodbye team.",
                "removed a/old.md",
                "-Old.",
            ],
        );
        assert_has(
            &shown,
            &[
                "input `who` was (string; optional), is (string; required)",
                "new scripts: run.sh",
                "added a/run.sh (not text)",
            ],
        );
        assert_eq!(app.refuses("update --check", 1).out, shown);
        assert_eq!(app.ok("update"), shown);
        assert_has(&app.read(LOCK), &[&to]);
        app.refuses("update --check", 0);
    });
}

#[test]
fn only_what_is_named_moves() {
    on_each_transport(&["a", "b", "c"], |app, upstream, url| {
        app.write(CONFIG, "agents: [claude]").ok(&format!("add {url} --skill a --skill b"));
        upstream
            .write("skills/a/SKILL.md", skill("a", "a v2"))
            .write("skills/b/SKILL.md", skill("b", "b v2"))
            .commit();
        app.ok("update a");
        let copies = files_in(&app.path.join(".claude/skills"));
        assert_eq!(copies.keys().collect::<Vec<_>>(), [".navyk.json", "a/SKILL.md", "b/SKILL.md"]);
        assert_eq!(
            [&copies["a/SKILL.md"], &copies["b/SKILL.md"]],
            [skill("a", "a v2").as_bytes(), skill("b", "b v1").as_bytes()]
        );
        app.refuses("update c", 2);
        app.refuses("update review", 2).says(&["only git imports"]);
    });
}

#[test]
fn a_commit_elsewhere_in_the_source_is_nothing_newer() {
    on_each_transport(&["a"], |app, upstream, url| {
        app.ok(&format!("add {url}"));
        upstream.write("README.md", "Other.").commit();
        app.refuses("update --check", 0).prints(&["same content"]);
    });
}

#[test]
fn a_skill_that_is_gone_broken_or_no_longer_fits_stays() {
    on_each_transport(&["gone", "broken", "fine"], |app, upstream, url| {
        upstream
            .write("skills/unfit/SKILL.md", typed("unfit", "{who: {options: [a, b]}}", "For {{ who }}."))
            .commit();
        app.write(CONFIG, "agents: [claude]").ok(&format!("add {url} --all"));
        app.ok("set unfit -i who=b");
        upstream
            .write("skills/unfit/SKILL.md", typed("unfit", "{who: {options: [a]}}", "New."))
            .write("skills/broken/SKILL.md", "---\n");
        upstream.write("skills/fine/SKILL.md", "fine v2\n").delete("skills/gone");
        upstream.commit();
        app.navyk("update").exits(1).says(&[
            "deleted upstream: skills/gone",
            "never closed",
            "`who` cannot be \"b\"",
            "navyk set unfit --unset",
            "stayed as locked",
        ]);
        assert_eq!(
            ["gone", "broken", "unfit", "fine"].map(|name| app.ok(&format!("run {name}"))),
            ["gone v1\n", "broken v1\n", "For b.\n", "fine v2\n"]
        );
        assert!(app.has(".claude/skills/gone/SKILL.md"));
        app.ok("set unfit --unset who");
        app.ok("update unfit");
    });
}

#[test]
fn a_failed_check_is_never_up_to_date() {
    on_each_transport(&["a"], |app, upstream, url| {
        app.ok(&format!("add {url}"));
        upstream.delete(".git");
        app.refuses("update --check", 3).says(&["cannot fetch", "repository"]);
        app.refuses("update --check --offline", 3);
    });
}

#[test]
fn it_recovers_from_rewritten_history() {
    on_each_transport(&["a"], |app, upstream, url| {
        app.ok(&format!("add {url}"));
        upstream.delete(".git");
        app.beside("up").write("skills/a/SKILL.md", "a v2\n").commit();
        app.drop_cache();
        app.refuses("run a", 1).says(&["has no commit", "navyk update"]);
        app.ok("update");
        assert_eq!(app.ok("run a"), "a v2\n");
    });
}

#[test]
fn hidden_and_disabled_imports_stay_and_a_broken_entry_stops_only_itself() {
    on_each_transport(&["hidden", "off", "used"], |app, upstream, url| {
        let old = upstream.git(&["rev-parse", "HEAD"]);
        app.ok(&format!("add {url} --all"));
        for name in ["hidden", "off", "used"] {
            upstream.write(&format!("skills/{name}/SKILL.md"), "v2\n").commit();
        }
        app.local("hidden", "Local.")
            .write(CONFIG, "overrides: {off: {enabled: false}}")
            .write(AI, app.read(AI) + "  - source: {repo: ../up, pth: x}\n");
        app.navyk("update").exits(1).says(&["unknown key `pth`"]);
        assert_eq!((app.ok("run used"), app.read(LOCK).matches(&old).count()), ("v2\n".to_owned(), 2));
    });
}

#[test]
fn an_import_that_hides_an_inherited_one_keeps_its_pin() {
    let app = Repo::project();
    let (_ours, _theirs) = (app.upstream("ours", &["x"]), app.upstream("theirs", &["x"]));
    app.upstream("base", &[]).write(AI, "skills:\n- source: {repo: ../theirs, path: skills/x}\n").commit();
    app.write(CONFIG, "extends: {repo: ../base}").ok("add ../ours");
    app.refuses("update", 0);
}

#[test]
fn an_edited_ref_is_compared_with_what_is_locked() {
    let app = Repo::project();
    let (upstream, base) = (app.upstream("up", &[]), app.upstream("base", &[]));
    for (tag, options) in [("v1", "[x, y]"), ("v2", "[x, y]"), ("v3", "[y]")] {
        upstream
            .write("a/SKILL.md", typed("a", &format!("{{k: {{options: {options}}}}}"), &format!("a {tag}")))
            .write(&format!("a/{tag}.sh"), "");
        base.local("b", skill("b", &format!("b {tag}")));
        for repo in [&upstream, &base] {
            repo.commit();
            repo.git(&["tag", tag]);
        }
    }
    let point = |tag: &str| {
        app.write(AI, format!("skills:\n- {{source: {{repo: ../up, path: a, ref: {tag}}}, settings: {{inputs: {{k: x}}}}}}\n"))
    };
    let extend =
        |tag: &str| app.write(CONFIG, format!("agents: [claude]\nextends: {{repo: ../base, ref: {tag}}}\n"));
    point("v1");
    extend("v1").ok("sync");
    point("v2");
    extend("v2").navyk("update").exits(0).prints(&["-a v1\n+a v2", "new scripts: v2.sh\n", "-b v1\n+b v2"]);
    point("v3").refuses("update", 1).says(&["nothing was changed"]);
}

#[test]
fn a_change_in_a_branch_that_a_default_turns_off_is_shown() {
    let app = Repo::project();
    let upstream = app.upstream("up", &[]);
    let publish = |always: &str, for_ops: &str| {
        let body = format!("{always}\n<< if who == 'ops' >>\n{for_ops}\n<< endif >>");
        upstream.write("a/SKILL.md", typed("a", "{who: {default: users}}", &body)).commit()
    };
    publish("One.", "List them.");
    app.ok("add ../up");
    publish("Two.", "List them.");
    assert_eq!(app.ok("update").matches("+Two.").count(), 1);
    publish("Two.", "Drop them.");
    for line in ["update --dry-run", "update --format markdown"] {
        assert_has(&app.ok(line), &["-List them.\n+Drop them."]);
    }
}

#[test]
fn every_skill_that_is_held_back_is_named_with_its_cause() {
    let app = Repo::project();
    let names: Vec<String> = (0..13).map(|number| format!("s{number}")).collect();
    let upstream = app.upstream("up", &names.iter().map(String::as_str).collect::<Vec<_>>());
    app.ok("add ../up --all");
    upstream.delete("skills");
    upstream.commit();
    let run = app.refuses("update --check", 1);
    names.iter().for_each(|name| assert_has(&run.err, &[&format!("deleted upstream: skills/{name} ")]));
    assert!(!run.err.contains("navyk lint"), "{}", run.err);
}
