//! The rules for front matter: the Agent Skills specification, and keys that agents add to it.

use unicode_normalization::UnicodeNormalization;

use super::Subject;
use crate::common::{Diagnostic, Rule, name, words};
use crate::format::skill::front_matter::State;
use crate::format::skill::{COMPATIBILITY_LENGTH, DESCRIPTION_LENGTH, Form, Selection, Skill, YAML_KEYS};
use crate::format::yaml::{self, Node};

/// The specification's keys, then those that Claude Code, Cursor and Copilot read.
const KEYS: &[&str] = &[
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
    "disallowed-tools",
    "argument-hint",
    "arguments",
    "disable-model-invocation",
    "user-invocable",
    "when_to_use",
    "model",
    "effort",
    "context",
    "agent",
    "hooks",
    "paths",
    "shell",
    "version",
];

pub fn check(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let (skill, file) = (subject.skill, &subject.skill.file);
    if skill.form != Form::Folder {
        let report =
            skill.location().report(Rule::SingleFileSkill, format!("`{}` is a single file", skill.name));
        found.push(report.help(format!("run `navyk convert {}`", skill.name)));
    }
    for repair in &skill.header.repairs {
        let report = file.report(&repair.span, Rule::InvalidYaml, "invalid YAML: this value needs quotes");
        found.push(
            report.help("strict agents drop the skill; quote the value").fix(Some(yaml::quote(&repair.text))),
        );
    }
    for pattern in &skill.selection.patterns {
        found.extend(crate::select::compile(pattern).err());
    }
    match skill.header.state {
        State::Absent if skill.form == Form::Folder => {
            let report = skill.location().report(Rule::MissingFrontMatter, "the file has no front matter");
            found.push(report.help("start it with `name` and `description` between two lines of `---`"));
        }
        State::Absent | State::Unreadable => {}
        State::Read => {
            check_name(subject, found);
            check_texts(skill, found);
            check_keys(skill, found);
        }
    }
}

fn check_name(subject: &Subject, found: &mut Vec<Diagnostic>) {
    let (skill, file) = (subject.skill, &subject.skill.file);
    let (Some(node), Some(name)) =
        (skill.header.root.get("name"), skill.declared_name().filter(|name| !name.is_empty()))
    else {
        let report = skill.location().report(Rule::MissingName, "the front matter has no `name`");
        return found.extend(
            (skill.form == Form::Folder)
                .then(|| report.help(format!("add `name: {}`", yaml::scalar(&skill.name)))),
        );
    };
    let shown = words::brief(name, 80);
    if let Some(violation) = name::spec_violation(name) {
        let report = file.report(&node.span, Rule::InvalidName, format!("the name `{shown}` {violation}"));
        found.push(report.help("use up to 64 lowercase letters, digits and single hyphens"));
    }
    if name != &*skill.name && !name.nfkc().eq(skill.name.nfkc()) {
        let owner = if skill.form == Form::Folder { "folder" } else { "file" };
        let report =
            file.report(&node.span, Rule::NameMismatch, format!("the name `{shown}` is not the {owner}'s"));
        found.push(
            report
                .label(format!("expected `{}`", skill.name))
                .help(format!("change the name, or rename the {owner}")),
        );
    }
}

fn check_texts(skill: &Skill, found: &mut Vec<Diagnostic>) {
    let (root, file) = (&skill.header.root, &skill.file);
    let too_long = |node: &Node, key: &str, limit: usize, rule| {
        let length = node.text().map(|text| text.chars().count()).filter(|&length| length > limit)?;
        let report = file.report(&node.span, rule, format!("`{key}` has {length} characters"));
        Some(report.label(format!("the limit is {limit}")).help("move the details to the body"))
    };
    match root.get("description").filter(|node| node.text().is_none_or(|text| !text.trim().is_empty())) {
        Some(node) if node.text().is_some() => {
            found.extend(too_long(node, "description", DESCRIPTION_LENGTH, Rule::LongDescription))
        }
        Some(node) => found.push(
            file.report(&node.span, Rule::MissingDescription, "the description is not text")
                .help("write one text, in one language"),
        ),
        None => {
            let report = skill.location().report(Rule::MissingDescription, "the skill has no `description`");
            found.push(report.help("say what it does and when to use it"));
        }
    }
    if let Some(node @ Node { kind: yaml::Kind::Scalar { text, plain: true }, .. }) = root.get("description")
    {
        let rest = file.slice(&(node.span.end..file.line_at(node.span.end).end)).trim_end();
        // People put a space after the `#` of a real comment.
        if rest.strip_prefix(" #").is_some_and(|after| after.starts_with(char::is_alphanumeric)) {
            let report = file.report(
                &(node.span.start..node.span.end + rest.len()),
                Rule::CutDescription,
                "YAML ends this description at the `#`",
            );
            found.push(report.help("quote it").fix(Some(yaml::quote(&format!("{text}{rest}")))));
        }
    }
    match root.get("compatibility") {
        Some(node) if node.text().is_some() => {
            found.extend(too_long(node, "compatibility", COMPATIBILITY_LENGTH, Rule::InvalidCompatibility))
        }
        Some(node) => found.push(
            file.report(&node.span, Rule::InvalidCompatibility, "`compatibility` is not text")
                .help("write it as a sentence"),
        ),
        None => {}
    }
}

