//! What agents read in a project that navyk has not written, and copies that are no longer as it wrote them.

use std::collections::BTreeSet;

use crate::common::{Digest, RelPath, Result, SkillName, fs};
use crate::config::{OwnershipRecord, RECORD};
use crate::format::skill::discover::{self, FileTree};
use crate::project::Project;

/// The skills in any known agent's folder that are neither navyk's copies nor the project's own skills.
pub fn unmanaged_skills(project: &Project) -> Result<Vec<RelPath>> {
    let (disk, mut seen, mut found) = (&project.disk, BTreeSet::new(), vec![]);
    let own: Vec<_> =
        project.skill_places().iter().filter_map(|place| disk.root.resolve(place).ok()).collect();
    for label in project.layout().all_agent_folders() {
        let folder = RelPath::fixed(label);
        let real = disk.root.resolve(&folder)?;
        if !real.is_dir() || !seen.insert(real.clone()) {
            continue;
        }
        let record = OwnershipRecord::load(&real.join(RECORD))?.unwrap_or_default();
        for entry in fs::entries(&real)? {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_copy = SkillName::new(&name).is_ok_and(|name| record.skills.contains_key(&name));
            let is_own = || {
                dunce::canonicalize(entry.path())
                    .is_ok_and(|real| own.iter().any(|place| real.starts_with(place)))
            };
            let path = folder.unchecked_child(&name);
            if is_copy || is_own() {
                continue;
            } else if disk.has_skill_md(&path) {
                found.push(path);
            } else if entry.path().is_dir() {
                found.extend(discover::discover(&**disk, &path).skills.into_iter().map(|skill| skill.path));
            }
        }
    }
    found.sort();
    Ok(found)
}

/// The skills of which a copy has a file that differs from its record.
pub fn edited_copies(project: &Project) -> Result<BTreeSet<SkillName>> {
    let mut edited = BTreeSet::new();
    for label in project.layout().all_copies() {
        let Ok(folder) = project.disk.root.resolve(&RelPath::fixed(label)) else { continue };
        for (name, skill) in OwnershipRecord::load(&folder.join(RECORD))?.unwrap_or_default().skills {
            let is_edited = |(path, digest): (&RelPath, &Digest)| {
                let place = path.under(&folder.join(&*name));
                place.is_file() && Digest::of_each_spelling_of(&place).is_ok_and(|all| !all.contains(digest))
            };
            if skill.files.iter().any(is_edited) {
                edited.insert(name);
            }
        }
    }
    Ok(edited)
}
