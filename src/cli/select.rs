//! `navyk detect`, `navyk match`, `navyk prompt` and `navyk budget`

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use console::style;

use super::output::{bold, plain};
use super::run::{read_text, text_or_stdin};
use super::{GlobalArgs, complete, output, report, sync};
use crate::common::{Result, escape, words};
use crate::ops::{
    self, BudgetShare, CompletionKind, Inclusion, PromptOptions, Reach, SystemPrompt, TriggerResult,
};

/// Rows of `match`, and bars of `budget`.
const ROWS: usize = 10;

#[derive(Args)]
#[command(after_help = "Example:\n  navyk detect --add")]
pub struct Detect {
    /// Declare the skills in ai.yaml, so that `sync` copies them
    #[arg(long)]
    add: bool,
}

impl Detect {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let found = ops::detect(&global.project()?, self.add)?;
        let row = |stack: &ops::DetectedStack| {
            let names: Vec<&str> = stack.skills.iter().map(|name| &**name).collect();
            vec![bold(&stack.signature), format!("{} bytes", stack.bytes), names.join(", ")]
        };
        if global.json {
            output::json(&found)?
        } else {
            output::print(&output::table(&found.detected.iter().map(row).collect::<Vec<_>>()))?
        }
        match found.detected[..] {
            [] => output::note("no known stack was found at the project's root"),
            _ if found.replaced_by_include => {
                output::note("navyk.yaml sets `include`, which is used in place of these")
            }
            _ => output::note(&format!(
                "listing them takes {} of the budget's {} bytes",
                found.bytes, found.budget
            )),
        }
        found.added.iter().for_each(|name| output::status("Added", name));
        found.sync.iter().for_each(sync::aftermath);
        Ok(())
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  navyk match \"speed up the slow query\"")]
pub struct Match {
    /// A task, in any language; `-` reads stdin
    #[arg(required = true)]
    text: Vec<String>,
    /// Try one skill's triggers
    #[arg(long, value_name = "NAME", add = complete::names(CompletionKind::Runnable))]
    skill: Option<String>,
    /// Search the rest of the catalog too
    #[arg(long)]
    all: bool,
    /// The most rows to give
    #[arg(long, value_name = "N", default_value_t = ROWS)]
    limit: usize,
}

impl Match {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let text = text_or_stdin(global, &self.text.join(" "))?;
        let reach = if self.all { Reach::Catalog } else { Reach::Available };
        let mut found = ops::find(&global.project()?, &text, reach, self.skill.as_deref())?;
        found.matches.truncate(self.limit);
        report::warnings(&found.diagnostics);
        report::skipped(&found.skipped);
        if global.json {
            return output::json(&found);
        }
        let row = |found: &ops::Match| {
            vec![format!("{:.2}", found.score), bold(&found.name), plain(&found.reasons.join("; "))]
        };
        let trial = |trial: &TriggerResult| {
            let kind = trial.confidence.map_or("file".to_owned(), |confidence| format!("+{confidence}"));
            let state = if trial.fired { style("fires").green() } else { style("silent").dim() };
            vec![state.to_string(), kind, plain(&trial.trigger)]
        };
        if found.matches.is_empty() {
            output::note("no skill matches");
        }
        output::print(&output::table(&found.matches.iter().map(row).collect::<Vec<_>>()))?;
        output::print(&output::table(&found.triggers.iter().flatten().map(trial).collect::<Vec<_>>()))
    }
}

#[derive(Args)]
pub struct Prompt {
    /// Take the skills that match this; `-` reads stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// Take only these skills
    #[arg(long, value_name = "A,B", value_delimiter = ',', add = complete::names(CompletionKind::Runnable))]
    skills: Vec<String>,
    /// Give each skill's text rather than its location
    #[arg(long)]
    full: bool,
    /// The most bytes to print [default: navyk.yaml's, else 16384]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// A file whose text goes first; `-` reads stdin
    #[arg(long, value_name = "FILE")]
    base: Option<PathBuf>,
}

/// A line for each reason that skills were shrunk or dropped.
fn cuts(skills: &[BudgetShare]) -> Vec<String> {
    let mut groups = BTreeMap::<(&str, &str), Vec<&str>>::new();
    for (share, why) in skills.iter().filter_map(|share| Some((share, share.cut.as_deref()?))) {
        let what = if share.extent == Inclusion::Dropped { "dropped" } else { "listed without text" };
        groups.entry((what, why)).or_default().push(&share.name);
    }
    groups.iter().map(|((what, why), names)| format!("{what} {}: {why}", words::list(names, "and"))).collect()
}

impl Prompt {
    fn build(self, global: &GlobalArgs, is_estimate: bool) -> Result<SystemPrompt> {
        let options = PromptOptions {
            task: self.task.map(|task| text_or_stdin(global, &task)).transpose()?,
            preamble: self.base.map(|path| read_text(global, &path)).transpose()?,
            skills: self.skills,
            full: self.full,
            budget: self.budget,
            is_estimate,
        };
        let built = ops::system_prompt(&global.project()?, &options)?;
        report::warnings(&built.diagnostics);
        report::skipped(&built.skipped);
        Ok(built)
    }

    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let built = self.build(global, false)?;
        cuts(&built.skills).iter().for_each(|cut| output::note(cut));
        if global.json { output::json(&built) } else { output::print_exactly(&built.prompt) }
    }

    pub fn run_budget(self, global: &GlobalArgs) -> Result<()> {
        let built = self.build(global, true)?;
        if global.json {
            let mut value = serde_json::json!(built);
            value.as_object_mut().map(|fields| fields.shift_remove("prompt"));
            return output::json(&value);
        }
        let mut kept: Vec<&BudgetShare> =
            built.skills.iter().filter(|share| share.extent != Inclusion::Dropped).collect();
        kept.sort_by_key(|share| std::cmp::Reverse(share.bytes));
        let largest = kept.first().map_or(1, |share| share.bytes);
        let bar = |share: &&BudgetShare| {
            let bar = "█".repeat((share.bytes * 30).div_ceil(largest));
            vec![plain(&share.name), format!("{:>6}", share.bytes), style(bar).cyan().to_string()]
        };
        let SystemPrompt { used, budget, left, estimated_tokens, .. } = built;
        let mut text = format!(
            "{used} of {budget} bytes used by {}, {left} left; about {estimated_tokens} tokens\n\n",
            words::count(kept.len(), "skill")
        );
        text += &output::table(&kept.iter().take(ROWS).map(bar).collect::<Vec<_>>());
        text.extend(cuts(&built.skills).iter().map(|cut| format!("\n{}\n", escape::line(cut))));
        output::print(&text)
    }
}
