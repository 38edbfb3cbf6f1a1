//! Splits a Markdown skill into its YAML header and its body, and repairs the commonest slip in headers.

use crate::common::{Diagnostic, Rule, Span, SpannedText, text};
use crate::format::yaml::{self, Node, NodeKind, Reader};

/// More broken values than this are not a slip.
const REPAIRS: usize = 32;

/// A skill's YAML.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// A mapping, or null.
    pub root: Node,
    pub state: HeaderState,
    /// The text between the fences.
    pub span: Span,
    /// Plain values that YAML refuses, which were read as if quoted.
    pub repairs: Vec<Repair>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum HeaderState {
    #[default]
    Absent,
    Unreadable,
    Read,
}

#[derive(Clone, Debug)]
pub struct Repair {
    pub span: Span,
    pub text: String,
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

/// The opening fence's line, with its line end.
pub fn opening(text: &str) -> Option<Span> {
    let (at, line) = text::lines(text).find(|(_, line)| !line.trim().is_empty())?;
    is_fence(line.trim_start()).then_some(at..at + line.len())
}

pub fn read(reader: &mut Reader) -> (Header, SpannedText) {
    let file = reader.file;
    let from = |start| SpannedText::verbatim(file, start..file.text.len());
    let Some(open) = opening(&file.text) else { return (Header::default(), from(0)) };
    match text::lines(&file.text[open.end..]).find(|(_, line)| is_fence(line)) {
        Some((length, fence)) => {
            (Header::parse(reader, open.end..open.end + length), from(open.end + length + fence.len()))
        }
        None => {
            let found =
                file.report(&file.line_at(open.start), Rule::InvalidYaml, "the front matter is never closed");
            reader.problems.push(found.help("end it with a line of `---`"));
            (Header { state: HeaderState::Unreadable, ..Header::default() }, from(open.end))
        }
    }
}

impl Header {
    pub fn parse(reader: &mut Reader, span: Span) -> Self {
        match parse_repairing(reader, span) {
            Ok(header) if header.root.is_map() || header.root.is_null() => return header,
            Ok(header) => drop(reader.map(&header.root, "a skill's YAML")),
            Err(found) => reader.problems.push(found),
        }
        Self { state: HeaderState::Unreadable, ..Self::default() }
    }
}

/// A value that the parser trips on is masked with as many harmless bytes, so that every span stays true.
fn parse_repairing(reader: &mut Reader, span: Span) -> Result<Header, Diagnostic> {
    let mut text = std::borrow::Cow::from(reader.file.slice(&span));
    let mut repairs: Vec<Repair> = vec![];
    let mut document = loop {
        let found = match yaml::parse_as(reader.file, span.start, &text) {
            Ok(document) => break document,
            Err(found) => found,
        };
        if found.rule != Rule::InvalidYaml || repairs.len() == REPAIRS {
            return Err(found);
        }
        let value = plain_value_at(&text, found.location.span.start - span.start).ok_or(found)?;
        let lines = || text[value.clone()].split('\n');
        let folded = lines().map(str::trim).collect::<Vec<_>>().join(" ");
        let mask = |line: &str| " ".repeat(indent(line)) + &"x".repeat(line.len() - indent(line));
        let masked = lines().map(mask).collect::<Vec<_>>().join("\n");
        text.to_mut().replace_range(value.clone(), &masked);
        repairs.push(Repair { span: span.start + value.start..span.start + value.end, text: folded });
    };
    reader.problems.append(&mut document.duplicates);
    if !repairs.is_empty() {
        unmask(&mut document.root, &repairs);
    }
    Ok(Header { root: document.root, state: HeaderState::Read, span, repairs })
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Splits `  - key: value` into the key's column and the value's offset.
fn key_and_value(line: &str) -> Option<(usize, usize)> {
    let (key, value) = line.trim_start_matches([' ', '-']).split_once(": ")?;
    let is_key = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    (is_key && !(key.starts_with(char::is_uppercase) && line.starts_with(' ')))
        .then(|| (line.len() - key.len() - 2 - value.len(), line.len() - value.trim_start().len()))
}

/// The plain value around `offset`, if it holds `: ` or starts with a character that YAML reserves.
fn plain_value_at(text: &str, offset: usize) -> Option<Span> {
    let mut line = text::line_at(text, offset);
    // A list's item, or a value on the line after its key.
    let item = text[line.clone()].trim_start_matches([' ', '-']);
    if line.end - item.len() == offset && offset > line.start && item.starts_with(['@', '`']) {
        return Some(offset..offset + item.trim_end().len());
    }
    // A wrapped value's later lines have no key. One that has is a misplaced key, which no quoting mends.
    let (column, start) = loop {
        match key_and_value(&text[line.clone()]) {
            Some((column, value)) => break (column, line.start + value),
            None => line = text::line_at(text, line.start.checked_sub(1)?),
        }
    };
    let later = text::lines(text.get(line.end + 1..).unwrap_or_default());
    let wrapped: Vec<_> =
        later.take_while(|(_, next)| indent(next) > column && !next.trim().is_empty()).collect();
    let end = wrapped.last().map_or(line.end, |(at, last)| line.end + 1 + at + last.len());
    let value = text[start..end].trim_end();
    let has_key =
        |next: &str| key_and_value(&next.replace('\n', " ")).is_some() || next.trim_start().starts_with('#');
    let trips = value.contains(": ")
        || value.contains(":\n")
        || value.ends_with(':')
        || value.starts_with(['@', '`']);
    let is_plain = !value.starts_with(['[', '{', '&', '*', '"', '\'', '|', '>', '!', '#']);
    (trips && is_plain && (start..=end).contains(&offset) && !wrapped.iter().any(|(_, next)| has_key(next)))
        .then_some(start..start + value.len())
}

fn unmask(node: &mut Node, repairs: &[Repair]) {
    match &mut node.kind {
        NodeKind::List(items) => items.iter_mut().for_each(|item| unmask(item, repairs)),
        NodeKind::Map(entries) => entries.iter_mut().for_each(|entry| unmask(&mut entry.value, repairs)),
        NodeKind::Scalar { .. } => {
            if let Some(repair) = repairs.iter().find(|repair| repair.span.start == node.span.start) {
                node.kind = NodeKind::Scalar { text: repair.text.clone(), plain: false };
            }
        }
    }
}
