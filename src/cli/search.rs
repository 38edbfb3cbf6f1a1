//! `navyk search`

use clap::Args;
use console::style;
use serde_json::json;

use super::output::{bold, plain};
use super::{GlobalArgs, output, report};
use crate::common::{Error, Result, escape, words};
use crate::ops::{self, FoundSkill, SearchFailure, SearchOptions};

/// The characters of a description that a row shows.
const DESCRIPTION: usize = 100;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  navyk search release notes\n  navyk search pdf --in github:anthropics/skills"
)]
pub struct Search {
    /// Words for what the skill should do
    #[arg(required = true)]
    text: Vec<String>,
    /// Look in this source, in place of the catalog and the sources of ai.yaml
    #[arg(long = "in", value_name = "SOURCE")]
    source: Option<String>,
    /// Also send the text to the public index, skills.sh or SKILLS_API_URL
    #[arg(long)]
    public: bool,
    /// The most rows to give, and as many again from the public index
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

impl Search {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let options = SearchOptions {
            text: self.text.join(" "),
            source: self.source,
            start: global.directory.clone(),
            public: self.public,
            index_host: std::env::var(ops::INDEX_VARIABLE).ok().filter(|host| !host.is_empty()),
            limit: self.limit,
        };
        let found = ops::search(&global.project()?, &options)?;
        if global.json {
            let failure = |SearchFailure { source, error }: &SearchFailure| json!({"source": source, "message": escape::credentials(&error.to_string())});
            let failures: Vec<_> = found.failures.iter().map(failure).collect();
            output::json(&json!({"skills": found.skills, "failures": failures}))?;
        } else if found.skills.is_empty() {
            output::note(if self.public {
                "no skill matches"
            } else {
                "no skill matches; `--public` also asks the public index"
            });
        } else {
            output::print(&rows(&found.skills))?;
        }
        for SearchFailure { source, error } in &found.failures {
            report::error(&Error {
                message: format!("cannot search {source}: {}", error.message),
                ..error.clone()
            });
        }
        match found.failures.len() {
            0 => Ok(()),
            count => Err(Error::environment(format!("the results lack {}", words::count(count, "source")))),
        }
    }
}

/// A terminal cuts rows to its width, so there each command gets a line of its own, which is never cut.
fn rows(skills: &[FoundSkill]) -> String {
    let cells = |skill: &FoundSkill| {
        let mark = if skill.is_present { style("(present) ").green().to_string() } else { String::new() };
        let about = match (skill.installs, skill.score) {
            (_, Some(_)) => plain(&words::brief(&skill.description, DESCRIPTION)),
            (Some(installs), None) => format!("public index, installs: {installs}"),
            (None, None) => "public index".to_owned(),
        };
        vec![bold(&skill.name), mark + &about]
    };
    if output::width().is_none() {
        let row = |skill: &FoundSkill| [cells(skill), vec![plain(&skill.command)]].concat();
        return output::table(&skills.iter().map(row).collect::<Vec<_>>());
    }
    let table = output::table(&skills.iter().map(cells).collect::<Vec<_>>());
    let row =
        |(line, skill): (&str, &FoundSkill)| format!("{line}\n  {}\n", style(plain(&skill.command)).cyan());
    table.lines().zip(skills).map(row).collect()
}
