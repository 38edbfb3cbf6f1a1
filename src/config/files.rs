//! The three files of a `.sourcecraft` folder, read together.

use std::path::Path;
use std::sync::Arc;

use super::ai::AiFile;
use super::lock::Lock;
use super::navyk::Config;
use super::{AI_LOCK, AI_YAML, NAVYK_YAML};
use crate::common::{Diagnostic, Error, RelPath, Result, Rule, SourceFile};

/// The content of one repository's `.sourcecraft` folder.
#[derive(Clone, Debug)]
pub struct Files {
    pub ai: AiFile,
    pub config: Config,
    pub lock: Result<Lock, Vec<Diagnostic>>,
}

impl Files {
    /// Reads each file that `load` has. Relative repositories start from `base`.
    pub fn read(base: &Path, load: impl Fn(&RelPath) -> Result<Option<Arc<SourceFile>>, Diagnostic>) -> Self {
        let exactly = |name: &str| load(&RelPath::parse(name).unwrap_or_default());
        let load = |name: &str| {
            let file = exactly(name)?;
            let Some(stem) = name.strip_suffix(".yaml") else { return Ok(file) };
            let Some(misnamed) = exactly(&format!("{stem}.yml"))? else { return Ok(file) };
            let message = format!("{} is not read", misnamed.path);
            let advice = if file.is_some() { "delete it, once what it says is in" } else { "rename it to" };
            Err(misnamed
                .report(&misnamed.line_at(0), Rule::InvalidValue, message)
                .help(format!("{advice} {name}")))
        };
        let ai = load(AI_YAML).map(|file| file.map(|file| AiFile::read(&file, base)).unwrap_or_default());
        let config =
            load(NAVYK_YAML).map(|file| file.map(|file| Config::read(&file, base)).unwrap_or_default());
        Self {
            ai: ai.unwrap_or_else(|found| AiFile { problems: vec![found], ..AiFile::default() }),
            config: config.unwrap_or_else(|found| Config { problems: vec![found], ..Config::default() }),
            lock: load(AI_LOCK)
                .map_err(|found| vec![found])
                .and_then(|file| file.map_or(Ok(Lock::default()), |file| Lock::read(&file, base))),
        }
    }

    /// Fails if ai.yaml or navyk.yaml cannot be read as a whole.
    pub fn verify(&self) -> Result<()> {
        verify_settings([&self.ai.problems[..], &self.config.problems].concat())
    }

    /// The lock, for a command that is going to change it.
    pub fn sound_lock(&self) -> Result<&Lock> {
        self.lock.as_ref().map_err(|problems| Error::caused_by("cannot read ai.lock", problems.clone()))
    }
}

/// Fails with any `problems`, which may have cost settings or restrictions.
pub fn verify_settings(problems: Vec<Diagnostic>) -> Result<()> {
    if problems.is_empty() {
        Ok(())
    } else {
        Err(Error::caused_by("cannot read the project's settings", problems))
    }
}
