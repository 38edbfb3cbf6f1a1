//! A user's own set of skills: a project whose root is their settings folder, with its copies in their home.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::Project;
use super::per_project::{Lists, PerProjectFile, key};
use crate::common::{Error, IoContext, Options, Result, RootFolder, Scope, SkillName};
use crate::config::{FOLDER, Home, ProjectLayout};
use crate::git::Checkout;
use crate::source::LocalSource;

/// The user's skills that are not to answer in a project. The project's own files never name them.
const DISABLED: PerProjectFile = PerProjectFile { name: "disabled.json", remedy: "correct it, or delete it" };

fn folders(options: &Options) -> Result<(&Path, Home)> {
    let folders = options.settings.as_deref().zip(std::env::home_dir().map(Home));
    folders.ok_or_else(|| Error::environment("this machine has no folder for your settings").hint("set HOME"))
}

/// Whether the user's dotfiles lie in a repository, and what that ignores, has no bearing on them.
pub(super) fn users_disk(root: RootFolder, layout: ProjectLayout) -> LocalSource {
    LocalSource::in_checkout(Arc::new(Checkout::without_git(root.path())), root.with_any_link(), layout)
}

impl Project {
    /// The user's set. Agents that it starts, and a model's tools, work in `workplace`.
    pub(super) fn of_user(workplace: RootFolder, options: Options) -> Result<Self> {
        let folder = folders(&options)?.0;
        std::fs::create_dir_all(folder).doing("create", folder)?;
        Ok(Self { workplace, ..Self::open_users(options, false)? })
    }

    /// If it `is_guest` in a repository, messages name its files in full.
    fn open_users(mut options: Options, is_guest: bool) -> Result<Self> {
        let (folder, home) = folders(&options)?;
        let root = RootFolder::new(folder).doing("read", folder)?;
        let shown_root = if is_guest { format!("{}/", home.show(folder)) } else { String::new() };
        // The user has written these files, so they may name any repository on disk.
        options.trust.extend(root.path().ancestors().last().map(Path::to_path_buf));
        let disk = users_disk(root, ProjectLayout::of_user(home));
        Ok(Self::at(disk.shown_at(shown_root), Options { scope: Scope::User, ..options }))
    }

    /// The user's set, if they have one and this project is to see it. Only `-g` changes its pins.
    pub(crate) fn users_set(&self) -> Option<&Self> {
        let open = || {
            let folder = self.options.settings.as_ref().filter(|folder| folder.is_dir())?;
            let has_set = ["ai.yaml", "navyk.yaml", "skills"].iter().any(|name| folder.join(name).exists());
            has_set.then(|| Self::open_users(Options { locked: true, ..self.options.clone() }, true).ok())?
        };
        if self.options.scope == Scope::RepositoryAndUser {
            self.user.get_or_init(open).as_ref()
        } else {
            None
        }
    }

    /// The user's skills that they have disabled in this project alone.
    pub(crate) fn users_disabled_here(&self) -> Result<BTreeSet<SkillName>> {
        let Some(users) = self.users_set() else { return Ok(BTreeSet::new()) };
        Ok(DISABLED.read(users.root())?.remove(&key(self.root())).unwrap_or_default())
    }

    pub(crate) fn set_users_enabled_here(&self, names: &[SkillName], is_enabled: bool) -> Result<()> {
        DISABLED.edit(folders(&self.options)?.0, &self.options, |all: &mut Lists<SkillName>| {
            let disabled = all.entry(key(self.root())).or_default();
            disabled.retain(|name| !names.contains(name));
            disabled.extend(names.iter().filter(|_| !is_enabled).cloned());
        })
    }

    /// Copies must lie neither among their own sources nor among another project's copies.
    pub(crate) fn refuse_overlapping_folders(&self, named: &[String]) -> Result<()> {
        let mut sources: Vec<_> = self.skill_places().into_iter().filter(|place| !place.is_root()).collect();
        sources.push(self.layout().skills.clone());
        for label in named {
            let folder = self.disk.agent_folder(label)?;
            if let Some(source) =
                sources.iter().find(|source| folder.starts_with(source.under(self.disk.root.path())))
            {
                return Err(Error::content(format!(
                    "`{label}` cannot hold copies: it lies in {source}, which they are made from"
                )));
            }
        }
        self.refuse_two_owners()
    }

    /// A project in the home folder and the user's set would each take the other's copies for their own.
    fn refuse_two_owners(&self) -> Result<()> {
        let Ok((_, home)) = folders(&self.options) else { return Ok(()) };
        let other = match self.options.scope {
            Scope::User if home.0.join(FOLDER).is_dir() => {
                Self::open(&home.0, Options { scope: Scope::Repository, ..self.options.clone() }).ok()
            }
            Scope::User => None,
            _ if super::trust::real_place(&home.0) == self.root() => {
                Self::open_users(self.options.clone(), true).ok()
            }
            _ => None,
        };
        if other.is_some_and(|other| other.settings.navyk.has_agents) {
            return Err(Error::content(
                "a project in your home folder and your own set cannot both fill the agents' folders there",
            )
            .hint(format!("move what ~/{FOLDER} has into your settings folder, and use `-g` from then on")));
        }
        Ok(())
    }
}
