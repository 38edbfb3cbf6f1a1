//! `navyk export`

use std::path::PathBuf;

use clap::Args;

use super::{GlobalArgs, output, report};
use crate::common::{Error, Result, fs, words};
use crate::ops::{self, ChangeKind, SyncMode};

#[derive(Args)]
#[command(after_help = "Examples:\n  navyk export skills --marketplace\n  navyk export skills --check")]
pub struct Export {
    /// The folder to fill, with a folder for each skill
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write nothing, and fail if the folder is out of date
    #[arg(long)]
    check: bool,
    /// Also write the manifests that Claude Code and Codex install from
    #[arg(long)]
    marketplace: bool,
    /// Overwrite edits to exported files
    #[arg(long, conflicts_with = "check")]
    force: bool,
}

impl Export {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let mode = match (self.check, self.force) {
            (true, _) => SyncMode::Check,
            (_, true) => SyncMode::Force,
            _ => SyncMode::Write,
        };
        let done = ops::export(
            &global.project()?,
            &fs::from(&global.directory, &self.folder),
            mode,
            self.marketplace,
        )?;
        if global.json {
            output::json(&done)?;
        }
        report::diagnostics(&done.diagnostics);
        done.conflicts.iter().for_each(|conflict| report::conflict(conflict, "error"));
        let mut stale: Vec<String> = vec![];
        if self.check {
            stale.extend(done.changes.iter().map(super::sync::drift));
            stale.extend(done.manifests.iter().map(|path| format!("{path} is missing")));
        } else {
            for change in &done.changes {
                let verb = if change.action == ChangeKind::Removed { "Pruned" } else { "Exported" };
                output::status(verb, &format!("{}/{}", change.folder, change.name));
            }
            done.manifests.iter().for_each(|path| output::status("Wrote", path));
        }
        let failed =
            if self.check { "the export fails its check" } else { "some skills could not be exported" };
        if let Some(error) = Error::after(failed, done.diagnostics.iter())
            .or((!done.conflicts.is_empty()).then(|| Error::content(failed)))
        {
            return Err(error.details(stale));
        } else if !stale.is_empty() {
            return Err(Error::content("the export is out of date")
                .details(stale)
                .hint("run it without `--check`, and commit the result"));
        } else if done.changes.is_empty() {
            output::status(
                "Up to date",
                &format!("{} in {}", words::count(done.skills.len(), "skill"), done.folder),
            );
        }
        Ok(())
    }
}
