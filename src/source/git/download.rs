//! Gets what is wanted of one repository into the cache.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::fetcher::{Download, FetchRequest, VerifyScope, cached, cached_needs};
use super::needs::{self, SkillNeeds};
use super::neighbours::Neighbours;
use crate::cache::Cache;
use crate::common::{Error, RelPath, Result, Rule, SpecialCase, limits, parallel, words};
use crate::config::{FOLDER, GitPath, Outside, Pin};
use crate::format::skill::{LOWER_CASE_SKILL_MD, discover};
use crate::format::{Commit, SKILL_MD, SkillForm};
use crate::git::{Blob, CommitTree, ObjectStore, Remote, SkillBlobs, SkillPlace};

/// Threads share the work of unpacking up to this many fetched bytes.
const SHARED_PACK: u64 = 32 << 20;

/// A request whose host has named the commit.
#[derive(Clone)]
struct Job<'a> {
    request: &'a FetchRequest,
    commit: Commit,
    /// What is fetched with the skill's own files.
    outside: Arc<Outside>,
    /// Shared by the jobs of one commit.
    neighbours: Arc<Neighbours>,
}

impl Job<'_> {
    fn place(&self) -> SkillPlace<'_> {
        SkillPlace { commit: &self.commit, path: &self.request.source.path, outside: &self.outside.carried }
    }

    /// Says whose files have broken a rule.
    fn blame(&self, error: Error) -> Error {
        match error.rule {
            Some(_) => Error {
                message: format!("cannot import {}: {}", self.request.source, error.message),
                ..error
            },
            None => error,
        }
    }
}

/// How far one item of a batch has come.
enum Progress<T, U> {
    Pending(T),
    Done(Result<U>),
}

/// One result for each of `items`, in order. `work` gets all those that are pending together.
fn finish<T, U>(items: Vec<Progress<T, U>>, work: impl FnOnce(Vec<T>) -> Vec<Result<U>>) -> Vec<Result<U>> {
    let (mut pending, mut results) = (vec![], vec![]);
    for item in items {
        match item {
            Progress::Done(result) => results.push(Some(result)),
            Progress::Pending(item) => {
                pending.push(item);
                results.push(None);
            }
        }
    }
    let mut worked = work(pending).into_iter();
    results.into_iter().filter_map(|result| result.or_else(|| worked.next())).collect()
}

/// One result for each of `requests`, in order. A pin takes one request for its files. A new skill takes a second
/// if its text names files outside its folder.
pub fn fetch(cache: &Cache, remote: &mut Remote, requests: &[&FetchRequest]) -> Vec<Result<Download>> {
    // A ref may lead to a commit that has been fetched before.
    let jobs = look_up(cache, remote, requests, |request, commit| {
        cached(cache, request, commit, VerifyScope::AllFiles)
    });
    finish(jobs, |jobs| {
        let needs = read_needs(cache, remote, &jobs);
        let mut whole = vec![];
        for (job, needs) in jobs.into_iter().zip(needs) {
            whole.push(match needs {
                Err(error) => Progress::Done(Err(error)),
                Ok(_) if job.request.outside.is_some() => Progress::Pending(job),
                Ok(needs) => Progress::Pending(Job { outside: Arc::new(needs.outside), ..job }),
            });
        }
        finish(whole, |jobs| {
            let listings = remote.files(&jobs.iter().map(Job::place).collect::<Vec<_>>());
            let objects = remote.store();
            map_within_memory(objects, jobs.iter().zip(listings).collect(), |(job, listing)| {
                listing
                    .and_then(|listing| store(cache, objects, job, &listing.blobs))
                    .map_err(|error| job.blame(error))
            })
        })
    })
}

/// What each of `requests` needs. That fetches the skills' own files, which a later [`fetch`] then has.
pub fn fetch_needs(
    cache: &Cache,
    remote: &mut Remote,
    requests: &[&FetchRequest],
) -> Vec<Result<SkillNeeds>> {
    let jobs =
        look_up(cache, remote, requests, |request, commit| cached_needs(cache, &request.source, commit));
    finish(jobs, |jobs| read_needs(cache, remote, &jobs))
}

