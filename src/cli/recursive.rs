//! `--recursive`: takes a command through the projects of a monorepo.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::{GlobalArgs, output, report};
use crate::common::{Error, Result, escape, windows, words};

#[derive(Args, Clone)]
pub struct RecursiveArg {
    /// Go through the projects below this one too
    #[arg(short, long, conflicts_with = "global")]
    pub recursive: bool,
}

impl RecursiveArg {
    /// Runs `command` in each project, outer ones first. One that fails does not stop the others.
    pub fn each(
        &self,
        global: &GlobalArgs,
        mut command: impl FnMut(&GlobalArgs) -> Result<()>,
    ) -> Result<()> {
        if !self.recursive {
            return command(global);
        }
        let project = global.project()?;
        let roots = project.nested_roots()?;
        let (mut failures, mut results) = (vec![], vec![]);
        for root in &roots {
            output::status("Project", root);
            let directory: PathBuf = root.under(project.root());
            let here = std::env::current_dir().and_then(dunce::canonicalize).unwrap_or_default();
            let shown = windows::with_slashes(directory.strip_prefix(here).unwrap_or(&directory));
            output::advise_with(&if shown.is_empty() {
                shown
            } else {
                format!(" -C {}", escape::shell_word(&shown))
            });
            let nested =
                GlobalArgs { directory, nested: Some((root.to_string(), roots.len())), ..global.clone() };
            let (outcome, printed) = output::capture_json(|| command(&nested));
            let error = outcome.as_ref().err().map(ToString::to_string);
            results.push(
                json!({"path": root.to_string(), "result": printed.unwrap_or(Value::Null), "error": error}),
            );
            if let Err(error) = outcome {
                report::error(&error);
                failures.push((error.kind, escape::line(root)));
            }
        }
        if global.json {
            output::json(&json!({"projects": results}))?;
        }
        let Some(kind) = failures.iter().map(|(kind, _)| *kind).max() else { return Ok(()) };
        Err(Error::new(
            kind,
            format!("it failed in {}", words::list(failures.iter().map(|(_, root)| root), "and")),
        ))
    }
}
