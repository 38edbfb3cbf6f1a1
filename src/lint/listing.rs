//! Lists a skill's folder once for all the rules, without asking git.

use std::path::Path;

use super::secrets;
use crate::common::{RelPath, limits};
use crate::format::FileTree;
use crate::source::{LocalSource, cases};

#[derive(Default)]
pub struct FolderListing {
    /// In order. Without links, dot files and what other tools fill, and without the skills below one at a
    /// repository's root.
    pub files: Vec<RelPath>,
    /// Those, with a dot or without, whose names say that they hold credentials.
    pub credentials_files: Vec<RelPath>,
    pub may_have_cases: bool,
}

impl FolderListing {
    pub fn of(skill: &Path, disk: &LocalSource) -> Self {
        let (mut listing, mut folders, mut visited) = (Self::default(), vec![RelPath::default()], 0);
        let is_root = skill == disk.root.path();
        while let Some(folder) = folders.pop().filter(|_| visited < limits::FOLDER_FILES) {
            for entry in std::fs::read_dir(folder.under(skill)).into_iter().flatten().flatten() {
                visited += 1;
                let name = entry.file_name();
                let (Some(Ok(path)), Ok(kind)) =
                    (name.to_str().map(|name| folder.child(name)), entry.file_type())
                else {
                    continue;
                };
                let name = path.file_name();
                if kind.is_file() && secrets::is_credentials_file(name) {
                    listing.credentials_files.push(path.clone());
                }
                if name.starts_with('.') || name == "node_modules" {
                    continue;
                }
                listing.may_have_cases |= cases::PLACES.contains(&&*path);
                if kind.is_file() {
                    listing.files.push(path);
                } else if kind.is_dir() && !(is_root && disk.has_skill_md(&path)) {
                    folders.push(path);
                }
            }
        }
        listing.files.sort_unstable();
        listing
    }
}
