//! Keeps a local skill's paths to the project's files working from its copy, which lies elsewhere.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::common::{RelPath, Result};
use crate::format::references::{self, Reference, Start, TextPlace};
use crate::format::skill::carried::carried_path;
use crate::resolve::{Resolution, ResolvedSkill};
use crate::source::LocalSource;

/// The way from a copy to the project's root, as from `.claude/skills/NAME`.
const TO_ROOT: &str = "../../..";

/// How a copy reaches the project's files outside its skill.
pub enum OutsideFiles {
    /// It lies in the project, and leads to them.
    Linked,
    /// It will leave the project, and so takes them along. These are the ones so far.
    Carried(RefCell<BTreeSet<RelPath>>),
}

/// `text`, which is the copy's `file`, unless nothing in it changes.
pub fn mend(
    resolution: &Resolution,
    resolved: &ResolvedSkill,
    file: &RelPath,
    text: &str,
    outside: &OutsideFiles,
) -> Result<Option<String>> {
    let disk = &*resolved.disk;
    let Some(skill) = resolved.files.local().and_then(|(_, real)| disk.root.relative(real)) else {
        return Ok(None);
    };
    let source =
        if resolved.folder().is_some() { skill.follow(file).unwrap_or_default() } else { skill.clone() };
    let mut failure = None;
    let place = TextPlace { file: &source, skill: &skill, plugin: &skill, real: None };
    let found = place.references(text, |target| {
        is_in_every_clone(disk, target).unwrap_or_else(|error| failure.replace(error).is_none())
    });
    failure.map_or(Ok(()), Err)?;
    let place_of = |reference: &Reference| {
        let target = reference.target.as_ref().filter(|target| !skill.lies_in(target))?;
        if !matches!(reference.start, Start::File | Start::SkillFolder) {
            return None;
        } else if let Some(own) = target.below(&skill) {
            return Some(own.to_string());
        }
        // The skill beside it has a copy beside this one.
        let beside = target.below(&skill.parent());
        let name = beside.as_ref().and_then(|path| path.parts().next());
        let neighbour = name.and_then(|name| resolution.get(name)).filter(|other| other.folder().is_some());
        match (beside, neighbour.and_then(|other| other.files.local()), outside) {
            (Some(beside), Some((path, _)), _) if target.lies_in(path) => Some(format!("../{beside}")),
            (.., OutsideFiles::Carried(carried)) => {
                carried.borrow_mut().insert(target.clone());
                Some(carried_path(target).to_string())
            }
            // A user's copies lie at no fixed distance from their settings.
            _ if disk.layout.home.is_some() => None,
            _ => Some(format!("{TO_ROOT}/{}{target}", disk.shown_root)),
        }
    };
    Ok(references::mend(text, file, &found, place_of))
}

/// A copy must not depend on what only its author has on disk.
fn is_in_every_clone(disk: &LocalSource, path: &RelPath) -> Result<bool> {
    let place = path.under(disk.root.path());
    Ok(!disk.checkout.tracked_in(path)?.is_empty() || (place.exists() && !disk.is_ignored(path)?))
}
