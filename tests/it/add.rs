//! `add`: its sources, its choices, and what it writes.

use crate::support::*;

#[test]
fn it_writes_sourcecrafts_format_and_says_what_the_skill_brings() {
    on_each_transport(&["b"], |app, upstream, url| {
        let text = "---\nallowed-tools: Bash(git:*)\nhooks: {Stop: x}\nmetadata:\n  inputs: {v: {required: true}}\n---\nNow: !`date` {{ v }}";
        upstream.write("skills/a/SKILL.md", text).commit();
        upstream.git(&["tag", "1.10"]);
        let run = app.navyk(&format!("add {url} --skill a --ref 1.10")).exits(0);
        run.says(&[
            "inputs: v (string, required)",
            "allowed-tools: Bash(git:*)",
            "hooks: {Stop: x}",
            "shell lines: !`date`",
        ]);
        let repo = if url.contains(':') { format!("\"{url}\"") } else { url.to_owned() };
        assert_eq!(
            app.read(AI),
            format!(
                "skills:\n  - source:\n      repo: {repo}\n      path: skills/a\n      ref: \"tag:1.10\"\n"
            )
        );
    });
}

#[test]
fn several_skills_are_listed_when_nobody_can_pick() {
    on_each_transport(&["a", "b"], |app, _, url| {
        app.refuses(&format!("add {url}"), 2).prints(&["The a skill.", "skills/b"]).says(&["--skill NAME"]);
        assert_eq!(column(&app.json(&format!("add {url} --list"))["skills"], "name"), ["a", "b"]);
        app.refuses(&format!("add {url} --skill a --skill nope"), 2);
        app.refuses(&format!("add {url} --skill a --ref nope"), 2);
        app.ok(&format!("add {url} --path skills/b/SKILL.md"));
    });
}

#[test]
fn a_second_skill_leaves_the_first_where_it_was() {
    on_each_transport(&["a", "b"], |app, upstream, url| {
        app.ok(&format!("add {url} --skill a"));
        upstream.write("skills/a/SKILL.md", "a v2\n").write("skills/b/SKILL.md", "b v2\n").commit();
        app.ok(&format!("add {url} --skill b"));
        app.refuses(&format!("add {url} --skill a"), 0).says(&["Present a"]);
        assert_eq!([app.ok("run a"), app.ok("run b")], ["a v1\n", "b v2\n"]);
        app.ok(&format!("add {url} --skill a --ref main"));
        assert_eq!((app.ok("run a"), app.read(AI).matches("skills/a").count()), ("a v2\n".to_owned(), 1));
    });
}

#[test]
fn all_finds_every_skill_and_counts_the_skipped() {
    on_each_transport(&["a"], |app, upstream, url| {
        upstream
            .write("SKILL.md", skill("root", "Root."))
            .write("skills/bad/SKILL.md", "---\na: [\n---\n")
            .write(".sourcecraft/skills/flat.yaml", "prompt: Flat.");
        for folder in
            ["skills/.curated/b", "skills/a/inner", "docs/ja/skills/a", "x/tie", "y/tie", "node_modules/n"]
        {
            upstream.write(&format!("{folder}/SKILL.md"), format!("Text of {folder}."));
        }
        upstream.commit();
        app.refuses(&format!("add {url} --skill bad --skill a"), 1).says(&["skills/bad/SKILL.md:"]);
        app.refuses(&format!("add {url} --skill tie"), 2).says(&["x/tie", "y/tie", "--path"]);
        let run = app.navyk(&format!("add {url} --all --json")).exits(0).says(&[
            "skipped 4 skills: 2 duplicate-name",
            "1 invalid-yaml",
            "1 shadowed",
        ]);
        assert_eq!(
            column(&serde_json::from_str::<serde_json::Value>(&run.out).unwrap()["skills"], "name"),
            ["a", "b", "flat", "root"]
        );
        assert_eq!(app.ok("run flat"), "Flat.");
    });
}

