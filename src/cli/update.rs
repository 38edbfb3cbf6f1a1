//! `navyk update`

use clap::{Args, ValueEnum};
use console::style;

use super::sync::{AllowUnlistedArg, ForceArg, aftermath};
use super::{GlobalArgs, complete, output, report};
use crate::common::{Diagnostic, Error, Result, escape};
use crate::ops::{
    self, ChangeKind, CompletionKind, FileChange, PinMove, PinReport, SkillUpdate, SyncMode, UpdateOptions,
    Updated,
};

#[derive(Args)]
#[command(after_help = "Examples:\n  navyk update release-notes --dry-run\n  navyk update --check")]
pub struct Update {
    /// Imports to move [default: all of them, and the base]
    #[arg(value_name = "NAME", add = complete::names(CompletionKind::Import))]
    names: Vec<String>,
    /// Move the base that navyk.yaml extends
    #[arg(long)]
    base: bool,
    /// Show the changes, and write nothing
    #[arg(long, conflicts_with = "force")]
    dry_run: bool,
    /// As --dry-run, and exit with 1 if anything is newer
    #[arg(long, conflicts_with = "force")]
    check: bool,
    /// How to print the changes
    #[arg(long, value_enum, default_value = "human", conflicts_with = "json")]
    format: Format,
    #[command(flatten)]
    force: ForceArg,
    #[command(flatten)]
    unlisted: AllowUnlistedArg,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Human,
    /// For a pull request's description
    Markdown,
}

const AS_WRITTEN: &str = "Its text with the tags unfilled, which other values would show";

fn moved(pin: &PinMove) -> String {
    let from = pin.from.as_ref().map_or("not locked", |commit| commit.short());
    let tag = pin.moved_tag.as_ref().map(|tag| format!("; the tag `{tag}` has moved")).unwrap_or_default();
    format!("{from} -> {} in {}{tag}", pin.to.short(), pin.repo)
}

/// What there is to say of a skill before its diffs.
fn facts(skill: &SkillUpdate) -> Vec<String> {
    let headline = match (&skill.pin, skill.action) {
        (_, ChangeKind::Removed) => "no longer inherited".to_owned(),
        (Some(pin), _) if !skill.is_newer() => format!("{}; same content", moved(pin)),
        (Some(pin), _) => moved(pin),
        (None, _) => "changed by the base".to_owned(),
    };
    let capabilities = skill.capabilities.lines().into_iter().map(|line| format!("new {line}"));
    let gap = |gap: &Diagnostic| [std::slice::from_ref(&gap.message), &gap.help].concat().join("; ");
    std::iter::once(headline)
        .chain(skill.inputs.clone())
        .chain(capabilities)
        .chain(skill.gaps.iter().map(gap))
        .collect()
}

fn file_line(skill: &SkillUpdate, file: &FileChange) -> String {
    let verb = match file.action {
        ChangeKind::Added => "added",
        ChangeKind::Updated => "changed",
        ChangeKind::Removed => "removed",
    };
    let remark = match file.diff.as_deref() {
        None => " (not text)",
        Some("") if file.action == ChangeKind::Updated => " (mode or line ends)",
        Some(_) => "",
    };
    format!("{verb} {}/{}{remark}", skill.name, file.path)
}

fn human(report: &PinReport, coloured: bool) -> String {
    let bold = |text: &str| style(escape::line(text).into_owned()).bold().force_styling(coloured);
    let part = |title: &str, diff: &str| {
        let title = style(escape::line(title)).yellow().force_styling(coloured);
        format!("{title}\n{}", report::diff(diff, coloured))
    };
    let mut out = String::new();
    if let Some(base) = &report.base {
        out += &format!("{} {}\n", bold("base"), escape::line(&moved(base)));
    }
    if let Some(diff) = &report.base_settings {
        out += &part("changed the base's navyk.yaml", diff);
    }
    for skill in &report.skills {
        let facts: Vec<String> = facts(skill).iter().map(|fact| escape::line(fact).into_owned()).collect();
        out += &format!("{} {}\n", bold(&skill.name), facts.join("\n  "));
        for file in &skill.files {
            out += &part(&file_line(skill, file), file.diff.as_deref().unwrap_or_default());
        }
        if let Some(diff) = &skill.template {
            out += &part(AS_WRITTEN, diff);
        }
    }
    out
}

/// Reports the pins that a command has made or moved on its way. Its own result keeps stdout.
pub fn pins(report: &PinReport) {
    output::log(&human(report, console::colors_enabled_stderr()));
}

/// Upstream's words stand only inside code fences, so they cannot mention anyone or hide anything.
fn markdown(updated: &Updated) -> String {
    let fenced = |language: &str, text: &str| {
        let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        format!("{fence}{language}\n{}\n{fence}\n\n", escape::block(text.trim_end()))
    };
    let mut out = String::from("## Skill updates\n\n");
    out.extend(updated.pins.base.iter().map(|base| format!("### Base\n\n{}", fenced("text", &moved(base)))));
    out.extend(
        updated.pins.base_settings.iter().map(|diff| format!("Its navyk.yaml:\n\n{}", fenced("diff", diff))),
    );
    for skill in updated.pins.skills.iter().filter(|skill| skill.is_newer()) {
        let plain = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
        let summary: Vec<String> =
            facts(skill).into_iter().chain(skill.files.iter().map(|file| file_line(skill, file))).collect();
        let name: String = skill.name.chars().map(plain).collect();
        out += &format!("### `{name}`\n\n{}", fenced("text", &summary.join("\n")));
        for file in &skill.files {
            let Some(diff) = file.diff.as_ref().filter(|diff| !diff.is_empty()) else { continue };
            out += &fenced("diff", &format!("--- a/{0}\n+++ b/{0}\n{diff}", file.path));
        }
        out.extend(skill.template.iter().map(|diff| format!("{AS_WRITTEN}:\n\n{}", fenced("diff", diff))));
    }
    if !updated.diagnostics.is_empty() {
        let causes: Vec<String> = updated.diagnostics.iter().map(ToString::to_string).collect();
        out += &format!("### Not updated\n\n{}", fenced("text", &causes.join("\n")));
    } else if !updated.is_newer() {
        out += "Nothing that agents read has changed.\n";
    }
    out
}

impl Update {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let mode = if self.check || self.dry_run { SyncMode::Check } else { self.force.mode() };
        let project = self.unlisted.project(global)?;
        let updated = ops::update(&project, &UpdateOptions { names: self.names, base: self.base }, mode)?;
        match self.format {
            _ if global.json => output::json(&updated)?,
            Format::Human => output::print(&human(&updated.pins, console::colors_enabled()))?,
            Format::Markdown => output::print(&markdown(&updated))?,
        }
        updated.sync.iter().for_each(aftermath);
        report::diagnostics(&updated.diagnostics);
        match updated.error() {
            Some(error) => return Err(error),
            None if !updated.is_newer()
                && updated.sync.as_ref().is_some_and(|synced| synced.lock_changed) =>
            {
                output::status("Updated", "the commits in ai.lock; no content has changed");
            }
            None if !updated.is_newer() => output::status("Up to date", "no source has newer content"),
            None if self.check => {
                return Err(Error::content("newer versions are available").hint("run `navyk update`"));
            }
            None if self.dry_run => output::note("nothing was written"),
            None => output::status("Updated", &project.layout().lock),
        }
        Ok(())
    }
}
