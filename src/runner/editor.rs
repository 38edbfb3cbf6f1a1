//! Has the user edit a text.

use std::path::PathBuf;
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
    // As for git, the variable is a shell command.
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    command.args(if cfg!(windows) {
        vec!["/C".to_owned(), editor]
    } else {
        vec!["-c".to_owned(), format!("{editor} \"$0\"")]
    });
    if !command.arg(&file).status().doing("run", "the editor".as_ref())?.success() {
        return Err(Error::environment("the editor has failed, so nothing was changed"));
    }
    Ok(EditedText { bytes: fs::read(&file, limits::FILE).doing("read", &file)?, folder, file })
}
