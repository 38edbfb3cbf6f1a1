//! `add`: checks skills from a source, then declares, locks and syncs them.

mod entries;
mod listing;
pub(super) mod typed_source;

use std::path::PathBuf;

use serde::Serialize;

use super::list::InputView;
use super::synced::Synced;
use super::transaction;
use super::transaction::{Scope, Transaction};
use crate::common::{Diagnostic, Error, Network, RelPath, Result, Rule, SkillName, name, words};
use crate::config::ai::EntrySource;
use crate::config::lock::Pin;
use crate::format::skill::discover::Spot;
use crate::format::skill::{Powers, Skill};
use crate::format::{Commit, Repo};
use crate::project::Project;
use crate::resolve::{Failure, Resolver};
use crate::source::git::Use;
use crate::source::{Fetched, Source};
use crate::sync::Mode;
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
pub enum Choice<'a> {
    /// These. If one cannot be added, none is.
    Named(&'a [String]),
    /// All that can be added; the rest are counted.
    All,
    /// The only one, or else those at the indices that this returns.
    Pick(&'a mut dyn FnMut(&[Offered]) -> Result<Vec<usize>>),
}

/// A skill that a source has.
#[derive(Clone, Debug, Serialize)]
pub struct Offered {
    /// Its name.
    pub name: SkillName,
    /// Where it lies in the source.
    pub path: RelPath,
    /// What it does and when to use it.
    pub description: String,
}

/// A skill that was added.
#[derive(Clone, Debug, Serialize)]
pub struct AddedSkill {
    /// The name that it is called by.
    pub name: SkillName,
    /// Where it comes from, in words.
    pub source: String,
    /// The commit that it is locked to.
    pub commit: Option<Commit>,
    /// False if ai.yaml already had it.
    pub is_new: bool,
    /// Its inputs.
    pub inputs: Vec<InputView>,
    /// What it brings beyond text.
    pub powers: Powers,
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
    pub skipped: Vec<Failure>,
    /// Whether the source's URL held credentials, which were used and not saved.
    pub dropped_credentials: bool,
    /// The sync that followed.
    pub sync: Synced,
}

/// A skill that has been read and found sound.
struct Checked {
    spot: Spot,
    pin: Option<Pin>,
    skill: Skill,
    powers: Powers,
}

/// The skills that a source has. Nothing is written.
pub fn offered(project: &Project, options: &AddOptions) -> Result<Vec<Offered>> {
    SourceListing::new(project, options)?.offered()
}

/// Adds skills to ai.yaml and the lock, and syncs if agents are set.
pub fn add(project: &Project, options: &AddOptions, choice: Choice, mode: Mode) -> Result<Added> {
    let rename = options.rename.as_deref().map(name::for_new_skill).transpose()?;
    let project = &transaction::readable(project, mode)?;
    let listing = SourceListing::new(project, options)?;
    let (source, is_all) = (&*listing.source, matches!(choice, Choice::All));
    let (spots, mut skipped) = choose(&listing, choice)?;
    if rename.is_some() && !matches!(&spots[..], [only] if matches!(source.entry(only), EntrySource::Git(_)))
    {
        return Err(
            Error::usage("`--as` renames one imported skill").hint("choose it with `--skill` or `--path`")
        );
    }

    // The slow part comes before the project is locked.
    let requests = spots.iter().filter_map(|spot| source.request(spot));
    project.fetcher.prefetch(requests.collect(), Use::Files, Network::Online);
    let checked: Vec<_> = spots.into_iter().map(|spot| check(source, spot)).collect();

    let mut transaction = Transaction::begin(project, mode)?;
    transaction.typed_source = source.repo().cloned();
    let offers = Resolver::new(&transaction.project)?.offers();
    let mut adder = EntryAdder { offers, new: vec![], transaction: &mut transaction, listing: &listing };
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
    let sync = transaction.finish(if is_all { Scope::Batch(&names) } else { Scope::Skills(&names) })?;
    let dropped_credentials = source.repo().is_some_and(Repo::had_credentials);
    Ok(Added { skills, diagnostics, skipped, dropped_credentials, sync })
}

/// The chosen skills by name, and those that `--all` has to leave.
fn choose(listing: &SourceListing, choice: Choice) -> Result<(Vec<Spot>, Vec<Failure>)> {
    let (mut spots, skipped) = match (choice, listing.only_name()) {
        (Choice::All, _) => listing.all(),
        (Choice::Named(names), _) => {
            (names.iter().map(|name| listing.named(name)).collect::<Result<_>>()?, vec![])
        }
        (Choice::Pick(_), Some(name)) => (vec![listing.named(name)?], vec![]),
        (Choice::Pick(pick), None) => (listing.at(&pick(&listing.offered()?)?), vec![]),
    };
    spots.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    spots.dedup();
    Ok((spots, skipped))
}

fn check(source: &dyn Source, spot: Spot) -> Result<Checked, Failure> {
    let Fetched { form, text, home } = match source.fetch(&spot, Use::Files, Network::Online) {
        Ok(fetched) => fetched,
        Err(error) => return Err(Failure::new(spot.name.clone(), source.location(&spot).explain(error))),
    };
    let (skill, problems) = Skill::read(spot.name.clone(), form, &text);
    if !problems.is_empty() {
        return Err(Failure::new(spot.name, problems));
    }
    let powers = Powers::of(&skill, home.pinned_files(), home.folder(form));
    Ok(Checked { spot, pin: home.pin().cloned(), skill, powers })
}
