//! Compares one skill's folder with what it should hold, and tells navyk's files from everyone else's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::copy::{CopyFile, SkillCopy};
use super::plan::{AgentFolder, SkillPlan};
use super::{CopyConflict, SyncPolicy};
use crate::common::fs::optional;
use crate::common::{Digest, DigestCache, IoContext, RelPath, Result, SkillName, diff, digest, limits};
use crate::config::record::RecordedSkill;
use crate::config::{OwnershipRecord, RECORD};
use crate::format::SKILL_MD;
use crate::project::git_merge::MergeEvidence;

/// What the comparisons of one sync share.
pub struct SyncContext<'a> {
    pub policy: &'a SyncPolicy<'a>,
    pub digests: &'a DigestCache,
    /// The real places of the local skills.
    pub sources: &'a BTreeSet<PathBuf>,
}

/// What is at a file's place.
enum OnDisk {
    Nothing,
    File(Metadata),
    Folder,
    /// A link, on the way or at the place itself, or a special file.
    Other,
}

/// A file that is there, at a path that navyk wrote or wants to write.
struct FoundFile<'a> {
    path: &'a RelPath,
    place: &'a Path,
    metadata: Metadata,
    wanted: Option<&'a CopyFile>,
    /// What the records say that navyk wrote there.
    recorded: Vec<Digest>,
}

pub struct CopyComparer<'a> {
    pub agent_folder: &'a AgentFolder,
    /// The record, and the one that an interrupted sync was working towards.
    pub records: &'a [OwnershipRecord],
    /// Set while a merge has conflicts in the folder.
    pub merged: Option<&'a MergeEvidence<'a>>,
    pub context: &'a SyncContext<'a>,
}

