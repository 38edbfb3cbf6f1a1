//! Finds the commit that another manager has installed a skill from.
//!
//! The history comes without its files. Git's ids of the installed files pick out an unedited skill's version.
//! Old files are fetched only to tell between versions where that fails. A lock's hash covers a version's bytes, so
//! one version at a time is fetched and hashed, the likeliest first.

mod guess;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use similar::{ChangeTag, TextDiff};

use crate::common::{Error, RelPath, Result, SkillName, limits};
use crate::config::GitPath;
use crate::config::foreign::{FolderHash, ForeignSource, VersionMark};
use crate::format::{Commit, GitRef, SKILL_MD, skill};
use crate::git::{Blob, BlobId, ObjectReader, Remote, SkillVersion};
use crate::source::patch::as_text;
use guess::Lines;

/// How many versions of a skill are fetched one by one. Some hashes fit no version, and a long history must not
/// then cost a request for each. So after these, a request is for as many as have been tried.
const SINGLE_TRIES: usize = 8;

/// An installed skill whose commit is sought.
pub struct SoughtSkill<'a> {
    pub name: &'a SkillName,
    pub source: &'a ForeignSource,
    /// The files of each of its copies. There is none if only the lock is left.
    pub copies: Vec<Vec<(&'a RelPath, &'a [u8])>>,
    /// When its lock was written, in seconds since 1970.
    pub locked_at: Option<i64>,
}

/// Whether some manager leaves this file out when it installs a skill, so that its absence is no edit.
pub fn is_dropped_by_installers(path: &RelPath) -> bool {
    ["metadata.json", "README.md"].contains(&path.file_name())
        || path.parts().any(|part| part.starts_with(['_', '.']) || part == "node_modules")
}

/// The place and the commit of each of `skills`, which follow one ref of the repository at `remote`.
pub fn recover(remote: &mut Remote, skills: &[SoughtSkill]) -> Result<Vec<Result<(GitPath, Commit)>>> {
    let Some(first) = skills.first() else { return Ok(vec![]) };
    let tip = remote.tip(&first.source.reference)?;
    let commits = match &tip.reference {
        GitRef::Commit(commit) => remote.tree_of(commit).map(|_| vec![commit.clone()])?,
        _ => remote.history(&tip.commit)?,
    };
    let paths: Option<Vec<&RelPath>> = skills.iter().map(|skill| skill.source.path.as_ref()).collect();
    let versions = remote.store().reader().skill_versions(&commits, paths.as_deref());
    let mut searches = vec![];
    for (at, skill) in skills.iter().enumerate() {
        remote.report("Searching history", at * 100 / skills.len());
        searches.push(Search::begin(remote, skill, &commits, &versions)?);
    }
    // Each round is one request for all the skills. A version whose files are at hand is tried without any.
    loop {
        let turns: Vec<Vec<usize>> = searches.iter().map(Search::next_turn).collect();
        let versions = turns.iter().map(Vec::len).sum();
        if versions == 0 {
            break;
        }
        let wanted = searches.iter().zip(&turns).flat_map(|(search, turn)| search.lacking(turn));
        remote.fetch_files(&wanted.collect::<Vec<_>>(), versions)?;
        let objects = remote.store().reader();
        searches.iter_mut().zip(&turns).for_each(|(search, turn)| search.try_out(&objects, turn));
    }
    remote.report("Searching history", 100);
    let objects = remote.store().reader();
    let outcome = |search: &Search| {
        let SkillVersion { commit, path, .. } = search.outcome(&objects)?;
        let repo = search.skill.source.repo.clone();
        Ok((GitPath { repo, reference: tip.reference.clone(), path }, commit))
    };
    Ok(searches.iter().map(outcome).collect())
}

/// A version that the skill may have been installed from.
struct Suspect {
    version: SkillVersion,
    files: Vec<Blob>,
    /// How many files of the nearest copy differ from it, and how many more an installer may have dropped.
    distance: (usize, usize),
    /// Whether deleting files of it would give a copy.
    has_a_copy: bool,
    /// Its place among the skill's versions, from new to old.
    age: usize,
    /// Once it has been tried, the lines in which it differs from the first copy.
    differences: Option<Lines>,
}

struct Search<'a> {
    skill: &'a SoughtSkill<'a>,
    /// The installed files and the old ones that were guessed, which need not be fetched.
    at_hand: HashMap<BlobId, Cow<'a, [u8]>>,
    /// The files of the first copy that no version has.
    edited: Vec<(&'a RelPath, &'a [u8])>,
    /// The nearest first.
    suspects: Vec<Suspect>,
    /// The age of the version that was the newest when the lock was written.
    age_at_lock: usize,
    found: Option<SkillVersion>,
}

