//! What the people who write skills do: share text, lint, try a skill where it lies, and publish.

mod copies;
mod export;
mod includes;
mod paths;

use sha2::{Digest, Sha256};

use crate::support::*;

/// The digest of `text`, for a lock or a record as an older navyk wrote it.
fn digest(text: &str) -> String {
    format!("sha256:{}", Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

/// The rule and the message of each of lint's findings.
fn findings(app: &Repo, line: &str) -> Vec<String> {
    let report: serde_json::Value = serde_json::from_str(&app.navyk(&format!("{line} --json")).out).unwrap();
    let describe = |found: &serde_json::Value| {
        format!("{}: {}", found["rule"].as_str().unwrap(), found["message"].as_str().unwrap())
    };
    report["diagnostics"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_jinja_condition_on_an_input_is_settled() {
    let app = Repo::project();
    let text = "description: Greets.\ninputs:\n  lang: {default: ru}\nprompt: |\n  {% if lang == \"ru\" %}\n  Privet.\n  {% endif %}\n  Go.\n";
    app.write(".sourcecraft/skills/greet.yaml", text);
    assert!(app.ok("run greet").starts_with("Privet.\nGo.\n"));
    assert!(app.ok("run greet -i lang=en").starts_with("Go.\n"));
    app.ok("lint --strict");
}

#[test]
fn a_loop_states_its_list_and_stays_a_loop_in_a_copy() {
    let app = Repo::project();
    app.local(
        "each",
        typed("each", "{files: {type: list}}", "<< for file in files >>\n- Check {{ file }}.\n<< endfor >>"),
    );
    assert_eq!(app.ok("run each -i files=a,b"), "- Check a.\n- Check b.\n");
    app.ok("lint --strict");
    app.ok("init --agent claude");
    assert_has(
        &app.read(".claude/skills/each/SKILL.md"),
        &["[For each `file` in input `files`:]\n- Check [input: file].\n[End for]\n"],
    );
}

#[test]
fn lint_tells_of_what_other_agents_stumble_over() {
    let app = Repo::project();
    app.write("skills/marked/SKILL.md", format!("\u{feff}{}", skill("marked", "Go.")));
    app.local("hinted", "---\nname: hinted\ndescription: D.\nargument-hint: [file]\n---\nGo.\n");
    assert_eq!(findings(&app, "lint skills"), ["byte-order-mark: the file starts with a byte-order mark"]);
    assert_eq!(findings(&app, "lint"), ["unquoted-hint: `argument-hint` is a list to YAML"]);
    app.ok("lint --fix");
    assert_has(&app.read(".sourcecraft/skills/hinted/SKILL.md"), &["argument-hint: \"[file]\"\n"]);
}

#[test]
fn an_ignore_file_that_hides_a_copy_is_named() {
    let app = Repo::project();
    app.upstream("up", &["tidy"]);
    app.ok("init --agent pi");
    app.write(".agents/skills/.gitignore", "tidy/\n");
    app.navyk("add ../up").exits(0).says(&["git ignores", ".agents/skills/.gitignore"]);
}

#[test]
fn a_body_is_long_by_its_tokens_and_warns_only_far_past_the_advice() {
    let app = Repo::project();
    app.local("tall", skill("tall", &"Go.\n".repeat(900)))
        .local("long", skill("long", &"word ".repeat(5000)));
    app.ok("lint --strict");
    assert_eq!(
        findings(&app, "lint"),
        ["long-body: the body has about 6249 tokens, and 5000 is the advised limit"]
    );
    app.local("long", skill("long", &"word ".repeat(9000)));
    app.navyk("lint --strict").exits(1);
}

#[test]
fn single_files_are_found_in_a_folder_that_is_named() {
    let app = Repo::project();
    let up = app.beside("up");
    for repo in [&app, &up] {
        repo.write("skills/one.md", skill("one", "One."))
            .write("skills/two.yaml", "description: D.\nprompt: Two.\n");
        repo.write("skills/README.md", "# Skills\n");
    }
    app.write("skills/notes.md", "# Some notes\n").write("skills/ci.yml", "jobs: {}\n");
    assert_eq!(app.json("lint skills")["skills"], 2);
    app.ok("add ./skills --all");
    assert_eq!(app.ok("run two"), "Two.");
    up.commit();
    let other = app.beside("other");
    other.ok("add ../up --path skills --all");
    assert_eq!(other.ok("run one"), "One.\n");
}

#[test]
fn short_forms_work_or_get_the_right_advice() {
    let app = Repo::project();
    app.write(
        ".sourcecraft/skills/file_read.yaml",
        "description: D.\nparams:\n  path: string\n  range: string?\nprompt: Read {{ path }}{{ range }}.\n",
    );
    app.write(CONFIG, "routes:\n  read: file_read\n");
    assert!(findings(&app, "lint").contains(&"ignored-inputs: these inputs are not read".to_owned()));
    app.navyk("lint --fix");
    assert_eq!(app.ok("run read a.txt"), "Read a.txt.");
    app.navyk("run read").exits(2).says(&["path"]);
}

#[test]
fn a_system_prompt_takes_the_projects_skills_first() {
    let app = Repo::project();
    app.local("yours", skill("yours", "Go."))
        .local("zeal", skill("zeal", "Go."))
        .write(CONFIG, "max_skills: 2\n");
    assert_has(&app.ok("prompt"), &["<name>yours</name>", "<name>zeal</name>"]);
}

#[test]
fn a_skill_is_made_run_and_shown_where_it_lies() {
    let app = Repo::project();
    app.local("tidy", skill("tidy", "The project's.")).ok("set tidy --instructions Briefly.");
    app.navyk("new tidy --in drafts").exits(0).says(&["navyk run drafts/tidy"]);
    let before = app.files();
    for path in ["drafts/tidy", "./drafts/tidy/", "drafts/tidy/SKILL.md"] {
        let prompt = app.ok(&format!("run {path} -i target=src"));
        assert!(prompt.starts_with("Work on src.") && !prompt.contains("Briefly"), "{prompt}");
    }
    assert_eq!(app.json("-C drafts/tidy show .")["inputs"][0]["name"], "target");
    assert_has(&app.ok("run .sourcecraft/skills/tidy"), &["The project's.", "Briefly."]);
    app.beside("other").write("one.md", skill("one", "Elsewhere."));
    assert_eq!(app.ok("run ../other/one.md"), "Elsewhere.\n");
    assert!(before == app.files());
    app.write("../other/far/SKILL.md", skill("far", "Go."))
        .write("../other/far/eval_queries.json", r#"[{"query": "zebra", "should_trigger": true}]"#);
    app.write(".sourcecraft/tests/tidy.yaml", "render: [{contains: Work on}]");
    app.navyk("test drafts/tidy ../other/far").exits(1).prints(&["1 passed", "1 failed", "zebra"]);
    app.refuses("test drafts/tidy --against HEAD", 2).says(&["only skills of the project"]);
    app.refuses("run ./drafts/none", 2).says(&["cannot read ./drafts/none"]);
    app.refuses("run ./drafts", 2).says(&["has no SKILL.md"]);
    app.refuses("new tidy --in drafts", 1).says(&["already exists"]);
    app.refuses("new tidy --in ../other", 2).says(&["not a folder of this project"]);
}

#[test]
fn a_bundled_text_yields_to_its_task() {
    let app = Repo::project();
    app.ok("add recent-activity");
    assert!(app.ok("run ca-review 42").starts_with("Review the pull request that the task names"));
    assert_has(
        &app.ok("run recent-activity 3 hours ago"),
        &["the period that the task names, or else since 1 week ago"],
    );
}

#[test]
fn jinja_that_stays_text_is_reported() {
    let app = Repo::project();
    let with = |body: &str| typed("a", "{files: {type: list}}", &format!("{{{{ files }}}}\n\n{body}"));
    for (body, message) in [
        ("{% raw %}{{ other }}{% endraw %}", "no statement `raw`"),
        ("```\n{% raw %}{{ files }}{% endraw %}\n```", "no statement `raw`"),
        ("{% set n = 1 %}", "no statement `set`"),
        ("{% include 'x.md' %}", "<< include"),
        ("{{ loop.index }}", "inside a `for`"),
        ("{% for f in files %}{{ loop.depth }}{% endfor %}", "inside a `for`"),
        ("{% if filse %}x{% endif %}", "did you mean `files`"),
        ("{% for f in files %}x", "no expression of declared inputs"),
        ("{{ user.name }}", "no input `user`"),
    ] {
        app.local("a", with(body)).navyk("lint --strict").exits(1).prints(&["[unknown-tag]", message]);
    }
    let quoted =
        "`{% raw %}` {% for f in files %}{{ loop.index }}{% endfor %}\n```\n{% set n = user.name %}\n```";
    app.local("a", with(quoted)).ok("lint --strict");
}
