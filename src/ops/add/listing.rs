//! Finds the skills that a source has, and picks those that were asked for.

use std::sync::Arc;

use super::{AddOptions, SourceSkill, typed_source};
use crate::common::{Error, Result, Rule, words};
use crate::format::skill::discover::{self, SkillPath};
use crate::format::skill::{Skill, skill_path};
use crate::project::Project;
use crate::resolve::precedence::{self, Placing, Rank};
use crate::resolve::{FailedSkill, Resolver};
use crate::source::Source;

/// The skills in one version of one source.
pub struct SourceListing {
    pub source: Arc<dyn Source>,
    /// Whether the user has named that version.
    pub is_ref_given: bool,
    /// Shallowest first.
    skill_paths: Vec<SkillPath>,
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
        let skill_paths = source.skills(&path, options.path.is_some())?;
        if skill_paths.is_empty() {
            let place = match source.repo() {
                Some(repo) if path.is_root() => repo.to_string(),
                Some(repo) => format!("{path} in {repo}"),
                None => path.to_string(),
            };
            return Err(Error::usage(format!("there is no skill at {place}"))
                .hint("a skill is a folder with a SKILL.md, and an import reads only what is committed"));
        }
        Ok(Self { source, is_ref_given, skill_paths })
    }

    /// Each skill, with what its text says if that can be read.
    fn read_all(&self) -> Result<impl Iterator<Item = (&SkillPath, Option<Skill>)>> {
        let texts = self.skill_paths.iter().zip(self.source.texts(&self.skill_paths)?);
        Ok(texts.map(|(skill_path, text)| {
            (skill_path, text.map(|text| Skill::read(skill_path.name.clone(), skill_path.form, &text).0))
        }))
    }

    /// Every skill, with its description.
    pub fn offered(&self) -> Result<Vec<SourceSkill>> {
        let describe = |(skill_path, skill): (&SkillPath, Option<Skill>)| SourceSkill {
            name: skill_path.name.clone(),
            path: skill_path.path.clone(),
            description: skill.map(|skill| skill.description).unwrap_or_default(),
        };
        Ok(self.read_all()?.map(describe).collect())
    }

    /// The name that all of the skills have, if they have but one.
    pub fn only_name(&self) -> Option<&str> {
        let first = &self.skill_paths.first()?.name;
        self.skill_paths.iter().all(|skill_path| skill_path.name == *first).then_some(first)
    }

    pub fn at(&self, indices: &[usize]) -> Vec<SkillPath> {
        indices.iter().filter_map(|&at| self.skill_paths.get(at).cloned()).collect()
    }

    /// The skill whose folder has this name, else whose front matter has.
    pub fn named(&self, name: &str) -> Result<SkillPath> {
        let mut found: Vec<&SkillPath> =
            self.skill_paths.iter().filter(|skill_path| *skill_path.name == *name).collect();
        if found.is_empty() {
            for (skill_path, skill) in self.read_all()? {
                if skill.is_some_and(|skill| skill.declared_name() == Some(name)) {
                    found.push(skill_path);
                }
            }
        }
        match precedence::decide(found.clone(), |skill_path| Rank::of_path(skill_path)) {
            Some(placing) if placing.tied.is_empty() => Ok(placing.winner.clone()),
            Some(_) => Err(Error::usage(format!("several skills are called `{name}`"))
                .details(found.iter().map(|skill_path| skill_path.path.to_string()))
                .hint("choose one with `--path`")),
            None => {
                let hint =
                    words::did_you_mean(name, self.skill_paths.iter().map(|skill_path| &*skill_path.name));
                Err(Error::usage(format!("the source has no skill `{name}`"))
                    .hint(hint.unwrap_or_else(|| "`--list` shows its skills".to_owned())))
            }
        }
    }

    /// The winner of each name, and the others with the reason that they are left.
    pub fn all(&self) -> (Vec<SkillPath>, Vec<FailedSkill>) {
        let (mut chosen, mut skipped) = (vec![], vec![]);
        let mut skip = |skill_path: &SkillPath, rule, why: &str, other: &SkillPath| {
            let found = self
                .source
                .location(skill_path)
                .report(rule, format!("{} {why} {}", skill_path.path, other.path));
            let found = found.help(format!("`--path {} --as NAME` imports it", skill_path.path));
            skipped.push(FailedSkill::new(skill_path.name.clone(), vec![found]));
        };
        let groups = discover::by_name(self.skill_paths.clone());
        for Placing { winner, tied, hidden } in
            groups.filter_map(|group| precedence::decide(group, Rank::of_path))
        {
            if let Some(second) = tied.first() {
                skip(&winner, Rule::DuplicateName, "has the same name as", second);
                for skill_path in tied.iter().chain(&hidden) {
                    skip(skill_path, Rule::DuplicateName, "has the same name as", &winner);
                }
            } else {
                hidden.iter().for_each(|skill_path| {
                    skip(skill_path, Rule::Shadowed, "lies deeper than its namesake", &winner)
                });
                chosen.push(winner);
            }
        }
        (chosen, skipped)
    }
}
