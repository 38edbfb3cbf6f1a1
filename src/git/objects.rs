//! Reads commits, trees and blobs with libgit2.

use std::path::Path;

use git2::{ObjectType, Odb, OdbLookupFlags, Oid, Repository};

use super::Commit;
use crate::error::{Error, Result};
use crate::limits;
use crate::name::RelPath;
use crate::rule::Rule;
use crate::skill::MANIFEST;
use crate::skill::discover::{EntryKind, Tree};

const EXECUTABLE: i32 = 0o100755;
const LINK: i32 = 0o120000;
const FOLDER: i32 = 0o040000;
const SUBMODULE: i32 = 0o160000;

fn unreadable(cause: git2::Error) -> Error {
    Error::environment(format!("cannot read what git fetched: {}", cause.message()))
}

/// A file in a commit.
#[derive(Clone, Debug)]
pub struct Blob {
    /// From the skill's folder.
    pub path: RelPath,
    pub executable: bool,
    id: Oid,
}

/// A folder of git objects. It reads no git configuration.
pub struct Objects(Repository);

impl Objects {
    pub fn open(folder: &Path) -> Result<Self> {
        let database = Odb::new().map_err(unreadable)?;
        database.add_disk_alternate(&folder.to_string_lossy()).map_err(unreadable)?;
        Repository::from_odb(database).map(Self).map_err(unreadable)
    }

    /// The commit that an id, or the start of one, leads to through any tags.
    pub(super) fn commit(&self, id: &str) -> Result<Commit> {
        let commit =
            self.0.find_object_by_prefix(id, None).and_then(|object| object.peel(ObjectType::Commit));
        Commit::parse(&commit.map_err(unreadable)?.id().to_string()).map_err(Error::content)
    }

    pub(super) fn revision(self, commit: &Commit) -> Result<Revision> {
        let root = Oid::from_str(commit)
            .and_then(|id| self.0.find_object(id, None)?.peel_to_tree())
            .map_err(unreadable)?
            .id();
        Ok(Revision { objects: self, root })
    }

    pub fn size(&self, blob: &Blob) -> Result<usize> {
        self.0
            .odb()
            .and_then(|database| database.read_header(blob.id))
            .map(|(size, _)| size)
            .map_err(unreadable)
    }

    pub fn read<T>(&self, blob: &Blob, with: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let database = self.0.odb().map_err(unreadable)?;
        Ok(with(database.read(blob.id).map_err(unreadable)?.data()))
    }

    fn has(&self, id: Oid) -> bool {
        self.0.odb().is_ok_and(|database| database.exists_ext(id, OdbLookupFlags::NO_REFRESH))
    }
}

/// One commit's trees. Its blobs may be missing.
pub struct Revision {
    objects: Objects,
    root: Oid,
}

/// An entry of a tree, and the path without links that leads to it.
struct Target {
    path: RelPath,
    id: Oid,
    mode: i32,
}

/// The state of listing one skill's files.
struct Walk<'a> {
    blobs: Vec<Blob>,
    missing: &'a mut Vec<Oid>,
    /// The folders being listed, outermost first.
    open: Vec<Oid>,
    visited: usize,
}

impl Revision {
    fn entry(&self, path: &RelPath) -> Option<(Oid, i32)> {
        path.parts().try_fold((self.root, FOLDER), |(folder, _), part| self.child(folder, part))
    }

    fn child(&self, folder: Oid, name: &str) -> Option<(Oid, i32)> {
        self.objects.0.find_tree(folder).ok()?.get_name(name).map(|entry| (entry.id(), entry.filemode()))
    }

    /// Whether anything is at `path`, or may be behind a link on the way.
    pub fn may_have(&self, path: &RelPath) -> bool {
        self.follow(path, &mut vec![]).is_ok()
    }

