//! `kasetto.lock`, which names neither a commit nor a path.

use std::path::Path;

use super::{FolderHash, ForeignEntry, ForeignLock, ForeignSource, VersionMark, installed_at, text};
use crate::common::SkillName;
use crate::format::Node;

pub fn read(root: &Node, start: &Path) -> Result<ForeignLock, String> {
    let skills = &root.entry("skills").ok_or("it has no `skills`")?.value;
    if !skills.is_map() && !skills.is_null() {
        return Err("`skills` is not a mapping".to_owned());
    }
    // YAML that is cut off may still be YAML. This version always ends with `assets`.
    if text(root, "version") == Some("3") && root.entry("assets").is_none() {
        return Err("it is cut short: `assets` does not follow its skills".to_owned());
    }
    let has_more = root.get("assets").is_some_and(|assets| !assets.entries().is_empty());
    let mut lock = ForeignLock { entries: vec![], has_more };
    for entry in skills.entries() {
        let name = text(&entry.value, "skill").or(entry.key.rsplit("::").next()).unwrap_or_default();
        let Ok(name) = SkillName::new(name) else { continue };
        let places = text(&entry.value, "destination").unwrap_or_default().split(',');
        let folders = places.filter_map(installed_at).map(|(folder, _)| folder).collect();
        lock.entries.push(ForeignEntry { name, folders, source: source(&entry.value, start) });
    }
    Ok(lock)
}

fn source(entry: &Node, start: &Path) -> Result<Option<ForeignSource>, String> {
    let address = text(entry, "source").ok_or("it has no `source`")?;
    // Any other source is a plain folder.
    if !address.contains("://") {
        return Ok(None);
    }
    let revision = text(entry, "source_revision").and_then(|revision| revision.split_once(':'));
    // kasetto writes `branch:main` where no branch was asked for, even if it then took `master`.
    let named = revision.filter(|revision| *revision != ("branch", "main")).map(|(_, name)| name);
    Ok(Some(ForeignSource {
        repo: super::repo(address, start)?,
        reference: super::reference(named)?,
        path: None,
        version: text(entry, "hash").and_then(FolderHash::of_kasetto).map(VersionMark::Hash),
    }))
}
