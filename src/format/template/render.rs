//! Fills a template's tags with values.

use super::expression::{Evaluator, ExpressionError};
use super::turn::Turn;
use super::{Expression, Output, Tag, TagKind, Template};
use crate::common::{Diagnostic, Rule, limits};
use crate::format::input::{Input, InputType, Values};

/// What becomes of an input that the user has not set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnsetInputs {
    /// It has its default, or is empty or false.
    Empty,
    /// The user may still set it, so the text keeps every branch, for the agent to settle.
    Open,
}

/// An `if` whose `endif` has not been reached.
struct Conditional {
    /// The text around the `if` is being written.
    is_reached: bool,
    /// One of its branches has been taken, so later ones are not.
    is_decided: bool,
}

/// A `for` whose last `endfor` has not been reached.
struct Loop<'a> {
    /// The index of its tag.
    start: usize,
    next: Turn<'a>,
    /// The text around the `for` is being written.
    is_reached: bool,
}

impl Template {
    /// The tags that fail whatever the values are, since they use a filter or a test that does not exist.
    pub fn probe(&self, inputs: &[Input]) -> Vec<Diagnostic> {
        let values = Values::new();
        let mut evaluator = Evaluator::new(inputs, &values, limits::TAG as u64);
        let fault = |tag: &Tag| {
            let fault = evaluator.holds(tag.expression()?).err().filter(|fault| fault.is_certain)?;
            Some(self.failure(tag, &fault))
        };
        self.tags.iter().filter_map(fault).collect()
    }

    pub fn render(
        &self,
        inputs: &[Input],
        values: &Values,
        unset: UnsetInputs,
        out: &mut Output,
    ) -> Result<(), Diagnostic> {
        let costly = self.evaluations(&Evaluator::new(inputs, values, 0), unset)?;
        let fuel = limits::TAG_FUEL.min(limits::TEXT_FUEL / (costly as u64).max(1));
        let evaluator = Evaluator::new(inputs, values, fuel);
        match unset {
            UnsetInputs::Empty => self.render_taken(evaluator, out),
            UnsetInputs::Open => self.render_open(evaluator, out),
        }
    }

    /// How often at most an expression that is more than a name is evaluated. Fails if loops repeat too much.
    fn evaluations(&self, evaluator: &Evaluator, unset: UnsetInputs) -> Result<usize, Diagnostic> {
        let (mut turns, mut costly, mut repeated) = (Vec::<usize>::new(), 0, 0_usize);
        for tag in &self.tags {
            let times = turns.last().copied().unwrap_or(1);
            repeated = repeated.saturating_add(times - 1);
            if repeated > limits::REPEATS {
                let message = format!("loops repeat tags more than the limit of {} times", limits::REPEATS);
                return Err(self.report(tag, Rule::TooLarge, message).help("give shorter lists"));
            }
            match &tag.kind {
                TagKind::For { list, .. } if unset == UnsetInputs::Empty => {
                    turns.push(times.saturating_mul(evaluator.list(list).len().max(1)))
                }
                TagKind::EndFor => drop(turns.pop()),
                _ if tag.expression().is_some_and(|expression| !expression.is_name()) => costly += times,
                _ => {}
            }
        }
        Ok(costly)
    }

