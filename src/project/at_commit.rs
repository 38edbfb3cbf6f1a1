//! A project as an earlier commit of its own repository had it.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use super::Project;
use super::as_committed::make_link;
use crate::common::{IoContext, Result, RootFolder, fs, limits};
use crate::source::LocalSource;

/// `project` in the commit `revision`, and the folder that holds its settings and its own skills until it is dropped.
pub fn open(project: &Project, revision: &str) -> Result<(Project, TempDir)> {
    let (checkout, scratch) = (&project.disk.checkout, project.fetcher.cache()?.scratch()?);
    let commit = checkout.commit_named(revision)?;
    let stand_in = Arc::new(checkout.with_working_tree(scratch.path()));
    let root = std::fs::create_dir_all(stand_in.root()).and_then(|()| RootFolder::new(stand_in.root()));
    let root = root.doing("write in", scratch.path())?;

    let (mut wanted, mut done) = (vec![project.layout().folder.clone()], HashSet::new());
    let mut earlier = project.clone();
    // Each round brings what the last one's links and settings lead to.
    for _ in 0..limits::DEPTH {
        wanted.retain(|path| done.insert(path.clone()));
        if wanted.is_empty() {
            break;
        }
        let mut files = checkout.files_at(&commit, &wanted)?;
        files.retain(|file| file.path.under(root.path()).symlink_metadata().is_err());
        let contents =
            checkout.contents(&files.iter().map(|file| (&*commit, &file.path)).collect::<Vec<_>>())?;
        for (file, bytes) in files.iter().zip(contents) {
            let (Some(bytes), place) = (bytes, root.resolve(&file.path)?) else { continue };
            if file.is_link {
                let target = String::from_utf8_lossy(&bytes);
                make_link(Path::new(&*target), &place)?;
                wanted.extend(file.path.parent().follow(&target));
            } else {
                let write = || fs::create_with_parents(&place, file.executable)?.write_all(&bytes);
                write().doing("write", &place)?;
            }
        }
        let disk =
            Arc::new(LocalSource::in_checkout(stand_in.clone(), root.clone(), project.layout().clone()));
        earlier = Project { settings: disk.settings(project.root()), disk, ..earlier };
        wanted.extend(earlier.skill_places());
    }
    Ok((earlier, scratch))
}
