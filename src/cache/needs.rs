//! What the skills of a commit name beyond their folders. One file has a line for each: its path, a tab and JSON.
//!
//! Lines are only appended, so commands that run side by side lose none of each other's. A later line wins.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::sync::Arc;

use super::Cache;
use crate::common::{digest, locked};
use crate::config::GitPath;
use crate::format::{Commit, Repo};

/// The JSON of each skill, by its path.
pub(super) type NeedsOfCommit = HashMap<String, Arc<str>>;

/// Another version of navyk may read other needs in the same text.
pub(super) fn key(repo: &Repo, commit: &Commit) -> String {
    digest::key(&[env!("CARGO_PKG_VERSION"), repo.identity(), commit])
}

impl Cache {
    pub fn needs(&self, source: &GitPath, commit: &Commit) -> Option<Arc<str>> {
        self.with_needs(key(&source.repo, commit), |known| known.get(&*source.path).cloned())
    }

    /// Keeps the JSON of each of `skills`. If the cache cannot be written, it lasts for this command.
    pub fn note_needs<'a>(&self, skills: impl Iterator<Item = (&'a GitPath, &'a Commit, String)>) {
        let mut additions = HashMap::<String, String>::new();
        for (source, commit, json) in skills {
            let key = key(&source.repo, commit);
            // The line end comes first, so that a line which a full disk has cut spoils no other.
            *additions.entry(key.clone()).or_default() += &format!("\n{}\t{json}", source.path);
            self.with_needs(key, |known| known.insert(source.path.to_string(), json.into()));
        }
        let Ok(folder) = self.folder("needs") else { return };
        for (key, lines) in additions {
            let file = File::options().create(true).append(true).open(folder.join(key));
            let _ = file.and_then(|mut file| file.write_all(lines.as_bytes()));
        }
    }

    fn with_needs<T>(&self, key: String, work: impl FnOnce(&mut NeedsOfCommit) -> T) -> T {
        let read = |key: &String| {
            let bytes = fs::read(self.root.join("needs").join(key)).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            let lines = text.lines().filter_map(|line| line.split_once('\t'));
            lines.map(|(path, json)| (path.to_owned(), json.into())).collect()
        };
        work(locked(&self.needs).entry(key).or_insert_with_key(read))
    }
}
