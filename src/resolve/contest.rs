//! Picks one claim for each name, and the settings that go with it.

use std::cmp::Reverse;

use super::claims::{Claim, Place};
use super::{Failure, Standing};
use crate::common::name::fold;
use crate::common::{Diagnostic, Rule, Severity, SkillName};
use crate::config::ai::Entry;
use crate::format::skill::discover::Spot;
use crate::source::Origin;

/// The claim that won a name.
pub struct Winner<'r> {
    pub claim: Claim<'r>,
    /// The entries whose settings apply, the farthest base's first.
    pub entries: Vec<&'r Entry>,
    pub shadows: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    /// What is wrong with its entries.
    pub problems: Vec<Diagnostic>,
    /// Declared, until the resolver has looked at the project's stack.
    pub standing: Standing,
}

#[derive(Default)]
pub struct Outcome<'r> {
    /// Sorted by name.
    pub winners: Vec<Winner<'r>>,
    pub failures: Vec<Failure>,
    /// Entries whose `source.name` is no skill's name.
    pub orphans: Vec<(SkillName, Vec<&'r Entry>)>,
    /// Local skills that did not win.
    pub unread: Vec<Spot>,
}

impl Outcome<'_> {
    pub fn pass_over(&mut self, claim: &Claim) {
        if let Place::Local(spot) = &claim.place {
            self.unread.push(spot.clone());
        }
    }
}

impl Winner<'_> {
    pub fn is_declared(&self) -> bool {
        !self.entries.is_empty() || !matches!(self.claim.place, Place::Bundled(_))
    }
}

/// A repository beats its bases. Within one, local beats import beats bundled, and shallow beats deep.
fn rank(claim: &Claim) -> impl Ord + use<> {
    let is_declared = claim.entry.is_some() || !matches!(claim.place, Place::Bundled(_));
    (is_declared, claim.layer, claim.origin(), Reverse(claim.own_path().map(|path| path.parts().count())))
}

pub fn decide<'r>(mut claims: Vec<Claim<'r>>, outcome: &mut Outcome<'r>) {
    claims.sort_by(|a, b| a.name.cmp(&b.name));
    outcome.winners.reserve(claims.len());
    let mut claims = claims.into_iter().peekable();
    while let Some(name) = claims.peek().map(|first| first.name.clone()) {
        let namesakes = std::iter::from_fn(|| claims.next_if(|claim| claim.name == name)).collect();
        decide_name(name, namesakes, outcome);
    }
    refuse_collisions(outcome);
}

fn decide_name<'r>(name: SkillName, claims: Vec<Claim<'r>>, outcome: &mut Outcome<'r>) {
    let mut problems: Vec<Diagnostic> =
        claims.iter().filter_map(|claim| claim.entry).flat_map(|entry| entry.problems.clone()).collect();
    let (mut offers, others): (Vec<_>, Vec<_>) =
        claims.into_iter().partition(|claim| claim.origin().is_some());
    let mut is_broken = false;
    for claim in &others {
        if let Place::Broken(causes) = &claim.place {
            problems.extend(causes.iter().cloned());
            is_broken = true;
        }
    }
    offers.sort_by_key(|claim| Reverse(rank(claim)));
    offers.iter().filter(|_| is_broken).for_each(|claim| outcome.pass_over(claim));
    let mut offers = offers.into_iter();
    let Some(claim) = offers.next().filter(|_| !is_broken) else {
        return match problems[..] {
            [] => outcome.orphans.push((name, others.iter().filter_map(|claim| claim.entry).collect())),
            _ => outcome.failures.push(Failure::new(name, problems)),
        };
    };
    let is_bundled = |claim: &Claim| matches!(claim.place, Place::Bundled(_));
    let is_same = |other: &Claim| match (&claim.place, &other.place) {
        (Place::Git(ours), Place::Git(theirs)) => ours.want.source == theirs.want.source,
        (Place::Local(ours), Place::Local(theirs)) => ours.path == theirs.path,
        _ => is_bundled(&claim) && is_bundled(other),
    };
    let (twins, losers): (Vec<_>, Vec<_>) = offers.partition(is_same);
    let mut warnings = vec![];
    for loser in &losers {
        outcome.pass_over(loser);
        if rank(loser) == rank(&claim) {
            let found = loser
                .location()
                .report(Rule::DuplicateName, format!("two skills are called `{name}`: {claim} and {loser}"));
            let is_import = loser.origin() == Some(Origin::Import);
            problems.push(found.help(if is_import {
                "remove one, and import it with `navyk add --as NAME`"
            } else {
                "rename one of them"
            }));
        } else {
            let has_settings =
                loser.entry.is_some_and(|entry| entry.instructions.is_some() || !entry.inputs.is_empty());
            let place = if loser.entry.is_some() && loser.layer == claim.layer { loser } else { &claim };
            let is_inherited = loser.layer < claim.layer && (loser.entry.is_some() || !is_bundled(loser));
            let whence = if is_inherited { ", from the base" } else { "" };
            let found = place
                .location()
                .report(Rule::Shadowed, format!("`{name}` is {claim}, which hides {loser}{whence}"));
            let found = found.help("rename one of them to keep both");
            if has_settings && !is_inherited {
                let message =
                    format!("these settings do not apply, since `{name}` is {claim}, which hides {loser}");
                let unused = loser.location().report(Rule::IgnoredSettings, message);
                warnings.push(unused.help(format!("put them under `source: {{name: {name}}}`")));
            }
            // Taking the name of a skill that this repository did not choose must not fail a strict lint.
            let is_replacement = is_inherited || (is_bundled(loser) && loser.entry.is_none());
            warnings.push(if is_replacement { found.with_severity(Severity::Note) } else { found });
        }
    }
    // What a base sets for a name does not reach a skill that a nearer repository put in its place.
    let named = others.iter().filter(|other| other.layer >= claim.layer || is_bundled(&claim));
    let mut applying: Vec<&Claim> = twins.iter().chain([&claim]).chain(named).collect();
    applying.sort_by_key(|claim| (claim.layer, claim.entry.map(|entry| entry.location.span.start)));
    let entries = applying.iter().filter_map(|claim| claim.entry).collect();
    let mut shadows: Vec<String> = losers.iter().map(Claim::to_string).collect();
    shadows.dedup();
    warnings.dedup_by(|a, b| a.message == b.message);
    outcome.winners.push(Winner {
        claim,
        entries,
        shadows,
        warnings,
        problems,
        standing: Standing::Declared,
    });
}

/// Names that differ only in case or Unicode form would share a folder on most desktops.
fn refuse_collisions(outcome: &mut Outcome) {
    let mut first = std::collections::HashMap::with_capacity(outcome.winners.len());
    for at in 0..outcome.winners.len() {
        let winner = &outcome.winners[at];
        let earlier = *first.entry(winner.is_declared().then(|| fold(&winner.claim.name))).or_insert(at);
        if earlier != at && winner.is_declared() {
            let (a, b) = (&outcome.winners[earlier].claim, &winner.claim);
            let message = format!("`{}` ({a}) and `{}` ({b}) would share one folder", a.name, b.name);
            let found = b.location().report(Rule::DuplicateName, message).help("rename one of them");
            outcome.winners[earlier].problems.push(found.clone());
            outcome.winners[at].problems.push(found);
        }
    }
}
