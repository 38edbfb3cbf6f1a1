//! Reads the skills in the agents' folders that navyk has not written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::common::{Error, IoContext, RelPath, Result, SkillName, escape, fs, limits};
use crate::config::record::PENDING;
use crate::config::{OwnershipRecord, RECORD};
use crate::format::SKILL_MD;
use crate::format::skill::LOWER_CASE_SKILL_MD;
use crate::git::{self, Checkout};
use crate::project::Project;
use crate::sync::is_shipped_by_agent;

/// What running a skill leaves in its folder. It stays there, unread.
const LEFTOVERS: [&str; 4] = ["node_modules", "__pycache__", ".venv", ".DS_Store"];

/// Everything of one name in the agents' folders.
#[derive(Default)]
pub struct InstalledSkill {
    pub copies: Vec<InstalledCopy>,
    /// The links that lead to its place in another agent's folder.
    pub links: Vec<PathBuf>,
    /// The project's own folder that agents reach it in through a link. It is among `copies`.
    pub linked_source: Option<RelPath>,
    /// The agents' folders that have it.
    pub folders: BTreeSet<String>,
    /// Why it cannot be taken over.
    pub obstacle: Option<Error>,
}

pub struct InstalledCopy {
    /// As messages name it.
    pub shown: String,
    pub real: PathBuf,
    /// Whether git ignores it as a whole.
    pub is_ignored: bool,
    /// The main file is SKILL.md here, however it is spelled.
    pub files: BTreeMap<RelPath, InstalledFile>,
    pub has_leftovers: bool,
}

pub struct InstalledFile {
    pub real: PathBuf,
    pub bytes: Vec<u8>,
    pub executable: bool,
    /// Whether its text has to stay where it is, as that of `.env` does.
    pub is_private: bool,
}

impl InstalledCopy {
    pub fn shared_files(&self) -> impl Iterator<Item = (&RelPath, &InstalledFile)> {
        self.files.iter().filter(|(_, file)| !file.is_private)
    }

    pub fn skill_md(&self) -> &[u8] {
        self.files.get(&RelPath::fixed(SKILL_MD)).map_or(&[], |file| &file.bytes)
    }

    pub fn read(project: &Project, shown: String, real: PathBuf) -> Result<Self> {
        let mut copy = Self { shown, real, is_ignored: false, files: BTreeMap::new(), has_leftovers: false };
        copy.read_files(project)?;
        let main = RelPath::fixed(SKILL_MD);
        if !copy.files.contains_key(&main)
            && let Some(file) = copy.files.remove(&RelPath::fixed(LOWER_CASE_SKILL_MD))
        {
            copy.files.insert(main.clone(), file);
        }
        let checkout = &project.disk.checkout;
        let inside = |file: &InstalledFile| project.disk.root.relative(&file.real).unwrap_or_default();
        let rules = checkout.ignore_rules(&copy.files.values().map(inside).collect::<Vec<_>>())?;
        copy.is_ignored = copy.files.keys().zip(&rules).any(|(path, rule)| *path == main && rule.is_some());
        let is_private = match copy.is_ignored || checkout.top().is_none() {
            true => copy.likely_secrets(project)?,
            false => rules.iter().map(Option::is_some).collect(),
        };
        copy.files.values_mut().zip(is_private).for_each(|(file, is_private)| file.is_private = is_private);
        Ok(copy)
    }

    /// Where the project's rules cannot tell a skill's files from its user's secrets, their names have to, and the
    /// rules of the skill itself and of any repository around it.
    fn likely_secrets(&self, project: &Project) -> Result<Vec<bool>> {
        let paths: Vec<RelPath> = self.files.keys().cloned().collect();
        let mut secrets: Vec<bool> =
            paths.iter().map(|path| path.parts().any(|part| part.starts_with('.'))).collect();
        let mut heed = |checkout: Checkout| -> Result<()> {
            if !checkout.ignores(&RelPath::fixed(SKILL_MD))? {
                let rules = checkout.ignore_rules(&paths)?;
                secrets.iter_mut().zip(rules).for_each(|(is_secret, rule)| *is_secret |= rule.is_some());
            }
            Ok(())
        };
        if !self.is_ignored {
            heed(Checkout::new(&self.real))?;
        }
        if paths.iter().any(|path| path.file_name() == ".gitignore") {
            let scratch = project.fetcher.cache()?.scratch()?;
            git::init_scratch(scratch.path())?;
            heed(Checkout::of_own(&self.real, scratch.path().join(".git")))?;
        }
        Ok(secrets)
    }

