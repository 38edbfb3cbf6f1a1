//! Compares one agent folder with what it should hold, without changing it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::copy::{CopyFile, SkillCopy};
use super::{Action, Change, Conflict, Mode};
use crate::digest::{Digest, Memo};
use crate::error::{Error, IoContext, Result};
use crate::fs::{Root, optional};
use crate::hosts::Agent;
use crate::name::{RelPath, SkillName};
use crate::record::{Owned, PENDING, RECORD, Record};
use crate::skill::MANIFEST;
use crate::{diff, limits, parallel};

/// A folder that agents read skills from.
pub struct Destination {
    pub label: &'static str,
    pub real: PathBuf,
    /// False if it only holds copies for an agent that is no longer set.
    is_wanted: bool,
}

impl Destination {
    /// The `wanted` folders and any that navyk once filled. Folders that are links to one place count once.
    pub fn all(root: &Root, wanted: &[&'static str]) -> Result<Vec<Self>> {
        let mut found: Vec<Self> = vec![];
        for label in wanted.iter().chain(&Agent::FOLDERS) {
            let is_wanted = wanted.contains(label);
            let real = match root.resolve(&RelPath::parse(label).unwrap_or_default()) {
                Ok(real) if real == root.path() => {
                    Err(Error::content(format!("{label} is a link to the project's root")))
                }
                other => other,
            };
            let real = match real {
                Ok(real) if is_wanted || [RECORD, PENDING].iter().any(|name| real.join(name).exists()) => {
                    real
                }
                Err(error) if is_wanted => return Err(error),
                _ => continue,
            };
            if found.iter().all(|known| known.real != real) {
                found.push(Self { label, real, is_wanted });
            }
        }
        Ok(found)
    }
}

pub struct FolderPlan {
    pub destination: Destination,
    /// The record as it is on disk.
    pub stored: Option<Record>,
    /// Whether an earlier sync was cut short.
    pub was_interrupted: bool,
    pub skills: Vec<SkillPlan>,
}

pub struct SkillPlan {
    pub name: SkillName,
    pub copy: Option<Arc<SkillCopy>>,
    /// What navyk owns there before this sync.
    pub before: Option<Owned>,
    /// What it owns afterwards.
    pub after: Option<Owned>,
    /// The skill has no folder yet.
    pub is_new: bool,
    pub writes: Vec<RelPath>,
    pub removals: Vec<RelPath>,
    conflicts: Vec<Conflict>,
}

/// What is at a file's place.
enum Present {
    Nothing,
    File {
        digest: Digest,
        executable: Option<bool>,
    },
    Folder,
    /// A link, on the way or at the place itself, or a special file.
    Other,
}

struct Survey<'a> {
    destination: &'a Destination,
    /// The record, and the one that an interrupted sync was working towards.
    records: [&'a Option<Record>; 2],
    mode: Mode,
    memo: &'a Memo,
}

impl FolderPlan {
    pub fn new(
        destination: Destination,
        copies: &[Arc<SkillCopy>],
        is_held: &(impl Fn(&SkillName) -> bool + Sync),
        mode: Mode,
        memo: &Memo,
    ) -> Result<Self> {
        let (stored, pending) =
            (Record::load(&destination.real.join(RECORD))?, Record::load(&destination.real.join(PENDING))?);
        let recorded = [&stored, &pending].into_iter().flatten().flat_map(|record| record.skills.keys());
        let mut wanted: BTreeMap<&SkillName, Option<&Arc<SkillCopy>>> =
            recorded.map(|name| (name, None)).collect();
        wanted.extend(copies.iter().filter(|_| destination.is_wanted).map(|copy| (&copy.name, Some(copy))));
        let survey = Survey { destination: &destination, records: [&stored, &pending], mode, memo };
        let skills = parallel::map(wanted.into_iter().collect(), 8, |(name, copy)| survey.skill(name, copy));
        let skills = skills.into_iter().collect::<Result<_>>()?;
        let mut plan = Self { was_interrupted: pending.is_some(), stored, skills, destination };
        plan.skills.iter_mut().filter(|skill| is_held(&skill.name)).for_each(|skill| skill.conflicts.clear());
        plan.hold(is_held);
        Ok(plan)
    }

    pub fn take_conflicts(&mut self) -> Vec<Conflict> {
        self.skills.iter_mut().flat_map(|skill| std::mem::take(&mut skill.conflicts)).collect()
    }

