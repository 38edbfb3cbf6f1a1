//! `patch`: keeps a repository's own changes to an import, so that they outlive updates.

pub(super) mod after_merge;
mod copy_edits;
mod metadata;
pub mod unrender;

use serde::Serialize;

use super::pins::FileChange;
use super::sync_report::SyncReport;
use super::transaction::{self, SyncScope, Transaction};
use crate::cache::Snapshot;
use crate::common::{Error, RelPath, Result, SkillName, escape};
use crate::format::{SKILL_MD, skill::carried::carried_from};
use crate::project::Project;
use crate::resolve::{Reach, Resolver};
use crate::runner::editor;
use crate::source::Origin;
use crate::source::patch::{self, FileChanges, PatchedFile};
use crate::sync::SyncMode;

/// Where a change to a patch comes from.
#[derive(Clone, Debug)]
pub enum PatchAction {
    /// The edits in the synced copies.
    Keep,
    /// The user's editor, on this file of the skill.
    Edit(RelPath),
    Drop,
}

/// The outcome of [`patch`].
#[derive(Clone, Debug, Serialize)]
pub struct Patched {
    pub name: SkillName,
    /// The patch's file, unless the skill has none now.
    pub patch: Option<RelPath>,
    /// Whether that file was written or removed.
    pub changed: bool,
    /// How this command has changed the skill's source.
    pub files: Vec<FileChange>,
    /// The text of a dropped patch that did not fit, so that `files` cannot show it.
    pub dropped: Option<String>,
    pub sync: SyncReport,
}

/// An import, as the project's patch has it.
struct PatchedSkill {
    name: SkillName,
    upstream: Snapshot,
    changes: FileChanges,
}

impl PatchedSkill {
    fn open(project: &Project, name: &str) -> Result<Self> {
        let resolver = Resolver::new(project)?;
        let name = match project.settings.patches.keys().find(|patched| ***patched == *name) {
            // The patch may have broken the skill, and this is how it is mended.
            Some(patched) => patched.clone(),
            None => {
                let resolved = resolver.one(name, Reach::Catalog)?;
                let hint = match (resolved.origin(), resolved.files.local()) {
                    (Origin::Import, _) => None,
                    (_, Some(_)) => Some(format!("edit {} itself", resolved.files)),
                    _ => Some(
                        "add to it with `navyk set --instructions`, or write a local skill of that name"
                            .to_owned(),
                    ),
                };
                if let Some(hint) = hint {
                    let message =
                        format!("`{name}` is a {} skill, and only imports are patched", resolved.origin());
                    return Err(Error::usage(message).hint(hint));
                }
                resolved.skill.name.clone()
            }
        };
        let upstream = resolver.unpatched(&name)?;
        Ok(Self { changes: resolver.own_changes(&name, &upstream)?, upstream, name })
    }

    /// The source of the copy's `file`. They differ for a skill of one file.
    fn source_of(&self, file: &RelPath) -> RelPath {
        let only = self.upstream.files().iter().find(|entry| carried_from(&entry.path).is_none());
        match only {
            Some(only) if **file == *SKILL_MD && self.upstream.file(SKILL_MD).is_none() => only.path.clone(),
            _ => file.clone(),
        }
    }

    fn file(&self, path: &RelPath) -> Result<Option<PatchedFile>> {
        self.changes.file(&self.upstream, path)
    }
}

/// Changes the project's patch for the import `name`, and syncs.
pub fn patch(project: &Project, name: &str, action: &PatchAction, mode: SyncMode) -> Result<Patched> {
    match action {
        PatchAction::Drop => drop_patch(project, name, mode),
        PatchAction::Keep => {
            // Whatever differs in the copies goes into the patch, so they can be written over.
            let transaction = Transaction::begin(project, SyncMode::Force)?;
            let skill = PatchedSkill::open(&transaction.project, name)?;
            let edits = copy_edits::read(&transaction.project, &skill.name)?;
            let changes = copy_edits::to_source(&transaction.project, &skill, edits)?;
            save(transaction, skill, changes)
        }
        PatchAction::Edit(file) => edit(project, name, file, mode),
    }
}

