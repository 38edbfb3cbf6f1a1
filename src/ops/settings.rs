//! `remove` and `set`: edits to the entries of ai.yaml.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::synced::Synced;
use super::transaction::{Scope, Transaction};
use crate::common::{Error, Excerpt, Result, SkillName, words};
use crate::config::ai::EntrySource;
use crate::format::input::{Arguments, Binding, Raw};
use crate::format::yaml::Node;
use crate::format::yaml::edit::{Edit, Key};
use crate::project::Project;
use crate::resolve::{Query, Reach, Resolved, Resolver};
use crate::source::Origin;
use crate::source::git::Use;
use crate::sync::Mode;

/// The `skills` key in a file that had none. It goes again with the last entry.
const OWN_KEY: &str = "skills:  # added by navyk";

/// The outcome of [`remove`] and [`set`].
#[derive(Clone, Debug, Serialize)]
pub struct Edited {
    /// The skills whose entries changed.
    pub skills: Vec<SkillName>,
    /// The instructions that are no longer there.
    pub replaced_instructions: Option<String>,
    /// The sync that followed.
    pub sync: Synced,
}

/// Removes skills from ai.yaml, the lock and the agents' folders.
pub fn remove(project: &Project, names: &[String], mode: Mode) -> Result<Edited> {
    let mut transaction = Transaction::begin(project, mode)?;
    let project = transaction.project.clone();
    let resolver = Resolver::new(&project)?;
    let (entries, mut entry_names, offers) =
        (&project.files.ai.entries, resolver.entry_names(), resolver.offers());
    // A root skill that is not locked goes by its cached name, else by its repository's.
    for (at, name) in entry_names.iter_mut().enumerate().filter(|(_, name)| name.is_none()) {
        let cached = offers.iter().find(|offer| offer.entry == Some(at)).map(|offer| offer.name.clone());
        *name = cached.or_else(|| {
            if let EntrySource::Git(git) = &entries[at].source {
                SkillName::new(git.repo.name()).ok()
            } else {
                None
            }
        });
    }
    let mut by_name = HashMap::<&str, Vec<usize>>::new();
    for (at, name) in entry_names.iter().enumerate() {
        name.iter().for_each(|name| by_name.entry(name).or_default().push(at));
    }
    let local: HashSet<&str> =
        offers.iter().filter(|offer| offer.entry.is_none()).map(|offer| &*offer.name).collect();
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
    let renamed = project.files.config.rename.iter().filter(|(name, ..)| skills.contains(name));
    let keys: Vec<Key> = renamed.map(|(name, ..)| Key::Name(name)).collect();
    transaction.config.remove_all(&[Key::Name("rename")], &keys, true)?;
    Ok(Edited { sync: transaction.finish(Scope::Skills(&skills))?, skills, replaced_instructions: None })
}

fn not_declared(resolver: &Resolver, name: &str, declared: &[Option<SkillName>]) -> Error {
    let disable = format!("to hide it, add `overrides: {{{name}: {{enabled: false}}}}` to navyk.yaml");
    let hint = match resolver.known().get(name).map(|resolved| &resolved.home) {
        Some(home) => match (home.local(), home.origin()) {
            (Some((path, _)), _) => format!("it is a local skill: delete {path}, then run `navyk sync`"),
            (_, Origin::Import) => format!("it is inherited; {disable}"),
            _ => format!("it is bundled with navyk; {disable}"),
        },
        None => words::did_you_mean(name, declared.iter().flatten().map(|name| &**name))
            .unwrap_or_else(|| "`navyk list` shows what there is".to_owned()),
    };
    Error::usage(format!("ai.yaml has no entry for `{name}`")).hint(hint)
}

/// What [`set`] changes.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Defaults, by the name of their input.
    pub inputs: Vec<(String, Raw)>,
    /// Replaces the repository's instructions. An empty text removes them.
    pub instructions: Option<String>,
    /// Inputs whose defaults go, or `instructions`.
    pub unset: Vec<String>,
}

