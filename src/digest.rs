//! SHA-256 digests, and a memo that spares hashing files which have not changed.

use std::collections::HashMap;
use std::fmt;
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

/// A SHA-256 digest, written `sha256:HEX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "&str")]
pub struct Digest([u8; 32]);

impl Digest {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The first digits, for people.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..3])
    }

    pub(crate) fn of_file(path: &Path) -> io::Result<Self> {
        let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
        let mut hasher = Sha256::new();
        loop {
            let chunk = reader.fill_buf()?;
            let length = chunk.len();
            if length == 0 {
                return Ok(Self(hasher.finalize().into()));
            }
            hasher.update(chunk);
            reader.consume(length);
        }
    }
}

impl TryFrom<&str> for Digest {
    type Error = &'static str;

    fn try_from(text: &str) -> Result<Self, Self::Error> {
        let mut bytes = [0; 32];
        let decoded =
            text.strip_prefix("sha256:").and_then(|digits| hex::decode_to_slice(digits, &mut bytes).ok());
        decoded.map(|()| Self(bytes)).ok_or("a digest is `sha256:` and 64 hexadecimal digits")
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "sha256:{}", hex::encode(self.0))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A file name that stands for `parts`.
pub fn key(parts: &[&str]) -> String {
    hex::encode(&Digest::of(parts.join("\0").as_bytes()).0[..16])
}

/// Digests of files by their stat data. Losing it costs only time, so it lives in the cache.
#[derive(Debug, Default)]
pub struct Memo {
    /// Where it is kept; without one, every file is hashed.
    path: Option<PathBuf>,
    known: HashMap<u64, Digest>,
    used: Mutex<Vec<(u64, Digest)>>,
}

impl Memo {
    pub fn load(path: PathBuf) -> Self {
        let bytes = fs::read(&path).unwrap_or_default();
        let entries = bytes.chunks_exact(40).filter_map(|entry| {
            let (stamp, digest) = entry.split_first_chunk()?;
            Some((u64::from_le_bytes(*stamp), Digest(digest.try_into().ok()?)))
        });
        Self { known: entries.collect(), path: Some(path), used: Mutex::default() }
    }

    /// The digest of the file at `path`, which has `metadata`.
    pub fn digest(&self, path: &Path, metadata: &Metadata) -> io::Result<Digest> {
        let stamp = stamp(path, metadata);
        let digest = self.known.get(&stamp).copied().map_or_else(|| Digest::of_file(path), Ok)?;
        self.keep(stamp, digest);
        Ok(digest)
    }

    /// Remembers the digest of a file that was just written.
    pub fn note(&self, path: &Path, metadata: &Metadata, digest: Digest) {
        self.keep(stamp(path, metadata), digest);
    }

    fn keep(&self, stamp: u64, digest: Digest) {
        self.used.lock().unwrap_or_else(PoisonError::into_inner).push((stamp, digest));
    }

    /// Keeps the entries that were used, if any of them is new.
    pub fn save(self) {
        let used = self.used.into_inner().unwrap_or_else(PoisonError::into_inner);
        let Some(path) = self.path else { return };
        if used.iter().any(|(stamp, digest)| self.known.get(stamp) != Some(digest)) {
            let bytes: Vec<u8> = used
                .iter()
                .flat_map(|(stamp, digest)| stamp.to_le_bytes().into_iter().chain(digest.0))
                .collect();
            // Entries stand alone, so a torn write only loses some.
            let _ = fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| fs::write(&path, bytes));
        }
    }
}

/// Changes whenever the file does. Only the last part of the path counts, so a folder can be renamed.
fn stamp(path: &Path, metadata: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    (path.file_name(), metadata.len(), metadata.modified().ok()).hash(&mut hasher);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
    }
    #[cfg(not(unix))]
    (path, metadata.created().ok()).hash(&mut hasher);
    hasher.finish()
}
