//! The blobs of one pack (gitformat-pack(5)), unpacked into one file as they arrive.
//!
//! Git's way is to inflate and hash each blob for an index, and to do both again when it is read. Here each is
//! inflated once, while a second thread hashes those before it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::thread;

use flate2::bufread::ZlibDecoder;
use git2::Oid;

use tempfile::NamedTempFile;

use crate::common::limits;

/// The kinds of entry that are changes to another, which they name by its distance or by its id.
const OFFSET_DELTA: u8 = 6;
const ID_DELTA: u8 = 7;

/// Where some bytes lie in the file.
#[derive(Clone, Copy)]
struct ByteRange {
    start: u64,
    length: usize,
}

/// The two names that an entry of a pack has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum PackEntryKey {
    Offset(u64),
    Id(Oid),
}

/// An inflated entry.
struct PackEntry {
    offset: u64,
    /// The entry that this one is a change to.
    original: Option<PackEntryKey>,
    range: ByteRange,
}

pub struct UnpackedBlobs {
    file: NamedTempFile,
    blobs: HashMap<PackEntryKey, ByteRange>,
    /// Of the file.
    pub length: u64,
}

/// Hands out parts of the file, to both threads.
#[derive(Default)]
struct SpaceBudget {
    used: AtomicU64,
    /// How much of that is blobs, and how much is deltas.
    by_kind: [AtomicU64; 2],
    /// For each kind.
    limit: u64,
}

impl SpaceBudget {
    fn reserve(&self, length: u64, is_delta: bool) -> io::Result<ByteRange> {
        let add_to = |sum: &AtomicU64| sum.fetch_add(length, Ordering::Relaxed);
        if length > limits::FOLDER_BYTES as u64
            || add_to(&self.by_kind[usize::from(is_delta)]) + length > self.limit
        {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(ByteRange { start: add_to(&self.used), length: length as usize })
    }
}

impl UnpackedBlobs {
    /// Unpacks `pack` in `folder`, and tells `progress` each new percentage. A blob that no skill could hold, or
    /// more than `limit` bytes of them, fail with `FileTooLarge` before they are read.
    pub fn receive(
        pack: impl BufRead,
        folder: &Path,
        limit: u64,
        progress: impl Fn(u64),
    ) -> io::Result<Self> {
        let file = NamedTempFile::new_in(folder)?;
        let (space, (sender, entries)) = (SpaceBudget { limit, ..SpaceBudget::default() }, mpsc::channel());
        let blobs = thread::scope(|scope| {
            let namer =
                thread::Builder::new().spawn_scoped(scope, || name(entries, file.reopen()?, &space))?;
            inflate(CountingReader { reader: pack, offset: 0 }, file.as_file(), &space, sender, progress)?;
            namer.join().map_err(|_| io::ErrorKind::Other)?
        })?;
        Ok(Self { file, blobs, length: space.used.into_inner() })
    }

    #[cfg(any(test, fuzzing))]
    pub fn ids(&self) -> impl Iterator<Item = Oid> {
        self.blobs.keys().filter_map(|name| if let PackEntryKey::Id(id) = name { Some(*id) } else { None })
    }

    pub fn size(&self, id: Oid) -> Option<usize> {
        self.blobs.get(&PackEntryKey::Id(id)).map(|range| range.length)
    }

    pub fn read(&self, id: Oid) -> Option<io::Result<Vec<u8>>> {
        self.blobs.get(&PackEntryKey::Id(id)).map(|range| range.read(&File::open(self.file.path())?))
    }
}

impl ByteRange {
    fn read(self, mut file: &File) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.length];
        file.seek(SeekFrom::Start(self.start))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    }
}

fn damaged() -> io::Error {
    io::ErrorKind::InvalidData.into()
}

