//! What a model may read: the project and its skills' folders, less `.git`, ignored files and likely secrets.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::common::{RelPath, Result, RootFolder, limits, text, windows, words};
use crate::format::SKILL_MD;
use crate::git::Checkout;

struct SkillFolder {
    root: RootFolder,
    /// Any repository that it lies in, which need not be the project's.
    checkout: Checkout,
}

pub struct ReadableFiles {
    project: RootFolder,
    checkout: Checkout,
    /// The real folders of the skills in use.
    skills: Vec<SkillFolder>,
    /// The real place of navyk's cache, whose skills hold nothing of the user's.
    cache: Option<PathBuf>,
    read_limit: usize,
    time_limit: Duration,
}

impl ReadableFiles {
    pub fn new(
        project: RootFolder,
        cache: Option<&Path>,
        read_limit: usize,
        time_limit: Duration,
    ) -> Result<Self> {
        let checkout = Checkout::new(project.path());
        // No file can be read unless git says whether it is ignored.
        checkout.tracked()?;
        let cache = cache.and_then(|cache| dunce::canonicalize(cache).ok());
        Ok(Self { project, checkout, skills: vec![], cache, read_limit, time_limit })
    }

    pub fn open_up(&mut self, folders: &[PathBuf]) {
        let roots = folders.iter().filter_map(|folder| RootFolder::new(folder).ok());
        self.skills.extend(roots.map(|root| SkillFolder { checkout: Checkout::new(root.path()), root }));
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
                Some(path) if self.checkout.top().is_some() => in_project.push(path),
                _ if self.is_open_without_rules(&place)? => visible.push(place),
                _ => {}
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

    /// Where the project's ignore rules do not reach, a name that starts with a dot is private, and so is what
    /// another repository ignores. The way to a skill in use does not count.
    fn is_open_without_rules(&self, place: &Path) -> Result<bool> {
        let is_plain = |path: &RelPath| path.parts().all(|part| !part.starts_with('.'));
        let in_skills = self.skills.iter().filter_map(|skill| Some((skill, skill.root.relative(place)?)));
        if let Some((SkillFolder { root, checkout }, path)) = in_skills.min_by_key(|(_, path)| path.len()) {
            let is_cached = self.cache.as_ref().is_some_and(|cache| root.path().starts_with(cache));
            return Ok(is_cached
                || (is_plain(&path)
                    && (!checkout.ignores(&path)? || checkout.ignores(&RelPath::fixed(SKILL_MD))?)));
        }
        let Some(path) = self.project.relative(place).filter(is_plain) else { return Ok(false) };
        let Some((folder, nested)) = self.checkout.nested_at(&path.parent()) else { return Ok(true) };
        Ok(!nested.ignores(&RelPath::parse(&path[folder.len() + 1..]).unwrap_or_default())?)
    }

    /// The user has pointed at a skill that git ignores as a whole. Its dot files, such as `.env`, stay hidden.
    fn is_in_ignored_skill(&self, place: &Path) -> Result<bool> {
        for SkillFolder { root: skill, .. } in &self.skills {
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
        let in_skill = |SkillFolder { root: skill, .. }: &SkillFolder| {
            let is_in_a_skill =
                |real: &PathBuf| self.skills.iter().any(|skill| real.starts_with(skill.root.path()));
            dunce::canonicalize(skill.path().join(path)).ok().filter(is_in_a_skill)
        };
        let in_project = dunce::canonicalize(self.project.path().join(path)).ok();
        for real in in_project.into_iter().chain(self.skills.iter().rev().filter_map(in_skill)) {
            if let Some(real) = self.visible(vec![real]).map_err(|error| error.to_string())?.pop() {
                return Ok(real);
            }
        }
        Err(format!(
            "`{path}` does not exist, is ignored or hidden, or lies outside the repository and its skills"
        ))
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
