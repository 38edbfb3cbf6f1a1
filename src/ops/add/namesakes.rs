//! Which of a source's skills is meant, where several have one name.

use super::listing::SourceListing;
use crate::common::{RelPath, Result};
use crate::config::EntrySource;
use crate::format::SkillPath;
use crate::resolve::precedence::{self, Precedence, Rank};

/// The builds to take when the source has none for any of the project's agents.
const USUAL_BUILDS: [&str; 2] = [".agents/skills", ".claude/skills"];

/// The outcome among skills of one name.
pub struct Namesakes {
    pub outcome: Precedence<SkillPath>,
    /// Says which build was taken, if the source has one for each agent.
    pub note: Option<String>,
}

/// The agent's folder that `skill` lies in, as `.cursor/skills`.
fn build_folder(skill: &SkillPath) -> Option<RelPath> {
    let folder = skill.path.parent();
    let agent = folder.parent();
    let is_agents = folder.file_name() == "skills"
        && agent.file_name().starts_with('.')
        && agent.file_name() != crate::config::FOLDER;
    folder.below(&agent.parent()).filter(|_| is_agents)
}

impl SourceListing {
    /// Identical twins count as one, and so do the builds for several agents. `None` for an empty `group`.
    pub fn decide(&self, group: Vec<SkillPath>) -> Result<Option<Namesakes>> {
        let mut note = None;
        let mut group = if group.len() > 1 { self.without_twins(group)? } else { group };
        let builds = group.iter().filter(|skill| build_folder(skill).is_some()).count();
        if let Some(taken) =
            group.iter().filter_map(|skill| Some((self.preference(skill)?, skill))).min_by_key(|(at, _)| *at)
            && builds > 1
        {
            let taken = taken.1.clone();
            // What else lies as deep, such as a plugin's build, is one more of the same.
            group.retain(|skill| *skill == taken || skill.depth() < taken.depth());
            if group.len() == 1 {
                note = Some(format!(
                    "of the source's {builds} builds for agents, this is the one in {}",
                    taken.path.parent()
                ));
            }
        }
        Ok(precedence::decide(group, Rank::of_path).map(|outcome| Namesakes { outcome, note }))
    }

    /// How soon a build is taken: the one that is imported already, then those of the project's agents in order.
    fn preference(&self, skill: &SkillPath) -> Option<usize> {
        let folder = build_folder(skill)?;
        let mut wanted = vec![];
        for agent in &self.project.settings.navyk.agents {
            wanted.push(format!(".{}/skills", agent.name));
            wanted.extend(agent.folders.iter().map(ToString::to_string));
        }
        wanted.extend(USUAL_BUILDS.map(str::to_owned));
        if self.is_imported(skill) {
            Some(0)
        } else {
            Some(1 + wanted.iter().position(|wanted| **wanted == *folder)?)
        }
    }

    fn is_imported(&self, skill: &SkillPath) -> bool {
        let EntrySource::Git(new) = self.source.entry(skill) else { return false };
        let mut sources = self.project.settings.ai.entries.iter().map(|entry| &entry.source);
        sources.any(|old| matches!(old, EntrySource::Git(old) if old.is_same_place(&new)))
    }

    /// Of skills with the same files, the one stays that is imported, else the shallowest, else the fittest build.
    fn without_twins(&self, mut group: Vec<SkillPath>) -> Result<Vec<SkillPath>> {
        group.sort_by_cached_key(|skill| {
            let fitness = build_folder(skill).map(|_| self.preference(skill).unwrap_or(usize::MAX));
            (!self.is_imported(skill), skill.depth(), fitness)
        });
        let mut seen = std::collections::HashSet::new();
        let mut ids = self.source.content_ids(&group)?.into_iter();
        group.retain(|_| ids.next().flatten().is_none_or(|id| seen.insert(id)));
        Ok(group)
    }
}
