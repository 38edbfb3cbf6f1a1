//! `add`: checks skills from a source, then declares, locks and syncs them.

mod entries;
mod listing;
pub(super) mod typed_source;

use std::path::PathBuf;

use serde::Serialize;

use super::list::InputView;
use super::sync_report::SyncReport;
use super::transaction;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Diagnostic, Error, Network, RelPath, Result, Rule, SkillName, name, words};
use crate::config::{EntrySource, Pin};
use crate::format::{Capabilities, Commit, Repo, Skill, SkillPath};
use crate::project::Project;
use crate::resolve::{FailedSkill, Resolver};
use crate::source::{FetchedSkill, Source, VerifyScope};
use crate::sync::SyncMode;
use entries::EntryAdder;
use listing::SourceListing;

/// Where [`add`] looks.
#[derive(Clone, Debug, Default)]
pub struct AddOptions {
    /// A catalog name, `org/repo`, `github:org/repo`, a git URL, a folder's web URL, or a path.
    pub source: String,
    /// The folder that a relative path starts from.
    pub start: PathBuf,
    /// A folder within the source.
    pub path: Option<String>,
    /// A branch, a commit or a tag.
    pub reference: Option<String>,
    /// Another name for the one skill that is imported.
    pub rename: Option<String>,
}

/// Which of a source's skills to add.
pub enum SkillChoice<'a> {
    /// These. If one cannot be added, none is.
    Named(&'a [String]),
    /// All that can be added; the rest are counted.
    All,
    /// The only one, or else those at the indices that this returns.
    Pick(&'a mut dyn FnMut(&[SourceSkill]) -> Result<Vec<usize>>),
}

/// A skill that a source has.
#[derive(Clone, Debug, Serialize)]
pub struct SourceSkill {
    pub name: SkillName,
    pub path: RelPath,
    pub description: String,
}

/// A skill that was added.
#[derive(Clone, Debug, Serialize)]
pub struct AddedSkill {
    pub name: SkillName,
    /// Where it comes from, in words.
    pub source: String,
    pub commit: Option<Commit>,
    /// False if ai.yaml already had it.
    pub is_new: bool,
    pub inputs: Vec<InputView>,
    #[serde(rename = "powers")]
    pub capabilities: Capabilities,
    /// Which skill of this name wins, if there is another, or what it was called before.
    pub shadowing: Option<String>,
}

/// The outcome of [`add`].
#[derive(Clone, Debug, Serialize)]
pub struct Added {
    /// The skills that ai.yaml now has from the source.
    pub skills: Vec<AddedSkill>,
    /// Why the others were skipped.
    pub diagnostics: Vec<Diagnostic>,
    /// The others.
    #[serde(skip)]
    pub skipped: Vec<FailedSkill>,
    /// Whether the source's URL held credentials, which were used and not saved.
    pub dropped_credentials: bool,
    pub sync: SyncReport,
}

/// A skill that has been read and found sound.
struct CheckedSkill {
    located: SkillPath,
    pin: Option<Pin>,
    skill: Skill,
    capabilities: Capabilities,
}

/// The skills that a source has. Nothing is written.
pub fn source_skills(project: &Project, options: &AddOptions) -> Result<Vec<SourceSkill>> {
    SourceListing::new(project, options)?.source_skills()
}

/// Adds skills to ai.yaml and the lock, and syncs if agents are set.
pub fn add(project: &Project, options: &AddOptions, choice: SkillChoice, mode: SyncMode) -> Result<Added> {
    let rename = options.rename.as_deref().map(name::for_new_skill).transpose()?;
    let project = &transaction::readable(project, mode)?;
    let listing = SourceListing::new(project, options)?;
    let (source, is_all) = (&*listing.source, matches!(choice, SkillChoice::All));
    let (chosen, mut skipped) = choose(&listing, choice)?;
    if rename.is_some() && !matches!(&chosen[..], [only] if matches!(source.entry(only), EntrySource::Git(_)))
    {
        return Err(
            Error::usage("`--as` renames one imported skill").hint("choose it with `--skill` or `--path`")
        );
    }

    // The slow part comes before the project is locked.
    let requests = chosen.iter().filter_map(|located| source.request(located));
    project.fetcher.prefetch(requests.collect(), VerifyScope::AllFiles, Network::Online);
    let checked: Vec<_> = chosen.into_iter().map(|located| check(source, located)).collect();

    let mut transaction = Transaction::begin(project, mode)?;
    transaction.typed_source = source.repo().cloned();
    let summaries = Resolver::new(&transaction.project)?.summaries();
    let mut adder = EntryAdder { summaries, new: vec![], transaction: &mut transaction, listing: &listing };
    let mut skills = vec![];
    for checked in checked {
        let entered = match checked {
            Ok(checked) => adder.enter(checked, rename.as_ref())?,
            Err(failure) => Err(failure),
        };
        match entered {
            Ok(skill) => skills.push(skill),
            Err(failure) => skipped.push(failure),
        }
    }
    let new = adder.new;
    let diagnostics: Vec<Diagnostic> =
        skipped.iter().flat_map(|failure| failure.diagnostics.clone()).collect();
    let is_cut_off = diagnostics.iter().any(|found| found.rule == Rule::Unavailable);
    if !skipped.is_empty() && (!is_all || skills.is_empty() || is_cut_off) {
        let names = words::list(skipped.iter().map(|failure| &failure.name), "and");
        return Err(Error::caused_by(format!("cannot add {names}, so nothing was changed"), diagnostics));
    }
    transaction.add_entries(&new)?;
    let names: Vec<SkillName> = skills.iter().map(|skill| skill.name.clone()).collect();
    let sync =
        transaction.finish(if is_all { SyncScope::Batch(&names) } else { SyncScope::Skills(&names) })?;
    let dropped_credentials = source.repo().is_some_and(Repo::had_credentials);
    Ok(Added { skills, diagnostics, skipped, dropped_credentials, sync })
}

/// The chosen skills by name, and those that `--all` has to leave.
fn choose(listing: &SourceListing, choice: SkillChoice) -> Result<(Vec<SkillPath>, Vec<FailedSkill>)> {
    let (mut chosen, skipped) = match (choice, listing.only_name()) {
        (SkillChoice::All, _) => listing.all(),
        (SkillChoice::Named(names), _) => {
            (names.iter().map(|name| listing.named(name)).collect::<Result<_>>()?, vec![])
        }
        (SkillChoice::Pick(_), Some(name)) => (vec![listing.named(name)?], vec![]),
        (SkillChoice::Pick(pick), None) => (listing.at(&pick(&listing.source_skills()?)?), vec![]),
    };
    chosen.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    chosen.dedup();
    Ok((chosen, skipped))
}

fn check(source: &dyn Source, located: SkillPath) -> Result<CheckedSkill, FailedSkill> {
    let refuse = |problems| FailedSkill::new(located.name.clone(), problems);
    let fetched = source.fetch(&located, VerifyScope::AllFiles, Network::Online);
    let FetchedSkill { form, text, files } =
        fetched.map_err(|error| refuse(source.location(&located).explain(error)))?;
    let (skill, problems) = Skill::read(located.name.clone(), form, &text);
    if !problems.is_empty() {
        return Err(refuse(problems));
    }
    let capabilities = Capabilities::of(&skill, files.pinned_files(), files.folder(form));
    Ok(CheckedSkill { located, pin: files.pin().cloned(), skill, capabilities })
}