    /// Writes only the branches that the values take.
    fn render_taken(&self, mut evaluator: Evaluator, out: &mut Output) -> Result<(), Diagnostic> {
        let text = self.source.text();
        let (mut stack, mut is_writing, mut at) = (Vec::<Conditional>::new(), true, 0);
        let (mut loops, mut next) = (Vec::<Loop>::new(), 0);
        while let Some(tag) = self.tags.get(next) {
            next += 1;
            if is_writing {
                out.template_prose(&text[at..tag.cut.start]);
            }
            at = tag.cut.end;
            out.seam();
            if let TagKind::If(_) = tag.kind {
                stack.push(Conditional { is_reached: is_writing, is_decided: false });
            }
            let fail = |fault| self.failure(tag, &fault);
            match (&tag.kind, stack.last_mut()) {
                (TagKind::Value(expression), _) if is_writing => {
                    place(expression, &mut evaluator, out).map_err(fail)?;
                }
                (TagKind::If(_) | TagKind::Elif(_) | TagKind::Else, Some(conditional)) => {
                    is_writing = conditional.is_reached && !conditional.is_decided;
                    if is_writing && let Some(condition) = tag.expression() {
                        is_writing = decide(condition, &mut evaluator, out).map_err(fail)?;
                    }
                    conditional.is_decided |= is_writing;
                }
                (TagKind::End, Some(conditional)) => {
                    is_writing = conditional.is_reached;
                    stack.pop();
                }
                (TagKind::For { list, .. }, _) => {
                    let items = if is_writing { evaluator.list(list) } else { &[] };
                    if !items.is_empty() {
                        out.placed.insert(list.text.clone());
                    }
                    loops.push(Loop {
                        start: next - 1,
                        next: Turn { items, index: 0 },
                        is_reached: is_writing,
                    });
                    is_writing = take_item(&mut loops, &mut evaluator);
                }
                (TagKind::EndFor, _) => {
                    is_writing = take_item(&mut loops, &mut evaluator);
                    if let Some(open) = loops.last().filter(|_| is_writing) {
                        (next, at) = (open.start + 1, self.tags[open.start].cut.end);
                    } else {
                        is_writing = loops.pop().is_some_and(|done| done.is_reached);
                    }
                }
                _ => {}
            }
            self.check_size(tag, out)?;
        }
        out.template_prose(&text[at..]);
        Ok(())
    }

    pub(super) fn failure(&self, tag: &Tag, fault: &ExpressionError) -> Diagnostic {
        self.report(tag, Rule::InvalidTag, format!("cannot evaluate this tag: {}", fault.why))
            .help("correct it, or put a backslash before it to keep it as text")
    }

    pub(super) fn check_size(&self, tag: &Tag, out: &Output) -> Result<(), Diagnostic> {
        if out.text.len() > limits::PROMPT {
            let message = format!("the prompt is {}", limits::over(limits::PROMPT));
            return Err(self.report(tag, Rule::TooLarge, message));
        }
        Ok(())
    }

    fn report(&self, tag: &Tag, rule: Rule, message: String) -> Diagnostic {
        self.source.file.report(&self.source.locate(tag.span.clone()), rule, message)
    }
}

/// Moves the innermost loop on to its next item, and says whether it has one.
fn take_item<'a>(loops: &mut [Loop<'a>], evaluator: &mut Evaluator<'a>) -> bool {
    evaluator.turns.truncate(loops.len().saturating_sub(1));
    let Some(open) = loops.last_mut().filter(|open| open.next.index < open.next.items.len()) else {
        return false;
    };
    evaluator.turns.push(open.next);
    open.next.index += 1;
    true
}

/// Writes the result of `expression`, and notes the inputs whose values it states.
fn place(
    expression: &Expression,
    evaluator: &mut Evaluator,
    out: &mut Output,
) -> Result<(), ExpressionError> {
    let result = evaluator.text(expression)?;
    out.value(&result);
    for (input, value) in evaluator.operands(expression) {
        if expression.is_name() || value.is_some_and(|value| value.shows_in(&result)) {
            out.placed.insert(input.name.clone());
        }
    }
    Ok(())
}

/// Whether `condition` holds.
fn decide(
    condition: &Expression,
    evaluator: &mut Evaluator,
    out: &mut Output,
) -> Result<bool, ExpressionError> {
    // The branch says all there is to say of a bool; any other value still has to be stated.
    for (input, _) in evaluator.operands(condition) {
        if input.kind == InputType::Bool {
            out.placed.insert(input.name.clone());
        }
    }
    evaluator.holds(condition)
}
