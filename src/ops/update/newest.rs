//! Finds the version that each import is to move to: its ref's tip, the highest tag of its range, or its new path.

use std::collections::HashMap;

use serde::Serialize;

use super::proposal::{Proposal, ProposedPin};
use super::{UpdateOptions, Updated};
use crate::common::{Error, Location, Network, Result, Rule, SkillName, SpecialCase, escape, words};
use crate::config::{GitPath, Pin};
use crate::format::versions::{self, VersionRange, VersionTag};
use crate::format::{GitRef, Node, Repo, SkillForm, yaml};
use crate::project::Project;
use crate::resolve::{FailedSkill, Import};
use crate::source::git::{GitSource, Whereabouts};
use crate::source::{FetchRequest, Source, VerifyScope};

/// A release that `update` does not take by itself.
#[derive(Clone, Debug, Serialize)]
pub struct NewerTag {
    /// `None` for the base.
    pub name: Option<SkillName>,
    /// The tag that is followed.
    pub tag: String,
    pub newest: String,
}

/// Each repository's refs, asked for once.
struct Releases<'a> {
    project: &'a Project,
    refs: HashMap<Repo, Result<Vec<String>>>,
}

impl Releases<'_> {
    /// The ref that `source` is to have within `range`, and any newer release beyond that.
    fn choose(
        &mut self,
        name: Option<&SkillName>,
        source: &GitPath,
        range: Option<&VersionRange>,
    ) -> Result<(GitRef, Option<NewerTag>)> {
        let current = match &source.reference {
            GitRef::Tag(tag) | GitRef::Named(tag) => VersionTag::parse(tag),
            _ => None,
        };
        if current.is_none() && range.is_none() {
            return Ok((source.reference.clone(), None));
        }
        let ask = |repo: &Repo| GitSource::new(&self.project.fetcher, repo.clone()).versions();
        let tags = VersionTag::all(
            self.refs.entry(source.repo.clone()).or_insert_with_key(ask).as_ref().map_err(Error::clone)?,
        );
        let names: Vec<&str> =
            name.map(|name| &**name).into_iter().chain(source.path.parts().rev()).collect();
        let series = current.as_ref().map(|tag| tag.series).or_else(|| versions::series_for(&tags, &names));
        let chosen = match range {
            Some(range) => Some(versions::highest(&tags, series, range, &source.repo)?),
            // A branch may be called `v1` too.
            None => tags.iter().find(|tag| Some(*tag) == current.as_ref()),
        };
        let Some(chosen) = chosen else { return Ok((source.reference.clone(), None)) };
        let newest = tags.iter().rfind(|tag| tag.series == chosen.series && tag.version > chosen.version);
        let newer = newest.map(|newest| NewerTag {
            name: name.cloned(),
            tag: chosen.tag.to_owned(),
            newest: newest.tag.to_owned(),
        });
        let is_same = current.is_some_and(|current| current.tag == chosen.tag);
        Ok((if is_same { source.reference.clone() } else { GitRef::Tag(chosen.tag.to_owned()) }, newer))
    }
}

