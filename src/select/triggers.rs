//! Tries a skill's `words` and `pattern` triggers on texts.

use std::collections::BTreeMap;

use regex::{Regex, RegexBuilder};

use super::rank::phrases::{Found, PhraseFinder};
use crate::common::{Diagnostic, Rule, limits, words};
use crate::format::skill::{SelectionKeys, TriggerPattern};

/// The share of the lesser of two scores for the same words that is taken to repeat the greater.
const OVERLAP: f64 = 0.6;

/// What a skill's triggers make of one text.
#[derive(Clone)]
pub struct Firing {
    /// From 0 to 1.
    strength: f64,
    is_pattern: bool,
    /// The words of the text that did it.
    pub quote: String,
}

impl Firing {
    /// What it adds to the `score` that the skill's own text has earned. A trigger's words are often those that
    /// earned it, so there the lesser of the two counts only in part.
    pub fn gain(&self, score: f64) -> f64 {
        if self.is_pattern { self.strength } else { self.strength - OVERLAP * self.strength.min(score) }
    }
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

/// Each trigger as it is written, with its confidence and whether `text` fires it.
pub fn try_each<'a>(keys: &'a SelectionKeys, text: &str) -> Vec<(&'a str, f64, bool)> {
    let mut tried = vec![];
    for phrases in &keys.phrases {
        let is_fired = !PhraseFinder::new(&[text]).find(&phrases.list).is_empty();
        tried.push((&*phrases.list, phrases.confidence, is_fired));
    }
    for pattern in &keys.patterns {
        let is_fired = compile(pattern).is_ok_and(|regex| regex.is_match(text));
        tried.push((&*pattern.regex, pattern.confidence, is_fired));
    }
    tried
}

/// The strongest firing for each of `texts` that has one, and the patterns that could not be tried.
pub fn fire(
    keys: &SelectionKeys,
    texts: &[&str],
    finder: &PhraseFinder,
) -> (BTreeMap<usize, Firing>, Vec<Diagnostic>) {
    let (mut firings, mut problems) = (fire_words(keys, finder), vec![]);
    for pattern in &keys.patterns {
        let Ok(regex) = compile(pattern).map_err(|found| problems.push(found)) else { continue };
        for (at, text) in texts.iter().enumerate() {
            if let Some(found) = regex.find(text)
                && firings.get(&at).is_none_or(|known| known.strength <= pattern.confidence)
            {
                let quote = words::brief(found.as_str(), 60);
                firings.insert(at, Firing { strength: pattern.confidence, is_pattern: true, quote });
            }
        }
    }
    (firings, problems)
}

/// A word says much as the whole of a request and little among forty others. So the surest trigger's confidence
/// shrinks with the share of the text that the skill's words leave unexplained.
fn fire_words(keys: &SelectionKeys, finder: &PhraseFinder) -> BTreeMap<usize, Firing> {
    let (mut explained, mut confidences) = (Found::new(), BTreeMap::<usize, f64>::new());
    for phrases in &keys.phrases {
        for (text, places) in finder.find(&phrases.list) {
            explained.entry(text).or_default().extend(places);
            let surest = confidences.entry(text).or_default();
            *surest = surest.max(phrases.confidence);
        }
    }
    let mut firings = BTreeMap::new();
    for ((text, places), confidence) in explained.into_iter().zip(confidences.into_values()) {
        let strength = confidence * finder.share(text, &places).sqrt();
        firings.insert(
            text,
            Firing { strength, is_pattern: false, quote: words::brief(&finder.quote(text, &places), 60) },
        );
    }
    firings
}
