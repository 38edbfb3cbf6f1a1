//! `navyk test`

pub mod changes;
mod documents;
mod text;

use std::sync::Arc;
use std::time::Duration;

use clap::{ArgGroup, Args, ValueEnum, value_parser};
use clap_complete::ArgValueCandidates;

use super::model_args::ModelArgs;
use super::recursive::RecursiveArg;
use super::{GlobalArgs, complete, output, report};
use crate::common::{Error, Result};
use crate::config::Agent;
use crate::ops::{
    self, BatchOptions, CompletionKind, ModelOptions, ModelRuns, Responder, TestOptions, TestReport,
};

#[derive(Args)]
#[command(
    group = ArgGroup::new("responder").args(["model", "agent"]),
    after_help = "Examples:\n  navyk test\n  navyk test notes --model qwen3 --against main\n  navyk test --agent codex --format junit"
)]
pub struct Test {
    /// The skills to test, by name or path [default: all that have cases]
    #[arg(value_name = "NAME", conflicts_with = "recursive", add = complete::names(CompletionKind::Runnable))]
    names: Vec<String>,
    /// Also run the skills as they were at this commit, and compare
    #[arg(long, value_name = "REV")]
    against: Option<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value = "human", conflicts_with = "json")]
    format: Format,
    #[command(flatten)]
    recursive: RecursiveArg,

    /// Count the calls, and make none
    #[arg(long, requires = "responder", help_heading = "With a model or an agent")]
    dry_run: bool,
    /// Run the cases in this installed agent
    #[arg(long, value_parser = Agent::named, add = ArgValueCandidates::new(complete::agents), help_heading = "With a model or an agent")]
    agent: Option<&'static Agent>,
    /// The longest that one run of the agent takes
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 600,
        requires = "agent",
        help_heading = "With a model or an agent"
    )]
    time_limit: u32,
    #[command(flatten, next_help_heading = "With a model or an agent")]
    runs: RunArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Human,
    Json,
    /// JUnit XML, for CI
    Junit,
    /// For a pull request or a job's summary
    Markdown,
}

// The flags that `test` and `update --test` share. Each defines the group `responder` that they require. A doc
// comment here would replace their descriptions in the help.
#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    model: ModelArgs,
    /// Have this model judge sentences [default: whoever answers]
    #[arg(long, value_name = "MODEL", requires = "responder")]
    judge: Option<String>,
    /// How often to run each case [default: 3, and 5 to compare versions]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=100), requires = "responder")]
    runs: Option<u8>,
    /// How many calls to make at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u8).range(1..=64), requires = "responder")]
    jobs: u8,
    /// The most calls to make
    #[arg(long, value_name = "N", requires = "responder")]
    max_calls: Option<usize>,
    /// Ask again even where the cache has an answer
    #[arg(long, requires = "responder")]
    no_cache: bool,
}

impl RunArgs {
    pub fn has_model(&self) -> bool {
        self.model.model.is_some()
    }

    /// How to ask `agent`, or else the model, if there is either.
    pub fn model_runs(&self, agent: Option<Responder>, is_dry_run: bool) -> Result<Option<ModelRuns>> {
        let Some(responder) = agent.or(self.model.options()?.map(Responder::Model)) else { return Ok(None) };
        let judge = self.judge.as_ref().map(|judge| self.model.options_for(judge)).transpose()?;
        Ok(Some(ModelRuns {
            responder: Arc::new(responder),
            // The temperature is a property of what is tested, and some models refuse any.
            judge: judge.map(|judge| Arc::new(Responder::Model(ModelOptions { temperature: None, ..judge }))),
            runs: self.runs.map(usize::from),
            is_dry_run,
            batch: BatchOptions {
                jobs: self.jobs.into(),
                max_calls: self.max_calls,
                is_fresh: self.no_cache,
            },
        }))
    }
}

impl Test {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let agent =
            self.agent.map(|agent| Responder::Agent(agent, Duration::from_secs(self.time_limit.into())));
        let model_runs = self.runs.model_runs(agent, self.dry_run)?;
        let allows_no_cases = self.recursive.recursive;
        let mut options =
            TestOptions { names: self.names, against: self.against, model_runs, allows_no_cases };
        let global = &GlobalArgs { json: global.json || self.format == Format::Json, ..global.clone() };
        let mut junit = documents::Junit::default();
        let mut has_cases = false;
        let outcome = self.recursive.each(global, |global| {
            let path = global.nested.as_ref().map(|(path, _)| path.as_str());
            let tested = test_project(global, &options);
            let tested = tested.inspect_err(|error| junit.add_failure(error, path))?;
            has_cases |= !tested.cases.is_empty();
            // The limit holds for all the projects together.
            if let Some(left) = options.model_runs.as_mut().and_then(|runs| runs.batch.max_calls.as_mut()) {
                *left = left.saturating_sub(tested.calls.made);
            }
            report::diagnostics(&tested.diagnostics);
            match self.format {
                _ if global.json => output::json(&tested)?,
                Format::Junit => junit.add(&tested, path),
                Format::Markdown => output::print(&documents::markdown(&tested, self.dry_run, path))?,
                _ => output::print(&text::report(&tested, self.dry_run))?,
            }
            if tested.interrupted_by.is_some() && self.format == Format::Junit {
                output::print(&junit.document())?;
            }
            end_if_interrupted(&tested)?;
            tested.error().map_or(Ok(()), Err)
        });
        if self.format == Format::Junit {
            output::print(&junit.document())?;
        }
        outcome?;
        if has_cases { Ok(()) } else { Err(Error::usage("no project has any cases")) }
    }
}

/// Tests the project, in which `options` may name skills by their paths.
fn test_project(global: &GlobalArgs, options: &TestOptions) -> Result<TestReport> {
    let (mut project, mut options) = (global.project()?, options.clone());
    for name in &mut options.names {
        (project, *name) = ops::pointed_at(project, &global.directory, name)?;
    }
    ops::test(&project, &options)
}

/// Ends by the signal that cut the run short, so that a shell's loop stops too.
fn end_if_interrupted(tested: &TestReport) -> Result<()> {
    let Some(signal) = tested.interrupted_by else { return Ok(()) };
    output::note("interrupted; the answers so far are cached, and the same command goes on from them");
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    Err(Error::environment("the run was interrupted"))
}
