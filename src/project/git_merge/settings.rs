//! Merges ai.yaml and navyk.yaml entry by entry and key by key, as edits to our side's text.

use std::collections::{HashMap, HashSet};

use super::{MergeVersions, comments};
use crate::common::{Error, Result, Rule, Span, conflict_markers, words};
use crate::config::FileEdit;
use crate::format::yaml::{self, edit};
use crate::format::{Edit, Key, Node};

/// Merges the conflicts in `file_edit`, and says whether it had any.
pub fn merge(file_edit: &mut FileEdit, versions: MergeVersions) -> Result<bool> {
    let has_markers = conflict_markers::first(&file_edit.text).is_some();
    let is_untouched = match has_markers {
        true => versions.as_left.as_ref() == Some(&file_edit.text),
        // Git takes UTF-16 for binary, and leaves our side as it is.
        false => {
            file_edit.is_utf16() && !versions.is_staged && versions.ours.as_ref() == Some(&file_edit.text)
        }
    };
    let ancestors = versions.ancestors();
    let [our_text, their_text] = match (versions.ours, versions.theirs) {
        (Some(ours), Some(theirs)) if is_untouched => [ours, theirs],
        // The file may have been edited by hand since, so the sides have to come from the file itself.
        _ if has_markers => conflict_markers::sides(&file_edit.text),
        _ => return Ok(false),
    };

    let by_hand = format!("settle the conflict markers in {} by hand, then run `navyk sync`", file_edit.path);
    let (Some(ours), Some(theirs)) = (edit::tree(&our_text), edit::tree(&their_text)) else {
        let message = format!("one side of the conflict in {} is not valid YAML", file_edit.path);
        return Err(Error::breaking(Rule::MergeConflict, message).hint(by_hand));
    };
    let [first, second] = ancestors.each_ref().map(|text| edit::tree(text).unwrap_or_default());
    let ancestor = joined(&first, &second);

    let mut merge = Merge::default();
    merge.value(&[], &[], [Some(&ancestor), Some(&ours), Some(&theirs)]);
    if !merge.clashes.is_empty() {
        let placed = merge.clashes.iter().map(|clash| format!("{}: {clash}", file_edit.path.file_name()));
        return Err(super::clash(placed.collect()).hint(by_hand));
    }
    file_edit.text = our_text;
    for (path, edit) in merge.edits {
        let brought = match &edit {
            Edit::Set(node) => std::slice::from_ref(node),
            Edit::Append(nodes) => nodes,
            Edit::Remove => &[],
        };
        if brought.iter().any(|node| has_alias(node, &node.span, &their_text)) {
            let message =
                format!("their change to {} uses a YAML alias, which a merge would lose", file_edit.path);
            return Err(Error::breaking(Rule::MergeConflict, message).hint(by_hand));
        }
        file_edit.edit(&path, edit).map_err(|error| Error { hints: vec![by_hand.clone()], ..error })?;
    }
    file_edit.text = comments::merge(&file_edit.text, &ancestors, &their_text);
    Ok(true)
}

/// What two ancestors have between them. Where they differ, it has a value that no side can have kept.
fn joined(first: &Node, second: &Node) -> Node {
    let join = |node: &Node, other: Option<&Node>| joined(node, other.unwrap_or(node));
    if second.is_null() || yaml::flow(first) == yaml::flow(second) {
        first.clone()
    } else if first.is_null() {
        second.clone()
    } else if first.is_map() && second.is_map() {
        let added = second.entries().iter().filter(|entry| first.entry(&entry.key).is_none());
        let entries = first.entries().iter().chain(added);
        Node::map(entries.map(|entry| (&*entry.key, join(&entry.value, second.get(&entry.key)))))
    } else if first.is_list() && second.is_list() {
        let twin =
            |list: &Node, item| list.items().iter().find(|other| identity(other) == identity(item)).cloned();
        let added = second.items().iter().filter(|item| twin(first, item).is_none());
        Node::list(first.items().iter().chain(added).map(|item| join(item, twin(second, item).as_ref())))
    } else {
        Node::string("<<<<<<<")
    }
}

/// Whether any part of `node` is written outside `whole`, or as an alias.
fn has_alias(node: &Node, whole: &Span, text: &str) -> bool {
    let mut children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
    node.span.start < whole.start
        || text.get(node.span.clone()).is_some_and(|written| written.starts_with('*'))
        || children.any(|child| has_alias(child, whole, text))
}

/// The ancestor's version of a value, ours and theirs.
type Values<'n> = [Option<&'n Node>; 3];

