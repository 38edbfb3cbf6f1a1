//! Merges every source into one set of skills, with each repository's settings applied.
//!
//! `layers` reads the bases that the project extends, `claims` lists what each source offers without
//! reading it, `contest` picks one claim for each name, and `load` reads the winners.

mod claims;
mod contest;
mod layers;
mod load;
mod pins;

pub(crate) use claims::{Import, Offer};

use std::path::Path;
use std::sync::Arc;

use crate::config::ai::Source;
use crate::config::lock::Pin;
use crate::config::navyk::{AllowList, Choices};
use crate::diagnostic::{Diagnostic, Location};
use crate::error::{Cause, Error, Result};
use crate::input::Preset;
use crate::name::SkillName;
use crate::options::Network;
use crate::project::Project;
use crate::skill::{Form, MANIFEST, Skill};
use crate::source::fetch::Use;
use crate::source::{Home, Origin, bundled};
use crate::template::Template;
use crate::words;
use layers::Base;

/// A skill that is ready to run.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// What its file says.
    pub skill: Skill,
    /// The defaults that ai.yaml sets. Of two for one input, the later wins.
    pub presets: Vec<Preset>,
    /// The skills of the same name that it hides.
    pub shadows: Vec<String>,
    /// What is wrong with its settings, short of stopping it.
    pub warnings: Vec<Diagnostic>,
    pub(crate) instructions: Vec<Template>,
    /// The entries whose settings apply.
    pub(crate) entries: Vec<Location>,
    pub(crate) home: Home,
    pub(crate) standing: Standing,
}

/// Why a skill is in the set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is local, or ai.yaml names it.
    Declared,
    /// It is a system skill, or the catalog's for a stack that the project has.
    Implied,
    /// It is the rest of the catalog.
    Unlisted,
}

impl Resolved {
    /// The kind of source that it comes from.
    pub fn origin(&self) -> Origin {
        self.home.origin()
    }

    /// Where it comes from, in words.
    pub fn source(&self) -> String {
        self.home.to_string()
    }

    /// The exact version of a git import.
    pub fn pin(&self) -> Option<&Pin> {
        match &self.home {
            Home::Git { pin, .. } => Some(pin),
            _ => None,
        }
    }

    /// The real folder that holds its files. Bundled and single-file skills have none.
    pub fn folder(&self) -> Option<&Path> {
        match &self.home {
            _ if self.skill.form != Form::Folder => None,
            Home::Bundled(_) => None,
            Home::Local { real, .. } => Some(real),
            Home::Git { snapshot, .. } => Some(&snapshot.folder),
        }
    }

    pub(crate) fn is_inherited(&self) -> bool {
        matches!(self.home, Home::Git { via: Some(_), .. })
    }

    pub(crate) fn has_other_files(&self) -> bool {
        match (&self.home, self.folder()) {
            (_, None) => false,
            (Home::Git { snapshot, .. }, _) => snapshot.files().len() > 1,
            (_, Some(folder)) => {
                let is_other =
                    |name: std::ffi::OsString| ![MANIFEST, ".DS_Store"].iter().any(|usual| name == *usual);
                std::fs::read_dir(folder)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .any(|entry| is_other(entry.file_name()))
            }
        }
    }
}

/// A name whose skill cannot be used.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// The name.
    pub name: SkillName,
    /// Why; never empty.
    pub diagnostics: Vec<Diagnostic>,
    /// As much of the skill as could be read, for lint.
    pub(crate) partial: Option<Box<Resolved>>,
}

impl Failure {
    pub(crate) fn new(name: SkillName, diagnostics: Vec<Diagnostic>) -> Self {
        Self { name, diagnostics, partial: None }
    }

    /// A skill that resolved, and then could not be rendered or copied.
    pub(crate) fn of(resolved: &Resolved, error: Error) -> Self {
        let diagnostics = if error.diagnostics.is_empty() {
            vec![resolved.skill.location().blame(error)]
        } else {
            error.diagnostics
        };
        Self::new(resolved.skill.name.clone(), diagnostics)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::caused_by(format!("cannot use `{}`", failure.name), failure.diagnostics)
    }
}

/// A set of skills, and what kept others out of it.
#[derive(Clone, Debug, Default)]
pub struct Resolution {
    /// Sorted by name.
    pub skills: Vec<Arc<Resolved>>,
    /// Sorted by name.
    pub failures: Vec<Failure>,
    /// Problems that belong to no one skill.
    pub diagnostics: Vec<Diagnostic>,
    /// What lies in the skills folder and is no skill.
    pub(crate) strays: Vec<crate::name::RelPath>,
    /// Local skills that are hidden or disabled, and so were not read.
    pub(crate) unread: Vec<crate::skill::discover::Spot>,
}

impl Resolution {
    /// The skill with exactly this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Resolved>> {
        self.skills
            .binary_search_by(|resolved| (*resolved.skill.name).cmp(name))
            .ok()
            .map(|at| &self.skills[at])
    }

    pub(crate) fn failure(&self, name: &str) -> Option<&Failure> {
        self.failures.iter().find(|failure| *failure.name == *name)
    }

    /// Every problem, in the severity of its rule.
    pub fn problems(&self) -> impl Iterator<Item = &Diagnostic> {
        self.obstacles().chain(self.skills.iter().flat_map(|resolved| &resolved.warnings))
    }

    /// The problems that kept skills out.
    pub(crate) fn obstacles(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().chain(self.failures.iter().flat_map(|failure| &failure.diagnostics))
    }

    /// Whether every entry led to its skill. If not, a pin or a copy that seems unwanted may only be mistyped.
    pub(crate) fn is_conclusive(&self) -> bool {
        let is_error = |found: &Diagnostic| found.severity == crate::rule::Severity::Error;
        !self.diagnostics.iter().any(is_error)
            && self.failures.iter().all(|failure| failure.partial.is_some())
    }

    /// The one skill whose front matter has this name.
    fn declaring(&self, name: &str) -> Option<usize> {
        let mut found = self
            .skills
            .iter()
            .enumerate()
            .filter(|(_, resolved)| resolved.skill.declared_name() == Some(name));
        found.next().filter(|_| found.next().is_none()).map(|(at, _)| at)
    }
}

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
    pub reach: Reach,
    pub usage: Use,
    pub network: Network,
    /// Sees each skill as soon as it is read, after which its text and its list of files are let go.
    /// Memory is then reused, which is most of the cost of reading a thousand skills.
    pub skim: Option<&'a (dyn Fn(&mut Resolved) + Sync)>,
}

impl Query<'_> {
    pub fn all(reach: Reach, usage: Use) -> Self {
        Self { name: None, reach, usage, network: Network::Online, skim: None }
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
            return if found.diagnostics.iter().any(|found| found.severity == crate::rule::Severity::Error) {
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
            Source::Name(other) if **other != *name && words::slips(other, name).is_some() => Some(other),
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
        causes.filter(|found| found.rule == crate::rule::Rule::UnknownSkill).collect()
    }

    /// The error for a name that no skill has.
    pub(crate) fn unknown(&self, name: &str, known: &Resolution) -> Error {
        let error = Error::usage(format!("there is no skill `{}`", words::brief(name, 80)));
        if !self.choices.is_enabled(name) {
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
