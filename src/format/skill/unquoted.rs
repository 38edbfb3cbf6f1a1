//! Finds the values in a skill's YAML that are text, and that only lack their quotes.

use std::collections::HashSet;

use super::FRONT_MATTER_KEYS;
use crate::common::{Span, text};
use crate::format::yaml;

/// The keys whose value is never a structure, so that more of what follows them can be taken for text.
const TEXT_KEYS: &[&str] = &["description", "argument-hint", "when_to_use", "compatibility", "title"];

/// A value as it stands, and the text that its author meant.
#[derive(Clone, Debug)]
pub struct Repair {
    pub span: Span,
    pub text: String,
}

impl Repair {
    /// The space that must come before whatever replaces it in `source`, where its span starts right at the colon.
    pub fn gap(&self, source: &str) -> &'static str {
        if source.get(..self.span.start).is_some_and(|before| before.ends_with(':')) { " " } else { "" }
    }
}

/// A line with its offset.
type Line<'a> = (usize, &'a str);

/// The value of a key, or a list's item.
struct Value<'a> {
    text: &'a str,
    /// The same with its key or its dash, which is YAML by itself.
    entry: &'a str,
    is_text_key: bool,
}

/// The values of `yaml` that need quotes, with spans that count from its start.
pub fn find(yaml: &str) -> Vec<Repair> {
    let lines: Vec<Line> = text::lines(yaml).collect();
    let words = yaml.split(|c: char| c.is_whitespace() || ",[]{}".contains(c));
    let anchors_and_aliases: HashSet<&str> = words.filter(|word| word.starts_with(['&', '*'])).collect();
    let (mut repairs, mut at) = (vec![], 0);
    while at < lines.len() {
        let Some((span, is_text_key, count)) = value_at(&lines[at..]) else {
            at += 1;
            continue;
        };
        let value = Value { text: &yaml[span.clone()], entry: &yaml[lines[at].0..span.end], is_text_key };
        if value.is_misread(&anchors_and_aliases) && value.starts_as_text() && value.goes_on_as_text() {
            // No value can start a line, so such a one has to move up to its key.
            let before = &yaml[..span.start];
            let start = if before.ends_with('\n') { before.trim_end().len() } else { span.start };
            repairs.push(Repair { span: start..span.end, text: value.folded() });
        }
        at += count;
    }
    repairs
}

/// Splits `key: value`, where the key is one word.
pub fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_key = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    (is_key && value.chars().next().is_none_or(char::is_whitespace)).then(|| (key, value.trim_ascii_start()))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_blank_or_comment(line: &str) -> bool {
    line.trim_ascii().is_empty() || line.trim_start().starts_with('#')
}

/// Whether YAML would see a key in `line`, of however many words.
fn has_colon(line: &str) -> bool {
    line.contains(": ") || line.trim_end().ends_with(':')
}

/// The value that the first of `lines` introduces, whether its key is for text, and how many lines it takes.
fn value_at(lines: &[Line]) -> Option<(Span, bool, usize)> {
    let (offset, line) = *lines.first()?;
    let mut item = line.trim_start_matches(' ');
    while let Some(rest) = item.strip_prefix("- ") {
        item = rest.trim_start_matches(' ');
    }
    let (is_text_key, column, mut value) = match split_key(item) {
        Some((key, value)) => (TEXT_KEYS.contains(&key), line.len() - item.len(), value),
        None if line.trim_start_matches(' ').starts_with("- ") => (false, indent(line), item),
        None => return None,
    };
    let mut start = offset + line.len() - value.len();
    let is_prose = is_text_key || value.trim().contains(' ');
    if is_blank_or_comment(value) {
        let (offset, line) = *lines[1..].iter().find(|(_, line)| !is_blank_or_comment(line))?;
        value = line.trim_ascii_start();
        start = offset + line.len() - value.len();
        let is_map = !is_text_key && has_colon(value) && yaml::is_well_formed(value);
        if is_map || value.starts_with("- ") || split_key(value).is_some() {
            return None;
        }
    }
    let count = 1 + wrapped_lines(&lines[1..], column, is_prose, is_text_key);
    let (offset, last) = lines[count - 1];
    let end = offset + last.trim_ascii_end().len();
    (start < end).then_some((start..end, is_text_key, count))
}

