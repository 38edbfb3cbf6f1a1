//! `test`: tries skills on their cases, without a model or with one, and beside an earlier version.

mod candidates;
mod evals;
mod exact;
mod judging;
mod outcome;
mod picking;
mod report;
mod rerouting;
mod statistics;
mod suite;
mod trials;

pub use report::{CaseResult, GroupResult, StatusCounts, TestKind, TestReport, TestStatus};
pub use rerouting::Rerouted;
pub use statistics::{Change, Rate};

pub(super) use candidates::{breakers, try_candidates};
pub(super) use rerouting::rerouted;

use std::sync::Arc;

use tempfile::TempDir;

use crate::common::{Error, IoContext, RelPath, Result, Severity, SkillName};
use crate::project::{Project, at_commit};
use crate::resolve::Reach;
use crate::runner::batch::{BatchOptions, Responder};
use suite::Version;

/// The error of a case whose calls were never started.
const NOT_RUN: &str = "it was not run, since call after call had failed";

/// What [`test`] tries.
#[derive(Clone, Default)]
pub struct TestOptions {
    /// The skills; all if there are none.
    pub names: Vec<String>,
    /// A commit whose skills are tried too, on today's cases.
    pub against: Option<String>,
    pub model_runs: Option<ModelRuns>,
    /// Whether a project with no case gets an empty report in place of an error.
    pub allows_no_cases: bool,
}

/// Who is asked, and how often.
#[derive(Clone)]
pub struct ModelRuns {
    pub responder: Arc<Responder>,
    /// Who judges sentences, if not the responder.
    pub judge: Option<Arc<Responder>>,
    /// How often each case is run, in place of the default.
    pub runs: Option<usize>,
    /// Only count the calls.
    pub is_dry_run: bool,
    pub batch: BatchOptions,
}

/// Runs the cases. This pins nothing, and writes nothing in the project.
pub fn test(project: &Project, options: &TestOptions) -> Result<TestReport> {
    if options.against.is_some() && !project.pointed.is_empty() {
        return Err(Error::usage("`--against` compares only skills of the project")
            .hint("declare the skill with `navyk add PATH`"));
    }
    let now = Version::whole(project)?;
    let named =
        options.names.iter().map(|name| Ok(now.resolver.one(name, Reach::Available)?.skill.name.clone()));
    let named: Vec<SkillName> = named.collect::<Result<_>>()?;
    let mut suite = now.cases(&|name| named.is_empty() || named.iter().any(|wanted| **wanted == *name))?;
    // A skill that is broken has cases that cannot be read, and is missing from among the others' rivals.
    let obstacles = now.resolution.obstacles().cloned();
    suite.problems.extend(obstacles.map(|found| if named.is_empty() { found } else { found.tolerated() }));
    let untested = named.iter().find(|name| suite.cases.iter().all(|case| case.skill != **name));
    if suite.problems.iter().all(|found| found.severity < Severity::Error)
        && (suite.cases.is_empty() || untested.is_some())
    {
        return if options.allows_no_cases {
            Ok(TestReport::default())
        } else {
            Err(no_cases(project, untested))
        };
    }
    let earlier = options.against.as_ref().map(|revision| at_revision(&now, revision)).transpose()?;
    let before = earlier.as_ref().map(|(project, _)| Version::whole(project)).transpose()?;
    let trials = trials::run(&suite.cases, &now, before.as_ref(), options.model_runs.as_ref())?;
    Ok(TestReport::new(suite, trials))
}

/// The project's skills as they were. It gets stand-ins for the files that give today's stacks away, so that the
/// same bundled skills are their rivals.
fn at_revision(now: &Version, revision: &str) -> Result<(Project, TempDir)> {
    let (earlier, scratch) = at_commit::open(now.resolver.project, revision)?;
    let signatures =
        now.resolution.skills.iter().flat_map(|resolved| now.resolver.signatures(&resolved.skill));
    for path in signatures.filter_map(|path| RelPath::parse(path).ok()) {
        let place = earlier.disk.root.resolve(&path)?;
        if !place.exists() {
            std::fs::create_dir_all(&place).doing("create", &place)?;
        }
    }
    Ok((earlier, scratch))
}

fn no_cases(project: &Project, name: Option<&SkillName>) -> Error {
    let message = name.map_or("no skill has any cases".to_owned(), |name| format!("`{name}` has no cases"));
    let file = format!("{}/{}.yaml", project.layout().tests, name.map_or("NAME", |name| name));
    Error::usage(message).hint(format!("start {file} with `routing: [{{query: what a user would ask}}]`"))
}
