//! Reads and writes patches as `git diff` prints them and `git apply` takes them.

use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchSet};

use super::{FileChanges, PatchedFile, read, spelled};
use crate::cache::Snapshot;
use crate::common::{Error, RelPath, Result, conflict_markers, text};

/// Git passes over what stands before the first file.
const PREAMBLE: &str = "# Written by `navyk patch`. Paths start from the skill's folder.\n";

impl FileChanges {
    /// What `patch` makes of `upstream`. A hunk may have moved, and must otherwise fit exactly.
    pub fn parse(patch: &str, upstream: &Snapshot) -> Result<Self> {
        if conflict_markers::first(patch).is_some() {
            return Err(Error::content("it has a merge conflict"));
        }
        let format =
            if patch.contains("diff --git ") { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
        let mut changes = Self::default();
        for file in PatchSet::parse(patch, format) {
            changes
                .take(&file.map_err(|cause| Error::content(format!("it is damaged: {cause}")))?, upstream)?;
        }
        if changes.0.is_empty() {
            Err(Error::content("it is damaged: it changes no file"))
        } else {
            Ok(changes)
        }
    }

    fn take(&mut self, file: &FilePatch<str>, upstream: &Snapshot) -> Result<()> {
        let (from, to) = paths(file.operation())?;
        let name = to.as_ref().or(from.as_ref()).cloned().unwrap_or_default();
        let old = match &from {
            Some(path) => self
                .file(upstream, path)?
                .ok_or_else(|| Error::content(format!("the skill has no {path}")))?,
            None => PatchedFile { text: String::new(), executable: false },
        };
        if from != to && to.is_some() && self.0.get(&name).map_or(upstream.has(&name), Option::is_some) {
            return Err(Error::content(format!("the skill has {name} already")));
        }
        let hunks = file
            .patch()
            .as_text()
            .ok_or_else(|| Error::content(format!("its change to {name} is not text")))?;
        let executable = match file.new_mode() {
            None => old.executable,
            Some(FileMode::Regular) => false,
            Some(FileMode::Executable) => true,
            Some(_) => return Err(Error::content(format!("it would make {name} a link"))),
        };
        if hunks.hunks().is_empty() && from == to && executable == old.executable {
            return Err(Error::content(format!("it is damaged: it names {name} and has no change for it")));
        }
        let text = diffy::apply(&old.text, hunks).ok().filter(|text| to.is_some() || text.is_empty());
        let text = text.ok_or_else(|| Error::content(format!("it does not fit {name} as that is now")))?;
        if !file.operation().is_copy() {
            self.0.extend(from.map(|path| (path, None)));
        }
        self.0.extend(to.map(|path| (path, Some(PatchedFile { text, executable }))));
        Ok(())
    }

    /// The patch that makes these changes to `upstream`, unless they change nothing.
    pub fn to_patch(&self, upstream: &Snapshot) -> Result<Option<String>> {
        let (mut patch, mut real) = (String::new(), Self::default());
        for (path, new) in &self.0 {
            let old = read(upstream, path)?;
            if old != *new {
                let bytes =
                    upstream.file(path).and_then(|entry| upstream.checked(&entry)).unwrap_or_default();
                let new_text = new.as_ref().map(|new| spelled(upstream, path, &new.text)).unwrap_or_default();
                let modes = [&old, new]
                    .map(|file| file.as_ref().map(|file| if file.executable { 100755 } else { 100644 }));
                patch += &one_file(path, modes, &String::from_utf8_lossy(&bytes), &new_text);
                real.0.insert(path.clone(), new.clone());
            }
        }
        if patch.is_empty() {
            return Ok(None);
        } else if Self::parse(&text::with_lf(patch.clone()), upstream).ok() != Some(real) {
            return Err(Error::content("a patch cannot hold these changes exactly")
                .hint("look for a stray carriage return, or an odd character in a file's name"));
        }
        Ok(Some(format!("{PREAMBLE}{patch}")))
    }
}

/// The file that `operation` reads and the one that it writes.
fn paths(operation: &FileOperation<str>) -> Result<(Option<RelPath>, Option<RelPath>)> {
    let inside = |path: &str| {
        let outside = |_| Error::content(format!("`{path}` is not a file of the skill"));
        RelPath::try_from(path.to_owned()).map(Some).map_err(outside)
    };
    // These paths start with `a/` or `b/`.
    let prefixed = |path: &str| {
        inside(
            path.split_once('/')
                .filter(|(side, _)| !["", ".."].contains(side))
                .map_or(path, |(_, rest)| rest),
        )
    };
    Ok(match operation {
        FileOperation::Create(path) => (None, prefixed(path)?),
        FileOperation::Delete(path) => (prefixed(path)?, None),
        FileOperation::Modify { original, modified } => (prefixed(original)?, prefixed(modified)?),
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => (inside(from)?, inside(to)?),
    })
}

fn one_file(path: &RelPath, modes: [Option<u32>; 2], old: &str, new: &str) -> String {
    let mut out = format!("diff --git a/{path} b/{path}\n");
    out += &match modes {
        [None, Some(mode)] => format!("new file mode {mode}\n"),
        [Some(mode), None] => format!("deleted file mode {mode}\n"),
        [Some(old), Some(new)] if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    if old != new {
        // A tab tells git where a name with spaces ends.
        let end = if path.contains(' ') { "\t" } else { "" };
        let [from, to] = [("a", modes[0]), ("b", modes[1])]
            .map(|(side, mode)| mode.map_or("/dev/null".to_owned(), |_| format!("{side}/{path}{end}")));
        let hunks = diffy::create_patch(old, new).to_string();
        out += &format!("--- {from}\n+++ {to}\n{}", hunks.splitn(3, '\n').nth(2).unwrap_or_default());
    }
    out
}
