//! Writes the text of a prompt.

use super::{BoundValues, PartRole, PromptPart, PromptPlan, stopped};
use crate::common::{Diagnostic, Error, Result, SpannedText, limits, windows};
use crate::format::template::{Output, SkillFolder, UnsetInputs, Variables};
use crate::format::{Input, Template, Values};

const HOW_TO_READ: &str =
    "Read `[input: NAME]` above as its value, and follow only the `[If …]` branches that hold.\n\n";

/// Who reads a prompt, which decides how it treats values and files.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audience {
    /// Whoever gave the values. They arrive unchanged.
    Caller,
    /// An agent that runs `` !`command` `` in what it is given.
    Agent,
    /// The same, where it fills in the user's values only afterwards.
    AgentTemplate,
    /// An agent that is given the skill before any task, and has to settle the open inputs itself.
    SystemPrompt,
    /// The same, from a copy in its skills folder, beside the copies of the other skills.
    Copy,
}

struct PromptWriter<'a> {
    plan: &'a PromptPlan,
    bound: &'a BoundValues,
    audience: Audience,
    out: Output,
}

impl PromptPlan {
    pub(crate) fn write(&self, bound: &BoundValues, audience: Audience) -> Result<String> {
        let mut writer = PromptWriter {
            plan: self,
            bound,
            audience,
            out: Output::new(matches!(audience, Audience::Agent | Audience::AgentTemplate | Audience::Copy)),
        };
        if self.main().is_none() {
            writer.out.prose("Carry out these steps in order. Finish each one before you start the next.\n");
        }
        writer.children(None, |role| !matches!(role, PartRole::Required)).map_err(stopped)?;
        if writer.unset() == UnsetInputs::Open {
            writer.open_inputs();
        }
        if let Some(task) = &bound.task
            && !writer.out.states_task()
        {
            writer.heading(2, "Task");
            writer.out.value(task);
            writer.end_line();
        }
        match writer.out.text {
            text if text.len() > limits::PROMPT => Err(Error::breaking(
                crate::common::rule::Rule::TooLarge,
                format!("the prompt is {}", limits::over(limits::PROMPT)),
            )),
            text => Ok(text),
        }
    }
}

impl<'a> PromptWriter<'a> {
    fn unset(&self) -> UnsetInputs {
        if matches!(self.audience, Audience::Caller | Audience::Agent) {
            UnsetInputs::Empty
        } else {
            UnsetInputs::Open
        }
    }

    fn end_line(&mut self) {
        if !self.out.text.is_empty() && !self.out.text.ends_with('\n') {
            self.out.prose("\n");
        }
    }

    fn end_paragraph(&mut self) {
        self.end_line();
        if !self.out.text.is_empty() && !self.out.text.ends_with("\n\n") {
            self.out.prose("\n");
        }
    }

    fn heading(&mut self, level: usize, title: &str) {
        self.end_paragraph();
        self.out.value(&format!("{} {title}\n\n", "#".repeat(level)));
    }

    fn children(
        &mut self,
        parent: Option<usize>,
        is_wanted: impl Fn(&PartRole) -> bool,
    ) -> Result<(), Diagnostic> {
        for (at, part) in self.plan.parts.iter().enumerate() {
            if part.parent == parent && is_wanted(&part.role) {
                self.part(at, part)?;
            }
        }
        Ok(())
    }

    /// The inputs and values of the part at `at`; none for the plan itself.
    fn scope(&self, at: Option<usize>) -> (&'a [Input], &'a Values) {
        static NONE: Values = Values::new();
        let inputs =
            at.and_then(|at| self.plan.parts.get(at)).map_or(&[][..], |part| &part.resolved.skill.inputs);
        (inputs, at.and_then(|at| self.bound.values.get(at)).unwrap_or(&NONE))
    }

    /// Writes a context or a fallback, whose tags name the inputs of the part at `owner`.
    fn aside(&mut self, text: &SpannedText, owner: Option<usize>) -> Result<(), Diagnostic> {
        let (inputs, values) = self.scope(owner);

        Template::parse(text.clone(), inputs)?.render(inputs, values, self.unset(), &mut self.out)?;
        self.end_line();
        Ok(())
    }

