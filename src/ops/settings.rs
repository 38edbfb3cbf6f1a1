//! `remove` and `set`: edits to the entries of ai.yaml.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::sync_report::SyncReport;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Error, Result, SkillName, SpannedText, words};
use crate::config::EntrySource;
use crate::format::skill::DESCRIPTION_LENGTH;
use crate::format::{Arguments, Binding, Edit, Key, Node, Raw};
use crate::project::Project;
use crate::resolve::{Reach, ResolvedSkill, Resolver, SkillQuery};
use crate::source::VerifyScope;
use crate::sync::SyncMode;

/// The `skills` key in a file that had none. It goes again with the last entry.
const OWN_KEY: &str = "skills:  # added by navyk";

/// The outcome of [`remove`] and [`set`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Edited {
    /// The skills whose entries changed.
    pub skills: Vec<SkillName>,
    /// The instructions that are no longer there.
    pub replaced_instructions: Option<String>,
    /// A line for each skill that stays, and needs one that goes.
    pub still_needed: Vec<String>,
    /// The text of each patch that went with its skill.
    pub dropped_patches: Vec<String>,
    pub sync: SyncReport,
}

/// Removes skills from ai.yaml, the lock and the agents' folders.
pub fn remove(project: &Project, names: &[String], mode: SyncMode) -> Result<Edited> {
    let mut transaction = Transaction::begin(project, mode)?;
    let project = transaction.project.clone();
    let resolver = Resolver::new(&project)?;
    let (entries, mut entry_names, summaries) =
        (&project.settings.ai.entries, resolver.entry_names(), resolver.summaries());
    // A root skill that is not locked goes by its cached name, else by its repository's.
    for (at, name) in entry_names.iter_mut().enumerate() {
        if let (None, EntrySource::Git(git)) = (&name, &entries[at].source) {
            let cached = summaries
                .iter()
                .find(|summary| summary.entry == Some(at))
                .map(|summary| summary.name.clone());
            *name = cached.or(SkillName::new(git.repo.name()).ok());
        }
    }
    let mut by_name = HashMap::<&str, Vec<usize>>::new();
    for (at, name) in entry_names.iter().enumerate() {
        name.iter().for_each(|name| by_name.entry(name).or_default().push(at));
    }
    let local: HashSet<&str> =
        summaries.iter().filter(|summary| summary.entry.is_none()).map(|summary| &*summary.name).collect();
    let (mut doomed, mut skills) = (BTreeSet::new(), vec![]);
    for name in names {
        let named = by_name.get(&**name).map_or(&[][..], Vec::as_slice);
        let Some(first) = named.first() else { return Err(not_declared(&resolver, name, &entry_names)) };
        skills.extend(entry_names[*first].clone());
        // Settings under `source.name` stay with a local skill that outlives the import.
        let is_source = |at: &usize| !matches!(entries[*at].source, EntrySource::Name(_));
        let keeps_settings = named.iter().any(is_source) && local.contains(&**name);
        doomed.extend(named.iter().copied().filter(|at| !keeps_settings || is_source(at)));
    }
    let items: Vec<Key> = doomed.into_iter().map(Key::Index).collect();
    transaction.ai.remove_all(&[Key::Name("skills")], &items, false)?;
    if entries.len() == items.len() {
        transaction.drop_own_key();
    }
    let renamed = project.settings.navyk.rename.iter().filter(|(name, ..)| skills.contains(name));
    let keys: Vec<Key> = renamed.map(|(name, ..)| Key::Name(name)).collect();
    transaction.navyk.remove_all(&[Key::Name("rename")], &keys, true)?;
    let future = transaction.preview();
    let staying: HashSet<SkillName> =
        Resolver::new(&future)?.summaries().into_iter().map(|summary| summary.name).collect();
    for name in &skills {
        if staying.contains(name) {
            transaction.set_range(name, None)?;
        } else {
            transaction.move_named_settings(name, None)?;
        }
    }
    let gone: Vec<SkillName> = skills.iter().filter(|name| !staying.contains(name)).cloned().collect();
    let (still_needed, dropped_patches) = (still_needed(&resolver, &gone), transaction.dropped_patches());
    Ok(Edited {
        sync: transaction.finish(SyncScope::Skills(&skills))?,
        skills,
        replaced_instructions: None,
        still_needed,
        dropped_patches,
    })
}

