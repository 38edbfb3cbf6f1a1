//! Skills in a git repository.

mod download;
mod fetcher;

pub use fetcher::{Download, FetchRequest, Fetcher, VerifyScope};

use std::sync::Arc;

use super::{FetchedSkill, Origin, SkillFiles, Source};
use crate::common::{Error, Network, RelPath, Result, Rule, SkillName, TextFile, fs, limits};
use crate::config::{EntrySource, GitPath};
use crate::format::skill::{self, discover};
use crate::format::{Commit, FileTree, GitRef, Repo, SkillForm, SkillPath};
use crate::git::{CommitTree, Remote};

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

    /// The skill at the root, which has no folder to be named after.
    fn root_skill(&self) -> Result<SkillPath> {
        let mut root = skill_in(&self.version.source.repo, &RelPath::default())?;
        if let Some(Some(text)) = self.texts(std::slice::from_ref(&root))?.pop() {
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
    Ok(SkillPath { name, path: path.clone(), form, is_plain: false })
}

/// The skill at `path`, or else those below it. A skill at the root is not among them.
fn find_skills(tree: &CommitTree, path: &RelPath) -> Result<Vec<SkillPath>> {
    let found = discover::discover(tree, path);
    if let Ok(skill) = SkillPath::at(path.clone())
        && tree.may_have(&skill.file())
        && (tree.has_skill_md(path) || found.skills.is_empty())
    {
        return Ok(vec![skill]);
    }
    match found.failures.into_iter().next() {
        Some((_, error)) => Err(error),
        None => Ok(found.skills),
    }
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

    fn skills(&self, path: &RelPath, is_exact: bool) -> Result<Vec<SkillPath>> {
        let tree = self.ask(|remote, _| self.commit(remote).and_then(|commit| remote.tree_of(&commit)));
        let tree = tree.map_err(Error::callers_fault)?;
        if !path.is_root() || !tree.has_skill_md(path) {
            return find_skills(&tree, path);
        }
        let below = if is_exact { vec![] } else { find_skills(&tree, path)? };
        Ok([vec![self.root_skill()?], below].concat())
    }

    fn fetch(&self, skill: &SkillPath, verify: VerifyScope, network: Network) -> Result<FetchedSkill> {
        let request = FetchRequest { source: self.path(&skill.path), ..self.version.clone() };
        let mut download = self.fetcher.obtain_one(request, verify, network)?;
        let (form, text) = download.read()?;
        let files = SkillFiles::Git {
            pin: Box::new(download.pin),
            snapshot: download.snapshot,
            via: self.via.clone(),
        };
        Ok(FetchedSkill { form, text, files })
    }

    fn request(&self, skill: &SkillPath) -> Option<FetchRequest> {
        Some(FetchRequest { source: self.path(&skill.path), ..self.version.clone() })
    }

    /// This is one request.
    fn texts(&self, skills: &[SkillPath]) -> Result<Vec<Option<Arc<TextFile>>>> {
        self.ask(|remote, repo| {
            let commit = self.commit(remote)?;
            let paths: Vec<RelPath> = skills.iter().map(SkillPath::file).collect();
            let listings = remote.files(&paths.iter().map(|path| (&commit, path)).collect::<Vec<_>>());
            let blobs: Vec<_> = listings.into_iter().map(|listing| listing.ok()?.pop()).collect();
            let objects = remote.store().open()?;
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
