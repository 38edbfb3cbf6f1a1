//! Changes one value in a YAML text and leaves the rest as it is.
//!
//! Each result is parsed again and compared with the tree that was meant, so an edit is right or refused.

use std::str::FromStr;

use yaml_edit::{YamlFile, YamlNode};

use super::{MapEntry, Node, NodeKind, block, flow};
use crate::common::{Span, TextFile, text};

#[derive(Clone, Copy, Debug)]
pub enum Key<'a> {
    Name(&'a str),
    Index(usize),
}

pub enum Edit {
    /// Sets the value, and creates the mappings that lead to it.
    Set(Node),
    /// Adds to the list, and creates it if it is missing.
    Append(Vec<Node>),
    Remove,
}

pub fn tree(text: &str) -> Option<Node> {
    super::parse(&TextFile::new("", text.to_owned())).ok().map(|document| document.root)
}

fn child<'n>(node: &'n Node, key: Key) -> Option<&'n Node> {
    match key {
        Key::Name(name) => node.entry(name).map(|entry| &entry.value),
        Key::Index(index) => node.items().get(index),
    }
}

pub fn descend<'n>(root: &'n Node, path: &[Key]) -> Option<&'n Node> {
    path.iter().try_fold(root, |node, key| child(node, *key))
}

/// `text` with `edit` made at `path`, unless its layout does not allow that.
pub fn apply(text: &str, path: &[Key], edit: &Edit) -> Option<String> {
    let before = tree(text)?;
    let mut meant = before.clone();
    change(&mut meant, path, edit)?;
    let is_meant = |text: &String| {
        tree(text).is_some_and(|root| flow(&root) == flow(&meant) || is_void(&root, &meant, path))
    };
    let ended = if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
    let edited = match edit {
        Edit::Remove => [cut_lines, cut_inline, remove]
            .into_iter()
            .find_map(|way| way(&ended, &before, path).filter(is_meant)),
        _ => [block, |node: &Node| flow(node) + "\n"].into_iter().find_map(|style| {
            let edited = if before.is_null() {
                Some(format!("{ended}{}", style(&meant)))
            } else {
                insert(&ended, &before, &meant, path, edit, style)
            };
            edited.filter(is_meant)
        }),
    }?;
    let unended = edited.strip_suffix('\n').filter(|_| ended != text).map(str::to_owned);
    Some(unended.filter(is_meant).unwrap_or(edited))
}

/// Whether the trees differ only in that the collection which lost its last child has become null.
fn is_void(root: &Node, meant: &Node, path: &[Key]) -> bool {
    let Some((_, parent)) = path.split_last() else { return false };
    let is_empty = descend(meant, parent)
        .is_some_and(|node| node.text().is_none() && node.items().is_empty() && node.entries().is_empty());
    let mut meant = meant.clone();
    is_empty
        && change(&mut meant, parent, &Edit::Set(Node::default())).is_some()
        && flow(root) == flow(&meant)
}

/// Makes the edit in a tree.
fn change(node: &mut Node, path: &[Key], edit: &Edit) -> Option<()> {
    if node.is_null() {
        node.kind = if path.is_empty() { NodeKind::List(vec![]) } else { NodeKind::Map(vec![]) };
    }
    match (&mut node.kind, path, edit) {
        (kind, [], Edit::Set(value)) => *kind = value.kind.clone(),
        (NodeKind::List(items), [], Edit::Append(new)) => items.extend(new.iter().cloned()),
        (NodeKind::Map(entries), [Key::Name(name)], Edit::Remove) => {
            entries.retain(|entry| entry.key != *name)
        }
        (NodeKind::List(items), [Key::Index(index)], Edit::Remove) if *index < items.len() => {
            drop(items.remove(*index))
        }
        (NodeKind::List(items), [Key::Index(index), rest @ ..], _) => {
            change(items.get_mut(*index)?, rest, edit)?
        }
        (NodeKind::Map(entries), [Key::Name(name), rest @ ..], _) => {
            if entries.iter().all(|entry| entry.key != *name) {
                entries.push(MapEntry { key: (*name).to_owned(), key_span: 0..0, value: Node::default() });
            }
            change(&mut entries.iter_mut().find(|entry| entry.key == *name)?.value, rest, edit)?;
        }
        _ => return None,
    }
    Some(())
}

fn open(file: &YamlFile, path: &[Key]) -> Option<YamlNode> {
    path.iter().try_fold(YamlNode::Mapping(file.document()?.as_mapping()?), |node, key| match *key {
        Key::Name(name) => node.as_mapping()?.get(name),
        Key::Index(index) => node.as_sequence()?.get(index),
    })
}

fn insert(
    text: &str,
    before: &Node,
    meant: &Node,
    path: &[Key],
    edit: &Edit,
    style: fn(&Node) -> String,
) -> Option<String> {
    let file = YamlFile::from_str(text).ok()?;
    let syntax =
        |node: Node| open(&YamlFile::from_str(&style(&Node::map([("k", node)]))).ok()?, &[Key::Name("k")]);
    if let Edit::Append(items) = edit
        && descend(before, path).is_some_and(Node::is_list)
    {
        let list = open(&file, path)?;
        for item in items {
            list.as_sequence()?.push(syntax(item.clone())?);
        }
    } else {
        let known =
            (0..path.len()).rfind(|&length| descend(before, &path[..length]).is_some_and(Node::is_map))?;
        let Key::Name(name) = path[known] else { return None };
        open(&file, &path[..known])?
            .as_mapping()?
            .set(name, syntax(descend(meant, &path[..=known])?.clone())?);
    }
    Some(file.to_string())
}

