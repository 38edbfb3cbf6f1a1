//! Gathers what the other managers say of where each skill came from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::Serialize;

use super::installed::InstalledSkill;
use crate::common::{Error, RelPath, Result, SkillName, fs, limits};
use crate::config::foreign::{ForeignSource, LockFormat, gh};
use crate::project::Project;

/// What a manager says of one skill.
pub struct Claim {
    /// The file that says it.
    pub file: String,
    /// Whether git ignores that file.
    pub is_ignored: bool,
    pub folders: Vec<String>,
    /// When it was said, at the latest, in seconds since 1970.
    pub time: Option<i64>,
    /// `None` if it came from no git repository.
    pub source: Result<Option<ForeignSource>>,
}

impl Claim {
    fn new(file: String, is_ignored: bool, source: Result<Option<ForeignSource>>) -> Self {
        Self { file, is_ignored, folders: vec![], time: None, source }
    }
}

/// Another manager's lock.
#[derive(Clone, Debug, Serialize)]
pub struct OtherLock {
    pub path: String,
    /// Why it cannot be read.
    pub problem: Option<String>,
    /// Whether navyk now has everything that it lists.
    pub can_go: bool,
    #[serde(skip)]
    pub(super) names: Vec<SkillName>,
    /// Those of the names that have come from a git repository.
    #[serde(skip)]
    pub(super) imports: Vec<SkillName>,
}

/// Each lock that may be there, as messages name it and where it is.
fn places(project: &Project) -> Result<Vec<(LockFormat, String, PathBuf)>> {
    let mut places = vec![];
    for format in LockFormat::ALL {
        if let Some(home) = &project.layout().home {
            let paths = format.users_files().iter().map(|file| home.expand(file));
            places.extend(paths.map(|path| (format, home.show(&path), path)));
        } else {
            let path = RelPath::fixed(format.file_name());
            places.push((format, path.to_string(), project.disk.root.resolve(&path)?));
        }
    }
    places.retain(|(.., path)| path.is_file());
    Ok(places)
}

/// A checkout gives a file a new time, so its last commit may know better.
fn written_at(project: &Project, lock: &Path) -> Option<i64> {
    let on_disk = lock.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs();
    let committed =
        project.disk.root.relative(lock).and_then(|path| project.disk.checkout.last_committed(&path));
    committed.into_iter().chain(on_disk.try_into().ok()).min()
}

fn damaged(what: String, why: &str) -> Error {
    Error::content(format!("{what} is damaged: {why}")).hint("correct it, or remove it to have a local skill")
}

pub fn gather(
    project: &Project,
    installed: &BTreeMap<SkillName, InstalledSkill>,
) -> Result<(BTreeMap<SkillName, Claim>, Vec<OtherLock>)> {
    let (mut claims, mut locks, mut unreadable) = (BTreeMap::new(), vec![], None);
    for (name, copy) in
        installed.iter().flat_map(|(name, skill)| skill.copies.iter().map(move |copy| (name, copy)))
    {
        let file = format!("{}/SKILL.md", copy.shown);
        let source = gh::source(&String::from_utf8_lossy(copy.skill_md()), project.root());
        let source = source.map_err(|why| damaged(format!("the `metadata` in {file}"), &why));
        if !matches!(source, Ok(None)) {
            claims.insert(name.clone(), Claim::new(file, copy.is_ignored, source));
        }
    }
    for (format, shown, path) in places(project)? {
        let file = fs::to_source(shown.clone(), fs::read(&path, limits::FILE))
            .map_err(|found| found.message.clone());
        let inside = project.disk.root.relative(&path);
        let is_ignored = inside.map_or(Ok(false), |inside| project.disk.is_ignored(&inside))?;
        let mut lock =
            OtherLock { path: shown.clone(), problem: None, can_go: false, names: vec![], imports: vec![] };
        match file.and_then(|file| format.read(&file, project.root())) {
            Ok(read) => {
                lock.can_go = !read.has_more;
                let time = written_at(project, &path);
                for entry in read.entries {
                    let source = entry.source.map_err(|why| damaged(format!("its entry in {shown}"), &why));
                    lock.names.push(entry.name.clone());
                    lock.imports.extend((!matches!(source, Ok(None))).then(|| entry.name.clone()));
                    claims.entry(entry.name).or_insert(Claim {
                        file: shown.clone(),
                        is_ignored,
                        folders: entry.folders,
                        time,
                        source,
                    });
                }
            }
            Err(why) => {
                unreadable = Some(shown);
                lock.problem = Some(why);
            }
        }
        locks.push(lock);
    }
    // Nothing tells what stood in the part that is lost, and a skill that was made a local one would lose its source.
    for (file, name) in unreadable.iter().flat_map(|file| installed.keys().map(move |name| (file, name))) {
        let error = Error::content(format!("it may be listed in {file}, which is damaged"))
            .hint("restore or correct that file; with it removed, its skills become local ones");
        claims.entry(name.clone()).or_insert(Claim::new(file.clone(), false, Err(error)));
    }
    Ok((claims, locks))
}
