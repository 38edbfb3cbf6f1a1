//! YAML as a tree with spans, in which every scalar keeps the text that was typed.

pub mod edit;
mod parse;
mod reader;
mod write;

pub use parse::{Document, is_well_formed, parse, parse_as};
pub use reader::Reader;
pub use write::{block, flow, quote, scalar};

use crate::common::{Span, text};

/// A YAML value and where it stands.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub span: Span,
    pub kind: NodeKind,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    /// `plain` means neither quoted nor a block. A value that was left out is plain and empty.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<MapEntry>),
}

impl Default for NodeKind {
    fn default() -> Self {
        Self::Scalar { text: String::new(), plain: true }
    }
}

#[derive(Clone, Debug)]
pub struct MapEntry {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    /// A string, to be written out.
    pub fn string(text: &str) -> Self {
        Self { span: 0..0, kind: NodeKind::Scalar { text: text.to_owned(), plain: false } }
    }

    /// A mapping, to be written out.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        let entries =
            entries.into_iter().map(|(key, value)| MapEntry { key: key.to_owned(), key_span: 0..0, value });
        Self { span: 0..0, kind: NodeKind::Map(entries.collect()) }
    }

    /// A list, to be written out.
    pub fn list(items: impl IntoIterator<Item = Node>) -> Self {
        Self { span: 0..0, kind: NodeKind::List(items.into_iter().collect()) }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.kind, NodeKind::Scalar { text, plain: true } if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
    }

    /// A scalar's text, whatever type YAML would give it.
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// Text for people to read. Of a map of languages that is the English one, else the first.
    pub fn prose(&self) -> Option<&str> {
        let translated = || self.get("en").or(self.entries().first().map(|entry| &entry.value))?.text();
        self.text().or_else(translated).map(str::trim).filter(|text| !text.is_empty())
    }

    /// A list's items; none for anything else.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            NodeKind::List(items) => items,
            _ => &[],
        }
    }

    /// A mapping's entries; none for anything else.
    pub fn entries(&self) -> &[MapEntry] {
        match &self.kind {
            NodeKind::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Whether every YAML parser takes it for a string.
    pub fn is_string(&self) -> bool {
        matches!(&self.kind, NodeKind::Scalar { text, plain } if !plain || write::is_plain_string(text))
    }

    /// The value with the types that YAML 1.2 gives its scalars.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.kind {
            _ if self.is_null() => serde_json::Value::Null,
            NodeKind::Scalar { text, plain: true } if !write::is_plain_string(text) => {
                serde_json::from_str(&text.to_lowercase()).unwrap_or_else(|_| text.clone().into())
            }
            NodeKind::Scalar { text, .. } => text.clone().into(),
            NodeKind::List(items) => items.iter().map(Self::to_json).collect(),
            NodeKind::Map(entries) => {
                entries.iter().map(|entry| (entry.key.clone(), entry.value.to_json())).collect()
            }
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, NodeKind::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, NodeKind::List(_))
    }

    pub fn entry(&self, key: &str) -> Option<&MapEntry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    /// Whether `entry` could be renamed to `key` without any other entry being, or being meant as, that key.
    pub fn lacks_but_for(&self, entry: &MapEntry, key: &str) -> bool {
        self.entries()
            .iter()
            .all(|other| other.key == entry.key || crate::common::words::slips(&other.key, key).is_none())
    }

    /// The value of `key`, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value).filter(|value| !value.is_null())
    }
}

/// Each comment in `text`, which parses as `root`, with its offset.
pub fn comments(text: &str, root: &Node) -> Vec<(usize, String)> {
    fn scalars(node: &Node, spans: &mut Vec<Span>) {
        spans.extend(node.text().map(|_| node.span.clone()));
        node.items().iter().for_each(|item| scalars(item, spans));
        for entry in node.entries() {
            spans.push(entry.key_span.clone());
            scalars(&entry.value, spans);
        }
    }
    let mut spans = vec![];
    scalars(root, &mut spans);
    let comment = |(start, line): (usize, &str)| {
        let (at, _) =
            line.match_indices('#').find(|(at, _)| !spans.iter().any(|span| span.contains(&(start + at))))?;
        Some((start + at, line[at..].trim_end().to_owned()))
    };
    text::lines(text).filter_map(comment).collect()
}
