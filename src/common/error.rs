//! A failed operation: what kind it is, why it failed, and what to do about it.

use std::fmt;
use std::io;
use std::path::Path;

use crate::common::diagnostic::{Diagnostic, Location, SpecialCase};
use crate::common::rule::Rule;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What has to change for the operation to succeed. The discriminant is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorKind {
    /// A skill or a file of the project.
    Content = 1,
    /// The call: a flag, a skill's name or an input.
    Usage = 2,
    /// The network, access rights, the disk or an installed program.
    Environment = 3,
    /// The agent or model, which ran and failed.
    Agent = 4,
}

/// A failed operation.
#[derive(Clone, Debug)]
pub struct Error {
    /// What has to change.
    pub kind: ErrorKind,
    /// What went wrong, on one line.
    pub message: String,
    /// Lines that belong under the message, such as each missing input.
    pub details: Vec<String>,
    /// What to do about it.
    pub hints: Vec<String>,
    /// The places in files that caused it.
    pub diagnostics: Vec<Diagnostic>,
    /// The rule to report it under, once it is blamed on a place in a file.
    pub(crate) rule: Option<Rule>,
    pub(crate) cause: Option<Box<SpecialCase>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            details: vec![],
            hints: vec![],
            diagnostics: vec![],
            rule: None,
            cause: None,
        }
    }

    pub(crate) fn content(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Content, message)
    }

    pub(crate) fn breaking(rule: Rule, message: impl Into<String>) -> Self {
        Self { rule: Some(rule), ..Self::content(message) }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn environment(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Environment, message)
    }

    /// An error that `diagnostics` explain. It is the environment's fault if any of them is.
    pub(crate) fn caused_by(message: impl Into<String>, diagnostics: Vec<Diagnostic>) -> Self {
        let kind = diagnostics.iter().map(kind_of).max().unwrap_or(ErrorKind::Content);
        Self { diagnostics, ..Self::new(kind, message) }
    }

    /// The error that ends a command, if there are `problems`, which it has already shown.
    pub(crate) fn after<'a>(
        message: impl Into<String>,
        problems: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Option<Self> {
        problems.into_iter().map(kind_of).max().map(|kind| Self::new(kind, message))
    }

    /// The same failure, where what was wrong came from the call and not from a file.
    pub(crate) fn callers_fault(self) -> Self {
        Self { kind: self.kind.max(ErrorKind::Usage), ..self }
    }

    pub(crate) fn because(self, cause: SpecialCase) -> Self {
        Self { cause: Some(Box::new(cause)), ..self }
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub(crate) fn hints(mut self, hints: impl IntoIterator<Item = String>) -> Self {
        self.hints.extend(hints);
        self
    }

    pub(crate) fn details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }
}

impl From<Diagnostic> for Error {
    fn from(found: Diagnostic) -> Self {
        Self::caused_by(format!("cannot use {}", found.location.file()), vec![found])
    }
}

impl Location {
    /// The places that `error` names, or else this one.
    pub(crate) fn explain(&self, error: Error) -> Vec<Diagnostic> {
        if error.diagnostics.is_empty() { vec![self.blame(error)] } else { error.diagnostics }
    }

    /// Blames this place for a failed operation on the skill that it names.
    pub(crate) fn blame(&self, error: Error) -> Diagnostic {
        let rule = match error.rule {
            Some(rule) => rule,
            None if error.kind == ErrorKind::Environment => Rule::Unavailable,
            None => Rule::Unusable,
        };
        let causes = error.diagnostics.iter().map(ToString::to_string);
        let message = std::iter::once(error.message).chain(error.details).chain(causes);
        self.report(rule, message.collect::<Vec<_>>().join(": ").replace(":: ", ": "))
            .helps(error.hints)
            .because(error.cause)
    }
}

fn kind_of(found: &Diagnostic) -> ErrorKind {
    if [Rule::Unavailable, Rule::UncheckedImport].contains(&found.rule) {
        ErrorKind::Environment
    } else {
        ErrorKind::Content
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)?;
        self.details.iter().try_for_each(|detail| write!(out, "\n  {detail}"))?;
        self.diagnostics.iter().try_for_each(|found| write!(out, "\n  {found}"))?;
        self.hints.iter().try_for_each(|hint| write!(out, "\nhelp: {hint}"))
    }
}

impl std::error::Error for Error {}

/// Names the action and the path in an I/O error.
pub(crate) trait IoContext<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::environment(format!("cannot {verb} {}: {cause}", path.display())))
    }
}
