//! Skills on disk, read without leaving the project.

mod files;
mod ignored;
mod named_folders;

pub use ignored::IgnoredSkillPolicy;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::git::VerifyScope;
use super::{FetchedSkill, Origin, SkillFiles, Source};
use crate::common::{
    Diagnostic, Error, IoContext, Location, Network, RelPath, Result, RootFolder, Rule, TextFile, limits,
    locked,
};
use crate::config::{EntrySource, ProjectLayout, SettingsFiles};
use crate::format::skill;
use crate::format::skill::discover::{self, Discovery, EntryKind};
use crate::format::{FileTree, GitRef, SKILL_MD, Skill, SkillForm, SkillPath};
use crate::git::Checkout;

/// The files below a root, for the length of one command.
#[derive(Debug)]
pub struct LocalSource {
    pub root: RootFolder,
    pub layout: ProjectLayout,
    /// What messages put before its paths, if it is not the project that the command is about. It ends in a slash.
    pub shown_root: String,
    /// The real places of folders that hold skills, so that their links are followed once.
    parents: Mutex<HashMap<RelPath, PathBuf>>,
    signatures: Mutex<HashMap<String, bool>>,
    subfolders: Mutex<HashMap<RelPath, Arc<HashSet<String>>>>,
    pub checkout: Arc<Checkout>,
    pub ignored_skills: IgnoredSkillPolicy,
}

impl LocalSource {
    pub fn new(root: RootFolder, layout: ProjectLayout) -> Self {
        Self::in_checkout(Arc::new(Checkout::new(root.path())), root, layout)
    }

    pub fn in_checkout(checkout: Arc<Checkout>, root: RootFolder, layout: ProjectLayout) -> Self {
        let (parents, signatures, subfolders) = Default::default();
        Self {
            root,
            layout,
            shown_root: String::new(),
            parents,
            signatures,
            subfolders,
            checkout,
            ignored_skills: IgnoredSkillPolicy::Personal,
        }
    }

    /// The same files, with other skills in sight.
    pub fn with_ignored_skills(&self, ignored_skills: IgnoredSkillPolicy) -> Self {
        Self { ignored_skills, ..self.in_other(self.checkout.clone()) }
    }

    /// The same files, with nothing known of them yet.
    pub fn afresh(&self) -> Self {
        self.in_other(Arc::new(self.checkout.afresh()))
    }

    fn in_other(&self, checkout: Arc<Checkout>) -> Self {
        Self::in_checkout(checkout, self.root.clone(), self.layout.clone()).shown_at(self.shown_root.clone())
    }

    pub fn shown_at(self, shown_root: String) -> Self {
        Self { shown_root, ..self }
    }

    fn show(&self, path: &RelPath) -> String {
        format!("{}{path}", self.shown_root)
    }

    /// The real place of the agents' folder that messages call `label`.
    pub fn agent_folder(&self, label: &str) -> Result<PathBuf> {
        let refuse = |why: String| Error::content(format!("`{label}` cannot hold copies: {why}"));
        let real = match &self.layout.home {
            Some(home) => self.root.follow(&home.expand(label))?,
            None if label.starts_with('~') => {
                return Err(refuse("a repository's folders lie inside it".to_owned()));
            }
            None => self.root.resolve(&RelPath::parse(label).map_err(refuse)?)?,
        };
        if real == self.root.path() {
            Err(Error::content(format!("{label} is the project's root, or a link to the project's root")))
        } else {
            Ok(real)
        }
    }

    /// Reads ai.yaml, navyk.yaml and the lock. Relative repositories start from `root`.
    pub fn settings(&self, root: &Path) -> SettingsFiles {
        SettingsFiles::read(&self.layout, root, &self.layout.folder.under(self.root.path()), |path| {
            self.load(path)
        })
    }

    /// Whether the path of a `files` trigger is there. Many skills ask for the same one.
    pub fn has(&self, signature: &str) -> bool {
        let look = || {
            let path = RelPath::parse(signature).ok().filter(|path| path.under(self.root.path()).exists());
            let real = path.and_then(|path| self.root.resolve(&path).ok());
            real.is_some_and(|real| real.is_dir() || !signature.ends_with('/'))
        };
        *locked(&self.signatures).entry(signature.to_owned()).or_insert_with(look)
    }

    /// The names of the folders and links in `folder`. Each of the many skills there may ask for them.
    pub fn folders_in(&self, folder: &RelPath) -> Arc<HashSet<String>> {
        let list = |folder: &RelPath| {
            let entries = self.entries(folder).unwrap_or_default().into_iter();
            Arc::new(entries.filter(|(_, kind)| *kind != EntryKind::File).map(|(name, _)| name).collect())
        };
        locked(&self.subfolders).entry(folder.clone()).or_insert_with_key(list).clone()
    }

