//! `update`: moves pins to what their sources have now, where the repository's settings still fit.

use std::collections::BTreeMap;

use serde::Serialize;

use super::pins::{Move, PinReport, SkillUpdate, as_locked, resolve};
use super::synced::Synced;
use super::transaction::{Scope, Transaction};
use crate::common::{Diagnostic, Error, Network, Result, Rule, SkillName, words};
use crate::config::lock::{Lock, Pin};
use crate::format::Reference;
use crate::project::Project;
use crate::resolve::{Failure, Import, Reach, Resolution, Resolver};
use crate::source::git::{Use, Want};
use crate::sync::Mode;

/// What [`update`] moves. With no names and without `base`, that is everything.
#[derive(Clone, Debug, Default)]
pub struct UpdateOptions {
    /// Imports to move.
    pub names: Vec<String>,
    /// Move the base, and what is inherited from it.
    pub base: bool,
}

/// The outcome of [`update`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Updated {
    /// What moves.
    #[serde(flatten)]
    pub pins: PinReport,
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
        self.pins.base.as_ref().is_some_and(|base| base.content_changed)
            || self.pins.skills.iter().any(SkillUpdate::is_newer)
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
    let mut transaction = Transaction::begin(project, mode)?;
    // What is fetched for comparison is not locked by that; `--locked` applies when it comes to writing.
    let is_all = options.names.is_empty() && !options.base;
    let is_named = |name: &SkillName| is_all || options.names.iter().any(|asked| **name == **asked);
    let mut before = as_locked(&transaction.project, |name| !is_named(name), !is_all && !options.base)?.0;
    before.options.locked = false;
    if before.options.network != Network::Online {
        return Err(Error::environment("`update` has to ask the hosts").hint("run it without `--offline`"));
    }
    let (mut updated, mut lock) = (Updated::default(), transaction.lock.clone());
    let has_base_moved = (is_all || options.base) && move_base(&before, &mut lock, options.base)?;
    let with_base = before.with_lock(lock.clone());
    let resolver = Resolver::new(&with_base)?;
    let imports = select(&resolver, options, is_all, &mut updated)?;
    let wants: Vec<Want> = imports.iter().map(|(_, import)| import.want.clone().newest()).collect();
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
    if !moved.is_empty() || has_base_moved {
        let names = (!is_all && !has_base_moved).then(|| moved.keys().cloned().collect::<Vec<_>>());
        let earlier = as_locked(&before, |_| true, true)?.0;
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
            if has_base_moved && !rest.is_empty() {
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
                let is_concerned = |name: &SkillName| has_base_moved || moved.contains_key(name);
                updated.pins =
                    PinReport::compare((&old_resolver, &old), (&new_resolver, &new), is_concerned)?;
                let inherited = new.skills.iter().filter(|resolved| resolved.home.is_inherited());
                new_resolver.add_pins(&mut transaction.lock, inherited);
                break;
            }
            moved.retain(|name, _| held.iter().all(|failure| failure.name != *name));
            updated.held.extend(held);
        }
    }
    updated.diagnostics.extend(updated.held.iter().flat_map(|failure| failure.diagnostics.clone()));
    if mode != Mode::Check {
        let names: Vec<SkillName> = updated.pins.skills.iter().map(|skill| skill.name.clone()).collect();
        transaction.announced = transaction.lock.clone();
        updated.sync = Some(transaction.finish(Scope::Skills(&names))?);
    }
    Ok(updated)
}

/// Pins the bases anew in `lock`, and says whether any has moved.
fn move_base(project: &Project, lock: &mut Lock, is_asked: bool) -> Result<bool> {
    if project.files.config.extends.is_none() {
        return if is_asked { Err(Error::usage("navyk.yaml has no `extends`")) } else { Ok(false) };
    }
    let old = lock.bases.clone();
    // A commit that is named by its id has nowhere to move.
    lock.bases.retain(|pin| matches!(pin.source.reference, Reference::Commit(_)));
    lock.bases = Resolver::new(&project.with_lock(lock.clone()))?.base_pins();
    Ok(Move::of_bases(&old, &lock.bases).is_some())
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
        is_all || (options.base && import.is_inherited) || options.names.iter().any(|asked| **name == **asked)
    };
    imports.retain(|(name, import)| !import.is_fixed && is_chosen(name, import));
    Ok(imports)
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
