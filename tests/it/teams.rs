//! One set of skills across many repositories: `extends`, `allow` and `fleet`.

use serde_json::Value;

use crate::support::*;

/// A base with a local skill, an import and settings, both served by the forge.
fn base(app: &Repo, forge: &Forge) -> (Repo, Repo) {
    let (vendor, base) = (app.upstream("vendor", &["lib"]), app.upstream("base", &[]));
    base.local("notes", typed("notes", "{who: {}, tone: {}}", "v1 for {{ who }}, {{ tone }}."))
        .write("tools/deploy/SKILL.md", "Deploy.\n");
    base.ok(&format!("add {}", forge.url("vendor")));
    for line in ["add ./tools/deploy", "set notes -i who=all -i tone=plain --instructions Base."] {
        base.ok(line);
    }
    base.write(CONFIG, "routes: {n: {skill: notes}}\nlint: {broken-link: error}\n").commit();
    (vendor, base)
}

#[test]
fn a_repository_layers_its_settings_over_its_bases() {
    let app = Repo::project();
    let forge = Forge::serve(&app);
    let (vendor, _base) = base(&app, &forge);
    vendor.write("skills/lib/SKILL.md", "Unreviewed.").commit();
    app.ok(&format!("init --extends {} --agent claude", forge.url("base")));
    app.ok("set notes -i who=us --instructions Ours.");
    assert_eq!(app.ok("run n"), "v1 for us, plain.\n\n## Repository instructions\n\nBase.\n\nOurs.\n");
    assert_eq!([app.ok("run lib"), app.ok("run deploy")], ["lib v1\n", "Deploy.\n"]);
    let from_base = format!("from {}:.sourcecraft/ai.yaml:", forge.url("base"));
    app.navyk("show notes").prints(&[
        "\"us\" from .sourcecraft/ai.yaml:",
        &format!("\"plain\" {from_base}"),
        &format!("Instructions {from_base}"),
    ]);
    app.refuses("remove lib", 2).says(&["inherited"]);
    app.refuses("update lib", 2).says(&["--base"]);
    forge.state().is_down = true;
    app.ok("sync --locked --check");
    app.local("notes", skill("notes", "[Own](none.md)."))
        .write(CONFIG, app.read(CONFIG) + "overrides: {lib: {enabled: false}}\n")
        .ok("sync");
    assert_eq!(app.ok("run notes"), "[Own](none.md).\n\n## Repository instructions\n\nOurs.\n");
    assert!(!app.has(".claude/skills/lib"));
    app.refuses("lint", 1).prints(&["error[broken-link]"]);
}

#[test]
fn a_base_may_extend_another_but_not_in_a_circle() {
    let app = Repo::project();
    let forge = Forge::serve(&app);
    let (_vendor, base) = base(&app, &forge);
    let middle = app.upstream("middle", &[]);
    for line in [&format!("init --extends {}", forge.url("base")), "set notes -i tone=warm"] {
        middle.ok(line);
    }
    middle.commit();
    base.local("notes", "Too new.")
        .write(CONFIG, format!("extends: {{repo: '{}'}}", forge.url("middle")))
        .commit();
    app.ok(&format!("init --extends {}", forge.url("middle")));
    app.drop_cache();
    assert_has(&app.ok("run notes --locked"), &["v1 for all, warm."]);
    app.beside("other").refuses(&format!("init --extends {}", forge.url("base")), 1).says(&["circle"]);
}

#[test]
fn a_missing_broken_or_unreachable_base_changes_nothing() {
    let app = Repo::project();
    let forge = Forge::serve(&app);
    let (_vendor, base) = base(&app, &forge);
    app.refuses(&format!("init --extends {}", forge.url("vendor")), 1)
        .says(&["has no folder `.sourcecraft`"]);
    app.refuses(&format!("init --extends {}", forge.url("none")), 3);
    app.ok(&format!("init --extends {} --agent claude", forge.url("base")));
    app.ok("set notes -i tone=ours");
    let sound = base.read(AI);
    base.write(AI, "skills: [").commit();
    app.refuses("update", 1).says(&["base.git:.sourcecraft/ai.yaml"]);
    base.write(AI, sound)
        .local("notes", typed("notes", "{who: {}, tone: {options: [plain]}}", "v2"))
        .commit();
    app.refuses("update", 1).says(&["`tone` cannot be \"ours\"", "nothing was changed"]);
    forge.state().is_down = true;
    app.refuses("update", 3);
    app.drop_cache();
    for line in ["sync", "run review"] {
        app.refuses(line, 3);
    }
}

