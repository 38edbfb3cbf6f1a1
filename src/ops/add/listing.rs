//! Finds the skills that a source has, and picks those that were asked for.

use std::sync::Arc;

use super::{AddOptions, SourceSkill, typed_source};
use crate::common::{Error, Result, Rule, words};
use crate::format::skill::{discover, parse_skill_path};
use crate::format::{Skill, SkillPath};
use crate::project::Project;
use crate::resolve::precedence::{self, Precedence, Rank};
use crate::resolve::{FailedSkill, Resolver};
use crate::source::Source;

/// The skills in one version of one source.
pub struct SourceListing {
    pub source: Arc<dyn Source>,
    /// Whether the user has named that version.
    pub is_ref_given: bool,
    /// Shallowest first.
    skills: Vec<SkillPath>,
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
            path = path.follow(below).and_then(|full| parse_skill_path(&full)).map_err(Error::usage)?;
        }
        let is_ref_given = reference.is_some();
        let source = source.at(reference).map_err(Error::callers_fault)?;
        let skills = source.skills(&path, options.path.is_some())?;
        if skills.is_empty() {
            let place = match source.repo() {
                Some(repo) if path.is_root() => repo.to_string(),
                Some(repo) => format!("{path} in {repo}"),
                None => path.to_string(),
            };
            return Err(Error::usage(format!("there is no skill at {place}"))
                .hint("a skill is a folder with a SKILL.md, and an import reads only what is committed"));
        }
        Ok(Self { source, is_ref_given, skills })
    }

    /// Each skill, with what its text says if that can be read.
    fn read_all(&self) -> Result<impl Iterator<Item = (&SkillPath, Option<Skill>)>> {
        let texts = self.skills.iter().zip(self.source.texts(&self.skills)?);
        Ok(texts.map(|(located, text)| {
            (located, text.map(|text| Skill::read(located.name.clone(), located.form, &text).0))
        }))
    }

    /// Every skill, with its description.
    pub fn source_skills(&self) -> Result<Vec<SourceSkill>> {
        let describe = |(located, skill): (&SkillPath, Option<Skill>)| SourceSkill {
            name: located.name.clone(),
            path: located.path.clone(),
            description: skill.map(|skill| skill.description).unwrap_or_default(),
        };
        Ok(self.read_all()?.map(describe).collect())
    }

    /// The name that all of the skills have, if they have but one.
    pub fn only_name(&self) -> Option<&str> {
        let first = &self.skills.first()?.name;
        self.skills.iter().all(|located| located.name == *first).then_some(first)
    }

    pub fn at(&self, indices: &[usize]) -> Vec<SkillPath> {
        indices.iter().filter_map(|&at| self.skills.get(at).cloned()).collect()
    }

    /// The skill whose folder has this name, else whose front matter has.
    pub fn named(&self, name: &str) -> Result<SkillPath> {
        let mut found: Vec<&SkillPath> =
            self.skills.iter().filter(|located| *located.name == *name).collect();
        if found.is_empty() {
            for (located, skill) in self.read_all()? {
                if skill.is_some_and(|skill| skill.declared_name() == Some(name)) {
                    found.push(located);
                }
            }
        }
        match precedence::decide(found.clone(), |located| Rank::of_path(located)) {
            Some(outcome) if outcome.tied.is_empty() => Ok(outcome.winner.clone()),
            Some(_) => Err(Error::usage(format!("several skills are called `{name}`"))
                .details(found.iter().map(|located| located.path.to_string()))
                .hint("choose one with `--path`")),
            None => {
                let hint = words::did_you_mean(name, self.skills.iter().map(|located| &*located.name));
                Err(Error::usage(format!("the source has no skill `{name}`"))
                    .hint(hint.unwrap_or_else(|| "`--list` shows its skills".to_owned())))
            }
        }
    }

    /// The winner of each name, and the others with the reason that they are left.
    pub fn all(&self) -> (Vec<SkillPath>, Vec<FailedSkill>) {
        let (mut chosen, mut skipped) = (vec![], vec![]);
        let mut skip = |located: &SkillPath, rule, why: &str, other: &SkillPath| {
            let found =
                self.source.location(located).report(rule, format!("{} {why} {}", located.path, other.path));
            let found = found.help(format!("`--path {} --as NAME` imports it", located.path));
            skipped.push(FailedSkill::new(located.name.clone(), vec![found]));
        };
        let groups = discover::by_name(self.skills.clone());
        for Precedence { winner, tied, hidden } in
            groups.filter_map(|group| precedence::decide(group, Rank::of_path))
        {
            if let Some(second) = tied.first() {
                skip(&winner, Rule::DuplicateName, "has the same name as", second);
                for located in tied.iter().chain(&hidden) {
                    skip(located, Rule::DuplicateName, "has the same name as", &winner);
                }
            } else {
                hidden.iter().for_each(|located| {
                    skip(located, Rule::Shadowed, "lies deeper than its namesake", &winner)
                });
                chosen.push(winner);
            }
        }
        (chosen, skipped)
    }
}
