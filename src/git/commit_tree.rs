//! Walks one commit's trees, and follows its links.

use git2::Oid;

use super::objects::{Blob, ObjectReader, ObjectStore};
use crate::common::{Error, ErrorKind, RelPath, Result, Rule, limits};
use crate::format::skill::LOWER_CASE_SKILL_MD;
use crate::format::skill::carried::carried_path;
use crate::format::skill::discover::EntryKind;
use crate::format::{Commit, FileTree, SKILL_MD};

pub(super) const EXECUTABLE: i32 = 0o100755;
pub(super) const LINK: i32 = 0o120000;
pub(super) const FOLDER: i32 = 0o040000;
pub(super) const SUBMODULE: i32 = 0o160000;

/// One commit's trees. Its blobs may be missing.
pub struct CommitTree {
    objects: ObjectReader,
    root: Oid,
}

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathKind {
    Nothing,
    /// A link on the way has not been fetched.
    BehindLink,
    File {
        executable: bool,
    },
    Folder,
}

/// The files of a skill, as its copy has them.
#[derive(Clone, Debug, Default)]
pub struct SkillBlobs {
    pub blobs: Vec<Blob>,
    /// How many of them, from the first on, are its own.
    pub own: usize,
    /// The links that were left out, since they lead nowhere, out of the repository or round in a circle.
    pub dead_links: Vec<RelPath>,
}

/// An entry of a tree, and the path without links that leads to it.
pub(super) struct FoundEntry {
    path: RelPath,
    id: Oid,
    mode: i32,
}

/// The state of listing one skill's files.
struct TreeWalk<'a> {
    found: SkillBlobs,
    missing: &'a mut Vec<Oid>,
    /// Whether the skill's own files are through, so that a submodule is passed over.
    is_outside: bool,
    /// The folders being listed, outermost first.
    open: Vec<Oid>,
    visited: usize,
}

impl CommitTree {
    pub fn new(store: &ObjectStore, commit: &Commit) -> Result<Self> {
        let objects = store.reader();
        Ok(Self { root: objects.root(commit)?, objects })
    }

    pub fn objects(&self) -> &ObjectReader {
        &self.objects
    }

    /// Whether anything is at `path` itself. No link is followed.
    pub fn has(&self, path: &RelPath) -> bool {
        self.entry(path).is_some()
    }

    /// What stands for the content at `path`: equal for equal bytes.
    pub fn id_of(&self, path: &RelPath) -> Option<String> {
        self.entry(path).map(|(id, _)| id.to_string())
    }

    pub fn kind_of(&self, path: &RelPath) -> PathKind {
        match self.follow(path, &mut vec![]) {
            Ok(None) => PathKind::BehindLink,
            Err(_) | Ok(Some(FoundEntry { mode: SUBMODULE, .. })) => PathKind::Nothing,
            Ok(Some(FoundEntry { mode: FOLDER, .. })) => PathKind::Folder,
            Ok(Some(FoundEntry { mode, .. })) => PathKind::File { executable: mode == EXECUTABLE },
        }
    }

    /// The file at `path`, if it has been fetched.
    pub fn fetched_file(&self, path: &RelPath) -> Option<Blob> {
        let FoundEntry { id, mode, .. } = self.follow(path, &mut vec![]).ok()??;
        self.objects.has(id).then(|| Blob { path: path.clone(), executable: mode == EXECUTABLE, id })
    }

    /// The path without links that `path` leads to, if those have been fetched.
    pub fn real_path(&self, path: &RelPath) -> Option<RelPath> {
        Some(self.follow(path, &mut vec![]).ok()??.path)
    }

    /// The files below the folder `path`, as far as they can be told without fetching links.
    pub fn paths_below(&self, path: &RelPath) -> Result<Vec<RelPath>> {
        Ok(self.blobs(path, &[], &mut vec![])?.blobs.into_iter().map(|blob| blob.path).collect())
    }

    fn entry(&self, path: &RelPath) -> Option<(Oid, i32)> {
        path.parts().try_fold((self.root, FOLDER), |(folder, _), part| self.child(folder, part))
    }

    fn child(&self, folder: Oid, name: &str) -> Option<(Oid, i32)> {
        let entries = self.objects.tree(folder).ok()?;
        let entry =
            &entries[entries.binary_search_by_key(&Some(name), |entry| entry.name.as_deref()).ok()?];
        Some((entry.id, entry.mode))
    }

    /// Whether anything is at `path`, or may be behind a link on the way.
    pub fn may_have(&self, path: &RelPath) -> bool {
        self.follow(path, &mut vec![]).is_ok()
    }

