//! `update`: moves pins to what their sources have now, where the repository's settings still fit.

mod compare;

pub use compare::{FileChange, SkillUpdate};

use std::collections::BTreeMap;

use serde::Serialize;

use super::change::{Scope, Synced, Transaction};
use crate::config::ai::Source;
use crate::config::lock::{Lock, Pin};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::git::{Commit, Reference};
use crate::name::SkillName;
use crate::options::Network;
use crate::project::Project;
use crate::resolve::{Failure, Import, Query, Reach, Resolution, Resolver};
use crate::rule::Rule;
use crate::source::fetch::{Use, Want};
use crate::sync::Mode;
use crate::{diff, words};

/// What [`update`] moves. With no names and without `base`, that is everything.
#[derive(Clone, Debug, Default)]
pub struct UpdateOptions {
    /// Imports to move.
    pub names: Vec<String>,
    /// Move the base, and what is inherited from it.
    pub base: bool,
}

/// A pin that moves.
#[derive(Clone, Debug, Serialize)]
pub struct Move {
    /// The repository.
    pub repo: String,
    /// The commit that was locked, if any.
    pub from: Option<Commit>,
    /// The commit that the source has now.
    pub to: Commit,
    /// The tag that pointed at `from` and now points at `to`.
    pub moved_tag: Option<String>,
    /// Whether the files differ.
    pub content_changed: bool,
}

impl Move {
    fn between(old: Option<&Pin>, new: &Pin) -> Option<Self> {
        let same_source = old.filter(|old| old.source == new.source && old.commit != new.commit);
        (old != Some(new)).then(|| Self {
            repo: new.source.repo.to_string(),
            from: old.map(|old| old.commit.clone()),
            to: new.commit.clone(),
            moved_tag: same_source.and_then(|_| {
                if let Reference::Tag(tag) = &new.source.reference { Some(tag.clone()) } else { None }
            }),
            content_changed: old.is_none_or(|old| old.digest != new.digest),
        })
    }
}

/// The outcome of [`update`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Updated {
    /// How the base moves.
    pub base: Option<Move>,
    /// How the bases' own navyk.yaml files change: what they allow, select and lint.
    pub base_settings: Option<String>,
    /// The skills that move, or that read differently now.
    pub skills: Vec<SkillUpdate>,
    /// Why the others stay where they were.
    pub diagnostics: Vec<Diagnostic>,
    /// The others.
    #[serde(skip)]
    pub held: Vec<Failure>,
    /// The sync that followed, unless nothing was to be written.
    pub sync: Option<Synced>,
}

impl Updated {
    /// Whether agents would read something else. A new commit with the same files is nothing newer.
    pub fn is_newer(&self) -> bool {
        self.base.as_ref().is_some_and(|base| base.content_changed)
            || self.skills.iter().any(SkillUpdate::is_newer)
    }

    /// Why some skills stayed, if any did.
    pub fn error(&self) -> Option<Error> {
        let message = match self.held[..] {
            [] => "some entries could not be checked".to_owned(),
            _ => format!(
                "{} stayed as locked",
                words::list(self.held.iter().map(|failure| &failure.name), "and")
            ),
        };
        Error::after(message, &self.diagnostics)
    }
}