/// The ids that a file may have in its source. A checkout may have changed its line ends.
fn ids_of(bytes: &[u8]) -> Vec<BlobId> {
    let with_lf = as_text(bytes).filter(|text| text.len() != bytes.len());
    [Some(bytes), with_lf.as_deref().map(str::as_bytes)]
        .into_iter()
        .flatten()
        .filter_map(BlobId::of)
        .collect()
}

type CopyIds<'a> = BTreeMap<&'a RelPath, Vec<BlobId>>;

fn distance(copy: &CopyIds, files: &[Blob]) -> (usize, usize) {
    let (mut differing, mut dropped, mut shared) = (0, 0, 0);
    for file in files {
        match copy.get(&file.path) {
            Some(ids) => {
                shared += 1;
                differing += usize::from(!ids.contains(&file.content_id()));
            }
            None if is_dropped_by_installers(&file.path) => dropped += 1,
            None => differing += 1,
        }
    }
    (differing + copy.len().saturating_sub(shared), dropped)
}

impl Suspect {
    fn new(version: &SkillVersion, age: usize, files: Vec<Blob>, copies: &[CopyIds]) -> Self {
        let distance = copies.iter().map(|copy| distance(copy, &files)).min().unwrap_or((1, 0));
        let has_a_copy = copies.iter().any(|copy| {
            let is_in_it =
                |file: &&Blob| copy.get(&file.path).is_some_and(|ids| ids.contains(&file.content_id()));
            files.iter().filter(is_in_it).count() == copy.len()
        });
        Self { version: version.clone(), files, distance, has_a_copy, age, differences: None }
    }
}

/// The age of the one of `versions` that was current at `time`. A version's commit is the last that has it.
fn age_at(time: i64, versions: &[&SkillVersion], commits: &[Commit], objects: &ObjectReader) -> usize {
    let is_later = |commit: &&Commit| objects.time(commit) > Some(time);
    let later: HashSet<&Commit> = commits.iter().take_while(is_later).collect();
    let Some(current) = commits.get(later.len()) else { return 0 };
    let is_no_older =
        |version: &&&SkillVersion| later.contains(&version.commit) || version.commit == *current;
    versions.iter().take_while(is_no_older).count().saturating_sub(1)
}

impl<'a> Search<'a> {
    fn begin(
        remote: &mut Remote,
        skill: &'a SoughtSkill,
        commits: &[Commit],
        all: &[SkillVersion],
    ) -> Result<Self> {
        let (mut at_hand, mut copies) = (HashMap::new(), vec![]);
        for copy in &skill.copies {
            let ids: CopyIds = copy.iter().map(|(path, bytes)| (*path, ids_of(bytes))).collect();
            at_hand.extend(
                copy.iter().filter_map(|(path, bytes)| Some((*ids[path].first()?, Cow::Borrowed(*bytes)))),
            );
            copies.push(ids);
        }
        // A commit that is not in the ref's history may be anyone's, so then the files have to tell.
        let (locked, mark) = (remote.store().reader(), skill.source.version.as_ref());
        let of_commit = match mark {
            Some(VersionMark::Commit(commit)) if commits.contains(commit) => {
                Some(locked.skill_versions(std::slice::from_ref(commit), None))
            }
            _ => None,
        };
        let versions = versions_of(remote, skill, &copies, of_commit.as_deref().unwrap_or(all))?;
        let objects = remote.store().reader();
        let suspect = |(age, version): (usize, &&SkillVersion)| {
            Some(Suspect::new(version, age, objects.files_of(version).ok()?, &copies))
        };
        let mut suspects: Vec<Suspect> = versions.iter().enumerate().filter_map(suspect).collect();
        suspects.sort_by_key(|suspect| suspect.distance);
        let marked = suspects
            .iter()
            .find(|suspect| matches!(mark, Some(VersionMark::Tree(id)) if suspect.version.has_tree_id(id)));
        let exact = suspects.iter().find(|suspect| suspect.distance.0 == 0 || of_commit.is_some());
        // A copy from which a file was deleted may equal a version that never had the file, so then the lock has to tell.
        let mut found = marked
            .filter(|suspect| suspect.has_a_copy)
            .or(exact)
            .or(marked)
            .map(|suspect| suspect.version.clone());
        let may_be_cut = suspects.iter().any(|suspect| suspect.has_a_copy && suspect.distance.0 > 0);
        if matches!(mark, Some(VersionMark::Hash(_))) && found.is_some() && may_be_cut {
            suspects.retain(|suspect| suspect.has_a_copy);
            found = None;
        }
        let mut search = Self { skill, at_hand, edited: vec![], suspects, age_at_lock: 0, found };
        if search.found.is_none() && search.hash().is_some() {
            search.age_at_lock = skill.locked_at.map_or(0, |time| age_at(time, &versions, commits, &objects));
            copies.iter().take(1).for_each(|copy| search.note_edited_files(copy));
        } else if search.found.is_none() {
            search.keep_nearest();
        }
        Ok(search)
    }

