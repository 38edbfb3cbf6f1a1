//! Follows a marketplace's file to a plugin's skills, which may lie in another repository.

use std::sync::Arc;

use serde::Serialize;

use super::left_out::{self, LeftOutReason};
use crate::common::{Error, RelPath, Result, Rule, words};
use crate::format::marketplace::{MANIFESTS, MARKETPLACES, Marketplace, Plugin, PluginSource};
use crate::format::skill::discover::Discovery;
use crate::format::skill::parse_skill_path;
use crate::format::{Commit, GitRef, Repo, SkillPath};
use crate::resolve::Resolver;
use crate::source::Source;
use crate::source::git::GitSource;

/// A plugin that a source's marketplace lists.
#[derive(Clone, Debug, Serialize)]
pub struct SourcePlugin {
    pub name: String,
    /// Its repository or its folder, or why it cannot be had.
    pub source: String,
    pub description: String,
}

fn marketplace(source: &dyn Source) -> Result<Option<Marketplace>> {
    let texts = source.texts(&MARKETPLACES.map(RelPath::fixed))?;
    let Some((path, file)) = MARKETPLACES.iter().zip(texts).find_map(|(path, file)| Some((path, file?)))
    else {
        return Ok(None);
    };
    let unreadable =
        |cause| Error::breaking(Rule::InvalidValue, format!("cannot read the source's {path}: {cause}"));
    serde_json::from_str(&file.text).map(Some).map_err(unreadable)
}

pub fn list(source: &dyn Source) -> Result<Vec<SourcePlugin>> {
    let marketplace = marketplace(source)?.unwrap_or_default();
    let describe = |plugin: &Plugin| SourcePlugin {
        name: plugin.name().to_owned(),
        source: marketplace
            .source_of(plugin)
            .map_or_else(|why| why, |found| found.repo.unwrap_or(found.path)),
        description: plugin.description().to_owned(),
    };
    Ok(marketplace.plugins.iter().map(describe).collect())
}

/// The source that has the plugin `name` of the marketplace in `market`, its root there, and its skills.
pub fn open(
    resolver: &Resolver,
    market: Arc<dyn Source>,
    name: &str,
) -> Result<(Arc<dyn Source>, RelPath, Discovery)> {
    let no_marketplace =
        || Error::usage(format!("the source has no {}", MARKETPLACES[0])).hint("leave out `--plugin`");
    let marketplace = marketplace(&*market)?.ok_or_else(no_marketplace)?;
    let plugin = find(&marketplace, name)?;
    let refuse =
        |why: String| Error::breaking(Rule::InvalidSource, format!("cannot get the plugin `{name}`: {why}"));
    let place = marketplace.source_of(plugin).map_err(refuse)?;
    let root = RelPath::parse(&place.path).map_err(refuse)?;
    let source = match &place.repo {
        Some(repo) => {
            let repo = Repo::parse(repo, resolver.project.root()).map_err(refuse)?.shortened();
            if repo.is_local() && market.repo().is_some_and(|market| !market.is_local()) {
                return Err(refuse(format!("`{repo}` is a path that means nothing here")));
            }
            resolver.check_allowed(&repo)?;
            let flags = (!root.is_root()).then_some(("--path", &*root));
            let command = words::add_command(&resolver.project.typed_name(&repo), flags);
            let explain = |error: Error| match error.rule {
                Some(Rule::UnknownRef | Rule::UnlistedCommit) => Error {
                    message: format!(
                        "the marketplace lists a version of `{name}` that cannot be had: {}",
                        error.message
                    ),
                    hints: vec![format!("`{command}` takes what the repository has now")],
                    ..error
                },
                _ => error,
            };
            at_listed_commit(GitSource::new(&resolver.project.fetcher, repo), &place, refuse)
                .map_err(explain)?
        }
        None => market,
    };

    let manifests = source.texts(&MANIFESTS.map(|path| root.join(path)))?;
    let manifest =
        manifests.into_iter().flatten().find_map(|file| serde_json::from_str::<Plugin>(&file.text).ok());
    let mut paths = [plugin.skill_paths(), manifest.iter().flat_map(Plugin::skill_paths).collect()].concat();
    // Several plugins may share the marketplace's root, and then each has only what it lists.
    if paths.is_empty() || place.repo.is_some() || !root.is_root() {
        paths.push("skills");
    }
    let mut found = Discovery::default();
    for path in paths {
        let path = root.follow(path).and_then(|path| parse_skill_path(&path)).map_err(refuse)?;
        let Discovery { skills, submodules, .. } = source.skills(&path, true)?;
        let new: Vec<_> = skills.into_iter().filter(|skill| !found.skills.contains(skill)).collect();
        found.skills.extend(new);
        found.submodules.extend(submodules);
    }
    prefer_sources(&*source, &mut found.skills)?;
    if found.skills.is_empty() {
        found.skills = source.skills(&root, true)?.skills;
        found.skills.retain(|skill| skill.path == root);
    }
    Ok((source, root, found))
}

/// A plugin may list what `navyk export` wrote. The skills that those were made from still have their inputs.
fn prefer_sources(source: &dyn Source, skills: &mut [SkillPath]) -> Result<()> {
    let root = RelPath::default();
    let mut copies = left_out::take(source, &root, &mut skills.to_vec())?;
    copies.retain(|(_, reason)| *reason == LeftOutReason::Copy);
    if copies.is_empty() {
        return Ok(());
    }
    let mut originals = source.skills(&root, false)?.skills;
    left_out::take(source, &root, &mut originals)?;
    for skill in skills.iter_mut().filter(|skill| copies.iter().any(|(copy, _)| copy == *skill)) {
        if let Some(original) = originals.iter().find(|original| original.name == skill.name) {
            *skill = original.clone();
        }
    }
    Ok(())
}

fn find<'a>(marketplace: &'a Marketplace, name: &str) -> Result<&'a Plugin> {
    let named = |name: &str| marketplace.plugins.iter().find(|plugin| plugin.name() == name);
    let renamed = marketplace.renames.get(name);
    named(name).or_else(|| named(renamed?.as_deref()?)).ok_or_else(|| match renamed {
        Some(None) => Error::usage(format!("the marketplace has removed the plugin `{name}`")),
        _ => {
            let hint = words::did_you_mean(name, marketplace.plugins.iter().map(Plugin::name));
            Error::usage(format!("the marketplace has no plugin `{name}`"))
                .hint(hint.unwrap_or_else(|| "`--list` shows its plugins".to_owned()))
        }
    })
}

/// The entry follows the plugin's ref, and its pin starts at the commit that the marketplace has looked at.
fn at_listed_commit(
    source: GitSource,
    place: &PluginSource,
    refuse: impl Fn(String) -> Error,
) -> Result<Arc<dyn Source>> {
    let reference = GitRef::parse(place.reference.unwrap_or_default()).map_err(&refuse)?;
    let commit = place.commit.map(Commit::parse).transpose().map_err(|why| refuse(why.to_owned()))?;
    let mut source = source.fixed_at(&reference)?;
    if let Some(commit) = commit.filter(|commit| source.version.commit.as_ref() != Some(commit)) {
        source.version.commit = source.clone().fixed_at(&GitRef::Commit(commit))?.version.commit;
    }
    Ok(Arc::new(source))
}
