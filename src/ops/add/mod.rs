//! `add`: checks skills from a source, then declares, locks and syncs them.

pub(super) mod origin;
mod survey;

use std::path::PathBuf;

use serde::Serialize;

use super::change::{Scope, Synced, Transaction};
use super::list::InputView;
use crate::config::ai::Source;
use crate::config::lock::Pin;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::git::Commit;
use crate::name::{self, RelPath, SkillName, fold};
use crate::options::Network;
use crate::project::Project;
use crate::resolve::{Failure, Offer, Resolver};
use crate::rule::Rule;
use crate::skill::discover::Spot;
use crate::skill::{Powers, Skill};
use crate::source::fetch::{Use, Want};
use crate::source::{Origin, bundled};
use crate::sync::Mode;
use crate::words;
use crate::yaml::Node;
use crate::yaml::edit::{Edit, Key};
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
    /// Which skill of this name wins, if there is another.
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
    source: Source,
    pin: Option<Pin>,
    skill: Skill,
    powers: Powers,
}

/// The skills that a source has. Nothing is written.
pub fn offered(project: &Project, options: &AddOptions) -> Result<Vec<Offered>> {
    Survey::new(&Resolver::new(project)?, options)?.offered()
}

/// Adds skills to ai.yaml and the lock, and syncs if agents are set.
pub fn add(project: &Project, options: &AddOptions, choice: Choice, mode: Mode) -> Result<Added> {
    let rename = options.rename.as_deref().map(name::for_new_skill).transpose()?;
    let survey = Survey::new(&Resolver::new(project)?, options)?;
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
    if rename.is_some() && (spots.len() != 1 || !matches!(survey.source(&spots[0]), Source::Git(_))) {
        return Err(
            Error::usage("`--as` renames one imported skill").hint("choose it with `--skill` or `--path`")
        );
    }
    // The slow part comes before the project is locked.
    let checked = check(project, &survey, spots)?;
    let mut transaction = Transaction::begin(project)?;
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
        sync: transaction.finish(if is_all { Scope::Batch(&names) } else { Scope::Skills(&names) }, mode)?,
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
                Source::Git(source) => Some(Want { source, commit: Some(tip.commit.clone()), digest: None }),
                _ => None,
            };
            let fetched = project.fetcher.obtain(
                &spots.iter().filter_map(want).collect::<Vec<_>>(),
                Use::Files,
                Network::Online,
            );
            let read = |(spot, fetched): (&Spot, Result<crate::source::fetch::Fetched>)| {
                let fetched = fetched.map_err(|error| survey.location(spot).blame(error))?;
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
            let powers = Powers::of(&skill, fetched.as_ref().map_or(&[], |fetched| &fetched.snapshot.files));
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

/// Enters checked skills into a transaction.
struct Ledger<'a> {
    transaction: &'a mut Transaction,
    survey: &'a Survey<'a>,
    /// What the project has, and what has been entered so far.
    offers: Vec<Offer>,
    /// The entries to append.
    new: Vec<Source>,
}

impl Ledger<'_> {
    /// The inner error concerns this skill alone.
    fn enter(&mut self, checked: Checked, rename: Option<&SkillName>) -> Result<Result<AddedSkill, Failure>> {
        let Checked { spot, source, mut pin, skill, powers } = checked;
        let entries = &self.transaction.project.files.ai.entries;
        let existing = entries.iter().position(|entry| match (&entry.source, &source) {
            (Source::Git(old), Source::Git(new)) => old.is_same_place(new),
            (Source::Name(name), _) if matches!(self.survey.shelf, Shelf::Bundled(_)) => *name == spot.name,
            (old, new) => old == new,
        });
        let old_name = self
            .offers
            .iter()
            .find(|offer| offer.entry.is_some() && offer.entry == existing)
            .map(|offer| offer.name.clone());
        let name = rename.or(old_name.as_ref()).unwrap_or(&spot.name).clone();
        let origin = match (&self.survey.shelf, &source) {
            (Shelf::Bundled(bundled), _) => bundled.origin,
            (_, Source::Git(_)) => Origin::Import,
            _ => Origin::Local,
        };
        let described = match &source {
            Source::Git(source) if origin == Origin::Import => source.to_string(),
            Source::Path(path) => path.to_string(),
            _ => format!("the {origin} skill"),
        };
        let folded = fold(&name);
        let rival = self.offers.iter().find(|offer| {
            offer.folded == folded
                && (offer.entry.is_none() || offer.entry != existing)
                && offer.described != described
        });
        let shadowing = match rival {
            Some(rival) if rival.name != name || (rival.origin == origin && !rival.is_inherited) => {
                let found = self
                    .survey
                    .location(&spot)
                    .report(Rule::DuplicateName, format!("`{name}` is taken by {}", rival.described));
                return Ok(Err(Failure::new(
                    name,
                    vec![found.help("import it under another name with `--as NAME`, or remove the other")],
                )));
            }
            Some(rival) if rival.origin > origin && !rival.is_inherited => {
                Some(format!("it is hidden by {}", rival.described))
            }
            Some(rival) => Some(format!("it hides {}", rival.described)),
            None => bundled::named(&name)
                .filter(|_| origin >= Origin::Import)
                .map(|bundled| format!("it hides the {} skill", bundled.origin)),
        };
        let mut is_new = existing.is_none();
        if let (Some(at), Some(pin), Shelf::Git { is_ref_given, .. }) =
            (existing, &mut pin, &self.survey.shelf)
            && let Source::Git(old) = &entries[at].source
        {
            let path = [Key::Name("skills"), Key::Index(at), Key::Name("source"), Key::Name("ref")];
            is_new = *is_ref_given && old.reference != pin.source.reference;
            match pin.source.reference.written() {
                // Only `update` moves a pin whose source has not changed.
                _ if !is_new => {
                    *pin = self
                        .transaction
                        .lock
                        .find(old_name.as_ref(), old)
                        .map_or(pin.clone(), |(_, pin)| pin.clone())
                }
                Some(written) => self.transaction.ai.edit(&path, Edit::Set(Node::string(&written)))?,
                None => drop(self.transaction.ai.remove(&path, 0)?),
            }
        }
        if let (Some(rename), Source::Git(git)) =
            (rename.filter(|rename| Some(*rename) != old_name.as_ref()), &source)
        {
            old_name.iter().try_for_each(|old| {
                self.transaction.config.remove(&[Key::Name("rename"), Key::Name(old)], 1).map(drop)
            })?;
            let place = Node::map(git.fields().into_iter().filter(|(key, _)| *key != "ref"));
            self.transaction.config.edit(&[Key::Name("rename"), Key::Name(rename)], Edit::Set(place))?;
            self.transaction.lock.skills.retain(|(locked, _)| Some(locked) != old_name.as_ref());
            is_new = true;
        }
        pin.iter().for_each(|pin| self.transaction.lock.set(name.clone(), pin.clone()));
        if existing.is_none() {
            self.new.push(source);
            self.offers.push(Offer {
                name: name.clone(),
                folded,
                origin,
                described: described.clone(),
                entry: None,
                is_inherited: false,
                spot: None,
            });
        }
        let inputs = skill.inputs.iter().map(|input| InputView::of(input, &[])).collect();
        Ok(Ok(AddedSkill {
            name,
            source: if origin < Origin::Import { format!("navyk's {origin} skills") } else { described },
            commit: pin.map(|pin| pin.commit),
            is_new,
            inputs,
            powers,
            shadowing,
        }))
    }
}
