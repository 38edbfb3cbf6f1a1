//! Repositories within the checkout. A commit has only their ids, so a clone may lack their files.

use super::{Checkout, TrackedKind};
use crate::common::{Error, RelPath, Result};

impl Checkout {
    /// Fails if any of `paths` lies in or holds a submodule that is not checked out.
    pub fn require_submodules(&self, paths: &[RelPath]) -> Result<()> {
        for folder in self.repositories_touching(paths)? {
            if !folder.under(&self.root).join(".git").exists() {
                self.require_registered(&folder)?;
                return Err(Error::environment(format!("{folder} is a submodule that is not checked out"))
                    .hint(format!("run `git submodule update --init {folder}`")));
            }
        }
        Ok(())
    }

    /// Fails if any of `paths` lies in or holds a repository that a clone has no way to get.
    pub fn refuse_embedded_clones(&self, paths: &[RelPath]) -> Result<()> {
        self.repositories_touching(paths)?.iter().try_for_each(|folder| self.require_registered(folder))
    }

    /// Fails if a submodule at any of `paths` has other files than a clone of the next commit will get.
    pub fn refuse_changed_submodules(&self, paths: &[RelPath]) -> Result<()> {
        let Some(repository) = self.repository() else { return Ok(()) };
        for folder in self.repositories_touching(paths)? {
            let pathspec = format!(":(literal){}", self.path_from_top(&folder));
            let status = [
                "--no-optional-locks",
                "status",
                "--porcelain=v2",
                "--ignore-submodules=none",
                "--",
                &pathspec,
            ];
            // The third field is `S`, and a letter or a dot for a new commit, an edit and an untracked file.
            let remedy = match repository.run(&status, "")?.get(5..9) {
                Some(b"SC..") if self.is_commit_under_way() => {
                    format!("run `git add {folder}`, or `git submodule update {folder}`")
                }
                Some([b'S', _, b'M', _] | [b'S', _, _, b'U']) => {
                    "commit them in the submodule, or take them back".to_owned()
                }
                _ => continue,
            };
            return Err(Error::content(format!(
                "the submodule {folder} has changes that no clone would get"
            ))
            .hint(remedy));
        }
        Ok(())
    }

    /// Fails if `path` lies in a clone that git does not track yet, and would add without its files.
    pub fn refuse_untracked_clone(&self, path: &RelPath) -> Result<()> {
        match self.nested_at(path) {
            Some((folder, _)) if self.tracked_in(&folder)?.is_empty() => self.require_registered(&folder),
            _ => Ok(()),
        }
    }

    fn repositories_touching(&self, paths: &[RelPath]) -> Result<Vec<RelPath>> {
        let repositories = self.tracked()?.iter().filter(|file| file.kind == TrackedKind::Repository);
        let folders = repositories.filter_map(|file| RelPath::try_from(file.path.clone()).ok());
        let touches =
            |folder: &RelPath| paths.iter().any(|path| folder.lies_in(path) || path.lies_in(folder));
        Ok(folders.filter(touches).collect())
    }

    fn require_registered(&self, folder: &RelPath) -> Result<()> {
        let Some(repository) = self.repository() else { return Ok(()) };
        if repository.top.join(".gitmodules").is_file() {
            let listing = repository.run(&["config", "--list", "-z", "--file", ".gitmodules"], "")?;
            let entry = format!(".path\n{}\0", self.path_from_top(folder));
            if String::from_utf8_lossy(&listing).contains(&entry) {
                return Ok(());
            }
        }
        Err(Error::content(format!("{folder} is a repository of its own, whose files no clone gets")).hint(
            format!(
                "move it away, run `git rm --cached --ignore-unmatch {folder}`, and import its skills with `navyk add`"
            ),
        ))
    }
}
