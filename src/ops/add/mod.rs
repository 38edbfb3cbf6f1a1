//! `add`: checks skills from a source, then declares, locks and syncs them.

mod check;
mod choice;
mod entries;
mod left_out;
mod listing;
mod namesakes;
mod plugins;
pub(super) mod typed_source;

pub use left_out::LeftOut;
pub use typed_source::split_skill;

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;

use super::list::InputView;
use super::sync_report::SyncReport;
use super::test::{self, Rerouted};
use super::transaction::{self, SyncScope, Transaction};
use crate::common::{
    Diagnostic, Error, Network, RelPath, Result, Rule, SkillName, escape, name, parallel, words,
};
use crate::config::{Agent, EntrySource};
use crate::format::versions::VersionRange;
use crate::format::{Capabilities, Commit, Repo};
use crate::project::Project;
use crate::resolve::{FailedSkill, Resolver};
use crate::source::VerifyScope;
use crate::sync::SyncMode;
use check::CheckedSkill;
use entries::EntryAdder;
use listing::SourceListing;
use plugins::SourcePlugin;

/// Where [`add`] looks.
#[derive(Clone, Debug, Default)]
pub struct AddOptions {
    /// A catalog name, `org/repo`, `github:org/repo`, a git URL, a folder's web URL, or a path.
    pub source: String,
    /// The folder that a relative path starts from.
    pub start: PathBuf,
    /// A folder within the source.
    pub path: Option<String>,
    /// A plugin of the source's marketplace.
    pub plugin: Option<String>,
    /// A branch, a commit or a tag.
    pub reference: Option<String>,
    /// The range of tags to follow, and the skills that those may be named after.
    pub range: Option<(VersionRange, Vec<String>)>,
    /// Another name for the one skill that is imported.
    pub rename: Option<String>,
    /// Whether the skills that the chosen ones need stay behind.
    pub declines_needed: bool,
    /// Agents that join those in navyk.yaml.
    pub agents: Vec<&'static Agent>,
}

/// Which of a source's skills to add.
pub enum SkillChoice<'a> {
    /// These. If one cannot be added, none is, unless a name has a `*`.
    Named(&'a [String]),
    /// All that can be added; the rest are counted.
    All,
    /// The only one, or else those at the indices that this returns.
    Pick(&'a mut dyn FnMut(&[SourceSkill]) -> Result<Vec<usize>>),
}

impl SkillChoice<'_> {
    /// Whether skills that cannot be added are skipped.
    fn is_batch(&self) -> bool {
        match self {
            Self::Named(names) => names.iter().any(|name| name.contains('*')),
            other => matches!(other, Self::All),
        }
    }
}

/// What a source offers.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SourceContents {
    pub skills: Vec<SourceSkill>,
    pub plugins: Vec<SourcePlugin>,
    pub left_out: Vec<LeftOut>,
    /// What else may hold skills, and was not looked into.
    pub notes: Vec<String>,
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
    /// Why it was added, if it was not asked for.
    pub reason: Option<String>,
    /// What its copy carries from outside its folder.
    pub outside: Vec<RelPath>,
    /// What else there is to know of it.
    pub notes: Vec<String>,
    /// What it names and will not have.
    pub gaps: Vec<Diagnostic>,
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
    pub left_out: Vec<LeftOut>,
    /// What else may hold skills, and was not looked into.
    pub notes: Vec<String>,
    /// Whether the source's URL held credentials, which were used and not saved.
    pub dropped_credentials: bool,
    /// The routing cases of other skills that these do harm to.
    pub rerouted: Vec<Rerouted>,
    pub sync: SyncReport,
}

/// The skills that a source offers. Nothing is written.
pub fn source_skills(project: &Project, options: &AddOptions) -> Result<Vec<SourceSkill>> {
    Ok(SourceListing::new(project, options)?.offers()?.into_iter().map(|(_, skill)| skill).collect())
}

/// The same, with its plugins and what it does not offer.
pub fn source_contents(project: &Project, options: &AddOptions) -> Result<SourceContents> {
    let mut listing = SourceListing::new(project, options)?;
    let skills = listing.offers()?.into_iter().map(|(_, skill)| skill).collect();
    let mut contents = SourceContents {
        skills,
        plugins: vec![],
        left_out: listing.left_out(),
        notes: listing.submodules()?,
    };
    if listing.start.is_root() && options.plugin.is_none() {
        match plugins::list(&*listing.source) {
            Ok(plugins) => contents.plugins = plugins,
            Err(error) if error.rule.is_some() => contents.notes.push(error.message),
            Err(error) => return Err(error),
        }
    }
    if contents.plugins.is_empty() {
        listing.refuse_if_empty(options.plugin.as_deref())?;
    }
    Ok(contents)
}

