//! The front matter of a copy that navyk rewrites.

use crate::support::*;

#[test]
fn navyks_keys_leave_and_the_rest_is_in_the_validators_yaml() {
    let app = Repo::project();
    let header = "name: a\ndescription: One --- two\n# Why.\nlicense: 'MIT'\nallowed-tools: [Read, Grep]\npaths: []\nargument-hint: [file]\n\
        disable-model-invocation: true\nmetadata: {author: me, inputs: {x: {default: v}}, navyk: {priority: 9}}\n";
    app.local("a", format!("---\n{header}---\n{{{{ x }}}}\n"));
    let foreign = "---\nname: b\ndescription: B.\nmetadata: {inputs: [x]}\n---\nGo.\n";
    app.local("b", foreign)
        .local("c", "---\nname: c\ndescription: C.\nmetadata:\n  navyk: {priority: 9}\n---\nGo.\n");
    app.ok("init --agent claude");
    let expected = "---\nname: a\ndescription: \"One -\\x2d- two\"\nlicense: 'MIT'\nallowed-tools:\n  - Read\n  - Grep\n\
        argument-hint: \"[file]\"\ndisable-model-invocation: true\nmetadata:\n  author: me\n---\nv\n";
    assert_has(&app.read(".claude/skills/a/SKILL.md"), &[expected]);
    assert_eq!(app.json("show .claude/skills/a")["description"], "One --- two");
    assert_eq!(app.read(".claude/skills/b/SKILL.md"), foreign);
    assert_eq!(app.read(".claude/skills/c/SKILL.md"), "---\nname: c\ndescription: C.\n---\nGo.\n");
}

#[test]
fn an_edit_of_such_a_copy_is_kept_and_a_change_of_navyks_keys_is_shown() {
    let app = Repo::project();
    let (up, copy) = (app.upstream("up", &[]), ".claude/skills/a/SKILL.md");
    let text = |priority: u8| {
        format!(
            "---\nname: a\ndescription: Old, (really).\nlicense: MIT\nmetadata:\n  inputs: {{x: {{default: v}}}}\n  navyk: {{priority: {priority}}}\n---\nFirst.\n{{{{ x }}}}\n"
        )
    };
    up.write("a/SKILL.md", text(10)).commit();
    app.ok("init --agent claude");
    app.ok("add ../up");
    app.write(copy, app.read(copy).replace("Old", "New").replace("First", "Start"));
    app.ok("patch a");
    assert_eq!(app.ok("run a -i x=w"), "Start.\nw\n");
    assert_eq!(app.json("show a")["description"], "New, (really).");
    app.ok("patch a --drop");
    up.write("a/SKILL.md", text(99)).commit();
    app.navyk("update").exits(0).prints(&["+  navyk: {priority: 99}"]);
}
