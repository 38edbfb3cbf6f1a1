//! Applies the patches that a project and its bases have for an import.

use std::sync::Arc;

use super::bases::BaseRepository;
use super::{Reach, Resolver, SkillQuery};
use crate::cache::Snapshot;
use crate::common::{
    Diagnostic, Error, ErrorKind, Location, Network, Result, Rule, SkillName, TextFile, conflict_markers,
    escape,
};
use crate::source::patch::{self, FileChanges};
use crate::source::{FetchRequest, FetchedSkill, VerifyScope};

impl Resolver<'_> {
    pub(super) fn has_patches(&self) -> bool {
        self.layers().any(|(settings, _)| !settings.patches.is_empty())
    }

    /// `fetched` with the patches for `name` of the project and of the bases up to `distance`, the farthest first.
    pub(super) fn patched(
        &self,
        name: &SkillName,
        distance: usize,
        mut fetched: FetchedSkill,
    ) -> Result<FetchedSkill, Diagnostic> {
        for (settings, base) in self.layers().skip(self.bases.len().saturating_sub(distance)) {
            let (Some(patch), Some(upstream)) = (settings.patches.get(name), fetched.files.snapshot()) else {
                continue;
            };
            let patch = patch.as_ref().map_err(Diagnostic::clone)?;
            let changes = FileChanges::parse(&patch.text, upstream);
            let changes = changes.or_else(|error| {
                base.and_then(|base| self.merged_from(base, name, patch, upstream)).ok_or(error)
            });
            let apply = || changes?.applied_to(upstream, &self.project.fetcher.cache()?);
            let snapshot = apply().map_err(|error| unfit(name, patch, error, base.is_some()))?;
            fetched = fetched
                .patched(snapshot, &patch.path)
                .map_err(|error| unfit(name, patch, error, base.is_some()))?;
        }
        Ok(fetched)
    }

    /// The changes of the `patch` that `base` has for its own version of `name`, carried over to the one that is `held`.
    fn merged_from(
        &self,
        base: &BaseRepository,
        name: &SkillName,
        patch: &TextFile,
        held: &Snapshot,
    ) -> Option<FileChanges> {
        let pin = base.settings.lock.as_ref().ok()?.get(name)?;
        let request = FetchRequest::new(self.rebased(&pin.source, Some(base)).ok()?, Some(pin));
        self.check_allowed(&request.source.repo).ok()?;
        let theirs =
            self.project.fetcher.obtain_one(request, VerifyScope::AllFiles, Network::Online).ok()?.snapshot;
        patch::merge(&FileChanges::parse(&patch.text, &theirs).ok()?, &theirs, held).ok()?.ok()
    }

    /// The files that the project's own patch for `name` applies to: the import's, with the bases' patches.
    pub(crate) fn unpatched(&self, name: &SkillName) -> Result<Snapshot> {
        let mut project = self.project.clone();
        project.settings.patches.remove(name);
        let query = SkillQuery { name: Some(name), ..SkillQuery::all(Reach::Catalog, VerifyScope::AllFiles) };
        let resolution = Resolver::lenient(&project)?.resolve(query);
        // The patch may be what mends a broken skill.
        let failure = resolution.failure(name);
        let resolved =
            resolution.get(name).map(|resolved| &**resolved).or_else(|| failure?.partial.as_deref());
        match (resolved.and_then(|resolved| resolved.files.snapshot()), failure) {
            (Some(snapshot), _) => Ok(snapshot.clone()),
            (None, Some(failure)) => Err(failure.clone().into()),
            (None, None) => Err(Error::usage(format!("`{name}` is no import, and only those are patched"))),
        }
    }

    /// What the project's own patch for `name` makes of `upstream`.
    pub(crate) fn own_changes(&self, name: &SkillName, upstream: &Snapshot) -> Result<FileChanges> {
        let Some(patch) = self.project.settings.patches.get(name) else { return Ok(FileChanges::default()) };
        let patch = patch.clone()?;
        FileChanges::parse(&patch.text, upstream).map_err(|error| unfit(name, &patch, error, false).into())
    }
}

fn unfit(name: &SkillName, patch: &Arc<TextFile>, error: Error, is_inherited: bool) -> Diagnostic {
    let place = Location::path(&patch.path);
    if error.kind != ErrorKind::Content {
        return place.blame(error);
    }
    let found =
        place.report(Rule::InvalidPatch, format!("cannot apply the patch of `{name}`: {}", error.message));
    let name = escape::shell_word(name);
    if is_inherited {
        return found.help("it is the base's, and has to fit the version that this repository has");
    } else if conflict_markers::first(&patch.text).is_some() {
        let path = escape::shell_word(&patch.path);
        return found.help("`navyk sync` merges the two sides, unless they change the same lines").help(format!(
            "else take one with `git checkout --ours {path}` or `--theirs`, run `navyk sync`, and make the other's edit again"
        ));
    }
    found
        .help("after a merge, `navyk sync` carries it over to the new version, unless both change the same lines")
        .help(format!("if you have edited the entry, `navyk update {name}` shows the clash"))
        .help(format!("else correct it, or run `navyk patch {name} --drop`, which prints it, and make the edit again"))
}
