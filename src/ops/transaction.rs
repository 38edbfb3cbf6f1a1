//! A change to ai.yaml, navyk.yaml, the lock and the agents' folders, made together or not at all.

use std::collections::BTreeMap;
use std::sync::Arc;

use tempfile::TempDir;

use super::pins;
use super::pins::{FileChange, PinReport};
use super::sync_report::SyncReport;
use crate::common::{Diagnostic, Error, FileWrite, Network, RelPath, Result, Rule, SkillName, WriteLock, fs};
use crate::config::{AiFile, FileEdit, Lock, NavykFile, SettingsFiles};
use crate::format::Repo;
use crate::project::git_merge::{self, MergeOutcome};
use crate::project::{Project, as_committed, would_change};
use crate::resolve::{Reach, Resolution, Resolver, SkillQuery};
use crate::source::{FetchRequest, VerifyScope};
use crate::sync::{self, SyncMode, SyncPlan, SyncPolicy};

/// What a transaction is about, and so which pins may move and how much it resolves when no agents are set.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SyncScope<'a> {
    /// Everything, to fetch and lock it.
    Everything,
    /// These skills. If one of them cannot be synced, nothing is written.
    Skills(&'a [SkillName]),
    /// These skills. Those that cannot be synced are reported.
    Batch(&'a [SkillName]),
}

impl SyncScope<'_> {
    fn names(self, name: &SkillName) -> bool {
        matches!(self, Self::Skills(names) | Self::Batch(names) if names.contains(name))
    }
}

pub(super) struct Transaction {
    /// As it is on disk, with any merge settled.
    pub project: Project,
    pub ai: FileEdit,
    pub navyk: FileEdit,
    pub lock: Lock,
    /// The patches that change.
    pub patches: BTreeMap<SkillName, FileWrite>,
    /// The pins that the command reports itself.
    pub announced: Lock,
    /// Files of other programs, each of which stands alone.
    pub others: Vec<FileEdit>,
    /// A skill's new file and its old one, which change together with the settings.
    pub moved_file: Option<[FileWrite; 2]>,
    /// A repository that the user has typed, and so trusts from now on.
    pub typed_source: Option<Repo>,
    ai_lock: FileWrite,
    /// What `ai_lock` says, if it can be read.
    lock_on_disk: Option<Lock>,
    settled: MergeOutcome,
    mode: SyncMode,
    writer: WriteLock,
    /// Holds what a sparse checkout lacks, for a check.
    _scratch: Option<TempDir>,
}

impl Transaction {
    /// Waits for the right to write, reads the project again under it, and settles what a merge has left.
    pub fn begin(project: &Project, mode: SyncMode) -> Result<Self> {
        let project = &project.alone();
        let (writer, project, scratch) = match mode {
            SyncMode::Write | SyncMode::Force => (project.begin_writing()?, project.clone(), None),
            SyncMode::Check => {
                let writer = WriteLock::acquire(&project.disk.root, &project.options)?;
                let (committed, scratch) = as_committed(&project.reread())?;
                (writer, committed, scratch)
            }
        };
        // The files are opened before the project is read again, so that any later edit shows when they are saved.
        let opened = open_settings(&project);
        let mut project = if mode == SyncMode::Check {
            project
        } else {
            project.reread_and(|settings| verify_cached(&project, settings))
        };
        // If a file cannot be opened, the project's own diagnostics say more about it than this error.
        let explain =
            |error| project.settings.verify().and(project.settings.sound_lock()).err().unwrap_or(error);
        let (mut ai, mut navyk, ai_lock) = opened.map_err(explain)?;
        if mode != SyncMode::Check {
            project.disk.checkout.require_submodules(&project.skill_places())?;
            project.disk.require_on_disk(&project.layout().folder)?;
            project.require_rules_from_above()?;
        }

        let settled = git_merge::settle(&project.disk, [&mut ai, &mut navyk], &ai_lock)?;
        let lock_on_disk = project.settings.lock.as_ref().ok().cloned();
        project.settings = with_edits(&project, &ai, &navyk);
        if let Some(merged) = &settled.lock {
            project.settings.lock = Ok(merged.clone());
        }
        project.settings.verify()?;
        let mut transaction = Self {
            lock: project.settings.sound_lock()?.clone(),
            announced: Lock::default(),
            others: vec![],
            patches: BTreeMap::new(),
            moved_file: None,
            typed_source: None,
            _scratch: scratch,
            project,
            ai,
            navyk,
            ai_lock,
            lock_on_disk,
            settled,
            mode,
            writer,
        };
        transaction.settle_patches()?;
        Ok(transaction)
    }