    fn read_files(&mut self, project: &Project) -> Result<()> {
        let (mut folders, mut room) = (vec![RelPath::default()], limits::FOLDER_BYTES);
        while let Some(folder) = folders.pop() {
            for entry in fs::entries(&folder.under(&self.real))? {
                let (name, real) = (entry.file_name(), entry.path());
                let refuse = |why: &str| Error::content(format!("{} {why}", self.shown));
                let metadata = entry.metadata().doing("read", &real)?;
                if LEFTOVERS.iter().any(|leftover| name == *leftover) {
                    refuse_committed(project, &real)?;
                    self.has_leftovers = true;
                    continue;
                } else if name == ".git" {
                    return Err(
                        refuse("holds a git repository").hint("move it away, and import it with `navyk add`")
                    );
                }
                let path = name.to_str().and_then(|name| folder.child(name).ok());
                let path =
                    path.ok_or_else(|| refuse("has a file whose name is not portable").hint("rename it"))?;
                if metadata.is_dir() {
                    folders.push(path);
                } else if !metadata.is_file() {
                    return Err(refuse(&format!("has a link or a special file, {path}"))
                        .hint("put a copy in its place"));
                } else if self.files.len() == limits::FOLDER_FILES {
                    return Err(refuse(&format!(
                        "has more than the limit of {} files",
                        limits::FOLDER_FILES
                    )));
                } else if metadata.len() > room as u64 {
                    return Err(refuse(&format!("is {}", limits::over(limits::FOLDER_BYTES))));
                } else {
                    let bytes = fs::read(&real, room).doing("read", &real)?;
                    room -= bytes.len();
                    let executable = fs::is_executable(&metadata) == Some(true);
                    self.files.insert(path, InstalledFile { real, bytes, executable, is_private: false });
                }
            }
        }
        Ok(())
    }
}

/// A committed leftover would be a stranger in a clone's copy, and fail its gate.
fn refuse_committed(project: &Project, leftover: &Path) -> Result<()> {
    match project.disk.root.relative(leftover) {
        Some(path) if !project.disk.checkout.tracked_in(&path)?.is_empty() => {
            Err(Error::content(format!("{path} is committed, and is no part of a skill"))
                .hint(format!("run `git rm -r --cached {}`, and ignore it", escape::shell_word(&path))))
        }
        _ => Ok(()),
    }
}

fn is_skill(folder: &Path) -> bool {
    [SKILL_MD, LOWER_CASE_SKILL_MD].iter().any(|main| folder.join(main).exists())
}

struct Survey<'a> {
    project: &'a Project,
    /// The names of each agent's folder, by its real place.
    folders: BTreeMap<PathBuf, Vec<String>>,
    /// The real places of the project's own skills.
    own: Vec<PathBuf>,
}

/// `named` are the folders that the project or a base adds to those of the known agents.
pub fn find(project: &Project, named: &[String]) -> Result<BTreeMap<SkillName, InstalledSkill>> {
    let own =
        project.skill_places().iter().filter_map(|place| project.disk.root.resolve(place).ok()).collect();
    let mut survey = Survey { project, folders: BTreeMap::new(), own };
    for label in project.layout().all_agent_folders().into_iter().chain(named.iter().cloned()) {
        match project.disk.agent_folder(&label) {
            Ok(real) => survey.folders.entry(real).or_default().push(label),
            Err(error) => {
                project.options.listener.note(&format!("{label} is passed over: {}", error.message))
            }
        }
    }
    let mut found = BTreeMap::<SkillName, InstalledSkill>::new();
    for (folder, labels) in survey.folders.iter().filter(|(folder, _)| folder.is_dir()) {
        for (name, shown, place) in survey.entries(folder, &labels[0])? {
            let skill = found.entry(name).or_default();
            skill.folders.extend(labels.iter().cloned());
            if let Err(obstacle) =
                survey.refuse_sources(folder, labels).and_then(|()| survey.add(skill, shown, place))
            {
                skill.obstacle = Some(obstacle);
            }
        }
    }
    found.values_mut().for_each(InstalledSkill::share_secrets);
    Ok(found)
}