    fn hash(&self) -> Option<&'a FolderHash> {
        if let Some(VersionMark::Hash(hash)) = &self.skill.source.version { Some(hash) } else { None }
    }

    fn note_edited_files(&mut self, copy: &CopyIds) {
        let is_edited = |(path, _): &&(&RelPath, &[u8])| !copy[path].iter().any(|id| self.is_upstreams(*id));
        self.edited = self.skill.copies.iter().take(1).flatten().filter(is_edited).copied().collect();
        for (_, bytes) in self.edited.clone() {
            self.keep_right_guess(guess::before_appending(bytes));
        }
    }

    fn is_upstreams(&self, id: BlobId) -> bool {
        self.suspects.iter().flat_map(|suspect| &suspect.files).any(|file| file.content_id() == id)
    }

    /// Git's ids tell a right guess at a file's old text, which then need not be fetched.
    fn keep_right_guess(&mut self, guesses: impl Iterator<Item = Vec<u8>>) {
        let mut named = guesses.filter_map(|bytes| Some((BlobId::of(&bytes)?, Cow::Owned(bytes))));
        let right = named.find(|(id, _)| self.is_upstreams(*id));
        self.at_hand.extend(right);
    }

    /// With no hash only the text can tell, among the versions that have the most files in common with a copy.
    fn keep_nearest(&mut self) {
        let (copies, least) = (&self.skill.copies, self.suspects.first().map(|suspect| suspect.distance.0));
        self.suspects.retain(|suspect| !copies.is_empty() && Some(suspect.distance.0) == least);
        let is_compared = |file: &Blob| {
            !is_dropped_by_installers(&file.path)
                || copies.iter().flatten().any(|(path, _)| **path == file.path)
        };
        self.suspects.iter_mut().for_each(|suspect| suspect.files.retain(is_compared));
    }

    /// The places in `suspects` of those to try next. There are none when the search is over.
    fn next_turn(&self) -> Vec<usize> {
        let is_open = |at: &usize| self.found.is_none() && self.suspects[*at].differences.is_none();
        let mut open: Vec<usize> = (0..self.suspects.len()).filter(is_open).collect();
        if open.is_empty() || self.hash().is_none() {
            return open;
        }
        let free: Vec<usize> =
            open.iter().copied().filter(|&at| self.lacking(&[at]).next().is_none()).collect();
        if !free.is_empty() {
            return free;
        }
        // A skill is as old as its lock or older, unless a clock or a merge has misled.
        open.sort_by_key(|&at| {
            let Suspect { distance, age, .. } = self.suspects[at];
            (distance.0, age.checked_sub(self.age_at_lock).unwrap_or_else(|| 4 * (self.age_at_lock - age)))
        });
        match self.suspects.len() - open.len() {
            ..SINGLE_TRIES => vec![self.guess_by_text(open[0]).unwrap_or(open[0])],
            tried => open.into_iter().take(tried).collect(),
        }
    }

    /// The likeliest of the suspects that are as near as the one `at`, by the text of those that were tried.
    fn guess_by_text(&self, at: usize) -> Option<usize> {
        self.skill.copies.first()?;
        let is_as_near = |other: &usize| self.suspects[*other].distance.0 == self.suspects[at].distance.0;
        let mut equals: Vec<usize> = (0..self.suspects.len()).filter(is_as_near).collect();
        equals.sort_by_key(|&at| self.suspects[at].age);
        let tried: Vec<_> = equals.iter().map(|&at| self.suspects[at].differences.as_ref()).collect();
        guess::next_version(&tried).map(|place| equals[place])
    }

    fn lacking(&self, turn: &[usize]) -> impl Iterator<Item = &Blob> {
        let files = turn.iter().flat_map(|&at| &self.suspects[at].files);
        files.filter(|file| !self.at_hand.contains_key(&file.content_id()))
    }

    fn try_out(&mut self, objects: &ObjectReader, turn: &[usize]) {
        for &at in turn {
            self.suspects[at].differences = Some(Lines::new());
            let (Some(hash), None) = (self.hash(), &self.found) else { continue };
            let Some(files) = self.read(objects, &self.suspects[at]) else { continue };
            if hash.fits(&files.iter().map(|(path, bytes)| (&**path, &bytes[..])).collect::<Vec<_>>()) {
                self.found = Some(self.suspects[at].version.clone());
            } else if let ([_], Some(copy)) = (turn, self.skill.copies.first()) {
                let lines = guess::lines(files.iter().map(|(path, bytes)| (path, &bytes[..])));
                self.suspects[at].differences = Some(&lines ^ &guess::lines(copy.iter().copied()));
                for (path, bytes) in self.edited.clone() {
                    let Some(other) = files.get(path) else { continue };
                    self.keep_right_guess(guess::before_one_edit(bytes, other));
                }
            }
        }
    }

    fn read(&self, objects: &ObjectReader, suspect: &Suspect) -> Option<BTreeMap<RelPath, Vec<u8>>> {
        let (mut files, mut total) = (BTreeMap::new(), 0);
        for file in &suspect.files {
            let at_hand = self.at_hand.get(&file.content_id());
            total += at_hand.map_or_else(|| objects.size(file).ok(), |bytes| Some(bytes.len()))?;
            if total > limits::FOLDER_BYTES {
                return None;
            }
            let bytes =
                at_hand.map_or_else(|| objects.read(file, <[u8]>::to_vec).ok(), |bytes| Some(bytes.to_vec()));
            files.insert(file.path.clone(), bytes?);
        }
        Some(files)
    }

    /// The version that was found, or else the one from which the fewest lines have been changed.
    fn outcome(&self, objects: &ObjectReader) -> Result<SkillVersion> {
        let changed = |suspect: &'_ Suspect| {
            let files = self.read(objects, suspect)?;
            let lines = self.skill.copies.iter().map(|copy| changed_lines(&files, copy)).min()?;
            Some((lines, suspect.version.clone()))
        };
        let nearest = || self.suspects.iter().filter_map(changed).min_by_key(|(lines, _)| *lines);
        self.found.clone().or_else(|| nearest().map(|(_, version)| version)).ok_or_else(|| {
            let SoughtSkill { name, source, .. } = self.skill;
            Error::content(format!("no commit of {} has `{name}` as it was installed", source.repo))
        })
    }
}

