//! `export`: the project's own skills as plain folders, for people without navyk.

mod exporters;
mod leaks;
mod manifests;
mod modes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::common::{
    Diagnostic, Error, IoContext, RelPath, Result, RootFolder, Rule, SkillName, WriteLock, parallel,
};
use crate::config::{FOLDER, ProjectLayout};
use crate::project::Project;
use crate::prompt::PromptPlan;
use crate::resolve::{FailedSkill, Reach, Resolution, ResolvedSkill, Resolver};
use crate::source::LocalSource;
use crate::sync::{AgentFolder, CopyChange, CopyConflict, SkillCopy, SyncMode, SyncPlan, SyncPolicy};

/// The outcome of [`export`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Exported {
    /// The folder, from the top of its repository.
    pub folder: String,
    pub skills: Vec<SkillName>,
    /// What was written, or in a check what would be.
    pub changes: Vec<CopyChange>,
    /// The same for the manifests.
    pub manifests: Vec<RelPath>,
    pub conflicts: Vec<CopyConflict>,
    /// What kept skills out.
    pub diagnostics: Vec<Diagnostic>,
}

/// Fills `folder` as `sync` fills an agent's, and so touches only what it has written itself.
pub fn export(project: &Project, folder: &Path, mode: SyncMode, has_marketplace: bool) -> Result<Exported> {
    let project = project.clone().into_shared();
    let mut resolver = Resolver::new(&project)?;
    resolver.shared.overrides.values_mut().for_each(|found| found.description = None);
    let (resolution, internal) = publishable(&resolver);
    let (mut copies, failures) = copies(&resolver, &resolution, &internal);
    if copies.is_empty() && failures.is_empty() && internal.is_empty() {
        return Err(
            Error::usage("the project has no skill of its own to export").hint("`navyk new NAME` makes one")
        );
    }

    let (host, target) = open_target(&resolver, &resolution, folder)?;
    let (is_check, is_forced) = (mode == SyncMode::Check, mode == SyncMode::Force);
    let writer = if is_check { None } else { Some(WriteLock::begin(&host.disk.root, &project.options)?) };
    let manifests = if has_marketplace { manifests::missing(&host, &target.inside)? } else { vec![] };
    let others = exporters::claim(&project, &host, &target, &mut copies, is_forced)?;
    let copies: Vec<_> = copies.into_iter().map(Arc::new).collect();
    let modes = if is_check { modes::differences(&project, &host, &target, &copies)? } else { vec![] };
    let (folder, skills) = (target.label.clone(), copies.iter().map(|copy| copy.name.clone()).collect());
    let policy = SyncPolicy { is_check, is_forced: &|_| is_forced, may_go: &|_| true, earlier: &host };
    let is_held = |name: &SkillName| {
        others.names.contains(name)
            || resolution.failures.iter().chain(&failures).any(|failure| failure.name == *name)
    };
    let plan = SyncPlan::for_folder(target, copies, &is_held, &policy)?;
    if let Some(writer) = writer {
        plan.write(&writer)?;
        manifests.iter().try_for_each(|manifest| writer.commit(std::slice::from_ref(manifest)))?;
    }
    Ok(Exported {
        folder,
        skills,
        changes: plan.changes(),
        manifests: manifests.into_iter().map(|manifest| manifest.path).collect(),
        conflicts: [plan.conflicts, others.conflicts, modes].concat(),
        diagnostics: failures.into_iter().flat_map(|failure| failure.diagnostics).collect(),
    })
}

/// The copies of the project's own skills, and those of its skills that cannot have one.
fn copies(
    resolver: &Resolver,
    resolution: &Resolution,
    internal: &[Arc<ResolvedSkill>],
) -> (Vec<SkillCopy>, Vec<FailedSkill>) {
    let seeks_tokens = resolver.shared.lint.get(&Rule::Secret) != Some(&None);
    let make = |resolved: &Arc<ResolvedSkill>| {
        let plan = PromptPlan::of(resolved.clone(), &resolver.lookup(resolution))?;
        let copy = SkillCopy::for_export(resolver, resolution, resolved, &plan)?;
        leaks::refuse_internal(&plan, &copy, internal)?;
        leaks::refuse_secrets(resolved, &plan, &copy, seeks_tokens).map(|()| copy)
    };
    let own: Vec<_> = resolution.skills.iter().filter(|resolved| is_own(resolved)).collect();
    let mut failures: Vec<_> =
        resolution.failures.iter().filter(|failure| may_be_own(failure)).cloned().collect();
    let mut copies = vec![];
    for (resolved, copy) in own.iter().zip(parallel::map(own.clone(), make)) {
        match copy {
            Ok(copy) => copies.push(copy),
            Err(error) => failures.push(FailedSkill::of(resolved, error)),
        }
    }
    (copies, failures)
}

