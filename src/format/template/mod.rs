//! Tags, conditionals and loops in a skill's text. Whatever is not a tag of declared inputs is prose.

mod blocks;
mod expression;
mod output;
mod render;
mod scan;
mod turn;
mod unfilled;
mod variables;

pub use expression::Expression;
pub use output::Output;
pub use render::UnsetInputs;
pub use scan::{Brackets, Keyword, PossibleTag, possible_tags};
pub use turn::LOOP_FACTS;
pub use variables::{SkillFolder, Variable, Variables};

use crate::common::{Diagnostic, Rule, Span, SpannedText};
use crate::format::input::Input;
use blocks::OpenBlocks;

/// A text with its tags found.
#[derive(Clone, Debug)]
pub struct Template {
    pub source: SpannedText,
    /// In order. Every `If` has its `End`, and every `For` its `EndFor`.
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
    For {
        item: String,
        /// A list input's bare name.
        list: Expression,
    },
    EndFor,
    /// A tag behind a backslash, which stays as text.
    Escaped,
}

impl Tag {
    pub fn expression(&self) -> Option<&Expression> {
        match &self.kind {
            TagKind::Value(expression)
            | TagKind::If(expression)
            | TagKind::Elif(expression)
            | TagKind::For { list: expression, .. } => Some(expression),
            _ => None,
        }
    }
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
        // A text may quote a lone `{% if %}`, so Jinja's blocks count only where they all fit together.
        let tags = find_tags(&source, inputs, true).or_else(|_| find_tags(&source, inputs, false))?;
        Ok(Self { source, tags })
    }
}

fn find_tags(source: &SpannedText, inputs: &[Input], takes_percent: bool) -> Result<Vec<Tag>, Diagnostic> {
    let text = source.text();
    let fail =
        |span: Span, message: &str| source.file.report(&source.locate(span), Rule::InvalidTag, message);
    let (mut tags, mut open, mut taken) = (vec![], OpenBlocks::new(inputs), 0);
    for possible in possible_tags(text) {
        let span = possible.span.clone();
        if span.start < taken || (possible.brackets == Brackets::Percent && !takes_percent) {
            continue;
        }
        let escaped = text[..span.start].ends_with('\\');
        let Some(kind) = open.classify(&possible, escaped).map_err(|why| fail(span.clone(), &why))? else {
            continue;
        };
        taken = span.end;
        tags.push(match kind {
            _ if escaped => Tag { kind: TagKind::Escaped, cut: span.start - 1..span.start, span },
            TagKind::Value(_) => Tag { kind, cut: span.clone(), span },
            _ => Tag { kind, cut: with_own_line(text, &span), span },
        });
    }
    match open.unclosed() {
        Some((span, word)) => Err(fail(span, &format!("this `{word}` is never closed"))
            .help(format!("end the block with `<< end{word} >>`"))),
        None => Ok(tags),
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
