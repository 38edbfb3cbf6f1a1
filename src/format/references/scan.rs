//! Finds the words that have the shape of a path, whatever they name.

use crate::common::Span;

/// No variable's name is longer, and no quoted path.
const VARIABLE_LENGTH: usize = 64;
const QUOTED_LENGTH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variable {
    SkillFolder,
    PluginRoot,
}

/// A run of the characters that paths have, with a slash among them.
pub struct PathWord {
    pub span: Span,
    /// The variable for a folder that stands right before it.
    pub variable: Option<(Variable, Span)>,
}

/// One way to tell where a path starts and ends.
pub struct Spelling {
    pub variable: Option<(Variable, Span)>,
    pub path: Span,
}

pub fn is_path_character(character: char) -> bool {
    character.is_alphanumeric() || "/._-+@%~".contains(character)
}

/// The first such word that starts at `from` or later. Its variable may start as early as `taken`, where the last
/// reference ended, since a variable's default may have slashes of its own.
pub fn next_word(text: &str, from: usize, taken: usize) -> Option<PathWord> {
    let slash = from + memchr::memchr(b'/', &text.as_bytes()[from..])?;
    let start = from + text[from..slash].trim_end_matches(is_path_character).len();
    let end = text.len() - text[slash..].trim_start_matches(is_path_character).len();
    let variable = variable_before(text, slash).filter(|(_, span)| span.start >= taken);
    Some(PathWord { span: if variable.is_some() { slash..end } else { start..end }, variable })
}

/// The `${NAME}`, `$NAME`, `{NAME}`, `{{NAME}}` or `<NAME>` that ends at `slash`, or at a quote before it.
fn variable_before(text: &str, slash: usize) -> Option<(Variable, Span)> {
    const BRACKETS: [(&str, &str); 5] = [("${", "}"), ("{{", "}}"), ("{", "}"), ("<", ">"), ("$", "")];
    let before = text[..slash].strip_suffix('"').unwrap_or(&text[..slash]);
    BRACKETS.iter().find_map(|(open, close)| {
        let inside = before.strip_suffix(close)?;
        let inside = if *open == "${" { without_default(inside) } else { inside };
        let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        let length = inside.bytes().rev().take(VARIABLE_LENGTH).take_while(is_name).count();
        let (rest, name) = inside.split_at(inside.len() - length);
        let start = rest.strip_suffix(open)?.len();
        Some((meaning(name)?, start..before.len()))
    })
}

/// `text` without the `:-default` that a shell's variable may end with.
fn without_default(text: &str) -> &str {
    let tail = text.bytes().rev().take(QUOTED_LENGTH).position(|byte| b"{}\n".contains(&byte));
    let start = text.len() - tail.unwrap_or(0);
    text[start..].find(":-").map_or(text, |at| &text[..start + at])
}

fn meaning(name: &str) -> Option<Variable> {
    let letters = name.replace(['_', '-'], "").to_ascii_lowercase();
    let is_skills =
        ["skilldir", "skillroot", "skillpath", "skillbasedir"].iter().any(|end| letters.ends_with(end));
    if letters.ends_with("pluginroot") {
        Some(Variable::PluginRoot)
    } else if is_skills || name == "baseDir" {
        Some(Variable::SkillFolder)
    } else {
        None
    }
}

impl PathWord {
    /// The ways to read it, the likeliest first.
    pub fn spellings(&self, text: &str) -> Vec<Spelling> {
        let (before, after) = (&text[..self.span.start], &text[self.span.end..]);
        // It goes on from another variable, a command's output or a drive.
        if self.variable.is_none() && before.ends_with(['$', '}', '\\']) {
            return vec![];
        }
        let mut paths = vec![without_punctuation(text, self.span.clone())];
        if !text[self.span.clone()].is_ascii() {
            paths.extend(ascii_part(text, &self.span).map(|path| without_punctuation(text, path)));
        }
        paths.extend(self.with_spaces(text));
        // In `guides/step-{n}.md` or `guides/*.md`, the folder is what can be had.
        if after.starts_with(['{', '<', '*', '$']) && !after.starts_with("**") {
            let folder = text[self.span.clone()].rfind('/').map(|at| self.span.start..self.span.start + at);
            paths.extend(folder);
        }
        paths.into_iter().map(|path| Spelling { variable: self.variable.clone(), path }).collect()
    }

    /// All up to the closing quote, if it starts right after an opening one.
    fn with_spaces(&self, text: &str) -> Option<Span> {
        let start = self.variable.as_ref().map_or(self.span.start, |(_, span)| span.start);
        let close = match text[..start].chars().next_back()? {
            '<' => b'>',
            quote @ ('"' | '\'' | '`') => quote as u8,
            _ => return None,
        };
        let mut line = text[self.span.end..].bytes().take(QUOTED_LENGTH).take_while(|&byte| byte != b'\n');
        Some(
            self.span.start
                ..self.span.end + line.position(|byte| byte == close).filter(|&length| length > 0)?,
        )
    }
}

/// Without a sentence's full stop, a folder's last slash, emphasis, and the `@` with which agents name files.
fn without_punctuation(text: &str, span: Span) -> Span {
    let word = &text[span.clone()];
    let unmarked = word.trim_start_matches(['@', '_']);
    let start = if unmarked.starts_with('.') || word.starts_with('@') {
        span.end - unmarked.len()
    } else {
        span.start
    };
    let word = &text[start..span.end];
    let path = if word.ends_with("/..") { word } else { word.trim_end_matches(['.', '_']) };
    start..start + path.trim_end_matches('/').len()
}

/// Chinese and Japanese put no spaces around a path.
fn ascii_part(text: &str, span: &Span) -> Option<Span> {
    let slash = span.start + text[span.clone()].find('/')?;
    let start = span.start + text[span.start..slash].trim_end_matches(|c: char| c.is_ascii()).len();
    Some(start..span.end - text[slash..span.end].trim_start_matches(|c: char| c.is_ascii()).len())
}