fn edit(project: &Project, name: &str, file: &RelPath, mode: SyncMode) -> Result<Patched> {
    let readable = transaction::readable(project, mode)?;
    let skill = PatchedSkill::open(&readable, name)?;
    if mode != SyncMode::Force
        && copy_edits::read(&readable, &skill.name).is_ok_and(|edits| edits.has_edited_file())
    {
        let name = escape::shell_word(&skill.name);
        return Err(Error::content(format!("a copy of `{}` has edits that its patch lacks", skill.name))
            .hint(format!("keep them with `navyk patch {name}`, or discard them with `--force`")));
    }
    let path = skill.source_of(file);
    let before = skill.file(&path)?;
    // A file that the patch deletes is brought back by this.
    let start = before.clone().map_or_else(|| patch::read(&skill.upstream, &path), |file| Ok(Some(file)))?;
    project.fetcher.close();
    // The project is not locked while the user types.
    let draft = editor::edit(path.file_name(), start.as_ref().map_or("", |file| &file.text))?;
    let finish = || {
        let text = patch::as_text(&draft.bytes)
            .ok_or_else(|| Error::content("the edited file is not UTF-8 text"))?;
        let transaction = Transaction::begin(project, mode)?;
        let skill = PatchedSkill::open(&transaction.project, name)?;
        if skill.file(&path)? != before {
            return Err(Error::content(format!("`{name}` has changed while you edited it")));
        }
        let executable = start.as_ref().is_some_and(|file| file.executable);
        let is_emptied = text.is_empty() && start.as_ref().is_none_or(|file| !file.text.is_empty());
        let file = (!is_emptied).then_some(PatchedFile { text, executable });
        save(transaction, skill, FileChanges([(path.clone(), file)].into()))
    };
    finish().map_err(|error| error.hint(format!("your text is kept in {}", draft.keep().display())))
}

/// Adds `more` to the skill's patch.
fn save(mut transaction: Transaction, mut skill: PatchedSkill, more: FileChanges) -> Result<Patched> {
    let mut files = vec![];
    for (path, new) in more.0 {
        let old = skill.file(&path)?;
        if old != new {
            let [old, new] =
                [&old, &new].map(|file| file.as_ref().map(|file| Some(file.text.clone().into_bytes())));
            files.push(FileChange::new(path.clone(), old, new));
        }
        skill.changes.0.insert(path, new);
    }
    let has_patch = match files.is_empty() {
        true => transaction.project.settings.patches.contains_key(&skill.name),
        false => transaction.set_patch(&skill.name, skill.changes.to_patch(&skill.upstream)?)?,
    };
    let patch = has_patch.then(|| transaction.project.layout().patch(&skill.name));
    let sync = transaction.finish(SyncScope::Skills(std::slice::from_ref(&skill.name)))?;
    Ok(Patched { name: skill.name, patch, changed: !files.is_empty(), files, dropped: None, sync })
}

fn drop_patch(project: &Project, name: &str, mode: SyncMode) -> Result<Patched> {
    let mut transaction = Transaction::begin(project, mode)?;
    let Some(name) = transaction.project.settings.patches.keys().find(|patched| ***patched == *name).cloned()
    else {
        let has_base = transaction.project.settings.navyk.extends.is_some();
        let hint = has_base.then(|| "a base's patch is dropped there".to_owned());
        return Err(Error::usage(format!("this project has no patch for `{name}`")).hints(hint));
    };
    // What goes is shown, since the patch may never have been committed.
    let mut files = vec![];
    if let Ok(skill) = PatchedSkill::open(&transaction.project, &name) {
        for (path, old) in skill.changes.0 {
            let [old, new] = [old, patch::read(&skill.upstream, &path)?]
                .map(|file| file.map(|file| Some(file.text.into_bytes())));
            files.push(FileChange::new(path, old, new));
        }
    }
    transaction.set_patch(&name, None)?;
    let dropped = transaction.project.settings.patches.get(&name).filter(|_| files.is_empty());
    let dropped = dropped.and_then(|patch| Some(patch.as_ref().ok()?.text.clone()));
    let sync = transaction.finish(SyncScope::Skills(std::slice::from_ref(&name)))?;
    Ok(Patched { name, patch: None, changed: true, files, dropped, sync })
}
