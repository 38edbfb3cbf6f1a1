//! Fetches from one repository: first a commit's trees, then only the blobs that are wanted.
//!
//! What arrives goes into a scratch repository that lasts for one command. So there is no shared git state
//! for a kill to damage, and the cache keeps only finished skills.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use super::objects::{Blob, Objects, Revision};
use super::process::{Git, REMOTE, Watcher};
use super::{Commit, Reference, Repo};
use crate::error::{Error, IoContext, Result};
use crate::name::RelPath;
use crate::words;

const NO_SUCH_REF: &[&str] = &["couldn't find remote ref"];
const NO_SUCH_OBJECT: &[&str] = &["not our ref"];
/// Old and static hosts serve only whole branches and tags.
const ONLY_WHOLE_REFS: &[&str] = &["unadvertised object", "dumb http transport"];
/// Each link that leads to another link outside the skill costs one more round.
const ROUNDS: usize = 8;

/// Where a reference points now.
#[derive(Clone, Debug)]
pub struct Tip {
    pub commit: Commit,
    /// The reference in its clearest form: a tag as `tag:NAME`, a commit in full.
    pub reference: Reference,
}

pub struct Remote {
    repo: Repo,
    folder: TempDir,
    watcher: Arc<dyn Watcher>,
    patience: Duration,
    tips: BTreeMap<Reference, Result<Tip>>,
    /// Commits whose trees are here.
    commits: HashSet<Commit>,
    /// Everything on the host's branches and tags is here.
    is_whole: bool,
    /// The host has failed, and is not asked again.
    down: Option<Error>,
}

impl Remote {
    /// Sets up a repository in the empty `folder`. This starts no process.
    pub fn new(repo: Repo, folder: TempDir, watcher: Arc<dyn Watcher>, patience: Duration) -> Result<Self> {
        let mut config = format!(
            "[core]\nrepositoryformatversion = 1\nbare = true\n[remote \"{REMOTE}\"]\npromisor = true\npartialclonefilter = blob:none\n"
        );
        if repo.is_local() {
            config += "uploadpack = git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack\n";
        }
        let path = folder.path();
        let set_up = || {
            fs::create_dir_all(path.join("objects").join("pack"))?;
            fs::create_dir(path.join("refs"))?;
            fs::write(path.join("HEAD"), "ref: refs/heads/none\n")?;
            fs::write(path.join("config"), config)
        };
        set_up().doing("write", path)?;
        Ok(Self {
            repo,
            folder,
            watcher,
            patience,
            tips: BTreeMap::new(),
            commits: HashSet::new(),
            is_whole: false,
            down: None,
        })
    }

    pub fn objects_folder(&self) -> PathBuf {
        self.folder.path().join("objects")
    }

    /// The bytes that have been fetched.
    pub fn received(&self) -> u64 {
        let packs = fs::read_dir(self.objects_folder().join("pack")).into_iter().flatten().flatten();
        packs.filter_map(|pack| pack.metadata().ok()).map(|metadata| metadata.len()).sum()
    }

    fn git(&mut self, arguments: &[&str], input: &str) -> Result<String> {
        if let Some(error) = &self.down {
            return Err(error.clone());
        }
        let git = Git {
            repo: &self.repo,
            folder: self.folder.path(),
            watcher: &*self.watcher,
            patience: self.patience,
        };
        git.run(arguments, input).map_err(|error| {
            if [NO_SUCH_REF, NO_SUCH_OBJECT, ONLY_WHOLE_REFS].iter().any(|phrases| error.mentions(phrases)) {
                return error;
            }
            let elsewhere = format!("`{0}` is on SourceCraft; for GitHub, write `github:{0}`", self.repo);
            let suggests = self.repo.is_short() && !self.repo.is_catalog();
            self.down.insert(error.hints(suggests.then_some(elsewhere))).clone()
        })
    }

    /// `wanted` has a refspec or an object id on each line.
    fn fetch(&mut self, options: &[&str], wanted: &str) -> Result<()> {
        let always =
            ["fetch", "--progress", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "--stdin"];
        self.git(&[&always, options, &[REMOTE]].concat(), wanted).map(drop)
    }

    /// Fetches every branch and tag, with history and files.
    fn fetch_whole(&mut self) -> Result<()> {
        if !self.is_whole {
            // Git would take the trees that are here as a promise of their blobs, and fetch nothing.
            let packs = self.objects_folder().join("pack");
            let _ = fs::remove_file(self.folder.path().join("shallow"));
            fs::remove_dir_all(&packs).and_then(|()| fs::create_dir(&packs)).doing("clear", &packs)?;
            self.fetch(&["--no-filter"], "+refs/heads/*:refs/heads/*\n+refs/tags/*:refs/tags/*\n")?;
            self.is_whole = true;
        }
        Ok(())
    }

    /// The host's branches and tags, by their full names, and `HEAD`.
    pub fn refs(&mut self) -> Result<BTreeMap<String, String>> {
        let listing = self.git(&["ls-remote", REMOTE, "HEAD", "refs/heads/*", "refs/tags/*"], "")?;
        let pairs = listing
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .filter(|(_, name)| !name.ends_with("^{}"));
        Ok(pairs.map(|(id, name)| (name.to_owned(), id.to_owned())).collect())
    }

