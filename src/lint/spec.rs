//! The rules for front matter: the Agent Skills specification, and keys that agents add to it.

use unicode_normalization::UnicodeNormalization;

use super::LintedSkill;
use crate::common::{Diagnostic, Rule, name, words};
use crate::format::skill::front_matter::HeaderState;
use crate::format::skill::{
    COMPATIBILITY_LENGTH, DESCRIPTION_LENGTH, FRONT_MATTER_KEYS, LOWER_CASE_SKILL_MD, SelectionKeys,
    YAML_KEYS,
};
use crate::format::{Node, Skill, SkillForm, yaml};

pub fn check(linted: &LintedSkill, found: &mut Vec<Diagnostic>) {
    let (skill, file) = (linted.skill, &linted.skill.file);
    if skill.form != SkillForm::Folder {
        let report =
            skill.location().report(Rule::SingleFileSkill, format!("`{}` is a single file", skill.name));
        found.push(report.help(format!("run `navyk convert {}`", skill.name)));
    }
    if let Some(banner) = &skill.header.banner {
        let report =
            file.report(banner, Rule::MissingFrontMatter, "the front matter is not at the top of the file");
        let help = "strict agents drop the skill; move what is above the `---` below it";
        found.push(report.help(help).fix(Some(skill.header.strict_opening(file))));
    }
    if skill.form == SkillForm::Folder && file.path.ends_with(LOWER_CASE_SKILL_MD) {
        let report =
            skill.location().report(Rule::LowerCaseFile, format!("most agents pass over {}", file.path));
        found.push(report.help("rename skill.md to SKILL.md"));
    }
    if skill.form == SkillForm::Folder && file.has_mark {
        let report = skill.location().report(Rule::ByteOrderMark, "the file starts with a byte-order mark");
        found.push(report.help("some agents then find no front matter; save it as UTF-8 without one"));
    }
    if let Some((hint, written)) = skill.header.unquoted_hint(file) {
        let report = file.report(&hint.span, Rule::UnquotedHint, "`argument-hint` is a list to YAML");
        found
            .push(report.help("some agents drop the skill; quote the value").fix(Some(yaml::quote(written))));
    }
    for repair in &skill.header.repairs {
        let report = file.report(&repair.span, Rule::InvalidYaml, "invalid YAML: this value needs quotes");
        let quoted = repair.gap(&file.text).to_owned() + &yaml::quote(&repair.text);
        found.push(report.help("strict agents drop the skill; quote the value").fix(Some(quoted)));
    }
    for pattern in &skill.selection.patterns {
        found.extend(crate::select::compile(pattern).err());
    }
    match skill.header.state {
        HeaderState::Absent if skill.form == SkillForm::Folder => {
            let report = skill.location().report(Rule::MissingFrontMatter, "the file has no front matter");
            found.push(report.help("start it with `name` and `description` between two lines of `---`"));
        }
        HeaderState::Absent | HeaderState::Unreadable => {}
        HeaderState::Read => {
            check_name(linted, found);
            check_texts(skill, found);
            check_keys(skill, found);
            check_metadata(skill, found);
        }
    }
}

