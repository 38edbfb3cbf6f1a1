//! What differs between two versions of a skill, as its agent reads it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::{PinMove, ProjectVersion};
use crate::common::{Diagnostic, DigestCache, RelPath, SkillName, diff, parallel};
use crate::config::Lock;
use crate::format::skill::capabilities;
use crate::format::template::{Tag, TagKind};
use crate::format::{Capabilities, Input, SKILL_MD, Skill};
use crate::resolve::ResolvedSkill;
use crate::sync::{ChangeKind, ComparableBytes, CopyFile, SkillCopy};

/// How a skill changes.
#[derive(Clone, Debug, Serialize)]
pub struct SkillUpdate {
    pub name: SkillName,
    pub action: ChangeKind,
    /// How its pin moves. A skill can also change through its base's settings alone.
    #[serde(flatten)]
    pub pin: Option<PinMove>,
    /// Whether it has a patch, and whether it had one.
    pub patched: bool,
    pub was_patched: bool,
    /// A line for each input that comes, changes or goes.
    pub inputs: Vec<String>,
    /// What it brings that it did not before.
    #[serde(rename = "powers")]
    pub capabilities: Capabilities,
    /// What it names and will not have.
    pub gaps: Vec<Diagnostic>,
    /// Its files that differ, with settings applied.
    pub files: Vec<FileChange>,
    /// How its body changes as it is written, where `files` does not show all of that: it has only the result of an expression.
    pub template: Option<String>,
}

/// How a file changes.
#[derive(Clone, Debug, Serialize)]
pub struct FileChange {
    /// From the skill's folder.
    pub path: RelPath,
    pub action: ChangeKind,
    /// Unified hunks. `None` for a binary or very large file, and empty if only its mode or line ends differ.
    pub diff: Option<String>,
}

impl FileChange {
    pub(in crate::ops) fn new(
        path: RelPath,
        old: Option<ComparableBytes>,
        new: Option<ComparableBytes>,
    ) -> Self {
        let action = action(old.as_ref(), new.as_ref());
        let [old, new] = [old, new].map(|version| version.unwrap_or(Some(vec![])));
        Self { path, action, diff: old.zip(new).and_then(|(old, new)| diff::unified(&old, &new)) }
    }
}

impl SkillUpdate {
    /// Whether it had no pin before.
    pub fn is_first_pin(&self) -> bool {
        self.action == ChangeKind::Added && self.pin.as_ref().is_some_and(|pin| pin.from.is_none())
    }

    /// Whether it lies elsewhere in its source.
    pub fn has_moved(&self) -> bool {
        self.pin.as_ref().is_some_and(|pin| pin.paths.is_some())
    }

    pub fn patch_note(&self) -> Option<&'static str> {
        match (self.was_patched, self.patched) {
            (true, true) => Some("it keeps its patch"),
            (false, true) => Some("it has a new patch"),
            (true, false) if self.action != ChangeKind::Removed => Some("it no longer has a patch"),
            _ => None,
        }
    }

    /// Whether there is more to it than a new commit with the same files.
    pub fn is_newer(&self) -> bool {
        !self.files.is_empty() || self.pin.as_ref().is_some_and(|pin| pin.content_changed)
    }
}

fn action<T>(old: Option<T>, new: Option<T>) -> ChangeKind {
    match (old, new) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ => ChangeKind::Updated,
    }
}

pub fn all(
    old: ProjectVersion,
    new: ProjectVersion,
    old_lock: &Lock,
    is_concerned: impl Fn(&SkillName) -> bool,
) -> Vec<SkillUpdate> {
    let names: BTreeSet<&SkillName> =
        old.1.skills.iter().chain(&new.1.skills).map(|resolved| &resolved.skill.name).collect();
    let names = names.into_iter().filter(|name| is_concerned(name) && new.1.failure(name).is_none());
    parallel::map(names.collect(), |name| one(name, old, new, old_lock)).into_iter().flatten().collect()
}

