//! `export`: the project's own skills as plain folders, for people without navyk.

mod manifests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::common::{
    Diagnostic, Error, IoContext, RelPath, Result, RootFolder, SkillName, WriteLock, parallel,
};
use crate::config::{FOLDER, ProjectLayout};
use crate::project::Project;
use crate::prompt::PromptPlan;
use crate::resolve::{FailedSkill, Reach, Resolution, ResolvedSkill, Resolver};
use crate::source::{FileContent, LocalSource};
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
    let failed = resolution.failures.iter().filter(|failure| may_be_own(failure));
    let mut failures: Vec<FailedSkill> = failed.cloned().collect();
    let (own, mut copies): (Vec<_>, _) =
        (resolution.skills.iter().filter(|resolved| is_own(resolved)).collect(), vec![]);
    let make = |resolved: &Arc<ResolvedSkill>| {
        let copy = SkillCopy::for_export(&resolver, &resolution, resolved)?;
        let plan = PromptPlan::of(resolved.clone(), &resolver.lookup(&resolution))?;
        refuse_internal(&plan, &copy, &internal).map(|()| copy)
    };
    for (resolved, copy) in own.iter().zip(parallel::map(own.clone(), make)) {
        match copy {
            Ok(copy) => copies.push(Arc::new(copy)),
            Err(error) => failures.push(FailedSkill::of(resolved, error)),
        }
    }
    let diagnostics = failures.iter().flat_map(|failure| failure.diagnostics.clone()).collect();
    if own.is_empty() && failures.is_empty() && internal.is_empty() {
        return Err(
            Error::usage("the project has no skill of its own to export").hint("`navyk new NAME` makes one")
        );
    }

    let (host, target) = open_target(&resolver, &resolution, folder)?;
    let is_check = mode == SyncMode::Check;
    let writer = if is_check { None } else { Some(WriteLock::begin(&host.disk.root, &project.options)?) };
    let manifests = if has_marketplace { manifests::missing(&host, &target.inside)? } else { vec![] };
    let (folder, skills) = (target.label.clone(), copies.iter().map(|copy| copy.name.clone()).collect());
    let policy =
        SyncPolicy { is_check, is_forced: &|_| mode == SyncMode::Force, may_go: &|_| true, earlier: &host };
    let is_held =
        |name: &SkillName| resolution.failures.iter().chain(&failures).any(|failure| failure.name == *name);
    let plan = SyncPlan::for_folder(target, copies, &is_held, &policy)?;
    if let Some(writer) = writer {
        plan.write(&writer)?;
        manifests.iter().try_for_each(|manifest| writer.commit(std::slice::from_ref(manifest)))?;
    }
    let manifests = manifests.into_iter().map(|manifest| manifest.path).collect();
    Ok(Exported {
        folder,
        skills,
        changes: plan.changes(),
        manifests,
        conflicts: plan.conflicts,
        diagnostics,
    })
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

/// A step, a requirement, an include or a link must not bring any text of an internal skill into `copy`.
fn refuse_internal(plan: &PromptPlan, copy: &SkillCopy, internal: &[Arc<ResolvedSkill>]) -> Result<()> {
    let mut sources: Vec<PathBuf> = vec![];
    for part in plan.skills() {
        sources.extend(part.files.local().map(|(_, real)| real.to_path_buf()));
        sources.extend(part.skill.included.iter().map(|file| part.disk.root.path().join(&*file.path)));
    }
    for file in &copy.files {
        if let FileContent::File(place) = &file.content {
            sources.push(place.path().to_path_buf());
        }
    }
    let is_used = |other: &&Arc<ResolvedSkill>| {
        other.files.local().is_some_and(|(_, real)| sources.iter().any(|source| source.starts_with(real)))
    };
    match internal.iter().find(is_used).map(|other| &other.skill.name) {
        Some(name) => {
            Err(Error::content(format!("its export would hold text of `{name}`, which is internal"))
                .hint(format!("make `{}` internal too, or `{name}` public", copy.name)))
        }
        None => Ok(()),
    }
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
