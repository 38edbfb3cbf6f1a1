//! `run`, `show`, `init` and `new`: inputs, the prompt's layout and exit codes.

use serde_json::json;

use crate::support::*;

const INPUTS: &str = "{version: {required: true, description: The version}, audience: {options: [users, developers], default: users}, \
    breaking: {type: bool}, count: {type: number}, labels: {type: list}}";

fn project() -> Repo {
    let app = Repo::project();
    app.local("notes", typed("notes", INPUTS, "Notes for << version >>, to {{ audience }}.\n<< if breaking >>\nLead with upgrades.\n<< endif >>"));
    app
}

#[test]
fn the_prompt_has_its_sections_in_order() {
    let app = project();
    app.write(".sourcecraft/skills/notes/style.md", "x");
    app.write(AI, "skills:\n- source: {name: notes}\n  settings:\n    instructions: Mention {{ count }} fixes.\n    inputs: {count: 007}\n");
    let prompt = app.ok("run notes 1.10 -i breaking=yes -i labels=a,b -i labels=c --task Go");
    insta::assert_snapshot!(prompt.replace(&slashed(&app.path), "APP"), @r"
    Notes for 1.10, to users.
    Lead with upgrades.

    ## Inputs

    - labels: a, b, c

    ## Repository instructions

    Mention 007 fixes.

    ## Skill files

    Relative paths in this skill start from its folder: APP/.sourcecraft/skills/notes

    ## Task

    Go
    ");
}

#[test]
fn json_has_typed_values() {
    let app = project();
    let run = app.json("run notes v2 -i count=1.5 -i labels=a -i audience=DEVELOPERS");
    assert_eq!(
        run["inputs"],
        json!({"version": "v2", "audience": "developers", "breaking": false, "count": 1.5, "labels": ["a"]})
    );
    assert_eq!((&run["name"], &run["origin"]), (&json!("notes"), &json!("local")));
    assert!(std::path::Path::new(run["dir"].as_str().unwrap()).join("SKILL.md").is_file());
}

#[test]
fn a_bare_word_sets_a_choice_only_if_no_free_text_follows() {
    let app = project();
    for (words, audience, task) in [
        ("developers", "developers", ""),
        ("DEVELOPERS", "developers", ""),
        ("developers are confused", "users", "\n## Task\n\ndevelopers are confused\n"),
        ("Developers users", "users", "\n## Task\n\nDevelopers users\n"),
        ("thank developers", "users", "\n## Task\n\nthank developers\n"),
    ] {
        let expected = format!("Notes for v2, to {audience}.\n{task}");
        assert_eq!(app.ok(&format!("run notes v2 {words}")), expected);
        assert_eq!(app.args(&["run", &format!("~notes v2 {words}")]).out, expected);
    }
    assert_eq!(
        app.ok("run notes v2 developers --task Go"),
        "Notes for v2, to developers.\n\n## Task\n\nGo\n"
    );
    assert_eq!(
        app.args(&["run", "~notes v2 developers\nare confused"]).out,
        "Notes for v2, to users.\n\n## Task\n\ndevelopers\n\nare confused\n"
    );
    app.local("two", typed("two", "{a: {options: [x, Y]}, b: {options: [y, z]}}", "{{ a }}-{{ b }}"));
    assert_eq!([app.ok("run two Z X"), app.ok("run two y")], ["x-z\n", "-y\n"]);
}

#[test]
fn the_command_line_beats_ai_yaml_which_beats_the_skill() {
    let app = project();
    app.write(
        AI,
        "skills:\n- source: {name: notes}\n  settings: {inputs: {version: 1.10, audience: developers}}\n",
    );
    assert_eq!(app.ok("run notes"), "Notes for 1.10, to developers.\n");
    assert_eq!(app.ok("run notes v3 -i audience=users"), "Notes for v3, to users.\n");
    app.navyk("show notes").prints(&["default \"1.10\" from .sourcecraft/ai.yaml:3"]);
}

#[test]
fn one_error_lists_every_missing_or_wrong_input() {
    insta::assert_snapshot!(project().refuses("run notes -i audience=devs -i count=many -i braking=1", 2).err, @r#"
    error: `notes` has missing or wrong inputs
      there is no input `braking`; did you mean `breaking`?
      `audience` cannot be "devs": expected `users` or `developers`; did you mean `developers`?
      `count` cannot be "many": expected a number
      missing `version` (string; required): The version
      = help: add `-i version=VALUE`
    "#);
}

#[test]
fn a_bad_default_is_the_files_fault() {
    let app = project();
    app.write(AI, "skills:\n- source: {name: notes}\n  settings:\n    inputs:\n      audience: devs\n");
    insta::assert_snapshot!(app.refuses("run notes v1", 1).err, @r#"
    error[invalid-input]: `audience` cannot be "devs"
     --> .sourcecraft/ai.yaml:5:17
      |
    5 |       audience: devs
      |                 ^^^^ expected `users` or `developers`
      |
      = help: did you mean `developers`?

    error: `notes` has missing or wrong inputs
    "#);
    app.write(AI, "skills:\n- source: {name: notes}\n  settings: {inputs: {other: x}}\n");
    app.navyk("run notes v1").exits(0).says(&["warning[undeclared-input]"]);
}

#[test]
fn values_come_from_files_and_stdin() {
    let app = project();
    app.write("v.txt", "\u{feff}v9\r\n");
    let run = app
        .piped(&["run", "notes", "--input-file", "version=v.txt", "--task", "-"], "line 1\n{{ version }}\n");
    assert_eq!(run.exits(0).out, "Notes for v9, to users.\n\n## Task\n\nline 1\n{{ version }}\n");
    app.refuses("run notes - --task -", 2).says(&["only once"]);
    app.refuses("run notes --input-file version=none.txt", 2).says(&["cannot read none.txt"]);
}

#[test]
fn an_unknown_skill_gets_a_suggestion() {
    let app = project();
    app.refuses("run noets", 2).says(&["did you mean `notes`?"]);
    app.refuses("run issue-summary", 2).says(&["navyk add issue-summary"]);
}

#[test]
fn the_project_is_found_from_below_and_with_c() {
    let app = project();
    app.write("a/b/file", "").write("nested/.sourcecraft/skills/notes/SKILL.md", "Inner.\n");
    assert_eq!(app.ok("-C a/b run notes v1"), "Notes for v1, to users.\n");
    assert_eq!(app.ok("-C nested run notes"), "Inner.\n");
    app.beside("app/other").refuses("run notes", 2);
}

#[test]
fn init_and_new_never_overwrite() {
    let app = Repo::project();
    app.ok("init");
    app.ok("new deploy --triggers");
    assert_has(&app.ok("run deploy -i target=src"), &["Work on src"]);
    app.write(AI, "skills: []\n").write(".sourcecraft/skills/flat.md", "# flat\n");
    app.refuses("init", 0);
    app.refuses("new deploy", 1).says(&["already exists"]);
    app.refuses("new flat", 1);
    app.refuses("new ../up", 2);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let app = Repo::project();
    app.local("big", "word ".repeat(200_000));
    let mut child = app.command(&["run", "big"]).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn new_does_not_turn_a_group_into_a_skill() {
    let app = Repo::project();
    app.local("group/member", skill("member", "")).refuses("new group", 1).says(&["would hide `member`"]);
}
