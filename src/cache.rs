//! The cache that all projects share: finished copies of skills, each checked before it is used.
//!
//! ```text
//! v1/skills/KEY/files/…    one path of one commit of one repository
//! v1/skills/KEY/manifest   each file's digest, mode and path; its own digest is what ai.lock pins
//! v1/skills/KEY/stamps     stat data that spares hashing those files again
//! v1/tips/KEY              where a ref last pointed, for `--offline`
//! v1/stamps/KEY            stat data of one project's synced copies
//! v1/locks/KEY, v1/tmp/…   one fetch at a time per repository, and work in progress
//! ```

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use tempfile::TempDir;

use crate::digest::{self, Digest, Memo};
use crate::error::{Error, IoContext, Result};
use crate::git::{Commit, Reference, Repo};
use crate::name::RelPath;
use crate::skill::MANIFEST;

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A file of a skill.
#[derive(Clone, Debug, PartialEq)]
pub struct FileEntry {
    pub path: RelPath,
    pub digest: Digest,
    pub executable: bool,
}

/// A skill's files in the cache.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The folder that holds the files.
    pub folder: PathBuf,
    pub digest: Digest,
    /// Sorted by path.
    pub files: Vec<FileEntry>,
}

impl Snapshot {
    /// Whether the files are as the manifest says: all of them, or `only` one, which is then hashed.
    pub fn is_intact(&self, only: Option<&FileEntry>) -> bool {
        if let Some(file) = only {
            return Digest::of_file(&file.path.under(&self.folder)).is_ok_and(|digest| digest == file.digest);
        }
        let memo = Memo::load(self.folder.with_file_name("stamps"));
        let intact = |file: &FileEntry| {
            let path = file.path.under(&self.folder);
            let metadata = fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file)?;
            let same_mode = crate::fs::is_executable(&metadata) != Some(false) || !file.executable;
            Some(same_mode && memo.digest(&path, &metadata).ok()? == file.digest)
        };
        let verdict = self.files.iter().all(|file| intact(file) == Some(true));
        memo.save();
        verdict
    }
}

/// A snapshot being written. Threads may add files side by side.
pub struct Draft {
    staging: TempDir,
    memo: Memo,
}

