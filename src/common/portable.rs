//! Refuses files that another system cannot hold. A team shares its pins and its copies, whatever machine made them.

use std::collections::HashMap;

use crate::common::error::{Error, Result};
use crate::common::name::{RelPath, fold};
use crate::common::rule::Rule;
use crate::common::windows::{DEVICE, is_device};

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
