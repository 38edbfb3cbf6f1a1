//! `adopt`: takes over the skills that other managers, or people, have put in the agents' folders.

mod claims;
mod decide;
mod declare;
mod edits;
mod installed;
mod rehearse;
mod take_over;
mod upstream;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::pins::FileChange;
use super::sync_report::SyncReport;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Error, RelPath, Result, SkillName, fold};
use crate::format::{Capabilities, Commit};
use crate::project::Project;
use crate::resolve::{Reach, Resolver};
use crate::sync::SyncMode;
use claims::OtherLock;
use decide::{Adoption, Decider};
use installed::InstalledSkill;
use rehearse::Rehearsal;
use take_over::Handover;

/// The outcome of [`adopt`].
#[derive(Debug, Default, Serialize)]
pub struct Adopted {
    pub skills: Vec<AdoptedSkill>,
    /// The skills that stay as they were.
    pub left: Vec<LeftSkill>,
    /// The agents that join those in navyk.yaml.
    pub agents: Vec<&'static str>,
    /// The folders that get the copies.
    pub folders: Vec<String>,
    /// The copies that go, since navyk fills other folders.
    pub moved: Vec<String>,
    /// The copies in which private files stay behind.
    pub remains: Vec<String>,
    pub locks: Vec<OtherLock>,
    /// A dry run has none.
    pub sync: Option<SyncReport>,
}

#[derive(Debug, Serialize)]
pub struct AdoptedSkill {
    pub name: SkillName,
    /// Where it comes from now, in words.
    pub source: String,
    pub commit: Option<Commit>,
    /// The file that keeps its edits.
    pub patch: Option<RelPath>,
    /// Why it is a local skill, if it was installed from elsewhere.
    pub reason: Option<String>,
    /// How what agents read of it changes.
    pub files: Vec<FileChange>,
    /// What it brings, if only its lock was there.
    #[serde(rename = "powers")]
    pub capabilities: Capabilities,
}

#[derive(Debug, Serialize)]
pub struct LeftSkill {
    pub name: SkillName,
    #[serde(rename = "reason", serialize_with = "as_text")]
    pub error: Error,
}

fn as_text<S: serde::Serializer>(error: &Error, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}

struct PlannedSkill {
    name: SkillName,
    installed: InstalledSkill,
    adoption: Adoption,
}

/// Makes an import or a local skill of each skill in the agents' folders or in another manager's lock, and syncs.
pub fn adopt(project: &Project, is_dry_run: bool) -> Result<Adopted> {
    let mut transaction =
        Transaction::begin(project, if is_dry_run { SyncMode::Check } else { SyncMode::Write })?;
    let mut adopted = Adopted::default();
    let planned = plan(&transaction.project, &mut adopted)?;
    let planned = enter_sound(&mut transaction, planned, &mut adopted)?;
    adopted.left.sort_by(|a, b| a.name.cmp(&b.name));
    let future = transaction.preview();
    for lock in &mut adopted.locks {
        lock.can_go &= adopted.left.iter().all(|left| !lock.names.contains(&left.name));
        // For a skill that has no pin, the lock is the only record of its source.
        lock.can_go &= lock.imports.iter().all(|name| transaction.lock.get(name).is_some());
    }
    let resolver = Resolver::new(&future)?;
    adopted.folders = resolver.agent_folders();
    let handover = Handover::plan(&future, &adopted.folders, &planned)?;
    adopted.moved = handover.leaving.iter().map(|copy| copy.shown.clone()).collect();
    if is_dry_run {
        return Ok(adopted);
    }
    if !planned.is_empty() {
        future.refuse_overlapping_folders(resolver.named_folders().unwrap_or_default())?;
        transaction.save()?;
        handover.carry_out(&future)?;
    }
    drop(transaction);
    // This also finishes an `adopt` that was cut short after its last step of its own.
    let names: Vec<SkillName> = planned.into_iter().map(|skill| skill.name).collect();
    adopted.sync = Some(Transaction::begin(project, SyncMode::Write)?.finish(SyncScope::Batch(&names))?);
    Ok(adopted)
}

