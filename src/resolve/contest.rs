//! Picks one candidate for each name, and the settings that go with it.

use std::cmp::Reverse;

use super::candidates::{Candidate, CandidateKind};
use super::precedence::Precedence;
use super::{FailedSkill, precedence};
use crate::common::{Diagnostic, Rule, Severity, SkillName, fold};
use crate::config::AiEntry;
use crate::format::SkillPath;
use crate::source::Origin;

/// The candidate that won a name.
pub struct Winner<'r> {
    pub candidate: Candidate<'r>,
    /// The entries whose settings apply, the farthest base's first.
    pub entries: Vec<&'r AiEntry>,
    /// How far along `extends` repositories have a say in it.
    pub distance: usize,
    pub shadows: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    /// What is wrong with its entries.
    pub problems: Vec<Diagnostic>,
}

#[derive(Default)]
pub struct ContestOutcome<'r> {
    /// Sorted by name.
    pub winners: Vec<Winner<'r>>,
    pub failures: Vec<FailedSkill>,
    /// Entries whose `source.name` is no skill's name.
    pub orphans: Vec<(SkillName, Vec<&'r AiEntry>)>,
    /// Local skills that did not win.
    pub unread: Vec<SkillPath>,
}

impl ContestOutcome<'_> {
    pub fn pass_over(&mut self, candidate: &Candidate) {
        self.unread.extend(candidate.local_path().cloned());
    }
}

impl Winner<'_> {
    pub fn is_declared(&self) -> bool {
        !self.entries.is_empty() || !self.candidate.is_bundled()
    }
}

pub fn decide<'r>(mut candidates: Vec<Candidate<'r>>, outcome: &mut ContestOutcome<'r>) {
    candidates.sort_by(|a, b| a.name.cmp(&b.name));
    outcome.winners.reserve(candidates.len());
    let mut candidates = candidates.into_iter().peekable();
    while let Some(name) = candidates.peek().map(|first| first.name.clone()) {
        let namesakes =
            std::iter::from_fn(|| candidates.next_if(|candidate| candidate.name == name)).collect();
        decide_name(name, namesakes, outcome);
    }
    refuse_collisions(outcome);
}

fn decide_name<'r>(name: SkillName, candidates: Vec<Candidate<'r>>, outcome: &mut ContestOutcome<'r>) {
    let entries = candidates.iter().filter_map(|candidate| candidate.entry);
    let mut problems: Vec<Diagnostic> = entries.flat_map(|entry| entry.problems.clone()).collect();
    let (mut providers, others): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|candidate| candidate.skill().is_some());
    for candidate in &others {
        if let CandidateKind::Broken(causes) = &candidate.kind {
            // The broken entry might have won, so no other skill may run in its place.
            problems.extend(causes.iter().cloned());
            providers.drain(..).for_each(|provider| outcome.pass_over(&provider));
        }
    }
    let Some(Precedence { winner: candidate, tied, hidden }) = precedence::decide(providers, Candidate::rank)
    else {
        return match problems[..] {
            [] => {
                outcome.orphans.push((name, others.iter().filter_map(|candidate| candidate.entry).collect()))
            }
            _ => outcome.failures.push(FailedSkill::new(name, problems)),
        };
    };
    let (mut applying, mut shadows, mut warnings) = (vec![&candidate], vec![], vec![]);
    for (at, rival) in tied.iter().chain(&hidden).enumerate() {
        if rival.is_twin_of(&candidate) || candidate.holds_back(rival) {
            applying.push(rival);
            continue;
        }
        outcome.pass_over(rival);
        shadows.push(rival.to_string());
        if at < tied.len() {
            problems.push(report_tie(&candidate, rival));
        } else {
            warnings.extend(report_hidden(&candidate, rival));
        }
    }
    let distance = applying.iter().map(|candidate| candidate.distance).max().unwrap_or_default();
    // What a base sets for a name does not reach a skill that a nearer repository put in its place.
    applying.extend(others.iter().filter(|other| other.distance <= distance || candidate.is_bundled()));
    applying.sort_by_key(|candidate| {
        (Reverse(candidate.distance), candidate.entry.map(|entry| entry.location.span.start))
    });
    let entries = applying.iter().filter_map(|candidate| candidate.entry).collect();
    shadows.dedup();
    warnings.dedup_by(|a, b| a.message == b.message);
    outcome.winners.push(Winner { candidate, entries, distance, shadows, warnings, problems });
}

fn report_tie(first: &Candidate, second: &Candidate) -> Diagnostic {
    let message = format!("two skills are called `{}`: {first} and {second}", first.name);
    second.location().report(Rule::DuplicateName, message).help(match second.rank().origin {
        Origin::Import => "remove one, and import it with `navyk add --as NAME`",
        _ => "rename one of them",
    })
}

fn report_hidden(winner: &Candidate, loser: &Candidate) -> Vec<Diagnostic> {
    let (name, mut warnings) = (&winner.name, vec![]);
    let is_declared = loser.rank().is_declared;
    let is_inherited = is_declared && loser.distance > winner.distance;
    let hiding = format!("`{name}` is {winner}, which hides {loser}");
    if !is_inherited && loser.entry.is_some_and(AiEntry::has_settings) {
        let unused = loser
            .location()
            .report(Rule::IgnoredSettings, format!("these settings do not apply, since {hiding}"));
        warnings.push(unused.help(format!("put them under `source: {{name: {name}}}`")));
    }
    let place = if loser.entry.is_some() && loser.distance == winner.distance { loser } else { winner };
    let message = if is_inherited { format!("{hiding}, from the base") } else { hiding };
    let found = place.location().report(Rule::Shadowed, message).help("rename one of them to keep both");
    // Taking the name of a skill that this repository did not choose must not fail a strict lint.
    warnings.push(if is_inherited || !is_declared { found.with_severity(Severity::Note) } else { found });
    warnings
}

/// Names that differ only in case or Unicode form would share a folder on most desktops.
fn refuse_collisions(outcome: &mut ContestOutcome) {
    let mut first = std::collections::HashMap::with_capacity(outcome.winners.len());
    for at in 0..outcome.winners.len() {
        let winner = &outcome.winners[at];
        if !winner.is_declared() {
            continue;
        }
        let earlier = *first.entry(fold(&winner.candidate.name)).or_insert(at);
        if earlier != at {
            let (a, b) = (&outcome.winners[earlier].candidate, &winner.candidate);
            let message = format!("`{}` ({a}) and `{}` ({b}) would share one folder", a.name, b.name);
            let found = b.location().report(Rule::DuplicateName, message).help("rename one of them");
            outcome.winners[earlier].problems.push(found.clone());
            outcome.winners[at].problems.push(found);
        }
    }
}
