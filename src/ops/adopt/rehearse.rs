//! Makes the copies that adopting would give, before anything is written.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::decide::Adoption;
use super::edits::is_same;
use super::installed::{InstalledCopy, InstalledSkill};
use super::{PlannedSkill, take_over};
use crate::common::{DigestCache, Error, IoContext, Result, RootFolder, fs, limits};
use crate::format::{Capabilities, SKILL_MD, SkillForm};
use crate::git::Checkout;
use crate::ops::pins::FileChange;
use crate::project::Project;
use crate::resolve::{Reach, Resolution, Resolver, SkillQuery};
use crate::source::{LocalSource, VerifyScope};
use crate::sync::SkillCopy;

/// What agents will read of a skill, against what they read now.
#[derive(Default)]
pub struct Rehearsal {
    pub files: Vec<FileChange>,
    /// What it brings, if it was not installed.
    pub capabilities: Capabilities,
    /// The copies with private files that the new ones lack.
    pub remains: Vec<String>,
}

/// One result for each of `skills`. `future` declares them, but does not have the new local ones yet.
pub fn rehearse(future: &Project, skills: &[PlannedSkill]) -> Result<Vec<Result<Rehearsal>>> {
    let is_local = |skill: &&PlannedSkill| matches!(skill.adoption, Adoption::Local(_));
    let everything = || SkillQuery::all(Reach::Declared, VerifyScope::AllFiles);
    let real = Resolver::new(future)?;
    let of_real = real.resolve(everything());
    let scratch = future.fetcher.cache()?.scratch()?;
    let stand_in = stand_in(&real, &of_real, skills.iter().filter(is_local).collect(), scratch.path())?;
    let in_scratch = Resolver::new(&stand_in)?;
    let of_scratch = in_scratch.resolve(everything());
    let one = |skill| match is_local(&skill) {
        true => rehearse_one(&in_scratch, &of_scratch, skill),
        false => rehearse_one(&real, &of_real, skill),
    };
    Ok(skills.iter().map(one).collect())
}

/// A project in the `scratch` folder that has the new `locals`, and the texts of the skills that they may call on.
fn stand_in(
    real: &Resolver,
    others: &Resolution,
    locals: Vec<&PlannedSkill>,
    scratch: &Path,
) -> Result<Project> {
    let (root, layout) = (RootFolder::new(scratch).doing("read", scratch)?, real.project.layout().clone());
    let folder = layout.skills.under(root.path());
    for skill in &locals {
        take_over::write_files(&skill.installed, &folder.join(&*skill.name))?;
    }
    for other in others.skills.iter().map(|resolved| &resolved.skill) {
        let place = folder.join(match other.form {
            SkillForm::Yaml => format!("{}.yaml", other.name),
            _ => format!("{}/{SKILL_MD}", other.name),
        });
        if !locals.is_empty() && !folder.join(&*other.name).exists() {
            let write = || fs::create_with_parents(&place, false)?.write_all(other.file.text.as_bytes());
            write().doing("write", &place)?;
        }
    }
    let disk = LocalSource::in_checkout(Arc::new(Checkout::without_git(root.path())), root, layout);
    let mut project = Project::at(disk, real.project.options.clone());
    let navyk = &mut project.settings.navyk;
    (navyk.agents, navyk.has_agents) = (real.agents().unwrap_or_default().to_vec(), true);
    navyk.shared = real.shared.clone();
    Ok(project)
}

fn rehearse_one(resolver: &Resolver, resolution: &Resolution, skill: &PlannedSkill) -> Result<Rehearsal> {
    if let Some(failure) = resolution.failure(&skill.name) {
        return Err(Error { message: "navyk cannot read it".to_owned(), ..failure.clone().into() });
    }
    let Some(resolved) = resolution.get(&skill.name) else {
        return Err(Error::content("navyk would not give agents a skill of this name")
            .hint("enable that name, or rename the folder"));
    };
    let copy = SkillCopy::new(resolver, resolution, resolved, &DigestCache::default())?;
    let capabilities = match skill.installed.copies.is_empty() {
        true => Capabilities::of(&resolved.skill, resolved.files.pinned_files(), resolved.folder()),
        false => Capabilities::default(),
    };
    let has_more = |old: &&InstalledCopy| {
        old.files.iter().any(|(path, file)| file.is_private && copy.file(path).is_none())
    };
    let remains = skill.installed.copies.iter().filter(has_more).map(|old| old.shown.clone()).collect();
    Ok(Rehearsal { files: changes(&skill.installed, &copy)?, capabilities, remains })
}

/// Each change that some agent will see, once.
fn changes(installed: &InstalledSkill, new: &SkillCopy) -> Result<Vec<FileChange>> {
    let mut changes = vec![];
    for old in &installed.copies {
        for file in &new.files {
            let (path, before) = (&file.entry.path, old.files.get(&file.entry.path));
            let bytes = file.content.read(limits::FOLDER_BYTES).doing("read", (**path).as_ref())?;
            if before.is_some_and(|before| is_same(&before.bytes, &bytes)) {
                continue;
            } else if before.is_some_and(|before| before.is_private) {
                let message = format!("{}/{path} may be private, and is in the way", old.shown);
                return Err(Error::content(message).hint("move it out of the copy"));
            }
            changes.push(FileChange::new(
                path.clone(),
                before.map(|before| comparable(&before.bytes)),
                Some(comparable(&bytes)),
            ));
        }
        let gone = old.shared_files().filter(|(path, _)| new.file(path).is_none());
        changes.extend(
            gone.map(|(path, file)| FileChange::new(path.clone(), Some(comparable(&file.bytes)), None)),
        );
    }
    changes.sort_by(|a, b| (&a.path, &a.diff).cmp(&(&b.path, &b.diff)));
    changes.dedup_by(|a, b| (&a.path, &a.diff) == (&b.path, &b.diff));
    Ok(changes)
}

fn comparable(bytes: &[u8]) -> Option<Vec<u8>> {
    (bytes.len() <= limits::FILE).then(|| bytes.to_vec())
}