    /// Leaves the copies of some skills as they are.
    pub fn hold(&mut self, is_held: impl Fn(&SkillName) -> bool) {
        for skill in self.skills.iter_mut().filter(|skill| is_held(&skill.name)) {
            (skill.writes, skill.removals, skill.after) = (vec![], vec![], skill.before.clone());
        }
    }

    pub fn record(&self, of: impl Fn(&SkillPlan) -> &Option<Owned>) -> Record {
        let mut record = Record::default();
        record
            .skills
            .extend(self.skills.iter().filter_map(|skill| Some((skill.name.clone(), of(skill).clone()?))));
        record
    }

    pub fn changes(&self) -> impl Iterator<Item = Change> {
        let differs = |skill: &&SkillPlan| {
            skill.before != skill.after || !skill.writes.is_empty() || !skill.removals.is_empty()
        };
        self.skills.iter().filter(differs).map(|skill| Change {
            name: skill.name.clone(),
            folder: self.destination.label,
            action: match &skill.after {
                None => Action::Removed,
                Some(_) if skill.is_new || skill.before.is_none() => Action::Added,
                Some(_) => Action::Updated,
            },
            files: skill.writes.iter().chain(&skill.removals).cloned().collect(),
            bundled_text_changed: matches!((&skill.before, &skill.after), (Some(Owned { bundled: Some(old), .. }), Some(Owned { bundled: Some(new), .. })) if old != new),
        })
    }
}

impl Survey<'_> {
    fn skill(&self, name: &SkillName, copy: Option<&Arc<SkillCopy>>) -> Result<SkillPlan> {
        let folder = self.destination.real.join(&**name);
        let owned: Vec<&Owned> =
            self.records.iter().filter_map(|record| record.as_ref()?.skills.get(name)).collect();
        let describe = |copy: &Arc<SkillCopy>| Owned {
            bundled: copy.bundled,
            files: copy.files.iter().map(|file| (file.entry.path.clone(), file.entry.digest)).collect(),
        };
        let mut plan = SkillPlan {
            name: name.clone(),
            copy: copy.cloned(),
            before: owned.first().map(|&owned| owned.clone()),
            after: copy.map(describe),
            is_new: false,
            writes: vec![],
            removals: vec![],
            conflicts: vec![],
        };
        let Some(metadata) = optional(fs::symlink_metadata(&folder)).doing("read", &folder)? else {
            (plan.is_new, plan.writes) =
                (true, plan.after.iter().flat_map(|after| after.files.keys().cloned()).collect());
            return Ok(plan);
        };
        let source = copy.and_then(|copy| copy.local_folder.as_deref());
        if source.is_some_and(|source| {
            source == folder
                || (metadata.is_symlink() && dunce::canonicalize(&folder).is_ok_and(|real| real == source))
        }) {
            // The agent already reads the skill itself.
            plan.after = None;
        } else if metadata.is_dir() {
            self.files(&mut plan, &folder, &owned)?;
        } else if copy.is_some() {
            plan.conflicts.push(self.foreign(name, &RelPath::default()));
        }
        Ok(plan)
    }