/// How many of `lines` go on with a value whose key stands in `column`. Prose may go on without indentation.
fn wrapped_lines(lines: &[Line], column: usize, is_prose: bool, is_text_key: bool) -> usize {
    let is_outside = |line: &str| indent(line) <= column && !line.trim().is_empty();
    let ends_it = |line: &str| {
        let is_item = line.starts_with('-') && !(is_text_key && column == 0);
        !is_prose || is_item || line.starts_with('#') || split_key(line).is_some()
    };
    let count =
        lines.iter().take_while(|(_, line)| !(is_outside(line) && ends_it(line.trim_start()))).count();
    let mut lines = &lines[..count];
    // Lines that all read as `Some words: value` are keys, as they are to YAML.
    if lines.iter().all(|(_, line)| !is_outside(line) || has_colon(line)) {
        lines = &lines[..lines.iter().take_while(|(_, line)| !is_outside(line)).count()];
    }
    lines.iter().rposition(|(_, line)| !is_blank_or_comment(line)).map_or(0, |last| last + 1)
}

impl Value<'_> {
    fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default().trim_end()
    }

    /// Whether it starts with a lone `>` or `|`, as a block of text does.
    fn is_block(&self) -> bool {
        let sign = self.first_line().split(" #").next().unwrap_or_default().trim_end();
        sign.strip_prefix(['>', '|']).is_some_and(|rest| rest.chars().all(|c| "+-123456789".contains(c)))
    }

    /// Whether YAML refuses it, or would drop its first word as a tag or as an anchor that nothing uses.
    fn is_misread(&self, anchors_and_aliases: &HashSet<&str>) -> bool {
        let (word, rest) = self.first_line().split_once(' ').unwrap_or((self.first_line(), ""));
        let has = |sign: char, name: &str| anchors_and_aliases.contains(&*format!("{sign}{name}"));
        let is_structure = rest.starts_with(['[', '{', '"', '\'', '|', '>', '#'])
            || (rest.is_empty() && self.text.contains('\n'));
        match word.split_at_checked(1) {
            Some(("*", name)) => !has('&', name) || !is_blank_or_comment(rest),
            Some(("&", name)) => !has('*', name) && !is_structure,
            Some(("!", name)) => !name.starts_with('!') && !is_structure,
            _ => word.starts_with("{{") || !yaml::is_well_formed(self.entry),
        }
    }

    /// A quote or a bracket that is never closed is a real error, and so is a fault within a list or a map.
    fn starts_as_text(&self) -> bool {
        let goes_on = |rest: &str| !is_blank_or_comment(rest);
        match self.text.chars().next() {
            Some('[' | '{') => after_brackets(self.text).is_some_and(|rest| {
                self.is_text_key || (goes_on(rest) && !rest.trim_start().starts_with([',', ']', '}']))
            }),
            Some(quote @ ('"' | '\'')) => {
                let inner = self.text[1..].replace(if quote == '"' { "\\\"" } else { "''" }, "");
                inner.split_once(quote).is_some_and(|(_, rest)| goes_on(rest))
            }
            _ => self.is_text_key || !self.is_block(),
        }
    }

    /// A later line that has a key is a misplaced key, which no quoting mends.
    fn goes_on_as_text(&self) -> bool {
        let is_structure = |line: &str| {
            let is_known = line.split(':').next().is_some_and(|word| FRONT_MATTER_KEYS.contains(&word));
            let has_key = split_key(line).is_some() && !line.starts_with(char::is_uppercase);
            let is_next_item = line.starts_with('-') && self.text.starts_with('-');
            is_known || (!self.is_text_key && (has_key || is_next_item || line.starts_with('#')))
        };
        !self.text.lines().skip(1).map(str::trim).any(is_structure)
    }

    /// Its lines joined as YAML joins those of a plain value.
    fn folded(&self) -> String {
        let mut text = String::new();
        for line in self.text.lines().skip(self.is_block().into()).map(str::trim) {
            if line.is_empty() {
                text.push('\n');
            } else if !text.is_empty() && !text.ends_with('\n') {
                text.push(' ');
            }
            text += line;
        }
        text
    }
}

/// What follows the bracket that closes the one that `text` starts with.
fn after_brackets(text: &str) -> Option<&str> {
    let mut depth = 0_usize;
    for (at, bracket) in text.match_indices(['[', '{', ']', '}']) {
        depth = if ["[", "{"].contains(&bracket) { depth + 1 } else { depth.checked_sub(1)? };
        if depth == 0 {
            return Some(&text[at + 1..]);
        }
    }
    None
}
