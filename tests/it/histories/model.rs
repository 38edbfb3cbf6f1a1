//! What a project's files say, read without navyk, and what a merge of two of them should say.

use std::collections::{BTreeMap, BTreeSet};

/// Each fact by its name, such as `a commit` or `a instructions`.
pub type Facts = BTreeMap<String, String>;

/// The commit of each pin in a lock.
pub fn pins(lock: &str) -> Facts {
    let (mut facts, mut name) = (Facts::new(), "");
    for line in lock.lines().map(str::trim) {
        name = line.strip_prefix("- name: ").unwrap_or(name);
        if let Some(commit) = line.strip_prefix("commit: ") {
            facts.insert(name.to_owned(), commit.trim_matches('"').to_owned());
        }
    }
    facts
}

/// The entries of an ai.yaml that navyk wrote, and their settings.
pub fn settings(ai: &str) -> Facts {
    let (mut facts, mut name) = (Facts::new(), "");
    for (key, value) in ai.lines().filter_map(|line| line.trim().split_once(": ")) {
        match key {
            "path" => {
                name = value.trim_start_matches("skills/");
                facts.insert(name.to_owned(), String::new());
            }
            "instructions" | "who" => drop(facts.insert(format!("{name} {key}"), value.to_owned())),
            _ => {}
        }
    }
    facts
}

/// The merge of the ancestor's facts, ours and theirs, unless both sides changed one thing.
pub fn merged([ancestor, ours, theirs]: [Facts; 3]) -> Option<Facts> {
    let names: BTreeSet<&String> = ours.keys().chain(theirs.keys()).collect();
    let mut facts = Facts::new();
    for name in names {
        let [old, ours, theirs] = [&ancestor, &ours, &theirs].map(|side| side.get(name));
        let value = match () {
            () if ours == old => theirs,
            () if theirs == old || theirs == ours => ours,
            () => return None,
        };
        facts.extend(value.map(|value| (name.clone(), value.clone())));
    }
    // To remove a skill is to change all of it, so it clashes with any change to its settings.
    for name in ancestor.keys().filter(|name| !name.contains(' ') && !facts.contains_key(*name)) {
        let of_skill = |side: &Facts| {
            side.clone().into_iter().filter(|(key, _)| key.starts_with(name)).collect::<Facts>()
        };
        if [&ours, &theirs]
            .iter()
            .any(|side| side.contains_key(name) && of_skill(side) != of_skill(&ancestor))
        {
            return None;
        }
    }
    Some(facts)
}