    fn files(&self, plan: &mut SkillPlan, folder: &Path, owned: &[&Owned]) -> Result<()> {
        let copy = plan.copy.clone();
        let paths: BTreeSet<RelPath> =
            owned.iter().copied().chain(&plan.after).flat_map(|owned| owned.files.keys().cloned()).collect();
        let mut real_folders = BTreeMap::new();
        for path in paths {
            let (wanted, place) = (copy.as_ref().and_then(|copy| copy.file(&path)), path.under(folder));
            let recorded: Vec<Digest> =
                owned.iter().filter_map(|owned| owned.files.get(&path).copied()).collect();
            let (digest, executable) = match self.inspect(folder, &path, &mut real_folders)? {
                Present::File { digest, executable } => (digest, executable),
                // The folder goes with the files that navyk has in it.
                Present::Folder
                    if !owned
                        .iter()
                        .flat_map(|owned| owned.files.keys())
                        .any(|file| *file != path && file.lies_in(&path)) =>
                {
                    plan.conflicts.extend(wanted.map(|_| self.foreign(&plan.name, &path)));
                    continue;
                }
                Present::Nothing | Present::Folder => {
                    plan.writes.extend(wanted.map(|_| path));
                    continue;
                }
                Present::Other => {
                    plan.conflicts.extend(wanted.map(|_| self.foreign(&plan.name, &path)));
                    continue;
                }
            };
            if let Some(before) = plan.before.as_mut().filter(|_| recorded.contains(&digest)) {
                before.files.insert(path.clone(), digest);
            }
            let has_content = wanted.is_some_and(|file| file.entry.digest == digest);
            if has_content
                && wanted.is_some_and(|file| executable.is_none_or(|is| is == file.entry.executable))
            {
                continue;
            }
            if recorded.is_empty() && !has_content {
                plan.conflicts.push(self.foreign(&plan.name, &path));
            } else if !has_content && self.mode != Mode::Force && !is_unedited(&place, &recorded)? {
                plan.conflicts.push(self.edited(plan, &path, &place, wanted));
            } else if wanted.is_some() {
                plan.writes.push(path);
            } else {
                plan.removals.push(path);
            }
        }
        // Someone else's skill stays theirs even where it equals navyk's, unless `--force` hands it over.
        let is_theirs = owned.is_empty() && plan.writes.iter().all(|path| **path != *MANIFEST);
        if is_theirs && (!plan.conflicts.is_empty() || (self.mode != Mode::Force && !plan.writes.is_empty()))
        {
            plan.conflicts = vec![self.foreign(&plan.name, &RelPath::default())];
        } else if is_theirs && self.mode != Mode::Force {
            plan.after = None;
        }
        Ok(())
    }

    /// `real_folders` remembers which folders inside the skill have no link on the way to them.
    fn inspect(
        &self,
        folder: &Path,
        path: &RelPath,
        real_folders: &mut BTreeMap<RelPath, bool>,
    ) -> Result<Present> {
        let is_real = |parent: &RelPath| {
            let mut above = std::iter::successors(Some(parent.clone()), |parent| Some(parent.parent()))
                .take_while(|parent| !parent.is_root());
            !above.any(|parent| parent.under(folder).is_symlink())
        };
        if !*real_folders.entry(path.parent()).or_insert_with_key(is_real) {
            return Ok(Present::Other);
        }
        let place = path.under(folder);
        Ok(match optional(fs::symlink_metadata(&place)).doing("read", &place)? {
            None => Present::Nothing,
            Some(metadata) if metadata.is_dir() => Present::Folder,
            Some(metadata) if !metadata.is_file() => Present::Other,
            Some(metadata) => Present::File {
                digest: self.memo.digest(&place, &metadata).doing("read", &place)?,
                executable: crate::fs::is_executable(&metadata),
            },
        })
    }

    fn shown(&self, name: &SkillName, path: &RelPath) -> String {
        format!("{}/{name}/{path}", self.destination.label).trim_end_matches("/.").to_owned()
    }

    fn foreign(&self, name: &SkillName, path: &RelPath) -> Conflict {
        let path = self.shown(name, path);
        Conflict {
            name: name.clone(),
            message: format!("{path} is in the way, and navyk did not write it"),
            diff: None,
            help: "move it away, or give the skill another name".to_owned(),
            path,
        }
    }

    fn edited(&self, plan: &SkillPlan, path: &RelPath, place: &Path, wanted: Option<&CopyFile>) -> Conflict {
        let ours = wanted.map_or(Some(vec![]), CopyFile::bytes);
        let keep =
            plan.copy.as_ref().map_or("move it to .sourcecraft/skills/ to keep it", |copy| &copy.edit_hint);
        let path = self.shown(&plan.name, path);
        Conflict {
            name: plan.name.clone(),
            message: format!("{path} was edited after navyk wrote it"),
            diff: ours
                .zip(crate::fs::read(place, limits::FILE).ok())
                .and_then(|(ours, theirs)| diff::unified(&ours, &theirs)),
            help: format!("{keep}; `--force` discards the edit"),
            path,
        }
    }
}

/// Hashes the file afresh, since it is about to be destroyed. A checkout's CRLF is no edit.
fn is_unedited(place: &Path, recorded: &[Digest]) -> Result<bool> {
    if recorded.contains(&Digest::of_file(place).doing("read", place)?) {
        return Ok(true);
    }
    let text = crate::fs::read(place, limits::FILE).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    Ok(text.is_some_and(|text| recorded.contains(&Digest::of(text.replace("\r\n", "\n").as_bytes()))))
}
