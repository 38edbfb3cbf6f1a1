//! Enters checked skills into a transaction, beside what the project already has.

use super::survey::{Shelf, Survey};
use super::{AddedSkill, Checked};
use crate::common::name::fold;
use crate::common::{Network, Result, Rule, SkillName};
use crate::config::ai::EntrySource;
use crate::config::lock::Pin;
use crate::format::skill::discover::Spot;
use crate::format::yaml::Node;
use crate::format::yaml::edit::{Edit, Key};
use crate::ops::change::Transaction;
use crate::ops::list::InputView;
use crate::resolve::{Failure, Offer};
use crate::source::fetch::{Use, Want};
use crate::source::{Origin, bundled};

pub struct Ledger<'a> {
    pub transaction: &'a mut Transaction,
    pub survey: &'a Survey<'a>,
    /// What the project has, and what has been entered so far.
    pub offers: Vec<Offer>,
    /// The entries to append.
    pub new: Vec<EntrySource>,
}

impl Ledger<'_> {
    /// The inner error concerns this skill alone.
    pub fn enter(
        &mut self,
        checked: Checked,
        rename: Option<&SkillName>,
    ) -> Result<Result<AddedSkill, Failure>> {
        let Checked { spot, source, mut pin, skill, powers } = checked;
        let entries = &self.transaction.project.files.ai.entries;
        let existing = entries.iter().position(|entry| match (&entry.source, &source) {
            (EntrySource::Git(old), EntrySource::Git(new)) => old.is_same_place(new),
            (EntrySource::Name(name), _) if matches!(self.survey.shelf, Shelf::Bundled(_)) => {
                *name == spot.name
            }
            (old, new) => old == new,
        });
        let old_name = self
            .offers
            .iter()
            .find(|offer| offer.entry.is_some() && offer.entry == existing)
            .map(|offer| offer.name.clone());
        // An entry is named after its path alone, so `x.md` is `x` even where it is a folder.
        let own_name = Spot::at(spot.path.clone()).map_or(spot.name.clone(), |by_path| by_path.name);
        let name = rename.or(old_name.as_ref()).unwrap_or(&own_name).clone();
        let (origin, described) = match (&self.survey.shelf, &source) {
            (Shelf::Bundled(bundled), _) => (bundled.origin, format!("the {} skill", bundled.origin)),
            (_, EntrySource::Git(source)) => (Origin::Import, source.to_string()),
            _ => (Origin::Local, spot.path.to_string()),
        };
        let offer = Offer {
            name: name.clone(),
            folded: fold(&name),
            origin,
            described,
            entry: existing,
            is_inherited: false,
            spot: None,
        };
        let refusal = |message: String, help: &str| {
            let found = self.survey.location(&spot).report(Rule::DuplicateName, message).help(help);
            Ok(Err(Failure::new(name.clone(), vec![found])))
        };
        let mut shadowing = match self.rivalry(&offer) {
            Ok(shadowing) => shadowing,
            Err(taken) => {
                return refusal(taken, "import it under another name with `--as NAME`, or remove the other");
            }
        };
        let former = old_name.as_ref().filter(|old| **old != name);
        let moves = match (existing.map(|at| &entries[at].source), &source, &self.survey.shelf) {
            (Some(EntrySource::Git(old)), EntrySource::Git(new), Shelf::Git { is_ref_given, .. }) => {
                *is_ref_given && old.reference != new.reference
            }
            _ => false,
        };
        if let Some(former) = former {
            if moves {
                let message = format!(
                    "{} is already imported as `{former}`, and a skill is imported in one version",
                    offer.described
                );
                return refusal(message, "change the name or the ref, not both");
            }
            shadowing = Some(format!("it was called `{former}`"));
        }
        if let (Some(at), Some(new)) = (existing, &pin) {
            pin = Some(self.repin(at, old_name.as_ref(), new, moves)?);
        }
        let is_renamed = rename.is_some() && rename != old_name.as_ref();
        if let (true, EntrySource::Git(git)) = (is_renamed, &source) {
            if let Some(former) = former {
                self.transaction.config.remove(&[Key::Name("rename"), Key::Name(former)], 1)?;
                self.transaction.lock.skills.retain(|(locked, _)| locked != former);
            }
            let place = Node::map(git.fields().into_iter().filter(|(key, _)| *key != "ref"));
            self.transaction.config.edit(&[Key::Name("rename"), Key::Name(&name)], Edit::Set(place))?;
        }
        if let Some(pin) = &pin {
            // A pin that moves is shown with its diff, and one for an entry that was there with what it brings.
            if existing.is_none() && self.transaction.lock.get(&name).is_none() {
                self.transaction.announced.set(name.clone(), pin.clone());
            }
            self.transaction.lock.set(name.clone(), pin.clone());
        }
        let added = AddedSkill {
            source: if origin < Origin::Import {
                format!("navyk's {origin} skills")
            } else {
                offer.described.clone()
            },
            commit: pin.map(|pin| pin.commit),
            is_new: existing.is_none() || moves || is_renamed,
            inputs: skill.inputs.iter().map(|input| InputView::of(input, &[])).collect(),
            name,
            powers,
            shadowing,
        };
        if existing.is_none() {
            self.new.push(source);
            self.offers.push(offer);
        }
        Ok(Ok(added))
    }

    /// Which skill of `new`'s name would win, if there is another. The error is a tie.
    fn rivalry(&self, new: &Offer) -> Result<Option<String>, String> {
        let is_rival = |offer: &&Offer| {
            offer.folded == new.folded
                && (offer.entry.is_none() || offer.entry != new.entry)
                && offer.described != new.described
        };
        Ok(match self.offers.iter().find(is_rival) {
            Some(rival) if rival.name != new.name || (rival.origin == new.origin && !rival.is_inherited) => {
                return Err(format!("`{}` is taken by {}", new.name, rival.described));
            }
            Some(rival) if rival.origin > new.origin && !rival.is_inherited => {
                Some(format!("it is hidden by {}", rival.described))
            }
            Some(rival) => Some(format!("it hides {}", rival.described)),
            None => bundled::named(&new.name)
                .filter(|_| new.origin >= Origin::Import)
                .map(|bundled| format!("it hides the {} skill", bundled.origin)),
        })
    }

    /// The pin of the existing entry at `at`. That is `new` if its ref `moves`; otherwise only `update` moves it.
    fn repin(&mut self, at: usize, name: Option<&SkillName>, new: &Pin, moves: bool) -> Result<Pin> {
        let (project, path) = (
            &self.transaction.project,
            [Key::Name("skills"), Key::Index(at), Key::Name("source"), Key::Name("ref")],
        );
        match (&project.files.ai.entries[at].source, new.source.reference.written()) {
            (EntrySource::Git(old), _) if !moves => {
                return match self.transaction.lock.find(name, old) {
                    Some((_, pin)) => Ok(pin.clone()),
                    None => project
                        .fetcher
                        .obtain_one(Want::new(old.clone(), None), Use::Files, Network::Online)
                        .map(|fetched| fetched.pin),
                };
            }
            (_, Some(written)) => self.transaction.ai.edit(&path, Edit::Set(Node::string(&written)))?,
            (_, None) => self.transaction.ai.remove(&path, 0).map(drop)?,
        }
        Ok(new.clone())
    }
}
