//! The settings in a `.sourcecraft` folder, read together.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::ProjectLayout;
use super::ai::AiFile;
use super::lock::Lock;
use super::navyk::NavykFile;
use crate::common::{Diagnostic, Error, RelPath, Result, Rule, SkillName, TextFile, fs};

/// A file's text, if it is there.
type Loaded = Result<Option<Arc<TextFile>>, Diagnostic>;

/// The content of one repository's `.sourcecraft` folder.
#[derive(Clone, Debug)]
pub struct SettingsFiles {
    pub ai: AiFile,
    pub navyk: NavykFile,
    pub lock: Result<Lock, Vec<Diagnostic>>,
    pub patches: BTreeMap<SkillName, Result<Arc<TextFile>, Diagnostic>>,
}

impl SettingsFiles {
    /// Reads each file that `load` has, with the patches that lie in `folder`, its real place. Relative repositories start from `root`.
    pub fn read(
        layout: &ProjectLayout,
        root: &Path,
        folder: &Path,
        load: impl Fn(&RelPath) -> Loaded,
    ) -> Self {
        let ai = match load_yaml(&layout.ai, &load) {
            Ok(Some(file)) => AiFile::read(&file, root),
            other => AiFile { problems: Vec::from_iter(other.err()), ..AiFile::default() },
        };
        let config = match load_yaml(&layout.navyk, &load) {
            Ok(Some(file)) => NavykFile::read(&file, root),
            other => NavykFile { problems: Vec::from_iter(other.err()), ..NavykFile::default() },
        };
        let lock = match load(&layout.lock) {
            Ok(Some(file)) => Lock::read(&file, root),
            Ok(None) => Ok(Lock::default()),
            Err(found) => Err(vec![found]),
        };
        let mut patches = BTreeMap::new();
        for entry in fs::entries(&folder.join(layout.patches.file_name())).into_iter().flatten() {
            let file = entry.file_name();
            let Some(Ok(name)) =
                file.to_str().and_then(|file| file.strip_suffix(".patch")).map(SkillName::new)
            else {
                continue;
            };
            patches.extend(
                load(&layout.patches.unchecked_child(&file.to_string_lossy()))
                    .transpose()
                    .map(|patch| (name, patch)),
            );
        }
        Self { ai, navyk: config, lock, patches }
    }

    /// Everything that is wrong with the files, without looking at any skill.
    pub fn problems(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_entries = self.ai.entries.iter().flat_map(|entry| &entry.problems);
        let of_lock = self.lock.as_ref().err().into_iter().flatten();
        self.ai.problems.iter().chain(of_entries).chain(&self.navyk.problems).chain(of_lock)
    }

    /// Fails if ai.yaml or navyk.yaml cannot be read as a whole.
    pub fn verify(&self) -> Result<()> {
        verify_settings([&self.ai.problems[..], &self.navyk.problems].concat())
    }

    /// The lock, for a command that is going to change it.
    pub fn sound_lock(&self) -> Result<&Lock> {
        self.lock.as_ref().map_err(|problems| Error::caused_by("cannot read ai.lock", problems.clone()))
    }
}

/// A file of the same name that ends in `.yml` is an error, since its settings would be lost.
fn load_yaml(path: &RelPath, load: impl Fn(&RelPath) -> Loaded) -> Loaded {
    let file = load(path)?;
    let misnamed = path.parent().unchecked_child(&path.file_name().replace(".yaml", ".yml"));
    let Some(misnamed) = load(&misnamed)? else { return Ok(file) };
    let advice = if file.is_some() { "delete it, once what it says is in" } else { "rename it to" };
    let found =
        misnamed.report(&misnamed.line_at(0), Rule::InvalidValue, format!("{} is not read", misnamed.path));
    Err(found.help(format!("{advice} {path}")))
}

/// Fails with any `problems`, which may have cost settings or restrictions.
pub fn verify_settings(problems: Vec<Diagnostic>) -> Result<()> {
    if problems.is_empty() {
        Ok(())
    } else {
        Err(Error::caused_by("cannot read the project's settings", problems))
    }
}
