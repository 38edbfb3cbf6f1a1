//! A skill's test cases: navyk's own YAML file, and the JSON files that other runners read.
//!
//! A case is data. No key of any format names something to run.

mod own;
mod public;

pub use own::read_own;
pub use public::{is_case_file, read_public};

use regex::{Regex, RegexBuilder};

use crate::common::{Diagnostic, Location, RelPath, Rule, limits, words};
use crate::format::{Arguments, Node, Reader};

/// The folder of a skill that holds its cases.
pub const EVALS_FOLDER: &str = "evals";

#[derive(Clone, Debug)]
pub struct Case {
    pub location: Location,
    pub kind: CaseKind,
}

#[derive(Clone, Debug)]
pub enum CaseKind {
    /// A request that should, or should not, lead to the skill.
    Routing {
        query: String,
        should_trigger: bool,
    },
    /// What the prompt has to hold for some inputs.
    Render {
        arguments: Arguments,
        checks: Vec<TextCheck>,
    },
    Eval(Eval),
}

/// A task, and what a good answer to it is like. It has at least one check or sentence.
#[derive(Clone, Debug)]
pub struct Eval {
    /// The task, and the skill's inputs.
    pub arguments: Arguments,
    pub files: Vec<(RelPath, Location)>,
    pub checks: Vec<TextCheck>,
    /// What a judge has to find true of the answer.
    pub sentences: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum TextCheck {
    Contains(String),
    NotContains(String),
    Regex(String),
}

impl TextCheck {
    const KEYS: [&str; 3] = ["contains", "not_contains", "regex"];

    /// The check that `key`, one of [`Self::KEYS`], makes of `value`.
    fn read(reader: &mut Reader, key: &str, value: &Node) -> Option<Self> {
        let text = filled_text(reader, value, &format!("`{key}`"))?;
        match key {
            "contains" => Some(Self::Contains(text)),
            "not_contains" => Some(Self::NotContains(text)),
            _ => reader.parsed(value, "`regex`", Rule::InvalidPattern, compile).map(|_| Self::Regex(text)),
        }
    }

    /// What is wrong with `text`, if anything is.
    pub fn complaint(&self, text: &str) -> Option<String> {
        let (holds, verb, operand) = match self {
            Self::Contains(part) => (text.contains(part), "lacks", part),
            Self::NotContains(part) => (!text.contains(part), "contains", part),
            Self::Regex(regex) => {
                (compile(regex).is_ok_and(|regex| regex.is_match(text)), "does not match", regex)
            }
        };
        (!holds).then(|| format!("{verb} \"{}\"", words::brief(operand, 80)))
    }
}

/// A check keeps its pattern as text, since a file may hold thousands and each may compile to megabytes.
fn compile(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(pattern).size_limit(limits::PATTERN).build().map_err(|cause| {
        let cause = cause.to_string();
        format!("invalid pattern: {}", cause.lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}

/// An empty request asks nothing, and every text contains an empty one.
fn filled_text(reader: &mut Reader, node: &Node, what: &str) -> Option<String> {
    match reader.text(node, what)? {
        text if text.is_empty() || node.is_null() => reader.mismatch(node, what, "some text"),
        text => Some(text.to_owned()),
    }
}

fn read_routing(reader: &mut Reader, node: &Node, query: &Node) -> Option<CaseKind> {
    let should_trigger = match node.get("should_trigger") {
        Some(value) => reader.boolean(value, "`should_trigger`")?,
        None => true,
    };
    Some(CaseKind::Routing { query: filled_text(reader, query, "a request")?, should_trigger })
}

impl Eval {
    /// Reads what all formats share: the prompt and the files.
    fn read(reader: &mut Reader, node: &Node) -> Option<Self> {
        let prompt = reader.required(node, "prompt", "an eval")?;
        let task = Some(filled_text(reader, prompt, "`prompt`")?);
        let mut files = vec![];
        for file in node.get("files").map(|files| reader.one_or_many(files, "`files`")).unwrap_or_default() {
            let inside = |text: &str| {
                RelPath::parse(text).map_err(|why| why.replace("the repository", "the folder of the cases"))
            };
            let path = reader.parsed(file, "a path", Rule::UnsafePath, inside);
            files.extend(path.map(|path| (path, reader.locate(&file.span))));
        }
        Some(Self {
            arguments: Arguments { task, ..Arguments::default() },
            files,
            checks: vec![],
            sentences: vec![],
        })
    }

    pub fn prompt(&self) -> &str {
        self.arguments.task.as_deref().unwrap_or_default()
    }

    /// How many things are asked of an answer.
    pub fn size(&self) -> usize {
        self.checks.len() + self.sentences.len()
    }
}

impl CaseKind {
    /// Why it cannot be run, beyond the shapes of its values.
    fn flaw(&self, location: &Location) -> Option<Diagnostic> {
        let (size, help) = match self {
            Self::Routing { .. } => return None,
            Self::Render { checks, .. } => (checks.len(), "add `contains`, `not_contains` or `regex`"),
            Self::Eval(eval) => (eval.size(), "add `assertions`"),
        };
        if size > limits::CHECKS {
            let message = format!("the case has more than the limit of {} checks", limits::CHECKS);
            return Some(location.report(Rule::TooLarge, message).help("split it"));
        }
        (size == 0).then(|| location.report(Rule::InvalidValue, "the case checks nothing").help(help))
    }
}

/// Adds the case that `read` makes of `node`, unless anything is wrong with it. Half a case could pass wrongly.
fn add_case(
    cases: &mut Vec<Case>,
    reader: &mut Reader,
    node: &Node,
    read: impl FnOnce(&mut Reader, &Node) -> Option<CaseKind>,
) {
    let (known, location) = (reader.problems.len(), reader.locate(&node.span));
    let kind = if node.is_map() { read(reader, node) } else { reader.mismatch(node, "a case", "a mapping") };
    if let Some(kind) = kind.filter(|_| reader.problems.len() == known) {
        match kind.flaw(&location) {
            Some(found) => reader.problems.push(found),
            None => cases.push(Case { location, kind }),
        }
    }
}
