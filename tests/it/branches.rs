//! The branches of a skill, in the texts that are written before the user has chosen any value.

use crate::support::*;

#[test]
fn a_copy_and_the_system_prompt_keep_every_branch_and_mark_the_default() {
    let app = Repo::project();
    app.ok("init --agent claude");
    app.ok("add commit");
    let texts = || [app.read(".claude/skills/commit/SKILL.md"), app.ok("prompt --full --skills commit")];
    for text in texts() {
        assert_has(
            &text,
            &[
                "[If `style == \"conventional\"`:]\n   Use `type(scope): summary`",
                "[Otherwise, if `style == \"plain\"`:]\n   Use the imperative",
                "[Otherwise (the default):]\n   Follow the language",
                "follow only the `[If …]` branches that hold",
            ],
        );
    }
    app.ok("set commit -i style=conventional");
    for text in texts() {
        assert_has(&text, &["[If `style == \"conventional\"` (the default):]", "[Otherwise:]\n   Follow"]);
    }
    assert!(!app.ok("run commit").contains("Follow the language"));
}

#[test]
fn a_branch_that_the_defaults_do_not_take_is_not_filled_from_them() {
    let app = Repo::project();
    let inputs = "{env: {default: dev}, shards: {type: number, default: 0}, team: {default: core}}";
    let body = "<< if env != 'dev' >>\nWarn {{ team }} about {{ env }}; move {{ 100 // shards }}% at once.\n<< endif >>";
    app.local("a", typed("a", inputs, body)).ok("sync --agent claude");
    assert_has(
        &app.read(".claude/skills/a/SKILL.md"),
        &["Warn core about [input: env]; move [input: 100 // shards]% at once."],
    );
    assert_has(&app.ok("run a -i env=prod -i shards=4"), &["Warn core about prod; move 25% at once."]);
}

#[test]
fn loading_a_copy_runs_only_the_shell_lines_of_its_default_branches() {
    let app = Repo::project();
    let body = "<< if apply >>\n!`make deploy` $ARGUMENTS\n<< else >>\n!`make plan`\n<< endif >>";
    app.local("a", typed("a", "{apply: {type: bool, default: false}}", body)).ok("sync --agent claude");
    assert_has(
        &app.read(".claude/skills/a/SKILL.md"),
        &["\n! `make deploy` $ARGUMENTS\n", "\n!`make plan`\n"],
    );
}

#[test]
fn update_shows_a_changed_line_of_any_branch_once() {
    let app = Repo::project();
    let upstream = app.upstream("up", &[]);
    let publish = |verb: &str| {
        let body = format!(
            "<< if who == 'ops' >>\n{verb} hosts of {{{{ who }}}}.\n<< else >>\n{verb} pages.\n<< endif >>"
        );
        upstream.write("a/SKILL.md", typed("a", "{who: {default: users}}", &body)).commit()
    };
    publish("List");
    app.ok("add ../up");
    publish("Drop");
    let report = app.ok("update");
    for line in ["-List hosts", "+Drop hosts", "-List pages.", "+Drop pages."] {
        assert_eq!(report.matches(line).count(), 1, "{report}");
    }
}
