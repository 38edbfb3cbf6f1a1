//! The skills that a user names by their paths. They are no part of the project, and so have no settings.

use std::sync::Arc;

use super::{FailedSkill, InclusionReason, Resolution, ResolvedSkill, Resolver, SkillQuery};
use crate::common::Diagnostic;
use crate::format::SkillPath;
use crate::source::LocalSource;

impl Resolver<'_> {
    pub(super) fn add_pointed(&self, query: SkillQuery, out: &mut Resolution) {
        for (disk, located) in &self.project.pointed {
            let name = &located.name;
            if query.name.is_some_and(|wanted| *wanted != **name) {
                continue;
            }
            out.skills.retain(|other| other.skill.name != *name);
            out.failures.retain(|other| other.name != *name);
            match read(disk, located) {
                Ok(resolved) => {
                    out.skills.insert(out.skills.partition_point(|other| other.skill.name < *name), resolved)
                }
                Err(problems) => {
                    let at = out.failures.partition_point(|other| other.name < *name);
                    out.failures.insert(at, FailedSkill::new(name.clone(), problems));
                }
            }
        }
    }
}

fn read(disk: &Arc<LocalSource>, located: &SkillPath) -> Result<Arc<ResolvedSkill>, Vec<Diagnostic>> {
    let (real, text) = disk.read(located).map_err(|found| vec![found])?;
    let fetched = disk.fetched(located, real, text);
    let (skill, problems) = fetched.read(located.name.clone(), disk);
    if !problems.is_empty() {
        return Err(problems);
    }
    let (defaults, shadows, warnings, instructions, entries) = Default::default();
    let (files, reason, disk) = (fetched.files, InclusionReason::Declared, disk.clone());
    Ok(Arc::new(ResolvedSkill {
        skill,
        defaults,
        shadows,
        warnings,
        instructions,
        entries,
        files,
        reason,
        disk,
        is_users: false,
    }))
}
