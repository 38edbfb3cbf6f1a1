//! Tags and conditionals in a skill's text. Whatever is not a tag of declared inputs is prose.

mod expression;
mod open;
mod output;
mod render;
mod scan;

pub use expression::Expression;
pub use output::Output;
pub use render::Unset;
pub use scan::{Brackets, Keyword, candidates};

use crate::common::{Diagnostic, Excerpt, Rule, Span, limits};
use crate::format::input::Input;

/// A text with its tags found.
#[derive(Clone, Debug)]
pub struct Template {
    pub source: Excerpt,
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
enum Open {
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
    pub fn prose(source: Excerpt) -> Self {
        Self { source, tags: vec![] }
    }

    pub fn parse(source: Excerpt, inputs: &[Input]) -> Result<Self, Diagnostic> {
        if inputs.is_empty() {
            return Ok(Self::prose(source));
        }
        let text = source.text();
        let fail =
            |span: Span, message: &str| source.file.report(&source.locate(span), Rule::InvalidTag, message);
        let (mut tags, mut open, mut taken) = (vec![], vec![], 0);
        for candidate in candidates(text) {
            let span = candidate.span.clone();
            if span.start < taken {
                continue;
            }
            let escaped = text[..span.start].ends_with('\\');
            let expression = |text: &str| Expression::parse(text, inputs);
            let is_name = inputs.iter().any(|input| input.name == candidate.inner);
            let kind = match (candidate.keyword().filter(|_| !is_name), open.last_mut()) {
                (None, _) => expression(candidate.inner).map(TagKind::Value),
                (Some(Keyword::If(condition)), _) => {
                    let kind = expression(condition).map(TagKind::If);
                    open.push(match kind {
                        None => Open::Prose,
                        Some(_) if escaped => Open::Escaped,
                        Some(_) => Open::Ours { span: span.clone(), has_else: false },
                    });
                    kind
                }
                (Some(Keyword::Elif(condition)), Some(Open::Ours { has_else, .. })) => {
                    match expression(condition) {
                        Some(_) if *has_else && !escaped => {
                            return Err(fail(span, "`elif` comes after `else`"));
                        }
                        condition => condition.map(TagKind::Elif),
                    }
                }
                (Some(Keyword::Else), Some(Open::Ours { has_else, .. })) => {
                    if !escaped && std::mem::replace(has_else, true) {
                        return Err(fail(span, "this `if` already has an `else`"));
                    }
                    Some(TagKind::Else)
                }
                (Some(Keyword::End), Some(Open::Ours { .. })) => {
                    open.pop_if(|_| !escaped);
                    Some(TagKind::End)
                }
                (Some(keyword), Some(state)) => {
                    let kind = (escaped && matches!(state, Open::Escaped)).then_some(TagKind::Escaped);
                    open.pop_if(|_| keyword == Keyword::End);
                    kind
                }
                (Some(_), None) => None,
            };
            let Some(kind) = kind else { continue };
            if matches!(kind, TagKind::If(_)) && open.len() > limits::DEPTH {
                return Err(fail(
                    span,
                    &format!("`if` is nested deeper than the limit of {} levels", limits::DEPTH),
                ));
            }
            taken = span.end;
            tags.push(match kind {
                _ if escaped => Tag { kind: TagKind::Escaped, cut: span.start - 1..span.start, span },
                TagKind::Value(_) => Tag { kind, cut: span.clone(), span },
                _ => Tag { kind, cut: with_own_line(text, &span), span },
            });
        }
        match open.into_iter().rfind(|state| matches!(state, Open::Ours { .. })) {
            Some(Open::Ours { span, .. }) => {
                Err(fail(span, "this `if` is never closed").help("end the block with `<< endif >>`"))
            }
            _ => Ok(Self { source, tags }),
        }
    }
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
