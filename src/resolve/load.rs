//! Reads the winning claims and applies their settings.

use std::sync::Arc;

use super::claims::{Import, Place};
use super::contest::Winner;
use super::{Failure, Query, Reach, Resolution, Resolved, Resolver, Standing, contest};
use crate::common::{Diagnostic, Network, Result, Rule, Severity, SkillName, parallel, words};
use crate::config::ai::{Entry, EntrySource};
use crate::format::skill::{Form, Skill};
use crate::format::template::Template;
use crate::source::bundled::Bundled;
use crate::source::fetch::{Fetched, Use, Want};
use crate::source::{Home, Origin};

impl Resolver<'_> {
    pub(crate) fn resolve(&self, query: Query) -> Resolution {
        let mut out = Resolution::default();
        let outcome = self.contest(query, &mut out);
        (out.failures, out.unread) = (outcome.failures, outcome.unread);
        let mut winners = outcome.winners;
        winners.iter_mut().for_each(|winner| winner.standing = self.standing(winner));
        winners.retain(|winner| query.reach == Reach::Catalog || winner.standing != Standing::Unlisted);
        self.load_all(winners, query, &mut out);
        match query.name {
            None => {
                outcome.orphans.into_iter().for_each(|(name, entries)| self.adopt(name, &entries, &mut out))
            }
            Some(name)
                if out.skills.iter().any(|resolved| self.has_entry_for_alias(&resolved.skill))
                    || !outcome.orphans.is_empty() =>
            {
                // Which skill a front matter name means can only be told from all of them.
                let known = self.known();
                let is_asked = |other: &SkillName| **other == *name;
                let kept: Vec<_> = out.skills.iter().map(|resolved| resolved.skill.name.clone()).collect();
                out.skills =
                    known.skills.into_iter().filter(|resolved| kept.contains(&resolved.skill.name)).collect();
                out.failures.extend(known.failures.into_iter().filter(|failure| is_asked(&failure.name)));
            }
            Some(_) => {}
        }
        out.failures.sort_by(|a, b| a.name.cmp(&b.name));
        out
    }

    fn load_all<'r>(&self, winners: Vec<Winner<'r>>, query: Query, out: &mut Resolution) {
        let fetcher = &self.project.fetcher;
        let imports = winners.iter().filter_map(|winner| self.want(winner)).count();
        let enough = if query.usage == Use::Files && imports >= 8 { 8 } else { 96 };
        // What the cache has is read at once, while its text is at hand. The rest is fetched together.
        let at_once = |winner: Winner<'r>| {
            let want = self.want(&winner);
            match (want.and_then(|want| fetcher.cached(want, query.usage, query.network)), want) {
                (None, Some(want)) => Err(Box::new((want.clone(), winner))),
                (cached, _) => Ok(self.load(winner, cached.map(Ok), query)),
            }
        };
        let (mut loaded, mut lacking) = (vec![], (vec![], vec![]));
        for outcome in parallel::map(winners, enough, at_once) {
            outcome.map_or_else(|rest| lacking.extend([*rest]), |skill| loaded.push(skill));
        }
        let fetched =
            fetcher.obtain(&lacking.0, query.usage, query.network).into_iter().zip(lacking.1).collect();
        loaded.extend(parallel::map(fetched, enough, |(fetched, winner)| {
            self.load(winner, Some(fetched), query)
        }));
        for skill in loaded {
            skill.map_or_else(|failure| out.failures.push(*failure), |resolved| out.skills.push(resolved));
        }
        out.skills.sort_by(|a, b| a.skill.name.cmp(&b.skill.name));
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
        let import = |winner: Winner| match winner.claim.place {
            Place::Git(import) => Some((winner.claim.name, *import)),
            _ => None,
        };
        (outcome.winners.into_iter().filter_map(import).collect(), out)
    }

    /// What has to be fetched for `winner`.
    fn want<'w>(&self, winner: &'w Winner) -> Option<&'w Want> {
        match &winner.claim.place {
            _ if !winner.problems.is_empty() => None,
            Place::Git(import) if import.is_locked || !self.project.options.locked => Some(&import.want),
            _ => None,
        }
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

    fn load(
        &self,
        winner: Winner,
        fetched: Option<Result<Fetched>>,
        query: Query,
    ) -> Result<Arc<Resolved>, Box<Failure>> {
        let Winner { claim, entries, shadows, warnings, mut problems, standing } = winner;
        let name = claim.name;
        let read = match (claim.place, fetched) {
            (Place::Bundled(bundled), _) => Ok((Form::Folder, bundled.file(), Home::Bundled(bundled))),
            (Place::Local(spot), _) => self
                .project
                .disk
                .read(&spot)
                .map(|(real, file)| (spot.form, file, Home::Local { path: spot.path, real })),
            (Place::Git(import), Some(fetched)) => {
                fetched.map_err(|error| import.location.blame(error)).and_then(|mut fetched| {
                    let (form, file) = fetched.read()?;
                    Ok((
                        form,
                        file,
                        Home::Git { pin: Box::new(fetched.pin), snapshot: fetched.snapshot, via: import.via },
                    ))
                })
            }
            (Place::Git(import), None) if problems.is_empty() => Err(import
                .location
                .blame(super::pins::unlocked(&import.want.source))
                .with_severity(Severity::Error)),
            _ => return Err(Failure::new(name, problems).into()),
        };
        let (form, file, home) = match read {
            Ok(read) => read,
            Err(found) => {
                return Err(Failure::new(name, [problems, vec![found]].concat()).into());
            }
        };
        let (mut skill, found) = Skill::read(name.clone(), form, &file);
        if let Some(priority) = self.choices.overrides.get(&*name).and_then(|found| found.priority) {
            skill.selection.priority = priority;
        }

        let mut resolved = Resolved {
            skill,
            presets: vec![],
            instructions: vec![],
            entries: vec![],
            shadows,
            warnings,
            home,
            standing,
        };
        // Settings cannot be judged against inputs that may have been misread.
        problems.extend(if found.is_empty() { apply(&mut resolved, &entries) } else { found });
        if let Some(skim) = query.skim {
            skim(&mut resolved);
            resolved.skill.forget_text();
            if let Home::Git { snapshot, .. } = &mut resolved.home {
                snapshot.forget_files();
            }
        }
        match problems[..] {
            [] => Ok(Arc::new(resolved)),
            _ => Err(Failure { name, diagnostics: problems, partial: Some(Box::new(resolved)) }.into()),
        }
    }

    fn standing(&self, winner: &Winner) -> Standing {
        let is_included = |bundled: &Bundled| match &self.choices.include {
            Some(included) => included.iter().any(|step| step.skill == bundled.name),
            None => bundled.signatures().any(|signature| self.project.disk.has(signature)),
        };
        match &winner.claim.place {
            Place::Bundled(bundled) if !winner.is_declared() => {
                if bundled.origin == Origin::System || is_included(bundled) {
                    Standing::Implied
                } else {
                    Standing::Unlisted
                }
            }
            _ => Standing::Declared,
        }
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
        match entry
            .instructions
            .clone()
            .filter(|text| !text.text().trim().is_empty())
            .map(|text| Template::parse(text, &skill.inputs))
        {
            Some(Ok(template)) => resolved.instructions.push(template),
            Some(Err(found)) => problems.push(found),
            None => {}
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
