//! `navyk adopt`

use clap::Args;

use super::sync::aftermath;
use super::{GlobalArgs, changes, output, report};
use crate::common::{Error, ErrorKind, Result, words};
use crate::format::skill::carried::is_licence;
use crate::ops::{self, Adopted, AdoptedSkill, ChangeKind};

#[derive(Args)]
#[command(after_help = "Examples:\n  navyk adopt --dry-run\n  navyk adopt")]
pub struct Adopt {
    /// Show what each skill would become, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Adopt {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let adopted = ops::adopt(&global.project()?, self.dry_run)?;
        if global.json {
            output::json(&adopted)?;
        } else {
            output::print(&output::wrapped_table(&adopted.skills.iter().map(row).collect::<Vec<_>>()))?;
            output::print(&adopted.skills.iter().map(details).collect::<String>())?;
        }
        self.tell(&adopted);
        for left in &adopted.left {
            let message = format!("`{}` stays as it is: {}", left.name, left.error.message);
            report::error(&Error { message, ..left.error.clone() });
        }
        let kinds = adopted.left.iter().map(|left| {
            if left.error.kind == ErrorKind::Environment { left.error.kind } else { ErrorKind::Content }
        });
        if let Some(kind) = kinds.max() {
            let names = words::list(adopted.left.iter().map(|left| &left.name), "and");
            return Err(
                Error::new(kind, format!("cannot adopt {names}")).hint("`navyk adopt` can be run again")
            );
        } else if let Some(lock) = adopted.locks.iter().find(|lock| lock.problem.is_some()) {
            return Err(Error::content(format!("cannot adopt what {} lists", lock.path))
                .hint("correct it, or remove it"));
        }
        adopted.sync.and_then(|synced| synced.error()).map_or(Ok(()), Err)
    }

    fn tell(&self, adopted: &Adopted) {
        for lock in &adopted.locks {
            lock.problem.iter().for_each(|why| report::warning(&format!("{} is damaged: {why}", lock.path)));
        }
        for skill in &adopted.skills {
            skill
                .reason
                .iter()
                .for_each(|why| report::warning(&format!("`{}` becomes a local skill: {why}", skill.name)));
        }
        let count = words::count(adopted.skills.len(), "skill");
        let folders = words::list(&adopted.folders, "and");
        match (adopted.skills.is_empty(), self.dry_run) {
            (true, _) if adopted.left.is_empty() => output::note("the agents' folders hold nothing to adopt"),
            (true, _) => {}
            (false, _) if adopted.folders.is_empty() => {
                output::note("no agents are set; run `navyk sync --agent NAME` after adopting")
            }
            (false, true) => {
                output::note(&format!("would adopt {count} into {folders}; nothing was written"))
            }
            (false, false) => output::status("Adopted", &count),
        }
        if !adopted.agents.is_empty() {
            output::note(&format!("`agents` in navyk.yaml gets {}", words::list(&adopted.agents, "and")));
        }
        adopted.sync.iter().for_each(aftermath);
        for copy in &adopted.moved {
            output::note(&format!("{copy} moves to {folders}; change any path that names it"));
        }
        for copy in &adopted.remains {
            output::note(&format!(
                "{copy} still has the files that are ignored or may be private, and no other copy gets them"
            ));
        }
        for lock in adopted.locks.iter().filter(|lock| lock.can_go && !self.dry_run) {
            output::note(&format!("{} is no longer needed, and can be deleted", lock.path));
        }
    }
}

fn row(skill: &AdoptedSkill) -> Vec<String> {
    let mut source = skill.source.clone();
    source.extend(skill.patch.iter().map(|patch| format!("; its edits are in {patch}")));
    source.extend(skill.capabilities.lines().iter().map(|line| format!("; {line}")));
    let version = skill.commit.as_ref().map_or("", |commit| commit.short());
    vec![output::bold(&skill.name), version.to_owned(), output::plain(&source)]
}

/// Every import brings its licence, whose text would bury the other changes.
fn details(skill: &AdoptedSkill) -> String {
    let mut files = skill.files.clone();
    let licences =
        files.iter_mut().filter(|file| file.action == ChangeKind::Added && is_licence(file.path.file_name()));
    licences.for_each(|file| file.diff = Some(String::new()));
    changes::files(&skill.name, &files, console::colors_enabled())
}
