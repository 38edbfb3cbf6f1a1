//! The working copy that a project lies in.

use std::path::Path;

use git2::Repository;

/// What git knows of it.
#[derive(Debug, Default)]
pub struct Checkout {
    /// The paths in the index, from the project's root, sorted.
    tracked: Vec<String>,
    /// The addresses of its remotes.
    pub remotes: Vec<String>,
}

impl Checkout {
    pub fn tracks(&self, file: &str) -> bool {
        self.tracked.binary_search_by(|path| (**path).cmp(file)).is_ok()
    }

    /// The tracked files below `folder`, with paths from there.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let start = format!("{folder}/");
        self.tracked[self.tracked.partition_point(|path| *path < start)..]
            .iter()
            .map_while(move |path| path.strip_prefix(&start))
    }

    /// Empty outside a repository.
    pub fn read(root: &Path) -> Self {
        let Ok(repository) = Repository::discover(root) else { return Self::default() };
        let top = repository.workdir().and_then(|top| dunce::canonicalize(top).ok()).unwrap_or_default();
        let prefix: String =
            root.strip_prefix(top).into_iter().flatten().map(|part| part.to_string_lossy() + "/").collect();
        let inside = |entry: git2::IndexEntry| {
            Some(String::from_utf8(entry.path).ok()?.strip_prefix(&prefix)?.to_owned())
        };
        let url = |name: &str| Some(repository.find_remote(name).ok()?.url().ok()?.to_owned());
        Self {
            tracked: repository
                .index()
                .map(|index| index.iter().filter_map(inside).collect())
                .unwrap_or_default(),
            remotes: repository
                .remotes()
                .map(|names| names.iter().filter_map(|name| url(name.ok()?)).collect())
                .unwrap_or_default(),
        }
    }
}
