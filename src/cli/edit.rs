//! `navyk add`, `navyk remove` and `navyk set`

use clap::{ArgGroup, Args};
use clap_complete::ArgValueCandidates;
use console::style;

use super::output::{bold, plain};
use super::run::{pair, text_or_stdin};
use super::sync::{AllowUnlistedArg, ForceArg, aftermath};
use super::{GlobalArgs, ask, complete, output, report};
use crate::common::{Error, Result, escape, words};
use crate::format::Raw;
use crate::ops::{
    self, AddOptions, AddedSkill, CompletionKind, Edited, SettingsChange, SkillChoice, SourceSkill,
};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  navyk add issue-summary\n  navyk add github:acme/skills --skill release-notes --ref v2\n  \
    navyk add https://github.com/acme/skills/tree/main/skills/release-notes"
)]
pub struct Add {
    /// A catalog name, org/repo, github:org/repo, a git URL, a folder's web URL, or a path
    #[arg(add = complete::names(CompletionKind::Addable))]
    source: String,
    /// A skill to take; may be repeated
    #[arg(long = "skill", value_name = "NAME", conflicts_with_all = ["all", "list"])]
    skills: Vec<String>,
    /// Look only in this folder of the source
    #[arg(long)]
    path: Option<String>,
    /// Take every skill; same-named and broken ones are skipped and counted
    #[arg(long, conflicts_with = "list")]
    all: bool,
    /// A branch, a tag or a commit [default: the default branch]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Call the skill by another name
    #[arg(long = "as", value_name = "NAME")]
    rename: Option<String>,
    /// List the source's skills, and add none
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    force: ForceArg,
    #[command(flatten)]
    unlisted: AllowUnlistedArg,
}

fn print_source_skills(global: &GlobalArgs, source_skills: &[SourceSkill]) -> Result<()> {
    let row = |skill: &SourceSkill| {
        let path = style(escape::line(&skill.path)).dim().to_string();
        vec![bold(&skill.name), path, plain(&words::brief(&skill.description, 100))]
    };
    if global.json {
        output::json(&serde_json::json!({"skills": source_skills}))
    } else {
        output::print(&output::table(&source_skills.iter().map(row).collect::<Vec<_>>()))
    }
}

fn announce(skill: &AddedSkill) {
    let commit = skill.commit.as_ref().map(|commit| format!(" at {}", commit.short())).unwrap_or_default();
    if !skill.is_new {
        return output::status("Present", &format!("{}{commit}", skill.name));
    }
    output::status("Added", &format!("{} from {}{commit}", skill.name, skill.source));
    let mut inputs = vec![];
    for input in &skill.inputs {
        let remark = if input.required { ", required" } else { "" };
        inputs.push(format!("{} ({}{remark})", input.name, input.kind));
    }
    if !inputs.is_empty() {
        output::status("", &format!("inputs: {}", inputs.join(", ")));
    }
    skill.capabilities.lines().iter().chain(&skill.shadowing).for_each(|line| output::status("", line));
}

impl Add {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let project = self.unlisted.project(global)?;
        let options = AddOptions {
            source: self.source,
            start: global.directory.clone(),
            path: self.path,
            reference: self.reference,
            rename: self.rename,
        };
        if self.list {
            return print_source_skills(global, &ops::source_skills(&project, &options)?);
        }
        let mut pick = |source_skills: &[SourceSkill]| {
            if !ask::is_possible() {
                print_source_skills(global, source_skills)?;
                return Err(Error::usage(format!("the source has {} skills", source_skills.len()))
                    .hint("choose with `--skill NAME`, or take them all with `--all`"));
            }
            let room = console::Term::stderr().size().1.saturating_sub(8).into();
            let label = |skill: &SourceSkill| {
                let label = plain(&format!("{}: {}", skill.path, words::brief(&skill.description, room)));
                console::truncate_str(&label, room, "…").into_owned()
            };
            let chosen = ask::several("Skills to add", &source_skills.iter().map(label).collect::<Vec<_>>())?;
            if chosen.is_empty() { Err(Error::usage("no skill was chosen")) } else { Ok(chosen) }
        };
        let choice = match (self.all, &self.skills[..]) {
            (true, _) => SkillChoice::All,
            (false, []) => SkillChoice::Pick(&mut pick),
            (false, names) => SkillChoice::Named(names),
        };
        let added = ops::add(&project, &options, choice, self.force.mode())?;
        added.skills.iter().for_each(announce);
        if added.dropped_credentials {
            output::note("the URL's credentials were not saved; later fetches need a git credential helper");
        }
        aftermath(&added.sync);
        // A repository's translations can shadow hundreds; the closing count covers them.
        let (hidden, others): (Vec<_>, Vec<_>) =
            added.diagnostics.iter().partition(|found| found.rule == crate::common::rule::Rule::Shadowed);
        for found in hidden.into_iter().take(5).chain(others) {
            let why = if found.location.file.text.is_empty() { found.summary() } else { found.to_string() };
            output::status("Skipped", &why);
        }
        report::skipped(&added.skipped);
        if global.json { output::json(&added) } else { Ok(()) }
    }
}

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
    /// Drop an input's default, or `instructions`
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
            unset: self.unset,
        };
        finish(global, "Saved", &ops::set(&global.project()?, &self.name, &settings, self.force.mode())?)
    }
}
