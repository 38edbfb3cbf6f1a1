//! `navyk remove` and `navyk set`

use clap::{ArgGroup, Args};
use clap_complete::ArgValueCandidates;

use super::run::{pair, text_or_stdin};
use super::sync::{ForceArg, aftermath};
use super::{GlobalArgs, complete, output, report};
use crate::common::Result;
use crate::format::Raw;
use crate::ops::{self, CompletionKind, Edited, SettingsChange};

#[derive(Args)]
#[command(after_help = "Example:\n  navyk remove release-notes")]
pub struct Remove {
    /// Skills that ai.yaml names
    #[arg(value_name = "NAME", required = true, add = complete::names(CompletionKind::Entry))]
    names: Vec<String>,
    #[command(flatten)]
    force: ForceArg,
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  navyk set review -i focus=security --instructions \"Answer in English.\""
)]
#[command(group(ArgGroup::new("change").required(true).multiple(true)))]
pub struct Set {
    /// A skill's name
    #[arg(add = complete::names(CompletionKind::Runnable))]
    name: String,
    /// Save a default for an input
    #[arg(short, long = "input", value_name = "K=V", value_parser = pair, add = ArgValueCandidates::new(complete::pairs), group = "change")]
    inputs: Vec<(String, String)>,
    /// Save text to append to the skill's own, in place of any saved before; `-` reads stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "change")]
    instructions: Option<String>,
    /// Replace the description that agents choose the skill by
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "change")]
    description: Option<String>,
    /// Drop an input's default, `instructions` or `description`
    #[arg(long, value_name = "K", add = ArgValueCandidates::new(complete::settings), group = "change")]
    unset: Vec<String>,
    #[command(flatten)]
    force: ForceArg,
}

fn finish(global: &GlobalArgs, verb: &str, edited: &Edited) -> Result<()> {
    edited.skills.iter().for_each(|name| output::status(verb, name));
    if let Some(old) = &edited.replaced_instructions {
        output::status("Replaced", "these instructions:");
        old.lines().for_each(|line| output::status("", line));
    }
    for patch in &edited.dropped_patches {
        output::status("Dropped", "this patch:");
        output::log(&report::diff(patch, console::colors_enabled_stderr()));
    }
    edited.still_needed.iter().for_each(|line| report::warning(line));
    aftermath(&edited.sync);
    if global.json { output::json(edited) } else { Ok(()) }
}

impl Remove {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        finish(global, "Removed", &ops::remove(&global.project()?, &self.names, self.force.mode())?)
    }
}

impl Set {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let settings = SettingsChange {
            inputs: self.inputs.into_iter().map(|(name, text)| (name, Raw::Text(text))).collect(),
            instructions: self.instructions.map(|text| text_or_stdin(global, &text)).transpose()?,
            description: self.description,
            unset: self.unset,
        };
        finish(global, "Saved", &ops::set(&global.project()?, &self.name, &settings, self.force.mode())?)
    }
}

#[derive(Args)]
pub struct Switch {
    /// Skills of any origin
    #[arg(value_name = "NAME", required = true, add = complete::names(CompletionKind::Runnable))]
    names: Vec<String>,
    #[command(flatten)]
    force: ForceArg,
}

impl Switch {
    pub fn run(self, global: &GlobalArgs, is_enabled: bool) -> Result<()> {
        let edited = ops::set_enabled(&global.project()?, &self.names, is_enabled, self.force.mode())?;
        finish(global, if is_enabled { "Enabled" } else { "Disabled" }, &edited)
    }
}