    fn part(&mut self, at: usize, part: &PromptPart) -> Result<(), Diagnostic> {
        let (resolved, skill, unset) = (&part.resolved, &part.resolved.skill, self.unset());
        let values = self.scope(Some(at)).1;
        match &part.role {
            PartRole::Main => {}
            PartRole::Required => self.heading(2, &format!("Required skill: {}", skill.name)),
            PartRole::Step { number, context } => {
                self.heading(2, &format!("Step {number}: {}", skill.name));
                context.iter().try_for_each(|context| self.aside(context, part.parent))?;
                self.end_paragraph();
            }
        }
        let level = if matches!(part.role, PartRole::Main) { 2 } else { 3 };
        self.out.placed.clear();
        self.out.variables = Variables { folder: self.folder(part), task: self.bound.task.clone() };
        skill.body.render(&skill.inputs, values, unset, &mut self.out)?;
        self.out.variables = Variables::default();
        let mut instructions = self.out.continued();
        for template in &resolved.instructions {
            instructions.prose(if instructions.text.is_empty() { "" } else { "\n" });
            template.render(&skill.inputs, values, unset, &mut instructions)?;
            instructions.prose(if instructions.text.ends_with('\n') { "" } else { "\n" });
        }
        if unset == UnsetInputs::Empty {
            self.unplaced_values(level, at, &instructions);
        }
        self.tools(level, part);
        if !instructions.text.trim().is_empty() {
            let is_users = resolved.disk.layout.home.is_some();
            self.heading(level, if is_users { "User instructions" } else { "Repository instructions" });
            self.out.prose(&instructions.text);
            self.out.has_directions |= instructions.has_directions;
        }
        self.files(level, part);
        self.children(Some(at), |role| matches!(role, PartRole::Step { .. }))?;
        if let Some(fallback) = &skill.selection.fallback {
            self.heading(level, "If a step fails");
            self.aside(fallback, Some(at))?;
        }
        self.children(Some(at), |role| matches!(role, PartRole::Required))
    }

    /// Lists the values that neither the body nor the `instructions` have a tag for.
    fn unplaced_values(&mut self, level: usize, at: usize, instructions: &Output) {
        let (inputs, values) = self.scope(Some(at));
        let unplaced = inputs.iter().filter(|input| !instructions.placed.contains(&input.name));
        let given = unplaced
            .filter_map(|input| values.get_key_value(&input.name))
            .filter(|(_, value)| !value.is_empty());
        for (index, (name, value)) in given.enumerate() {
            if index == 0 {
                self.heading(level, "Inputs");
            }
            self.item(name, &value.to_string());
        }
    }

    fn tools(&mut self, level: usize, part: &PromptPart) {
        let tools = &part.resolved.skill.selection.tools;
        if !tools.is_empty() {
            self.heading(level, "Tools");
            self.out.prose("This skill expects these tools. If you lack one, say so.\n\n");
        }
        for tool in tools {
            let parameters =
                tool.parameters.as_ref().map(|parameters| format!(" {parameters}")).unwrap_or_default();
            let line = format!("- `{}`{parameters}: {}", tool.name, tool.description);
            self.out.value(line.trim_end_matches([':', ' ']));
            self.end_line();
        }
    }

    fn item(&mut self, label: &str, value: &str) {
        self.out.value(&format!("- {label}:{}", if value.contains('\n') { "\n\n" } else { " " }));
        self.out.value(value);
        if value.contains('\n') { self.end_paragraph() } else { self.end_line() }
    }

    /// Where the reader finds the files of `part`, unless it knows that itself or there are none.
    fn folder(&self, part: &PromptPart) -> Option<SkillFolder> {
        match (self.audience, &part.role) {
            (Audience::Copy, PartRole::Main) => None,
            (Audience::Copy, _) => Some(SkillFolder::Beside(part.resolved.skill.name.to_string())),
            _ => part.resolved.folder().map(|folder| SkillFolder::At(windows::with_slashes(folder))),
        }
    }

    fn files(&mut self, level: usize, part: &PromptPart) {
        let skill = &part.resolved.skill;
        if let Some(folder) = self.folder(part)
            && !self.bound.without_files.contains(&skill.name)
            && part.resolved.files.has_other_files(skill.form)
        {
            self.heading(level, "Skill files");
            self.out.prose("Relative paths in this skill start from its folder: ");
            self.out.value(&match folder {
                SkillFolder::At(path) => path,
                SkillFolder::Beside(name) => format!("../{name}"),
            });
            self.end_line();
        }
    }

    /// Tells the agent what each input is, and how to come by a value.
    fn open_inputs(&mut self) {
        let (inputs, values) = (self.plan.inputs(), self.bound.values());
        let (filled, open): (Vec<_>, Vec<_>) =
            inputs.iter().partition(|input| values.contains_key(&input.name));
        if !inputs.is_empty() {
            self.heading(2, "Inputs");
        }
        if !open.is_empty() {
            self.out.prose(concat!(
                "Before you start, take these inputs from the user's request. Ask for a required one that is missing, ",
                "and for any that does not fit its type. An optional one that is not given is empty, or false. ",
            ));
            self.out.prose(HOW_TO_READ);
            open.iter().for_each(|input| self.out.value(&format!("- {}\n", input.summary())));
        } else if self.out.has_directions {
            self.out.prose(HOW_TO_READ);
        }
        if !filled.is_empty() {
            self.end_paragraph();
            self.out
                .prose("These defaults are filled in above. Use another value if the user asks for one.\n\n");
        }
        for (input, value) in filled.into_iter().filter_map(|input| Some((input, values.get(&input.name)?))) {
            self.item(&format!("{}. Default", input.summary().trim_end_matches('.')), &value.to_string());
        }
    }
}
