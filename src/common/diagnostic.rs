//! Bad content: which rule it breaks, where it stands, and what to do.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::common::escape;
use crate::common::rule::{Rule, Severity};
use crate::common::text::{Span, TextFile};

/// A place in a file.
#[derive(Clone, Debug)]
pub struct Location {
    /// The file.
    pub(crate) file: Arc<TextFile>,
    /// The bytes in it.
    pub(crate) span: Span,
}

impl Location {
    pub(crate) fn new(file: &Arc<TextFile>, span: &Span) -> Self {
        Self { file: file.clone(), span: span.clone() }
    }

    /// A whole file or folder, whose content is not at hand.
    pub(crate) fn path(path: impl Into<String>) -> Self {
        Self { file: TextFile::new(path, String::new()), span: 0..0 }
    }

    /// The file's path from the project's root; for an import, `REPO:PATH`.
    pub fn file(&self) -> &str {
        &self.file.path
    }

    /// The line and the column, in characters, both counted from 1.
    pub fn position(&self) -> (usize, usize) {
        self.file.position(self.span.start)
    }

    /// Whether both are the same place in the same reading of a file.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.span == other.span
    }

    pub(crate) fn report(&self, rule: Rule, message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(Finding {
            rule,
            severity: rule.severity(),
            message: escape::credentials(&message.into()).into_owned(),
            location: self.clone(),
            label: None,
            help: vec![],
            fix: None,
            quoted: vec![],
            cause: None,
        }))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file.path, self.position().0)
    }
}

impl TextFile {
    pub(crate) fn report(
        self: &Arc<Self>,
        span: &Span,
        rule: Rule,
        message: impl Into<String>,
    ) -> Diagnostic {
        Location::new(self, span).report(rule, message)
    }
}

/// The causes that some caller treats in a way of its own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SpecialCase {
    /// A source would have to be fetched, and may not be.
    NotCached,
    /// A short name was looked for on SourceCraft, in vain.
    NotOnSourceCraft,
    /// A commit has no skill at the path that was asked for.
    NotAtPath,
    /// navyk.yaml turns the skill off.
    Disabled,
    /// These required inputs have no value.
    Missing(Vec<String>),
    /// The repository at this real place needs the user's word.
    Untrusted(std::path::PathBuf),
}

/// One problem in one file. Boxed, so that results which may hold one stay small.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Finding>);

/// The content of a [`Diagnostic`].
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule that is broken.
    pub rule: Rule,
    /// How much it matters here.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where.
    pub location: Location,
    /// What was expected at that place.
    pub label: Option<String>,
    /// What to do.
    pub help: Vec<String>,
    /// Text that can safely replace the location's.
    pub fix: Option<String>,
    /// Lines that show the problem, and stand in no file.
    pub(crate) quoted: Vec<String>,
    pub(crate) cause: Option<Box<SpecialCase>>,
}

impl std::ops::Deref for Diagnostic {
    type Target = Finding;

    fn deref(&self) -> &Finding {
        &self.0
    }
}

impl Diagnostic {
    pub(crate) fn label(mut self, label: impl Into<String>) -> Self {
        self.0.label = Some(label.into());
        self
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        self.helps([help.into()])
    }

    pub(crate) fn without_help(mut self) -> Self {
        self.0.help.clear();
        self
    }

    pub(crate) fn helps(mut self, helps: impl IntoIterator<Item = String>) -> Self {
        self.0.help.extend(helps.into_iter().map(|help| escape::credentials(&help).into_owned()));
        self
    }

    pub(super) fn because(mut self, cause: Option<Box<SpecialCase>>) -> Self {
        self.0.cause = cause;
        self
    }

    pub(crate) fn fix(mut self, replacement: Option<String>) -> Self {
        self.0.fix = replacement;
        self
    }

    pub(crate) fn quoting(mut self, lines: Vec<String>) -> Self {
        self.0.quoted = lines;
        self
    }

    /// The same problem in a copy of its file.
    pub(crate) fn in_file(mut self, file: Arc<TextFile>) -> Self {
        self.0.location.file = file;
        self
    }

    pub(crate) fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// The same problem, where it does not stop the command.
    pub(crate) fn tolerated(self) -> Self {
        let severity = self.severity.min(Severity::Warning);
        self.with_severity(severity)
    }

    /// The message and its label, for outputs that show no source line.
    pub fn summary(&self) -> String {
        match &self.label {
            Some(label) => format!("{}: {label}", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.location, self.summary())
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (line, column) = self.location.position();
        let mut fields = serde_json::json!({
            "rule": self.rule.id(),
            "severity": self.severity,
            "message": self.summary(),
            "path": self.location.file.path,
            "line": line,
            "column": column,
            "help": self.help,
        });
        if !self.quoted.is_empty() {
            fields["lines"] = self.quoted.clone().into();
        }
        fields.serialize(serializer)
    }
}
