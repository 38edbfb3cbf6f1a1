//! Reads what a commit of the project's own repository has.

use super::Checkout;
use crate::common::{Error, RelPath, Result, limits, words};

/// A file or a link in a commit.
pub struct CommittedFile {
    pub path: RelPath,
    pub is_link: bool,
    pub bytes: Vec<u8>,
}

impl Checkout {
    /// The id of the commit that the user calls `revision`.
    pub fn commit_id(&self, revision: &str) -> Result<String> {
        let repository =
            self.repository().ok_or_else(|| Error::usage("the project is in no git repository"))?;
        let wanted = format!("{}^{{commit}}\n", revision.replace(['\n', '\r'], " "));
        let answer = repository.run(&["cat-file", "--batch-check=%(objectname) %(objecttype)"], &wanted)?;
        match String::from_utf8_lossy(&answer).trim_end().strip_suffix(" commit") {
            Some(id) => Ok(id.to_owned()),
            None => Err(Error::usage(format!("there is no commit `{}`", words::brief(revision, 80)))
                .hint("name a branch, a tag or a commit; a shallow clone has to fetch it first")),
        }
    }

    /// What `commit` has at or below `path`, apart from submodules.
    pub fn files_in_commit(&self, commit: &str, path: &RelPath) -> Result<Vec<CommittedFile>> {
        let Some(repository) = self.repository() else { return Ok(vec![]) };
        let from_top = format!("./{}", self.path_from_top(path));
        let listing =
            repository.run(&["--literal-pathspecs", "ls-tree", "-rlz", commit, "--", &from_top], "")?;
        let (mut entries, mut total) = (vec![], 0);
        for line in String::from_utf8_lossy(&listing).split('\0') {
            let Some((about, name)) = line.split_once('\t') else { continue };
            let [mode, "blob", _, size] = about.split_whitespace().collect::<Vec<_>>()[..] else { continue };
            let name = name.strip_prefix(&repository.prefix).map(RelPath::parse);
            entries.extend(name.and_then(Result::ok).map(|path| (path, mode == "120000")));
            total = size.parse().unwrap_or(0_usize).saturating_add(total);
        }
        if total > limits::FOLDER_BYTES {
            return Err(Error::content(format!(
                "in that commit, {path} is {}",
                limits::over(limits::FOLDER_BYTES)
            )));
        }
        let contents = self.contents(&entries.iter().map(|(path, _)| (commit, path)).collect::<Vec<_>>())?;
        let file = |((path, is_link), bytes): ((RelPath, bool), Option<Vec<u8>>)| match bytes {
            Some(bytes) => Ok(CommittedFile { path, is_link, bytes }),
            None => Err(Error::environment(format!("git cannot read {path} in {commit}"))),
        };
        entries.into_iter().zip(contents).map(file).collect()
    }
}