/// Adds skills to ai.yaml and the lock, and syncs if agents are set.
pub fn add(project: &Project, options: &AddOptions, choice: SkillChoice, mode: SyncMode) -> Result<Added> {
    let rename = options.rename.as_deref().map(name::for_new_skill).transpose()?;
    let mut project = transaction::readable(project, mode)?;
    let inherited = Resolver::new(&project)?.agents().unwrap_or_default().to_vec();
    project.settings.navyk.agents = [inherited, options.agents.clone()].concat();
    let mut listing = SourceListing::new(&project, options)?;
    listing.refuse_if_empty(options.plugin.as_deref())?;
    let is_batch = choice.is_batch();
    let (wanted, mut skipped) = choice::choose(&mut listing, choice, !options.declines_needed)?;
    listing.refuse_if_empty(options.plugin.as_deref())?;
    let (source, asked) =
        (&*listing.source, wanted.iter().filter(|skill| skill.reason.is_none()).collect::<Vec<_>>());
    let is_one_import =
        matches!(&asked[..], [only] if matches!(source.entry(&only.located), EntrySource::Git(_)));
    if rename.is_some() && !is_one_import && skipped.is_empty() {
        return Err(
            Error::usage("`--as` renames one imported skill").hint("choose it with `--skill` or `--path`")
        );
    }

    // The slow part comes before the project is locked.
    let requests = wanted.iter().filter_map(|skill| source.request(&skill.located));
    project.fetcher.prefetch(requests.collect(), VerifyScope::AllFiles, Network::Online);
    let (mut checked, mut declined) = (vec![], vec![]);
    for (is_asked, result) in parallel::map(wanted, |skill| {
        (skill.reason.is_none(), check::check(source, &listing.project.disk, skill))
    }) {
        match result {
            Ok(skill) => checked.push(skill),
            Err(failure) => if is_asked { &mut skipped } else { &mut declined }.push(failure),
        }
    }

    let mut transaction = Transaction::begin(&project, mode)?;
    transaction.typed_source.clone_from(&listing.typed);
    transaction.add_agents(&options.agents)?;
    let mut skills =
        enter_all(&mut transaction, &listing, checked, rename.as_ref(), [&mut skipped, &mut declined])?;
    let is_stuck = !skipped.is_empty() && (!is_batch || skills.is_empty());
    skipped.extend(declined);
    let diagnostics: Vec<Diagnostic> =
        skipped.iter().flat_map(|failure| failure.diagnostics.clone()).collect();
    if is_stuck || diagnostics.iter().any(|found| found.rule == Rule::Unavailable) {
        let names = words::list(skipped.iter().map(|failure| &failure.name), "and");
        return Err(Error::caused_by(format!("cannot add {names}, so nothing was changed"), diagnostics));
    }
    if listing.is_ref_given {
        let range = options.range.as_ref().map(|(range, _)| range);
        skills.iter().try_for_each(|skill| transaction.set_range(&skill.name, range))?;
    }
    name_gaps(&transaction.preview(), &mut skills)?;
    let rerouted = test::rerouted(&transaction.project, &transaction.preview());

    // What a needed skill needs in turn is not brought, so it may be unable to run yet.
    let asked = skills.iter().filter(|skill| is_batch || skill.reason.is_none());
    let names: Vec<SkillName> = asked.map(|skill| skill.name.clone()).collect();
    let is_lenient = is_batch || options.declines_needed;
    let sync =
        transaction.finish(if is_lenient { SyncScope::Batch(&names) } else { SyncScope::Skills(&names) })?;
    let dropped_credentials = listing.typed.as_ref().is_some_and(Repo::had_credentials);
    let (left_out, notes) =
        if is_batch { (listing.left_out(), listing.submodules()?) } else { Default::default() };
    Ok(Added { skills, diagnostics, skipped, left_out, notes, dropped_credentials, rerouted, sync })
}

/// The skills that cannot be entered go to `skipped` if they were asked for, and else to `declined`.
fn enter_all(
    transaction: &mut Transaction,
    listing: &SourceListing,
    mut checked: Vec<CheckedSkill>,
    rename: Option<&SkillName>,
    [skipped, declined]: [&mut Vec<FailedSkill>; 2],
) -> Result<Vec<AddedSkill>> {
    // A name that two skills lay claim to was most likely copied along with a template.
    let mut claims = HashMap::<SkillName, usize>::new();
    for skill in &checked {
        let declared = skill.declared.iter().filter(|declared| **declared != skill.located.name);
        declared.chain([&skill.located.name]).for_each(|name| *claims.entry(name.clone()).or_default() += 1);
    }
    checked.iter_mut().for_each(|skill| drop(skill.declared.take_if(|declared| claims[declared] > 1)));

    let (mut adder, mut skills) = (EntryAdder::new(transaction, listing)?, vec![]);
    for skill in checked {
        let is_asked = skill.reason.is_none();
        match adder.enter(skill, rename.filter(|_| is_asked))? {
            Ok(added) => skills.extend(added),
            Err(failure) if is_asked => skipped.push(failure),
            Err(failure) => declined.push(failure),
        }
    }
    let new = adder.new;
    transaction.add_entries(&new).map(|()| skills)
}

/// Adds to each of `skills` what will keep it from working.
fn name_gaps(future: &Project, skills: &mut [AddedSkill]) -> Result<()> {
    let (resolver, lock) = (Resolver::new(future)?, future.settings.sound_lock()?);
    for skill in skills.iter_mut().filter(|skill| !resolver.shared.is_enabled(&skill.name)) {
        skill
            .notes
            .push(format!("it is disabled; `navyk enable {}` ends that", escape::shell_word(&skill.name)));
    }
    for skill in skills.iter_mut().filter(|skill| skill.is_new && skill.commit.is_some()) {
        skill.gaps = lock.get(&skill.name).map(|pin| resolver.gaps_of(&skill.name, pin)).unwrap_or_default();
    }
    Ok(())
}
