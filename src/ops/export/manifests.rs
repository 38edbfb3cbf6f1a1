//! The files that make a repository a marketplace of one plugin, for Claude Code and Codex.
//!
//! They name only the folder of the skills, so they are written once and are then the author's to edit.

use serde_json::{Value, json};

use crate::common::{Error, FileWrite, RelPath, Result};
use crate::format::marketplace::{MANIFESTS, MARKETPLACES};
use crate::project::Project;

/// The manifests that `host` lacks. Fails if one that it has does not lead to `folder`.
pub fn missing(host: &Project, folder: &RelPath) -> Result<Vec<FileWrite>> {
    let (name, skills) = (plugin_name(host), format!("./{folder}/"));
    let description = format!("The skills of {name}");
    let claude = json!({
        "name": name,
        "owner": {"name": name},
        "plugins": [{"name": name, "description": description, "source": "./", "strict": false, "skills": [skills]}],
    });
    let codex = json!({
        "name": name,
        "plugins": [{
            "name": name,
            "source": {"source": "local", "path": "./"},
            "policy": {"installation": "AVAILABLE", "authentication": "ON_INSTALL"},
            "category": "Productivity",
        }],
    });
    let plugin = json!({"name": name, "version": "0.1.0", "description": description, "skills": skills});
    let mut writes = vec![];
    for (path, content, target) in [
        (MARKETPLACES[0], claude, folder),
        (MARKETPLACES[1], codex, &RelPath::default()),
        (MANIFESTS[1], plugin, folder),
    ] {
        let Some(file) = host.disk.load(&RelPath::fixed(path))? else {
            writes.push(FileWrite::new(RelPath::fixed(path), format!("{content:#}\n")));
            continue;
        };
        if !serde_json::from_str(&file.text).is_ok_and(|theirs| names(&theirs, target)) {
            let entry = content.get("plugins").map_or(&content, |plugins| &plugins[0]);
            return Err(Error::content(format!("{path} is there already, and does not lead to {folder}"))
                .hint(format!("delete it to have it written again, or give it this: {entry}")));
        }
    }
    Ok(writes)
}

/// Whether a path in `value` is `target`.
fn names(value: &Value, target: &RelPath) -> bool {
    match value {
        Value::String(path) => {
            path.starts_with('.') && RelPath::parse(path).is_ok_and(|path| path == *target)
        }
        Value::Array(items) => items.iter().any(|item| names(item, target)),
        Value::Object(fields) => fields.values().any(|field| names(field, target)),
        _ => false,
    }
}

/// The repository's folder, in the letters that both agents take.
fn plugin_name(host: &Project) -> String {
    let folder = host.root().file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words: Vec<&str> =
        folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "skills".to_owned() } else { words.join("-") }
}
