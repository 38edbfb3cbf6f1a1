//! Mends the patches that a merge or a rebase has broken.
//!
//! Git merges a patch as lines of text, and knows nothing of its pin. So two branches that patch one skill clash, and a
//! patch from one branch may not fit the version that the other has updated to. Here the patched files are merged.

use crate::cache::Snapshot;
use crate::common::{RelPath, Result, Rule, SkillName, TextFile, conflict_markers, text};
use crate::config::Lock;
use crate::ops::pins::patches::{MergedPatches, put_into};
use crate::ops::pins::{as_locked, resolve};
use crate::project::Project;
use crate::resolve::{FailedSkill, Resolver};
use crate::source::patch::{self, FileChanges};

/// How many of the lock's earlier versions are searched for the one that a patch was made against.
const EARLIER_LOCKS: usize = 100;

/// Gives `project` a new text for each broken patch that can be mended, and returns those. Nothing is written. Any
/// other stays as it is, and stops its skill.
pub fn mend(project: &mut Project) -> Result<MergedPatches> {
    let names: Vec<SkillName> = project.settings.patches.keys().cloned().collect();
    if names.is_empty() {
        return Ok(MergedPatches::new());
    }
    let locked = as_locked(project, |_| true, true)?.0;
    // The command reports a base that cannot be read, unless it is about to replace it.
    let Ok(resolver) = Resolver::lenient(&locked) else { return Ok(MergedPatches::new()) };
    let is_unfit =
        |failure: &&FailedSkill| failure.diagnostics.iter().any(|found| found.rule == Rule::InvalidPatch);
    let mended = |failure: &FailedSkill| {
        let (name, upstream) = (&failure.name, resolver.unpatched(&failure.name).ok()?);
        // A patch that fits, and is refused for what it makes, is not the merge's doing.
        resolver.own_changes(name, &upstream).err()?;
        let changes = BrokenPatch { project: &locked, name, upstream: &upstream }.changes()?;
        Some((name.clone(), changes.to_patch(&upstream).ok()?))
    };
    let merged =
        resolve(&resolver, Some(&names)).failures.iter().filter(is_unfit).filter_map(mended).collect();
    put_into(project, &merged);
    Ok(merged)
}

struct BrokenPatch<'a> {
    project: &'a Project,
    name: &'a SkillName,
    /// What it has to fit.
    upstream: &'a Snapshot,
}

impl BrokenPatch<'_> {
    fn changes(&self) -> Option<FileChanges> {
        let on_disk = &self.project.settings.patches.get(self.name)?.as_ref().ok()?.text;
        if conflict_markers::first(on_disk).is_none() {
            return self.carried_over(on_disk);
        }
        let path = self.project.layout().patch(self.name);
        let [ancestor, ours, theirs, as_left] =
            self.texts(&[":1", ":2", ":3", "AUTO_MERGE"], &path)?.try_into().ok()?;
        if as_left.is_some_and(|as_left| as_left != *on_disk) {
            log::debug!("{path} has been edited during the merge, so it is left to the user");
            return None;
        }
        let ancestor = ancestor.map_or(Some(FileChanges::default()), |text| self.carried_over(&text))?;
        let sides = [self.carried_over(&ours?)?, self.carried_over(&theirs?)?];
        patch::merge_sides(&ancestor, sides, self.upstream).ok()?
    }

    /// The changes of `patch`, merged over from the newest version that was ever locked and that it fits.
    fn carried_over(&self, patch: &str) -> Option<FileChanges> {
        if let Ok(changes) = FileChanges::parse(patch, self.upstream) {
            return Some(changes);
        }
        let path = &self.project.layout().lock;
        let commits = self.project.disk.checkout.commits_that_changed(path, EARLIER_LOCKS).ok()?;
        let mut tried = vec![];
        for commit in &commits {
            let Some(text) = self.texts(&[commit], path)?.pop()? else { continue };
            let Ok(lock) = Lock::read(&TextFile::new(&**path, text), self.project.root()) else { continue };
            let pins = (lock.get(self.name).cloned(), lock.bases.clone());
            if pins.0.is_none() || tried.contains(&pins) {
                continue;
            }
            tried.push(pins);
            let earlier = as_locked(&self.project.with_lock(lock), |_| true, true).ok()?.0;
            let old = Resolver::lenient(&earlier).and_then(|resolver| resolver.unpatched(self.name)).ok()?;
            if let Ok(changes) = FileChanges::parse(patch, &old) {
                log::debug!("the patch of `{}` fits the version that {} locked", self.name, commit.short());
                return patch::merge(&changes, &old, self.upstream).ok()?.ok();
            }
        }
        None
    }

    /// The text of `path` in each of git's `versions` that has it.
    fn texts(&self, versions: &[&str], path: &RelPath) -> Option<Vec<Option<String>>> {
        let wanted: Vec<_> = versions.iter().map(|&version| (version, path)).collect();
        let decoded = |bytes: Option<Vec<u8>>| Some(text::with_lf(text::decode(&bytes?).ok()?.into_owned()));
        Some(self.project.disk.checkout.contents(&wanted).ok()?.into_iter().map(decoded).collect())
    }
}