/// Removes a child that has its lines to itself. Unlike the editor, this keeps the blank lines after it,
/// and leaves an emptied block as the bare key that it was before its first child.
fn cut_lines(text: &str, root: &Node, path: &[Key]) -> Option<String> {
    let lines = own_lines(text, root, path)?;
    Some([&text[..lines.start], &text[lines.end..]].concat())
}

/// The lines of the child at `path`, if it has them to itself.
fn own_lines(text: &str, root: &Node, path: &[Key]) -> Option<Span> {
    let (last, parent) = path.split_last()?;
    let (parent, node) = (descend(root, parent)?, descend(root, path)?);
    let start = match last {
        Key::Name(name) => parent.entry(name)?.key_span.start,
        Key::Index(_) => text.get(..node.span.start)?.trim_end().strip_suffix('-')?.len(),
    };
    let (first, last) = (text::line_at(text, start), text::line_at(text, node.span.end.max(start)));
    let is_block = !text.get(parent.span.start..)?.starts_with(['[', '{']);
    (is_block && text[first.start..start].trim().is_empty())
        .then(|| first.start..text.len().min(last.end + 1))
}

/// `text` without `children` of the collection at `path`, at the cost of one edit. They must be in order, have their
/// lines to themselves, and leave another child behind.
pub fn cut_all(text: &str, path: &[Key], children: &[Key]) -> Option<String> {
    let (before, mut edited, mut copied) = (tree(text)?, String::new(), 0);
    let mut meant = before.clone();
    for child in children {
        let lines = own_lines(text, &before, &[path, &[*child]].concat())?;
        edited += text.get(copied..lines.start)?;
        copied = lines.end;
    }
    edited += &text[copied..];
    if !text.ends_with('\n') && edited.ends_with('\n') {
        edited.pop();
    }
    for child in children.iter().rev() {
        change(&mut meant, &[path, &[*child]].concat(), &Edit::Remove)?;
    }
    (flow(&tree(&edited)?) == flow(&meant)).then_some(edited)
}

/// Removes an item of a flow list with the comma before it, and keeps the layout after it.
fn cut_inline(text: &str, root: &Node, path: &[Key]) -> Option<String> {
    let (Key::Index(index), parent) = path.split_last()? else { return None };
    let items = descend(root, parent)?.items();
    let (before, item) = (items.get(index.checked_sub(1)?)?, items.get(*index)?);
    (text.get(before.span.end..item.span.start)?.trim() == ",")
        .then(|| [&text[..before.span.end], &text[item.span.end..]].concat())
}

fn remove(text: &str, _root: &Node, path: &[Key]) -> Option<String> {
    let (file, (last, parent)) = (YamlFile::from_str(text).ok()?, path.split_last()?);
    let parent = open(&file, parent)?;
    match *last {
        Key::Name(name) => drop(parent.as_mapping()?.remove(name)?),
        Key::Index(index) => drop(parent.as_sequence()?.remove(index)?),
    }
    Some(file.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAYOUTS: &[&str] = &[
        "# top\nskills:\n",
        "skills:  # none yet\n# tail\n",
        "skills:",
        "skills: []\n",
        "skills: [{source: {name: a}}]  # flow\n",
        "---\nskills:\n- source:\n    name: a",
        "skills:\n  # about a\n  - source: {name: a}  # t\n\n  # tail\n",
        "skills:\n    -   source:\n            name: a\n        settings:\n            instructions: |\n                hi\n\n# end\n",
        "skills:\n  - source: {name: a}\n    settings: &shared\n      inputs:\n  - source: {name: б}\n    settings: *shared\n...\n",
        "{\"skills\": [\n  {\"source\": {\"name\": \"a\"}}\n]}\n",
    ];

    #[test]
    fn append_then_remove_gives_the_text_back() {
        let item = Node::map([(
            "source",
            Node::map([("repo", Node::string("https://h/a.git")), ("ref", Node::string("tag:1.10"))]),
        )]);
        for text in LAYOUTS {
            let count = tree(text).unwrap().entry("skills").unwrap().value.items().len();
            let added = apply(text, &[Key::Name("skills")], &Edit::Append(vec![item.clone()])).expect(text);
            assert!(added.contains("\"tag:1.10\""), "{added}");
            assert_eq!(
                apply(&added, &[Key::Name("skills"), Key::Index(count)], &Edit::Remove).expect(&added),
                *text
            );
        }
    }

    #[test]
    fn an_edit_that_would_reach_another_entry_through_an_anchor_is_refused() {
        let path = [Key::Name("skills"), Key::Index(0), Key::Name("settings"), Key::Name("instructions")];
        assert_eq!(apply(LAYOUTS[8], &path, &Edit::Set(Node::string("x"))), None);
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::generators::seeded(200))]

        #[test]
        fn any_text_can_be_set_and_comments_stay(value in crate::testing::generators::yaml_soup(), layout in 4..8_usize) {
            let path = [Key::Name("skills"), Key::Index(0), Key::Name("settings"), Key::Name("instructions")];
            let edited = apply(LAYOUTS[layout], &path, &Edit::Set(Node::string(&value))).unwrap();
            let root = tree(&edited).unwrap();
            proptest::prop_assert_eq!(descend(&root, &path).unwrap().text(), Some(&*value));
            for comment in LAYOUTS[layout].lines().filter_map(|line| line.find('#').map(|at| &line[at..])) {
                proptest::prop_assert!(edited.contains(comment));
            }
        }
    }
}
