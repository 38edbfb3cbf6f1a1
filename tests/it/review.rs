//! Summaries, `diff` and `audit`.

use serde_json::json;

use crate::support::*;

#[test]
fn an_update_of_many_skills_fits_a_screen_and_a_pull_request() {
    let app = Repo::project();
    let names: Vec<String> = (0..100).map(|number| format!("a-skill-with-a-long-name-{number}")).collect();
    let upstream = app.upstream("up", &names.iter().map(String::as_str).collect::<Vec<_>>());
    app.ok("add ../up --all");
    for (at, name) in names.iter().enumerate() {
        let body =
            format!("See https://h{at}.test/ ``` @someone </details>\n{}", "Новая строка.\n".repeat(10 * at));
        upstream
            .write(&format!("skills/{name}/SKILL.md"), skill(name, &body))
            .write(&format!("skills/{name}/go.sh"), "true");
    }
    names[..5].iter().for_each(|name| upstream.delete(&format!("skills/{name}")));
    upstream.commit();

    let summary = app
        .refuses("update --dry-run --stat", 1)
        .prints(&["95 skills changed", "5 held back", "scripts in 95", "h10.test"])
        .out;
    assert!(
        summary.lines().count() <= 24 && summary.lines().all(|line| line.chars().count() <= 80),
        "{summary}"
    );
    assert!(app.navyk("update --dry-run").out.starts_with(&summary));
    let markdown = app
        .navyk("update --format markdown")
        .exits(1)
        .prints(&["<details>", "+Новая", "leaves out the diffs of"])
        .out;
    assert!(markdown.len() < 60_000 && names.iter().all(|name| markdown.contains(&format!("{name} "))));
    let mut outside = String::new();
    let mut is_code = false;
    for event in pulldown_cmark::Parser::new(&markdown) {
        match event {
            pulldown_cmark::Event::Start(pulldown_cmark::Tag::CodeBlock(_)) => is_code = true,
            pulldown_cmark::Event::End(pulldown_cmark::TagEnd::CodeBlock) => is_code = false,
            pulldown_cmark::Event::Text(text) | pulldown_cmark::Event::Html(text) if !is_code => {
                outside += &text
            }
            _ => {}
        }
    }
    assert!(
        !outside.contains("@someone")
            && outside.matches("<details>").count() == outside.matches("</details>").count()
    );
}

#[test]
fn diff_serves_a_pull_request_whose_copies_are_ignored() {
    let top = Repo::project();
    let (app, upstream) = (top.folder("services/web"), top.upstream("up", &["a", "b", "same"]));
    app.write(".gitignore", ".claude\n")
        .write("tools/t/SKILL.md", skill("t", "Old tool."))
        .local("own", skill("own", "[x](../../../.gitignore)"));
    app.ok("add ../../../up --all --agent claude");
    app.ok("add ./tools/t");
    app.refuses("diff", 2).says(&["no commit `HEAD`"]);
    top.save();
    app.refuses("diff", 0).says(&["Unchanged"]);

    top.git(&["switch", "-qc", "change"]);
    upstream.write("skills/a/SKILL.md", skill("a", "Ask https://new.test.")).commit();
    app.write("tools/t/SKILL.md", skill("t", "New tool."));
    for line in ["update a", "remove b", "set same --instructions Ours."] {
        app.ok(line);
    }
    top.save();
    let clone = top.cloned("clone", &[]).folder("services/web");
    app.drop_cache();
    clone.refuses("diff HEAD~", 0).prints(&[
        "4 skills changed",
        "hosts: new.test",
        "-a v1",
        "b removed",
        "+Ours.",
        "+New tool.",
    ]);
    assert_eq!(column(&clone.json("diff HEAD~")["skills"], "name"), ["a", "b", "same", "t"]);
    clone.refuses("diff HEAD~ --format markdown", 0).prints(&["<code>a</code>"]);
    clone.refuses("diff -- --output=x", 2);
    app.drop_cache();
    clone.refuses("diff HEAD~ --offline", 3).says(&["could not be compared"]);
}

#[test]
fn audit_names_what_each_skill_ships() {
    let app = Repo::project().with_env("GIT_COMMITTER_DATE", "2026-03-04T05:06:07Z");
    let upstream = app.upstream("up", &["b"]);
    let text = "---\nname: a\ndescription: A.\nallowed-tools: Bash\n---\n!`date`\n\n\nSee https://user:pw@Docs.test:8080/x.\n";
    upstream
        .write("skills/a/SKILL.md", text)
        .write("skills/a/run.py", b"get('http://api.test/') # \xff".as_slice());
    upstream.write("skills/a/ref.md", "One\nhid\u{200b}den").write("LICENSE", "MIT License\n").commit();
    app.local("own", "---\nlicense: Proprietary\n---\nOwn.").ok("add ../up --all --agent claude");
    app.write(".claude/skills/b/SKILL.md", skill("b", "Ours.")).ok("patch b");
    app.write(".claude/skills/hand/SKILL.md", "x").write(".cursor/skills/group/deep/SKILL.md", "x");

    let audit = app.json("audit --offline");
    let a = &audit["skills"][0];
    assert_eq!(
        [&a["license"], &a["date"], &a["patched"], &a["repo"]],
        [&json!("MIT"), &json!("2026-03-04T05:06:07Z"), &json!(false), &json!("../up")]
    );
    assert_eq!(
        [&a["scripts"], &a["hosts"], &a["hidden_characters"]],
        [&json!(["run.py"]), &json!(["api.test", "docs.test"]), &json!(["U+200B in ref.md:2"])]
    );
    assert_eq!(
        [&audit["skills"][1]["patched"], &audit["skills"][2]["license"]],
        [&json!(true), &json!("Proprietary")]
    );
    assert_eq!(audit["unmanaged"], json!([".claude/skills/hand", ".cursor/skills/group/deep"]));
    app.refuses("audit", 0).prints(&[
        "2026-03-04",
        "Bash",
        "!`date`",
        "patches/b.patch",
        ".claude/skills/hand",
    ]);

    assert_eq!(app.json("audit --remote")["skills"][0]["unlisted"], false);
    upstream.git(&["commit", "-q", "--amend", "-m", "rewritten"]);
    app.refuses("audit --remote", 0).prints(&["on no branch or tag"]);
    std::fs::remove_dir_all(&upstream.path).unwrap();
    app.refuses("audit --remote", 3).says(&["incomplete"]);
}
