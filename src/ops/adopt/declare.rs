//! Enters adopted skills, and the agents that read them, into a transaction.

use std::collections::BTreeSet;

use super::PlannedSkill;
use super::decide::Adoption;
use crate::common::{Result, SkillName};
use crate::config::{Agent, EntrySource, Pin, ProjectLayout};
use crate::format::{Edit, Key, Node, SkillPath};
use crate::ops::transaction::Transaction;
use crate::resolve::Resolver;

/// The agents' own folders that are not named after them.
const OTHER_FOLDERS: [(&str, &str); 2] = [(".github", "copilot"), (".codeassistant", "sourcecraft")];

/// Returns the agents that are new.
pub fn enter(transaction: &mut Transaction, skills: &[PlannedSkill]) -> Result<Vec<&'static Agent>> {
    let mut entries = vec![];
    for PlannedSkill { name, adoption, .. } in skills {
        match adoption {
            Adoption::Import { pin, patch } => {
                enter_import(transaction, name, pin)?;
                transaction.set_patch(name, patch.clone())?;
                entries.push(EntrySource::Git(pin.source.clone()));
            }
            Adoption::Linked(path) => entries.push(EntrySource::Path(path.clone())),
            Adoption::Local(_) | Adoption::Declared => {}
        }
    }
    transaction.add_entries(&entries)?;
    let folders = skills.iter().flat_map(|skill| &skill.installed.folders).collect();
    let agents = missing_agents(&Resolver::new(&transaction.project)?, &folders);
    transaction.add_agents(&agents).map(|()| agents)
}

fn enter_import(transaction: &mut Transaction, name: &SkillName, pin: &Pin) -> Result<()> {
    transaction.lock.set(name.clone(), pin.clone());
    if SkillPath::at(pin.source.path.clone()).is_ok_and(|by_path| by_path.name == *name) {
        return Ok(());
    }
    let place = Node::map(pin.source.fields().into_iter().filter(|(key, _)| *key != "ref"));
    transaction.navyk.edit(&[Key::Name("rename"), Key::Name(name)], Edit::Set(place))
}

/// The agents to add, so that whoever read `folders` still finds the skills.
fn missing_agents(resolver: &Resolver, folders: &BTreeSet<&String>) -> Vec<&'static Agent> {
    let (layout, named) = (resolver.project.layout(), resolver.named_folders().unwrap_or_default());
    let mut all = resolver.agents().unwrap_or_default().to_vec();
    let known = all.len();
    loop {
        let filled = layout.copies_for(&all, named);
        let mut readers = folders
            .iter()
            .filter(|folder| !filled.contains(folder))
            .filter_map(|folder| reader_of(layout, folder));
        match readers.find(|reader| !all.contains(reader)) {
            Some(reader) => all.push(reader),
            None => return all.split_off(known),
        }
    }
}

/// The first agent that navyk fills `folder` for, or else the one whose own folder it is.
fn reader_of(layout: &ProjectLayout, folder: &str) -> Option<&'static Agent> {
    let named = |part: &str| {
        let other = OTHER_FOLDERS.iter().find(|(other, _)| *other == part);
        Agent::named(other.map_or(part.trim_start_matches('.'), |(_, name)| name)).ok()
    };
    let filled_for = Agent::ALL.iter().find(|agent| layout.copies_for(&[agent], &[]) == [folder]);
    // Codex's own folder can be moved to a place of any name.
    filled_for.or_else(|| folder.rsplit(['/', '\\']).find_map(named)).or_else(|| Agent::named("codex").ok())
}
