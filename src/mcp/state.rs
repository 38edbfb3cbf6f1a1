//! The project as the server sees it: as it is on disk, or with the last settings that could be read.

use std::sync::Mutex;

use crate::common::{Diagnostic, Error, Network, Options, locked};
use crate::config::SettingsFiles;
use crate::ops;
use crate::project::Project;

pub struct ServedProject {
    /// As it was at the start.
    project: Project,
    last_good: Mutex<Option<SettingsFiles>>,
}

/// The project for one request.
pub struct ProjectView {
    pub project: Project,
    /// Why its settings are not the ones on disk.
    pub trouble: Option<String>,
}

/// Changes whenever a client would be served something else.
#[derive(Clone, Debug, PartialEq)]
pub struct Fingerprint {
    hash: u64,
    pub trouble: Option<String>,
}

impl ServedProject {
    pub fn new(project: &Project) -> Self {
        Self { project: project.clone(), last_good: Mutex::default() }
    }

    /// The project as it is now. No more is fetched for it than `network` allows.
    pub fn view(&self, network: Network) -> ProjectView {
        let options = &self.project.options;
        let project =
            self.project.reopen(Options { network: network.min(options.network), ..options.clone() });
        let faults: Vec<Diagnostic> = project.settings.problems().cloned().collect();
        let mut last_good = locked(&self.last_good);
        if faults.is_empty() {
            *last_good = Some(project.settings.clone());
        } else if let Some(good) = &*last_good {
            let message =
                "The project's settings are broken, so the last good ones are in use. Tell the user.";
            let trouble = Some(Error::caused_by(message, faults).to_string());
            return ProjectView { project: project.with_settings(good.clone()), trouble };
        }
        ProjectView { project, trouble: None }
    }

    pub fn version(&self) -> Fingerprint {
        let view = self.view(Network::Offline);
        match ops::fingerprint(&view.project) {
            Ok(hash) => Fingerprint { hash, trouble: view.trouble },
            Err(error) => Fingerprint { hash: 0, trouble: Some(error.to_string()) },
        }
    }
}
