//! Text files in memory, and positions in them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A range of bytes in a [`TextFile`].
pub type Span = Range<usize>;

/// A decoded file whose lines all end in LF.
#[derive(Debug)]
pub struct TextFile {
    /// The file's name in messages.
    pub path: String,
    /// The file's content.
    pub text: String,
    /// Whether it started with a byte-order mark.
    pub(crate) has_mark: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl TextFile {
    pub(crate) fn new(path: impl Into<String>, text: String) -> Arc<Self> {
        Self::decoded(path.into(), text, false)
    }

    pub(crate) fn decoded(path: String, text: String, has_mark: bool) -> Arc<Self> {
        Arc::new(Self { path, text: with_lf(text), has_mark, line_starts: OnceLock::new() })
    }

    pub(crate) fn renamed(&self, path: String) -> Arc<Self> {
        Self::decoded(path, self.text.clone(), self.has_mark)
    }

    pub(crate) fn slice(&self, span: &Span) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }

    /// The line that holds `offset`, without its line end.
    pub(crate) fn line_at(&self, offset: usize) -> Span {
        line_at(&self.text, offset)
    }

    /// The line and the column, in characters, both counted from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0)
                .chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1))
                .collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, self.slice(&(starts[line - 1]..offset)).chars().count() + 1)
    }
}

/// The line of `text` that holds `offset`, without its line end.
pub(crate) fn line_at(text: &str, offset: usize) -> Span {
    let (before, after) = text.as_bytes().split_at(offset.min(text.len()));
    let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    start..before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len())
}

/// Each line of `text` with its offset, line end included.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}

/// Turns every line end into LF.
pub(crate) fn with_lf(text: String) -> String {
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n"),
        None => text,
    }
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark. The error holds the text up to the first bad byte.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || memchr::memchr(0, text.as_bytes()).is_some() {
        return Err(text.split(['\u{fffd}', '\0']).next().unwrap_or_default().to_owned());
    }
    Ok(text)
}

/// Reads true/false, yes/no, on/off and 1/0, in any case.
pub(crate) fn boolean(text: &str) -> Option<bool> {
    match &*text.trim().to_ascii_lowercase() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// A text that stands in a file, verbatim or as a YAML string.
#[derive(Clone, Debug)]
pub struct SpannedText {
    pub(crate) file: Arc<TextFile>,
    pub(crate) span: Span,
    /// What the YAML at `span` says.
    unquoted: Option<String>,
    /// Set if parts of the text have been replaced.
    spliced: Option<Box<Spliced>>,
}

#[derive(Clone, Debug)]
struct Spliced {
    text: String,
    original: SpannedText,
    /// Where each replacement is in `text`, and what it stands for in the original. In order.
    parts: Vec<(Span, Span)>,
}

impl SpannedText {
    pub(crate) fn verbatim(file: &Arc<TextFile>, span: Span) -> Self {
        Self { file: file.clone(), span, unquoted: None, spliced: None }
    }

    pub(crate) fn quoted(file: &Arc<TextFile>, span: Span, text: &str) -> Self {
        Self { file: file.clone(), span, unquoted: Some(with_lf(text.to_owned())), spliced: None }
    }

    /// The same text with `replacements`, which are in order.
    pub(crate) fn splice(self, replacements: &[(Span, String)]) -> Self {
        let (mut text, mut parts, mut at) = (String::new(), vec![], 0);
        for (span, new) in replacements {
            text += &self.text()[at..span.start];
            parts.push((text.len()..text.len() + new.len(), span.clone()));
            text += new;
            at = span.end;
        }
        text += &self.text()[at..];
        let (file, span) = (self.file.clone(), self.span.clone());
        Self { file, span, unquoted: None, spliced: Some(Box::new(Spliced { text, original: self, parts })) }
    }

    pub(crate) fn is_spliced(&self) -> bool {
        self.spliced.is_some()
    }

    /// The text itself.
    pub fn text(&self) -> &str {
        let spliced = self.spliced.as_ref().map(|spliced| &*spliced.text);
        spliced.or(self.unquoted.as_deref()).unwrap_or_else(|| self.file.slice(&self.span))
    }

    /// Where a part of the text stands in the file. If YAML escapes hide it, that is the string's start, and
    /// for a part of a replacement it is the start of what was replaced.
    pub(crate) fn locate(&self, part: Span) -> Span {
        if let Some(Spliced { original, parts, .. }) = self.spliced.as_deref() {
            let next = parts.partition_point(|(new, _)| new.end <= part.start);
            let shift = |at: usize| parts[..next].last().map_or(at, |(new, old)| at - new.end + old.end);
            return match parts.get(next).filter(|(new, _)| new.start < part.end) {
                Some((_, old)) => {
                    let start = original.locate(old.clone()).start;
                    start..start
                }
                None => original.locate(shift(part.start)..shift(part.end)),
            };
        }
        let start = self.span.start;
        let Some(text) = &self.unquoted else { return start + part.start..start + part.end };
        let needle = text.get(part.clone()).unwrap_or_default();
        let nth = text.get(..part.start).unwrap_or_default().matches(needle).count();
        match self.file.slice(&self.span).match_indices(needle).nth(nth) {
            Some((at, _)) => start + at..start + at + needle.len(),
            None => start..start,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let file = TextFile::new("f", "a\r\nязык: 中文\n".into());
        assert_eq!(file.position(file.text.find('文').unwrap()), (2, 8));
    }

    #[test]
    fn a_part_of_a_yaml_string_is_found_in_the_file() {
        let file = TextFile::new("f", "k: |\n  x {{ a }}\n  y {{ a }}\n".into());
        let excerpt = SpannedText::quoted(&file, 7..file.text.len(), "x {{ a }}\ny {{ a }}\n");
        assert_eq!(file.position(excerpt.locate(12..19).start), (3, 5));
    }
}
