//! The git configuration that applies in a project, less whatever a cloned file could set.

use std::collections::HashSet;
use std::path::Path;

use super::Checkout;
use crate::common::{Error, Result};

/// One value of git's configuration.
#[derive(Clone, Debug)]
pub struct GitSetting {
    /// With its section and its last part in lower case.
    pub key: String,
    pub value: String,
    /// The file that sets it, as git names it.
    pub origin: String,
    /// Whether it comes from the repository's own configuration, and not the user's or the system's.
    pub is_local: bool,
}

impl GitSetting {
    /// The arguments that make git list its configuration for [`GitSetting::parse_all`].
    pub const LIST: &[&str] = &["config", "--list", "-z", "--show-scope", "--show-origin"];

    /// The settings that files make. Those of the environment reach every git by themselves.
    pub fn parse_all(listing: &str) -> Vec<Self> {
        let fields: Vec<&str> = listing.split('\0').collect();
        let mut settings = vec![];
        for &[scope, origin, setting] in fields.as_chunks().0 {
            let Some(origin) = origin.strip_prefix("file:") else { continue };
            // A key without a value is a true boolean.
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            settings.push(Self {
                key: key.to_owned(),
                value: value.to_owned(),
                origin: origin.to_owned(),
                is_local: ["local", "worktree"].contains(&scope),
            });
        }
        settings
    }
}

impl Checkout {
    /// In the order in which git reads them. There are none outside a repository.
    pub fn config(&self) -> Result<&[GitSetting]> {
        let read = || {
            let Some(repository) = self.repository() else { return Ok(vec![]) };
            let listing = repository.run(GitSetting::LIST, "")?;
            Ok(without_cloned(GitSetting::parse_all(&String::from_utf8_lossy(&listing)), &repository.top))
        };
        self.config.get_or_init(read).as_deref().map_err(Error::clone)
    }

    /// The addresses of the repository's remotes.
    pub fn remotes(&self) -> Result<Vec<&str>> {
        let is_url =
            |setting: &&GitSetting| setting.key.starts_with("remote.") && setting.key.ends_with(".url");
        Ok(self.config()?.iter().filter(is_url).map(|setting| &*setting.value).collect())
    }
}

/// Leaves out what is included from the working tree at `top`, and whatever such a file includes in turn.
fn without_cloned(mut settings: Vec<GitSetting>, top: &Path) -> Vec<GitSetting> {
    // Where the home folder is a repository, the user's own files lie in its working tree.
    let is_home =
        std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok()).as_deref() == Some(top);
    let real = |setting: &GitSetting| dunce::canonicalize(top.join(&setting.origin)).ok();
    // A linked working tree shares `.git/config`, and so what that includes from the main one.
    let own_file = settings.iter().find(|setting| setting.is_local).and_then(real);
    let main_tree = own_file
        .as_deref()
        .filter(|file| file.ends_with(".git/config"))
        .and_then(|file| file.ancestors().nth(2));
    let is_cloned = |setting: &GitSetting| {
        let Some(file) = real(setting) else { return true };
        let lies_in = |tree: &Path| file.starts_with(tree) && !file.starts_with(tree.join(".git"));
        (lies_in(top) || main_tree.is_some_and(lies_in)) && (setting.is_local || !is_home)
    };
    let (mut sound_origins, mut is_within_cloned, mut was_local) = (HashSet::new(), false, false);
    settings.retain(|setting| {
        if sound_origins.contains(&setting.origin) || setting.is_local != was_local {
            is_within_cloned = false;
        }
        was_local = setting.is_local;
        if !is_within_cloned && !sound_origins.contains(&setting.origin) {
            is_within_cloned = is_cloned(setting);
        }
        if !is_within_cloned {
            sound_origins.insert(setting.origin.clone());
        }
        !is_within_cloned
    });
    settings
}
