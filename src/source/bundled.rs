//! The system skills and the catalog, embedded in the binary.

use std::sync::Arc;

use include_dir::{Dir, include_dir};

use super::Origin;
use crate::common::{RelPath, SourceFile};
use crate::config::GitPath;
use crate::format::skill::MANIFEST;
use crate::format::skill::discover::SKILLS_FOLDER;
use crate::format::{Reference, Repo};

static SYSTEM: Dir = include_dir!("$CARGO_MANIFEST_DIR/catalog/system");
static CATALOG: Dir = include_dir!("$CARGO_MANIFEST_DIR/catalog/skills");

/// A skill in the binary. It is one SKILL.md, with no other files.
#[derive(Clone, Copy, Debug)]
pub struct Bundled {
    pub name: &'static str,
    pub origin: Origin,
    pub bytes: &'static [u8],
}

pub fn all() -> impl Iterator<Item = Bundled> {
    let of = |origin, root: &'static Dir| {
        root.dirs().filter_map(move |folder| {
            Some(Bundled { name: folder.path().to_str()?, origin, bytes: folder.files().next()?.contents() })
        })
    };
    of(Origin::System, &SYSTEM).chain(of(Origin::Catalog, &CATALOG))
}

pub fn named(name: &str) -> Option<Bundled> {
    all().find(|bundled| bundled.name == name)
}

/// The bundled edition that stands for `source`, unless that is locked.
pub fn edition_of(source: &GitPath) -> Option<Bundled> {
    let is_unversioned = source.reference == Reference::Head && source.repo.is_catalog();
    is_unversioned
        .then(|| named(source.path.file_name()))?
        .filter(|bundled| bundled.origin == Origin::Catalog)
}

impl Bundled {
    pub fn file(&self) -> Arc<SourceFile> {
        SourceFile::new(
            format!("navyk:{}/{MANIFEST}", self.name),
            encoding_rs::UTF_8.decode(self.bytes).0.into_owned(),
        )
    }

    /// Its `files` trigger, found without reading the skill: most of the catalog is for other stacks.
    pub fn signatures(&self) -> impl Iterator<Item = &'static str> {
        const START: &[u8] = b"- files: [";
        let rest =
            memchr::memmem::find(self.bytes, START).map_or(&[][..], |at| &self.bytes[at + START.len()..]);
        let list = rest.split(|&byte| byte == b']').next().and_then(|list| std::str::from_utf8(list).ok());
        list.unwrap_or_default().split_terminator(", ")
    }

    /// How ai.yaml names a catalog skill.
    pub fn catalog_source(&self) -> GitPath {
        let path = RelPath::fixed(SKILLS_FOLDER).join(self.name);
        GitPath { repo: Repo::catalog(), reference: Reference::Head, path }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_are_the_files_triggers() {
        for bundled in all() {
            let name = crate::common::name::SkillName::new(bundled.name).unwrap();
            let (skill, _) =
                crate::format::skill::Skill::read(name, crate::format::skill::Form::Folder, &bundled.file());
            assert_eq!(bundled.signatures().collect::<Vec<_>>(), skill.selection.files);
        }
    }

    #[test]
    fn each_bundled_skill_is_one_manifest() {
        for folder in SYSTEM.dirs().chain(CATALOG.dirs()) {
            let names: Vec<_> =
                folder.entries().iter().map(|entry| entry.path().file_name().unwrap()).collect();
            assert_eq!(names, [MANIFEST]);
        }
    }
}
