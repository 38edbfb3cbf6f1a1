//! `prompt` and `budget`: a system prompt that offers the right skills within a budget.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use crate::common::{Diagnostic, Error, Result, parallel};
use crate::format::SKILL_MD;
use crate::project::Project;
use crate::prompt::{Audience, PromptPlan};
use crate::resolve::{FailedSkill, InclusionReason, Reach, Resolution, ResolvedSkill, Resolver, SkillQuery};
use crate::select;
use crate::select::budget::{self, BudgetItem, BudgetLimits, BudgetShare, Inclusion};
use crate::source::VerifyScope;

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
    pub preamble: Option<String>,
    /// Only its size is wanted, so the files at its locations are not written.
    pub is_estimate: bool,
}

/// The outcome of [`system_prompt`].
#[derive(Clone, Debug, Serialize)]
pub struct SystemPrompt {
    pub prompt: String,
    pub budget: usize,
    pub used: usize,
    pub left: usize,
    /// A rough count, at four bytes to the token.
    pub estimated_tokens: usize,
    /// What became of each skill, in the order of their rank.
    pub skills: Vec<BudgetShare>,
    pub diagnostics: Vec<Diagnostic>,
    /// The skills that those problems kept out.
    #[serde(skip)]
    pub skipped: Vec<FailedSkill>,
}

/// A skill, ready to be offered.
pub(super) struct PromptOffer {
    pub item: BudgetItem,
    required: Vec<Arc<ResolvedSkill>>,
    /// The text to put at its location, if its own file does not say it all.
    document: Option<String>,
}

impl PromptOffer {
    pub fn new(
        resolver: &Resolver,
        resolution: &Resolution,
        resolved: &Arc<ResolvedSkill>,
        is_full: bool,
    ) -> Result<Self> {
        let resolved = &resolver.laid_out(resolved.clone())?;
        let (skill, lookup) = (&resolved.skill, resolver.lookup(resolution));
        let mut plan = PromptPlan::of(resolved.clone(), &|name| resolver.laid_out(lookup(name)?))?;
        let required = plan.take_requirements();
        let text = plan.write(&plan.bind_open(&skill.name, &Default::default())?, Audience::SystemPrompt)?;
        let (location, document) = match resolved.folder() {
            Some(folder) if plan.is_plain() => (folder.join(SKILL_MD), None),
            _ => (resolver.project.fetcher.cache()?.place_of(&text), Some(text.clone())),
        };
        let (location, full) = (location.to_string_lossy(), if is_full { Some(&*text) } else { None });
        let item =
            BudgetItem::new(&skill.name, &skill.description, &location, full, skill.selection.max_budget);
        Ok(Self { item, required, document })
    }
}

