//! The manual says what the binary does.

use crate::support::*;

fn page(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap().replace("\r\n", "\n")
}

#[test]
fn the_generated_pages_are_current() {
    let app = Repo::project();
    for (path, line) in
        [("docs/lint-rules.md", "lint --explain"), ("docs/commands.md", "man --format markdown")]
    {
        assert!(app.ok(line) == page(path), "run `cargo run -- {line} > {path}`");
    }
}

/// Whether `actual` is `expected`, in which a line of `…` stands for any lines.
fn fits(expected: &[&str], actual: &[&str]) -> bool {
    match expected.split_first() {
        None => actual.is_empty(),
        Some((&"…", rest)) => (0..=actual.len()).any(|skipped| fits(rest, &actual[skipped..])),
        Some((line, rest)) => actual.first() == Some(line) && fits(rest, &actual[1..]),
    }
}

#[test]
fn the_transcripts_are_real() {
    for path in ["README.md", "docs/getting-started.md", "docs/publishing.md"] {
        let (app, text) = (Repo::project(), page(path));
        let fences = text.split("```console").skip(1).filter_map(|rest| rest.split("\n```").next());
        let steps: Vec<&str> = fences.flat_map(|fence| fence.split("\n$ ").skip(1)).collect();
        assert!(steps.len() > 2, "{path} has no transcript");
        for step in steps {
            let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
            let words = line.split('"').enumerate().flat_map(|(at, part)| {
                if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
            });
            let actual = match &words.collect::<Vec<_>>()[..] {
                ["mkdir", path] => std::fs::create_dir(app.path.join(path)).map(|()| String::new()).unwrap(),
                ["echo", text, ">", path] => {
                    std::fs::write(app.path.join(path), text).map(|()| String::new()).unwrap()
                }
                ["git", arguments @ ..] => app.git(arguments),
                ["navyk", arguments @ ..] => {
                    let run = app.args(arguments);
                    run.out + &run.err
                }
                _ => panic!("{path}: cannot run `{line}`"),
            };
            let [expected, shown] = [expected, &actual]
                .map(|text| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>());
            assert!(fits(&expected, &shown), "{path}: `{line}` prints:\n{actual}");
        }
    }
}

#[test]
fn every_command_has_an_example_and_a_place_in_the_man_page() {
    let (app, reference) = (Repo::project(), page("docs/commands.md"));
    let man = app.ok("man");
    for section in reference.split("\n## ").skip(1) {
        let name = section.lines().next().unwrap();
        assert!(section.contains("\nExample") && man.contains(&format!(".SS \"{name}\"")), "{name}");
    }
}

#[test]
fn a_shell_can_complete_skills_inputs_and_choices() {
    let app = Repo::project();
    app.local("notes", typed("notes", "{who: {options: [users, devs, '$(id)']}, why: {}}", ""));

    let complete = |line: &str| {
        let offered = app.with_env("NAVYK_COMPLETE", "fish").ok(&format!("-- navyk {line}"));
        offered.lines().map(|line| line.split('\t').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(complete("run no"), ["notes"]);
    assert_eq!(complete("run notes -i wh"), ["who=users", "who=devs", "why="]);
    assert_eq!(complete("sync --agent cod"), ["codex", "codebuddy"]);
    assert_eq!(
        [complete("add issue-s"), complete("set notes --unset why"), complete("lint --explain shad")]
            .concat(),
        ["issue-summary", "why", "shadowed"]
    );
}

#[test]
#[cfg(unix)]
fn bash_completes_the_part_of_a_word_after_its_equals_sign() {
    let app = Repo::project();
    app.write("script", app.ok("completions bash"));
    let complete = |line: &str, part: &str| {
        let call =
            r#"source ./script; COMP_LINE=$1 COMP_POINT=${#1}; _navyk "$0" "$2"; echo "${COMPREPLY[*]}""#;
        let output =
            app.program("bash").args(["-c", call, env!("CARGO_BIN_EXE_navyk"), line, part]).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(complete("navyk run comm", "comm"), "commit\n");
    assert_eq!(complete("navyk run commit -i style=c", "c"), "conventional\n");
    assert_has(&complete("navyk run commit -i style=", ""), &["conventional plain"]);
    assert_has(&complete("navyk run commit -i ", ""), &["style=conventional"]);
}