fn changed_lines(files: &BTreeMap<RelPath, Vec<u8>>, copy: &[(&RelPath, &[u8])]) -> usize {
    let copy: BTreeMap<&RelPath, &[u8]> = copy.iter().copied().collect();
    let kept = files.keys().filter(|path| !is_dropped_by_installers(path));
    let paths: HashSet<&RelPath> = copy.keys().copied().chain(kept).collect();
    let count = |path: &RelPath| {
        let texts = [files.get(path).map(Vec::as_slice), copy.get(path).copied()];
        let [old, new] = texts.map(|bytes| bytes.and_then(as_text).unwrap_or_default());
        let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&old, &new);
        diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal).count()
    };
    paths.into_iter().map(count).sum()
}

/// Those of `all` that are versions of `skill`. Where the lock has no path, a folder counts that has its name, has
/// had its text, or declares its name.
fn versions_of<'v>(
    remote: &mut Remote,
    skill: &SoughtSkill,
    copies: &[CopyIds],
    all: &'v [SkillVersion],
) -> Result<Vec<&'v SkillVersion>> {
    let main_ids: Vec<&BlobId> =
        copies.iter().filter_map(|copy| copy.get(&RelPath::fixed(SKILL_MD))).flatten().collect();
    let is_it = |version: &&SkillVersion| match &skill.source.path {
        Some(path) => version.path == *path,
        None => {
            version.path.file_name() == &**skill.name || main_ids.contains(&&version.main_file.content_id())
        }
    };
    let mut paths: HashSet<&RelPath> = all.iter().filter(is_it).map(|version| &version.path).collect();
    if paths.is_empty() && skill.source.path.is_none() {
        let newest: HashMap<&RelPath, &Blob> =
            all.iter().rev().map(|version| (&version.path, &version.main_file)).collect();
        remote.fetch_files(&newest.values().copied().collect::<Vec<_>>(), 1)?;
        let objects = remote.store().reader();
        let declared =
            |blob| objects.read(blob, |bytes| skill::declared_name(&as_text(bytes)?)).ok().flatten();
        let namesakes = newest.into_iter().filter(|(_, blob)| declared(blob).as_ref() == Some(skill.name));
        paths.extend(namesakes.map(|(path, _)| path));
    }
    Ok(all.iter().filter(|version| paths.contains(&version.path)).collect())
}