    fn settle_patches(&mut self) -> Result<()> {
        for (name, patch) in super::patch::after_merge::mend(&mut self.project)? {
            self.set_patch(&name, patch)?;
            self.settled.files.push(self.project.layout().patch(&name));
        }
        Ok(())
    }

    /// Whether a merge has had conflicts in the project, so that the copies may need settling too.
    pub fn is_in_merge(&self) -> Result<bool> {
        Ok(!self.project.disk.checkout.conflicts_in(&RelPath::default())?.is_empty())
    }

    /// Takes the project as a clone will have it, without the settings that git ignores. Returns those.
    pub fn leave_out_ignored_settings(&mut self) -> Result<Vec<sync::UncommittableFile>> {
        let layout = self.project.layout().clone();
        let patches = self.project.settings.patches.keys().map(|name| layout.patch(name));
        let left_out = sync::ignored_settings(
            &self.project,
            &layout.settings_files().into_iter().chain(patches).collect::<Vec<_>>(),
        )?;
        for file in &left_out {
            if file.path == layout.ai {
                self.project.settings.ai = AiFile::default();
            } else if file.path == layout.navyk {
                self.project.settings.navyk = NavykFile::default();
            } else if file.path != layout.lock {
                self.project.settings.patches.retain(|name, _| layout.patch(name) != file.path);
            } else {
                self.project.settings.lock = Ok(Lock::default());
                (self.lock, self.lock_on_disk) = (Lock::default(), Some(Lock::default()));
            }
        }
        Ok(left_out)
    }

    /// The project as it will be.
    pub fn preview(&self) -> Project {
        let mut settings = with_edits(&self.project, &self.ai, &self.navyk);
        for (name, FileWrite { path, after, .. }) in &self.patches {
            settings.patches.remove(name);
            settings.patches.extend(
                after.as_ref().map(|bytes| (name.clone(), fs::to_source(path.to_string(), Ok(bytes)))),
            );
        }
        self.project.with_settings(SettingsFiles { lock: Ok(self.lock.clone()), ..settings })
    }

    fn is_lock_changed(&self) -> bool {
        self.lock_on_disk.as_ref() != Some(&self.lock)
    }

    /// Writes the settings and the lock, and returns the files that changed.
    pub fn save(&self) -> Result<Vec<RelPath>> {
        let mut ai_lock = self.ai_lock.clone();
        if self.ai.is_changed() {
            self.project.refuse_if_locked("ai.yaml")?;
        }
        if self.is_lock_changed() {
            self.project.refuse_if_locked("ai.lock")?;
            ai_lock.after = self.lock.to_bytes(self.project.root())?;
        }
        let mut together = vec![self.navyk.to_write(), self.ai.to_write(), ai_lock];
        together.extend(self.patches.values().cloned());
        if let Some([new, old]) = self.moved_file.clone() {
            together.insert(0, new);
            together.push(old);
        }
        let others: Vec<FileWrite> = self.others.iter().map(FileEdit::to_write).collect();
        self.writer.verify(&together)?;
        self.writer.verify(&others)?;
        if let Some(repo) = &self.typed_source {
            super::trust::remember(&self.project, repo)?;
        }
        self.writer.commit(&together)?;
        others.chunks(1).try_for_each(|alone| self.writer.commit(alone))?;
        Ok(together.into_iter().filter(FileWrite::is_change).map(|write| write.path).collect())
    }

