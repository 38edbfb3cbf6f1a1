//! The skills of one version of a project, and the cases to try them on.

use std::sync::Arc;

use crate::common::{Diagnostic, Result, SkillName, parallel};
use crate::format::cases::Case;
use crate::project::Project;
use crate::resolve::{Reach, Resolution, ResolvedSkill, Resolver, SkillQuery};
use crate::source::VerifyScope;
use crate::source::cases::{self, CaseSet, FileSet};

/// A project's skills, as they are or as they were.
pub struct Version<'p> {
    pub resolver: Resolver<'p>,
    pub resolution: Resolution,
    /// Those that an agent may pick unasked.
    pub offered: Vec<Arc<ResolvedSkill>>,
}

impl<'p> Version<'p> {
    /// Every skill that is available, with all its files checked.
    pub fn whole(project: &'p Project) -> Result<Self> {
        Self::new(project, SkillQuery::all(Reach::Available, VerifyScope::AllFiles))
    }

    pub fn new(project: &'p Project, query: SkillQuery) -> Result<Self> {
        let resolver = Resolver::new(project)?;
        let resolution = resolver.resolve(query);
        let offered = resolution.skills.iter().filter(|resolved| !resolved.skill.manual).cloned().collect();
        Ok(Self { resolver, resolution, offered })
    }

    /// The cases that the skills which `is_wanted` names bring with them.
    pub fn skills_cases(&self, is_wanted: &dyn Fn(&str) -> bool) -> Suite {
        let skills = self.resolution.skills.iter().filter(|resolved| is_wanted(&resolved.skill.name));
        let mut suite = Suite::default();
        for (name, set) in parallel::map(skills.collect(), |resolved| {
            (&resolved.skill.name, cases::of_skill(&resolved.skill, &resolved.files, &resolved.disk))
        }) {
            suite.add(name, set);
        }
        suite
    }

    /// The cases that the project keeps for them.
    pub fn projects_cases(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<Suite> {
        let mut suite = Suite::default();
        for (name, location, set) in cases::of_project(&self.resolver.project.disk)? {
            match self.resolution.get(&name) {
                _ if !is_wanted(&name) || self.resolution.failure(&name).is_some() => {}
                Some(resolved) => suite.add(&resolved.skill.name, set),
                None => suite.problems.push(cases::orphan(&location, &name, self.resolution.names())),
            }
        }
        Ok(suite)
    }

    /// Both kinds.
    pub fn cases(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<Suite> {
        Ok(self.projects_cases(is_wanted)?.with(self.skills_cases(is_wanted)))
    }
}

pub struct SkillCase {
    pub skill: SkillName,
    pub case: Case,
    /// The files that it names.
    pub files: FileSet,
}

#[derive(Default)]
pub struct Suite {
    pub cases: Vec<SkillCase>,
    /// What kept other cases out.
    pub problems: Vec<Diagnostic>,
}

impl Suite {
    fn add(&mut self, skill: &SkillName, set: CaseSet) {
        self.cases.extend(set.cases.into_iter().map(|(case, files)| SkillCase {
            skill: skill.clone(),
            case,
            files,
        }));
        self.problems.extend(set.problems);
    }

    /// The cases of both, sorted by skill.
    pub fn with(mut self, other: Self) -> Self {
        self.cases.extend(other.cases);
        self.cases.sort_by(|a, b| a.skill.cmp(&b.skill));
        self.problems.extend(other.problems);
        self
    }
}
