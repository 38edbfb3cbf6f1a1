//! Reads the commits, trees and blobs that have been fetched.

use std::io::{self, BufRead};
use std::path::PathBuf;
use std::sync::Arc;

use git2::{Indexer, Odb, OdbLookupFlags, Oid, Repository};

use super::Commit;
use super::spool::Spool;
use crate::error::{Error, Result};
use crate::name::RelPath;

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

/// Where the objects of a scratch repository are. Threads share this, and each opens its own reader.
#[derive(Clone)]
pub struct Store {
    pub(super) folder: PathBuf,
    pub(super) spools: Vec<Arc<Spool>>,
}

impl Store {
    pub fn open(&self) -> Result<Objects> {
        let database = Odb::new().map_err(unreadable)?;
        for name in [FETCHED, RELAYED] {
            database.add_disk_alternate(&self.folder.join(name).to_string_lossy()).map_err(unreadable)?;
        }
        Ok(Objects {
            packs: Repository::from_odb(database).map_err(unreadable)?,
            spools: self.spools.clone(),
        })
    }

    /// The bytes that have been fetched.
    pub fn size(&self) -> u64 {
        let packs = std::fs::read_dir(self.packs(FETCHED)).into_iter().flatten().flatten();
        let packed = packs.filter_map(|pack| pack.metadata().ok()).map(|metadata| metadata.len());
        packed.chain(self.spools.iter().map(|spool| spool.length)).sum()
    }

    pub(super) fn packs(&self, name: &str) -> PathBuf {
        self.folder.join(name).join("pack")
    }

    /// Takes in a pack of commits and trees.
    pub(super) fn index(&self, pack: &mut dyn BufRead) -> io::Result<()> {
        let mut indexer = Indexer::new(None, &self.packs(RELAYED), 0, false).map_err(io::Error::other)?;
        io::copy(pack, &mut indexer)?;
        indexer.commit().map(drop).map_err(io::Error::other)
    }
}

/// A reader of objects. It reads no git configuration.
pub struct Objects {
    packs: Repository,
    spools: Vec<Arc<Spool>>,
}

impl Objects {
    fn peeled(&self, id: &str) -> Result<git2::Commit<'_>> {
        let object = self.packs.find_object_by_prefix(id, None);
        object.and_then(|object| object.peel_to_commit()).map_err(unreadable)
    }

    /// The commit that an id, or the start of one, leads to through any tags.
    pub(super) fn commit(&self, id: &str) -> Result<Commit> {
        Commit::parse(&self.peeled(id)?.id().to_string()).map_err(Error::content)
    }

    pub(super) fn root(&self, commit: &Commit) -> Result<Oid> {
        Ok(self.tree(self.peeled(commit)?.tree_id())?.id())
    }

    pub(super) fn tree(&self, id: Oid) -> Result<git2::Tree<'_>> {
        self.packs.find_tree(id).map_err(unreadable)
    }

    fn spooled_size(&self, id: Oid) -> Option<usize> {
        self.spools.iter().find_map(|spool| spool.size(id))
    }

    pub fn size(&self, blob: &Blob) -> Result<usize> {
        let packed = || self.packs.odb()?.read_header(blob.id).map(|(size, _)| size);
        self.spooled_size(blob.id).map_or_else(packed, Ok).map_err(unreadable)
    }

    pub fn read<T>(&self, blob: &Blob, with: impl FnOnce(&[u8]) -> T) -> Result<T> {
        if let Some(bytes) = self.spools.iter().find_map(|spool| spool.read(blob.id)) {
            return Ok(with(&bytes.map_err(unreadable)?));
        }
        let database = self.packs.odb().map_err(unreadable)?;
        Ok(with(database.read(blob.id).map_err(unreadable)?.data()))
    }

    pub(super) fn has(&self, id: Oid) -> bool {
        self.spooled_size(id).is_some()
            || self.packs.odb().is_ok_and(|database| database.exists_ext(id, OdbLookupFlags::NO_REFRESH))
    }
}
