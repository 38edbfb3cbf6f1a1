//! What Windows makes of names and paths.

use std::path::Path;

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
pub fn objection(name: &str) -> Option<&'static str> {
    if name.contains(['<', '>', ':', '"', '|', '?', '*']) {
        Some("holds one of `<>:\"|?*`, which Windows does not allow")
    } else if name.ends_with(['.', ' ']) {
        Some("ends in a dot or a space, which Windows does not allow")
    } else {
        is_device(name).then_some(DEVICE)
    }
}

/// Whether `path` may lead to another machine. Windows signs in there as soon as such a path is looked at.
pub fn is_share(path: &str) -> bool {
    cfg!(windows) && matches!(path.as_bytes(), [b'/' | b'\\', b'/' | b'\\' | b'?', ..])
}

/// `path` for a command or a prompt. Windows takes slashes too, while a shell there may drop backslashes.
pub fn with_slashes(path: &Path) -> String {
    let text = path.to_string_lossy();
    // A path that starts so is read only as it is.
    if cfg!(windows) && !text.starts_with(r"\\?\") { text.replace('\\', "/") } else { text.into_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::RelPath;

    #[test]
    fn windows_objects_to_devices_and_to_some_characters() {
        for name in
            ["aux", "NUL", "con.tar.gz", "prn .txt", "Com1", "lpt².md", "CONIN$", "a:b", "a?", "a.", "a "]
        {
            assert!(objection(name).is_some(), "{name}");
            assert_eq!(RelPath::parse(name).is_err(), cfg!(windows), "{name}");
        }
        for name in ["auxiliary", "com", "com10", "con-1", ".aux", "my.aux", "жж", "a b"] {
            assert_eq!(objection(name), None, "{name}");
        }
    }
}
