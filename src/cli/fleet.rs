//! `navyk fleet`

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use console::style;

use super::{Global, output, report};
use crate::error::{Error, Result};
use crate::ops::{self, Holding, Member};
use crate::source::Origin;
use crate::{escape, words};

#[derive(Args)]
#[command(after_help = "Example:\n  navyk fleet ~/src --outdated")]
pub struct Fleet {
    /// Checkouts, or folders that hold them
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Ask each source once whether it has something newer
    #[arg(long)]
    outdated: bool,
}

fn version(held: &Holding) -> String {
    let version = match (&held.commit, held.origin) {
        (Some(commit), _) => format!(
            "{}{}",
            commit.short(),
            held.reference.as_ref().map(|reference| format!(" ({reference})")).unwrap_or_default()
        ),
        (None, Origin::Import) => "not locked".to_owned(),
        (None, origin) => {
            held.digest.map_or(origin.to_string(), |digest| format!("{origin} {}", digest.short()))
        }
    };
    let text = escape::line(&version).into_owned();
    if held.outdated == Some(true) { format!("{text} {}", style("outdated").yellow()) } else { text }
}

/// The names of `members`, each with whether it has settings of its own. Most of a fleet is told by its exceptions.
fn holders(members: &BTreeMap<&str, bool>, all: &[Member]) -> String {
    let named = |every: bool| {
        let chosen = members.iter().filter(|(_, customised)| every || **customised);
        chosen
            .map(|(path, customised)| format!("{path}{}", if *customised { "*" } else { "" }))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let others: Vec<&str> =
        all.iter().map(|member| &*member.path).filter(|path| !members.contains_key(path)).collect();
    if members.len() <= others.len() + 3 {
        return named(true);
    }
    let parts = [(" but ", others.join(", ")), ("; ", named(false))];
    parts
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .fold("all".to_owned(), |text, (joint, names)| text + joint + names)
}

impl Fleet {
    pub fn run(self, global: &Global) -> Result<()> {
        let fleet = ops::fleet(&global.project()?, &global.directory, &self.folders, self.outdated)?;
        let mut groups = BTreeMap::<_, (&Holding, BTreeMap<&str, bool>)>::new();
        for member in &fleet.repositories {
            for (is_skill, held) in member
                .base
                .iter()
                .map(|base| (false, base))
                .chain(member.skills.iter().map(|held| (true, held)))
            {
                let group = groups
                    .entry((is_skill, &held.name, held.origin, held.digest, held.outdated))
                    .or_insert((held, BTreeMap::new()));
                group.1.insert(&member.path, held.customised);
            }
        }
        let mut rows = vec![
            ["SKILL", "VERSION", "COUNT", "REPOSITORIES (* customised)"]
                .map(|title| style(title).dim().to_string())
                .to_vec(),
        ];
        for ((is_skill, name, ..), (held, members)) in &groups {
            let name =
                escape::line(&if *is_skill { name.to_string() } else { format!("base {name}") }).into_owned();
            rows.push(vec![
                style(name).bold().to_string(),
                version(held),
                members.len().to_string(),
                escape::line(&holders(members, &fleet.repositories)).into_owned(),
            ]);
        }
        if global.json {
            output::json(&fleet)?
        } else {
            output::print(&output::wrapped_table(&rows))?
        }
        report::warnings(&fleet.diagnostics);
        output::status("Read", &words::count(fleet.repositories.len(), "repository"));
        Error::after("the table is incomplete", &fleet.diagnostics).map_or(Ok(()), Err)
    }
}
