//! `prompt` and `budget`: a system prompt that offers the right skills within a budget.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use crate::common::{Diagnostic, Error, Result, parallel};
use crate::format::skill::MANIFEST;
use crate::project::Project;
use crate::prompt::{Audience, Plan};
use crate::resolve::{Failure, Query, Reach, Resolution, Resolved, Resolver};
use crate::select;
use crate::select::budget::{self, Candidate, Extent, Limits, Spending};
use crate::source::git::Use;

/// Which skills a system prompt offers, and how.
#[derive(Clone, Debug, Default)]
pub struct PromptOptions {
    /// Take only these.
    pub skills: Vec<String>,
    /// Else, take those that match this.
    pub task: Option<String>,
    /// Give each skill's text rather than its location.
    pub full: bool,
    /// In bytes, in place of navyk.yaml's.
    pub budget: Option<usize>,
    /// Text to put first. It counts towards the budget.
    pub base: Option<String>,
    /// Only its size is wanted, so the files at its locations are not written.
    pub is_estimate: bool,
}

/// The outcome of [`system_prompt`].
#[derive(Clone, Debug, Serialize)]
pub struct SystemPrompt {
    /// The text.
    pub prompt: String,
    /// The most bytes that it may have.
    pub budget: usize,
    /// The bytes that it has.
    pub used: usize,
    /// The difference.
    pub left: usize,
    /// A rough count, at four bytes to the token.
    pub estimated_tokens: usize,
    /// What became of each skill, in the order of their rank.
    pub skills: Vec<Spending>,
    /// Every problem that was met.
    pub diagnostics: Vec<Diagnostic>,
    /// The skills that those problems kept out.
    #[serde(skip)]
    pub skipped: Vec<Failure>,
}

/// A skill, ready to be offered.
pub(super) struct Offering {
    pub candidate: Candidate,
    required: Vec<Arc<Resolved>>,
    /// The text to put at its location, if its own file does not say it all.
    document: Option<String>,
}

impl Offering {
    pub fn new(
        resolver: &Resolver,
        resolution: &Resolution,
        resolved: &Arc<Resolved>,
        is_full: bool,
    ) -> Result<Self> {
        let skill = &resolved.skill;
        let mut plan = Plan::of(resolved.clone(), &resolver.lookup(resolution))?;
        let required = plan.take_requirements();
        let text = plan.write(&plan.bind_open(&skill.name, &Default::default())?, Audience::SystemPrompt)?;
        let own_file = resolved.folder().filter(|_| plan.is_plain()).map(|folder| folder.join(MANIFEST));
        let document = own_file.is_none().then(|| text.clone());
        let location = own_file
            .map_or_else(|| resolver.project.fetcher.cache().map(|cache| cache.place_of(&text)), Ok)?;
        let candidate = Candidate::new(
            &skill.name,
            &skill.description,
            &location.to_string_lossy(),
            is_full.then_some(&text),
            skill.selection.max_budget,
        );
        Ok(Self { candidate, required, document })
    }
}

/// Builds a system prompt. It never exceeds the budget.
pub fn system_prompt(project: &Project, options: &PromptOptions) -> Result<SystemPrompt> {
    let resolver = Resolver::new(project)?;
    let budget = options.budget.or(resolver.choices.budget).unwrap_or(budget::DEFAULT);
    let base = options.base.as_ref().map(|base| format!("{}\n\n", base.trim_end())).unwrap_or_default();
    let Some(bytes) = budget.checked_sub(base.len() + budget::FRAME) else {
        let message = format!(
            "the budget is {budget} bytes, and a prompt without any skill takes {}",
            base.len() + budget::FRAME
        );
        return Err(Error::usage(message).hint("raise it with `--budget`"));
    };
    let resolution = if options.skills.is_empty() {
        resolver.resolve(Query::all(Reach::Available, Use::Files))
    } else {
        Resolution::default()
    };
    let (mut diagnostics, mut skipped): (Vec<_>, _) =
        (resolution.obstacles().cloned().collect(), resolution.failures.clone());
    let offer = |resolved: &Arc<Resolved>| Offering::new(&resolver, &resolution, resolved, options.full);
    let mut offerings = vec![];
    for (resolved, offering) in
        parallel::map(ranked(&resolver, &resolution, options, &mut diagnostics)?, |resolved| {
            (resolved.clone(), offer(&resolved))
        })
    {
        match offering {
            Ok(offering) => offerings.push(offering),
            Err(error) if options.skills.is_empty() => {
                let failure = Failure::of(&resolved, error);
                diagnostics.extend(failure.diagnostics.clone());
                skipped.push(failure);
            }
            Err(error) => return Err(error),
        }
    }
    let ranked = offerings.len();
    let mut places: HashMap<String, usize> =
        offerings.iter().enumerate().map(|(at, offering)| (offering.candidate.name.clone(), at)).collect();
    for at in 0..ranked {
        for required in std::mem::take(&mut offerings[at].required) {
            let place = *places.entry(required.skill.name.to_string()).or_insert(offerings.len());
            offerings.extend((place == offerings.len()).then(|| offer(&required)).transpose()?);
            offerings[at].candidate.requires.push(place);
        }
    }
    let groups: Vec<Vec<&str>> = resolver
        .choices
        .exclusive_groups
        .iter()
        .map(|group| group.iter().map(|member| &*member.skill).collect())
        .collect();
    let (candidates, documents): (Vec<_>, Vec<_>) =
        offerings.into_iter().map(|offering| (offering.candidate, offering.document)).unzip();
    let (xml, skills) = budget::spend(
        &candidates,
        ranked,
        &Limits { bytes, skills: resolver.choices.max_skills, exclusive_groups: &groups },
    );
    for spending in skills.iter().filter(|spending| spending.extent == Extent::Entry && !options.is_estimate)
    {
        if let Some(text) = places.get(&spending.name).and_then(|&at| documents[at].as_ref()) {
            project.fetcher.cache()?.keep(text)?;
        }
    }
    let prompt = base + &xml;
    Ok(SystemPrompt {
        budget,
        used: prompt.len(),
        left: budget - prompt.len(),
        estimated_tokens: prompt.len().div_ceil(4),
        prompt,
        skills,
        diagnostics,
        skipped,
    })
}

/// By priority, then confidence, then stack-specific before general, then name.
fn ranked(
    resolver: &Resolver,
    resolution: &Resolution,
    options: &PromptOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Arc<Resolved>>> {
    let mut skills: Vec<Arc<Resolved>> = match &options.skills[..] {
        [] => resolution.skills.iter().filter(|resolved| !resolved.skill.manual).cloned().collect(),
        names => names.iter().map(|name| resolver.one(name, Reach::Catalog)).collect::<Result<_>>()?,
    };
    let mut scores = HashMap::new();
    if let Some(task) = &options.task {
        let (matches, problems) = select::matches(&skills, task);
        diagnostics.extend(problems);
        scores.extend(matches.into_iter().map(|found| (found.name, (found.score * 1000.0) as u32)));
        skills.retain(|resolved| !options.skills.is_empty() || scores.contains_key(&resolved.skill.name));
    }
    skills.sort_by_cached_key(|resolved| {
        let skill = &resolved.skill;
        let merits = (
            skill.selection.priority,
            scores.get(&skill.name).copied(),
            resolver.signatures(skill).next().is_some(),
        );
        (std::cmp::Reverse(merits), skill.name.clone())
    });
    skills.dedup_by(|a, b| a.skill.name == b.skill.name);
    Ok(skills)
}
