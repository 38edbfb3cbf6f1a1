//! Names that another system cannot hold. A team shares its pins and its copies, whatever machine made them.

use std::collections::HashMap;

use crate::common::error::{Error, Result};
use crate::common::name::{RelPath, fold};
use crate::common::rule::Rule;

pub const DEVICE: &str = "is reserved for a device on Windows";

/// Whether Windows takes the name for a device, which it does in any case and with any extension.
pub fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end_matches(' ');
    let Some((start, rest)) = stem.split_at_checked(3) else { return false };
    let is_among = |word: &str, words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known));
    let is_port = is_among(rest, &["1", "2", "3", "4", "5", "6", "7", "8", "9", "¹", "²", "³"]);
    is_among(stem, &["con", "prn", "aux", "nul", "conin$", "conout$"])
        || (is_port && is_among(start, &["com", "lpt"]))
}

/// Why Windows cannot have a file of this name.
pub fn windows_objection(name: &str) -> Option<&'static str> {
    if name.contains(['<', '>', ':', '"', '|', '?', '*']) {
        Some("holds one of `<>:\"|?*`, which Windows does not allow")
    } else if name.ends_with(['.', ' ']) {
        Some("ends in a dot or a space, which Windows does not allow")
    } else {
        is_device(name).then_some(DEVICE)
    }
}

/// Refuses the `files` of one skill if a desktop would merge two of them, or take one for a device.
pub fn check_files<'a>(files: impl IntoIterator<Item = &'a RelPath>) -> Result<()> {
    let refuse = |message: String| Err(Error::breaking(Rule::UnsafePath, message));
    let mut seen: HashMap<String, &str> = HashMap::new();
    for file in files {
        let folders = file.rmatch_indices('/').map(|(end, _)| &file[..end]);
        for path in std::iter::once(&**file).chain(folders) {
            match seen.insert(fold(path), path) {
                // The folders above it have been seen too.
                Some(earlier) if earlier == path => break,
                Some(earlier) => {
                    return refuse(format!(
                        "`{earlier}` and `{path}` would be one name on macOS or Windows, so one needs another name"
                    ));
                }
                None if path.rsplit('/').next().is_some_and(is_device) => {
                    return refuse(format!("`{path}` {DEVICE}, so it needs another name"));
                }
                None => {}
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_objects_to_devices_and_to_some_characters() {
        for name in
            ["aux", "NUL", "con.tar.gz", "prn .txt", "Com1", "lpt².md", "CONIN$", "a:b", "a?", "a.", "a "]
        {
            assert!(windows_objection(name).is_some(), "{name}");
            assert_eq!(RelPath::parse(name).is_err(), cfg!(windows), "{name}");
        }
        for name in ["auxiliary", "com", "com10", "con-1", ".aux", "my.aux", "жж", "a b"] {
            assert_eq!(windows_objection(name), None, "{name}");
        }
    }

    #[test]
    fn files_and_folders_must_differ_in_more_than_case_and_form() {
        let check = |paths: &[&'static str]| {
            check_files(&paths.iter().map(|path| RelPath::fixed(path)).collect::<Vec<_>>())
        };
        for paths in [["a", "A"], ["d/a", "D/b"], ["d", "D/b"], ["d/é", "d/e\u{301}"], ["a", "d/aux/b"]] {
            assert!(check(&paths).is_err(), "{paths:?}");
        }
        assert!(check(&["a", "d/a", "d/e/a", "d/e/b", "e/A"]).is_ok());
    }
}
