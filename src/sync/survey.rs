//! Compares one skill's folder with what it should hold, and tells navyk's files from everyone else's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::copy::{CopyFile, SkillCopy};
use super::plan::{Destination, SkillPlan};
use super::{Conflict, Policy};
use crate::digest::{Digest, Memo};
use crate::error::{IoContext, Result};
use crate::fs::optional;
use crate::name::{RelPath, SkillName};
use crate::record::{Owned, Record};
use crate::skill::MANIFEST;
use crate::{diff, limits};

/// What the surveys of one sync share.
pub struct Context<'a> {
    pub policy: &'a Policy<'a>,
    pub memo: &'a Memo,
    /// The real places of the local skills.
    pub sources: &'a BTreeSet<PathBuf>,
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

pub struct Survey<'a> {
    pub destination: &'a Destination,
    /// The record, and the one that an interrupted sync was working towards.
    pub records: [&'a Option<Record>; 2],
    pub context: &'a Context<'a>,
}

impl Survey<'_> {
    pub fn skill(&self, name: &SkillName, copy: Option<&Arc<SkillCopy>>) -> Result<SkillPlan> {
        let folder = self.destination.real.join(&**name);
        let owned: Vec<&Owned> =
            self.records.iter().filter_map(|record| record.as_ref()?.skills.get(name)).collect();
        let describe = |copy: &Arc<SkillCopy>| Owned {
            bundled: copy.bundled,
            local: copy.local_folder.is_some(),
            files: copy.files.iter().map(|file| (file.entry.path.clone(), file.entry.digest)).collect(),
        };
        let mut plan = SkillPlan {
            name: name.clone(),
            copy: copy.cloned(),
            before: owned.first().map(|&owned| owned.clone()),
            after: copy.map(describe),
            is_new: false,
            is_source: false,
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
            (plan.after, plan.is_source) = (None, true);
        } else if copy.is_none()
            && self
                .context
                .sources
                .range(folder.clone()..)
                .next()
                .is_some_and(|source| source.starts_with(&folder))
        {
            // What was a copy has become someone's source. It leaves the record, and stays.
        } else if metadata.is_dir() {
            self.files(&mut plan, &folder, &owned)?;
            if self.context.policy.is_check && !owned.is_empty() && copy.is_some() {
                plan.conflicts.extend(self.intruders(&plan, &folder, &owned));
            }
        } else if copy.is_some() {
            plan.conflicts.push(self.foreign(name, &RelPath::default()));
        }
        Ok(plan)
    }

    fn files(&self, plan: &mut SkillPlan, folder: &Path, owned: &[&Owned]) -> Result<()> {
        let (copy, is_forced) = (plan.copy.clone(), (self.context.policy.is_forced)(&plan.name));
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
            let mut has_content = wanted.is_some_and(|file| file.entry.digest == digest);
            // A checkout may have given a committed copy CRLF, and a local skill's own file with it. That is no drift.
            if let Some(as_committed) = (!recorded.is_empty() && !recorded.contains(&digest))
                .then(|| digest_with_lf(&place))
                .flatten()
                && recorded.contains(&as_committed)
                && (has_content || wanted.is_some_and(|file| file.entry.digest == as_committed))
            {
                has_content = true;
                plan.after.iter_mut().for_each(|after| after.files.extend([(path.clone(), as_committed)]));
            }
            if has_content
                && wanted.is_some_and(|file| executable.is_none_or(|is| is == file.entry.executable))
            {
                continue;
            }
            if recorded.is_empty() && !has_content {
                plan.conflicts.push(self.foreign(&plan.name, &path));
            } else if !has_content && !is_forced && !is_unedited(&place, &recorded)? {
                plan.conflicts.push(self.edited(plan, &path, &place, wanted, &recorded));
            } else if wanted.is_some() {
                plan.writes.push(path);
            } else {
                plan.removals.push(path);
            }
        }
        // Someone else's skill stays theirs even where it equals navyk's, unless `--force` hands it over.
        let is_theirs = owned.is_empty() && plan.writes.iter().all(|path| **path != *MANIFEST);
        if is_theirs && (!plan.conflicts.is_empty() || (!is_forced && !plan.writes.is_empty())) {
            plan.conflicts = vec![self.foreign(&plan.name, &RelPath::default())];
        } else if is_theirs && !is_forced {
            plan.after = None;
        }
        Ok(())
    }

    /// The files that git tracks in a copy, and that are not the skill's. Running a skill may leave untracked ones.
    fn intruders(&self, plan: &SkillPlan, folder: &Path, owned: &[&Owned]) -> Vec<Conflict> {
        let disk = &self.context.policy.earlier.disk;
        let inside = disk.root.relative(folder).unwrap_or_default();
        let is_known = |path: &RelPath| {
            owned.iter().copied().chain(&plan.after).any(|owned| owned.files.contains_key(path))
        };
        let report = |path: RelPath| {
            let path = self.shown(&plan.name, &path);
            Conflict {
                name: plan.name.clone(),
                message: format!("{path} is committed, and is no file of the skill"),
                diff: None,
                help: "remove it, or add it to the skill at its source".to_owned(),
                path,
            }
        };
        let tracked = disk.checkout().below(&inside).filter_map(|path| RelPath::parse(path).ok());
        tracked
            .filter(|path| !is_known(path) && fs::symlink_metadata(path.under(folder)).is_ok())
            .map(report)
            .collect()
    }

    /// `real_folders` remembers which folders inside the skill have no link on the way to them.
    fn inspect(
        &self,
        folder: &Path,
        path: &RelPath,
        real_folders: &mut BTreeMap<RelPath, bool>,
    ) -> Result<Present> {
        let is_real = |parent: &RelPath| !parent.ancestors().any(|above| above.under(folder).is_symlink());
        if !*real_folders.entry(path.parent()).or_insert_with_key(is_real) {
            return Ok(Present::Other);
        }
        let place = path.under(folder);
        Ok(match optional(fs::symlink_metadata(&place)).doing("read", &place)? {
            None => Present::Nothing,
            Some(metadata) if metadata.is_dir() => Present::Folder,
            Some(metadata) if !metadata.is_file() => Present::Other,
            Some(metadata) => Present::File {
                digest: self.context.memo.digest(&place, &metadata).doing("read", &place)?,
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
            help: "move it away, or give the skill another name; an old copy whose record was lost can be deleted".to_owned(),
            path,
        }
    }

    fn edited(
        &self,
        plan: &SkillPlan,
        path: &RelPath,
        place: &Path,
        wanted: Option<&CopyFile>,
        recorded: &[Digest],
    ) -> Conflict {
        let is_original = |file: &&CopyFile| recorded.contains(&file.entry.digest);
        let earlier = wanted
            .filter(is_original)
            .is_none()
            .then(|| SkillCopy::of(self.context.policy.earlier, &plan.name))
            .flatten();
        let original = earlier.as_ref().and_then(|copy| copy.file(path)).filter(is_original).or(wanted);
        let ours = original.map_or(Some(vec![]), CopyFile::bytes);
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

/// Hashes the file afresh, since it is about to be destroyed.
fn is_unedited(place: &Path, recorded: &[Digest]) -> Result<bool> {
    let is_recorded = |digest| recorded.contains(&digest);
    Ok(is_recorded(Digest::of_file(place).doing("read", place)?)
        || digest_with_lf(place).is_some_and(is_recorded))
}

fn digest_with_lf(place: &Path) -> Option<Digest> {
    let text = String::from_utf8(crate::fs::read(place, limits::FILE).ok()?).ok()?;
    Some(Digest::of(text.replace("\r\n", "\n").as_bytes()))
}
