//! The hashes that other managers take of a skill's folder.

use std::borrow::Cow;

use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The signs of ASCII in the order of JavaScript's `localeCompare`. They all come before the digits.
const SIGNS: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/// A path from the skill's folder, and the bytes there.
type File<'a> = (&'a str, &'a [u8]);

#[derive(Clone, Debug, PartialEq)]
pub enum FolderHash {
    /// Of either kind: a user-wide lock does not say which version wrote an entry.
    Npx([u8; 32]),
    Kasetto([u8; 32]),
}

fn bytes_of(digits: &str) -> Option<[u8; 32]> {
    hex::decode(digits).ok()?.try_into().ok()
}

impl FolderHash {
    pub(super) fn of_npx(digits: &str) -> Option<Self> {
        bytes_of(digits).map(Self::Npx)
    }

    pub(super) fn of_kasetto(digits: &str) -> Option<Self> {
        bytes_of(digits).map(Self::Kasetto)
    }

    /// Whether it is the hash of a folder with `files`.
    pub fn fits(&self, files: &[File]) -> bool {
        match self {
            Self::Npx(hash) => [npx_2, npx_1].iter().any(|of| of(files.to_vec()) == *hash),
            Self::Kasetto(hash) => kasetto(files.to_vec()) == *hash,
        }
    }
}

fn lies_in_any(path: &str, folders: &[&str]) -> bool {
    path.rsplit('/').skip(1).any(|part| folders.contains(&part))
}

fn npx_1(mut files: Vec<File>) -> [u8; 32] {
    files.retain(|(path, _)| !lies_in_any(path, &["node_modules"]));
    files.sort_by_cached_key(|(path, _)| locale_key(path));
    let hasher = files
        .iter()
        .fold(Sha256::new(), |hasher, (path, bytes)| hasher.chain_update(path).chain_update(bytes));
    hasher.finalize().into()
}

fn npx_2(mut files: Vec<File>) -> [u8; 32] {
    files.retain(|(path, _)| {
        path.rsplit('/').next() != Some("metadata.json")
            && !lies_in_any(path, &["__pycache__", "__pypackages__"])
    });
    files.sort();
    let mut hasher = Sha256::new();
    for (path, bytes) in files {
        let bytes = with_lf(bytes);
        hasher.update(format!("{path}\0{}\0", bytes.len()));
        hasher.update(bytes);
    }
    hasher.finalize().into()
}

fn kasetto(mut files: Vec<File>) -> [u8; 32] {
    files.sort_by(|a, b| a.0.split('/').cmp(b.0.split('/')));
    let mut hasher = Sha256::new();
    for (path, bytes) in files {
        [path.as_bytes(), b"\0", bytes, b"\0"].iter().for_each(|part| hasher.update(part));
    }
    hasher.finalize().into()
}

fn with_lf(bytes: &[u8]) -> Cow<'_, [u8]> {
    if bytes.contains(&0) || !bytes.contains(&b'\r') {
        return bytes.into();
    }
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    lines
        .flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |text| [text, b"\n"]))
        .flatten()
        .copied()
        .collect()
}

/// Letters count first, then their accents, and then small ones come before capitals.
fn locale_key(path: &str) -> (Vec<usize>, String, Vec<bool>) {
    let accented: String = path.to_lowercase().nfd().collect();
    let weight = |c: char| SIGNS.find(c).unwrap_or(SIGNS.len() + c as usize);
    let letters = accented.chars().filter(|&c| !is_combining_mark(c)).map(weight).collect();
    (letters, accented, path.chars().map(char::is_uppercase).collect())
}
