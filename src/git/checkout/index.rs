//! What git tracks, and the versions that it holds of a file.

use super::Checkout;
use crate::error::{Error, Result};
use crate::limits;
use crate::name::RelPath;

/// A file in git's index.
#[derive(Debug)]
pub struct Tracked {
    /// From the checkout's root.
    pub path: String,
    pub state: TrackedState,
    pub is_link: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrackedState {
    Plain,
    /// Git does not look for it in the working tree, as with what lies outside a sparse checkout.
    Skipped,
    /// A merge has left a conflict in it, which has not been marked as resolved.
    Unmerged,
}

#[derive(Debug, Default)]
pub struct Index {
    /// Sorted by path.
    files: Vec<Tracked>,
    /// Whether a sparse checkout keeps the `.gitignore` of a folder off the disk, while the folder is there.
    pub has_hidden_rules: bool,
}

impl Checkout {
    /// Every tracked file, sorted by path.
    pub fn tracked(&self) -> Result<&[Tracked]> {
        Ok(&self.index()?.files)
    }

    pub(super) fn index(&self) -> Result<&Index> {
        self.index.get_or_init(|| self.read_index()).as_ref().map_err(Error::clone)
    }

    fn read_index(&self) -> Result<Index> {
        let mut index = Index::default();
        let Some(repository) = self.repository() else { return Ok(index) };
        let mut paths = vec![repository.prefix.clone()];
        let mut above = String::new();
        for folder in repository.prefix.split_inclusive('/') {
            paths.push(format!("{above}.gitignore"));
            above += folder;
        }
        let pathspecs: Vec<String> = paths.iter().map(|path| format!(":(literal)./{path}")).collect();
        let arguments =
            ["ls-files", "-z", "-t", "--stage", "--"].into_iter().chain(pathspecs.iter().map(String::as_str));
        let listing = repository.run(&arguments.collect::<Vec<_>>(), "")?;
        for line in listing.split(|&byte| byte == 0).filter_map(|line| std::str::from_utf8(line).ok()) {
            // A line is `TAG MODE ID STAGE`, a tab and the path.
            let Some((facts, path)) = line.split_once('\t') else { continue };
            let state = if !facts.ends_with(" 0") {
                TrackedState::Unmerged
            } else if facts.starts_with('S') {
                TrackedState::Skipped
            } else {
                TrackedState::Plain
            };
            if state == TrackedState::Skipped
                && let Some(folder) = path.strip_suffix(".gitignore")
            {
                index.has_hidden_rules |= repository.working_tree().join(folder).is_dir();
            }
            if let Some(path) = path.strip_prefix(&repository.prefix) {
                index.files.push(Tracked {
                    path: path.to_owned(),
                    state,
                    is_link: facts.get(2..8) == Some("120000"),
                });
            }
        }
        index.files.dedup_by(|a, b| a.path == b.path);
        Ok(index)
    }

    /// The tracked file at `path`, or those below the folder there.
    pub fn tracked_in(&self, path: &RelPath) -> Result<&[Tracked]> {
        let all = self.tracked()?;
        if path.is_root() {
            return Ok(all);
        }
        if let Ok(at) = all.binary_search_by(|file| (*file.path).cmp(path)) {
            return Ok(&all[at..=at]);
        }
        let start = format!("{path}/");
        let rest = &all[all.partition_point(|file| file.path < start)..];
        Ok(&rest[..rest.partition_point(|file| file.path.starts_with(&start))])
    }

    /// The files at or below `path` that a merge has left unmerged.
    pub fn unmerged_in(&self, path: &RelPath) -> Result<Vec<RelPath>> {
        let unmerged = self.tracked_in(path)?.iter().filter(|file| file.state == TrackedState::Unmerged);
        Ok(unmerged.filter_map(|file| RelPath::try_from(file.path.clone()).ok()).collect())
    }

    /// Whether `file` is committed, and a sparse checkout keeps it off the disk.
    pub fn is_left_off_disk(&self, file: &Tracked) -> bool {
        file.state == TrackedState::Skipped && self.root.join(&file.path).symlink_metadata().is_err()
    }

    /// Fails if a sparse checkout keeps any file at or below `path` off the disk.
    pub fn require_on_disk(&self, path: &RelPath) -> Result<()> {
        let Some(file) = self.tracked_in(path)?.iter().find(|file| self.is_left_off_disk(file)) else {
            return Ok(());
        };
        let folder = self.path_from_top(path);
        Err(Error::environment(format!("{} is committed, and lies outside the sparse checkout", file.path))
            .hint(format!("at the top of the repository, run `git sparse-checkout add {folder}`")))
    }

    /// The content of each file in the version that goes with it: a commit, or a stage of the index such as `:2`.
    /// It is `None` where there is no such version, or the file is not in it.
    pub fn contents(&self, wanted: &[(&str, &RelPath)]) -> Result<Vec<Option<Vec<u8>>>> {
        let Some(repository) = self.repository().filter(|_| !wanted.is_empty()) else {
            return Ok(vec![None; wanted.len()]);
        };
        let names: String =
            wanted.iter().map(|(version, path)| format!("{version}:{}{path}\n", repository.prefix)).collect();
        let output = repository.run(&["cat-file", "--batch=%(objectsize) %(objecttype)"], &names)?;
        let (mut rest, mut contents) = (&output[..], vec![]);
        for _ in wanted {
            // An answer is `SIZE TYPE` and the content, or the name and `missing`, each ended by a line end.
            let end =
                memchr::memchr(b'\n', rest).ok_or_else(|| repository.refusal(b"its answer ends early"))?;
            let head = String::from_utf8_lossy(&rest[..end]);
            rest = &rest[end + 1..];
            let Some((Ok(size), kind)) =
                head.split_once(' ').map(|(size, kind)| (size.parse::<usize>(), kind))
            else {
                contents.push(None);
                continue;
            };
            let is_file = kind == "blob" && size <= limits::FOLDER_BYTES;
            contents.push(rest.get(..size).filter(|_| is_file).map(<[u8]>::to_vec));
            rest = rest.get(size + 1..).unwrap_or_default();
        }
        Ok(contents)
    }
}
