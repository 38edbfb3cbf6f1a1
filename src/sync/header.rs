//! The front matter of a copy: without navyk's own keys, and in the YAML that the reference validator reads.

use crate::format::yaml::{self, MapEntry, NodeKind};
use crate::format::{Node, Skill, SkillForm};

/// Whether strict agents would refuse the skill's own front matter, or it has keys that only navyk reads.
pub fn needs_rewriting(skill: &Skill) -> bool {
    let metadata = skill.header.root.get("metadata").map_or(&[][..], Node::entries);
    skill.form == SkillForm::Yaml
        || !skill.header.repairs.is_empty()
        || text_of(skill, "name") != Some(&skill.name)
        || text_of(skill, "description").is_none()
        || metadata.iter().any(|entry| is_navyks(skill, entry))
}

/// Lines stay as they are wherever they can, so that `patch` finds an edit of them in the source.
pub fn rewrite(skill: &Skill, is_redescribed: bool) -> String {
    let description = if skill.description.is_empty() { &*skill.name } else { &skill.description };
    let is_described = !is_redescribed && text_of(skill, "description").is_some();
    let new_value = |key: &str| match key {
        "name" if text_of(skill, key) != Some(&skill.name) => Some(Node::string(&skill.name)),
        "description" if !is_described => Some(Node::string(description)),
        "argument-hint" => skill.header.unquoted_hint(&skill.file).map(|(_, text)| Node::string(text)),
        _ => None,
    };
    let (root, mut header) = (&skill.header.root, String::new());
    for key in ["name", "description"].into_iter().filter(|key| root.entry(key).is_none()) {
        header.extend(new_value(key).map(|value| written(key, &value)));
    }
    let lines = lines_of_entries(skill);
    header += lines.as_ref().map_or("", |(above, _)| above);
    for (at, entry) in root.entries().iter().enumerate() {
        // A YAML skill's other keys are navyk's, and the body states what they mean.
        if skill.form == SkillForm::Yaml
            && !["name", "description", "disable-model-invocation"].contains(&&*entry.key)
        {
            continue;
        }
        let own_lines =
            lines.as_ref().map(|(_, lines)| lines[at]).filter(|lines| is_strict(skill, entry, lines));
        let has_ours =
            entry.key == "metadata" && entry.value.entries().iter().any(|entry| is_navyks(skill, entry));
        let value = match (new_value(&entry.key), own_lines) {
            (Some(value), _) => Some(value),
            _ if has_ours => {
                let others = entry.value.entries().iter().filter(|entry| !is_navyks(skill, entry));
                without_empty(&Node::map(others.map(|entry| (&*entry.key, entry.value.clone()))))
            }
            (None, Some(lines)) => {
                header += lines;
                continue;
            }
            (None, None) => without_empty(&entry.value),
        };
        header.extend(value.map(|value| written(&entry.key, &value)));
    }
    header
}

fn text_of<'a>(skill: &'a Skill, key: &str) -> Option<&'a str> {
    skill.header.root.get(key).filter(|node| node.is_string())?.text().filter(|text| !text.trim().is_empty())
}

/// Other tools have an `inputs` of their own under `metadata`, which declares nothing to navyk.
fn is_navyks(skill: &Skill, entry: &MapEntry) -> bool {
    entry.key == "navyk" || (entry.key == "inputs" && !skill.inputs.is_empty())
}

/// The comments above the first key, and the lines of each entry, if every key starts a line.
fn lines_of_entries(skill: &Skill) -> Option<(&str, Vec<&str>)> {
    let (file, span) = (&skill.file, &skill.header.span);
    let mut starts: Vec<usize> =
        skill.header.root.entries().iter().map(|entry| entry.key_span.start).collect();
    let starts_line = |&start: &usize| file.line_at(start).start == start;
    if skill.form == SkillForm::Yaml || !starts.is_sorted() || !starts.iter().all(starts_line) {
        return None;
    }
    starts.push(span.end);
    let lines = starts.windows(2).map(|pair| file.slice(&(pair[0]..pair[1])));
    let above = file.slice(&(span.start..starts[0]));
    Some((if above.contains("---") { "" } else { above }, lines.collect()))
}

/// The validator refuses flow style, anchors and tags, and takes any three hyphens for the closing fence.
fn is_strict(skill: &Skill, entry: &MapEntry, lines: &str) -> bool {
    let is_repaired = skill.header.repairs.iter().any(|repair| {
        (entry.key_span.start..entry.key_span.start + lines.len()).contains(&repair.span.start)
    });
    let value = lines.split_once(':').map_or("", |(_, value)| value.trim_start());
    let marks = ['[', '{', '&', '*', '!'];
    let has_mark =
        if entry.value.text().is_some() { value.starts_with(marks) } else { value.contains(marks) };
    !is_repaired && !has_mark && !lines.contains("---")
}

/// Only flow style can write an empty list or mapping, and to an agent it is the same as none.
fn without_empty(node: &Node) -> Option<Node> {
    let kept = match &node.kind {
        NodeKind::Scalar { .. } => return Some(node.clone()),
        NodeKind::List(items) => Node::list(items.iter().filter_map(without_empty)),
        NodeKind::Map(entries) => {
            Node::map(entries.iter().filter_map(|entry| Some((&*entry.key, without_empty(&entry.value)?))))
        }
    };
    (kept.items().len() + kept.entries().len() > 0).then_some(kept)
}

fn written(key: &str, value: &Node) -> String {
    match value.text().filter(|text| text.contains("---")) {
        Some(text) => format!("{}: {}\n", yaml::scalar(key), yaml::quote(text).replace("--", "-\\x2d")),
        None => yaml::block(&Node::map([(key, value.clone())])),
    }
}
