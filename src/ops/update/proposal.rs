//! Tries new pins out, and holds back those that the project's settings or patches no longer fit.

use std::collections::BTreeMap;

use super::{UpdateOptions, Updated, testing};
use crate::common::{Error, Result, Rule, SkillName};
use crate::config::{EntrySource, Lock, Pin};
use crate::ops::pins::patches::{self, MergedPatches};
use crate::ops::pins::{PinReport, as_locked, resolve};
use crate::ops::transaction::Transaction;
use crate::project::Project;
use crate::resolve::{FailedSkill, Resolution, Resolver};

/// The pins that an update would move.
pub struct Proposal<'a> {
    pub before: &'a Project,
    /// With the bases' new pins, and the skills' old ones.
    pub lock: Lock,
    has_base_moved: bool,
    pub moved: BTreeMap<SkillName, ProposedPin>,
    /// The entries that were edited. Their pins have to move, and cannot be held back while others do.
    pub edited: Vec<SkillName>,
    patches: MergedPatches,
}

pub struct ProposedPin {
    pub pin: Pin,
    /// The index of the project's entry, if that has to get the pin's path or tag.
    pub entry: Option<usize>,
}

impl<'a> Proposal<'a> {
    pub fn new(before: &'a Project, lock: Lock, has_base_moved: bool) -> Self {
        Self {
            before,
            lock,
            has_base_moved,
            moved: BTreeMap::new(),
            edited: vec![],
            patches: MergedPatches::new(),
        }
    }

    /// The project with every pin that is still proposed.
    fn after(&self) -> Project {
        let (mut settings, mut lock) = (self.before.settings.clone(), self.lock.clone());
        for (name, ProposedPin { pin, entry }) in &self.moved {
            lock.set(name.clone(), pin.clone());
            if let Some(entry) = entry.map(|at| &mut settings.ai.entries[at]) {
                entry.source = EntrySource::Git(pin.source.clone());
                settings.navyk.rename.push((name.clone(), pin.source.clone(), entry.location.clone()));
            }
        }
        settings.lock = Ok(lock);
        self.before.with_settings(settings)
    }

    /// Keeps every new pin that fits, and tells `updated` what moves and what not.
    pub fn try_out(mut self, options: &UpdateOptions, updated: &mut Updated) -> Result<Self> {
        if !self.has_base_moved && self.moved.is_empty() {
            return Ok(self);
        }
        let names: Vec<SkillName> = self.moved.keys().cloned().collect();
        let only = if options.is_all() || self.has_base_moved { None } else { Some(&names[..]) };
        let earlier = as_locked(self.before, |_| true, true)?.0;
        let old_resolver = Resolver::lenient(&earlier)?;
        let old = resolve(&old_resolver, only);
        // Each pass holds back the skills that no longer fit, which may change how the others read.
        loop {
            let mut after = self.after();
            let is_concerned = |name: &SkillName| self.has_base_moved || self.moved.contains_key(name);
            let (merged, mut unfit) = patches::merge_all(&old_resolver, &mut after, is_concerned)?;
            let new_resolver = Resolver::new(&after)?;
            let new = resolve(&new_resolver, only);
            if unfit.is_empty() {
                unfit = self.misfits(&old, &new);
            }
            let mut held = self.held_back(unfit)?;
            if held.is_empty() {
                updated.pins =
                    PinReport::compare((&old_resolver, &old), (&new_resolver, &new), is_concerned)?;
                held = self.held_back(testing::check(&earlier, &after, options.test.as_ref(), updated)?)?;
            }
            if held.is_empty() {
                self.lock.clone_from(after.settings.sound_lock()?);
                new_resolver.add_pins(
                    &mut self.lock,
                    new.skills.iter().filter(|resolved| resolved.files.is_inherited()),
                );
                return Ok(Self { patches: merged, ..self });
            }
            self.moved.retain(|name, _| held.iter().all(|failure| failure.name != *name));
            updated.held.extend(held);
        }
    }

    pub fn write_into(self, transaction: &mut Transaction) -> Result<()> {
        for (name, ProposedPin { pin, entry }) in &self.moved {
            let old = entry.map(|at| (at, &self.before.settings.ai.entries[at].source));
            if let Some((at, EntrySource::Git(old))) = old {
                transaction.retarget(at, name, old, &pin.source)?;
            }
        }
        for (name, patch) in self.patches {
            transaction.set_patch(&name, patch)?;
        }
        transaction.lock = self.lock;
        Ok(())
    }

    /// The skills that the update would break, or whose saved defaults it would leave without a fitting input.
    fn misfits(&self, old: &Resolution, new: &Resolution) -> Vec<FailedSkill> {
        let is_newly_broken = |failure: &&FailedSkill| {
            self.moved.contains_key(&failure.name) || old.failure(&failure.name).is_none()
        };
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
                    let unset = format!(
                        "navyk set {name} --unset {}",
                        default.map_or("INPUT", |default| &default.name)
                    );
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
