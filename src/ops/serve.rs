//! What an agent may ask for by itself, as over MCP. Nothing here pins or writes.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::SkillView;
use crate::common::{Diagnostic, DigestCache, Error, Result, SkillName, fs, limits, name, words};
use crate::format::skill::{COMPATIBILITY_LENGTH, DESCRIPTION_LENGTH, front_matter};
use crate::format::{Arguments, Input, Node, Reader, SKILL_MD, Values, yaml};
use crate::project::Project;
use crate::prompt::PromptPlan;
use crate::resolve::{Reach, Resolution, ResolvedSkill, Resolver, SkillQuery};
use crate::select;
use crate::source::VerifyScope;
use crate::sync::SkillCopy;

/// The bytes that an entry of a listing takes besides its name and its description.
const LISTING_ENTRY: usize = 32;

/// The outcome of [`suggest`].
pub struct Suggestions {
    /// Best first.
    pub skills: Vec<SkillView>,
    /// If none fits the task, the name and the start of the description of as many as there is room for.
    pub listing: Vec<(SkillName, String)>,
    /// How many there were to choose from.
    pub available: usize,
    /// What kept others out.
    pub diagnostics: Vec<Diagnostic>,
}

/// Up to `limit` of the skills that an agent may pick unasked: those that fit `task`, or else any.
pub fn suggest(project: &Project, task: Option<&str>, limit: usize) -> Result<Suggestions> {
    let resolver = Resolver::new(project)?;
    let mut resolution = resolver.all(Reach::Available);
    resolution.skills.retain(|resolved| !resolved.skill.manual);
    let matches = task.map(|task| select::matches(&resolver, &resolution.skills, task).0);
    let found: Vec<&Arc<ResolvedSkill>> = match matches {
        Some(matches) => matches.iter().filter_map(|found| resolution.get(&found.name)).collect(),
        None => resolution.skills.iter().collect(),
    };
    Ok(Suggestions {
        listing: if found.is_empty() { listing(&resolver, &resolution.skills) } else { vec![] },
        skills: found.into_iter().take(limit).map(|resolved| SkillView::of(resolved)).collect(),
        available: resolution.skills.len(),
        diagnostics: resolution.obstacles().cloned().collect(),
    })
}

/// The skills for a model to choose from, within the budget of a system prompt. The project's own come first, and
/// descriptions shrink before any skill is left out.
fn listing(resolver: &Resolver, skills: &[Arc<ResolvedSkill>]) -> Vec<(SkillName, String)> {
    let mut left = resolver.shared.budget.unwrap_or(select::budget::DEFAULT);
    let characters = (left / skills.len().max(1)).saturating_sub(2 * LISTING_ENTRY).max(LISTING_ENTRY);
    let mut skills = Vec::from_iter(skills);
    skills.sort_by_key(|resolved| Reverse((resolved.origin(), resolved.skill.selection.priority)));
    let mut listing = vec![];
    for ResolvedSkill { skill, .. } in skills.into_iter().map(Arc::as_ref) {
        let description = words::brief(&skill.description, characters);
        if let Some(rest) = left.checked_sub(LISTING_ENTRY + skill.name.len() + description.len()) {
            left = rest;
            listing.push((skill.name.clone(), description));
        }
    }
    listing
}

/// How a skill is called.
pub struct SkillSignature {
    pub skill: SkillView,
    /// Its own inputs, and those of its steps and requirements.
    pub inputs: Vec<Input>,
    pub defaults: Values,
}

/// The usage of each available skill whose prompt can be built.
pub fn signatures(project: &Project) -> Result<Vec<SkillSignature>> {
    let resolver = Resolver::new(project)?;
    let (resolution, mut signatures) = (resolver.all(Reach::Available), vec![]);
    for resolved in &resolution.skills {
        let Ok(plan) = PromptPlan::of(resolved.clone(), &resolver.lookup(&resolution)) else { continue };
        let bound = plan.bind_open(&resolved.skill.name, &Arguments::default()).unwrap_or_default();
        signatures.push(SkillSignature {
            skill: SkillView::of(resolved),
            inputs: plan.inputs(),
            defaults: bound.values(),
        });
    }
    Ok(signatures)
}

