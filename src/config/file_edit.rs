//! A user's file being edited. Untouched lines keep their bytes: line ends, byte-order mark and encoding.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use similar::{Algorithm, DiffTag};

use crate::common::{Error, FileWrite, RelPath, Result, RootFolder, TextFile, limits, text};
use crate::format::yaml::edit;
use crate::format::{Edit, Key, Node};

#[derive(Clone, Debug)]
pub struct FileEdit {
    pub path: RelPath,
    /// The file as it was read, if it was there.
    read: Option<Vec<u8>>,
    /// The encoding, if a byte-order mark names one.
    marked: Option<&'static Encoding>,
    /// As decoded, with its own line ends.
    original: String,
    /// With LF line ends.
    pub text: String,
}

impl FileEdit {
    /// A file that is not there starts empty.
    pub fn open(root: &RootFolder, path: &str) -> Result<Self> {
        let path = RelPath::parse(path).map_err(Error::content)?;
        let read = FileWrite::read(root, path.clone())?.before;
        let bytes = read.clone().unwrap_or_default();
        let original = text::decode(&bytes)
            .map_err(|_| Error::content(format!("{path} is not UTF-8 text")))?
            .into_owned();
        Ok(Self {
            marked: Encoding::for_bom(&bytes).map(|(encoding, _)| encoding),
            text: text::with_lf(original.clone()),
            original,
            path,
            read,
        })
    }

    pub fn source(&self) -> Arc<TextFile> {
        TextFile::new(&*self.path, self.text.clone())
    }

    pub fn exists(&self) -> bool {
        self.read.is_some()
    }

    pub fn is_utf16(&self) -> bool {
        self.marked.is_some_and(|encoding| encoding != UTF_8)
    }

    pub fn is_changed(&self) -> bool {
        self.text != text::with_lf(self.original.clone())
    }

    pub fn edit(&mut self, path: &[Key], edit: Edit) -> Result<()> {
        let refusal =
            || Error::content(format!("cannot edit {} without disturbing other parts of it", self.path));
        let edited = edit::apply(&self.text, path, &edit);
        self.text = edited
            .ok_or_else(|| refusal().hint("make the change by hand; a YAML anchor may be in the way"))?;
        if self.text.len() > limits::FILE {
            return Err(limits::file_too_large(&self.path));
        }
        Ok(())
    }

    /// Removes the value at `path` if it is there, and then up to `levels` mappings that this leaves empty.
    pub fn remove(&mut self, path: &[Key], levels: usize) -> Result<bool> {
        let has = |text: &str, path: &[Key], is_meant: fn(&Node) -> bool| {
            edit::tree(text).is_some_and(|root| edit::descend(&root, path).is_some_and(is_meant))
        };
        if !has(&self.text, path, |_| true) {
            return Ok(false);
        }
        self.edit(path, Edit::Remove)?;
        for parent in (1..path.len()).rev().take(levels).map(|length| &path[..length]) {
            if has(&self.text, parent, |node| node.entries().is_empty()) {
                self.edit(parent, Edit::Remove)?;
            }
        }
        Ok(true)
    }

    /// Removes `children`, given in order, of the collection at `path`. With `drops_empty`, an emptied one goes too.
    pub fn remove_all(&mut self, path: &[Key], children: &[Key], drops_empty: bool) -> Result<()> {
        let Some((last, others)) = children.split_first() else { return Ok(()) };
        match edit::cut_all(&self.text, path, others) {
            Some(text) => self.text = text,
            None => {
                for child in others.iter().rev() {
                    self.edit(&[path, &[*child]].concat(), Edit::Remove)?;
                }
            }
        }
        self.remove(&[path, &[*last]].concat(), usize::from(drops_empty)).map(drop)
    }

    pub fn to_write(&self) -> FileWrite {
        let after = if self.is_changed() { Some(self.bytes()) } else { self.read.clone() };
        FileWrite { path: self.path.clone(), before: self.read.clone(), after, like: None }
    }

    fn bytes(&self) -> Vec<u8> {
        let (old, new) = (split(&self.original), split(&self.text));
        let usual = old.first().map(|(_, end)| *end).filter(|end| !end.is_empty()).unwrap_or("\n");
        let bodies =
            |lines: &[(&str, &str)]| lines.iter().map(|(body, _)| (*body).to_owned()).collect::<Vec<_>>();
        let mut out = String::from(if self.marked.is_some() { "\u{feff}" } else { "" });
        for operation in similar::capture_diff_slices(Algorithm::Myers, &bodies(&old), &bodies(&new)) {
            let (tag, from, to) = operation.as_tag_tuple();
            for (offset, (body, end)) in new[to].iter().enumerate() {
                let kept = old
                    .get(from.start + offset)
                    .map(|(_, end)| *end)
                    .filter(|end| tag == DiffTag::Equal && !end.is_empty());
                out.extend([*body, if end.is_empty() { "" } else { kept.unwrap_or(usual) }]);
            }
        }
        match self.marked.filter(|encoding| *encoding != UTF_8) {
            None => out.into_bytes(),
            Some(encoding) => out
                .encode_utf16()
                .flat_map(if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes })
                .collect(),
        }
    }
}

/// Each line and its line end.
fn split(mut text: &str) -> Vec<(&str, &str)> {
    let mut lines = vec![];
    while !text.is_empty() {
        let (body, rest) = text.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
        let (end, rest) = rest.split_at(if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) });
        lines.push((body, end));
        text = rest;
    }
    lines
}
