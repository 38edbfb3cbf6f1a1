//! Writes a template before the user has chosen any value: every branch stays, and the default one is marked.

use std::collections::BTreeSet;

use super::expression::{Evaluator, ExpressionError};
use super::{Expression, Output, Tag, TagKind, Template};
use crate::common::Diagnostic;
use crate::format::input::InputType;

/// What is known in a stretch of text.
#[derive(Clone)]
struct Branch {
    /// The text is reached when the user gives no values.
    is_default: bool,
    /// The inputs that lead here with other values than their defaults, by index.
    changed: BTreeSet<usize>,
}

/// An `if` or a `for` whose end has not been reached.
struct Conditional {
    around: Branch,
    /// The inputs that its conditions so far have tested.
    tested: BTreeSet<usize>,
    /// The defaults fail all of its conditions so far, so they may still take a later branch.
    is_undecided: bool,
}

struct UnfilledWriter<'a> {
    evaluator: Evaluator<'a>,
    branch: Branch,
    stack: Vec<Conditional>,
}

impl Template {
    /// The values of `evaluator` are the defaults.
    pub(super) fn render_open(&self, evaluator: Evaluator, out: &mut Output) -> Result<(), Diagnostic> {
        let (text, mut at) = (self.source.text(), 0);
        let branch = Branch { is_default: true, changed: BTreeSet::new() };
        let mut writer = UnfilledWriter { evaluator, branch, stack: vec![] };
        for tag in &self.tags {
            // The words for a conditional keep the line that it had to itself.
            let cut = if matches!(tag.kind, TagKind::Escaped) { &tag.cut } else { &tag.span };
            if writer.branch.is_default {
                out.template_prose(&text[at..cut.start]);
            } else {
                // An agent runs the shell lines of a skill as it loads it, before any branch is chosen.
                out.template_prose_without_commands(&text[at..cut.start]);
            }
            at = cut.end;
            out.seam();
            writer.write(tag, out).map_err(|fault| self.failure(tag, &fault))?;
            self.check_size(tag, out)?;
        }
        out.template_prose(&text[at..]);
        Ok(())
    }
}

impl UnfilledWriter<'_> {
    fn write(&mut self, tag: &Tag, out: &mut Output) -> Result<(), ExpressionError> {
        match &tag.kind {
            TagKind::Value(expression) => match self.default_text(expression)? {
                Some(text) if expression.has_branches => {
                    out.direction(&format!("input: {}; by default \"{text}\"", expression.text));
                }
                Some(text) => out.value(&text),
                None => out.direction(&format!("input: {}", expression.text)),
            },
            TagKind::If(condition) => {
                let around = self.branch.clone();
                self.stack.push(Conditional { around, tested: BTreeSet::new(), is_undecided: true });
                self.start_branch(&format!("If {}", self.in_words(condition)), Some(condition), out)?;
            }
            TagKind::Elif(condition) => {
                let words = format!("Otherwise, if {}", self.in_words(condition));
                self.start_branch(&words, Some(condition), out)?;
            }
            TagKind::Else => self.start_branch("Otherwise", None, out)?,
            TagKind::For { item, list } => {
                out.direction(&format!("For each `{item}` in input `{}`:", list.text));
                let around = self.branch.clone();
                self.stack.push(Conditional { around, tested: BTreeSet::new(), is_undecided: false });
                self.branch.is_default = false;
            }
            TagKind::End | TagKind::EndFor => {
                out.direction(if matches!(tag.kind, TagKind::End) { "End if" } else { "End for" });
                if let Some(conditional) = self.stack.pop() {
                    self.branch = conditional.around;
                }
            }
            TagKind::Escaped => {}
        }
        Ok(())
    }

    fn start_branch(
        &mut self,
        words: &str,
        condition: Option<&Expression>,
        out: &mut Output,
    ) -> Result<(), ExpressionError> {
        let Some(mut conditional) = self.stack.pop() else { return Ok(()) };
        self.branch = conditional.around.clone();
        let holds = match condition {
            _ if !conditional.is_undecided => None,
            Some(condition) => self.holds_by_default(condition)?,
            None => Some(true),
        };
        conditional.is_undecided = holds == Some(false);
        conditional.tested.extend(condition.iter().flat_map(|condition| &condition.inputs));
        if holds == Some(true) {
            out.direction(&format!("{words} (the default):"));
        } else {
            out.direction(&format!("{words}:"));
            self.branch.is_default = false;
            self.branch.changed.extend(&conditional.tested);
        }
        self.stack.push(conditional);
        Ok(())
    }

    /// `None` where the defaults do not tell.
    fn default_text(&mut self, expression: &Expression) -> Result<Option<String>, ExpressionError> {
        if self.is_changed(expression) || !self.has_defaults(expression) {
            return Ok(None);
        }
        let result = self.evaluator.text(expression);
        self.excuse(expression, result)
    }

    /// `None` where the defaults do not tell. An optional input without one is empty, as it is for `run`.
    fn holds_by_default(&mut self, condition: &Expression) -> Result<Option<bool>, ExpressionError> {
        let is_awaited =
            self.evaluator.operands(condition).any(|(input, value)| input.required && value.is_none());
        if is_awaited || self.is_changed(condition) {
            return Ok(None);
        }
        let result = self.evaluator.holds(condition);
        self.excuse(condition, result)
    }

    /// An error counts only where the defaults lead to the tag, and every input in the tag has a default.
    fn excuse<T>(
        &self,
        expression: &Expression,
        result: Result<T, ExpressionError>,
    ) -> Result<Option<T>, ExpressionError> {
        if self.branch.is_default && self.has_defaults(expression) {
            result.map(Some)
        } else {
            Ok(result.ok())
        }
    }

    fn has_defaults(&self, expression: &Expression) -> bool {
        self.evaluator.operands(expression).all(|(_, value)| value.is_some())
    }

    fn is_changed(&self, expression: &Expression) -> bool {
        self.evaluator.uses_item(expression)
            || expression.inputs.iter().any(|input| self.branch.changed.contains(input))
    }

    fn in_words(&self, condition: &Expression) -> String {
        match self.evaluator.operands(condition).next() {
            Some((input, _)) if condition.is_name() => match input.kind {
                InputType::Bool => format!("input `{}` is true", input.name),
                InputType::Number => format!("input `{}` is given and not 0", input.name),
                _ => format!("input `{}` is given", input.name),
            },
            _ => format!("`{}`", condition.text),
        }
    }
}
