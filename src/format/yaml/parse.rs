//! Builds the tree from the parser's events, within a budget.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput};

use super::{MapEntry, Node, NodeKind};
use crate::common::{Diagnostic, Rule, Span, TextFile, limits};

/// So many keys are compared with each other sooner than they are hashed.
const FEW_KEYS: usize = 16;

/// A parsed document. Of a key that stands twice it holds the first value.
#[derive(Debug, Default)]
pub struct Document {
    pub root: Node,
    pub duplicates: Vec<Diagnostic>,
}

/// Parses a whole file.
pub fn parse(file: &Arc<TextFile>) -> Result<Document, Diagnostic> {
    parse_as(file, 0, &file.text)
}

/// Whether `text` keeps to YAML's syntax. No alias is expanded for this.
pub fn is_well_formed(text: &str) -> bool {
    Parser::new_from_str(text).all(|event| event.is_ok())
}

/// Parses `text` as if it stood in `file` from `offset` on.
pub fn parse_as(file: &Arc<TextFile>, offset: usize, text: &str) -> Result<Document, Diagnostic> {
    let mut builder = Builder {
        parser: Parser::new_from_str(text),
        file,
        text,
        offset,
        anchors: HashMap::new(),
        spent: Cost::default(),
        duplicates: vec![],
    };
    let mut root = Node { span: offset..offset, kind: NodeKind::default() };
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(Document { root, duplicates: builder.duplicates }),
            (event, span) if event.is_node() => match builder.node(event, span, 0)? {
                node if node.is_null() => {}
                node if root.is_null() => root = node,
                node => {
                    let found =
                        file.report(&node.span, Rule::InvalidYaml, "a second YAML document starts here");
                    return Err(found.help("remove the `---` line above and merge the two"));
                }
            },
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Cost {
    nodes: usize,
    bytes: usize,
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    file: &'a Arc<TextFile>,
    text: &'a str,
    offset: usize,
    anchors: HashMap<usize, (Node, Cost)>,
    spent: Cost,
    duplicates: Vec<Diagnostic>,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Diagnostic> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                let span = span.byte_range().unwrap_or_default();
                // A block scalar's span takes in the blank lines after it.
                let length = self.text.get(span.clone()).unwrap_or_default().trim_end().len();
                Ok((event, self.offset + span.start..self.offset + span.start + length))
            }
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => {
                Err(self.file.report(&(self.offset..self.offset), Rule::InvalidYaml, "the YAML ends early"))
            }
        }
    }

    fn syntax_error(&self, error: &ScanError) -> Diagnostic {
        let at = error.marker().byte_offset().unwrap_or_default().min(self.text.len());
        let width = self.text.get(at..).and_then(|rest| rest.chars().next()).map_or(0, char::len_utf8);
        let span = self.offset + at..self.offset + at + width;
        let help = match error.kind() {
            ErrorKind::RecursionLimitExceeded => return self.too_deep(&span),
            ErrorKind::TabNotAllowed
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::TabInIndentation
            | ErrorKind::TabInPlainScalar => "indent with spaces, not tabs",
            ErrorKind::UnknownQuotedScalarEscape => "double the backslash, or use single quotes",
            _ => "check the indentation, and quote a value that holds `: ` or starts with a symbol",
        };
        self.file.report(&span, Rule::InvalidYaml, format!("invalid YAML: {}", error.info())).help(help)
    }

    fn too_deep(&self, span: &Span) -> Diagnostic {
        let message = format!("the YAML is nested deeper than the limit of {} levels", limits::DEPTH);
        self.file.report(span, Rule::TooLarge, message)
    }

    fn spend(&mut self, cost: Cost, span: &Span) -> Result<(), Diagnostic> {
        self.spent = Cost { nodes: self.spent.nodes + cost.nodes, bytes: self.spent.bytes + cost.bytes };
        let excess = if self.spent.nodes > limits::YAML_NODES {
            format!("over the limit of {} nodes", limits::YAML_NODES)
        } else if self.spent.bytes > limits::YAML_TEXT {
            limits::over(limits::YAML_TEXT)
        } else {
            return Ok(());
        };
        let message = format!("with its aliases expanded, the YAML is {excess}");
        Err(self.file.report(span, Rule::TooLarge, message))
    }

    fn node(&mut self, event: Event<'a>, mut span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let before = self.spent;
        let anchor = event.anchor_id();
        self.spend(Cost { nodes: 1, bytes: event.scalar().map_or(0, |(text, _)| text.len()) }, &span)?;
        let kind = match event {
            Event::Scalar { value, style, tag, .. } => {
                let text = if span.is_empty() && value == "~" { String::new() } else { value.into_owned() };
                NodeKind::Scalar { text, plain: matches!(style, ScalarStyle::Plain { .. }) && tag.is_none() }
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, &span, depth)?,
            _ if depth >= limits::DEPTH => return Err(self.too_deep(&span)),
            Event::SequenceStart { .. } => NodeKind::List(self.children(&mut span, depth)?),
            _ => {
                let children = self.children(&mut span, depth)?;
                NodeKind::Map(self.entries(children)?)
            }
        };
        let node = Node { span, kind };
        if let Some(anchor) = anchor {
            let cost =
                Cost { nodes: self.spent.nodes - before.nodes, bytes: self.spent.bytes - before.bytes };
            self.spend(cost, &node.span)?;
            self.anchors.insert(anchor, (node.clone(), cost));
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, span: &Span, depth: usize) -> Result<NodeKind, Diagnostic> {
        let Some((node, cost)) = self.anchors.get(&anchor) else {
            let message = "invalid YAML: an alias inside its own anchor";
            return Err(self.file.report(span, Rule::InvalidYaml, message));
        };
        if depth + height(node) > limits::DEPTH {
            return Err(self.too_deep(span));
        }
        let (kind, cost) = (node.kind.clone(), *cost);
        self.spend(cost, span).map(|()| kind)
    }

    /// Reads to the end of a collection, and stretches `span` over it.
    fn children(&mut self, span: &mut Span, depth: usize) -> Result<Vec<Node>, Diagnostic> {
        let mut children = vec![];
        loop {
            let (event, next) = self.next()?;
            if !event.is_node() {
                span.end = if next.is_empty() { span.end } else { next.end };
                return Ok(children);
            }
            let child = self.node(event, next, depth + 1)?;
            span.end = span.end.max(child.span.end);
            children.push(child);
        }
    }

    fn entries(&mut self, children: Vec<Node>) -> Result<Vec<MapEntry>, Diagnostic> {
        let (mut own, mut merged) = (Vec::with_capacity(children.len() / 2), vec![]);
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            match key.kind {
                NodeKind::Scalar { text, plain: true }
                    if text == "<<" && (value.is_map() || value.is_list()) =>
                {
                    let maps = std::iter::once(&value).chain(value.items());
                    merged.extend(maps.flat_map(Node::entries).cloned());
                }
                NodeKind::Scalar { text, .. } => own.push(MapEntry { key: text, key_span: key.span, value }),
                _ => {
                    let found =
                        self.file.report(&key.span, Rule::InvalidYaml, "invalid YAML: a key must be text");
                    return Err(found.help("quote a value that starts with `{{`"));
                }
            }
        }
        let written = own.len();
        own.append(&mut merged);
        let is_new = |at: usize| own[..at].iter().all(|earlier| earlier.key != own[at].key);
        if own.len() <= FEW_KEYS && (0..own.len()).all(is_new) {
            return Ok(own);
        }
        let mut seen = HashSet::new();
        let first: Vec<bool> = own.iter().map(|entry| seen.insert(&entry.key)).collect();
        for (entry, _) in own.iter().zip(&first).take(written).filter(|(_, first)| !**first) {
            let message = format!("`{}` is set twice", entry.key);
            let found = self.file.report(&entry.key_span, Rule::DuplicateKey, message);
            self.duplicates.push(found.help("keep one, or merge the two"));
        }
        let mut first = first.into_iter();
        own.retain(|_| first.next() == Some(true));
        Ok(own)
    }
}

