//! `lint`: a failing and a passing case of every rule, its corrections and its formats.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

const S: &str = ".sourcecraft/skills/s/SKILL.md";

/// Each problem as `rule path:line:column`.
fn problems(app: &Repo, flags: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(&app.navyk(&format!("lint --format json {flags}")).out).unwrap();
    let brief = |found: &Value| {
        format!("{} {}:{}:{}", found["rule"], found["path"], found["line"], found["column"]).replace('"', "")
    };
    report["diagnostics"].as_array().unwrap().iter().map(brief).collect()
}

/// A rule, a file, and a content of that file which breaks the rule and one which does not.
fn cases() -> Vec<(&'static str, &'static str, String, String)> {
    let head = |lines: &str| format!("---\n{lines}\n---\nText.\n");
    let keys = |lines: &str| head(&format!("name: s\ndescription: D.\n{lines}"));
    let body = |text: &str| skill("s", text);
    let input = |spec: &str, text: &str| typed("s", &format!("{{who: {spec}}}"), text);
    let source = |source: &str| format!("skills:\n- source: {source}\n");
    let default = |pair: &str| source(&format!("{{name: typed}}\n  settings: {{inputs: {{{pair}}}}}"));
    let chain =
        |to: &str| keys(&format!("metadata: {{navyk: {{composition: {{chain: [{{skill: {to}}}]}}}}}}"));
    let own = |text: &str| text.to_owned();
    let token = ["ghp", "R8kLq2Zw7Nv4Tb9Xc3Hm6Jp1Ys5Gd0FaUe8W"].join("_");
    vec![
        (
            "unavailable",
            AI,
            source("{repo: ../none, path: skills/a}"),
            source("{repo: ../up, path: skills/a}"),
        ),
        ("invalid-encoding", S, body("a\0b"), body("я")),
        (
            "too-large",
            S,
            keys(&format!("metadata: {}{}", "[".repeat(64), "]".repeat(64))),
            keys("metadata: {a: [[b]]}"),
        ),
        ("unsafe-path", AI, source("{path: ../up/skills/a}"), source("{path: .sourcecraft/skills/typed}")),
        (
            "invalid-yaml",
            S,
            head("name: s\ndescription: Use when: asked"),
            head("name: s\ndescription: 'Use when: asked'"),
        ),
        ("duplicate-key", CONFIG, own("budget: 1\nbudget: 2"), own("budget: 1")),
        (
            "unknown-key",
            CONFIG,
            own("overrides: {review: {priorty: 1}}"),
            own("overrides: {review: {priority: 1}}"),
        ),
        ("invalid-value", CONFIG, own("agents: [cladue]"), own("agents: [claude]")),
        ("invalid-source", AI, source("{name: typed, path: x}"), source("{name: typed}")),
        (
            "duplicate-entry",
            AI,
            source("{name: typed}\n- source: {name: typed}"),
            source("{name: typed}\n- source: {name: review}"),
        ),
        (
            "unknown-ref",
            AI,
            source("{repo: ../up, path: skills/a, ref: nope}"),
            source("{repo: ../up, path: skills/a, ref: main}"),
        ),
        (
            "unknown-skill",
            CONFIG,
            own("routes: {r: {steps: [test, nope]}}"),
            own("routes: {r: {steps: [test, go-test]}}"),
        ),
        (
            "unknown-skill",
            CONFIG,
            own("overrides: {nope: {enabled: false}}"),
            own("overrides: {typed: {enabled: false}}"),
        ),
        ("unknown-skill", S, chain("nope"), chain("review")),
        ("duplicate-name", ".sourcecraft/skills/typed.md", own("# typed"), own("No skill.")),
        ("cycle", S, chain("s"), chain("typed")),
        (
            "unknown-skill",
            AI,
            source("{repo: ../up, path: skills/none}"),
            source("{repo: ../up, path: skills/a}"),
        ),
        ("ignored-file", AI, source("{path: notes.md}"), source("{path: .sourcecraft/skills/typed}")),
        ("untrusted-source", AI, source("{repo: /, path: a}"), source("{repo: ../up, path: skills/a}")),
        ("merge-conflict", CONFIG, own("<<<<<<< a\nbudget: 1\n=======\n>>>>>>> b\n"), own("# <<<<<<< a\n")),
        (
            "ignored-settings",
            AI,
            source("{repo: ../up, path: typed}\n  settings: {instructions: More.}"),
            source("{name: typed}\n  settings: {instructions: More.}"),
        ),
        ("unusable", AI, source("{repo: ../up, path: odd}"), source("{repo: ../up, path: skills/a}")),
        (
            "source-not-allowed",
            CONFIG,
            own("allow: [acme]\nextends: {repo: ../up}"),
            own("allow: [../up]\nextends: {repo: ../up}"),
        ),
        ("invalid-lock", LOCK, own("version: 1\nskills: [{name: a}]"), own("version: 1\nskills: []")),
        (
            "stale-lock",
            AI,
            source("{repo: ../up, path: skills/a}"),
            source("{repo: examples/skills, path: .sourcecraft/skills/repo-summary}"),
        ),
        ("shadowed", ".sourcecraft/skills/review.md", own("# review"), own("No skill.")),
        ("undeclared-input", AI, default("whom: a"), default("who: a")),
        (
            "undeclared-input",
            CONFIG,
            own("routes: {r: {skill: typed, inputs: {x: a}}}"),
            own("routes: {r: {skill: typed, inputs: {who: a}}}"),
        ),
        ("invalid-input", AI, default("who: c"), default("who: B")),
        (
            "invalid-input",
            S,
            input("{type: number, default: x}", "{{ who }}"),
            input("{type: number, default: 1}", "{{ who }}"),
        ),
        ("unknown-type", S, input("{type: int}", "{{ who }}"), input("{type: 'boolean?'}", "{{ who }}")),
        (
            "missing-options",
            S,
            input("{type: choice}", "{{ who }}"),
            input("{type: choice, options: [a]}", "{{ who }}"),
        ),
        ("invalid-tag", S, input("{}", "<< if who >>"), input("{}", "<< if who >><< endif >>")),
        ("invalid-tag", S, input("{}", "{{ who | uper }}"), input("{}", "{{ who | upper }}")),
        ("invalid-name", S, head("name: S--\ndescription: D."), head("name: навык-1\ndescription: D.")),
        ("missing-front-matter", S, own("# s"), body("")),
        ("missing-name", S, head("description: D."), body("")),
        ("name-mismatch", S, skill("t", ""), body("")),
        ("missing-description", S, head("name: s\ndescription: {ru: Да, en: Yes}"), body("")),
        (
            "long-description",
            S,
            head(&format!("description: {}", "я".repeat(1025))),
            head(&format!("description: {}", "я".repeat(1024))),
        ),
        (
            "invalid-compatibility",
            S,
            keys(&format!("compatibility: {}", "c".repeat(501))),
            keys("compatibility: Needs git"),
        ),
        ("misspelled-key", S, keys("alowed-tools: Read"), keys("allowed-tools: [Read]\nauthor: x")),
        ("misspelled-key", S, keys("modle: x"), keys("mode: strict\ncontent: x")),
        ("cut-description", S, head("description: Fixes #12"), head("description: Fixes C#  # why")),
        ("extra-key", S, keys("author: x"), keys("argument-hint: x")),
        ("ignored-inputs", S, keys("inputs: {a: {type: bool}}"), keys("metadata: {inputs: [a, b]}")),
        (
            "invalid-pattern",
            S,
            keys("metadata: {navyk: {triggers: [{pattern: 'c('}]}}"),
            keys("metadata: {navyk: {triggers: [{pattern: 'c\\('}]}}"),
        ),
        (
            "unknown-option",
            S,
            input("{options: [a]}", "{{ who in ['a', 'b'] }}"),
            input("{options: [a]}", "{{ who == 'a' or who | upper == 'A' }}"),
        ),
        ("unused-input", S, input("{}", "Text."), input("{}", "<< if who >>x<< endif >>")),
        (
            "unknown-tag",
            S,
            input("{}", "{{ who }} {{ whom }}"),
            input("{}", "{{ who }} ${{ x }} `{{ x }}`\n```jinja\n{{ whom }}\n```\ncat <<EOF >> f"),
        ),
        (
            "wrong-placeholder",
            S,
            input("{}", "Hi {who}, {% if who %}"),
            input("{}", "{{ who }} ${who} /users/{who} \\textbf{who}\n```\n{who} {% if who %}\n```"),
        ),
        (
            "broken-link",
            S,
            body("[a](docs/a.md#top)"),
            body("[a](SKILL.md) [b](https://x.test/a.md) [c](#top) [d](url) `[e](e.md)`"),
        ),
        ("long-body", S, body(&"x".repeat(20_004)), body(&"x".repeat(20_000))),
        ("missing-file", S, body("Run `scripts/a.py`."), body("Create `scripts/a.py`.")),
        ("missing-include", S, body("<< include 'a.md' >>"), body("<< include 'notes.txt' >>")),
        ("home-path", S, body("/home/maria/a"), body("/home/user/a")),
        ("byte-order-mark", S, format!("\u{feff}{}", body("")), body("")),
        ("unquoted-hint", S, keys("argument-hint: [a]"), keys("argument-hint: '[a]'")),
        (
            "over-budget",
            S,
            keys("metadata: {navyk: {constraints: {max_budget: 4}}}"),
            keys("metadata: {navyk: {constraints: {max_budget: 5}}}"),
        ),
        (
            "hidden-character",
            S,
            body("a\u{200d}b"),
            body(
                "👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 می\u{200c}خواهم 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
            ),
        ),
        ("secret", S, body(&token), body(&format!("ghp_{} task-{}", "x".repeat(36), &token[4..]))),
        ("shell-line", S, body("Status: !`git status`"), body("Use `println!` or `dbg!` here.")),
        (
            "invalid-case",
            ".sourcecraft/tests/review.yaml",
            own("evals: [{prompt: Go., files: none.txt, assertions: Short.}]"),
            own("evals: [{prompt: Go., assertions: Short.}]"),
        ),
        ("stray-file", ".sourcecraft/skills/x.md", own("Text."), own("# x")),
        (
            "incomplete-import",
            AI,
            source("{repo: ../up, path: skills/gap}"),
            source("{repo: ../up, path: skills/a}"),
        ),
        ("self-import", AI, source("{repo: ., path: x}"), source("{repo: ../up, path: skills/a}")),
        ("unchecked-import", AI, source("{repo: ../none, path: a}"), source("{name: typed}")),
        ("nonportable-tag", S, input("{}", "<< who >>"), input("{}", "{{ who }}")),
        ("nonportable-input", S, input("{type: list}", "{{ who }}"), input("{type: bool}", "{{ who }}")),
        ("nonportable-source", AI, source("{name: go-test}"), source("{name: issue-summary}")),
        ("single-file-skill", ".sourcecraft/skills/x.md", own("# x"), own("No skill.")),
        ("unquoted-input", AI, default("who: no"), default("who: 'no'")),
    ]
}

