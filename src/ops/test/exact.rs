//! The cases that need no model: routing by `match`, and rendering.

use super::outcome::{Outcome, Run};
use super::suite::{SkillCase, Version};
use crate::common::{ErrorKind, Result, SkillName, parallel};
use crate::format::Arguments;
use crate::format::cases::{CaseKind, TextCheck};
use crate::prompt::{Audience, PromptPlan};
use crate::select::Matcher;

/// `match` only stands in for a model's choice, so a skill that is wanted need not be the very first.
const LEADERS: usize = 3;

/// For each of `cases` that is a routing case, the skills that `match` puts first for its request.
pub fn leaders(version: &Version, cases: &[SkillCase]) -> Vec<Vec<SkillName>> {
    let (mut places, mut texts) = (vec![], vec![]);
    for (at, SkillCase { case, .. }) in cases.iter().enumerate() {
        if let CaseKind::Routing { query, .. } = &case.kind {
            places.push(at);
            texts.push(&**query);
        }
    }
    let mut leaders = vec![vec![]; cases.len()];
    if texts.is_empty() {
        return leaders;
    }
    let (skills, matcher) = (&version.offered, Matcher::new(&version.resolver, &version.offered, &texts));
    let best = parallel::map((0..texts.len()).collect(), |text| matcher.best(text, LEADERS));
    for (at, best) in places.into_iter().zip(best) {
        leaders[at] = best.into_iter().map(|(skill, _)| skills[skill].skill.name.clone()).collect();
    }
    leaders
}

/// Judges a request of `skill` by the skills that were `chosen` for it, best first.
pub fn route(skill: &SkillName, should_trigger: bool, chosen: &[SkillName]) -> Run {
    let complaint = match chosen.first() {
        Some(first) if !should_trigger && first == skill => {
            Some(format!("`{skill}` took it, and should not"))
        }
        _ if !should_trigger || chosen.contains(skill) => None,
        Some(first) => Some(format!("`{first}` took it")),
        None => Some("no skill took it".to_owned()),
    };
    let taken_by = chosen.first().filter(|first| should_trigger == (*first != skill)).cloned();
    Run { taken_by, ..Run::of(1, Vec::from_iter(complaint)) }
}

pub fn render(version: &Version, skill: &SkillName, arguments: &Arguments, checks: &[TextCheck]) -> Outcome {
    let prompt = plan(version, skill)
        .and_then(|plan| plan.write(&plan.bind(skill, arguments, None)?, Audience::Caller));
    let complaints = match prompt {
        Ok(prompt) => checks
            .iter()
            .filter_map(|check| check.complaint(&prompt))
            .map(|how| format!("the prompt {how}"))
            .collect(),
        Err(error) if error.kind == ErrorKind::Environment => return Outcome::Error(error),
        Err(error) => vec![super::report::one_line(&error)],
    };
    Outcome::Exact(Run::of(checks.len(), complaints))
}

/// The prompt of `skill`, with its steps and requirements.
pub fn plan(version: &Version, skill: &str) -> Result<PromptPlan> {
    let found = version.resolver.lookup(&version.resolution);
    let lookup = |name: &str| version.resolver.laid_out(found(name)?);
    PromptPlan::of(lookup(skill)?, &lookup)
}