    /// Fetches the trees of what `name` points at. `None` if the host has no such ref.
    fn fetch_ref(&mut self, name: &str) -> Result<Option<Commit>> {
        let id = match self.fetch(&["--depth=1", "--filter=blob:none"], name) {
            Err(error) if error.mentions(NO_SUCH_REF) => return Ok(None),
            Err(error) if error.mentions(ONLY_WHOLE_REFS) => {
                self.fetch_whole()?;
                self.refs()?.remove(name)
            }
            fetched => {
                let path = self.folder.path().join("FETCH_HEAD");
                let record = fetched.and_then(|()| fs::read(&path).doing("read", &path))?;
                record.get(..40).map(|id| String::from_utf8_lossy(id).into_owned())
            }
        };
        let commit = id.map(|id| Objects::open(&self.objects_folder())?.commit(&id)).transpose()?;
        self.commits.extend(commit.clone());
        Ok(commit)
    }

    /// Asks the host where `reference` points, once per command.
    pub fn tip(&mut self, reference: &Reference) -> Result<Tip> {
        if let Some(known) = self.tips.get(reference) {
            return known.clone();
        }
        let tip = self.look_up(reference);
        self.tips.insert(reference.clone(), tip.clone());
        if let Ok(tip) = &tip {
            self.tips.insert(tip.reference.clone(), Ok(tip.clone()));
        }
        tip
    }

    fn look_up(&mut self, reference: &Reference) -> Result<Tip> {
        let found = match reference {
            Reference::Head => self.fetch_ref("HEAD")?,
            Reference::Named(name) => self.fetch_ref(&format!("refs/heads/{name}"))?,
            Reference::Tag(name) => self.fetch_ref(&format!("refs/tags/{name}"))?,
            Reference::Commit(commit) => Some(commit.clone()),
        };
        if let Some(commit) = found {
            return Ok(Tip { commit, reference: reference.clone() });
        }
        if let Reference::Named(name) = reference {
            if let Some(commit) = self.fetch_ref(&format!("refs/tags/{name}"))? {
                return Ok(Tip { commit, reference: Reference::Tag(name.clone()) });
            }
            if name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                // Hosts cannot look up the start of an id, so the history has to come here.
                self.fetch(
                    &["--filter=tree:0", "--depth=2147483647"],
                    "refs/heads/*:refs/seen/heads/*\nrefs/tags/*:refs/seen/tags/*\n",
                )?;
                if let Ok(commit) = Objects::open(&self.objects_folder())?.commit(name) {
                    return Ok(Tip { reference: Reference::Commit(commit.clone()), commit });
                }
            }
        }
        let names: Vec<String> =
            self.refs()?.keys().filter_map(|name| Reference::parse(name).ok()?.written()).collect();
        let Some(written) = reference.written() else {
            return Err(Error::content(format!("{} has no default branch", self.repo))
                .hint("commit to it, or name a `ref`"));
        };
        let listed = || {
            format!(
                "it has {}",
                if names.is_empty() { "none".to_owned() } else { words::list(&names, "and") }
            )
        };
        let hint = words::did_you_mean(&written, names.iter().map(String::as_str)).unwrap_or_else(listed);
        Err(Error::content(format!("{} has no branch, tag or commit `{written}`", self.repo)).hint(hint))
    }

    /// The trees of `commit`.
    pub fn revision(&mut self, commit: &Commit) -> Result<Revision> {
        let gone = Error::content(format!("{} has no commit {}", self.repo, commit.short()))
            .hint("if its history was rewritten, `navyk update` moves to what it has now");
        if !self.is_whole && !self.commits.contains(commit) {
            match self.fetch(&["--depth=1", "--filter=blob:none"], commit) {
                Err(error) if error.mentions(ONLY_WHOLE_REFS) => self.fetch_whole()?,
                Err(error) if error.mentions(NO_SUCH_OBJECT) => return Err(gone),
                fetched => fetched?,
            }
            self.commits.insert(commit.clone());
        }
        Objects::open(&self.objects_folder())?.revision(commit).map_err(|_| gone)
    }

    /// Fetches the files at each of `places`, all in one request, and lists them.
    pub fn files(&mut self, places: &[(&Commit, &RelPath)]) -> Vec<Result<Vec<Blob>>> {
        let mut failure = Error::content(format!("its links lead through more than {ROUNDS} others"));
        for round in 0.. {
            let mut revisions = BTreeMap::new();
            let mut missing = HashSet::new();
            let mut list = |&(commit, path): &(&Commit, &RelPath)| {
                let revision = revisions.entry(commit.clone()).or_insert_with(|| self.revision(commit));
                let mut lacking = vec![];
                let blobs = revision.as_ref().map_err(Error::clone)?.blobs(path, &mut lacking)?;
                let complete = lacking.is_empty();
                missing.extend(lacking);
                if complete { Ok(blobs) } else { Err(failure.clone()) }
            };
            let listed = places.iter().map(&mut list).collect();
            if missing.is_empty() || round == ROUNDS {
                return listed;
            }
            drop(revisions);
            let wanted: String = missing.iter().map(|id| format!("{id}\n")).collect();
            match self.fetch(&["--filter=blob:none", "--no-write-fetch-head"], &wanted) {
                Err(error) if error.mentions(ONLY_WHOLE_REFS) => self.fetch_whole(),
                fetched => fetched,
            }
            .unwrap_or_else(|error| failure = self.down.insert(error).clone());
        }
        vec![]
    }
}
