//! `navyk sync` and `navyk cache`

use std::collections::BTreeMap;

use clap::{Args, Subcommand};
use clap_complete::ArgValueCandidates;

use super::recursive::RecursiveArg;
use super::{GlobalArgs, output, report};
use crate::common::{Error, Options, RelPath, Result, words};
use crate::config::Agent;
use crate::ops::{self, ChangeKind, CopyChange, SyncMode, SyncReport};
use crate::project::Project;

pub const NO_AGENTS: &str = "no agents are set, so no folder is filled; run `navyk sync --agent NAME`, as with claude, codex or cursor";

#[derive(Args)]
#[command(after_help = "Examples:\n  navyk sync --agent claude --agent codex\n  navyk sync --locked --check")]
pub struct Sync {
    /// Also fill this agent's folder, from now on
    #[arg(long = "agent", value_name = "AGENT", num_args = 1.., value_parser = Agent::named, add = ArgValueCandidates::new(super::complete::agents), value_delimiter = ',')]
    agents: Vec<&'static Agent>,
    /// Write nothing, and exit with 1 if anything is out of date
    #[arg(long, conflicts_with = "force")]
    check: bool,
    /// Fail on skills in the agents' folders that navyk did not write
    #[arg(long, requires = "check")]
    strict: bool,
    #[command(flatten)]
    force: ForceArg,
    #[command(flatten)]
    recursive: RecursiveArg,
}

#[derive(Args)]
pub struct ForceArg {
    /// Overwrite edits to the synced copies of the skills concerned
    #[arg(long)]
    force: bool,
}

impl ForceArg {
    pub fn mode(&self) -> SyncMode {
        if self.force { SyncMode::Force } else { SyncMode::Write }
    }
}

#[derive(Args)]
pub struct AllowUnlistedArg {
    /// Take a commit that is on no branch or tag of its source, such as a pull request's
    #[arg(long)]
    allow_unlisted: bool,
}

impl AllowUnlistedArg {
    pub fn options(&self, global: &GlobalArgs) -> Result<Options> {
        Ok(Options { allow_unlisted: self.allow_unlisted, ..global.options()? })
    }

    pub fn project(&self, global: &GlobalArgs) -> Result<Project> {
        Project::open(&global.directory, self.options(global)?)
    }
}

