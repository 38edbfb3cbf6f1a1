//! The difference between two versions of a file, for people to review.

use std::time::Duration;

use similar::TextDiff;

use crate::common::text;

/// `bytes` as text, in which what is not UTF-8 is spelled `\xNN`. `None` for a file that is mostly not text, so
/// that one stray byte cannot hide the change to a script.
fn readable(bytes: &[u8]) -> Option<String> {
    if let Ok(text) = text::decode(bytes) {
        return Some(text::with_lf(text.into_owned()));
    }
    let (mut text, mut unreadable) = (String::new(), 0);
    for chunk in bytes.utf8_chunks() {
        text += &chunk.valid().replace('\0', "\\x00");
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
        unreadable += chunk.invalid().len()
            + chunk.valid().matches(|c: char| c.is_control() && !c.is_whitespace()).count();
    }
    let is_binary = bytes.contains(&0) && unreadable > bytes.len() / 10;
    (!is_binary).then(|| text::with_lf(text))
}

/// Unified hunks without a file header. `None` if either version is binary.
pub fn unified(old: &[u8], new: &[u8]) -> Option<String> {
    let (old, new) = (readable(old)?, readable(new)?);
    // Past the timeout the diff is still right, only longer than it could be.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new);
    Some(diff.unified_diff().to_string())
}
