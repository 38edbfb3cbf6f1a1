//! Picks skills: for a text, for a `~name`, and for a system prompt with a budget.

pub mod budget;
pub mod guess;
pub mod public_index;
pub mod rank;
pub mod skill_call;
mod xml;

use std::sync::Arc;

use regex::{Regex, RegexBuilder};
use serde::Serialize;

use crate::common::{Diagnostic, Rule, SkillName, limits, parallel, words};
use crate::format::skill::TriggerPattern;
use crate::resolve::ResolvedSkill;

/// A skill that fits a text.
#[derive(Clone, Debug, Serialize)]
pub struct Match {
    pub name: SkillName,
    /// From 0 to 1 for its words, plus the confidence of its surest pattern that fired.
    pub score: f64,
    pub reasons: Vec<String>,
}

pub fn compile(pattern: &TriggerPattern) -> Result<Regex, Diagnostic> {
    let cause =
        match RegexBuilder::new(&pattern.regex).case_insensitive(true).size_limit(limits::PATTERN).build() {
            Ok(regex) => return Ok(regex),
            Err(regex::Error::CompiledTooBig(_)) => {
                format!("compiled, it is {}", limits::over(limits::PATTERN))
            }
            Err(other) => other.to_string().lines().last().unwrap_or_default().replacen("error: ", "", 1),
        };
    let found = pattern.location.report(Rule::InvalidPattern, format!("invalid pattern: {cause}"));
    Err(found.help("put a backslash before a symbol that is meant literally"))
}

/// Each pattern of a skill, with the part of `text` that fires it.
pub fn fire<'a>(
    resolved: &'a ResolvedSkill,
    text: &'a str,
) -> impl Iterator<Item = (&'a TriggerPattern, Result<Option<&'a str>, Diagnostic>)> {
    let patterns = resolved.skill.selection.patterns.iter();
    patterns.map(move |pattern| {
        (pattern, compile(pattern).map(|regex| regex.find(text).map(|found| found.as_str())))
    })
}

/// The skills that fit `text`, best first, and the patterns that could not be tried.
pub fn matches(skills: &[Arc<ResolvedSkill>], text: &str) -> (Vec<Match>, Vec<Diagnostic>) {
    let mut documents = vec![];
    for skill in skills.iter().map(|resolved| &resolved.skill) {
        let (title, body) = (skill.title.as_deref().unwrap_or_default(), skill.body());
        documents.push(rank::Document { name: &skill.name, title, description: &skill.description, body });
    }
    let mut found: Vec<(f64, Vec<String>)> = vec![(0.0, vec![]); skills.len()];
    for fit in rank::rank(text, &documents) {
        found[fit.index] = (fit.score, fit.reasons);
    }
    let with_patterns =
        skills.iter().enumerate().filter(|(_, resolved)| !resolved.skill.selection.patterns.is_empty());
    let mut problems = vec![];
    for (at, tried) in parallel::map(with_patterns.collect(), |(at, resolved)| {
        (at, fire(resolved, text).collect::<Vec<_>>())
    }) {
        problems.extend(tried.iter().filter_map(|(_, fired)| fired.clone().err()));
        let fired =
            tried.iter().filter_map(|(pattern, fired)| Some((pattern.confidence, (*fired.as_ref().ok()?)?)));
        if let Some((confidence, phrase)) = fired.max_by(|a, b| a.0.total_cmp(&b.0)) {
            found[at].0 += confidence;
            found[at].1.insert(0, format!("trigger: \"{}\" (+{confidence})", words::brief(phrase, 60)));
        }
    }
    let mut ranked: Vec<_> = skills.iter().zip(found).filter(|(_, (score, _))| *score > 0.0).collect();
    ranked.sort_by(|(a, (x, _)), (b, (y, _))| {
        y.total_cmp(x).then(b.skill.selection.priority.cmp(&a.skill.selection.priority))
    });
    let describe = |(resolved, (score, reasons)): (&Arc<ResolvedSkill>, (f64, _))| Match {
        name: resolved.skill.name.clone(),
        score: (score * 1000.0).ceil() / 1000.0,
        reasons,
    };
    (ranked.into_iter().map(describe).collect(), problems)
}
