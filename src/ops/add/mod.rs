//! `add`: checks skills from a source, then declares, locks and syncs them.

mod ledger;
pub(super) mod origin;
mod survey;

use std::path::PathBuf;

use serde::Serialize;

use super::change;
use super::change::{Scope, Transaction};
use super::list::InputView;
use super::synced::Synced;
use crate::cache::Snapshot;
use crate::common::{Diagnostic, Error, Network, RelPath, Result, Rule, SkillName, name, words};
use crate::config::ai::EntrySource;
use crate::config::lock::Pin;
use crate::format::Commit;
use crate::format::skill::discover::Spot;
use crate::format::skill::{Powers, Skill};
use crate::project::Project;
use crate::resolve::{Failure, Resolver};
use crate::source::fetch::{Use, Want};
use crate::sync::Mode;
use ledger::Ledger;
use survey::{Shelf, Survey};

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
    source: EntrySource,
    pin: Option<Pin>,
    skill: Skill,
    powers: Powers,
}

/// The skills that a source has. Nothing is written.
pub fn offered(project: &Project, options: &AddOptions) -> Result<Vec<Offered>> {
    Survey::new(project, options)?.offered()
}

/// Adds skills to ai.yaml and the lock, and syncs if agents are set.
pub fn add(project: &Project, options: &AddOptions, choice: Choice, mode: Mode) -> Result<Added> {
    let rename = options.rename.as_deref().map(name::for_new_skill).transpose()?;
    let project = &change::readable(project, mode)?;
    let survey = Survey::new(project, options)?;
    let is_all = matches!(choice, Choice::All);
    let (mut spots, mut skipped) = match choice {
        Choice::All => survey.all(),
        Choice::Named(names) => (names.iter().map(|name| survey.named(name)).collect::<Result<_>>()?, vec![]),
        Choice::Pick(pick) => match survey.only() {
            Some(only) => (vec![only?], vec![]),
            None => (survey.at(&pick(&survey.offered()?)?), vec![]),
        },
    };
    spots.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    spots.dedup();
    if rename.is_some() && (spots.len() != 1 || !matches!(survey.source(&spots[0]), EntrySource::Git(_))) {
        return Err(
            Error::usage("`--as` renames one imported skill").hint("choose it with `--skill` or `--path`")
        );
    }
    // The slow part comes before the project is locked.
    let checked = check(project, &survey, spots)?;
    let mut transaction = Transaction::begin(project, mode)?;
    if let Shelf::Git { repo, .. } = &survey.shelf {
        transaction.typed_source = Some(repo.clone());
    }
    let project = transaction.project.clone();
    let mut ledger = Ledger {
        offers: Resolver::new(&project)?.offers(),
        new: vec![],
        transaction: &mut transaction,
        survey: &survey,
    };
    let mut skills = vec![];
    for checked in checked {
        match checked.map(|checked| ledger.enter(checked, rename.as_ref())) {
            Ok(entered) => {
                entered?.map(|skill| skills.push(skill)).unwrap_or_else(|failure| skipped.push(failure))
            }
            Err(failure) => skipped.push(failure),
        }
    }
    let new = ledger.new;
    let diagnostics: Vec<Diagnostic> =
        skipped.iter().flat_map(|failure| failure.diagnostics.clone()).collect();
    let is_cut_off = diagnostics.iter().any(|found| found.rule == Rule::Unavailable);
    if !skipped.is_empty() && (!is_all || skills.is_empty() || is_cut_off) {
        let names = words::list(skipped.iter().map(|failure| &failure.name), "and");
        return Err(Error::caused_by(format!("cannot add {names}, so nothing was changed"), diagnostics));
    }
    transaction.add_entries(&new)?;
    let names: Vec<SkillName> = skills.iter().map(|skill: &AddedSkill| skill.name.clone()).collect();
    let dropped_credentials = matches!(&survey.shelf, Shelf::Git { repo, .. } if repo.had_credentials());
    Ok(Added {
        sync: transaction.finish(if is_all { Scope::Batch(&names) } else { Scope::Skills(&names) })?,
        skills,
        diagnostics,
        skipped,
        dropped_credentials,
    })
}

/// Fetches and reads each of `spots`.
fn check(project: &Project, survey: &Survey, spots: Vec<Spot>) -> Result<Vec<Result<Checked, Failure>>> {
    let read: Vec<Result<_, Diagnostic>> = match &survey.shelf {
        Shelf::Git { tip, .. } => {
            let want = |spot| match survey.source(spot) {
                EntrySource::Git(source) => {
                    Some(Want { source, commit: Some(tip.commit.clone()), digest: None })
                }
                _ => None,
            };
            let fetched = project.fetcher.obtain(
                &spots.iter().filter_map(want).collect::<Vec<_>>(),
                Use::Files,
                Network::Online,
            );
            let read = |(spot, fetched): (&Spot, Result<crate::source::fetch::Fetched>)| {
                let mut fetched = fetched.map_err(|error| survey.location(spot).blame(error))?;
                Ok((fetched.read()?, Some(fetched)))
            };
            spots.iter().zip(fetched).map(read).collect()
        }
        _ => spots
            .iter()
            .zip(survey.texts(&spots)?)
            .map(|(spot, file)| Ok(((spot.form, file?), None)))
            .collect(),
    };
    let judge =
        |(spot, read): (Spot, Result<((_, _), Option<crate::source::fetch::Fetched>), Diagnostic>)| {
            let ((form, file), fetched) =
                read.map_err(|found| Failure::new(spot.name.clone(), vec![found]))?;
            let (skill, problems) = Skill::read(spot.name.clone(), form, &file);
            if !problems.is_empty() {
                return Err(Failure::new(spot.name, problems));
            }
            let snapshot = fetched.as_ref().map(|fetched| &fetched.snapshot);
            let powers = Powers::of(
                &skill,
                snapshot.map_or(&[], Snapshot::files),
                snapshot.map(|snapshot| &*snapshot.folder),
            );
            Ok(Checked {
                source: survey.source(&spot),
                pin: fetched.map(|fetched| fetched.pin),
                spot,
                skill,
                powers,
            })
        };
    Ok(spots.into_iter().zip(read).map(judge).collect())
}
