//! Skills in a git repository.

mod download;
mod fetcher;
mod mender;
mod moves;
mod needs;
mod neighbours;
pub mod recover;

pub use fetcher::{Download, FetchRequest, Fetcher, VerifyScope};
pub use mender::Mender;
pub use moves::{Whereabouts, likeness};
pub use needs::SkillNeeds;

use std::sync::Arc;

use super::{FetchedSkill, Origin, SkillFiles, Source};
use crate::common::{Error, ErrorKind, Network, RelPath, Result, Rule, SkillName, TextFile, fs, limits};
use crate::config::{EntrySource, GitPath};
use crate::format::skill::discover::{Discovery, EntryKind};
use crate::format::skill::{self, discover};
use crate::format::{Commit, FileTree, GitRef, Repo, SKILL_MD, SkillForm, SkillPath};
use crate::git::{CommitTree, Remote, SkillPlace};

/// One version of a repository.
#[derive(Clone)]
pub struct GitSource {
    pub fetcher: Arc<Fetcher>,
    /// The repository and what is fixed of its version. Each skill puts its own path into this.
    pub version: FetchRequest,
    /// The base that it is inherited from.
    pub via: Option<Repo>,
}

impl GitSource {
    /// The default branch of `repo`.
    pub fn new(fetcher: &Arc<Fetcher>, repo: Repo) -> Self {
        let root = GitPath { repo, reference: GitRef::Head, path: RelPath::default() };
        Self { fetcher: fetcher.clone(), version: FetchRequest::new(root, None), via: None }
    }

    /// The same repository, fixed at the commit that `reference` points at now.
    pub fn fixed_at(mut self, reference: &GitRef) -> Result<Self> {
        let tip = self.ask(|remote, _| remote.tip(reference))?;
        (self.version.source.reference, self.version.commit) = (tip.reference, Some(tip.commit));
        Ok(self)
    }

    pub fn path(&self, path: &RelPath) -> GitPath {
        GitPath { path: path.clone(), ..self.version.source.clone() }
    }

    fn ask<T>(&self, work: impl FnOnce(&mut Remote, &Repo) -> Result<T>) -> Result<T> {
        let repo = &self.version.source.repo;
        self.fetcher.with_remote(repo, |remote| work(remote, repo))
    }

    fn commit(&self, remote: &mut Remote) -> Result<Commit> {
        match &self.version.commit {
            Some(commit) => Ok(commit.clone()),
            None => Ok(remote.tip(&self.version.source.reference)?.commit),
        }
    }

    fn tree(&self) -> Result<CommitTree> {
        let tree = self.ask(|remote, _| self.commit(remote).and_then(|commit| remote.tree_of(&commit)));
        tree.map_err(Error::callers_fault)
    }

    /// The skill at the root, which has no folder to be named after.
    fn root_skill(&self, skill_md: &'static str) -> Result<SkillPath> {
        let mut root = SkillPath { skill_md, ..skill_in(&self.version.source.repo, &RelPath::default())? };
        if let Some(Some(text)) = self.texts(&[root.file()])?.pop() {
            root.name = skill::root_name(&text, &root.name).map_err(Error::content)?;
        }
        Ok(root)
    }
}

/// The skill at `path` in `repo`, going by the names alone.
pub fn skill_in(repo: &Repo, path: &RelPath) -> Result<SkillPath> {
    let (stem, form) = if path.is_root() {
        (repo.name().trim_end_matches(".git"), SkillForm::Folder)
    } else {
        SkillForm::of(path)
    };
    let name = SkillName::new(stem).map_err(|why| Error::breaking(Rule::InvalidName, why))?;
    Ok(SkillPath { name, path: path.clone(), form, is_plain: false, skill_md: SKILL_MD })
}