fn check_name(linted: &LintedSkill, found: &mut Vec<Diagnostic>) {
    let (skill, file) = (linted.skill, &linted.skill.file);
    let (Some(node), Some(name)) =
        (skill.header.root.get("name"), skill.declared_name().filter(|name| !name.is_empty()))
    else {
        if skill.form == SkillForm::Folder {
            let report = skill.location().report(Rule::MissingName, "the front matter has no `name`");
            found.push(report.help(format!("add `name: {}`", yaml::scalar(&skill.name))));
        }
        return;
    };
    let shown = words::brief(name, 80);
    if let Some(violation) = name::spec_violation(name) {
        let report = file.report(&node.span, Rule::InvalidName, format!("the name `{shown}` {violation}"));
        found.push(report.help("use up to 64 lowercase letters, digits and single hyphens"));
    }
    if name != &*skill.name && !name.nfkc().eq(skill.name.nfkc()) {
        let owner = if skill.form == SkillForm::Folder { "folder" } else { "file" };
        let report =
            file.report(&node.span, Rule::NameMismatch, format!("the name `{shown}` is not the {owner}'s"));
        let help = format!("change the name, or rename the {owner}");
        found.push(report.label(format!("expected `{}`", skill.name)).help(help));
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
    if let Some(node @ Node { kind: yaml::NodeKind::Scalar { text, plain: true }, .. }) =
        root.get("description")
    {
        let rest = file.slice(&(node.span.end..file.line_at(node.span.end).end)).trim_end();
        // People put a space after the `#` of a real comment.
        if rest.strip_prefix(" #").is_some_and(|after| after.starts_with(char::is_alphanumeric)) {
            let message = "YAML ends this description at the `#`";
            let report =
                file.report(&(node.span.start..node.span.end + rest.len()), Rule::CutDescription, message);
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

/// The problem with `entry` of `map`, if its key is a slip for one of the `known` ones.
fn misspelled(
    skill: &Skill,
    map: &Node,
    entry: &yaml::MapEntry,
    known: &[&'static str],
) -> Option<Diagnostic> {
    let key = &entry.key;
    let real = words::near_miss(key, known.iter().copied())
        .filter(|real| real != key && is_no_other_word(key, real))?;
    let report =
        skill.file.report(&entry.key_span, Rule::MisspelledKey, format!("agents ignore the key `{key}`"));
    let fix = map.lacks_but_for(entry, real).then(|| real.to_owned());
    Some(report.help(format!("did you mean `{real}`?")).fix(fix))
}

fn declares_inputs(node: &Node) -> bool {
    node.entries().iter().any(|entry| entry.value.get("type").or(entry.value.get("required")).is_some())
}

fn check_keys(skill: &Skill, found: &mut Vec<Diagnostic>) {
    let root = &skill.header.root;
    for entry in root.entries().iter().filter(|entry| !FRONT_MATTER_KEYS.contains(&&*entry.key)) {
        let report = |rule, message: &str| skill.file.report(&entry.key_span, rule, message);
        let extra = || {
            report(
                Rule::ExtraKey,
                &format!("no known agent reads the key `{}`", words::brief(&entry.key, 60)),
            )
        };
        let means_inputs = ["params", "parameters", "args", "variables"].contains(&&*entry.key);
        if skill.form == SkillForm::Yaml && means_inputs {
            let fix = root.entry("inputs").is_none().then(|| "inputs".to_owned());
            found.push(
                report(Rule::IgnoredInputs, "these inputs are not read")
                    .help("the key for them is `inputs`")
                    .fix(fix),
            );
        } else if means_inputs && declares_inputs(&entry.value) {
            found.push(
                report(Rule::IgnoredInputs, "these inputs are not read")
                    .help("move them to `metadata.inputs`"),
            );
        } else if skill.form == SkillForm::Yaml {
            if YAML_KEYS.iter().chain(SelectionKeys::KEYS).all(|key| words::slips(&entry.key, key).is_none())
            {
                found.push(extra().help("remove it"));
            }
        } else if entry.key == "inputs" && declares_inputs(&entry.value) {
            found.push(
                report(Rule::IgnoredInputs, "these inputs are not read").help("move them under `metadata`"),
            );
        } else {
            found.push(
                misspelled(skill, root, entry, FRONT_MATTER_KEYS)
                    .unwrap_or_else(|| extra().help("move it under `metadata`")),
            );
        }
    }
}

fn check_metadata(skill: &Skill, found: &mut Vec<Diagnostic>) {
    let (Some(metadata), SkillForm::Folder | SkillForm::Markdown) =
        (skill.header.root.get("metadata"), skill.form)
    else {
        return;
    };
    for entry in metadata.entries() {
        if declares_inputs(&entry.value)
            || SelectionKeys::KEYS.iter().any(|key| entry.value.get(key).is_some())
        {
            found.extend(misspelled(skill, metadata, entry, &["inputs", "navyk"]));
        }
    }
    let inputs = metadata.get("inputs").map_or(&[][..], Node::entries);
    if skill.inputs.is_empty()
        && inputs.iter().any(|entry| entry.value.is_map())
        && let Some(odd) = inputs.iter().find(|entry| !entry.value.is_map() && !entry.value.is_null())
    {
        let message = format!("`{}` is no mapping, so none of the inputs is read", odd.key);
        let report = skill.file.report(&odd.key_span, Rule::IgnoredInputs, message);
        found.push(report.help(format!("write `{}: {{type: string}}`", odd.key)));
    }
}
