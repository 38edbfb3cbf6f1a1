//! Checks a project, or any files and folders of skills, with the readers and the resolver that `run` uses.

mod content;
mod fix;
mod markdown;
mod project;
mod secrets;
mod spec;
mod tags;
mod target;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::common::write_lock::Writer;
use crate::common::{Diagnostic, Error, Result, Rule, Severity, limits};
use crate::format::skill::Skill;
use crate::format::skill::discover::Spot;
use crate::project::Project;
use crate::resolve::Resolver;
use crate::source::local::Disk;

use markdown::Markdown;
use target::Target;

/// One correction can uncover another, as when a key is corrected and its value is then read.
const FIX_PASSES: usize = 6;

/// The outcome of [`lint`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Linted {
    /// Sorted by file and position.
    pub diagnostics: Vec<Diagnostic>,
    /// How many skills were read.
    pub skills: usize,
    /// How many problems were corrected.
    pub fixed: usize,
}

impl Linted {
    /// How many diagnostics have `severity`.
    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|found| found.severity == severity).count()
    }

    /// Why the check fails, if it does. Under `strict` warnings count too.
    pub fn error(&self, strict: bool) -> Option<Error> {
        let threshold = if strict { Severity::Warning } else { Severity::Error };
        Error::after("the check failed", self.diagnostics.iter().filter(|found| found.severity >= threshold))
    }
}

/// Checks `paths`, or the project if there are none. With `fix`, first corrects what is safe to correct.
pub fn lint(project: &Project, paths: &[PathBuf], fix: bool) -> Result<Linted> {
    let severities = Resolver::lenient(project)?.choices.lint;
    let mut linted = Linted::default();
    for mut target in Target::all(project, paths)? {
        let check = |target: &Target| {
            let (mut found, skills) = target.check()?;

            let weigh = |found: Diagnostic| match severities
                .get(&found.rule)
                .filter(|_| found.rule.is_adjustable())
            {
                Some(severity) => severity.map(|severity| found.with_severity(severity)),
                None => Some(found),
            };
            found = found.into_iter().filter_map(weigh).collect();
            Ok::<_, Error>((found, skills))
        };
        let writer = fix.then(|| Writer::begin(target.root(), &project.options)).transpose()?;
        if writer.is_some() {
            target.reread();
        }
        let (mut found, mut skills) = check(&target)?;
        for _ in 0..FIX_PASSES {
            let Some(writer) = &writer else { break };
            match fix::apply(project, writer, target.root(), &found)? {
                0 => break,
                count => linted.fixed += count,
            }
            target.reread();
            (found, skills) = check(&target)?;
        }
        let mut renamed = HashMap::new();
        linted.skills += skills;
        linted.diagnostics.extend(found.into_iter().map(|found| {
            let file = found.location.file.clone();
            // Paths start from the target's root, and are shown from the project's. An import's is neither.
            let place = target.root().path().join(&file.path);
            if target.root().path() == project.root() || !place.exists() {
                return found;
            }
            let moved = renamed
                .entry(Arc::as_ptr(&file))
                .or_insert_with(|| (file.renamed(project.disk.root.show(&place)), file));
            found.in_file(moved.0.clone())
        }));
    }
    fn key(found: &Diagnostic) -> (&str, usize, Rule, &str) {
        (&found.location.file.path, found.location.span.start, found.rule, &found.message)
    }
    linted.diagnostics.sort_by(|a, b| key(a).cmp(&key(b)));
    linted.diagnostics.dedup_by(|a, b| key(a) == key(b));
    linted.diagnostics =
        linted.diagnostics.chunk_by(|a, b| key(a).0 == key(b).0).flat_map(within_limit).collect();
    Ok(linted)
}

/// The problems of one file. Past the limit, one stands for the rest, and is as severe as the worst of them.
fn within_limit(found: &[Diagnostic]) -> impl Iterator<Item = Diagnostic> {
    let (shown, rest) = found.split_at(found.len().min(limits::PROBLEMS));
    let summary = rest.iter().min_by_key(|found| std::cmp::Reverse(found.severity)).map(|worst| {
        let message = format!("further problems are past the limit of {} for a file", limits::PROBLEMS);
        worst
            .location
            .report(Rule::TooLarge, message)
            .with_severity(worst.severity)
            .help("correct the others first")
    });
    shown.iter().cloned().chain(summary)
}

/// A skill of the user's own, and what the rules need to know of its surroundings.
struct Subject<'a> {
    skill: &'a Skill,
    /// The real folder that its links start from.
    folder: PathBuf,
    disk: &'a Disk,

    /// Whether it is written for navyk or SourceCraft, where `{{ }}` means an input.
    is_native: bool,
    body: Markdown<'a>,
}

impl<'a> Subject<'a> {
    fn new(skill: &'a Skill, real: &std::path::Path, disk: &'a Disk) -> Self {
        let folder = if skill.form == crate::format::skill::Form::Folder {
            real
        } else {
            real.parent().unwrap_or(real)
        };
        let is_native = skill.file.path.starts_with(crate::config::FOLDER);
        Self { skill, folder: folder.to_path_buf(), disk, is_native, body: Markdown::new(skill.body()) }
    }

    fn check(&self) -> Vec<Diagnostic> {
        let mut found = vec![];
        spec::check(self, &mut found);
        tags::check(self, &mut found);
        content::check(self, &mut found);
        found
    }
}

/// Reads and checks a skill that no resolver has read.
fn check_spot(disk: &Disk, spot: &Spot) -> Vec<Diagnostic> {
    match disk.read(spot) {
        Ok((real, file)) => {
            let (skill, problems) = Skill::read(spot.name.clone(), spot.form, &file);
            [problems, Subject::new(&skill, &real, disk).check()].concat()
        }
        Err(found) => vec![found],
    }
}

/// The reference of one rule, or of all, in Markdown.
pub fn explain(rule: Option<Rule>) -> String {
    let entry = |rule: &Rule| {
        format!("## {}\n\nDefault: {}.\n\n{}", rule.id(), rule.severity().word(), rule.explanation())
    };
    match rule {
        Some(rule) => entry(&rule),
        None => {
            let entries: Vec<String> = Rule::ALL.iter().map(entry).collect();
            format!(
                "# Lint rules\n\nThis page is the output of `navyk lint --explain`.\n\n{}",
                entries.join("\n")
            )
        }
    }
}
