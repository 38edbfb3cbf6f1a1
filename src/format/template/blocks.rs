//! Pairs each `if` and `for` with its end, and knows which names are in scope between them.

use std::borrow::Cow;

use super::turn::{LOOP_FACTS, LOOP_NAMES};
use super::{Brackets, Expression, Keyword, PossibleTag, TagKind};
use crate::common::{Span, limits};
use crate::format::input::{Input, InputType};

/// The blocks that a place in a text stands in.
pub struct OpenBlocks<'a> {
    /// The inputs, and after them the names that each open loop brings.
    scope: Cow<'a, [Input]>,
    /// Outermost first.
    blocks: Vec<Block>,
}

struct Block {
    /// `if` or `for`.
    word: &'static str,
    brackets: Brackets,
    span: Span,
    owner: Owner,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Ours,
    /// It names no input. Its `else` and its end are prose with it.
    Prose,
    /// It stands behind a backslash. Its `else` and its end may be escaped too.
    Escaped,
}

impl<'a> OpenBlocks<'a> {
    pub fn new(inputs: &'a [Input]) -> Self {
        Self { scope: Cow::Borrowed(inputs), blocks: vec![] }
    }

    /// The place and the word of the innermost block that still needs its end.
    pub fn unclosed(&self) -> Option<(Span, &'static str)> {
        self.blocks
            .iter()
            .rfind(|block| block.owner == Owner::Ours)
            .map(|block| (block.span.clone(), block.word))
    }

    /// The tag that `possible` is, if it is one.
    pub fn classify(&mut self, possible: &PossibleTag, escaped: bool) -> Result<Option<TagKind>, String> {
        let is_name = self.scope.iter().any(|input| input.name == possible.inner);
        match possible.keyword().filter(|_| !is_name) {
            None if possible.brackets == Brackets::Percent => Ok(None),
            None => Ok(self.expression(possible.inner).map(TagKind::Value)),
            Some(Keyword::If(condition)) => {
                self.open("if", self.expression(condition).map(TagKind::If), possible, escaped)
            }
            Some(Keyword::For(item, list)) => {
                let kind =
                    self.loop_over(item, list).or_else(|why| if escaped { Ok(None) } else { Err(why) })?;
                self.open("for", kind, possible, escaped)
            }
            Some(keyword) => self.go_on(&keyword, possible.brackets, escaped),
        }
    }

    fn expression(&self, text: &str) -> Option<Expression> {
        Expression::parse(text, &self.scope)
    }

    fn loop_over(&self, item: &str, list: &str) -> Result<Option<TagKind>, String> {
        let Some(list) = self.expression(list) else { return Ok(None) };
        let is_list = |input: &Input| input.name == list.text && matches!(input.kind, InputType::List(_));
        let is_word = item.starts_with(char::is_alphabetic)
            && item.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        if !self.scope.iter().any(is_list) {
            Err(format!("`for` takes the name of a list input, and `{}` is none", list.text))
        } else if !is_word || self.scope.iter().any(|input| input.name == item) {
            Err(format!("the item needs a name of its own, and cannot be `{item}`"))
        } else {
            Ok(Some(TagKind::For { item: item.to_owned(), list }))
        }
    }

    fn open(
        &mut self,
        word: &'static str,
        kind: Option<TagKind>,
        possible: &PossibleTag,
        escaped: bool,
    ) -> Result<Option<TagKind>, String> {
        let owner = match kind {
            None => Owner::Prose,
            Some(_) if self.blocks.len() >= limits::DEPTH => {
                return Err(format!("`{word}` is nested deeper than the limit of {} levels", limits::DEPTH));
            }
            Some(_) if escaped => Owner::Escaped,
            Some(_) => Owner::Ours,
        };
        let span = possible.span.clone();
        if let (Some(TagKind::For { item, .. }), Owner::Ours) = (&kind, owner) {
            let names = [item.as_str()].into_iter().chain(LOOP_FACTS);
            self.scope.to_mut().extend(names.map(|name| Input {
                name: name.to_owned(),
                kind: InputType::String,
                required: true,
                description: String::new(),
                default: None,
                span: span.clone(),
            }));
        }
        self.blocks.push(Block { word, brackets: possible.brackets, span, owner, has_else: false });
        Ok(kind)
    }

    /// Follows an `elif`, an `else` or an end. It belongs to the innermost block that has the same brackets.
    fn go_on(
        &mut self,
        keyword: &Keyword,
        brackets: Brackets,
        escaped: bool,
    ) -> Result<Option<TagKind>, String> {
        let word = if *keyword == Keyword::EndFor { "for" } else { "if" };
        let is_end = matches!(keyword, Keyword::End | Keyword::EndFor);
        let is_its = |block: &Block| block.brackets == brackets && (block.word == word || !is_end);
        let Some(depth) = self.blocks.iter().rev().take(limits::DEPTH).position(is_its) else {
            return Ok(None);
        };
        let at = self.blocks.len() - 1 - depth;
        let condition =
            if let Keyword::Elif(condition) = keyword { self.expression(condition) } else { None };
        let Block { owner, has_else, word: opened, .. } = self.blocks[at];
        if owner != Owner::Ours {
            if is_end {
                self.blocks.remove(at);
            }
            return Ok((escaped && owner == Owner::Escaped).then_some(TagKind::Escaped));
        } else if matches!(keyword, Keyword::Elif(_)) && condition.is_none() {
            return Ok(None);
        } else if escaped {
            return Ok(Some(TagKind::Escaped));
        } else if let Some(inner) = self.blocks[at + 1..].iter().rfind(|block| block.owner == Owner::Ours) {
            return Err(format!("the `{0}` above needs its `end{0}` first", inner.word));
        }
        Ok(Some(match (keyword, condition) {
            (Keyword::End, _) => {
                self.blocks.truncate(at);
                TagKind::End
            }
            (Keyword::EndFor, _) => {
                self.blocks.truncate(at);
                let outer = self.scope.len().saturating_sub(LOOP_NAMES);
                self.scope.to_mut().truncate(outer);
                TagKind::EndFor
            }
            _ if opened == "for" => return Err("a `for` has no branches".to_owned()),
            (_, Some(_)) if has_else => return Err("`elif` comes after `else`".to_owned()),
            (_, Some(condition)) => TagKind::Elif(condition),
            _ if has_else => return Err("this `if` already has an `else`".to_owned()),
            _ => {
                self.blocks[at].has_else = true;
                TagKind::Else
            }
        }))
    }
}
