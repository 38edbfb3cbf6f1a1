//! No pin is made or moved unseen. Whichever command does it reports what `add` or `update` would.

mod compare;
pub(super) mod patches;

pub use compare::{FileChange, SkillUpdate};

use std::sync::Arc;

use serde::Serialize;

use super::transaction::Transaction;
use crate::common::{Diagnostic, RelPath, Result, Rule, SkillName, diff};
use crate::config::{EntrySource, Lock, Pin};
use crate::format::{Commit, GitRef};
use crate::project::Project;
use crate::resolve::{Reach, Resolution, ResolvedSkill, Resolver, SkillQuery};
use crate::source::VerifyScope;
use crate::sync::SyncMode;

/// A pin that is made or moves.
#[derive(Clone, Debug, Serialize)]
pub struct PinMove {
    pub repo: String,
    /// The commit that was locked, if any.
    pub from: Option<Commit>,
    /// The commit that the source has now.
    pub to: Commit,
    /// The tag that pointed at `from` and now points at `to`.
    pub moved_tag: Option<String>,
    /// The old ref and the new one, if they differ.
    pub refs: Option<[String; 2]>,
    /// The same for its path in the source.
    pub paths: Option<[RelPath; 2]>,
    /// Whether the files differ.
    pub content_changed: bool,
}

impl PinMove {
    fn between(old: Option<&Pin>, new: &Pin) -> Option<Self> {
        let has_ref_moved = old.is_some_and(|old| old.source == new.source && old.commit != new.commit);
        (old != Some(new)).then(|| Self {
            repo: new.source.repo.to_string(),
            from: old.map(|old| old.commit.clone()),
            to: new.commit.clone(),
            moved_tag: match &new.source.reference {
                GitRef::Tag(tag) if has_ref_moved => Some(tag.clone()),
                _ => None,
            },
            refs: old
                .map(|old| [old, new].map(|pin| pin.source.reference.to_string()))
                .filter(|[old, new]| old != new),
            paths: old
                .map(|old| [old, new].map(|pin| pin.source.path.clone()))
                .filter(|[old, new]| old != new),
            content_changed: old.is_none_or(|old| old.digest != new.digest || old.outside != new.outside),
        })
    }

    /// How the nearest base that moves does so. Its content has changed if that of any base has.
    pub(super) fn of_bases(old: &[Pin], new: &[Pin]) -> Option<Self> {
        let moves = new.iter().enumerate().filter_map(|(at, new)| Self::between(old.get(at), new));
        moves.reduce(|nearest, farther| Self {
            content_changed: nearest.content_changed || farther.content_changed,
            ..nearest
        })
    }
}

/// The pins that a command makes or moves, and what agents read differently for it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PinReport {
    /// How the base moves.
    pub base: Option<PinMove>,
    /// How the bases' own navyk.yaml files change: what they allow, select and lint.
    pub base_settings: Option<String>,
    /// The skills that move, or that read differently now.
    pub skills: Vec<SkillUpdate>,
}

/// A version of the project, and its skills.
pub(super) type ProjectVersion<'a> = (&'a Resolver<'a>, &'a Resolution);

impl PinReport {
    pub fn is_empty(&self) -> bool {
        self.base.is_none() && self.skills.is_empty()
    }

    /// What differs in the skills that `is_concerned` names, and in the bases' settings.
    pub(super) fn compare(
        old: ProjectVersion,
        new: ProjectVersion,
        is_concerned: impl Fn(&SkillName) -> bool,
    ) -> Result<Self> {
        let old_lock = old.0.project.settings.sound_lock()?;
        let settings = diff::unified(old.0.base_settings().as_bytes(), new.0.base_settings().as_bytes());
        Ok(Self {
            base: PinMove::of_bases(&old_lock.bases, &new.0.base_pins()),
            base_settings: settings.filter(|diff| !diff.is_empty()),
            skills: compare::all(old, new, old_lock, is_concerned),
        })
    }

    /// What the lock of `after` brings that the lock of `before` did not have, apart from the pins in `announced`,
    /// which the command reports itself.
    pub(super) fn between(before: &Project, after: &Project, announced: &Lock) -> Result<Self> {
        let (old_lock, new_lock) = (before.settings.sound_lock()?, after.settings.sound_lock()?);
        let is_unseen = |name: &SkillName, pin: &Pin| {
            // A skill that is only renamed keeps its pin.
            announced.get(name) != Some(pin)
                && old_lock.get(name) != Some(pin)
                && (old_lock.get(name).is_some()
                    || old_lock.find(None, &pin.source).is_none_or(|old| old.1 != pin))
        };
        let unseen = new_lock.skills.iter().filter(|(name, pin)| is_unseen(name, pin));
        let names: Vec<SkillName> = unseen.map(|(name, _)| name.clone()).collect();
        let is_base_unseen = ![&old_lock.bases[..], &announced.bases, &[]].contains(&&new_lock.bases[..]);
        if names.is_empty() && !is_base_unseen {
            return Ok(Self::default());
        }
        // A base that moves can change any skill, through its settings.
        let has_base_moved = is_base_unseen && !old_lock.bases.is_empty();
        let only = if has_base_moved { None } else { Some(&names[..]) };
        let earlier = as_locked(before, |_| true, true)?.0;
        let (old_resolver, new_resolver) = (Resolver::lenient(&earlier)?, Resolver::new(after)?);
        let (old, new) = (resolve(&old_resolver, only), resolve(&new_resolver, only));
        let mut report = Self::compare((&old_resolver, &old), (&new_resolver, &new), |_| true)?;
        report.base.take_if(|_| !is_base_unseen);
        // Of a skill that is new here, `add` would say what it brings and not print its files.
        for skill in report.skills.iter_mut().filter(|skill| skill.is_first_pin()) {
            skill.files.clear();
        }
        Ok(report)
    }
}

