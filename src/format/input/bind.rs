//! Gives each input its value: from the call, else from a file, else from the skill.

use std::collections::BTreeMap;

use super::{Input, InputType, Raw, Value, split_list};
use crate::common::{Diagnostic, Error, ErrorKind, Location, Result, Rule, SpecialCase, words};
use crate::format::yaml::{Node, Reader};

/// Checked values, by the name of their input.
pub type Values = BTreeMap<String, Value>;

/// A value that ai.yaml or a route sets.
#[derive(Clone, Debug)]
pub struct SavedDefault {
    pub name: String,
    /// The value as written.
    pub raw: Raw,
    pub key: Location,
    pub value: Location,
}

impl SavedDefault {
    /// Reads an `inputs` mapping. A null value sets nothing.
    pub(crate) fn read_all(reader: &mut Reader, node: &Node) -> Vec<Self> {
        let entries = reader.map(node, "`inputs`").iter().filter(|entry| !entry.value.is_null());
        let read = |entry: &crate::format::yaml::MapEntry| {
            let raw = Raw::read(reader, &entry.value, &format!("`{}`", entry.key))?;
            let (key, value) = (reader.locate(&entry.key_span), reader.locate(&entry.value.span));
            Some(Self { name: entry.key.clone(), raw, key, value })
        };
        entries.filter_map(read).collect()
    }

    /// The value, if `skill` declares its input among `inputs` and it fits.
    pub(crate) fn check(&self, skill: &str, inputs: &[Input]) -> Result<Value, Diagnostic> {
        match inputs.iter().find(|input| input.name == self.name) {
            Some(input) => input.check(&self.raw).map_err(|mismatch| mismatch.at(&self.value)),
            None => {
                let found =
                    self.key.report(Rule::UndeclaredInput, format!("`{skill}` has no input `{}`", self.name));
                Err(found.help(known_inputs(&self.name, inputs)))
            }
        }
    }
}

fn known_inputs(typed: &str, inputs: &[Input]) -> String {
    let names = inputs.iter().map(|input| &*input.name);
    words::did_you_mean(typed, names.clone()).unwrap_or_else(|| match inputs {
        [] => "it declares no inputs".to_owned(),
        _ => format!("its inputs are {}", words::list(names, "and")),
    })
}

/// What a caller gives to a skill.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// Values by the name of their input. A list's name may repeat.
    pub named: Vec<(String, Raw)>,
    /// Values without names: required inputs in order, then either options of choices or the task.
    pub bare: Vec<String>,
    /// What to apply the skill to.
    pub task: Option<String>,
}

impl Arguments {
    /// Puts `text` below what the task already says.
    pub(crate) fn add_to_task(&mut self, text: &str) {
        let task = self.task.get_or_insert_default();
        if !task.is_empty() {
            task.push_str("\n\n");
        }
        task.push_str(text);
    }
}

/// The inputs of one skill, with what is known of their values so far.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    inputs: &'a [Input],
    pub values: Values,
    pub task: Option<String>,
    /// How many of the bare values went to required inputs.
    pub bare_required: usize,
    /// Mistakes in the call.
    mistakes: Vec<String>,
    /// Bad values in files.
    diagnostics: Vec<Diagnostic>,
    /// The inputs that those two are about.
    refused: Vec<&'a str>,
}

impl<'a> Binding<'a> {
    /// Takes what the caller gave.
    pub fn new(inputs: &'a [Input], arguments: &Arguments) -> Self {
        let mut binding = Self {
            inputs,
            values: Values::new(),
            task: None,
            bare_required: 0,
            mistakes: vec![],
            diagnostics: vec![],
            refused: vec![],
        };
        for (name, _) in
            arguments.named.iter().filter(|(name, _)| inputs.iter().all(|input| input.name != *name))
        {
            binding.mistakes.push(format!("there is no input `{name}`; {}", known_inputs(name, inputs)));
        }
        for input in inputs {
            let given: Vec<&Raw> =
                arguments.named.iter().filter(|(name, _)| *name == input.name).map(|(_, raw)| raw).collect();
            match (&given[..], &input.kind) {
                ([], _) => {}
                ([raw], _) => binding.set(input, raw),
                (_, InputType::List(_)) => {
                    binding.set(input, &Raw::Items(given.into_iter().flat_map(items).collect()))
                }
                _ => binding.refuse(input, format!("`{}` is given more than once", input.name)),
            }
        }
        let rest = binding.take_required(&arguments.bare);
        binding.bare_required = arguments.bare.len() - rest.len();
        let rest = if binding.take_options(rest) { String::new() } else { rest.join(" ") };
        let mut parts = vec![&*rest, arguments.task.as_deref().unwrap_or_default()];
        parts.retain(|part| !part.is_empty());
        binding.task = Some(parts.join("\n\n")).filter(|task| !task.is_empty());
        binding
    }

