//! `remove` and `set`, and the care that they take of ai.yaml.

use crate::support::*;

const COMMENTED: &str = "# Наши навыки\nskills:\n\n  # why\n  - source: {name: review}   # kept\n    settings:\n      instructions: >\n        Folded\n        text.\n\n# the end";

#[test]
fn add_then_remove_gives_everything_back() {
    on_each_transport(&["a", "b"], |app, _, url| {
        let utf16: Vec<u8> =
            format!("\u{feff}{COMMENTED}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            COMMENTED.to_owned(),
            format!("\u{feff}{}\r\n", COMMENTED.replace('\n', "\r\n")),
            COMMENTED.replacen('\n', "\r\n", 3),
            "# only\n".to_owned(),
            "# only".to_owned(),
            String::new(),
        ];
        app.write(CONFIG, "agents: [claude, codex]\n");
        for original in texts.map(String::into_bytes).into_iter().chain([utf16]) {
            app.write(AI, original).ok("sync");
            let before = app.files();
            app.ok(&format!("add {url} --all"));
            assert!(app.has(".agents/skills/b/SKILL.md") && app.has(LOCK));
            app.ok("remove b a");
            assert!(app.files() == before && !app.has(".agents/skills/b"));
        }
    });
}

#[test]
fn new_lines_get_the_files_line_ends() {
    let app = Repo::project();
    app.write(AI, "skills:\r\n").ok("add review");
    assert_eq!(app.read(AI), "skills:\r\n  - source:\r\n      name: review\r\n");
}

#[test]
fn set_checks_values_and_writes_them_as_strings() {
    let app = Repo::project();
    app.local(
        "s",
        typed(
            "s",
            "{on: {type: bool}, n: {type: number}, who: {options: [Users]}}",
            "{{ on }} {{ n }} {{ who }}",
        ),
    );
    app.refuses("set s -i n=many -i nope=1", 2).says(&["expected a number", "no input `nope`"]);
    app.args(&["set", "s", "--instructions", "<< if on >>"]).exits(2).says(&["never closed"]);
    assert!(!app.has(AI));
    app.args(&[
        "set",
        "s",
        "-i",
        "on=yes",
        "-i",
        "n=1.10",
        "-i",
        "who=users",
        "--instructions",
        "One: #1\n\nTwo",
    ])
    .exits(0);
    insta::assert_snapshot!(app.read(AI), @r#"
    skills:
      - source:
          name: s
        settings:
          instructions: |-
            One: #1

            Two
          inputs:
            "n": "1.10"
            'on': "true"
            who: Users
    "#);
    assert_has(&app.ok("run s"), &["true 1.10 Users", "One: #1\n\nTwo"]);
    app.refuses("set s --unset nope", 2);
    app.ok("set s --unset on --unset n --unset who --unset instructions");
    assert_eq!(app.read(AI), "skills:\n  - source:\n      name: s\n");
}

#[test]
fn set_keeps_comments_and_ends_with_a_sync() {
    let app = Repo::project();
    app.write(AI, COMMENTED).write(CONFIG, "agents: [pi]").ok("set review -i focus=locks");
    assert_has(&app.read(".agents/skills/review/SKILL.md"), &["locks", "Folded text."]);
    app.ok("set review --unset focus");
    assert_eq!(app.read(AI), COMMENTED);
}

#[test]
fn remove_explains_what_it_cannot_remove_and_needs_no_host() {
    let app = Repo::project();
    app.local("mine", "Mine.").write(AI, "skills:\n- source: {repo: ../gone, path: x}\n");
    app.refuses("remove x mine", 2).says(&["delete .sourcecraft/skills/mine"]);
    app.refuses("remove review", 2).says(&["navyk disable review"]);
    app.ok("remove x");
    assert_eq!(app.read(AI), "skills:\n");
}

#[test]
fn set_shows_the_instructions_that_it_replaces() {
    let app = Repo::project();
    assert!(!app.navyk("set review --instructions First.").exits(0).err.contains("Replaced"));
    app.navyk("set review --instructions Second.").exits(0).says(&["Replaced", "First."]);
    assert_eq!(app.json("set review --unset instructions")["replaced_instructions"], "Second.");
    assert_has(&app.ok("set --help"), &["in place of any saved before"]);
}

#[test]
fn many_entries_go_in_one_edit_whatever_their_layout() {
    let names: Vec<String> = (0..40).map(|number| format!("s{number}")).collect();
    let entry = |name: &String| format!("{{source: {{name: {name}}}}}");
    let block =
        |names: &[String]| names.iter().map(|name| format!("- {}\n", entry(name))).collect::<String>();
    let flow = |names: &[String]| format!("[{}]\n", names.iter().map(entry).collect::<Vec<_>>().join(", "));
    let kept = [&names[..5], &names[35..]].concat();
    for (all, rest) in [(block(&names), block(&kept)), (flow(&names), flow(&kept))] {
        let app = Repo::project();
        for name in &names {
            app.local(name, "Text.");
        }
        let start = if all.starts_with('-') { "skills:\n" } else { "skills: " };
        app.write(AI, format!("{start}{all}")).ok(&format!("remove {}", names[5..35].join(" ")));
        assert_eq!(app.read(AI), format!("{start}{rest}"));
    }
}

#[test]
fn run_says_why_the_settings_of_a_hidden_import_do_not_apply() {
    let app = Repo::project();
    app.local("a", skill("a", "A.")).commit();
    app.write(
        AI,
        "skills:\n- source: {repo: ., path: .sourcecraft/skills/a}\n  settings: {instructions: More.}\n",
    );
    app.navyk("run a").exits(0).says(&["these settings do not apply", "source: {name: a}"]);
}
