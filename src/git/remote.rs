//! Gets skills from one repository: first a commit's trees, then only the blobs that are wanted.

use std::collections::{BTreeMap, HashSet};

use super::commit_tree::{CommitTree, SkillBlobs};
use super::objects::{Blob, ObjectStore};
use super::transport::RemoteTransport;
use crate::common::{Error, RelPath, Result, Rule, words};
use crate::format::{Commit, GitRef, Repo};

/// Each link that leads to another link outside the skill costs one more round.
const ROUNDS: usize = 8;

/// Where a reference points now.
#[derive(Clone, Debug)]
pub struct ResolvedRef {
    pub commit: Commit,
    /// The reference in its clearest form: a tag as `tag:NAME`, a commit in full.
    pub reference: GitRef,
}

/// A file or folder of a commit, and what goes with it from elsewhere in that commit.
#[derive(Clone, Copy)]
pub struct SkillPlace<'a> {
    pub commit: &'a Commit,
    pub path: &'a RelPath,
    pub outside: &'a [RelPath],
}

pub struct Remote {
    transport: RemoteTransport,
    tips: BTreeMap<GitRef, Result<ResolvedRef>>,
    /// Whether a commit that is on no branch or tag may be named by its id.
    allows_unlisted: bool,
}

impl Remote {
    pub fn new(transport: RemoteTransport, allows_unlisted: bool) -> Self {
        Self { transport, tips: BTreeMap::new(), allows_unlisted }
    }

    pub fn store(&self) -> &ObjectStore {
        &self.transport.store
    }

    pub fn hang_up(&mut self) {
        self.transport.hang_up();
    }

    /// The full names of the host's branches and tags, and `HEAD`.
    pub fn refs(&mut self) -> Result<Vec<String>> {
        Ok(self.transport.refs()?.into_keys().collect())
    }

    /// Asks the host where `reference` points, once per command.
    pub fn tip(&mut self, reference: &GitRef) -> Result<ResolvedRef> {
        if let Some(known) = self.tips.get(reference) {
            return known.clone();
        }
        let tip = self.look_up(reference);
        self.tips.insert(reference.clone(), tip.clone());
        if let Ok(tip) = &tip {
            log::debug!("{reference} of {} is {}", self.transport.repo(), tip.commit.short());
            self.tips.insert(tip.reference.clone(), Ok(tip.clone()));
        }
        tip
    }

    fn look_up(&mut self, reference: &GitRef) -> Result<ResolvedRef> {
        let found = match reference {
            GitRef::Head => self.transport.commit_at("HEAD")?,
            GitRef::Named(name) => self.transport.commit_at(&format!("refs/heads/{name}"))?,
            GitRef::Tag(name) => self.transport.commit_at(&format!("refs/tags/{name}"))?,
            GitRef::Commit(commit) => Some(self.unless_unlisted(commit.clone())?),
        };
        if let Some(commit) = found {
            return Ok(ResolvedRef { commit, reference: reference.clone() });
        }
        if let GitRef::Named(name) = reference {
            if let Some(commit) = self.transport.commit_at(&format!("refs/tags/{name}"))? {
                return Ok(ResolvedRef { commit, reference: GitRef::Tag(name.clone()) });
            }
            if name.len() >= 7
                && name.bytes().all(|byte| byte.is_ascii_hexdigit())
                && let Some(commit) = self.transport.commit_starting(name)?
            {
                let commit = self.unless_unlisted(commit)?;
                return Ok(ResolvedRef { reference: GitRef::Commit(commit.clone()), commit });
            }
        }
        let names: Vec<String> =
            self.refs()?.iter().filter_map(|name| GitRef::parse(name).ok()?.written()).collect();
        Err(no_such_ref(self.transport.repo(), reference, &names))
    }

    /// Whether `commit` is on a branch or tag.
    pub fn lists(&mut self, commit: &Commit) -> Result<bool> {
        self.transport.lists(commit)
    }

    /// Hosts serve the commits of forks and pull requests by their ids, as if they were the repository's own.
    fn unless_unlisted(&mut self, commit: Commit) -> Result<Commit> {
        if self.allows_unlisted || self.transport.lists(&commit)? {
            return Ok(commit);
        }
        // A commit that the host does not have at all gets the error for that.
        self.tree_of(&commit)?;
        let message =
            format!("commit {} is on no branch or tag of {}", commit.short(), self.transport.repo());
        Err(Error::breaking(Rule::UnlistedCommit, message).hint(
            "it may come from anyone's fork or pull request; if you have reviewed it, give `--allow-unlisted` to `navyk add`, `update` or `init`",
        ))
    }

