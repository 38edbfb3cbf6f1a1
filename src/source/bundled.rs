//! The system skills and the catalog, embedded in the binary.

use std::sync::Arc;

use include_dir::{Dir, include_dir};

use super::git::VerifyScope;
use super::{FetchedSkill, Origin, SkillFiles, Source};
use crate::common::{Error, Network, RelPath, Result, SkillName, TextFile, fs};
use crate::config::{EntrySource, GitPath};
use crate::format::skill::discover::{Discovery, SKILLS_FOLDER};
use crate::format::{GitRef, Repo, SKILL_MD, SkillForm, SkillPath};

static SYSTEM: Dir = include_dir!("$CARGO_MANIFEST_DIR/catalog/system");
static CATALOG: Dir = include_dir!("$CARGO_MANIFEST_DIR/catalog/skills");
static SHARED: Dir = include_dir!("$CARGO_MANIFEST_DIR/catalog/shared");

/// A skill in the binary. It is one SKILL.md, which may include the texts of `catalog/shared`.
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

/// The text for includes at `path`, which starts from `catalog`.
pub(super) fn shared(path: &RelPath) -> Option<&'static [u8]> {
    Some(SHARED.get_file(path.strip_prefix("shared/")?)?.contents())
}

/// The bundled edition that stands for `source`, unless that is locked.
pub fn edition_of(source: &GitPath) -> Option<Bundled> {
    if source.reference != GitRef::Head || !source.repo.is_catalog() {
        return None;
    }
    named(source.path.file_name()).filter(|bundled| bundled.origin == Origin::Catalog)
}

impl Bundled {
    pub fn path(&self) -> Option<SkillPath> {
        SkillPath::at(RelPath::fixed(SKILLS_FOLDER).join(self.name)).ok()
    }

    /// Its folder in `catalog`, which its includes start from.
    pub(super) fn folder(&self) -> RelPath {
        RelPath::fixed(if self.origin == Origin::System { "system" } else { "skills" }).join(self.name)
    }

    /// How ai.yaml names it. SourceCraft knows a catalog skill by its repository.
    pub fn to_entry(self) -> EntrySource {
        match (self.origin, SkillName::new(self.name)) {
            (Origin::System, Ok(name)) => EntrySource::Name(name),
            _ => {
                let path = RelPath::fixed(SKILLS_FOLDER).join(self.name);
                EntrySource::Git(GitPath { repo: Repo::catalog(), reference: GitRef::Head, path })
            }
        }
    }
}

impl Source for Bundled {
    fn origin(&self) -> Origin {
        self.origin
    }

    fn at(self: Arc<Self>, version: Option<GitRef>) -> Result<Arc<dyn Source>> {
        if version.is_some() { Err(Error::usage("a bundled skill has no `--ref`")) } else { Ok(self) }
    }

    fn skills(&self, _: &RelPath, _: bool) -> Result<Discovery> {
        Ok(Discovery::of(Vec::from_iter(self.path())))
    }

    fn texts(&self, files: &[RelPath]) -> Result<Vec<Option<Arc<TextFile>>>> {
        let text = |_| fs::to_source(String::new(), Ok(self.bytes)).ok();
        Ok(files
            .iter()
            .map(|file| self.path().filter(|skill| skill.file() == *file).and_then(text))
            .collect())
    }

    fn fetch(&self, _: &SkillPath, _: VerifyScope, _: Network) -> Result<FetchedSkill> {
        let text = fs::to_source(format!("navyk:{}/{SKILL_MD}", self.name), Ok(self.bytes))?;
        Ok(FetchedSkill { form: SkillForm::Folder, text, files: SkillFiles::Bundled(*self) })
    }

    fn entry(&self, _: &SkillPath) -> EntrySource {
        self.to_entry()
    }

    fn describe(&self, _: &SkillPath) -> String {
        format!("the {} skill", self.origin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bundled_skill_is_one_manifest() {
        for folder in SYSTEM.dirs().chain(CATALOG.dirs()) {
            let names: Vec<_> =
                folder.entries().iter().map(|entry| entry.path().file_name().unwrap()).collect();
            assert_eq!(names, [SKILL_MD]);
        }
    }
}
