//! The bases that a project extends, and the restrictions that they add up to.

use std::sync::Arc;

use super::Resolver;
use crate::common::{Error, IoContext, Location, Network, RelPath, Result, RootFolder, Rule, escape, limits};
use crate::config::navyk::{AllowList, InheritableSettings};
use crate::config::{Agent, AiEntry, FOLDER, GitPath, Pin, ProjectLayout, SettingsFiles};
use crate::format::skill::discover::{self, SKILLS_FOLDER};
use crate::format::{Repo, RepoPrefix, SkillPath};
use crate::project::Project;
use crate::source::{FetchRequest, LocalSource, VerifyScope};

/// A repository whose skills and settings are inherited.
pub struct BaseRepository {
    /// As the project would name it.
    pub repo: Repo,
    pub version: BaseVersion,
    pub settings: SettingsFiles,
    /// The local skills of a pinned one, with paths from its root.
    pub skills: Vec<SkillPath>,
    /// The `extends` that names it.
    pub location: Location,
}

pub enum BaseVersion {
    Pinned(Pin),
    /// A project of the same repository, as it is on disk.
    Beside(Box<Project>),
}

impl BaseRepository {
    pub fn pin(&self) -> Option<&Pin> {
        if let BaseVersion::Pinned(pin) = &self.version { Some(pin) } else { None }
    }
}

/// The folders that the agents of `project` read. Its bases are read only if it does not say so itself.
pub(crate) fn agent_folders(project: &Project) -> Result<Vec<String>> {
    let own = &project.settings.navyk;
    let has_own =
        own.has_agents && (own.folders.is_some() || (own.extends.is_none() && own.extends_path.is_none()));
    Ok(if has_own { Resolver::without_bases(project) } else { Resolver::lenient(project)? }.agent_folders())
}

impl<'p> Resolver<'p> {
    /// Sees only the project's own files, and restricts nothing. It is for questions that need no fetch.
    pub(crate) fn without_bases(project: &'p Project) -> Self {
        Self {
            project,
            bases: vec![],
            shared: InheritableSettings::default(),
            allow: vec![],
            problems: vec![],
            trusts_allow: true,
            checks_trust: false,
            is_managed_from_above: false,
            import_names: Default::default(),
            taken_names: Default::default(),
        }
    }

    /// The same, under the restrictions of the environment.
    pub(crate) fn of_environment(project: &'p Project) -> Result<Self> {
        let mut resolver = Self { checks_trust: true, ..Self::without_bases(project) };
        if let Some(list) = &project.options.allow {
            let items = list.split(',').filter(|item| !item.trim().is_empty());
            let prefixes: Result<_, _> = items.map(|item| RepoPrefix::parse(item, project.root())).collect();
            let prefixes = prefixes.map_err(|why| Error::usage(format!("NAVYK_ALLOW: {why}")))?;
            resolver.allow.push(AllowList { prefixes, origin: "NAVYK_ALLOW".to_owned() });
        }
        Ok(resolver)
    }

    /// Carries on past broken settings, which it keeps in `problems`.
    pub(crate) fn lenient(project: &'p Project) -> Result<Self> {
        let mut resolver = Self::of_environment(project)?;
        if let Some(above) = project.above() {
            resolver.obey(&above)?;
        }
        loop {
            let settings = resolver.bases.first().map_or(&project.settings, |base| &base.settings);
            resolver.problems.extend(settings.ai.problems.iter().chain(&settings.navyk.problems).cloned());
            resolver.allow.extend(settings.navyk.allow.clone());
            resolver.trusts_allow &= settings.navyk.problems.is_empty();
            let (base, location) = match (&settings.navyk.extends, &settings.navyk.extends_path) {
                _ if !resolver.trusts_allow => break,
                (Some((source, location)), _) => (resolver.read_base(source, location), location),
                (_, Some((way, location))) => (resolver.read_base_beside(way, location), location),
                (None, None) => break,
            };
            match base {
                Ok(base) => resolver.bases.insert(0, base),
                Err(error) => {
                    resolver.problems.push(location.blame(error));
                    resolver.trusts_allow = false;
                    break;
                }
            }
        }
        let mut shared = InheritableSettings::default();
        resolver.layers().for_each(|(settings, _)| shared.extend(&settings.navyk.shared));
        Ok(Self { shared, ..resolver })
    }

