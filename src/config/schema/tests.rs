//! Puts every value of a table in every place of both files, and asks a validator and the reader.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::TextFile;
use crate::config::ai::AiFile;
use crate::config::navyk::{KEYS, NavykFile};

const SHAPES: &str = r#"[
    null, true, false, 0, 1, 2, -1, 1.5, 100, 101, 90.0, 1e3, 16777216, 16777217, 1e30,
    [], [null], ["x"], ["claude"], [1], [[]], [["x"]], [[null]], [{}], [{"skill": "x"}], [[{"skill": "x"}]],
    {}, {"x": null}, {"x": "y"}, {"x": {}}, {"x": []}, {"repo": "a/b"}, {"repo": "a/b", "path": "p"}, {"ref": "x"},
    {"name": "x"}, {"path": "p"}, {"name": "x", "path": "p"}, {"path": "p", "ref": "x"},
    {"skill": "x"}, {"skill": null}, {"skill": "x", "context": "c"}, {"skill": "x", "steps": ["y"]},
    {"skill": "x", "steps": null}, {"skill": null, "steps": "y"}, {"inputs": {}}, {"priority": 1, "other": 1}
]"#;

const TEXTS: &str = "x|claude|Claude|off|OFF|false|False|No|warning|error|0|1|99|100|101|+7|007| 9 |1.0|0x10|16777216|\
    16777217|9999999|16777199|16780000|| |.|..|...|a b|навык| x |x\n|a\nb|a\u{1}|-x|+x|a/b|a/b/|a/b/c|a//b|a/..|a/b.git|\
    -a/b|.a/b|a\\b|/|/a|./a|../a|./../a|..a|C:\\a|.git|.GIT.|a/.git/b|.github|a/SKILL.md|tag:v1|tag: v1|tag:|tag:-x|\
    refs/tags/v1|refs/heads/-x|HEAD|a..b|a.|a.lock|a.lock/b|a/.b|a@{1}|a@b|a*|a^|a~1|a?|a#b|a[|a:b|a:|a:-b|a:/b|a::b|\
    github:a/b|github:a|github:a/b/c|github:|git@h.test:a/b.git|git@h.test:|h.test|h.test/a|me@h.test/a|h.test/a/../b|\
    https://h.test/a|https://h.test|https://h.test/|https:///a|https://me:pw@h.test:8443/a/b.git|https://h.test:x/a|\
    https://[::1]/a|https://-h/a|https://h.test/a?x|https://h.test/a@v1|https://h.test/a/../b|http://h.test/a|\
    ssh://git@h.test/a|git://h.test/a|ftp://h.test/a|file:///a|file://h/a|file:///a/../b|ext::sh -c x";

/// `@` stands for the value, and `@key` for it as a key.
const NAVYK_PLACES: &[&str] = &[
    "@",
    r#"{"agents": @}"#,
    r#"{"agents": [@]}"#,
    r#"{"allow": @}"#,
    r#"{"allow": [@]}"#,
    r#"{"extends": @}"#,
    r#"{"extends": {"repo": @}}"#,
    r#"{"extends": {"repo": "a/b", "ref": @}}"#,
    r#"{"rename": @}"#,
    r#"{"rename": {"x": @}}"#,
    r#"{"rename": {@key: {"repo": "a/b", "path": "p"}}}"#,
    r#"{"rename": {"x": {"repo": @, "path": "p"}}}"#,
    r#"{"rename": {"x": {"repo": "a/b", "path": @}}}"#,
    r#"{"budget": @}"#,
    r#"{"max_skills": @}"#,
    r#"{"include": @}"#,
    r#"{"include": [@]}"#,
    r#"{"overrides": @}"#,
    r#"{"overrides": {"x": @}}"#,
    r#"{"overrides": {"x": {"priority": @}}}"#,
    r#"{"overrides": {"x": {"enabled": @}}}"#,
    r#"{"exclusive_groups": @}"#,
    r#"{"exclusive_groups": [@]}"#,
    r#"{"exclusive_groups": [[@]]}"#,
    r#"{"routes": @}"#,
    r#"{"routes": {"r": @}}"#,
    r#"{"routes": {"r": {"skill": @}}}"#,
    r#"{"routes": {"r": {"steps": @}}}"#,
    r#"{"routes": {"r": {"steps": [@]}}}"#,
    r#"{"routes": {"r": {"steps": [{"skill": @}]}}}"#,
    r#"{"routes": {"r": {"steps": [{"skill": "x", "context": @}]}}}"#,
    r#"{"routes": {"r": {"skill": "x", "inputs": @}}}"#,
    r#"{"routes": {"r": {"skill": "x", "inputs": {"k": @}}}}"#,
    r#"{"lint": @}"#,
    r#"{"lint": {"secret": @}}"#,
];

