//! Turns the corrections that diagnostics carry into edits.

use std::collections::BTreeMap;

use crate::common::{Diagnostic, RootFolder, Span};
use crate::config::FileEdit;

/// An edit for each file below `root` that still reads as it did, with the number of corrections in it.
pub fn edits(root: &RootFolder, found: &[Diagnostic]) -> Vec<(FileEdit, usize)> {
    let mut by_file = BTreeMap::<&str, Vec<&Diagnostic>>::new();
    for found in found.iter().filter(|found| found.fix.is_some()) {
        by_file.entry(found.location.file()).or_default().push(found);
    }
    let mut edits = vec![];
    for (path, mut fixable) in by_file {
        let Ok(mut file_edit) = FileEdit::open(root, path) else { continue };
        if fixable.iter().any(|found| found.location.file.text != file_edit.text) {
            continue;
        }
        // Going from the end keeps the earlier spans true. Of two that overlap, one waits for the next pass.
        fixable.sort_by_key(|found| std::cmp::Reverse(found.location.span.start));
        let (mut untouched, mut count) = (file_edit.text.len(), 0);
        for found in fixable {
            let Span { start, end } = found.location.span;
            if let Some(fix) = &found.fix
                && end <= untouched
            {
                file_edit.text.replace_range(start..end, fix);
                (untouched, count) = (start, count + 1);
            }
        }
        edits.push((file_edit, count));
    }
    edits
}
