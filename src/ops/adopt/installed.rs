//! Reads the skills in the agents' folders that navyk has not written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::common::{Error, IoContext, RelPath, Result, SkillName, fs, limits};
use crate::config::record::PENDING;
use crate::config::{OwnershipRecord, RECORD};
use crate::format::SKILL_MD;
use crate::format::skill::LOWER_CASE_SKILL_MD;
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

#[derive(PartialEq)]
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

#[derive(PartialEq)]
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
        copy.read_files()?;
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
        // Where git cannot tell a skill's files from its user's secrets, their names have to.
        let goes_by_name = copy.is_ignored || checkout.top().is_none();
        for ((path, file), rule) in copy.files.iter_mut().zip(rules) {
            file.is_private =
                if goes_by_name { path.parts().any(|part| part.starts_with('.')) } else { rule.is_some() };
        }
        Ok(copy)
    }

    fn read_files(&mut self) -> Result<()> {
        let (mut folders, mut room) = (vec![RelPath::default()], limits::FOLDER_BYTES);
        while let Some(folder) = folders.pop() {
            for entry in fs::entries(&folder.under(&self.real))? {
                let (name, real) = (entry.file_name(), entry.path());
                let refuse = |why: &str| Error::content(format!("{} {why}", self.shown));
                let metadata = entry.metadata().doing("read", &real)?;
                if LEFTOVERS.iter().any(|leftover| name == *leftover) {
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

pub fn find(project: &Project) -> Result<BTreeMap<SkillName, InstalledSkill>> {
    let own =
        project.skill_places().iter().filter_map(|place| project.disk.root.resolve(place).ok()).collect();
    let mut survey = Survey { project, folders: BTreeMap::new(), own };
    for label in
        project.layout().all_agent_folders().into_iter().chain(project.settings.navyk.folders.clone())
    {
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
            if let Err(obstacle) = survey.add(skill, shown, place) {
                skill.obstacle = Some(obstacle);
            }
        }
    }
    Ok(found)
}

impl Survey<'_> {
    fn is_own(&self, real: &Path) -> bool {
        self.own.iter().any(|own| real.starts_with(own))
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
