//! A skill's inputs: their types, and the values that fit them.

mod bind;
mod declare;

pub use bind::{Arguments, Binding, SavedDefault, Values};
pub(crate) use declare::{read_foreign, read_own};

use std::fmt;

use serde::{Serialize, Serializer};

use crate::common::{Diagnostic, Location, Rule, Span, fold, text, words};
use crate::format::yaml;

/// What an input takes.
#[derive(Clone, Debug, PartialEq)]
pub enum InputType {
    /// Any text.
    String,
    /// True or false.
    Bool,
    /// One of these options.
    Choice(Vec<String>),
    /// A finite decimal number.
    Number,
    /// Any number of texts, each among these options if there are any.
    List(Vec<String>),
}

/// An input that a skill declares.
#[derive(Clone, Debug)]
pub struct Input {
    /// The name that tags and `-i` use.
    pub name: String,
    /// What it takes.
    pub kind: InputType,
    /// Whether the skill is meaningless without it.
    pub required: bool,
    /// What it is for; may be empty.
    pub description: String,
    /// The skill's own default.
    pub default: Option<Value>,
    /// Its name in the skill's file.
    pub(crate) span: Span,
}

/// A value that has passed its input's check.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A string, or a choice as declared.
    Text(String),
    /// A bool.
    Bool(bool),
    /// A number, and how it was typed.
    Number(serde_json::Number, String),
    /// A list.
    List(Vec<String>),
}

/// A value before its check.
#[derive(Clone, Debug, PartialEq)]
pub enum Raw {
    /// One text. For a list, commas separate its items.
    Text(String),
    /// Items that are already apart.
    Items(Vec<String>),
}

/// Why a value does not fit its input.
#[derive(Debug)]
pub(crate) struct Mismatch {
    pub message: String,
    pub expected: String,
    pub suggestion: Option<String>,
}

impl Mismatch {
    pub fn at(self, location: &Location) -> Diagnostic {
        location.report(Rule::InvalidInput, self.message).label(self.expected).helps(self.suggestion)
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.message, self.expected)?;
        self.suggestion.iter().try_for_each(|suggestion| write!(out, "; {suggestion}"))
    }
}

impl InputType {
    /// The type's name in a declaration.
    pub fn name(&self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Bool => "bool",
            Self::Choice(_) => "choice",
            Self::Number => "number",
            Self::List(_) => "list",
        }
    }

    /// The values to offer someone who is typing one.
    pub(crate) fn completions(&self) -> Vec<String> {
        if *self == Self::Bool {
            [true, false].map(|value| value.to_string()).to_vec()
        } else {
            self.options().to_vec()
        }
    }

    /// The values that it is limited to, if any.
    pub fn options(&self) -> &[String] {
        match self {
            Self::Choice(options) | Self::List(options) => options,
            _ => &[],
        }
    }

    /// What it takes, as the end of "expected …".
    pub(crate) fn expects(&self) -> String {
        match self {
            Self::String => "text".to_owned(),
            Self::Bool => "`true` or `false`".to_owned(),
            Self::Choice(options) => words::list(options, "or"),
            Self::Number => "a number".to_owned(),
            Self::List(options) if options.is_empty() => "a list".to_owned(),
            Self::List(options) => format!("any of {}", words::list(options, "and")),
        }
    }
}

impl Input {
    pub(crate) fn check(&self, raw: &Raw) -> Result<Value, Mismatch> {
        let text = match (raw, &self.kind) {
            (Raw::Items(items), InputType::List(_)) => return self.list(items.iter().map(String::as_str)),
            (Raw::Items(_), _) => return Err(self.mismatch("a list", None)),
            (Raw::Text(text), _) => text,
        };
        let value = match &self.kind {
            InputType::String => Some(Value::Text(text.clone())),
            InputType::Bool => text::boolean(text).map(Value::Bool),
            InputType::Choice(_) => return self.option(text).map(Value::Text),
            InputType::Number => {
                number(text.trim()).map(|number| Value::Number(number, text.trim().to_owned()))
            }
            InputType::List(options) if options.contains(text) => Some(Value::List(vec![text.clone()])),
            InputType::List(_) => return self.list(split_list(text)),
        };
        value.ok_or_else(|| self.refusal(text))
    }

