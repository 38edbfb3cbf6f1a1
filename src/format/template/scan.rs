//! Finds what has the shape of a tag, whatever it names.

use crate::common::{Span, limits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Brackets {
    /// `<< >>`
    Angle,
    /// `{{ }}`
    Curly,
    /// `{% %}`, which holds only keywords.
    Percent,
}

#[derive(Debug)]
pub struct PossibleTag<'a> {
    pub brackets: Brackets,
    pub span: Span,
    /// The text between the brackets, trimmed.
    pub inner: &'a str,
}

#[derive(Debug, PartialEq)]
pub enum Keyword<'a> {
    If(&'a str),
    Elif(&'a str),
    Else,
    End,
    /// The name for an item, and the list.
    For(&'a str, &'a str),
    EndFor,
}

impl<'a> PossibleTag<'a> {
    pub fn keyword(&self) -> Option<Keyword<'a>> {
        let (word, rest) = self
            .inner
            .split_at(self.inner.find(|c: char| c.is_whitespace() || c == '(').unwrap_or(self.inner.len()));
        match (self.brackets, word, rest.trim_start()) {
            (Brackets::Curly, ..) => None,
            (_, "else", "") => Some(Keyword::Else),
            (_, "endif", "") => Some(Keyword::End),
            (_, "endfor", "") => Some(Keyword::EndFor),
            (_, _, "") => None,
            (_, "for", rest) => {
                rest.split_once(" in ").map(|(item, list)| Keyword::For(item.trim(), list.trim()))
            }
            (_, "if", condition) => Some(Keyword::If(condition)),
            (_, "elif", condition) => Some(Keyword::Elif(condition)),
            _ => None,
        }
    }
}

/// The possible tags in order of their start. One may lie inside another.
pub fn possible_tags(text: &str) -> impl Iterator<Item = PossibleTag<'_>> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'<', b'{', bytes).filter_map(move |start| {
        let (brackets, open, close) = match bytes[start..] {
            [b'<', b'<', ..] => (Brackets::Angle, *b"<<", *b">>"),
            [b'{', b'%', ..] => (Brackets::Percent, *b"{%", *b"%}"),
            // `${{ }}` belongs to CI workflows.
            [b'{', b'{', ..] if !text[..start].ends_with('$') => (Brackets::Curly, *b"{{", *b"}}"),
            _ => return None,
        };
        let end = start + 2 + inner_length(&bytes[start + 2..], open, close)?;
        let inner = &text[start + 2..end];
        // Jinja's marks for trimming blank space change nothing here.
        let inner = if brackets == Brackets::Percent { inner.trim_matches('-') } else { inner };
        Some(PossibleTag { brackets, span: start..end + 2, inner: inner.trim() })
    })
}

/// The distance to the closing brackets on this line. Brackets in a quoted string do not count.
fn inner_length(bytes: &[u8], open: [u8; 2], close: [u8; 2]) -> Option<usize> {
    if bytes.first() == Some(&open[1]) {
        return None;
    }
    let (mut at, mut quote) = (0, None);
    while at <= limits::TAG {
        let (byte, next) = (*bytes.get(at)?, *bytes.get(at + 1)?);
        match (quote, byte) {
            (_, b'\n') => return None,
            (Some(_), b'\\') if next != b'\n' => at += 1,
            (Some(mark), _) if byte == mark => quote = None,
            (Some(_), _) => {}
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, _) if [byte, next] == close => return Some(at),
            (None, _) if [byte, next] == open => return None,
            (None, _) => {}
        }
        at += 1;
    }
    None
}
