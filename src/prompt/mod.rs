//! From skills to a prompt: which skills take part, their values, and the text.

mod values;
mod write;

pub use values::{Ask, BoundValues};
pub(crate) use write::Audience;

use std::sync::Arc;

use crate::common::{Diagnostic, Error, Result, Rule, SpannedText, limits};
use crate::config::navyk::SkillRoute;
use crate::format::template::Variable;
use crate::format::{Input, SavedDefault, SkillRef};
use crate::resolve::ResolvedSkill;

/// Finds the skill that a step or a requirement names.
pub(crate) type SkillLookup<'a> = &'a dyn Fn(&str) -> Result<Arc<ResolvedSkill>>;

/// The skills that make up one prompt, in the order of its text.
#[derive(Clone, Debug, Default)]
pub struct PromptPlan {
    parts: Vec<PromptPart>,
    /// The route's values, which beat those of ai.yaml.
    defaults: Vec<SavedDefault>,
}

#[derive(Clone, Debug)]
struct PromptPart {
    resolved: Arc<ResolvedSkill>,
    role: PartRole,
    /// The part that brought it in, whose values it shares.
    parent: Option<usize>,
}

#[derive(Clone, Debug)]
enum PartRole {
    Main,
    Required,
    Step {
        /// "2", or "2.1" within a step that is itself a chain.
        number: String,
        context: Option<SpannedText>,
    },
}

impl PromptPlan {
    /// One skill, with its chain and what it requires.
    pub(crate) fn of(resolved: Arc<ResolvedSkill>, lookup: SkillLookup) -> Result<Self> {
        Self::sequence(vec![(resolved, None)], vec![], lookup)
    }

    pub(crate) fn of_route(route: &SkillRoute, lookup: SkillLookup) -> Result<Self> {
        let steps = route.steps.iter().map(|step| Ok((find(step, lookup)?, step.context.clone())));
        Self::sequence(steps.collect::<Result<_>>()?, route.inputs.clone(), lookup)
    }

    /// Skills to run in order, each with its context. A lone one without context is no step.
    pub(crate) fn sequence(
        steps: Vec<(Arc<ResolvedSkill>, Option<SpannedText>)>,
        defaults: Vec<SavedDefault>,
        lookup: SkillLookup,
    ) -> Result<Self> {
        let mut plan = Self { parts: vec![], defaults };
        let is_lone = matches!(steps[..], [(_, None)]);
        for (index, (resolved, context)) in steps.into_iter().enumerate() {
            let role = if is_lone {
                PartRole::Main
            } else {
                PartRole::Step { number: (index + 1).to_string(), context }
            };
            plan.add(PromptPart { resolved, role, parent: None }, lookup)?;
        }
        // Requirements come last, so that one which is also a step is not there twice.
        let mut at = 0;
        while let Some(resolved) = plan.parts.get(at).map(|part| part.resolved.clone()) {
            for step in &resolved.skill.selection.requires {
                let required = find(step, lookup)?;
                if plan.parts.iter().all(|part| part.resolved.skill.name != required.skill.name) {
                    plan.add(
                        PromptPart { resolved: required, role: PartRole::Required, parent: Some(at) },
                        lookup,
                    )?;
                }
            }
            at += 1;
        }
        Ok(plan)
    }

    fn add(&mut self, part: PromptPart, lookup: SkillLookup) -> Result<()> {
        let (resolved, at) = (part.resolved.clone(), self.parts.len());
        if at == limits::PARTS {
            let message = format!("the prompt would have more than the limit of {} skills", limits::PARTS);
            return Err(stopped(resolved.skill.location().report(Rule::TooLarge, message)));
        }
        let prefix = match &part.role {
            PartRole::Step { number, .. } => format!("{number}."),
            _ => String::new(),
        };
        self.parts.push(part);
        for (index, step) in resolved.skill.selection.chain.iter().enumerate() {
            let next = find(step, lookup)?;
            let mut circle: Vec<&str> = self.lineage(at).map(|part| &*part.resolved.skill.name).collect();
            if let Some(start) = circle.iter().position(|name| **name == *next.skill.name) {
                circle.truncate(start + 1);
                circle.reverse();
                let message =
                    format!("the chain goes round in a circle: {} -> {}", circle.join(" -> "), circle[0]);
                let found = step.location.report(Rule::Cycle, message);
                return Err(stopped(found.help("remove one of these steps")));
            }
            let role =
                PartRole::Step { number: format!("{prefix}{}", index + 1), context: step.context.clone() };
            self.add(PromptPart { resolved: next, role, parent: Some(at) }, lookup)?;
        }
        Ok(())
    }

    /// The part at `at`, and those that brought it in, innermost first.
    fn lineage(&self, at: usize) -> impl Iterator<Item = &PromptPart> {
        std::iter::successors(self.parts.get(at), |part| self.parts.get(part.parent?))
    }

    /// Leaves out the skills that are only required, and returns them.
    pub(crate) fn take_requirements(&mut self) -> Vec<Arc<ResolvedSkill>> {
        let is_required = |part: &PromptPart| matches!(part.role, PartRole::Required);
        let first = self.parts.iter().position(is_required).unwrap_or(self.parts.len());
        self.parts.drain(first..).filter(is_required).map(|part| part.resolved).collect()
    }

    /// Whether the prompt says no more than its one skill's body does.
    pub(crate) fn is_plain(&self) -> bool {
        let [PromptPart { resolved, .. }] = &self.parts[..] else { return false };
        let skill = &resolved.skill;
        skill.inputs.is_empty()
            && !skill.body.source.is_spliced()
            && resolved.instructions.is_empty()
            && skill.selection.tools.is_empty()
            && skill.selection.fallback.is_none()
            && Variable::all_in(skill.body()).all(|(_, variable)| variable != Variable::Folder)
    }

    /// Every skill that takes part.
    pub fn skills(&self) -> impl Iterator<Item = &Arc<ResolvedSkill>> {
        self.parts.iter().map(|part| &part.resolved)
    }

    /// The skill that the prompt is for, unless it is a sequence.
    pub fn main(&self) -> Option<&Arc<ResolvedSkill>> {
        self.parts.first().filter(|part| matches!(part.role, PartRole::Main)).map(|part| &part.resolved)
    }

    /// The inputs of all the skills, each name once. One is required if any skill requires it.
    pub fn inputs(&self) -> Vec<Input> {
        let mut inputs: Vec<Input> = vec![];
        for input in self.skills().flat_map(|resolved| &resolved.skill.inputs) {
            match inputs.iter_mut().find(|known| known.name == input.name) {
                Some(known) => known.required |= input.required,
                None => inputs.push(input.clone()),
            }
        }
        inputs
    }

    /// What is wrong with the skills' settings and the route's values, short of stopping the prompt.
    pub(crate) fn warnings(&self, name: &str) -> Vec<Diagnostic> {
        let inputs = if self.defaults.is_empty() { vec![] } else { self.inputs() };
        let of_route = self.defaults.iter().filter_map(|default| default.check(name, &inputs).err());
        self.skills().flat_map(|resolved| resolved.warnings.clone()).chain(of_route).collect()
    }
}

/// The skill that `step` names. If there is none, the file is at fault and not the caller.
pub(crate) fn find(step: &SkillRef, lookup: SkillLookup) -> Result<Arc<ResolvedSkill>> {
    lookup(&step.skill).map_err(|error| {
        if error.diagnostics.is_empty() { stopped(step.location.blame(error)) } else { error }
    })
}

fn stopped(found: Diagnostic) -> Error {
    Error::caused_by("cannot build the prompt", vec![found])
}
