//! The results of a run: each case's status, and each skill's rates and comparisons.

use serde::Serialize;

use super::outcome::{Arms, Outcome};
use super::statistics::{self, Change, Rate};
use super::suite::{SkillCase, Suite};
use super::trials::Trials;
use crate::common::{Diagnostic, Error, Severity, SkillName, escape, words};
use crate::format::cases::CaseKind;
use crate::runner::batch::Spent;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TestKind {
    Routing,
    Render,
    Eval,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TestStatus {
    Passed,
    Failed,
    Skipped,
    /// A run failed to run.
    Error,
}

#[derive(Clone, Debug, Serialize)]
pub struct CaseResult {
    pub skill: SkillName,
    pub kind: TestKind,
    pub status: TestStatus,
    /// Its request, or its inputs.
    pub name: String,
    pub path: String,
    pub line: usize,
    /// Why it did not pass.
    pub message: Option<String>,
    /// The skill that wrongly came first for its request.
    pub taken_by: Option<SkillName>,
    /// A model's runs with the skill, without it, and with the skill as it was.
    pub with: Option<Rate>,
    pub without: Option<Rate>,
    pub before: Option<Rate>,
    /// Its status on the skill as it was.
    pub status_before: Option<TestStatus>,
    #[serde(skip)]
    pub error: Option<Error>,
}

/// One skill's cases of one kind.
#[derive(Clone, Debug, Serialize)]
pub struct GroupResult {
    pub skill: SkillName,
    pub kind: TestKind,
    pub counts: StatusCounts,
    /// Whether `match` stood in for a model's choice.
    pub is_proxy: bool,
    /// The runs of the cases that ran in full: with the skill, without it, and with the skill as it was.
    pub with: Option<Rate>,
    pub without: Option<Rate>,
    pub before: Option<Rate>,
    /// How it fares beside no skill.
    pub effect: Option<Change>,
    /// How it fares beside the skill as it was.
    pub change: Option<Change>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct StatusCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub errors: usize,
}

/// The outcome of [`test`](super::test).
#[derive(Clone, Debug, Default, Serialize)]
pub struct TestReport {
    pub summary: StatusCounts,
    pub skills: Vec<GroupResult>,
    pub cases: Vec<CaseResult>,
    /// The calls that the cache could not spare. A model's use of tools adds to them.
    pub planned_calls: usize,
    pub calls: Spent,
    /// The signal that cut the run short.
    pub interrupted_by: Option<i32>,
    /// What kept cases or skills out.
    pub diagnostics: Vec<Diagnostic>,
}

impl TestReport {
    pub(super) fn new(suite: Suite, trials: Trials) -> Self {
        let results =
            suite.cases.iter().zip(&trials.outcomes).map(|(case, arms)| (CaseResult::new(case, arms), arms));
        let mut results: Vec<_> = results.collect();
        results.sort_by(|(a, _), (b, _)| (&a.skill, a.kind).cmp(&(&b.skill, b.kind)));
        let groups = results.chunk_by(|(a, _), (b, _)| (&a.skill, a.kind) == (&b.skill, b.kind));
        Self {
            summary: StatusCounts::of(results.iter().map(|(case, _)| case)),
            skills: groups.filter_map(GroupResult::new).collect(),
            cases: results.into_iter().map(|(case, _)| case).collect(),
            planned_calls: trials.planned,
            calls: trials.spent,
            interrupted_by: trials.interrupted_by,
            diagnostics: suite.problems,
        }
    }

    /// The gravest of the errors that kept cases from running.
    pub fn run_error(&self) -> Option<Error> {
        // The calls that were never started only follow from an earlier failure, which has a hint or a cause to show.
        let errors = self.cases.iter().rev().filter_map(|case| case.error.as_ref());
        let cause = errors.max_by_key(|error| (error.message != super::NOT_RUN, error.kind))?;
        let message =
            format!("{} could not run: {}", words::count(self.summary.errors, "case"), cause.message);
        Some(Error { message, ..cause.clone() })
    }

    /// Why the run as a whole fails, if it does.
    pub fn error(&self) -> Option<Error> {
        let is_worse = self.skills.iter().any(|group| group.change == Some(Change::Worse));
        let failures = [
            is_worse.then(|| Error::content("a skill does worse than it did")),
            (self.summary.failed > 0)
                .then(|| Error::content(format!("{} failed", words::count(self.summary.failed, "case")))),
            Error::after(
                "some cases or skills could not be read",
                self.diagnostics.iter().filter(|found| found.severity == Severity::Error),
            ),
            self.run_error(),
        ];
        failures.into_iter().flatten().max_by_key(|error| error.kind)
    }
}

impl StatusCounts {
    fn of<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> Self {
        let mut counts = Self::default();
        for case in cases {
            *match case.status {
                TestStatus::Passed => &mut counts.passed,
                TestStatus::Failed => &mut counts.failed,
                TestStatus::Skipped => &mut counts.skipped,
                TestStatus::Error => &mut counts.errors,
            } += 1;
        }
        counts
    }
}

impl CaseResult {
    fn new(SkillCase { skill, case, .. }: &SkillCase, arms: &Arms<Outcome>) -> Self {
        let (kind, name) = describe(&case.kind);
        let error = arms
            .iter()
            .find_map(|arm| if let Outcome::Error(error) = arm { Some(error.clone()) } else { None });
        let status = if error.is_some() { TestStatus::Error } else { status_of(&arms.with) };
        let runs = arms.with.runs();
        let telling = runs.iter().find(|run| run.has_passed() == (status == TestStatus::Passed));
        let message = match (&error, &arms.with) {
            (Some(error), _) => Some(one_line(error)),
            (_, Outcome::Skipped(why)) => Some((*why).to_owned()),
            _ => telling.filter(|run| !run.has_passed()).map(|run| run.complaints.join("; ")),
        };
        let rate_of = |arm: Option<&Outcome>| rate(arm.filter(|_| error.is_none()).into_iter());
        Self {
            skill: skill.clone(),
            path: case.location.file().to_owned(),
            line: case.location.position().0,
            taken_by: telling.and_then(|run| run.taken_by.clone()),
            with: rate_of(Some(&arms.with)),
            without: rate_of(arms.without.as_ref()),
            before: rate_of(arms.before.as_ref()),
            status_before: arms.before.as_ref().map(status_of),
            kind,
            status,
            name,
            message,
            error,
        }
    }
}

fn describe(case: &CaseKind) -> (TestKind, String) {
    let (kind, name) = match case {
        CaseKind::Routing { query, .. } => (TestKind::Routing, query.clone()),
        CaseKind::Eval(eval) => (TestKind::Eval, eval.prompt().to_owned()),
        CaseKind::Render { arguments, .. } if arguments.named.is_empty() => {
            (TestKind::Render, "no inputs".to_owned())
        }
        CaseKind::Render { arguments, .. } => {
            let names: Vec<&str> = arguments.named.iter().map(|(name, _)| &**name).collect();
            (TestKind::Render, format!("with {}", names.join(", ")))
        }
    };
    (kind, words::brief(&name, 200))
}

fn status_of(outcome: &Outcome) -> TestStatus {
    match outcome {
        Outcome::Skipped(_) => TestStatus::Skipped,
        Outcome::Error(_) => TestStatus::Error,
        _ if outcome.has_passed() => TestStatus::Passed,
        _ => TestStatus::Failed,
    }
}

/// An exact check has no rate, since it is no sample.
fn rate<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> Option<Rate> {
    let sampled = outcomes.filter(|outcome| matches!(outcome, Outcome::Sampled(_)));
    let (passed, runs) =
        sampled.fold((0, 0), |(passed, runs), more| (passed + more.passes(), runs + more.runs().len()));
    Rate::new(passed, runs)
}

pub fn one_line(error: &Error) -> String {
    let causes = error.diagnostics.iter().map(ToString::to_string);
    let parts: Vec<String> =
        [error.message.clone()].into_iter().chain(error.details.clone()).chain(causes).collect();
    words::brief(&escape::credentials(&parts.join(": ")), 500)
}

impl GroupResult {
    fn new(group: &[(CaseResult, &Arms<Outcome>)]) -> Option<Self> {
        let (first, counts) = (&group.first()?.0, StatusCounts::of(group.iter().map(|(case, _)| case)));
        let all = group.iter().map(|(_, arms)| *arms);
        let whole: Vec<_> =
            all.clone().filter(|arms| arms.iter().all(|arm| !arm.runs().is_empty())).collect();
        let is_sampled = all.clone().flat_map(Arms::iter).any(|arm| matches!(arm, Outcome::Sampled(_)));
        // The cases that did run may be just the easy ones, so they give no verdict on their own.
        let is_decidable = counts.errors == 0 && (!is_sampled || whole.len() == group.len());
        let beside = |other: fn(&Arms<Outcome>) -> &Option<Outcome>| {
            let pairs: Vec<_> =
                whole.iter().filter_map(|arms| Some((&arms.with, other(arms).as_ref()?))).collect();
            (is_decidable && !pairs.is_empty()).then(|| compare(&pairs))
        };
        Some(Self {
            skill: first.skill.clone(),
            kind: first.kind,
            is_proxy: first.kind == TestKind::Routing
                && all.clone().any(|arms| matches!(arms.with, Outcome::Exact(_))),
            with: rate(whole.iter().map(|arms| &arms.with)),
            without: rate(whole.iter().flat_map(|arms| &arms.without)),
            before: rate(whole.iter().flat_map(|arms| &arms.before)),
            effect: beside(|arms| &arms.without),
            change: beside(|arms| &arms.before),
            counts,
        })
    }
}

/// Exact checks have no noise, so one that passed and now fails makes a version worse.
fn compare(pairs: &[(&Outcome, &Outcome)]) -> Change {
    if pairs.iter().all(|(new, _)| matches!(new, Outcome::Exact(_))) {
        let change = |(new, old): &(&Outcome, &Outcome)| match (new.has_passed(), old.has_passed()) {
            (true, false) => Change::Better,
            (false, true) => Change::Worse,
            _ => Change::Same,
        };
        return pairs.iter().map(change).max().unwrap_or(Change::Same);
    }
    let scores = |outcome: &Outcome| outcome.runs().iter().map(|run| run.score).collect::<Vec<_>>();
    let scores: Vec<_> = pairs.iter().map(|(new, old)| (scores(new), scores(old))).collect();
    statistics::compare(&scores.iter().map(|(new, old)| (&new[..], &old[..])).collect::<Vec<_>>())
}
