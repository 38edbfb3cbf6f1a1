//! `update --test`: tries each new version beside the pinned one, and says which have to stay behind.

use super::suite::{Suite, Version};
use super::{CaseResult, Change, ModelRuns, Rerouted, TestKind, TestReport, TestStatus, exact, trials};
use crate::common::{Diagnostic, Error, Location, Result, Rule, SkillName, words};
use crate::format::cases::CaseKind;
use crate::project::Project;
use crate::resolve::FailedSkill;

/// The failed cases that are quoted for a skill that stays.
const QUOTED: usize = 3;

/// Tries the skills `names`, and those that chain or require them, as they are `before` and `after`. Returns the
/// report, and the skills to hold back.
pub fn try_candidates(
    [before, after]: [&Project; 2],
    names: &[SkillName],
    model_runs: Option<&ModelRuns>,
) -> Result<(TestReport, Vec<FailedSkill>)> {
    let (old, new) = (Version::whole(before)?, Version::whole(after)?);
    let mut suite = suite(&old, &new, &|user| has_any_part(&[&old, &new], user, names))?;
    // A skill's parts have no bearing on which requests it gets.
    suite
        .cases
        .retain(|case| names.contains(&case.skill) || !matches!(case.case.kind, CaseKind::Routing { .. }));
    let trials = trials::run(&suite.cases, &new, Some(&old), model_runs)?;
    let report = TestReport::new(suite, trials);
    if report.interrupted_by.is_some() {
        let error = Error::environment("the tests were interrupted, so nothing was changed");
        return Err(error.hint("the answers so far are cached, and the same command goes on from them"));
    }
    let held = names.iter().filter_map(|name| {
        objection(&report, name, &|skill, kind| {
            skill == name
                || (kind != TestKind::Routing
                    && has_any_part(&[&old, &new], skill, std::slice::from_ref(name)))
        })
    });
    let held = held.collect();
    Ok((report, held))
}

/// Whether one of `parts` is `skill`, or in its prompt in any of `versions`.
fn has_any_part(versions: &[&Version], skill: &str, parts: &[SkillName]) -> bool {
    let mut plans = versions.iter().filter_map(|version| exact::plan(version, skill).ok());
    parts.iter().any(|part| **part == *skill)
        || plans.any(|plan| plan.skills().any(|resolved| parts.contains(&resolved.skill.name)))
}

fn suite(old: &Version, new: &Version, is_concerned: &dyn Fn(&str) -> bool) -> Result<Suite> {
    let is_wanted = |name: &str| new.resolution.get(name).is_some() && is_concerned(name);
    // A file that is named after no skill may be meant for one of these.
    let own = new.projects_cases(&|name| is_wanted(name) || new.resolution.get(name).is_none())?;
    if !own.problems.is_empty() {
        return Err(Error::caused_by("some cases cannot be read, so nothing was changed", own.problems));
    }
    // A new version could drop the cases that it fails, so its own count only where the pinned one has none.
    let (pinned, mut brought) = (old.skills_cases(&is_wanted), new.skills_cases(&is_wanted));
    brought.cases.retain(|case| pinned.cases.iter().all(|old| old.skill != case.skill));
    let suite = own.with(pinned).with(brought);
    Ok(Suite { problems: suite.problems.into_iter().map(Diagnostic::tolerated).collect(), ..suite })
}

/// Holds `name` back, if the cases that `bears_on` picks by their skill and kind speak against it.
fn objection(
    report: &TestReport,
    name: &SkillName,
    bears_on: &dyn Fn(&SkillName, TestKind) -> bool,
) -> Option<FailedSkill> {
    let is_hidden = |case: &CaseResult| {
        case.skill == *name
            && case.kind == TestKind::Routing
            && (case.status, case.status_before) == (TestStatus::Skipped, Some(TestStatus::Passed))
    };
    let groups =
        report.skills.iter().filter(|group| group.change == Some(Change::Worse) || group.counts.errors > 0);
    let Some(group) =
        groups.filter(|group| bears_on(&group.skill, group.kind)).min_by_key(|group| group.counts.errors)
    else {
        let why =
            format!("agents see the new version of `{name}` only when it is named, and it has routing cases");
        return report.cases.iter().any(is_hidden).then(|| hold(name, why, vec![]));
    };
    let whose =
        if group.skill == *name { "its tests".to_owned() } else { format!("the tests of `{}`", group.skill) };
    let why = match group.counts.errors {
        0 => format!("the new version of `{name}` does worse in {whose}"),
        _ => format!("`{name}` was not tested, since {whose} could not run"),
    };
    let cases = report.cases.iter().filter(|case| (&case.skill, case.kind) == (&group.skill, group.kind));
    let complaints = cases
        .filter_map(|case| Some(format!("{}: {}", words::brief(&case.name, 60), case.message.as_ref()?)));
    Some(hold(name, why, complaints.take(QUOTED).collect()))
}

/// Those of the skills `names` whose new versions break a routing case of a skill that stays as it is.
pub fn breakers(rerouted: &[Rerouted], names: &[SkillName]) -> Vec<FailedSkill> {
    let broken: Vec<_> =
        rerouted.iter().filter(|case| case.is_broken && !names.contains(&case.skill)).collect();
    let blame = |name: &SkillName| {
        // New words change the weights of all others, so a case can break with no suspect among `names`.
        let has_no_suspect = |case: &Rerouted| names.iter().all(|name| !case.suspects.contains(name));
        let case = broken.iter().find(|case| case.suspects.contains(name) || has_no_suspect(case))?;
        let why = format!("the new version of `{name}` breaks a routing case of `{}`", case.skill);
        Some(hold(name, why, vec![case.query.clone()]))
    };
    names.iter().filter_map(blame).collect()
}

fn hold(name: &SkillName, why: String, cases: Vec<String>) -> FailedSkill {
    let found = Location::path(&**name).report(Rule::Unusable, why).helps(cases);
    FailedSkill::new(name.clone(), vec![found.help("the same command without `--test` takes it")])
}