    fn real(&self, path: &RelPath) -> Result<PathBuf> {
        let place = self.place(path)?;
        if place.is_symlink() { self.root.follow(&place) } else { Ok(place) }
    }

    /// Reads a file of the project, if it is there.
    pub fn load(&self, path: &RelPath) -> Result<Option<Arc<TextFile>>, Diagnostic> {
        let real = self.follow(path).map_err(|error| Location::path(self.show(path)).blame(error))?;
        crate::common::fs::read_source(&real, self.show(path))
    }

    /// `path` in the real place of its parent.
    fn place(&self, path: &RelPath) -> Result<PathBuf> {
        let parent = path.parent();
        let known = locked(&self.parents).get(&parent).cloned();
        let folder = match known {
            Some(folder) => folder,
            None => {
                let folder = self.root.resolve(&parent)?;
                locked(&self.parents).insert(parent, folder.clone());
                folder
            }
        };
        Ok(if path.is_root() { folder } else { folder.join(path.file_name()) })
    }

    /// The skills called `name` directly in `folder`. This costs no scan.
    pub fn direct(&self, folder: &RelPath, name: &str) -> Vec<SkillPath> {
        let extensions = std::iter::once("").chain(SkillForm::EXTENSIONS.map(|(extension, _)| extension));
        let probe = |extension: &str| {
            let path = folder.child(&format!("{name}{extension}")).ok()?;
            let kind = kind_of(fs::symlink_metadata(path.under(self.root.path())).ok()?.file_type());
            discover::identify(self, &path, kind)
                .filter(|skill| *skill.name == *name && is_spelled(&path.under(self.root.path())))
        };
        extensions.filter_map(probe).collect()
    }

    /// The skill that `source.path` names.
    pub fn skill_at(&self, path: &RelPath) -> Result<SkillPath> {
        let real = self.real(path)?;
        let mut skill = if path.is_root() {
            let file = self.load(&RelPath::fixed(SKILL_MD)).ok().flatten();
            let fallback = real.file_name().unwrap_or_default().to_string_lossy();
            let name = skill::root_name(&file.unwrap_or_else(|| TextFile::new("", String::new())), &fallback);
            name.map(|name| SkillPath {
                name,
                path: path.clone(),
                form: SkillForm::Folder,
                is_plain: false,
                skill_md: SKILL_MD,
            })
        } else {
            SkillPath::at(path.clone())
        }
        .map_err(|why| Error::breaking(Rule::InvalidName, why))?;
        if let Some((skill_md, _)) = self.skill_md(path) {
            (skill.form, skill.skill_md) = (SkillForm::Folder, skill_md);
        } else if skill.form == SkillForm::Folder || !real.is_file() {
            self.checkout.require_submodules(std::slice::from_ref(path))?;
            self.require_on_disk(path)?;
            let problem = if real.is_dir() {
                "has no SKILL.md"
            } else if real.exists() {
                "is not a .md or .yaml file"
            } else {
                "does not exist"
            };
            return Err(Error::breaking(Rule::UnknownSkill, format!("`{path}` {problem}"))
                .hint("name a skill's folder, from the project's root"));
        }
        Ok(skill)
    }

    /// The real place of a skill's folder or single file, and its text.
    pub fn read(&self, skill: &SkillPath) -> Result<(PathBuf, Arc<TextFile>), Diagnostic> {
        let shown = self.show(&skill.file());
        let (real, file) = self.locate(skill).map_err(|error| Location::path(&shown).blame(error))?;
        Ok((real, crate::common::fs::to_source(shown, crate::common::fs::read(&file, limits::FILE))?))
    }

    /// What [`Self::read`] gave, as any source hands it over.
    pub fn fetched(&self, skill: &SkillPath, real: PathBuf, text: Arc<TextFile>) -> FetchedSkill {
        let files = SkillFiles::Local { path: skill.path.clone(), real, shown_root: self.shown_root.clone() };
        FetchedSkill { form: skill.form, text, files }
    }

