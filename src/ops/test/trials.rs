//! Tries cases on one version of a project, or on two: plans the calls, has them made, and scores the answers.

use std::collections::HashSet;
use std::sync::Arc;

use super::outcome::{Arms, Outcome, Run};
use super::picking::Listing;
use super::suite::{SkillCase, Version};
use super::{ModelRuns, evals, exact, judging};
use crate::common::{Error, ErrorKind, Result, SkillName, words};
use crate::format::cases::{CaseKind, Eval};
use crate::runner::batch::{Batch, Call, Question, Responder, Spent};

/// What came of each case, and what that cost.
#[derive(Default)]
pub struct Trials {
    pub outcomes: Vec<Arms<Outcome>>,
    pub spent: Spent,
    /// The calls that had to be made, as far as that could be told beforehand.
    pub planned: usize,
    pub interrupted_by: Option<i32>,
}

/// A case on one version, before any call is made.
enum Trial<'a> {
    Done(Outcome),
    Routing { calls: Vec<Call>, listing: Arc<Listing>, skill: &'a SkillName, should_trigger: bool },
    Eval { calls: Vec<Call>, eval: &'a Eval },
}

pub fn run(
    cases: &[SkillCase],
    now: &Version,
    before: Option<&Version>,
    runs: Option<&ModelRuns>,
) -> Result<Trials> {
    let planner = Planner {
        runs,
        count: runs.and_then(|runs| runs.runs).unwrap_or(if before.is_some() { 5 } else { 3 }),
    };
    let mut earlier = before.map(|before| planner.on(before, cases)).unwrap_or_default().into_iter();
    let mut trials = vec![];
    for (case, with) in cases.iter().zip(planner.on(now, cases)) {
        let with = with.unwrap_or(Trial::Done(Outcome::Skipped("the skill is gone")));
        trials.push(Arms { with, without: planner.without_skill(case), before: earlier.next().flatten() });
    }
    let Some(runs) = runs else {
        let outcomes = trials.iter().map(|arms| arms.map(|trial| trial.outcome(None))).collect();
        return Ok(Trials { outcomes, ..Trials::default() });
    };
    let project = now.resolver.project;
    let mut scorer = Scorer { batch: Batch::new(project.fetcher.cache()?, runs.batch), runs };
    let all: Vec<&Trial> = trials.iter().flat_map(Arms::iter).collect();
    let open = scorer.batch.recall(all.iter().flat_map(|trial| trial.calls()));
    let planned = open.len() + scorer.open_judgings(&all).len() + scorer.unforeseen_judgings(&all);
    if let Some(most) = runs.batch.max_calls.filter(|most| planned > *most && !runs.is_dry_run) {
        let message = format!("this takes {}, and `--max-calls` is {most}", words::count(planned, "call"));
        return Err(Error::usage(message).hint("name fewer skills, lower `--runs`, or raise the limit"));
    }
    if !runs.is_dry_run {
        scorer.batch.make(open, "Asking", &*project.options.listener)?;
        let judgings = scorer.open_judgings(&all);
        scorer.batch.make(judgings, "Judging", &*project.options.listener)?;
    }
    let outcomes = trials.iter().map(|arms| arms.map(|trial| trial.outcome(Some(&scorer)))).collect();
    Ok(Trials { outcomes, spent: scorer.batch.spent(), planned, interrupted_by: scorer.batch.interrupted_by })
}

struct Planner<'a> {
    runs: Option<&'a ModelRuns>,
    /// How often each question is asked.
    count: usize,
}

impl Planner<'_> {
    /// A trial for each of `cases`, unless `version` lacks its skill.
    fn on<'c>(&self, version: &Version, cases: &'c [SkillCase]) -> Vec<Option<Trial<'c>>> {
        let picker =
            self.runs.map(|runs| (&runs.responder, Arc::new(Listing::new(version, &runs.responder))));
        let leaders =
            if picker.is_none() { exact::leaders(version, cases) } else { vec![vec![]; cases.len()] };
        let trial = |(SkillCase { skill, case, files }, leaders): (&'c SkillCase, Vec<SkillName>)| {
            let Some(resolved) = version.resolution.get(skill) else {
                return version
                    .resolution
                    .failure(skill)
                    .map(|failure| Trial::Done(Outcome::Error(failure.clone().into())));
            };
            Some(match (&case.kind, &picker) {
                (CaseKind::Render { arguments, checks }, _) => {
                    Trial::Done(exact::render(version, skill, arguments, checks))
                }
                (CaseKind::Routing { .. }, _) if resolved.skill.manual => {
                    Trial::Done(Outcome::Skipped("agents see the skill only when it is named"))
                }
                (CaseKind::Routing { should_trigger, .. }, None) => {
                    Trial::Done(Outcome::Exact(exact::route(skill, *should_trigger, &leaders)))
                }
                (&CaseKind::Routing { ref query, should_trigger }, Some((responder, listing))) => {
                    let trial =
                        |calls| Trial::Routing { calls, listing: listing.clone(), skill, should_trigger };
                    self.asking(Ok(listing.question(responder, query)), trial)
                }
                (CaseKind::Eval(_), None) => Trial::Done(Outcome::Skipped("it needs a model or an agent")),
                (CaseKind::Eval(eval), Some((responder, _))) => {
                    self.asking(evals::with_skill(responder, version, skill, eval, files), |calls| {
                        Trial::Eval { calls, eval }
                    })
                }
            })
        };
        cases.iter().zip(leaders).map(trial).collect()
    }

    fn without_skill<'c>(&self, case: &'c SkillCase) -> Option<Trial<'c>> {
        let (CaseKind::Eval(eval), Some(runs)) = (&case.case.kind, self.runs) else { return None };
        let question = evals::without_skill(&runs.responder, eval, &case.files);
        Some(self.asking(question, |calls| Trial::Eval { calls, eval }))
    }

    fn asking<'c>(
        &self,
        question: Result<Question>,
        trial: impl FnOnce(Vec<Call>) -> Trial<'c>,
    ) -> Trial<'c> {
        let calls = question.and_then(|question| question.calls((0..self.count).map(|run| run.to_string())));
        calls.map_or_else(|error| Trial::Done(Outcome::Error(error)), trial)
    }
}

