//! Skills on disk, read without leaving the project.

mod files;
mod ignored;

pub use files::LocalFile;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ignore::gitignore::Gitignore;

use crate::diagnostic::{Diagnostic, Location};
use crate::error::{Error, IoContext, Result};
use crate::fs::Root;
use crate::git::Checkout;
use crate::limits;
use crate::name::RelPath;
use crate::skill::discover::{self, EntryKind, Spot, Tree};
use crate::skill::{self, Form, MANIFEST};
use crate::text::{self, SourceFile};

/// The files below a root, for the length of one command.
#[derive(Debug)]
pub struct Disk {
    pub root: Root,
    /// The real places of folders that hold skills, so that their links are followed once.
    parents: Mutex<HashMap<RelPath, PathBuf>>,
    ignores: Mutex<HashMap<RelPath, Arc<Gitignore>>>,
    signatures: Mutex<HashMap<String, bool>>,
    checkout: OnceLock<Checkout>,
}

impl Disk {
    pub fn new(root: Root) -> Self {
        Self {
            root,
            parents: Mutex::default(),
            ignores: Mutex::default(),
            signatures: Mutex::default(),
            checkout: OnceLock::new(),
        }
    }

    pub fn checkout(&self) -> &Checkout {
        self.checkout.get_or_init(|| Checkout::read(self.root.path()))
    }

    /// Whether the path of a `files` trigger is there. Many skills ask for the same one.
    pub fn has(&self, signature: &str) -> bool {
        let look = || {
            let path = RelPath::parse(signature).ok().filter(|path| path.under(self.root.path()).exists());
            let real = path.and_then(|path| self.root.resolve(&path).ok());
            real.is_some_and(|real| real.is_dir() || !signature.ends_with('/'))
        };
        *self
            .signatures
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(signature.to_owned())
            .or_insert_with(look)
    }

    fn real(&self, path: &RelPath) -> Result<PathBuf> {
        let place = self.place(path)?;
        if place.is_symlink() { self.root.follow(&place) } else { Ok(place) }
    }

    /// Reads a file of the project, if it is there.
    pub fn load(&self, path: &RelPath) -> Result<Option<Arc<SourceFile>>, Diagnostic> {
        let real = self
            .place(path)
            .and_then(|place| if place.is_symlink() { self.follow(&place, &place) } else { Ok(place) });
        let bytes =
            crate::fs::read(&real.map_err(|error| Location::path(&**path).blame(error))?, limits::FILE);
        crate::fs::optional(bytes)
            .transpose()
            .map(|bytes| crate::fs::to_source(path.to_string(), bytes))
            .transpose()
    }

    /// `path` in the real place of its parent.
    fn place(&self, path: &RelPath) -> Result<PathBuf> {
        let parent = path.parent();
        let known = self.parents.lock().unwrap_or_else(PoisonError::into_inner).get(&parent).cloned();
        let folder = match known {
            Some(folder) => folder,
            None => {
                let folder = self.root.resolve(&parent)?;
                self.parents.lock().unwrap_or_else(PoisonError::into_inner).insert(parent, folder.clone());
                folder
            }
        };
        Ok(if path.is_root() { folder } else { folder.join(path.file_name()) })
    }

    /// The skills called `name` directly in `folder`. This costs no scan.
    pub fn direct(&self, folder: &RelPath, name: &str) -> Vec<Spot> {
        let extensions = std::iter::once("").chain(Form::EXTENSIONS.map(|(extension, _)| extension));
        let probe = |extension: &str| {
            let path = folder.child(&format!("{name}{extension}")).ok()?;
            let kind = kind_of(fs::symlink_metadata(path.under(self.root.path())).ok()?.file_type());
            discover::identify(self, &path, kind).filter(|spot| *spot.name == *name && self.is_spelled(&path))
        };
        extensions.filter_map(probe).collect()
    }

    /// False where the file system found `path` only by ignoring its case.
    fn is_spelled(&self, path: &RelPath) -> bool {
        let place = path.under(self.root.path());
        cfg!(target_os = "linux")
            || place.is_symlink()
            || dunce::canonicalize(&place).is_ok_and(|real| real.ends_with(path.file_name()))
    }

