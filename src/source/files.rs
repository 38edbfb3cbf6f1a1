//! The files of a skill that has been fetched.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bundled::Bundled;
use super::git::Mender;
use super::local::LocalSource;
use super::{FetchedSkill, Origin};
use crate::cache::{Cache, Snapshot};
use crate::common::{
    Digest, DigestCache, Error, IoContext, RelPath, Result, TextFile, digest, fs, limits, text,
};
use crate::config::Pin;
use crate::format::skill::carried::carried_from;
use crate::format::{FileEntry, Repo, SKILL_MD, SkillForm};

/// Where a fetched skill's files are.
#[derive(Clone, Debug)]
pub enum SkillFiles {
    Bundled(Bundled),
    Local {
        /// Its folder or single file, as the project names it.
        path: RelPath,
        /// The same, without links.
        real: PathBuf,
        /// See [`LocalSource::shown_root`].
        shown_root: String,
    },
    Git {
        pin: Box<Pin>,
        snapshot: Snapshot,
        /// The base that it is inherited from.
        via: Option<Repo>,
        /// The patches that `snapshot` has had, as messages name them.
        patches: Vec<String>,
        mender: Option<Arc<Mender>>,
        /// A folder in which its mended files lie beside its siblings'.
        laid_out: Option<PathBuf>,
    },
}

/// Where the bytes of one file are.
#[derive(Debug)]
pub enum FileContent {
    Made(Vec<u8>),
    File(FilePlace),
}

/// A file on disk. Those of one import share their folder's path, which is long.
#[derive(Debug)]
pub enum FilePlace {
    At(PathBuf),
    Below(Arc<Path>, RelPath),
}

impl FilePlace {
    pub fn path(&self) -> PathBuf {
        match self {
            Self::At(path) => path.clone(),
            Self::Below(folder, path) => path.under(folder),
        }
    }
}

impl FileContent {
    pub fn cached(snapshot: &Snapshot, entry: &FileEntry) -> Self {
        Self::File(FilePlace::Below(snapshot.folder.clone(), entry.path.clone()))
    }

    pub fn read(&self, limit: usize) -> std::io::Result<Vec<u8>> {
        match self {
            Self::Made(bytes) => Ok(bytes.clone()),
            Self::File(place) => fs::read(&place.path(), limit),
        }
    }
}

/// The snapshot that has exactly `files`, which is made if the cache lacks it.
pub fn keep(cache: &Cache, files: Vec<(FileEntry, FileContent)>) -> Result<Snapshot> {
    let listing: Vec<String> = files.iter().map(|(entry, _)| entry.to_line()).collect();
    let key = digest::key(&[&listing.concat()]);
    if let Some(kept) = cache.snapshot(&key).and_then(Snapshot::if_intact) {
        return Ok(kept);
    }
    let (builder, mut entries) = (cache.builder()?, vec![]);
    for (entry, content) in files {
        let bytes = content.read(limits::FOLDER_BYTES).doing("read", (*entry.path).as_ref())?;
        entries.push(builder.add(&entry.path, entry.executable, &bytes)?);
    }
    cache.publish(&key, builder, entries)
}

impl FetchedSkill {
    /// The same import with the files `new`, which `patch` has made of its own.
    pub fn patched(mut self, new: Snapshot, patch: &str) -> Result<Self> {
        if let SkillFiles::Git { pin, snapshot, patches, .. } = &mut self.files {
            let main = if self.form == SkillForm::Folder { SKILL_MD } else { pin.source.path.file_name() };
            let bytes = new.file(main).and_then(|file| new.checked(&file));
            let bytes =
                bytes.ok_or_else(|| Error::content(format!("it leaves the skill without a {main}")))?;
            self.text = fs::to_source(self.text.path.clone(), Ok(bytes))?;
            *snapshot = new;
            patches.push(patch.to_owned());
        }
        Ok(self)
    }

    /// The same import, with its references mended.
    pub fn mended_by(mut self, new: Option<Mender>) -> Self {
        if let (SkillFiles::Git { snapshot, mender, .. }, Some(new)) = (&mut self.files, new) {
            if let Some(text) = new.mend(snapshot, &RelPath::fixed(SKILL_MD), &self.text.text) {
                self.text = TextFile::decoded(self.text.path.clone(), text, self.text.has_mark);
            }
            *mender = Some(Arc::new(new));
        }
        self
    }
}

impl SkillFiles {
    pub fn mender(&self) -> Option<&Arc<Mender>> {
        if let Self::Git { mender, .. } = self { mender.as_ref() } else { None }
    }

