//! Reports of how skills change, for `update`, `diff` and any command that moves a pin.

mod markdown;
mod summary;

use clap::{Args, ValueEnum};
use console::style;

use super::{GlobalArgs, output, report};
use crate::common::{Diagnostic, Result, SkillName, escape};
use crate::ops::{ChangeKind, FailedSkill, FileChange, NewerTag, PinMove, PinReport, SkillUpdate};

const AS_WRITTEN: &str = "Its text with the tags unfilled, which other values would show";

/// What a report is made of.
pub struct Changes<'a> {
    pub pins: &'a PinReport,
    pub held: &'a [FailedSkill],
    /// Every problem, those of the held skills too.
    pub diagnostics: &'a [Diagnostic],
    pub newer_tags: &'a [NewerTag],
}

#[derive(Args)]
pub struct ReportArgs {
    /// Print only the summary
    #[arg(long, conflicts_with = "json")]
    stat: bool,
    /// How to print the changes
    #[arg(long, value_enum, default_value = "human", conflicts_with = "json")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Human,
    /// For a pull request's description
    Markdown,
}

impl ReportArgs {
    pub fn print(&self, global: &GlobalArgs, changes: &Changes) -> Result<()> {
        let summary = summary::lines(changes, summary::SCREEN_LINES)
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>();
        let details =
            if self.stat { String::new() } else { details(changes.pins, console::colors_enabled()) };
        output::print(&match self.format {
            Format::Markdown => markdown::write(changes, self.stat, global.nested.as_ref()),
            Format::Human if details.is_empty() => summary,
            Format::Human => format!("{summary}\n{details}"),
        })
    }
}

/// Reports the pins that a command has made or moved on its way. Its own result keeps stdout.
pub fn pins(report: &PinReport) {
    output::log(&details(report, console::colors_enabled_stderr()));
}

fn moved(pin: &PinMove) -> String {
    let from = pin.from.as_ref().map_or("not locked", |commit| commit.short());
    let mut line = format!("{from} -> {} in {}", pin.to.short(), pin.repo);
    if pin.from.as_ref() == Some(&pin.to) && pin.content_changed {
        line += "; its pin now has the files that it names outside its folder";
    }
    line.extend(pin.moved_tag.iter().map(|tag| format!("; the tag `{tag}` has moved")));
    line.extend(pin.refs.iter().map(|[from, to]| format!("; it followed {from}, and follows {to}")));
    line.extend(pin.paths.iter().map(|[from, to]| format!("; {from} is now {to}")));
    line
}

/// What there is to say of a skill before its diffs.
fn facts(report: &PinReport, skill: &SkillUpdate) -> Vec<String> {
    let headline = match (&skill.pin, skill.action, report.base.is_some()) {
        (_, ChangeKind::Removed, true) => "no longer inherited".to_owned(),
        (_, ChangeKind::Removed, false) => "removed".to_owned(),
        (Some(pin), ..) if !skill.is_newer() => format!("{}; same content", moved(pin)),
        (Some(pin), ..) => moved(pin),
        (None, _, true) => "changed by the base".to_owned(),
        (None, ChangeKind::Added, false) => "added".to_owned(),
        (None, ..) => "changed here".to_owned(),
    };
    let mut facts = vec![headline];
    facts.extend(skill.patch_note().map(str::to_owned));
    facts.extend(skill.inputs.iter().cloned());
    facts.extend(skill.capabilities.lines().into_iter().map(|line| format!("new {line}")));
    facts.extend(
        skill.gaps.iter().map(|gap| [std::slice::from_ref(&gap.message), &gap.help].concat().join("; ")),
    );
    facts
}

fn file_line(skill: &SkillName, file: &FileChange) -> String {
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
    format!("{verb} {skill}/{}{remark}", file.path)
}

fn titled(title: &str, diff: &str, coloured: bool) -> String {
    format!(
        "{}\n{}",
        style(escape::line(title)).yellow().force_styling(coloured),
        report::diff(diff, coloured)
    )
}

pub fn files(skill: &SkillName, files: &[FileChange], coloured: bool) -> String {
    files
        .iter()
        .map(|file| titled(&file_line(skill, file), file.diff.as_deref().unwrap_or_default(), coloured))
        .collect()
}

fn details(report: &PinReport, coloured: bool) -> String {
    let bold = |text: &str| style(escape::line(text).into_owned()).bold().force_styling(coloured);
    let mut out = String::new();
    out.extend(report.base.iter().map(|base| format!("{} {}\n", bold("base"), escape::line(&moved(base)))));
    out.extend(
        report.base_settings.iter().map(|diff| titled("changed the base's navyk.yaml", diff, coloured)),
    );
    for skill in &report.skills {
        let facts: Vec<String> =
            facts(report, skill).iter().map(|fact| escape::line(fact).into_owned()).collect();
        out += &format!("{} {}\n", bold(&skill.name), facts.join("\n  "));
        out += &files(&skill.name, &skill.files, coloured);
        out.extend(skill.template.iter().map(|diff| titled(AS_WRITTEN, diff, coloured)));
    }
    out
}