/// The skills as an importer gets them, without this repository's settings, and apart from them the internal ones.
fn publishable(resolver: &Resolver) -> (Resolution, Vec<Arc<ResolvedSkill>>) {
    let mut resolution = resolver.all(Reach::Declared);
    let internal = resolution.skills.extract_if(.., |resolved| resolved.skill.is_internal()).collect();
    for resolved in resolution.skills.iter_mut().map(Arc::make_mut) {
        (resolved.instructions, resolved.defaults) = Default::default();
    }
    (resolution, internal)
}

fn is_own(resolved: &ResolvedSkill) -> bool {
    resolved.files.local().is_some() && !resolved.files.is_inherited()
}

/// Of a skill that could not be read at all, nothing says whose it is.
fn may_be_own(failure: &FailedSkill) -> bool {
    failure.partial.as_deref().is_none_or(is_own)
}

/// The repository that holds `folder`, or else the nearest folder above it, and its place there.
fn open_target(
    resolver: &Resolver,
    resolution: &Resolution,
    folder: &Path,
) -> Result<(Project, AgentFolder)> {
    let project = resolver.project;
    let refuse = |why: &str| {
        Error::usage(format!("cannot export to {}: {why}", folder.display()))
            .hint("name a folder of its own, such as `skills`")
    };
    let real = real_place(project, folder)?;
    let above = real
        .ancestors()
        .skip(1)
        .find(|above| above.exists())
        .ok_or_else(|| refuse("it is the top of the disk"))?;
    let nearest = RootFolder::new(above).doing("read", above)?;
    if !above.is_dir() || real.is_file() {
        return Err(refuse("a file is in the way"));
    } else if project.root().starts_with(&real) || real.join(".git").exists() {
        return Err(refuse("it holds a repository or this project"));
    }
    let sources =
        resolution.skills.iter().filter_map(|resolved| Some(resolved.files.local()?.1.to_path_buf()));
    let declared =
        project.skill_places().into_iter().filter_map(|place| project.disk.root.resolve(&place).ok());
    if sources.chain(declared).any(|source| source.starts_with(&real) || real.starts_with(&source))
        || real.iter().any(|part| part == FOLDER)
    {
        return Err(refuse("the skills' sources lie there"));
    }
    let top = nearest.ancestor(|folder| folder.join(".git").exists()).unwrap_or(nearest);
    let inside = top.relative(&real).ok_or_else(|| refuse("it is git's own, or its name is not portable"))?;
    let host = Project::at(LocalSource::new(top, ProjectLayout::of_repository()), project.options.clone());
    let mut labels = project.agent_folder_labels();
    labels.extend(resolver.agent_folders());
    if labels.iter().any(|label| {
        [project, &host]
            .iter()
            .any(|owner| owner.disk.agent_folder(label).is_ok_and(|place| real.starts_with(place)))
    }) {
        return Err(refuse("`navyk sync` fills that folder"));
    }
    Ok((host, AgentFolder { label: inside.to_string(), real, inside, is_wanted: true }))
}

/// `folder` without links, though it need not exist. A link that came with the project must not lead out of it.
pub(super) fn real_place(project: &Project, folder: &Path) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(folder).doing("read", folder)?.components() {
        if part == std::path::Component::ParentDir {
            real.pop();
            continue;
        }
        let root = project.disk.root.clone();
        let root = if real.starts_with(root.path()) { root } else { root.with_any_link() };
        real.push(part);
        if real.is_symlink() {
            real = root.follow(&real)?;
        }
    }
    Ok(real)
}
