//! A project as an earlier commit of its own repository had it.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use super::Project;
use super::as_committed::make_link;
use super::nested::related_places;
use super::user::users_disk;
use crate::common::{Error, IoContext, RelPath, Result, RootFolder, fs, limits};
use crate::config::{EntrySource, ProjectLayout};
use crate::format::skill::include;
use crate::git::Checkout;
use crate::source::LocalSource;

/// `project` in the commit `revision`, and the folder that holds its settings and its own skills until it is dropped.
pub fn open(project: &Project, revision: &str) -> Result<(Project, TempDir)> {
    let (layout, scratch) = (project.layout(), project.fetcher.cache()?.scratch()?);
    // A user's set is read without git, but may lie in the repository of their dotfiles.
    let own = match layout.home {
        Some(_) => Arc::new(Checkout::new(project.root())),
        None => project.disk.checkout.clone(),
    };
    let checkout = own.at_top().ok_or_else(|| {
        let root = project.root().display();
        Error::usage(format!("there are no commits to compare with: {root} is in no git repository"))
    })?;
    let commit = own.commit_named(revision)?;
    let top = RootFolder::new(scratch.path()).doing("write in", scratch.path())?;

    let (mut wanted, mut done) = (vec![], HashSet::new());
    // Each round brings what the last one's links, includes and settings lead to.
    for _ in 0..limits::DEPTH {
        wanted.extend(match layout.home {
            Some(_) => users_places(layout, &top, &own.prefix()),
            None => related_places(&top, &own.prefix()),
        });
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
    let disk = Arc::new(match layout.home {
        Some(_) => users_disk(root, layout.clone()),
        None => LocalSource::in_checkout(stand_in, root, layout.clone()),
    });
    Ok((Project { settings: disk.settings(project.root()), disk, ..project.clone() }, scratch))
}

/// The settings and the skills of the user's set at `own`, as far as the files below `top` tell.
fn users_places(layout: &ProjectLayout, top: &RootFolder, own: &RelPath) -> Vec<RelPath> {
    let mut places = layout.settings_files().to_vec();
    places.extend([&layout.skills, &layout.patches, &layout.tests].map(RelPath::clone));
    if let Ok(root) = RootFolder::new(&own.under(top.path())) {
        for entry in users_disk(root, layout.clone()).settings(top.path()).ai.entries {
            if let EntrySource::Path(path) = entry.source {
                places.push(path);
            }
        }
    }
    places.iter().map(|place| own.unchecked_child(place)).collect()
}