/// Decides on every skill. Those that cannot be adopted, and the locks, go into `adopted`.
fn plan(project: &Project, adopted: &mut Adopted) -> Result<Vec<PlannedSkill>> {
    let resolver = Resolver::new(project)?;
    resolver.verify()?;
    let decider = Decider {
        declared: resolver.summaries(),
        synced: resolver.all(Reach::Declared),
        resolver: &resolver,
    };
    let mut installed = installed::find(project, resolver.named_folders().unwrap_or_default())?;
    let claims;
    (claims, adopted.locks) = claims::gather(project, &installed)?;
    let (known_folders, mut sources) = (project.layout().all_agent_folders(), BTreeMap::new());
    for (name, claim) in claims.iter().filter(|(name, _)| decider.rival(name).is_none()) {
        let skill = installed.entry(name.clone()).or_default();
        if skill.copies.is_empty() {
            let in_scope = |folder: &String| match project.layout().home {
                Some(_) => format!("~/{folder}"),
                None => folder.clone(),
            };
            skill
                .folders
                .extend(claim.folders.iter().map(in_scope).filter(|folder| known_folders.contains(folder)));
        }
        if let (Ok(Some(source)), None, None) = (&claim.source, &skill.obstacle, &skill.linked_source)
            && resolver.check_allowed(&source.repo).is_ok()
        {
            project.refuse_if_offline("`adopt`")?;
            sources.insert(name.clone(), (source, claim.time));
        }
    }
    let mut downloads = upstream::fetch(project, &sources, &installed);

    let (mut planned, mut folded_names, mut places) = (vec![], BTreeSet::new(), vec![]);
    for (name, installed) in installed {
        let mut download = downloads.remove(&name);
        if let Some(Ok(found)) = &download {
            let place = found.pin.source.clone();
            if places.iter().any(|taken| place.is_same_place(taken)) {
                download = Some(Err(Error::content(format!("{place} is imported under another name"))));
            }
            places.push(place);
        }
        let decided = match folded_names.insert(fold(&name)) {
            true => decider.decide(&name, &installed, claims.get(&name), download),
            false => {
                Err(Error::content("another skill has its name, but for letter case").hint("rename one"))
            }
        };
        match decided {
            // Only a link to the project's own skill was found.
            Ok(Adoption::Declared) if installed.copies.is_empty() && installed.links.is_empty() => {}
            Ok(adoption) => planned.push(PlannedSkill { name, installed, adoption }),
            Err(error) => adopted.left.push(LeftSkill { name, error }),
        }
    }
    Ok(planned)
}

/// Enters those of `planned` whose copies navyk can make, and returns them. One may need another, so after a failure
/// the rest are tried again.
fn enter_sound(
    transaction: &mut Transaction,
    mut planned: Vec<PlannedSkill>,
    adopted: &mut Adopted,
) -> Result<Vec<PlannedSkill>> {
    let untouched = (transaction.ai.clone(), transaction.navyk.clone(), transaction.lock.clone());
    while !planned.is_empty() {
        let agents = declare::enter(transaction, &planned)?;
        let rehearsals = rehearse::rehearse(&transaction.preview(), &planned)?;
        if rehearsals.iter().all(Result::is_ok) {
            adopted.agents = agents.iter().map(|agent| agent.name).collect();
            adopted.remains =
                rehearsals.iter().flatten().flat_map(|rehearsal| rehearsal.remains.clone()).collect();
            let sound = planned.iter().zip(rehearsals.into_iter().flatten());
            adopted.skills =
                sound.map(|(skill, rehearsal)| describe(&transaction.project, skill, rehearsal)).collect();
            break;
        }
        (transaction.ai, transaction.navyk, transaction.lock) = untouched.clone();
        transaction.patches.clear();
        for (skill, rehearsal) in std::mem::take(&mut planned).into_iter().zip(rehearsals) {
            match rehearsal {
                Ok(_) => planned.push(skill),
                Err(error) => adopted.left.push(LeftSkill { name: skill.name, error }),
            }
        }
    }
    Ok(planned)
}

fn describe(
    project: &Project,
    skill: &PlannedSkill,
    Rehearsal { files, capabilities, .. }: Rehearsal,
) -> AdoptedSkill {
    let (name, layout) = (skill.name.clone(), project.layout());
    let (source, commit, patch, reason) = match &skill.adoption {
        Adoption::Import { pin, patch } => (
            pin.source.to_string(),
            Some(pin.commit.clone()),
            patch.as_ref().map(|_| layout.patch(&name)),
            None,
        ),
        Adoption::Local(reason) => {
            (layout.skills.unchecked_child(&name).to_string(), None, None, reason.clone())
        }
        Adoption::Linked(path) => (path.to_string(), None, None, None),
        Adoption::Declared => ("the skill of this name that is declared".to_owned(), None, None, None),
    };
    AdoptedSkill { name, source, commit, patch, reason, files, capabilities }
}
