//! A file of the user's that lists something for each of their projects, and that no project can write.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::trust::real_place;
use crate::common::{Error, IoContext, Options, Result, RootFolder, WriteLock, fs, limits, text};

const VERSION: u32 = 1;

/// By the root of each project.
pub type Lists<T> = BTreeMap<String, BTreeSet<T>>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored<T: Ord> {
    version: u32,
    projects: Lists<T>,
}

pub struct PerProjectFile {
    pub name: &'static str,
    /// What to do if it is damaged.
    pub remedy: &'static str,
}

/// The key of the project at `root`.
pub fn key(root: &Path) -> String {
    root.to_string_lossy().into_owned()
}

impl PerProjectFile {
    pub fn read<T: Ord + DeserializeOwned>(&self, folder: &Path) -> Result<Lists<T>> {
        let path = &folder.join(self.name);
        let Some(bytes) = fs::optional(fs::read(path, limits::FILE)).doing("read", path)? else {
            return Ok(Lists::new());
        };
        let refuse = |why: String| Error::environment(format!("cannot read {}: {why}", path.display()));
        match serde_json::from_str::<Stored<T>>(&text::decode(&bytes).unwrap_or_default()) {
            Ok(file) if file.version == VERSION => Ok(file.projects),
            Ok(_) => {
                Err(refuse("it has a format that this navyk does not know".to_owned()).hint("upgrade navyk"))
            }
            Err(cause) => Err(refuse(cause.to_string()).hint(self.remedy)),
        }
    }

    /// Reads, changes and writes the file in `folder`, while no other process does.
    pub fn edit<T: Ord + Serialize + DeserializeOwned>(
        &self,
        folder: &Path,
        options: &Options,
        change: impl FnOnce(&mut Lists<T>),
    ) -> Result<()> {
        let root =
            std::fs::create_dir_all(folder).and_then(|()| RootFolder::new(folder)).doing("create", folder)?;
        let _writer = WriteLock::acquire(&root, options)?;
        let mut projects = self.read(folder)?;
        change(&mut projects);
        projects.retain(|_, list| !list.is_empty());
        // The file may be the user's link into their dotfiles.
        let path = real_place(&folder.join(self.name));
        let text = serde_json::to_string_pretty(&Stored { version: VERSION, projects });
        fs::write_atomic(&path, (text.map_err(std::io::Error::from).doing("write", &path)? + "\n").as_bytes())
    }
}
