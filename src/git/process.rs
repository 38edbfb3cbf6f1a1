//! The one way that navyk runs `git`.

use std::io::{self, BufRead, Cursor, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::GitSetting;
use super::error::{GitError, GitErrorKind, GitResult};
use crate::common::options::ProgressListener;
use crate::common::{Error, Result};
use crate::format::Repo;

/// The name of the remote in a scratch repository. Users may have settings of their own for `origin`.
pub const REMOTE: &str = "navyk";

/// Inside a git hook these point at the user's repository, or change what a path means.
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
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Git, untouched by the hook that navyk may be running in.
pub(super) fn git() -> Command {
    let mut command = Command::new("git");
    for variable in HOOK_VARIABLES {
        command.env_remove(variable);
    }
    command
}

pub(super) fn cannot_start(cause: io::Error) -> Error {
    cannot_run(cause).hint("install git 2.31 or later")
}

/// How the keys of git's configuration start that say how to reach a host.
const TRANSPORT_KEYS: &[&str] = &[
    "url.",
    "http.",
    "credential.",
    "protocol.",
    "ssh.",
    "core.sshcommand",
    "core.gitproxy",
    "core.askpass",
];

/// Git, set up for one scratch repository.
#[derive(Clone)]
pub struct ScratchGit {
    pub repo: Repo,
    pub folder: PathBuf,
    /// Where git starts, which is what a relative path in the settings means.
    pub start: PathBuf,
    pub listener: Arc<dyn ProgressListener>,
    /// How long git may be silent.
    pub patience: Duration,
    /// What applies in the project, and would not in the scratch repository by itself.
    pub settings: Vec<GitSetting>,
}

impl ScratchGit {
    /// Takes on those of the `project`'s settings that bear on reaching a host, and that git does not read in the
    /// scratch repository anyway. Some would do harm twice, as a header would.
    pub fn adopt(&mut self, project: &[GitSetting]) -> Result<()> {
        let has_conditions = project.iter().any(|setting| setting.key.starts_with("includeif."));
        let known =
            if has_conditions { GitSetting::parse_all(&self.run(GitSetting::LIST, "")?) } else { vec![] };
        for setting in project {
            let is_known = match has_conditions {
                true => known.iter().any(|other| other.origin == setting.origin),
                false => !setting.is_local,
            };
            if !is_known && TRANSPORT_KEYS.iter().any(|start| setting.key.starts_with(start)) {
                self.settings.push(setting.clone());
            }
        }
        Ok(())
    }

    /// Returns git's output.
    pub fn run(&self, arguments: &[&str], input: &str) -> GitResult<String> {
        self.asking(|may_ask| {
            let mut process = self.start(arguments, may_ask)?;
            // Git reads all of its input before it connects. If it has quit, its log says why.
            let _ = process.send(input);
            process.finish()
        })
    }

    /// Fetches run side by side, so git may ask for a password only in a second `attempt`.
    pub fn asking<T>(&self, attempt: impl Fn(bool) -> GitResult<T>) -> GitResult<T> {
        let mut result = attempt(false);
        if result.as_ref().is_err_and(|error| error.kind == GitErrorKind::NeedsCredentials) {
            log::debug!("git has a question about {}, and may ask it if there is a terminal", self.repo);
            self.listener.with_terminal(&mut || result = attempt(true));
        }
        self.listener.finished(&self.repo.to_string());
        result
    }

    fn command(&self, arguments: &[&str], may_ask: bool) -> Command {
        let mut command = git();
        // The project's settings may hold a token, so they go into the environment, before the user's own there.
        let inherited: usize =
            std::env::var("GIT_CONFIG_COUNT").ok().and_then(|n| n.parse().ok()).unwrap_or(0);
        let of_environment = (0..inherited).map_while(|at| {
            let variable = |kind| std::env::var_os(format!("GIT_CONFIG_{kind}_{at}"));
            variable("KEY").zip(variable("VALUE"))
        });
        let of_project = self.settings.iter().map(|setting| ((&setting.key).into(), (&setting.value).into()));
        for (at, (key, value)) in of_project.chain(of_environment).enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{at}"), key).env(format!("GIT_CONFIG_VALUE_{at}"), value);
            command.env("GIT_CONFIG_COUNT", (at + 1).to_string());
        }
        // The address may hold a token, so it goes neither on this command line nor on disk.
        command
            .env("NAVYK_REMOTE_URL", self.repo.address())
            .arg(format!("--config-env=remote.{REMOTE}.url=NAVYK_REMOTE_URL"));
        // Errors are told apart by their English text; a lazy fetch would be one connection per blob.
        command.env("LANGUAGE", "en").env("GIT_NO_LAZY_FETCH", "1");
        if !may_ask {
            command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
            command.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
        }
        // Makes git's HTTP helper, which outlives a killed git, give up soon after navyk does.
        let low_speed = format!("http.lowSpeedTime={}", self.patience.as_secs() + 2);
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
        command.current_dir(&self.start).arg("--git-dir").arg(&self.folder).args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, arguments: &[&str], may_ask: bool) -> Result<GitProcess> {
        log::debug!("git {}, for {}", arguments.join(" "), self.repo);
        let child = self.command(arguments, may_ask).spawn().map_err(cannot_start)?;
        let (sender, chunks) = mpsc::sync_channel(64);
        let (git, output) = (self.clone(), Cursor::default());
        let mut process = GitProcess {
            git,
            child,
            chunks,
            output,
            log: vec![],
            may_ask,
            has_stalled: false,
            has_output_ended: false,
            start: Instant::now(),
        };
        forward(process.child.stdout.take(), Stream::Output, sender.clone()).map_err(cannot_run)?;
        forward(process.child.stderr.take(), Stream::Log, sender).map_err(cannot_run)?;
        Ok(process)
    }
}

