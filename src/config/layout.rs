//! Where a project keeps its settings, its own skills and its copies.

use std::collections::BTreeSet;

use super::FOLDER;
use super::agents::Agent;
use crate::common::{RelPath, SkillName};

/// Every path starts from the project's root.
#[derive(Clone, Debug)]
pub struct ProjectLayout {
    /// The folder that holds the six below.
    pub folder: RelPath,
    pub ai: RelPath,
    pub navyk: RelPath,
    pub lock: RelPath,
    pub skills: RelPath,
    pub patches: RelPath,
    pub tests: RelPath,
    /// The folders that an agent reads skills from, the preferred one first.
    agent_folders: fn(&Agent) -> &'static [&'static str],
}

impl ProjectLayout {
    pub fn new(folder: RelPath, agent_folders: fn(&Agent) -> &'static [&'static str]) -> Self {
        let [ai, navyk, lock, skills, patches, tests] =
            ["ai.yaml", "navyk.yaml", "ai.lock", "skills", "patches", "tests"].map(|name| folder.join(name));
        Self { folder, ai, navyk, lock, skills, patches, tests, agent_folders }
    }

    pub fn of_repository() -> Self {
        Self::new(RelPath::fixed(FOLDER), |agent| agent.folders)
    }

    pub fn settings_files(&self) -> [RelPath; 3] {
        [self.ai.clone(), self.navyk.clone(), self.lock.clone()]
    }

    pub fn patch(&self, name: &SkillName) -> RelPath {
        self.patches.unchecked_child(&format!("{name}.patch"))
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

    /// Every folder that navyk may fill.
    pub fn all_copies(&self) -> BTreeSet<&'static str> {
        Agent::ALL.iter().flat_map(self.agent_folders).copied().collect()
    }

    /// The same, with the folders that agents read and navyk never fills.
    pub fn all_agent_folders(&self) -> BTreeSet<&'static str> {
        self.all_copies().into_iter().chain(Agent::OWN_FOLDERS.iter().copied()).collect()
    }
}
