//! The one search for skills, in a folder on disk or in a git commit.

use std::collections::{BTreeMap, VecDeque};

use super::{LOWER_CASE_SKILL_MD, SKILL_MD, SkillForm};
use crate::common::{Error, RelPath, Result, Rule, SkillName, fold, limits};

/// Where a repository keeps its own skills.
pub const SKILLS_FOLDER: &str = ".sourcecraft/skills";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    File,
    Folder,
    /// Or anything else that has to be looked into before it is read.
    Link,
    Submodule,
}

/// What the search needs to know of a repository's files.
pub trait FileTree: Sized {
    fn entries(&self, folder: &RelPath) -> Result<Vec<(String, EntryKind)>>;

    /// What the entry `name` of `folder` is, if there is one.
    fn entry_kind(&self, folder: &RelPath, name: &str) -> Option<EntryKind>;

    /// How the SKILL.md in `folder` is spelled and what it is, if there is one.
    fn skill_md(&self, folder: &RelPath) -> Option<(&'static str, EntryKind)> {
        [SKILL_MD, LOWER_CASE_SKILL_MD]
            .into_iter()
            .find_map(|name| Some((name, self.entry_kind(folder, name)?)))
    }

    fn has_skill_md(&self, folder: &RelPath) -> bool {
        self.skill_md(folder).is_some()
    }

    /// Whether single files in `folder` may be skills.
    fn is_skills_folder(&self, folder: &RelPath) -> bool {
        is_repositorys_skills_folder(folder)
    }

    /// Whether the Markdown file may be a skill, as far as can be told cheaply.
    fn may_be_skill(&self, _file: &RelPath) -> bool {
        true
    }

    /// Whether the file has the keys of a skill. `None` where files are not at hand.
    fn reads_as_skill(&self, _skill: &SkillPath) -> Option<bool> {
        None
    }

    /// Whether git ignores each of `paths`.
    fn ignored(&self, paths: &[RelPath]) -> Result<Vec<bool>> {
        Ok(vec![false; paths.len()])
    }
}

/// A skill that has been found and not yet read.
#[derive(Clone, Debug, PartialEq)]
pub struct SkillPath {
    pub name: SkillName,
    /// Its folder or its single file.
    pub path: RelPath,
    pub form: SkillForm,
    /// It was seen to be a real folder with a real file, so there is no link to follow.
    pub is_plain: bool,
    /// How the main file of a folder is spelled.
    pub skill_md: &'static str,
}

#[derive(Debug, Default)]
pub struct Discovery {
    /// Shallowest first, then by path.
    pub skills: Vec<SkillPath>,
    /// What lies directly in a skills folder, and neither is a skill nor holds one.
    pub strays: Vec<RelPath>,
    pub submodules: Vec<RelPath>,
    /// Folders that could not be searched.
    pub failures: Vec<(RelPath, Error)>,
}

impl Discovery {
    pub fn of(skills: Vec<SkillPath>) -> Self {
        Self { skills, ..Self::default() }
    }
}

impl SkillPath {
    /// The skill at `path`, going by its name alone.
    pub fn at(path: RelPath) -> Result<Self, String> {
        let (name, form) = SkillForm::of(&path);
        Ok(Self { name: SkillName::new(name)?, form, path, is_plain: false, skill_md: SKILL_MD })
    }

    /// The file to read.
    pub fn file(&self) -> RelPath {
        match self.form {
            SkillForm::Folder => self.path.join(self.skill_md),
            _ => self.path.clone(),
        }
    }

    pub fn depth(&self) -> usize {
        self.path.parts().count()
    }
}