impl InstalledSkill {
    /// In a copy that git ignores as a whole, a file is as private as it is in any other copy.
    fn share_secrets(&mut self) {
        let files = self.copies.iter().flat_map(|copy| &copy.files);
        let secrets: Vec<RelPath> =
            files.filter(|(_, file)| file.is_private).map(|(path, _)| path.clone()).collect();
        for copy in self.copies.iter_mut().filter(|copy| copy.is_ignored) {
            copy.files.iter_mut().for_each(|(path, file)| file.is_private |= secrets.contains(path));
        }
    }
}

impl Survey<'_> {
    fn is_own(&self, real: &Path) -> bool {
        self.own.iter().any(|own| real.starts_with(own))
    }

    /// A folder of the project that agents are only linked to holds people's sources, which must not become copies.
    fn refuse_sources(&self, folder: &Path, labels: &[String]) -> Result<()> {
        let inside = self.project.disk.root.relative(folder).filter(|_| self.project.layout().home.is_none());
        match inside
            .filter(|inside| labels.iter().all(|label| **label != **inside) && !folder.join(RECORD).exists())
        {
            Some(inside) => Err(Error::content(format!("{} is a link to the project's {inside}", labels[0]))
                .hint(format!("make it a folder that has a link to each skill in {inside}"))),
            None => Ok(()),
        }
    }

    /// The skills in `folder` and its groups that no record lists, and the links that may be skills.
    fn entries(&self, folder: &Path, label: &str) -> Result<Vec<(SkillName, String, PathBuf)>> {
        let records =
            [OwnershipRecord::load(&folder.join(RECORD))?, OwnershipRecord::load(&folder.join(PENDING))?];
        let (mut found, mut groups) = (vec![], vec![(label.to_owned(), folder.to_path_buf(), 0)]);
        while let Some((shown, group, depth)) = groups.pop() {
            for entry in fs::entries(&group)? {
                let Some(name) = entry.file_name().to_str().and_then(|name| SkillName::new(name).ok()) else {
                    continue;
                };
                let (shown, place) = (format!("{shown}/{name}"), entry.path());
                let is_copy =
                    depth == 0 && records.iter().flatten().any(|record| record.skills.contains_key(&name));
                if is_copy
                    || fs::is_temporary(&name)
                    || is_shipped_by_agent(self.project, &name)
                    || self.is_own(&place)
                {
                    continue;
                } else if is_skill(&place) || (place.is_symlink() && !place.is_file()) {
                    found.push((name, shown, place));
                } else if place.is_dir() && depth < limits::DEPTH {
                    groups.push((shown, place, depth + 1));
                }
            }
        }
        found.sort();
        Ok(found)
    }

    fn add(&self, skill: &mut InstalledSkill, shown: String, place: PathBuf) -> Result<()> {
        if !place.is_symlink() {
            skill.copies.push(InstalledCopy::read(self.project, shown, place)?);
            return Ok(());
        }
        let refuse = |why: &str| {
            Error::content(format!("{shown} is a link {why}"))
                .hint("put a copy of the skill in its place, or remove it")
        };
        let disk = &self.project.disk;
        let target = disk.root.follow(&place).map_err(|_| refuse("that leads out of the project"))?;
        let is_namesake = target.file_name() == place.file_name();
        if self.is_own(&target) {
            return Ok(());
        } else if is_namesake && self.folders.keys().any(|folder| target.starts_with(folder)) {
            skill.links.push(place);
            return Ok(());
        } else if !is_namesake || !is_skill(&target) {
            return Err(refuse("that leads to no skill of its name"));
        }
        let source = disk.root.relative(&target).ok_or_else(|| refuse("to a folder elsewhere"))?;
        if skill.linked_source.as_ref().is_some_and(|known| *known != source) {
            return Err(refuse("to another skill than the one of that name in another agent's folder"));
        } else if skill.linked_source.is_none() {
            skill.copies.insert(0, InstalledCopy::read(self.project, source.to_string(), target)?);
            skill.linked_source = Some(source);
        }
        Ok(())
    }
}
