//! Reading within limits, writing atomically, and staying inside the project.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use crate::common::diagnostic::{Diagnostic, Location};
use crate::common::error::{Error, IoContext, Result};
use crate::common::limits;
use crate::common::name::RelPath;
use crate::common::rule::Rule;
use crate::common::text::{self, TextFile};
use crate::common::windows;

/// The start of the name of every temporary file in a project.
pub const TEMP_PREFIX: &str = ".navyk-tmp";

pub fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMP_PREFIX)
}

/// Turns "not there" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// What is in `folder`, if that is there.
pub fn entries(folder: &Path) -> Result<impl Iterator<Item = fs::DirEntry> + use<>> {
    Ok(optional(fs::read_dir(folder)).doing("read", folder)?.into_iter().flatten().flatten())
}

/// The regular files below `folder` in `root`, in order, less hidden ones and installed packages. No link is followed.
pub fn plain_files(root: &Path, folder: &RelPath) -> Result<Vec<RelPath>> {
    let mut files = vec![];
    for entry in entries(&folder.under(root))? {
        let name = entry.file_name().to_string_lossy().into_owned();
        let (Ok(path), Ok(kind)) = (folder.child(&name), entry.file_type()) else { continue };
        if name.starts_with('.') || name == "node_modules" {
            continue;
        } else if kind.is_file() {
            files.push(path);
        } else if kind.is_dir() && path.parts().count() < limits::DEPTH {
            files.extend(plain_files(root, &path)?);
        }
    }
    files.sort();
    Ok(files)
}

/// `path` as it is reached from `start`, spelled as typed where `start` is the working folder.
pub fn from(start: &Path, path: &Path) -> PathBuf {
    if start == Path::new(".") { path.to_path_buf() } else { start.join(path) }
}

/// Reads at most `limit` bytes, and fails with `FileTooLarge` if there are more.
pub fn read_up_to(reader: impl Read, expected: usize, limit: usize) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is {}", limits::over(limit)));
    if expected > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected + 1);
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a file of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    // Where the size is known, that spares asking for more and being told that there is none.
    let end = if metadata.is_file() && metadata.len() > 0 { metadata.len() } else { u64::MAX };
    read_up_to(file.take(end), usize::try_from(metadata.len()).unwrap_or(usize::MAX), limit)
}

/// The text of the file at `path`, which messages call `shown`, if it is there.
pub fn read_source(path: &Path, shown: String) -> Result<Option<Arc<TextFile>>, Diagnostic> {
    optional(read(path, limits::FILE)).transpose().map(|bytes| to_source(shown, bytes)).transpose()
}

/// Turns the outcome of reading a file, called `shown` in messages, into its text.
pub fn to_source(shown: String, bytes: io::Result<impl AsRef<[u8]>>) -> Result<Arc<TextFile>, Diagnostic> {
    let bytes = match bytes {
        Ok(bytes) => bytes,
        Err(cause) => {
            let rule = match cause.kind() {
                io::ErrorKind::FileTooLarge => Rule::TooLarge,
                io::ErrorKind::IsADirectory => Rule::InvalidValue,
                _ => Rule::Unavailable,
            };
            return Err(Location::path(&shown).report(rule, format!("cannot read {shown}: {cause}")));
        }
    };
    let has_mark = encoding_rs::Encoding::for_bom(bytes.as_ref()).is_some();
    match text::decode(bytes.as_ref()) {
        Ok(text) => Ok(TextFile::decoded(shown, text.into_owned(), has_mark)),
        Err(start) => {
            let file = TextFile::new(shown, start + "\u{fffd}");
            let bad = file.text.len() - '\u{fffd}'.len_utf8()..file.text.len();
            let found = file.report(&bad, Rule::InvalidEncoding, format!("{} is not UTF-8 text", file.path));
            Err(found.help("save the file as UTF-8"))
        }
    }
}

/// A folder that reads and writes must not leave, whatever links it holds. Its path has no links.
#[derive(Clone, Debug)]
pub struct RootFolder {
    path: PathBuf,
    /// Whether its links are the user's own, and may lead anywhere.
    follows_any_link: bool,
}

impl RootFolder {
    pub fn new(path: &Path) -> io::Result<Self> {
        dunce::canonicalize(path).map(|path| Self { path, follows_any_link: false })
    }

