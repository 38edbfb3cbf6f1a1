//! What git tracks, and the versions that it holds of a file.

use std::collections::{BTreeMap, HashSet};

use super::{Checkout, RepositoryPaths};
use crate::common::{Error, RelPath, Result, limits, text};

/// A file in git's index.
#[derive(Debug)]
pub struct TrackedFile {
    /// From the checkout's root.
    pub path: String,
    pub kind: TrackedKind,
    pub executable: bool,
    pub state: IndexFlag,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrackedKind {
    File,
    Link,
    /// A submodule, or a clone that was added as it lay. Only its commit's id is tracked.
    Repository,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IndexFlag {
    Plain,
    /// Git does not look for it in the working tree, as with what lies outside a sparse checkout.
    Skipped,
    /// Git has been told to assume that it is unchanged.
    Assumed,
}

/// A conflict that the merge under way has had in a file.
#[derive(Debug, Default)]
pub struct MergeConflict {
    /// The ids of the ancestor's version, of ours and of theirs. One that is `None` had no such file.
    pub ids: [Option<String>; 3],
    /// Whether it has been marked as resolved.
    pub is_staged: bool,
}

#[derive(Debug, Default)]
pub struct GitIndex {
    /// Sorted by path.
    files: Vec<TrackedFile>,
    conflicts: BTreeMap<RelPath, MergeConflict>,
    /// Whether a sparse checkout keeps the `.gitignore` of a folder off the disk, while the folder is there.
    pub has_hidden_rules: bool,
}

impl GitIndex {
    /// Takes in a line of `git ls-files`: `TAG MODE ID STAGE`, a tab and the path.
    fn add(&mut self, line: &str, repository: &RepositoryPaths) -> Option<()> {
        let (facts, path) = line.split_once('\t')?;
        let mut facts = facts.split(' ');
        let (tag, mode, id, stage) = (facts.next()?, facts.next()?, facts.next()?, facts.next()?);
        let state = match tag {
            "S" | "s" => IndexFlag::Skipped,
            "h" => IndexFlag::Assumed,
            _ => IndexFlag::Plain,
        };
        if state == IndexFlag::Skipped
            && let Some(folder) = path.strip_suffix(".gitignore")
        {
            self.has_hidden_rules |= repository.working_tree().join(folder).is_dir();
        }
        let path = path.strip_prefix(&repository.prefix)?.to_owned();
        // These lines are git's memory of the conflicts that were resolved.
        let is_staged = tag == "U";
        if !is_staged && self.files.last().is_none_or(|last| last.path != path) {
            let kind = match mode {
                "120000" => TrackedKind::Link,
                "160000" => TrackedKind::Repository,
                _ => TrackedKind::File,
            };
            self.files.push(TrackedFile { path: path.clone(), kind, executable: mode == "100755", state });
        }
        let side = ["1", "2", "3"].iter().position(|number| *number == stage)?;
        let conflict = self.conflicts.entry(path.try_into().ok()?).or_default();
        if conflict.is_staged || !is_staged || conflict.ids == [None, None, None] {
            conflict.ids[side] = Some(id.to_owned());
            conflict.is_staged = is_staged;
        }
        Some(())
    }
}

impl Checkout {
    /// Every tracked file, sorted by path.
    pub fn tracked(&self) -> Result<&[TrackedFile]> {
        Ok(&self.index()?.files)
    }

    pub(super) fn index(&self) -> Result<&GitIndex> {
        self.index.get_or_init(|| self.read_index()).as_ref().map_err(Error::clone)
    }

    fn read_index(&self) -> Result<GitIndex> {
        let mut index = GitIndex::default();
        let Some(repository) = self.repository() else { return Ok(index) };
        let mut paths = vec![repository.prefix.clone()];
        let mut above = String::new();
        for folder in repository.prefix.split_inclusive('/') {
            paths.push(format!("{above}.gitignore"));
            above += folder;
        }
        let pathspecs: Vec<String> = paths.iter().map(|path| format!(":(literal)./{path}")).collect();
        let mut arguments = vec!["ls-files", "-z", "-v", "--stage", "--resolve-undo", "--"];
        arguments.extend(pathspecs.iter().map(String::as_str));
        let listing = repository.run(&arguments, "")?;
        for line in listing.split(|&byte| byte == 0).filter_map(|line| std::str::from_utf8(line).ok()) {
            index.add(line, repository);
        }
        if repository.index_file.is_some() {
            // A commit leaves out what `git add --intent-to-add` has only announced.
            let announced = repository.run(
                &["diff-files", "-z", "--name-only", "--diff-filter=A", "--ita-invisible-in-index"],
                "",
            )?;
            let announced = String::from_utf8_lossy(&announced);
            let announced: HashSet<&str> =
                announced.split('\0').filter_map(|path| path.strip_prefix(&repository.prefix)).collect();
            index.files.retain(|file| !announced.contains(&*file.path));
        }
        // Git remembers resolved conflicts beyond the commit that ends their merge, which removes this file.
        if index.conflicts.values().any(|conflict| conflict.is_staged)
            && !repository.own_file("MERGE_MSG")?.exists()
        {
            index.conflicts.retain(|_, conflict| !conflict.is_staged);
        }
        Ok(index)
    }

    /// The tracked file at `path`, or those below the folder there.
    pub fn tracked_in(&self, path: &RelPath) -> Result<&[TrackedFile]> {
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

    /// The files at or below `path` in which the merge under way has had conflicts.
    pub fn conflicts_in(&self, path: &RelPath) -> Result<Vec<(&RelPath, &MergeConflict)>> {
        Ok(self.index()?.conflicts.iter().filter(|(file, _)| file.lies_in(path)).collect())
    }

    /// Whether a commit would have the index's version of `file`, whatever is on disk.
    pub fn is_taken_from_index(&self, file: &TrackedFile) -> bool {
        file.state != IndexFlag::Plain || self.is_commit_under_way()
    }

    /// The command that makes git look at `file` again, if it has been told not to and the file is on disk.
    pub fn how_to_unflag(&self, file: &TrackedFile) -> Option<String> {
        let flag = match file.state {
            IndexFlag::Skipped if !self.is_left_off_disk(file) => "skip-worktree",
            IndexFlag::Assumed => "assume-unchanged",
            _ => return None,
        };
        Some(format!("git update-index --no-{flag} {}", file.path))
    }

    /// Whether `file` is committed, and a sparse checkout keeps it off the disk.
    pub fn is_left_off_disk(&self, file: &TrackedFile) -> bool {
        file.state == IndexFlag::Skipped && self.root.join(&file.path).symlink_metadata().is_err()
    }

    /// Fails if a sparse checkout keeps any file at or below `path` off the disk.
    pub fn require_on_disk(&self, path: &RelPath) -> Result<()> {
        let Some(file) = self.tracked_in(path)?.iter().find(|file| self.is_left_off_disk(file)) else {
            return Ok(());
        };
        let is_cone = self.config()?.iter().rfind(|setting| setting.key == "core.sparsecheckoutcone");
        let folder = self.path_from_top(path);
        let pattern = match is_cone.and_then(|setting| text::boolean(&setting.value)) {
            Some(true) => folder,
            _ => format!("/{folder} '/{folder}/**'"),
        };
        Err(Error::environment(format!("{} is committed, and lies outside the sparse checkout", file.path))
            .hint(format!("at the top of the repository, run `git sparse-checkout add {pattern}`")))
    }

    /// The content of each file in the version that goes with it: a commit, or a stage of the index such as `:2`.
    /// It is `None` where there is no such version, or the file is not in it.
    pub fn contents(&self, wanted: &[(&str, &RelPath)]) -> Result<Vec<Option<Vec<u8>>>> {
        let Some(repository) = self.repository().filter(|_| !wanted.is_empty()) else {
            return Ok(vec![None; wanted.len()]);
        };
        let mut names = String::new();
        for (version, path) in wanted {
            let side = [":1", ":2", ":3"].iter().position(|stage| stage == version);
            let conflict = self.index()?.conflicts.get(path);
            // Once a conflict is staged, its sides can be had only by their ids.
            match side.zip(conflict).and_then(|(side, conflict)| conflict.ids[side].as_ref()) {
                Some(id) => names += &format!("{id}\n"),
                None => names += &format!("{version}:{}{path}\n", repository.prefix),
            }
        }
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
