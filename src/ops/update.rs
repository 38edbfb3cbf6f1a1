//! `update`: moves pins to what their sources have now, where the repository's settings still fit.

use std::collections::BTreeMap;

use serde::Serialize;

use super::pins::{PinMove, PinReport, SkillUpdate, as_locked, resolve};
use super::sync_report::SyncReport;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Diagnostic, Error, Network, Result, Rule, SkillName, words};
use crate::config::{Lock, Pin};
use crate::format::GitRef;
use crate::project::Project;
use crate::resolve::{FailedSkill, Import, Reach, Resolution, Resolver};
use crate::source::{FetchRequest, VerifyScope};
use crate::sync::SyncMode;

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
    pub held: Vec<FailedSkill>,
    /// The sync that followed, unless nothing was to be written.
    pub sync: Option<SyncReport>,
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

/// Moves pins, and syncs if agents are set. Under [`SyncMode::Check`] it only reports.
pub fn update(project: &Project, options: &UpdateOptions, mode: SyncMode) -> Result<Updated> {
    let mut transaction = Transaction::begin(project, mode)?;
    let is_all = options.names.is_empty() && !options.base;
    let is_named = |name: &SkillName| is_all || options.names.iter().any(|asked| **name == **asked);
    let mut before = as_locked(&transaction.project, |name| !is_named(name), !is_all && !options.base)?.0;
    // What is fetched for comparison is not locked by that. `--locked` applies when it comes to writing.
    before.options.locked = false;
    before.refuse_if_offline("`update`")?;
    let (mut updated, mut lock) = (Updated::default(), transaction.lock.clone());
    let has_base_moved = (is_all || options.base) && move_base(&before, &mut lock, options.base)?;
    let imports = select(&Resolver::new(&before.with_lock(lock.clone()))?, options, is_all, &mut updated)?;

    let requests: Vec<FetchRequest> =
        imports.iter().map(|(_, import)| import.request.clone().newest()).collect();
    let downloads = before.fetcher.obtain(&requests, VerifyScope::AllFiles, Network::Online);
    let mut proposal = ProposedPins { lock, has_base_moved, moved: BTreeMap::new(), edited: vec![] };
    for ((name, import), download) in imports.into_iter().zip(downloads) {
        let old = proposal.lock.get(&name);
        if old.is_some() && !import.is_locked {
            proposal.edited.push(name.clone());
        }
        match download {
            Ok(download) if old == Some(&download.pin) => {}
            Ok(download) => drop(proposal.moved.insert(name, download.pin)),
            Err(error) => {
                let found = import.location.blame(error).help("the locked version stays");
                updated.held.push(FailedSkill::new(name, vec![found]));
            }
        }
    }
    if has_base_moved || !proposal.moved.is_empty() {
        transaction.lock = proposal.try_out(&before, is_all, &mut updated)?;
    }
    updated.diagnostics.extend(updated.held.iter().flat_map(|failure| failure.diagnostics.clone()));
    if mode != SyncMode::Check {
        let names: Vec<SkillName> = updated.pins.skills.iter().map(|skill| skill.name.clone()).collect();
        transaction.announced = transaction.lock.clone();
        updated.sync = Some(transaction.finish(SyncScope::Skills(&names))?);
    }
    Ok(updated)
}

/// The pins that an update would move.
struct ProposedPins {
    /// With the bases' new pins, and the skills' old ones.
    lock: Lock,
    has_base_moved: bool,
    moved: BTreeMap<SkillName, Pin>,
    /// The entries that were edited by hand. Their pins have to move, and cannot be held back while others do.
    edited: Vec<SkillName>,
}