impl Draft {
    pub fn add(&self, path: &RelPath, executable: bool, bytes: &[u8]) -> Result<FileEntry> {
        let place = path.under(&self.staging.path().join("files"));
        let digest = Digest::of(bytes);
        let write = || {
            let mut file = crate::fs::create_with_parents(&place, executable)?;
            file.write_all(bytes)?;
            file.metadata().map(|metadata| self.memo.note(&place, &metadata, digest))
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
pub struct Cache(PathBuf);

impl Cache {
    pub fn new(folder: &Path) -> Self {
        Self(folder.join("v1"))
    }

    /// Names the snapshot of `path` in `commit`.
    pub fn key(repo: &Repo, commit: &Commit, path: &RelPath) -> String {
        digest::key(&[repo.identity(), commit, path])
    }

    fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.0.join(name);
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
        let folder = self.0.join("skills").join(key);
        let mut file = File::open(folder.join("manifest")).ok()?;
        if age(file.metadata()) > DAY {
            let _ = file.set_modified(SystemTime::now());
        }
        let mut text = String::new();
        file.read_to_string(&mut text).ok()?;
        // The first line is the digest of the rest, so that a cut or edited manifest shows.
        let (stated, listing) = text.split_once('\n')?;
        let digest =
            Digest::try_from(stated).ok().filter(|stated| *stated == Digest::of(listing.as_bytes()))?;
        let entry = |line: &str| {
            let mut fields = line.splitn(3, ' ');
            let (digest, mode) = (fields.next()?.try_into().ok()?, fields.next()?);
            Some(FileEntry {
                digest,
                executable: mode == "755",
                path: fields.next()?.to_owned().try_into().ok()?,
            })
        };
        Some(Snapshot {
            folder: folder.join("files"),
            digest,
            files: listing.lines().map(entry).collect::<Option<_>>()?,
        })
    }

    /// A new, empty folder that is removed when dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        let folder = self.folder("tmp")?;
        TempDir::new_in(&folder).doing("write in", &folder)
    }

    pub fn draft(&self) -> Result<Draft> {
        let staging = self.scratch()?;
        Ok(Draft { memo: Memo::load(staging.path().join("stamps")), staging })
    }

    /// Makes `draft`, which has `files`, the snapshot under `key`, in one step.
    pub fn publish(&self, key: &str, draft: Draft, mut files: Vec<FileEntry>) -> Result<Snapshot> {
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let listing = files.iter().fold(String::new(), |mut listing, file| {
            let _ = writeln!(
                listing,
                "{} {} {}",
                file.digest,
                if file.executable { 755 } else { 644 },
                file.path
            );
            listing
        });
        let digest = Digest::of(listing.as_bytes());
        let (staging, place) = (draft.staging.path(), self.folder("skills")?.join(key));
        draft.memo.save();
        fs::write(staging.join("manifest"), format!("{digest}\n{listing}")).doing("write in", staging)?;
        if fs::rename(staging, &place).is_err() {
            self.discard(&place)?;
            fs::rename(staging, &place).doing("write", &place)?;
        }
        Ok(Snapshot { folder: place.join("files"), digest, files })
    }

    /// Where [`Cache::keep`] puts `text`.
    pub fn place_of(&self, text: &str) -> PathBuf {
        self.0.join("skills").join(digest::key(&[text])).join("files").join(MANIFEST)
    }

    /// Stores a rendered skill, for agents that are given a path to read.
    pub fn keep(&self, text: &str) -> Result<()> {
        let key = digest::key(&[text]);
        if self.snapshot(&key).is_some_and(|kept| kept.is_intact(kept.files.first())) {
            return Ok(());
        }
        let draft = self.draft()?;
        let file =
            draft.add(&RelPath::default().child(MANIFEST).unwrap_or_default(), false, text.as_bytes())?;
        self.publish(&key, draft, vec![file]).map(drop)
    }

    /// Takes `path` out of sight in one step, then deletes it.
    fn discard(&self, path: &Path) -> Result<()> {
        let bin = self.scratch()?;
        crate::fs::optional(fs::rename(path, bin.path().join("old"))).doing("remove", path).map(drop)
    }

    /// Waits until no other process is fetching from `repo`, and holds that right until dropped.
    pub fn lock(&self, repo: &Repo) -> Result<File> {
        let path = self.folder("locks")?.join(digest::key(&[repo.identity()]));
        File::create(&path).and_then(|file| file.lock().map(|()| file)).doing("lock", &path)
    }

    fn tip_key(repo: &Repo, reference: &Reference) -> String {
        digest::key(&[repo.identity(), &reference.to_string()])
    }

    pub fn last_tip(&self, repo: &Repo, reference: &Reference) -> Option<Commit> {
        Commit::parse(&fs::read_to_string(self.0.join("tips").join(Self::tip_key(repo, reference))).ok()?)
            .ok()
    }

    pub fn note_tip(&self, repo: &Repo, reference: &Reference, commit: &Commit) {
        if let Ok(folder) = self.folder("tips") {
            let _ = fs::write(folder.join(Self::tip_key(repo, reference)), &**commit);
        }
    }

    /// The stat data of the files that `sync` handles in `project`.
    pub fn memo(&self, project: &Path) -> Memo {
        let path =
            self.folder("stamps").map(|folder| folder.join(digest::key(&[&project.to_string_lossy()])));
        path.map(Memo::load).unwrap_or_default()
    }

    /// Removes what has been unused for `unused`, apart from the snapshots under `kept`.
    pub fn prune(&self, unused: Duration, kept: &[String]) -> Result<Pruned> {
        let mut pruned = Pruned::default();
        for name in ["skills", "tips", "stamps", "tmp"] {
            let folder = self.0.join(name);
            for entry in crate::fs::optional(fs::read_dir(&folder))
                .doing("read", &folder)?
                .into_iter()
                .flatten()
                .flatten()
            {
                let path = entry.path();
                let witness = if name == "skills" { path.join("manifest") } else { path.clone() };
                // Another process may be at work in `tmp`.
                let limit = if name == "tmp" { DAY / 24 } else { unused };
                if age(fs::metadata(witness)) >= limit && !kept.iter().any(|key| entry.file_name() == **key) {
                    let files = ignore::WalkBuilder::new(&path).standard_filters(false).build().flatten();
                    pruned.bytes += files
                        .filter_map(|file| file.metadata().ok())
                        .filter(fs::Metadata::is_file)
                        .map(|file| file.len())
                        .sum::<u64>();
                    pruned.skills += usize::from(name == "skills");
                    self.discard(&path)?;
                }
            }
        }
        Ok(pruned)
    }
}

fn age(metadata: io::Result<fs::Metadata>) -> Duration {
    metadata
        .and_then(|metadata| metadata.modified())
        .map_or(Duration::MAX, |time| time.elapsed().unwrap_or_default())
}
