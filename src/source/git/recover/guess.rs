//! Guesses which version of a skill an edited copy was made from. A wrong guess costs a request, never the answer.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::common::RelPath;

/// How many guesses at a file's old text are worth their hashing.
const GUESSES: usize = 16;

/// What the file was, if a few lines were appended to it.
pub fn before_appending(edited: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let line_ends = (0..edited.len().saturating_sub(1)).rev().filter(|&at| edited[at] == b'\n');
    line_ends.take(GUESSES).map(|at| edited[..=at].to_vec())
}

/// What the file was, if it was edited in one place, which is still as it was in the `other` version.
pub fn before_one_edit<'a>(edited: &'a [u8], other: &'a [u8]) -> impl Iterator<Item = Vec<u8>> + 'a {
    let [ours, theirs] =
        [edited, other].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let deadline = Instant::now() + Duration::from_secs(1);
    let parts = capture_diff_slices_deadline(Algorithm::Myers, &ours, &theirs, Some(deadline));
    parts.into_iter().filter(|part| part.tag() != DiffTag::Equal).take(GUESSES).map(move |part| {
        let place = part.old_range();
        [&ours[..place.start], &theirs[part.new_range()], &ours[place.end..]].concat().concat()
    })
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
    stretches.extend((first > 0).then_some((newest.len(), first / 2)));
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
