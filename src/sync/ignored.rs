//! What git leaves out of the files that navyk writes, and so what a clone lacks.

use std::sync::Arc;

use serde::Serialize;

use super::SyncPlan;
use super::copy::SkillCopy;
use super::plan::{AgentFolder, FolderPlan};
use crate::common::{Error, RelPath, Result, Rule};
use crate::config::RECORD;
use crate::git::Checkout;
use crate::project::Project;

/// Git is asked about this many paths at a time, since a question and its answer take far more memory than a path.
const BATCH: usize = 8192;

/// A file that git ignores or alters.
#[derive(Clone, Debug, Serialize)]
pub struct UncommittableFile {
    /// From the project's root.
    pub path: RelPath,
    /// The pattern that matches it and where that stands, or the attribute that alters it.
    pub rule: String,
}

fn batches(paths: impl IntoIterator<Item = RelPath>) -> impl Iterator<Item = Vec<RelPath>> {
    let mut paths = paths.into_iter();
    std::iter::from_fn(move || {
        Some(Vec::from_iter(paths.by_ref().take(BATCH))).filter(|batch| !batch.is_empty())
    })
}

/// Those of `paths` that git ignores.
pub fn left_out(
    checkout: &Checkout,
    paths: impl IntoIterator<Item = RelPath>,
) -> Result<Vec<UncommittableFile>> {
    let mut found = vec![];
    for batch in batches(paths) {
        for (path, rule) in batch.iter().zip(checkout.ignore_rules(&batch)?) {
            found.extend(rule.map(|rule| UncommittableFile { path: path.clone(), rule: rule.to_string() }));
        }
    }
    Ok(found)
}

/// Those of the files `paths` that git's attributes would alter.
pub fn altered(
    checkout: &Checkout,
    paths: impl IntoIterator<Item = RelPath>,
) -> Result<Vec<UncommittableFile>> {
    let mut found = vec![];
    for batch in batches(paths) {
        for (path, attribute) in checkout.altered(&batch)? {
            if !checkout.ignores(&path)? {
                found.push(UncommittableFile { path, rule: attribute.to_owned() });
            }
        }
    }
    Ok(found)
}

/// The same for files that were just written. Most repositories set no attributes, and are spared the question.
pub fn altered_of_written(checkout: &Checkout, folders: &[FolderPlan]) -> Result<Vec<UncommittableFile>> {
    const ATTRIBUTES: &str = ".gitattributes";
    let paths = || folders.iter().flat_map(FolderPlan::written_paths);
    let has_rules = checkout.root().ancestors().any(|folder| folder.join(ATTRIBUTES).exists())
        || paths().any(|path| path.file_name() == ATTRIBUTES);
    if has_rules { altered(checkout, paths()) } else { Ok(vec![]) }
}

/// Those of the files that were written into each folder which clones will lack, unless that is as it is meant to be.
pub fn left_out_of_written(
    project: &Project,
    folders: &[FolderPlan],
    copies: &[Arc<SkillCopy>],
) -> Result<Vec<UncommittableFile>> {
    let (mut found, checkout) = (vec![], &project.disk.checkout);
    for folder in folders {
        let mut paths = folder.written_paths().peekable();
        if paths.peek().is_some() && !is_left_out_whole(checkout, &folder.agent_folder, copies)? {
            found.extend(left_out(checkout, paths)?);
        }
    }
    Ok(if found.is_empty() || is_personal(project)? { vec![] } else { found })
}

/// Whether git ignores the settings and the copies alike, so that navyk here is one user's affair.
pub fn is_personal(project: &Project) -> Result<bool> {
    if project.disk.ignored(&project.layout().settings_files()[..2])?.contains(&false) {
        return Ok(false);
    }
    let records: Vec<RelPath> =
        agent_folders(project)?.iter().map(|folder| folder.inside.join(RECORD)).collect();
    Ok(project.disk.checkout.ignore_rules(&records)?.iter().all(Option::is_some))
}

