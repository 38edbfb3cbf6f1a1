//! The working copy that a project lies in. Git alone says what is tracked and what is ignored there, and when
//! it cannot answer, that is an error. Outside a repository nothing is either.

mod attributes;
mod config;
pub mod conflicts;
mod history;
mod ignore;
mod index;
mod submodules;

pub use config::GitSetting;
pub use index::{TrackedFile, TrackedKind};

use index::GitIndex;

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use super::process;
use crate::common::{Error, RelPath, Result};

/// What git knows of the files below one folder. Git is started at the first question that needs it.
#[derive(Debug)]
pub struct Checkout {
    /// The folder that every path starts from.
    root: PathBuf,
    repository: OnceLock<Option<RepositoryPaths>>,
    index: OnceLock<Result<GitIndex>>,
    config: OnceLock<Result<Vec<GitSetting>>>,
    matcher: Mutex<Option<ignore::IgnoreMatcher>>,
    /// For each folder that has been looked at, the repository that starts there, if one does.
    nested: Mutex<HashMap<RelPath, Option<Arc<Checkout>>>>,
}

#[derive(Clone, Debug)]
struct RepositoryPaths {
    /// The top of the working tree.
    top: PathBuf,
    /// Git's own folder, where that is not `.git` at the top.
    git_dir: Option<PathBuf>,
    /// The way from `top` to the checkout's root: empty, or ending in `/`.
    prefix: String,
    /// A folder that stands in for `top` as the working tree.
    stand_in: Option<PathBuf>,
    /// The index of a commit that is being made, in place of the usual one.
    index_file: Option<PathBuf>,
}

impl Checkout {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_path_buf(),
            repository: OnceLock::new(),
            index: OnceLock::new(),
            config: OnceLock::new(),
            matcher: Mutex::default(),
            nested: Mutex::default(),
        }
    }

    /// A folder in which nothing is tracked or ignored, whatever repository it lies in.
    pub fn without_git(root: &Path) -> Self {
        Self { repository: None.into(), ..Self::new(root) }
    }

    /// The folder `root` as the working tree of the repository at `git_dir`, so that only its own rules and the
    /// user's count.
    pub fn of_own(root: &Path, git_dir: PathBuf) -> Self {
        let (top, git_dir) = (root.to_path_buf(), Some(git_dir));
        let repository =
            RepositoryPaths { top, git_dir, prefix: String::new(), stand_in: None, index_file: None };
        Self { repository: Some(repository).into(), ..Self::new(root) }
    }

    /// The same folder, with nothing known of it yet.
    pub fn afresh(&self) -> Self {
        if self.repository().is_some() { Self::new(&self.root) } else { Self::without_git(&self.root) }
    }

    /// The same repository, with the folder `stand_in` in place of its working tree.
    pub fn with_working_tree(&self, stand_in: &Path) -> Self {
        let Some(repository) = self.repository() else { return Self::new(stand_in) };
        let root = stand_in.join(&repository.prefix);
        let repository = RepositoryPaths { stand_in: Some(stand_in.to_path_buf()), ..repository.clone() };
        Self { repository: Some(repository).into(), ..Self::new(&root) }
    }

    /// The same checkout with the index of the commit under way, if navyk runs in one of that commit's hooks.
    pub fn of_commit_under_way(&self) -> Result<Option<Self>> {
        let (Some(repository), Some(named)) = (self.repository(), std::env::var_os("GIT_INDEX_FILE")) else {
            return Ok(None);
        };
        let index_file = repository.top.join(named);
        let folder_of = |file: &Path| dunce::canonicalize(file.parent()?).ok();
        // The hook may be another repository's.
        if folder_of(&index_file) != folder_of(&repository.own_file("index")?) {
            return Ok(None);
        }
        let repository = RepositoryPaths { index_file: Some(index_file), ..repository.clone() };
        Ok(Some(Self { repository: Some(repository).into(), ..Self::new(&self.root) }))
    }

    /// The same checkout, with paths from the top of its working tree.
    pub fn at_top(&self) -> Option<Self> {
        self.at(&RelPath::default())
    }

    /// The same repository and working tree, seen from the `folder` below its top.
    pub fn at(&self, folder: &RelPath) -> Option<Self> {
        let prefix = folder.parts().map(|part| format!("{part}/")).collect();
        let repository = RepositoryPaths { prefix, ..self.repository()?.clone() };
        Some(Self {
            repository: Some(repository.clone()).into(),
            ..Self::new(&folder.under(repository.working_tree()))
        })
    }

    /// The way from the top to its root.
    pub fn prefix(&self) -> RelPath {
        self.repository().and_then(|repository| RelPath::parse(&repository.prefix).ok()).unwrap_or_default()
    }

    pub fn is_commit_under_way(&self) -> bool {
        self.repository().is_some_and(|repository| repository.index_file.is_some())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The top of the working tree.
    pub fn top(&self) -> Option<&Path> {
        self.repository().map(|repository| &*repository.top)
    }

    /// `path` from the top of the repository, as git's own commands take it there.
    pub fn path_from_top(&self, path: &str) -> String {
        format!("{}{path}", self.repository().map_or("", |repository| &repository.prefix))
    }

    fn repository(&self) -> Option<&RepositoryPaths> {
        let find = || {
            let (top, git_dir) = match self.root.ancestors().find(|folder| folder.join(".git").exists()) {
                Some(top) => (top.to_path_buf(), None),
                None => named_by_environment()?,
            };
            let way = self.root.strip_prefix(&top).ok()?;
            let prefix = way.iter().map(|part| part.to_string_lossy() + "/").collect();
            Some(RepositoryPaths { top, git_dir, prefix, stand_in: None, index_file: None })
        };
        self.repository.get_or_init(find).as_ref()
    }
}

