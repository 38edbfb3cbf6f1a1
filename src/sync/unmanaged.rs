//! What agents read in a project that navyk has not written, and copies that are no longer as it wrote them.

use std::collections::BTreeSet;
use std::path::Path;

use crate::common::{Digest, RelPath, Result, SkillName, fs, limits};
use crate::config::{OwnershipRecord, RECORD};
use crate::format::SKILL_MD;
use crate::project::Project;

/// The agents' folders, by the names that messages give them.
fn labels(project: &Project) -> BTreeSet<String> {
    project.layout().all_agent_folders().into_iter().chain(project.settings.navyk.folders.clone()).collect()
}

/// Whether `name` is the folder among a user's skills in which Codex keeps those that come with it.
pub fn is_shipped_by_agent(project: &Project, name: &str) -> bool {
    project.layout().home.is_some() && name == ".system"
}

/// The skills in any agent's folder that are neither navyk's copies nor the project's own skills.
pub fn unmanaged_skills(project: &Project) -> Result<Vec<String>> {
    let (disk, mut seen, mut found) = (&project.disk, BTreeSet::new(), vec![]);
    let own: Vec<_> =
        project.skill_places().iter().filter_map(|place| disk.root.resolve(place).ok()).collect();
    let is_managed = |place: &Path| -> Result<bool> {
        let real = dunce::canonicalize(place).unwrap_or_else(|_| place.to_path_buf());
        let name = real.file_name().and_then(|name| SkillName::new(name.to_str()?).ok());
        let is_recorded =
            |record: OwnershipRecord| name.is_some_and(|name| record.skills.contains_key(&name));
        Ok(own.iter().any(|own| real.starts_with(own))
            || OwnershipRecord::load(&real.with_file_name(RECORD))?.is_some_and(is_recorded))
    };
    for label in labels(project) {
        let Ok(real) = disk.agent_folder(&label) else {
            // An agent follows a link out of the project, and finds what navyk has not written.
            found.push(label);
            continue;
        };
        if !real.is_dir() || !seen.insert(real.clone()) {
            continue;
        }
        let record = OwnershipRecord::load(&real.join(RECORD))?.unwrap_or_default();
        let mut folders = vec![(label, real, 0)];
        while let Some((shown, folder, depth)) = folders.pop() {
            for entry in fs::entries(&folder)? {
                let (name, place) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
                let is_copy =
                    depth == 0 && SkillName::new(&name).is_ok_and(|name| record.skills.contains_key(&name));
                if is_copy || is_shipped_by_agent(project, &name) || !place.is_dir() || is_managed(&place)? {
                    continue;
                } else if place.is_symlink()
                    || [SKILL_MD, "skill.md"].iter().any(|main| place.join(main).exists())
                {
                    found.push(format!("{shown}/{name}"));
                } else if depth < limits::DEPTH {
                    folders.push((format!("{shown}/{name}"), place, depth + 1));
                }
            }
        }
    }
    found.sort();
    Ok(found)
}

/// Those of them that a clone has too.
pub fn shared_unmanaged_skills(project: &Project) -> Result<Vec<String>> {
    let (mut shared, is_personal) = (vec![], super::is_personal(project)?);
    for skill in unmanaged_skills(project)? {
        let main = RelPath::parse(&skill).map(|folder| folder.join(SKILL_MD));
        if is_personal || !main.map_or(Ok(false), |main| project.disk.is_ignored(&main))? {
            shared.push(skill);
        }
    }
    Ok(shared)
}

/// The skills of which a copy has a file that differs from its record.
pub fn edited_copies(project: &Project) -> Result<BTreeSet<SkillName>> {
    let mut edited = BTreeSet::new();
    for label in labels(project) {
        let Ok(folder) = project.disk.agent_folder(&label) else { continue };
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
