//! `search`: finds skills to add, in the catalog, in the sources in use and in the public index.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;

use super::add::{AddOptions, SourceSkill, source_skills, typed_source};
use crate::common::words::add_command;
use crate::common::{Error, ErrorKind, Network, Result, escape, parallel};
use crate::config::{EntrySource, GitPath};
use crate::format::{Repo, Skill};
use crate::project::Project;
use crate::resolve::Resolver;
use crate::select::public_index::{self, IndexedSkill};
use crate::select::rank::{self, Document};
use crate::source::{Origin, Source, VerifyScope, bundled};

/// What [`search`] looks for, and where.
#[derive(Clone, Debug, Default)]
pub struct SearchOptions {
    pub text: String,
    /// A source, as `add` takes it, in place of the catalog and the sources in use.
    pub source: Option<String>,
    /// The folder that a relative path starts from.
    pub start: PathBuf,
    /// Whether to send the text to the public index too.
    pub public: bool,
    /// Another host for that index.
    pub index_host: Option<String>,
    /// The most skills to take from the ranking, and from the index.
    pub limit: usize,
}

/// A skill that could be added.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FoundSkill {
    pub name: String,
    /// The public index gives none.
    pub description: String,
    /// As `add` takes it. A bundled skill has none.
    pub source: Option<String>,
    /// From 0 to 1, unless the public index has found it.
    pub score: Option<f64>,
    /// How often the public index says that it was installed.
    pub installs: Option<u64>,
    /// Whether the project has it already.
    pub is_present: bool,
    /// The shell command that adds it.
    pub command: String,
}

/// A source that could not be searched.
#[derive(Debug)]
pub struct SearchFailure {
    pub source: String,
    pub error: Error,
}

/// The outcome of [`search`].
#[derive(Debug, Default)]
pub struct SearchReport {
    /// Best first, and then those of the public index.
    pub skills: Vec<FoundSkill>,
    pub failures: Vec<SearchFailure>,
}

/// Ranks skills by their names and descriptions. Nothing is written in the project.
pub fn search(project: &Project, options: &SearchOptions) -> Result<SearchReport> {
    // Without its bases a project's `allow` is not known, and then only the catalog can be searched.
    let resolver = match Resolver::new(project) {
        Err(error) if error.kind != ErrorKind::Environment => return Err(error),
        resolver => resolver,
    };
    let resolver = resolver.as_ref().map_err(Error::clone);
    let (mut report, mut offered) = (SearchReport::default(), vec![]);
    let mut skills_or_failure = |source: String, listed: Result<Vec<FoundSkill>>| {
        listed.unwrap_or_else(|error| {
            report.failures.push(SearchFailure { source, error });
            vec![]
        })
    };
    if let Some(source) = &options.source {
        match in_typed_source(project, source, &options.start) {
            Err(error) if error.kind != ErrorKind::Environment => return Err(error),
            listed => offered = skills_or_failure(escape::credentials(source).into_owned(), listed),
        }
    } else {
        offered.extend(in_catalog(project));
        match &resolver {
            Ok(resolver) => {
                for (repo, listed) in in_used_sources(resolver, &options.start) {
                    offered.extend(skills_or_failure(repo.to_string(), listed));
                }
            }
            Err(error) => drop(skills_or_failure("the sources in use".to_owned(), Err(error.clone()))),
        }
    }
    let mut skills = ranked(&offered, options);
    if options.public {
        let listed = resolver.and_then(|resolver| in_public_index(resolver, options));
        let mut commands: HashSet<String> = skills.iter().map(|skill| skill.command.clone()).collect();
        let listed = skills_or_failure("the public index".to_owned(), listed);
        skills.extend(listed.into_iter().filter(|skill| commands.insert(skill.command.clone())));
    }
    if project.layout().home.is_some() {
        skills.iter_mut().for_each(|skill| skill.command += " -g");
    }
    Ok(SearchReport { skills, ..report })
}

fn ranked(offered: &[FoundSkill], options: &SearchOptions) -> Vec<FoundSkill> {
    let documents: Vec<Document> = offered
        .iter()
        .map(|skill| Document { name: &skill.name, title: "", description: &skill.description, body: "" })
        .collect();
    let best = rank::rank(&options.text, &documents).into_iter().take(options.limit);
    best.map(|found| FoundSkill { score: Some(found.score), ..offered[found.index].clone() }).collect()
}

/// The git sources that the project's own ai.yaml has.
fn imports(project: &Project) -> impl Iterator<Item = &GitPath> {
    project.settings.ai.entries.iter().filter_map(|entry| match &entry.source {
        EntrySource::Git(source) => Some(source),
        _ => None,
    })
}