    /// The real places of a skill and of its main file, if they may be read.
    fn locate(&self, skill: &SkillPath) -> Result<(PathBuf, PathBuf)> {
        let (place, main) = (self.place(&skill.path)?, skill.file());
        if skill.is_plain && place == skill.path.under(self.root.path()) {
            return Ok((place.clone(), place.join(skill.skill_md)));
        }
        let file = self.follow(&main)?;
        if !skill.is_plain && skill.path.parent() != self.layout.skills {
            self.refuse_if_ignored(&main)?;
        }
        match crate::common::fs::optional(fs::metadata(&file)).doing("read", &file)? {
            None => Err(Error::breaking(Rule::UnsafePath, format!("{main} is a link to nothing"))),
            Some(metadata) if !metadata.is_file() => {
                Err(Error::breaking(Rule::UnsafePath, format!("{main} is not a regular file")))
            }
            Some(_) if skill.form == SkillForm::Folder => Ok((self.real(&skill.path)?, file)),
            Some(_) => Ok((place, file)),
        }
    }
}

impl Source for LocalSource {
    fn origin(&self) -> Origin {
        Origin::Local
    }

    fn at(self: Arc<Self>, version: Option<GitRef>) -> Result<Arc<dyn Source>> {
        if version.is_some() {
            Err(Error::usage("a folder of this project has no `--ref`"))
        } else {
            Ok(self)
        }
    }

    fn skills(&self, path: &RelPath, _: bool) -> Result<Discovery> {
        Ok(self
            .skill_at(path)
            .map_or_else(|_| discover::discover_at(self, path), |skill| Discovery::of(vec![skill])))
    }

    fn texts(&self, files: &[RelPath]) -> Result<Vec<Option<Arc<TextFile>>>> {
        Ok(files.iter().map(|file| self.load(file).ok()?).collect())
    }

    fn fetch(&self, skill: &SkillPath, _: VerifyScope, _: Network) -> Result<FetchedSkill> {
        let (real, text) = self.read(skill)?;
        Ok(self.fetched(skill, real, text))
    }

    fn entry(&self, skill: &SkillPath) -> EntrySource {
        EntrySource::Path(skill.path.clone())
    }

    fn describe(&self, skill: &SkillPath) -> String {
        self.show(&skill.path)
    }
}

/// False where the file system found `place` only by ignoring its case.
fn is_spelled(place: &Path) -> bool {
    cfg!(target_os = "linux")
        || place.is_symlink()
        || dunce::canonicalize(place).is_ok_and(|real| real.file_name() == place.file_name())
}

fn kind_of(kind: fs::FileType) -> EntryKind {
    match kind {
        _ if kind.is_dir() => EntryKind::Folder,
        _ if kind.is_file() => EntryKind::File,
        _ => EntryKind::Link,
    }
}

impl FileTree for LocalSource {
    fn entries(&self, folder: &RelPath) -> Result<Vec<(String, EntryKind)>> {
        let describe = |entry: fs::DirEntry| {
            Some((entry.file_name().into_string().ok()?, kind_of(entry.file_type().ok()?)))
        };
        Ok(crate::common::fs::entries(&self.root.resolve(folder)?)?.filter_map(describe).collect())
    }

    fn entry_kind(&self, folder: &RelPath, name: &str) -> Option<EntryKind> {
        let place = folder.under(self.root.path()).join(name);
        let kind = kind_of(fs::symlink_metadata(&place).ok()?.file_type());
        is_spelled(&place).then_some(kind)
    }

    fn is_skills_folder(&self, folder: &RelPath) -> bool {
        *folder == self.layout.skills || discover::is_repositorys_skills_folder(folder)
    }

    /// One that cannot be read counts, so that the cause is reported.
    fn may_be_skill(&self, file: &RelPath) -> bool {
        let real = self.real(file).ok().filter(|real| real.is_file());
        let text = real.and_then(|real| {
            crate::common::fs::to_source(String::new(), crate::common::fs::read(&real, limits::FILE)).ok()
        });
        text.is_none_or(|file| skill::is_markdown_skill(&file.text))
    }

    fn reads_as_skill(&self, located: &SkillPath) -> Option<bool> {
        let Ok((_, file)) = self.read(located) else { return Some(false) };
        let root = Skill::read(located.name.clone(), located.form, &file).0.header.root;
        let has = |key| root.get(key).is_some();
        Some(match located.form {
            SkillForm::Yaml => has("prompt") || has("instructions") || has("composition"),
            // Pages of a site have a description too, and a title in place of a name.
            _ => {
                (has("description") && (has("name") || !has("title")))
                    || (located.path.parent().file_name() == "skills"
                        && file.text.starts_with(&format!("# {}\n", located.name)))
            }
        })
    }

    fn ignored(&self, paths: &[RelPath]) -> Result<Vec<bool>> {
        LocalSource::ignored(self, paths)
    }
}
