//! Finds the routing cases that a change to a project does harm to. `add` and `update` name them unasked.

use serde::Serialize;

use super::exact;
use super::suite::{SkillCase, Version};
use crate::common::{Result, SkillName, words};
use crate::format::cases::CaseKind;
use crate::project::Project;
use crate::resolve::{Reach, SkillQuery};

/// A routing case whose request goes elsewhere after a change, by `match`.
#[derive(Clone, Debug, Serialize)]
pub struct Rerouted {
    pub skill: SkillName,
    pub query: String,
    pub should_trigger: bool,
    /// The skill that now comes first.
    pub taken_by: Option<SkillName>,
    /// Whether the case now fails. If not, its skill has only lost the first place.
    pub is_broken: bool,
    /// The skills that have come before its skill, or that have made way for one which should not be first.
    #[serde(skip)]
    pub(super) suspects: Vec<SkillName>,
}

/// This is advice, so it fetches nothing, and does not stop the change if a project cannot be read.
pub fn rerouted(before: &Project, after: &Project) -> Vec<Rerouted> {
    find(before, after)
        .inspect_err(|error| log::debug!("no routing case was tried: {error}"))
        .unwrap_or_default()
}

fn find(before: &Project, after: &Project) -> Result<Vec<Rerouted>> {
    // Most projects have no cases, and should not pay for reading the bundled skills.
    let declared = Version::new(before, SkillQuery::offline(Reach::Declared))?;
    if !before.layout().tests.under(before.disk.root.path()).exists()
        && declared.skills_cases(&|_| true).cases.is_empty()
    {
        return Ok(vec![]);
    }
    let query = SkillQuery::offline(Reach::Available);
    let (old, new) = (Version::new(before, query)?, Version::new(after, query)?);
    let is_offered = |name: &str| {
        old.resolution.get(name).is_some_and(|resolved| !resolved.skill.manual)
            && new.resolution.get(name).is_some()
    };
    let cases = old.cases(&is_offered)?.cases;
    let leaders = exact::leaders(&old, &cases).into_iter().zip(exact::leaders(&new, &cases));
    let mut found = vec![];
    for (SkillCase { skill, case, .. }, (earlier, now)) in cases.iter().zip(leaders) {
        let &CaseKind::Routing { ref query, should_trigger } = &case.kind else { continue };
        let passes = |leaders: &[SkillName]| exact::route(skill, should_trigger, leaders).has_passed();
        let is_broken = passes(&earlier) && !passes(&now);
        if is_broken || (should_trigger && earlier.first() == Some(skill) && now.first() != Some(skill)) {
            let (skill, query, taken_by) = (skill.clone(), words::brief(query, 200), now.first().cloned());
            let suspects = if should_trigger { now } else { earlier.into_iter().take(1).collect() };
            found.push(Rerouted { skill, query, should_trigger, taken_by, is_broken, suspects });
        }
    }
    Ok(found)
}
