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
use crate::common::{Digest, Error, IoContext, RelPath, Result, SkillName, fs};
use crate::config::record::RecordedSkill;
use crate::config::{OwnershipRecord, RECORD};
use crate::project::Project;
use crate::sync::AgentFolder;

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

/// Where each installed copy of some skills goes.
pub struct Handover<'a> {
    skills: &'a [PlannedSkill],
    /// The copies that navyk goes on to write where they lie, by the real place of their folder.
    staying: BTreeMap<PathBuf, Vec<(&'a SkillName, &'a InstalledCopy)>>,
    /// The copies that are removed, since navyk writes none where they lie.
    pub leaving: Vec<&'a InstalledCopy>,
}

impl<'a> Handover<'a> {
    /// `filled` are the agents' folders of `future`.
    pub fn plan(future: &Project, filled: &[String], skills: &'a [PlannedSkill]) -> Result<Self> {
        let folders = AgentFolder::all(&future.disk, filled)?.into_iter();
        let filled: Vec<PathBuf> =
            folders.filter(|folder| folder.is_wanted).map(|folder| folder.real).collect();
        let mut plan = Self { skills, staying: BTreeMap::new(), leaving: vec![] };
        for PlannedSkill { name, installed, .. } in skills {
            for copy in installed.copies.iter().skip(usize::from(installed.linked_source.is_some())) {
                match filled.iter().find(|folder| folder.join(&**name) == copy.real) {
                    Some(folder) => plan.staying.entry(folder.clone()).or_default().push((name, copy)),
                    None => plan.leaving.push(copy),
                }
            }
        }
        Ok(plan)
    }

    /// `future` has the settings as they have been saved.
    pub fn carry_out(self, future: &Project) -> Result<()> {
        let staging = temporary(future)?;
        for skill in self.skills.iter().filter(|skill| matches!(skill.adoption, Adoption::Local(_))) {
            let (staged, folder) =
                (staging.path().join(&*skill.name), future.disk.root.resolve(&future.layout().skills)?);
            write_files(&skill.installed, &staged)?;
            let put = || std::fs::rename(&staged, folder.join(&*skill.name));
            std::fs::create_dir_all(&folder).and_then(|()| put()).doing("write in", &folder)?;
        }
        for link in self.skills.iter().flat_map(|skill| &skill.installed.links) {
            fs::remove(link).or_else(|error| std::fs::remove_dir(link).map_err(|_| error))?;
        }
        for (folder, copies) in self.staying {
            let mut record = OwnershipRecord::load(&folder.join(RECORD))?.unwrap_or_default();
            record.skills.extend(copies.into_iter().map(|(name, copy)| (name.clone(), recorded(copy))));
            fs::write_atomic_with(&folder.join(RECORD), |file| OwnershipRecord::write(&record.skills, file))?;
        }
        for (at, copy) in self.leaving.into_iter().enumerate() {
            remove(future, copy, &staging.path().join(format!("{}{at}", fs::TEMP_PREFIX)))?;
        }
        Ok(())
    }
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
