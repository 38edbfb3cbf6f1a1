//! Which repositories on disk a project may read. A clone's files could name any of the user's other
//! repositories, so that takes the user's word, which is kept outside the project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::per_project::{PerProjectFile, key};
use crate::common::{Error, IoContext, Options, Result, RootFolder, Rule, SpecialCase, locked};
use crate::format::Repo;
use crate::git::Checkout;

/// The real places of the trusted repositories, in the user's settings folder.
const FILE: PerProjectFile =
    PerProjectFile { name: "trust.json", remedy: "correct it, or delete it and run `navyk trust`" };

/// The user's word for one project.
pub struct Trust {
    root: PathBuf,
    options: Options,
    /// The repositories that have passed, as the project names them. A thousand imports may share one.
    passed: Mutex<BTreeSet<PathBuf>>,
}

/// A source that is gone may still be in the cache, and keeps the trust that its path had.
pub fn real_place(folder: &Path) -> PathBuf {
    dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_path_buf())
}

impl Trust {
    pub fn new(root: &Path, options: &Options) -> Self {
        Self { root: root.to_path_buf(), options: options.clone(), passed: Mutex::default() }
    }

    /// Lets `repo` pass for the length of this command, since the user has typed it.
    pub fn grant(&self, repo: &Repo) {
        locked(&self.passed).extend(repo.folder().map(PathBuf::from));
    }

    /// Refuses a repository on disk that the project may not read.
    pub fn check(&self, repo: &Repo, checkout: &Checkout) -> Result<()> {
        let Some(folder) = repo.folder() else { return Ok(()) };
        if locked(&self.passed).contains(folder) {
            return Ok(());
        }
        let real = real_place(folder);
        if self.is_in_trusted_folder(&real)
            || self.recorded()?.contains(&real)
            || self.is_own(&real, checkout)?
        {
            self.grant(repo);
            return Ok(());
        }
        let inside = RootFolder::new(&self.root).doing("read", &self.root)?.relative(&real);
        checkout.require_submodules(inside.as_slice())?;
        let message =
            format!("{repo} is a repository on this disk, and you have not let this project read it");
        let hint =
            format!("if it may read {}, run `navyk trust {repo}`; in CI, set NAVYK_TRUST", real.display());
        Err(Error::breaking(Rule::UntrustedSource, message).hint(hint).because(SpecialCase::Untrusted(real)))
    }

    pub fn is_in_trusted_folder(&self, real: &Path) -> bool {
        self.options.trust.iter().any(|folder| real.starts_with(real_place(folder)))
    }

    /// Whether it is the project's own repository, or one inside it such as a submodule. No clone can make a `.git`,
    /// while a committed folder without one could pass for a repository and lead on to another.
    fn is_own(&self, real: &Path, checkout: &Checkout) -> Result<bool> {
        if !real.join(".git").exists() {
            return Ok(false);
        }
        match RootFolder::new(&self.root).doing("read", &self.root)?.relative(real) {
            Some(inside) => Ok(!checkout.ignores(&inside)?),
            None => Ok(self.root.ancestors().find(|folder| folder.join(".git").exists()) == Some(real)),
        }
    }

    /// What the user's settings hold for this project.
    pub fn recorded(&self) -> Result<BTreeSet<PathBuf>> {
        let Some(folder) = &self.options.settings else { return Ok(BTreeSet::new()) };
        Ok(FILE.read(folder)?.remove(&key(&self.root)).unwrap_or_default())
    }

    /// Adds repositories, by their real places, to the user's settings.
    pub fn record(&self, repositories: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let instead =
            "set XDG_CONFIG_HOME to a folder that you can write to, or name the source in NAVYK_TRUST";
        let no_folder = || Error::environment("this machine has no folder for your settings").hint(instead);
        let folder = self.options.settings.as_ref().ok_or_else(no_folder)?;
        FILE.edit(folder, &self.options, |trusted| {
            trusted.entry(key(&self.root)).or_default().extend(repositories)
        })
        .map_err(|error| error.hint(instead))
    }
}