impl ProposedPins {
    /// Returns the lock with every new pin that the settings still fit, and tells `updated` what moves and what not.
    fn try_out(mut self, before: &Project, is_all: bool, updated: &mut Updated) -> Result<Lock> {
        let names: Vec<SkillName> = self.moved.keys().cloned().collect();
        let only = if is_all || self.has_base_moved { None } else { Some(&names[..]) };
        let earlier = as_locked(before, |_| true, true)?.0;
        let old_resolver = Resolver::lenient(&earlier)?;
        let old = resolve(&old_resolver, only);
        // Each pass holds back the skills that no longer fit, which may change how the others read.
        loop {
            let mut lock = self.lock.clone();
            self.moved.iter().for_each(|(name, pin)| lock.set(name.clone(), pin.clone()));
            let after = before.with_lock(lock.clone());
            let new_resolver = Resolver::new(&after)?;
            let new = resolve(&new_resolver, only);
            let held = self.held_back(misfits(&old, &new, &self.moved))?;
            if held.is_empty() {
                let is_concerned = |name: &SkillName| self.has_base_moved || self.moved.contains_key(name);
                updated.pins =
                    PinReport::compare((&old_resolver, &old), (&new_resolver, &new), is_concerned)?;
                new_resolver
                    .add_pins(&mut lock, new.skills.iter().filter(|resolved| resolved.files.is_inherited()));
                return Ok(lock);
            }
            self.moved.retain(|name, _| held.iter().all(|failure| failure.name != *name));
            updated.held.extend(held);
        }
    }

    /// Those of `misfits` that keep their old pins. One that cannot stops the update.
    fn held_back(&self, misfits: Vec<FailedSkill>) -> Result<Vec<FailedSkill>> {
        let (held, rest): (Vec<_>, Vec<_>) =
            misfits.into_iter().partition(|failure| self.moved.contains_key(&failure.name));
        if self.has_base_moved && !rest.is_empty() {
            let message = "the base's new version does not fit this repository, so nothing was changed";
            return Err(Error::caused_by(
                message,
                rest.into_iter().flat_map(|failure| failure.diagnostics).collect(),
            ));
        }
        match held.iter().find(|failure| self.edited.contains(&failure.name)) {
            Some(failure) => Err(Error::from(failure.clone()).hint("nothing was changed")),
            None => Ok(held),
        }
    }
}

/// Pins the bases anew in `lock`, and says whether any has moved.
fn move_base(project: &Project, lock: &mut Lock, is_asked: bool) -> Result<bool> {
    if project.settings.navyk.extends.is_none() {
        return if is_asked { Err(Error::usage("navyk.yaml has no `extends`")) } else { Ok(false) };
    }
    let old = lock.bases.clone();
    // A commit that is named by its id has nowhere to move.
    lock.bases.retain(|pin| matches!(pin.source.reference, GitRef::Commit(_)));
    lock.bases = Resolver::new(&project.with_lock(lock.clone()))?.base_pins();
    Ok(PinMove::of_bases(&old, &lock.bases).is_some())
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
fn misfits(old: &Resolution, new: &Resolution, moved: &BTreeMap<SkillName, Pin>) -> Vec<FailedSkill> {
    let is_newly_broken =
        |failure: &&FailedSkill| moved.contains_key(&failure.name) || old.failure(&failure.name).is_none();
    let mut misfits: Vec<FailedSkill> = new.failures.iter().filter(is_newly_broken).cloned().collect();
    for resolved in &new.skills {
        let (name, mut causes) = (&resolved.skill.name, vec![]);
        let known = old.get(name).map_or(&[][..], |old| &old.warnings);
        for found in &resolved.warnings {
            let is_about_default = [Rule::InvalidInput, Rule::UndeclaredInput].contains(&found.rule);
            if is_about_default && known.iter().all(|old| old.message != found.message) {
                let mut defaults = resolved.defaults.iter();
                let default = defaults
                    .find(|default| default.key.is(&found.location) || default.value.is(&found.location));
                let unset =
                    format!("navyk set {name} --unset {}", default.map_or("INPUT", |default| &default.name));
                let advice =
                    format!("that is the new version; run `{unset}`, update, then set a value that fits");
                causes.push(found.clone().help(advice));
            }
        }
        if !causes.is_empty() {
            misfits.push(FailedSkill::new(name.clone(), causes));
        }
    }
    misfits
}
