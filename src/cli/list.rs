//! `navyk list` and `navyk show`

use clap::Args;
use console::style;

use super::output::{bold, plain};
use super::{GlobalArgs, complete, output, report};
use crate::common::{Result, Rule, escape, words};
use crate::ops::{self, CompletionKind, InputView, Origin, Reach, SkillView};

#[derive(Args)]
#[command(after_help = "Example:\n  navyk list --all")]
pub struct List {
    /// Add the rest of the catalog
    #[arg(long)]
    all: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  navyk show review")]
pub struct Show {
    /// A skill's name
    #[arg(add = complete::names(CompletionKind::Runnable))]
    name: String,
}

fn row(skill: &SkillView) -> Vec<String> {
    let origin = match (&skill.commit, skill.origin) {
        (Some(commit), origin) => format!("{origin} {}", commit.short()),
        (None, Origin::Catalog) if !skill.available => "catalog, not added".to_owned(),
        (None, origin) => origin.to_string(),
    };
    let origin = if skill.installed { origin + ", installed" } else { origin };
    let description = plain(&words::brief(&skill.description, 100));
    vec![bold(&skill.name), style(origin).dim().to_string(), description]
}

/// The skills that agents have come first, and on a terminal a line sets the others apart.
fn table(skills: &[SkillView]) -> String {
    let (installed, others): (Vec<_>, Vec<_>) = skills.iter().partition(|skill| skill.installed);
    let table = output::table(&installed.iter().chain(&others).map(|skill| row(skill)).collect::<Vec<_>>());
    let mut lines: Vec<&str> = table.split_inclusive('\n').collect();
    if output::width().is_some() && !installed.is_empty() && !others.is_empty() {
        lines.insert(installed.len(), "\nNot installed for agents, and available to `navyk run`:\n");
    }
    lines.concat()
}

impl List {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let listing =
            ops::list(&global.project()?, if self.all { Reach::Catalog } else { Reach::Available })?;
        if global.json {
            output::json(&listing)?;
        } else {
            output::print(&table(&listing.skills))?;
            let fatal = listing.error.as_ref().map_or(0, |error| error.diagnostics.len());
            let (shadowed, others): (Vec<_>, Vec<_>) =
                listing.diagnostics.iter().skip(fatal).partition(|found| found.rule == Rule::Shadowed);
            shadowed.iter().for_each(|found| output::note(&found.message));
            report::warnings(others);
        }
        report::skipped(&listing.skipped);
        listing.error.map_or(Ok(()), Err)
    }
}

pub fn input_row(input: &InputView) -> Vec<String> {
    let mut facts = vec![if input.options.is_empty() {
        input.kind.to_owned()
    } else {
        format!("{}: {}", input.kind, input.options.join(" | "))
    }];
    if input.required {
        facts.push("required".to_owned());
    }
    if let Some(value) = &input.default {
        let from = input.default_from.as_ref().map(|place| format!(" from {place}")).unwrap_or_default();
        facts.push(format!("default \"{}\"{from}", words::brief(&value.to_string(), 60)));
    }
    let about = words::brief(&input.description, 300);
    let text = format!("{}{}{about}", facts.join(", "), if about.is_empty() { "" } else { ". " });
    vec![format!("  {}", bold(&input.name)), plain(&text)]
}

impl Show {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let (project, name) = ops::pointed_at(global.project()?, &global.directory, &self.name)?;
        let shown = ops::show(&project, &name)?;
        report::warnings(&shown.diagnostics);
        if global.json {
            return output::json(&shown);
        }
        let view = &shown.view;
        let title = view.title.as_ref().map(|title| format!(": {}", escape::line(title))).unwrap_or_default();
        let mut text = format!("{}{title}\n{}\n\n", bold(&view.name), escape::block(&view.description));
        let remark = if view.available { "" } else { ", not added" };
        let facts = [
            ("origin", format!("{}, {}{remark}", view.origin, view.source)),
            ("folder", shown.dir.as_ref().map(|dir| dir.display().to_string()).unwrap_or_default()),
            ("hides", view.shadows.join("; ")),
            ("requires", shown.requires.join(", ")),
            ("steps", shown.chain.join(", ")),
        ];
        for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
            text += &format!("{:<9} {}\n", style(label).dim(), escape::line(fact));
        }
        let mut section = |title: &str, body: &str| {
            text += &format!("\n{}\n{}\n", style(escape::line(title)).bold().underlined(), body.trim_end())
        };
        if !view.inputs.is_empty() {
            section("Inputs", &output::wrapped_table(&view.inputs.iter().map(input_row).collect::<Vec<_>>()));
        }
        for instructions in &shown.instructions {
            section(&format!("Instructions from {}", instructions.from), &escape::block(&instructions.text));
        }
        section("Text", &escape::block(shown.body.trim_start_matches('\n')));
        output::print(&text)
    }
}