const ENTRY_PLACES: &[&str] = &[
    "@",
    r#"{"source": @}"#,
    r#"{"source": {"name": @}}"#,
    r#"{"source": {"path": @}}"#,
    r#"{"source": {"name": "x", "ref": @}}"#,
    r#"{"source": {"repo": @, "path": "p"}}"#,
    r#"{"source": {"repo": "a/b", "path": @}}"#,
    r#"{"source": {"repo": "a/b", "path": "p", "ref": @}}"#,
    r#"{"source": {"name": "x"}, "settings": @}"#,
    r#"{"source": {"name": "x"}, "settings": {"instructions": @}}"#,
    r#"{"source": {"name": "x"}, "settings": {"inputs": @}}"#,
    r#"{"source": {"name": "x"}, "settings": {"inputs": {"k": @}}}"#,
];

fn values() -> Vec<Value> {
    let mut values: Vec<Value> = serde_json::from_str(SHAPES).unwrap();
    values.extend(TEXTS.split('|').map(Value::from));
    values
}

/// Each of `places` with each value. JSON is YAML too, so both judges read the same text.
fn documents(places: &[&str]) -> Vec<Value> {
    let mut documents = vec![];
    for place in places {
        for value in values() {
            let mark = if place.contains("@key") && value.is_string() { "@key" } else { "@" };
            documents.extend(serde_json::from_str::<Value>(&place.replace(mark, &value.to_string())));
        }
    }
    documents
}

fn validator(schema: Value) -> impl Fn(&Value) -> bool {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:navyk", schema).unwrap();
    let index = compiler.compile("urn:navyk", &mut schemas).unwrap();
    move |document| schemas.validate(document, index).is_ok()
}

#[test]
fn the_schema_has_the_keys_that_the_reader_takes() {
    assert_eq!(super::navyk_schema()["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), KEYS);
}

#[test]
#[cfg_attr(windows, ignore = "on Windows the reader also refuses names that are no file there")]
fn the_schema_of_navyk_yaml_takes_exactly_what_the_reader_does() {
    let is_valid = validator(super::navyk_schema());
    let (documents, mut disputed) = (documents(NAVYK_PLACES), vec![]);
    for document in &documents {
        let config = NavykFile::read(&TextFile::new("navyk.yaml", document.to_string()), Path::new("/app"));
        // The reader takes an empty item for a name, and lint then finds no such skill.
        let choices = &config.shared;
        let routes = choices.routes.values().map(|route| &route.steps);
        let mut steps = choices.include.iter().chain(&choices.exclusive_groups).chain(routes).flatten();
        let passes = config.problems.is_empty() && steps.all(|step| step.skill != "null");
        if is_valid(document) != passes {
            disputed.push(format!("{document}: the schema says {}", is_valid(document)));
        }
    }
    assert!(documents.len() > 5000 && disputed.is_empty(), "{}", disputed.join("\n"));
}

/// `document` as SourceCraft wants it: with text for every other scalar, and without the keys that have no value.
fn in_strings(document: &Value, is_input: bool) -> Value {
    match document {
        Value::Object(fields) => {
            let set = fields.iter().filter(|(_, value)| !value.is_null() && *value != "");
            set.map(|(key, value)| (key.clone(), in_strings(value, is_input || key == "inputs"))).collect()
        }
        Value::Array(_) if is_input => json!(document.to_string()),
        Value::Array(items) => items.iter().map(|item| in_strings(item, is_input)).collect(),
        Value::Bool(_) | Value::Number(_) => json!(document.to_string()),
        Value::String(_) | Value::Null => document.clone(),
    }
}

#[test]
#[cfg_attr(windows, ignore = "on Windows the reader also refuses names that are no file there")]
fn the_reader_of_ai_yaml_takes_what_the_schema_does_and_beyond_that_only_other_types_for_strings() {
    let is_valid = validator(super::ai_schema());
    let (mut all, mut disputed) = (documents(&["@", r#"{"skills": @}"#]), vec![]);
    all.extend(documents(ENTRY_PLACES).into_iter().map(|entry| json!({"skills": [entry]})));
    for document in &all {
        let file = AiFile::read(&TextFile::new("ai.yaml", document.to_string()), Path::new("/app"));
        let is_read = file.problems.is_empty() && file.entries.iter().all(|entry| entry.problems.is_empty());
        if is_valid(document) != is_read && !(is_read && is_valid(&in_strings(document, false))) {
            disputed.push(format!("{document}: the schema says {}", is_valid(document)));
        }
    }
    assert!(all.len() > 2000 && disputed.is_empty(), "{}", disputed.join("\n"));
}
