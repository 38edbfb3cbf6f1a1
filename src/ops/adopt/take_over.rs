//! Hands the installed files over to navyk, once the settings hold all that is in them.
//!
//! Each step is atomic, and leaves a state from which `adopt` goes on. A copy that stays where it is only enters its
//! folder's record, as it was read. The sync that follows then rewrites it, and still spares any later edit.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::PlannedSkill;
use super::decide::Adoption;
use super::installed::{InstalledCopy, InstalledSkill};
use crate::common::{Digest, Error, IoContext, RelPath, Result, fs};
use crate::config::record::RecordedSkill;
use crate::config::{OwnershipRecord, RECORD};
use crate::project::Project;
use crate::resolve::Resolver;

/// Writes the files of a local skill into the new `folder`.
pub fn write_files(skill: &InstalledSkill, folder: &Path) -> Result<()> {
    for (path, file) in skill.copies.iter().take(1).flat_map(InstalledCopy::shared_files) {
        let place = path.under(folder);
        let write = || {
            let mut new = fs::create_with_parents(&place, file.executable)?;
            new.write_all(&file.bytes).and_then(|()| new.sync_data())
        };
        write().doing("write", &place)?;
    }
    Ok(())
}

/// A folder that the next command removes, should this one be killed.
fn temporary(project: &Project) -> Result<TempDir> {
    let folder = project.disk.root.resolve(&project.layout().folder)?;
    let create = || tempfile::Builder::new().prefix(fs::TEMP_PREFIX).tempdir_in(&folder);
    std::fs::create_dir_all(&folder).and_then(|()| create()).doing("write in", &folder)
}

/// `future` has the settings as they have been saved.
pub fn take_over(future: &Project, skills: &[PlannedSkill]) -> Result<()> {
    let staging = temporary(future)?;
    for skill in skills.iter().filter(|skill| matches!(skill.adoption, Adoption::Local(_))) {
        let (staged, folder) =
            (staging.path().join(&*skill.name), future.disk.root.resolve(&future.layout().skills)?);
        write_files(&skill.installed, &staged)?;
        let put = || std::fs::rename(&staged, folder.join(&*skill.name));
        std::fs::create_dir_all(&folder).and_then(|()| put()).doing("write in", &folder)?;
    }
    let filled = filled_folders(future)?;
    let (mut staying, mut leaving) = (BTreeMap::<&PathBuf, Vec<_>>::new(), vec![]);
    for skill in skills {
        skill.installed.links.iter().try_for_each(|link| {
            fs::remove(link).or_else(|error| std::fs::remove_dir(link).map_err(|_| error))
        })?;
        for (copy, folder) in places(skill, &filled) {
            match folder {
                Some(folder) => staying.entry(folder).or_default().push((skill.name.clone(), recorded(copy))),
                None => leaving.push(copy),
            }
        }
    }
    for (folder, copies) in staying {
        let mut record = OwnershipRecord::load(&folder.join(RECORD))?.unwrap_or_default();
        record.skills.extend(copies);
        let mut bytes = vec![];
        OwnershipRecord::write(&record.skills, &mut bytes).doing("write in", folder)?;
        fs::write_atomic(&folder.join(RECORD), &bytes)?;
    }
    for (at, copy) in leaving.into_iter().enumerate() {
        remove(future, copy, &staging.path().join(format!("{}{at}", fs::TEMP_PREFIX)))?;
    }
    Ok(())
}

/// The copies that [`take_over`] removes, since navyk writes none where they lie.
pub fn leaving(future: &Project, skills: &[PlannedSkill]) -> Result<Vec<String>> {
    let filled = filled_folders(future)?;
    let copies = skills.iter().flat_map(|skill| places(skill, &filled));
    Ok(copies.filter(|(_, folder)| folder.is_none()).map(|(copy, _)| copy.shown.clone()).collect())
}

fn filled_folders(future: &Project) -> Result<Vec<PathBuf>> {
    Resolver::new(future)?.agent_folders().iter().map(|label| future.disk.agent_folder(label)).collect()
}

/// Each copy of `skill`, with the one of the `filled` folders in which it can stay.
fn places<'a>(
    skill: &'a PlannedSkill,
    filled: &'a [PathBuf],
) -> impl Iterator<Item = (&'a InstalledCopy, Option<&'a PathBuf>)> {
    let copies = skill.installed.copies.iter().skip(usize::from(skill.installed.linked_source.is_some()));
    copies.map(|copy| (copy, filled.iter().find(|folder| folder.join(&*skill.name) == copy.real)))
}

fn recorded(copy: &InstalledCopy) -> RecordedSkill {
    let on_disk = |path: &RelPath, real: &Path| {
        path.parent().unchecked_child(&real.file_name().unwrap_or_default().to_string_lossy())
    };
    let files = copy.shared_files().map(|(path, file)| (on_disk(path, &file.real), Digest::of(&file.bytes)));
    RecordedSkill { files: files.collect(), ..RecordedSkill::default() }
}

/// Removes a copy that lies where navyk writes none, by way of `trash` if nothing of it has to stay.
fn remove(project: &Project, copy: &InstalledCopy, trash: &Path) -> Result<()> {
    let now = InstalledCopy::read(project, copy.shown.clone(), copy.real.clone())?;
    let contents = |copy: &InstalledCopy| -> Vec<_> {
        copy.files
            .iter()
            .map(|(path, file)| (path.clone(), Digest::of(&file.bytes), file.executable))
            .collect()
    };
    if contents(&now) != contents(copy) || now.has_leftovers != copy.has_leftovers {
        let message = format!("{} was edited while navyk was at work, and is kept", copy.shown);
        return Err(Error::content(message).hint("run `navyk adopt` again"));
    }
    let is_all_kept = !copy.has_leftovers && copy.files.values().all(|file| !file.is_private);
    if !is_all_kept || std::fs::rename(&copy.real, trash).is_err() {
        // While the main file is there, the next `adopt` finds the rest.
        let mut files: Vec<_> = copy.shared_files().collect();
        files.sort_by_key(|(path, _)| ***path == *crate::format::SKILL_MD);
        for (_, file) in files {
            fs::remove(&file.real)?;
            let folders = file.real.ancestors().skip(1).take_while(|folder| folder.starts_with(&copy.real));
            folders.for_each(|folder| drop(std::fs::remove_dir(folder)));
        }
    }
    let _ = std::fs::remove_dir(copy.real.parent().unwrap_or(&copy.real));
    Ok(())
}
