//! Projects within projects, as in a monorepo.

use std::collections::BTreeSet;

use super::Project;
use crate::common::{Error, IoContext, RelPath, Result, RootFolder, Rule};
use crate::config::{FOLDER, ProjectLayout};
use crate::source::LocalSource;

impl Project {
    /// The nearest project above this one in its repository.
    pub(crate) fn above(&self) -> Option<Self> {
        let top = self.disk.checkout.top().filter(|top| *top != self.root())?;
        let mut folders = self.root().ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        let way = "../".repeat(1 + folders.position(|folder| folder.join(FOLDER).is_dir())?);
        self.beside(&way).ok()
    }

    /// The project that `way` leads to from this one's root, within their repository.
    pub(crate) fn beside(&self, way: &str) -> Result<Self> {
        let refuse = |why: &str| Error::breaking(Rule::InvalidSource, format!("`{way}` {why}"));
        let place = self.root().join(way);
        if !place.join(FOLDER).is_dir() {
            return Err(refuse(&format!("has no {FOLDER} folder"))
                .hint("run `navyk init` there; a sparse checkout has to include it"));
        }
        let root = RootFolder::new(&place).doing("read", &place)?;
        let top = root.ancestor(|folder| folder.join(".git").exists());
        if top.is_none() || top.as_ref().map(RootFolder::path) != self.disk.checkout.top() {
            return Err(refuse("is not in this repository").hint("name another repository with `repo`"));
        }
        let shown_root = format!("{}{}/", self.disk.shown_root, way.trim_end_matches('/'));
        let disk = LocalSource::new(root, ProjectLayout::of_repository())
            .with_ignored_skills(self.disk.ignored_skills);
        let other = Self::at(disk.shown_at(shown_root), self.options.clone());
        Ok(Self { fetcher: self.fetcher.clone(), ..other })
    }

    /// The roots of this project, if it is one, and of those below it that git does not ignore. Outer ones come first.
    pub(crate) fn nested_roots(&self) -> Result<Vec<RelPath>> {
        let mut roots = BTreeSet::new();
        for file in self.disk.checkout.files_matching(&format!("**/{FOLDER}/**"))? {
            let folder = file.ancestors().filter(|above| above.file_name() == FOLDER).last();
            // A skill that is a whole repository brings that one's settings into its copies.
            let is_in_a_skill = |folder: &RelPath| {
                folder
                    .ancestors()
                    .any(|above| above.under(self.root()).with_file_name(crate::config::RECORD).exists())
            };
            roots.extend(
                folder
                    .filter(|folder| folder.under(self.root()).is_dir() && !is_in_a_skill(&folder.parent()))
                    .map(|folder| folder.parent()),
            );
        }
        if roots.is_empty() || self.root().join(FOLDER).is_dir() {
            roots.insert(RelPath::default());
        }
        Ok(roots.into_iter().collect())
    }
}