    /// An import's files, patched and not yet mended.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        if let Self::Git { snapshot, .. } = self { Some(snapshot) } else { None }
    }

    pub fn patches(&self) -> &[String] {
        if let Self::Git { patches, .. } = self { patches } else { &[] }
    }

    /// `text` as the copy's `file` would have it, unless mending changes nothing.
    pub fn mended_text(&self, file: &RelPath, text: &str) -> Option<String> {
        self.mender().filter(|mender| mender.may_change(file))?.mend(self.snapshot()?, file, text)
    }

    pub fn lay_out_at(&mut self, folder: PathBuf) {
        if let Self::Git { laid_out, .. } = self {
            *laid_out = Some(folder);
        }
    }

    /// The folder that holds its own and its siblings', if it has been laid out.
    pub fn surrounding_folder(&self) -> Option<&Path> {
        if let Self::Git { laid_out: Some(folder), .. } = self { folder.parent() } else { None }
    }

    pub fn origin(&self) -> Origin {
        match self {
            Self::Bundled(bundled) => bundled.origin,
            Self::Local { .. } => Origin::Local,
            Self::Git { .. } => Origin::Import,
        }
    }

    pub fn bundled(&self) -> Option<&Bundled> {
        if let Self::Bundled(bundled) = self { Some(bundled) } else { None }
    }

    /// The path of a local skill in the project, and its real place.
    pub fn local(&self) -> Option<(&RelPath, &Path)> {
        if let Self::Local { path, real, .. } = self { Some((path, real)) } else { None }
    }

    pub fn pin(&self) -> Option<&Pin> {
        if let Self::Git { pin, .. } = self { Some(pin) } else { None }
    }

    /// The files that the pin's digest covers.
    pub fn pinned_files(&self) -> &[FileEntry] {
        if let Self::Git { snapshot, .. } = self { snapshot.files() } else { &[] }
    }

    pub fn is_inherited(&self) -> bool {
        match self {
            Self::Bundled(_) => false,
            Self::Local { shown_root, .. } => !shown_root.is_empty(),
            Self::Git { via, .. } => via.is_some(),
        }
    }

    /// The real folder of a skill that has this `form`. Bundled and single-file skills have none.
    pub fn folder(&self, form: SkillForm) -> Option<&Path> {
        match (self, form) {
            (Self::Local { real, .. }, SkillForm::Folder) => Some(real),
            (Self::Git { laid_out: Some(folder), .. }, _) => Some(folder),
            (Self::Git { snapshot, .. }, SkillForm::Folder) => Some(&snapshot.folder),
            _ => None,
        }
    }

    /// Whether there is more to the skill than its text and its source's licence. This does not ask git what is ignored.
    pub fn has_other_files(&self, form: SkillForm) -> bool {
        match (self, form) {
            (Self::Git { mender: Some(_), .. }, _) => true,
            (Self::Git { snapshot, .. }, SkillForm::Folder) => {
                snapshot.files().iter().filter(|file| carried_from(&file.path).is_none()).count() > 1
            }
            (Self::Local { real, .. }, SkillForm::Folder) => {
                let mut entries = std::fs::read_dir(real).into_iter().flatten().flatten();
                entries.any(|entry| entry.file_name() != SKILL_MD && entry.file_name() != ".DS_Store")
            }
            _ => false,
        }
    }

    /// The files of the skill's folder, sorted by path.
    pub fn list(
        &self,
        form: SkillForm,
        disk: &LocalSource,
        digests: &DigestCache,
    ) -> Result<Vec<(FileEntry, FileContent)>> {
        let mut files = vec![];
        match (self, form) {
            (Self::Bundled(bundled), _) => {
                files.push((
                    FileEntry::of(SKILL_MD, bundled.bytes),
                    FileContent::Made(bundled.bytes.to_vec()),
                ));
            }
            (Self::Git { snapshot, mender, .. }, _) => {
                let is_listed =
                    |entry: &&FileEntry| form == SkillForm::Folder || carried_from(&entry.path).is_some();
                for entry in snapshot.files().iter().filter(is_listed) {
                    files.push(mended(snapshot, mender.as_deref(), entry)?);
                }
            }
            (Self::Local { real, .. }, SkillForm::Folder) => {
                for file in disk.files(real)? {
                    // Its line ends depend on the checkout, and its digest must not.
                    let digest = digests.digest(&file.real, &file.metadata, Digest::of_file_with_lf);
                    let digest = digest.doing("read", &file.real)?;
                    let executable = fs::is_executable(&file.metadata) == Some(true);
                    files.push((
                        FileEntry { path: file.path, digest, executable },
                        FileContent::File(FilePlace::At(file.real)),
                    ));
                }
            }
            _ => {}
        }
        Ok(files)
    }
}

fn mended(
    snapshot: &Snapshot,
    mender: Option<&Mender>,
    entry: &FileEntry,
) -> Result<(FileEntry, FileContent)> {
    if let Some(mender) = mender.filter(|mender| mender.may_change(&entry.path)) {
        let place = entry.path.under(&snapshot.folder);
        let bytes = fs::read(&place, limits::FOLDER_BYTES).doing("read", &place)?;
        if let Some(text) =
            text::decode(&bytes).ok().and_then(|text| mender.mend(snapshot, &entry.path, &text))
        {
            return Ok((
                FileEntry { digest: Digest::of(text.as_bytes()), ..entry.clone() },
                FileContent::Made(text.into_bytes()),
            ));
        }
    }
    Ok((entry.clone(), FileContent::cached(snapshot, entry)))
}

impl fmt::Display for SkillFiles {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bundled(_) => write!(out, "bundled with navyk"),
            Self::Local { path, shown_root, .. } => write!(out, "{shown_root}{path}"),
            Self::Git { pin, via, patches, .. } => {
                let via =
                    via.as_ref().filter(|base| **base != pin.source.repo).map(|base| format!(", via {base}"));
                let patched = if patches.is_empty() { "" } else { ", patched" };
                write!(out, "{} at {}{}{patched}", pin.source, pin.commit.short(), via.unwrap_or_default())
            }
        }
    }
}
