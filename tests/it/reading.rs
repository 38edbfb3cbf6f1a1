//! Files as people really save them, and discovery.

use crate::support::*;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn saved_forms_read_like_a_clean_file() {
    let text = typed("s", "{язык: {required: true}}", "Пиши на {{ язык }}.\n---\nEnd.");
    let ai = "skills:\n  - source: {name: s}\n    settings:\n      instructions: |\n        One.\n        Two.\n      inputs: {язык: no}\n";
    let forms: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\n \n{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    let app = Repo::project();
    for form in forms {
        app.local("s", form(&text)).write(AI, form(ai));
        assert_eq!(app.ok("run s"), "Пиши на no.\n---\nEnd.\n\n## Repository instructions\n\nOne.\nTwo.\n");
    }
}

#[test]
fn undecodable_bytes_name_the_file_and_the_line() {
    let app = Repo::project();
    app.local("s", b"---\nname: s\ndescription: \xcf\xf0\xe8\n---\n");
    app.refuses("run s", 1).says(&["invalid-encoding", ".sourcecraft/skills/s/SKILL.md:3:14", "UTF-8"]);
}

#[test]
fn a_mistyped_key_stops_only_its_entry() {
    let app = Repo::project();
    for entry in [
        "source: {name: review}\n  setings: {instructions: x}",
        "sorce: {name: review}",
        "source: {nmae: review}",
        "source: review",
    ] {
        app.write(
            AI,
            format!("skills:\n- {entry}\n- source: {{name: debug}}\n  settings: {{instructions: Mine.}}\n"),
        );
        app.refuses("run review", 1).says(&[".sourcecraft/ai.yaml:"]);
        assert_has(&app.ok("run debug"), &["Mine."]);
    }
    app.write(AI, "skills:\n- source: {name: review}\n  settings: {instruction: x}\n");
    app.refuses("run review", 1).says(&[
        "unknown key `instruction`",
        "did you mean `instructions`?",
        "ai.yaml:3:14",
    ]);
}

#[test]
fn an_unreadable_ai_yaml_stops_run() {
    let app = Repo::project();
    for (text, rule) in [
        ("skills:\n- source: {name: a\n", "invalid-yaml"),
        ("skils: []", "unknown-key"),
        ("skills:\nskills:\n", "duplicate-key"),
    ] {
        app.write(AI, text);
        app.refuses("run review", 1).says(&[rule]);
        app.refuses("list", 1).prints(&["review"]);
    }
    for text in [
        "",
        "# nothing\n",
        "skills:\n",
        "skills:\n- source: {name: review}\n  settings:\n",
        "skills:\n- source: {name: review}\n  settings: {inputs: }\n",
    ] {
        assert_eq!(app.write(AI, text).navyk("run review").exits(0).err, "");
    }
}

#[test]
fn skills_are_found_in_groups_and_as_single_files() {
    let app = Repo::project();
    for folder in [
        ".curated/a",
        "group/deep/b",
        "c",
        "c/examples/inner",
        "group/node_modules/x",
        "group/built/y",
        "listed",
    ] {
        app.local(folder, "Text.");
    }
    app.write(".gitignore", "built/\nlisted\n");
    for (file, text) in [
        ("d.md", "# d\nD."),
        ("e.yml", "prompt: E."),
        ("f.md", &*skill("f", "F.")),
        ("README.md", "# README"),
        ("notes.md", "No skill."),
    ] {
        app.write(&format!(".sourcecraft/skills/{file}"), text);
    }
    let listing = app.json("list");
    let local: Vec<_> = listing["skills"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|skill| skill["origin"] == "local")
        .map(|skill| &skill["name"])
        .collect();
    assert_eq!(local, ["a", "b", "c", "d", "e", "f", "listed"]);
    assert_eq!([app.ok("run b"), app.ok("run d"), app.ok("run e")], ["Text.", "# d\nD.", "E."]);
    app.refuses("run notes", 2).says(&["notes.md is no skill"]);
}

#[test]
fn broken_skills_are_counted_and_fail_only_by_name() {
    let app = Repo::project();
    app.local("good", skill("good", "Fine."))
        .local("bad", "---\nname: [\n---\n")
        .local("open", typed("open", "{a: {}}", "<< if a >>"));
    app.navyk("list")
        .exits(0)
        .prints(&["good"])
        .says(&["skipped 2 skills: 1 invalid-tag (`open`); 1 invalid-yaml (`bad`)"]);
    assert_eq!(column(&app.json("list")["diagnostics"], "rule"), ["invalid-yaml", "invalid-tag"]);
    assert_eq!(app.navyk("run good").exits(0).err, "");
    app.refuses("run open", 1).says(&["open/SKILL.md:7:1", "<< endif >>"]);
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_would_share_a_folder_are_both_named() {
    let app = Repo::project();
    app.local("Deploy", "A.").local("deploy", "B.").local("e\u{301}", "C.").local("\u{e9}", "D.");
    app.navyk("list").exits(0).says(&[
        "`Deploy` (.sourcecraft/skills/Deploy) and `deploy`",
        "two skills are called `é`",
        "skipped 3 skills",
    ]);
}

#[test]
fn settings_that_miss_their_skill_are_not_lost_silently() {
    let app = Repo::project();
    app.write(AI, "skills:\n- source: {name: reveiw}\n")
        .navyk("run review")
        .exits(0)
        .says(&["there is no skill `reveiw`"]);
    app.write(AI, "skills:\n- source:\n    name:\u{a0}review\n")
        .navyk("run review")
        .exits(0)
        .says(&["ai.yaml:3"]);
    app.write(AI, "skills:\n- source: {name: other}\n").local("s", typed("s", "{v: {required: true}}", ""));
    app.refuses("run s", 2).says(&["there is no skill `other`", "missing `v`"]);
    app.delete(AI);
    app.write(".sourcecraft/ai.yml", "skills:\n")
        .refuses("run review", 1)
        .says(&["rename it to .sourcecraft/ai.yaml"]);
}

#[test]
fn slips_in_front_matter_load_are_mended_in_the_copy_and_are_fixed_by_lint() {
    let text = "<!--\n(c) Acme --- MIT\n-->\n\n---\nname: s\ndescription: \"Tidy\" notes. Use\nwhen asked.\nargument-hint: [file] [style]\n---\nBody.\n";
    let mended = "---\n# (c) Acme — MIT\nname: s\ndescription: \"\\\"Tidy\\\" notes. Use when asked.\"\nargument-hint: \"[file] [style]\"\n---\nBody.\n";
    let app = Repo::project();
    app.local("s", text).ok("init --agent claude");
    app.ok("sync");
    assert_eq!(app.ok("run s"), "Body.\n");
    assert_eq!(app.read(".claude/skills/s/SKILL.md"), mended);

    let report: serde_json::Value = serde_json::from_str(&app.refuses("lint --json", 1).out).unwrap();
    assert_eq!(
        column(&report["diagnostics"], "rule"),
        ["missing-front-matter", "invalid-yaml", "invalid-yaml"]
    );
    app.ok("lint --fix");
    assert_eq!(app.read(".sourcecraft/skills/s/SKILL.md"), mended);
}
