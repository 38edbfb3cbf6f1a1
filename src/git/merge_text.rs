//! Git's three-way merge of one text.

use git2::{MergeFileInput, MergeFileOptions};

use crate::common::{Error, Result};

/// Merges two `sides`, each with its label. The inner error has the lines of each conflict, with git's markers.
pub fn merge_text(ancestor: &str, sides: [(&str, &str); 2]) -> Result<Result<String, Vec<String>>> {
    let [(our_label, ours), (their_label, theirs)] = sides;
    let merge = || {
        let mut inputs = [MergeFileInput::new(), MergeFileInput::new(), MergeFileInput::new()];
        for (input, text) in inputs.iter_mut().zip([ancestor, ours, theirs]) {
            input.content(text.as_bytes());
        }
        let mut options = MergeFileOptions::new();
        options.our_label(our_label)?.their_label(their_label)?;
        git2::merge_file(&inputs[0], &inputs[1], &inputs[2], Some(&mut options))
    };
    let result = merge().map_err(|cause| Error::environment(format!("cannot merge: {cause}")))?;
    let text = String::from_utf8_lossy(result.content());
    if result.is_automergeable() {
        return Ok(Ok(text.into_owned()));
    }
    let (mut conflicts, mut is_inside) = (vec![], false);
    for line in text.lines() {
        is_inside |= line.strip_prefix("<<<<<<< ") == Some(our_label);
        if is_inside {
            conflicts.push(line.to_owned());
        }
        is_inside &= line.strip_prefix(">>>>>>> ") != Some(their_label);
    }
    Ok(Err(conflicts))
}
