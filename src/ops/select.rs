//! `detect` and `match`: which skills suit the repository, and which suit a text.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::sync_report::SyncReport;
use super::system_prompt::PromptOffer;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Diagnostic, Result, SkillName};
use crate::project::Project;
use crate::resolve::{FailedSkill, InclusionReason, Reach, Resolver};
use crate::select::{self, Match, budget};
use crate::source::Origin;
use crate::sync::SyncMode;

/// A file or folder that gives a stack away.
#[derive(Clone, Debug, Serialize)]
pub struct DetectedStack {
    pub signature: String,
    /// The catalog's skills for it.
    pub skills: Vec<SkillName>,
    /// What their entries take of a system prompt.
    pub bytes: usize,
}

/// The outcome of [`detect`].
#[derive(Clone, Debug, Serialize)]
pub struct Detected {
    /// Sorted by signature.
    pub detected: Vec<DetectedStack>,
    /// What all the skills take of a system prompt, each counted once.
    pub bytes: usize,
    pub budget: usize,
    /// Whether `include` in navyk.yaml is used in place of this.
    pub replaced_by_include: bool,
    /// The skills that were written to ai.yaml.
    pub added: Vec<SkillName>,
    /// The sync that followed that.
    pub sync: Option<SyncReport>,
}

/// Finds the project's stacks. With `add`, declares their skills in ai.yaml.
pub fn detect(project: &Project, add: bool) -> Result<Detected> {
    let transaction = add.then(|| Transaction::begin(project, SyncMode::Write)).transpose()?;
    let project = transaction.as_ref().map_or(project, |transaction| &transaction.project).clone();
    let resolver = Resolver::new(&project)?;
    let known = resolver.known();
    let (mut signatures, mut bytes, mut added, mut sources) =
        (BTreeMap::<&str, DetectedStack>::new(), 0, vec![], vec![]);
    for resolved in known.skills.iter().filter(|resolved| resolved.origin() == Origin::Catalog) {
        let fired: BTreeSet<&str> = resolver.signatures(&resolved.skill).collect();
        let (Some(bundled), false) = (resolved.files.bundled(), fired.is_empty()) else { continue };
        let size = PromptOffer::new(&resolver, &known, resolved, false)?.item.entry_size();
        bytes += size;
        for signature in fired {
            let found = signatures.entry(signature).or_insert_with(|| DetectedStack {
                signature: signature.to_owned(),
                skills: vec![],
                bytes: 0,
            });
            found.skills.push(resolved.skill.name.clone());
            found.bytes += size;
        }
        if add && resolved.reason != InclusionReason::Declared {
            added.push(resolved.skill.name.clone());
            sources.push(bundled.to_entry());
        }
    }
    let declare = |mut transaction: Transaction| {
        transaction.add_entries(&sources).and_then(|()| transaction.finish(SyncScope::Skills(&added)))
    };
    Ok(Detected {
        sync: transaction.map(declare).transpose()?,
        detected: signatures.into_values().collect(),
        budget: resolver.shared.budget.unwrap_or(budget::DEFAULT),
        replaced_by_include: resolver.shared.include.is_some(),
        bytes,
        added,
    })
}

/// One of a skill's triggers, tried.
#[derive(Clone, Debug, Serialize)]
pub struct TriggerResult {
    /// The words, the pattern, or the path of a `files` trigger.
    pub trigger: String,
    pub confidence: Option<f64>,
    pub fired: bool,
}

/// The outcome of [`find`].
#[derive(Clone, Debug, Serialize)]
pub struct MatchReport {
    /// Best first.
    pub matches: Vec<Match>,
    /// The triggers of the one skill that was asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triggers: Option<Vec<TriggerResult>>,
    pub diagnostics: Vec<Diagnostic>,
    /// The skills that those problems kept out.
    #[serde(skip)]
    pub skipped: Vec<FailedSkill>,
}

/// The skills within `reach` that fit `text`. With `only`, how that skill and each of its triggers fares.
pub fn find(project: &Project, text: &str, reach: Reach, only: Option<&str>) -> Result<MatchReport> {
    let resolver = Resolver::new(project)?;
    let only = only.map(|name| resolver.one(name, Reach::Catalog)).transpose()?;
    let mut resolution = resolver.all(reach);
    let mut diagnostics: Vec<Diagnostic> = resolution.obstacles().cloned().collect();
    let outsider = only.clone().filter(|only| resolution.get(&only.skill.name).is_none());
    resolution.skills.extend(outsider);
    let (mut matches, problems) = select::matches(&resolver, &resolution.skills, text);
    diagnostics.extend(problems);
    let triggers = only.map(|only| {
        matches.retain(|found| found.name == only.skill.name);
        let present: Vec<&str> = resolver.signatures(&only.skill).collect();
        let patterns =
            select::try_each(&only.skill.selection, text).into_iter().map(|(trigger, confidence, fired)| {
                TriggerResult { trigger: trigger.to_owned(), confidence: Some(confidence), fired }
            });
        let files = only.skill.selection.files.iter().map(|file| TriggerResult {
            trigger: file.clone(),
            confidence: None,
            fired: present.contains(&&**file),
        });
        patterns.chain(files).collect()
    });
    Ok(MatchReport { matches, triggers, diagnostics, skipped: resolution.failures })
}
