//! Remembers the folders that `folders` has had filled, so that one which leaves that list loses its copies.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::LocalSource;
use crate::common::{Result, fs, limits, text};
use crate::config::RECORD;
use crate::config::record::PENDING;

/// Beside the settings, with a folder on each line.
const FILE: &str = ".navyk-folders";

impl LocalSource {
    /// The file's place and its text. A link is not followed: it could lead to an ignored file.
    fn remembered_text(&self) -> Option<(PathBuf, String)> {
        let place = self.root.resolve(&self.layout.folder).ok()?.join(FILE);
        let bytes = Some(&place)
            .filter(|place| !place.is_symlink())
            .and_then(|place| fs::read(place, limits::FILE).ok());
        Some((place, text::decode(&bytes.unwrap_or_default()).unwrap_or_default().replace("\r\n", "\n")))
    }

    /// A line that names no folder, such as a merge's marker, is passed over.
    pub fn remembered_folders(&self) -> Vec<String> {
        let text = self.remembered_text().unwrap_or_default().1;
        text.lines().filter(|label| self.agent_folder(label).is_ok()).map(str::to_owned).collect()
    }

    /// Remembers the folders that are `named` now, and the earlier ones that still have copies.
    pub fn remember_folders(&self, named: &[String]) -> Result<()> {
        let has_copies = |label: &String| {
            self.agent_folder(label)
                .is_ok_and(|real| [RECORD, PENDING].iter().any(|name| real.join(name).exists()))
        };
        let earlier = self.remembered_folders().into_iter().filter(has_copies);
        let labels: BTreeSet<String> = earlier.chain(named.iter().cloned()).collect();
        let new: String = labels.into_iter().map(|label| label + "\n").collect();
        match self.remembered_text().filter(|(_, old)| *old != new) {
            None => Ok(()),
            Some((place, _)) if new.is_empty() => fs::remove(&place),
            Some((place, _)) => fs::write_atomic(&place, new.as_bytes()),
        }
    }
}
