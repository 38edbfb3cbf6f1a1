//! The one search for skills, in a folder on disk or in a git commit.

use std::collections::{BTreeMap, VecDeque};

use super::{Form, MANIFEST};
use crate::error::{Error, Result};
use crate::limits;
use crate::name::{RelPath, SkillName, fold};

/// Where a repository keeps its own skills.
pub const SKILLS_FOLDER: &str = ".sourcecraft/skills";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    File,
    Folder,
    /// Or anything else that has to be looked into before it is read.
    Link,
}

/// What the search needs to know of a repository's files.
pub trait Tree: Sized {
    fn entries(&self, folder: &RelPath) -> Result<Vec<(String, EntryKind)>>;

    /// What the SKILL.md in `folder` is, if there is one.
    fn manifest(&self, folder: &RelPath) -> Option<EntryKind>;

    fn has_manifest(&self, folder: &RelPath) -> bool {
        self.manifest(folder).is_some()
    }

    /// What each of `entries` is. A tree that threads can share may spread this over them.
    fn identify_all(&self, entries: &[(RelPath, EntryKind)]) -> Vec<Option<Spot>> {
        entries.iter().map(|(path, kind)| identify(self, path, *kind)).collect()
    }

    /// Whether the Markdown file may be a skill, as far as can be told cheaply.
    fn may_be_skill(&self, _file: &RelPath) -> bool {
        true
    }

    fn is_ignored(&self, _folder: &RelPath) -> bool {
        false
    }
}

/// A skill that has been found and not yet read.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub name: SkillName,
    /// Its folder or its single file.
    pub path: RelPath,
    pub form: Form,
    /// It was seen to be a real folder with a real file, so there is no link to follow.
    pub is_plain: bool,
}

#[derive(Debug, Default)]
pub struct Discovery {
    /// Shallowest first, then by path.
    pub spots: Vec<Spot>,
    /// What lies directly in a skills folder, and neither is a skill nor holds one.
    pub strays: Vec<RelPath>,
    /// Folders that could not be searched.
    pub failures: Vec<(RelPath, Error)>,
}

impl Spot {
    /// The skill at `path`, going by its name alone.
    pub fn at(path: RelPath) -> Result<Self, String> {
        let (name, form) = Form::of(&path);
        Ok(Self { name: SkillName::new(name)?, form, path, is_plain: false })
    }

    /// The file to read.
    pub fn file(&self) -> RelPath {
        match self.form {
            Form::Folder => self.path.join(MANIFEST),
            _ => self.path.clone(),
        }
    }

    pub fn depth(&self) -> usize {
        self.path.parts().count()
    }
}

/// The skill that the entry at `path` is, if any. Single files count only directly in a skills folder.
pub fn identify(tree: &impl Tree, path: &RelPath, kind: EntryKind) -> Option<Spot> {
    if let Some(manifest) = (kind != EntryKind::File).then(|| tree.manifest(path)).flatten() {
        let is_plain = kind == EntryKind::Folder && manifest == EntryKind::File;
        return Some(Spot {
            name: SkillName::new(path.file_name()).ok()?,
            path: path.clone(),
            form: Form::Folder,
            is_plain,
        });
    }
    let spot = Spot::at(path.clone())
        .ok()
        .filter(|_| kind != EntryKind::Folder && is_skills_folder(&path.parent()))?;
    let is_skill = match spot.form {
        Form::Folder => false,
        Form::Markdown => !is_furniture(path) && path.file_name() != MANIFEST && tree.may_be_skill(path),
        Form::Yaml => !is_furniture(path),
    };
    is_skill.then_some(spot)
}

fn is_skills_folder(folder: &RelPath) -> bool {
    folder.strip_suffix(SKILLS_FOLDER).is_some_and(|above| above.is_empty() || above.ends_with('/'))
}

/// Files that any folder may hold.
fn is_furniture(path: &RelPath) -> bool {
    let name = path.file_name();
    [".", "README", "LICENSE", "LICENCE"].iter().any(|start| name.starts_with(start))
        || ["readme.md", "node_modules"].contains(&&*fold(name))
}

/// Finds the skills below `start`. It does not look inside a skill, and does not follow a link to a group.
pub fn discover(tree: &impl Tree, start: &RelPath) -> Discovery {
    let mut found = Discovery::default();
    let (mut groups, mut visited) = (VecDeque::from([start.clone()]), 0);
    while let Some(folder) = groups.pop_front() {
        let mut entries = tree.entries(&folder).unwrap_or_else(|error| {
            found.failures.push((folder.clone(), error));
            vec![]
        });
        entries.sort_unstable();
        let is_skipped = |(path, kind): &(RelPath, EntryKind)| {
            *kind == EntryKind::Folder
                && (path.file_name() == "node_modules" || (folder != *start && tree.is_ignored(path)))
        };
        let entries = entries.iter().filter_map(|(name, kind)| Some((folder.child(name).ok()?, *kind)));
        let entries: Vec<_> = entries.filter(|entry| !is_skipped(entry)).collect();
        for (spot, (path, kind)) in tree.identify_all(&entries).into_iter().zip(entries) {
            if let Some(spot) = spot {
                found.spots.push(spot);
                continue;
            }
            if kind == EntryKind::Folder && tree.is_ignored(&path) {
                continue;
            }
            if is_skills_folder(&folder) && !is_furniture(&path) {
                found.strays.push(path.clone());
            }
            if kind == EntryKind::Folder {
                groups.push_back(path);
                visited += 1;
            }
        }
        if visited > limits::SEARCH_FOLDERS {
            let message =
                format!("the search for skills passed the limit of {} folders", limits::SEARCH_FOLDERS);
            found.failures.push((start.clone(), Error::content(message)));
            break;
        }
    }
    let Discovery { spots, strays, .. } = &mut found;
    strays.retain(|stray| !spots.iter().rev().any(|spot| spot.path.lies_in(stray)));
    found
}

/// Groups skills whose names would share a folder. In each group the shallowest comes first.
pub fn by_name(spots: Vec<Spot>) -> impl Iterator<Item = Vec<Spot>> {
    let mut groups = BTreeMap::<String, Vec<Spot>>::new();
    for spot in spots {
        groups.entry(fold(&spot.name)).or_default().push(spot);
    }
    groups.into_values()
}
