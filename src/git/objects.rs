//! Reads the commits, trees and blobs that have been fetched.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::io::{self, BufRead};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use git2::{Indexer, Odb, OdbLookupFlags, Oid, Repository};

use super::unpack::UnpackedBlobs;
use crate::common::{Error, RelPath, Result, locked};
use crate::format::Commit;

/// The folders of packs in a scratch repository: git's own, and one that git does not see.
pub const FETCHED: &str = "objects";
pub const RELAYED: &str = "relayed";

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::environment(format!("cannot read what git fetched: {cause}"))
}

/// A file in a commit.
#[derive(Clone, Debug)]
pub struct Blob {
    /// From the skill's folder.
    pub path: RelPath,
    pub executable: bool,
    pub(super) id: Oid,
}

/// A file, folder, link or submodule in a tree.
pub struct TreeEntry {
    /// `None` unless it is UTF-8.
    pub name: Option<String>,
    pub id: Oid,
    pub mode: i32,
}

/// Where the objects of a scratch repository are. Threads share this, and each has its own reader.
#[derive(Clone)]
pub struct ObjectStore {
    pub(super) folder: PathBuf,
    pub(super) unpacked: Vec<Arc<UnpackedBlobs>>,
    /// Whether `git fetch` has run. Until then every blob is among the `unpacked`.
    pub(super) has_packed_blobs: bool,
    /// What has been read is kept, since each of a thousand skills asks for the same commit and folders.
    trees: Arc<Mutex<HashMap<Oid, Arc<[TreeEntry]>>>>,
    commits: Arc<Mutex<HashMap<Commit, CommitFacts>>>,
}

#[derive(Clone, Copy)]
struct CommitFacts {
    tree: Oid,
    time: i64,
}

impl ObjectStore {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            unpacked: vec![],
            has_packed_blobs: false,
            trees: Arc::default(),
            commits: Arc::default(),
        }
    }

    pub fn reader(&self) -> ObjectReader {
        ObjectReader { packs: OnceCell::new(), store: self.clone() }
    }

    /// The bytes that have been fetched.
    pub fn size(&self) -> u64 {
        let packs = std::fs::read_dir(self.packs(FETCHED)).into_iter().flatten().flatten();
        let packed = packs.filter_map(|pack| pack.metadata().ok()).map(|metadata| metadata.len());
        packed.chain(self.unpacked.iter().map(|unpacked| unpacked.length)).sum()
    }

    pub(super) fn packs(&self, name: &str) -> PathBuf {
        self.folder.join(name).join("pack")
    }

    /// Takes in a pack of commits and trees.
    pub(super) fn index(&self, pack: &mut dyn BufRead, progress: impl Fn(usize)) -> io::Result<()> {
        let mut indexer = Indexer::new(None, &self.packs(RELAYED), 0, false).map_err(io::Error::other)?;
        indexer.progress(|so_far| {
            progress(so_far.received_objects() * 100 / so_far.total_objects().max(1));
            true
        });
        io::copy(pack, &mut indexer)?;
        indexer.commit().map(drop).map_err(io::Error::other)
    }
}

/// A reader of objects. It reads no git configuration.
pub struct ObjectReader {
    /// Opened at the first need, since most readers find everything in `store`.
    packs: OnceCell<Repository>,
    store: ObjectStore,
}

impl ObjectReader {
    fn packs(&self) -> Result<&Repository, git2::Error> {
        if let Some(packs) = self.packs.get() {
            return Ok(packs);
        }
        let database = Odb::new()?;
        for name in [FETCHED, RELAYED] {
            database.add_disk_alternate(&self.store.folder.join(name).to_string_lossy())?;
        }
        Repository::from_odb(database).map(|packs| self.packs.get_or_init(|| packs))
    }

    fn facts(&self, commit: &Commit) -> Result<CommitFacts> {
        let mut known = locked(&self.store.commits);
        if let Some(facts) = known.get(commit) {
            return Ok(*facts);
        }
        let found = self.peeled(commit)?;
        let facts = CommitFacts { tree: found.tree_id(), time: found.time().seconds() };
        known.insert(commit.clone(), facts);
        Ok(facts)
    }

    fn peeled(&self, id: &str) -> Result<git2::Commit<'_>> {
        let object = self.packs().and_then(|packs| packs.find_object_by_prefix(id, None));
        object.and_then(|object| object.peel_to_commit()).map_err(unreadable)
    }

    /// The commit that an id, or the start of one, leads to through any tags.
    pub(super) fn commit(&self, id: &str) -> Result<Commit> {
        Commit::parse(&self.peeled(id)?.id().to_string()).map_err(Error::content)
    }

    /// When it was committed, in seconds since 1970.
    pub fn time(&self, commit: &Commit) -> Option<i64> {
        Some(self.facts(commit).ok()?.time)
    }

    pub(super) fn time_and_parents(&self, commit: &Commit) -> Option<(i64, Vec<Commit>)> {
        let found = self.packs().ok()?.find_commit(commit.parse().ok()?).ok()?;
        let parents = found.parent_ids().filter_map(|id| Commit::parse(&id.to_string()).ok());
        Some((found.time().seconds(), parents.collect()))
    }

    pub(super) fn root(&self, commit: &Commit) -> Result<Oid> {
        let root = self.facts(commit)?.tree;
        self.tree(root).map(|_| root)
    }

    /// Sorted by name.
    pub(super) fn tree(&self, id: Oid) -> Result<Arc<[TreeEntry]>> {
        let mut known = locked(&self.store.trees);
        if let Some(entries) = known.get(&id) {
            return Ok(entries.clone());
        }
        let entry = |entry: git2::TreeEntry| TreeEntry {
            name: entry.name().ok().map(str::to_owned),
            id: entry.id(),
            mode: entry.filemode(),
        };
        let mut entries: Vec<TreeEntry> = self
            .packs()
            .and_then(|packs| packs.find_tree(id))
            .map_err(unreadable)?
            .iter()
            .map(entry)
            .collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let entries = Arc::<[TreeEntry]>::from(entries);
        known.insert(id, entries.clone());
        Ok(entries)
    }

    fn unpacked_size(&self, id: Oid) -> Option<usize> {
        self.store.unpacked.iter().find_map(|unpacked| unpacked.size(id))
    }

    pub fn size(&self, blob: &Blob) -> Result<usize> {
        let packed = || self.packs()?.odb()?.read_header(blob.id).map(|(size, _)| size);
        self.unpacked_size(blob.id).map_or_else(packed, Ok).map_err(unreadable)
    }

    pub fn read<T>(&self, blob: &Blob, with: impl FnOnce(&[u8]) -> T) -> Result<T> {
        if let Some(bytes) = self.store.unpacked.iter().find_map(|unpacked| unpacked.read(blob.id)) {
            return Ok(with(&bytes.map_err(unreadable)?));
        }
        let database = self.packs().and_then(Repository::odb).map_err(unreadable)?;
        Ok(with(database.read(blob.id).map_err(unreadable)?.data()))
    }

    pub(super) fn has(&self, id: Oid) -> bool {
        let is_packed = |database: Odb| database.exists_ext(id, OdbLookupFlags::NO_REFRESH);
        self.unpacked_size(id).is_some()
            || (self.store.has_packed_blobs && self.packs().and_then(Repository::odb).is_ok_and(is_packed))
    }
}
