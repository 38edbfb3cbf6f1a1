//! Enters checked skills into a transaction, beside what the project already has.

use std::collections::HashMap;

use super::AddedSkill;
use super::check::CheckedSkill;
use super::listing::SourceListing;
use crate::common::name::spec_violation;
use crate::common::{Network, RelPath, Result, Rule, SkillName, fold};
use crate::config::{EntrySource, GitPath, Pin};
use crate::format::{Edit, Key, Node, SkillPath};
use crate::ops::list::InputView;
use crate::ops::transaction::Transaction;
use crate::resolve::precedence::{self, Rank};
use crate::resolve::{FailedSkill, Resolver, SkillSummary};
use crate::source::{FetchRequest, Origin, VerifyScope, bundled};

const TAKEN: &str = "import it under another name with `--as NAME`, or remove the other";
const ONE_CHANGE: &str = "change the name or the ref, not both";

pub struct EntryAdder<'a> {
    transaction: &'a mut Transaction,
    listing: &'a SourceListing,
    /// What the project has, and what has been entered so far, by the folded name.
    summaries: HashMap<String, Vec<SkillSummary>>,
    /// The name that the entry at each index goes by.
    entry_names: HashMap<usize, SkillName>,
    /// The indices of the entries that import each path, from whatever repository.
    imports: HashMap<RelPath, Vec<usize>>,
    /// The entries to append.
    pub new: Vec<EntrySource>,
}

impl<'a> EntryAdder<'a> {
    pub fn new(transaction: &'a mut Transaction, listing: &'a SourceListing) -> Result<Self> {
        let (summaries, entry_names, imports) = Default::default();
        let mut adder = Self { transaction, listing, summaries, entry_names, imports, new: vec![] };
        for summary in Resolver::new(&adder.transaction.project)?.summaries() {
            adder.entry_names.extend(summary.entry.map(|at| (at, summary.name.clone())));
            adder.summaries.entry(summary.folded.clone()).or_default().push(summary);
        }
        for (at, entry) in adder.transaction.project.settings.ai.entries.iter().enumerate() {
            if let EntrySource::Git(source) = &entry.source {
                adder.imports.entry(source.path.clone()).or_default().push(at);
            }
        }
        Ok(adder)
    }

    /// The inner error concerns this skill alone. A needed skill that the project has already gives `None`.
    pub fn enter(
        &mut self,
        checked: CheckedSkill,
        rename: Option<&SkillName>,
    ) -> Result<Result<Option<AddedSkill>, FailedSkill>> {
        let CheckedSkill { located, mut pin, declared, inputs, capabilities, mut notes, reason } = checked;
        let (source, entry) = (&self.listing.source, self.listing.source.entry(&located));
        let (existing, described) = (self.existing_entry(&located, &entry), source.describe(&located));
        if reason.is_some()
            && (existing.is_some()
                || self.summaries.values().flatten().any(|known| known.described == described))
        {
            return Ok(Ok(None));
        }
        let old_name = existing.and_then(|at| self.entry_names.get(&at)).cloned();
        // An entry is named after its path alone, so `x.md` is `x` even where it is a folder.
        let by_path =
            SkillPath::at(located.path.clone()).map_or(located.name.clone(), |by_path| by_path.name);
        let declared = declared.filter(|_| pin.is_some() && existing.is_none());
        let name = rename.or(old_name.as_ref()).or(declared.as_ref()).unwrap_or(&by_path).clone();
        let rank = Rank::of_entry(source.origin());
        let summary =
            SkillSummary { folded: fold(&name), name, rank, described, entry: existing, located: None };
        let (name, moves) = (&summary.name, existing.is_some_and(|at| self.moves_ref(at, &entry)));
        let former = old_name.as_ref().filter(|old| *old != name);
        let shadowing = match self.shadowing(&summary, former, moves, reason.as_deref()) {
            Ok(shadowing) => shadowing,
            Err((message, help)) => {
                let found = source.location(&located).report(Rule::DuplicateName, message).help(help);
                return Ok(Err(FailedSkill::new(name.clone(), vec![found])));
            }
        };

        if let (Some(at), Some(new)) = (existing, &pin) {
            pin = Some(self.repin(at, old_name.as_ref(), new, moves)?);
        }
        let is_renamed = if rename.is_some() {
            rename != old_name.as_ref()
        } else {
            existing.is_none() && *name != by_path
        };
        if let (true, EntrySource::Git(path)) = (is_renamed, &entry) {
            self.rename(path, former, name)?;
        }
        pin.iter().for_each(|pin| self.lock(name, pin, existing.is_none()));
        notes.extend(pin.as_ref().and(name_warning(name)));
        let added = AddedSkill {
            source: source_in_words(&summary),
            outside: pin.as_ref().map(|pin| pin.outside.carried.clone()).unwrap_or_default(),
            commit: pin.map(|pin| pin.commit),
            is_new: existing.is_none() || moves || is_renamed,
            inputs: inputs.iter().map(|input| InputView::of(input, &[])).collect(),
            name: name.clone(),
            gaps: vec![],
            capabilities,
            shadowing,
            reason,
            notes,
        };
        if existing.is_none() {
            self.new.push(entry);
            self.summaries.entry(summary.folded.clone()).or_default().push(summary);
        }
        Ok(Ok(Some(added)))
    }

