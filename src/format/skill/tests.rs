use super::*;
use crate::format::input::InputType;

fn read_as(form: SkillForm, text: &str) -> (Skill, Vec<Diagnostic>) {
    Skill::read(SkillName::new("s").unwrap(), form, &TextFile::new("f", text.into()))
}

fn load(text: &str) -> Skill {
    let (skill, problems) = read_as(SkillForm::Folder, text);
    assert!(problems.is_empty(), "{problems:?}");
    skill
}

fn problems(form: SkillForm, text: &str) -> Vec<(&'static str, usize, usize)> {
    let brief =
        |found: &Diagnostic| (found.rule.id(), found.location.position().0, found.location.position().1);
    read_as(form, text).1.iter().map(brief).collect()
}

#[test]
fn only_the_first_closing_fence_counts() {
    let skill = load("\n--- \r\ndescription: d\r\n---\r\none\r\n---\r\ntwo: 2\r\n---\r\n");
    assert_eq!((&*skill.description, skill.body()), ("d", "one\n---\ntwo: 2\n---\n"));
}

#[test]
fn odd_headers_load() {
    let long = "я".repeat(2000);
    let skill =
        load(&format!("---\nname: Other Name\ndescription: {long}\nallowed-tools: [Read]\nx: 1\n---\n"));
    assert_eq!((&*skill.name, skill.declared_name(), &skill.description), ("s", Some("Other Name"), &long));
    assert_eq!(load("---\ndescription: {ru: Да, en: Yes}\n---\n").description, "Yes");
    assert_eq!(load("# Title\n\nFirst\nparagraph.\n\nSecond.").description, "First paragraph.");
    assert_eq!(load("---\n---\n# Only a title\n").description, "Only a title");
}

#[test]
fn plain_values_that_yaml_refuses_are_read_as_quoted() {
    for (value, expected) in [
        ("Use when: issue #1 is open", "Use when: issue #1 is open"),
        ("@Observable state", "@Observable state"),
        ("\n  @below\nTags:\n  - @item\nHint: a: b", "@below"),
        ("Wraps over\n  two lines. Use when: asked", "Wraps over two lines. Use when: asked"),
    ] {
        let skill = load(&format!("---\ndescription: {value}\nmetadata:\n  title: Я: тут\n---\n"));
        assert_eq!((&*skill.description, skill.title.as_deref()), (expected, Some("Я: тут")));
    }
}

#[test]
fn repair_leaves_structure_alone() {
    for header in [
        "a: [",
        "description: [never closed\nb: c",
        "description: \"never closed\nb: \"c\"",
        "a: [b, @c]",
        "a: {b: {c: d} e: f}",
        "a: {b: c}}",
        "a: - b\n  - c: d: e",
        "a: |\n    b\n  c",
        "disable-model-invocation: true\nstray words",
        "description: x\n  disable-model-invocation: true",
        "description: x\nmodel:opus\nb: c",
        "description: x\n\n# Title\nThe fence is missing.",
        "\"a b\": |\n  c: d: e\nf: @g",
        "a: {b: c",
        "description: x\n  metadata:\n    inputs: y",
        "a: b\n  c: d",
    ] {
        assert_eq!(
            problems(SkillForm::Folder, &format!("---\n{header}\n---\n"))[0].0,
            "invalid-yaml",
            "{header}"
        );
    }
}

#[test]
fn other_tools_shapes_declare_nothing() {
    for metadata in
        ["inputs: [a, b]", "inputs: {a: some text}", "inputs: x", "requires: {bins: [x]}", "priority: high"]
    {
        let skill = load(&format!("---\nmetadata:\n  {metadata}\n---\n{{{{ a }}}}"));
        assert!(skill.inputs.is_empty() && skill.selection.priority == 50, "{metadata}");
    }
}

#[test]
fn every_bad_input_is_reported_with_its_position() {
    let text = "---\nmetadata:\n  inputs:\n    я: {type: strng}\n    b: {type: choice}\n    c: {type: bool, default: 2}\n    d: {requird: true}\n---\n<< if c >>";
    let expected = [
        ("unknown-type", 4, 15),
        ("missing-options", 5, 15),
        ("invalid-input", 6, 30),
        ("unknown-key", 7, 9),
        ("invalid-tag", 9, 1),
    ];
    assert_eq!(problems(SkillForm::Folder, text), expected);
}