/// The levels of collections in `node`.
fn height(node: &Node) -> usize {
    let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
    usize::from(node.text().is_none()) + children.map(height).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Document, Diagnostic> {
        parse(&TextFile::new("f", text.into()))
    }

    #[test]
    fn scalars_stay_as_typed() {
        let root = read("[1.10, 007, no, ~]").unwrap().root;
        assert_eq!(
            root.items().iter().filter_map(Node::text).collect::<Vec<_>>(),
            ["1.10", "007", "no", "~"]
        );
    }

    #[test]
    fn written_keys_beat_merged_ones() {
        let document = read("a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}\n---\n").unwrap();
        let b = document.root.get("b").unwrap();
        assert_eq!([b.get("x").unwrap().text(), b.get("y").unwrap().text()], [Some("3"), Some("2")]);
        assert!(document.duplicates.is_empty());
    }

    #[test]
    fn a_duplicate_key_has_a_position() {
        assert_eq!(read("a: 1\nb: 2\na: 3\n").unwrap().duplicates[0].location.position(), (3, 1));
    }

    #[test]
    fn depth_and_aliases_are_limited() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(read(&nested(64)).is_ok());
        let laughs: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
        for text in [nested(65), nested(100_000), format!("a0: &a0 x\n{laughs}")] {
            assert_eq!(read(&text).unwrap_err().rule, Rule::TooLarge);
        }
    }
}
