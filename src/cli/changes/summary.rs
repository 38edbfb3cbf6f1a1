//! The summary that a report of changes starts with.

use std::collections::{BTreeMap, BTreeSet};

use console::{measure_text_width, pad_str, truncate_str};

use super::Changes;
use crate::common::{Diagnostic, escape, words};
use crate::ops::{ChangeKind, PinMove, SkillUpdate};

/// A screen of 80 by 24 also has to hold the command's last word and the next prompt.
pub const SCREEN_LINES: usize = 22;
const COLUMNS: usize = 80;
/// The most rows that a section after the skills keeps when room is short.
const SECTION_ROWS: usize = 3;
const NAME_COLUMNS: usize = 32;

/// At most `room` lines. If a row for each skill does not fit in that, their names stand side by side.
pub fn lines(changes: &Changes, room: usize) -> Vec<String> {
    let skills: Vec<&SkillUpdate> =
        changes.pins.skills.iter().filter(|skill| skill.is_newer() || skill.has_moved()).collect();
    let mut head = Vec::from_iter(headline(changes, &skills));
    head.extend(
        changes.pins.base.iter().map(|base| format!("The base moves: {} in {}", versions(base), base.repo)),
    );

    let mut all =
        [head.clone(), lined_up(skills.iter().map(|skill| (skill.name.to_string(), row(skill))))].concat();
    all.extend(sections(changes, by_skill(&skills), usize::MAX));
    if all.len() > room {
        let rest = sections(changes, by_kind(&skills), SECTION_ROWS);
        let names = side_by_side(&skills, room.saturating_sub(head.len() + rest.len()));
        all = [head, names, rest].concat();
    }
    all.iter().map(|line| truncate_str(&escape::line(line), COLUMNS, "…").trim_end().to_owned()).collect()
}

fn headline(changes: &Changes, skills: &[&SkillUpdate]) -> Option<String> {
    let mut parts = vec![];
    if !skills.is_empty() {
        parts.push(format!("{} changed ({})", words::count(skills.len(), "skill"), size(skills)));
    }
    if changes.pins.skills.len() > skills.len() {
        parts.push(format!("{} with the same content", changes.pins.skills.len() - skills.len()));
    }
    if !changes.held.is_empty() {
        parts.push(format!("{} held back", changes.held.len()));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn size(skills: &[&SkillUpdate]) -> String {
    let files = skills.iter().flat_map(|skill| &skill.files);
    let diff_lines = files.clone().filter_map(|file| file.diff.as_deref()).flat_map(str::lines);
    let [added, removed] =
        ['+', '-'].map(|sign| diff_lines.clone().filter(|line| line.starts_with(sign)).count());
    format!("{}, +{added} -{removed}", words::count(files.count(), "file"))
}

fn versions(pin: &PinMove) -> String {
    match (&pin.refs, &pin.from) {
        (Some([from, to]), _) if from.starts_with("tag:") && to.starts_with("tag:") => {
            format!("{} -> {}", &from[4..], &to[4..])
        }
        (_, Some(from)) => format!("{} -> {}", from.short(), pin.to.short()),
        (_, None) => format!("new at {}", pin.to.short()),
    }
}

fn row(skill: &SkillUpdate) -> String {
    let mut row = match (&skill.pin, skill.action) {
        (_, ChangeKind::Removed) => "removed".to_owned(),
        (Some(pin), _) => versions(pin),
        (None, ChangeKind::Added) => "new".to_owned(),
        (None, _) => "changed".to_owned(),
    };
    row += &format!("  {}", size(&[skill]));
    let remarks =
        [(skill.has_moved(), "moved"), (skill.patched, "patched"), (!skill.gaps.is_empty(), "incomplete")];
    row.extend(remarks.iter().filter(|(holds, _)| *holds).map(|(_, remark)| format!(", {remark}")));
    row
}

fn lined_up(rows: impl Iterator<Item = (String, String)>) -> Vec<String> {
    let rows: Vec<_> = rows.collect();
    let width =
        rows.iter().map(|(name, _)| measure_text_width(name)).max().unwrap_or_default().min(NAME_COLUMNS);
    rows.iter()
        .map(|(name, rest)| format!("  {}  {rest}", pad_str(name, width, console::Alignment::Left, None)))
        .collect()
}

fn side_by_side(skills: &[&SkillUpdate], room: usize) -> Vec<String> {
    let mut lines: Vec<String> = vec![];
    for (at, skill) in skills.iter().enumerate() {
        let is_full = lines.len() + 1 >= room;
        match lines.last_mut() {
            Some(line) if measure_text_width(line) + 1 + measure_text_width(&skill.name) <= COLUMNS => {
                *line += &format!(" {}", skill.name)
            }
            _ if is_full => {
                return [lines, vec![format!("  … and {} more", skills.len() - at)]].concat();
            }
            _ => lines.push(format!("  {}", skill.name)),
        }
    }
    lines
}

fn by_skill(skills: &[&SkillUpdate]) -> Vec<(String, String)> {
    let lines = |skill: &&SkillUpdate| {
        let name = skill.name.to_string();
        skill.capabilities.lines().into_iter().map(move |line| (name.clone(), line))
    };
    skills.iter().flat_map(lines).collect()
}

/// One row for all the kinds, and one with the hosts.
fn by_kind(skills: &[&SkillUpdate]) -> Vec<(String, String)> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for (kind, _) in skills.iter().flat_map(|skill| skill.capabilities.kinds()) {
        *counts.entry(kind).or_default() += 1;
    }
    let kinds: Vec<String> = counts.iter().map(|(kind, count)| format!("{kind} in {count}")).collect();
    let names =
        skills.iter().filter(|skill| !skill.capabilities.kinds().is_empty()).map(|skill| &*skill.name);
    let hosts: BTreeSet<&str> =
        skills.iter().flat_map(|skill| &skill.capabilities.hosts).map(String::as_str).collect();
    let rows = [
        ("kinds", kinds.join(", ")),
        ("skills", Vec::from_iter(names).join(" ")),
        ("hosts", Vec::from_iter(hosts).join(" ")),
    ];
    rows.into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(title, text)| (title.to_owned(), text))
        .collect()
}

fn sections(changes: &Changes, reached: Vec<(String, String)>, most: usize) -> Vec<String> {
    let why = |found: &Diagnostic| found.message.clone();
    let held = changes
        .held
        .iter()
        .map(|skill| (skill.name.to_string(), skill.diagnostics.first().map(why).unwrap_or_default()));
    let tags = changes.newer_tags.iter().map(|newer| {
        let name = newer.name.as_deref().unwrap_or("the base").to_owned();
        (name, format!("{} is newer than {}", newer.newest, newer.tag))
    });
    let mut lines = vec![];
    for (title, rows) in [
        ("Held back:", held.collect()),
        ("Newly reached:", reached),
        ("Newer tags, which `--to TAG` takes:", tags.collect()),
    ] {
        let (count, mut rows) = (rows.len(), lined_up(rows.into_iter()));
        if count > most {
            rows.truncate(most - 1);
            rows.push(format!("  … and {} more", count - rows.len()));
        }
        lines.extend((count > 0).then(|| title.to_owned()).into_iter().chain(rows));
    }
    lines
}
