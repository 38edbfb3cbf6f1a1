//! `navyk update` and `navyk diff`

use clap::{ArgGroup, Args};

use super::changes::{Changes, ReportArgs};
use super::recursive::RecursiveArg;
use super::sync::{AllowUnlistedArg, ForceArg, aftermath};
use super::test::{self, RunArgs};
use super::{GlobalArgs, complete, output, report};
use crate::common::{Error, Result};
use crate::ops::{self, CompletionKind, SyncMode, UpdateOptions, UpdateTest};

#[derive(Args)]
#[command(
    group = ArgGroup::new("responder").arg("model").requires("test"),
    after_help = "Examples:\n  navyk update release-notes --dry-run\n  navyk update release-notes --to v2\n  navyk update --check --stat\n  navyk update --test --model qwen3"
)]
pub struct Update {
    /// Imports to move [default: all of them, and the base]
    #[arg(value_name = "NAME", conflicts_with = "recursive", add = complete::names(CompletionKind::Import))]
    names: Vec<String>,
    /// Move the base that navyk.yaml extends
    #[arg(long)]
    base: bool,
    /// Move to this branch, tag or commit, forward or back, and follow it from now on
    #[arg(long, value_name = "REF")]
    to: Option<String>,
    /// Show the changes, and write nothing
    #[arg(long, conflicts_with = "force")]
    dry_run: bool,
    /// As --dry-run, and exit with 1 if an update would change any content
    #[arg(long, conflicts_with = "force")]
    check: bool,
    /// Run the test cases on both versions, and hold back a skill that does worse
    #[arg(long)]
    test: bool,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    force: ForceArg,
    #[command(flatten)]
    unlisted: AllowUnlistedArg,
    #[command(flatten)]
    recursive: RecursiveArg,
    #[command(flatten, next_help_heading = "Testing on a model")]
    runs: RunArgs,
}

impl Update {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        self.recursive.each(global, |global| self.run_in(global))
    }

    fn run_in(&self, global: &GlobalArgs) -> Result<()> {
        let mode = if self.check || self.dry_run { SyncMode::Check } else { self.force.mode() };
        let project = self.unlisted.project(global)?;
        let test = self.test.then_some(UpdateTest { model_runs: self.runs.model_runs(None, self.dry_run)? });
        let options = UpdateOptions { names: self.names.clone(), base: self.base, to: self.to.clone(), test };
        let updated = ops::update(&project, &options, mode)?;
        if global.json {
            output::json(&updated)?;
        } else {
            let (diagnostics, newer_tags) = (&updated.diagnostics, &updated.newer_tags);
            self.report.print(
                global,
                &Changes { pins: &updated.pins, held: &updated.held, diagnostics, newer_tags },
            )?;
        }
        test::changes::tested(&updated, self.dry_run && self.runs.has_model());
        test::changes::rerouted(&updated.rerouted);
        updated.sync.iter().for_each(aftermath);
        report::diagnostics(&updated.diagnostics);
        match updated.error() {
            Some(error) => return Err(error),
            None if !updated.is_newer()
                && updated.sync.as_ref().is_some_and(|synced| synced.lock_changed) =>
            {
                output::status("Updated", "the commits in ai.lock; no content has changed");
            }
            None if !updated.is_newer() && updated.newer_tags.is_empty() => {
                output::status("Up to date", "no source has newer content");
            }
            None if !updated.is_newer() => {
                output::status("Up to date", "with the tags and ranges that are set")
            }
            None if self.check => {
                return Err(Error::content("newer versions are available").hint("run `navyk update`"));
            }
            None if self.dry_run => output::note("nothing was written"),
            None => output::status("Updated", &project.layout().lock),
        }
        Ok(())
    }
}

#[derive(Args)]
#[command(after_help = "Examples:\n  navyk diff\n  navyk diff origin/main --format markdown")]
pub struct Diff {
    /// A commit of this repository
    #[arg(value_name = "REV", default_value = "HEAD")]
    revision: String,
    #[command(flatten)]
    report: ReportArgs,
}

impl Diff {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let compared = ops::diff(&global.project()?, &self.revision)?;
        if global.json {
            output::json(&compared)?;
        } else {
            self.report.print(
                global,
                &Changes {
                    pins: &compared.pins,
                    held: &[],
                    diagnostics: &compared.diagnostics,
                    newer_tags: &[],
                },
            )?;
        }
        report::diagnostics(&compared.diagnostics);
        if compared.pins.is_empty() && compared.diagnostics.is_empty() {
            output::status("Unchanged", &format!("agents read what they did at {}", self.revision));
        }
        Error::after("some skills could not be compared", &compared.diagnostics).map_or(Ok(()), Err)
    }
}