fn in_catalog(project: &Project) -> impl Iterator<Item = FoundSkill> {
    bundled::all().filter_map(|bundled| {
        let located = bundled.path()?;
        let fetched = bundled.fetch(&located, VerifyScope::MainFile, Network::Offline).ok()?;
        let is_named = |source: &EntrySource| match source {
            EntrySource::Name(name) => *name == located.name,
            EntrySource::Git(source) => source.repo.is_catalog() && source.path == located.path,
            _ => false,
        };
        Some(FoundSkill {
            name: bundled.name.to_owned(),
            description: Skill::read(located.name.clone(), fetched.form, &fetched.text).0.description,
            is_present: bundled.origin == Origin::System
                || project.settings.ai.entries.iter().any(|entry| is_named(&entry.source)),
            command: add_command(bundled.name, []),
            ..FoundSkill::default()
        })
    })
}

fn in_typed_source(project: &Project, source: &str, start: &Path) -> Result<Vec<FoundSkill>> {
    let options =
        AddOptions { source: source.to_owned(), start: start.to_path_buf(), ..AddOptions::default() };
    let repo = typed_source::parse(project, &options)?.0.repo().cloned();
    let shown = match &repo {
        Some(repo) if repo.had_credentials() => repo.to_string(),
        _ => source.trim().to_owned(),
    };
    list_source(project, &options, repo.as_ref(), &shown)
}

/// Each repository of ai.yaml, at the version of its first entry. They are asked side by side.
fn in_used_sources<'p>(resolver: &Resolver<'p>, start: &Path) -> Vec<(&'p Repo, Result<Vec<FoundSkill>>)> {
    let (project, mut seen) = (resolver.project, HashSet::new());
    let distinct = imports(project).filter(|source| !source.repo.is_catalog() && seen.insert(&source.repo));
    let sources: Vec<_> = distinct.map(|source| (source, OnceLock::new())).collect();
    let is_at_root = dunce::canonicalize(start).is_ok_and(|start| start == project.root());
    let list = |GitPath { repo, reference, .. }: &GitPath| {
        // Listing trusts its source as if the user had typed it, while this one may come from a clone's files.
        resolver.check_allowed(repo)?;
        let folder = repo.folder().map(|folder| folder.display().to_string());
        let options = AddOptions {
            source: folder.clone().unwrap_or_else(|| repo.address().to_owned()),
            // Nothing lies below a file, so no link in the clone can make a host's address pass for a path.
            start: project.layout().ai.under(project.root()),
            reference: reference.written(),
            ..AddOptions::default()
        };
        let shown =
            folder.filter(|_| repo.is_relative() && !is_at_root).unwrap_or_else(|| project.typed_name(repo));
        list_source(project, &options, Some(repo), &shown)
    };
    parallel::each_waiting(sources.iter().collect(), |(source, listed)| drop(listed.set(list(source))));
    sources.into_iter().filter_map(|(source, listed)| Some((&source.repo, listed.into_inner()?))).collect()
}

/// The skills of one source, which the commands call `shown`. Of namesakes only the shallowest count, as for `add`.
fn list_source(
    project: &Project,
    options: &AddOptions,
    repo: Option<&Repo>,
    shown: &str,
) -> Result<Vec<FoundSkill>> {
    let skills = source_skills(project, options)?;
    let imported: HashSet<_> =
        imports(project).filter(|source| Some(&source.repo) == repo).map(|source| &source.path).collect();
    let depth = |skill: &SourceSkill| skill.path.matches('/').count();
    let mut shallowest = HashMap::<&str, (usize, usize)>::new();
    for skill in &skills {
        let (least, count) = shallowest.entry(&skill.name).or_insert((depth(skill), 0));
        *count += usize::from(*least == depth(skill));
    }
    let mut found = vec![];
    for skill in &skills {
        let choice = match shallowest.get(&*skill.name) {
            Some(&(least, _)) if least != depth(skill) => continue,
            Some((_, 1)) => ("--skill", &*skill.name),
            _ => ("--path", &*skill.path),
        };
        let version = options.reference.as_deref().map(|reference| ("--ref", reference));
        found.push(FoundSkill {
            name: skill.name.to_string(),
            description: skill.description.clone(),
            source: Some(shown.to_owned()),
            is_present: imported.contains(&skill.path),
            command: add_command(shown, [choice].into_iter().chain(version)),
            ..FoundSkill::default()
        });
    }
    Ok(found)
}

/// What the index lists, less what `allow` would not let the project add.
fn in_public_index(resolver: &Resolver, options: &SearchOptions) -> Result<Vec<FoundSkill>> {
    let project = resolver.project;
    if project.options.network != Network::Online {
        return Err(Error::environment("navyk is offline"));
    }
    let found = |IndexedSkill { name, source, installs }| {
        let source = format!("github:{source}");
        let repo = Repo::parse(&source, project.root()).ok()?;
        resolver.check_allowed(&repo).inspect_err(|_| log::debug!("`allow` leaves out {source}")).ok()?;
        Some(FoundSkill {
            is_present: imports(project).any(|known| known.repo == repo && known.path.file_name() == name),
            command: add_command(&source, [("--skill", name.as_str())]),
            source: Some(source),
            name,
            installs,
            ..FoundSkill::default()
        })
    };
    let (host, patience) = (options.index_host.as_deref(), project.options.patience);
    Ok(public_index::search(host, &options.text, options.limit, patience)?
        .into_iter()
        .filter_map(found)
        .collect())
}