    /// Plans the sync, and then carries it out unless this is a check.
    pub fn finish(mut self, scope: SyncScope) -> Result<SyncReport> {
        let (mut synced, plan) = self.plan(scope)?;
        if self.mode == SyncMode::Check {
            return Ok(synced);
        }
        let written = self.save()?;
        synced.left_out = sync::ignored_settings(&self.project, &written)?;
        if let Some(plan) = plan {
            let [left_out, altered] = plan.apply(&self.writer, &self.project)?;
            synced.left_out.extend(left_out);
            synced.altered = altered;
        }
        Ok(synced)
    }

    /// Brings `lock` in line with the settings, and works out the rest of the sync. Nothing is written.
    pub fn plan(&mut self, scope: SyncScope) -> Result<(SyncReport, Option<SyncPlan>)> {
        if self.ai.is_changed() && self.settled.files.contains(&self.ai.path) {
            self.project.refuse_if_locked("ai.yaml has a merge that is not settled, so it")?;
        } else if self.ai.is_changed() {
            self.project.refuse_if_locked("ai.yaml")?;
        } // An entry that was edited by hand moves only with a command that is about it.
        let (mut whole, held) = match scope {
            SyncScope::Everything => (self.preview(), vec![]),
            _ => pins::as_locked(&self.preview(), |name| !scope.names(name), true)?,
        };
        if self.mode != SyncMode::Check && !whole.settings.patches.is_empty() {
            self.merge_patches(&mut whole)?;
        }
        // A skill that git ignores is one user's own. Its text must not reach a copy that is committed, and it must
        // not sway what every clone gets. So it takes part only where git ignores every copy too.
        let has_local_skills =
            whole.layout().skills.under(whole.disk.root.path()).exists() || whole.skill_places().len() > 1;
        let lock = self.lock.clone();
        if has_local_skills && sync::is_personal(&whole)? {
            return self.plan_for(whole, scope, held);
        } else if has_local_skills && self.mode != SyncMode::Check && sync::ignores_agent_folders(&whole)? {
            let (synced, plan) = self.plan_for(whole.clone(), scope, held.clone())?;
            if plan.as_ref().map_or(Ok(true), |plan| plan.is_all_ignored(&whole))? {
                return Ok((synced, plan));
            }
        }
        log::debug!("any skill that git ignores is left out, since the copies may be committed");
        self.lock = lock;
        self.plan_for(whole.into_shared(), scope, held)
    }