/// Finds each request's commit, and then its result in the cache or its path in that commit.
fn look_up<'a, U>(
    cache: &Cache,
    remote: &mut Remote,
    requests: &[&'a FetchRequest],
    in_cache: impl Fn(&FetchRequest, &Commit) -> Option<U>,
) -> Vec<Progress<Job<'a>, U>> {
    let (mut trees, mut noted) = (BTreeMap::new(), HashSet::new());
    let mut neighbours = BTreeMap::<Commit, Arc<Neighbours>>::new();
    let mut start = |request: &'a FetchRequest| {
        let source = &request.source;
        let commit = match &request.commit {
            Some(commit) => commit.clone(),
            None => remote.tip(&source.reference)?.commit,
        };
        if request.commit.is_none() && noted.insert(source.reference.clone()) {
            cache.note_tip(&source.repo, &source.reference, &commit);
        }
        if let Some(found) = in_cache(request, &commit) {
            return Ok(Progress::Done(Ok(found)));
        }
        let tree = trees.entry(commit.clone()).or_insert_with(|| remote.tree_of(&commit));
        let tree = tree.as_ref().map_err(Error::clone)?;
        check_path(tree, source, &commit)?;
        let neighbours = neighbours.entry(commit.clone()).or_default();
        let licences =
            || Arc::new(Outside { carried: needs::licences(neighbours, tree, &source.path), mending: None });
        Ok(Progress::Pending(Job {
            outside: request.outside.clone().unwrap_or_else(licences),
            neighbours: neighbours.clone(),
            request,
            commit,
        }))
    };
    requests.iter().map(|request| start(request).unwrap_or_else(|error| Progress::Done(Err(error)))).collect()
}

/// A pin's needs are read too, so that `lint` can name what it lacks without asking a host.
fn read_needs<'j>(cache: &Cache, remote: &mut Remote, jobs: &'j [Job<'j>]) -> Vec<Result<SkillNeeds>> {
    let known = |job: &'j Job<'j>| match cached_needs(cache, &job.request.source, &job.commit) {
        Some(needs) => Progress::Done(Ok(needs)),
        None => Progress::Pending(job),
    };
    finish(jobs.iter().map(known).collect(), |jobs| {
        let listings = remote.files(&jobs.iter().map(|job| job.place()).collect::<Vec<_>>());
        let read = |objects: &ObjectStore, job: &Job, own: &Result<SkillBlobs>| {
            let own = own.as_ref().map_err(|error| job.blame(error.clone()))?;
            let tree = CommitTree::new(objects, &job.commit)?;
            let needs = needs::read(&job.neighbours, &tree, &job.request.source.path, own)?;
            Ok(SkillNeeds { committed: tree.objects().time(&job.commit), ..needs })
        };
        let (objects, work) = (remote.store(), jobs.iter().zip(&listings));
        let mut results =
            map_within_memory(objects, work.clone().collect(), |(job, own)| read(objects, job, own));

        // What is fetched may name more: each level of includes takes a round, and so do the links that the last names.
        for _ in 0..limits::INCLUDE_DEPTH + 2 {
            if results.iter().flatten().all(SkillNeeds::is_complete) {
                break;
            }
            let fetched = fetch_unread(remote, jobs.iter().map(|job| &job.commit).zip(&results));
            for ((job, own), result) in work.clone().zip(&mut results) {
                if result.as_ref().is_ok_and(|needs| !needs.is_complete()) {
                    *result = fetched.clone().and_then(|()| read(remote.store(), job, own));
                }
            }
        }
        cache.note_needs(jobs.iter().zip(&results).filter_map(|(job, needs)| {
            let needs = needs.as_ref().ok().filter(|needs| needs.is_complete())?;
            Some((&job.request.source, &job.commit, serde_json::to_string(needs).ok()?))
        }));
        results
    })
}