/// Moves pins, and syncs if agents are set. Under [`Mode::Check`] it only reports.
pub fn update(project: &Project, options: &UpdateOptions, mode: Mode) -> Result<Updated> {
    let mut transaction = Transaction::begin(project)?;
    // What is fetched for comparison is not locked by that; `--locked` applies when it comes to writing.
    let mut before = transaction.project.clone();
    before.options.locked = false;
    if before.options.network != Network::Online {
        return Err(Error::environment("`update` has to ask the hosts").hint("run it without `--offline`"));
    }
    let is_all = options.names.is_empty() && !options.base;
    let (mut updated, mut lock) = (Updated::default(), transaction.lock.clone());
    if is_all || options.base {
        updated.base = move_base(&before, &mut lock, options.base)?;
    }
    let with_base = before.with_lock(lock.clone());
    let resolver = Resolver::new(&with_base)?;
    let imports = select(&resolver, options, is_all, &mut updated)?;
    let wants: Vec<Want> =
        imports.iter().map(|(_, import)| Want::new(import.want.source.clone(), None)).collect();
    let mut moved = BTreeMap::new();
    for ((name, import), fetched) in
        imports.iter().zip(before.fetcher.obtain(&wants, Use::Files, Network::Online))
    {
        match fetched {
            Ok(fetched) if lock.get(name) == Some(&fetched.pin) => {}
            Ok(fetched) => drop(moved.insert(name.clone(), fetched.pin)),
            Err(error) => updated.held.push(Failure::new(
                name.clone(),
                vec![import.location.blame(error).help("the locked version stays")],
            )),
        }
    }
    if !moved.is_empty() || updated.base.is_some() {
        let names = (!is_all && updated.base.is_none()).then(|| moved.keys().cloned().collect::<Vec<_>>());
        let earlier = as_locked(&before)?;
        let old_resolver = Resolver::lenient(&earlier)?;
        let old = resolve(&old_resolver, names.as_deref());
        // Each pass holds back the skills that no longer fit, which may change how the others read.
        loop {
            transaction.lock = lock.clone();
            moved.iter().for_each(|(name, pin)| transaction.lock.set(name.clone(), pin.clone()));
            let after = before.with_lock(transaction.lock.clone());
            let new_resolver = Resolver::new(&after)?;
            let new = resolve(&new_resolver, names.as_deref());
            let (held, rest): (Vec<_>, Vec<_>) = misfits(&old, &new, &moved)
                .into_iter()
                .partition(|failure| moved.contains_key(&failure.name));
            if updated.base.is_some() && !rest.is_empty() {
                let causes = rest.into_iter().flat_map(|failure| failure.diagnostics).collect();
                return Err(Error::caused_by(
                    "the base's new version does not fit this repository, so nothing was changed",
                    causes,
                ));
            }
            // The pin of an entry that was edited has to move, so it cannot be held while the others do.
            let is_edited = |name: &SkillName| {
                lock.get(name).is_some()
                    && imports.iter().any(|(known, import)| known == name && !import.is_locked)
            };
            if let Some(failure) = held.iter().find(|failure| is_edited(&failure.name)) {
                return Err(Error::from(failure.clone()).hint("nothing was changed"));
            }
            if held.is_empty() {
                let is_concerned = |name: &SkillName| updated.base.is_some() || moved.contains_key(name);
                updated.skills = compare::all(
                    (&old_resolver, &old),
                    (&new_resolver, &new),
                    before.files.sound_lock()?,
                    is_concerned,
                );
                updated.base_settings = diff::unified(
                    old_resolver.base_settings().as_bytes(),
                    new_resolver.base_settings().as_bytes(),
                )
                .filter(|diff| !diff.is_empty());
                let inherited = new.skills.iter().filter(|resolved| resolved.is_inherited());
                new_resolver.add_pins(&mut transaction.lock, inherited);
                break;
            }
            moved.retain(|name, _| held.iter().all(|failure| failure.name != *name));
            updated.held.extend(held);
        }
    }
    updated.diagnostics.extend(updated.held.iter().flat_map(|failure| failure.diagnostics.clone()));
    if mode != Mode::Check {
        let names: Vec<SkillName> = updated.skills.iter().map(|skill| skill.name.clone()).collect();
        updated.sync = Some(transaction.finish(Scope::Skills(&names), mode)?);
    }
    Ok(updated)
}

/// The project as it was when its lock was written, before any `repo`, `path` or `ref` was edited.
fn as_locked(project: &Project) -> Result<Project> {
    let (lock, mut files) = (project.files.sound_lock()?, project.files.clone());
    for (entry, name) in files.ai.entries.iter_mut().zip(Resolver::without_bases(project).entry_names()) {
        if let Source::Git(source) = &mut entry.source {
            let in_place =
                || lock.skills.iter().map(|(_, pin)| pin).find(|pin| pin.source.is_same_place(source));
            let pin = name.map_or_else(in_place, |name| lock.get(&name));
            pin.into_iter().for_each(|pin| source.clone_from(&pin.source));
        }
    }
    if let (Some((source, _)), Some(pin)) = (&mut files.config.extends, lock.bases.first()) {
        source.clone_from(&pin.source);
    }
    Ok(project.with_files(files))
}

