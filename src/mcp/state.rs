//! The project as the server sees it: as it is on disk, or with the last settings that could be read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Mutex;

use crate::common::parallel::locked;
use crate::common::{Error, Network, Options, Result};
use crate::config::Files;
use crate::project::Project;
use crate::resolve::{Reach, Resolver};

pub struct State {
    root: PathBuf,
    options: Options,
    last_good: Mutex<Option<Files>>,
}

/// The project for one request.
pub struct View {
    pub project: Project,
    /// Why its settings are not the ones on disk.
    pub trouble: Option<String>,
}

/// Changes whenever a client would be served something else.
#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    hash: u64,
    pub trouble: Option<String>,
}

impl State {
    pub fn new(project: &Project) -> Self {
        let options =
            Options { network: project.options.network.min(Network::LockedOnly), ..project.options.clone() };
        Self { root: project.root().to_path_buf(), options, last_good: Mutex::default() }
    }

    pub fn view(&self) -> Result<View> {
        self.view_with(self.options.clone())
    }

    fn view_with(&self, options: Options) -> Result<View> {
        let project = Project::open(&self.root, options)?;
        let files = &project.files;
        let faults = files
            .ai
            .problems
            .iter()
            .chain(&files.config.problems)
            .chain(files.ai.entries.iter().flat_map(|entry| &entry.problems));
        let faults: Vec<_> = faults.chain(files.lock.as_ref().err().into_iter().flatten()).cloned().collect();
        let mut last_good = locked(&self.last_good);
        Ok(match &*last_good {
            Some(good) if !faults.is_empty() => {
                let trouble = Error::caused_by(
                    "The project's settings are broken, so the last good ones are in use. Tell the user.",
                    faults,
                );
                View { project: project.with_files(good.clone()), trouble: Some(trouble.to_string()) }
            }
            _ => {
                *last_good = faults.is_empty().then(|| files.clone());
                View { project, trouble: None }
            }
        })
    }

    /// This uses no network.
    pub fn version(&self) -> Version {
        let mut hasher = DefaultHasher::new();
        let trouble =
            self.view_with(Options { network: Network::Offline, ..self.options.clone() }).and_then(|view| {
                let resolution = Resolver::new(&view.project)?.all(Reach::Available);
                for resolved in &resolution.skills {
                    (&resolved.skill.name, &resolved.skill.file.text).hash(&mut hasher);
                    resolved.entries.iter().for_each(|entry| entry.file.text.hash(&mut hasher));
                }
                // A locked import that is not cached yet has no text to go by.
                view.project
                    .files
                    .lock
                    .iter()
                    .for_each(|lock| lock.skills.iter().for_each(|(_, pin)| pin.digest.hash(&mut hasher)));
                Ok(view.trouble)
            });
        Version { hash: hasher.finish(), trouble: trouble.unwrap_or_else(|error| Some(error.to_string())) }
    }
}
