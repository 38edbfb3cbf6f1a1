//! Git sources: from the cache when it has them, else from their hosts, each asked once.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::sync::{Arc, Mutex};

use super::download;
use super::needs::SkillNeeds;
use crate::cache::{Cache, Snapshot};
use crate::common::{
    Diagnostic, Digest, Error, Network, Options, RelPath, Result, SpecialCase, TextFile, file_lock, fs,
    limits, locked, parallel, portable,
};
use crate::config::{FOLDER, GitPath, Outside, Pin, ProjectLayout, SettingsFiles};
use crate::format::{Commit, FileEntry, GitRef, Repo, SKILL_MD, SkillForm};
use crate::git::{Checkout, Remote, RemoteTransport};

/// A git source, and as much as is fixed of its content.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FetchRequest {
    pub source: GitPath,
    pub commit: Option<Commit>,
    pub digest: Option<Digest>,
    /// `None` while it is still to be read from the skill's text.
    pub outside: Option<Arc<Outside>>,
}

impl FetchRequest {
    /// What `pin` fixes, else whatever the source has now.
    pub fn new(source: GitPath, pin: Option<&Pin>) -> Self {
        let pin =
            pin.filter(|pin| !matches!(&source.reference, GitRef::Commit(asked) if *asked != pin.commit));
        Self {
            commit: pin.map(|pin| pin.commit.clone()),
            digest: pin.map(|pin| pin.digest),
            outside: pin.map(|pin| pin.outside.clone()),
            source,
        }
    }

    /// What the source has now. A commit that is named by its id and already pinned is not looked up again.
    pub fn newest(self) -> Self {
        let is_fixed = matches!(self.source.reference, GitRef::Commit(_));
        Self { commit: if is_fixed { self.commit } else { None }, digest: None, outside: None, ..self }
    }
}

/// How much of a cached copy is about to be used, and so has to be checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VerifyScope {
    MainFile,
    AllFiles,
}

#[derive(Clone, Debug)]
pub struct Download {
    pub pin: Pin,
    pub snapshot: Snapshot,
    /// The bytes of the main file, if checking the cache has already read them.
    pub(super) main: Option<Vec<u8>>,
}

impl Download {
    /// The form of the skill, and the file that describes it.
    fn main_file(&self) -> Option<(SkillForm, FileEntry)> {
        let named = |name: &str| self.snapshot.file(name);
        let path = &self.pin.source.path;
        named(SKILL_MD)
            .map(|file| (SkillForm::Folder, file))
            .or_else(|| Some((SkillForm::of(path).1, named(path.file_name())?)))
    }

    /// What a base's `.sourcecraft` folder says. Relative repositories start from `root`.
    pub fn settings(&self, root: &std::path::Path) -> SettingsFiles {
        let layout = ProjectLayout::of_repository();
        SettingsFiles::read(&layout, root, &self.snapshot.folder, |path| {
            fs::read_source(
                &path.below(&layout.folder).unwrap_or_default().under(&self.snapshot.folder),
                format!("{}:{path}", self.pin.source.repo),
            )
        })
    }

    /// The form of the skill and its text. In messages the file is `REPO:PATH`.
    pub fn read(&mut self) -> Result<(SkillForm, Arc<TextFile>), Diagnostic> {
        let source = &self.pin.source;
        let (form, path) = self
            .main_file()
            .map_or((SkillForm::Folder, RelPath::fixed(SKILL_MD)), |(form, file)| (form, file.path));
        let folder = if form == SkillForm::Folder { source.path.clone() } else { source.path.parent() };
        let shown = format!("{}:{}", source.repo, folder.child(&path).unwrap_or_default());
        let bytes =
            self.main.take().map_or_else(|| fs::read(&path.under(&self.snapshot.folder), limits::FILE), Ok);
        Ok((form, fs::to_source(shown, bytes)?))
    }
}

/// Holds each repository's scratch copy for the length of one command.
pub struct Fetcher {
    options: Options,
    /// The project's, whose git configuration applies to every fetch.
    checkout: Arc<Checkout>,
    remotes: Mutex<HashMap<String, Arc<Mutex<Remote>>>>,
    /// What [`Fetcher::prefetch`] got, until it is asked for.
    prefetched: Mutex<HashMap<FetchRequest, Result<Download>>>,
    /// From its first use on, with the lock that keeps `cache prune` waiting. It comes last, to outlive the scratch
    /// copies.
    cache: Mutex<Option<(Cache, Option<File>)>>,
}

