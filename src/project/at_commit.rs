//! The project as an earlier commit had it, laid out in a scratch folder.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use super::Project;
use super::as_committed::make_link;
use crate::common::{IoContext, RelPath, Result, RootFolder, fs};
use crate::git;
use crate::source::LocalSource;

/// `project` with the settings and the skills of `revision`, and the folder that holds those until it is dropped.
/// The paths of `signatures` are there as empty stand-ins, so that it has the same stacks.
pub fn open(project: &Project, revision: &str, signatures: &[&str]) -> Result<(Project, TempDir)> {
    let commit = project.disk.checkout.commit_id(revision)?;
    let scratch = project.fetcher.cache()?.scratch()?;
    git::init_scratch(scratch.path())?;
    let root = RootFolder::new(scratch.path()).doing("write in", scratch.path())?;
    let mut copier = CommitCopier { project, commit, to: root.clone(), asked: HashSet::new() };
    copier.bring(project.layout().folder.clone())?;
    let disk = LocalSource::new(root.clone(), project.layout().clone());
    let earlier = project.with_settings(disk.settings(project.root()));
    for place in earlier.skill_places() {
        copier.bring(place)?;
    }
    for path in signatures.iter().filter_map(|path| RelPath::parse(path).ok()) {
        let place = root.resolve(&path)?;
        if !place.exists() {
            std::fs::create_dir_all(&place).doing("create", &place)?;
        }
    }
    let disk = Arc::new(LocalSource::new(root, project.layout().clone()));
    Ok((Project { disk, ..earlier }, scratch))
}

struct CommitCopier<'a> {
    project: &'a Project,
    commit: String,
    to: RootFolder,
    asked: HashSet<RelPath>,
}

impl CommitCopier<'_> {
    /// Copies the file or folder at `path`, and whatever its links lead to inside the project.
    fn bring(&mut self, path: RelPath) -> Result<()> {
        let mut queue = vec![path];
        while let Some(path) = queue.pop() {
            if !self.asked.insert(path.clone()) {
                continue;
            }
            let files = self.project.disk.checkout.files_in_commit(&self.commit, &path)?;
            if files.is_empty() && !path.parent().is_root() {
                // A folder on the way may be a link.
                queue.push(path.parent());
            }
            for file in files {
                let place = self.to.resolve(&file.path.parent())?.join(file.path.file_name());
                if place.symlink_metadata().is_ok() {
                    continue;
                } else if file.is_link {
                    let target = String::from_utf8_lossy(&file.bytes);
                    make_link(Path::new(&*target), &place)?;
                    queue.extend(file.path.parent().follow(&target).ok());
                } else {
                    let write = || fs::create_with_parents(&place, false)?.write_all(&file.bytes);
                    write().doing("write", &place)?;
                }
            }
        }
        Ok(())
    }
}
