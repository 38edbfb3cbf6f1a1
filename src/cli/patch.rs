//! `navyk patch`

use clap::Args;

use super::sync::{ForceArg, aftermath};
use super::{GlobalArgs, changes, complete, output, report};
use crate::common::{RelPath, Result};
use crate::ops::{self, CompletionKind, PatchAction};

#[derive(Args)]
#[command(after_help = "Examples:\n  navyk patch release-notes\n  navyk patch release-notes --edit")]
pub struct Patch {
    /// An imported or inherited skill
    #[arg(add = complete::names(CompletionKind::Import))]
    name: String,
    /// Open its unrendered source in $EDITOR
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "SKILL.md", value_parser = RelPath::parse)]
    edit: Option<RelPath>,
    /// Forget the patch
    #[arg(long, conflicts_with = "edit")]
    drop: bool,
    #[command(flatten)]
    force: ForceArg,
}

impl Patch {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let action = match self.edit {
            Some(file) => PatchAction::Edit(file),
            None if self.drop => PatchAction::Drop,
            None => PatchAction::Keep,
        };
        let patched = ops::patch(&global.project()?, &self.name, &action, self.force.mode())?;
        if global.json {
            output::json(&patched)?;
        } else {
            output::print(&changes::files(&patched.name, &patched.files, console::colors_enabled()))?;
            output::print(&report::diff(
                patched.dropped.as_deref().unwrap_or_default(),
                console::colors_enabled(),
            ))?;
        }
        match (&patched.patch, patched.changed) {
            (Some(path), true) => output::status("Saved", path),
            (None, true) => output::status("Dropped", &format!("the patch of {}", patched.name)),
            (_, false) => output::note(&format!("`{}` has no new edit to keep", patched.name)),
        }
        aftermath(&patched.sync);
        Ok(())
    }
}
