//! Gets what is wanted of one repository into the cache.

use std::collections::{BTreeMap, HashSet};

use super::fetcher::{Download, FetchRequest, VerifyScope, cached};
use crate::cache::Cache;
use crate::common::{Error, RelPath, Result, Rule, limits, parallel, words};
use crate::config::{FOLDER, GitPath, Pin};
use crate::format::skill::discover;
use crate::format::{Commit, SKILL_MD, SkillForm};
use crate::git::{Blob, CommitTree, ObjectStore, Remote};

/// Threads share the work of unpacking up to this many fetched bytes.
const SHARED_PACK: u64 = 32 << 20;

/// What is known of one request after its host has named a commit.
enum CacheLookup {
    Cached(Box<Download>),
    Lacking(Commit, Vec<Blob>),
}

/// One result for each of `requests`, in order.
pub fn fetch(cache: &Cache, remote: &mut Remote, requests: &[&FetchRequest]) -> Vec<Result<Download>> {
    let mut stages = look_up(cache, remote, requests);
    let mut lacking = vec![];
    for (at, stage) in stages.iter().enumerate() {
        if let Ok(CacheLookup::Lacking(commit, _)) = stage {
            lacking.push((at, commit.clone()));
        }
    }
    let places: Vec<_> = lacking.iter().map(|(at, commit)| (commit, &requests[*at].source.path)).collect();
    for (listing, (at, commit)) in remote.files(&places).into_iter().zip(lacking) {
        stages[at] = listing
            .map(|blobs| CacheLookup::Lacking(commit, blobs))
            .map_err(|error| named(requests[at], error));
    }
    let objects = remote.store();
    map_within_memory(objects, requests.iter().zip(stages).collect(), |(request, stage)| match stage? {
        CacheLookup::Cached(download) => Ok(*download),
        CacheLookup::Lacking(commit, blobs) => {
            store(cache, objects, request, commit, &blobs).map_err(|error| named(request, error))
        }
    })
}

/// Finds each request's commit, and then its files in the cache or its path in that commit.
fn look_up(cache: &Cache, remote: &mut Remote, requests: &[&FetchRequest]) -> Vec<Result<CacheLookup>> {
    let (mut trees, mut noted) = (BTreeMap::new(), HashSet::new());
    let mut stage = |request: &FetchRequest| {
        let source = &request.source;
        let commit = match &request.commit {
            Some(commit) => commit.clone(),
            None => remote.tip(&source.reference)?.commit,
        };
        if request.commit.is_none() && noted.insert(source.reference.clone()) {
            cache.note_tip(&source.repo, &source.reference, &commit);
        }
        // A ref may lead to a commit that has been fetched before.
        if let Some(download) = cached(cache, request, &commit, VerifyScope::AllFiles) {
            return Ok(CacheLookup::Cached(Box::new(download)));
        }
        let tree = trees.entry(commit.clone()).or_insert_with(|| remote.tree_of(&commit));
        check_path(tree.as_ref().map_err(Error::clone)?, source, &commit)?;
        Ok(CacheLookup::Lacking(commit, vec![]))
    };
    requests.iter().map(|request| stage(request)).collect()
}

/// Says whose files have broken a rule.
fn named(request: &FetchRequest, error: Error) -> Error {
    match error.rule {
        Some(_) => Error { message: format!("cannot import {}: {}", request.source, error.message), ..error },
        None => error,
    }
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
    if tree.may_have(&if needs_skill_md { path.join(SKILL_MD) } else { path.clone() }) {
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
        .hint(hint.unwrap_or_else(|| format!("`navyk add {} --list` shows its skills", source.repo))))
}

fn store(
    cache: &Cache,
    objects: &ObjectStore,
    request: &FetchRequest,
    commit: Commit,
    blobs: &[Blob],
) -> Result<Download> {
    let sizes = objects
        .open()
        .and_then(|reader| blobs.iter().map(|blob| reader.size(blob)).collect::<Result<Vec<_>>>())?;
    if sizes.iter().sum::<usize>() > limits::FOLDER_BYTES {
        return Err(limits::folder_too_large());
    }
    let builder = cache.builder()?;
    // A reader serves one thread at a time, so each share of the files gets its own.
    let write = |share: &[Blob]| {
        let reader = objects.open()?;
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
    let snapshot =
        cache.publish(&Cache::key(&request.source.repo, &commit, &request.source.path), builder, files)?;
    if request.digest.is_some_and(|digest| digest != snapshot.digest) {
        let message = format!("commit {} does not have the content that ai.lock pins", commit.short());
        let error = Error::breaking(Rule::InvalidLock, message);
        return Err(error.hint("restore ai.lock from git, or pin it again with `navyk update`"));
    }
    Ok(Download {
        pin: Pin { source: request.source.clone(), commit, digest: snapshot.digest },
        snapshot,
        main: None,
    })
}
