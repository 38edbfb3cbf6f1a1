//! A project: its root, and what its own files say.

pub mod as_committed;
pub mod at_commit;
pub mod git_merge;
mod nested;
pub mod per_project;
pub mod trust;
mod user;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::common::{
    Error, IoContext, Network, Options, RelPath, Result, RootFolder, Scope, WriteLock, fs, parallel,
};
use crate::config::navyk::DefaultHost;
use crate::config::{EntrySource, FOLDER, Lock, NavykFile, ProjectLayout, SettingsFiles};
use crate::format::{Repo, SkillPath};
use crate::project::trust::Trust;
use crate::source::LocalSource;
use crate::source::git::Fetcher;
use crate::source::local::IgnoredSkillPolicy;

/// A repository's skills and settings, as they were when it was opened.
#[derive(Clone)]
pub struct Project {
    /// Where relative sources start from. That is the root of `disk`, unless `disk` is a scratch copy.
    pub(crate) root: PathBuf,
    pub(crate) trust: Arc<Trust>,
    pub(crate) disk: Arc<LocalSource>,
    pub(crate) settings: SettingsFiles,
    pub(crate) options: Options,
    pub(crate) fetcher: Arc<Fetcher>,
    /// Where an agent is started. For a user's own set that is the repository which they are in.
    pub(crate) workplace: RootFolder,
    /// The skills that the user has named by their paths, which beat any others of their names.
    pub(crate) pointed: Vec<(Arc<LocalSource>, SkillPath)>,
    /// Whether its own pins count where a base without a pin has moved on.
    pub(crate) holds_inherited_pins: bool,
    user: Arc<OnceLock<Option<Project>>>,
}

impl Project {
    /// Opens the project that the folder `start` lies in. This uses no network, and broken files do not
    /// fail it: they are reported by what needs them.
    pub fn open(start: &Path, options: Options) -> Result<Self> {
        let not_a_folder = |cause: &dyn std::fmt::Display| {
            Error::usage(format!("cannot work in {}: {cause}", start.display()))
        };
        let here = RootFolder::new(start).map_err(|cause| not_a_folder(&cause))?;
        if !here.path().is_dir() {
            return Err(not_a_folder(&"it is not a folder"));
        }
        let root = match here.ancestor(|folder| folder.join(".git").exists()) {
            Some(top) => {
                here.ancestor(|folder| folder == top.path() || folder.join(FOLDER).is_dir()).unwrap_or(top)
            }
            None => here,
        };
        if options.scope == Scope::User {
            return Self::of_user(root, options);
        }
        Ok(Self::at(LocalSource::new(root, ProjectLayout::of_repository()), options))
    }

    /// The project whose root is the folder `start` itself, whether or not it has settings yet.
    pub(crate) fn open_exactly(start: &Path, options: Options) -> Result<Self> {
        let found = Self::open(start, options)?;
        let root = RootFolder::new(start).doing("read", start)?;
        if found.options.scope == Scope::User || root.path().starts_with(found.root().join(FOLDER)) {
            return Ok(found);
        }
        Ok(Self::at(LocalSource::new(root, ProjectLayout::of_repository()), found.options))
    }

    pub(crate) fn at(disk: LocalSource, options: Options) -> Self {
        let (root, workplace) = (disk.root.path().to_path_buf(), disk.root.clone());
        let (settings, trust) = (disk.settings(&root), Arc::new(Trust::new(&root, &options)));
        log::debug!("the project is {}", root.display());
        let fetcher = Arc::new(Fetcher::new(options.clone(), disk.checkout.clone()));
        Self {
            root,
            trust,
            disk: Arc::new(disk),
            settings,
            options,
            fetcher,
            workplace,
            pointed: vec![],
            holds_inherited_pins: false,
            user: Arc::default(),
        }
    }

    /// The project as it is on disk now, with other options.
    pub(crate) fn reopen(&self, options: Options) -> Self {
        Self { workplace: self.workplace.clone(), ..Self::at(self.disk.afresh(), options) }
    }

    pub(crate) fn layout(&self) -> &ProjectLayout {
        &self.disk.layout
    }

    /// The same without the user's own skills.
    pub(crate) fn alone(&self) -> Self {
        let mut project = self.clone();
        if project.options.scope == Scope::RepositoryAndUser {
            project.options.scope = Scope::Repository;
        }
        project
    }

    /// The same with them.
    pub(crate) fn with_users_set(&self) -> Self {
        let mut project = self.clone();
        if project.options.scope == Scope::Repository {
            project.options.scope = Scope::RepositoryAndUser;
        }
        project
    }