    /// Takes on the restrictions of the project `above`, whether or not this one extends it.
    fn obey(&mut self, above: &Project) -> Result<()> {
        let theirs = Resolver::lenient(above)?;
        if !theirs.trusts_allow {
            self.problems.extend(theirs.problems.clone());
            self.trusts_allow = false;
        }
        self.is_managed_from_above = theirs.is_managed_only();
        self.allow.extend(theirs.allow);
        Ok(())
    }

    /// The project's agents, else those of the nearest base that sets any. `None` if it keeps no copies.
    pub(crate) fn agents(&self) -> Option<&[&'static Agent]> {
        let mut files = self.layers().rev().map(|(settings, _)| &settings.navyk);
        files
            .find(|file| file.has_agents)
            .map(|file| &file.agents[..])
            .or(self.named_folders().map(|_| &[][..]))
    }

    /// The project's `folders`, else those of the nearest base that has the key. A user's set inherits none, since
    /// a base could then write anywhere in their home.
    pub(crate) fn named_folders(&self) -> Option<&[String]> {
        let reach = if self.project.layout().home.is_some() { 1 } else { usize::MAX };
        self.layers().rev().take(reach).find_map(|(settings, _)| settings.navyk.folders.as_deref())
    }

    pub(crate) fn agent_folders(&self) -> Vec<String> {
        self.project
            .layout()
            .copies_for(self.agents().unwrap_or_default(), self.named_folders().unwrap_or_default())
    }

    /// No repository can lift what its base or a project above it demands.
    pub(crate) fn is_managed_only(&self) -> bool {
        self.is_managed_from_above || self.layers().any(|(settings, _)| settings.navyk.managed_only)
    }

    /// The bases that are projects of the same repository.
    pub(crate) fn bases_on_disk(&self) -> impl Iterator<Item = &Project> {
        self.bases.iter().filter_map(|base| {
            if let BaseVersion::Beside(base) = &base.version { Some(&**base) } else { None }
        })
    }

    /// The files of the project or of the base that is this many `extends` away, if those are on disk.
    pub(super) fn disk_at(&self, distance: usize) -> &Arc<LocalSource> {
        match self.layers().rev().nth(distance).and_then(|(_, base)| base).map(|base| &base.version) {
            Some(BaseVersion::Beside(base)) => &base.disk,
            _ => &self.project.disk,
        }
    }

    /// Each base's files, farthest first, and then the project's own.
    pub(super) fn layers(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&SettingsFiles, Option<&BaseRepository>)> {
        self.bases.iter().map(|base| (&base.settings, Some(base))).chain([(&self.project.settings, None)])
    }

    /// The entries of every layer's ai.yaml.
    pub(super) fn entries(&self) -> impl Iterator<Item = &AiEntry> {
        self.layers().flat_map(|(settings, _)| &settings.ai.entries)
    }

    /// The text of each base's navyk.yaml, farthest first.
    pub(crate) fn base_settings(&self) -> String {
        let mut texts = String::new();
        for base in self.bases.iter().filter(|base| !base.settings.navyk.text.is_empty()) {
            let text = escape::credentials(base.settings.navyk.text.trim_end());
            texts += &format!("# {}\n{text}\n", base.repo);
        }
        texts
    }

    /// The pins of the bases, nearest first.
    pub(crate) fn base_pins(&self) -> Vec<Pin> {
        self.bases.iter().rev().filter_map(|base| base.pin().cloned()).collect()
    }

    /// Refuses a repository that lies outside any `allow`, or on disk without the user's word.
    pub(crate) fn check_allowed(&self, repo: &Repo) -> Result<()> {
        self.allow.iter().try_for_each(|list| list.check(repo))?;
        if self.checks_trust { self.project.trust.check(repo, &self.project.disk.checkout) } else { Ok(()) }
    }

    /// `source`, which stands in the files of `base`, as the project has to name it.
    pub(super) fn rebased(&self, source: &GitPath, base: Option<&BaseRepository>) -> Result<GitPath> {
        let Some(from) = base.map(|base| &base.repo) else { return Ok(source.clone()) };
        if source.repo.is_local() && !from.is_local() {
            let message = format!("the base {from} names `{}`, a path that means nothing here", source.repo);
            return Err(Error::breaking(Rule::InvalidSource, message).hint("the base has to use a URL"));
        } else if !source.repo.is_relative() {
            return Ok(source.clone());
        }
        let repo = Repo::parse(&format!("{from}/{}", source.repo), self.project.root())
            .map_err(|why| Error::breaking(Rule::InvalidSource, why))?;
        Ok(GitPath { repo, ..source.clone() })
    }