/// The skill that the entry at `path` is, if any. Single files count only directly in a skills folder.
pub fn identify(tree: &impl FileTree, path: &RelPath, kind: EntryKind) -> Option<SkillPath> {
    if kind != EntryKind::File
        && let Some((skill_md, main_kind)) = tree.skill_md(path)
        && (skill_md == SKILL_MD || !holds_skills(tree, path))
    {
        let name = SkillName::new(path.file_name()).ok()?;
        let is_plain = kind == EntryKind::Folder && main_kind == EntryKind::File;
        return Some(SkillPath { name, path: path.clone(), form: SkillForm::Folder, is_plain, skill_md });
    }
    if kind == EntryKind::Folder || !tree.is_skills_folder(&path.parent()) {
        return None;
    }
    let skill = SkillPath::at(path.clone()).ok()?;
    let is_skill = match skill.form {
        SkillForm::Folder => false,
        SkillForm::Markdown => !is_furniture(path) && path.file_name() != SKILL_MD && tree.may_be_skill(path),
        SkillForm::Yaml => !is_furniture(path),
    };
    is_skill.then_some(skill)
}

/// A `skill.md` beside skills is a page about them.
fn holds_skills(tree: &impl FileTree, folder: &RelPath) -> bool {
    let is_skill = |name: &str| tree.entry_kind(&folder.unchecked_child(name), SKILL_MD).is_some();
    let entries = tree.entries(folder).unwrap_or_default();
    tree.is_skills_folder(folder) || entries.iter().any(|(name, _)| name == "skills" || is_skill(name))
}

pub fn is_repositorys_skills_folder(folder: &RelPath) -> bool {
    folder.strip_suffix(SKILLS_FOLDER).is_some_and(|above| above.is_empty() || above.ends_with('/'))
}

/// Files that any folder may hold.
fn is_furniture(path: &RelPath) -> bool {
    let name = path.file_name();
    [".", "README", "LICENSE", "LICENCE"].iter().any(|start| name.starts_with(start))
        || ["readme.md", "node_modules"].contains(&&*fold(name))
}

/// Finds the skills below `start`. It does not look inside a skill, and does not follow a link to a group.
/// What git ignores is passed over, apart from the skills directly in `start`.
pub fn discover(tree: &impl FileTree, start: &RelPath) -> Discovery {
    search(tree, start, None)
}

/// The same for a folder that the user has named, in which single files count too.
pub fn discover_at(tree: &impl FileTree, start: &RelPath) -> Discovery {
    let mut found = discover(tree, start);
    if tree.is_skills_folder(start) || tree.has_skill_md(start) {
        return found;
    }
    let is_likely = found.skills.is_empty() && start.file_name() == "skills";
    let mut files = tree.entries(start).unwrap_or_default();
    files.sort_unstable();
    let files = files.into_iter().filter(|(_, kind)| *kind == EntryKind::File);
    let singles =
        files.filter_map(|(name, _)| SkillPath::at(start.child(&name).ok()?).ok()).filter(|skill| {
            skill.form != SkillForm::Folder
                && !is_furniture(&skill.path)
                && tree.reads_as_skill(skill).unwrap_or(is_likely)
        });
    found.skills.splice(0..0, singles);
    found
}

/// Finds those that are called `name`, in any letter case. Git is asked only about them.
pub fn discover_named(tree: &impl FileTree, start: &RelPath, name: &str) -> Discovery {
    search(tree, start, Some(&fold(name)))
}

/// An entry of a folder that is being searched.
enum FolderEntry {
    Skill(SkillPath),
    Other(RelPath, EntryKind),
}

