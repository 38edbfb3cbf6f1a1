//! The cache that all projects share: finished copies of skills, each checked before it is used.
//!
//! ```text
//! v1/skills/KEY/files/…    one path of one commit of one repository
//! v1/skills/KEY/manifest   each file's digest, mode and path; its own digest is what ai.lock pins
//! v1/skills/KEY/stamps     stat data that spares hashing those files again
//! v1/needs/KEY             what the skills of one commit name beyond their folders
//! v1/tips/KEY              where a ref last pointed, for `--offline`
//! v1/stamps/KEY            stat data of one project's synced copies
//! v1/answers/KEY           a model's or an agent's answer in a test
//! v1/tmp/…                 work in progress
//! v1/lock                  shared by the commands that use the cache, so that `prune` can wait for them
//! ```

mod needs;
mod snapshot;

pub use snapshot::Snapshot;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use tempfile::TempDir;

use crate::common::{
    Digest, DigestCache, Error, IoContext, Options, RelPath, Result, digest, file_lock, limits,
};
use crate::config::{GitPath, Outside, Pin};
use crate::format::{Commit, FileEntry, GitRef, Repo, SKILL_MD};

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A snapshot being written. Threads may add files side by side.
pub struct SnapshotBuilder {
    staging: TempDir,
    digests: DigestCache,
}

impl SnapshotBuilder {
    pub fn add(&self, path: &RelPath, executable: bool, bytes: &[u8]) -> Result<FileEntry> {
        let place = path.under(&self.staging.path().join("files"));
        let digest = Digest::of(bytes);
        let write = || {
            let mut file = crate::common::fs::create_with_parents(&place, executable)?;
            file.write_all(bytes)?;
            file.metadata().map(|metadata| self.digests.note(&place, &metadata, digest))
        };
        match write() {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Err(Error::content(format!(
                "`{path}` and another of its files have one name on this file system"
            ))),
            written => {
                written.doing("write", &place).map(|()| FileEntry { path: path.clone(), digest, executable })
            }
        }
    }
}

/// What `prune` removed.
#[derive(Debug, Default, Serialize)]
pub struct Pruned {
    /// Versions of skills.
    pub skills: usize,
    /// Bytes in all.
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
    /// The files of `needs` that have been read, by their keys.
    needs: Arc<Mutex<HashMap<String, needs::NeedsOfCommit>>>,
}

impl Cache {
    pub fn new(folder: &Path) -> Self {
        Self { root: folder.join("v1"), needs: Arc::default() }
    }

    /// Names the snapshot of `source` in `commit`, with what it carries from `outside`.
    pub fn key(source: &GitPath, commit: &Commit, outside: &Outside) -> String {
        let mut parts = vec![source.repo.identity(), commit, &source.path];
        parts.extend(outside.carried.iter().map(|path| &**path));
        digest::key(&parts)
    }

    fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.root.join(name);
        // To make a folder that is there would hold up every thread that works beside it.
        if folder.is_dir() {
            return Ok(folder);
        }
        let mut builder = fs::DirBuilder::new();
        // Private repositories' files lie here.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let created = builder.recursive(true).create(&folder).doing("create", &folder);
        created
            .map(|()| folder)
            .map_err(|error| error.hint("set NAVYK_CACHE_DIR to a folder that you can write to"))
    }

    /// The snapshot under `key`, with its files not yet checked.
    pub fn snapshot(&self, key: &str) -> Option<Snapshot> {
        let folder = self.root.join("skills").join(key);
        let file = File::open(folder.join("manifest")).ok()?;
        let metadata = file.metadata().ok()?;
        if age(&metadata) > DAY {
            let _ = file.set_modified(SystemTime::now());
        }
        let bytes =
            crate::common::fs::read_up_to(file, metadata.len() as usize, limits::FOLDER_BYTES).ok()?;
        Snapshot::open(folder.join("files"), String::from_utf8(bytes).ok()?)
    }

    /// A new, empty folder that is removed when dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        let folder = self.folder("tmp")?;
        TempDir::new_in(&folder).doing("write in", &folder)
    }

    pub fn builder(&self) -> Result<SnapshotBuilder> {
        let staging = self.scratch()?;
        Ok(SnapshotBuilder { digests: DigestCache::load(staging.path().join("stamps")), staging })
    }

    /// Makes `builder`, which has `files`, the snapshot under `key`, in one step.
    pub fn publish(&self, key: &str, builder: SnapshotBuilder, files: Vec<FileEntry>) -> Result<Snapshot> {
        let (staging, place) = (builder.staging.path(), self.folder("skills")?.join(key));
        let snapshot = Snapshot::new(place.join("files"), files);
        builder.digests.save();
        fs::write(staging.join("manifest"), snapshot.manifest()).doing("write in", staging)?;
        // Another process may have fetched the same meanwhile, and be reading it.
        let is_there = || {
            self.snapshot(key)
                .filter(|there| there.digest == snapshot.digest)
                .and_then(Snapshot::if_intact)
                .is_some()
        };
        if fs::rename(staging, &place).is_err() && !is_there() {
            self.discard(&place)?;
            fs::rename(staging, &place).doing("write", &place)?;
        }
        Ok(snapshot)
    }

    /// Where [`Cache::keep`] puts `text`.
    pub fn place_of(&self, text: &str) -> PathBuf {
        self.root.join("skills").join(digest::key(&[text])).join("files").join(SKILL_MD)
    }

    /// Stores a rendered skill, for agents that are given a path to read.
    pub fn keep(&self, text: &str) -> Result<()> {
        let key = digest::key(&[text]);
        if self.snapshot(&key).and_then(Snapshot::if_intact).is_some() {
            return Ok(());
        }
        let builder = self.builder()?;
        let file = builder.add(&RelPath::fixed(SKILL_MD), false, text.as_bytes())?;
        self.publish(&key, builder, vec![file]).map(drop)
    }

    /// Takes `path` out of sight in one step, then deletes it.
    fn discard(&self, path: &Path) -> Result<()> {
        let bin = self.scratch()?;
        crate::common::fs::optional(fs::rename(path, bin.path().join("old"))).doing("remove", path).map(drop)
    }

    /// The file whose lock keeps `prune` and the other commands apart.
    pub fn usage_lock(&self) -> Result<File> {
        let path = self.root.join("lock");
        match File::open(&path) {
            Ok(file) => Ok(file),
            Err(_) => self.folder("").and_then(|_| File::create(&path).doing("create", &path)),
        }
    }

    fn tip_key(repo: &Repo, reference: &GitRef) -> String {
        digest::key(&[repo.identity(), &reference.to_string()])
    }

    pub fn last_tip(&self, repo: &Repo, reference: &GitRef) -> Option<Commit> {
        Commit::parse(&fs::read_to_string(self.root.join("tips").join(Self::tip_key(repo, reference))).ok()?)
            .ok()
    }

    pub fn note_tip(&self, repo: &Repo, reference: &GitRef, commit: &Commit) {
        if let Ok(folder) = self.folder("tips") {
            let _ = fs::write(folder.join(Self::tip_key(repo, reference)), &**commit);
        }
    }

    /// The answer that was kept under `key`, unless it has been damaged.
    pub fn answer(&self, key: &str) -> Option<String> {
        let kept = fs::read_to_string(self.root.join("answers").join(key)).ok()?;
        let (check, answer) = kept.split_once('\n')?;
        (check == digest::key(&[key, answer])).then(|| answer.to_owned())
    }

    pub fn keep_answer(&self, key: &str, answer: &str) -> Result<()> {
        let place = self.folder("answers")?.join(key);
        fs::write(&place, format!("{}\n{answer}", digest::key(&[key, answer]))).doing("write", &place)
    }

    /// The stat data of the files that `sync` handles in `project`.
    pub fn digests(&self, project: &Path) -> DigestCache {
        let path = self
            .folder("stamps")
            .map(|folder| folder.join(digest::key(&["copies", &project.to_string_lossy()])));
        path.map(DigestCache::load).unwrap_or_default()
    }

    /// Removes what has been unused for `unused`, apart from what belongs to the `pins`.
    pub fn prune(&self, unused: Duration, pins: &[&Pin], options: &Options) -> Result<Pruned> {
        let keys = |pin: &&Pin| {
            [Self::key(&pin.source, &pin.commit, &pin.outside), needs::key(&pin.source.repo, &pin.commit)]
        };
        let kept: HashSet<String> = pins.iter().flat_map(keys).collect();
        // A full disk may have no room for the lock's file, and then nothing is at work here either.
        let lock = if self.root.exists() { self.usage_lock().ok() } else { None };
        if let Some(file) = &lock {
            file_lock::acquire(file, File::try_lock, "another navyk that is using the cache", options)?;
        }
        let mut pruned = Pruned::default();
        for name in ["skills", "needs", "tips", "stamps", "answers", "tmp"] {
            let folder = self.root.join(name);
            // No command is running, so what lies in `tmp` was left by one that was killed.
            let limit = if name == "tmp" { Duration::ZERO } else { unused };
            for entry in crate::common::fs::entries(&folder)? {
                let path = entry.path();
                let witness = if name == "skills" { path.join("manifest") } else { path.clone() };
                let is_fresh = fs::metadata(&witness).is_ok_and(|metadata| age(&metadata) < limit);
                if is_fresh || kept.contains(&*entry.file_name().to_string_lossy()) {
                    continue;
                }
                pruned.bytes += size_of(&path);
                pruned.skills += usize::from(name == "skills");
                // The manifest goes first, so that a snapshot which is half deleted is never used.
                let _ = fs::remove_file(&witness);
                crate::common::fs::optional(fs::remove_dir_all(&path)).doing("remove", &path)?;
            }
        }
        Ok(pruned)
    }
}

/// The bytes in the file or below the folder at `path`.
fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if !metadata.is_dir() => metadata.len(),
        _ => fs::read_dir(path).into_iter().flatten().flatten().map(|entry| size_of(&entry.path())).sum(),
    }
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().map_or(Duration::MAX, |time| time.elapsed().unwrap_or_default())
}
