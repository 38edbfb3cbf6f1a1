//! Takes typed values out of a tree, and collects a diagnostic for each one that does not fit.

use std::str::FromStr;
use std::sync::Arc;

use super::{MapEntry, Node, NodeKind};
use crate::common::{Diagnostic, Location, Rule, Span, SpannedText, TextFile, limits, text, words};

/// In every method, `what` is the value's name in messages.
pub struct Reader<'a> {
    pub file: &'a Arc<TextFile>,
    pub problems: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a Arc<TextFile>) -> Self {
        Self { file, problems: vec![] }
    }

    pub fn locate(&self, span: &Span) -> Location {
        Location::new(self.file, span)
    }

    /// Reports that `node` is not `expected`.
    pub fn mismatch<T>(&mut self, node: &Node, what: &str, expected: &str) -> Option<T> {
        let actual = match &node.kind {
            _ if node.is_null() => "empty".to_owned(),
            NodeKind::Scalar { text, .. } => format!("\"{}\"", words::brief(text, 40)),
            NodeKind::List(_) => "a list".to_owned(),
            NodeKind::Map(_) => "a mapping".to_owned(),
        };
        let found = self.file.report(&node.span, Rule::InvalidValue, format!("{what} cannot be {actual}"));
        self.problems.push(found.label(format!("expected {expected}")));
        None
    }

    /// The value of a key that must be there.
    pub fn required<'n>(&mut self, map: &'n Node, key: &str, what: &str) -> Option<&'n Node> {
        if map.is_map() && map.get(key).is_none() {
            let found = self.file.report(&map.span, Rule::InvalidValue, format!("{what} has no `{key}`"));
            self.problems.push(found.help(format!("add `{key}`")));
        }
        map.get(key)
    }

    /// A mapping's entries. Null is an empty mapping.
    pub fn map<'n>(&mut self, node: &'n Node, what: &str) -> &'n [MapEntry] {
        if !node.is_map() && !node.is_null() {
            self.mismatch::<()>(node, what, "a mapping");
        }
        node.entries()
    }

    /// Checks that `node` is a mapping with no keys but `known`. True if it is.
    pub fn fields(&mut self, node: &Node, what: &str, known: &[&str]) -> bool {
        let before = self.problems.len();
        for entry in self.map(node, what).iter().filter(|entry| !known.contains(&&*entry.key)) {
            self.unknown_key(node, entry, what, known);
        }
        self.problems.len() == before
    }

    /// For mappings that other tools add keys to: reports only the keys that are slips for `known` ones.
    pub fn slips(&mut self, node: &Node, what: &str, known: &[&str]) {
        for entry in node.entries().iter().filter(|entry| !known.contains(&&*entry.key)) {
            if words::near_miss(&entry.key, known.iter().copied()).is_some() {
                self.unknown_key(node, entry, what, known);
            }
        }
    }

    fn unknown_key(&mut self, map: &Node, entry: &MapEntry, what: &str, known: &[&str]) {
        let keys = known.iter().copied();
        let message = format!("unknown key `{}` in {what}", words::brief(&entry.key, 60));
        let obvious = words::near_miss(&entry.key, keys.clone()).filter(|key| map.lacks_but_for(entry, key));
        let found = self.file.report(&entry.key_span, Rule::UnknownKey, message);
        let found =
            found.label(format!("expected {}", words::list(known, "or"))).fix(obvious.map(str::to_owned));
        self.problems.push(found.helps(words::did_you_mean(&entry.key, keys)));
    }

    /// A list's items. Null is an empty list.
    pub fn list<'n>(&mut self, node: &'n Node, what: &str) -> &'n [Node] {
        if !node.is_list() && !node.is_null() {
            self.mismatch::<()>(node, what, "a list");
        }
        node.items()
    }

    pub fn text<'n>(&mut self, node: &'n Node, what: &str) -> Option<&'n str> {
        node.text().or_else(|| self.mismatch(node, what, "text"))
    }

    pub fn excerpt(&mut self, node: &Node, what: &str) -> Option<SpannedText> {
        self.text(node, what).map(|text| SpannedText::quoted(self.file, node.span.clone(), text))
    }

    /// Text that `parse` turns into a value; its error is reported under `rule`.
    pub fn parsed<T, E: ToString>(
        &mut self,
        node: &Node,
        what: &str,
        rule: Rule,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Option<T> {
        let parsed = parse(self.text(node, what)?);
        parsed.map_err(|why| self.problems.push(self.file.report(&node.span, rule, why.to_string()))).ok()
    }

    /// A list's items, or a lone scalar as a list of one.
    pub fn one_or_many<'n>(&mut self, node: &'n Node, what: &str) -> &'n [Node] {
        if node.text().is_some() && !node.is_null() {
            std::slice::from_ref(node)
        } else {
            self.list(node, what)
        }
    }

    /// One text or a list of them.
    pub fn texts(&mut self, node: &Node, what: &str) -> Vec<String> {
        let items = self.one_or_many(node, what);
        let what = format!("an item of {what}");
        items.iter().filter_map(|item| self.text(item, &what)).map(str::to_owned).collect()
    }

    pub fn boolean(&mut self, node: &Node, what: &str) -> Option<bool> {
        node.text().and_then(text::boolean).or_else(|| self.mismatch(node, what, "`true` or `false`"))
    }

    /// A count of bytes or of skills.
    pub fn size(&mut self, node: &Node, what: &str) -> Option<usize> {
        self.number(node, what, 0..=limits::PROMPT)
    }

    pub fn number<T: FromStr + PartialOrd + std::fmt::Display>(
        &mut self,
        node: &Node,
        what: &str,
        range: std::ops::RangeInclusive<T>,
    ) -> Option<T> {
        let number =
            node.text().and_then(|text| text.trim().parse().ok()).filter(|number| range.contains(number));
        number.or_else(|| {
            self.mismatch(node, what, &format!("a number from {} to {}", range.start(), range.end()))
        })
    }
}
