//! Runs test cases on what an update would move.

use super::{UpdateTest, Updated};
use crate::common::{Result, SkillName};
use crate::ops::test;
use crate::project::Project;
use crate::resolve::FailedSkill;

/// Tells `updated` which routing cases the pins in it harm. With `wanted` it also tests the skills that change, and
/// returns those that have to stay.
pub fn check(
    before: &Project,
    after: &Project,
    wanted: Option<&UpdateTest>,
    updated: &mut Updated,
) -> Result<Vec<FailedSkill>> {
    let newer = updated.pins.skills.iter().filter(|skill| skill.is_newer());
    let names: Vec<SkillName> = newer.map(|skill| skill.name.clone()).collect();
    updated.rerouted = if names.is_empty() { vec![] } else { test::rerouted(before, after) };
    let Some(wanted) = wanted.filter(|_| !names.is_empty()) else { return Ok(vec![]) };
    // Once some are held back, the rest come here again, and their own cases have been run already.
    if updated.tests.is_none() {
        let (report, held) = test::try_candidates([before, after], &names, wanted.model_runs.as_ref())?;
        updated.tests = Some(report);
        if !held.is_empty() {
            return Ok(held);
        }
    }
    Ok(test::breakers(&updated.rerouted, &names))
}