/// One letter away from a short key is often another word: `mode`, `content`, `agents`.
fn is_no_other_word(typed: &str, real: &str) -> bool {
    let letters = |word: &str| name::fold(word).chars().collect::<std::collections::BTreeSet<_>>();
    real.len() >= 8
        || ["name", "license", "inputs", "navyk"].contains(&real)
        || letters(typed) == letters(real)
}

fn check_keys(skill: &Skill, found: &mut Vec<Diagnostic>) {
    let (root, file) = (&skill.header.root, &skill.file);
    let is_yaml = skill.form == Form::Yaml;
    let slip = |map: &Node, entry: &yaml::Entry, known: &[&'static str]| {
        let real = words::near_miss(&entry.key, known.iter().copied())
            .filter(|real| *real != entry.key && is_no_other_word(&entry.key, real))?;
        let report = file.report(
            &entry.key_span,
            Rule::MisspelledKey,
            format!("agents ignore the key `{}`", entry.key),
        );
        Some(
            report
                .help(format!("did you mean `{real}`?"))
                .fix(map.lacks_but_for(entry, real).then(|| real.to_owned())),
        )
    };
    let declares = |node: &Node| {
        node.entries().iter().any(|entry| entry.value.get("type").or(entry.value.get("required")).is_some())
    };
    for entry in root.entries().iter().filter(|entry| !KEYS.contains(&&*entry.key)) {
        let extra = || {
            file.report(
                &entry.key_span,
                Rule::ExtraKey,
                format!("no known agent reads the key `{}`", words::brief(&entry.key, 60)),
            )
        };
        if is_yaml {
            let is_known =
                YAML_KEYS.iter().chain(Selection::KEYS).any(|key| words::slips(&entry.key, key).is_some());
            found.extend((!is_known).then(|| extra().help("remove it")));
        } else if entry.key == "inputs" && declares(&entry.value) {
            found.push(
                file.report(&entry.key_span, Rule::IgnoredInputs, "these inputs are not read")
                    .help("move them under `metadata`"),
            );
        } else {
            found.push(slip(root, entry, KEYS).unwrap_or_else(|| extra().help("move it under `metadata`")));
        }
    }
    let Some(metadata) = root.get("metadata").filter(|_| !is_yaml) else { return };
    let meant_for_navyk = |entry: &&yaml::Entry| {
        declares(&entry.value) || Selection::KEYS.iter().any(|key| entry.value.get(key).is_some())
    };
    found.extend(
        metadata
            .entries()
            .iter()
            .filter(meant_for_navyk)
            .filter_map(|entry| slip(metadata, entry, &["inputs", "navyk"])),
    );
    if let Some(inputs) = metadata.entry("inputs").filter(|inputs| {
        skill.inputs.is_empty() && inputs.value.entries().iter().any(|entry| entry.value.is_map())
    }) {
        let odd = inputs.value.entries().iter().find(|entry| !entry.value.is_map() && !entry.value.is_null());
        found.extend(odd.map(|entry| {
            let report = file.report(
                &entry.key_span,
                Rule::IgnoredInputs,
                format!("`{}` is no mapping, so none of the inputs is read", entry.key),
            );
            report.help(format!("write `{}: {{type: string}}`", entry.key))
        }));
    }
}