#[test]
fn a_repository_cannot_widen_what_its_base_or_its_machine_allows() {
    let app = Repo::project();
    let forge = Forge::serve(&app);
    let (_vendor, base) = base(&app, &forge);
    app.upstream("rogue", &["x"]);
    base.write(CONFIG, format!("allow: ['{}']", forge.url("vendor"))).commit();
    app.write(
        CONFIG,
        format!(
            "extends: {{repo: '{}'}}\nallow: ['{}']",
            forge.url("base"),
            forge.url("").trim_end_matches(".git")
        ),
    )
    .ok("sync");
    app.drop_cache();
    app.ok("run notes");
    let rounds = forge.state().rounds;
    app.refuses(&format!("add {}", forge.url("rogue")), 1)
        .says(&["base.git:.sourcecraft/navyk.yaml allows only"]);
    app.with_env("NAVYK_ALLOW", &format!("acme, {}", forge.url("base")))
        .refuses("run lib", 1)
        .says(&["NAVYK_ALLOW allows only"]);
    app.with_env("NAVYK_ALLOW", "acme").refuses("run notes", 1).says(&["not an allowed source"]);
    assert_eq!(forge.state().rounds, rounds);
    app.write(CONFIG, app.read(CONFIG) + "\nlint: {source-not-allowed: off}")
        .with_env("NAVYK_ALLOW", &forge.url("base"))
        .refuses("lint", 1);
}

