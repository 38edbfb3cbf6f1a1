//! Fills a template's tags with values.

use super::expression::{Evaluator, Fault};
use super::{Expression, Output, Tag, TagKind, Template};
use crate::diagnostic::Diagnostic;
use crate::input::{Input, InputType, Values};
use crate::limits;
use crate::rule::Rule;

/// What becomes of an input that has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unset {
    /// It is empty, or false.
    Empty,
    /// The text names it, and keeps every branch that depends on it, for the agent to settle.
    Open,
}

/// An `if` whose `endif` has not been reached.
#[derive(Default)]
struct Branching {
    /// The text around the `if` is being written.
    reached: bool,
    /// A branch is certain to be taken, so later ones are not.
    decided: bool,
    /// A branch has been left for the agent to choose.
    in_prose: bool,
}

impl Template {
    /// The tags that fail whatever the values are, since they use a filter or a test that does not exist.
    pub fn probe(&self, inputs: &[Input]) -> Vec<Diagnostic> {
        let values = Values::new();
        let mut evaluator = Evaluator::new(inputs, &values, limits::TAG as u64);
        let fault = |tag: &Tag| {
            let fault = evaluator.holds(tag.expression()?).err().filter(|fault| fault.is_certain)?;
            Some(self.failure(tag, &fault.why))
        };
        self.tags.iter().filter_map(fault).collect()
    }

    fn failure(&self, tag: &Tag, why: &str) -> Diagnostic {
        let found = self.source.file.report(
            &self.source.locate(tag.span.clone()),
            Rule::InvalidTag,
            format!("cannot evaluate this tag: {why}"),
        );
        found.help("correct it, or put a backslash before it to keep it as text")
    }

    pub fn render(
        &self,
        inputs: &[Input],
        values: &Values,
        unset: Unset,
        out: &mut Output,
    ) -> Result<(), Diagnostic> {
        let text = self.source.text();
        let costly =
            self.tags.iter().filter_map(Tag::expression).filter(|expression| !expression.is_name()).count();
        let fuel = limits::TAG_FUEL.min(limits::TEXT_FUEL / (costly as u64).max(1));
        let mut evaluator = Evaluator::new(inputs, values, fuel);
        let used = |expression: &Expression| {
            expression.inputs.iter().filter_map(|&at| inputs.get(at)).collect::<Vec<_>>()
        };
        let is_open = |expression| {
            unset == Unset::Open && used(expression).iter().any(|input| !values.contains_key(&input.name))
        };
        let (mut stack, mut writing, mut at) = (Vec::<Branching>::new(), true, 0);
        for tag in &self.tags {
            let report = |rule, message: String| {
                self.source.file.report(&self.source.locate(tag.span.clone()), rule, message)
            };
            let fail = |fault: Fault| self.failure(tag, &fault.why);
            // Words that stand for a conditional keep the line that it had to itself.
            let say = |out: &mut Output, words: &str| {
                out.prose(&text[tag.cut.start..tag.span.start]);
                out.value(&format!("[{words}]"));
                out.prose(&text[tag.span.end..tag.cut.end]);
            };
            if writing {
                out.prose(&text[at..tag.cut.start]);
            }
            at = tag.cut.end;
            out.seam();
            if let TagKind::If(_) = tag.kind {
                stack.push(Branching { reached: writing, ..Branching::default() });
            }
            match (&tag.kind, stack.last_mut()) {
                (TagKind::Value(expression), _) if writing && is_open(expression) => {
                    say(out, &format!("input: {}", expression.text));
                }
                (TagKind::Value(expression), _) if writing => {
                    let result = evaluator.text(expression).map_err(fail)?;
                    out.value(&result);
                    let states = |input: &&Input| {
                        expression.is_name()
                            || values.get(&input.name).is_some_and(|value| value.shows_in(&result))
                    };
                    out.placed
                        .extend(used(expression).into_iter().filter(states).map(|input| input.name.clone()));
                }
                (TagKind::If(_) | TagKind::Elif(_) | TagKind::Else, Some(state))
                    if !state.reached || state.decided =>
                {
                    writing = false;
                }
                (TagKind::If(condition) | TagKind::Elif(condition), Some(state)) if is_open(condition) => {
                    let lead = if state.in_prose { "Otherwise, if" } else { "If" };
                    say(out, &format!("{lead} {}:", in_words(condition, &used(condition))));
                    (state.in_prose, writing) = (true, true);
                }
                (TagKind::If(_) | TagKind::Elif(_) | TagKind::Else, Some(state)) => {
                    writing = tag
                        .expression()
                        .map_or(Ok(true), |condition| evaluator.holds(condition))
                        .map_err(fail)?;
                    state.decided = writing;
                    if writing && state.in_prose {
                        say(out, "Otherwise:");
                    }
                    // The branch says all there is to say of a bool; any other value still has to be stated.
                    let bools = tag
                        .expression()
                        .into_iter()
                        .flat_map(used)
                        .filter(|input| input.kind == InputType::Bool);
                    out.placed.extend(bools.map(|input| input.name.clone()));
                }
                (TagKind::End, Some(state)) => {
                    if state.in_prose {
                        say(out, "End if");
                    }
                    writing = state.reached;
                    stack.pop();
                }
                _ => {}
            }
            if out.text.len() > limits::PROMPT {
                return Err(report(
                    Rule::TooLarge,
                    format!("the prompt is {}", limits::over(limits::PROMPT)),
                ));
            }
        }
        out.prose(&text[at..]);
        Ok(())
    }
}

fn in_words(condition: &Expression, used: &[&Input]) -> String {
    match used {
        [input] if condition.is_name() && input.kind == InputType::Bool => {
            format!("input `{}` is true", input.name)
        }
        [input] if condition.is_name() => format!("input `{}` is given", input.name),
        _ => format!("`{}`", condition.text),
    }
}
