//! What the user and the machine allow, as opposed to what a repository asks for.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::common::error::{Error, Result};
use crate::common::text;

/// What may be fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Network {
    /// Nothing.
    Offline,
    /// Only commits that are already fixed.
    LockedOnly,
    /// Whatever is needed.
    Online,
}

/// Whose skills a project is opened for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scope {
    Repository,
    /// The user's own skills answer too. Nothing that is written may depend on those.
    RepositoryAndUser,
    User,
}

/// Follows fetches, for a user who is waiting.
pub trait ProgressListener: Send + Sync {
    /// Git reported progress on `repo`, as in "Receiving objects:  45% (9/20)".
    fn progress(&self, _repo: &str, _report: &str) {}

    /// Git has finished with `repo`, for now.
    fn finished(&self, _repo: &str) {}

    /// So many of the `total` calls to a model that `verb` names are `done`. `finished` follows, with that verb.
    fn calls(&self, _verb: &str, _done: usize, _total: usize) {}

    /// Something keeps the command waiting, or has been put right on the way.
    fn note(&self, _text: &str) {}

    /// Calls `ask` with the terminal to itself, if someone is there to answer.
    fn with_terminal(&self, _ask: &mut dyn FnMut()) {}
}

/// A [`ProgressListener`] that shows nothing and lets git ask nothing.
#[derive(Debug)]
pub struct NoProgress;

impl ProgressListener for NoProgress {}

/// How to open a project.
#[derive(Clone)]
pub struct Options {
    /// The cache's folder, if the machine has one.
    pub cache: Option<PathBuf>,
    /// What may be fetched.
    pub network: Network,
    /// Fail rather than change ai.yaml or ai.lock.
    pub locked: bool,
    /// Comma-separated prefixes that every git source must lie under.
    pub allow: Option<String>,
    /// Folders in which any project may read repositories.
    pub trust: Vec<PathBuf>,
    /// The folder of the user's own settings, if the machine has one.
    pub settings: Option<PathBuf>,
    /// Pin a commit even if it is on no branch or tag of its source.
    pub allow_unlisted: bool,
    /// How long a git host may be silent, or another navyk may hold a lock.
    pub patience: Duration,
    pub(crate) scope: Scope,
    /// Follows fetches.
    pub(crate) listener: Arc<dyn ProgressListener>,
}

impl Options {
    /// Reads `NAVYK_CACHE_DIR`, `NAVYK_OFFLINE`, `NAVYK_ALLOW`, `NAVYK_TRUST`, `NAVYK_GIT_TIMEOUT` and
    /// `XDG_CONFIG_HOME`.
    pub fn from_env() -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
        let invalid = |name: &str, expected: &str| Error::usage(format!("{name} must be {expected}"));
        let network = match text("NAVYK_OFFLINE").map_or(Some(false), |value| text::boolean(&value)) {
            Some(true) => Network::Offline,
            Some(false) => Network::Online,
            None => return Err(invalid("NAVYK_OFFLINE", "1 or 0")),
        };
        let seconds = text("NAVYK_GIT_TIMEOUT").map_or(Ok(60), |value| value.parse::<u16>());
        let Ok(seconds @ 1..) = seconds else {
            return Err(invalid("NAVYK_GIT_TIMEOUT", "a number of seconds"));
        };
        let usual = if cfg!(windows) {
            variable("APPDATA").map(PathBuf::from).or_else(dirs::config_dir)
        } else {
            std::env::home_dir().map(|home| home.join(".config"))
        };
        let settings =
            variable("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute()).or(usual);
        Ok(Self {
            cache: match variable("NAVYK_CACHE_DIR") {
                Some(folder) => std::path::absolute(folder).ok(),
                None => dirs::cache_dir().map(|folder| folder.join("navyk")),
            },
            network,
            locked: false,
            allow: text("NAVYK_ALLOW"),
            trust: std::env::split_paths(&variable("NAVYK_TRUST").unwrap_or_default())
                .filter_map(|folder| std::path::absolute(folder).ok())
                .collect(),
            settings: settings.map(|folder| folder.join("navyk")),
            allow_unlisted: false,
            patience: Duration::from_secs(seconds.into()),
            scope: Scope::Repository,
            listener: Arc::new(NoProgress),
        })
    }

    pub(crate) fn cache_folder(&self) -> Result<&Path> {
        self.cache
            .as_deref()
            .ok_or_else(|| Error::environment("this machine has no cache folder").hint("set NAVYK_CACHE_DIR"))
    }
}
