//! `navyk sync` and `navyk cache`

use std::collections::BTreeMap;

use clap::{Args, Subcommand};
use clap_complete::ArgValueCandidates;

use super::{Global, output, report};
use crate::common::{Error, Options, RelPath, Result, words};
use crate::config::agents::Agent;
use crate::ops::{self, Action, Change, Mode, Synced};
use crate::project::Project;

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

#[derive(Args)]
pub struct Unlisted {
    /// Take a commit that is on no branch or tag of its source, such as a pull request's
    #[arg(long)]
    allow_unlisted: bool,
}

impl Unlisted {
    pub fn project(&self, global: &Global) -> Result<Project> {
        Project::open(&global.directory, Options { allow_unlisted: self.allow_unlisted, ..global.options()? })
    }
}

/// A line for each rule that keeps files from reaching a clone as they are, and what to do about those.
fn left_out(synced: &Synced) -> (Vec<String>, Vec<String>) {
    let kinds = [
        (&synced.left_out, "ignores", "", "clones will lack them; commit them with `git add --force`"),
        (
            &synced.altered,
            "alters",
            "the attribute ",
            "clones will differ; give them `-text -ident` in .gitattributes",
        ),
    ];
    let (mut lines, mut advice) = (vec![], vec![]);
    for (files, verb, cause, remedy) in kinds.into_iter().filter(|(files, ..)| !files.is_empty()) {
        let mut by_rule = BTreeMap::<&str, Vec<&RelPath>>::new();
        files.iter().for_each(|file| by_rule.entry(&file.rule).or_default().push(&file.path));
        for (rule, paths) in by_rule {
            lines.push(format!("git {verb} {}, by {cause}{rule}", words::list(paths, "and")));
        }
        advice.push(format!("{remedy}, or ignore the whole agent folder in .gitignore"));
    }
    (lines, advice)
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
    lock_news(synced);
    news(synced, "warning");
}

/// What a merge or a new pin has brought, and what git will not take of the files that were written.
fn lock_news(synced: &Synced) {
    synced.merged.iter().for_each(|file| output::status("Merged", file));
    synced.merge_notes.iter().for_each(|note| output::note(note));
    super::update::pins(&synced.pins);
    let (lines, advice) = left_out(synced);
    lines.iter().for_each(|line| report::warning(line));
    advice.iter().for_each(|line| output::note(line));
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
    if !synced.ignored_skills.is_empty() {
        let names = words::list(&synced.ignored_skills, "and");
        output::note(&format!("not copied, since git ignores the source and would commit the copy: {names}"));
    }
    for folder in &synced.unchecked {
        output::note(&format!("git ignores {folder}, so no clone has it and it is not checked"));
    }
    report::skipped(&synced.skipped);
}

impl Sync {
    pub fn run(self, global: &Global) -> Result<()> {
        let project = global.project()?;
        let mut synced =
            ops::sync(&project, &self.agents, if self.check { Mode::Check } else { self.force.mode() })?;
        if global.json {
            output::json(&synced)?;
        }
        report::diagnostics(&synced.diagnostics);
        let (mut stale, mut advice) = (vec![], vec![]);
        if self.check {
            stale.extend(synced.merged.iter().map(|file| format!("{file} has a merge that is not settled")));
            stale.extend(synced.lock_changed.then(|| "ai.lock does not match ai.yaml".to_owned()));
            stale.extend(std::mem::take(&mut synced.changes).iter().map(drift));
            let remedy = match std::env::var_os("GIT_INDEX_FILE") {
                Some(_) => "run `navyk sync`, and stage its files with `git add`",
                None => "run `navyk sync`",
            };
            advice.extend((!stale.is_empty()).then(|| remedy.to_owned()));
            let (lines, remedies) = left_out(&synced);
            stale.extend(lines);
            advice.extend(remedies);
            synced.ignored_skills.clear();
        } else {
            lock_news(&synced);
            if synced.lock_changed && synced.merged.is_empty() {
                output::status("Locked", &project.places().lock);
            }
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
                return Err(Error::content("the project is out of sync").details(stale).hints(advice));
            }
            None if synced.changes.is_empty()
                && synced.folders.iter().any(|folder| !synced.unchecked.contains(folder)) =>
            {
                synced.folders.retain(|folder| !synced.unchecked.contains(folder));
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