fn one(name: &SkillName, old: ProjectVersion, new: ProjectVersion, old_lock: &Lock) -> Option<SkillUpdate> {
    let old_pin = old_lock.get(name);
    // An import that was never locked has no earlier version.
    let before = old.1.get(name).filter(|resolved| resolved.pin().is_none() || old_pin.is_some());
    let after = new.1.get(name);
    let copy = |(resolver, resolution): ProjectVersion, resolved: Option<&Arc<ResolvedSkill>>| {
        SkillCopy::new(resolver, resolution, resolved?, &DigestCache::default()).ok()
    };
    let (old_copy, new_copy) = (copy(old, before), copy(new, after));
    let paths: BTreeSet<&RelPath> =
        old_copy.iter().chain(&new_copy).flat_map(|copy| &copy.files).map(|file| &file.entry.path).collect();
    let file = |path: &RelPath| {
        let [old, new] = [&old_copy, &new_copy].map(|copy| copy.as_ref().and_then(|copy| copy.file(path)));
        let differs = old.map(|file| &file.entry) != new.map(|file| &file.entry);
        differs.then(|| FileChange::new(path.clone(), old.map(CopyFile::bytes), new.map(CopyFile::bytes)))
    };
    let files: Vec<FileChange> = paths.into_iter().filter_map(file).collect();
    let pin = after.and_then(|resolved| PinMove::between(old_pin, resolved.pin()?));
    let capabilities = |resolved: Option<&Arc<ResolvedSkill>>, copy: &Option<SkillCopy>| {
        let entries: Vec<_> =
            copy.iter().flat_map(|copy| &copy.files).map(|file| file.entry.clone()).collect();
        resolved
            .map(|resolved| Capabilities::of(&resolved.skill, &entries, resolved.folder()))
            .unwrap_or_default()
    };
    let [old_inputs, new_inputs] =
        [before, after].map(|resolved| resolved.map_or(&[][..], |resolved| &resolved.skill.inputs));
    let changed_pin = after
        .and_then(|resolved| resolved.pin())
        .filter(|_| pin.as_ref().is_some_and(|pin| pin.content_changed));
    (pin.is_some() || !files.is_empty()).then(|| SkillUpdate {
        gaps: changed_pin.map(|pin| new.0.gaps_of(name, pin)).unwrap_or_default(),
        template: before.zip(after).and_then(|(old, new)| unshown(&old.skill, &new.skill, &files)),
        name: name.clone(),
        action: action(before.map(drop).or(old_pin.map(drop)), after.map(drop)),
        inputs: inputs(old_inputs, new_inputs),
        capabilities: Capabilities {
            hosts: new_hosts(&files, old_copy.as_ref()),
            ..capabilities(after, &new_copy).beyond(&capabilities(before, &old_copy))
        },
        patched: after.is_some_and(|resolved| !resolved.files.patches().is_empty()),
        was_patched: before.is_some_and(|resolved| !resolved.files.patches().is_empty()),
        pin,
        files,
    })
}

/// The hosts that the changed `files` name, and that no file of the `old` copy did.
fn new_hosts(files: &[FileChange], old: Option<&SkillCopy>) -> Vec<String> {
    let lines = files.iter().filter_map(|file| file.diff.as_deref()).flat_map(str::lines);
    let mut hosts: BTreeSet<String> =
        lines.filter(|line| line.starts_with('+')).flat_map(capabilities::hosts).collect();
    for file in old.iter().filter(|_| !hosts.is_empty()).flat_map(|copy| &copy.files).collect::<Vec<_>>() {
        for known in capabilities::hosts(&String::from_utf8_lossy(&file.bytes().unwrap_or_default())) {
            hosts.remove(&known);
        }
    }
    hosts.into_iter().collect()
}

/// The diff of the sources, if a changed line may be kept out of `files`.
fn unshown(old: &Skill, new: &Skill, files: &[FileChange]) -> Option<String> {
    // A copy has none of the keys that say when the skill is picked.
    let own_keys = |skill: &Skill| Some(skill.header.root.get("metadata")?.get("navyk")?.to_json());
    if own_keys(old) != own_keys(new) {
        return diff::unified(old.file.text.as_bytes(), new.file.text.as_bytes());
    }
    // A copy has every branch and every condition. Only an expression can be lost in its result.
    let may_hide = |tag: &Tag| matches!(&tag.kind, TagKind::Value(expression) if !expression.is_name());
    if !old.body.tags.iter().chain(&new.body.tags).any(may_hide) {
        return None;
    }
    let rendered =
        files.iter().filter(|file| *file.path == *SKILL_MD).filter_map(|file| file.diff.as_deref());
    let shown: BTreeSet<&str> = rendered.flat_map(str::lines).collect();
    let written = diff::unified(old.body().as_bytes(), new.body().as_bytes())?;
    written.lines().any(|line| line.starts_with(['+', '-']) && !shown.contains(line)).then_some(written)
}

fn inputs(old: &[Input], new: &[Input]) -> Vec<String> {
    let shape = |input: &Input| {
        input.signature()
            + &input.default.as_ref().map(|value| format!("; default {value}")).unwrap_or_default()
    };
    let mut lines = vec![];
    for input in new {
        let (name, is) = (&input.name, shape(input));
        match old.iter().find(|old| old.name == *name).map(shape) {
            None => lines.push(format!("new input `{name}` ({is})")),
            Some(was) if was != is => lines.push(format!("input `{name}` was ({was}), is ({is})")),
            Some(_) => {}
        }
    }
    let gone = old.iter().filter(|input| new.iter().all(|new| new.name != input.name));
    lines.extend(gone.map(|input| format!("input `{}` is gone", input.name)));
    lines
}
