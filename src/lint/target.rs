//! What the paths given to `lint` stand for.

use std::path::{Path, PathBuf};

use super::check_unread;
use crate::common::{Diagnostic, Error, Location, RelPath, Result, RootFolder, Rule, parallel};
use crate::common::{Options, Scope};
use crate::config::{AiFile, FOLDER, NavykFile, ProjectLayout};
use crate::format::skill::{discover, parse_skill_path};
use crate::format::{FileTree, SkillPath};
use crate::project::Project;
use crate::resolve::precedence::{self, Precedence, Rank};
use crate::source::LocalSource;
use crate::source::local::IgnoredSkillPolicy;

pub enum LintTarget {
    Project(Project),
    /// One ai.yaml or navyk.yaml, wherever it lies, checked as if it were the project's.
    Settings(Project, RelPath),
    /// A skill, or a folder to search for skills.
    Skills(RootFolder, RelPath),
}

impl LintTarget {
    pub fn all(project: &Project, paths: &[PathBuf]) -> Result<Vec<Self>> {
        if paths.is_empty() {
            Ok(vec![Self::Project(project.clone())])
        } else {
            paths.iter().map(|path| Self::at(project, path)).collect()
        }
    }

    fn at(project: &Project, path: &Path) -> Result<Self> {
        let real = RootFolder::new(path)
            .map_err(|cause| Error::usage(format!("cannot read {}: {cause}", path.display())))?;
        let name = real.path().file_name().unwrap_or_default().to_string_lossy();
        let in_settings =
            real.path().parent().is_some_and(|parent| parent.ends_with(FOLDER)) && real.path().is_file();
        let levels = usize::from(real.path().is_file()) + usize::from(name == FOLDER || in_settings);
        let start = real.path().ancestors().nth(levels).unwrap_or(real.path());
        let owner = Project::open(start, Options { scope: Scope::Repository, ..project.options.clone() })?;
        if name == FOLDER || name == "ai.lock" {
            return Ok(Self::Project(owner));
        }
        let inside = |root: &RootFolder| {
            root.relative(real.path()).ok_or_else(|| Error::usage(format!("cannot check {}", path.display())))
        };
        if in_settings || ["ai.yaml", "ai.yml", "navyk.yaml", "navyk.yml"].contains(&&*name) {
            return Ok(Self::Settings(owner.clone(), inside(&owner.disk.root)?));
        }
        if real.path().join(FOLDER).is_dir() && !real.path().join(crate::format::skill::SKILL_MD).exists() {
            return Ok(Self::Project(owner));
        }
        // Outside a repository the root is one folder up, so that a skill keeps its name and its neighbours.
        let above = || {
            real.ancestor(|folder| start.parent().is_none_or(|parent| folder == parent))
                .unwrap_or(real.clone())
        };
        let is_in_project = project.disk.root.relative(start).is_some_and(|path| !path.is_root());
        let is_owned = owner.root().join(".git").exists() || owner.root() != start;
        let root = match (is_owned, is_in_project) {
            (true, _) => owner.disk.root.clone(),
            (_, true) => project.disk.root.clone(),
            _ => above(),
        };
        let path = parse_skill_path(&inside(&root)?).map_err(Error::usage)?;
        Ok(Self::Skills(root, path))
    }

    pub fn root(&self) -> &RootFolder {
        match self {
            Self::Project(project) | Self::Settings(project, _) => &project.disk.root,
            Self::Skills(root, _) => root,
        }
    }

    /// Takes in what has been written since its project was opened.
    pub fn reread(&mut self) {
        if let Self::Project(project) | Self::Settings(project, _) = self {
            *project = project.reread();
        }
    }

    /// Returns the problems, and the number of skills.
    pub fn check(&self) -> Result<(Vec<Diagnostic>, usize)> {
        let root = self.root();

        match self {
            Self::Project(project) => super::project::check(project),
            Self::Settings(project, path) => {
                let (mut settings, start) = (project.settings.clone(), root.path());
                match project.disk.load(path) {
                    Ok(Some(file)) if path.file_name().starts_with("navyk") => {
                        settings.navyk = NavykFile::read(&file, start)
                    }
                    Ok(Some(file)) => settings.ai = AiFile::read(&file, start),
                    Ok(None) => {}
                    Err(found) => return Ok((vec![found], 0)),
                }
                let (mut found, _) = super::project::check(&project.with_settings(settings))?;
                found.retain(|found| found.location.file.path == **path);
                Ok((found, 0))
            }
            Self::Skills(root, path) => {
                let disk = LocalSource::new(root.clone(), ProjectLayout::of_repository());
                check_skills(&disk.with_ignored_skills(IgnoredSkillPolicy::Shown), path)
            }
        }
    }
}

fn check_skills(disk: &LocalSource, path: &RelPath) -> Result<(Vec<Diagnostic>, usize)> {
    let is_one = disk.has_skill_md(path) || path.under(disk.root.path()).is_file();
    let mut search = if is_one && !path.is_root() {
        discover::Discovery::default()
    } else {
        discover::discover_at(disk, path)
    };
    if is_one {
        search.skills.insert(0, disk.skill_at(path).map_err(Error::callers_fault)?);
    }
    if search.skills.is_empty() && search.strays.is_empty() && search.failures.is_empty() {
        return Err(Error::usage(format!("there is no skill in {}", path.under(disk.root.path()).display())));
    }
    let mut found: Vec<Diagnostic> =
        search.failures.into_iter().map(|(path, error)| Location::path(&*path).blame(error)).collect();
    found.extend(search.strays.iter().map(|stray| super::project::stray(disk, stray)));
    found.extend(discover::by_name(search.skills.clone()).flat_map(namesakes));
    let count = search.skills.len();
    found.extend(parallel::map(search.skills, |skill| check_unread(disk, &skill)).into_iter().flatten());
    Ok((found, count))
}

fn namesakes(group: Vec<SkillPath>) -> Vec<Diagnostic> {
    let Some(Precedence { winner, tied, hidden }) = precedence::decide(group, Rank::of_path) else {
        return vec![];
    };
    let (name, mut found) = (&winner.name, vec![]);
    for (at, other) in tied.iter().chain(&hidden).enumerate() {
        let (rule, message) = if at < tied.len() || other.name != *name {
            (
                Rule::DuplicateName,
                format!("two skills are called `{name}`: {} and {}", winner.path, other.path),
            )
        } else {
            (Rule::Shadowed, format!("`{name}` is {}, which hides {}", winner.path, other.path))
        };
        found.push(Location::path(&*other.file()).report(rule, message).help("rename one of them"));
    }
    found
}