impl CopyComparer<'_> {
    pub fn skill(&self, name: &SkillName, copy: Option<&Arc<SkillCopy>>) -> Result<SkillPlan> {
        let folder = self.agent_folder.real.join(&**name);
        let records = self.records.iter().chain(self.merged.into_iter().flat_map(|merged| &merged.records));
        let owned: Vec<&RecordedSkill> = records.filter_map(|record| record.skills.get(name)).collect();
        // If the record has the digest of the file as it is, the file need not be read to even out its line ends.
        let digest = |file: &CopyFile| {
            let is_recorded =
                owned.iter().any(|owned| owned.files.get(&file.entry.path) == Some(&file.entry.digest));
            if is_recorded { file.entry.digest } else { file.record_digest() }
        };
        let describe = |copy: &Arc<SkillCopy>| RecordedSkill {
            bundled: copy.bundled,
            exporter: copy.exporter,
            local: copy.local_folder.is_some(),
            files: copy.files.iter().map(|file| (file.entry.path.clone(), digest(file))).collect(),
        };
        let after = copy.map(|copy| copy.share(describe(copy)));
        let before = self.records.iter().find_map(|record| record.skills.get(name));
        let keep = |before: &RecordedSkill| {
            after.clone().filter(|after| **after == *before).unwrap_or_else(|| Arc::new(before.clone()))
        };
        let mut plan = SkillPlan {
            name: name.clone(),
            copy: copy.cloned(),
            before: before.map(keep),
            after,
            is_new: false,
            is_source: false,
            is_held: false,
            writes: vec![],
            removals: vec![],
            stamps: BTreeMap::new(),
            conflicts: vec![],
        };
        let Some(metadata) = optional(fs::symlink_metadata(&folder)).doing("read", &folder)? else {
            (plan.is_new, plan.writes) =
                (true, plan.after.iter().flat_map(|after| after.files.keys().cloned()).collect());
            return Ok(plan);
        };
        let is_source = |source: &Path| {
            source == folder
                || (metadata.is_symlink() && dunce::canonicalize(&folder).is_ok_and(|real| real == source))
        };
        let mut later_sources = self.context.sources.range(folder.clone()..);
        if copy.and_then(|copy| copy.local_folder.as_deref()).is_some_and(is_source) {
            // The agent already reads the skill itself.
            (plan.after, plan.is_source) = (None, true);
        } else if copy.is_none() && later_sources.next().is_some_and(|source| source.starts_with(&folder)) {
            // What was a copy has become someone's source. It leaves the record, and stays.
        } else if metadata.is_dir() {
            self.files(&mut plan, &folder, &owned)?;
            if self.context.policy.is_check && !owned.is_empty() && copy.is_some() {
                plan.conflicts.extend(self.intruders(&plan, &folder, &owned)?);
            }
        } else if copy.is_some() {
            plan.conflicts.push(self.foreign(name, &RelPath::default()));
        }
        Ok(plan)
    }

    fn files(&self, plan: &mut SkillPlan, folder: &Path, owned: &[&RecordedSkill]) -> Result<()> {
        let copy = plan.copy.clone();
        let paths: BTreeSet<RelPath> = owned
            .iter()
            .copied()
            .chain(plan.after.as_deref())
            .flat_map(|owned| owned.files.keys().cloned())
            .collect();
        let is_owned = |path: &RelPath| owned.iter().any(|owned| owned.files.contains_key(path));
        let has_owned = |path: &RelPath| {
            owned.iter().flat_map(|owned| owned.files.keys()).any(|file| file != path && file.lies_in(path))
        };
        let mut real_folders = BTreeMap::new();
        for path in paths {
            let (wanted, place) = (copy.as_ref().and_then(|copy| copy.file(&path)), path.under(folder));
            match inspect(folder, &path, &place, &mut real_folders)? {
                OnDisk::File(metadata) => {
                    let recorded = owned.iter().filter_map(|owned| owned.files.get(&path).copied()).collect();
                    self.file(plan, &FoundFile { path: &path, place: &place, metadata, wanted, recorded })?;
                }
                _ if wanted.is_none() => {}
                OnDisk::Nothing => plan.writes.push(path),
                // The folder goes with the files that navyk has in it.
                OnDisk::Folder if has_owned(&path) && holds_only(&path, folder, &is_owned) => {
                    plan.writes.push(path)
                }
                OnDisk::Folder | OnDisk::Other => plan.conflicts.push(self.foreign(&plan.name, &path)),
            }
        }
        // A folder that no record lists is navyk's if it holds what navyk would write, and else someone's own skill.
        let has_skill_md = plan.writes.iter().all(|path| **path != *SKILL_MD);
        if owned.is_empty() && has_skill_md && !plan.conflicts.is_empty() {
            plan.conflicts = vec![self.foreign(&plan.name, &RelPath::default())];
        }
        Ok(())
    }

    fn file(&self, plan: &mut SkillPlan, found: &FoundFile) -> Result<()> {
        let FoundFile { path, place, .. } = *found;
        let digest = self.context.digests.digest(place, &found.metadata, Digest::of_file_with_lf);
        let digest = digest.doing("read", place)?;
        // Of a record and a pending one, the one that has this version is right.
        if found.recorded.len() > 1
            && found.recorded.contains(&digest)
            && let Some(before) = &mut plan.before
        {
            Arc::make_mut(before).files.insert(path.clone(), digest);
        }
        match found.wanted {
            Some(wanted) if wanted.entry.digest == digest || wanted.spellings()?.contains(&digest) => {
                if !self.needs_refresh(plan, found, wanted)? {
                    return Ok(());
                }
            }
            _ if found.recorded.is_empty() => {
                plan.conflicts.push(self.foreign(&plan.name, path));
                return Ok(());
            }
            _ if (self.context.policy.is_forced)(&plan.name) || self.is_unedited(&plan.name, found)? => {}
            _ => {
                plan.conflicts.push(self.edited(plan, found)?);
                return Ok(());
            }
        }
        plan.stamps.insert(path.clone(), digest::stamp(place, &found.metadata));
        if found.wanted.is_some() { &mut plan.writes } else { &mut plan.removals }.push(path.clone());
        Ok(())
    }

    /// Whether a file that says what it should is written again all the same, for its mode or its line ends.
    /// Those depend on the checkout, so they never count in a check.
    fn needs_refresh(&self, plan: &mut SkillPlan, found: &FoundFile, wanted: &CopyFile) -> Result<bool> {
        let is_recorded =
            found.recorded.contains(&wanted.entry.digest) || found.recorded.contains(&wanted.record_digest());
        if self.context.policy.is_check {
            if let (false, Some(stored), Some(after)) = (is_recorded, found.recorded.first(), &mut plan.after)
                && wanted.spellings()?.contains(stored)
            {
                Arc::make_mut(after).files.insert(found.path.clone(), *stored);
            }
            return Ok(false);
        }
        let has_other_mode =
            crate::common::fs::is_executable(&found.metadata).is_some_and(|is| is != wanted.entry.executable);
        // The record does not show a change to a local file's line ends.
        let may_have_changed = !is_recorded || plan.after.as_ref().is_some_and(|after| after.local);
        Ok(has_other_mode
            || (may_have_changed && wanted.size().is_ok_and(|size| size != found.metadata.len())))
    }

    /// Hashes the file afresh, since it is about to be destroyed.
    fn is_unedited(&self, name: &SkillName, found: &FoundFile) -> Result<bool> {
        let spellings = Digest::of_each_spelling_of(found.place).doing("read", found.place)?;
        if spellings.iter().any(|digest| found.recorded.contains(digest)) {
            return Ok(true);
        }
        // An older record may have the digest of mixed line ends that a checkout has since evened out.
        if let Some(earlier) = SkillCopy::of(self.context.policy.earlier, name)
            && let Some(original) = earlier.file(found.path)
            && original.spellings()?[1] == spellings[1]
        {
            return Ok(true);
        }
        let (Some(merged), Ok(bytes)) = (self.merged, crate::common::fs::read(found.place, limits::FILE))
        else {
            return Ok(false);
        };
        merged.is_mix_of_copies(&self.agent_folder.path_of(name, found.path), &bytes)
    }

    /// The files that git tracks in a copy, and that are not the skill's. Running a skill may leave untracked ones.
    fn intruders(
        &self,
        plan: &SkillPlan,
        folder: &Path,
        owned: &[&RecordedSkill],
    ) -> Result<Vec<CopyConflict>> {
        let inside = self.agent_folder.inside.unchecked_child(&plan.name);
        let mut conflicts = vec![];
        for file in self.context.policy.earlier.disk.checkout.tracked_in(&inside)? {
            let name = file.path.get(inside.len() + 1..).unwrap_or_default();
            let is_known = RelPath::try_from(name.to_owned()).is_ok_and(|path| {
                owned
                    .iter()
                    .copied()
                    .chain(plan.after.as_deref())
                    .any(|owned| owned.files.contains_key(&path))
            });
            if !is_known && fs::symlink_metadata(folder.join(name)).is_ok() {
                let path = format!("{}/{}/{name}", self.agent_folder.label, plan.name);
                conflicts.push(CopyConflict {
                    name: plan.name.clone(),
                    message: format!("{path} is committed, and is no file of the skill"),
                    diff: None,
                    help: "remove it, or add it to the skill at its source".to_owned(),
                    path,
                });
            }
        }
        Ok(conflicts)
    }

    fn shown(&self, name: &SkillName, path: &RelPath) -> String {
        format!("{}/{name}/{path}", self.agent_folder.label).trim_end_matches("/.").to_owned()
    }

    fn foreign(&self, name: &SkillName, path: &RelPath) -> CopyConflict {
        let path = self.shown(name, path);
        CopyConflict {
            name: name.clone(),
            message: format!("{path} is in the way, and navyk did not write it"),
            diff: None,
            help: "move it away, or give the skill another name; an old copy whose record was lost can be deleted".to_owned(),
            path,
        }
    }

    fn edited(&self, plan: &SkillPlan, found: &FoundFile) -> Result<CopyConflict> {
        let is_original = |file: &&CopyFile| {
            [file.entry.digest, file.record_digest()].iter().any(|digest| found.recorded.contains(digest))
        };
        let earlier = SkillCopy::of(self.context.policy.earlier, &plan.name);
        let written = earlier.as_ref().and_then(|copy| copy.file(found.path)).filter(is_original);
        let original = found.wanted.filter(is_original).or(written).or(found.wanted);
        let ours = original.map_or(Some(vec![]), CopyFile::bytes);
        // A record that came with a clone may list a file of the user's that git ignores.
        let checkout = &self.context.policy.earlier.disk.checkout;
        let is_private = checkout.ignores(&self.agent_folder.path_of(&plan.name, found.path))?
            && !checkout.ignores(&self.agent_folder.inside.join(RECORD))?;
        let theirs = if is_private { None } else { crate::common::fs::read(found.place, limits::FILE).ok() };
        let keep =
            plan.copy.as_ref().map_or("move it to .sourcecraft/skills/ to keep it", |copy| &copy.edit_hint);
        let path = self.shown(&plan.name, found.path);
        Ok(CopyConflict {
            name: plan.name.clone(),
            message: format!("{path} was edited after navyk wrote it"),
            diff: ours.zip(theirs).and_then(|(ours, theirs)| diff::unified(&ours, &theirs)),
            help: format!("{keep}; `--force` discards the edit"),
            path,
        })
    }
}

