//! `update`: moves pins to what their sources have now, where the repository's settings and patches still fit.

mod newest;

mod proposal;
mod retarget;
mod testing;

pub use newest::NewerTag;

use serde::Serialize;

use super::pins::{PinMove, PinReport, SkillUpdate, as_locked};
use super::sync_report::SyncReport;
use super::test::{ModelRuns, Rerouted, TestReport};
use super::transaction::{SyncScope, Transaction};
use crate::common::{Diagnostic, Error, Network, Result, SkillName, words};
use crate::config::Lock;
use crate::format::GitRef;
use crate::project::Project;
use crate::resolve::{FailedSkill, Import, Reach, Resolver};
use crate::sync::SyncMode;
use proposal::Proposal;

/// What [`update`] moves. With no names and without `base`, that is everything.
#[derive(Clone, Default)]
pub struct UpdateOptions {
    /// Imports to move.
    pub names: Vec<String>,
    /// Move the base, and what is inherited from it.
    pub base: bool,
    /// The branch, tag or commit that they follow from now on.
    pub to: Option<String>,
    /// Hold back what does worse in its test cases.
    pub test: Option<UpdateTest>,
}

/// How `update --test` runs the cases.
#[derive(Clone)]
pub struct UpdateTest {
    pub model_runs: Option<ModelRuns>,
}

impl UpdateOptions {
    fn is_all(&self) -> bool {
        self.names.is_empty() && !self.base
    }

    fn names(&self, name: &SkillName) -> bool {
        self.is_all() || self.names.iter().any(|asked| **name == **asked)
    }
}

/// The outcome of [`update`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Updated {
    /// What moves.
    #[serde(flatten)]
    pub pins: PinReport,
    /// Releases that are newer than a fixed tag, or than a range admits.
    pub newer_tags: Vec<NewerTag>,
    /// Why the others stay where they were.
    pub diagnostics: Vec<Diagnostic>,
    /// The others.
    #[serde(skip)]
    pub held: Vec<FailedSkill>,
    /// The routing cases that what moves does harm to.
    pub rerouted: Vec<Rerouted>,
    /// The results of `--test`, if there was anything newer.
    pub tests: Option<TestReport>,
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
        let not_run = self.tests.as_ref().and_then(TestReport::run_error);
        Error::after(message, &self.diagnostics).into_iter().chain(not_run).max_by_key(|error| error.kind)
    }
}

/// Moves pins, and syncs if agents are set. Under [`SyncMode::Check`] it only reports.
pub fn update(project: &Project, options: &UpdateOptions, mode: SyncMode) -> Result<Updated> {
    let mut transaction = Transaction::begin(project, mode)?;
    transaction.project.refuse_if_offline("`update`")?;
    if let Some(reference) = &options.to {
        retarget::follow(&mut transaction, options, &GitRef::parse(reference).map_err(Error::usage)?)?;
    }
    let moves_base = options.is_all() || options.base;
    let mut before = as_locked(&transaction.preview(), |name| !options.names(name), !moves_base)?.0;
    // What is fetched for comparison is not locked by that. `--locked` applies when it comes to writing.
    before.options.locked = false;

    let (mut updated, mut lock) = (Updated::default(), transaction.lock.clone());
    let has_base_moved = moves_base && move_base(&before, &mut lock, options.base)?;
    let imports = select(&Resolver::new(&before.with_lock(lock.clone()))?, options, &mut updated)?;
    let mut proposal = Proposal::new(&before, lock, has_base_moved);
    newest::propose(&mut proposal, imports, options, &mut updated);
    if options.to.is_some()
        && let Some(failure) = updated.held.pop()
    {
        return Err(Error::from(failure).hint("nothing was changed"));
    }
    proposal.try_out(options, &mut updated)?.write_into(&mut transaction)?;
    updated.diagnostics.extend(updated.held.iter().flat_map(|failure| failure.diagnostics.clone()));
    if mode != SyncMode::Check {
        let names: Vec<SkillName> = updated.pins.skills.iter().map(|skill| skill.name.clone()).collect();
        transaction.announced = transaction.lock.clone();
        updated.sync = Some(transaction.finish(SyncScope::Skills(&names))?);
    }
    Ok(updated)
}

/// Pins the bases anew in `lock`, and says whether any has moved.
fn move_base(project: &Project, lock: &mut Lock, is_asked: bool) -> Result<bool> {
    if project.settings.navyk.extends_path.is_some() {
        // Nothing says what such a base was before.
        lock.bases = Resolver::new(project)?.base_pins();
        return Ok(true);
    } else if project.settings.navyk.extends.is_none() {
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
    updated: &mut Updated,
) -> Result<Vec<(SkillName, Import)>> {
    let (mut imports, unusable) = resolver.imports_in_use(Network::Online);
    if options.is_all() {
        (updated.held, updated.diagnostics) = (unusable.failures, unusable.diagnostics);
    }
    for name in &options.names {
        match imports.iter().find(|(known, _)| **known == **name) {
            Some((_, import)) if import.is_fixed => {
                return Err(Error::usage(format!("`{name}` is inherited, and moves with the base"))
                    .hint("run `navyk update --base`; `--to REF` holds this skill at a version of its own"));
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
    let is_chosen =
        |name: &SkillName, import: &Import| options.names(name) || (options.base && import.is_inherited);
    imports.retain(|(name, import)| !import.is_fixed && is_chosen(name, import));
    Ok(imports)
}
