//! A user's own folders, and the variables that move them.

use std::path::{Path, PathBuf};

/// Each start of a path, the variable that it stands for, and the folder below the home that it is without that.
const VARIABLES: [(&str, &str, &str); 7] = [
    ("${CLAUDE_CONFIG_DIR:-~}", "CLAUDE_CONFIG_DIR", ""),
    ("$CLAUDE_CONFIG_DIR", "CLAUDE_CONFIG_DIR", ".claude"),
    ("$CODEX_HOME", "CODEX_HOME", ".codex"),
    ("$GEMINI_CLI_HOME", "GEMINI_CLI_HOME", ""),
    ("$XDG_CONFIG_HOME", "XDG_CONFIG_HOME", ".config"),
    ("$XDG_DATA_HOME", "XDG_DATA_HOME", ".local/share"),
    ("$XDG_STATE_HOME", "XDG_STATE_HOME", ".local/state"),
];

/// The home folder.
#[derive(Clone, Debug)]
pub struct Home(pub PathBuf);

impl Home {
    /// The place of `path`, which is absolute or starts with `~` or one of the variables.
    pub fn expand(&self, path: &str) -> PathBuf {
        let (start, rest) = path.split_once('/').unwrap_or((path, ""));
        let folder = match VARIABLES.iter().find(|(written, ..)| *written == start) {
            Some((_, variable, usual)) => {
                let set = std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
                set.unwrap_or_else(|| self.0.join(usual))
            }
            None if start == "~" => self.0.clone(),
            None => return self.0.join(path),
        };
        folder.join(rest)
    }

    /// `place` as messages show it, and as [`Home::expand`] reads it back.
    pub fn show(&self, place: &Path) -> String {
        match place.strip_prefix(&self.0) {
            Ok(inside) => {
                inside.iter().fold("~".to_owned(), |shown, part| shown + "/" + &part.to_string_lossy())
            }
            Err(_) => place.display().to_string(),
        }
    }
}