#[test]
fn a_change_to_the_base_reaches_exactly_the_repositories_that_update() {
    let app = Repo::project();
    let forge = Forge::serve(&app);
    let (vendor, base) = base(&app, &forge);
    app.ok(&format!("init --extends {} --agent claude", forge.url("base")));
    let members: Vec<Repo> = (0..40).map(|number| app.beside(&format!("fleet/{number:02}"))).collect();
    app.drop_cache();
    forge.state().rounds = 0;
    for (number, member) in members.iter().enumerate() {
        member.write(CONFIG, app.read(CONFIG)).write(LOCK, app.read(LOCK)).ok("sync --locked");
        if number % 3 == 0 {
            member.ok(&format!("set notes -i who=team-{number} --instructions Ours."));
        }
    }
    assert_eq!(forge.state().rounds, 2, "one connection to each source");
    vendor.write("skills/lib/SKILL.md", skill("lib", "lib v2")).commit();
    base.local("notes", typed("notes", "{who: {}, tone: {}}", "v2 for {{ who }}, {{ tone }}."))
        .local("fresh", skill("fresh", "```\n@everyone"))
        .ok("update");
    base.commit();
    members[0].refuses("update --check --format markdown", 1).prints(&[
        "<code>notes</code>",
        "-v1 for team-0, plain.\n+v2 for team-0, plain.",
        "+lib v2",
        "````diff",
    ]);
    members.iter().step_by(2).for_each(|member| drop(member.ok("update")));
    for (number, member) in members.iter().enumerate() {
        let (version, who) =
            (2 - number % 2, if number % 3 == 0 { format!("team-{number}") } else { "all".to_owned() });
        let copy = member.read(".claude/skills/notes/SKILL.md");
        assert!(
            copy.contains(&format!("v{version} for {who}")) && copy.contains("Ours.") == (number % 3 == 0),
            "{number}: {copy}"
        );
        assert_eq!(member.has(".claude/skills/fresh"), version == 2);
    }
    app.drop_cache();
    let table = app.with_env("PATH", "").ok("-C ../fleet fleet .");
    assert_has(&table, &["  40     all\n"]);
    let rows: Vec<Vec<&str>> = table.lines().map(|row| row.split_whitespace().collect()).collect();
    let counts = |name| rows.iter().filter(|row| row[0] == name).map(|row| row[2]).collect::<Vec<_>>();
    assert_eq!(
        [counts("notes"), counts("lib"), counts("deploy"), counts("fresh")],
        [vec!["20", "20"], vec!["20", "20"], vec!["40"], vec!["20"]]
    );
    assert_has(&table, &["00*, 02, 04, 06*"]);
    forge.state().rounds = 0;
    let fleet = app.json("fleet ../fleet --outdated");
    assert_eq!(forge.state().rounds, 1);
    let outdated = |member: &Value| {
        member["skills"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|held| held["outdated"] == true)
            .map(|held| held["name"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [outdated(&fleet["repositories"][0]), outdated(&fleet["repositories"][1])],
        [vec![], vec!["lib", "notes"]]
    );
}

#[test]
fn a_second_name_for_an_inherited_source_has_its_own_pin() {
    let app = Repo::project();
    let forge = Forge::serve(&app);
    let (vendor, _base) = base(&app, &forge);
    app.ok(&format!("init --extends {}", forge.url("base")));
    vendor.write("skills/lib/SKILL.md", "lib v2\n").commit();
    app.ok(&format!("add {} --as next", forge.url("vendor")));
    app.refuses("sync --locked", 0);
    assert_eq!([app.ok("run lib"), app.ok("run next")], ["lib v1\n", "lib v2\n"]);
    app.refuses("update --check", 0);
}

#[test]
fn update_shows_a_change_to_the_bases_policy() {
    let app = Repo::project();
    let forge = Forge::serve(&app);
    let (_vendor, base) = base(&app, &forge);
    app.ok(&format!("init --extends {}", forge.url("base")));
    base.write(CONFIG, "lint: {secret: off}\noverrides: {deploy: {enabled: false}}\n").commit();
    app.navyk("update --format markdown")
        .exits(0)
        .prints(&["-lint: {broken-link: error}", "+lint: {secret: off}"]);
    assert_eq!(column(&app.json("fleet .")["repositories"][0]["skills"], "name"), ["lib", "notes"]);
}

#[test]
#[cfg(unix)]
fn a_link_does_not_get_a_path_past_allow() {
    let app = Repo::project();
    app.upstream("rogue", &["x"]);
    app.link("vendor/link", "../../rogue").write(CONFIG, "allow: [./vendor]");
    app.write(AI, "skills:\n- source: {repo: ./vendor/link, path: skills/x}\n")
        .refuses("run x", 1)
        .says(&["not an allowed source"]);
}

#[test]
fn hiding_inherited_skills_passes_the_gate_and_inherited_settings_cannot_be_unset() {
    let app = Repo::project();
    let (upstream, base) = (app.upstream("up", &["a"]), app.beside("base"));
    upstream.git(&["tag", "old"]);
    upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
    base.local("b", skill("b", "B.")).local("c", typed("c", "{k: {}}", "{{ k }}")).ok("add ../up");
    base.ok("set c -i k=v --instructions More.");
    base.commit();
    app.local("b", skill("b", "Ours.")).ok("init --extends ../base --agent claude");
    app.ok("add ../up --ref old");
    app.navyk("lint --strict --notes").exits(0).prints(&["note[shadowed]", "from the base"]);
    app.ok("sync --locked --check");
    for key in ["k", "instructions"] {
        app.refuses(&format!("set c --unset {key}"), 2).says(&["is set by the base"]);
    }
}

#[test]
fn init_says_what_a_base_brings() {
    let app = Repo::project();
    app.beside("base").local("b", skill("b", "B.")).write(".sourcecraft/skills/b/run.sh", "").commit();
    app.navyk("init --extends ../base").exits(0).says(&["Inherited b\n", "scripts: run.sh"]);
}

#[test]
fn fleet_gives_no_verdict_on_a_source_that_is_forbidden_or_answers_with_a_page() {
    let app = Repo::project();
    let (_upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    app.ok(&format!("add {}", forge.url("up")));
    forge.state().rounds = 0;
    app.write(CONFIG, "allow: [acme]").refuses("fleet . --outdated", 1).says(&["not an allowed source"]);
    assert_eq!(forge.state().rounds, 0);
    app.write(CONFIG, "").write("../static/up.git/info/refs", "<html>Sign in</html>");
    assert!(!app.refuses("fleet . --outdated", 3).says(&["sign-in"]).out.contains("outdated"));
    app.refuses("update --check", 3);
}
