//! `sync`, and the upkeep of the cache.

use std::path::PathBuf;

use super::sync_report::SyncReport;
use super::transaction::{SyncScope, Transaction};
use crate::cache::{Cache, DAY, Pruned};
use crate::common::{Error, Result};
use crate::config::Agent;
use crate::format::{Edit, Key, Node};
use crate::project::Project;
use crate::resolve::Resolver;
use crate::sync::{self, SyncMode};

/// Fetches and locks what the project declares, and fills its agents' folders. `agents` join those in
/// navyk.yaml. Skills that cannot be synced are reported, and keep their copies.
///
/// If it `is_strict`, or the project says so, the report has the skills that navyk has not written.
pub fn sync(
    project: &Project,
    agents: &[&'static Agent],
    mode: SyncMode,
    is_strict: bool,
) -> Result<SyncReport> {
    let mut transaction = Transaction::begin(project, mode)?;
    if mode == SyncMode::Check {
        leave_out_ignored_settings(&mut transaction)?;
    }
    transaction.add_agents(agents)?;
    let future = transaction.preview();
    let (has_agents, is_managed_only) =
        Resolver::new(&future).map(|resolver| (resolver.agents().is_some(), resolver.is_managed_only()))?;
    if mode == SyncMode::Check
        && !has_agents
        && let Some(folder) = sync::filled_folder(&future)?
    {
        return Err(Error::content(format!(
            "{folder} has navyk's copies, and navyk.yaml sets no agents to check them for"
        ))
        .hint("run `navyk sync --agent NAME`, or set `agents: []` and sync to remove them"));
    }
    // A check may read a scratch copy, which goes with the transaction.
    let mut unmanaged =
        if is_strict || is_managed_only { sync::shared_unmanaged_skills(&future)? } else { vec![] };
    let synced = transaction.finish(SyncScope::Everything)?;
    unmanaged.retain(|skill| {
        synced.changes.iter().all(|change| *skill != format!("{}/{}", change.folder, change.name))
    });
    Ok(SyncReport { unmanaged, ..synced })
}

fn leave_out_ignored_settings(transaction: &mut Transaction) -> Result<()> {
    for file in transaction.leave_out_ignored_settings()? {
        let note = format!(
            "git ignores {} by {}, so the check goes without it, as in a clone; commit it with `git add --force`, or ignore the agents' folders too",
            file.path, file.rule
        );
        transaction.project.options.listener.note(&note);
    }
    Ok(())
}

impl Transaction {
    pub(super) fn add_agents(&mut self, agents: &[&'static Agent]) -> Result<()> {
        if agents.is_empty() {
            return Ok(());
        }
        // The project's own list replaces its base's, so it starts with those.
        let (own, future) = (&self.project.settings.navyk, self.preview());
        let mut all = if own.has_agents {
            own.agents.clone()
        } else {
            Resolver::lenient(&future)?.agents().unwrap_or_default().to_vec()
        };
        let (known, had) = (own.agents.len(), all.len());
        for agent in agents {
            all.extend(Some(agent).filter(|agent| !all.contains(agent)));
        }
        if all.len() == had {
            return Ok(());
        }
        let (key, names) = ([Key::Name("agents")], |agents: &[&Agent]| {
            agents.iter().map(|agent| Node::string(agent.name)).collect::<Vec<_>>()
        });
        // A lone `agents: claude` is no list to append to.
        self.navyk
            .edit(&key, Edit::Append(names(&all[known..])))
            .or_else(|_| self.navyk.edit(&key, Edit::Set(Node::list(names(&all)))))
    }
}

/// The cache's folder.
pub fn cache_dir(project: &Project) -> Result<PathBuf> {
    project.options.cache_folder().map(PathBuf::from)
}

/// Removes what has not been used for `days`, apart from what `project`, those within it and the user have locked.
/// `None` removes everything.
pub fn cache_prune(project: &Project, days: Option<u32>) -> Result<Pruned> {
    let lock = days.map(|_| project.settings.sound_lock()).transpose()?;
    let roots = if days.is_some() { project.nested_roots()? } else { vec![] };
    let nested: Vec<Project> =
        roots.iter().filter(|root| !root.is_root()).filter_map(|root| project.beside(root).ok()).collect();
    let others = lock.and(project.users_set()).into_iter().chain(&nested);
    let pins = lock
        .into_iter()
        .chain(others.filter_map(|other| other.settings.lock.as_ref().ok()))
        .flat_map(|lock| lock.skills.iter().map(|(_, pin)| pin).chain(&lock.bases));
    let kept: Vec<_> = pins.collect();
    Cache::new(project.options.cache_folder()?).prune(DAY * days.unwrap_or(0), &kept, &project.options)
}
