//! Makes the copies that adopting would give, before anything is written.

use std::sync::Arc;

use super::decide::Adoption;
use super::edits::is_same;
use super::installed::InstalledSkill;
use super::{PlannedSkill, take_over};
use crate::common::{DigestCache, Error, IoContext, Result, RootFolder, limits};
use crate::config::EntrySource;
use crate::format::Capabilities;
use crate::git::Checkout;
use crate::ops::pins::FileChange;
use crate::project::Project;
use crate::resolve::{Reach, Resolver, SkillQuery};
use crate::source::{LocalSource, VerifyScope};
use crate::sync::SkillCopy;

/// What agents will read of a skill, against what they read now.
#[derive(Default)]
pub struct Rehearsal {
    pub files: Vec<FileChange>,
    /// What it brings, if it was not installed.
    pub capabilities: Capabilities,
}

/// One result for each of `skills`, which `future` declares. Its new local skills are laid out in a scratch folder.
pub fn rehearse(future: &Project, skills: &[PlannedSkill]) -> Result<Vec<Result<Rehearsal>>> {
    let is_local = |skill: &PlannedSkill| matches!(skill.adoption, Adoption::Local(_));
    let scratch = future.fetcher.cache()?.scratch()?;
    let root = RootFolder::new(scratch.path()).doing("read", scratch.path())?;
    for skill in skills.iter().filter(|skill| is_local(skill)) {
        take_over::write_files(
            &skill.installed,
            &future.layout().skills.unchecked_child(&skill.name).under(root.path()),
        )?;
    }
    let disk =
        LocalSource::in_checkout(Arc::new(Checkout::without_git(root.path())), root, future.layout().clone());
    let mut stand_in = future.clone();
    stand_in.disk = Arc::new(disk);
    stand_in.settings.ai.entries.retain(|entry| !matches!(entry.source, EntrySource::Path(_)));

    let (real, in_scratch) = (Resolver::new(future)?, Resolver::new(&stand_in)?);
    let resolve =
        |resolver: &Resolver| resolver.resolve(SkillQuery::all(Reach::Declared, VerifyScope::AllFiles));
    let of_real = resolve(&real);
    let of_scratch = if skills.iter().any(is_local) { resolve(&in_scratch) } else { Default::default() };
    let one = |skill: &PlannedSkill| {
        let (resolver, resolution) =
            if is_local(skill) { (&in_scratch, &of_scratch) } else { (&real, &of_real) };
        let resolved = match (resolution.failure(&skill.name), resolution.get(&skill.name)) {
            (Some(failure), _) => {
                return Err(Error { message: "navyk cannot read it".to_owned(), ..failure.clone().into() });
            }
            (None, Some(resolved)) => resolved,
            (None, None) => {
                return Err(Error::content("the project's settings keep a skill of this name from agents")
                    .hint("enable it, or remove the copy"));
            }
        };
        let copy = SkillCopy::new(resolver, resolution, resolved, &DigestCache::default())?;
        let capabilities = match skill.installed.copies.is_empty() {
            true => Capabilities::of(&resolved.skill, resolved.files.pinned_files(), resolved.folder()),
            false => Capabilities::default(),
        };
        Ok(Rehearsal { files: changes(&skill.installed, &copy)?, capabilities })
    };
    Ok(skills.iter().map(one).collect())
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
