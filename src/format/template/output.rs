//! A prompt being written, which knows prose from values.

use std::collections::BTreeSet;

use super::variables::{ShellLines, SkillFolder, Variable, Variables};
use crate::common::limits;

/// What makes some agents run a command.
const COMMANDS: [&str; 2] = ["!`", "```!"];
/// The same, and what they replace with the user's words before they look for commands.
const MARKS: &[&str] =
    &[COMMANDS[0], COMMANDS[1], "$ARGUMENTS", "$0", "$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8", "$9"];

#[derive(Debug, Default)]
pub struct Output {
    pub text: String,
    /// The inputs whose values the text has stated.
    pub placed: BTreeSet<String>,
    /// Whether the text leaves a value or a branch for the agent to settle.
    pub has_directions: bool,
    /// What to fill into the prose of the template that is being written.
    pub variables: Variables,
    /// Whether the task has been put in place of its variable.
    has_placed_task: bool,
    /// Whether it has been kept out of a shell line.
    has_withheld_task: bool,
    shell_lines: ShellLines,
    /// Whether the reader acts on [`MARKS`]. Then only those that stand whole in the prose stay marks.
    is_guarded: bool,
    /// The last place where a value ended or a tag was cut out.
    seam: Option<usize>,
}

impl Output {
    pub fn new(is_guarded: bool) -> Self {
        Self { is_guarded, ..Self::default() }
    }

    /// An empty output for a later part of the same prompt.
    pub fn continued(&self) -> Self {
        Self { placed: self.placed.clone(), ..Self::new(self.is_guarded) }
    }

    /// Notes that what comes next did not stand beside what came before.
    pub fn seam(&mut self) {
        self.seam = self.is_guarded.then_some(self.text.len());
    }

    pub fn prose(&mut self, text: &str) {
        if let Some(since) = self.seam.map(|seam| self.text.len() - seam) {
            // A space goes in if a mark would reach back over the seam.
            let spans = |mark: &&str| {
                (since + 1..mark.len())
                    .any(|at| self.text.ends_with(&mark[..at]) && text.starts_with(&mark[at..]))
            };
            if MARKS.iter().any(spans) {
                self.text.push(' ');
            }
        }
        self.text += text;
    }

    /// Whether the text has the task in every place that asks for it, and in at least one.
    pub fn states_task(&self) -> bool {
        self.has_placed_task && !self.has_withheld_task
    }

    /// A template's own words, with their variables filled in.
    pub fn template_prose(&mut self, text: &str) {
        let (variables, mut at) = (std::mem::take(&mut self.variables), 0);
        for (span, variable) in Variable::all_in(text) {
            // A prompt that is past the limit is refused, so it need not grow any further.
            if self.text.len() > limits::PROMPT {
                break;
            }
            self.prose(&text[at..span.start]);
            at = span.end;
            self.fill(variable, &text[span], &variables);
        }
        self.prose(&text[at..]);
        self.variables = variables;
    }

    /// The same, where its shell lines are to be read, and not run.
    pub fn template_prose_without_commands(&mut self, text: &str) {
        if self.is_guarded {
            self.template_prose(&break_marks(text, &COMMANDS))
        } else {
            self.template_prose(text)
        }
    }

    /// Writes the value of `variable`, or leaves it as `written` where the value could become a command.
    fn fill(&mut self, variable: Variable, written: &str, variables: &Variables) {
        let is_in_command = self.is_guarded && self.shell_lines.is_open_after(&self.text);
        match (variable, &variables.folder, &variables.task) {
            (Variable::Folder, Some(folder), _) if !is_in_command || folder.is_inert() => match folder {
                SkillFolder::At(path) => self.value(path),
                SkillFolder::Beside(name) => {
                    self.prose(written);
                    self.value(&format!("/../{name}"));
                }
            },
            (Variable::Task, _, Some(task)) if !is_in_command => {
                self.value(task);
                self.has_placed_task = true;
            }
            _ => {
                self.prose(written);
                self.has_withheld_task |= variable == Variable::Task && variables.task.is_some();
            }
        }
    }

    pub fn value(&mut self, text: &str) {
        if !self.is_guarded {
            return self.prose(text);
        }
        self.seam();
        self.prose(&break_marks(text, MARKS));
        self.seam();
    }

    /// Words that stand for a tag which the agent has to settle.
    pub fn direction(&mut self, words: &str) {
        self.value(&format!("[{words}]"));
        self.has_directions = true;
    }
}

/// Puts a space into each of `marks` in `text`.
fn break_marks(text: &str, marks: &[&str]) -> String {
    let mut text = text.to_owned();
    for mark in marks {
        if text.contains(mark) {
            let (head, tail) = mark.split_at(if mark.starts_with('`') { 3 } else { 1 });
            text = text.replace(mark, &format!("{head} {tail}"));
        }
    }
    text
}