/// These need a pin that stays, so they are in patches.rs.
const TESTED_WITH_PATCHES: [&str; 3] = ["invalid-patch", "patch-conflict", "nonportable-patch"];

#[test]
fn each_rule_has_a_failing_and_a_passing_case() {
    let app = Repo::project();
    let upstream = app.upstream("up", &["a"]);
    upstream.write("skills/gap/SKILL.md", skill("gap", "[Rules](../../none.md)"));
    upstream.write(AI, "skills:\n").write("odd", "nowhere").commit();
    let target = upstream.git(&["rev-parse", "HEAD:odd"]);
    upstream.git(&["update-index", "--cacheinfo", "120000", &target, "odd"]);
    upstream.git(&["commit", "-qm", "a link to nothing"]);
    let unlisted = upstream.git(&["commit-tree", "-m", "fork", "HEAD^{tree}"]);
    let by_id = |id: &str| format!("skills:\n- source: {{repo: ../up, path: skills/a, ref: '{id}'}}\n");
    let mut cases = cases();
    cases.push(("unlisted-commit", AI, by_id(&unlisted), by_id(&upstream.git(&["rev-parse", "HEAD~"]))));
    let covered: BTreeSet<_> =
        cases.iter().map(|case| case.0).chain(["lower-case-file"]).chain(TESTED_WITH_PATCHES).collect();
    app.write(".sourcecraft/skills/low/skill.md", skill("low", "Low."));
    assert_eq!(problems(&app, ""), ["lower-case-file .sourcecraft/skills/low/skill.md:1:1"]);
    app.delete(".sourcecraft/skills/low");
    app.write(".gitignore", "notes.md\n").write("notes.md", "# notes").write("notes.txt", "");
    app.local("typed", typed("typed", "{who: {options: [a, b]}}", "{{ who }}"));
    assert_eq!(problems(&app, ""), [""; 0]);
    for (rule, path, failing, passing) in cases {
        let flags = if rule == "unchecked-import" { "--offline" } else { "" };
        let fires = |text: &str| {
            problems(app.write(path, text), flags).iter().any(|found| found.starts_with(&format!("{rule} ")))
        };
        assert!(fires(&failing), "{rule} misses:\n{failing}");
        assert!(!fires(&passing), "{rule} fires on:\n{passing}");
        app.delete(path.strip_suffix("/SKILL.md").unwrap_or(path));
    }

    assert_eq!(covered, navyk::Rule::ALL.iter().map(|rule| rule.id()).collect());
}