#[derive(Default)]
struct Merge<'n> {
    /// What brings their changes into our text, in order.
    edits: Vec<(Vec<Key<'n>>, Edit)>,
    clashes: Vec<String>,
}

impl<'n> Merge<'n> {
    /// `path` leads to the value in our text, and `names` says the same to people.
    fn value(&mut self, path: &[Key<'n>], names: &[&str], values: Values<'n>) {
        let values = values.map(|node| node.filter(|node| !node.is_null()));
        let [ancestor, ours, theirs] = values.map(|node| node.map(yaml::flow));
        if theirs == ancestor || theirs == ours {
            return;
        }
        let all_are = |is: fn(&Node) -> bool| values.iter().flatten().all(|node| is(node));
        // Where both sides have newly written a list such as `allow`, joining the two would widen what each meant.
        let is_set =
            matches!(path, [Key::Name("skills" | "agents")]) || (path.len() == 1 && ancestor.is_some());
        let is_ours_unchanged = ours == ancestor;
        if all_are(Node::is_map)
            && (path.is_empty() || !is_ours_unchanged || (ours.is_some() && theirs.is_some()))
        {
            self.mapping(path, names, values);
        } else if all_are(Node::is_list) && is_set {
            self.list(path, names, values);
        } else if is_ours_unchanged {
            self.edits.push((path.to_vec(), values[2].map_or(Edit::Remove, |node| Edit::Set(node.clone()))));
        } else {
            self.clash(names, values);
        }
    }

    fn clash(&mut self, names: &[&str], [_, ours, theirs]: Values) {
        let [ours, theirs] = [ours, theirs]
            .map(|node| node.map_or("removed".to_owned(), |node| words::brief(&yaml::flow(node), 200)));
        self.clashes.push(format!("{}: ours is {ours}, theirs is {theirs}", names.join(" > ")));
    }

    fn mapping(&mut self, path: &[Key<'n>], names: &[&str], values: Values<'n>) {
        let mut seen = HashSet::new();
        for entry in values.into_iter().rev().flatten().flat_map(Node::entries) {
            if seen.insert(&entry.key) {
                let (path, names) =
                    ([path, &[Key::Name(&entry.key)]].concat(), [names, &[&entry.key]].concat());
                self.value(&path, &names, values.map(|node| node?.get(&entry.key)));
            }
        }
    }

    fn list(&mut self, path: &[Key<'n>], names: &[&str], values: Values<'n>) {
        let [ancestor, ours, theirs] = values.map(|node| node.map_or(&[][..], Node::items));
        let by_identity =
            |items: &'n [Node]| items.iter().map(|item| (identity(item), item)).collect::<HashMap<_, _>>();
        let (in_ancestor, in_ours, in_theirs) =
            (by_identity(ancestor), by_identity(ours), by_identity(theirs));
        if in_ours.len() < ours.len() || in_theirs.len() < theirs.len() {
            return self.clashes.push(format!("{}: one side has the same item twice", names.join(" > ")));
        }
        let is_same = |a: &Node, b: &Node| yaml::flow(a) == yaml::flow(b);
        let (mut removed, mut added) = (vec![], vec![]);
        for (at, item) in ours.iter().enumerate() {
            let name = identity(item);
            let (values, names) =
                ([in_ancestor.get(&name).copied(), Some(item), in_theirs.get(&name).copied()], [&*name]);
            match values {
                [_, _, Some(_)] => self.value(&[path, &[Key::Index(at)]].concat(), &names, values),
                [Some(old), _, None] if is_same(old, item) => removed.push(Key::Index(at)),
                [Some(_), _, None] => self.clash(&names, values),
                [None, _, None] => {}
            }
        }
        for item in theirs {
            let name = identity(item);
            match in_ancestor.get(&name) {
                _ if in_ours.contains_key(&name) => {}
                None => added.push(item.clone()),
                Some(old) if is_same(old, item) => {}
                Some(_) => self.clash(&[&name], [None, None, Some(item)]),
            }
        }
        // Removals come after the edits that count on our positions, and from the end.
        self.edits.extend(removed.into_iter().rev().map(|key| ([path, &[key]].concat(), Edit::Remove)));
        if !added.is_empty() {
            self.edits.push((path.to_vec(), Edit::Append(added)));
        }
    }
}

/// What tells an item of a list from the others. For an entry of ai.yaml that is its source, in whatever version.
pub fn identity(item: &Node) -> String {
    let part = |key| item.get("source")?.get(key)?.text();
    match (part("name"), part("path"), part("repo")) {
        (_, Some(path), Some(repo)) => format!("{path} in {repo}"),
        (Some(only), None, None) | (None, Some(only), None) => only.to_owned(),
        _ => yaml::flow(item),
    }
}
