//! Finds the skills that a source has, and picks those that were asked for.

use std::sync::Arc;

use super::{AddOptions, Offered, typed_source};
use crate::common::{Error, Result, Rule, words};
use crate::format::skill::discover::{self, Spot};
use crate::format::skill::{Skill, skill_path};
use crate::project::Project;
use crate::resolve::precedence::{self, Placing, Rank};
use crate::resolve::{Failure, Resolver};
use crate::source::Source;

/// The skills in one version of one source.
pub struct SourceListing {
    pub source: Arc<dyn Source>,
    /// Whether the user has named that version.
    pub is_ref_given: bool,
    /// Shallowest first.
    spots: Vec<Spot>,
}

impl SourceListing {
    pub fn new(project: &Project, options: &AddOptions) -> Result<Self> {
        let (source, within) = typed_source::parse(project, options)?;
        source.repo().inspect(|repo| project.trust.grant(repo));
        let resolver = Resolver::new(project)?;
        if let Some(repo) = source.repo() {
            resolver.check_allowed(repo)?;
        }
        let (reference, mut path) = within.settle(|| source.versions(), options.reference.as_deref())?;
        if let Some(below) = &options.path {
            path = path.follow(below).and_then(|full| skill_path(&full)).map_err(Error::usage)?;
        }
        let is_ref_given = reference.is_some();
        let source = source.at(reference).map_err(Error::callers_fault)?;
        let spots = source.skills(&path, options.path.is_some())?;
        if spots.is_empty() {
            let place = match source.repo() {
                Some(repo) if path.is_root() => repo.to_string(),
                Some(repo) => format!("{path} in {repo}"),
                None => path.to_string(),
            };
            return Err(Error::usage(format!("there is no skill at {place}"))
                .hint("a skill is a folder with a SKILL.md, and an import reads only what is committed"));
        }
        Ok(Self { source, is_ref_given, spots })
    }

    /// Each skill, with what its text says if that can be read.
    fn read_all(&self) -> Result<impl Iterator<Item = (&Spot, Option<Skill>)>> {
        let texts = self.spots.iter().zip(self.source.texts(&self.spots)?);
        Ok(texts
            .map(|(spot, text)| (spot, text.map(|text| Skill::read(spot.name.clone(), spot.form, &text).0))))
    }

    /// Every skill, with its description.
    pub fn offered(&self) -> Result<Vec<Offered>> {
        let describe = |(spot, skill): (&Spot, Option<Skill>)| Offered {
            name: spot.name.clone(),
            path: spot.path.clone(),
            description: skill.map(|skill| skill.description).unwrap_or_default(),
        };
        Ok(self.read_all()?.map(describe).collect())
    }

    /// The name that all of the skills have, if they have but one.
    pub fn only_name(&self) -> Option<&str> {
        let first = &self.spots.first()?.name;
        self.spots.iter().all(|spot| spot.name == *first).then_some(first)
    }

    pub fn at(&self, indices: &[usize]) -> Vec<Spot> {
        indices.iter().filter_map(|&at| self.spots.get(at).cloned()).collect()
    }

    /// The skill whose folder has this name, else whose front matter has.
    pub fn named(&self, name: &str) -> Result<Spot> {
        let mut found: Vec<&Spot> = self.spots.iter().filter(|spot| *spot.name == *name).collect();
        if found.is_empty() {
            for (spot, skill) in self.read_all()? {
                if skill.is_some_and(|skill| skill.declared_name() == Some(name)) {
                    found.push(spot);
                }
            }
        }
        match precedence::decide(found.clone(), |spot| Rank::of_path(spot)) {
            Some(placing) if placing.tied.is_empty() => Ok(placing.winner.clone()),
            Some(_) => Err(Error::usage(format!("several skills are called `{name}`"))
                .details(found.iter().map(|spot| spot.path.to_string()))
                .hint("choose one with `--path`")),
            None => {
                let hint = words::did_you_mean(name, self.spots.iter().map(|spot| &*spot.name));
                Err(Error::usage(format!("the source has no skill `{name}`"))
                    .hint(hint.unwrap_or_else(|| "`--list` shows its skills".to_owned())))
            }
        }
    }

    /// The winner of each name, and the others with the reason that they are left.
    pub fn all(&self) -> (Vec<Spot>, Vec<Failure>) {
        let (mut chosen, mut skipped) = (vec![], vec![]);
        let mut skip = |spot: &Spot, rule, why: &str, other: &Spot| {
            let found =
                self.source.location(spot).report(rule, format!("{} {why} {}", spot.path, other.path));
            let found = found.help(format!("`--path {} --as NAME` imports it", spot.path));
            skipped.push(Failure::new(spot.name.clone(), vec![found]));
        };
        let groups = discover::by_name(self.spots.clone());
        for Placing { winner, tied, hidden } in
            groups.filter_map(|group| precedence::decide(group, Rank::of_path))
        {
            if let Some(second) = tied.first() {
                skip(&winner, Rule::DuplicateName, "has the same name as", second);
                for spot in tied.iter().chain(&hidden) {
                    skip(spot, Rule::DuplicateName, "has the same name as", &winner);
                }
            } else {
                hidden
                    .iter()
                    .for_each(|spot| skip(spot, Rule::Shadowed, "lies deeper than its namesake", &winner));
                chosen.push(winner);
            }
        }
        (chosen, skipped)
    }
}
