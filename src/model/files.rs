//! What a model may read: the project and its skills' folders, less `.git` and ignored files.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ignore::{DirEntry, WalkBuilder};

use crate::{limits, text, words};

pub struct Files {
    project: PathBuf,
    /// The real folders of the skills in use.
    skills: Vec<PathBuf>,
    read_limit: usize,
    time_limit: Duration,
}

impl Files {
    pub fn new(project: &Path, read_limit: usize, time_limit: Duration) -> Self {
        Self { project: project.to_path_buf(), skills: vec![], read_limit, time_limit }
    }

    pub fn open_up(&mut self, folders: &[PathBuf]) {
        self.skills.extend(folders.iter().filter_map(|folder| dunce::canonicalize(folder).ok()));
    }

    pub fn capped(&self, mut text: String) -> String {
        if text.len() > self.read_limit {
            text.truncate((0..=self.read_limit).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0));
            let _ = write!(text, "\n[cut at the limit of {} bytes]", self.read_limit);
        }
        text
    }

    /// What is visible at `path` and up to `depth` levels below it. The walk starts at the top, so the
    /// same ignore rules decide whether `path` itself is visible.
    fn walk(
        &self,
        path: &str,
        depth: Option<usize>,
    ) -> Result<impl Iterator<Item = DirEntry> + use<>, String> {
        let hidden =
            || format!("`{path}` does not exist, is ignored, or lies outside the repository and its skills");
        let real = dunce::canonicalize(self.project.join(path)).map_err(|_| hidden())?;
        let top =
            self.skills.iter().chain([&self.project]).find(|top| real.starts_with(top)).ok_or_else(hidden)?;
        let (target, below) = (real.clone(), real.iter().count() - top.iter().count());
        let mut builder = WalkBuilder::new(top);
        let in_repository = self.project.ancestors().any(|folder| folder.join(".git").exists());
        builder
            .standard_filters(top.starts_with(&self.project))
            .hidden(false)
            .require_git(in_repository)
            .sort_by_file_name(Ord::cmp);
        builder.max_depth(depth.map(|depth| below + depth));
        builder.filter_entry(move |entry| {
            !entry.file_name().eq_ignore_ascii_case(".git")
                && (target.starts_with(entry.path()) || entry.path().starts_with(&target))
        });
        let mut entries = builder.build().flatten().skip_while(move |entry| entry.path() != real).peekable();
        entries.peek().ok_or_else(hidden)?;
        Ok(entries)
    }

    fn shown<'e>(&self, entry: &'e DirEntry) -> std::path::Display<'e> {
        entry.path().strip_prefix(&self.project).unwrap_or(entry.path()).display()
    }

    pub fn read(&self, path: &str, offset: u64) -> Result<String, String> {
        let entry =
            self.walk(path, Some(0))?.find(is_file).ok_or_else(|| format!("`{path}` is not a file"))?;
        let mut bytes = vec![];
        let read = File::open(entry.path()).and_then(|mut file| {
            file.seek(SeekFrom::Start(offset))?;
            file.take((self.read_limit as u64).saturating_add(1)).read_to_end(&mut bytes)
        });
        let is_cut = read.map_err(|cause| format!("cannot read `{path}`: {cause}"))? > self.read_limit;
        bytes.truncate(self.read_limit);
        // A cut may fall inside a character, so decoding has to be lenient.
        let mut text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        if text.contains('\0') {
            return Err(format!("`{path}` is not text"));
        } else if is_cut {
            let _ = write!(
                text,
                "\n[cut at the limit of {} bytes; continue with offset {}]",
                self.read_limit,
                offset.saturating_add(bytes.len() as u64)
            );
        }
        Ok(text)
    }

    /// Collects what `describe` writes for each entry, within the limits.
    fn gather(
        &self,
        entries: impl Iterator<Item = DirEntry>,
        mut describe: impl FnMut(&DirEntry, &mut String),
    ) -> String {
        let (start, mut out) = (Instant::now(), String::new());
        for entry in entries {
            if out.len() > self.read_limit {
                break;
            } else if start.elapsed() >= self.time_limit {
                return format!(
                    "{out}[stopped at the limit of {} s; narrow the path]",
                    self.time_limit.as_secs()
                );
            }
            describe(&entry, &mut out);
        }
        if out.is_empty() { "[nothing]".to_owned() } else { self.capped(out) }
    }

    pub fn list(&self, path: &str) -> Result<String, String> {
        let is_folder = |entry: &DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
        let entries =
            self.walk(path, Some(1))?.enumerate().filter(|(at, entry)| *at > 0 || !is_folder(entry));
        Ok(self.gather(entries.map(|(_, entry)| entry), |entry, out| {
            *out += &format!("{}{}\n", self.shown(entry), if is_folder(entry) { "/" } else { "" })
        }))
    }

    pub fn search(&self, pattern: &str, path: &str) -> Result<String, String> {
        let regex = regex::RegexBuilder::new(pattern)
            .size_limit(limits::PATTERN)
            .build()
            .map_err(|cause| cause.to_string())?;
        Ok(self.gather(self.walk(path, None)?.filter(is_file), |entry, out| {
            let bytes = crate::fs::read(entry.path(), limits::FILE).unwrap_or_default();
            for (at, line) in text::decode(&bytes)
                .unwrap_or_default()
                .lines()
                .enumerate()
                .filter(|(_, line)| regex.is_match(line))
            {
                let _ = writeln!(out, "{}:{}: {}", self.shown(entry), at + 1, words::brief(line, 300));
            }
        }))
    }
}

/// Links are not followed, and devices and pipes are not opened.
fn is_file(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_file())
}
