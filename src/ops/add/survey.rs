//! Finds the skills that a source offers, and picks those that were asked for.

use std::sync::Arc;

use super::origin::{Origin, Within};
use super::{AddOptions, Offered, origin};
use crate::common::{
    Diagnostic, Error, Location, RelPath, Result, Rule, SkillName, SourceFile, limits, words,
};
use crate::config::GitPath;
use crate::config::ai::EntrySource;
use crate::format::Repo;
use crate::format::skill::discover::{self, Spot, Tree};
use crate::format::skill::{self, Form, MANIFEST, Skill};
use crate::git::Tip;
use crate::project::Project;
use crate::resolve::{Failure, Resolver};
use crate::source::bundled::Bundled;

pub enum Shelf {
    Bundled(Bundled),
    Local,
    Git { repo: Repo, tip: Tip, is_ref_given: bool },
}

/// The skills of one source.
pub struct Survey<'p> {
    project: &'p Project,
    pub shelf: Shelf,
    /// Shallowest first.
    spots: Vec<Spot>,
}

impl<'p> Survey<'p> {
    pub fn new(project: &'p Project, options: &AddOptions) -> Result<Self> {
        let origin = origin::parse(project, &options.start, &options.source)?;
        if let Origin::Git(repo, _) = &origin {
            project.trust.grant(repo);
        }
        let resolver = Resolver::new(project)?;
        let asked = options.reference.as_deref();
        let below = |path: RelPath| {
            let full = options.path.as_deref().map_or(Ok(path.clone()), |rest| path.follow(rest));
            full.and_then(|full| crate::config::skill_path(&full)).map_err(Error::usage)
        };
        let (repo, within) = match origin {
            Origin::Bundled(bundled) if asked.is_none() => {
                let spots = Spot::at(bundled.catalog_source().path).into_iter().collect();
                return Ok(Self { project, shelf: Shelf::Bundled(bundled), spots });
            }
            Origin::Bundled(bundled) => (Repo::catalog(), Within::Known(None, bundled.catalog_source().path)),
            Origin::Local(_) if asked.is_some() => {
                return Err(Error::usage("a folder of this project has no `--ref`"));
            }
            Origin::Local(path) => {
                let (path, disk) = (below(path)?, &*project.disk);
                let spots = disk
                    .spot(&path)
                    .map_or_else(|_| discover::discover(disk, &path).spots, |spot| vec![spot]);
                return Self { project, shelf: Shelf::Local, spots }.unless_empty(&path);
            }
            Origin::Git(repo, within) => (repo, within),
        };
        resolver.check_allowed(&repo)?;
        let (tip, path, spots, has_root, is_ref_given) = project.fetcher.with_remote(&repo, |remote| {
            let (reference, path) = within.settle(remote, asked)?;
            let path = below(path)?;
            let tip = remote.tip(&reference.clone().unwrap_or_default()).map_err(Error::callers_fault)?;
            let revision = remote.revision(&tip.commit).map_err(Error::callers_fault)?;
            let has_root = path.is_root() && revision.has_manifest(&path);
            let is_skill = !path.is_root()
                && revision.may_have(&Spot::at(path.clone()).map_or(path.clone(), |spot| spot.file()));
            let spots = match discover::discover(&revision, &path) {
                // `--path .` names the root skill and no other.
                _ if has_root && options.path.is_some() => vec![],
                found if !is_skill || (!revision.has_manifest(&path) && !found.spots.is_empty()) => {
                    found.failures.into_iter().next().map_or(Ok(found.spots), |(_, error)| Err(error))?
                }
                _ => vec![Spot::at(path.clone()).map_err(Error::usage)?],
            };
            Ok((tip, path, spots, has_root, reference.is_some()))
        })?;
        let fallback = SkillName::new(repo.name().trim_end_matches(".git"));
        let mut survey = Self { project, shelf: Shelf::Git { repo, tip, is_ref_given }, spots };
        if has_root {
            let mut root = Spot {
                name: fallback.map_err(Error::content)?,
                path: RelPath::default(),
                form: Form::Folder,
                is_plain: false,
            };
            if let Some(Ok(file)) = survey.texts(std::slice::from_ref(&root))?.pop() {
                root.name = skill::root_name(&file, &root.name).map_err(Error::content)?;
            }
            survey.spots.insert(0, root);
        }
        survey.unless_empty(&path)
    }

    fn unless_empty(self, path: &RelPath) -> Result<Self> {
        let place = match &self.shelf {
            Shelf::Git { repo, .. } if path.is_root() => repo.to_string(),
            Shelf::Git { repo, .. } => format!("{path} in {repo}"),
            _ => path.to_string(),
        };
        let hint = "a skill is a folder with a SKILL.md, and an import reads only what is committed";
        if self.spots.is_empty() {
            Err(Error::usage(format!("there is no skill at {place}")).hint(hint))
        } else {
            Ok(self)
        }
    }

    /// What ai.yaml says for `spot`.
    pub fn source(&self, spot: &Spot) -> EntrySource {
        match &self.shelf {
            Shelf::Bundled(bundled) => crate::ops::settings::source_of(bundled),
            Shelf::Local => EntrySource::Path(spot.path.clone()),
            Shelf::Git { repo, tip, .. } => EntrySource::Git(GitPath {
                repo: repo.clone(),
                reference: tip.reference.clone(),
                path: spot.path.clone(),
            }),
        }
    }

    pub fn location(&self, spot: &Spot) -> Location {
        match &self.shelf {
            Shelf::Git { repo, .. } => Location::path(format!("{repo}:{}", spot.file())),
            _ => Location::path(&*spot.file()),
        }
    }