/// The skill at `path`, or else those below it. A skill at the root is not among them.
fn find_skills(tree: &CommitTree, path: &RelPath) -> Result<Discovery> {
    if let Some(skill) = discover::identify(tree, path, EntryKind::Folder).filter(|_| !path.is_root()) {
        return Ok(Discovery::of(vec![SkillPath {
            skill_md: skill.skill_md,
            ..SkillPath::at(path.clone()).unwrap_or(skill)
        }]));
    }
    let mut found = discover::discover_at(tree, path);
    if let Ok(skill) = SkillPath::at(path.clone())
        && tree.may_have(&skill.file())
        && found.skills.is_empty()
    {
        return Ok(Discovery::of(vec![skill]));
    } else if tree.entry_kind(&path.parent(), path.file_name()) == Some(EntryKind::Submodule) {
        found.submodules.push(path.clone());
    }
    found.failures.first().map(|(_, error)| error.clone()).map_or(Ok(found), Err)
}

impl Source for GitSource {
    fn origin(&self) -> Origin {
        Origin::Import
    }

    fn repo(&self) -> Option<&Repo> {
        Some(&self.version.source.repo)
    }

    fn versions(&self) -> Result<Vec<String>> {
        self.ask(|remote, _| remote.refs())
    }

    fn at(self: Arc<Self>, version: Option<GitRef>) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(Arc::unwrap_or_clone(self).fixed_at(&version.unwrap_or_default())?))
    }

    fn skills(&self, path: &RelPath, is_exact: bool) -> Result<Discovery> {
        let tree = self.tree()?;
        let Some((skill_md, _)) = tree.skill_md(path).filter(|_| path.is_root()) else {
            return find_skills(&tree, path);
        };
        let mut found = if is_exact { Discovery::default() } else { find_skills(&tree, path)? };
        // A `skill.md` beside skills is a page about them.
        if skill_md == SKILL_MD || found.skills.is_empty() {
            found.skills.insert(0, self.root_skill(skill_md)?);
        }
        Ok(found)
    }

    fn content_ids(&self, skills: &[SkillPath]) -> Result<Vec<Option<String>>> {
        let tree = self.tree()?;
        Ok(skills.iter().map(|skill| tree.id_of(&skill.path)).collect())
    }

    fn fetch(&self, skill: &SkillPath, verify: VerifyScope, network: Network) -> Result<FetchedSkill> {
        let request = FetchRequest { source: self.path(&skill.path), ..self.version.clone() };
        let mut download = self.fetcher.obtain_one(request, verify, network)?;
        let (form, text) = download.read()?;
        let files = SkillFiles::Git {
            pin: Box::new(download.pin),
            snapshot: download.snapshot,
            via: self.via.clone(),
            patches: vec![],
            mender: None,
            laid_out: None,
        };
        Ok(FetchedSkill { form, text, files })
    }

    fn request(&self, skill: &SkillPath) -> Option<FetchRequest> {
        Some(FetchRequest { source: self.path(&skill.path), ..self.version.clone() })
    }

    /// This is one request.
    fn texts(&self, files: &[RelPath]) -> Result<Vec<Option<Arc<TextFile>>>> {
        self.ask(|remote, repo| {
            let commit = self.commit(remote)?;
            let places: Vec<_> =
                files.iter().map(|path| SkillPlace { commit: &commit, path, outside: &[] }).collect();
            let mut blobs = vec![];
            for listing in remote.files(&places) {
                match listing {
                    Err(error) if error.kind == ErrorKind::Environment => return Err(error),
                    listing => blobs.push(listing.ok().and_then(|mut listing| listing.blobs.pop())),
                }
            }
            let objects = remote.store().reader();
            // A tiny repository can hold one large file thousands of times.
            let sizes = blobs.iter().flatten().map(|blob| objects.size(blob).unwrap_or(0).min(limits::FILE));
            if sizes.sum::<usize>() > limits::FOLDER_BYTES {
                let message =
                    format!("the texts of the skills in {repo} are {}", limits::over(limits::FOLDER_BYTES));
                return Err(
                    Error::breaking(Rule::TooLarge, message).hint("name the folder to look in with `--path`")
                );
            }
            let decode =
                |bytes: &[u8]| fs::to_source(String::new(), fs::read_up_to(bytes, bytes.len(), limits::FILE));
            Ok(blobs.into_iter().map(|blob| objects.read(&blob?, decode).ok()?.ok()).collect())
        })
    }

    fn entry(&self, skill: &SkillPath) -> EntrySource {
        EntrySource::Git(self.path(&skill.path))
    }

    fn describe(&self, skill: &SkillPath) -> String {
        self.path(&skill.path).to_string()
    }
}
