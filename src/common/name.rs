//! Names and paths that are safe to join onto a folder.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::common::error::Error;
use crate::common::windows;

/// The form in which two names that a file system may take for one are equal.
pub fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.to_lowercase().nfkc().collect() }
}

/// Refuses what would not be one plain child of a folder.
fn check_part(part: &str) -> Result<(), String> {
    // Windows drops trailing dots and spaces, and macOS ignores these joiners and marks.
    let ignored = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let trimmed = part.trim_end_matches(['.', ' ']);
    let spells = |word: &str| {
        trimmed.len() >= word.len()
            && trimmed.chars().filter(|c| !ignored(c)).map(|c| c.to_ascii_lowercase()).eq(word.chars())
    };
    let problem = if trimmed.is_empty() {
        "is no file name"
    } else if part.contains(|c: char| c.is_control() || c == '/' || c == '\\') {
        "holds a path separator or a control character"
    } else if spells(".git") || spells("git~1") {
        "is git's own folder"
    } else if part.len() > 255 {
        "is longer than 255 bytes"
    } else if cfg!(windows)
        && let Some(objection) = windows::objection(part)
    {
        objection
    } else {
        return Ok(());
    };
    Err(format!("`{}` {problem}", part.chars().take(80).collect::<String>()))
}

/// A skill's name: one path component, in Unicode's composed form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SkillName(String);

impl SkillName {
    /// Checks that `name` can be a folder's name.
    pub fn new(name: &str) -> Result<Self, String> {
        // Composing can make a name longer.
        let name = if name.is_ascii() { name.to_owned() } else { name.nfc().collect() };
        check_part(&name).map(|()| Self(name))
    }
}

/// What the Agent Skills specification, or Windows, has against `name`.
pub fn spec_violation(name: &str) -> Option<&'static str> {
    let name: String = if name.is_ascii() { name.to_owned() } else { name.nfkc().collect() };
    if name.chars().count() > 64 {
        Some("is longer than 64 characters")
    } else if name != name.to_lowercase() {
        Some("has capital letters")
    } else if !name.chars().all(|c| c.is_alphanumeric() || c == '-') {
        Some("has characters other than letters, digits and hyphens")
    } else if name.split('-').any(str::is_empty) {
        Some("has a leading, trailing or doubled hyphen")
    } else {
        windows::is_device(&name).then_some(windows::DEVICE)
    }
}

/// A name that the user has chosen, which has to suit every agent.
pub fn for_new_skill(name: &str) -> crate::common::error::Result<SkillName> {
    let checked = match spec_violation(name) {
        _ if name.is_empty() => Err("the name is empty".to_owned()),
        Some(violation) => Err(format!("the name `{name}` {violation}")),
        None => SkillName::new(name),
    };
    checked.map_err(|why| {
        Error::usage(why).hint("use lowercase letters, digits and hyphens, as in `release-notes`")
    })
}

/// A path that stays below the folder it is joined to, with `/` between its parts. Empty for that folder.
/// Clones share the text, since a sync has each file's path in several lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RelPath(Arc<str>);

impl RelPath {
    /// Reads a path as people type it: with `./`, a trailing slash or backslashes.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::default().follow(text)
    }

    /// A path that is written in navyk's own code.
    pub(crate) fn fixed(path: &'static str) -> Self {
        Self(path.into())
    }

    /// The path that `text` leads to from this folder.
    pub(crate) fn follow(&self, text: &str) -> Result<Self, String> {
        let has_drive =
            matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        if text.starts_with(['/', '\\']) || has_drive {
            return Err(format!("`{text}` is an absolute path"));
        }
        let mut parts: Vec<&str> = self.parts().collect();
        for part in text.split(['/', '\\']) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop().ok_or_else(|| format!("`{text}` leads out of the repository"))?),
                _ => parts.push(check_part(part).map(|()| part)?),
            }
        }
        Ok(Self(parts.join("/").into()))
    }

    /// The path of the entry `name` in this folder.
    pub(crate) fn child(&self, name: &str) -> Result<Self, String> {
        check_part(name).map(|()| self.unchecked_child(name))
    }

    /// The same for a name that is written in navyk's own code.
    pub(crate) fn join(&self, name: &'static str) -> Self {
        self.unchecked_child(name)
    }

    /// The same for a name that a listing of this folder gave, which need not be portable.
    pub(crate) fn unchecked_child(&self, name: &str) -> Self {
        Self(if self.is_root() { name.into() } else { [&self.0, "/", name].concat().into() })
    }

    pub(crate) fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn parts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|part| !part.is_empty())
    }

    /// The last part; empty for the root.
    pub(crate) fn file_name(&self) -> &str {
        self.parts().next_back().unwrap_or_default()
    }

    pub(crate) fn parent(&self) -> Self {
        Self(self.0.rsplit_once('/').map_or("", |(parent, _)| parent).into())
    }

    /// This path and each folder above it, apart from the root.
    pub(crate) fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), |path| Some(path.parent()))
            .take_while(|path| !path.is_root())
    }

    /// Whether this is `folder` or lies below it.
    pub(crate) fn lies_in(&self, folder: &Self) -> bool {
        folder.is_root()
            || self.0.strip_prefix(&*folder.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// The way from `folder` to this path, if that lies in it.
    pub(crate) fn below(&self, folder: &Self) -> Option<Self> {
        self.lies_in(folder).then(|| Self(self.0[folder.0.len()..].trim_start_matches('/').into()))
    }

    pub(crate) fn under(&self, folder: &Path) -> PathBuf {
        let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + self.0.len());
        path.push(folder);
        path.extend(self.parts());
        path
    }
}

impl TryFrom<String> for SkillName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::new(&name)
    }
}

/// Stored paths are already in their one form, so nothing is tidied.
impl TryFrom<String> for RelPath {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        path.split('/').try_for_each(check_part)?;
        Ok(Self(path.into()))
    }
}

impl std::ops::Deref for SkillName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::ops::Deref for RelPath {
    type Target = str;

    fn deref(&self) -> &str {
        if self.is_root() { "." } else { &self.0 }
    }
}

impl fmt::Display for SkillName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self)
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_paths_are_tidied() {
        assert_eq!(&*RelPath::parse("./a\\b/../c/").unwrap(), "a/c");
        assert_eq!(&*RelPath::parse(".").unwrap(), ".");
    }

    #[test]
    fn nothing_reaches_outside() {
        for path in ["../a", "a/../../b", "/etc", "C:\\x", "a/.git/config", ".GIT./x", ".g\u{200c}it", "a\nb"]
        {
            assert!(RelPath::parse(path).is_err(), "{path}");
        }
        for name in ["", "..", "a/b", ".git"] {
            assert!(SkillName::new(name).is_err(), "{name}");
        }
        assert!(RelPath::try_from("a/../b".to_owned()).is_err());
    }
}