    /// The text of each of `spots`. For a repository this is one request, and fetches no other file.
    pub fn texts(&self, spots: &[Spot]) -> Result<Vec<Result<Arc<SourceFile>, Diagnostic>>> {
        let (repo, tip) = match &self.shelf {
            Shelf::Bundled(bundled) => return Ok(spots.iter().map(|_| Ok(bundled.file())).collect()),
            Shelf::Local => {
                return Ok(spots
                    .iter()
                    .map(|spot| self.project.disk.read(spot).map(|(_, file)| file))
                    .collect());
            }
            Shelf::Git { repo, tip, .. } => (repo, tip),
        };
        self.project.fetcher.with_remote(repo, |remote| {
            let paths: Vec<RelPath> = spots.iter().map(Spot::file).collect();
            let listings = remote.files(&paths.iter().map(|path| (&tip.commit, path)).collect::<Vec<_>>());
            let objects = remote.store().open()?;
            let text = |(spot, listing): (&Spot, Result<Vec<_>>)| {
                let place = self.location(spot);
                let blob = listing.and_then(|mut blobs| {
                    blobs.pop().ok_or_else(|| Error::content(format!("{MANIFEST} is no file")))
                });
                let read = |bytes: &[u8]| {
                    crate::common::fs::to_source(
                        place.file.path.clone(),
                        crate::common::fs::read_up_to(bytes, bytes.len(), limits::FILE),
                    )
                };
                blob.and_then(|blob| objects.read(&blob, read)).map_err(|error| place.blame(error))?
            };
            // A tiny repository can hold one large file thousands of times.
            let blobs = listings.iter().flatten().flatten();
            let size: usize = blobs.map(|blob| objects.size(blob).unwrap_or(0).min(limits::FILE)).sum();
            if size > limits::FOLDER_BYTES {
                let message =
                    format!("the texts of the skills in {repo} are {}", limits::over(limits::FOLDER_BYTES));
                return Err(
                    Error::breaking(Rule::TooLarge, message).hint("name the folder to look in with `--path`")
                );
            }
            Ok(spots.iter().zip(listings).map(text).collect())
        })
    }

    fn skills(&self) -> Result<Vec<Option<Skill>>> {
        let read = |(spot, text): (&Spot, Result<_, _>)| {
            Some(Skill::read(spot.name.clone(), spot.form, &text.ok()?).0)
        };
        Ok(self.spots.iter().zip(self.texts(&self.spots)?).map(read).collect())
    }

    /// Every skill, with its description.
    pub fn offered(&self) -> Result<Vec<Offered>> {
        let describe = |(spot, skill): (&Spot, Option<Skill>)| Offered {
            name: spot.name.clone(),
            path: spot.path.clone(),
            description: skill.map(|skill| skill.description).unwrap_or_default(),
        };
        Ok(self.spots.iter().zip(self.skills()?).map(describe).collect())
    }

    /// The only skill, if the source has no other by any other name.
    pub fn only(&self) -> Option<Result<Spot>> {
        let first =
            self.spots.first().filter(|first| self.spots.iter().all(|spot| spot.name == first.name))?;
        Some(self.named(&first.name))
    }

    pub fn at(&self, indices: &[usize]) -> Vec<Spot> {
        indices.iter().filter_map(|&at| self.spots.get(at).cloned()).collect()
    }

    /// The skill whose folder has this name, else whose front matter has.
    pub fn named(&self, name: &str) -> Result<Spot> {
        let mut found: Vec<Spot> = self.spots.iter().filter(|spot| *spot.name == *name).cloned().collect();
        if found.is_empty() {
            let declares = |(_, skill): &(&Spot, Option<Skill>)| {
                skill.as_ref().is_some_and(|skill| skill.declared_name() == Some(name))
            };
            found = self
                .spots
                .iter()
                .zip(self.skills()?)
                .filter(declares)
                .map(|(spot, _)| spot.clone())
                .collect();
        }
        match &found[..] {
            [] => {
                let hint = words::did_you_mean(name, self.spots.iter().map(|spot| &*spot.name));
                Err(Error::usage(format!("the source has no skill `{name}`"))
                    .hint(hint.unwrap_or_else(|| "`--list` shows its skills".to_owned())))
            }
            [first, second, ..] if first.depth() == second.depth() => {
                let error = Error::usage(format!("several skills are called `{name}`"))
                    .details(found.iter().map(|spot| spot.path.to_string()));
                Err(error.hint("choose one with `--path`"))
            }
            [first, ..] => Ok(first.clone()),
        }
    }

    /// The shallowest skill of each name, and the others with the reason that they are left.
    pub fn all(&self) -> (Vec<Spot>, Vec<Failure>) {
        let (mut chosen, mut skipped) = (vec![], vec![]);
        for group in discover::by_name(self.spots.clone()) {
            let is_tie = matches!(&group[..], [first, second, ..] if first.depth() == second.depth());
            chosen.extend(group.first().filter(|_| !is_tie).cloned());
            for (at, spot) in group.iter().enumerate().skip(usize::from(!is_tie)) {
                let other = &group[usize::from(at == 0)];
                let (rule, why) = if is_tie {
                    (Rule::DuplicateName, "has the same name as")
                } else {
                    (Rule::Shadowed, "lies deeper than its namesake")
                };
                let found = self.location(spot).report(rule, format!("{} {why} {}", spot.path, other.path));
                skipped.push(Failure::new(
                    spot.name.clone(),
                    vec![found.help(format!("`--path {} --as NAME` imports it", spot.path))],
                ));
            }
        }
        (chosen, skipped)
    }
}