#[test]
fn a_yaml_skill_takes_inputs_as_a_map_or_a_list() {
    for inputs in ["{a: {required: true}, b: 'array?'}", "[{name: a, required: yes}, {name: b, type: list}]"]
    {
        let (skill, found) =
            read_as(SkillForm::Yaml, &format!("inputs: {inputs}\ninstructions: Do {{{{ a }}}}"));
        assert!(found.is_empty());
        let shapes: Vec<_> =
            skill.inputs.iter().map(|input| (&*input.name, input.kind.clone(), input.required)).collect();
        assert_eq!(shapes, [("a", InputType::String, true), ("b", InputType::List(vec![]), false)]);
    }
    assert_eq!(problems(SkillForm::Yaml, "name: x\npromt: y"), [("unknown-key", 2, 1)]);
    assert_eq!(
        problems(SkillForm::Yaml, "inputs: {a: bool}\nprompt: |\n  x\n   << if a >>"),
        [("invalid-tag", 4, 4)]
    );
}

#[test]
fn any_text_that_only_lacks_its_quotes_is_read_as_written() {
    let values = [
        "[a] [b]",
        "[file] or text",
        "[a] [b: c]",
        "<x> [y]: z",
        "{a} b",
        "{{ a }} b",
        "*Bold* text",
        "**",
        "*.rs",
        "&more text",
        "& so on",
        "!important text",
        "!`date` now",
        "% done",
        "`a` b",
        "> some words",
        "| a | b |",
        "\"Quoted\" then more",
        "\"a\" or \"b\"",
        "'it's'",
        "- x",
        "? x",
        ", x",
        "ends in:",
        "я: [ю",
    ];
    for value in values {
        for (more, folded) in
            [("", ""), ("\n  two\n\n  three", " two\nthree"), ("\ntwo\n\nUse when: x", " two\nUse when: x")]
        {
            let skill = load(&format!(
                "---\ndescription: {value}{more}\n\n# Why.\nhint: {value}\nlist: [a]\n---\nBody."
            ));
            let root = &skill.header.root;
            assert_eq!(skill.description, format!("{value}{folded}"));
            assert_eq!(root.get("hint").unwrap().text(), Some(value));
            assert!(root.get("list").unwrap().is_list() && skill.body() == "Body.");
        }
    }
    for (value, expected) in [
        ("Use it\n  when: asked", "Use it when: asked"),
        ("Use for:\n- a\n- b", "Use for: - a - b"),
        (">\nNot indented\nat all", "Not indented at all"),
        ("\nNot indented", "Not indented"),
        ("[a [b] @c]", "[a [b] @c]"),
        ("@a\u{a0}\nb: @c\n  - d\ne:\n  @f: g", "@a"),
        ("a: b\nLast changed: today", "a: b"),
    ] {
        assert_eq!(load(&format!("---\ndescription: {value}\nname: s\n---\n")).description, expected);
    }
}

#[test]
fn sound_yaml_beside_a_slip_keeps_its_meaning() {
    let sound =
        "a: &a one\nb: *a\nc: !!str 2\nd: |\n  e: f: g\nh: [\n  i,\n ]\nj:\n- k: l\n  m: [*a]\nn: 'o' # p\n";
    let mut read = load(&format!("---\n{sound}z: [x] [y]\n---\n")).header.root.to_json();
    assert_eq!(read.as_object_mut().unwrap().shift_remove("z").unwrap(), "[x] [y]");
    assert_eq!(read, crate::format::yaml::parse(&TextFile::new("f", sound.into())).unwrap().root.to_json());
}

#[test]
fn comments_may_stand_above_the_front_matter() {
    for banner in [
        "<!-- a --> <!-- b -->\n",
        "\n<!--\nLicence\n---\nname: other\n---\n-->\n\n",
        "#!/usr/bin/env agent\n# Generated\n",
        "/*\n * MIT\n */\n// more\n",
        "\u{feff}\u{200b}",
    ] {
        let skill = load(&format!("{banner}---\ndescription: d\n---\nBody."));
        assert_eq!((&*skill.description, skill.body()), ("d", "Body."), "{banner}");
    }
}

#[test]
fn a_document_with_rules_keeps_its_text() {
    for text in [
        "# Title\n\n---\n\nA section.\n\n---\nMore.",
        "# Title\n---\nNote: a section.\n---\n",
        "# Title\n---\nname: what to call it\n\nSay it twice.\n---\n",
        "# Title\nWrite this:\n---\nname: x\ndescription: y\n---\n",
        "<!-- a -->\n---\nname: x\ndescription: y\n",
        "<!-- never closed\n---\nname: x\ndescription: y\n---\n",
    ] {
        assert_eq!(load(text).body(), text);
    }
}
