//! The one way that navyk runs `git`.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::Repo;
use crate::error::{Error, Result};
use crate::escape;

/// The name of the remote in a scratch repository. Users may have settings of their own for `origin`.
pub const REMOTE: &str = "navyk";

/// Inside a git hook these point at the user's repository.
const HOOK_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_PREFIX",
];

/// What git and ssh say when they had a question and could not ask it.
const WANTED_TO_ASK: &[&str] = &[
    "could not read Username",
    "could not read Password",
    "Permission denied",
    "Host key verification failed",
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

/// Follows fetches, for a user who is waiting.
pub trait Watcher: Send + Sync {
    /// Git reported progress on `repo`, as in "Receiving objects:  45% (9/20)".
    fn progress(&self, _repo: &str, _report: &str) {}

    /// Git has finished with `repo`, for now.
    fn finished(&self, _repo: &str) {}

    /// Calls `ask` with the terminal to itself, if someone is there to answer.
    fn with_terminal(&self, _ask: &mut dyn FnMut()) {}
}

/// A [`Watcher`] that shows nothing and lets git ask nothing.
#[derive(Debug)]
pub struct Quiet;

impl Watcher for Quiet {}

pub struct Git<'a> {
    pub repo: &'a Repo,
    pub folder: &'a Path,
    pub watcher: &'a dyn Watcher,
    /// How long git may be silent.
    pub patience: Duration,
}

impl Git<'_> {
    /// Returns git's output. Fetches run side by side, so git may ask for a password only on a second try.
    pub fn run(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut result = self.attempt(arguments, input, false);
        if result.as_ref().is_err_and(|error| error.mentions(WANTED_TO_ASK)) {
            self.watcher.with_terminal(&mut || result = self.attempt(arguments, input, true));
        }
        self.watcher.finished(&self.repo.to_string());
        let advice = "git needs a credential helper, or ssh a known host and an unlocked key; try `git ls-remote` on the address";
        result.map_err(|error| if error.mentions(WANTED_TO_ASK) { error.hint(advice) } else { error })
    }

    fn command(&self, arguments: &[&str], may_ask: bool) -> Command {
        let mut command = Command::new("git");
        for variable in HOOK_VARIABLES {
            command.env_remove(variable);
        }
        // The address may hold a token, so it goes neither on the command line nor on disk.
        command
            .env("NAVYK_REMOTE_URL", self.repo.address())
            .arg(format!("--config-env=remote.{REMOTE}.url=NAVYK_REMOTE_URL"));
        // Errors are told apart by their English text; a lazy fetch would be one connection per blob.
        command.env("LANGUAGE", "en").env("GIT_NO_LAZY_FETCH", "1");
        if !may_ask {
            command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
            command.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
        }
        // Makes git's HTTP helper, which outlives a killed git, give up too.
        let low_speed = format!("http.lowSpeedTime={}", self.patience.as_secs());
        let settings = [
            &low_speed,
            "http.lowSpeedLimit=1",
            // The repository is scratch: it needs no hooks, no syncing and no history to negotiate over.
            "core.hooksPath=/dev/null",
            "core.fsync=none",
            "fetch.negotiationAlgorithm=noop",
            "fetch.unpackLimit=1",
            "fetch.writeCommitGraph=false",
            "pack.writeReverseIndex=false",
        ];
        command.args(settings.iter().flat_map(|setting| ["-c", setting]));
        command.arg("--git-dir").arg(self.folder).args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn attempt(&self, arguments: &[&str], input: &str, may_ask: bool) -> Result<String> {
        let failed = |cause: std::io::Error| Error::environment(format!("cannot run git: {cause}"));
        let mut child = self
            .command(arguments, may_ask)
            .spawn()
            .map_err(|cause| failed(cause).hint("install git 2.31 or later"))?;
        let (sender, chunks) = mpsc::channel();
        forward(child.stdout.take(), Stream::Output, sender.clone()).map_err(failed)?;
        forward(child.stderr.take(), Stream::Log, sender).map_err(failed)?;
        // Git reads all of its input before it connects. If it has quit, its log says why.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        let (mut output, mut log, mut silent) = (vec![], vec![], Duration::ZERO);
        let (name, tick) = (self.repo.to_string(), Duration::from_millis(100));
        loop {
            match chunks.recv_timeout(tick) {
                Ok((Stream::Output, chunk)) => output.extend(chunk),
                Ok((Stream::Log, chunk)) => {
                    if let Some(report) =
                        lines(&chunk).into_iter().rfind(|line| line.contains('%')).filter(|_| !may_ask)
                    {
                        self.watcher.progress(&name, &report);
                    }
                    log.extend(chunk);
                }
                Err(RecvTimeoutError::Disconnected) => break,
                // A shared SSH connection or a credential daemon can hold the pipes after git has gone.
                Err(RecvTimeoutError::Timeout) if child.try_wait().map_err(failed)?.is_some() => break,
                Err(RecvTimeoutError::Timeout) if may_ask || silent < self.patience => {
                    silent += tick;
                    if !may_ask && silent >= 10 * tick && log.is_empty() {
                        self.watcher.progress(&name, "Connecting: 0%");
                    }
                    continue;
                }
                Err(RecvTimeoutError::Timeout) => {
                    let _ = child.kill().and_then(|()| child.wait());
                    let message = format!("cannot fetch {name}: no answer for {} s", self.patience.as_secs());
                    return Err(
                        Error::environment(message).hint("NAVYK_GIT_TIMEOUT sets how many seconds to wait")
                    );
                }
            }
            silent = Duration::ZERO;
        }
        if child.wait().map_err(failed)?.success() {
            return Ok(String::from_utf8_lossy(&output).into_owned());
        }
        let is_noise = |line: &str| NOISE.iter().any(|phrase| line.contains(phrase));
        let causes = lines(&log).into_iter().filter(|line| !is_noise(line)).take(8);
        Err(Error::environment(format!("cannot fetch {name}"))
            .details(causes.map(|line| escape::credentials(&line).into_owned())))
    }
}

#[derive(Clone, Copy)]
enum Stream {
    Output,
    Log,
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    sender: mpsc::Sender<(Stream, Vec<u8>)>,
) -> std::io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let pump = move || {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && sender.send((stream, buffer[..length].to_vec())).is_ok()
        {}
    };
    thread::Builder::new().spawn(pump).map(drop)
}

fn lines(log: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(log);
    let lines = text.split(['\r', '\n']).map(|line| line.trim().trim_start_matches("fatal: "));
    lines.filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

impl Error {
    /// Whether git's account of the failure has any of `phrases`.
    pub(super) fn mentions(&self, phrases: &[&str]) -> bool {
        self.details.iter().any(|line| phrases.iter().any(|phrase| line.contains(phrase)))
    }
}
