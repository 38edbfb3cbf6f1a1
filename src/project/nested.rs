//! Projects within projects, as in a monorepo.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Project;
use super::trust::Trust;
use crate::common::{Error, IoContext, RelPath, Result, RootFolder, Rule};
use crate::config::{EntrySource, FOLDER, ProjectLayout};
use crate::git::Checkout;
use crate::source::LocalSource;

/// The settings and the skills that bear on the project at `own`: its own, and those of the projects that lie above
/// it or that it extends. They are named as far as the files below `top` tell, so a copy is filled in rounds.
pub(super) fn related_places(top: &RootFolder, own: &RelPath) -> Vec<RelPath> {
    let (mut places, mut seen) = (vec![], BTreeSet::new());
    let mut roots: Vec<RelPath> = own.ancestors().chain([RelPath::default()]).collect();
    while let Some(root) = roots.pop() {
        places.push(root.join(FOLDER));
        let (true, Ok(Ok(folder))) =
            (seen.insert(root.clone()), top.resolve(&root).map(|real| RootFolder::new(&real)))
        else {
            continue;
        };
        let checkout = Arc::new(Checkout::without_git(folder.path()));
        let settings =
            LocalSource::in_checkout(checkout, folder, ProjectLayout::of_repository()).settings(top.path());
        for entry in &settings.ai.entries {
            if let EntrySource::Path(path) = &entry.source {
                places.extend(root.follow(path));
            }
        }
        roots.extend(settings.navyk.extends_path.and_then(|(way, _)| root.follow(&way).ok()));
    }
    places
}

impl Project {
    /// The nearest project above this one in its repository.
    pub(crate) fn above(&self) -> Option<Self> {
        let depth = self.disk.checkout.prefix().parts().count();
        let mut folders = self.disk.root.path().ancestors().skip(1).take(depth);
        self.beside(&"../".repeat(1 + folders.position(|folder| folder.join(FOLDER).is_dir())?)).ok()
    }

    /// Fails if a sparse checkout hides the navyk.yaml of a project above, whose `allow` binds this one.
    pub(crate) fn require_rules_from_above(&self) -> Result<()> {
        let prefix = self.disk.checkout.prefix();
        let Some(top) = self.disk.checkout.at_top().filter(|_| !prefix.is_root()) else { return Ok(()) };
        for root in prefix.parent().ancestors().chain([RelPath::default()]) {
            let (folder, rules) = (root.join(FOLDER), root.unchecked_child(&self.layout().navyk));
            if !rules.under(top.root()).exists() && !top.tracked_in(&rules)?.is_empty() {
                top.require_on_disk(&folder)?;
            }
        }
        Ok(())
    }

    /// The project that `way` leads to from this one's root, within their repository. If this is a scratch copy, so
    /// is that.
    pub(crate) fn beside(&self, way: &str) -> Result<Self> {
        let refuse = |why: &str| Error::breaking(Rule::InvalidSource, format!("`{way}` {why}"));
        let outside = || refuse("is not in this repository").hint("name another repository with `repo`");
        let folder = self.disk.checkout.prefix().follow(way).map_err(|_| outside())?;
        let (checkout, top) =
            self.disk.checkout.at(&folder).zip(self.disk.checkout.top()).ok_or_else(outside)?;
        let place = checkout.root();
        if !place.join(FOLDER).is_dir() {
            return Err(refuse(&format!("has no {FOLDER} folder"))
                .hint("run `navyk init` there; a sparse checkout has to include it"));
        }
        let root = RootFolder::new(place).doing("read", place)?;
        // A link or a submodule on the way leads to files that are not this repository's.
        if folder
            .ancestors()
            .any(|above| above.under(top).is_symlink() || above.under(top).join(".git").exists())
        {
            return Err(outside());
        }
        let shown_root = format!("{}{}/", self.disk.shown_root, way.trim_end_matches('/'));
        let disk = LocalSource::in_checkout(Arc::new(checkout), root, ProjectLayout::of_repository());
        let disk = disk.with_ignored_skills(self.disk.ignored_skills).shown_at(shown_root);
        let root = folder.under(top);
        let (settings, trust) = (disk.settings(&root), Arc::new(Trust::new(&root, &self.options)));
        Ok(Self { disk: Arc::new(disk), root, trust, ..self.with_settings(settings) })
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
