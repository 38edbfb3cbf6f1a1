//! `navyk audit`

use clap::Args;
use console::style;

use super::output::{bold, plain};
use super::recursive::RecursiveArg;
use super::{GlobalArgs, output, report};
use crate::common::{Error, Result, words};
use crate::ops::{self, AuditedSkill, Origin};

#[derive(Args)]
#[command(after_help = "Examples:\n  navyk audit\n  navyk audit --remote --json")]
pub struct Audit {
    /// Also ask the hosts whether each pin is on a branch or tag
    #[arg(long)]
    remote: bool,
    #[command(flatten)]
    recursive: RecursiveArg,
}

fn describe(skill: &AuditedSkill) -> String {
    let mut rows = vec![];
    let mut row = |title: &str, text: &str| rows.push(vec![format!("  {}", style(title).dim()), plain(text)]);
    row("source", &skill.source);
    skill.date.iter().for_each(|date| row("committed", date.split('T').next().unwrap_or_default()));
    if skill.unlisted == Some(true) {
        row("unlisted", "the commit is on no branch or tag");
    }
    if skill.origin == Origin::Import || skill.license.is_some() {
        row("licence", skill.license.as_deref().unwrap_or("none found"));
    }
    skill.patches.iter().for_each(|patch| row("patch", patch));
    for (kind, items) in skill.capabilities.kinds() {
        row(kind.split(',').next().unwrap_or_default(), &items.join(", "));
    }
    format!("{}\n{}", bold(&skill.name), output::wrapped_table(&rows))
}

impl Audit {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        self.recursive.each(global, |global| self.run_in(global))
    }

    fn run_in(&self, global: &GlobalArgs) -> Result<()> {
        let audit = ops::audit(&global.project()?, self.remote)?;
        if global.json {
            output::json(&audit)?;
        } else {
            let mut out: String = audit.skills.iter().map(describe).collect();
            out.extend(
                audit
                    .unlisted_bases
                    .iter()
                    .map(|base| format!("The base {} is pinned on no branch or tag\n", plain(base))),
            );
            if !audit.unmanaged.is_empty() {
                out += &format!("{}\n", bold("Not managed by navyk, and not audited:"));
                out.extend(audit.unmanaged.iter().map(|path| format!("  {}\n", plain(path))));
            }
            output::print(&out)?;
        }
        report::diagnostics(&audit.diagnostics);
        output::status("Read", &words::count(audit.skills.len(), "skill"));
        Error::after("the audit is incomplete", &audit.diagnostics).map_or(Ok(()), Err)
    }
}
