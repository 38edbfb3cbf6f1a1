//! The working copy that a project lies in. Git alone says what is tracked and what is ignored there, and when
//! it cannot answer, that is an error. Outside a repository nothing is either.

mod config;
mod ignore;
mod index;

pub use config::Setting;

use index::Index;

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use super::process;
use crate::error::{Error, Result};
use crate::name::RelPath;

/// What git knows of the files below one folder. Git is started at the first question that needs it.
#[derive(Debug)]
pub struct Checkout {
    /// The folder that every path starts from.
    root: PathBuf,
    repository: OnceLock<Option<Repository>>,
    index: OnceLock<Result<Index>>,
    config: OnceLock<Result<Vec<Setting>>>,
    matcher: Mutex<Option<ignore::Matcher>>,
    /// For each folder that has been looked at, the repository that starts there, if one does.
    nested: Mutex<HashMap<RelPath, Option<Arc<Checkout>>>>,
}

#[derive(Debug)]
struct Repository {
    /// The folder that holds `.git`.
    top: PathBuf,
    /// The way from there to the checkout's root: empty, or ending in `/`.
    prefix: String,
    /// A folder that stands in for `top` as the working tree.
    stand_in: Option<PathBuf>,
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

    /// The same repository, with the folder `stand_in` in place of its working tree.
    pub fn with_working_tree(&self, stand_in: &Path) -> Self {
        let Some(Repository { top, prefix, .. }) = self.repository() else { return Self::new(stand_in) };
        let repository =
            Repository { top: top.clone(), prefix: prefix.clone(), stand_in: Some(stand_in.to_path_buf()) };
        Self { repository: Some(repository).into(), ..Self::new(&stand_in.join(prefix)) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that holds `.git`.
    pub fn top(&self) -> Option<&Path> {
        self.repository().map(|repository| &*repository.top)
    }

    /// `path` from the top of the repository, as git's own commands take it there.
    pub fn path_from_top(&self, path: &str) -> String {
        format!("{}{path}", self.repository().map_or("", |repository| &repository.prefix))
    }

    fn repository(&self) -> Option<&Repository> {
        let find = || {
            let top = self.root.ancestors().find(|folder| folder.join(".git").exists())?;
            let way = self.root.strip_prefix(top).ok()?;
            let prefix = way.iter().map(|part| part.to_string_lossy() + "/").collect();
            Some(Repository { top: top.to_path_buf(), prefix, stand_in: None })
        };
        self.repository.get_or_init(find).as_ref()
    }
}

impl Repository {
    fn working_tree(&self) -> &Path {
        self.stand_in.as_ref().unwrap_or(&self.top)
    }

    /// Git starts at the top. Further down it could take a committed folder for a bare repository, and obey the
    /// configuration in that.
    fn git(&self) -> Command {
        let mut git = process::git();
        git.args(["-c", "core.fsmonitor="]).current_dir(self.working_tree());
        if self.stand_in.is_some() {
            git.arg("--git-dir").arg(self.top.join(".git")).arg("--work-tree=.");
        }
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        git
    }

    /// Returns git's output.
    fn run(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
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
        if output.status.success() { Ok(output.stdout) } else { Err(self.refusal(&output.stderr)) }
    }

    /// Git's `log` has its advice, such as the `safe.directory` to set.
    fn refusal(&self, log: &[u8]) -> Error {
        Error::environment(format!("git cannot tell what is tracked or ignored in {}", self.top.display()))
            .details(process::lines(log))
    }
}
