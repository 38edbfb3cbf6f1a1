//! `navyk init` and `navyk new`

use std::path::PathBuf;

use clap::Args;
use clap_complete::ArgValueCandidates;

use super::{GlobalArgs, ask, output};
use crate::common::{RelPath, Result, escape, fs, windows};
use crate::config::Agent;
use crate::ops::{self, AddOptions, InitOptions};
use crate::project::Project;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  navyk init --agent claude --mcp --hook\n  navyk init --extends github:acme/base --ref v3"
)]
pub struct Init {
    /// Fill this agent's folder on every sync
    #[arg(long = "agent", value_name = "AGENT", num_args = 1.., value_parser = Agent::named, add = ArgValueCandidates::new(super::complete::agents), value_delimiter = ',')]
    agents: Vec<&'static Agent>,
    /// Inherit this repository's skills and settings
    #[arg(long, value_name = "SOURCE")]
    extends: Option<String>,
    /// The base's branch, tag or commit
    #[arg(long = "ref", value_name = "REF", requires = "extends")]
    reference: Option<String>,
    /// Register `navyk mcp` in the agents' settings
    #[arg(long)]
    mcp: bool,
    /// Register `navyk hook` in the agents' settings
    #[arg(long)]
    hook: bool,
    #[command(flatten)]
    unlisted: super::sync::AllowUnlistedArg,
}

#[derive(Args)]
#[command(after_help = "Example:\n  navyk new release-notes")]
pub struct New {
    /// Lowercase letters, digits and hyphens
    name: String,
    /// Put it into this folder, in place of .sourcecraft/skills
    #[arg(long = "in", value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Include an example of the phrases that call for the skill
    #[arg(long)]
    triggers: bool,
}

pub fn created(global: &GlobalArgs, project: &Project, file: &RelPath) -> Result<()> {
    output::status("Created", &project.show(file));
    if global.json { output::json(&serde_json::json!({"created": [file]})) } else { Ok(()) }
}

/// Asks whether to take the agents that the project shows signs of. With nobody to ask, it only names them.
fn proposed_agents(project: &Project, global: &GlobalArgs) -> Result<Vec<&'static Agent>> {
    let likely = ops::likely_agents(project);
    let names = likely.iter().map(|agent| agent.name).collect::<Vec<_>>().join(",");
    if likely.is_empty()
        || (ask::is_possible() && !global.json && ask::confirm(&format!("Fill the folders of {names}?"))?)
    {
        return Ok(likely);
    }
    output::note(&format!(
        "there are signs of agents here; `navyk init --agent {names}` fills their folders"
    ));
    Ok(vec![])
}

impl Init {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let base = |source| AddOptions {
            source,
            start: global.directory.clone(),
            reference: self.reference,
            ..AddOptions::default()
        };
        let project = Project::open_exactly(&global.directory, self.unlisted.options(global)?)?;
        let agents = if self.agents.is_empty() && self.extends.is_none() {
            proposed_agents(&project, global)?
        } else {
            self.agents
        };
        let options = InitOptions { agents, extends: self.extends.map(base), mcp: self.mcp, hook: self.hook };
        let done = ops::init(&project, &options)?;
        done.written.iter().for_each(|file| output::status("Wrote", file));
        if done.written.is_empty() {
            output::note("the project is already set up");
        }
        for (name, capabilities) in &done.inherited {
            output::status("Inherited", name);
            capabilities.lines().iter().for_each(|line| output::status("", line));
        }
        done.sync.iter().for_each(super::sync::aftermath);
        done.notes.iter().for_each(|note| output::note(note));
        if global.json {
            output::json(&done)?;
        }
        done.sync.and_then(|synced| synced.error()).map_or(Ok(()), Err)
    }
}

impl New {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let folder = self.folder.as_ref().map(|folder| fs::from(&global.directory, folder));
        let project = global.project()?;
        created(global, &project, &ops::new_skill(&project, &self.name, folder.as_deref(), self.triggers)?)?;
        let target =
            self.folder.map_or(self.name.clone(), |folder| windows::with_slashes(&folder.join(&self.name)));
        output::note(&format!("edit it, then try `navyk run {}`", escape::shell_word(&target)));
        Ok(())
    }
}