    /// How `new` stands to other skills of its name, or to its `former` one. The error is a message and its help.
    fn shadowing(
        &self,
        new: &SkillSummary,
        former: Option<&SkillName>,
        moves: bool,
        reason: Option<&str>,
    ) -> Result<Option<String>, (String, &'static str)> {
        match (self.rivalry(new), former, reason) {
            (Err(_) | Ok(Some(_)), _, Some(reason)) => Err((
                format!("{} is not added, though {reason}: the name `{}` is in use", new.described, new.name),
                TAKEN,
            )),
            (Err(taken), ..) => Err((taken, TAKEN)),
            (_, Some(former), _) if moves => {
                let known = format!("{} is already imported as `{former}`", new.described);
                Err((format!("{known}, and a skill is imported in one version"), ONE_CHANGE))
            }
            (_, Some(former), _) => Ok(Some(format!("it was called `{former}`"))),
            (Ok(shadowing), None, _) => Ok(shadowing),
        }
    }

    /// The index of the entry that ai.yaml has for this skill already, in whatever version.
    fn existing_entry(&self, located: &SkillPath, new: &EntrySource) -> Option<usize> {
        let entries = &self.transaction.project.settings.ai.entries;
        let is_same = |at: &usize| match (&entries[*at].source, new) {
            (EntrySource::Git(old), EntrySource::Git(new)) => old.is_same_place(new),
            (EntrySource::Name(name), _) => {
                *name == located.name && self.listing.source.origin() < Origin::Import
            }
            (old, new) => old == new,
        };
        match new {
            EntrySource::Git(new) if self.listing.source.origin() == Origin::Import => {
                self.imports.get(&new.path)?.iter().copied().find(is_same)
            }
            _ => (0..entries.len()).find(is_same),
        }
    }

    /// Whether the user has asked for another ref than the entry at `at` has.
    fn moves_ref(&self, at: usize, new: &EntrySource) -> bool {
        self.listing.is_ref_given && self.transaction.project.settings.ai.entries[at].source != *new
    }

    fn rename(&mut self, source: &GitPath, former: Option<&SkillName>, name: &SkillName) -> Result<()> {
        if let Some(former) = former {
            self.transaction.navyk.remove(&[Key::Name("rename"), Key::Name(former)], 1)?;
            self.transaction.lock.skills.retain(|(locked, _)| locked != former);
            self.transaction.move_named_settings(former, Some(name))?;
        }
        let place = Node::map(source.fields().into_iter().filter(|(key, _)| *key != "ref"));
        self.transaction.navyk.edit(&[Key::Name("rename"), Key::Name(name)], Edit::Set(place))
    }

    fn lock(&mut self, name: &SkillName, pin: &Pin, is_new_entry: bool) {
        // `add` itself tells of a new skill. Any other pin is reported with its diff, or with what it brings.
        if is_new_entry && self.transaction.lock.get(name).is_none() {
            self.transaction.announced.set(name.clone(), pin.clone());
        }
        self.transaction.lock.set(name.clone(), pin.clone());
    }

    /// Which skill of `new`'s name would win, if there is another. The error is a tie.
    fn rivalry(&self, new: &SkillSummary) -> Result<Option<String>, String> {
        let is_rival = |summary: &&SkillSummary| {
            (summary.entry.is_none() || summary.entry != new.entry) && summary.described != new.described
        };
        let Some(rival) = self.summaries.get(&new.folded).into_iter().flatten().find(is_rival) else {
            let hidden = bundled::named(&new.name).filter(|_| new.rank.origin >= Origin::Import);
            return Ok(hidden.map(|bundled| format!("it hides the {} skill", bundled.origin)));
        };
        // Nobody means one local skill to hide another by the depth of its folder.
        match precedence::decide(vec![new, rival], |summary| Rank { depth: new.rank.depth, ..summary.rank }) {
            Some(outcome) if outcome.tied.is_empty() && rival.name == new.name => {
                let verb = if std::ptr::eq(outcome.winner, new) { "hides" } else { "is hidden by" };
                Ok(Some(format!("it {verb} {}", rival.described)))
            }
            _ => Err(format!("`{}` is taken by {}", new.name, rival.described)),
        }
    }

    /// The pin of the existing entry at `at`. That is `new` if its ref `moves`; otherwise only `update` moves it.
    fn repin(&mut self, at: usize, name: Option<&SkillName>, new: &Pin, moves: bool) -> Result<Pin> {
        let project = &self.transaction.project;
        let path = [Key::Name("skills"), Key::Index(at), Key::Name("source"), Key::Name("ref")];
        match (&project.settings.ai.entries[at].source, new.source.reference.written()) {
            (EntrySource::Git(old), _) if !moves => {
                if let Some((_, pin)) = self.transaction.lock.find(name, old) {
                    return Ok(pin.clone());
                }
                let request = FetchRequest::new(old.clone(), None);
                return Ok(project.fetcher.obtain_one(request, VerifyScope::AllFiles, Network::Online)?.pin);
            }
            (_, Some(written)) => self.transaction.ai.edit(&path, Edit::Set(Node::string(&written)))?,
            (_, None) => self.transaction.ai.remove(&path, 0).map(drop)?,
        }
        Ok(new.clone())
    }
}

fn source_in_words(skill: &SkillSummary) -> String {
    match skill.rank.origin {
        Origin::System | Origin::Catalog => format!("navyk's {} skills", skill.rank.origin),
        Origin::Import | Origin::Local | Origin::User => skill.described.clone(),
    }
}

/// Lint is silent about an import's name, which only its authors can mend.
fn name_warning(name: &SkillName) -> Option<String> {
    Some(format!("its name {}, so some agents skip it; `--as NAME` gives it another", spec_violation(name)?))
}
