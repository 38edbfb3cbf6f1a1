//! Files that git's attributes would alter on their way into a clone.

use super::Checkout;
use crate::common::{RelPath, Result, digest, fs, limits};

impl Checkout {
    /// Those of the files `paths` that a clone would have with other content, each with the attribute that does it.
    /// The line ends of text do not count.
    pub fn altered(&self, paths: &[RelPath]) -> Result<Vec<(RelPath, &'static str)>> {
        let Some(repository) = self.repository().filter(|_| !paths.is_empty()) else { return Ok(vec![]) };
        let questions: String = paths.iter().map(|path| format!("./{}{path}\0", repository.prefix)).collect();
        let output = repository.run(&["check-attr", "--stdin", "-z", "text", "eol", "ident"], &questions)?;
        let output = String::from_utf8_lossy(&output);
        let fields: Vec<&str> = output.split('\0').collect();
        let mut altered = vec![];
        // Each answer is the path, the attribute and its value.
        for (path, &[_, _, text, _, _, eol, _, _, ident]) in paths.iter().zip(fields.as_chunks().0) {
            let is_forced_text = text == "set" || (text == "unspecified" && ["lf", "crlf"].contains(&eol));
            if !is_forced_text && ident != "set" {
                continue;
            }
            let bytes = fs::read(&path.under(&self.root), limits::FOLDER_BYTES).unwrap_or_default();
            let has = |part: &[u8]| memchr::memmem::find(&bytes, part).is_some();
            let line_end: &[u8] = if eol == "lf" { b"\r\n" } else { b"\n" };
            if is_forced_text && digest::is_binary(&bytes) && has(line_end) {
                altered.push((path.clone(), "text"));
            } else if ident == "set" && (has(b"$Id$") || has(b"$Id:")) {
                altered.push((path.clone(), "ident"));
            }
        }
        Ok(altered)
    }
}
