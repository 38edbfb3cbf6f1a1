//! What one entry of ai.yaml contributes, and under which name. Nothing is fetched for this.

use std::sync::Arc;

use super::Resolver;
use super::bases::{BaseRepository, BaseVersion};
use super::candidates::{CandidateKind, ProvidedSkill};
use crate::common::{Location, RelPath, Result, Rule, SkillName};
use crate::config::{AiEntry, EntrySource, GitPath, Pin, SettingsFiles};
use crate::format::SkillForm;
use crate::source::git::{self, GitSource};
use crate::source::{FetchRequest, bundled};

/// A git source that the project or a base declares.
#[derive(Clone, Debug)]
pub struct Import {
    pub request: FetchRequest,
    /// Whether it comes through a base.
    pub is_inherited: bool,
    /// Whether it is that base's own skill, and not one that the base imports.
    pub is_bases_own: bool,
    /// Whether the base fixes its commit, so that it moves only when the base does.
    pub is_fixed: bool,
    /// Whether the project's lock has it.
    pub is_locked: bool,
    pub location: Location,
}

fn named_after(path: &RelPath) -> Option<SkillName> {
    SkillName::new(SkillForm::of(path).0).ok()
}

impl Resolver<'_> {
    /// `entry` stands in `settings`, which are the project's or those of `base`. A repository's root skill has no name
    /// until it is pinned.
    pub(super) fn read_entry(
        &self,
        entry: &AiEntry,
        settings: &SettingsFiles,
        base: Option<&BaseRepository>,
    ) -> (Option<SkillName>, CandidateKind) {
        match (&entry.source, base) {
            (EntrySource::Name(name), _) => (Some(name.clone()), CandidateKind::Settings),
            (EntrySource::Broken(name), _) => (name.clone(), CandidateKind::Broken(vec![])),
            (
                EntrySource::Path(path),
                Some(base @ BaseRepository { version: BaseVersion::Pinned(pin), .. }),
            ) => {
                let source = GitPath { path: path.clone(), ..pin.source.clone() };
                let name = named_after(path).or_else(|| self.pinned_name(&source));
                (name, self.bases_own(base, pin, path, &entry.location))
            }
            (EntrySource::Path(path), base) => {
                let disk = match base {
                    Some(BaseRepository { version: BaseVersion::Beside(base), .. }) => &base.disk,
                    _ => &self.project.disk,
                };
                match disk.skill_at(path) {
                    Ok(located) => (Some(located.name.clone()), CandidateKind::of(disk.clone(), located)),
                    Err(error) => {
                        (named_after(path), CandidateKind::Broken(vec![entry.location.blame(error)]))
                    }
                }
            }
            (EntrySource::Git(written), _) => self.read_git_entry(written, &entry.location, settings, base),
        }
    }

    fn read_git_entry(
        &self,
        written: &GitPath,
        location: &Location,
        settings: &SettingsFiles,
        base: Option<&BaseRepository>,
    ) -> (Option<SkillName>, CandidateKind) {
        let mut renames = settings.navyk.rename.iter().filter(|(_, source, _)| source.is_same_place(written));
        let renamed = renames.next().map(|(name, ..)| name.clone());
        if let Some(first) = &renamed
            && let Some((second, _, place)) = renames.find(|(other, ..)| other != first)
        {
            let message = format!("{written} is renamed twice, to `{first}` and to `{second}`");
            let found = place.report(Rule::DuplicateEntry, message).help("remove one of the two");
            return (renamed, CandidateKind::Broken(vec![found]));
        }
        let name = renamed.or_else(|| named_after(&written.path));
        let pinned = match &settings.lock {
            Ok(lock) => lock.find(name.as_ref(), written),
            Err(problems) => {
                return (name.or_else(|| self.pinned_name(written)), CandidateKind::Broken(problems.clone()));
            }
        };
        let name = name.or_else(|| Some(pinned.as_ref()?.0.clone())).or_else(|| self.pinned_name(written));
        if let (None, Some(bundled)) = (&pinned, bundled::edition_of(written))
            && let Some(located) = bundled.path()
        {
            return (name, CandidateKind::of(Arc::new(bundled), located));
        }
        let import = || {
            let source = self.rebased(written, base)?;
            self.check_allowed(&source.repo)?;
            let fixed = base.and(pinned).map(|(_, pin)| FetchRequest::new(source.clone(), Some(pin)));
            self.import(name.as_ref(), source, fixed, base, location)
        };
        let kind = import().unwrap_or_else(|error| CandidateKind::Broken(location.explain(error)));
        (name, kind)
    }

    fn pinned_name(&self, source: &GitPath) -> Option<SkillName> {
        Some(self.project.settings.lock.as_ref().ok()?.find(None, source)?.0)
    }

    /// The local skill of `base` at `path`.
    pub(super) fn bases_own(
        &self,
        base: &BaseRepository,
        pin: &Pin,
        path: &RelPath,
        location: &Location,
    ) -> CandidateKind {
        let source = GitPath { path: path.clone(), ..pin.source.clone() };
        let fixed = FetchRequest {
            source: source.clone(),
            commit: Some(pin.commit.clone()),
            digest: None,
            outside: None,
        };
        let import = self.import(named_after(path).as_ref(), source, Some(fixed), Some(base), location);
        import.unwrap_or_else(|error| CandidateKind::Broken(location.explain(error)))
    }

    /// `fixed` is the content that a base prescribes.
    fn import(
        &self,
        name: Option<&SkillName>,
        source: GitPath,
        fixed: Option<FetchRequest>,
        base: Option<&BaseRepository>,
        location: &Location,
    ) -> Result<CandidateKind> {
        let located = git::skill_in(&source.repo, &source.path)?;
        let pin = self.project.settings.sound_lock()?.find(name, &source).map(|(_, pin)| pin);
        let own = FetchRequest::new(source, pin);
        let agrees = |fixed: &FetchRequest| {
            self.project.holds_inherited_pins
                || fixed.commit == own.commit && (fixed.digest.is_none() || fixed.digest == own.digest)
        };
        let is_locked = own.digest.is_some() && fixed.as_ref().is_none_or(agrees);
        let import = Import {
            is_inherited: base.is_some(),
            is_bases_own: fixed.as_ref().is_some_and(|fixed| fixed.digest.is_none()),
            is_fixed: fixed.is_some(),
            request: if is_locked { own } else { fixed.unwrap_or(own) },
            is_locked,
            location: location.clone(),
        };
        let (fetcher, via) = (self.project.fetcher.clone(), base.map(|base| base.repo.clone()));
        let source = Arc::new(GitSource { fetcher, version: import.request.clone(), via });
        Ok(CandidateKind::Skill(ProvidedSkill { source, located, import: Some(Box::new(import)) }))
    }
}
