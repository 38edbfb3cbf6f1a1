//! `diff`: what agents read now, against what they read at a commit of the project's own repository.

use serde::Serialize;

use super::patch::after_merge;
use super::pins::{PinReport, resolve};
use crate::common::{Diagnostic, Result, Severity};
use crate::project::{Project, at_commit};
use crate::resolve::Resolver;

/// The outcome of [`diff`].
#[derive(Clone, Debug, Serialize)]
pub struct Compared {
    #[serde(flatten)]
    pub pins: PinReport,
    /// What kept skills from being read, on either side.
    pub diagnostics: Vec<Diagnostic>,
}

/// Both sides are made from their settings and locks, so the copies need not be committed. Nothing is written.
pub fn diff(project: &Project, revision: &str) -> Result<Compared> {
    let (mut earlier, _scratch) = at_commit::open(project, revision)?;
    // A merge on the host may have broken a patch, and the pull request that mends it needs a review too.
    after_merge::mend(&mut earlier)?;
    // A skill that git ignores is in no commit.
    let now = project.clone().into_shared();
    let (old_resolver, new_resolver) = (Resolver::new(&earlier)?, Resolver::new(&now)?);
    let (old, new) = (resolve(&old_resolver, None), resolve(&new_resolver, None));
    let problems = old.obstacles().chain(new.obstacles()).filter(|found| found.severity == Severity::Error);
    Ok(Compared {
        diagnostics: problems.cloned().collect(),
        pins: PinReport::compare((&old_resolver, &old), (&new_resolver, &new), |name| {
            old.failure(name).is_none()
        })?,
    })
}
