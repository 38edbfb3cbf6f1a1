//! Has the user edit a text.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::common::{Error, IoContext, Result, fs, limits};

/// What the user has saved. Its file goes when this is dropped.
pub struct EditedText {
    pub bytes: Vec<u8>,
    folder: TempDir,
    file: PathBuf,
}

impl EditedText {
    /// Leaves the file in place, and says where it is.
    pub fn keep(self) -> PathBuf {
        let _ = self.folder.keep();
        self.file
    }
}

/// Opens `text` in `$VISUAL` or `$EDITOR`, as a file called `name`.
pub fn edit(name: &str, text: &str) -> Result<EditedText> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let editor = variable("VISUAL").or_else(|| variable("EDITOR"));
    let editor = editor.ok_or_else(|| {
        Error::environment("no editor is set").hint("set EDITOR, as in `EDITOR=vi navyk …`")
    })?;
    let folder =
        tempfile::Builder::new().prefix("navyk-").tempdir().doing("write in", &std::env::temp_dir())?;
    let file = folder.path().join(name);
    std::fs::write(&file, text).doing("write", &file)?;
    if !in_shell(&editor, &file).status().doing("run", "the editor".as_ref())?.success() {
        return Err(Error::environment("the editor has failed, so nothing was changed"));
    }
    Ok(EditedText { bytes: fs::read(&file, limits::FILE).doing("read", &file)?, folder, file })
}

/// As for git, `editor` is a shell command. The name of the `file` stays text.
#[cfg(unix)]
fn in_shell(editor: &str, file: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{editor} \"$0\"")]).arg(file);
    command
}

#[cfg(windows)]
fn in_shell(editor: &str, file: &Path) -> Command {
    use std::os::windows::process::CommandExt;

    let mut command = Command::new("cmd");
    // cmd.exe does not understand the quoting that `arg` applies. With `/S` it drops only the outer quotes.
    command.raw_arg(format!(r#"/D /S /C "{editor} "%NAVYK_EDITED%"""#));
    command.env("NAVYK_EDITED", file).envs([super::program::ONLY_THE_PATH]);
    command
}