/// A number that changes whenever an agent would be served something else.
pub fn fingerprint(project: &Project) -> Result<u64> {
    let (mut hasher, mut hashed) = (DefaultHasher::new(), HashSet::new());
    for resolved in &Resolver::new(project)?.all(Reach::Available).skills {
        (&resolved.skill.name, &resolved.skill.file.text).hash(&mut hasher);
        // Thousands of entries may stand in one file.
        for entry in resolved.entries.iter().filter(|entry| hashed.insert(Arc::as_ptr(&entry.file))) {
            entry.file.text.hash(&mut hasher);
        }
    }
    // A locked import that is not cached yet has no text to go by.
    for (_, pin) in project.settings.lock.iter().flat_map(|lock| &lock.skills) {
        pin.digest.hash(&mut hasher);
    }
    Ok(hasher.finish())
}

/// A skill's files as `sync` would write them, with front matter that keeps to the Agent Skills specification.
pub struct ServedSkill {
    pub copy: SkillCopy,
    pub front_matter: Node,
}

pub fn served_skill(project: &Project, name: &str) -> Result<ServedSkill> {
    let resolver = Resolver::new(project)?;
    ServedSkill::new(&resolver, &Resolution::default(), &resolver.one(name, Reach::Available)?)
}

/// Every available skill that can be copied, and whose name the specification allows.
pub fn served_skills(project: &Project) -> Result<Vec<ServedSkill>> {
    let resolver = Resolver::new(project)?;
    let resolution = resolver.resolve(SkillQuery::all(Reach::Available, VerifyScope::AllFiles));
    let allowed =
        resolution.skills.iter().filter(|resolved| name::spec_violation(&resolved.skill.name).is_none());
    Ok(allowed.filter_map(|resolved| ServedSkill::new(&resolver, &resolution, resolved).ok()).collect())
}

impl ServedSkill {
    fn new(resolver: &Resolver, resolution: &Resolution, resolved: &Arc<ResolvedSkill>) -> Result<Self> {
        let mut copy = SkillCopy::new(resolver, resolution, resolved, &DigestCache::default())?;
        // Outside a repository no rule keeps a file such as `.env` from the client's model, so its name has to.
        if copy.local_folder.is_some() && resolved.disk.checkout.top().is_none() {
            copy.files.retain(|file| file.entry.path.parts().all(|part| !part.starts_with('.')));
        }
        let text = fs::to_source(SKILL_MD.to_owned(), Ok(copy.read(SKILL_MD, limits::FOLDER_BYTES)?));
        let text =
            text.map_err(|found| Error::caused_by(format!("cannot serve `{}`", copy.name), vec![found]))?;
        let (header, body) = front_matter::read(&mut Reader::new(&text));
        let entries = header.root.entries().iter();
        let strict = Node::map(
            entries.filter_map(|entry| Some((&*entry.key, to_specification(&entry.key, &entry.value)?))),
        );
        if strict.to_json() != header.root.to_json() {
            copy.set_skill_md(format!("---\n{}---\n{}", yaml::block(&strict), body.text()));
        }
        Ok(Self { copy, front_matter: strict })
    }
}

/// Clients refuse a whole listing over one key that is not as the Agent Skills specification has it.
/// The nested `metadata` that this drops has already been rendered into the body.
fn to_specification(key: &str, value: &Node) -> Option<Node> {
    let text = |limit: usize| {
        let parts: Vec<&str> =
            value.text().into_iter().chain(value.items().iter().filter_map(Node::text)).collect();
        let text: String = parts.join(" ").chars().take(limit).collect();
        (!value.is_null() && !text.trim().is_empty()).then(|| Node::string(&text))
    };
    match key {
        "description" => text(DESCRIPTION_LENGTH),
        "compatibility" => text(COMPATIBILITY_LENGTH),
        "license" | "allowed-tools" => text(usize::MAX),
        "metadata" => Some(Node::map(
            value.entries().iter().filter_map(|entry| Some((&*entry.key, Node::string(entry.value.text()?)))),
        )),
        _ => Some(value.clone()),
    }
}
