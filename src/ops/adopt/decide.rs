//! Decides what each skill becomes.

use super::claims::Claim;
use super::edits;
use super::installed::{InstalledCopy, InstalledSkill};
use crate::common::{DigestCache, Error, FileWrite, RelPath, Result, SkillName, fold, limits};
use crate::config::{EntrySource, Pin, RECORD};
use crate::resolve::{Reach, Resolution, Resolver, SkillSummary};
use crate::source::FileContent;
use crate::source::git::Download;
use crate::sync::SkillCopy;

/// What navyk needs to write a skill's copies itself.
pub enum Adoption {
    Import {
        pin: Box<Pin>,
        patch: Option<String>,
    },
    /// A skill in the skills folder. The text says why, if it has another source.
    Local(Option<String>),
    /// An entry for the project's folder that agents were linked to.
    Linked(RelPath),
    /// Nothing: the project has this very skill, perhaps from an `adopt` that was cut short.
    Declared,
}

pub struct Decider<'a> {
    pub resolver: &'a Resolver<'a>,
    pub declared: Vec<SkillSummary>,
    /// The skills that `sync` copies.
    pub synced: Resolution,
}

impl Decider<'_> {
    pub fn rival(&self, name: &SkillName) -> Option<&SkillSummary> {
        let folded = fold(name);
        self.declared.iter().find(|summary| summary.folded == folded)
    }

    /// `upstream` is the outcome of fetching the skill, if it has a claim with a source that may be asked.
    pub fn decide(
        &self,
        name: &SkillName,
        skill: &InstalledSkill,
        claim: Option<&Claim>,
        upstream: Option<Result<Download>>,
    ) -> Result<Adoption> {
        skill.obstacle.clone().map_or(Ok(()), Err)?;
        if let Some(rival) = self.rival(name) {
            return self.same_as_declared(name, skill, &rival.name, &rival.described);
        } else if let Some(unpinned) = self.synced.get(name) {
            // An import of a whole repository has no name until it is fetched.
            return self.same_as_declared(name, skill, name, &unpinned.files.to_string());
        } else if let Some(source) = &skill.linked_source {
            if skill.copies.iter().any(|copy| copy.is_ignored) {
                return Err(Error::content(format!("git ignores {source}, which it is a link to"))
                    .hint("commit that, or remove the link"));
            }
            return require_twins(&skill.copies).map(|()| Adoption::Linked(source.clone()));
        }
        if let Some(source) = claim.map(|claim| claim.source.clone()).transpose()?.flatten() {
            self.resolver.check_allowed(&source.repo)?;
        }
        if let (Some(claim @ Claim { is_ignored: true, .. }), Some(Ok(_))) = (claim, &upstream)
            && skill.copies.iter().all(|copy| copy.is_ignored)
        {
            self.require_ignored(
                &claim.file,
                skill,
                std::slice::from_ref(&self.resolver.project.layout().ai),
            )?;
        }
        let reason = match (upstream, claim) {
            (Some(Ok(download)), _) => match self.import(name, skill, download)? {
                Ok(import) => return Ok(import),
                Err(why) => Some(why),
            },
            (Some(Err(error)), _) if skill.copies.is_empty() => return Err(error),
            (Some(Err(error)), _) => {
                Some([&[error.message][..], &error.details].concat().join(": ").replace(":: ", ": "))
            }
            (None, Some(claim)) => Some(format!("{} names no git repository for it", claim.file)),
            (None, None) => None,
        };
        let Some(first) = skill.copies.first() else {
            let message =
                format!("it is not installed, and {}", reason.as_deref().unwrap_or("its links lead nowhere"));
            return Err(Error::content(message).hint("install it again, or remove what is left of it"));
        };
        require_twins(&skill.copies)?;
        let folder = self.resolver.project.layout().skills.unchecked_child(name);
        if self.resolver.project.disk.root.resolve(&folder)?.exists() {
            return Err(Error::content(format!("{folder} is in the way")).hint("move it away"));
        }
        let files: Vec<RelPath> =
            first.shared_files().map(|(path, _)| folder.unchecked_child(path)).collect();
        self.require_same_audience(skill, &files).map(|()| Adoption::Local(reason))
    }

    /// The inner error says why it cannot be an import.
    fn import(
        &self,
        name: &SkillName,
        skill: &InstalledSkill,
        download: Download,
    ) -> Result<Result<Adoption, String>> {
        let (project, Download { pin, snapshot, .. }) = (self.resolver.project, download);
        let is_same = |source: &EntrySource| matches!(source, EntrySource::Git(other) if other.is_same_place(&pin.source));
        if project.settings.ai.entries.iter().any(|entry| is_same(&entry.source)) {
            return Ok(Err(format!("{} is imported under another name", pin.source)));
        }
        let patch = match edits::changes(project, &skill.copies, &snapshot)? {
            Ok(changes) => changes.to_patch(&snapshot)?,
            Err(why) => return Ok(Err(why)),
        };
        let old = FileWrite::read(&project.disk.root, project.layout().patch(name))?;
        if old
            .before
            .is_some_and(|old| !edits::is_same(&old, patch.as_deref().unwrap_or_default().as_bytes()))
        {
            return Err(Error::content(format!("{} is in the way", old.path)).hint("move it away"));
        } else if patch.as_ref().is_some_and(|patch| patch.len() > limits::FILE) {
            return Ok(Err(format!("its patch would be {}", limits::over(limits::FILE))));
        } else if patch.is_some() {
            self.require_same_audience(skill, &[old.path])?;
        }
        Ok(Ok(Adoption::Import { pin: Box::new(pin), patch }))
    }

    /// Text that git ignores must not reach a file that is committed, and clones must not lose what they have.
    fn require_same_audience(&self, skill: &InstalledSkill, new_files: &[RelPath]) -> Result<()> {
        let disk = &self.resolver.project.disk;
        let is_shared = |copy: &InstalledCopy| {
            skill.copies.iter().any(|other| !other.is_ignored && are_twins(copy, other))
        };
        let Some(private) = skill.copies.iter().find(|copy| !is_shared(copy)) else {
            let Some((file, _)) =
                new_files.iter().zip(disk.ignored(new_files)?).find(|(_, is_ignored)| *is_ignored)
            else {
                return Ok(());
            };
            return Err(Error::content(format!("git would ignore {file}, so clones would lose it")).hint(
                "change the rule that ignores it; if it is private, take its original out of git instead",
            ));
        };
        self.require_ignored(&private.shown, skill, new_files)
    }

    /// Refuses to bring what `private` says into `new_files` and the copies, unless git ignores all of those too.
    fn require_ignored(&self, private: &str, skill: &InstalledSkill, new_files: &[RelPath]) -> Result<()> {
        let disk = &self.resolver.project.disk;
        let folders = skill.folders.iter().cloned().chain(self.resolver.agent_folders());
        let records = folders
            .filter_map(|label| Some(disk.root.relative(&disk.agent_folder(&label).ok()?)?.join(RECORD)));
        let files: Vec<RelPath> = new_files.iter().cloned().chain(records).collect();
        let Some((file, _)) = files.iter().zip(disk.ignored(&files)?).find(|(_, is_ignored)| !is_ignored)
        else {
            return Ok(());
        };
        let place = if file.file_name() == RECORD { file.parent() } else { file.clone() };
        Err(Error::content(format!("git ignores {private}, and would commit its text in {place}"))
            .hint("to share it, change the rule that ignores it")
            .hint("to keep it your own, leave it where it is"))
    }

    /// The copies hold nothing that the project's skill of this name lacks.
    fn same_as_declared(
        &self,
        name: &SkillName,
        skill: &InstalledSkill,
        declared_name: &SkillName,
        described: &str,
    ) -> Result<Adoption> {
        let differs = |copy: &InstalledCopy| namesakes(&copy.shown, described);
        let Some(first) = skill.copies.first() else { return Ok(Adoption::Declared) };
        if declared_name != name || skill.linked_source.is_some() {
            return Err(differs(first));
        }
        let resolved = self.resolver.one(name, Reach::Declared)?;
        let mut versions =
            resolved.files.list(resolved.skill.form, &self.resolver.project.disk, &DigestCache::default())?;
        let unpatched =
            if resolved.files.patches().is_empty() { None } else { Some(self.resolver.unpatched(name)?) };
        for snapshot in resolved.files.snapshot().into_iter().chain(&unpatched) {
            let files = snapshot.files().iter();
            versions.extend(files.map(|entry| (entry.clone(), FileContent::cached(snapshot, entry))));
        }
        // The copies may be just what `sync` writes, as they are when only their record has been lost.
        let synced = SkillCopy::new(self.resolver, &self.synced, &resolved, &DigestCache::default());
        versions
            .extend(synced.into_iter().flat_map(|copy| copy.files).map(|file| (file.entry, file.content)));
        let is_known = |path: &RelPath, bytes: &[u8]| {
            let mut known = versions.iter().filter(|(entry, _)| entry.path == *path);
            known.any(|(_, content)| {
                content.read(limits::FOLDER_BYTES).is_ok_and(|known| edits::is_unedited(path, bytes, &known))
            })
        };
        match skill
            .copies
            .iter()
            .find(|copy| !copy.shared_files().all(|(path, file)| is_known(path, &file.bytes)))
        {
            Some(copy) => Err(differs(copy)),
            None => Ok(Adoption::Declared),
        }
    }
}

fn namesakes(one: &str, other: &str) -> Error {
    Error::content(format!("{one} and {other} are two different skills of one name"))
        .hint("make them agree, or give one another name")
}

fn are_twins(one: &InstalledCopy, other: &InstalledCopy) -> bool {
    one.shared_files().count() == other.shared_files().count()
        && one
            .shared_files()
            .zip(other.shared_files())
            .all(|(a, b)| a.0 == b.0 && edits::is_same(&a.1.bytes, &b.1.bytes))
}

fn require_twins(copies: &[InstalledCopy]) -> Result<()> {
    match copies.windows(2).find(|pair| !are_twins(&pair[0], &pair[1])) {
        Some([one, other]) => Err(namesakes(&one.shown, &other.shown)),
        _ => Ok(()),
    }
}
