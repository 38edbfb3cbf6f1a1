//! What a model may read: the project and its skills' folders, less `.git` and ignored files.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::common::{Result, RootFolder, limits, text, windows, words};
use crate::format::SKILL_MD;
use crate::git::Checkout;

pub struct ReadableFiles {
    project: RootFolder,
    checkout: Checkout,
    /// The real folders of the skills in use.
    skills: Vec<RootFolder>,
    read_limit: usize,
    time_limit: Duration,
}

impl ReadableFiles {
    pub fn new(project: RootFolder, read_limit: usize, time_limit: Duration) -> Result<Self> {
        let checkout = Checkout::new(project.path());
        // No file can be read unless git says whether it is ignored.
        checkout.tracked()?;
        Ok(Self { project, checkout, skills: vec![], read_limit, time_limit })
    }

    pub fn open_up(&mut self, folders: &[PathBuf]) {
        self.skills.extend(folders.iter().filter_map(|folder| RootFolder::new(folder).ok()));
    }

    pub fn capped(&self, mut text: String) -> String {
        if text.len() > self.read_limit {
            text.truncate((0..=self.read_limit).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0));
            let _ = write!(text, "\n[cut at the limit of {} bytes]", self.read_limit);
        }
        text
    }

    /// Those of the real `places` that the model may see.
    fn visible(&self, places: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let (mut visible, mut in_project) = (vec![], vec![]);
        for place in places {
            match self.project.relative(&place) {
                Some(path) => in_project.push(path),
                None if self.skills.iter().any(|skill| skill.relative(&place).is_some()) => {
                    visible.push(place)
                }
                None => {}
            }
        }
        for (path, rule) in in_project.iter().zip(self.checkout.ignore_rules(&in_project)?) {
            let place = path.under(self.project.path());
            if rule.is_none() || self.is_in_ignored_skill(&place)? {
                visible.push(place);
            }
        }
        visible.sort();
        Ok(visible)
    }

    /// The user has pointed at a skill that git ignores as a whole. Its dot files, such as `.env`, stay hidden.
    fn is_in_ignored_skill(&self, place: &Path) -> Result<bool> {
        for skill in &self.skills {
            if let Some(inside) = skill.relative(place)
                && inside.parts().all(|part| !part.starts_with('.'))
                && let Some(folder) = self.project.relative(skill.path()).filter(|folder| !folder.is_root())
                && self.checkout.ignores(&folder.join(SKILL_MD))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The real place of `path`, which starts from the project's root, else from the folder of a skill in use.
    fn locate(&self, path: &str) -> Result<PathBuf, String> {
        if windows::is_share(path) {
            return Err(format!("`{path}` may lie on another machine; start from the repository's root"));
        }
        let in_skill = |skill: &RootFolder| {
            let is_in_a_skill =
                |real: &PathBuf| self.skills.iter().any(|skill| real.starts_with(skill.path()));
            dunce::canonicalize(skill.path().join(path)).ok().filter(is_in_a_skill)
        };
        let in_project = dunce::canonicalize(self.project.path().join(path)).ok();
        for real in in_project.into_iter().chain(self.skills.iter().rev().filter_map(in_skill)) {
            if let Some(real) = self.visible(vec![real]).map_err(|error| error.to_string())?.pop() {
                return Ok(real);
            }
        }
        Err(format!("`{path}` does not exist, is ignored, or lies outside the repository and its skills"))
    }

    fn children(&self, folder: &Path) -> Result<Vec<PathBuf>, String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        self.visible(entries.map(|entry| entry.path()).collect()).map_err(|error| error.to_string())
    }

    fn shown(&self, place: &Path) -> String {
        windows::with_slashes(place.strip_prefix(self.project.path()).unwrap_or(place))
    }

    pub fn read(&self, path: &str, offset: u64) -> Result<String, String> {
        let place = self.locate(path)?;
        if !is_file(&place) {
            return Err(format!("`{path}` is not a file"));
        }
        let mut bytes = vec![];
        let read = File::open(&place).and_then(|mut file| {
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
            let next = offset.saturating_add(bytes.len() as u64);
            text +=
                &format!("\n[cut at the limit of {} bytes; continue with offset {next}]", self.read_limit);
        }
        Ok(text)
    }

    /// Collects what `describe` writes for each of `places`, within the limits. It may name further places.
    fn gather(
        &self,
        mut places: Vec<PathBuf>,
        describe: impl Fn(&Path, &mut String) -> Result<Vec<PathBuf>, String>,
    ) -> Result<String, String> {
        let (start, mut out) = (Instant::now(), String::new());
        places.reverse();
        while out.len() <= self.read_limit
            && let Some(place) = places.pop()
        {
            if start.elapsed() >= self.time_limit {
                return Ok(format!(
                    "{out}[stopped at the limit of {} s; narrow the path]",
                    self.time_limit.as_secs()
                ));
            }
            places.extend(describe(&place, &mut out)?.into_iter().rev());
        }
        Ok(if out.is_empty() { "[nothing]".to_owned() } else { self.capped(out) })
    }

    pub fn list(&self, path: &str) -> Result<String, String> {
        let place = self.locate(path)?;
        let entries = if is_folder(&place) { self.children(&place)? } else { vec![place] };
        self.gather(entries, |entry, out| {
            let _ = writeln!(out, "{}{}", self.shown(entry), if is_folder(entry) { "/" } else { "" });
            Ok(vec![])
        })
    }

    pub fn search(&self, pattern: &str, path: &str) -> Result<String, String> {
        let regex = regex::RegexBuilder::new(pattern)
            .size_limit(limits::PATTERN)
            .build()
            .map_err(|cause| cause.to_string())?;
        self.gather(vec![self.locate(path)?], |place, out| {
            if !is_file(place) {
                return if is_folder(place) { self.children(place) } else { Ok(vec![]) };
            }
            let bytes = crate::common::fs::read(place, limits::FILE).unwrap_or_default();
            for (at, line) in text::decode(&bytes).unwrap_or_default().lines().enumerate() {
                if regex.is_match(line) {
                    let _ = writeln!(out, "{}:{}: {}", self.shown(place), at + 1, words::brief(line, 300));
                }
            }
            Ok(vec![])
        })
    }
}

/// Links are not followed, and devices and pipes are not opened.
fn is_file(place: &Path) -> bool {
    place.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

fn is_folder(place: &Path) -> bool {
    place.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}