    fn list<'a>(&self, items: impl Iterator<Item = &'a str>) -> Result<Value, Mismatch> {
        let check =
            |item: &str| if self.kind.options().is_empty() { Ok(item.to_owned()) } else { self.option(item) };
        items.map(check).collect::<Result<_, _>>().map(Value::List)
    }

    fn option(&self, text: &str) -> Result<String, Mismatch> {
        let options = self.kind.options();
        if options.iter().any(|option| option == text) {
            return Ok(text.to_owned());
        }
        let folded = fold(text.trim());
        match options.iter().filter(|option| fold(option) == folded).collect::<Vec<_>>()[..] {
            [only] => Ok(only.clone()),
            _ => Err(self.refusal(text)),
        }
    }

    fn refusal(&self, text: &str) -> Mismatch {
        let suggestion = words::did_you_mean(text, self.kind.options().iter().map(String::as_str));
        self.mismatch(&format!("\"{}\"", words::brief(text, 60)), suggestion)
    }

    fn mismatch(&self, actual: &str, suggestion: Option<String>) -> Mismatch {
        let message = format!("`{}` cannot be {actual}", self.name);
        Mismatch { message, expected: format!("expected {}", self.kind.expects()), suggestion }
    }

    /// The type and all the options, as in "choice: users, developers; required".
    pub(crate) fn signature(&self) -> String {
        let options = self.kind.options();
        let colon = if options.is_empty() { "" } else { ": " };
        let need = if self.required { "required" } else { "optional" };
        format!("{}{colon}{}; {need}", self.kind.name(), options.join(", "))
    }

    /// The name, the signature and the description, on one line.
    pub(crate) fn summary(&self) -> String {
        let about = words::brief(&self.description, usize::MAX);
        format!("`{}` ({}){}{about}", self.name, self.signature(), if about.is_empty() { "" } else { ": " })
    }
}

fn split_list(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty())
}

fn number(text: &str) -> Option<serde_json::Number> {
    let whole = text.parse::<i64>().ok().map(Into::into);
    whole.or_else(|| serde_json::Number::from_f64(text.parse().ok()?))
}

impl Raw {
    /// Reads the values that a model or an MCP client sent. Null is no value.
    pub(crate) fn from_json(values: &serde_json::Map<String, serde_json::Value>) -> Vec<(String, Self)> {
        let text =
            |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let raw = |value: &serde_json::Value| {
            value.as_array().map_or_else(
                || Self::Text(text(value)),
                |items| Self::Items(items.iter().map(text).collect()),
            )
        };
        let given = values.iter().filter(|(_, value)| !value.is_null());
        given.map(|(name, value)| (name.clone(), raw(value))).collect()
    }

    /// Reads a scalar, or a list of scalars.
    pub(crate) fn read(reader: &mut yaml::Reader, node: &yaml::Node, what: &str) -> Option<Self> {
        if node.is_list() {
            return Some(Self::Items(reader.texts(node, what)));
        }
        reader.text(node, what).map(|text| Self::Text(text.to_owned()))
    }
}

impl Value {
    /// Whether `text`, which an expression made of it, still states it. A bool's effect says all there is.
    pub(crate) fn shows_in(&self, text: &str) -> bool {
        let text = fold(text);
        match self {
            Self::Text(value) | Self::Number(_, value) => text.contains(&fold(value.trim())),
            Self::Bool(_) => true,
            Self::List(items) => items.iter().all(|item| text.contains(&fold(item))),
        }
    }

    /// Whether it says nothing, which does not satisfy a required input.
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_empty())
            || matches!(self, Self::List(items) if items.is_empty())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Number(_, text) => out.write_str(text),
            Self::Bool(value) => write!(out, "{value}"),
            Self::List(items) => out.write_str(&items.join(", ")),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => text.serialize(serializer),
            Self::Bool(value) => value.serialize(serializer),
            Self::Number(number, _) => number.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(kind: InputType, text: &str) -> Option<String> {
        let input = Input {
            name: "x".into(),
            kind,
            required: false,
            description: String::new(),
            default: None,
            span: 0..0,
        };
        input.check(&Raw::Text(text.into())).ok().map(|value| value.to_string())
    }

    #[test]
    fn each_type_takes_its_spellings() {
        assert_eq!(check(InputType::Bool, "YES").unwrap(), "true");
        assert_eq!(check(InputType::Bool, "0").unwrap(), "false");
        assert_eq!(check(InputType::Number, "1.10").unwrap(), "1.10");
        assert_eq!(check(InputType::List(vec![]), "a,b , c,").unwrap(), "a, b, c");
        for (kind, text) in [(InputType::Bool, "2"), (InputType::Number, "NaN"), (InputType::Number, "1,5")] {
            assert_eq!(check(kind, text), None);
        }
    }

    #[test]
    fn a_choice_ignores_case_and_form_only_when_one_option_fits() {
        let choice = || InputType::Choice(["Йод", "go", "Go"].map(String::from).into());
        assert_eq!(check(choice(), "и\u{306}од").unwrap(), "Йод");
        assert_eq!(check(choice(), "Go").unwrap(), "Go");
        assert_eq!(check(choice(), "GO"), None);
    }
}