fn search(tree: &impl FileTree, start: &RelPath, only: Option<&str>) -> Discovery {
    let mut found = Discovery::default();
    let (mut groups, mut spent) = (VecDeque::from([start.clone()]), SearchCost::default());
    while let Some(folder) = groups.pop_front() {
        let mut listing = tree.entries(&folder).unwrap_or_else(|error| {
            found.failures.push((folder.clone(), error));
            vec![]
        });
        if let Err(error) = spent.add(&folder, &listing, found.skills.len()) {
            found.failures.push((start.clone(), error));
            break;
        }
        listing.sort_unstable();
        let is_stray = |path: &RelPath| tree.is_skills_folder(&folder) && !is_furniture(path);
        let mut entries = vec![];
        for (name, kind) in listing {
            let Ok(path) = folder.child(&name) else { continue };
            if kind == EntryKind::Folder && name == "node_modules" {
                continue;
            }
            match (identify(tree, &path, kind), only) {
                (Some(skill), Some(name)) if fold(&skill.name) != name => {}
                (Some(skill), _) if folder == *start => found.skills.push(skill),
                (Some(skill), _) => entries.push(FolderEntry::Skill(skill)),
                (None, _) if kind == EntryKind::Submodule => found.submodules.push(path),
                (None, Some(_)) if kind == EntryKind::Folder => groups.push_back(path),
                (None, None) if kind == EntryKind::Folder || is_stray(&path) => {
                    entries.push(FolderEntry::Other(path, kind))
                }
                (None, _) => {}
            }
        }
        if let Err(error) = drop_ignored(tree, start, &mut entries) {
            found.failures.push((folder.clone(), error));
        }
        for entry in entries {
            match entry {
                FolderEntry::Skill(skill) => found.skills.push(skill),
                FolderEntry::Other(path, kind) => {
                    if is_stray(&path) {
                        found.strays.push(path.clone());
                    }
                    if kind == EntryKind::Folder {
                        groups.push_back(path);
                    }
                }
            }
        }
    }
    let Discovery { skills, strays, .. } = &mut found;
    strays.retain(|stray| !skills.iter().rev().any(|skill| skill.path.lies_in(stray)));
    found
}

/// Where git ignores `start` as a whole, the user has pointed at all of it.
fn drop_ignored(tree: &impl FileTree, start: &RelPath, entries: &mut Vec<FolderEntry>) -> Result<()> {
    let path = |entry: &FolderEntry| match entry {
        FolderEntry::Skill(skill) => skill.file(),
        FolderEntry::Other(path, _) => path.clone(),
    };
    let ignored = tree.ignored(&entries.iter().map(path).collect::<Vec<_>>()).inspect_err(|_| {
        // Such a skill keeps its name, and reading it asks again.
        for entry in entries.iter_mut() {
            if let FolderEntry::Skill(skill) = entry {
                skill.is_plain = false;
            }
        }
    })?;
    if ignored.contains(&true) && tree.ignored(std::slice::from_ref(start))? != [true] {
        let mut ignored = ignored.into_iter();
        entries.retain(|_| ignored.next() == Some(false));
    }
    Ok(())
}

/// How much a search has gone through. A tiny repository can hold one tree millions of times.
#[derive(Default)]
struct SearchCost {
    folders: usize,
    path_bytes: usize,
}

impl SearchCost {
    fn add(&mut self, folder: &RelPath, listing: &[(String, EntryKind)], skills: usize) -> Result<()> {
        self.folders += listing.iter().filter(|(_, kind)| *kind == EntryKind::Folder).count();
        self.path_bytes += listing.iter().map(|(name, _)| folder.len() + name.len()).sum::<usize>();
        let limit = if self.folders > limits::SEARCH_FOLDERS {
            format!("{} folders", limits::SEARCH_FOLDERS)
        } else if skills > limits::SEARCH_SKILLS {
            format!("{} skills", limits::SEARCH_SKILLS)
        } else if self.path_bytes > limits::SEARCH_PATHS {
            format!("{} MiB of paths", limits::SEARCH_PATHS / limits::MIB)
        } else {
            return Ok(());
        };
        Err(Error::breaking(Rule::TooLarge, format!("the search for skills passed the limit of {limit}"))
            .hint("name the folder to look in"))
    }
}

/// Groups skills whose names would share a folder. In each group the shallowest comes first.
pub fn by_name(skills: Vec<SkillPath>) -> impl Iterator<Item = Vec<SkillPath>> {
    let mut groups = BTreeMap::<String, Vec<SkillPath>>::new();
    for skill in skills {
        groups.entry(fold(&skill.name)).or_default().push(skill);
    }
    groups.into_values()
}
