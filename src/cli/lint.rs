//! `navyk lint`, `navyk convert` and `navyk schema`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use clap_complete::ArgValueCandidates;

use super::{GlobalArgs, annotations, complete, output, report};
use crate::common::{Error, Result, Rule, Severity, fs, words};
use crate::ops::{self, CompletionKind, LintReport};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  navyk lint --strict\n  navyk lint skills/ --fix\n  navyk lint --explain unknown-tag"
)]
pub struct Lint {
    /// Skills, folders of skills, or settings files [default: the project]
    #[arg(value_name = "PATH", conflicts_with = "recursive")]
    paths: Vec<PathBuf>,
    /// Correct what is safe to correct
    #[arg(long)]
    fix: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Show notes: what works here but may not elsewhere
    #[arg(long)]
    notes: bool,
    /// How to print the problems
    #[arg(long, value_enum, default_value = "human", conflicts_with = "json")]
    format: Format,
    #[command(flatten)]
    recursive: super::recursive::RecursiveArg,
    /// Explain a rule, or all of them
    #[arg(long, value_name = "RULE", add = ArgValueCandidates::new(complete::rules), exclusive = true)]
    explain: Option<Option<String>>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Human,
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

fn explain(id: Option<String>) -> Result<()> {
    let find = |id: String| {
        let hint = words::did_you_mean(&id, Rule::ALL.iter().map(|rule| rule.id()))
            .unwrap_or_else(|| "`navyk lint --explain` lists them".to_owned());
        Rule::from_id(&id).ok_or_else(|| Error::usage(format!("there is no rule `{id}`")).hint(hint))
    };
    output::print(&ops::explain(id.map(find).transpose()?))
}

impl Lint {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        if let Some(id) = self.explain {
            return explain(id);
        }
        let project = global.project()?;
        let mut paths: Vec<PathBuf> =
            self.paths.iter().map(|path| fs::from(&global.directory, path)).collect();
        if self.recursive.recursive {
            let folders = project
                .nested_roots()?
                .into_iter()
                .map(|root| project.layout().folder.under(&root.under(project.root())));
            paths.extend(folders.filter(|folder| folder.is_dir()));
        }
        let linted = ops::lint(&project, &paths, self.fix)?;
        let shown = linted.diagnostics.iter().filter(|found| self.notes || found.severity > Severity::Note);
        match if global.json { Format::Json } else { self.format } {
            Format::Human => output::print(
                &shown.map(|found| report::render(found, console::colors_enabled())).collect::<String>(),
            )?,
            Format::Json => output::json(&linted)?,
            Format::Sarif => output::json(&annotations::sarif(shown, &project))?,
            Format::Github => output::print(&annotations::github(shown, &project))?,
        }
        for found in linted.diagnostics.iter().filter(|found| found.rule == Rule::UncheckedImport) {
            output::status("Unchecked", &found.to_string());
        }
        let summary = self.summary(&linted);
        match linted.error(self.strict) {
            Some(error) => return Err(Error { message: format!("checked {summary}"), ..error }),
            None => output::status("Checked", &summary),
        }
        Ok(())
    }

    fn summary(&self, linted: &LintReport) -> String {
        let mut parts = vec![];
        for severity in [Severity::Error, Severity::Warning, Severity::Note] {
            let hint = if severity == Severity::Note && !self.notes { " (see --notes)" } else { "" };
            if let count @ 1.. = linted.count(severity) {
                parts.push(words::count(count, severity.word()) + hint);
            }
        }
        if parts.is_empty() {
            parts.push("no problems".to_owned());
        }
        let fixable = linted.diagnostics.iter().filter(|found| found.fix.is_some()).count();
        if fixable > 0 && !self.fix {
            parts.push(format!("{fixable} fixable with --fix"));
        }
        if linted.fixed > 0 {
            parts.push(format!("{} fixed", linted.fixed));
        }
        format!("{}: {}", words::count(linted.skills, "skill"), parts.join(", "))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  navyk convert release-notes")]
pub struct Convert {
    /// A local skill that is a .md or .yaml file
    #[arg(add = complete::names(CompletionKind::SingleFile))]
    name: String,
}

impl Convert {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let project = global.project()?;
        let (file, synced) = ops::convert(&project, &self.name)?;
        super::scaffold::created(global, &project, &file).map(|()| super::sync::aftermath(&synced))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  navyk schema navyk > navyk.schema.json")]
pub struct Schema {
    /// Which file's
    #[arg(value_enum, default_value = "ai")]
    file: SchemaFile,
}

#[derive(Clone, Copy, ValueEnum)]
enum SchemaFile {
    #[value(alias = "ai.yaml")]
    Ai,
    #[value(alias = "navyk.yaml")]
    Navyk,
}

impl Schema {
    pub fn run(self) -> Result<()> {
        output::json(&match self.file {
            SchemaFile::Ai => ops::ai_schema(),
            SchemaFile::Navyk => ops::navyk_schema(),
        })
    }
}