#[test]
fn a_pasted_url_is_split_against_the_hosts_refs() {
    let app = Repo::project();
    let (upstream, forge) = (app.upstream("group/sub/up", &["a", "b", "c"]), Forge::serve(&app));
    upstream.git(&["branch", "feature/x"]);
    upstream.git(&["tag", "feature"]);
    let url = forge.url("group/sub/up");
    app.mirror("https://github.com/acme/skills.git", &url);
    app.mirror("https://git.sourcecraft.dev/acme/skills.git", upstream.path.to_str().unwrap());
    app.ok(&format!("add {}/-/tree/feature/x/skills/a?ref_type=heads", url.trim_end_matches(".git")));
    app.ok("add https://github.com/acme/skills/blob/feature/skills/b/SKILL.md");
    app.ok("add https://sourcecraft.dev/acme/skills/browse/skills/c?rev=feature%2Fx");
    insta::assert_snapshot!(app.read(AI).replace(&url, "URL"), @r#"
    skills:
      - source:
          repo: "URL"
          path: skills/a
          ref: feature/x
      - source:
          repo: https://github.com/acme/skills.git
          path: skills/b
          ref: "tag:feature"
      - source:
          repo: acme/skills
          path: skills/c
          ref: feature/x
    "#);
}

#[test]
fn catalog_names_and_paths_need_no_host() {
    let app = Repo::project();
    app.upstream("up", &["a", "b"]).write("skills/a/SKILL.md", "Uncommitted.");
    app.write("tools/deploy/SKILL.md", "Deploy.");
    for line in ["add issue-summary", "add review", "-C tools add ./deploy", "-C tools add ../../up/skills/a"]
    {
        app.ok(line);
    }
    insta::assert_snapshot!(app.read(AI), @r"
    skills:
      - source:
          repo: examples/skills
          path: .sourcecraft/skills/issue-summary
      - source:
          name: review
      - source:
          path: tools/deploy
      - source:
          repo: ../up
          path: skills/a
    ");
    assert_eq!(app.ok("run a"), "a v1\n");
    app.refuses("add isue-summary", 2).says(&["did you mean `issue-summary`?"]);
}

#[test]
fn a_taken_name_needs_as_and_the_renamed_skill_still_updates() {
    on_each_transport(&["review"], |app, upstream, url| {
        app.upstream("other", &["review"]);
        app.write(CONFIG, "agents: [claude]  # ours\n")
            .navyk("add ../other")
            .exits(0)
            .says(&["it hides the system skill"]);
        app.refuses(&format!("add {url}"), 1).says(&["taken by skills/review in ../other", "--as"]);
        app.ok(&format!("add {url} --as acme-review"));
        upstream.write("skills/review/SKILL.md", skill("review", "v2")).commit();
        app.ok("update acme-review");
        assert_has(&app.read(".claude/skills/acme-review/SKILL.md"), &["name: acme-review\n", "v2"]);
        assert_eq!(app.ok("run review"), "review v1\n");
        app.ok("remove acme-review");
        assert_eq!(app.read(CONFIG), "agents: [claude]  # ours\n");
    });
}

#[test]
fn allow_is_checked_before_any_fetch() {
    let app = Repo::project();
    let (_upstream, forge) = (app.upstream("acme-evil/up", &["a"]), Forge::serve(&app));
    let url = forge.url("acme-evil/up");
    app.write(CONFIG, format!("allow: ['{}']", forge.url("acme").trim_end_matches(".git")));
    app.refuses(&format!("add {url}"), 1).says(&["not an allowed source", "navyk.yaml allows only"]);
    app.write(AI, format!("skills:\n- source: {{repo: '{url}', path: skills/a}}\n"));
    for line in ["run a", "sync", "update"] {
        app.refuses(line, 1).says(&["source-not-allowed"]);
    }
    app.write(CONFIG, "alow: []").refuses("list", 1);
    assert_eq!(forge.state().rounds, 0);
}

#[test]
fn an_entry_that_is_there_keeps_its_ref_and_is_imported_once() {
    on_each_transport(&["a"], |app, upstream, url| {
        upstream.git(&["tag", "v1"]);
        upstream.write("skills/a/SKILL.md", "a v2\n").write("skills/b.md/SKILL.md", "B.").commit();
        app.write(AI, format!("skills:\n- source: {{repo: '{url}', path: skills/a, ref: 'tag:v1'}}\n"))
            .ok(&format!("add {url} --all"));
        assert_eq!([app.ok("run a --locked"), app.ok("run b --locked")], ["a v1\n", "B."]);
        app.refuses(&format!("add {url} --skill a --ref main --as next"), 1)
            .says(&["already imported as `a`"]);
        app.navyk(&format!("add {url} --skill a --as old")).exits(0).says(&["it was called `a`"]);
        assert_eq!(app.ok("run old --locked"), "a v1\n");
    });
}

#[test]
fn a_catalog_skill_takes_another_name_too() {
    let app = Repo::project();
    app.ok("init --agent claude");
    for name in ["one", "two"] {
        app.ok(&format!("add k8s-deploy --as {name}"));
        assert_eq!(app.ok(&format!("show {name}")).lines().next().unwrap().split(':').next(), Some(name));
        assert!(app.has(&format!(".claude/skills/{name}")) && !app.has(".claude/skills/k8s-deploy"));
    }
}