/// Saves defaults and instructions for a skill, once they fit it.
pub fn set(project: &Project, name: &str, settings: &Settings, mode: Mode) -> Result<Edited> {
    let mut transaction = Transaction::begin(project, mode)?;
    let project = transaction.project.clone();
    let resolved = to_be_set(&Resolver::new(&project)?, name)?;
    let skill = &resolved.skill;
    let binding =
        Binding::new(&skill.inputs, &Arguments { named: settings.inputs.clone(), ..Arguments::default() });
    binding.verify(&skill.name, &[])?;
    let entries = project.files.ai.entries.iter().enumerate();
    let own: Vec<usize> = entries
        .filter(|(_, entry)| resolved.entries.iter().any(|place| place.is(&entry.location)))
        .map(|(at, _)| at)
        .collect();
    let path = |at: usize, keys: &[&'static str]| {
        [Key::Name("skills"), Key::Index(at), Key::Name("settings")]
            .into_iter()
            .chain(keys.iter().map(|key| Key::Name(key)))
            .collect::<Vec<_>>()
    };
    let input_path = |at: usize, input| [path(at, &["inputs"]), vec![Key::Name(input)]].concat();
    let mut clears_instructions = settings.instructions.is_some();
    for key in &settings.unset {
        let removed = own
            .iter()
            .map(|&at| transaction.ai.remove(&input_path(at, key), 2))
            .collect::<Result<Vec<_>>>()?;
        let is_inherited = match &**key {
            _ if removed.contains(&true) => false,
            "instructions" => {
                own.iter().all(|&at| project.files.ai.entries[at].instructions.is_none())
                    && !resolved.instructions.is_empty()
            }
            _ => resolved.presets.iter().any(|preset| preset.name == *key),
        };
        if is_inherited {
            return Err(Error::usage(format!("`{key}` of `{}` is set by the base", skill.name))
                .hint("change it there; a default that is set here wins over it"));
        }
        if !removed.contains(&true) && skill.inputs.iter().all(|input| input.name != *key) {
            if key != "instructions" {
                let hint = words::did_you_mean(
                    key,
                    skill.inputs.iter().map(|input| &*input.name).chain(["instructions"]),
                );
                return Err(Error::usage(format!("`{}` has no setting `{key}`", skill.name)).hints(hint));
            }
            clears_instructions = true;
        }
    }
    let instructions = settings.instructions.as_deref().filter(|text| !text.is_empty());
    for &at in
        own.iter().filter(|at| clears_instructions && (instructions.is_none() || own.last() != Some(at)))
    {
        transaction.ai.remove(&path(at, &["instructions"]), 1)?;
    }
    let at = own.last().copied().unwrap_or(project.files.ai.entries.len());
    if own.is_empty() && (instructions.is_some() || !binding.values.is_empty()) {
        let source = match resolved.home.bundled() {
            Some(bundled) => bundled.to_entry(),
            None => EntrySource::Name(skill.name.clone()),
        };
        transaction.add_entries(&[source])?;
    }
    if let Some(text) = instructions {
        transaction.ai.edit(&path(at, &["instructions"]), Edit::Set(Node::string(text)))?;
    }
    for (input, value) in &binding.values {
        transaction.ai.edit(&input_path(at, input), Edit::Set(Node::string(&value.to_string())))?;
    }
    let future = transaction.preview();
    // Instructions with a broken tag are the caller's mistake, and must not be saved.
    Resolver::new(&future)?.one(&skill.name, Reach::Available).map_err(|error| match instructions {
        Some(_) => error.callers_fault().hint("nothing was changed"),
        None => error,
    })?;
    let old_texts = own.iter().filter_map(|&at| project.files.ai.entries[at].instructions.as_ref());
    let lost: Vec<&str> = old_texts
        .map(Excerpt::text)
        .filter(|old| clears_instructions && Some(*old) != instructions)
        .collect();
    let (skills, replaced_instructions) =
        (vec![skill.name.clone()], (!lost.is_empty()).then(|| lost.join("\n")));
    Ok(Edited { sync: transaction.finish(Scope::Skills(&skills))?, skills, replaced_instructions })
}

/// The skill, even if its present settings stop it: `set` is how they are mended.
fn to_be_set(resolver: &Resolver, name: &str) -> Result<Arc<Resolved>> {
    resolver.one(name, Reach::Available).or_else(|error| {
        let resolution =
            resolver.resolve(Query { name: Some(name), ..Query::all(Reach::Available, Use::Text) });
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
        if self.ai.exists() && self.project.files.ai.root.is_null() && !self.ai.text.contains("\n...") {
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