fn still_needed(resolver: &Resolver, removed: &[SkillName]) -> Vec<String> {
    let mut lines = vec![];
    let staying = resolver.resolve(SkillQuery::offline(Reach::Declared)).skills;
    for resolved in staying.iter().filter(|resolved| !removed.contains(&resolved.skill.name)) {
        let siblings =
            resolved.files.mender().into_iter().flat_map(|mender| &mender.siblings).map(|(_, name)| &**name);
        let needed = siblings.chain(resolved.skill.selection.steps().map(|step| &*step.skill));
        let gone: BTreeSet<&str> =
            needed.filter(|name| removed.iter().any(|removed| **removed == **name)).collect();
        if !gone.is_empty() {
            lines.push(format!("`{}` still needs {}", resolved.skill.name, words::list(gone, "and")));
        }
    }
    lines
}

fn not_declared(resolver: &Resolver, name: &str, declared: &[Option<SkillName>]) -> Error {
    let disable = format!("to hide it, run `navyk disable {name}`");
    let hint = match resolver.known().get(name).map(|resolved| &resolved.files) {
        Some(skill_files) => match skill_files.local() {
            _ if skill_files.is_inherited() => format!("it is inherited; {disable}"),
            Some((path, _)) => {
                format!("it is a local skill: delete {}, then run `navyk sync`", resolver.project.show(path))
            }

            _ => format!("it is bundled with navyk; {disable}"),
        },
        None => resolver.hint_for_unknown(name, declared.iter().flatten().map(|name| &**name)),
    };
    Error::usage(format!("ai.yaml has no entry for `{name}`")).hint(hint)
}

/// What [`set`] changes.
#[derive(Clone, Debug, Default)]
pub struct SettingsChange {
    /// Defaults, by the name of their input.
    pub inputs: Vec<(String, Raw)>,
    /// Replaces the repository's instructions. An empty text removes them.
    pub instructions: Option<String>,
    /// Replaces the description that agents choose by. An empty text brings the skill's own back.
    pub description: Option<String>,
    /// Inputs whose defaults go, or `instructions` or `description`.
    pub unset: Vec<String>,
}

/// Saves defaults and instructions for a skill, once they fit it.
pub fn set(project: &Project, name: &str, settings: &SettingsChange, mode: SyncMode) -> Result<Edited> {
    let mut transaction = Transaction::begin(project, mode)?;
    let project = transaction.project.clone();
    let resolved = to_be_set(&Resolver::new(&project)?, name)?;
    let skill = &resolved.skill;
    let binding =
        Binding::new(&skill.inputs, &Arguments { named: settings.inputs.clone(), ..Arguments::default() });
    binding.verify(&skill.name, &[])?;
    let entries = &project.settings.ai.entries;
    let is_own = |at: &usize| resolved.entries.iter().any(|place| place.is(&entries[*at].location));
    let own: Vec<usize> = (0..entries.len()).filter(is_own).collect();
    let mut clears_instructions = settings.instructions.is_some();
    for key in &settings.unset {
        if key == "description" && skill.inputs.iter().all(|input| input.name != *key) {
            transaction.set_description(&skill.name, None)?;
        } else {
            clears_instructions |= !unset_input(&mut transaction, &resolved, &own, key)?;
        }
    }
    if let Some(text) = &settings.description {
        transaction.set_description(&skill.name, checked_description(text)?)?;
    }
    let instructions = settings.instructions.as_deref().filter(|text| !text.is_empty());
    let last = own.last().copied().unwrap_or(entries.len());
    let mut lost = vec![];
    if clears_instructions {
        for &at in &own {
            lost.extend(entries[at].instructions.as_ref().map(SpannedText::text));
            // New instructions replace the last entry's where they stand.
            if instructions.is_none() || at != last {
                transaction.ai.remove(&setting(at, &["instructions"]), 1)?;
            }
        }
    }
    if own.is_empty() && (instructions.is_some() || !binding.values.is_empty()) {
        let bundled = resolved.files.bundled().map(|bundled| bundled.to_entry());
        transaction.add_entries(&[bundled.unwrap_or_else(|| EntrySource::Name(skill.name.clone()))])?;
    }
    if let Some(text) = instructions {
        transaction.ai.edit(&setting(last, &["instructions"]), Edit::Set(Node::string(text)))?;
    }
    for (input, value) in &binding.values {
        transaction
            .ai
            .edit(&setting(last, &["inputs", input]), Edit::Set(Node::string(&value.to_string())))?;
    }

    let future = transaction.preview();
    // Instructions with a broken tag are the caller's mistake, and must not be saved.
    Resolver::new(&future)?.one(&skill.name, Reach::Available).map_err(|error| match instructions {
        Some(_) => error.callers_fault().hint("nothing was changed"),
        None => error,
    })?;
    lost.retain(|old| Some(*old) != instructions);
    let replaced_instructions = if lost.is_empty() { None } else { Some(lost.join("\n")) };
    let skills = vec![skill.name.clone()];
    Ok(Edited {
        sync: transaction.finish(SyncScope::Skills(&skills))?,
        skills,
        replaced_instructions,
        still_needed: vec![],
        dropped_patches: vec![],
    })
}

