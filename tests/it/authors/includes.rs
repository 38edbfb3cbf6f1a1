//! `<< include >>`, in local skills and in imports.

use super::digest;
use crate::support::*;

#[test]
fn an_included_file_is_rendered_with_the_skills_inputs() {
    let app = Repo::project();
    let body = "<< include \"../../../shared/tone.md\" >>\n<< if long >>\n<< include 'more.md' >>\n<< endif >>\n\\<< include \"x\" >>";
    app.local("a", typed("a", "{who: {default: users}, long: {type: bool}}", body));
    app.write("shared/tone.md", "\u{feff}Write for {{ who }}.\r\n<< include \"end.md\" >>\r\n")
        .write("shared/end.md", "Be brief.\n");
    app.write(".sourcecraft/skills/a/more.md", "More.\n")
        .local("b", skill("b", "<< include \"shared/end.md\" >>"));
    assert!(app.ok("run a -i who=devs").starts_with("Write for devs.\nBe brief.\n<< include \"x\" >>\n"));
    assert_has(&app.ok("run a -i long=1"), &["Be brief.\nMore.\n"]);
    app.ok("lint --strict");
    app.ok("init --agent claude");
    assert_eq!(app.read(".claude/skills/b/SKILL.md"), skill("b", "Be brief."));
    app.save().ok(GATE);
    app.write("shared/end.md", "Be long.\n").navyk(GATE).exits(1);
}

#[test]
fn a_bad_include_is_an_error_at_its_tag() {
    let app = Repo::project();
    app.write(".gitignore", ".env\n").write(".env", "SECRET").write("../outside.md", "SECRET");
    app.write("loop.md", "\n<< include \"loop.md\" >>")
        .write("open.md", "\n\n<< if x >>")
        .write("binary.md", [0xff, 0]);
    app.write("wide.md", "<< include \"leaf.md\" >>".repeat(300)).write("leaf.md", "");
    #[cfg_attr(windows, expect(unused_mut))]
    let mut cases = vec![
        ("none.md", "missing-include", "SKILL.md:7"),
        (".env", "ignored-file", "SKILL.md:7"),
        ("../../../../outside.md", "unsafe-path", "SKILL.md:7"),
        ("../../../.git/config", "unsafe-path", "SKILL.md:7"),
        ("SKILL.md", "cycle", "SKILL.md:7"),
        ("binary.md", "invalid-encoding", "SKILL.md:7"),
        ("loop.md", "cycle", "loop.md:2"),
        ("open.md", "invalid-tag", "open.md:3"),
        ("wide.md", "too-large", "wide.md:1"),
    ];
    #[cfg(unix)]
    {
        app.link("private.md", ".env").link("away.md", "../outside.md");
        cases
            .extend([("private.md", "ignored-file", "SKILL.md:7"), ("away.md", "unsafe-path", "SKILL.md:7")]);
    }
    for (path, rule, place) in cases {
        app.local("a", typed("a", "{x: {type: bool}}", &format!("<< include \"{path}\" >>")));
        let run = app.refuses("run a", 1).says(&[&format!("[{rule}]"), place]);
        assert!(!run.err.contains("SECRET") && run.out.is_empty());
    }
}

#[test]
fn lint_keeps_its_places_around_an_include_and_never_fixes_the_tag() {
    let app = Repo::project();
    let text = typed("a", "{who: {}}", "<< include \"part.md\" >>\nFor {who}.");
    app.local("a", &text).write("part.md", "One\ntwo {who}\nthree\n").navyk("lint --fix");
    assert_eq!(app.read(".sourcecraft/skills/a/SKILL.md"), text.replace("For {who}", "For {{ who }}"));
}

#[test]
fn an_imports_includes_are_pinned_reported_and_updated() {
    on_each_transport(&["other"], |app, up, address| {
        up.write(
            "skills/a/SKILL.md",
            typed(
                "a",
                "{who: {}}",
                "<< include \"../../shared/tone.md\" >>\n<< include \"../other/part.md\" >>",
            ),
        );
        up.write("shared/tone.md", "For {{ who }}: !`date`\n<< include \"deep/end.md\" >>\n")
            .write("skills/other/part.md", "Part.\n");
        up.write("shared/deep/end.md", "See ../../guide.md\n").write("guide.md", "Guide.").commit();
        app.navyk(&format!("add {address} --skill a")).exits(0).says(&["!`date`"]);
        assert!(!app.read(AI).contains("other"));
        up.write("skills/other/part.md", "Changed.\n").commit();
        app.drop_cache();
        assert_has(
            &app.ok("run a -i who=us --locked"),
            &["For us: !`date`\nSee _upstream/guide.md\nPart.\n"],
        );
        app.navyk("update").exits(0).prints(&["+Changed."]);
        up.write("skills/b/SKILL.md", skill("b", "<< include \"gone.md\" >>")).commit();
        app.refuses(&format!("add {address} --skill b"), 1).says(&["missing-include"]);
    });
}

#[test]
fn includes_are_read_from_an_earlier_commit_and_in_a_sparse_checkout() {
    let app = Repo::project();
    app.local("a", skill("a", "<< include \"../../../shared/tone.md\" >>"));
    app.write("shared/tone.md", "<< include \"words/end.txt\" >>\n").write("words/end.txt", "Old.\n");
    app.ok("init --agent claude");
    let clone = app.save().cloned("clone", &[]);
    app.write("words/end.txt", "New.\n").navyk("diff HEAD").prints(&["-Old.", "+New."]);
    clone.git(&["sparse-checkout", "set", ".sourcecraft"]);
    clone.ok(GATE);
    clone.navyk("run a").says(&["sparse"]);
}

#[test]
fn a_pin_from_before_includes_is_mended_by_update() {
    let (app, text) = (Repo::project(), skill("a", "<< include \"../../shared/tone.md\" >>"));
    let commit =
        app.upstream("up", &[]).write("skills/a/SKILL.md", &text).write("shared/tone.md", "Tone.").commit();
    app.ok("add ../up --all");
    let folder = digest(&format!("{} 644 SKILL.md\n", digest(&text)));
    let pin = format!("{{name: a, repo: ../up, path: skills/a, commit: \"{commit}\", digest: \"{folder}\"}}");
    app.write(LOCK, format!("version: 1\nskills: [{pin}]\n"));
    let run = app.refuses("run a", 1).says(&["[missing-include]", "`navyk update a`"]);
    assert!(!run.err.contains("give its path"));
    app.ok("update a");
    assert_eq!(app.ok("run a"), "Tone.\n");
}

#[test]
fn bundled_skills_have_their_shared_texts_in_prompts_and_copies() {
    let app = Repo::project();
    let shared = include_str!("../../../catalog/shared/sourcecraft-cli.md").trim_end();
    for name in ["ca-review", "recent-activity"] {
        app.ok(&format!("add {name} --agent claude"));
        assert_has(&app.ok(&format!("run {name}")), &[shared]);
        assert_has(&app.read(&format!(".claude/skills/{name}/SKILL.md")), &[shared]);
    }
    app.save().ok(GATE);
}