/// Proposes a pin for each of `imports` that has something else now. Those that cannot be asked are held.
pub fn propose(
    proposal: &mut Proposal,
    imports: Vec<(SkillName, Import)>,
    options: &UpdateOptions,
    updated: &mut Updated,
) {
    let project = proposal.before;
    let mut releases = Releases { project, refs: HashMap::new() };
    if let (Some((base, _)), true) = (&project.settings.navyk.extends, options.is_all() || options.base) {
        updated.newer_tags.extend(releases.choose(None, base, None).ok().and_then(|(_, newer)| newer));
    }
    let (mut asked, mut requests) = (vec![], vec![]);
    let hold = |name: SkillName, place: &Location, error| {
        FailedSkill::new(name, vec![place.blame(error).help("the locked version stays")])
    };
    for (name, import) in imports {
        let range = project
            .settings
            .navyk
            .versions
            .get(&name)
            .filter(|_| !import.is_inherited && options.to.is_none());
        match releases.choose(Some(&name), &import.request.source, range.map(|(range, _)| range)) {
            Ok((reference, newer)) => {
                updated.newer_tags.extend(newer);
                let mut request = import.request.clone();
                if reference != request.source.reference {
                    request = FetchRequest::new(GitPath { reference, ..request.source }, None);
                }
                requests.push(request.newest());
                asked.push((name, import));
            }
            Err(error) => updated.held.push(hold(name, &import.location, error)),
        }
    }

    let downloads = project.fetcher.obtain(&requests, VerifyScope::AllFiles, Network::Online);
    for (((name, import), request), download) in asked.into_iter().zip(requests).zip(downloads) {
        let old = proposal.lock.get(&name).cloned();
        if old.is_some() && !import.is_locked {
            proposal.edited.push(name.clone());
        }
        let pin = match (download, &old) {
            (Err(error), Some(old))
                if error.cause.as_deref() == Some(&SpecialCase::NotAtPath)
                    && !import.is_inherited
                    && old.source.is_same_place(&request.source) =>
            {
                follow(proposal, &name, old, request)
            }
            (download, _) => download.map(|download| download.pin),
        };
        match pin {
            Ok(pin) if old.as_ref() == Some(&pin) => {}
            Ok(pin) => {
                let mut entries = project.settings.ai.entries.iter();
                let is_changed = pin.source != import.request.source;
                let entry = if is_changed {
                    entries.position(|entry| entry.location.is(&import.location))
                } else {
                    None
                };
                proposal.moved.insert(name, ProposedPin { pin, entry });
            }
            Err(error) => updated.held.push(hold(name, &import.location, error)),
        }
    }
}

/// The pin of the skill that `old` was, at the path that it has in the version that `request` asks for.
fn follow(proposal: &Proposal, name: &SkillName, old: &Pin, request: FetchRequest) -> Result<Pin> {
    let fetcher = &proposal.before.fetcher;
    let locked = fetcher.obtain_one(
        FetchRequest::new(old.source.clone(), Some(old)),
        VerifyScope::MainFile,
        Network::Online,
    );
    let text = locked.ok().and_then(|mut download| download.read().ok()).map(|(_, file)| file);
    let source = GitSource { fetcher: fetcher.clone(), version: request, via: None };
    let (gone, word) = (&old.source, escape::shell_word(name));
    let error = match source.whereabouts(old, text.as_ref().map(|file| &*file.text))? {
        Whereabouts::Moved(path) => {
            let pins = proposal.lock.skills.iter().map(|(name, pin)| (name, pin));
            let mut pins = pins.chain(proposal.moved.iter().map(|(name, moved)| (name, &moved.pin)));
            let place = source.path(&path);
            match pins.find(|(_, pin)| pin.source.is_same_place(&place)) {
                Some((other, _)) => {
                    Error::content(format!("{gone} has become {path} upstream, which is `{other}` here"))
                }
                None => {
                    let request = FetchRequest { source: place, ..source.version };
                    return Ok(fetcher.obtain_one(request, VerifyScope::AllFiles, Network::Online)?.pin);
                }
            }
        }
        Whereabouts::Unclear(paths) => {
            // Under another name, it would lose its patch and its description.
            let mut places = "its entry".to_owned();
            if paths.iter().chain([&gone.path]).any(|path| SkillForm::of(path).0 != &**name) {
                let source = gone.fields().into_iter().filter(|(key, _)| *key == "repo");
                let source = Node::map(source.chain([("path", Node::string("PATH"))]));
                places += &format!(
                    " and into navyk.yaml's `rename: {}`",
                    yaml::flow(&Node::map([(&**name, source)]))
                );
            }
            Error::content(format!("{gone} is gone, and may have become {}", words::list(paths, "or")))
                .hint(format!("put that `path` into {places}, and run `navyk update {word}`"))
        }
        Whereabouts::Deleted => Error::content(format!("deleted upstream: {gone}")),
    };
    let keep = format!("`navyk update {word} --to {}` keeps it for good", old.commit.short());
    Err(Error { rule: Some(Rule::UnknownSkill), ..error }
        .hint(format!("`navyk remove {word}` lets it go; {keep}")))
}