fn checked_description(text: &str) -> Result<Option<&str>> {
    match text.trim() {
        text if text.chars().count() > DESCRIPTION_LENGTH => {
            Err(Error::usage(format!("agents take a description of up to {DESCRIPTION_LENGTH} characters")))
        }
        text => Ok(Some(text).filter(|text| !text.is_empty())),
    }
}

/// The way to `keys` in the settings of the entry at `at`.
fn setting<'k>(at: usize, keys: &[&'k str]) -> Vec<Key<'k>> {
    let start = [Key::Name("skills"), Key::Index(at), Key::Name("settings")];
    start.into_iter().chain(keys.iter().map(|key| Key::Name(key))).collect()
}

/// Removes the default of the input `key` from the `own` entries of a skill. False if `key` means its instructions.
fn unset_input(
    transaction: &mut Transaction,
    resolved: &ResolvedSkill,
    own: &[usize],
    key: &str,
) -> Result<bool> {
    let mut has_removed = false;
    for &at in own {
        has_removed |= transaction.ai.remove(&setting(at, &["inputs", key]), 2)?;
    }
    let (name, entries) = (&resolved.skill.name, &transaction.project.settings.ai.entries);
    let is_set_by_base = match key {
        "instructions" => {
            !resolved.instructions.is_empty() && own.iter().all(|&at| entries[at].instructions.is_none())
        }
        _ => resolved.defaults.iter().any(|default| default.name == key),
    };
    let inputs = resolved.skill.inputs.iter().map(|input| &*input.name);
    if is_set_by_base && !has_removed {
        Err(Error::usage(format!("`{key}` of `{name}` is set by the base"))
            .hint("change it there; a default that is set here wins over it"))
    } else if has_removed || inputs.clone().any(|input| input == key) {
        Ok(true)
    } else if key == "instructions" {
        Ok(false)
    } else {
        let hint = words::did_you_mean(key, inputs.chain(["instructions"]));
        Err(Error::usage(format!("`{name}` has no setting `{key}`")).hints(hint))
    }
}

/// The skill, even if its present settings stop it: `set` is how they are mended.
fn to_be_set(resolver: &Resolver, name: &str) -> Result<Arc<ResolvedSkill>> {
    resolver.one(name, Reach::Available).or_else(|error| {
        let resolution = resolver.resolve(SkillQuery {
            name: Some(name),
            ..SkillQuery::all(Reach::Available, VerifyScope::MainFile)
        });
        resolution.failure(name).and_then(|failure| failure.partial.clone()).map(Arc::from).ok_or(error)
    })
}

impl Transaction {
    pub(super) fn add_entries(&mut self, sources: &[EntrySource]) -> Result<()> {
        let entries: Vec<Node> =
            sources.iter().map(|source| Node::map([("source", source.to_node())])).collect();
        if entries.is_empty() {
            return Ok(());
        }
        if self.ai.exists() && self.project.settings.ai.root.is_null() && !self.ai.text.contains("\n...") {
            let is_open = !self.ai.text.is_empty() && !self.ai.text.ends_with('\n');
            self.ai.text += &if is_open { format!("\n{OWN_KEY}") } else { format!("{OWN_KEY}\n") };
        }
        self.ai.edit(&[Key::Name("skills")], Edit::Append(entries))
    }

    /// Takes back the key that `add_entries` gave to a file of comments.
    fn drop_own_key(&mut self) {
        let text = &self.ai.text;
        let before =
            text.strip_suffix(&format!("{OWN_KEY}\n")).or_else(|| text.strip_suffix(&format!("\n{OWN_KEY}")));
        self.ai.text.truncate(before.unwrap_or(text).len());
    }
}
