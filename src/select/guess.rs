//! Guesses which skill a `~word` means when it is no exact name.

use std::cmp::Reverse;

use crate::common::{Error, fold, words};
use crate::resolve::{InclusionReason, Resolution, ResolvedSkill, Resolver};

/// Raised to this power, a trigger that is a fifth surer than another counts twice as much, and so wins clearly.
const SURER: i32 = 4;
/// The likeness below which a name is no help as a suggestion.
const NEAR: f64 = 0.8;

/// A route, or a skill that is available.
struct KnownName<'a> {
    name: &'a str,
    resolved: Option<&'a ResolvedSkill>,
}

/// The clear winner among the routes and the `known` skills. The error lists the close or the near ones.
pub fn guess(resolver: &Resolver, known: &Resolution, typed: &str) -> Result<String, Error> {
    let skills = known.skills.iter().filter(|resolved| resolved.reason != InclusionReason::NotAdded);
    let failed = known.failures.iter().map(|failure| &*failure.name);
    let others = failed.chain(resolver.shared.routes.keys().map(String::as_str));
    let mut names: Vec<KnownName> = others.map(|name| KnownName { name, resolved: None }).collect();
    names.extend(skills.map(|resolved| KnownName { name: &resolved.skill.name, resolved: Some(resolved) }));
    names.sort_by_key(|name| name.name);
    names.dedup_by_key(|name| name.name);
    let word = fold(typed).replace('ё', "е");
    let yes = |holds: bool| f64::from(u8::from(holds));
    let trigger_strength = |resolved: &ResolvedSkill| {
        let fired =
            super::try_each(&resolved.skill.selection, typed).into_iter().filter(|(.., fired)| *fired);
        fired.map(|(_, confidence, _)| confidence.powi(SURER)).fold(0.0, f64::max)
    };
    // Each test gives a strength, and the first test that anything passes decides.
    let tests: [&dyn Fn(&KnownName) -> f64; 5] = [
        &|name| words::slips(typed, name.name).map_or(0.0, |slips| 0.25_f64.powi(slips as i32)),
        &|name| yes(fold(name.name).starts_with(&word)),
        &|name| name.resolved.map_or(0.0, trigger_strength),
        &|name| yes(fold(name.name).split(['-', '_']).any(|part| part == word)),
        &|name| name.resolved.map_or(0.0, |resolved| mentions(resolved, &word)),
    ];
    for test in tests {
        let mut close: Vec<(f64, &KnownName)> = names.iter().map(|name| (test(name), name)).collect();
        let best = close.iter().map(|(strength, _)| *strength).fold(0.0, f64::max);
        close.retain(|(strength, _)| *strength > best / 2.0);
        close.sort_by_key(|(_, name)| {
            Reverse(name.resolved.map_or(50, |resolved| resolved.skill.selection.priority))
        });
        let describe = |(_, name): &(f64, &KnownName)| match name.resolved {
            Some(resolved) => format!("~{}: {}", name.name, words::brief(&resolved.skill.description, 90)),
            None => format!("~{}", name.name),
        };
        match close[..] {
            [] => {}
            [(_, only)] => return Ok(only.name.to_owned()),
            _ => {
                let error = Error::usage(format!("`~{typed}` could mean {} skills", close.len()));
                return Err(error.details(close.iter().take(12).map(describe)).hint("type more of the name"));
            }
        }
    }
    let nearest = words::by_likeness(typed, names.iter().map(|name| name.name));
    let near = nearest.iter().take(3).filter(|(likeness, _)| *likeness >= NEAR);
    let hint = match words::list(near.map(|(_, name)| format!("~{name}")), "or") {
        near if near.is_empty() => "`navyk list` shows what there is".to_owned(),
        near => format!("did you mean {near}?"),
    };
    Err(Error::usage(format!("there is no skill like `~{}`", words::brief(typed, 80))).hint(hint))
}

/// How often the skill's patterns have `word`. They hold stems, and Chinese has no spaces.
fn mentions(resolved: &ResolvedSkill, word: &str) -> f64 {
    let is_unspaced = word.chars().count() > 1 && word.chars().all(|c| c >= '\u{2e80}');
    let stands_for = |part: &&str| {
        *part == word
            || (is_unspaced && part.contains(word))
            || (part.chars().count() >= 4 && word.starts_with(*part))
    };
    let count = |regex: &str| {
        fold(regex).replace('ё', "е").split(|c: char| !c.is_alphanumeric()).filter(stands_for).count()
    };
    if !is_unspaced && word.chars().count() < 4 {
        return 0.0;
    }
    resolved.skill.selection.patterns.iter().map(|pattern| count(&pattern.regex) as f64).sum()
}
