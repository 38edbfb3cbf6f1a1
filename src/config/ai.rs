//! ai.yaml, in SourceCraft's format: imports, and each skill's settings.

use std::path::Path;
use std::sync::Arc;

use super::{GitPath, read_path, written_path};
use crate::common::{Diagnostic, Location, RelPath, Rule, SkillName, SpannedText, TextFile, words};
use crate::format::skill::parse_skill_path;
use crate::format::{Node, Reader, SavedDefault, SkillForm};

#[derive(Clone, Debug, Default)]
pub struct AiFile {
    pub root: Node,
    /// One for each item of `skills`, in order.
    pub entries: Vec<AiEntry>,
    /// What is wrong outside any entry. With any, settings may have been lost.
    pub problems: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct AiEntry {
    pub source: EntrySource,
    /// The value that names the skill, else the entry.
    pub location: Location,
    pub instructions: Option<SpannedText>,
    pub inputs: Vec<SavedDefault>,
    /// With any, the entry's skill must not run.
    pub problems: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EntrySource {
    /// A skill that is there anyway, or one of the catalog.
    Name(SkillName),
    /// A skill elsewhere in this repository.
    Path(RelPath),
    Git(GitPath),
    /// Unreadable. It was probably meant for the skill of this name.
    Broken(Option<SkillName>),
}

impl EntrySource {
    /// What goes under `source`.
    pub fn to_node(&self) -> Node {
        match self {
            Self::Name(name) => Node::map([("name", Node::string(name))]),
            Self::Path(path) => Node::map([("path", Node::string(&written_path(path)))]),
            Self::Git(source) => Node::map(source.fields()),
            Self::Broken(_) => Node::default(),
        }
    }

    fn identity(&self) -> Option<String> {
        match self {
            Self::Name(name) => Some(format!("name {name}")),
            Self::Path(path) => Some(format!("path {path}")),
            Self::Git(git) => Some(format!("git {} {} {}", git.repo.identity(), git.reference, git.path)),
            Self::Broken(_) => None,
        }
    }
}

impl AiEntry {
    pub fn has_settings(&self) -> bool {
        self.instructions.is_some() || !self.inputs.is_empty()
    }
}

impl AiFile {
    pub fn read(file: &Arc<TextFile>, start: &Path) -> Self {
        let mut reader = Reader::new(file);
        let root = super::parse(&mut reader);
        reader.fields(&root, "ai.yaml", &["skills"]);
        let items = root.get("skills").map(|node| reader.list(node, "`skills`")).unwrap_or_default();
        let mut entries: Vec<AiEntry> = items.iter().map(|item| read_entry(file, item, start)).collect();
        let mut problems = vec![];
        for found in reader.problems {
            let at = items.partition_point(|item| item.span.end <= found.location.span.start);
            match items.get(at).filter(|item| item.span.contains(&found.location.span.start)) {
                Some(_) => entries[at].problems.push(found),
                None => problems.push(found),
            }
        }
        let mut seen = std::collections::HashMap::new();
        for entry in &mut entries {
            if let Some(first) =
                entry.source.identity().and_then(|identity| seen.insert(identity, entry.location.clone()))
            {
                let found = entry.location.report(Rule::DuplicateEntry, "this source already has an entry");
                entry.problems.push(
                    found.help(format!("merge this entry into the one at line {}", first.position().0)),
                );
            }
        }
        Self { root, entries, problems }
    }
}

fn read_entry(file: &Arc<TextFile>, node: &Node, start: &Path) -> AiEntry {
    let mut reader = Reader::new(file);
    if !node.is_map() {
        reader.mismatch::<()>(node, "an entry of `skills`", "a mapping with `source`");
    } else if reader.fields(node, "an entry of `skills`", &["source", "settings"]) {
        reader.required(node, "source", "the entry");
    }
    let source = node.get("source").and_then(|source| read_source(&mut reader, source, start));
    let settings = node.get("settings");
    if let Some(settings) = settings {
        reader.fields(settings, "`settings`", &["instructions", "inputs"]);
    }
    let setting = |key| settings.and_then(|settings| settings.get(key));
    let naming = naming_node(node);
    let guess = || SkillName::new(SkillForm::of(&parse_skill_path(naming?.text()?).ok()?).0).ok();
    AiEntry {
        source: source.unwrap_or_else(|| EntrySource::Broken(guess())),
        location: reader.locate(&naming.unwrap_or(node).span),
        instructions: setting("instructions").and_then(|node| reader.excerpt(node, "`instructions`")),
        inputs: setting("inputs").map(|node| SavedDefault::read_all(&mut reader, node)).unwrap_or_default(),
        problems: reader.problems,
    }
}

/// The value that names an entry's skill, allowing for slips in the keys and the indentation.
fn naming_node(entry: &Node) -> Option<&Node> {
    fn like<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
        let slipped = || node.entries().iter().find(|entry| words::slips(&entry.key, key).is_some());
        node.get(key).or_else(|| Some(&slipped()?.value).filter(|value| !value.is_null()))
    }
    let source = like(entry, "source").unwrap_or(entry);
    like(source, "path")
        .or_else(|| like(source, "name"))
        .or(Some(source).filter(|node| node.text().is_some()))
}

fn read_source(reader: &mut Reader, node: &Node, start: &Path) -> Option<EntrySource> {
    if !node.is_map() {
        return reader.mismatch(node, "`source`", "a mapping with `name`, `path`, or `repo` and `path`");
    }
    if !reader.fields(node, "`source`", &["name", "path", "repo", "ref"]) {
        return None;
    }
    let get = |key| node.get(key).filter(|value| value.text() != Some(""));
    let (problem, help) = match (get("name"), get("path"), get("repo"), get("ref")) {
        (Some(name), None, None, None) => {
            return reader
                .parsed(name, "`name`", Rule::InvalidSource, |text| SkillName::new(text.trim()))
                .map(EntrySource::Name);
        }
        (None, Some(path), None, None) => return read_path(reader, path).map(EntrySource::Path),
        (None, Some(_), Some(_), _) => {
            return GitPath::read(reader, node, "`source`", start, None).map(EntrySource::Git);
        }
        (Some(_), ..) => (
            "`name` stands alone in a source",
            "a skill with a `path` is named after its folder; remove `name`",
        ),
        (_, None, Some(_), _) => (
            "a source with `repo` needs `path`",
            "add the skill's folder, or `path: .` for the repository's root",
        ),
        (.., Some(_)) => ("a source with `ref` needs `repo`", "add `repo`, or remove `ref`"),
        _ => ("the source is empty", "give `name`, `path`, or `repo` and `path`"),
    };
    reader.problems.push(reader.file.report(&node.span, Rule::InvalidSource, problem).help(help));
    None
}
