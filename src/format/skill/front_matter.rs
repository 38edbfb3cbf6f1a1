//! Splits a Markdown skill into its YAML header and its body, and reads past the slips that authors make.

use super::banner;
use super::unquoted::{self, Repair};
use crate::common::{Diagnostic, Rule, Span, SpannedText, TextFile, text};
use crate::format::yaml::{self, Document, Node, NodeKind, Reader};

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
    /// The comments and blank lines above the opening fence, with that fence's line, if there are any.
    pub banner: Option<Span>,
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

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

/// The opening fence's line, with its line end.
pub fn opening(text: &str) -> Option<Span> {
    let start = banner::length(text);
    let (_, line) = text::lines(&text[start..]).next().filter(|(_, line)| is_fence(line))?;
    let end = start + line.len();
    // Below a heading or a comment, `---` may as well be a rule in a document that has no front matter.
    let has_header =
        || closing(&text[end..]).is_some_and(|(length, _)| banner::is_header(&text[end..end + length]));
    (text[..start].trim().is_empty() || has_header()).then_some(start..end)
}

fn closing(text: &str) -> Option<(usize, &str)> {
    text::lines(text).find(|(_, line)| is_fence(line))
}

pub fn read(reader: &mut Reader) -> (Header, SpannedText) {
    let file = reader.file;
    let from = |start| SpannedText::verbatim(file, start..file.text.len());
    let Some(open) = opening(&file.text) else { return (Header::default(), from(0)) };
    match closing(&file.text[open.end..]) {
        Some((length, fence)) => {
            let header = Header::parse(reader, open.end..open.end + length);
            let banner = (open.start > 0).then_some(0..open.end);
            (Header { banner, ..header }, from(open.end + length + fence.len()))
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
    /// The opening fence as strict agents need it: at the very top, with any banner's words as comments below it.
    pub fn strict_opening(&self, file: &TextFile) -> String {
        format!("---\n{}", banner::as_comments(self.banner.as_ref().map_or("", |span| file.slice(span))))
    }

    /// An `argument-hint` such as `[file]`, which its author means as text, and that text.
    pub fn unquoted_hint<'a>(&'a self, file: &'a TextFile) -> Option<(&'a Node, &'a str)> {
        let hint = self.root.get("argument-hint").filter(|node| node.is_list())?;
        let written = file.slice(&hint.span);
        (written.starts_with('[') && written.ends_with(']')).then_some((hint, written))
    }

    pub fn parse(reader: &mut Reader, span: Span) -> Self {
        match parse_repairing(reader, span) {
            Ok(header) if header.root.is_map() || header.root.is_null() => return header,
            Ok(header) => drop(reader.map(&header.root, "a skill's YAML")),
            Err(found) => reader.problems.push(found),
        }
        Self { state: HeaderState::Unreadable, ..Self::default() }
    }
}

fn parse_repairing(reader: &mut Reader, span: Span) -> Result<Header, Diagnostic> {
    let text = reader.file.slice(&span);
    let (mut parsed, mut repairs) = (yaml::parse_as(reader.file, span.start, text), vec![]);
    let may_lack_quotes = match &parsed {
        Ok(_) => text.contains(": &") || text.contains(": !"),
        Err(found) => found.rule == Rule::InvalidYaml,
    };
    if may_lack_quotes {
        let found = unquoted::find(text);
        match parse_masked(reader, &span, found) {
            Some(Ok((document, made))) => (parsed, repairs) = (Ok(document), made),
            Some(Err(remaining)) if parsed.is_err() => return Err(remaining),
            _ => {}
        }
    }
    let mut document = parsed?;
    reader.problems.append(&mut document.duplicates);
    Ok(Header { root: document.root, state: HeaderState::Read, span, banner: None, repairs })
}

/// Each of `repairs` is masked with as many harmless bytes, so that every span stays true. `None` means that they
/// do not apply.
fn parse_masked(
    reader: &Reader,
    span: &Span,
    mut repairs: Vec<Repair>,
) -> Option<Result<(Document, Vec<Repair>), Diagnostic>> {
    if repairs.is_empty() || repairs.len() > REPAIRS {
        return None;
    }
    let mut text = reader.file.slice(span).to_owned();
    for repair in &mut repairs {
        let gap = repair.gap(&text);
        text.replace_range(
            repair.span.clone(),
            &(gap.to_owned() + &"x".repeat(repair.span.len() - gap.len())),
        );
        repair.span = span.start + repair.span.start..span.start + repair.span.end;
    }
    let mut document = match yaml::parse_as(reader.file, span.start, &text) {
        Ok(document) => document,
        Err(found) => return Some(Err(found)),
    };
    // A mask that is not found has landed inside some other text, unless it went with a duplicate key.
    let found = repairs.iter().filter(|repair| unmask(&mut document.root, repair)).count();
    (found == repairs.len() || !document.duplicates.is_empty()).then_some(Ok((document, repairs)))
}

/// Puts the text of `repair` in place of its mask, and returns whether that was found.
fn unmask(node: &mut Node, repair: &Repair) -> bool {
    let mut is_found = false;
    match &mut node.kind {
        NodeKind::List(items) => items.iter_mut().for_each(|item| is_found |= unmask(item, repair)),
        NodeKind::Map(entries) => {
            entries.iter_mut().for_each(|entry| is_found |= unmask(&mut entry.value, repair))
        }
        NodeKind::Scalar { .. }
            if repair.span.contains(&node.span.start) && node.span.end <= repair.span.end =>
        {
            node.kind = NodeKind::Scalar { text: repair.text.clone(), plain: false };
            is_found = true;
        }
        NodeKind::Scalar { .. } => {}
    }
    is_found
}
