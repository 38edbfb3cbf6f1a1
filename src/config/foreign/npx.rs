//! `skills-lock.json` and `.skill-lock.json`, of `npx skills`.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{FolderHash, ForeignEntry, ForeignLock, ForeignSource, VersionMark};
use crate::common::SkillName;
use crate::format::skill::parse_skill_path;

#[derive(Deserialize)]
struct LockFile {
    skills: serde_json::Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    source: String,
    source_type: String,
    source_url: Option<String>,
    r#ref: Option<String>,
    skill_path: Option<String>,
    #[serde(alias = "skillFolderHash")]
    computed_hash: Option<String>,
}

pub fn read(text: &str, start: &Path) -> Result<ForeignLock, String> {
    let file: LockFile = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
    let mut lock = ForeignLock::default();
    for (name, entry) in file.skills {
        lock.entries.push(ForeignEntry {
            name: SkillName::new(&folder_name(&name))?,
            folders: vec![".agents/skills".to_owned()],
            source: source(entry, start),
        });
    }
    Ok(lock)
}

fn source(entry: Value, start: &Path) -> Result<Option<ForeignSource>, String> {
    let entry = Entry::deserialize(entry).map_err(|cause| cause.to_string())?;
    let address = match (&*entry.source_type, entry.source_url) {
        ("github" | "gitlab" | "git", Some(url)) => url,
        ("gitlab", None) if !entry.source.contains(':') => format!("https://gitlab.com/{}", entry.source),
        ("github" | "gitlab" | "git", None) => entry.source,
        _ => return Ok(None),
    };
    let mark = |hash: String| match hash.len() {
        40 => Some(VersionMark::Tree(hash.to_ascii_lowercase())),
        _ => FolderHash::of_npx(&hash).map(VersionMark::Hash),
    };
    Ok(Some(ForeignSource {
        repo: super::repo(&address, start)?,
        reference: super::reference(entry.r#ref.as_deref())?,
        path: entry.skill_path.as_deref().map(parse_skill_path).transpose()?,
        version: entry.computed_hash.and_then(mark),
    }))
}

/// The lock has the name that a skill declares, and its folder has a plainer one.
fn folder_name(declared: &str) -> String {
    let lower = declared.to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_');
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    match joined.trim_matches(['.', '-']) {
        "" => "unnamed-skill".to_owned(),
        name => name.chars().take(255).collect(),
    }
}