    fn read_base_beside(&self, way: &str, location: &Location) -> Result<BaseRepository> {
        let base = match self.bases.first().map(|base| &base.version) {
            None => self.project.beside(way)?,
            Some(BaseVersion::Beside(nearer)) => nearer.beside(way)?,
            Some(BaseVersion::Pinned(pin)) => {
                let message = format!(
                    "the base {} extends a folder, which only a project on disk can",
                    pin.source.repo
                );
                return Err(Error::breaking(Rule::InvalidSource, message));
            }
        };
        let written = base.disk.shown_root.trim_end_matches('/');
        let written =
            if written.starts_with(['.', '/']) { written.to_owned() } else { format!("./{written}") };
        let repo = Repo::parse(&written, self.project.root()).map_err(Error::content)?;
        if base.root() == self.project.root()
            || self.bases.len() == limits::DEPTH
            || self.bases.iter().any(|known| known.repo == repo)
        {
            return Err(
                Error::breaking(Rule::Cycle, "`extends` goes round in a circle").hint("remove one `extends`")
            );
        }
        let settings = base.settings.clone();
        Ok(BaseRepository {
            repo,
            version: BaseVersion::Beside(Box::new(base)),
            settings,
            skills: vec![],
            location: location.clone(),
        })
    }

    fn read_base(&self, written: &GitPath, location: &Location) -> Result<BaseRepository> {
        let nearer = self.bases.first();
        let source = self.rebased(written, nearer)?;
        let is_project = Repo::parse(".", self.project.root()).is_ok_and(|project| project == source.repo);
        let mut chain: Vec<&Repo> = self.bases.iter().rev().map(|base| &base.repo).collect();
        if is_project || chain.len() == limits::DEPTH || chain.contains(&&source.repo) {
            chain.push(&source.repo);
            let chain: String = chain.iter().map(|repo| format!(" -> {repo}")).collect();
            let message = format!("`extends` goes round in a circle: this repository{chain}");
            return Err(Error::breaking(Rule::Cycle, message).hint("remove one `extends`"));
        }
        self.check_allowed(&source.repo)?;
        let pin_in = |settings: &'_ SettingsFiles, source: &GitPath| {
            Ok(settings.sound_lock()?.bases.iter().find(|pin| pin.source == *source).cloned())
        };
        let theirs: Option<Result<_>> = nearer.map(|base| pin_in(&base.settings, written));
        let pin = theirs.transpose()?.flatten().or(pin_in(&self.project.settings, &source)?);
        if pin.is_none() && self.project.options.locked {
            return Err(super::pins::unlocked(&source.repo));
        }
        let request = FetchRequest::new(source, pin.as_ref());
        let fetched = self.project.fetcher.obtain_one(request, VerifyScope::AllFiles, Network::Online)?;
        log::debug!("the base {} is at {}", fetched.pin.source.repo, fetched.pin.commit.short());
        let folder = &fetched.snapshot.folder;
        let tree = CachedBaseTree(LocalSource::new(
            RootFolder::new(folder).doing("read", folder)?,
            ProjectLayout::of_repository(),
        ));
        Ok(BaseRepository {
            settings: fetched.settings(self.project.root()),
            skills: discover::discover(&tree, &RelPath::fixed(SKILLS_FOLDER)).skills,
            repo: fetched.pin.source.repo.clone(),
            version: BaseVersion::Pinned(fetched.pin),
            location: location.clone(),
        })
    }
}

/// A copy of a `.sourcecraft` folder, seen from the root of the repository that it came from.
struct CachedBaseTree(LocalSource);

impl CachedBaseTree {
    fn inside(path: &RelPath) -> RelPath {
        RelPath::parse(&format!(".{}", path.strip_prefix(FOLDER).unwrap_or_default())).unwrap_or_default()
    }
}

impl discover::FileTree for CachedBaseTree {
    fn entries(&self, folder: &RelPath) -> Result<Vec<(String, discover::EntryKind)>> {
        self.0.entries(&Self::inside(folder))
    }

    fn entry_kind(&self, folder: &RelPath, name: &str) -> Option<discover::EntryKind> {
        self.0.entry_kind(&Self::inside(folder), name)
    }

    fn may_be_skill(&self, file: &RelPath) -> bool {
        self.0.may_be_skill(&Self::inside(file))
    }
}