/// Fetches the links and the included files without which the needs of some skills cannot be told.
fn fetch_unread<'a>(
    remote: &mut Remote,
    skills: impl Iterator<Item = (&'a Commit, &'a Result<SkillNeeds>)>,
) -> Result<()> {
    let (mut links, mut includes) = (vec![], vec![]);
    for (commit, needs) in skills {
        let Ok(needs) = needs else { continue };
        links.extend(needs.behind_links.iter().map(|path| (commit, path.clone())));
        includes.extend(needs.unread_includes.iter().map(|path| SkillPlace { commit, path, outside: &[] }));
    }
    // A file that does not come fails only its own skill, when that is fetched.
    remote.files(&includes);
    remote.follow_links(&links)
}

/// What a reader has touched of a pack stays in memory while any reader is open, so large packs get one at a time.
fn map_within_memory<T: Send, U: Send>(
    objects: &ObjectStore,
    items: Vec<T>,
    work: impl Fn(T) -> U + Send + Sync,
) -> Vec<U> {
    if objects.size() > SHARED_PACK {
        items.into_iter().map(work).collect()
    } else {
        parallel::map(items, work)
    }
}

/// Refuses a path that is no skill before any of its files is downloaded.
fn check_path(tree: &CommitTree, source: &GitPath, commit: &Commit) -> Result<()> {
    let path = &source.path;
    let needs_skill_md = SkillForm::of(path).1 == SkillForm::Folder && **path != *FOLDER;
    let has_skill_md = || [SKILL_MD, LOWER_CASE_SKILL_MD].iter().any(|name| tree.may_have(&path.join(name)));
    if tree.may_have(path) && (!needs_skill_md || has_skill_md()) {
        return Ok(());
    }
    let skills = discover::discover(tree, &RelPath::default()).skills;
    let moved = skills
        .iter()
        .find(|skill| *skill.name == *SkillForm::of(path).0)
        .map(|skill| format!("did you mean `{}`?", skill.path));
    let hint = moved.or_else(|| words::did_you_mean(path, skills.iter().map(|skill| &*skill.path)));
    let what = if **path == *FOLDER { "folder" } else { "skill at" };
    let message = format!("{} has no {what} `{path}` in commit {}", source.repo, commit.short());
    Err(Error::breaking(Rule::UnknownSkill, message)
        .because(SpecialCase::NotAtPath)
        .hint(hint.unwrap_or_else(|| format!("`navyk add {} --list` shows its skills", source.repo))))
}

fn store(cache: &Cache, objects: &ObjectStore, job: &Job, blobs: &[Blob]) -> Result<Download> {
    let Job { request, commit, outside, .. } = job.clone();
    // The reader is closed at once, since it would keep what the others read of a pack in memory.
    let sizes: Vec<usize> = {
        let reader = objects.reader();
        blobs.iter().map(|blob| reader.size(blob)).collect::<Result<_>>()?
    };
    if sizes.iter().sum::<usize>() > limits::FOLDER_BYTES {
        return Err(limits::folder_too_large());
    }
    let builder = cache.builder()?;
    // A reader serves one thread at a time, so each share of the files gets its own.
    let write = |share: &[Blob]| {
        let reader = objects.reader();
        share
            .iter()
            .map(|blob| reader.read(blob, |bytes| builder.add(&blob.path, blob.executable, bytes))?)
            .collect::<Result<Vec<_>>>()
    };
    let (mut shares, mut start, mut weight) = (vec![], 0, 0);
    for (at, size) in sizes.iter().enumerate() {
        weight += size;
        if weight >= limits::MIB || at + 1 == sizes.len() {
            shares.push(&blobs[start..=at]);
            (start, weight) = (at + 1, 0);
        }
    }
    let files = map_within_memory(objects, shares, write).into_iter().collect::<Result<Vec<_>>>()?.concat();
    let snapshot = cache.publish(&Cache::key(&request.source, &commit, &outside), builder, files)?;
    if request.digest.is_some_and(|digest| digest != snapshot.digest) {
        let message = format!("commit {} does not have the content that ai.lock pins", commit.short());
        let error = Error::breaking(Rule::InvalidLock, message);
        return Err(error.hint("restore ai.lock from git, or pin it again with `navyk update`"));
    }
    Ok(Download {
        pin: Pin { source: request.source.clone(), commit, digest: snapshot.digest, outside },
        snapshot,
        main: None,
    })
}
