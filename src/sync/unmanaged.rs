//! What agents read in a project that navyk has not written, and copies that are no longer as it wrote them.

use std::collections::BTreeSet;
use std::path::Path;

use crate::common::{Digest, RelPath, Result, SkillName, fs, limits};
use crate::config::{FOLDER, OwnershipRecord, RECORD};
use crate::format::SKILL_MD;
use crate::format::skill::front_matter;
use crate::project::Project;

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
    for label in project.agent_folder_labels() {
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
                let may_be_skill = place.is_dir() || (depth == 0 && is_lone_skill(&place));
                if is_copy || is_shipped_by_agent(project, &name) || !may_be_skill || is_managed(&place)? {
                    continue;
                } else if place.is_symlink()
                    || place.is_file()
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

/// Some agents load a Markdown file that lies directly in their folder.
fn is_lone_skill(file: &Path) -> bool {
    let text = || fs::read_source(file, String::new()).ok().flatten();
    file.extension().is_some_and(|end| end == "md")
        && text().is_some_and(|file| front_matter::opening(&file.text).is_some())
}

/// The skills in agents' folders further down, which some agents load while they work there. Those of nested projects
/// are theirs to check.
fn in_subfolders(project: &Project) -> Result<Vec<String>> {
    let (labels, mut found) = (project.agent_folder_labels(), vec![]);
    for file in project.disk.checkout.files_matching(&format!("**/{SKILL_MD}"))? {
        let owner = |folder: RelPath| {
            labels.iter().find_map(|label| RelPath::parse(folder.strip_suffix(&format!("/{label}"))?).ok())
        };
        let is_elsewhere = |above: RelPath| {
            labels.contains(&*above) || *above == *FOLDER || above.under(project.root()).join(FOLDER).is_dir()
        };
        if file.ancestors().filter_map(owner).last().is_some_and(|owner| !owner.ancestors().any(is_elsewhere))
        {
            found.push(file.parent().to_string());
        }
    }
    Ok(found)
}

/// Those that a clone has too, wherever in the project they lie.
pub fn shared_unmanaged_skills(project: &Project) -> Result<Vec<String>> {
    let (mut shared, is_personal) = (vec![], super::is_personal(project)?);
    for skill in [unmanaged_skills(project)?, in_subfolders(project)?].concat() {
        let main = RelPath::parse(&skill)
            .map(|path| if path.under(project.root()).is_file() { path } else { path.join(SKILL_MD) });
        if is_personal || !main.map_or(Ok(false), |main| project.disk.is_ignored(&main))? {
            shared.push(skill);
        }
    }
    Ok(shared)
}

/// The skills of which a copy has a file that differs from its record.
pub fn edited_copies(project: &Project) -> Result<BTreeSet<SkillName>> {
    let mut edited = BTreeSet::new();
    for label in project.agent_folder_labels() {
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
