//! Where a project keeps its settings, its own skills and its copies.

use std::collections::BTreeSet;

use super::agents::{Agent, OWN_FOLDERS, USERS_OWN_FOLDERS};
use super::{FOLDER, Home};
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
    /// Where the copies lie, if this is a user's own set. A repository has them below its root.
    pub home: Option<Home>,
}

impl ProjectLayout {
    fn new(folder: RelPath, home: Option<Home>) -> Self {
        let [ai, navyk, lock, skills, patches, tests] =
            ["ai.yaml", "navyk.yaml", "ai.lock", "skills", "patches", "tests"].map(|name| folder.join(name));
        Self { folder, ai, navyk, lock, skills, patches, tests, home }
    }

    pub fn of_repository() -> Self {
        Self::new(RelPath::fixed(FOLDER), None)
    }

    pub fn of_user(home: Home) -> Self {
        Self::new(RelPath::default(), Some(home))
    }

    pub fn settings_files(&self) -> [RelPath; 3] {
        [self.ai.clone(), self.navyk.clone(), self.lock.clone()]
    }

    pub fn patch(&self, name: &SkillName) -> RelPath {
        self.patches.unchecked_child(&format!("{name}.patch"))
    }

    /// The folders that `agent` reads skills from, the preferred one first, as messages name them.
    fn folders_of(&self, agent: &Agent) -> Vec<String> {
        match &self.home {
            Some(home) => vec![home.show(&home.expand(agent.users_folder))],
            None => agent.folders.iter().map(ToString::to_string).collect(),
        }
    }

    /// The `named` folders, and the fewest more that `agents` read between them.
    pub fn copies_for(&self, agents: &[&Agent], named: &[String]) -> Vec<String> {
        let mut choices: Vec<_> = agents.iter().map(|agent| self.folders_of(agent)).collect();
        choices.sort_by_key(Vec::len);
        let mut chosen = named.to_vec();
        for folders in choices {
            if !folders.iter().any(|folder| chosen.contains(folder)) {
                chosen.extend(folders.into_iter().next());
            }
        }
        chosen
    }

    /// Every folder that a known agent reads.
    pub fn all_agent_folders(&self) -> BTreeSet<String> {
        let own: Vec<String> = match &self.home {
            Some(home) => USERS_OWN_FOLDERS.iter().map(|folder| home.show(&home.expand(folder))).collect(),
            None => OWN_FOLDERS.map(str::to_owned).into(),
        };
        Agent::ALL.iter().flat_map(|agent| self.folders_of(agent)).chain(own).collect()
    }
}
