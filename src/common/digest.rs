//! SHA-256 digests, and a cache that spares hashing files which have not changed.

use std::collections::HashMap;
use std::fmt;
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use crate::common::limits;
use crate::common::parallel::locked;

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
        Self::of_reader(File::open(path)?, false)
    }

    /// The digest that the file has with LF line ends, which is the same in every checkout of it.
    pub(crate) fn of_file_with_lf(path: &Path) -> io::Result<Self> {
        Self::of_reader(File::open(path)?, true)
    }

    /// The digests of `bytes` as they are, with LF line ends and with CRLF.
    pub(crate) fn of_each_spelling(bytes: &[u8]) -> [Self; 3] {
        if is_binary(bytes) {
            return [Self::of(bytes); 3];
        }
        let [lf, crlf] = [&b"\n"[..], b"\r\n"].map(|end| {
            let mut hasher = Sha256::new();
            for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                match line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")) {
                    Some(body) => [body, end].iter().for_each(|part| hasher.update(part)),
                    None => hasher.update(line),
                }
            }
            Self(hasher.finalize().into())
        });
        [Self::of(bytes), lf, crlf]
    }

    /// The same for a file. One that is too large to hold is not tried with CRLF.
    pub(crate) fn of_each_spelling_of(path: &Path) -> io::Result<[Self; 3]> {
        match crate::common::fs::read(path, limits::FILE) {
            Ok(bytes) => Ok(Self::of_each_spelling(&bytes)),
            Err(_) => Self::of_file(path).and_then(|raw| Ok([raw, Self::of_file_with_lf(path)?, raw])),
        }
    }

    fn of_reader(reader: impl io::Read, wants_lf: bool) -> io::Result<Self> {
        let mut reader = BufReader::with_capacity(1 << 16, reader);
        let wants_lf = wants_lf && !is_binary(reader.fill_buf()?);
        let (mut hasher, mut has_held_cr) = (Sha256::new(), false);
        loop {
            let chunk = reader.fill_buf()?;
            // A CR at the end of the last chunk is dropped only if this one goes on with LF.
            if has_held_cr && chunk.first() != Some(&b'\n') {
                hasher.update(b"\r");
            }
            if chunk.is_empty() {
                return Ok(Self(hasher.finalize().into()));
            }
            has_held_cr = wants_lf && chunk.ends_with(b"\r");
            let (length, mut start) = (chunk.len(), 0);
            for at in memchr::memmem::find_iter(chunk, b"\r\n").take_while(|_| wants_lf) {
                hasher.update(&chunk[start..at]);
                start = at + 1;
            }
            hasher.update(&chunk[start..length - usize::from(has_held_cr)]);
            reader.consume(length);
        }
    }
}

/// Git's own test, by which it leaves a file's line ends alone.
pub fn is_binary(start: &[u8]) -> bool {
    memchr::memchr(0, &start[..start.len().min(8000)]).is_some()
}

/// Whether it is a text that has both CRLF and LF.
pub fn has_mixed_line_ends(bytes: &[u8]) -> bool {
    let crlf = if is_binary(bytes) { 0 } else { memchr::memmem::find_iter(bytes, b"\r\n").count() };
    crlf > 0 && crlf < memchr::memchr_iter(b'\n', bytes).count()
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
pub struct DigestCache {
    /// Where it is kept; without one, every file is hashed.
    path: Option<PathBuf>,
    known: HashMap<u64, Digest>,
    used: Mutex<Vec<(u64, Digest)>>,
}

impl DigestCache {
    pub fn load(path: PathBuf) -> Self {
        // Windows shows no time of the last change, so a file that got its old time back would pass for unchanged.
        if cfg!(windows) {
            return Self::default();
        }
        let bytes = fs::read(&path).unwrap_or_default();
        let entries = bytes.chunks_exact(40).filter_map(|entry| {
            let (stamp, digest) = entry.split_first_chunk()?;
            Some((u64::from_le_bytes(*stamp), Digest(digest.try_into().ok()?)))
        });
        Self { known: entries.collect(), path: Some(path), used: Mutex::default() }
    }

    /// What `hash` gives for the file at `path`, which has `metadata`.
    pub fn digest(
        &self,
        path: &Path,
        metadata: &Metadata,
        hash: fn(&Path) -> io::Result<Digest>,
    ) -> io::Result<Digest> {
        let stamp = stamp(path, metadata);
        let digest = self.known.get(&stamp).copied().map_or_else(|| hash(path), Ok)?;
        self.keep(stamp, digest);
        Ok(digest)
    }

    /// Remembers the digest of a file that was just written.
    pub fn note(&self, path: &Path, metadata: &Metadata, digest: Digest) {
        self.keep(stamp(path, metadata), digest);
    }

    fn keep(&self, stamp: u64, digest: Digest) {
        locked(&self.used).push((stamp, digest));
    }

    /// Keeps the entries that were used, if any of them is new.
    pub fn save(self) {
        let used = self.used.into_inner().unwrap_or_else(PoisonError::into_inner);
        let Some(path) = self.path else { return };
        if used.iter().any(|(stamp, digest)| self.known.get(stamp) != Some(digest)) {
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(&path))?;
                let mut out = BufWriter::new(File::create(&path)?);
                for (stamp, digest) in &used {
                    out.write_all(&stamp.to_le_bytes()).and_then(|()| out.write_all(&digest.0))?;
                }
                out.flush()
            };
            // Entries stand alone, so a torn write only loses some.
            let _ = write();
        }
    }
}

/// Changes whenever the file does. Only the last part of the path counts, so a folder can be renamed.
pub fn stamp(path: &Path, metadata: &Metadata) -> u64 {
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

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::testing::generators::seeded(500))]
        #[test]
        fn line_ends_are_the_same_wherever_a_read_ends(first in "[a\r\n]{1,6}", second in "[a\r\n]{0,6}") {
            let whole = format!("{first}{second}");
            let expected = Digest::of(whole.replace("\r\n", "\n").as_bytes());
            let chunks = first.as_bytes().chain(second.as_bytes());
            proptest::prop_assert_eq!(Digest::of_reader(chunks, true).unwrap(), expected);
            let [as_is, lf, crlf] = Digest::of_each_spelling(whole.as_bytes());
            proptest::prop_assert_eq!(lf, expected);
            proptest::prop_assert_eq!(has_mixed_line_ends(whole.as_bytes()), as_is != lf && as_is != crlf);
        }
    }
}
