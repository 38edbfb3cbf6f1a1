//! Lists the project's files, now and in earlier commits.

use super::Checkout;
use crate::common::{Error, RelPath, Result};
use crate::format::Commit;

/// A file in a commit.
pub struct CommittedFile {
    /// From the project's root.
    pub path: RelPath,
    pub executable: bool,
    pub is_link: bool,
}

impl Checkout {
    /// The commit that `revision` means to git.
    pub fn commit_named(&self, revision: &str) -> Result<Commit> {
        let repository =
            self.repository().ok_or_else(|| Error::usage("the project is in no git repository"))?;
        let answer = repository.run(
            &["cat-file", "--batch-check=%(objectname)"],
            &format!("{}^{{commit}}\n", revision.replace('\n', " ")),
        )?;
        Commit::parse(String::from_utf8_lossy(&answer).trim()).map_err(|_| {
            let hint = match revision {
                "HEAD" => "nothing has been committed on this branch yet",
                _ => "a shallow clone has to fetch it first",
            };
            Error::usage(format!("this repository has no commit `{revision}`")).hint(hint)
        })
    }

    /// The newest commits that changed `path`, on this branch and on one that is being merged into it.
    pub fn commits_that_changed(&self, path: &RelPath, most: usize) -> Result<Vec<Commit>> {
        let Some(repository) = self.repository() else { return Ok(vec![]) };
        let (most, path) = (format!("--max-count={most}"), format!("{}{path}", repository.prefix));
        let command = ["--literal-pathspecs", "rev-list", "--ignore-missing", "--full-history", &most];
        let tips = ["HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "--", &path];
        let answer = repository.run(&[&command[..], &tips].concat(), "")?;
        Ok(String::from_utf8_lossy(&answer).lines().filter_map(|line| Commit::parse(line).ok()).collect())
    }

    /// When `path` was last changed in a commit, in seconds since 1970.
    pub fn last_committed(&self, path: &RelPath) -> Option<i64> {
        // For a file that was never committed, git would walk the whole history.
        self.tracked_in(path).ok()?.first()?;
        let path = self.path_from_top(path);
        let command =
            ["--literal-pathspecs", "rev-list", "--timestamp", "--max-count=1", "HEAD", "--", &path];
        let answer = self.repository()?.run(&command, "").ok()?;
        String::from_utf8_lossy(&answer).split(' ').next()?.parse().ok()
    }

    /// The files that match the glob `pattern`, and that git tracks or would track.
    pub fn files_matching(&self, pattern: &str) -> Result<Vec<RelPath>> {
        let Some(repository) = self.repository() else { return Ok(vec![]) };
        let output = repository
            .run(&["ls-files", "-coz", "--exclude-standard", "--", &format!(":(glob){pattern}")], "")?;
        let inside = |path: &str| RelPath::try_from(path.strip_prefix(&repository.prefix)?.to_owned()).ok();
        Ok(String::from_utf8_lossy(&output).split('\0').filter_map(inside).collect())
    }

    /// The files of `commit` at or below `paths`.
    pub fn files_at(&self, commit: &Commit, paths: &[RelPath]) -> Result<Vec<CommittedFile>> {
        let Some(repository) = self.repository() else { return Ok(vec![]) };
        let paths: Vec<String> = paths.iter().map(|path| format!("{}{path}", repository.prefix)).collect();
        let mut arguments = vec!["--literal-pathspecs", "ls-tree", "-rz", commit, "--"];
        arguments.extend(paths.iter().map(String::as_str));
        let file = |line: &str| {
            let (facts, path) = line.split_once('\t')?;
            let path = RelPath::try_from(path.strip_prefix(&repository.prefix)?.to_owned()).ok()?;
            Some(CommittedFile {
                path,
                executable: facts.starts_with("100755"),
                is_link: facts.starts_with("120000"),
            })
        };
        Ok(String::from_utf8_lossy(&repository.run(&arguments, "")?).split('\0').filter_map(file).collect())
    }
}
