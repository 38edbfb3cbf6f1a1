//! Merges every source into one set of skills, with each repository's settings applied.
//!
//! `layers` reads the bases that the project extends, `candidates` lists what each source offers without
//! reading it, `contest` picks one for each name by the rule in `precedence`, and `load` reads the winners.

mod candidates;
mod contest;
mod entries;
mod layers;
mod load;
mod pins;
pub(crate) mod precedence;
mod resolution;

pub(crate) use candidates::Offer;
pub(crate) use entries::Import;
pub(crate) use resolution::{Failure, Resolution, Resolved, Standing};

use std::sync::Arc;

use crate::common::{Cause, Diagnostic, Error, Network, Result, SkillName, words};
use crate::config::ai::EntrySource;
use crate::config::navyk::{AllowList, Choices};
use crate::format::skill::Form;
use crate::project::Project;
use crate::source::bundled;
use crate::source::git::Use;
use layers::Base;

/// Why a local skill that is there does not count for the copies and the lock.
const IGNORED_SKILL: &str = "git ignores that skill, so no clone has it; commit it with `git add --force`";

/// Which bundled skills count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Those that the project names, the system skills, and the catalog's for its stack.
    Available,
    /// All of them.
    Catalog,
    /// Only those that the project names.
    Declared,
}

/// What to resolve, and how far to go for it.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    /// One name, or all.
    pub name: Option<&'a str>,
    /// Of all names, only these pinned ones, which are sorted.
    pub among: Option<&'a [SkillName]>,
    pub reach: Reach,
    pub usage: Use,
    pub network: Network,
}

impl Query<'_> {
    pub fn all(reach: Reach, usage: Use) -> Self {
        Self { name: None, among: None, reach, usage, network: Network::Online }
    }
}

/// Answers which skill a name means in a project.
pub struct Resolver<'p> {
    pub(crate) project: &'p Project,
    /// Farthest first.
    bases: Vec<Base>,
    pub(crate) choices: Choices,
    pub(crate) allow: Vec<AllowList>,
    /// What may have cost settings or restrictions: a broken ai.yaml, navyk.yaml or base.
    pub(crate) problems: Vec<Diagnostic>,
    /// Whether a repository on disk needs the user's word. It does not for questions that read no source.
    checks_trust: bool,
    /// Whether `allow` is known to be whole. If not, no git source is touched.
    trusts_allow: bool,
}

impl<'p> Resolver<'p> {
    /// Fails if the project's settings cannot be read, since no skill would run as it is meant to.
    pub fn new(project: &'p Project) -> Result<Self> {
        let resolver = Self::lenient(project)?;
        resolver.verify().map(|()| resolver)
    }

    pub(crate) fn verify(&self) -> Result<()> {
        crate::config::verify_settings(self.problems.clone())
    }

    /// Every skill within `reach`. One that is broken does not stop the others.
    pub fn all(&self, reach: Reach) -> Resolution {
        self.resolve(Query::all(reach, Use::Text))
    }

    /// The skill called `name`, with the warnings that bear on it. No other skill is read or fetched.
    pub fn one(&self, name: &str, reach: Reach) -> Result<Arc<Resolved>> {
        let name = SkillName::new(name).map_or_else(|_| name.to_owned(), |name| name.to_string());
        if let Some(resolved) = self.exactly(&name, reach)? {
            return Ok(resolved);
        }
        let known = self.known();
        match known.declaring(&name).map(|at| &known.skills[at]).filter(|_| known.get(&name).is_none()) {
            Some(found) => self.exactly(&found.skill.name, reach)?,
            None => None,
        }
        .ok_or_else(|| self.unknown(&name, &known))
    }