/// A line for each rule that keeps files from reaching a clone as they are, and what to do about those.
fn left_out(synced: &SyncReport) -> (Vec<String>, Vec<String>) {
    let (force, unset) = ("commit them with `git add --force`", "give them `-text -ident` in .gitattributes");
    let kinds = [
        (&synced.left_out, "ignores", "", format!("clones will lack them; {force}")),
        (&synced.altered, "alters", "the attribute ", format!("clones will differ; {unset}")),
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

pub fn drift(change: &CopyChange) -> String {
    let what = match change.action {
        ChangeKind::Added => "is missing".to_owned(),
        ChangeKind::Removed => "is no longer declared".to_owned(),
        ChangeKind::Updated if change.bundled_text_changed => format!(
            "is from another version of navyk; {} bundles a different text",
            env!("CARGO_PKG_VERSION")
        ),
        ChangeKind::Updated if change.files.is_empty() => "is not as its record says".to_owned(),
        ChangeKind::Updated => format!("differs in {}", words::list(&change.files, "and")),
    };
    format!("{}/{} {what}", change.folder, change.name)
}

/// Reports the sync that ends another command. What it could not do for other skills is a warning.
pub fn aftermath(synced: &SyncReport) {
    report::warnings(&synced.diagnostics);
    lock_news(synced);
    news(synced, "warning");
}

/// What a merge or a new pin has brought, and what git will not take of the files that were written.
fn lock_news(synced: &SyncReport) {
    synced.merged.iter().for_each(|file| output::status("Merged", file));
    synced.merge_notes.iter().for_each(|note| output::note(note));
    super::changes::pins(&synced.pins);
    let (lines, advice) = left_out(synced);
    lines.iter().for_each(|line| report::warning(line));
    advice.iter().for_each(|line| output::note(line));
}

fn news(synced: &SyncReport, severity: &str) {
    let mut groups = BTreeMap::<(&str, &str), Vec<&str>>::new();
    for change in &synced.changes {
        let verb = match change.action {
            ChangeKind::Removed if change.files.is_empty() => "Released",
            ChangeKind::Removed => "Pruned",
            _ => "Synced",
        };
        groups.entry((verb, &change.folder)).or_default().push(&change.name);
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
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        self.recursive.each(global, |global| self.run_in(global))
    }

    fn run_in(&self, global: &GlobalArgs) -> Result<()> {
        let project = global.project()?;
        let mut synced = ops::sync(
            &project,
            &self.agents,
            if self.check { SyncMode::Check } else { self.force.mode() },
            self.strict,
        )?;
        if global.json {
            output::json(&synced)?;
        }
        report::diagnostics(&synced.diagnostics);
        let (mut stale, mut advice) = (vec![], vec![]);
        if self.check {
            (stale, advice) = differences(&synced);
            (synced.changes, synced.ignored_skills) = (vec![], vec![]);
        } else {
            lock_news(&synced);
            synced.unmanaged.iter().for_each(|skill| report::warning(&not_managed(skill)));
            if synced.lock_changed && synced.merged.is_empty() {
                output::status("Locked", &project.layout().lock);
            }
        }
        news(&synced, "error");
        if synced.folders.is_empty() {
            output::note(NO_AGENTS);
        }
        if let Some(error) = synced.error() {
            return Err(error.details(stale));
        } else if !stale.is_empty() {
            return Err(Error::content("the project is out of sync").details(stale).hints(advice));
        }
        synced.folders.retain(|folder| !synced.unchecked.contains(folder));
        if synced.changes.is_empty() && !synced.folders.is_empty() {
            let skills = words::count(synced.skills, "skill");
            output::status("Up to date", &format!("{skills} in {}", synced.folders.join(" and ")));
        }
        Ok(())
    }
}

/// A line for each thing that a check has found, and what to do about them.
fn differences(synced: &SyncReport) -> (Vec<String>, Vec<String>) {
    let mut lines: Vec<String> =
        synced.merged.iter().map(|file| format!("{file} has a merge that is not settled")).collect();
    if synced.lock_changed {
        lines.push("ai.lock does not match ai.yaml".to_owned());
    }
    lines.extend(synced.changes.iter().map(drift));
    let (of_git, mut advice) = left_out(synced);
    if !lines.is_empty() {
        let staging =
            std::env::var_os("GIT_INDEX_FILE").map_or("", |_| ", and stage its files with `git add`");
        advice.insert(0, format!("run `navyk sync`{staging}"));
    }
    lines.extend(synced.unmanaged.iter().map(|skill| not_managed(skill)));
    if !synced.unmanaged.is_empty() {
        advice.push("`navyk adopt` takes such skills over".to_owned());
    }
    ([lines, of_git].concat(), advice)
}

fn not_managed(skill: &str) -> String {
    format!("{skill} is not managed by navyk")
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
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let project = global.project()?;
        match self {
            Self::Dir if global.json => {
                output::json(&serde_json::json!({"dir": ops::cache_dir(&project)?.to_string_lossy()}))
            }
            Self::Dir => output::print_exactly(&format!("{}\n", ops::cache_dir(&project)?.display())),
            Self::Prune { days, all } => {
                let pruned = ops::cache_prune(&project, if all { None } else { Some(days) })?;
                let skills = words::count(pruned.skills, "cached skill");
                output::status("Removed", &format!("{skills}, {}", indicatif::HumanBytes(pruned.bytes)));
                if global.json { output::json(&pruned) } else { Ok(()) }
            }
        }
    }
}
