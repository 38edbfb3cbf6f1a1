//! Test results in words, and as a report for a terminal.

use console::style;

use crate::cli::model_args;
use crate::cli::output::{self, bold, plain};
use crate::common::words;
use crate::ops::{CaseResult, Change, GroupResult, Rate, StatusCounts, TestKind, TestReport, TestStatus};

pub const PROXY: &str =
    "Routing was checked by `match`, a proxy for a model's choice: a skill passes among the first three.";

pub fn report(tested: &TestReport, is_dry_run: bool) -> String {
    let mut out = format!("{}\n", summary(tested, is_dry_run));
    let row = |group: &GroupResult| vec![bold(&group.skill), group_kind(group), findings(group).join("; ")];
    if !tested.skills.is_empty() {
        out += &format!("\n{}", output::wrapped_table(&tested.skills.iter().map(row).collect::<Vec<_>>()));
    }
    for case in troubled(tested) {
        let status = style(if case.status == TestStatus::Error { "error" } else { "failed" }).red().bold();
        let (name, message) = (plain(&words::brief(&case.name, 80)), plain(&case_message(case)));
        out += &format!("\n{status} {} {}: {name}\n  {message}\n", bold(&case.skill), kind(case.kind));
        out += &format!("  --> {}:{}\n", plain(&case.path), case.line);
    }
    if tested.skills.iter().any(|group| group.is_proxy) {
        out += &format!("\n{PROXY}\n");
    }
    out
}

/// The cases that failed or could not run.
pub fn troubled(tested: &TestReport) -> impl Iterator<Item = &CaseResult> {
    tested.cases.iter().filter(|case| matches!(case.status, TestStatus::Failed | TestStatus::Error))
}

pub fn summary(tested: &TestReport, is_dry_run: bool) -> String {
    let mut text = format!("{}: {}", words::count(tested.cases.len(), "case"), counts(tested.summary));
    let calls = tested.calls;
    if is_dry_run {
        text += &format!("; {} to make, {} cached", words::count(tested.planned_calls, "call"), calls.cached);
    } else if calls.made + calls.cached > 0 {
        text += &format!("; {}, {} cached", words::count(calls.made, "call"), calls.cached);
        text.extend(model_args::describe(calls.tokens).map(|tokens| format!(", {tokens}")));
    } else if tested
        .cases
        .iter()
        .any(|case| case.kind == TestKind::Eval && case.status == TestStatus::Skipped)
    {
        text += "; evals need a model";
    }
    text
}

fn counts(StatusCounts { passed, failed, skipped, errors }: StatusCounts) -> String {
    let parts = [(passed, "passed"), (failed, "failed"), (skipped, "skipped"), (errors, "could not run")];
    let parts: Vec<String> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    if parts.is_empty() { "none ran".to_owned() } else { parts.join(", ") }
}

pub fn kind(kind: TestKind) -> &'static str {
    match kind {
        TestKind::Routing => "routing",
        TestKind::Render => "render",
        TestKind::Eval => "eval",
    }
}

pub fn group_kind(group: &GroupResult) -> String {
    format!("{}{}", kind(group.kind), if group.is_proxy { " (proxy)" } else { "" })
}

/// The counts, then each rate and comparison that there is.
pub fn findings(group: &GroupResult) -> Vec<String> {
    let mut findings = vec![counts(group.counts)];
    findings.extend(group.with.map(rate));
    findings.extend(group.without.map(|without| format!("without the skill {}", rate(without))));
    findings.extend(group.effect.map(|effect| match effect {
        Change::Better => "the skill helps".to_owned(),
        Change::Worse => "the skill harms".to_owned(),
        Change::Same | Change::Undecided => "its effect is within the noise".to_owned(),
    }));
    findings.extend(group.before.map(|before| format!("before {}", rate(before))));
    findings.extend(group.change.map(|found| change(found).to_owned()));
    findings
}

pub fn change(change: Change) -> &'static str {
    match change {
        Change::Same => "the same as before",
        Change::Undecided => "undecided: the change is within the noise",
        Change::Better => "better than before",
        Change::Worse => "worse than before",
    }
}

fn rate(Rate { passed, runs, low, high }: Rate) -> String {
    format!("{passed}/{runs} runs ({:.0}–{:.0}%)", low * 100.0, high * 100.0)
}

pub fn case_message(case: &CaseResult) -> String {
    let mut message = case.message.clone().unwrap_or_default();
    message.extend(case.with.map(|with| format!("; {}/{} runs passed", with.passed, with.runs)));
    if case.status == TestStatus::Failed && case.status_before == Some(TestStatus::Passed) {
        message += "; it passed before";
    }
    message
}
