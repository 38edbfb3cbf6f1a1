//! `navyk trust`

use clap::Args;

use super::{GlobalArgs, output};
use crate::common::Result;
use crate::ops;

#[derive(Args)]
#[command(after_help = "Examples:\n  navyk trust\n  navyk trust ../skills")]
pub struct Trust {
    /// Repositories on disk, as ai.yaml names them [default: all that the project and its bases name]
    #[arg(value_name = "REPO")]
    sources: Vec<String>,
}

impl Trust {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let trusted = ops::trust(&global.project()?, &self.sources)?;
        for (verb, places) in [("Present", &trusted.known), ("Trusted", &trusted.added)] {
            places.iter().for_each(|place| output::status(verb, &place.to_string_lossy()));
        }
        if trusted.added.is_empty() {
            output::note("no repository on disk is waiting for your word");
        }
        if global.json { output::json(&trusted) } else { Ok(()) }
    }
}