/// Writes each entry to `file`, and passes it on.
fn inflate(
    mut pack: CountingReader<impl BufRead>,
    file: &File,
    space: &SpaceBudget,
    entries: mpsc::Sender<PackEntry>,
    progress: impl Fn(u64),
) -> io::Result<()> {
    let [b'P', b'A', b'C', b'K', 0, 0, 0, 2, count @ ..] = bytes::<12>(&mut pack)? else {
        return Err(damaged());
    };
    let (count, mut file) = (u64::from(u32::from_be_bytes(count)), BufWriter::with_capacity(1 << 18, file));
    for done in 0..count {
        let (offset, [first]) = (pack.offset, bytes(&mut pack)?);
        let high = if first & 0x80 == 0 { 0 } else { number(&mut pack)? };
        let original = match first >> 4 & 7 {
            OFFSET_DELTA => {
                Some(PackEntryKey::Offset(offset.checked_sub(distance(&mut pack)?).ok_or_else(damaged)?))
            }
            ID_DELTA => {
                Some(PackEntryKey::Id(Oid::from_bytes(&bytes::<20>(&mut pack)?).map_err(io::Error::other)?))
            }
            _ => None,
        };
        let range = space.reserve(high.saturating_mul(16) | u64::from(first & 15), original.is_some())?;
        file.seek(SeekFrom::Start(range.start))?;
        let mut content = ZlibDecoder::new(&mut pack);
        let length = io::copy(&mut (&mut content).take(range.length as u64), &mut file)?;
        if length != range.length as u64 || content.read(&mut [0])? != 0 {
            return Err(damaged());
        }
        file.flush()?;
        // The other thread has stopped, and has the reason.
        if entries.send(PackEntry { offset, original, range }).is_err() {
            break;
        }
        if (done + 1) * 100 / count > done * 100 / count {
            progress((done + 1) * 100 / count);
        }
    }
    Ok(())
}

/// Applies the deltas, and finds each blob's id. A blob is known only by the hash of what arrived, so a damaged
/// one is never taken for one that was wanted.
fn name(
    entries: mpsc::Receiver<PackEntry>,
    mut file: File,
    space: &SpaceBudget,
) -> io::Result<HashMap<PackEntryKey, ByteRange>> {
    let (mut blobs, mut waiting) =
        (HashMap::<PackEntryKey, ByteRange>::new(), HashMap::<PackEntryKey, Vec<PackEntry>>::new());
    for entry in entries {
        let mut ready = vec![entry];
        while let Some(entry) = ready.pop() {
            let (content, range) = match entry.original.map(|original| (original, blobs.get(&original))) {
                None => (entry.range.read(&file)?, entry.range),
                Some((_, Some(original))) => {
                    let (content, range) = patch(&original.read(&file)?, &entry.range.read(&file)?, space)?;
                    file.seek(SeekFrom::Start(range.start))?;
                    file.write_all(&content)?;
                    (content, range)
                }
                Some((original, None)) => {
                    waiting.entry(original).or_default().push(entry);
                    continue;
                }
            };
            // The other thread may have passed the limit, and need not wait for a large blob's hash.
            space.reserve(0, false)?;
            let id = blob_id(&content)?;
            for name in [PackEntryKey::Offset(entry.offset), PackEntryKey::Id(id)] {
                blobs.insert(name, range);
                ready.extend(waiting.remove(&name).unwrap_or_default());
            }
        }
    }
    Ok(blobs)
}

/// Like git, it refuses a forged collision.
fn blob_id(content: &[u8]) -> io::Result<Oid> {
    let mut hasher = sha1dc::Hasher::new();
    hasher.update(format!("blob {}\0", content.len()).as_bytes());
    hasher.update(content);
    Oid::from_bytes(hasher.finalize().map_err(io::Error::other)?.as_ref()).map_err(io::Error::other)
}

/// What `delta` makes of `base`, and the space for it.
fn patch(original: &[u8], mut delta: &[u8], space: &SpaceBudget) -> io::Result<(Vec<u8>, ByteRange)> {
    let (_base_length, range) = (number(&mut delta)?, space.reserve(number(&mut delta)?, false)?);
    let mut content = Vec::with_capacity(range.length);
    while let Some(&step) = delta.split_off_first() {
        let piece = if step & 0x80 == 0 {
            delta.split_off(..usize::from(step))
        } else {
            // Each low bit says whether a byte of the start, or then of the length, is there.
            let mut fields = [0; 8];
            for at in (0..7).filter(|at| step >> at & 1 == 1) {
                [fields[at]] = bytes(&mut delta)?;
            }
            let fields = u64::from_le_bytes(fields);
            let (start, length) = (fields as u32 as usize, (fields >> 32) as usize);
            original.get(start..).and_then(|rest| rest.get(..if length == 0 { 1 << 16 } else { length }))
        };
        content
            .extend(piece.filter(|piece| piece.len() <= range.length - content.len()).ok_or_else(damaged)?);
    }
    if content.len() == range.length { Ok((content, range)) } else { Err(damaged()) }
}

fn bytes<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

/// Seven bits to a byte, lowest first, for as long as the eighth is set.
fn number(reader: &mut impl Read) -> io::Result<u64> {
    let mut number = 0;
    for shift in (0..63).step_by(7) {
        let [byte] = bytes(reader)?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(number);
        }
    }
    Err(damaged())
}

