//! Applies the corrections that diagnostics carry.

use std::collections::BTreeMap;

use crate::common::write_lock::Writer;
use crate::common::{Diagnostic, Result, Root};
use crate::config::AI_YAML;
use crate::config::file_edit::Draft;
use crate::project::Project;

/// Returns how many were applied. Only files below `root` that still read as they did are changed.
pub fn apply(project: &Project, writer: &Writer, root: &Root, found: &[Diagnostic]) -> Result<usize> {
    let mut by_file = BTreeMap::<&str, Vec<(&Diagnostic, &str)>>::new();
    for (found, fix) in found.iter().filter_map(|found| Some((found, found.fix.as_deref()?))) {
        by_file.entry(&found.location.file.path).or_default().push((found, fix));
    }
    let mut applied = 0;
    for (path, mut fixes) in by_file {
        let Some(mut draft) = Draft::open(root, path)
            .ok()
            .filter(|draft| fixes.iter().all(|(found, _)| found.location.file.text == draft.text))
        else {
            continue;
        };
        if path == AI_YAML {
            project.refuse_if_locked("ai.yaml")?;
        }
        fixes.sort_by_key(|(found, _)| std::cmp::Reverse(found.location.span.start));
        let mut untouched = draft.text.len();
        for (found, fix) in fixes {
            let span = found.location.span.clone();
            if span.end <= untouched {
                untouched = span.start;
                draft.text.replace_range(span, fix);
                applied += 1;
            }
        }
        writer.commit(&[draft.to_write()])?;
    }
    Ok(applied)
}