fn move_base(project: &Project, lock: &mut Lock, is_asked: bool) -> Result<Option<Move>> {
    if project.files.config.extends.is_none() {
        return if is_asked { Err(Error::usage("navyk.yaml has no `extends`")) } else { Ok(None) };
    }
    let old = std::mem::take(&mut lock.bases);
    lock.bases = Resolver::new(&project.with_lock(lock.clone()))?.base_pins();
    let pairs = lock.bases.iter().enumerate().filter_map(|(at, new)| Move::between(old.get(at), new));
    Ok(pairs.reduce(|nearest, farther| Move {
        content_changed: nearest.content_changed || farther.content_changed,
        ..nearest
    }))
}

/// The imports whose own sources are to be asked. One that is hidden or disabled stays, since no diff would
/// show its change. An entry that cannot be read is reported in `updated`, so that it does not pass for up to date.
fn select(
    resolver: &Resolver,
    options: &UpdateOptions,
    is_all: bool,
    updated: &mut Updated,
) -> Result<Vec<(SkillName, Import)>> {
    let (mut imports, unusable) = resolver.imports_in_use(Network::Online);
    if is_all {
        (updated.held, updated.diagnostics) = (unusable.failures, unusable.diagnostics);
    }
    for name in &options.names {
        match imports.iter().find(|(known, _)| **known == **name) {
            Some((_, import)) if import.is_fixed => {
                return Err(Error::usage(format!("`{name}` is inherited, and moves with the base"))
                    .hint("run `navyk update --base`"));
            }
            Some(_) => {}
            None => {
                let origin = resolver.one(name, Reach::Catalog)?.origin();
                return Err(Error::usage(format!(
                    "`{name}` is a {origin} skill, and only git imports are updated"
                )));
            }
        }
    }
    let is_chosen = |name: &SkillName, import: &Import| {
        is_all
            || (options.base && import.via.is_some())
            || options.names.iter().any(|asked| **name == **asked)
    };
    imports.retain(|(name, import)| !import.is_fixed && is_chosen(name, import));
    Ok(imports)
}

/// The declared skills, or only those of `names`.
fn resolve(resolver: &Resolver, names: Option<&[SkillName]>) -> Resolution {
    let query = Query::all(Reach::Declared, Use::Files);
    let Some(names) = names else { return resolver.resolve(query) };
    let mut all = Resolution::default();
    for name in names {
        let one = resolver.resolve(Query { name: Some(name), ..query });
        all.skills.extend(one.skills);
        all.failures.extend(one.failures);
    }
    all.skills.sort_by(|a, b| a.skill.name.cmp(&b.skill.name));
    all
}

/// The skills that the update would break, or whose saved defaults it would leave without a fitting input.
fn misfits(old: &Resolution, new: &Resolution, moved: &BTreeMap<SkillName, Pin>) -> Vec<Failure> {
    let broken = new
        .failures
        .iter()
        .filter(|failure| moved.contains_key(&failure.name) || old.failure(&failure.name).is_none())
        .cloned();
    let unfit = new.skills.iter().filter_map(|resolved| {
        let name = &resolved.skill.name;
        let known = old.get(name).map_or(&[][..], |old| &old.warnings);
        let is_new = |found: &&Diagnostic| {
            [Rule::InvalidInput, Rule::UndeclaredInput].contains(&found.rule)
                && known.iter().all(|old| old.message != found.message)
        };
        let advice = |found: &Diagnostic| {
            let preset = resolved
                .presets
                .iter()
                .find(|preset| preset.key.is(&found.location) || preset.value.is(&found.location));
            let unset = format!("navyk set {name} --unset {}", preset.map_or("INPUT", |preset| &preset.name));
            format!("that is the new version; run `{unset}`, update, then set a value that fits")
        };
        let found: Vec<Diagnostic> =
            resolved.warnings.iter().filter(is_new).map(|found| found.clone().help(advice(found))).collect();
        (!found.is_empty()).then(|| Failure::new(name.clone(), found))
    });
    broken.chain(unfit).collect()
}