impl Fetcher {
    pub fn new(options: Options, checkout: Arc<Checkout>) -> Self {
        let (remotes, prefetched, cache) = Default::default();
        Self { options, checkout, remotes, prefetched, cache }
    }

    pub fn cache(&self) -> Result<Cache> {
        let mut slot = locked(&self.cache);
        if let Some((cache, _)) = &*slot {
            return Ok(cache.clone());
        }
        let cache = Cache::new(self.options.cache_folder()?);
        // A cache that cannot be written cannot be pruned either.
        let lock =
            cache.usage_lock().inspect_err(|error| log::debug!("the cache stays unlocked: {error}")).ok();
        if let Some(file) = &lock {
            file_lock::acquire(file, File::try_lock_shared, "`navyk cache prune`", &self.options)?;
        }
        *slot = Some((cache.clone(), lock));
        Ok(cache)
    }

    /// Runs `work` on the repository's host.
    pub fn with_remote<T>(&self, repo: &Repo, work: impl FnOnce(&mut Remote) -> Result<T>) -> Result<T> {
        if self.options.network == Network::Offline {
            return Err(not_cached(repo));
        }
        let mut remotes = locked(&self.remotes);
        let remote = match remotes.get(repo.identity()) {
            Some(known) => known.clone(),
            None => {
                let scratch = self.cache()?.scratch()?;
                let transport = RemoteTransport::new(repo.clone(), scratch, &self.checkout, &self.options)?;
                let remote = Arc::new(Mutex::new(Remote::new(transport, self.options.allow_unlisted)));
                remotes.entry(repo.identity().to_owned()).or_insert(remote).clone()
            }
        };
        drop(remotes);
        work(&mut locked(&remote))
    }

    /// Ends every connection, deletes the scratch copies, and lets go of the cache.
    pub fn close(&self) {
        locked(&self.remotes).clear();
        locked(&self.cache).take();
    }

    fn may_fetch(&self, request: &FetchRequest, network: Network) -> bool {
        match network.min(self.options.network) {
            Network::Offline => false,
            Network::LockedOnly => request.commit.is_some(),
            Network::Online => true,
        }
    }

    /// The commit to look for in the cache. Where the host may not be asked, a ref means what it last did.
    fn known_commit(&self, cache: &Cache, request: &FetchRequest, network: Network) -> Option<Commit> {
        match &request.commit {
            Some(commit) => Some(commit.clone()),
            None if self.may_fetch(request, network) => None,
            None => cache.last_tip(&request.source.repo, &request.source.reference),
        }
    }

    /// One result for each of `requests`, in order.
    pub fn obtain(
        &self,
        requests: &[FetchRequest],
        verify: VerifyScope,
        network: Network,
    ) -> Vec<Result<Download>> {
        let in_cache =
            |cache: &Cache, request: &FetchRequest, commit: &Commit| cached(cache, request, commit, verify);
        let downloads = self.gather(requests, network, in_cache, download::fetch);
        requests
            .iter()
            .zip(downloads)
            .map(|(request, download)| refuse_unportable(request, download?))
            .collect()
    }

    /// What each of `requests` needs beyond its folder, in order.
    pub fn needs(&self, requests: &[FetchRequest], network: Network) -> Vec<Result<SkillNeeds>> {
        let in_cache = |cache: &Cache, request: &FetchRequest, commit: &Commit| {
            cached_needs(cache, &request.source, commit)
        };
        self.gather(requests, network, in_cache, download::fetch_needs)
    }

