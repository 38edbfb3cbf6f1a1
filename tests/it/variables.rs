//! The variables for a skill's folder and for the task.

use serde_json::{Value, json};

use crate::support::*;

const FOLDERS: &str = "${CLAUDE_SKILL_DIR}/a $CLAUDE_SKILL_DIR/b {baseDir}/c";

fn filled(app: &Repo, name: &str) -> String {
    let folder = dunce::canonicalize(app.path.join(".sourcecraft/skills").join(name)).unwrap();
    format!("{0}/a {0}/b {0}/c", slashed(&folder))
}

#[test]
fn the_folder_is_filled_in_for_run_the_hook_and_a_system_prompt() {
    let app = Repo::project();
    let others = "$CLAUDE_SKILL_DIRS ${baseDir} {{baseDir}}";
    app.local("s", skill("s", &format!("{FOLDERS} {others}")));
    let expected = format!("{} {others}\n", filled(&app, "s"));
    assert_eq!(app.ok("run s"), expected);
    assert_has(&app.ok("prompt --skills s --full"), &[&filled(&app, "s")]);

    let listed = app.ok("prompt --skills s");
    let location = listed.split("<location>").nth(1).unwrap().split("</location>").next().unwrap();
    assert_eq!(app.read(location.trim()), expected);

    let answer = app.piped(&["hook"], json!({"prompt": "~s"}).to_string()).exits(0).out;
    let answer: Value = serde_json::from_str(&answer).unwrap();
    assert_has(answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap(), &[&expected]);

    app.write(".sourcecraft/skills/lone.md", skill("lone", FOLDERS));
    assert_eq!(app.ok("run lone"), format!("{FOLDERS}\n"));
}

#[test]
fn a_copy_leaves_the_folder_to_the_agent_and_leads_on_to_a_steps() {
    let app = Repo::project();
    let header = "name: s\ndescription: d\nmetadata: {navyk: {composition: {chain: [{skill: step}]}}}";
    app.local("s", format!("---\n{header}\n---\n{FOLDERS} $ARGUMENTS\n"))
        .local("step", skill("step", FOLDERS));
    app.ok("init --agent claude");
    app.ok("sync");
    let step = "${CLAUDE_SKILL_DIR}/../step/a $CLAUDE_SKILL_DIR/../step/b {baseDir}/../step/c";
    assert_eq!(
        app.read(".claude/skills/s/SKILL.md"),
        format!("---\nname: s\ndescription: d\n---\n{FOLDERS} $ARGUMENTS\n\n## Step 1: step\n\n{step}\n")
    );
    assert_eq!(app.read(".claude/skills/step/SKILL.md"), skill("step", FOLDERS));
    assert_has(&app.ok("run s"), &[&filled(&app, "s"), &filled(&app, "step")]);
}

#[test]
fn a_task_fills_its_variable_and_no_value_is_searched_for_one() {
    let app = Repo::project();
    let body = "Fix $ARGUMENTS, {{ v }}. $ARGUMENTS[0] $ARGUMENTS_X";
    app.local("s", typed("s", "{v: {default: '$ARGUMENTS {baseDir}'}}", body));
    let rest = "$ARGUMENTS {baseDir}. $ARGUMENTS[0] $ARGUMENTS_X\n";
    assert_eq!(app.ok("run s"), format!("Fix $ARGUMENTS, {rest}"));
    assert_eq!(app.ok("run s {baseDir} $ARGUMENTS"), format!("Fix {{baseDir}} $ARGUMENTS, {rest}"));

    app.local("s", typed("s", "{b: {type: bool}}", "Go.<< if b >> $ARGUMENTS<< endif >>"));
    assert_eq!(app.ok("run s now"), "Go.\n\n## Task\n\nnow\n");
}

#[test]
fn a_task_that_is_repeated_past_the_limit_is_refused() {
    let app = Repo::project();
    app.local("s", skill("s", &"$ARGUMENTS ".repeat(100_000)));
    app.piped(&["run", "s", "--task", "-"], "x".repeat(1 << 20)).exits(1).says(&["over the limit of 16 MiB"]);
}
