//! Finds the program that starts an agent.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Without this variable, cmd.exe would look for `node` or the editor in the project before the PATH.
pub const ONLY_THE_PATH: (&str, &str) = ("NoDefaultCurrentDirectoryInExePath", "1");

/// A command that starts `program` in `folder`.
pub fn command(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(if cfg!(windows) { on_windows_path(program) } else { program.into() });
    // Some agents go by the variable rather than by their working folder.
    command.current_dir(folder).env("PWD", folder);
    if is_batch_file(&command) {
        command.envs([ONLY_THE_PATH]);
    }
    command
}

/// `Command` looks only for `.exe`, while npm installs a program as a batch file.
fn on_windows_path(program: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    // A relative folder would be one of the project's.
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    let mut files =
        folders.flat_map(|folder| ["exe", "cmd", "bat"].map(|end| folder.join(format!("{program}.{end}"))));
    files.find(|file| file.is_file()).unwrap_or_else(|| program.into())
}

/// Whether its arguments go through cmd.exe, which takes no line break and reads some characters as commands.
pub fn is_batch_file(command: &Command) -> bool {
    Path::new(command.get_program()).extension().is_some_and(|end| end == "cmd" || end == "bat")
}
