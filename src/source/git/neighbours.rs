//! What lies around a skill in its source, and can be called by a name alone: other skills, and its plugin's parts.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use super::needs::SkillNeeds;
use crate::common::{RelPath, locked};
use crate::format::FileTree;
use crate::format::skill::carried::is_licence;
use crate::format::skill::discover::{self, EntryKind};
use crate::git::CommitTree;

/// The skills and the licences of one commit.
#[derive(Default)]
pub(super) struct Neighbours {
    /// Those in each folder that was asked about. Each of thousands of skills asks about the large one above it.
    licences: Mutex<HashMap<RelPath, Vec<RelPath>>>,
    /// By the folder that was searched, and then by name.
    skills: Mutex<HashMap<RelPath, Arc<HashMap<String, RelPath>>>>,
}

impl Neighbours {
    /// The licence files that lie directly in `folder`.
    pub fn licences_in(&self, tree: &CommitTree, folder: &RelPath) -> Vec<RelPath> {
        let find = || {
            let entries = tree.entries(folder).unwrap_or_default().into_iter();
            let names = entries.filter(|(name, kind)| *kind != EntryKind::Folder && is_licence(name));
            names.filter_map(|(name, _)| folder.child(&name).ok()).collect()
        };
        locked(&self.licences).entry(folder.clone()).or_insert_with(find).clone()
    }

    pub fn is_plugin(tree: &CommitTree, folder: &RelPath) -> bool {
        [".claude-plugin", ".codex-plugin"]
            .iter()
            .any(|name| tree.has(&folder.join(name).join("plugin.json")))
    }

    /// A plugin need not have a manifest. Its `skills` folder then gives it away, unless that is an agent's.
    pub fn plugin_root(tree: &CommitTree, skill: &RelPath) -> RelPath {
        let holds_it =
            |folder: &RelPath| skill.lies_in(&folder.join("skills")) && !folder.file_name().starts_with('.');
        skill.ancestors().find(|folder| holds_it(folder) || Self::is_plugin(tree, folder)).unwrap_or_default()
    }

    /// The skills in the `skills` folder that holds `skill`, else those beside it. A whole repository may be huge.
    fn around(&self, tree: &CommitTree, skill: &RelPath) -> Arc<HashMap<String, RelPath>> {
        let group = skill
            .parent()
            .ancestors()
            .find(|folder| folder.file_name() == "skills")
            .unwrap_or(skill.parent());
        let search = |group: &RelPath| {
            let found = discover::discover(tree, group).skills.into_iter().rev();
            Arc::new(found.map(|skill| (skill.name.to_string(), skill.path)).collect())
        };
        locked(&self.skills).entry(group).or_insert_with_key(search).clone()
    }

    /// Adds to `needs` what `text`, which is a file of `skill`, calls by name.
    pub fn read_calls(
        &self,
        tree: &CommitTree,
        skill: &RelPath,
        plugin: &RelPath,
        text: &str,
        needs: &mut SkillNeeds,
    ) {
        let calls = calls(text);
        if !calls.is_empty() && !skill.is_root() {
            let around = self.around(tree, skill);
            // Where few of the `/words` are skills, they are the pages of a site.
            let slashed = calls.iter().filter(|(pack, _)| pack.is_empty());
            let are_calls =
                3 * slashed.clone().filter(|(_, name)| around.contains_key(*name)).count() >= slashed.count();
            for (pack, name) in &calls {
                let in_other_plugin = plugin.parent().follow(&format!("{pack}/skills/{name}")).ok();
                let called = match in_other_plugin.filter(|path| !pack.is_empty() && tree.has_skill_md(path))
                {
                    None if pack.is_empty() && !are_calls => None,
                    None => around.get(*name).cloned(),
                    called => called,
                };
                needs.called.extend(called.filter(|called| called != skill));
            }
        }
        needs.plugin_parts.extend(plugin_parts(tree, plugin, text, &calls));
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_lowercase() || character.is_ascii_digit() || character == '-'
}

/// Each `pack:name`, and each `/name` with an empty pack.
fn calls(text: &str) -> BTreeSet<(&str, &str)> {
    let mut calls = BTreeSet::new();
    for at in memchr::memchr2_iter(b'/', b':', text.as_bytes()) {
        let (before, after) = (
            text[..at].trim_end_matches(is_name_character),
            text[at + 1..].trim_start_matches(is_name_character),
        );
        let (pack, name) = (&text[before.len()..at], &text[at + 1..text.len() - after.len()]);
        let before = if pack.is_empty() { before } else { before.trim_end_matches('/') };
        let starts =
            before.is_empty() || before.ends_with(|c: char| c.is_whitespace() || "`(\"'*".contains(c));
        let goes_on = after
            .strip_prefix('.')
            .unwrap_or(after)
            .starts_with(|c: char| c.is_alphanumeric() || "/:_".contains(c));
        if starts && !goes_on && !name.is_empty() && pack.is_empty() == text[at..].starts_with('/') {
            calls.insert((pack, name));
        }
    }
    calls
}

/// The sub-agents, commands, hooks and MCP servers of `plugin` that `text` speaks of.
fn plugin_parts(
    tree: &CommitTree,
    plugin: &RelPath,
    text: &str,
    calls: &BTreeSet<(&str, &str)>,
) -> Vec<String> {
    let mut parts = vec![];
    for (folder, kind) in [("agents", "sub-agent"), ("commands", "command")] {
        for (file, _) in tree.entries(&plugin.join(folder)).unwrap_or_default() {
            let Some(name) = file.strip_suffix(".md") else { continue };
            // A name of one word is a sub-agent's only where it is marked as a name.
            let is_named =
                || text.contains(&format!("`{name}`")) || (name.contains('-') && has_word(text, name));
            if calls.iter().any(|(_, called)| *called == name) || (folder == "agents" && is_named()) {
                parts.push(format!("the {kind} `{name}`"));
            }
        }
    }
    if tree.has(&plugin.join("hooks").join("hooks.json"))
        && ["hook", "hooks"].iter().any(|word| has_word(text, word))
    {
        parts.push("the hooks".to_owned());
    }
    let has_servers = tree.has(&plugin.join(".mcp.json")) && Neighbours::is_plugin(tree, plugin);
    if has_servers && (text.contains("mcp__") || has_word(text, "MCP")) {
        parts.push("the MCP servers".to_owned());
    }
    parts
}

fn has_word(text: &str, word: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '-';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part))
}