/// The working tree and the folder of the repository that `GIT_DIR` names, if it has a working tree.
fn named_by_environment() -> Option<(PathBuf, Option<PathBuf>)> {
    std::env::var_os("GIT_DIR")?;
    let output =
        Command::new("git").args(["rev-parse", "--show-toplevel", "--absolute-git-dir"]).output().ok()?;
    let (top, git_dir) = std::str::from_utf8(&output.stdout).ok()?.trim_end().split_once('\n')?;
    Some((dunce::canonicalize(top).ok()?, Some(git_dir.into())))
}

impl RepositoryPaths {
    fn working_tree(&self) -> &Path {
        self.stand_in.as_ref().unwrap_or(&self.top)
    }

    /// Git starts at the top. Further down it could take a committed folder for a bare repository, and obey the
    /// configuration in that.
    fn git(&self) -> Command {
        let mut git = process::git();
        git.args(["-c", "core.fsmonitor="]).current_dir(self.working_tree());
        if self.stand_in.is_some() || self.git_dir.is_some() {
            git.arg("--git-dir")
                .arg(self.git_dir.clone().unwrap_or_else(|| self.top.join(".git")))
                .arg("--work-tree=.");
        }
        git.envs(self.index_file.iter().map(|file| ("GIT_INDEX_FILE", file)));
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        git
    }

    /// Returns git's output.
    fn run(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        let start = Instant::now();
        let mut child = self.git().args(arguments).spawn().map_err(process::cannot_start)?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        let output = std::thread::scope(|scope| {
            // Git answers while it reads, so one thread cannot do both.
            if let Some(mut stdin) = stdin {
                std::thread::Builder::new().spawn_scoped(scope, move || stdin.write_all(input.as_bytes()))?;
            }
            child.wait_with_output()
        });
        let output = output.map_err(process::cannot_start)?;
        log::debug!("git {} ended after {:.1?} with {}", arguments.join(" "), start.elapsed(), output.status);
        if output.status.success() { Ok(output.stdout) } else { Err(self.refusal(&output.stderr)) }
    }

    /// Where git keeps its file `name` for this working tree.
    fn own_file(&self, name: &str) -> Result<PathBuf> {
        let folder = self.run(&["rev-parse", "--absolute-git-dir"], "")?;
        Ok(Path::new(String::from_utf8_lossy(&folder).trim_end_matches('\n')).join(name))
    }

    /// Git's `log` has its advice, such as the `safe.directory` to set.
    fn refusal(&self, log: &[u8]) -> Error {
        Error::environment(format!("git cannot tell what is tracked or ignored in {}", self.top.display()))
            .details(process::lines(log))
    }
}