    fn plan_for(
        &mut self,
        future: Project,
        scope: SyncScope,
        held: Vec<Diagnostic>,
    ) -> Result<(SyncReport, Option<SyncPlan>)> {
        let resolver = Resolver::new(&future)?;
        let has_agents = resolver.agents().is_some();
        if has_agents {
            future.refuse_overlapping_folders(resolver.named_folders().unwrap_or_default())?;
        }
        let resolves = scope == SyncScope::Everything || has_agents;
        let resolution = if resolves {
            resolver.resolve(SkillQuery::all(Reach::Declared, VerifyScope::AllFiles))
        } else {
            Resolution::default()
        };
        let is_conclusive = resolves && resolution.is_conclusive();
        let may_go = |name: &SkillName| is_conclusive || scope.names(name);
        self.lock = resolver.lock_for(&resolution, may_go)?;
        self.settled.verify_kept(future.layout(), &self.lock, |name| scope.names(name))?;
        let policy = SyncPolicy {
            is_check: self.mode == SyncMode::Check,
            is_forced: &|name| {
                self.mode == SyncMode::Force && (scope == SyncScope::Everything || scope.names(name))
            },
            may_go: &may_go,
            earlier: &self.project,
        };
        let plan = if has_agents { Some(SyncPlan::new(&resolver, &resolution, &policy)?) } else { None };
        for (owner, plan) in
            resolver.bases_on_disk().chain([&future]).filter_map(|owner| Some((owner, plan.as_ref()?)))
        {
            sync::refuse_private_settings(owner, &future, plan)?;
        }
        let mut synced = SyncReport::new(resolver.agent_folders(), &resolution, plan.as_ref());
        synced.diagnostics.extend(held);
        if scope == SyncScope::Everything {
            synced.name_lfs_pointers(&resolver, &resolution);
        }
        synced.lock_changed = self.is_lock_changed();
        synced.merged.clone_from(&self.settled.files);
        synced.merged.retain(|file| *file != self.ai_lock.path || synced.lock_changed);
        synced.merge_notes.clone_from(&self.settled.notes);
        if let SyncScope::Skills(names) = scope {
            synced.refuse_if_stuck(names)?;
        }
        let stale: Vec<Diagnostic> =
            synced.diagnostics.iter().filter(|found| found.rule == Rule::StaleLock).cloned().collect();
        if self.project.options.locked && (synced.lock_changed || !stale.is_empty()) {
            return Err(Error { diagnostics: stale, ..would_change("ai.lock") });
        }
        if synced.lock_changed && self.mode != SyncMode::Check {
            synced.pins =
                PinReport::between(&self.project, &future.with_lock(self.lock.clone()), &self.announced)?;
            // A pin that was lost may have left a copy, which is then the version that was reviewed.
            for skill in synced.pins.skills.iter_mut().filter(|skill| skill.is_first_pin()) {
                let replaced = plan.iter().flat_map(|plan| plan.replacements(&skill.name));
                skill.files = replaced.map(|(path, old, new)| FileChange::new(path, old, new)).collect();
            }
        }
        Ok((synced, plan))
    }
}

/// Verifies the cache's copy of each pin, which a sync would otherwise do later.
fn verify_cached(project: &Project, settings: &SettingsFiles) {
    if let (Ok(lock), true) = (&settings.lock, settings.navyk.has_agents) {
        let requests = lock.skills.iter().map(|(_, pin)| FetchRequest::new(pin.source.clone(), Some(pin)));
        project.fetcher.prefetch(requests.collect(), VerifyScope::AllFiles, Network::Offline);
    }
}

fn open_settings(project: &Project) -> Result<(FileEdit, FileEdit, FileWrite)> {
    let (root, [ai, navyk, lock]) = (&project.disk.root, project.layout().settings_files());
    Ok((FileEdit::open(root, &ai)?, FileEdit::open(root, &navyk)?, FileWrite::read(root, lock)?))
}

fn with_edits(project: &Project, ai: &FileEdit, navyk: &FileEdit) -> SettingsFiles {
    let mut settings = project.settings.clone();
    if ai.is_changed() {
        settings.ai = AiFile::read(&ai.source(), project.root());
    }
    if navyk.is_changed() {
        settings.navyk = NavykFile::read(&navyk.source(), project.root());
    }
    settings
}

/// The project as a commit would have it: in a hook, the one being made. A scratch copy may hold its files.
fn as_committed(project: &Project) -> Result<(Project, Option<TempDir>)> {
    let checkout = match project.disk.checkout.of_commit_under_way()? {
        Some(checkout) if !sync::is_personal(project)? => Arc::new(checkout),
        _ => project.disk.checkout.clone(),
    };
    checkout.refuse_changed_submodules(&project.skill_places())?;
    as_committed::fill_in(project, &checkout)
}

/// `project`, or what it will be once the merge that has made its files unreadable is settled.
pub(super) fn readable(project: &Project, mode: SyncMode) -> Result<Project> {
    if project.settings.verify().is_ok() && project.settings.lock.is_ok() {
        return Ok(project.clone());
    }
    Ok(Transaction::begin(project, mode)?.preview())
}
