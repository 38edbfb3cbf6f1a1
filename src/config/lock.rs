//! ai.lock: the commit and the content that each git import is pinned to.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::{FOLDER, GitPath, Outside};
use crate::common::{Diagnostic, Digest, Error, RelPath, Rule, SkillName, TextFile, limits};
use crate::format::{Commit, Node, Reader, yaml};

/// Version 2 is written only where a pin has [`Outside`] keys.
const VERSIONS: [&str; 2] = ["1", "2"];
const PREAMBLE: &str = "# Written by navyk. Commit this file, and move its pins with `navyk update`.\n";

/// The exact content of a git source.
#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    /// What ai.yaml asks for.
    pub source: GitPath,
    /// The commit that it led to.
    pub commit: Commit,
    /// The digest of the files there, and of those from `outside`.
    pub digest: Digest,
    pub outside: Arc<Outside>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lock {
    /// The repositories that this one extends, nearest first.
    pub bases: Vec<Pin>,
    /// Sorted by name.
    pub skills: Vec<(SkillName, Pin)>,
}

impl Lock {
    pub fn read(file: &Arc<TextFile>, start: &Path) -> Result<Self, Vec<Diagnostic>> {
        let mut reader = Reader::new(file);
        let root = super::parse(&mut reader);
        if reader.problems.iter().any(|found| found.rule == Rule::MergeConflict) {
            return Err(reader.problems);
        }
        if let Some(version) = reader
            .required(&root, "version", "ai.lock")
            .filter(|node| !VERSIONS.contains(&node.text().unwrap_or_default()))
        {
            let message = "ai.lock has a format that this navyk does not know";
            let found = file.report(&version.span, Rule::InvalidLock, message);
            return Err(vec![
                found.label(format!("expected {}", VERSIONS.join(" or "))).help("upgrade navyk"),
            ]);
        }
        reader.fields(&root, "ai.lock", &["version", "bases", "skills"]);
        let mut items =
            |key| root.get(key).map(|node| reader.list(node, "a list of pins")).unwrap_or_default();
        let (bases, skills) = (items("bases"), items("skills"));
        let mut base_pins: Vec<Pin> = vec![];
        for node in bases {
            let Some(pin) = read_pin(&mut reader, node, start, Some(RelPath::fixed(FOLDER))) else {
                continue;
            };
            if base_pins.iter().any(|known| known.source.repo == pin.source.repo) {
                return Err(vec![pinned_twice(file, node, &format!("the base {}", pin.source.repo))]);
            }
            base_pins.push(pin);
        }
        let (mut lock, mut names) = (Self { bases: base_pins, skills: vec![] }, HashSet::new());
        for node in skills {
            let name = reader
                .required(node, "name", "a pin")
                .and_then(|name| reader.parsed(name, "`name`", Rule::InvalidLock, SkillName::new));
            let Some((name, pin)) = name.zip(read_pin(&mut reader, node, start, None)) else {
                continue;
            };
            if !names.insert(name.clone()) {
                return Err(vec![pinned_twice(file, node, &format!("`{name}`"))]);
            }
            lock.skills.push((name, pin));
        }
        lock.skills.sort_by(|a, b| a.0.cmp(&b.0));
        let as_damage = |found: Diagnostic| {
            let damage =
                found.location.report(Rule::InvalidLock, format!("ai.lock is damaged: {}", found.summary()));
            damage.help("restore it from git")
        };
        if reader.problems.is_empty() {
            Ok(lock)
        } else {
            Err(reader.problems.into_iter().map(as_damage).collect())
        }
    }

    /// The pin under `name`, whatever its source.
    pub fn get(&self, name: &str) -> Option<&Pin> {
        self.skills.binary_search_by(|(other, _)| (**other).cmp(name)).ok().map(|at| &self.skills[at].1)
    }