    /// The skill that `source.path` names.
    pub fn spot(&self, path: &RelPath) -> Result<Spot> {
        let real = self.real(path)?;
        let mut spot = if path.is_root() {
            let file = self.load(&RelPath::fixed(MANIFEST)).ok().flatten();
            let fallback = real.file_name().unwrap_or_default().to_string_lossy();
            let name =
                skill::root_name(&file.unwrap_or_else(|| SourceFile::new("", String::new())), &fallback);
            name.map(|name| Spot { name, path: path.clone(), form: Form::Folder, is_plain: false })
        } else {
            Spot::at(path.clone())
        }
        .map_err(Error::content)?;
        if self.has_manifest(path) {
            spot.form = Form::Folder;
        } else if spot.form == Form::Folder || !real.is_file() {
            let problem = if real.is_dir() {
                "has no SKILL.md"
            } else if real.exists() {
                "is not a .md or .yaml file"
            } else {
                "does not exist"
            };
            return Err(Error::content(format!("`{path}` {problem}"))
                .hint("name a skill's folder, from the project's root"));
        }
        Ok(spot)
    }

    /// The real place of a skill's folder or single file, and its text.
    pub fn read(&self, spot: &Spot) -> Result<(PathBuf, Arc<SourceFile>), Diagnostic> {
        let shown = spot.file().to_string();
        let follow = |real: PathBuf| {
            let mut file = if spot.form == Form::Folder { real.join(MANIFEST) } else { real.clone() };
            let mut metadata = fs::symlink_metadata(&file).doing("read", &file)?;
            if metadata.is_symlink() {
                file = self.follow(&file, &real)?;
                metadata = fs::metadata(&file)
                    .map_err(|_| Error::content(format!("{shown} is a link to nothing")))?;
            }
            if metadata.is_file() {
                Ok((real, file))
            } else {
                Err(Error::content(format!("{shown} is not a regular file")))
            }
        };
        let located = match spot.is_plain {
            true => self.place(&spot.path).map(|real| (real.clone(), real.join(MANIFEST))),
            false if spot.form == Form::Folder => self.real(&spot.path).and_then(follow),
            false => self.place(&spot.path).and_then(follow),
        };
        let (real, file) = located.map_err(|error| Location::path(&shown).blame(error))?;
        Ok((real, crate::fs::to_source(shown, crate::fs::read(&file, limits::FILE))?))
    }
}

fn kind_of(kind: fs::FileType) -> EntryKind {
    match kind {
        _ if kind.is_dir() => EntryKind::Folder,
        _ if kind.is_file() => EntryKind::File,
        _ => EntryKind::Link,
    }
}

impl Tree for Disk {
    fn entries(&self, folder: &RelPath) -> Result<Vec<(String, EntryKind)>> {
        let real = self.root.resolve(folder)?;
        let entries =
            crate::fs::optional(fs::read_dir(&real)).doing("read", &real)?.into_iter().flatten().flatten();
        Ok(entries
            .filter_map(|entry| {
                Some((entry.file_name().into_string().ok()?, kind_of(entry.file_type().ok()?)))
            })
            .collect())
    }

    fn manifest(&self, folder: &RelPath) -> Option<EntryKind> {
        Some(kind_of(fs::symlink_metadata(folder.under(self.root.path()).join(MANIFEST)).ok()?.file_type()))
    }

    fn identify_all(&self, entries: &[(RelPath, EntryKind)]) -> Vec<Option<Spot>> {
        crate::parallel::map(entries.iter().collect(), 200, |(path, kind)| {
            discover::identify(self, path, *kind)
        })
    }

    /// One that cannot be read counts, so that the cause is reported.
    fn may_be_skill(&self, file: &RelPath) -> bool {
        let bytes = self
            .real(file)
            .ok()
            .filter(|real| real.is_file())
            .and_then(|real| crate::fs::read(&real, limits::FILE).ok());
        bytes.is_none_or(|bytes| {
            text::decode(&bytes)
                .map_or(true, |text| skill::is_markdown_skill(&text::with_lf(text.into_owned())))
        })
    }

    fn is_ignored(&self, folder: &RelPath) -> bool {
        self.ignores(folder, true)
    }
}
