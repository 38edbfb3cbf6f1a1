//! `lint`: checks, corrects what it may, and weighs the problems as navyk.yaml says.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::common::{Diagnostic, Error, Result, RootFolder, Rule, Severity, WriteLock, limits};
use crate::lint::{LintTarget, fix};
use crate::project::Project;
use crate::resolve::Resolver;

/// One correction can uncover another, as when a key is corrected and its value is then read.
const FIX_PASSES: usize = 6;

/// The outcome of [`lint`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct LintReport {
    /// Sorted by file and position.
    pub diagnostics: Vec<Diagnostic>,
    /// How many skills were read.
    pub skills: usize,
    /// How many problems were corrected.
    pub fixed: usize,
}

impl LintReport {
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
pub fn lint(project: &Project, paths: &[PathBuf], fix: bool) -> Result<LintReport> {
    let severities = Resolver::lenient(project)?.shared.lint;
    let mut linted = LintReport::default();
    for mut target in LintTarget::all(project, paths)? {
        if fix {
            linted.fixed += correct(project, &mut target, &severities)?;
        }
        let (found, skills) = target.check()?;
        linted.skills += skills;
        linted.diagnostics.extend(seen_from(project, target.root(), weighed(found, &severities)));
    }
    fn key(found: &Diagnostic) -> (&str, usize, Rule, &str) {
        (found.location.file(), found.location.span.start, found.rule, &found.message)
    }
    let mut found = linted.diagnostics;
    found.sort_by(|a, b| key(a).cmp(&key(b)));
    found.dedup_by(|a, b| key(a) == key(b));
    let by_file = found.chunk_by(|a, b| a.location.file() == b.location.file());
    Ok(LintReport { diagnostics: by_file.flat_map(within_limit).collect(), ..linted })
}

/// The severities that navyk.yaml sets. `None` turns a rule off.
type Severities = BTreeMap<Rule, Option<Severity>>;

fn weighed(found: Vec<Diagnostic>, severities: &Severities) -> Vec<Diagnostic> {
    let weigh = |found: Diagnostic| match severities.get(&found.rule) {
        Some(severity) if found.rule.is_adjustable() => Some(found.with_severity((*severity)?)),
        _ => Some(found),
    };
    found.into_iter().filter_map(weigh).collect()
}

/// Returns how many problems it has corrected.
fn correct(project: &Project, target: &mut LintTarget, severities: &Severities) -> Result<usize> {
    let (writer, mut fixed) = (WriteLock::begin(target.root(), &project.options)?, 0);
    target.reread();
    for _ in 0..FIX_PASSES {
        let edits = fix::edits(target.root(), &weighed(target.check()?.0, severities));
        if edits.is_empty() {
            break;
        }
        for (edit, count) in edits {
            if edit.path == project.layout().ai {
                project.refuse_if_locked("ai.yaml")?;
            }
            writer.commit(&[edit.to_write()])?;
            fixed += count;
        }
        target.reread();
    }
    Ok(fixed)
}

/// Makes the paths of files below `root` start from the project's root. An import's `REPO:PATH` stays as it is.
fn seen_from(project: &Project, root: &RootFolder, found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut renamed = HashMap::new();
    let show = |found: &Diagnostic| {
        let file = &found.location.file;
        let place = root.path().join(&file.path);
        if root.path() == project.root() || !place.exists() {
            return found.clone();
        }
        let moved =
            renamed.entry(Arc::as_ptr(file)).or_insert_with(|| file.renamed(project.disk.root.show(&place)));
        found.clone().in_file(moved.clone())
    };
    found.iter().map(show).collect()
}

/// The problems of one file. Past the limit, one stands for the rest, and is as severe as the worst of them.
fn within_limit(found: &[Diagnostic]) -> impl Iterator<Item = Diagnostic> {
    let (shown, rest) = found.split_at(found.len().min(limits::PROBLEMS));
    let summary = rest.iter().min_by_key(|found| std::cmp::Reverse(found.severity)).map(|worst| {
        let message = format!("further problems are past the limit of {} for a file", limits::PROBLEMS);
        let summary = worst.location.report(Rule::TooLarge, message);
        summary.with_severity(worst.severity).help("correct the others first")
    });
    shown.iter().cloned().chain(summary)
}
