//! `navyk fleet`

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use console::style;

use super::output::{bold, plain};
use super::{GlobalArgs, output, report};
use crate::common::{Error, Result, words};
use crate::ops::{self, FleetRepository, FleetSkill, Origin};

#[derive(Args)]
#[command(after_help = "Example:\n  navyk fleet ~/src --outdated")]
pub struct Fleet {
    /// Checkouts, or folders that hold them
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Ask each source once whether it has something newer
    #[arg(long)]
    outdated: bool,
    /// Name the repositories that this branch, tag or commit of their base will not fit
    #[arg(long, value_name = "REF")]
    against: Option<String>,
}

/// Repositories by path, each with whether it has settings of its own.
type Holders<'a> = BTreeMap<&'a str, bool>;

fn version(held: &FleetSkill) -> String {
    match (&held.commit, &held.reference, held.digest) {
        (Some(commit), Some(reference), _) => format!("{} ({reference})", commit.short()),
        (Some(commit), None, _) => commit.short().to_owned(),
        _ if held.origin == Origin::Import => "not locked".to_owned(),
        (.., Some(digest)) => format!("{} {}", held.origin, digest.short()),
        (.., None) => held.origin.to_string(),
    }
}

/// The names of `members`, with a `*` for those with settings. If they are most of `all`, it is "all but" the others.
fn holders(members: &Holders, all: &[FleetRepository]) -> String {
    let named = |every: bool| {
        let chosen = members.iter().filter(|(_, customised)| every || **customised);
        let marked = chosen.map(|(path, customised)| format!("{path}{}", if *customised { "*" } else { "" }));
        marked.collect::<Vec<_>>().join(", ")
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

/// A row for each content of each skill. Where repositories pin that content differently, their pins follow it.
fn table(all: &[FleetRepository]) -> Vec<Vec<String>> {
    let mut contents = BTreeMap::<_, BTreeMap<String, Holders>>::new();
    for member in all {
        let base = member.base.iter().map(|base| (false, base));
        for (is_skill, held) in base.chain(member.skills.iter().map(|held| (true, held))) {
            let pins =
                contents.entry((is_skill, &held.name, held.origin, held.digest, held.outdated)).or_default();
            pins.entry(version(held)).or_default().insert(&member.path, held.customised);
        }
    }
    let titles = ["SKILL", "VERSION", "COUNT", "REPOSITORIES (* customised)"];
    let mut rows = vec![titles.map(|title| style(title).dim().to_string()).to_vec()];
    for ((is_skill, name, .., outdated), pins) in contents {
        let row = |name: &str, version: &str, members: &Holders| {
            let mut version = plain(version);
            if outdated == Some(true) {
                version += &format!(" {}", style("outdated").yellow());
            }
            let names = plain(&holders(members, all));
            vec![bold(name), version, members.len().to_string(), names]
        };
        let mut name = if is_skill { name.clone() } else { format!("base {name}") };
        if pins.len() > 1 {
            let members: Holders = pins.values().flat_map(Holders::clone).collect();
            rows.push(row(&name, "identical", &members));
            name.clear();
        }
        for (version, members) in &pins {
            rows.push(row(&name, version, members));
        }
    }
    rows
}

/// A row for each way in which a repository departs from what it imports.
fn departures(all: &[FleetRepository]) -> Vec<Vec<String>> {
    let mut rows = vec![];
    for member in all {
        let names = |is_meant: fn(&FleetSkill) -> bool| {
            member.skills.iter().filter(move |held| is_meant(held)).map(|held| held.name.clone()).collect()
        };
        let kinds: [(&str, Vec<String>); 3] = [
            ("patches", names(|held| held.patched)),
            ("opts out of", member.disabled.clone()),
            ("has edited copies of", names(|held| held.edited)),
        ];
        for (verb, names) in kinds.iter().filter(|(_, names)| !names.is_empty()) {
            rows.push(vec![bold(&member.path), plain(&format!("{verb} {}", names.join(", ")))]);
        }
        for cause in member.misfit.iter().flatten() {
            rows.push(vec![bold(&member.path), plain(&format!("will not fit: {cause}"))]);
        }
    }
    rows
}

impl Fleet {
    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let fleet = ops::fleet(
            &global.project()?,
            &global.directory,
            &self.folders,
            self.outdated,
            self.against.as_deref(),
        )?;
        if global.json {
            output::json(&fleet)?
        } else {
            let parts = [table(&fleet.repositories), departures(&fleet.repositories)];
            let parts: Vec<String> = parts
                .iter()
                .filter(|rows| !rows.is_empty())
                .map(|rows| output::wrapped_table(rows))
                .collect();
            output::print(&parts.join("\n"))?
        }
        report::warnings(&fleet.diagnostics);
        output::status("Read", &words::count(fleet.repositories.len(), "repository"));
        Error::after("the table is incomplete", &fleet.diagnostics).map_or(Ok(()), Err)?;
        let misfits: Vec<&String> = fleet
            .repositories
            .iter()
            .filter(|member| member.misfit.is_some())
            .map(|member| &member.path)
            .collect();
        match &self.against {
            Some(reference) if !misfits.is_empty() => {
                return Err(Error::content(format!(
                    "the base at {reference} will not fit {}",
                    words::list(misfits, "and")
                )));
            }
            Some(reference) => {
                output::status("Fits", &format!("the base at {reference}, in each that extends one"))
            }
            None => {}
        }
        Ok(())
    }
}
