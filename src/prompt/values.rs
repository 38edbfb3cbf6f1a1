//! Gives the inputs of every skill in a plan their values.

use super::PromptPlan;
use crate::common::{Result, SkillName};
use crate::format::{Arguments, Binding, Input, Raw, SavedDefault, Value, Values};

/// Asks the user for a required input. The answer is checked like any other value.
pub type Ask<'a> = &'a mut dyn FnMut(&Input) -> Result<Raw>;

/// A plan's values.
#[derive(Clone, Debug, Default)]
pub struct BoundValues {
    /// For each part of the plan.
    pub(super) values: Vec<Values>,
    pub(super) task: Option<String>,
    /// The skills whose other files are all ignored, and so are in no copy.
    pub without_files: Vec<SkillName>,
}

impl BoundValues {
    pub(crate) fn has_task(&self) -> bool {
        self.task.is_some()
    }

    /// Every value, by its input's name. Where skills differ, the first one's counts.
    pub fn values(&self) -> Values {
        self.values.iter().rev().flatten().map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

impl PromptPlan {
    /// Checks every value. A required input without one is asked for, or else is an error.
    pub(crate) fn bind(&self, name: &str, arguments: &Arguments, ask: Option<Ask>) -> Result<BoundValues> {
        let inputs = self.inputs();
        let mut given = Binding::new(&inputs, arguments);
        let mut attempt = self.bind_parts(&given);
        if let Some(ask) = ask
            && attempt.0.is_sound()
        {
            for input in &attempt.1 {
                given.answer(&input.name, &ask(input)?);
            }
            attempt = self.bind_parts(&given);
        }
        let (all, missing, values) = attempt;
        all.verify(name, &missing).map(|()| BoundValues { values, task: given.task, without_files: vec![] })
    }

    /// Checks the values that there are, and leaves every other input open.
    pub(crate) fn bind_open(&self, name: &str, arguments: &Arguments) -> Result<BoundValues> {
        let inputs = self.inputs();
        let given = Binding::new(&inputs, arguments);
        let (all, _, values) = self.bind_parts(&given);
        all.verify(name, &[]).map(|()| BoundValues { values, task: given.task, without_files: vec![] })
    }

    /// Returns all that is wrong, the missing inputs, and each part's values.
    fn bind_parts<'a>(&'a self, given: &Binding<'a>) -> (Binding<'a>, Vec<&'a Input>, Vec<Values>) {
        let (mut all, mut missing, mut values) = (given.clone(), Vec::<&Input>::new(), Vec::<Values>::new());
        for part in &self.parts {
            let inputs = &part.resolved.skill.inputs;
            let shared = part.parent.and_then(|parent| values.get(parent));
            let defaults: Vec<&SavedDefault> = part.resolved.defaults.iter().chain(&self.defaults).collect();
            // Where nothing sets an input for this skill, it takes what another part has, if that fits.
            let borrowed = |input: &Input| {
                if defaults.iter().any(|default| default.name == input.name) {
                    return None;
                }
                let of_parent = shared.and_then(|values| values.get(&input.name)).map(raw);
                let saved = self.skills().flat_map(|resolved| resolved.defaults.iter().rev());
                let saved =
                    saved.filter(|default| default.name == input.name).map(|default| default.raw.clone());
                of_parent.into_iter().chain(saved).find(|offer| input.check(offer).is_ok())
            };
            let named = |input: &Input| {
                let value = given.values.get(&input.name).map(raw).or_else(|| borrowed(input))?;
                Some((input.name.clone(), value))
            };
            let arguments =
                Arguments { named: inputs.iter().filter_map(named).collect(), ..Arguments::default() };
            let binding = Binding::new(inputs, &arguments).with_defaults(&defaults);
            all.absorb(&binding);
            for input in binding.missing() {
                if !all.has_refused(input) && missing.iter().all(|known| known.name != input.name) {
                    missing.push(input);
                }
            }
            values.push(binding.values);
        }
        (all, missing, values)
    }
}

/// A checked value, to be checked again by another skill's input of the same name.
fn raw(value: &Value) -> Raw {
    match value {
        Value::List(items) => Raw::Items(items.clone()),
        _ => Raw::Text(value.to_string()),
    }
}
