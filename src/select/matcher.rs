//! Scores skills for texts: by their own words, by their triggers, and by the project's files.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::Serialize;

use super::rank::phrases::PhraseFinder;
use super::rank::{Document, Ranker};
use super::triggers::{self, Firing};
use crate::common::{Diagnostic, SkillName, parallel};
use crate::resolve::{ResolvedSkill, Resolver};

/// What the score of a skill is multiplied by in a project that has its files.
const FAVOUR: f64 = 1.2;

/// A skill that fits a text.
#[derive(Clone, Debug, Serialize)]
pub struct Match {
    pub name: SkillName,
    /// From 0 to 1 for its words, plus what its strongest trigger adds, and more if the project has its files.
    pub score: f64,
    pub reasons: Vec<String>,
}

/// The skills that fit `text`, best first, and the patterns that could not be tried.
pub fn matches(
    resolver: &Resolver,
    skills: &[Arc<ResolvedSkill>],
    text: &str,
) -> (Vec<Match>, Vec<Diagnostic>) {
    let matcher = Matcher::new(resolver, skills, &[text]);
    let own_scores = matcher.ranker.scores(0);
    let found = matcher.best(0, usize::MAX).into_iter().map(|(skill, score)| Match {
        name: skills[skill].skill.name.clone(),
        score: (score * 1000.0).ceil() / 1000.0,
        reasons: matcher.reasons(0, skill, own_scores[skill]),
    });
    (found.collect(), matcher.problems)
}

/// Matches many texts at little more than the cost of one. Skills and texts are known by their positions.
pub struct Matcher<'a> {
    skills: &'a [Arc<ResolvedSkill>],
    ranker: Ranker<'a>,
    /// By text: the skills whose triggers it fires, in their order.
    firings: Vec<Vec<(usize, Firing)>>,
    /// By skill: the first path of its `files` triggers that the project has.
    signatures: Vec<Option<&'a str>>,
    /// The patterns that could not be tried.
    pub problems: Vec<Diagnostic>,
}

impl<'a> Matcher<'a> {
    pub fn new(resolver: &Resolver, skills: &'a [Arc<ResolvedSkill>], texts: &[&'a str]) -> Self {
        let (mut documents, mut with_triggers) = (vec![], vec![]);
        for (at, skill) in skills.iter().map(|resolved| &resolved.skill).enumerate() {
            let (title, body) = (skill.title.as_deref().unwrap_or_default(), skill.body());
            documents.push(Document { name: &skill.name, title, description: &skill.description, body });
            if !skill.selection.patterns.is_empty() || !skill.selection.phrases.is_empty() {
                with_triggers.push((at, &skill.selection));
            }
        }
        let finder = PhraseFinder::new(texts);
        let (mut firings, mut problems) = (vec![vec![]; texts.len()], vec![]);
        let tried = parallel::map(with_triggers, |(at, keys)| (at, triggers::fire(keys, texts, &finder)));
        for (skill, (fired, broken)) in tried {
            problems.extend(broken);
            fired.into_iter().for_each(|(text, firing)| firings[text].push((skill, firing)));
        }
        let signatures = skills.iter().map(|resolved| resolver.signatures(&resolved.skill).next()).collect();
        Self { skills, ranker: Ranker::new(texts, &documents), firings, signatures, problems }
    }

    /// Up to `limit` of the skills that fit `text`, with their scores, best first.
    pub fn best(&self, text: usize, limit: usize) -> Vec<(usize, f64)> {
        let mut scores = self.ranker.scores(text);
        for (skill, firing) in &self.firings[text] {
            scores[*skill] += firing.gain(scores[*skill]);
        }
        let mut found: Vec<(usize, f64)> = vec![];
        for (skill, score) in scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0) {
            found.push((skill, if self.signatures[skill].is_some() { score * FAVOUR } else { score }));
        }
        if limit < found.len() {
            found.select_nth_unstable_by(limit, |a, b| self.order(a, b));
            found.truncate(limit);
        }
        found.sort_unstable_by(|a, b| self.order(a, b));
        found
    }

    fn order(&self, (a, a_score): &(usize, f64), (b, b_score): &(usize, f64)) -> Ordering {
        let priority = |skill: &usize| self.skills[*skill].skill.selection.priority;
        b_score.total_cmp(a_score).then_with(|| priority(b).cmp(&priority(a))).then(a.cmp(b))
    }

    fn reasons(&self, text: usize, skill: usize, own_score: f64) -> Vec<String> {
        let mut reasons = vec![];
        if let Ok(at) = self.firings[text].binary_search_by_key(&skill, |(skill, _)| *skill) {
            let firing = &self.firings[text][at].1;
            let gain = (firing.gain(own_score) * 100.0).round() / 100.0;
            reasons.push(format!("trigger: \"{}\" (+{gain})", firing.quote));
        }
        reasons.extend(self.ranker.reasons(text, skill));
        reasons.extend(self.signatures[skill].map(|path| format!("files: {path}")));
        reasons
    }
}
