//! Merges ai.yaml and navyk.yaml entry by entry and key by key, as edits to our side's text.

use std::collections::{HashMap, HashSet};

use super::Versions;
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::rule::Rule;
use crate::yaml::edit::{self, Edit, Key};
use crate::yaml::{self, Node};
use crate::{markers, text, words};

/// Merges the conflicts in `draft`, and says whether it had any.
pub fn merge(draft: &mut Draft, versions: Versions) -> Result<bool> {
    let has_markers = markers::first(&draft.text).is_some();
    let is_untouched = match has_markers {
        true => versions.as_left.as_ref() == Some(&draft.text),
        // Git takes UTF-16 for binary, and leaves our side as it is.
        false => draft.is_utf16() && versions.ours.as_ref() == Some(&draft.text),
    };
    let [our_text, their_text] = match (versions.ours, versions.theirs) {
        (Some(ours), Some(theirs)) if is_untouched => [ours, theirs],
        // The file may have been edited by hand since, so the sides have to come from the file itself.
        _ if has_markers => markers::sides(&draft.text),
        _ => return Ok(false),
    };
    let ancestor_text = versions.ancestor.unwrap_or_default();
    let by_hand = format!("settle the conflict markers in {} by hand, then run `navyk sync`", draft.path);
    let (Some(ours), Some(theirs)) = (edit::tree(&our_text), edit::tree(&their_text)) else {
        let message = format!("one side of the conflict in {} is not valid YAML", draft.path);
        return Err(Error::breaking(Rule::MergeConflict, message).hint(by_hand));
    };
    let ancestor = edit::tree(&ancestor_text).unwrap_or_default();

    let mut merge = Merge::default();
    merge.value(&[], &[], [Some(&ancestor), Some(&ours), Some(&theirs)]);
    if !merge.clashes.is_empty() {
        let placed = merge.clashes.iter().map(|clash| format!("{}: {clash}", draft.path.file_name()));
        return Err(super::clash(placed.collect()).hint(by_hand));
    }
    draft.text = our_text;
    for (path, edit) in merge.edits {
        draft.edit(&path, edit).map_err(|error| Error { hints: vec![by_hand.clone()], ..error })?;
    }
    draft.text = with_their_comments(&draft.text, &ancestor_text, &their_text, &theirs);
    Ok(true)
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
        // Two lists of what is allowed or included that start from nothing are two answers, not one longer one.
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
fn identity(item: &Node) -> String {
    let part = |key| item.get("source")?.get(key)?.text();
    match (part("name"), part("path"), part("repo")) {
        (_, Some(path), Some(repo)) => format!("{path} in {repo}"),
        (Some(only), None, None) | (None, Some(only), None) => only.to_owned(),
        _ => yaml::flow(item),
    }
}

/// Where each top-level key starts, and each item or key directly below it, with a name that is the same in every
/// version of the file.
fn landmarks(root: &Node) -> Vec<(String, std::ops::Range<usize>)> {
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

/// Edits carry values and no comments. So each comment that their side wrote goes above the entry that it stood
/// in or before, or else to the end.
fn with_their_comments(merged: &str, ancestor: &str, their_text: &str, theirs: &Node) -> String {
    let comments_of = |text: &str| yaml::comments(text, &edit::tree(text).unwrap_or_default());
    let known: HashSet<String> =
        [merged, ancestor].into_iter().flat_map(comments_of).map(|(_, comment)| comment).collect();
    let places: HashMap<_, _> = landmarks(&edit::tree(merged).unwrap_or_default()).into_iter().collect();
    let their_places = landmarks(theirs);
    let mut insertions = vec![];
    for (at, comment) in
        yaml::comments(their_text, theirs).into_iter().filter(|(_, text)| !known.contains(text))
    {
        let line = text::line_at(their_text, at);
        let owner = their_places.iter().find(|(_, span)| span.end >= line.start);
        let start =
            owner.and_then(|(name, _)| places.get(name)).map(|span| text::line_at(merged, span.start).start);
        insertions.push((start.unwrap_or(merged.len()), comment));
    }
    insertions.sort_by_key(|(start, _)| *start);
    let (mut out, mut copied) = (String::new(), 0);
    for (start, comment) in insertions {
        let indent = merged[start..].len() - merged[start..].trim_start_matches(' ').len();
        out += &merged[copied..start];
        if !out.is_empty() && !out.ends_with('\n') {
            out.push('\n');
        }
        out += &format!("{}{comment}\n", " ".repeat(indent));
        copied = start;
    }
    out + &merged[copied..]
}
