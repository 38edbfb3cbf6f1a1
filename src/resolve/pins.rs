//! What ai.lock should say, given what was resolved.

use std::sync::Arc;

use super::{Resolution, ResolvedSkill, Resolver};
use crate::common::{Error, Result, Rule, SkillName};
use crate::config::{GitPath, Lock};

/// The refusal under `--locked`.
pub fn unlocked(what: &impl std::fmt::Display) -> Error {
    Error::breaking(Rule::StaleLock, format!("{what} is not in ai.lock, and `--locked` forbids adding it"))
        .hint("run `navyk sync`, and commit ai.lock")
}

impl Resolver<'_> {
    pub(crate) fn add_pins<'a>(
        &self,
        lock: &mut Lock,
        skills: impl IntoIterator<Item = &'a Arc<ResolvedSkill>>,
    ) {
        lock.bases = self.base_pins();
        for resolved in skills {
            resolved.pin().into_iter().for_each(|pin| lock.set(resolved.skill.name.clone(), pin.clone()));
        }
    }

    /// The lock with `resolution`'s imports pinned, and without the pins that nothing declares and that `may_go`.
    pub(crate) fn lock_for(
        &self,
        resolution: &Resolution,
        may_go: impl Fn(&SkillName) -> bool,
    ) -> Result<Lock> {
        let mut lock = self.project.settings.sound_lock()?.clone();
        self.add_pins(&mut lock, &resolution.skills);
        let imports = std::cell::LazyCell::new(|| {
            let mut imports = self.imports();
            imports.sort_by(|a, b| a.1.request.source.path.cmp(&b.1.request.source.path));
            imports
        });
        // What a base fixes needs no pin while it is disabled, and a renamed skill's old pin stays until it has a new one.
        let named: Vec<SkillName> = lock.skills.iter().map(|(name, _)| name.clone()).collect();
        let is_declared = |name: &SkillName, source: &GitPath| {
            let start = imports.partition_point(|(_, import)| import.request.source.path < source.path);
            let at_path =
                imports[start..].iter().take_while(|(_, import)| import.request.source.path == source.path);
            let mut same = at_path.filter(|(known, import)| {
                import.request.source == *source && (!import.is_fixed || self.shared.is_enabled(known))
            });
            same.any(|(known, _)| known == name || named.binary_search(known).is_err())
        };
        let is_resolved =
            |name: &str, pin: &_| resolution.get(name).is_some_and(|resolved| resolved.pin() == Some(pin));
        lock.skills.retain(|(name, pin)| {
            is_resolved(name, pin)
                || !may_go(name)
                || is_declared(name, &pin.source)
                || resolution.failure(name).is_some()
        });
        Ok(lock)
    }
}
