//! Reads the winning claims and applies their settings.

use std::sync::Arc;

use super::candidates::Claim;
use super::contest::Winner;
use super::{Failure, Import, Query, Reach, Resolution, Resolved, Resolver, Standing, contest};
use crate::common::{Diagnostic, Network, Result, Rule, Severity, SkillName, parallel, words};
use crate::config::ai::{Entry, EntrySource};
use crate::format::skill::Skill;
use crate::format::template::Template;
use crate::source::git::Use;
use crate::source::{Fetched, Origin};

impl Resolver<'_> {
    pub(crate) fn resolve(&self, query: Query) -> Resolution {
        let mut out = Resolution::default();
        let outcome = self.contest(query, &mut out);
        (out.failures, out.unread) = (outcome.failures, outcome.unread);
        let requests = outcome.winners.iter().filter(|winner| self.may_fetch(winner));
        let requests = requests
            .filter_map(|winner| winner.claim.skill())
            .filter_map(|skill| skill.source.request(&skill.spot));
        self.project.fetcher.prefetch(requests.collect(), query.usage, query.network);
        for loaded in parallel::map(outcome.winners, |winner| self.load(winner, query)) {
            match loaded {
                Ok(resolved) if resolved.standing == Standing::Unlisted && query.reach != Reach::Catalog => {}
                Ok(resolved) => out.skills.push(resolved),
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
        out
    }

    fn contest(&self, query: Query, out: &mut Resolution) -> contest::Outcome<'_> {
        let (mut claims, mut outcome) = (self.claims(query, out), contest::Outcome::default());
        claims
            .extract_if(.., |claim| !self.choices.is_enabled(&claim.name))
            .for_each(|claim| outcome.pass_over(&claim));
        contest::decide(claims, &mut outcome);
        outcome
    }

    /// The git imports that win their names, and what keeps entries that may be imports from being used.
    pub(crate) fn imports_in_use(&self, network: Network) -> (Vec<(SkillName, Import)>, Resolution) {
        let mut out = Resolution::default();
        let mut outcome = self.contest(Query { network, ..Query::all(Reach::Declared, Use::Text) }, &mut out);
        let is_path = |found: &Diagnostic| {
            self.entries().any(|entry| {
                entry.location.is(&found.location) && matches!(entry.source, EntrySource::Path(_))
            })
        };
        outcome.failures.retain(|failure| !failure.diagnostics.iter().all(is_path));
        out.diagnostics.retain(|found| found.severity == Severity::Error);
        out.failures = outcome.failures;
        let import = |winner: Winner| Some((winner.claim.name, winner.claim.contribution.import()?.clone()));
        (outcome.winners.into_iter().filter_map(import).collect(), out)
    }

    /// An import is not fetched if it is broken anyway, or if `--locked` forbids pinning it.
    fn may_fetch(&self, winner: &Winner) -> bool {
        let Some(import) = winner.claim.contribution.import() else { return true };
        winner.problems.is_empty() && (import.is_locked || !self.project.options.locked)
    }

    fn has_entry_for_alias(&self, skill: &Skill) -> bool {
        let Some(alias) = skill.declared_name().filter(|alias| **alias != *skill.name) else { return false };
        self.entries().any(|entry| matches!(&entry.source, EntrySource::Name(name) if **name == *alias))
    }

    /// Gives entries that name no skill to the one whose front matter has that name.
    fn adopt(&self, name: SkillName, entries: &[&Entry], out: &mut Resolution) {
        let Some(at) = out.declaring(&name) else {
            let near = || words::did_you_mean(&name, out.skills.iter().map(|resolved| &*resolved.skill.name));
            let hint = out.ignored.contains(&name).then(|| super::IGNORED_SKILL.to_owned()).or_else(near);
            let hint = hint.unwrap_or_else(|| {
                "`navyk list --all` shows the names; an import needs `repo` and `path`".to_owned()
            });
            let report = |entry: &&Entry| {
                entry.location.report(Rule::UnknownSkill, format!("there is no skill `{name}`")).help(&hint)
            };
            return out.failures.push(Failure::new(name.clone(), entries.iter().map(report).collect()));
        };
        let problems = apply(Arc::make_mut(&mut out.skills[at]), entries);
        if !problems.is_empty() {
            let resolved = Arc::unwrap_or_clone(out.skills.remove(at));
            out.failures.push(Failure {
                name: resolved.skill.name.clone(),
                diagnostics: problems,
                partial: Some(Box::new(resolved)),
            });
        }
    }

    fn fetch(&self, winner: &Winner, query: Query) -> Result<Fetched, Vec<Diagnostic>> {
        match (winner.claim.skill(), winner.claim.contribution.import()) {
            (Some(skill), _) if self.may_fetch(winner) => {
                let fetched = skill.source.fetch(&skill.spot, query.usage, query.network);
                fetched.map_err(|error| winner.claim.location().explain(error))
            }
            (_, Some(import)) if winner.problems.is_empty() => {
                let found = import.location.blame(super::pins::unlocked(&import.want.source));
                Err(vec![found.with_severity(Severity::Error)])
            }
            _ => Err(vec![]),
        }
    }

    fn load(&self, winner: Winner, query: Query) -> Result<Arc<Resolved>, Failure> {
        let (fetched, is_declared) = (self.fetch(&winner, query), winner.is_declared());
        let Winner { claim: Claim { name, .. }, entries, shadows, warnings, mut problems } = winner;
        let Fetched { form, text, home } = match fetched {
            Ok(fetched) => fetched,
            Err(causes) => return Err(Failure::new(name, [problems, causes].concat())),
        };
        log::debug!(
            "`{name}` is {home}, with {} and hiding {shadows:?}",
            words::count(entries.len(), "entry")
        );
        let (mut skill, found) = Skill::read(name.clone(), form, &text);
        if let Some(priority) = self.choices.overrides.get(&*name).and_then(|found| found.priority) {
            skill.selection.priority = priority;
        }
        let standing =
            if is_declared { Standing::Declared } else { self.standing_of_bundled(&skill, home.origin()) };
        let (presets, instructions, locations) = Default::default();
        let mut resolved =
            Resolved { skill, presets, instructions, entries: locations, shadows, warnings, home, standing };
        // Settings cannot be judged against inputs that may have been misread.
        problems.extend(if found.is_empty() { apply(&mut resolved, &entries) } else { found });
        match problems[..] {
            [] => Ok(Arc::new(resolved)),
            _ => Err(Failure { name, diagnostics: problems, partial: Some(Box::new(resolved)) }),
        }
    }

    fn standing_of_bundled(&self, skill: &Skill, origin: Origin) -> Standing {
        let is_included = || match &self.choices.include {
            Some(included) => included.iter().any(|step| *step.skill == *skill.name),
            None => self.signatures(skill).next().is_some(),
        };
        if origin == Origin::System || is_included() { Standing::Implied } else { Standing::Unlisted }
    }

    /// The skill's `files` triggers that the project has.
    pub(crate) fn signatures<'s>(&self, skill: &'s Skill) -> impl Iterator<Item = &'s str> {
        skill.selection.files.iter().map(String::as_str).filter(|signature| self.project.disk.has(signature))
    }
}

/// Adds the entries' settings to a skill. Returns what must stop it.
fn apply(resolved: &mut Resolved, entries: &[&Entry]) -> Vec<Diagnostic> {
    let (skill, mut problems) = (&resolved.skill, vec![]);
    for entry in entries {
        if let Some(text) = entry.instructions.as_ref().filter(|text| !text.text().trim().is_empty()) {
            match Template::parse(text.clone(), &skill.inputs) {
                Ok(template) => resolved.instructions.push(template),
                Err(found) => problems.push(found),
            }
        }
        // A bad default stops a run only when nothing overrides it.
        resolved
            .warnings
            .extend(entry.inputs.iter().filter_map(|preset| preset.check(&skill.name, &skill.inputs).err()));
        resolved.entries.push(entry.location.clone());
        resolved.presets.extend(entry.inputs.iter().cloned());
    }
    problems
}