    /// The trees of `commit`.
    pub fn tree_of(&mut self, commit: &Commit) -> Result<CommitTree> {
        self.transport.fetch_trees(commit)?;
        CommitTree::new(self.store(), commit).map_err(|_| {
            Error::breaking(
                Rule::UnknownRef,
                format!("{} has no commit {}", self.transport.repo(), commit.short()),
            )
            .hint("if its history was rewritten, `navyk update` moves to what it has now")
        })
    }

    /// `tip` and the commits before it, with their trees.
    pub fn history(&mut self, tip: &Commit) -> Result<Vec<Commit>> {
        self.transport.fetch_history(tip)
    }

    pub fn report(&self, work: &str, percent: usize) {
        self.transport.report(work, percent);
    }

    /// Fetches those of `files` that are not here yet. They belong to that many `skills`.
    pub fn fetch_files(&mut self, files: &[&Blob], skills: usize) -> Result<()> {
        let objects = self.store().reader();
        let missing: HashSet<_> = files.iter().map(|file| file.id).filter(|&id| !objects.has(id)).collect();
        if missing.is_empty() { Ok(()) } else { self.transport.fetch_blobs(&missing, skills) }
    }

    /// Fetches the symbolic links on the way to each of `paths`.
    pub fn follow_links(&mut self, paths: &[(&Commit, RelPath)]) -> Result<()> {
        for _ in 0..ROUNDS {
            let mut missing = vec![];
            for (commit, path) in paths {
                // A link that leads nowhere needs no more fetching.
                let _ = self.tree_of(commit)?.follow(path, &mut missing);
            }
            if missing.is_empty() {
                break;
            }
            self.transport.fetch_blobs(&missing.into_iter().collect(), 1)?;
        }
        Ok(())
    }

    /// Fetches the files at each of `places`, all in one request, and lists them.
    pub fn files(&mut self, places: &[SkillPlace]) -> Vec<Result<SkillBlobs>> {
        let too_deep = format!("its links lead through more than {ROUNDS} others");
        let (mut failure, mut rounds) = (Error::breaking(Rule::UnsafePath, too_deep), 0);
        loop {
            let mut trees = BTreeMap::new();
            let mut missing = HashSet::new();
            let mut list = |&SkillPlace { commit, path, outside }: &SkillPlace| {
                let tree = trees.entry(commit.clone()).or_insert_with(|| self.tree_of(commit));
                let mut lacking = vec![];
                let blobs = tree.as_ref().map_err(Error::clone)?.blobs(path, outside, &mut lacking)?;
                let complete = lacking.is_empty();
                missing.extend(lacking);
                if complete { Ok(blobs) } else { Err(failure.clone()) }
            };
            let listed = places.iter().map(&mut list).collect();
            if missing.is_empty() || rounds == ROUNDS {
                return listed;
            }
            drop(trees);
            match self.transport.fetch_blobs(&missing, places.len()) {
                Ok(()) => rounds += 1,
                // Nothing says whose file it was, and the other skills must not fail with it.
                Err(error) if error.rule == Some(Rule::TooLarge) && places.len() > 1 => {
                    let (first, second) = places.split_at(places.len() / 2);
                    return [self.files(first), self.files(second)].concat();
                }
                Err(error) => (failure, rounds) = (error, ROUNDS),
            }
        }
    }
}

/// `names` are the refs that `repo` has.
fn no_such_ref(repo: &Repo, reference: &GitRef, names: &[String]) -> Error {
    // Git takes any page that is not an error for an empty list.
    if names.is_empty() && !repo.is_local() {
        let hint = "the repository is empty, or its address leads to a web page, such as a sign-in";
        return Error::environment(format!("{repo} lists no branch and no tag")).hint(hint);
    }
    let Some(written) = reference.written() else {
        return Error::breaking(Rule::UnknownRef, format!("{repo} has no default branch"))
            .hint("commit to it, or name a `ref`");
    };
    let listed = if names.is_empty() { "none".to_owned() } else { words::list(names, "and") };
    let hint =
        words::did_you_mean(&written, names.iter().map(String::as_str)).unwrap_or(format!("it has {listed}"));
    Error::breaking(Rule::UnknownRef, format!("{repo} has no branch, tag or commit `{written}`")).hint(hint)
}