/// Whether the folder `path` in the skill's `folder` has no file but those that `is_owned` names.
fn holds_only(path: &RelPath, folder: &Path, is_owned: &impl Fn(&RelPath) -> bool) -> bool {
    let Ok(entries) = fs::read_dir(path.under(folder)) else { return false };
    entries.flatten().all(|entry| {
        let child = path.unchecked_child(&entry.file_name().to_string_lossy());
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder { holds_only(&child, folder, is_owned) } else { is_owned(&child) }
    })
}

/// What is at `place`, which is `path` in the skill's `folder`. `real_folders` remembers which folders inside the
/// skill have no link on the way to them.
fn inspect(
    folder: &Path,
    path: &RelPath,
    place: &Path,
    real_folders: &mut BTreeMap<RelPath, bool>,
) -> Result<OnDisk> {
    let is_real = |parent: &RelPath| !parent.ancestors().any(|above| above.under(folder).is_symlink());
    if !*real_folders.entry(path.parent()).or_insert_with_key(is_real) {
        return Ok(OnDisk::Other);
    }
    Ok(match optional(fs::symlink_metadata(place)).doing("read", place)? {
        None => OnDisk::Nothing,
        Some(metadata) if metadata.is_dir() => OnDisk::Folder,
        Some(metadata) if metadata.is_file() => OnDisk::File(metadata),
        Some(_) => OnDisk::Other,
    })
}
