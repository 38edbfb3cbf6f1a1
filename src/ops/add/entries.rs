//! Enters checked skills into a transaction, beside what the project already has.

use super::listing::SourceListing;
use super::{AddedSkill, CheckedSkill};
use crate::common::{Network, Result, Rule, SkillName, fold};
use crate::config::{AiEntry, EntrySource, GitPath, Pin};
use crate::format::{Edit, Key, Node, SkillPath};
use crate::ops::list::InputView;
use crate::ops::transaction::Transaction;
use crate::resolve::precedence::{self, Rank};
use crate::resolve::{FailedSkill, SkillSummary};
use crate::source::{FetchRequest, Origin, VerifyScope, bundled};

const TAKEN: &str = "import it under another name with `--as NAME`, or remove the other";
const ONE_CHANGE: &str = "change the name or the ref, not both";

pub struct EntryAdder<'a> {
    pub transaction: &'a mut Transaction,
    pub listing: &'a SourceListing,
    /// What the project has, and what has been entered so far.
    pub summaries: Vec<SkillSummary>,
    /// The entries to append.
    pub new: Vec<EntrySource>,
}

impl EntryAdder<'_> {
    /// The inner error concerns this skill alone.
    pub fn enter(
        &mut self,
        checked: CheckedSkill,
        rename: Option<&SkillName>,
    ) -> Result<Result<AddedSkill, FailedSkill>> {
        let CheckedSkill { located, mut pin, skill, capabilities } = checked;
        let (source, entry) = (&self.listing.source, self.listing.source.entry(&located));
        let existing = self.existing_entry(&located, &entry);
        let old_summary =
            existing.and_then(|at| self.summaries.iter().find(|summary| summary.entry == Some(at)));
        let old_name = old_summary.map(|summary| summary.name.clone());
        // An entry is named after its path alone, so `x.md` is `x` even where it is a folder.
        let own_name =
            SkillPath::at(located.path.clone()).map_or(located.name.clone(), |by_path| by_path.name);
        let name = rename.or(old_name.as_ref()).unwrap_or(&own_name).clone();
        let (rank, described) = (Rank::of_entry(source.origin()), source.describe(&located));
        let summary =
            SkillSummary { folded: fold(&name), name, rank, described, entry: existing, located: None };
        let name = &summary.name;
        let refusal = |message: String, help: &str| {
            let found = source.location(&located).report(Rule::DuplicateName, message).help(help);
            Ok(Err(FailedSkill::new(name.clone(), vec![found])))
        };
        let moves = existing.is_some_and(|at| self.moves_ref(at, &entry));
        let former = old_name.as_ref().filter(|old| *old != name);
        let shadowing = match (self.rivalry(&summary), former) {
            (Err(taken), _) => return refusal(taken, TAKEN),
            (_, Some(former)) if moves => {
                let known = format!("{} is already imported as `{former}`", summary.described);
                return refusal(format!("{known}, and a skill is imported in one version"), ONE_CHANGE);
            }
            (_, Some(former)) => Some(format!("it was called `{former}`")),
            (Ok(shadowing), None) => shadowing,
        };
        if let (Some(at), Some(new)) = (existing, &pin) {
            pin = Some(self.repin(at, old_name.as_ref(), new, moves)?);
        }
        let is_renamed = rename.is_some() && rename != old_name.as_ref();
        if let (true, EntrySource::Git(path)) = (is_renamed, &entry) {
            self.rename(path, former, name)?;
        }
        if let Some(pin) = &pin {
            self.lock(name, pin, existing.is_none());
        }
        let added = AddedSkill {
            source: match rank.origin {
                Origin::System | Origin::Catalog => format!("navyk's {} skills", rank.origin),
                Origin::Import | Origin::Local => summary.described.clone(),
            },
            commit: pin.map(|pin| pin.commit),
            is_new: existing.is_none() || moves || is_renamed,
            inputs: skill.inputs.iter().map(|input| InputView::of(input, &[])).collect(),
            name: name.clone(),
            capabilities,
            shadowing,
        };
        if existing.is_none() {
            self.new.push(entry);
            self.summaries.push(summary);
        }
        Ok(Ok(added))
    }

    /// The index of the entry that ai.yaml has for this skill already, in whatever version.
    fn existing_entry(&self, located: &SkillPath, new: &EntrySource) -> Option<usize> {
        let is_same = |entry: &AiEntry| match (&entry.source, new) {
            (EntrySource::Git(old), EntrySource::Git(new)) => old.is_same_place(new),
            (EntrySource::Name(name), _) => {
                *name == located.name && self.listing.source.origin() < Origin::Import
            }
            (old, new) => old == new,
        };
        self.transaction.project.settings.ai.entries.iter().position(is_same)
    }

    /// Whether the user has asked for another ref than the entry at `at` has.
    fn moves_ref(&self, at: usize, new: &EntrySource) -> bool {
        self.listing.is_ref_given && self.transaction.project.settings.ai.entries[at].source != *new
    }

    fn rename(&mut self, source: &GitPath, former: Option<&SkillName>, name: &SkillName) -> Result<()> {
        if let Some(former) = former {
            self.transaction.navyk.remove(&[Key::Name("rename"), Key::Name(former)], 1)?;
            self.transaction.lock.skills.retain(|(locked, _)| locked != former);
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
            summary.folded == new.folded
                && (summary.entry.is_none() || summary.entry != new.entry)
                && summary.described != new.described
        };
        let Some(rival) = self.summaries.iter().find(is_rival) else {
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