    /// Follows the links in `path`. `None` if that needs a link's blob, which is added to `missing`.
    fn follow(&self, path: &RelPath, missing: &mut Vec<Oid>) -> Result<Option<Target>> {
        let mut path = path.clone();
        'links: for _ in 0..limits::DEPTH {
            let mut here = Target { path: RelPath::default(), id: self.root, mode: FOLDER };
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
                    path = followed.map_err(|why| {
                        Error::breaking(
                            Rule::UnsafePath,
                            format!("the link `{}` is refused: {why}", link.path),
                        )
                    })?;
                    continue 'links;
                }
                here = Target { path: next, id, mode };
            }
            return Ok(Some(here));
        }
        Err(Error::breaking(Rule::UnsafePath, format!("the links at `{path}` go round in a circle")))
    }

    /// Lists the file at `path`, or all below the folder there, with links replaced by their targets.
    /// Blobs that are not here yet go into `missing`; until there are none the list may be incomplete.
    pub(super) fn blobs(&self, path: &RelPath, missing: &mut Vec<Oid>) -> Result<Vec<Blob>> {
        let Some(target) = self.follow(path, missing)? else { return Ok(vec![]) };
        let name = if target.mode == FOLDER {
            Ok(RelPath::default())
        } else {
            RelPath::default().child(path.file_name())
        };
        let mut walk = Walk { blobs: vec![], missing, open: vec![], visited: 0 };
        self.walk(&target, name.map_err(Error::content)?, &mut walk)?;
        Ok(walk.blobs)
    }

    fn walk(&self, target: &Target, path: RelPath, walk: &mut Walk) -> Result<()> {
        walk.visited += 1;
        if walk.visited > 10 * limits::FOLDER_FILES
            || (target.mode != FOLDER && walk.blobs.len() == limits::FOLDER_FILES)
        {
            return Err(Error::breaking(
                Rule::TooLarge,
                format!("it has more than the limit of {} files", limits::FOLDER_FILES),
            ));
        }
        match target.mode {
            SUBMODULE => Err(Error::breaking(
                Rule::UnsafePath,
                format!("`{}` is a submodule, which navyk does not fetch", target.path),
            )),
            LINK => match self.follow(&target.path, walk.missing).map_err(|error| match error.rule {
                None => Error::breaking(
                    Rule::UnsafePath,
                    format!("the link `{}` leads nowhere: {}", target.path, error.message),
                ),
                Some(_) => error,
            })? {
                Some(target) => self.walk(&target, path, walk),
                None => Ok(()),
            },
            FOLDER if walk.open.contains(&target.id) => {
                Err(Error::breaking(Rule::UnsafePath, format!("`{path}` links to a folder that holds it")))
            }
            FOLDER if walk.open.len() == limits::DEPTH => Err(Error::breaking(
                Rule::TooLarge,
                format!("its folders are nested deeper than the limit of {} levels", limits::DEPTH),
            )),
            FOLDER => {
                walk.open.push(target.id);
                for entry in &self.objects.0.find_tree(target.id).map_err(unreadable)? {
                    let refuse = |why| {
                        Error::breaking(
                            Rule::UnsafePath,
                            format!("a file in `{}` is refused: {why}", target.path),
                        )
                    };
                    let name = entry.name().map_err(|_| refuse("its name is not UTF-8".to_owned()))?;
                    let child = Target {
                        path: target.path.child(name).map_err(refuse)?,
                        id: entry.id(),
                        mode: entry.filemode(),
                    };
                    self.walk(&child, path.child(name).map_err(refuse)?, walk)?;
                }
                walk.open.pop();
                Ok(())
            }
            mode => {
                walk.missing.extend(Some(target.id).filter(|&id| !self.objects.has(id)));
                walk.blobs.push(Blob { path, executable: mode == EXECUTABLE, id: target.id });
                Ok(())
            }
        }
    }
}

fn kind(mode: i32) -> EntryKind {
    match mode {
        FOLDER => EntryKind::Folder,
        LINK => EntryKind::Link,
        _ => EntryKind::File,
    }
}

impl Tree for Revision {
    fn entries(&self, folder: &RelPath) -> Result<Vec<(String, EntryKind)>> {
        let Some((id, FOLDER)) = self.entry(folder) else { return Ok(vec![]) };
        let tree = self.objects.0.find_tree(id).map_err(unreadable)?;

        Ok(tree
            .iter()
            .filter_map(|entry| Some((entry.name().ok()?.to_owned(), kind(entry.filemode()))))
            .collect())
    }

    fn manifest(&self, folder: &RelPath) -> Option<EntryKind> {
        let (_, mode) = self.child(self.entry(folder)?.0, MANIFEST)?;
        Some(kind(mode)).filter(|kind| *kind != EntryKind::Folder)
    }
}

/// What git knows of the working copy that a project lies in.
#[derive(Debug, Default)]
pub struct Checkout {
    /// The paths in the index, from the project's root, sorted.
    pub tracked: Vec<String>,
    /// The addresses of its remotes.
    pub remotes: Vec<String>,
}

impl Checkout {
    /// Empty outside a repository.
    pub fn read(root: &Path) -> Self {
        let Ok(repository) = Repository::discover(root) else { return Self::default() };
        let top = repository.workdir().and_then(|top| dunce::canonicalize(top).ok()).unwrap_or_default();
        let prefix: String =
            root.strip_prefix(top).into_iter().flatten().map(|part| part.to_string_lossy() + "/").collect();
        let inside = |entry: git2::IndexEntry| {
            Some(String::from_utf8(entry.path).ok()?.strip_prefix(&prefix)?.to_owned())
        };
        let url = |name: &str| Some(repository.find_remote(name).ok()?.url().ok()?.to_owned());
        Self {
            tracked: repository
                .index()
                .map(|index| index.iter().filter_map(inside).collect())
                .unwrap_or_default(),
            remotes: repository
                .remotes()
                .map(|names| names.iter().filter_map(|name| url(name.ok()?)).collect())
                .unwrap_or_default(),
        }
    }
}