    /// The pin of exactly this source, and the name that it was pinned under. That is `name` if it can be;
    /// a skill that has been renamed keeps its commit.
    pub fn find(&self, name: Option<&SkillName>, source: &GitPath) -> Option<(SkillName, &Pin)> {
        let fits = |pin: &Pin| pin.source.path == source.path && pin.source == *source;
        let named = name.and_then(|name| Some((name, self.get(name).filter(|pin| fits(pin))?)));
        named
            .or_else(|| self.skills.iter().map(|(name, pin)| (name, pin)).find(|(_, pin)| fits(pin)))
            .map(|(name, pin)| (name.clone(), pin))
    }

    /// Adds a pin, in place of any with its name.
    pub fn set(&mut self, name: SkillName, pin: Pin) {
        match self.skills.binary_search_by(|(other, _)| other.cmp(&name)) {
            Ok(at) => self.skills[at].1 = pin,
            Err(at) => self.skills.insert(at, (name, pin)),
        }
    }

    /// The content of its file. A lock with nothing in it is no file, and one that navyk could not read is refused.
    pub fn to_bytes(&self, start: &Path) -> Result<Option<Vec<u8>>, Error> {
        if *self == Self::default() {
            return Ok(None);
        }
        let text = self.to_text();
        let is_large = text.len() > limits::MIB;
        if text.len() > limits::FILE
            || (is_large && Self::read(&TextFile::new("", text.clone()), start).is_err())
        {
            let message = format!("ai.lock would be past its limits with {} pins", self.skills.len());
            let most = format!("{} MiB and {} YAML nodes", limits::FILE / limits::MIB, limits::YAML_NODES);
            return Err(Error::content(message).hint(format!("import fewer skills; it may have {most}")));
        }
        Ok(Some(text.into_bytes()))
    }

    pub fn to_text(&self) -> String {
        let node = |name: Option<&SkillName>, pin: &Pin| {
            let source = pin.source.fields().into_iter().filter(|(key, _)| name.is_some() || *key != "path");
            let exact =
                [("commit", Node::string(&pin.commit)), ("digest", Node::string(&pin.digest.to_string()))];
            Node::map(
                name.map(|name| ("name", Node::string(name)))
                    .into_iter()
                    .chain(source)
                    .chain(exact)
                    .chain(pin.outside.fields()),
            )
        };
        let mut lists =
            vec![("skills", Node::list(self.skills.iter().map(|(name, pin)| node(Some(name), pin))))];
        if !self.bases.is_empty() {
            lists.insert(0, ("bases", Node::list(self.bases.iter().map(|pin| node(None, pin)))));
        }
        let version = VERSIONS[usize::from(self.skills.iter().any(|(_, pin)| !pin.outside.is_empty()))];
        format!("{PREAMBLE}version: {version}\n{}", yaml::block(&Node::map(lists)))
    }
}

fn pinned_twice(file: &Arc<TextFile>, node: &Node, what: &str) -> Diagnostic {
    file.report(&node.span, Rule::InvalidLock, format!("ai.lock pins {what} twice"))
        .help("delete the pin that is not wanted, then run `navyk sync`")
}

fn read_pin(reader: &mut Reader, node: &Node, start: &Path, path: Option<RelPath>) -> Option<Pin> {
    if !node.is_map() {
        return reader.mismatch(node, "a pin", "a mapping");
    }
    let outside_keys = if path.is_some() { &[][..] } else { &Outside::KEYS };
    reader.fields(
        node,
        "a pin",
        &[&["name", "repo", "ref", "path", "commit", "digest"], outside_keys].concat(),
    );
    let source = GitPath::read(reader, node, "a pin", start, path);
    let commit = reader.required(node, "commit", "a pin")?;
    let digest = reader.required(node, "digest", "a pin")?;
    Some(Pin {
        commit: reader.parsed(commit, "`commit`", Rule::InvalidLock, Commit::parse)?,
        digest: reader.parsed(digest, "`digest`", Rule::InvalidLock, |text| Digest::try_from(text))?,
        outside: Arc::new(Outside::read(reader, node)),
        source: source?,
    })
}