    /// Follows the links in `path`. `None` if that needs a link's blob, which is added to `missing`.
    pub(super) fn follow(&self, path: &RelPath, missing: &mut Vec<Oid>) -> Result<Option<FoundEntry>> {
        let mut path = path.clone();
        'links: for _ in 0..limits::DEPTH {
            let mut here = FoundEntry { path: RelPath::default(), id: self.root, mode: FOLDER };
            let parts: Vec<&str> = path.parts().collect();
            for (index, part) in parts.iter().enumerate() {
                let (id, mode) = self
                    .child(here.id, part)
                    .ok_or_else(|| Error::content(format!("`{path}` does not exist")))?;
                let next = here.path.child(part).map_err(Error::content)?;
                if mode == LINK && !self.objects.has(id) {
                    missing.push(id);
                    return Ok(None);
                } else if mode == LINK {
                    let link = Blob { path: next, executable: false, id };
                    let target =
                        self.objects.read(&link, |bytes| String::from_utf8_lossy(bytes).into_owned())?;
                    let rest = parts[index + 1..].join("/");
                    let followed = here.path.follow(&target).and_then(|target| target.follow(&rest));
                    path = followed
                        .map_err(|why| refusal(format!("the link `{}` is refused: {why}", link.path)))?;
                    continue 'links;
                }
                here = FoundEntry { path: next, id, mode };
            }
            return Ok(Some(here));
        }
        Err(refusal(format!("the links at `{path}` go round in a circle")))
    }

    /// Lists the file at `path`, or all below the folder there, and then what is carried from `outside`. Links are
    /// replaced by their targets. Blobs that are not here yet go into `missing`; until there are none the list may
    /// be incomplete.
    pub(super) fn blobs(
        &self,
        path: &RelPath,
        outside: &[RelPath],
        missing: &mut Vec<Oid>,
    ) -> Result<SkillBlobs> {
        let Some(target) = self.follow(path, missing)? else { return Ok(SkillBlobs::default()) };
        let name = if target.mode == FOLDER {
            Ok(RelPath::default())
        } else {
            RelPath::default().child(path.file_name())
        };
        let mut walk =
            TreeWalk { found: SkillBlobs::default(), missing, is_outside: false, open: vec![], visited: 0 };
        self.walk(&target, name.map_err(Error::content)?, &mut walk)?;
        let own = &mut walk.found.blobs;
        if target.mode == FOLDER && self.child(target.id, SKILL_MD).is_none() {
            let main = own.iter_mut().find(|blob| *blob.path == *LOWER_CASE_SKILL_MD);
            main.into_iter().for_each(|main| main.path = RelPath::fixed(SKILL_MD));
        }

        (walk.found.own, walk.is_outside) = (own.len(), true);
        for path in outside {
            self.walk_link(path, path.clone(), &mut walk)?;
        }
        for blob in &mut walk.found.blobs[walk.found.own..] {
            blob.path = carried_path(&blob.path);
        }

        Ok(walk.found)
    }

    /// Lists what `link` leads to, as `path`.
    fn walk_link(&self, link: &RelPath, path: RelPath, walk: &mut TreeWalk) -> Result<()> {
        match self.follow(link, walk.missing) {
            Ok(None) => {}
            Ok(Some(target))
                if target.mode != FOLDER
                    || !link.parent().lies_in(&target.path) && !walk.open.contains(&target.id) =>
            {
                self.walk(&target, path, walk)?;
            }
            Err(error) if error.kind == ErrorKind::Environment => return Err(error),
            Ok(Some(_)) | Err(_) => walk.found.dead_links.push(link.clone()),
        }
        Ok(())
    }

    fn walk(&self, target: &FoundEntry, path: RelPath, walk: &mut TreeWalk) -> Result<()> {
        walk.visited += 1;
        let too_large = |why: String| Err(Error::breaking(Rule::TooLarge, why));
        let is_full = target.mode != FOLDER && walk.found.blobs.len() == limits::FOLDER_FILES;
        if is_full || walk.visited > 10 * limits::FOLDER_FILES {
            return too_large(format!("it has more than the limit of {} files", limits::FOLDER_FILES));
        }
        match target.mode {
            SUBMODULE if walk.is_outside => Ok(()),
            SUBMODULE => {
                Err(refusal(format!("`{}` is a submodule, which navyk does not fetch", target.path)))
            }
            LINK => self.walk_link(&target.path, path, walk),
            FOLDER if walk.open.len() == limits::DEPTH => {
                too_large(format!("its folders are nested deeper than the limit of {} levels", limits::DEPTH))
            }
            FOLDER => self.walk_folder(target, &path, walk),
            mode => {
                if !self.objects.has(target.id) {
                    walk.missing.push(target.id);
                }
                walk.found.blobs.push(Blob { path, executable: mode == EXECUTABLE, id: target.id });
                Ok(())
            }
        }
    }

    fn walk_folder(&self, folder: &FoundEntry, path: &RelPath, walk: &mut TreeWalk) -> Result<()> {
        let refuse = |why| refusal(format!("a file in `{}` is refused: {why}", folder.path));
        walk.open.push(folder.id);
        for entry in &*self.objects.tree(folder.id)? {
            let name = entry.name.as_deref().ok_or_else(|| refuse("its name is not UTF-8".to_owned()))?;
            let child =
                FoundEntry { path: folder.path.child(name).map_err(refuse)?, id: entry.id, mode: entry.mode };
            self.walk(&child, path.child(name).map_err(refuse)?, walk)?;
        }
        walk.open.pop();
        Ok(())
    }
}

fn refusal(message: String) -> Error {
    Error::breaking(Rule::UnsafePath, message)
}

fn kind(mode: i32) -> EntryKind {
    match mode {
        FOLDER => EntryKind::Folder,
        LINK => EntryKind::Link,
        SUBMODULE => EntryKind::Submodule,
        _ => EntryKind::File,
    }
}

impl FileTree for CommitTree {
    fn entries(&self, folder: &RelPath) -> Result<Vec<(String, EntryKind)>> {
        let Some((id, FOLDER)) = self.entry(folder) else { return Ok(vec![]) };
        let tree = self.objects.tree(id)?;
        Ok(tree.iter().filter_map(|entry| Some((entry.name.clone()?, kind(entry.mode)))).collect())
    }

    fn entry_kind(&self, folder: &RelPath, name: &str) -> Option<EntryKind> {
        let (_, mode) = self.child(self.entry(folder)?.0, name)?;
        Some(kind(mode)).filter(|kind| *kind != EntryKind::Folder)
    }
}
