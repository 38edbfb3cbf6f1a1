//! `navyk init` and `navyk new`

use clap::Args;

use super::{Global, output};
use crate::{RelPath, Result, ops};

#[derive(Args)]
#[command(after_help = "Example:\n  navyk init")]
pub struct Init {}

#[derive(Args)]
#[command(after_help = "Example:\n  navyk new release-notes")]
pub struct New {
    /// Lowercase letters, digits and hyphens
    name: String,
    /// Include an example of the phrases that call for the skill
    #[arg(long)]
    triggers: bool,
}

fn created(global: &Global, files: &[RelPath]) -> Result<()> {
    files.iter().for_each(|file| output::status("Created", file));
    if global.json { output::json(&serde_json::json!({"created": files})) } else { Ok(()) }
}

impl Init {
    pub fn run(self, global: &Global) -> Result<()> {
        let files = ops::init(&global.project()?)?;
        if files.is_empty() {
            output::note("the project is already set up");
        }
        created(global, &files)
    }
}

impl New {
    pub fn run(self, global: &Global) -> Result<()> {
        created(global, &[ops::new_skill(&global.project()?, &self.name, self.triggers)?])?;
        output::note(&format!("edit it, then try `navyk run {}`", self.name));
        Ok(())
    }
}
