//! Starts an agent with a prompt. There is no shell, and the agent gets the terminal and the signals.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use tempfile::TempDir;

use super::program;
use crate::common::{Error, ErrorKind, IoContext, Result};
use crate::config::Agent;
use crate::config::agents::{Headless, Launch};

/// The longest prompt that is passed as an argument. Linux allows one of 128 KiB, and Windows 32 KiB for all.
const ARGUMENT: usize = if cfg!(windows) { 30_000 } else { 120_000 };

const KEYBOARD: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

/// Runs `agent` in `root` until it ends.
pub fn launch(agent: &Agent, is_headless: bool, prompt: &str, root: &Path) -> Result<()> {
    let Launch { program, interactive, headless } = agent.launch()?;
    let mut command = program::command(program, root);
    let (arguments, is_piped) = match (headless, is_headless) {
        (_, false) => (interactive, false),
        (Headless::Argument(arguments), true) => (arguments, false),
        (Headless::Stdin(arguments), true) => (arguments, true),
    };
    command.args(*arguments);
    let mut _holder = None;
    if is_piped {
        command.stdin(Stdio::piped());
    } else {
        let argument;
        (argument, _holder) = as_argument(&command, prompt, root)?;
        command.arg(argument);
    }
    if !is_piped && !io::stdin().is_terminal() {
        if is_headless {
            // What the pipe had is in the prompt, and the agent must not wait for one that stayed silent.
            command.stdin(Stdio::null());
        } else if let Ok(terminal) = std::fs::File::options().read(true).write(true).open(KEYBOARD) {
            // If the pipe gave the task, the conversation still needs the keyboard.
            command.stdin(terminal);
        }
    }
    log::debug!("starting `{}` with {arguments:?} and a prompt of {} bytes", program, prompt.len());
    let status = supervise(&mut command, prompt).map_err(|cause| cannot_start(agent, program, &cause))?;
    if status.success() {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Agent, format!("{} failed with {status}", agent.name)))
    }
}

pub(super) fn cannot_start(agent: &Agent, program: &str, cause: &io::Error) -> Error {
    Error::environment(format!("cannot start `{program}`: {cause}"))
        .hint(format!("install {}, and put `{program}` on the PATH", agent.name))
}

/// The prompt itself if it can be an argument of `command`. If not, a pointer to a file in the project, where
/// the agent may read without asking, and the folder that holds that file until dropped.
pub(super) fn as_argument(command: &Command, prompt: &str, root: &Path) -> Result<(String, Option<TempDir>)> {
    if prompt.len() <= ARGUMENT && !prompt.contains('\0') && !program::is_batch_file(command) {
        // Agents take these for an option, a file or a command, and a lone word for a subcommand.
        let is_mistakable = prompt.starts_with(['-', '@', '/', '!']) || !prompt.contains(char::is_whitespace);
        return Ok((format!("{}{prompt}", if is_mistakable { "\n" } else { "" }), None));
    }
    let folder =
        tempfile::Builder::new().prefix(".navyk-prompt-").tempdir_in(root).doing("write in", root)?;
    let file = folder.path().join("prompt.md");
    std::fs::write(&file, prompt)
        .and_then(|()| std::fs::write(folder.path().join(".gitignore"), "*\n"))
        .doing("write", &file)?;
    Ok((format!("Read all of {} and carry out the instructions in it.", file.display()), Some(folder)))
}

/// Feeds the child, if it has a pipe, and waits. It may end without reading everything.
fn finish(mut child: Child, prompt: &str) -> io::Result<ExitStatus> {
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(prompt.as_bytes()));
    child.wait()
}

#[cfg(unix)]
fn supervise(command: &mut Command, prompt: &str) -> io::Result<ExitStatus> {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let (child, listening) = (command.spawn()?, signals.handle());
    let pid = Pid::from_child(&child);
    // A terminal sends its keys' signals to the agent as well, and a second Ctrl-C would end most agents.
    let has_terminal = std::fs::File::open(KEYBOARD).is_ok();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let forwarded =
                signals.forever().filter(|signal| !has_terminal || ![SIGINT, SIGQUIT].contains(signal));
            forwarded.filter_map(Signal::from_named_raw).try_for_each(|signal| kill_process(pid, signal))
        });
        let status = finish(child, prompt);
        listening.close();
        status
    })
}

#[cfg(not(unix))]
fn supervise(command: &mut Command, prompt: &str) -> io::Result<ExitStatus> {
    // The console sends Ctrl-C to the agent too; navyk only has to outlive it.
    let ignored = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, ignored)?;
    finish(command.spawn()?, prompt)
}
