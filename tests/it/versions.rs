//! Ranges of tags, newer tags, and `update --to`.

use crate::support::*;

fn release(upstream: &Repo, name: &str, tag: &str) {
    upstream.write(&format!("skills/{name}/SKILL.md"), skill(name, tag)).commit();
    upstream.git(&["tag", tag]);
}

#[test]
fn a_range_follows_its_highest_tag_and_names_what_lies_beyond() {
    on_each_transport(&["a"], |app, upstream, url| {
        ["v1.2.0", "v1.9.0", "v1.10.0-rc.1"].iter().for_each(|tag| release(upstream, "a", tag));
        app.refuses(&format!("add {url} --version ^3"), 2).says(&["no tag in the range ^3", "v1.9.0"]);
        app.refuses(&format!("add {url} --version latest"), 2);
        app.ok(&format!("add {url} --version ^1.2"));
        assert_eq!(
            (app.ok("run a"), app.read(CONFIG)),
            ("v1.9.0\n".to_owned(), "versions:\n  a: \"^1.2\"\n".to_owned())
        );

        ["v1.10.0", "v2.0.0"].iter().for_each(|tag| release(upstream, "a", tag));
        app.refuses("update --check", 1).prints(&["v1.9.0 -> v1.10.0", "v2.0.0 is newer than v1.10.0"]);
        app.ok("update");
        assert_has(&app.read(AI), &["tag:v1.10.0"]);
        app.ok("lint --strict");
        app.write(CONFIG, "versions: {a: '2'}").refuses("lint --strict", 1).prints(&["not in the range 2"]);
        app.ok("update");
        assert_eq!(app.ok("run a --locked"), "v2.0.0\n");
        app.navyk("update a --to v1.2.0")
            .exits(0)
            .prints(&["-v2.0.0", "+v1.2.0"])
            .says(&["no longer follows the range"]);

        let run = app.refuses("update --check", 0).prints(&["v2.0.0 is newer than v1.2.0"]);
        assert!(!run.err.contains("no source has newer"));
        app.refuses("update a --to nope", 2);
        app.refuses("update --to v2.0.0", 2);
        app.ok("update a --to HEAD");
        assert!(!app.read(AI).contains("ref"));
    });
}

#[test]
fn tags_that_are_named_after_a_skill_are_its_own() {
    let app = Repo::project();
    let upstream = app.upstream("up", &["a", "b", "c"]);
    for (name, tag) in [("a", "a-v1.0.0"), ("b", "b--v1.5.0"), ("c", "c@1.7.0")] {
        release(&upstream, name, tag);
    }
    app.refuses("add ../up --all --version 1", 2).says(&["one skill at a time"]);
    ["a", "b", "c"].iter().for_each(|name| drop(app.ok(&format!("add ../up --skill {name} --version 1"))));
    release(&upstream, "a", "a-v1.1.0");
    app.ok("update");
    assert_eq!(
        ["a", "b", "c"].map(|name| app.ok(&format!("run {name}"))),
        ["a-v1.1.0\n", "b--v1.5.0\n", "c@1.7.0\n"]
    );
    app.ok("remove a b c");
    assert!(!app.read(CONFIG).contains("versions"));
}

#[test]
fn the_base_moves_to_a_ref_and_fleet_says_whom_it_will_not_fit() {
    let base = Repo::project().beside("base");
    base.local("a", typed("a", "{who: {options: [x, y]}}", "{{ who }}\n\n\nOne."))
        .local("b", skill("b", "B."))
        .commit();
    base.git(&["tag", "v1"]);
    let [fine, default, patched] =
        ["fine", "default", "patched"].map(|name| base.beside(&format!("all/{name}")));
    for app in [&fine, &default, &patched] {
        app.ok("init --extends ../../base --ref v1 --agent claude");
    }
    default.ok("set a -i who=y");
    patched.write(".claude/skills/b/SKILL.md", skill("b", "Ours.")).ok("patch b");
    fine.write(CONFIG, fine.read(CONFIG) + "overrides: {b: {enabled: false}}\n").ok("sync");
    default.write(".claude/skills/b/SKILL.md", "Edited.");
    base.local("a", typed("a", "{who: {options: [x]}}", "{{ who }} Two."))
        .local("b", skill("b", "Theirs."))
        .commit();
    base.git(&["tag", "v2"]);

    base.navyk("fleet ../all").exits(0).prints(&["patches b", "opts out of b", "has edited copies of b"]);
    let before = fine.files();
    base.navyk("fleet ../all --against v2")
        .exits(1)
        .prints(&["clashes with upstream"])
        .says(&["will not fit `../all/default` and `../all/patched`"]);
    base.navyk("fleet ../all --against v1").exits(0);
    assert!(base.navyk("fleet ../all --against nope").code != Some(0) && fine.files() == before);

    fine.refuses("update --check", 0).prints(&["the base  v2 is newer than v1"]);
    patched.refuses("update --base --to v2", 1);
    fine.navyk("update --base --to v2").exits(0).prints(&["The base moves: v1 -> v2", "Two."]);
    fine.navyk("update --base --to v1").exits(0).prints(&["+One."]);
    fine.ok(GATE);
}
