//! The difference between two versions of a file, for people to review.

use std::time::Duration;

use similar::TextDiff;

use crate::text;

/// Unified hunks without a file header. `None` unless both versions are text.
pub fn unified(old: &[u8], new: &[u8]) -> Option<String> {
    let [old, new] =
        [old, new].map(|bytes| text::decode(bytes).ok().map(|text| text::with_lf(text.into_owned())));
    let (old, new) = (old?, new?);
    // Past the timeout the diff is still right, only longer than it could be.
    Some(
        TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(&old, &new)
            .unified_diff()
            .to_string(),
    )
}
