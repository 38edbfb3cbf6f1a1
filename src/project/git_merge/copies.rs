//! Tells what git's merge has made of navyk's copies from what a person has edited.

use std::collections::{BTreeSet, HashSet};

use super::decoded;
use crate::common::{Digest, RelPath, Result, conflict_markers};
use crate::config::{OwnershipRecord, RECORD};
use crate::git::Checkout;

/// The commits that are being joined. Of the last three, git has the one for the operation under way.
const COMMITS: [&str; 4] = ["HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD"];
/// What the index has of a file: git's own merge of it, or both sides of its conflict. That is all that a squash or a
/// stash leaves of their side.
const STAGES: [&str; 3] = [":0", ":2", ":3"];

/// An agent's folder during a merge that has had conflicts.
pub struct MergeEvidence<'a> {
    checkout: &'a Checkout,
    /// Each side's ownership record.
    pub records: Vec<OwnershipRecord>,
    /// Every file that those records list.
    recorded: HashSet<Digest>,
    /// The lines that navyk wrote in the files that have had conflicts or are gone. Git may take one skill's file for a renamed file of
    /// another, and mix the two.
    lines_in_conflicts: HashSet<String>,
}

impl<'a> MergeEvidence<'a> {
    /// `None` unless a merge with conflicts is under way, and either side has copies in the real folder `folder`.
    pub fn read(checkout: &'a Checkout, folder: &RelPath) -> Result<Option<Self>> {
        if checkout.conflicts_in(&RelPath::default())?.is_empty() {
            return Ok(None);
        }
        let mut mixed: BTreeSet<RelPath> =
            checkout.conflicts_in(folder)?.into_iter().map(|(path, _)| path.clone()).collect();
        let versions = |paths: &[RelPath]| -> Result<Vec<Vec<u8>>> {
            let of_file = |path| COMMITS.iter().chain(&STAGES).map(move |version| (*version, path));
            let wanted: Vec<_> = paths.iter().flat_map(of_file).collect();
            Ok(checkout.contents(&wanted)?.into_iter().flatten().collect())
        };
        let (mut records, mut recorded) = (vec![], HashSet::new());
        for text in versions(&[folder.join(RECORD)])?.iter().filter_map(|bytes| decoded(bytes)) {
            records.extend(OwnershipRecord::parse(&text).ok());
            recorded.extend(digests_in(&text));
        }
        if records.is_empty() && mixed.is_empty() {
            return Ok(None);
        }
        for (name, owned) in records.iter().flat_map(|record: &OwnershipRecord| &record.skills) {
            let files = owned.files.keys().map(|file| folder.unchecked_child(name).unchecked_child(file));
            mixed.extend(files.filter(|file| !file.under(checkout.root()).exists()));
        }
        let mut merged = Self { checkout, records, recorded, lines_in_conflicts: HashSet::new() };
        for bytes in versions(&Vec::from_iter(mixed))? {
            if merged.is_recorded(&bytes) {
                merged.lines_in_conflicts.extend(lines(&String::from_utf8_lossy(&bytes)));
            }
        }
        Ok(Some(merged))
    }

    fn is_recorded(&self, bytes: &[u8]) -> bool {
        Digest::of_each_spelling(bytes).iter().any(|digest| self.recorded.contains(digest))
    }

    /// Whether the file at `path`, which holds `bytes`, is only git's mix of versions that navyk wrote.
    pub fn is_mix_of_copies(&self, path: &RelPath, bytes: &[u8]) -> Result<bool> {
        let sides: Vec<Vec<u8>> =
            self.checkout.contents(&COMMITS.map(|commit| (commit, path)))?.into_iter().flatten().collect();
        if !sides.iter().all(|side| self.is_recorded(side)) {
            return Ok(false);
        }
        let sides: Vec<HashSet<String>> =
            sides.iter().map(|side| lines(&String::from_utf8_lossy(side))).collect();
        let present = lines(&conflict_markers::sides(&String::from_utf8_lossy(bytes)).join("\n"));
        let is_written = |line: &String| {
            sides.iter().any(|side| side.contains(line)) || self.lines_in_conflicts.contains(line)
        };
        // Git drops no line that both sides have.
        let has_lost_a_line = match &sides[..] {
            [ours, theirs] => ours.intersection(theirs).any(|line| !present.contains(line)),
            _ => false,
        };
        let as_left = self.checkout.contents(&[("AUTO_MERGE", path)])?.pop().flatten();
        let is_as_left =
            as_left.is_some_and(|left| Digest::of_each_spelling(&left).contains(&Digest::of(bytes)));
        let is_merged = sides.len() > 1 || is_as_left || !self.checkout.conflicts_in(path)?.is_empty();
        Ok(is_merged && present.iter().all(is_written) && !has_lost_a_line)
    }
}

fn lines(text: &str) -> HashSet<String> {
    text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

/// This takes the text, since a record that git has merged may list one skill twice.
fn digests_in(record: &str) -> Vec<Digest> {
    record.split('"').filter_map(|string| Digest::try_from(string).ok()).collect()
}
