//! Carries the project's patches over to the new versions of their skills.

use std::collections::BTreeMap;

use crate::common::{Error, Location, Result, Rule, SkillName, TextFile, escape};
use crate::ops::transaction::Transaction;
use crate::project::Project;
use crate::resolve::{FailedSkill, Resolver};
use crate::source::patch::{self, Clash};

/// How many lines of a file's conflicts a message shows.
const SHOWN_LINES: usize = 40;

/// The patches that change. One that is `None` has nothing left to do, since upstream has made its changes.
pub type MergedPatches = BTreeMap<SkillName, Option<String>>;

/// Gives `after` the merged patch of each skill that `is_concerned`. Returns those, and the skills whose patches clash.
pub fn merge_all(
    old: &Resolver,
    after: &mut Project,
    is_concerned: impl Fn(&SkillName) -> bool,
) -> Result<(MergedPatches, Vec<FailedSkill>)> {
    let (mut merged, mut failures) = (MergedPatches::new(), vec![]);
    let new = Resolver::new(after)?;
    for name in after.settings.patches.keys().filter(|name| is_concerned(name)) {
        // Where either version cannot be had or the patch does not fit the old one, it may still fit the new one.
        let (Ok(from), Ok(to)) = (old.unpatched(name), new.unpatched(name)) else { continue };
        let (Ok(changes), true) = (old.own_changes(name, &from), from.digest != to.digest) else { continue };
        let place = Location::path(&*after.layout().patch(name));
        let patch = patch::merge(&changes, &from, &to)
            .and_then(|merged| merged.map_err(|clashes| conflict(name, &place, &clashes)));
        match patch.and_then(|changes| changes.to_patch(&to)) {
            Ok(patch) => drop(merged.insert(name.clone(), patch)),
            Err(error) => failures.push(FailedSkill::new(name.clone(), place.explain(error))),
        }
    }
    put_into(after, &merged);
    Ok((merged, failures))
}

/// Has `project` read the `merged` patches in place of those on disk.
pub fn put_into(project: &mut Project, merged: &MergedPatches) {
    for (name, patch) in merged {
        project.settings.patches.remove(name);
        let file = patch.clone().map(|text| TextFile::new(&*project.layout().patch(name), text));
        project.settings.patches.extend(file.map(|file| (name.clone(), Ok(file))));
    }
}

impl Transaction {
    /// Merges the patches of the skills whose entries have other sources in `future`. One that clashes stays as it is,
    /// and then stops its skill unless it fits all the same.
    pub(in crate::ops) fn merge_patches(&mut self, future: &mut Project) -> Result<()> {
        let sources = |project: &Project| {
            let entries: Vec<_> =
                project.settings.ai.entries.iter().map(|entry| entry.source.clone()).collect();
            (entries, project.settings.navyk.extends.as_ref().map(|(source, _)| source.clone()))
        };
        let earlier = super::as_locked(&self.project, |_| true, true)?.0;
        if sources(&earlier) != sources(future) {
            let (merged, _) =
                merge_all(&Resolver::lenient(&earlier)?, future, |name| !self.patches.contains_key(name))?;
            merged.into_iter().try_for_each(|(name, patch)| self.set_patch(&name, patch).map(drop))?;
        }
        Ok(())
    }
}

fn conflict(name: &SkillName, place: &Location, clashes: &[Clash]) -> Error {
    let word = escape::shell_word(name);
    let report = |clash: &Clash| {
        let mut lines: Vec<String> = clash.lines.iter().take(SHOWN_LINES).cloned().collect();
        if clash.lines.len() > SHOWN_LINES {
            lines.push(format!("… and {} more lines", clash.lines.len() - SHOWN_LINES));
        }
        let file = if *clash.path == *crate::format::SKILL_MD {
            String::new()
        } else {
            format!(" {}", escape::shell_word(&clash.path))
        };
        place
            .report(Rule::PatchConflict, format!("the patch of `{name}` clashes with upstream in {}", clash.path))
            .quoting(lines)
            .help(format!("take your change back there with `navyk patch {word} --edit{file}`, update, and make it again"))
            .help(format!("`navyk patch {word} --drop` gives up the whole patch"))
    };
    Error::caused_by("the patch clashes", clashes.iter().map(report).collect())
}
