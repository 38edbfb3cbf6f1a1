//! Where a project keeps its settings, its own skills and its copies.

use std::collections::BTreeSet;

use super::FOLDER;
use super::agents::Agent;
use crate::common::RelPath;

/// Every path starts from the project's root.
#[derive(Clone, Debug)]
pub struct ProjectLayout {
    /// The folder that holds the five below.
    pub folder: RelPath,
    pub ai: RelPath,
    pub navyk: RelPath,
    pub lock: RelPath,
    pub skills: RelPath,
    pub tests: RelPath,
    /// The folders that an agent reads skills from, the preferred one first.
    agent_folders: fn(&Agent) -> &'static [&'static str],
}

impl ProjectLayout {
    pub fn new(folder: RelPath, agent_folders: fn(&Agent) -> &'static [&'static str]) -> Self {
        let [ai, navyk, lock, skills, tests] =
            ["ai.yaml", "navyk.yaml", "ai.lock", "skills", "tests"].map(|name| folder.join(name));
        Self { folder, ai, navyk, lock, skills, tests, agent_folders }
    }

    pub fn of_repository() -> Self {
        Self::new(RelPath::fixed(FOLDER), |agent| agent.folders)
    }

    pub fn settings_files(&self) -> [RelPath; 3] {
        [self.ai.clone(), self.navyk.clone(), self.lock.clone()]
    }

    /// The fewest folders that `agents` read between them.
    pub fn copies_for(&self, agents: &[&Agent]) -> Vec<&'static str> {
        let mut choices: Vec<_> = agents.iter().map(|agent| (self.agent_folders)(agent)).collect();
        choices.sort_by_key(|folders| folders.len());
        let mut chosen = vec![];
        for folders in choices {
            if !folders.iter().any(|folder| chosen.contains(folder)) {
                chosen.extend(folders.first());
            }
        }
        chosen
    }

    /// Every folder that any agent reads.
    pub fn all_copies(&self) -> BTreeSet<&'static str> {
        Agent::ALL.iter().flat_map(self.agent_folders).copied().collect()
    }
}