impl Trial<'_> {
    fn calls(&self) -> &[Call] {
        match self {
            Self::Done(_) => &[],
            Self::Routing { calls, .. } | Self::Eval { calls, .. } => calls,
        }
    }

    fn outcome(&self, scorer: Option<&Scorer>) -> Outcome {
        match (self, scorer) {
            (Self::Done(outcome), _) => outcome.clone(),
            (_, Some(scorer)) => scorer.outcome(self),
            (_, None) => Outcome::Skipped("it needs a model or an agent"),
        }
    }
}

struct Scorer<'a> {
    batch: Batch,
    runs: &'a ModelRuns,
}

impl Scorer<'_> {
    fn judge(&self) -> &Arc<Responder> {
        self.runs.judge.as_ref().unwrap_or(&self.runs.responder)
    }

    /// The call that judges the answer to `call`, if there is an answer and a sentence to judge it by.
    fn judging(&self, eval: &Eval, call: &Call) -> Option<Call> {
        let answer = self.batch.answer(call)?.as_ref().ok().filter(|_| !eval.sentences.is_empty())?;
        judging::question(self.judge(), eval, answer).calls([call.key.clone()]).ok()?.pop()
    }

    /// The judgings of the answers at hand that are still to be made.
    fn open_judgings(&mut self, trials: &[&Trial]) -> Vec<Call> {
        let judgings: Vec<Call> =
            eval_calls(trials).filter_map(|(eval, call)| self.judging(eval, call)).collect();
        self.batch.recall(&judgings)
    }

    /// How many the missing answers will need.
    fn unforeseen_judgings(&self, trials: &[&Trial]) -> usize {
        let open = eval_calls(trials)
            .filter(|(eval, call)| !eval.sentences.is_empty() && self.batch.answer(call).is_none());
        open.map(|(eval, call)| (&eval.sentences, &call.key)).collect::<HashSet<_>>().len()
    }

    fn outcome(&self, trial: &Trial) -> Outcome {
        let runs: Result<Vec<Option<Run>>> =
            trial.calls().iter().map(|call| self.score(trial, call)).collect();
        match runs.map(|runs| runs.into_iter().collect::<Option<Vec<Run>>>()) {
            Err(error) => Outcome::Error(error),
            Ok(Some(runs)) => Outcome::Sampled(runs),
            Ok(None) if self.runs.is_dry_run => Outcome::Skipped("this is a dry run"),
            Ok(None) if self.batch.interrupted_by.is_some() => Outcome::Skipped("the run was interrupted"),
            Ok(None) => Outcome::Error(Error::new(ErrorKind::Agent, super::NOT_RUN)),
        }
    }

    /// There is no score while an answer is missing.
    fn score(&self, trial: &Trial, call: &Call) -> Result<Option<Run>> {
        let answer_to = |call: &Call| self.batch.answer(call).cloned().transpose();
        let Some(answer) = answer_to(call)? else { return Ok(None) };
        match trial {
            Trial::Done(_) => Ok(None),
            Trial::Routing { listing, skill, should_trigger, .. } => {
                Ok(Some(exact::route(skill, *should_trigger, listing.pick(&answer)?.as_slice())))
            }
            Trial::Eval { eval, .. } => {
                let failed = eval.checks.iter().filter_map(|check| check.complaint(&answer));
                let mut complaints: Vec<String> = failed.map(|how| format!("the answer {how}")).collect();
                if let Some(judging) = self.judging(eval, call) {
                    let Some(reply) = answer_to(&judging)? else { return Ok(None) };
                    let verdicts =
                        eval.sentences.iter().zip(judging::verdicts(&reply, eval.sentences.len())?);
                    let untrue = verdicts.filter(|(_, holds)| !holds);
                    complaints.extend(
                        untrue.map(|(sentence, _)| format!("judged untrue: {}", words::brief(sentence, 120))),
                    );
                }
                Ok(Some(Run::of(eval.size(), complaints)))
            }
        }
    }
}

fn eval_calls<'t>(trials: &'t [&Trial]) -> impl Iterator<Item = (&'t Eval, &'t Call)> {
    let evals = trials.iter().filter_map(|trial| {
        if let Trial::Eval { calls, eval } = trial { Some((*eval, calls)) } else { None }
    });
    evals.flat_map(|(eval, calls)| calls.iter().map(move |call| (eval, call)))
}