    /// Finds the skills that steps name, in `resolution` where it can.
    pub(crate) fn lookup<'a>(
        &'a self,
        resolution: &'a Resolution,
    ) -> impl Fn(&str) -> Result<Arc<Resolved>> + 'a {
        |name| match (resolution.get(name), resolution.failure(name)) {
            (Some(resolved), _) => Ok(resolved.clone()),
            (_, Some(failure)) => Err(failure.clone().into()),
            _ => self.one(name, Reach::Catalog),
        }
    }

    /// Every skill that can be had without the network.
    pub(crate) fn known(&self) -> Resolution {
        self.resolve(Query { network: Network::Offline, ..Query::all(Reach::Catalog, Use::Text) })
    }

    pub(crate) fn exactly(&self, name: &str, reach: Reach) -> Result<Option<Arc<Resolved>>> {
        let mut found = self.resolve(Query { name: Some(name), ..Query::all(reach, Use::Files) });
        if let Some(failure) = found.failure(name) {
            return Err(failure.clone().into());
        }
        let Some(at) = found.skills.iter().position(|resolved| *resolved.skill.name == *name) else {
            return if found
                .diagnostics
                .iter()
                .any(|found| found.severity == crate::common::rule::Severity::Error)
            {
                Err(Error::caused_by(format!("cannot find `{name}`"), found.diagnostics))
            } else {
                Ok(None)
            };
        };
        let mut resolved = found.skills.swap_remove(at);
        found.diagnostics.extend(self.misspelled_entries(name));
        if !found.diagnostics.is_empty() {
            Arc::make_mut(&mut resolved).warnings.extend(found.diagnostics);
        }
        Ok(Some(resolved))
    }

    /// What is wrong with the entries whose `source.name` is a slip away from `name` and names nothing.
    fn misspelled_entries(&self, name: &str) -> Vec<Diagnostic> {
        let near = self.entries().filter_map(|entry| match &entry.source {
            EntrySource::Name(other) if **other != *name && words::slips(other, name).is_some() => {
                Some(other)
            }
            _ => None,
        });
        let resolve = |other: &SkillName| {
            self.resolve(Query {
                name: Some(other),
                network: Network::Offline,
                ..Query::all(Reach::Catalog, Use::Text)
            })
        };
        let causes = near.flat_map(|other| resolve(other).failures).flat_map(|failure| failure.diagnostics);
        causes.filter(|found| found.rule == crate::common::rule::Rule::UnknownSkill).collect()
    }

    /// The error for a name that no skill has.
    pub(crate) fn unknown(&self, name: &str, known: &Resolution) -> Error {
        Error { rule: Some(crate::common::rule::Rule::UnknownSkill), ..self.why_unknown(name, known) }
    }

    fn why_unknown(&self, name: &str, known: &Resolution) -> Error {
        let error = Error::usage(format!("there is no skill `{}`", words::brief(name, 80)));
        if known.ignored.iter().any(|ignored| **ignored == *name) {
            return error.hint(IGNORED_SKILL);
        } else if !self.choices.is_enabled(name) {
            return Error::usage(format!("`{name}` is disabled"))
                .because(Cause::Disabled)
                .hint("remove `enabled: false` from its override in navyk.yaml");
        } else if self.choices.routes.contains_key(name) {
            return Error::usage(format!("`{name}` is a route, and only a skill can stand here"))
                .hint("name its skills instead");
        } else if bundled::named(name).is_some() {
            let message = format!("`{name}` is in the catalog, and this project has not added it");
            return Error::usage(message).hint(format!("run `navyk add {name}`"));
        } else if let Some(stray) = known.strays.iter().find(|stray| Form::of(stray).0 == name) {
            return error.hint(format!(
                "{stray} is no skill: a folder needs a SKILL.md, and a .md file a first line of `# {name}`"
            ));
        }
        let names = known
            .skills
            .iter()
            .map(|resolved| &*resolved.skill.name)
            .chain(known.failures.iter().map(|failure| &*failure.name));
        let names = names.chain(self.choices.routes.keys().map(String::as_str));
        error.hint(
            words::did_you_mean(name, names).unwrap_or_else(|| "`navyk list` shows what there is".to_owned()),
        )
    }
}
