//! The requests that navyk makes of a host. Each goes through a [`HttpSession`] where the host has one, and
//! otherwise, or if that breaks down, through `git fetch`, which knows every kind of host.
//!
//! What arrives goes into a scratch repository that lasts for one command. So there is no shared git state
//! for a kill to damage, and the cache keeps only finished skills.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use std::{fs, io};

use git2::Oid;
use tempfile::TempDir;

use super::Checkout;
use super::error::{GitErrorKind, GitResult};
use super::http_session::HttpSession;
use super::objects::{FETCHED, ObjectStore, RELAYED};
use super::process::{REMOTE, ScratchGit};
use super::unpack::UnpackedBlobs;
use crate::common::{Error, IoContext, Options, Result, SpecialCase, limits};
use crate::format::{Commit, Repo};

/// How the next request is made.
enum Connection {
    Untried,
    Session(Box<HttpSession>),
    Fetching,
    /// The host has failed, and is not asked again.
    Down(Error),
}

pub struct RemoteTransport {
    git: ScratchGit,
    connection: Connection,
    pub store: ObjectStore,
    /// The ids under which the host listed commits. Some hosts serve no others.
    listed: HashMap<Commit, String>,
    /// Commits whose trees are here.
    commits: HashSet<Commit>,
    /// Everything on the host's branches and tags is here.
    is_whole: bool,
    /// False once the host has failed on a request with a filter.
    takes_filters: bool,
    _folder: TempDir,
}

impl RemoteTransport {
    /// Sets up a repository in the empty `folder`, which reaches `repo` as git would with the `project`'s settings.
    pub fn new(repo: Repo, folder: TempDir, project: &Checkout, options: &Options) -> Result<Self> {
        let mut config = format!(
            "[core]\nrepositoryformatversion = 1\nbare = true\n[remote \"{REMOTE}\"]\npromisor = true\npartialclonefilter = blob:none\n"
        );
        if repo.is_local() {
            config += "uploadpack = git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack\n";
        }
        let path = folder.path();
        let store = ObjectStore::new(path.to_path_buf());
        let set_up = || {
            [FETCHED, RELAYED].into_iter().try_for_each(|name| fs::create_dir_all(store.packs(name)))?;
            fs::create_dir(path.join("refs"))?;
            fs::write(path.join("HEAD"), "ref: refs/heads/none\n")?;
            fs::write(path.join("config"), config)
        };
        set_up().doing("write", path)?;
        let start = project.top().unwrap_or(project.root()).to_path_buf();
        let mut git = ScratchGit {
            repo,
            folder: path.to_path_buf(),
            start,
            listener: options.listener.clone(),
            patience: options.patience,
            settings: vec![],
        };
        git.adopt(project.config()?)?;
        Ok(Self {
            connection: if git.repo.is_local() { Connection::Fetching } else { Connection::Untried },
            git,
            store,
            listed: HashMap::new(),
            commits: HashSet::new(),
            is_whole: false,
            takes_filters: true,
            _folder: folder,
        })
    }

    pub fn repo(&self) -> &Repo {
        &self.git.repo
    }

    /// Ends the session, and so its processes. A later request starts another.
    pub fn hang_up(&mut self) {
        if let Connection::Session(_) = self.connection {
            self.connection = Connection::Untried;
        }
    }

    fn give_up(&mut self, mut error: Error) -> Error {
        let repo = self.repo();
        if repo.is_short() && !repo.is_catalog() {
            error = error.hint(format!("`{repo}` is on SourceCraft; for GitHub, write `github:{repo}`"));
            error = error.because(SpecialCase::NotOnSourceCraft);
        }
        self.connection = Connection::Down(error.clone());
        error
    }

    /// `None` if the request has to be left to `git fetch`.
    fn over_session<T>(
        &mut self,
        request: impl FnOnce(&mut HttpSession, &ObjectStore) -> io::Result<T>,
    ) -> Result<Option<T>> {
        if let Connection::Untried = self.connection {
            let opened = HttpSession::open(&self.git).map_err(|failure| self.give_up(failure.error))?;
            self.connection = opened.map(Box::new).map_or(Connection::Fetching, Connection::Session);
        }
        let Connection::Session(session) = &mut self.connection else { return Ok(None) };
        let answer = request(session, &self.store);
        self.git.listener.finished(&self.git.repo.to_string());
        match (answer, session.stall()) {
            (Ok(answer), _) => Ok(Some(answer)),
            (Err(_), Some(error)) => Err(self.give_up(error)),
            (Err(cause), None)
                if cause.kind() == io::ErrorKind::FileTooLarge && cause.raw_os_error().is_none() =>
            {
                self.hang_up();
                Err(limits::folder_too_large())
            }
            (Err(cause), None) => {
                log::debug!("the connection to {} failed, so `git fetch` takes over: {cause}", self.repo());
                self.connection = Connection::Fetching;
                Ok(None)
            }
        }
    }