/// The same, highest first, and with one added for each byte that follows.
fn distance(reader: &mut impl Read) -> io::Result<u64> {
    let mut distance = 0;
    for _ in 0..8 {
        let [byte] = bytes(reader)?;
        distance = distance << 7 | u64::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Ok(distance);
        }
        distance += 1;
    }
    Err(damaged())
}

/// A reader that knows how far it has come.
struct CountingReader<R> {
    reader: R,
    offset: u64,
}

impl<R: BufRead> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&length| self.offset += length as u64)
    }
}

impl<R: BufRead> BufRead for CountingReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.offset += length as u64;
        self.reader.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::sync::LazyLock;

    use git2::ObjectType;

    use super::*;

    /// Versions of one text, long enough for the longest step that a delta has.
    static TEXTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
        let text = |version: usize| {
            (0..20_000).map(move |line| format!("{}\n", line * line + usize::from(line == version)))
        };
        (0..6).map(|version| text(version * 3_999).collect::<String>().into_bytes()).chain([vec![]]).collect()
    });

    /// The pack that git makes of the texts, with deltas that name their bases by offset or by id.
    fn pack(by_offset: bool) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let repository = git2::Repository::init_bare(&folder).unwrap();
        let ids: String = TEXTS.iter().map(|text| format!("{}\n", repository.blob(text).unwrap())).collect();
        std::fs::write(folder.path().join("ids"), ids).unwrap();
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::vars().filter(|(name, _)| name == "PATH")).current_dir(&folder);
        git.args(["pack-objects", "--stdout"]).args(by_offset.then_some("--delta-base-offset"));
        git.stdin(File::open(folder.path().join("ids")).unwrap()).output().unwrap().stdout
    }

    fn receive(pack: &[u8], limit: usize) -> io::Result<Vec<Option<Vec<u8>>>> {
        let folder = tempfile::tempdir().unwrap();
        let unpacked = UnpackedBlobs::receive(pack, folder.path(), limit as u64, |_| {})?;
        let read =
            |text: &Vec<u8>| unpacked.read(Oid::hash_object(ObjectType::Blob, text).unwrap()).transpose();
        TEXTS.iter().map(read).collect()
    }

    #[test]
    fn both_kinds_of_delta_give_the_blobs_back_within_the_limit() {
        let total = TEXTS.concat().len();
        for pack in [pack(true), pack(false)] {
            assert!(pack.len() < TEXTS[0].len(), "git made no deltas");
            assert!(receive(&pack, total).unwrap().iter().flatten().eq(&*TEXTS));
            assert_eq!(receive(&pack, total - 1).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
        }
    }

    #[test]
    fn a_delta_may_come_before_its_base() {
        let entry = |head: &[u8], content: &[u8]| {
            let mut zlib = flate2::write::ZlibEncoder::new(head.to_vec(), flate2::Compression::fast());
            zlib.write_all(content).and_then(|()| zlib.finish()).unwrap()
        };
        let id = |text: &[u8]| Oid::hash_object(ObjectType::Blob, text).unwrap();
        let delta = entry(&[&[0x76], id(b"abc").as_bytes()].concat(), &[3, 3, 0x90, 2, 1, b'!']);
        let pack = [&b"PACK\0\0\0\x02\0\0\0\x02"[..], &delta, &entry(&[0x33], b"abc")].concat();
        let folder = tempfile::tempdir().unwrap();
        let unpacked = UnpackedBlobs::receive(&*pack, folder.path(), 100, |_| {}).unwrap();
        assert_eq!(unpacked.read(id(b"ab!")).unwrap().unwrap(), b"ab!");
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::generators::seeded(40))]

        #[test]
        fn a_damaged_pack_gives_no_wrong_blob(from_end in 1..600_usize, byte: u8, is_cut: bool) {
            static PACK: LazyLock<Vec<u8>> = LazyLock::new(|| pack(true));
            let (mut pack, at) = (PACK.clone(), PACK.len() - from_end);
            pack[at] = byte;
            pack.truncate(if is_cut { at } else { pack.len() });
            for (read, text) in receive(&pack, limits::FILE).unwrap_or_default().iter().zip(&*TEXTS) {
                proptest::prop_assert!(read.as_ref().is_none_or(|read| read == text));
            }
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::generators::seeded(2000))]

        #[test]
        fn any_delta_gives_its_stated_length_or_an_error(length in 0..4_u8, steps in proptest::collection::vec(proptest::sample::select(&[0, 1, 2, 0x90, 0x91, 0xff]), 0..6)) {
            let patched = patch(b"abc", &[&[3, length], &*steps].concat(), &SpaceBudget { limit: 9, ..SpaceBudget::default() });
            proptest::prop_assert!(patched.ok().is_none_or(|(content, _)| content.len() == usize::from(length)));
        }
    }
}
