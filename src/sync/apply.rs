//! Carries out the folders' plans so that it can be killed at any moment.
//!
//! The record that the folder is moving to is written first, as pending. Until it replaces the old one,
//! a file that matches either is navyk's, so the next sync finishes the job.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use super::copy::CopyFile;
use super::plan::{FolderPlan, SkillPlan};
use crate::common::fs::TEMP_PREFIX;
use crate::common::{DigestCache, Error, IoContext, RelPath, Result, WriteLock, digest, parallel};
use crate::config::RECORD;
use crate::config::record::PENDING;
use crate::source::FileContent;

pub fn apply(plans: &[FolderPlan], digests: &DigestCache, writer: &WriteLock) -> Result<()> {
    let mut changing = vec![];
    for plan in plans {
        for SkillPlan { name, writes, removals, is_held, .. } in &plan.skills {
            let (label, writes, removals) = (&plan.agent_folder.label, writes.len(), removals.len());
            log::debug!("{label}/{name}: write {writes}, remove {removals}, held: {is_held}");
        }
        writer.sweep(staging_place(plan));
        writer.sweep(&plan.agent_folder.real);
        if plan.is_unsettled || plan.changes().next().is_some() {
            changing.push(plan);
        }
    }
    parallel::map(changing.clone(), |plan| fill(plan, digests)).into_iter().collect::<Result<()>>()?;
    for plan in changing.into_iter().filter(|plan| plan.skills.iter().all(|skill| skill.after.is_none())) {
        let folder = &plan.agent_folder.real;
        crate::common::fs::remove(&folder.join(RECORD))?;
        let _ = fs::remove_dir(folder).and_then(|()| fs::remove_dir(staging_place(plan)));
    }
    Ok(())
}

/// Some agents load even dot folders among their skills, so files are staged beside that folder.
fn staging_place(plan: &FolderPlan) -> &Path {
    plan.agent_folder.real.parent().unwrap_or(&plan.agent_folder.real)
}

fn fill(plan: &FolderPlan, digests: &DigestCache) -> Result<()> {
    let (folder, beside) = (&plan.agent_folder.real, staging_place(plan));
    let (record, pending) = (folder.join(RECORD), folder.join(PENDING));
    if plan.is_unsettled {
        plan.write_record(&record, |skill| &skill.before)?;
    }
    plan.write_record(&pending, |skill| &skill.after)?;
    let staging =
        tempfile::Builder::new().prefix(TEMP_PREFIX).tempdir_in(beside).doing("write in", beside)?;
    // Removals come first, for file systems on which an old name and a new one are the same.
    plan.skills.iter().try_for_each(|skill| remove(skill, &folder.join(&*skill.name)))?;
    let work = plan.skills.iter().filter(|skill| !skill.writes.is_empty()).collect();
    let write = |skill: &SkillPlan| {
        write(skill, &staging.path().join(&*skill.name), &folder.join(&*skill.name), digests)
    };
    parallel::map(work, write).into_iter().collect::<Result<()>>()?;
    drop(staging);
    fs::rename(&pending, &record).doing("write", &record)
}

/// Fails if the file `path` of a copy, which is at `place`, is not the one that the plan was made for.
fn verify(skill: &SkillPlan, path: &RelPath, place: &Path) -> Result<()> {
    let Some(now) = fs::symlink_metadata(place).ok().filter(|metadata| !metadata.is_dir()) else {
        return Ok(());
    };
    if skill.stamps.get(path) == Some(&digest::stamp(place, &now)) {
        return Ok(());
    }
    Err(Error::content(format!("{} was edited while navyk was at work, and is kept", place.display()))
        .hint("run `navyk sync`, which shows the edit and finishes the other copies"))
}

/// Removes files, and the folders that this empties.
fn remove(skill: &SkillPlan, folder: &Path) -> Result<()> {
    for path in &skill.removals {
        verify(skill, path, &path.under(folder))?;
        crate::common::fs::remove(&path.under(folder))?;
    }
    // An interrupted sync may have removed a file and not yet its folders.
    let is_gone = |path: &&_| skill.after.as_ref().is_none_or(|after| !after.files.contains_key(*path));
    let recorded = skill.before.iter().flat_map(|before| before.files.keys());
    for path in recorded.filter(is_gone).chain(&skill.removals) {
        let place = path.under(folder);
        let parents: Vec<&Path> =
            place.ancestors().skip(1).take_while(|parent| parent.starts_with(folder)).collect();
        if !parents.iter().any(|parent| parent.is_symlink()) {
            parents.iter().for_each(|parent| drop(fs::remove_dir(parent)));
        }
    }
    Ok(())
}

/// A new skill appears whole, in one step. In one that is there, each file is replaced in one step.
fn write(skill: &SkillPlan, staging: &Path, folder: &Path, digests: &DigestCache) -> Result<()> {
    for file in skill.writes.iter().filter_map(|path| skill.copy.as_ref()?.file(path)) {
        let (staged, place) = (file.entry.path.under(staging), file.entry.path.under(folder));
        let mut metadata = stage(file, &staged).doing("write", &place)?;
        if !skill.is_new {
            fs::create_dir_all(place.parent().unwrap_or(folder)).doing("write", &place)?;
            verify(skill, &file.entry.path, &place)?;
            metadata = fs::rename(&staged, &place)
                .and_then(|()| fs::symlink_metadata(&place))
                .doing("write", &place)?;
        }
        digests.note(&place, &metadata, file.entry.digest);
    }
    if skill.is_new { fs::rename(staging, folder).doing("write", folder) } else { Ok(()) }
}

fn stage(file: &CopyFile, path: &Path) -> io::Result<Metadata> {
    let mut staged = crate::common::fs::create_with_parents(path, file.entry.executable)?;
    match &file.content {
        FileContent::Made(bytes) => staged.write_all(bytes)?,
        FileContent::File(source) => drop(io::copy(&mut File::open(source.path())?, &mut staged)?),
    }
    staged.metadata()
}