fn cannot_run(cause: io::Error) -> Error {
    Error::environment(format!("cannot run git: {cause}"))
}

/// How long after git's end its pipes are still read, if something else holds them open.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// A running git. Reading it gives its output, which ends early if git is silent for too long.
pub struct GitProcess {
    git: ScratchGit,
    child: Child,
    chunks: mpsc::Receiver<(Stream, Vec<u8>)>,
    output: Cursor<Vec<u8>>,
    log: Vec<u8>,
    /// It has the terminal, and may wait for the user for any time.
    pub may_ask: bool,
    has_stalled: bool,
    has_output_ended: bool,
    start: Instant,
}

impl GitProcess {
    pub fn send(&mut self, text: &str) -> io::Result<()> {
        self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(text.as_bytes())
    }

    /// The error for a git that was given up on.
    pub fn stall(&self) -> Option<Error> {
        let ScratchGit { repo, patience, .. } = &self.git;
        self.has_stalled.then(|| {
            Error::environment(format!("cannot fetch {repo}: no answer for {} s", patience.as_secs()))
                .hint("NAVYK_GIT_TIMEOUT sets how many seconds to wait")
        })
    }

    /// Ends git's input, and returns the rest of its output or its account of what failed.
    pub fn finish(mut self) -> GitResult<String> {
        drop(self.child.stdin.take());
        let mut output = vec![];
        self.read_to_end(&mut output).map_err(cannot_run)?;
        self.stall().map_or(Ok(()), Err)?;
        let status = self.child.wait().map_err(cannot_run)?;
        log::debug!("git ended after {:.1?} with {status}, for {}", self.start.elapsed(), self.git.repo);
        if status.success() {
            return Ok(String::from_utf8_lossy(&output).into_owned());
        }
        Err(GitError::from_log(format!("cannot fetch {}", self.git.repo), lines(&self.log)))
    }

    fn report(&self, report: &str) {
        if !self.may_ask {
            self.git.listener.progress(&self.git.repo.to_string(), report);
        }
    }
}

impl BufRead for GitProcess {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let (tick, mut silent, mut since_exit) = (Duration::from_millis(100), Duration::ZERO, Duration::ZERO);
        while self.output.fill_buf()?.is_empty() && !self.has_stalled {
            match self.chunks.recv_timeout(tick) {
                Ok((Stream::Output, chunk)) if chunk.is_empty() => self.has_output_ended = true,
                Ok((Stream::Output, chunk)) => self.output = Cursor::new(chunk),
                Ok((Stream::Log, chunk)) => {
                    lines(&chunk).iter().rfind(|line| line.contains('%')).inspect(|line| self.report(line));
                    self.log.extend(chunk);
                    silent = Duration::ZERO;
                }
                Err(RecvTimeoutError::Disconnected) => break,
                // A shared SSH connection or a credential daemon can hold the pipes after git has gone. On a busy
                // machine, though, what git wrote last may only not have been passed on yet.
                Err(RecvTimeoutError::Timeout) if self.child.try_wait()?.is_some() => {
                    since_exit += tick;
                    if since_exit >= LAST_WORDS || (self.has_output_ended && self.child.wait()?.success()) {
                        break;
                    }
                }
                Err(RecvTimeoutError::Timeout) => {
                    silent += tick;
                    self.has_stalled = !self.may_ask && silent > self.git.patience;
                    if silent >= 10 * tick && self.log.is_empty() {
                        self.report("Waiting for the host: 0%");
                    }
                }
            }
        }
        self.output.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.output.consume(length);
    }
}

impl Read for GitProcess {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.output.read(buffer)
    }
}

impl Drop for GitProcess {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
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
    sender: mpsc::SyncSender<(Stream, Vec<u8>)>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let pump = move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && sender.send((stream, buffer[..length].to_vec())).is_ok()
        {}
        // An empty chunk marks the end.
        let _ = sender.send((stream, vec![]));
    };
    thread::Builder::new().spawn(pump).map(drop)
}

pub(super) fn lines(log: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(log);
    let lines = text.split(['\r', '\n']).map(|line| line.trim().trim_start_matches("fatal: "));
    lines.filter(|line| !line.is_empty()).map(str::to_owned).collect()
}