#[test]
fn one_files_problems_all_appear_with_columns_in_characters() {
    let app = Repo::project();
    app.local("s", "---\nname: Навык\ndescription: 中文: да\nmetadata:\n  inputs: {язык: {type: strng}, 名字: {}}\n---\n中文 {язык} я\u{200b} [文](нет.md)\n");
    app.write(AI, "skills:\n- {source: {name: обзор}}\n- {source: {name: review}, settings: {inputs: {фокус: 中}}}\n- {sorce: 1}\n");
    insta::assert_snapshot!(problems(&app, "").join("\n").replace(".sourcecraft/", ""), @r"
    unknown-skill ai.yaml:2:19
    nonportable-source ai.yaml:3:19
    undeclared-input ai.yaml:3:48
    unknown-key ai.yaml:4:4
    invalid-name skills/s/SKILL.md:2:7
    name-mismatch skills/s/SKILL.md:2:7
    invalid-yaml skills/s/SKILL.md:3:14
    unknown-type skills/s/SKILL.md:5:25
    unused-input skills/s/SKILL.md:5:33
    wrong-placeholder skills/s/SKILL.md:7:4
    hidden-character skills/s/SKILL.md:7:12
    broken-link skills/s/SKILL.md:7:14
    ");
}

#[test]
fn warnings_fail_only_when_strict_and_severities_can_be_set() {
    let app = Repo::project();
    app.local("s", "---\nname: s\ndescription: D.\nauthor: x\n---\n[a](a.md)\n");
    let run =
        app.refuses("lint", 0).prints(&["warning[broken-link]"]).says(&["1 warning, 1 note (see --notes)"]);
    assert!(!run.out.contains("extra-key"));
    app.refuses("lint --notes --strict", 1).prints(&["note[extra-key]"]);
    app.write(CONFIG, "lint: {broken-link: off}").refuses("lint --strict", 0);
    app.write(CONFIG, "lint: {extra-key: error}").refuses("lint", 1);
    app.write(CONFIG, "").write(AI, "skills:\n- source: {repo: ../none, path: x}\n").refuses("lint", 3);
    app.refuses("lint --offline", 0).says(&["Unchecked", "x in ../none"]);
}

#[test]
fn fix_keeps_comments_and_a_second_run_changes_nothing() {
    let app = Repo::project();
    let text = "---\r\nname: s  # mine\r\ndescription: Use when: asked\r\nalowed-tools: Read\r\nmetadata:\r\n  inputs: {who: {requird: true}}\r\n---\r\nHi {who}.\r\n";
    app.local("s", text)
        .write(AI, "# top\nskils:\n- source: {nmae: s}  # why\n  setings: {inputs: {who: 007}}\n");
    app.refuses("lint --fix --locked", 1);
    app.navyk("lint --fix --strict").exits(0).says(&["8 fixed"]);
    assert_eq!(
        app.read(AI),
        "# top\nskills:\n- source: {name: s}  # why\n  settings: {inputs: {who: \"007\"}}\n"
    );
    let fixed = text
        .replace("Use when: asked", "\"Use when: asked\"")
        .replace("alowed", "allowed")
        .replace("requird", "required")
        .replace("{who}.", "{{ who }}.");
    assert_eq!(app.read(S), fixed);
    app.refuses("lint --fix", 0);
}

#[test]
fn any_files_and_folders_can_be_checked() {
    let app = Repo::project();
    app.write("pack/a/SKILL.md", "A.")
        .write("pack/b/SKILL.md", skill("b", "B."))
        .write("draft/ai.yaml", "skills: 1")
        .local("s", "S.");
    let broken = ["missing-front-matter pack/a/SKILL.md:1:1"];
    for paths in ["pack", "pack/a pack/b", "pack/a/SKILL.md", "-C pack a"] {
        assert_eq!(problems(&app, paths), broken, "{paths}");
    }
    assert_eq!(problems(&app, "draft/ai.yaml"), ["invalid-value draft/ai.yaml:1:9"]);
    assert_eq!(
        problems(&app.beside("other"), "../app/pack"),
        [format!("missing-front-matter {}:1:1", slashed(&app.path.join("pack/a/SKILL.md")))]
    );
    assert_eq!(problems(&app, ".sourcecraft"), problems(&app, ""));
    for line in ["lint none", "lint draft"] {
        app.refuses(line, 2);
    }
}

#[test]
fn code_hosts_get_paths_from_the_repositorys_root_and_no_injected_command() {
    let app = Repo::project();
    app.write("a,b/.sourcecraft/ai.yaml", "skills:\n- \"x\\n::error::%0A\": 1\n");
    let lines = app.navyk("-C a,b lint --format github").exits(1).out;
    assert!(
        lines.starts_with("::error file=a%2Cb/.sourcecraft/ai.yaml,line=2,col=3,title=unknown-key::"),
        "{lines}"
    );
    assert!(lines.lines().count() == 1 && lines.contains("%250A"));
    let sarif: Value = serde_json::from_str(&app.navyk("-C a,b lint --format sarif").out).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(
        (&sarif["version"], &result["ruleId"], &result["level"]),
        (&json!("2.1.0"), &json!("unknown-key"), &json!("error"))
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%2Cb/.sourcecraft/ai.yaml"
    );
}

#[test]
fn a_secret_is_placed_and_not_shown() {
    let app = Repo::project();
    app.local("s", skill("s", &["key: AKIA", "Q7RZ2M4XT9WB6KDP"].concat()));
    assert!(!app.navyk("lint").prints(&["SKILL.md:5:6"]).out.contains("Q7RZ"));
}

#[test]
fn convert_keeps_what_a_single_file_skill_says() {
    let app = Repo::project();
    let yaml = "# why\ndescription: D.  # short\ninputs: [{name: a, required: true}, b]\npriority: 70\nconstraints: {requires: [m]}\nprompt: |\n  Do {{ a }} # {{ b }}\n";
    app.write("tools/y.yaml", yaml)
        .write(".sourcecraft/skills/m.md", "# m\n\nAbout m.\n")
        .write(AI, "skills:\n- source: {path: tools/y.yaml}\n");
    app.write(".gitignore", "m.md").refuses("convert m", 1).says(&["is ignored"]);
    app.write(".gitignore", "").ok("sync --agent claude");
    let before = app.ok("run y 1 -i b=2");
    for line in ["convert y", "convert m", "lint --strict", "sync --check"] {
        app.ok(line);
    }
    assert_eq!(app.ok("run y 1 -i b=2"), before);
    assert_eq!(app.json("show y")["priority"], 70);
    assert!(app.read("tools/y/SKILL.md").starts_with("---\n# why\n# short\n") && !app.has("tools/y.yaml"));
    app.refuses("convert y", 2);
}

#[test]
fn replacing_a_bundled_skill_passes_a_strict_lint_unless_ai_yaml_asks_for_that_skill() {
    let app = Repo::project();
    app.local("repo-summary", skill("repo-summary", "Ours."))
        .navyk("lint --strict --notes")
        .exits(0)
        .prints(&["note[shadowed]"]);
    app.write(AI, "skills:\n- source: {repo: examples/skills, path: .sourcecraft/skills/repo-summary}\n");
    app.navyk("lint --strict").exits(1).prints(&["warning[shadowed]"]);
}

#[test]
fn a_flood_of_problems_ends_in_a_count() {
    let app = Repo::project();
    let found = problems(app.write(AI, format!("skills:\n{}", "- []\n".repeat(1200))), "");
    assert_eq!((found.len(), &*found[1000]), (1001, "too-large .sourcecraft/ai.yaml:1002:3"));
}

#[test]
fn a_check_that_could_not_look_does_not_pass() {
    let app = Repo::project();
    app.write(AI, "skills:\n- source: {repo: ../none, path: a}\n");
    app.write(CONFIG, "lint: {unchecked-import: off, unavailable: off, stale-lock: off}");
    app.refuses("lint --offline", 0);
    app.refuses("lint --offline --strict", 3).prints(&["warning[unchecked-import]"]);
    app.refuses("lint", 3).prints(&["error[unavailable]"]);
}

#[test]
fn turning_one_rule_off_hides_no_other_problem() {
    let app = Repo::project();
    app.upstream("up", &["a"]);
    app.write(CONFIG, "lint: {unknown-skill: off}");
    app.write(AI, "skills:\n- source: {repo: ../up, path: skills/a, ref: none}\n");
    app.refuses("lint", 1).prints(&["error[unknown-ref]"]);
}

#[test]
fn an_entry_that_goes_by_a_front_matter_name_is_checked_like_any_other() {
    let app = Repo::project();
    app.local("folder", typed("alias", "{who: {}}", "Text."));
    app.write(
        AI,
        "skills:\n- source: {name: alias}\n  settings: {instructions: '{{ who }} {{ whom }} !`id`'}\n",
    );
    let rules: Vec<String> =
        problems(&app, "").iter().map(|found| found.split(':').next().unwrap().to_owned()).collect();
    let of_entry = ["unknown-tag", "shell-line"].map(|rule| format!("{rule} {AI}"));
    assert_eq!(
        rules,
        [&of_entry[..], &["name-mismatch .sourcecraft/skills/folder/SKILL.md".to_owned()]].concat()
    );
}

#[test]
fn a_misnamed_settings_file_is_never_passed_over() {
    for (real, misnamed) in [(AI, ".sourcecraft/ai.yml"), (CONFIG, ".sourcecraft/navyk.yml")] {
        let app = Repo::project();
        app.write(real, "").write(misnamed, "# Something.\n");
        for line in ["sync", "run review", "add review"] {
            app.refuses(line, 1).says(&[&format!("{misnamed} is not read")]);
        }
    }
}
