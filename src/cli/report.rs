//! Errors and diagnostics, in the manner of rustc.

use std::collections::{BTreeMap, HashSet};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use console::style;

use super::output;
use crate::common::{Diagnostic, Error, Severity, SpecialCase, escape, words};
use crate::ops::{CopyConflict, FailedSkill};

/// A command that carries on shows this many problems in full.
const SHOWN: usize = 10;
/// Of a longer line, only this many bytes around the problem are shown.
const EXCERPT: usize = 2000;

pub fn render(found: &Diagnostic, coloured: bool) -> String {
    let level = match found.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let (file, span) = (&found.location.file, &found.location.span);
    let path = escape::line(&file.path);
    let mut group = Group::with_title(level.primary_title(escape::line(&found.message)).id(found.rule.id()));
    // Only the span's first line is shown, cut in three so that escaping cannot move the marks.
    let line = file.line_at(span.start);
    let masked = escape::credentials(file.slice(&line));
    let (start, end) = (span.start - line.start, span.end.min(line.end).max(span.start) - line.start);
    let piece = |from: usize, to: usize| escape::block(masked.get(from..to).unwrap_or_default()).into_owned();
    let until = |from: usize, to: usize| {
        (from..=to.min(from + EXCERPT)).rfind(|&at| masked.is_char_boundary(at)).unwrap_or(from)
    };
    let (before, marked) = (piece(0, start), piece(start, until(start, end)));
    let source = format!("{before}{marked}{}", piece(end, until(end, masked.len())));
    if file.text.is_empty() {
        group = group.element(Origin::path(path));
    } else if found.rule == crate::common::rule::Rule::Secret {
        let (line, column) = found.location.position();
        group = group.element(Origin::path(path).line(line).char_column(column));
    } else {
        let label = found.label.as_deref().map(escape::line);
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len()).label(label);
        group = group.element(
            Snippet::source(source).line_start(found.location.position().0).path(path).annotation(mark),
        );
    }
    if !found.quoted.is_empty() {
        let lines: Vec<_> = found.quoted.iter().map(|line| escape::line(line)).collect();
        group = group.element(Level::NOTE.no_name().message(lines.join("\n")));
    }
    let group = group
        .elements(found.help.iter().map(|help| Level::HELP.message(output::plain(&output::advice(help)))));
    let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
    let width =
        console::Term::stderr().size_checked().map_or(140, |(_, columns)| usize::from(columns).max(60));
    renderer.term_width(width).render(&[group]) + "\n\n"
}

/// Shows each distinct problem once: the first few in full, and the rest on a line each.
pub fn diagnostics<'a>(all: impl IntoIterator<Item = &'a Diagnostic>) {
    let mut seen = HashSet::new();
    let mut distinct = all.into_iter().filter(|found| {
        seen.insert((&found.location.file.path, found.location.span.clone(), &found.message))
    });
    for found in distinct.by_ref().take(SHOWN) {
        output::log(&render(found, console::colors_enabled_stderr()));
    }
    let line = |found: &Diagnostic| {
        format!("{}[{}]: {}\n", found.severity.word(), found.rule.id(), escape::line(&found.to_string()))
    };
    output::log(&distinct.map(line).collect::<String>());
}

pub fn warning(text: &str) {
    output::log(&format!("{}: {}\n", style("warning").for_stderr().yellow().bold(), escape::line(text)));
}

/// Shows problems that did not stop the command.
pub fn warnings<'a>(all: impl IntoIterator<Item = &'a Diagnostic>) {
    diagnostics(&all.into_iter().cloned().map(Diagnostic::tolerated).collect::<Vec<_>>());
}

/// The closing count of skipped skills, by reason.
pub fn skipped(failures: &[FailedSkill]) {
    let mut reasons = BTreeMap::<&str, Vec<&str>>::new();
    for failure in failures {
        let rule = failure.diagnostics.first().map_or("", |found| found.rule.id());
        reasons.entry(rule).or_default().push(&failure.name);
    }
    let describe =
        |(rule, names): (&str, Vec<&str>)| format!("{} {rule} ({})", names.len(), words::list(names, "and"));
    let reasons: Vec<String> = reasons.into_iter().map(describe).collect();
    if !failures.is_empty() {
        output::note(&format!("skipped {}: {}", words::count(failures.len(), "skill"), reasons.join("; ")));
    }
}

/// Unified hunks, made safe to show.
pub fn diff(hunks: &str, coloured: bool) -> String {
    let paint = |line: &str| {
        let plain = style(line).force_styling(coloured);
        let painted = match line.chars().next() {
            Some('+') => plain.green(),
            Some('-') => plain.red(),
            Some('@') => plain.cyan(),
            _ => plain,
        };
        format!("{painted}\n")
    };
    escape::block(hunks).lines().map(paint).collect()
}

pub fn conflict(conflict: &CopyConflict, severity: &str) {
    let lead = style(severity).for_stderr().bold();
    let lead = if severity == "error" { lead.red() } else { lead.yellow() };
    let hunks = diff(conflict.diff.as_deref().unwrap_or_default(), console::colors_enabled_stderr());
    let (message, help) = (escape::line(&conflict.message), help_line(&conflict.help));
    output::log(&format!("{lead}: {message}\n{hunks}{help}\n"));
}

fn help_line(text: &str) -> String {
    let text = &output::advice(text);
    let lead = style("help").for_stderr().cyan().bold();
    format!("  = {lead}: {}\n", escape::line(&escape::credentials(text)))
}

pub fn error(error: &Error) {
    diagnostics(&error.diagnostics);
    let safe = |text: &str| escape::line(&escape::credentials(text)).into_owned();
    let message = style(safe(&error.message)).for_stderr().bold();
    let mut text = format!("{}: {message}\n", style("error").for_stderr().red().bold());
    text.extend(error.details.iter().map(|detail| format!("  {}\n", safe(detail))));
    if let Some(SpecialCase::Missing(names)) = error.cause.as_deref()
        && !names.is_empty()
    {
        let flags: Vec<String> = names.iter().map(|name| format!("-i {name}=VALUE")).collect();
        text += &help_line(&format!("add `{}`", flags.join(" ")));
    }
    text.extend(error.hints.iter().map(|hint| help_line(hint)));
    output::log(&text);
}
