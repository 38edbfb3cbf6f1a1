//! Reads the winning candidates and applies their settings.

use std::sync::Arc;

use super::candidates::Candidate;
use super::contest::Winner;
use super::{
    FailedSkill, Import, InclusionReason, Reach, Resolution, ResolvedSkill, Resolver, SkillQuery, contest,
};
use crate::common::{Diagnostic, Network, Result, Rule, Severity, SkillName, parallel, words};
use crate::config::{AiEntry, EntrySource};
use crate::format::{Skill, Template};
use crate::source::{FetchedSkill, Origin, VerifyScope};

impl Resolver<'_> {
    pub(crate) fn resolve(&self, query: SkillQuery) -> Resolution {
        let is_pointed = self.project.pointed.iter().any(|(_, skill)| Some(&*skill.name) == query.name);
        let mut out = if is_pointed { Resolution::default() } else { self.resolve_sources(query) };
        self.add_pointed(query, &mut out);
        out
    }

    fn resolve_sources(&self, query: SkillQuery) -> Resolution {
        // Patching copies all of a skill's files.
        let query =
            if self.has_patches() { SkillQuery { verify: VerifyScope::AllFiles, ..query } } else { query };
        let mut out = Resolution::default();
        let outcome = self.contest(query, &mut out);
        (out.failures, out.unread) = (outcome.failures, outcome.unread);
        let requests = outcome.winners.iter().filter(|winner| self.may_fetch(winner));
        let requests = requests
            .filter_map(|winner| winner.candidate.skill())
            .filter_map(|skill| skill.source.request(&skill.located));
        self.project.fetcher.prefetch(requests.collect(), query.verify, query.network);
        for loaded in parallel::map(outcome.winners, |winner| self.load(winner, query)) {
            match loaded {
                Ok(resolved)
                    if resolved.reason == InclusionReason::NotAdded && query.reach != Reach::Catalog => {}
                Ok(resolved) => {
                    if resolved.reason == InclusionReason::Declared || query.name.is_some() {
                        let hidden: String =
                            resolved.shadows.iter().map(|other| format!(", and hides {other}")).collect();
                        log::debug!("`{}` is {}{hidden}", resolved.skill.name, resolved.files);
                    }
                    out.skills.push(resolved);
                }
                Err(failure) => out.failures.push(failure),
            }
        }
        let has_alias = || out.skills.iter().any(|resolved| self.has_entry_for_alias(&resolved.skill));
        match query.name {
            None => {
                outcome.orphans.into_iter().for_each(|(name, entries)| self.adopt(name, &entries, &mut out))
            }
            // Which skill a front matter name means can be told only from all of them.
            Some(name) if !outcome.orphans.is_empty() || has_alias() => {
                let mut known = self.known();
                known.skills.retain(|resolved| out.get(&resolved.skill.name).is_some());
                out.skills = known.skills;
                out.failures.extend(known.failures.into_iter().filter(|failure| *failure.name == *name));
            }
            Some(_) => {}
        }
        out.failures.sort_by(|a, b| a.name.cmp(&b.name));
        self.add_users_skills(query, &mut out);
        out
    }

    fn contest(&self, query: SkillQuery, out: &mut Resolution) -> contest::ContestOutcome<'_> {
        let (mut candidates, mut outcome) = (self.candidates(query, out), contest::ContestOutcome::default());
        candidates
            .extract_if(.., |candidate| !self.shared.is_enabled(&candidate.name))
            .for_each(|candidate| outcome.pass_over(&candidate));
        contest::decide(candidates, &mut outcome);
        outcome
    }

    /// The git imports that win their names, and what keeps entries that may be imports from being used.
    pub(crate) fn imports_in_use(&self, network: Network) -> (Vec<(SkillName, Import)>, Resolution) {
        let mut out = Resolution::default();
        let mut outcome = self.contest(
            SkillQuery { network, ..SkillQuery::all(Reach::Declared, VerifyScope::MainFile) },
            &mut out,
        );
        let is_path = |found: &Diagnostic| {
            self.entries().any(|entry| {
                entry.location.is(&found.location) && matches!(entry.source, EntrySource::Path(_))
            })
        };
        outcome.failures.retain(|failure| !failure.diagnostics.iter().all(is_path));
        out.diagnostics.retain(|found| found.severity == Severity::Error);
        out.failures = outcome.failures;
        let import = |winner: Winner| Some((winner.candidate.name, winner.candidate.kind.import()?.clone()));
        (outcome.winners.into_iter().filter_map(import).collect(), out)
    }

    /// An import is not fetched if it is broken anyway, or if `--locked` forbids pinning it.
    fn may_fetch(&self, winner: &Winner) -> bool {
        let Some(import) = winner.candidate.kind.import() else { return true };
        winner.problems.is_empty() && (import.is_locked || !self.project.options.locked)
    }

    fn has_entry_for_alias(&self, skill: &Skill) -> bool {
        let Some(alias) = skill.declared_name().filter(|alias| **alias != *skill.name) else { return false };
        self.entries().any(|entry| matches!(&entry.source, EntrySource::Name(name) if **name == *alias))
    }

    /// Gives entries that name no skill to the one whose front matter has that name.
    fn adopt(&self, name: SkillName, entries: &[&AiEntry], out: &mut Resolution) {
        let Some(at) = out.declaring(&name) else {
            let names = out.skills.iter().map(|resolved| &*resolved.skill.name);
            let hint = match words::did_you_mean(&name, names) {
                _ if out.ignored.contains(&name) => super::IGNORED_SKILL.to_owned(),
                Some(near) => near,
                None => "`navyk list --all` shows the names; an import needs `repo` and `path`".to_owned(),
            };
            let report = |entry: &&AiEntry| {
                entry.location.report(Rule::UnknownSkill, format!("there is no skill `{name}`")).help(&hint)
            };
            return out.failures.push(FailedSkill::new(name.clone(), entries.iter().map(report).collect()));
        };
        let problems = apply(Arc::make_mut(&mut out.skills[at]), entries);
        if !problems.is_empty() {
            let resolved = Arc::unwrap_or_clone(out.skills.remove(at));
            out.failures.push(FailedSkill {
                name: resolved.skill.name.clone(),
                diagnostics: problems,
                partial: Some(Box::new(resolved)),
            });
        }
    }

    fn fetch(&self, winner: &Winner, query: SkillQuery) -> Result<FetchedSkill, Vec<Diagnostic>> {
        match (winner.candidate.skill(), winner.candidate.kind.import()) {
            (Some(skill), _) if self.may_fetch(winner) => {
                let fetched = skill.source.fetch(&skill.located, query.verify, query.network);
                fetched.map_err(|error| winner.candidate.location().explain(error))
            }
            (_, Some(import)) if winner.problems.is_empty() => {
                let found = import.location.blame(super::pins::unlocked(&import.request.source));
                Err(vec![found.with_severity(Severity::Error)])
            }
            _ => Err(vec![]),
        }
    }

    fn load(&self, winner: Winner, query: SkillQuery) -> Result<Arc<ResolvedSkill>, FailedSkill> {
        let (fetched, is_declared) = (self.fetch(&winner, query), winner.is_declared());
        let disk = self.disk_at(winner.candidate.distance).clone();
        let Winner { candidate: Candidate { name, .. }, entries, distance, shadows, warnings, mut problems } =
            winner;
        let fetched =
            fetched.and_then(|fetched| self.patched(&name, distance, fetched).map_err(|found| vec![found]));
        let fetched = match fetched {
            Ok(fetched) => self.mended(&name, fetched),
            Err(causes) => return Err(FailedSkill::new(name, [problems, causes].concat())),
        };
        let ((mut skill, mut found), files) = (fetched.read(name.clone(), &disk), fetched.files);
        if files.pin().is_some() {
            found = found.into_iter().map(|found| super::gaps::advised_for_import(&name, found)).collect();
        }
        if let Some(overridden) = self.shared.overrides.get(&*name) {
            skill.selection.priority = overridden.priority.unwrap_or(skill.selection.priority);
            skill.description = overridden.description.clone().unwrap_or(skill.description);
        }
        let reason = if is_declared {
            InclusionReason::Declared
        } else {
            self.reason_for_bundled(&skill, files.origin())
        };
        let (defaults, instructions, locations) = Default::default();
        let mut resolved = ResolvedSkill {
            skill,
            defaults,
            instructions,
            entries: locations,
            shadows,
            warnings,
            files,
            reason,
            disk,
            is_users: false,
        };
        // Settings cannot be judged against inputs that may have been misread.
        problems.extend(if found.is_empty() { apply(&mut resolved, &entries) } else { found });
        match problems[..] {
            [] => Ok(Arc::new(resolved)),
            _ => Err(FailedSkill { name, diagnostics: problems, partial: Some(Box::new(resolved)) }),
        }
    }

    fn reason_for_bundled(&self, skill: &Skill, origin: Origin) -> InclusionReason {
        let is_included = || match &self.shared.include {
            Some(included) => included.iter().any(|step| *step.skill == *skill.name),
            None => self.signatures(skill).next().is_some(),
        };
        if origin == Origin::System || is_included() {
            InclusionReason::Automatic
        } else {
            InclusionReason::NotAdded
        }
    }

    /// The skill's `files` triggers that the project has.
    pub(crate) fn signatures<'s>(&self, skill: &'s Skill) -> impl Iterator<Item = &'s str> {
        skill.selection.files.iter().map(String::as_str).filter(|signature| self.project.disk.has(signature))
    }
}

/// Adds the entries' settings to a skill. Returns what must stop it.
fn apply(resolved: &mut ResolvedSkill, entries: &[&AiEntry]) -> Vec<Diagnostic> {
    let (skill, mut problems) = (&resolved.skill, vec![]);
    for entry in entries {
        if let Some(text) = entry.instructions.as_ref().filter(|text| !text.text().trim().is_empty()) {
            match Template::parse(text.clone(), &skill.inputs) {
                Ok(template) => resolved.instructions.push(template),
                Err(found) => problems.push(found),
            }
        }
        // A bad default stops a run only when nothing overrides it.
        resolved.warnings.extend(
            entry.inputs.iter().filter_map(|default| default.check(&skill.name, &skill.inputs).err()),
        );
        resolved.entries.push(entry.location.clone());
        resolved.defaults.extend(entry.inputs.iter().cloned());
    }
    problems
}