    /// Takes what is `in_cache`, and has the rest from the hosts. Repositories are fetched side by side.
    fn gather<T: Clone + Send>(
        &self,
        requests: &[FetchRequest],
        network: Network,
        in_cache: impl Fn(&Cache, &FetchRequest, &Commit) -> Option<T> + Sync,
        from_host: fn(&Cache, &mut Remote, &[&FetchRequest]) -> Vec<Result<T>>,
    ) -> Vec<Result<T>> {
        if requests.is_empty() {
            return vec![];
        }
        let cache = match self.cache() {
            Ok(cache) => cache,
            Err(error) => return vec![Err(error); requests.len()],
        };
        let look_up = |request: &FetchRequest| {
            let commit = self.known_commit(&cache, request, network);
            commit
                .and_then(|commit| in_cache(&cache, request, &commit))
                .ok_or_else(|| not_cached(&request.source))
        };
        let mut results = parallel::map(requests.iter().collect(), look_up);
        let mut by_repo = BTreeMap::<&str, Vec<(&FetchRequest, &mut Result<T>)>>::new();
        for (request, result) in requests.iter().zip(&mut results) {
            if result.is_err() && self.may_fetch(request, network) {
                by_repo.entry(request.source.repo.identity()).or_default().push((request, result));
            }
        }
        // A lone host may be asked again. Hundreds that all stay connected would use up the process's files.
        let is_lone = by_repo.len() == 1;
        parallel::each_waiting(by_repo.into_values().collect(), |mut group| {
            let requests: Vec<&FetchRequest> = group.iter().map(|(request, _)| *request).collect();
            let repo = &requests[0].source.repo;
            let work = |remote: &mut Remote| {
                let fetched = from_host(&cache, remote, &requests);
                if !is_lone {
                    remote.hang_up();
                }
                Ok(fetched)
            };
            let fetched = self.with_remote(repo, work);
            let fetched = fetched.unwrap_or_else(|error| vec![Err(error); requests.len()]);
            group.iter_mut().zip(fetched).for_each(|((_, result), fetched)| **result = fetched);
        });
        results
    }

    /// Gets `requests` together, for [`Fetcher::obtain_one`] to hand out.
    pub fn prefetch(&self, mut requests: Vec<FetchRequest>, verify: VerifyScope, network: Network) {
        requests.retain(|request| !matches!(locked(&self.prefetched).get(request), Some(Ok(_))));
        let downloads = self.obtain(&requests, verify, network);
        locked(&self.prefetched).extend(requests.into_iter().zip(downloads));
    }

    pub fn obtain_one(
        &self,
        request: FetchRequest,
        verify: VerifyScope,
        network: Network,
    ) -> Result<Download> {
        let prefetched = locked(&self.prefetched).remove(&request);
        let download =
            prefetched.or_else(|| self.obtain(std::slice::from_ref(&request), verify, network).pop());
        let download = download.unwrap_or_else(|| Err(not_cached(&request.source)))?;
        // An equal request may have spelled the repository in another way.
        Ok(Download { pin: Pin { source: request.source, ..download.pin }, ..download })
    }
}

/// Only a new pin is refused, so that a project keeps whatever it has.
fn refuse_unportable(request: &FetchRequest, download: Download) -> Result<Download> {
    if request.digest.is_none() {
        portable::check_files(download.snapshot.files().iter().map(|file| &file.path)).map_err(|error| {
            let message = format!("cannot import {}: {}", request.source, error.message);
            Error { message, ..error }.hint("import a version or a fork in which it is renamed")
        })?;
    }
    Ok(download)
}

fn not_cached(what: &impl std::fmt::Display) -> Error {
    Error::environment(format!("{what} is not in the cache, and navyk is offline"))
        .because(SpecialCase::NotCached)
        .hint("run the command, or `navyk sync`, once without `--offline`")
}

/// A base is taken as it is, and needs nothing.
pub(super) fn cached_needs(cache: &Cache, source: &GitPath, commit: &Commit) -> Option<SkillNeeds> {
    if *source.path == *FOLDER {
        return Some(SkillNeeds::default());
    }
    serde_json::from_str(&cache.needs(source, commit)?).ok()
}

pub(super) fn cached(
    cache: &Cache,
    request: &FetchRequest,
    commit: &Commit,
    verify: VerifyScope,
) -> Option<Download> {
    let (source, short) = (&request.source, commit.short());
    let outside =
        request.outside.clone().or_else(|| Some(Arc::new(cached_needs(cache, source, commit)?.outside)));
    let snapshot = outside.as_ref().and_then(|outside| cache.snapshot(&Cache::key(source, commit, outside)));
    let (Some(outside), Some(snapshot)) = (outside, snapshot) else {
        log::debug!("{source} at {short} is not in the cache");
        return None;
    };
    let pin = Pin { source: source.clone(), commit: commit.clone(), digest: snapshot.digest, outside };
    let mut download = Download { pin, snapshot, main: None };
    if verify == VerifyScope::MainFile {
        download.main = download.main_file().and_then(|(_, file)| download.snapshot.checked(&file));
    }
    let is_pinned = request.digest.is_none_or(|digest| digest == download.pin.digest);
    let sound = match download.main {
        _ if !is_pinned => None,
        Some(_) => Some(download.snapshot),
        None => download.snapshot.if_intact(),
    };
    let Some(snapshot) = sound else {
        log::debug!("the cache's copy of {source} at {short} does not have the right digest");
        return None;
    };
    Some(Download { snapshot, ..download })
}
