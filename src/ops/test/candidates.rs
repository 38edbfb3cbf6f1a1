//! `update --test`: tries each new version beside the pinned one, and says which have to stay behind.

use super::suite::{Suite, Version};
use super::{Change, ModelRuns, Rerouted, TestReport, trials};
use crate::common::{Diagnostic, Error, Location, Result, Rule, SkillName};
use crate::project::Project;
use crate::resolve::FailedSkill;

/// Tries the skills `names` as they are `before` and `after`. Returns the report, and the skills to hold back.
pub fn try_candidates(
    [before, after]: [&Project; 2],
    names: &[SkillName],
    rerouted: &[Rerouted],
    model_runs: Option<&ModelRuns>,
) -> Result<(TestReport, Vec<FailedSkill>)> {
    let (old, new) = (Version::whole(before)?, Version::whole(after)?);
    let is_wanted =
        |name: &str| names.iter().any(|wanted| **wanted == *name) && new.resolution.get(name).is_some();
    let own = new.projects_cases(&is_wanted)?;
    if !own.problems.is_empty() {
        return Err(Error::caused_by("some cases cannot be read, so nothing was changed", own.problems));
    }
    // A new version could drop the cases that it fails, so its own count only where the pinned one has none.
    let pinned = old.skills_cases(&is_wanted);
    let brought =
        new.skills_cases(&|name| is_wanted(name) && pinned.cases.iter().all(|case| *case.skill != *name));
    let suite = own.with(pinned).with(brought);
    let trials = trials::run(&suite.cases, &new, Some(&old), model_runs)?;
    let problems = suite.problems.iter().cloned().map(Diagnostic::tolerated).collect();
    let report = TestReport::new(Suite { problems, ..suite }, trials);
    if report.interrupted_by.is_some() {
        let error = Error::environment("the tests were interrupted, so nothing was changed");
        return Err(error.hint("the answers so far are cached, and the same command goes on from them"));
    }
    let mut held = vec![];
    for resolved in names.iter().filter_map(|name| new.resolution.get(name)) {
        let name = &resolved.skill.name;
        if let Some(why) = objection(&report, rerouted, name) {
            let found = Location::path(&*resolved.skill.file.path).report(Rule::Unusable, why);
            let found = found.help(format!("`navyk update {name}` takes it without a test"));
            held.push(FailedSkill::new(name.clone(), vec![found]));
        }
    }
    Ok((report, held))
}

fn objection(report: &TestReport, rerouted: &[Rerouted], name: &SkillName) -> Option<String> {
    let mut groups = report.skills.iter().filter(|group| group.skill == *name);
    let mut taken = rerouted.iter().filter(|case| case.is_broken && case.skill != *name);
    if groups.clone().any(|group| group.change == Some(Change::Worse)) {
        Some(format!("the new version of `{name}` does worse in its tests"))
    } else if groups.any(|group| group.counts.errors > 0) {
        Some(format!("the tests of `{name}` could not run"))
    } else {
        let robbed = taken.find(|case| case.taken_by.as_ref() == Some(name))?;
        Some(format!("the new version of `{name}` breaks a routing case of `{}`", robbed.skill))
    }
}