    fn run(&mut self, arguments: &[&str], input: &str) -> GitResult<String> {
        if let Connection::Down(error) = &self.connection {
            return Err(error.clone().into());
        }
        self.git.run(arguments, input).map_err(|failure| match failure.kind {
            GitErrorKind::NeedsCredentials | GitErrorKind::Other => self.give_up(failure.error).into(),
            _ => failure,
        })
    }

    /// `wanted` has a refspec or an object id on each line. False if the host made it fetch everything instead.
    fn fetch(&mut self, options: &[&'static str], wanted: &str) -> GitResult<bool> {
        let fetch =
            ["fetch", "--progress", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "--stdin"];
        let line = |options: &[&'static str]| [&fetch, options, &[REMOTE]].concat();
        if self.is_whole {
            return Ok(false);
        }
        self.store.has_packed_blobs = true;
        let mut fetched = self.run(&line(&self.without_filter_if_refused(options)), wanted);
        if let Err(failure) = &fetched
            && failure.kind == GitErrorKind::BrokeOff
            && self.takes_filters
        {
            log::debug!("asking again without a filter: {}", failure.error);
            self.takes_filters = false;
            fetched = self.run(&line(&self.without_filter_if_refused(options)), wanted);
        }
        match fetched {
            Err(failure) if failure.kind == GitErrorKind::OnlyWholeRefs => {
                log::debug!("fetching every branch and tag: {}", failure.error)
            }
            Err(failure) if failure.kind == GitErrorKind::BrokeOff => {
                return Err(self.give_up(failure.error).into());
            }
            fetched => return fetched.map(|_| true),
        }
        // Git would take the trees that are here as a promise of their blobs, and fetch nothing.
        let packs = self.store.packs(FETCHED);
        let _ = fs::remove_file(self.git.folder.join("shallow"));
        fs::remove_dir_all(&packs).and_then(|()| fs::create_dir(&packs)).doing("clear", &packs)?;
        self.run(&line(&["--no-filter"]), "+refs/heads/*:refs/heads/*\n+refs/tags/*:refs/tags/*\n")?;
        self.is_whole = true;
        Ok(false)
    }

    fn without_filter_if_refused(&self, options: &[&'static str]) -> Vec<&'static str> {
        let is_refused = |option: &str| option.starts_with("--filter=") && !self.takes_filters;
        options.iter().map(|&option| if is_refused(option) { "--no-filter" } else { option }).collect()
    }

    /// The ids of the host's branches and tags, by their full names, and of `HEAD`.
    pub fn refs(&mut self) -> Result<BTreeMap<String, String>> {
        if let Some(refs) =
            self.over_session(|session, _| session.refs(&["HEAD", "refs/heads/", "refs/tags/"]))?
        {
            return Ok(refs.into_iter().map(|(name, target)| (name, target.id)).collect());
        }
        let listing = self.run(&["ls-remote", REMOTE, "HEAD", "refs/heads/*", "refs/tags/*"], "")?;
        let pairs =
            listing.lines().filter(|line| !line.ends_with("^{}")).filter_map(|line| line.split_once('\t'));
        Ok(pairs.map(|(id, name)| (name.to_owned(), id.to_owned())).collect())
    }

    /// The commit that the full ref `name` points at, if the host has that ref.
    pub fn commit_at(&mut self, name: &str) -> Result<Option<Commit>> {
        let ask = |session: &mut HttpSession, _: &ObjectStore| {
            let Some(target) = session.refs(&[name])?.remove(name) else { return Ok(None) };
            Ok(Some((Commit::parse(&target.peeled).map_err(io::Error::other)?, target.id)))
        };
        if let Some(found) = self.over_session(ask)? {
            self.listed.extend(found.clone());
            return Ok(found.map(|(commit, _)| commit));
        }
        let id = match self.fetch(&["--depth=1", "--filter=blob:none"], name) {
            Err(failure) if failure.kind == GitErrorKind::NoSuchRef => None,
            Err(failure) => return Err(failure.error),
            Ok(false) => self.refs()?.remove(name),
            Ok(true) => {
                let path = self.git.folder.join("FETCH_HEAD");
                let bytes = fs::read(&path).doing("read", &path)?;
                bytes.get(..40).map(|id| String::from_utf8_lossy(id).into_owned())
            }
        };
        let commit = id.map(|id| self.store.reader().commit(&id)).transpose()?;
        self.commits.extend(commit.clone());
        Ok(commit)
    }

    /// Fetches the history of the host's branches, then of its tags, until `look` finds something in it.
    fn search_history<T>(
        &mut self,
        refs: &BTreeMap<String, String>,
        look: impl Fn(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let history = ["--filter=tree:0", "--depth=2147483647"];
        // Tags come last, since git fails on one that points at a file.
        for kind in ["heads", "tags"] {
            // Git fails without a word on a pattern that matches nothing.
            if !refs.keys().any(|name| name.starts_with(&format!("refs/{kind}/"))) {
                continue;
            }
            self.fetch(&history, &format!("refs/{kind}/*:refs/seen/{kind}/*"))?;
            if let Some(found) = look(self)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The commit whose id starts with `start`. Hosts cannot look that up, so the history has to come here.
    pub fn commit_starting(&mut self, start: &str) -> Result<Option<Commit>> {
        let refs = self.refs()?;
        self.search_history(&refs, |host| Ok(host.store.reader().commit(start).ok()))
    }

    /// Whether `commit` is on a branch or tag of the host.
    pub fn lists(&mut self, commit: &Commit) -> Result<bool> {
        let refs = self.refs()?;
        if refs.values().any(|id| **id == **commit) {
            return Ok(true);
        }
        // That the commit is here says nothing: it may have been fetched by its id before.
        let is_reached = |host: &mut Self| {
            let history = host.run(&["rev-list", "--all"], "")?;
            Ok(history.lines().any(|id| *id == **commit).then_some(()))
        };
        Ok(self.search_history(&refs, is_reached)?.is_some())
    }

    /// Fetches the trees of `commit`, if the host has it.
    pub fn fetch_trees(&mut self, commit: &Commit) -> Result<()> {
        if self.commits.contains(commit) {
            return Ok(());
        }
        let id = self.listed.get(commit).map_or(&**commit, String::as_str).to_owned();
        if self
            .over_session(|session, store| {
                session.fetch([id], &["deepen 1"], |pack| store.index(pack, drop))
            })?
            .is_none()
        {
            match self.fetch(&["--depth=1", "--filter=blob:none"], commit) {
                Err(failure) if failure.kind != GitErrorKind::NoSuchObject => return Err(failure.error),
                _ => {}
            }
        }
        self.commits.insert(commit.clone());
        Ok(())
    }

    /// Fetches the trees of `tip` and of every commit before it, and returns those commits.
    pub fn fetch_history(&mut self, tip: &Commit) -> Result<Vec<Commit>> {
        let id = self.listed.get(tip).map_or(&**tip, String::as_str).to_owned();
        let (listener, name) = (self.git.listener.clone(), self.repo().to_string());
        let progress = |percent| listener.progress(&name, &format!("Receiving history: {percent}%"));
        progress(0);
        let ask = |session: &mut HttpSession, store: &ObjectStore| {
            session.fetch([id], &[], |pack| store.index(pack, progress))
        };
        if self.over_session(ask)?.is_none() {
            self.fetch(&["--depth=2147483647", "--filter=blob:none"], tip)?;
        }
        let commits = self.store.reader().ancestry(tip);
        self.commits.extend(commits.iter().cloned());
        Ok(commits)
    }

    /// Tells the user how far some work on this repository has come. At 100 % it is over.
    pub fn report(&self, work: &str, percent: usize) {
        let (listener, name) = (&self.git.listener, self.repo().to_string());
        if percent < 100 {
            listener.progress(&name, &format!("{work}: {percent}%"))
        } else {
            listener.finished(&name)
        }
    }

    /// Fetches `blobs`, which belong to that many `skills`. Past their limit, the download may be broken off.
    pub fn fetch_blobs(&mut self, blobs: &HashSet<Oid>, skills: usize) -> Result<()> {
        let (listener, name) = (self.git.listener.clone(), self.repo().to_string());
        let progress = |percent| listener.progress(&name, &format!("Receiving files: {percent}%"));
        let limit = limits::FOLDER_BYTES as u64 * skills as u64;
        let size = self.repo().folder().and_then(|folder| size_on_disk(folder, blobs));
        if size.is_some_and(|size| size > limit) {
            return Err(limits::folder_too_large());
        }
        let ask = |session: &mut HttpSession, store: &ObjectStore| {
            let unpacked = session
                .fetch(blobs, &[], |pack| UnpackedBlobs::receive(pack, &store.folder, limit, progress))?;
            let is_complete = blobs.iter().all(|&id| unpacked.size(id).is_some());
            if is_complete { Ok(unpacked) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
        };
        if let Some(unpacked) = self.over_session(ask)? {
            self.store.unpacked.push(Arc::new(unpacked));
            return Ok(());
        }
        let wanted: String = blobs.iter().map(|id| format!("{id}\n")).collect();
        self.fetch(&["--filter=blob:none", "--no-write-fetch-head"], &wanted)?;
        Ok(())
    }
}

/// What `blobs` add up to in the repository at `folder`. Unlike a host, that can tell before they are sent.
fn size_on_disk(folder: &Path, blobs: &HashSet<Oid>) -> Option<u64> {
    let repository = git2::Repository::open(folder).ok()?;
    let objects = repository.odb().ok()?;
    blobs.iter().map(|&id| Some(objects.read_header(id).ok()?.0 as u64)).sum()
}
