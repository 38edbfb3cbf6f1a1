//! Why a request to a git server failed. Git says that only in words, and this is the one place that reads them.

use crate::common::{Error, escape};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum GitErrorKind {
    NoSuchRef,
    /// Old and static servers give only whole branches and tags.
    OnlyWholeRefs,
    NoSuchObject,
    /// Git or ssh had a question, and could not ask it.
    NeedsCredentials,
    /// The server began to answer, and failed to make the pack. Some offer filters and cannot apply them.
    BrokeOff,
    /// The server cannot be reached, or git cannot be run.
    Other,
}

/// The first kind that has a phrase in git's log counts, since git adds "hung up" to many a clearer cause.
const PHRASES: &[(GitErrorKind, &[&str])] = &[
    (GitErrorKind::NoSuchRef, &["couldn't find remote ref"]),
    (GitErrorKind::OnlyWholeRefs, &["unadvertised object", "dumb http transport"]),
    (GitErrorKind::NoSuchObject, &["not our ref", "remote error: want "]),
    (GitErrorKind::NeedsCredentials, &["could not read Username", "could not read Password"]),
    (GitErrorKind::NeedsCredentials, &["Permission denied", "Host key verification failed"]),
    (GitErrorKind::BrokeOff, &["early EOF", "index-pack", "hung up", "bad pack header", "RPC failed"]),
    (GitErrorKind::BrokeOff, &["unexpected disconnect", "expected 'packfile'", "protocol error"]),
];

/// Marks the lines of git's log that say nothing of a failure's cause.
const NOISE: &[&str] = &[
    "% (",
    ", done.",
    "askpass",
    "hint:",
    "Please make sure you have",
    "and the repository exists",
    "Could not read from remote",
];

/// How many lines of git's log an error shows. They are its last ones, since a server's banner comes first.
const SHOWN_LINES: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct GitError {
    pub kind: GitErrorKind,
    pub error: Error,
}

pub type GitResult<T> = Result<T, GitError>;

impl GitError {
    pub fn from_log(message: String, mut log: Vec<String>) -> Self {
        let has_any = |line: &String, phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
        log.retain(|line| !has_any(line, NOISE));
        log.drain(..log.len().saturating_sub(SHOWN_LINES));
        let known = PHRASES.iter().find(|(_, phrases)| log.iter().any(|line| has_any(line, phrases)));
        let kind = known.map_or(GitErrorKind::Other, |(kind, _)| *kind);
        let mut error = Error::environment(message)
            .details(log.iter().map(|line| escape::credentials(line).into_owned()));
        if kind == GitErrorKind::NeedsCredentials {
            error = error.hint("git needs a credential helper, or ssh a known host and an unlocked key; try `git ls-remote` on the address");
        }
        Self { kind, error }
    }
}

impl From<Error> for GitError {
    fn from(error: Error) -> Self {
        Self { kind: GitErrorKind::Other, error }
    }
}

impl From<GitError> for Error {
    fn from(failure: GitError) -> Self {
        failure.error
    }
}
