//! Whether exported files are executable as their sources are. People without navyk get them just as they are committed.

use std::path::Path;
use std::sync::Arc;

use crate::common::{Result, fs, text};
use crate::project::Project;
use crate::source::FileContent;
use crate::sync::{AgentFolder, CopyConflict, SkillCopy};

/// The files in `folder`, which is in `host`, that have another mode than their sources in `project`.
pub fn differences(
    project: &Project,
    host: &Project,
    folder: &AgentFolder,
    copies: &[Arc<SkillCopy>],
) -> Result<Vec<CopyConflict>> {
    let mut found = vec![];
    for copy in copies {
        for file in &copy.files {
            // What navyk makes is Markdown or YAML.
            let FileContent::File(source) = &file.content else { continue };
            let path = folder.path_of(&copy.name, &file.entry.path);
            let modes =
                is_executable(project, &source.path())?.zip(is_executable(host, &path.under(host.root()))?);
            let (how, flag) = match modes {
                Some((true, false)) => ("is not executable, and its source is", "+x"),
                Some((false, true)) => ("is executable, and its source is not", "-x"),
                _ => continue,
            };
            found.push(CopyConflict {
                name: copy.name.clone(),
                path: path.to_string(),
                message: format!("{path} {how}"),
                diff: None,
                help: format!(
                    "export again; where git ignores modes on disk, `git add --chmod={flag}` that file"
                ),
            });
        }
    }
    Ok(found)
}

/// Whether git would commit the file at `place` as executable. `None` if it is not there, or nothing tells.
fn is_executable(owner: &Project, place: &Path) -> Result<Option<bool>> {
    let (checkout, Ok(metadata)) = (&owner.disk.checkout, place.metadata()) else { return Ok(None) };
    let setting = checkout.config()?.iter().rfind(|setting| setting.key == "core.filemode");
    if setting.and_then(|setting| text::boolean(&setting.value)) != Some(false) {
        return Ok(fs::is_executable(&metadata));
    }
    let Some(path) = owner.disk.root.relative(place) else { return Ok(None) };
    Ok(Some(checkout.tracked_in(&path)?.first().is_some_and(|file| file.executable)))
}
