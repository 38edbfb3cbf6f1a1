//! The front matter of a copy that navyk rewrites.

use super::digest;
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

const COPY: &str = ".claude/skills/a/SKILL.md";

/// A project that has imported `a`, whose front matter ends with `metadata`.
fn importing(metadata: &str) -> (Repo, String) {
    let app = Repo::project();
    let text = format!("---\nname: a\ndescription: Old.\n{metadata}---\nFirst.\n\n{{{{ x }}}}\n\nLast.\n");
    app.upstream("up", &[]).write("a/SKILL.md", &text).commit();
    app.ok("add ../up --agent claude");
    (app, text)
}

#[test]
fn an_edit_of_a_copys_metadata_joins_the_keys_that_the_copy_does_not_show() {
    let hidden = "metadata:\n  inputs:\n    x: {default: v}\n";
    let shown = "metadata:\n    title: T\n    inputs:\n        x: {default: v}\n";
    let inline = "metadata: {title: T, inputs: {x: {default: v}}}\n";
    for (metadata, old, new, expected) in [
        (hidden, "name: a\n", "name: a\nmetadata:\n  owner: me\n", "Old.\nmetadata:\n  owner: me\n---"),
        (hidden, "Old.\n", "Old.\nmetadata: {inputs: {y: {}}}\n", "`y`"),
        (shown, "title: T\n", "title: T\n  owner: me\n", "  title: T\n  owner: me\n---"),
        (shown, "title: T\n", "title: T\nlicense: MIT\n", "license: MIT\n"),
        (shown, "metadata:\n  title: T\n", "", "Old.\n---"),
        (inline, "title: T", "title: U", "  title: U\n---"),
    ] {
        let (app, _) = importing(metadata);
        assert_has(&app.read(COPY), &[old]);
        app.write(COPY, app.read(COPY).replace(old, new).replace("Last", "End")).ok("patch a");
        assert_has(&app.read(COPY), &[expected]);
        assert_eq!(app.ok("run a -i x=w"), "First.\n\nw\n\nEnd.\n");
    }
}

#[test]
fn an_edit_of_a_copy_that_an_older_navyk_wrote_is_kept() {
    for is_committed in [false, true] {
        let (app, source) = importing("metadata:\n  inputs: {x: {default: v}}\n");
        let (new, header) = (app.read(COPY), source.split_once("First.").unwrap().0);
        let mut old = format!("{header}{}", &new[new.find("First.").unwrap()..]);
        if is_committed {
            old += "Words that navyk no longer writes.\n";
        }
        assert_has(&app.read(RECORD), &[&digest(&new)]);
        app.write(RECORD, app.read(RECORD).replace(&digest(&new), &digest(&old))).write(COPY, &old);
        if is_committed {
            app.save().write(COPY, old.replace("First", "Start")).save();
        }
        app.write(COPY, old.replace("Old", "New").replace("First", "Start")).ok("patch a");
        assert_eq!(app.read(COPY), new.replace("Old", "New").replace("First", "Start"));
    }
}
