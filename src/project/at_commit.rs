//! A project as an earlier commit of its own repository had it.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use super::Project;
use super::as_committed::make_link;
use super::nested::related_places;
use crate::common::{Error, IoContext, Result, RootFolder, fs, limits};
use crate::format::skill::include;
use crate::source::LocalSource;

/// `project` in the commit `revision`, and the folder that holds its settings and its own skills until it is dropped.
pub fn open(project: &Project, revision: &str) -> Result<(Project, TempDir)> {
    let (own, scratch) = (&project.disk.checkout, project.fetcher.cache()?.scratch()?);
    let commit = own.commit_named(revision)?;
    let checkout = own.at_top().ok_or_else(|| Error::usage("the project is in no git repository"))?;
    let top = RootFolder::new(scratch.path()).doing("write in", scratch.path())?;

    let (mut wanted, mut done) = (vec![], HashSet::new());
    // Each round brings what the last one's links, includes and settings lead to.
    for _ in 0..limits::DEPTH {
        wanted.extend(related_places(&top, &own.prefix()));
        wanted.retain(|path| done.insert(path.clone()));
        if wanted.is_empty() {
            break;
        }
        let mut files = checkout.files_at(&commit, &wanted)?;
        files.retain(|file| file.path.under(top.path()).symlink_metadata().is_err());
        let contents =
            checkout.contents(&files.iter().map(|file| (&*commit, &file.path)).collect::<Vec<_>>())?;
        for (file, bytes) in files.iter().zip(contents) {
            let (Some(bytes), place) = (bytes, top.resolve(&file.path)?) else { continue };
            if file.is_link {
                let target = String::from_utf8_lossy(&bytes);
                make_link(Path::new(&*target), &place)?;
                wanted.extend(file.path.parent().follow(&target));
            } else {
                let write = || fs::create_with_parents(&place, file.executable)?.write_all(&bytes);
                write().doing("write", &place)?;
                wanted.extend(include::possible_paths(&file.path, &bytes));
            }
        }
    }
    let (stand_in, place) = (Arc::new(own.with_working_tree(top.path())), top.resolve(&own.prefix())?);
    let root = std::fs::create_dir_all(&place)
        .and_then(|()| RootFolder::new(&place))
        .doing("write in", scratch.path())?;
    let disk = Arc::new(LocalSource::in_checkout(stand_in, root, project.layout().clone()));
    Ok((Project { settings: disk.settings(project.root()), disk, ..project.clone() }, scratch))
}