    /// Gives the first of `values` to the required inputs, and returns the rest.
    fn take_required<'v>(&mut self, mut values: &'v [String]) -> &'v [String] {
        for input in self.inputs {
            if input.required
                && !self.is_settled(input)
                && let Some((value, rest)) = values.split_first()
            {
                self.set(input, &Raw::Text(value.clone()));
                values = rest;
            }
        }
        values
    }

    /// Sets a choice for each of `words`, or for none: a sentence may well start with an option's word.
    fn take_options(&mut self, words: &[String]) -> bool {
        let is_open = |input: &&Input| matches!(input.kind, InputType::Choice(_)) && !self.is_settled(input);
        let mut open: Vec<&Input> = self.inputs.iter().filter(is_open).collect();
        let mut chosen = vec![];
        for word in words {
            let exact = open.iter().position(|input| input.kind.options().contains(word));
            let Some(at) = exact.or_else(|| open.iter().position(|input| input.option(word).is_ok())) else {
                return false;
            };
            chosen.push((open.remove(at), Raw::Text(word.clone())));
        }
        for (input, word) in chosen {
            self.set(input, &word);
        }
        true
    }

    fn is_settled(&self, input: &Input) -> bool {
        self.values.contains_key(&input.name) || self.has_refused(input)
    }

    /// Whether a wrong value for `input` is already on record.
    pub fn has_refused(&self, input: &Input) -> bool {
        self.refused.contains(&&*input.name)
    }

    /// Takes a value that was asked for.
    pub fn answer(&mut self, name: &str, raw: &Raw) {
        if let Some(input) = self.inputs.iter().find(|input| input.name == name) {
            self.set(input, raw);
        }
    }

    /// Takes on what is wrong with `other`.
    pub fn absorb(&mut self, other: &Self) {
        self.mistakes.extend(other.mistakes.iter().cloned());
        self.diagnostics.extend(other.diagnostics.iter().cloned());
        self.refused.extend(&other.refused);
    }

    fn set(&mut self, input: &'a Input, raw: &Raw) {
        match input.check(raw) {
            Ok(value) => drop(self.values.insert(input.name.clone(), value)),
            Err(mismatch) => self.refuse(input, mismatch.to_string()),
        }
    }

    fn refuse(&mut self, input: &'a Input, mistake: String) {
        self.refused.push(&input.name);
        self.mistakes.push(mistake);
    }

    /// Fills what is still open from `presets`, of which the last wins, then from the skill's defaults.
    pub fn with_defaults(mut self, defaults: &[&SavedDefault]) -> Self {
        for input in self.inputs {
            if self.is_settled(input) {
                continue;
            }
            let default = defaults.iter().rfind(|default| default.name == input.name);
            let checked = default
                .map(|default| input.check(&default.raw).map_err(|mismatch| mismatch.at(&default.value)));
            match checked.or_else(|| input.default.clone().map(Ok)) {
                Some(Ok(value)) => drop(self.values.insert(input.name.clone(), value)),
                Some(Err(found)) => {
                    self.refused.push(&input.name);
                    self.diagnostics.push(found);
                }
                None => {}
            }
        }
        self
    }

    /// The required inputs that have no value.
    pub fn missing(&self) -> Vec<&'a Input> {
        let lacks = |input: &&Input| self.values.get(&input.name).is_none_or(Value::is_empty);
        self.inputs.iter().filter(|input| input.required && !self.has_refused(input)).filter(lacks).collect()
    }

    /// Whether every value so far fits.
    pub fn is_sound(&self) -> bool {
        self.mistakes.is_empty() && self.diagnostics.is_empty()
    }

    /// One error that lists every wrong value, and the `missing` inputs.
    pub fn verify(&self, skill: &str, missing: &[&Input]) -> Result<()> {
        let mut details = self.mistakes.clone();
        details.extend(missing.iter().map(|input| format!("missing {}", input.summary())));
        if details.is_empty() && self.diagnostics.is_empty() {
            return Ok(());
        }
        let kind = if self.diagnostics.is_empty() || !self.mistakes.is_empty() {
            ErrorKind::Usage
        } else {
            ErrorKind::Content
        };
        let names = missing.iter().map(|input| input.name.clone()).collect();
        let error = Error::new(kind, format!("`{skill}` has missing or wrong inputs"))
            .details(details)
            .because(SpecialCase::Missing(names));
        Err(Error { diagnostics: self.diagnostics.clone(), ..error })
    }
}

fn items(raw: &Raw) -> Vec<String> {
    match raw {
        Raw::Text(text) => split_list(text).map(str::to_owned).collect(),
        Raw::Items(items) => items.clone(),
    }
}
