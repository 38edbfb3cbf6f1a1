//! A copy's `metadata` lacks navyk's own keys, so an edit of it goes to the source key by key, and not line by line.

use crate::common::{Span, text};
use crate::format::Node;
use crate::format::skill::front_matter;
use crate::format::yaml::edit::{self, Edit, Key};
use crate::format::yaml::flow;

const KEY: &str = "metadata";

/// The lines of the `metadata` entry in the front matter of `text`.
fn lines_in(text: &str) -> Option<Span> {
    let start = front_matter::opening(text)?.end;
    let mut header = text::lines(&text[start..]).take_while(|(_, line)| line.trim_end() != "---");
    let is_key = |line: &str| {
        line.split_once(':').is_some_and(|(key, _)| key.trim_end().trim_matches(['"', '\'']) == KEY)
    };
    let (at, first) = header.find(|(_, line)| is_key(line))?;
    let rest = header.take_while(|(_, line)| line.starts_with([' ', '\t', '\n', '#', '}']));
    let last = rest.filter(|(_, line)| line.starts_with([' ', '\t', '}'])).last().unwrap_or((at, first));
    Some(start + at..start + last.0 + last.1.len())
}

/// That entry as it is written, or nothing.
pub fn entry(text: &str) -> &str {
    lines_in(text).map_or("", |lines| &text[lines])
}

/// `text` with `new` in place of that entry, if it has one.
pub fn replaced(text: &str, new: &str) -> String {
    lines_in(text).map_or(text.to_owned(), |lines| [&text[..lines.start], new, &text[lines.end..]].concat())
}

/// The entry `source` with the change from the entry `written` to `edited`, unless one of them cannot be followed.
pub fn carry(source: &str, written: &str, edited: &str) -> Option<String> {
    if written == edited {
        return Some(source.to_owned());
    }
    let (written, edited) = (edit::tree(written)?, edit::tree(edited)?);
    let no_keys = Node::map([]);
    let [written, edited] =
        [&written, &edited].map(|root| root.get(KEY).filter(|node| !node.is_null()).unwrap_or(&no_keys));
    edited.is_map().then(|| carry_keys(source.to_owned(), &[Key::Name(KEY)], written, edited))?
}

fn carry_keys(mut source: String, path: &[Key], written: &Node, edited: &Node) -> Option<String> {
    for new in edited.entries() {
        let (path, old) = ([path, &[Key::Name(&new.key)]].concat(), written.get(&new.key));
        if old.is_some_and(|old| flow(old) == flow(&new.value)) {
            continue;
        }
        source =
            if new.value.is_map() && edit::descend(&edit::tree(&source)?, &path).is_some_and(Node::is_map) {
                carry_keys(source, &path, old.unwrap_or(&Node::default()), &new.value)?
            } else {
                edit::apply(&source, &path, &Edit::Set(new.value.clone()))?
            };
    }
    for old in written.entries().iter().filter(|old| edited.entry(&old.key).is_none()) {
        source = edit::apply(&source, &[path, &[Key::Name(&old.key)]].concat(), &Edit::Remove)?;
    }
    Some(source)
}
