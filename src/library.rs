//! What other crates do with a project.

use crate::common::{Diagnostic, Result};
use crate::format::Arguments;
use crate::ops::{self, Listing, Reach, Rendered};
use crate::project::Project;

impl Project {
    /// The skills within `reach`, from every source, as `navyk list` gives them. Imports that the cache lacks
    /// are fetched. A broken skill is a diagnostic beside the others.
    pub fn resolve(&self, reach: Reach) -> Result<Listing> {
        ops::list(self, reach)?.reliable()
    }

    /// The prompt that `navyk run` prints for a skill, a route, `a,b` or a `~name values…` line. An import that
    /// is not locked yet is written to ai.lock, unless `Options::locked` is set.
    pub fn render(&self, name: &str, arguments: &Arguments) -> Result<Rendered> {
        ops::run(self, name, arguments, None)
    }

    /// The problems that `navyk lint` reports, sorted by file and position.
    pub fn lint(&self) -> Result<Vec<Diagnostic>> {
        ops::lint(self, &[], false).map(|linted| linted.diagnostics)
    }
}