/// Those of the settings files `paths` that are there, and that clones will lack.
pub fn ignored_settings(project: &Project, paths: &[RelPath]) -> Result<Vec<UncommittableFile>> {
    let root = &project.disk.root;
    let is_plain_file = |path: &&RelPath| {
        root.resolve(path).is_ok_and(|real| real == path.under(root.path()) && real.exists())
    };
    let ignored = left_out(&project.disk.checkout, paths.iter().filter(is_plain_file).cloned())?;
    Ok(if ignored.is_empty() || is_personal(project)? { vec![] } else { ignored })
}

/// Whether there are agents' folders, and nothing that navyk writes into one can be committed.
pub fn ignores_agent_folders(project: &Project) -> Result<bool> {
    let (checkout, folders) = (&project.disk.checkout, agent_folders(project)?);
    for folder in &folders {
        let probes = [folder.inside.join(RECORD), folder.inside.join("any-skill").join("SKILL.md")];
        if checkout.ignore_rules(&probes)?.contains(&None) || !checkout.tracked_in(&folder.inside)?.is_empty()
        {
            return Ok(false);
        }
    }
    Ok(!folders.is_empty())
}

fn agent_folders(project: &Project) -> Result<Vec<AgentFolder>> {
    AgentFolder::all(&project.disk, &crate::resolve::agent_folders(project)?)
}

/// Whether no clone has the copies in `folder`, and none is meant to: the repository itself ignores the record and
/// every file of `copies`. What is tracked there all the same counts, whatever the rules say.
pub fn is_left_out_whole(
    checkout: &Checkout,
    folder: &AgentFolder,
    copies: &[Arc<SkillCopy>],
) -> Result<bool> {
    let mut paths = vec![folder.inside.join(RECORD)];
    if !checkout.ignores(&paths[0])? {
        return Ok(false);
    } else if !folder.is_wanted {
        return Ok(true);
    }
    for copy in copies {
        let place = folder.inside.unchecked_child(&copy.name);
        if !checkout.tracked_in(&place)?.is_empty() {
            return Ok(false);
        }
        // Git cannot be asked about what lies behind a link.
        let is_link = place.under(checkout.root()).is_symlink();
        paths.push(if is_link { place } else { place.join(crate::format::skill::SKILL_MD) });
    }
    checkout.every_clone_ignores(&paths)
}

/// The text of an ai.yaml or a patch that git ignores must not reach a copy that is committed. `owner` is the
/// `project` or one of its bases.
pub fn refuse_private_settings(owner: &Project, project: &Project, plan: &SyncPlan) -> Result<()> {
    let (settings, layout) = (&owner.settings, owner.layout());
    // A clone that lacks any file of a base would make other copies.
    let is_base = !owner.disk.shown_root.is_empty();
    let mut files: Vec<RelPath> = settings.patches.keys().map(|name| layout.patch(name)).collect();
    files.extend(
        settings.ai.entries.iter().any(|entry| is_base || entry.has_settings()).then(|| layout.ai.clone()),
    );
    files.extend((is_base && !settings.navyk.text.is_empty()).then(|| layout.navyk.clone()));
    let ignored = files.iter().zip(owner.disk.ignored(&files)?).find(|(_, is_ignored)| *is_ignored);
    if let Some((file, _)) = ignored
        && !plan.is_all_ignored(project)?
    {
        let message = format!(
            "git ignores {}{file}, and would commit the copies that hold its settings",
            owner.disk.shown_root
        );
        let remedy = match *file == layout.ai || *file == layout.navyk {
            true => format!("commit {} with `git add --force`", file.file_name()),
            false => format!("end .gitignore with `!{}/*.patch`", layout.patches),
        };
        return Err(Error::breaking(Rule::IgnoredFile, message)
            .hint(format!("ignore the agents' folders too, or {remedy}")));
    }
    Ok(())
}
