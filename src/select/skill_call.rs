//! A `~name values…` line, as people type it to an agent.

use crate::format::{Arguments, Binding, Input, Raw};

#[derive(Debug, PartialEq)]
pub struct SkillCall<'a> {
    pub name: &'a str,
    /// As typed, with their quotes.
    words: Vec<&'a str>,
    /// The lines after the first.
    rest: &'a str,
}

impl<'a> SkillCall<'a> {
    /// `None` unless `text` starts with one of `marks` and a name. A path such as `~/notes.txt` has none.
    pub fn parse(text: &'a str, marks: &[char]) -> Option<Self> {
        let text = text.trim_start().strip_prefix(marks)?;
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        let (name, mut values) = first.split_at(first.find(char::is_whitespace).unwrap_or(first.len()));
        let is_name = name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_.,".contains(c));
        let mut words = vec![];
        while let Some(start) = values.find(|c: char| !c.is_whitespace()) {
            let (word, after) = values[start..].split_at(word_length(&values[start..]));
            words.push(word);
            values = after;
        }
        (is_name && name.contains(char::is_alphabetic)).then_some(Self { name, words, rest: rest.trim() })
    }

    /// The line's values followed by `more`. A bare `K=V` sets the input `K`, if there is one.
    pub fn arguments(&self, inputs: &[Input], more: &Arguments) -> Arguments {
        let mut arguments = Arguments { named: more.named.clone(), ..Arguments::default() };
        let mut typed = vec![];
        let own = self.words.iter().map(|&word| (word, unquoted(word)));
        let words = own.chain(more.bare.iter().map(|word| (&**word, word.clone())));
        for (word, value) in words {
            match word.split_once('=').filter(|(key, _)| inputs.iter().any(|input| input.name == *key)) {
                Some((key, _)) => {
                    arguments.named.push((key.to_owned(), Raw::Text(value[key.len() + 1..].to_owned())))
                }
                None => {
                    typed.push(word);
                    arguments.bare.push(value);
                }
            }
        }
        let binding = Binding::new(inputs, &arguments);
        let mut words = String::new();
        // The lines below are free text too, so no word before them is an option.
        if binding.task.is_some() || !self.rest.is_empty() {
            let unquoted = arguments.bare.split_off(binding.bare_required);
            // A task of several words keeps its quotes.
            words = match &unquoted[..] {
                [only] => only.clone(),
                _ => typed[binding.bare_required..].join(" "),
            };
        }
        let mut parts = vec![&*words, self.rest, more.task.as_deref().unwrap_or_default()];
        parts.retain(|part| !part.is_empty());
        arguments.task = Some(parts.join("\n\n").trim_matches('\n').to_owned());
        arguments
    }
}

/// A quote that is never closed is an ordinary character.
fn word_length(text: &str) -> usize {
    let mut at = 0;
    while let Some(offset) = text[at..].find(|c: char| c.is_whitespace() || c == '"') {
        let Some(quoted) = text[at + offset..].strip_prefix('"') else { return at + offset };
        at += offset + 1 + quoted.find('"').map_or(0, |end| end + 1);
    }
    text.len()
}

/// `"a b"` and `K="a b"` without their quotes.
fn unquoted(word: &str) -> String {
    let (key, value) = word.split_at(word.find('"').unwrap_or(0));
    let inner = value
        .strip_prefix('"')
        .and_then(|value| value.strip_suffix('"'))
        .filter(|_| key.is_empty() || key.ends_with('='));
    inner.map_or_else(|| word.to_owned(), |inner| format!("{key}{inner}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_mark_and_a_name_make_a_line() {
        for text in
            ["~/notes.txt", "~", "~ review", "~5 items", "~~gone~~", "see ~review", "~user/file", "/review"]
        {
            assert_eq!(SkillCall::parse(text, &['~']), None, "{text}");
        }
        let line = SkillCall::parse(" ~ревью a  \"b c\" k=\"d e\" 5\" f\nmore\n", &['~']).unwrap();
        assert_eq!(
            line,
            SkillCall {
                name: "ревью", words: vec!["a", "\"b c\"", "k=\"d e\"", "5\"", "f"], rest: "more"
            }
        );
    }
}