    /// Its file `path`, for a user who has to find it. Their own set lies elsewhere than where they work.
    pub(crate) fn show(&self, path: &RelPath) -> String {
        self.layout().home.as_ref().map_or(path.to_string(), |home| home.show(&path.under(self.root())))
    }

    pub(crate) fn pointing_at(mut self, disk: Arc<LocalSource>, skill: SkillPath) -> Self {
        self.pointed.push((disk, skill));
        self
    }

    /// The project's root folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folders and files in which its settings and its own skills lie.
    pub(crate) fn skill_places(&self) -> Vec<RelPath> {
        let mut places = vec![self.layout().folder.clone()];
        for entry in &self.settings.ai.entries {
            if let EntrySource::Path(path) = &entry.source {
                places.push(path.clone());
            }
        }
        places
    }

    /// Every folder in which agents may find skills, by the name that messages give it.
    pub(crate) fn agent_folder_labels(&self) -> BTreeSet<String> {
        let named =
            self.settings.navyk.folders.iter().flatten().cloned().chain(self.disk.remembered_folders());
        self.layout().all_agent_folders().into_iter().chain(named).collect()
    }

    /// Waits for the right to write, and cleans up after a command that was killed.
    pub(crate) fn begin_writing(&self) -> Result<WriteLock> {
        let writer = WriteLock::begin(&self.disk.root, &self.options)?;
        writer.sweep(&self.disk.root.resolve(&self.layout().folder)?);
        Ok(writer)
    }

    /// The project as it is now, on disk and to git.
    pub(crate) fn reread(&self) -> Self {
        self.reread_and(|_| {})
    }

    /// The same. `meanwhile` gets the settings while git is still listing what it tracks.
    pub(crate) fn reread_and(&self, meanwhile: impl FnOnce(&SettingsFiles)) -> Self {
        let disk = Arc::new(self.disk.afresh());
        let read = || {
            let settings = disk.settings(self.root());
            meanwhile(&settings);
            settings
        };
        let (settings, _) = parallel::both(read, || disk.checkout.tracked().is_ok());
        Self { disk, ..self.with_settings(settings) }
    }

    /// The project as it would be with `settings`.
    pub(crate) fn with_settings(&self, settings: SettingsFiles) -> Self {
        Self {
            settings,
            root: self.root.clone(),
            trust: self.trust.clone(),
            disk: self.disk.clone(),
            options: self.options.clone(),
            fetcher: self.fetcher.clone(),
            workplace: self.workplace.clone(),
            pointed: self.pointed.clone(),
            holds_inherited_pins: self.holds_inherited_pins,
            user: self.user.clone(),
        }
    }

    /// The project as every clone has it, without the skills that git ignores.
    pub(crate) fn into_shared(self) -> Self {
        Self { disk: Arc::new(self.disk.with_ignored_skills(IgnoredSkillPolicy::Hidden)), ..self }
    }

    /// The project as it would be with `lock`.
    pub(crate) fn with_lock(&self, lock: Lock) -> Self {
        self.with_settings(SettingsFiles { lock: Ok(lock), ..self.settings.clone() })
    }

    /// Where the user's own settings say that a typed `org/repo` is.
    pub(crate) fn default_host(&self) -> Result<DefaultHost> {
        let path = self.options.settings.as_ref().map(|folder| folder.join("navyk.yaml"));
        let file = path.map(|path| fs::read_source(&path, path.display().to_string())).transpose()?.flatten();
        let own = file.map(|file| NavykFile::read(&file, self.root())).unwrap_or_default();
        if !own.problems.is_empty() {
            return Err(Error::caused_by("cannot read your own settings", own.problems));
        }
        Ok(own.default_host.map_or(DefaultHost::SourceCraft, |(host, _)| host))
    }

    /// What this user has to type for `repo`.
    pub(crate) fn typed_name(&self, repo: &Repo) -> String {
        if repo.is_short() && self.default_host().is_ok_and(|host| host == DefaultHost::GitHub) {
            return repo.address().to_owned();
        }
        repo.to_string()
    }

    pub(crate) fn refuse_if_offline(&self, what: &str) -> Result<()> {
        let refusal =
            Error::environment(format!("{what} has to ask the hosts")).hint("run it without `--offline`");
        if self.options.network == Network::Online { Ok(()) } else { Err(refusal) }
    }

    pub(crate) fn refuse_if_locked(&self, file: &str) -> Result<()> {
        if self.options.locked { Err(would_change(file)) } else { Ok(()) }
    }
}

/// The refusal under `--locked`.
pub fn would_change(file: &str) -> Error {
    Error::content(format!("{file} would change, which `--locked` forbids"))
        .hint("run the command without `--locked`, and commit the result")
}
