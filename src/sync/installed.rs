//! Which skills the agents' folders have now, whatever the next sync would bring.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::common::fs;
use crate::config::{OwnershipRecord, RECORD};
use crate::resolve::{ResolvedSkill, Resolver};

#[derive(Default)]
pub struct Installed {
    folders: Vec<PathBuf>,
    /// The copies that are both recorded and there.
    copies: HashSet<OsString>,
}

impl Installed {
    /// A folder or a record that cannot be read has nothing. `sync` says why.
    pub fn of(resolver: &Resolver) -> Self {
        let (labels, disk) = (resolver.agent_folders(), &resolver.project.disk);
        let folders: Vec<PathBuf> = labels.iter().filter_map(|label| disk.agent_folder(label).ok()).collect();
        let mut copies = HashSet::new();
        for folder in &folders {
            let Ok(Some(record)) = OwnershipRecord::load(&folder.join(RECORD)) else { continue };
            let recorded: HashSet<OsString> = record.skills.keys().map(|name| (**name).into()).collect();
            let there = fs::entries(folder).into_iter().flatten().map(|entry| entry.file_name());
            copies.extend(there.filter(|name| recorded.contains(name)));
        }
        Self { folders, copies }
    }

    /// A local skill needs no copy where agents read its own folder.
    pub fn has(&self, resolved: &ResolvedSkill) -> bool {
        let name = &*resolved.skill.name;
        let is_source = |folder: &PathBuf| {
            dunce::canonicalize(folder.join(name)).is_ok_and(|real| Some(&*real) == resolved.folder())
        };
        self.copies.contains(&OsString::from(name)) || self.folders.iter().any(is_source)
    }
}
