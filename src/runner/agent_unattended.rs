//! Runs an agent with nobody watching: its output is captured, and its time is limited.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::agent::{as_argument, cannot_start};
use crate::common::{Error, ErrorKind, Result, limits, words};
use crate::config::Agent;
use crate::config::agents::{Headless, Launch};

/// How often a running agent is looked at.
const POLL: Duration = Duration::from_millis(20);

/// What `agent` prints for `prompt` in `folder`. It is ended once `time_limit` has passed or `is_stopped` says so.
pub fn ask(
    agent: &Agent,
    prompt: &str,
    folder: &Path,
    time_limit: Duration,
    is_stopped: &dyn Fn() -> bool,
) -> Result<String> {
    let Launch { program, headless, .. } = agent.launch()?;
    let mut command = super::program::command(program, folder);
    // In a git hook these would point the agent at the user's repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let (input, _holder) = match *headless {
        Headless::Stdin(arguments) => {
            command.args(arguments);
            (prompt, None)
        }
        Headless::Argument(arguments) => {
            let (argument, holder) = as_argument(&command, prompt, folder)?;
            command.args(arguments).arg(argument);
            ("", holder)
        }
    };
    let mut running =
        RunningAgent::start(command, input).map_err(|cause| cannot_start(agent, program, &cause))?;
    let lost = |cause: io::Error| Error::environment(format!("cannot follow {}: {cause}", agent.name));
    let failed = |how: &str| Error::new(ErrorKind::Agent, format!("{} {how}", agent.name));
    let start = Instant::now();
    let status = loop {
        if running.printed().map_err(lost)? > limits::PROMPT as u64 {
            return Err(failed(&format!("printed what is {}", limits::over(limits::PROMPT))));
        } else if let Some(status) = running.status().map_err(lost)? {
            break status;
        } else if is_stopped() || start.elapsed() >= time_limit {
            let how = format!("had not finished after {} s", start.elapsed().as_secs());
            return Err(failed(&how).hint("`--time-limit` sets how long it may take"));
        }
        std::thread::sleep(POLL);
    };
    let (answer, log) = (text_of(&running.output).map_err(lost)?, text_of(&running.log).map_err(lost)?);
    if status.success() && !answer.trim().is_empty() {
        return Ok(answer);
    }
    let how =
        if status.success() { "gave an empty answer".to_owned() } else { format!("failed with {status}") };
    let last_words = log.lines().chain(answer.lines()).rfind(|line| !line.trim().is_empty());
    Err(failed(&how).details(last_words.map(|line| words::brief(line, 300))))
}

/// Files stand in for pipes, so that a process which the agent leaves behind cannot keep navyk waiting.
struct RunningAgent {
    child: Child,
    output: File,
    log: File,
}

impl RunningAgent {
    fn start(mut command: Command, input: &str) -> io::Result<Self> {
        let (mut stdin, output, log) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        command.stdin(Stdio::from(stdin)).stdout(output.try_clone()?).stderr(log.try_clone()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(Self { child: command.spawn()?, output, log })
    }

    fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    fn printed(&self) -> io::Result<u64> {
        Ok(self.output.metadata()?.len().max(self.log.metadata()?.len()))
    }
}

impl Drop for RunningAgent {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        // Behind a batch file the agent is a child of cmd.exe, and would outlive that.
        if cfg!(windows) && matches!(self.status(), Ok(None)) {
            let _ =
                Command::new("taskkill").args(["/F", "/T", "/PID", &self.child.id().to_string()]).output();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn text_of(mut file: &File) -> io::Result<String> {
    let mut bytes = vec![];
    file.rewind()?;
    file.take(limits::PROMPT as u64).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