/// Builds a system prompt. It never exceeds the budget.
pub fn system_prompt(project: &Project, options: &PromptOptions) -> Result<SystemPrompt> {
    let resolver = Resolver::new(project)?;
    let budget = options.budget.or(resolver.shared.budget).unwrap_or(budget::DEFAULT);
    let preamble =
        options.preamble.as_ref().map(|preamble| format!("{}\n\n", preamble.trim_end())).unwrap_or_default();
    let Some(bytes) = budget.checked_sub(preamble.len() + budget::FRAME) else {
        let message = format!(
            "the budget is {budget} bytes, and a prompt without any skill takes {}",
            preamble.len() + budget::FRAME
        );
        return Err(Error::usage(message).hint("raise it with `--budget`"));
    };
    let resolution = match options.skills[..] {
        [] => resolver.resolve(SkillQuery::all(Reach::Available, VerifyScope::AllFiles)),
        _ => Resolution::default(),
    };
    let mut diagnostics: Vec<Diagnostic> = resolution.obstacles().cloned().collect();
    let (mut offers, mut skipped) = (vec![], resolution.failures.clone());
    let offer =
        |resolved: &Arc<ResolvedSkill>| PromptOffer::new(&resolver, &resolution, resolved, options.full);
    let ranked = ranked(&resolver, &resolution, options, &mut diagnostics)?;
    for (resolved, offer) in ranked.iter().zip(parallel::map(ranked.iter().collect(), offer)) {
        match offer {
            Ok(offer) => offers.push(offer),
            Err(error) if options.skills.is_empty() => skipped.push(FailedSkill::of(resolved, error)),
            Err(error) => return Err(error),
        }
    }
    diagnostics
        .extend(skipped[resolution.failures.len()..].iter().flat_map(|failure| failure.diagnostics.clone()));
    let ranked = offers.len();
    let places = add_requirements(&mut offers, offer)?;

    let groups = resolver.shared.exclusive_groups.iter();
    let groups: Vec<Vec<&str>> =
        groups.map(|group| group.iter().map(|member| &*member.skill).collect()).collect();
    let limits = BudgetLimits { bytes, skills: resolver.shared.max_skills, exclusive_groups: &groups };
    let (items, documents): (Vec<_>, Vec<_>) =
        offers.into_iter().map(|offer| (offer.item, offer.document)).unzip();
    let (xml, skills) = budget::spend(&items, ranked, &limits);
    for share in skills.iter().filter(|share| share.extent == Inclusion::Entry && !options.is_estimate) {
        if let Some(text) = places.get(&share.name).and_then(|&at| documents[at].as_ref()) {
            project.fetcher.cache()?.keep(text)?;
        }
    }
    let prompt = preamble + &xml;
    let (used, estimated_tokens) = (prompt.len(), prompt.len().div_ceil(4));
    Ok(SystemPrompt {
        prompt,
        budget,
        used,
        left: budget - used,
        estimated_tokens,
        skills,
        diagnostics,
        skipped,
    })
}

/// Appends the skills that are only required, and links each offer to its own. Returns each name's index.
fn add_requirements(
    offers: &mut Vec<PromptOffer>,
    offer: impl Fn(&Arc<ResolvedSkill>) -> Result<PromptOffer>,
) -> Result<HashMap<String, usize>> {
    let mut places: HashMap<_, _> = offers.iter().map(|offer| offer.item.name.clone()).zip(0..).collect();
    for at in 0..offers.len() {
        for required in std::mem::take(&mut offers[at].required) {
            let place = *places.entry(required.skill.name.to_string()).or_insert(offers.len());
            if place == offers.len() {
                offers.push(offer(&required)?);
            }
            offers[at].item.requires.push(place);
        }
    }
    Ok(places)
}

/// What the project has chosen comes first. Then by priority, then confidence, then stack-specific before general, then name.
fn ranked(
    resolver: &Resolver,
    resolution: &Resolution,
    options: &PromptOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Arc<ResolvedSkill>>> {
    let mut skills: Vec<Arc<ResolvedSkill>> = match &options.skills[..] {
        [] => resolution.skills.iter().filter(|resolved| !resolved.skill.manual).cloned().collect(),
        names => names.iter().map(|name| resolver.one(name, Reach::Catalog)).collect::<Result<_>>()?,
    };
    let mut scores = HashMap::new();
    if let Some(task) = &options.task {
        let (matches, problems) = select::matches(resolver, &skills, task);
        diagnostics.extend(problems);
        scores.extend(matches.into_iter().map(|found| (found.name, (found.score * 1000.0) as u32)));
        skills.retain(|resolved| !options.skills.is_empty() || scores.contains_key(&resolved.skill.name));
    }
    skills.sort_by_cached_key(|resolved| {
        let skill = &resolved.skill;
        let is_for_stack = resolver.signatures(skill).next().is_some();
        let has_priority =
            resolver.shared.overrides.get(&*skill.name).is_some_and(|set| set.priority.is_some());
        let is_chosen = resolved.reason == InclusionReason::Declared || has_priority;
        let merits = (is_chosen, skill.selection.priority, scores.get(&skill.name).copied(), is_for_stack);
        (std::cmp::Reverse(merits), skill.name.clone())
    });
    skills.dedup_by(|a, b| a.skill.name == b.skill.name);
    Ok(skills)
}