    pub fn with_any_link(self) -> Self {
        Self { follows_any_link: true, ..self }
    }

    /// The nearest folder at or above this one that satisfies `is_root`.
    pub fn ancestor(&self, mut is_root: impl FnMut(&Path) -> bool) -> Option<Self> {
        self.path
            .ancestors()
            .find(|folder| is_root(folder))
            .map(|folder| Self { path: folder.to_path_buf(), ..*self })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path from the root to `path`, if it lies inside and not in `.git`.
    pub fn relative(&self, path: &Path) -> Option<RelPath> {
        let mut parts = path.strip_prefix(&self.path).ok()?.iter();
        parts.try_fold(RelPath::default(), |parent, part| parent.child(part.to_str()?).ok())
    }

    /// `path` as messages show it.
    pub fn show(&self, path: &Path) -> String {
        self.relative(path).map_or_else(|| windows::with_slashes(path), |inside| inside.to_string())
    }

    /// Where the link at `path` leads, which need not exist yet.
    pub fn follow(&self, path: &Path) -> Result<PathBuf> {
        let refuse =
            |why: &str| Error::breaking(Rule::UnsafePath, format!("{} is a link {why}", self.show(path)));
        let mut missing = vec![];
        let mut known = path.to_path_buf();
        let real = loop {
            match optional(dunce::canonicalize(&known))
                .map_err(|cause| refuse(&format!("that fails: {cause}")))?
            {
                Some(real) => break real,
                None => match (fs::read_link(&known), known.file_name()) {
                    (Ok(target), _) => known = known.with_file_name(target),
                    (Err(_), Some(name)) => {
                        missing.push(name.to_owned());
                        known.pop();
                    }
                    (Err(_), None) => return Err(refuse("to nowhere")),
                },
            }
        };
        let real = missing.iter().rev().fold(real, |folder, name| folder.join(name));
        match self.relative(&real) {
            None if !self.follows_any_link => {
                Err(refuse("that leads out of the project").hint("replace the link with a copy"))
            }
            _ => Ok(real),
        }
    }

    /// The real place of `path`, which need not exist.
    pub fn resolve(&self, path: &RelPath) -> Result<PathBuf> {
        path.parts().try_fold(self.path.clone(), |mut real, part| {
            real.push(part);
            if real.is_symlink() { self.follow(&real) } else { Ok(real) }
        })
    }
}

/// Writes `bytes` to the disk in a temporary file beside `path`, with the permissions of the file `like`.
pub fn stage(path: &Path, bytes: &[u8], like: &Path) -> Result<NamedTempFile> {
    stage_with(path, like, |file| file.write_all(bytes))
}

fn stage_with(
    path: &Path,
    like: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<NamedTempFile> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut temp =
            tempfile::Builder::new().prefix(TEMP_PREFIX).make_in(folder, |path| create(path, false))?;
        if let Some(old) = optional(fs::metadata(like))? {
            temp.as_file().set_permissions(old.permissions())?;
        }
        fill(temp.as_file_mut())?;
        temp.as_file().sync_data().map(|()| temp)
    };
    write().doing("write", path)
}

pub fn put_in_place(staged: NamedTempFile, path: &Path) -> Result<()> {
    staged.persist(path).map(drop).map_err(io::Error::from).doing("write", path)
}

/// Replaces the file at `path` in one step that survives a power cut. Its permissions are kept.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    put_in_place(stage(path, bytes, path)?, path)
}

/// The same for a content that `fill` writes bit by bit.
pub fn write_atomic_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    put_in_place(stage_with(path, path, fill)?, path)
}

/// Removes the file at `path`, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    optional(fs::remove_file(path)).doing("remove", path).map(drop)
}

/// Creates a file that must not exist yet, with the permissions that git would give it.
pub fn create(path: &Path, executable: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if executable { 0o777 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = executable;
    options.write(true).create_new(true).open(path)
}

/// As [`create`], making the folders above the file when they are missing.
pub fn create_with_parents(path: &Path, executable: bool) -> io::Result<File> {
    match optional(create(path, executable))? {
        Some(file) => Ok(file),
        None => fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| create(path, executable)),
    }
}

/// Whether the file may be run; `None` on platforms that do not say.
pub fn is_executable(metadata: &Metadata) -> Option<bool> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0);
    #[cfg(not(unix))]
    return Some(metadata).and(None);
}
