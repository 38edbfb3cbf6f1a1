//! Lets a command take the path of a skill in place of its name.

use std::path::Path;
use std::sync::Arc;

use crate::common::{Error, Result, RootFolder, fs, windows};
use crate::config::ProjectLayout;
use crate::format::skill::parse_skill_path;
use crate::project::Project;
use crate::resolve::Resolver;
use crate::source::LocalSource;
use crate::source::local::IgnoredSkillPolicy;

/// The project and the name to use for what the user has `typed` in the folder `start`. If that is a path, the skill
/// there has its name for this command.
pub fn pointed_at(project: Project, start: &Path, typed: &str) -> Result<(Project, String)> {
    let place = fs::from(start, typed.as_ref());
    // `/name` is a way to call a skill, and a `~name` line may have paths among its values.
    let has_folder =
        typed.trim_start_matches('/').contains(std::path::is_separator) || [".", ".."].contains(&typed);
    let real = match RootFolder::new(&place) {
        Ok(real) if has_folder => real,
        Err(cause) if has_folder && typed.starts_with('.') => {
            return Err(Error::usage(format!("cannot read {typed}: {cause}")));
        }
        _ => return Ok((project, typed.to_owned())),
    };
    let top = real.ancestor(|folder| folder.join(".git").exists());
    let is_ours = real.path().starts_with(project.root())
        && top.as_ref().is_none_or(|top| project.root().starts_with(top.path()));
    // Outside a repository the root is one folder up, so that a skill keeps its neighbours.
    let levels = 1 + usize::from(real.path().is_file());
    let above = || real.ancestor(|folder| Some(folder) == real.path().ancestors().nth(levels));
    let root = if is_ours { project.disk.root.clone() } else { top.or_else(above).unwrap_or(real.clone()) };
    let path = root.relative(real.path()).ok_or_else(|| Error::usage(format!("{typed} is no skill")))?;
    let shown_root = if is_ours { String::new() } else { format!("{}/", windows::with_slashes(root.path())) };
    let disk = LocalSource::new(root, ProjectLayout::of_repository())
        .shown_at(shown_root)
        .with_ignored_skills(IgnoredSkillPolicy::Shown);
    let skill =
        disk.skill_at(&parse_skill_path(&path).map_err(Error::usage)?).map_err(Error::callers_fault)?;
    let name = skill.name.to_string();
    // One of the project's own skills keeps its settings.
    let known = if is_ours { Resolver::new(&project)?.known() } else { Default::default() };
    let is_known =
        known.get(&name).and_then(|found| found.files.local()).is_some_and(|(path, _)| *path == skill.path);
    Ok((if is_known { project } else { project.pointing_at(Arc::new(disk), skill) }, name))
}
