//! Guesses which version of a skill an edited copy was made from. A wrong guess costs a request, never the answer.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::common::RelPath;
use crate::git::BlobId;

/// How many bytes are hashed in search of a file's old end.
const HASHED: usize = 1 << 20;

/// The longest start of `bytes` that is one of the `known` files, as it is when lines were only appended.
pub fn known_start<'a>(bytes: &'a [u8], known: &HashSet<BlobId>) -> Option<(BlobId, &'a [u8])> {
    let line_ends = (0..bytes.len()).rev().filter(|&at| bytes[at] == b'\n');
    // The old last line may have had no line end.
    let starts = line_ends.flat_map(|at| [&bytes[..=at], &bytes[..at]]).take(HASHED / bytes.len().max(1));
    starts.filter_map(|start| Some((BlobId::of(start)?, start))).find(|(id, _)| known.contains(id))
}

/// The hashes of some lines, each with its file's path.
pub type Lines = HashSet<u64>;

pub fn lines<'a>(files: impl IntoIterator<Item = (&'a RelPath, &'a [u8])>) -> Lines {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let mut all = Lines::new();
    for (path, bytes) in files {
        let lines = bytes.split(|&byte| byte == b'\n');
        all.extend(lines.map(|line| hasher.hash_one((path, line.trim_ascii_end()))));
    }
    all
}

/// Which of `versions`, in the order of history, to try next. Each that was tried has the lines in which it differs
/// from the copy. `None` if none was tried, or all were.
///
/// The copy's own edits differ from every version. Upstream's changes differ only from the versions on one side of
/// the right one. So that lies between the two tried neighbours which share the fewest differences.
pub fn next_version(versions: &[Option<&Lines>]) -> Option<usize> {
    let tried: Vec<(usize, &Lines)> =
        versions.iter().enumerate().filter_map(|(at, lines)| Some((at, (*lines)?))).collect();
    let (&(first, newest), &(last, oldest)) = (tried.first()?, tried.last()?);
    // Each stretch has its score, and the place to try in it. Of equals the first wins.
    let mut stretches = vec![];
    stretches.extend((last + 1 < versions.len()).then(|| (oldest.len(), (last + versions.len()) / 2)));
    stretches.extend((first > 0).then(|| (newest.len(), first / 2)));
    for (&(start, newer), &(end, older)) in tried.iter().zip(&tried[1..]) {
        let shared = newer.intersection(older).count();
        let middle = (start + end) / 2;
        stretches.extend((start + 1 < end).then_some((shared, middle)));
    }
    stretches.into_iter().min_by_key(|&(score, _)| score).map(|(_, place)| place)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_of_a_hundred_versions_is_reached_by_halving() {
        for installed in 0..100_u64 {
            // Each version changes a line, and the copy has a line of its own.
            let differences =
                |at: u64| (at.min(installed)..at.max(installed)).chain([u64::MAX]).collect::<Lines>();
            let (mut tried, mut next) = (vec![None; 100], 0);
            while next != installed as usize {
                assert!(tried[next].replace(differences(next as u64)).is_none());
                next = next_version(&tried.iter().map(Option::as_ref).collect::<Vec<_>>()).unwrap();
            }
            assert!(tried.iter().flatten().count() <= 7, "{installed}");
        }
    }
}
