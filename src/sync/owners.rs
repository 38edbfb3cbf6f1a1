//! Which of a user's settings folders fills which agent's folder, so that one does not prune another's copies.
//!
//! The ownership record cannot say: it has the same bytes on every machine.

use std::path::{Path, PathBuf};

use super::AgentFolder;
use crate::common::{Error, Options, Result};
use crate::config::RECORD;
use crate::project::per_project::{Lists, PerProjectFile, key};
use crate::project::trust::real_place;
use crate::source::LocalSource;

/// Below the home folder. No variable moves it, since whoever switches settings by one may switch all of them.
const FOLDER: &str = ".local/state/navyk";
const FILE: PerProjectFile =
    PerProjectFile { name: "owners.json", remedy: "delete it, and run `navyk sync -g`" };

/// For a repository there are none.
pub struct Owners<'a> {
    disk: &'a LocalSource,
    filled: Lists<PathBuf>,
}

impl<'a> Owners<'a> {
    pub fn read(disk: &'a LocalSource) -> Result<Self> {
        let filled = disk.layout.home.as_ref().map(|home| FILE.read(&home.0.join(FOLDER))).transpose()?;
        Ok(Self { disk, filled: filled.unwrap_or_default() })
    }

    /// Whether `folder` is for these settings to change. If it is another's and wanted, that is an error.
    /// Settings that have been moved or deleted own nothing.
    pub fn allow(&self, folder: &AgentFolder) -> Result<bool> {
        let owners = self.filled.iter().filter(|(_, filled)| filled.contains(&folder.real));
        let other = owners.map(|(owner, _)| Path::new(owner)).find(|owner| {
            real_place(owner) != self.disk.root.path()
                && self.disk.layout.navyk.under(owner).exists()
                && folder.real.join(RECORD).exists()
        });
        let Some(other) = other.filter(|_| folder.is_wanted) else { return Ok(other.is_none()) };
        let (theirs, ours) = (other.display(), self.disk.root.path().display());
        Err(Error::content(format!("{} has the copies of your settings in {theirs}", folder.label))
            .hint(format!("these settings are in {ours}; check XDG_CONFIG_HOME"))
            .hint(format!("to fill it from these, move {theirs} away, or take that agent out of its `agents` and sync there")))
    }

    /// Notes that these settings fill `folders`.
    pub fn claim(&self, folders: &[&PathBuf], options: &Options) -> Result<()> {
        let Some(home) = &self.disk.layout.home else { return Ok(()) };
        let own = key(self.disk.root.path());
        if folders.iter().all(|folder| self.filled.get(&own).is_some_and(|filled| filled.contains(*folder))) {
            return Ok(());
        }
        FILE.edit(&home.0.join(FOLDER), options, |filled: &mut Lists<PathBuf>| {
            filled.values_mut().for_each(|filled| filled.retain(|folder| !folders.contains(&folder)));
            filled.entry(own).or_default().extend(folders.iter().copied().cloned());
        })
    }
}
