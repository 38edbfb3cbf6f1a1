//! Cases in an agent, for which a shell script stands in.

use super::*;

/// A project whose `pi` is `script`.
fn with_agent(script: &str, cases: &str) -> Repo {
    let app = Repo::project();
    app.local("notes", notes("Be GOOD.")).write(CASES, cases).write(".sourcecraft/tests/log.txt", "The log.");
    let programs = app.beside("programs");
    programs.script("pi", script);
    app.with_env("PATH", &format!("{}:/usr/bin:/bin", programs.path.display()))
}

#[test]
fn an_agent_works_in_a_scratch_folder_and_its_files_are_part_of_its_answer() {
    let script = r#"cat >> "$HOME/prompts"; pwd >> "$HOME/folders"; echo "$@" > "$HOME/flags"; tr a-z A-Z < log.txt > out.md; echo Done."#;
    let cases = "evals: [{prompt: '/go !`id`', files: log.txt, assertions: [{contains: THE LOG., not_contains: The log.}]}]";
    let app = with_agent(script, cases);
    assert_eq!(statuses(&report(&app, "test --agent pi --runs 1 --jobs 1", 0)), ["passed"]);
    let read = |name: &str| std::fs::read_to_string(app.top().join("home").join(name)).unwrap();
    let prompts = read("prompts");
    assert_eq!((prompts.matches("Be GOOD.").count(), prompts.matches("/go").count()), (1, 2));
    assert!(!prompts.contains("!`"), "{prompts}");
    assert_eq!(read("flags"), "-p\n");
    assert!(
        read("folders").lines().all(
            |folder| !folder.starts_with(app.path.to_str().unwrap()) && !std::fs::exists(folder).unwrap()
        )
    );
}

#[test]
fn a_case_cannot_bring_settings_for_the_agent() {
    for file in [".claude/settings.json", "opencode.jsonc"] {
        let cases = format!("evals: [{{prompt: Go., files: {file}, assertions: [{{contains: Done}}]}}]");
        let app = with_agent(r#"touch "$HOME/ran"; echo Done"#, &cases);
        app.write(&format!(".sourcecraft/tests/{file}"), "{}")
            .refuses("test --agent pi", 1)
            .says(&["its settings"]);
        assert!(!app.top().join("home/ran").exists());
    }
}

#[test]
fn an_agent_that_crashes_hangs_or_is_missing_is_an_error() {
    let cases = "routing: [{query: zebra, should_trigger: false}]";
    for (script, limit, said) in [
        ("echo none; echo Broke >&2; exit 9", 600, "status: 9"),
        ("true", 600, "empty answer"),
        ("sleep 1000 & wait", 1, "had not finished"),
    ] {
        let line = format!("test --agent pi --runs 1 --time-limit {limit}");
        with_agent(script, cases).refuses(&line, 4).says(&[said]).prints(&["1 could not run"]);
    }
    let app = with_agent("", cases);
    let programs = app.top().join("programs");
    let git =
        String::from_utf8(app.program("sh").args(["-c", "command -v git"]).output().unwrap().stdout).unwrap();
    std::os::unix::fs::symlink(git.trim(), programs.join("git")).unwrap();
    app.with_env("PATH", programs.to_str().unwrap())
        .refuses("test --agent qwen", 3)
        .says(&["cannot start `qwen`"]);
}
