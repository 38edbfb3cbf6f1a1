//! Merges every source into one set of skills, with each repository's settings applied.
//!
//! `bases` reads the bases that the project extends, `candidates` lists what each source offers without
//! reading it, `contest` picks one for each name by the rule in `precedence`, and `load` reads the winners.

mod bases;
mod candidates;
mod contest;
mod entries;
mod gaps;
mod load;
mod patches;
mod pins;
mod pointed;
pub(crate) mod precedence;
mod resolution;
mod siblings;
mod user;

pub(crate) use bases::agent_folders;
pub(crate) use candidates::SkillSummary;
pub(crate) use entries::Import;
pub(crate) use gaps::lfs_gap;
pub(crate) use resolution::{FailedSkill, InclusionReason, Resolution, ResolvedSkill};

use std::sync::{Arc, OnceLock};

use crate::common::{Diagnostic, Error, Network, Result, Rule, Severity, SkillName, SpecialCase, words};
use crate::config::EntrySource;
use crate::config::navyk::{AllowList, InheritableSettings};
use crate::format::SkillForm;
use crate::project::Project;
use crate::source::{VerifyScope, bundled};
use bases::BaseRepository;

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
pub(crate) struct SkillQuery<'a> {
    /// One name, or all.
    pub name: Option<&'a str>,
    /// Of all names, only these pinned ones, which are sorted.
    pub among: Option<&'a [SkillName]>,
    pub reach: Reach,
    pub verify: VerifyScope,
    pub network: Network,
}

impl SkillQuery<'_> {
    pub fn all(reach: Reach, verify: VerifyScope) -> Self {
        Self { name: None, among: None, reach, verify, network: Network::Online }
    }

    /// The texts that can be had without the network.
    pub fn offline(reach: Reach) -> Self {
        Self { network: Network::Offline, ..Self::all(reach, VerifyScope::MainFile) }
    }
}

/// Answers which skill a name means in a project.
pub struct Resolver<'p> {
    pub(crate) project: &'p Project,
    /// Farthest first.
    bases: Vec<BaseRepository>,
    pub(crate) shared: InheritableSettings,
    pub(crate) allow: Vec<AllowList>,
    /// What may have cost settings or restrictions: a broken ai.yaml, navyk.yaml or base.
    pub(crate) problems: Vec<Diagnostic>,
    /// Whether a repository on disk needs the user's word. It does not for questions that read no source.
    checks_trust: bool,
    /// Whether `allow` is known to be whole. If not, no git source is touched.
    trusts_allow: bool,
    is_managed_from_above: bool,
    import_names: OnceLock<siblings::ImportNames>,
    /// The folded names of the declared skills.
    taken_names: OnceLock<std::collections::HashSet<String>>,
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
        self.resolve(SkillQuery::all(reach, VerifyScope::MainFile))
    }

    /// The skill called `name`, with the warnings that bear on it. No other is fetched, and others are read only
    /// to find a name in their front matter.
    pub fn one(&self, name: &str, reach: Reach) -> Result<Arc<ResolvedSkill>> {
        let name = SkillName::new(name).map_or_else(|_| name.to_owned(), |name| name.to_string());
        if let Some(resolved) = self.exactly(&name, reach)? {
            return Ok(resolved);
        }
        let known = self.known();
        if let (None, Some(at)) = (known.get(&name), known.declaring(&name))
            && let Some(resolved) = self.exactly(&known.skills[at].skill.name, reach)?
        {
            return Ok(resolved);
        }
        Err(Error { rule: Some(Rule::UnknownSkill), ..self.why_unknown(&name, &known) })
    }

    /// Finds the skills that steps name, in `resolution` where it can.
    pub(crate) fn lookup<'a>(
        &'a self,
        resolution: &'a Resolution,
    ) -> impl Fn(&str) -> Result<Arc<ResolvedSkill>> + 'a {
        |name| match (resolution.get(name), resolution.failure(name)) {
            (Some(resolved), _) => Ok(resolved.clone()),
            (_, Some(failure)) => Err(failure.clone().into()),
            _ => self.one(name, Reach::Catalog),
        }
    }

    /// Every skill that can be had without the network.
    pub(crate) fn known(&self) -> Resolution {
        self.resolve(SkillQuery::offline(Reach::Catalog))
    }

    pub(crate) fn exactly(&self, name: &str, reach: Reach) -> Result<Option<Arc<ResolvedSkill>>> {
        let mut found =
            self.resolve(SkillQuery { name: Some(name), ..SkillQuery::all(reach, VerifyScope::AllFiles) });
        if let Some(failure) = found.failure(name) {
            return Err(failure.clone().into());
        }
        let Some(at) = found.skills.iter().position(|resolved| *resolved.skill.name == *name) else {
            return if found.diagnostics.iter().any(|found| found.severity == Severity::Error) {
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
        self.laid_out(resolved).map(Some)
    }

    /// What is wrong with the entries whose `source.name` is a slip away from `name` and names nothing.
    fn misspelled_entries(&self, name: &str) -> Vec<Diagnostic> {
        let near = self.entries().filter_map(|entry| match &entry.source {
            EntrySource::Name(other) if **other != *name && words::slips(other, name).is_some() => {
                Some(other)
            }
            _ => None,
        });
        let query = SkillQuery::offline(Reach::Catalog);
        let failures =
            near.flat_map(|other| self.resolve(SkillQuery { name: Some(other), ..query }).failures);
        let causes = failures.flat_map(|failure| failure.diagnostics);
        causes.filter(|found| found.rule == Rule::UnknownSkill).collect()
    }

    /// The error for a name that no skill has.
    fn why_unknown(&self, name: &str, known: &Resolution) -> Error {
        let error = Error::usage(format!("there is no skill `{}`", words::brief(name, 80)));
        let disabled_here = match self.project.users_disabled_here() {
            Ok(names) => names,
            Err(damaged) => return damaged,
        };
        if let Some(Err(broken)) = self.users_resolver() {
            return Error { diagnostics: broken.diagnostics, ..error }
                .hint("it may be one of your own, whose settings cannot be read");
        } else if known.ignored.iter().any(|ignored| **ignored == *name) {
            return error.hint(IGNORED_SKILL);
        } else if !self.shared.is_enabled(name) || disabled_here.iter().any(|disabled| **disabled == *name) {
            return Error::usage(format!("`{name}` is disabled"))
                .because(SpecialCase::Disabled)
                .hint(format!("run `navyk enable {name}`"));
        } else if self
            .users_resolver()
            .is_some_and(|users| users.is_ok_and(|users| !users.shared.is_enabled(name)))
        {
            return Error::usage(format!("`{name}` is disabled in your own settings"))
                .hint(format!("run `navyk enable -g {name}`"));
        } else if self.shared.routes.contains_key(name) {
            return Error::usage(format!("`{name}` is a route, and only a skill can stand here"))
                .hint("name its skills instead");
        } else if bundled::named(name).is_some() {
            let message = format!("`{name}` is in the catalog, and this project has not added it");
            return Error::usage(message).hint(format!("run `navyk add {name}`"));
        } else if let Some(stray) = known.strays.iter().find(|stray| SkillForm::of(stray).0 == name) {
            return error.hint(format!(
                "{stray} is no skill: a folder needs a SKILL.md, and a .md file a first line of `# {name}`"
            ));
        }
        let names = known.names().chain(self.shared.routes.keys().map(String::as_str));
        error.hint(self.hint_for_unknown(name, names))
    }
}
