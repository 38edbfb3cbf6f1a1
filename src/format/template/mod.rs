//! Tags and conditionals in a skill's text. Whatever is not a tag of declared inputs is prose.

mod expression;
mod output;
mod render;
mod scan;
mod unfilled;
mod variables;

pub use expression::Expression;
pub use output::Output;
pub use render::UnsetInputs;
pub use scan::{Brackets, Keyword, PossibleTag, possible_tags};
pub use variables::{SkillFolder, Variable, Variables};

use crate::common::{Diagnostic, Rule, Span, SpannedText, limits};
use crate::format::input::Input;

/// A text with its tags found.
#[derive(Clone, Debug)]
pub struct Template {
    pub source: SpannedText,
    /// In order. Every `If` has its `End`.
    pub tags: Vec<Tag>,
}

#[derive(Clone, Debug)]
pub struct Tag {
    pub kind: TagKind,
    /// The tag, with its brackets.
    pub span: Span,
    /// What leaves the text: the tag, the line that a conditional has to itself, or an escape's backslash.
    cut: Span,
}

#[derive(Clone, Debug)]
pub enum TagKind {
    Value(Expression),
    If(Expression),
    Elif(Expression),
    Else,
    End,
    /// A tag behind a backslash, which stays as text.
    Escaped,
}

impl Tag {
    pub fn expression(&self) -> Option<&Expression> {
        match &self.kind {
            TagKind::Value(expression) | TagKind::If(expression) | TagKind::Elif(expression) => {
                Some(expression)
            }
            _ => None,
        }
    }
}

/// An `if` that has not been closed yet.
enum UnclosedBlock {
    Ours {
        span: Span,
        has_else: bool,
    },
    /// One that names no input. Its `else` and `endif` are prose with it.
    Prose,
    /// One behind a backslash. Its `else` and `endif` may be escaped too.
    Escaped,
}

impl Template {
    /// A text without tags.
    pub fn prose(source: SpannedText) -> Self {
        Self { source, tags: vec![] }
    }

    pub fn parse(source: SpannedText, inputs: &[Input]) -> Result<Self, Diagnostic> {
        if inputs.is_empty() {
            return Ok(Self::prose(source));
        }
        let text = source.text();
        let fail =
            |span: Span, message: &str| source.file.report(&source.locate(span), Rule::InvalidTag, message);
        let (mut tags, mut open, mut taken) = (vec![], vec![], 0);
        for possible in possible_tags(text) {
            let span = possible.span.clone();
            if span.start < taken {
                continue;
            }
            let escaped = text[..span.start].ends_with('\\');
            let kind =
                classify(&possible, inputs, escaped, &mut open).map_err(|why| fail(span.clone(), &why))?;
            let Some(kind) = kind else { continue };
            taken = span.end;
            tags.push(match kind {
                _ if escaped => Tag { kind: TagKind::Escaped, cut: span.start - 1..span.start, span },
                TagKind::Value(_) => Tag { kind, cut: span.clone(), span },
                _ => Tag { kind, cut: with_own_line(text, &span), span },
            });
        }
        match open.into_iter().rfind(|state| matches!(state, UnclosedBlock::Ours { .. })) {
            Some(UnclosedBlock::Ours { span, .. }) => {
                Err(fail(span, "this `if` is never closed").help("end the block with `<< endif >>`"))
            }
            _ => Ok(Self { source, tags }),
        }
    }
}

/// The tag that `possible` is, if it is one. `open` has the blocks that it stands in, and follows what it does to them.
fn classify(
    possible: &PossibleTag,
    inputs: &[Input],
    escaped: bool,
    open: &mut Vec<UnclosedBlock>,
) -> Result<Option<TagKind>, String> {
    let expression = |text: &str| Expression::parse(text, inputs);
    let is_name = inputs.iter().any(|input| input.name == possible.inner);
    let (Some(keyword), false) = (possible.keyword(), is_name) else {
        return Ok(expression(possible.inner).map(TagKind::Value));
    };
    Ok(match (keyword, open.last_mut()) {
        (Keyword::If(condition), _) => {
            let kind = expression(condition).map(TagKind::If);
            open.push(match kind {
                None => UnclosedBlock::Prose,
                Some(_) if open.len() >= limits::DEPTH => {
                    return Err(format!("`if` is nested deeper than the limit of {} levels", limits::DEPTH));
                }
                Some(_) if escaped => UnclosedBlock::Escaped,
                Some(_) => UnclosedBlock::Ours { span: possible.span.clone(), has_else: false },
            });
            kind
        }
        (Keyword::Elif(condition), Some(UnclosedBlock::Ours { has_else, .. })) => match expression(condition)
        {
            Some(_) if *has_else && !escaped => return Err("`elif` comes after `else`".to_owned()),
            condition => condition.map(TagKind::Elif),
        },
        (Keyword::Else, Some(UnclosedBlock::Ours { has_else, .. })) => {
            if !escaped && std::mem::replace(has_else, true) {
                return Err("this `if` already has an `else`".to_owned());
            }
            Some(TagKind::Else)
        }
        (Keyword::End, Some(UnclosedBlock::Ours { .. })) => {
            open.pop_if(|_| !escaped);
            Some(TagKind::End)
        }
        (keyword, block) => {
            let is_escaped_tag = escaped && matches!(block, Some(UnclosedBlock::Escaped));
            open.pop_if(|_| keyword == Keyword::End);
            is_escaped_tag.then_some(TagKind::Escaped)
        }
    })
}

/// The whole line, if `span` has it to itself.
fn with_own_line(text: &str, span: &Span) -> Span {
    let before = text[..span.start].trim_end_matches([' ', '\t']);
    let after = text[span.end..].trim_start_matches([' ', '\t']);
    let alone =
        (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'));
    if alone { before.len()..(text.len() - after.len() + 1).min(text.len()) } else { span.clone() }
}

#[cfg(test)]
mod tests;