/// The declared skills, or only those of `names`.
pub(super) fn resolve(resolver: &Resolver, names: Option<&[SkillName]>) -> Resolution {
    let query = SkillQuery::all(Reach::Declared, VerifyScope::AllFiles);
    resolver.resolve(SkillQuery { among: names, ..query })
}

/// The project as its lock has it, before the `repo`, `path` or `ref` was edited of each entry that `is_held`, and of
/// `extends` if `holds_base`. With it comes a warning for each such edit.
pub(super) fn as_locked(
    project: &Project,
    is_held: impl Fn(&SkillName) -> bool,
    holds_base: bool,
) -> Result<(Project, Vec<Diagnostic>)> {
    let (lock, entries) = (project.settings.sound_lock()?, &project.settings.ai.entries);
    let (mut files, mut warnings) = (project.settings.clone(), vec![]);
    let is_declared = |pin: &Pin| {
        entries.iter().any(|entry| matches!(&entry.source, EntrySource::Git(git) if *git == pin.source))
    };
    for (entry, name) in files.ai.entries.iter_mut().zip(Resolver::without_bases(project).entry_names()) {
        let EntrySource::Git(source) = &mut entry.source else { continue };
        // A repository's root skill has no name until it is pinned.
        let in_place = || lock.skills.iter().find(|(_, pin)| pin.source.is_same_place(source));
        let Some(name) = name.or_else(|| in_place().map(|(name, _)| name.clone())) else { continue };
        let Some(pin) = lock.get(&name).filter(|pin| pin.source != *source) else { continue };
        if is_held(&name) && !is_declared(pin) {
            let found = entry
                .location
                .report(Rule::StaleLock, format!("`{name}` was edited here, and stays as it is locked"));
            warnings.push(found.help(format!("`navyk update {name}` moves it, and shows what changes")));
            source.clone_from(&pin.source);
            files.navyk.rename.push((name, pin.source.clone(), entry.location.clone()));
        }
    }
    if let (Some((source, place)), Some(pin)) = (&mut files.navyk.extends, lock.bases.first())
        && holds_base
        && *source != pin.source
    {
        let found = place.report(Rule::StaleLock, "the base was edited here, and stays as it is locked");
        warnings.push(found.help("`navyk update --base` moves it, and shows what changes"));
        source.clone_from(&pin.source);
    }
    let mut held = project.with_settings(files);
    held.holds_inherited_pins = holds_base && project.settings.navyk.extends_path.is_some();
    Ok((held, warnings))
}

/// Pins those of `skills` that are not locked as they were resolved. Other pins stay as they are. `None` if another
/// process or a merge has pinned them otherwise meanwhile, so that they have to be resolved again.
pub(super) fn record<'a>(
    resolver: &Resolver,
    skills: impl Iterator<Item = &'a Arc<ResolvedSkill>>,
) -> Result<Option<PinReport>> {
    let imports: Vec<_> = skills.filter(|resolved| resolved.pin().is_some() && !resolved.is_users).collect();
    if imports.is_empty() && resolver.base_pins().is_empty() {
        return Ok(Some(PinReport::default()));
    }
    let before = resolver.project.settings.sound_lock()?;
    let is_locked = |resolved: &&Arc<ResolvedSkill>| before.get(&resolved.skill.name) == resolved.pin();
    if imports.iter().all(is_locked) && before.bases == resolver.base_pins() {
        return Ok(Some(PinReport::default()));
    }
    let mut transaction = Transaction::begin(resolver.project, SyncMode::Write)?;
    let now = &transaction.lock;
    let is_untouched =
        |resolved: &&Arc<ResolvedSkill>| now.get(&resolved.skill.name) == before.get(&resolved.skill.name);
    if now.bases != before.bases || !imports.iter().all(is_untouched) {
        return transaction.save().map(|_| None);
    }
    resolver.add_pins(&mut transaction.lock, imports);
    let report = PinReport::between(&transaction.project, &transaction.preview(), &Lock::default())?;
    transaction.save().map(|_| Some(report))
}
