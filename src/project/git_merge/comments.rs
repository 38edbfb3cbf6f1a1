//! Brings the other side's changes to comments into a merged settings file, since edits carry only values.

use std::collections::{HashMap, HashSet};

use super::settings::identity;
use crate::common::{Span, text};
use crate::format::Node;
use crate::format::yaml::{self, edit};

/// `merged` without the comments that their side deleted, and with those that it wrote. Each of these goes above the
/// entry that it stood in or before, or else to the end.
pub fn merge(merged: &str, ancestors: &[String; 2], theirs: &str) -> String {
    let in_ancestors: HashSet<String> =
        ancestors.iter().flat_map(|text| comments(text)).map(|(_, text)| text).collect();
    let in_theirs = comments(theirs);
    let mut known = in_ancestors.clone();
    let mut replacements: Vec<(Span, String)> = vec![];
    for (at, comment) in comments(merged) {
        if in_ancestors.contains(&comment) && in_theirs.iter().all(|(_, kept)| *kept != comment) {
            replacements.push((extent(merged, at), String::new()));
        }
        known.insert(comment);
    }
    let places: HashMap<String, Span> = landmarks(merged).into_iter().collect();
    let their_places = landmarks(theirs);
    for (at, comment) in in_theirs.iter().filter(|(_, comment)| !known.contains(comment)) {
        let line = text::line_at(theirs, *at);
        let owner = their_places.iter().find(|(_, span)| span.end >= line.start);
        let start = match owner.and_then(|(name, _)| places.get(name)) {
            Some(span) => text::line_at(merged, span.start).start,
            None => merged.len(),
        };
        let indent = merged[start..].len() - merged[start..].trim_start_matches(' ').len();
        replacements.push((start..start, format!("{}{comment}\n", " ".repeat(indent))));
    }
    replacements.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut out, mut copied) = (String::new(), 0);
    for (span, replacement) in replacements {
        out += &merged[copied..span.start];
        if !replacement.is_empty() && !out.is_empty() && !out.ends_with('\n') {
            out.push('\n');
        }
        out += &replacement;
        copied = span.end;
    }
    out + &merged[copied..]
}

fn comments(text: &str) -> Vec<(usize, String)> {
    yaml::comments(text, &edit::tree(text).unwrap_or_default())
}

/// The comment at `at` with the space before it, or its whole line if it has that to itself.
fn extent(text: &str, at: usize) -> Span {
    let line = text::line_at(text, at);
    match text[line.start..at].trim_end().len() {
        0 => line.start..text.len().min(line.end + 1),
        length => line.start + length..line.end,
    }
}

/// Where each top-level key starts, and each item or key directly below it, with a name that is the same in every
/// version of the file.
fn landmarks(text: &str) -> Vec<(String, Span)> {
    let root: Node = edit::tree(text).unwrap_or_default();
    let mut found = vec![];
    for entry in root.entries() {
        found.push((entry.key.clone(), entry.key_span.clone()));
        for item in entry.value.items() {
            found.push((format!("{} {}", entry.key, identity(item)), item.span.clone()));
        }
        for inner in entry.value.entries() {
            found.push((format!("{} {}", entry.key, inner.key), inner.key_span.start..inner.value.span.end));
        }
    }
    found
}
