//! Which skills the agents' folders have now, whatever the next sync would bring.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::PathBuf;

use crate::common::SkillName;
use crate::config::{OwnershipRecord, RECORD};
use crate::resolve::{ResolvedSkill, Resolver};

#[derive(Default)]
pub struct Installed {
    /// Each real folder with the names in its record, which is read when a skill is found there.
    folders: Vec<(PathBuf, OnceCell<HashSet<SkillName>>)>,
}

impl Installed {
    /// A folder or a record that cannot be read has nothing. `sync` says why.
    pub fn of(resolver: &Resolver) -> Self {
        let (labels, disk) = (resolver.agent_folders(), &resolver.project.disk);
        let folders = labels.iter().filter_map(|label| disk.agent_folder(label).ok());
        Self { folders: folders.map(|folder| (folder, OnceCell::new())).collect() }
    }

    /// A local skill needs no copy where agents read its own folder.
    pub fn has(&self, resolved: &ResolvedSkill) -> bool {
        let name = &resolved.skill.name;
        self.folders.iter().any(|(folder, recorded)| {
            let place = folder.join(&**name);
            let read = || OwnershipRecord::names(&folder.join(RECORD)).into_iter().collect();
            place.exists()
                && (recorded.get_or_init(read).contains(name)
                    || dunce::canonicalize(&place).is_ok_and(|real| Some(&*real) == resolved.folder()))
        })
    }
}
