//! `trust`: the user's word that a project may read repositories on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::common::{Error, Result};
use crate::format::Repo;
use crate::project::Project;
use crate::project::trust::real_place;
use crate::resolve::Resolver;

/// The outcome of [`trust`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Trusted {
    /// The repositories that this call has added.
    pub added: BTreeSet<PathBuf>,
    /// Those that the project could read before.
    pub known: BTreeSet<PathBuf>,
}

/// Records `sources`, which are written as in ai.yaml. Without any, it records every repository on disk that the
/// project and its bases name.
pub fn trust(project: &Project, sources: &[String]) -> Result<Trusted> {
    let mut trusted = Trusted { known: project.trust.recorded()?, ..Trusted::default() };
    let mut record = |places: BTreeSet<PathBuf>| {
        trusted.added.extend(places.difference(&trusted.known).cloned());
        project.trust.record(places)
    };
    if !sources.is_empty() {
        record(sources.iter().map(|source| place_of(source, project.root())).collect::<Result<_>>()?)?;
        return Ok(trusted);
    }
    // A base says what it names only once it is trusted itself.
    let mut seen = BTreeSet::new();
    loop {
        let resolver = Resolver::lenient(project)?;
        let places: BTreeSet<PathBuf> = &resolver.untrusted() - &seen;
        if places.is_empty() {
            resolver.verify()?;
            project.settings.sound_lock()?;
            return Ok(trusted);
        }
        seen.extend(places.clone());
        record(places)?;
    }
}

fn place_of(source: &str, root: &Path) -> Result<PathBuf> {
    let repo = Repo::parse(source, root).map_err(Error::usage)?;
    match repo.folder().map(real_place) {
        Some(place) if place.exists() => Ok(place),
        Some(place) => Err(Error::usage(format!("{} does not exist", place.display()))
            .hint("the path starts from the project's root, as in ai.yaml")),
        None => Err(Error::usage(format!("{repo} is not on this disk, so it needs no trust"))),
    }
}

/// Records a `repo` that the user has typed as trusted, unless the project may read it anyway.
pub(super) fn remember(project: &Project, repo: &Repo) -> Result<()> {
    let Some(place) = repo.folder().map(real_place) else { return Ok(()) };
    if project.trust.is_in_trusted_folder(&place) || project.trust.recorded()?.contains(&place) {
        return Ok(());
    }
    project.trust.record([place])
}
