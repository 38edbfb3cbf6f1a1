//! `navyk sync` and `navyk cache`

use std::collections::BTreeMap;

use clap::{Args, Subcommand};
use clap_complete::ArgValueCandidates;

use super::{Global, output, report};
use crate::error::{Error, Result};
use crate::hosts::Agent;
use crate::ops::{self, Synced};
use crate::sync::{Action, Change, Mode};
use crate::words;

#[derive(Args)]
#[command(after_help = "Examples:\n  navyk sync --agent claude --agent codex\n  navyk sync --locked --check")]
pub struct Sync {
    /// Also fill this agent's folder, from now on
    #[arg(long = "agent", value_name = "AGENT", value_parser = Agent::named, add = ArgValueCandidates::new(super::complete::agents), value_delimiter = ',')]
    agents: Vec<&'static Agent>,
    /// Write nothing, and exit with 1 if anything is out of date
    #[arg(long, conflicts_with = "force")]
    check: bool,
    #[command(flatten)]
    force: Force,
}

#[derive(Args)]
pub struct Force {
    /// Overwrite edits to the synced copies of the skills concerned
    #[arg(long)]
    force: bool,
}

impl Force {
    pub fn mode(&self) -> Mode {
        if self.force { Mode::Force } else { Mode::Write }
    }
}

fn drift(change: &Change) -> String {
    let what = match change.action {
        Action::Added => "is missing".to_owned(),
        Action::Removed => "is no longer declared".to_owned(),
        Action::Updated if change.bundled_text_changed => format!(
            "is from another version of navyk; {} bundles a different text",
            env!("CARGO_PKG_VERSION")
        ),
        Action::Updated if change.files.is_empty() => "is not as its record says".to_owned(),
        Action::Updated => format!("differs in {}", words::list(&change.files, "and")),
    };
    format!("{}/{} {what}", change.folder, change.name)
}

/// Reports the sync that ends another command. What it could not do for other skills is a warning.
pub fn aftermath(synced: &Synced) {
    report::warnings(&synced.diagnostics);
    news(synced, "warning");
}

fn news(synced: &Synced, severity: &str) {
    let mut groups = BTreeMap::<(&str, &str), Vec<&str>>::new();
    for change in &synced.changes {
        let verb = match change.action {
            Action::Removed if change.files.is_empty() => "Released",
            Action::Removed => "Pruned",
            _ => "Synced",
        };
        groups.entry((verb, change.folder)).or_default().push(&change.name);
    }
    for ((verb, folder), names) in groups {
        output::status(verb, &format!("{folder}: {}", words::list(names, "and")));
    }
    synced.conflicts.iter().for_each(|conflict| report::conflict(conflict, severity));
    for name in &synced.unapplied {
        output::note(&format!(
            "`{name}` lies in an agent's folder, so that agent reads it without its settings; move it to .sourcecraft/skills/"
        ));
    }
    report::skipped(&synced.skipped);
}

impl Sync {
    pub fn run(self, global: &Global) -> Result<()> {
        let mut synced = ops::sync(
            &global.project()?,
            &self.agents,
            if self.check { Mode::Check } else { self.force.mode() },
        )?;
        if global.json {
            output::json(&synced)?;
        }
        report::diagnostics(&synced.diagnostics);
        let mut stale = vec![];
        if self.check {
            stale.extend(synced.lock_changed.then(|| "ai.lock does not match ai.yaml".to_owned()));
            stale.extend(std::mem::take(&mut synced.changes).iter().map(drift));
        } else if synced.lock_changed {
            output::status("Locked", crate::config::AI_LOCK);
        }
        news(&synced, "error");
        if synced.folders.is_empty() {
            let agents = Agent::ALL.iter().map(|agent| agent.name).collect::<Vec<_>>().join(", ");
            output::note(&format!(
                "no agents are set, so no folder is filled; run `navyk sync --agent NAME` with one of: {agents}"
            ));
        }
        match synced.error() {
            Some(error) => return Err(error.details(stale)),
            None if !stale.is_empty() => {
                return Err(Error::content("the project is out of sync")
                    .details(stale)
                    .hint("run `navyk sync`"));
            }
            None if synced.changes.is_empty() && !synced.folders.is_empty() => {
                output::status(
                    "Up to date",
                    &format!("{} in {}", words::count(synced.skills, "skill"), synced.folders.join(" and ")),
                );
            }
            None => {}
        }
        Ok(())
    }
}

#[derive(Subcommand)]
pub enum Cache {
    /// Print the cache's folder
    #[command(after_help = "Example:\n  navyk cache dir")]
    Dir,
    /// Remove what has not been used lately, apart from what this project has locked
    #[command(after_help = "Example:\n  navyk cache prune --days 7")]
    Prune {
        /// How long an entry may go unused
        #[arg(long, default_value_t = 30)]
        days: u32,
        /// Remove everything
        #[arg(long, conflicts_with = "days")]
        all: bool,
    },
}

impl Cache {
    pub fn run(self, global: &Global) -> Result<()> {
        let project = global.project()?;
        match self {
            Self::Dir if global.json => {
                output::json(&serde_json::json!({"dir": ops::cache_dir(&project)?.to_string_lossy()}))
            }
            Self::Dir => output::print_exactly(&format!("{}\n", ops::cache_dir(&project)?.display())),
            Self::Prune { days, all } => {
                let pruned = ops::cache_prune(&project, Some(days).filter(|_| !all))?;
                output::status(
                    "Removed",
                    &format!(
                        "{}, {}",
                        words::count(pruned.skills, "cached skill"),
                        indicatif::HumanBytes(pruned.bytes)
                    ),
                );
                if global.json { output::json(&pruned) } else { Ok(()) }
            }
        }
    }
}
