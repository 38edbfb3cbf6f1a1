//! `disable` and `enable`: turn a skill off or on again, whatever its origin.

use super::settings::Edited;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Error, Result, SkillName, words};
use crate::format::{Edit, Key, Node, yaml::NodeKind};
use crate::project::Project;
use crate::resolve::Resolver;
use crate::source::bundled;
use crate::sync::SyncMode;

/// Writes the override of each of `names` into navyk.yaml, and syncs.
pub fn set_enabled(project: &Project, names: &[String], is_enabled: bool, mode: SyncMode) -> Result<Edited> {
    let mut transaction = Transaction::begin(project, mode)?;
    let skills = known_names(&transaction.project, project, names)?;
    let plain = |text: &str| Node {
        kind: NodeKind::Scalar { text: text.to_owned(), plain: true },
        ..Node::default()
    };
    for name in &skills {
        let path = [Key::Name("overrides"), Key::Name(name), Key::Name("enabled")];
        if is_enabled {
            transaction.navyk.remove(&path, 2)?;
        }
        let users = project.users_set().and_then(|users| Resolver::new(users).ok());
        if is_enabled && users.is_some_and(|users| !users.shared.is_enabled(name)) {
            project.options.listener.note(&format!(
                "`{name}` is disabled in your own settings too; `navyk enable -g {name}` ends that"
            ));
        }
        // A base may have turned it off too.
        if Resolver::new(&transaction.preview())?.shared.is_enabled(name) != is_enabled {
            transaction.navyk.edit(&path, Edit::Set(plain(&is_enabled.to_string())))?;
        }
    }
    let sync = transaction.finish(SyncScope::Skills(&skills))?;
    Ok(Edited { skills, sync, ..Edited::default() })
}

fn known_names(project: &Project, with_users: &Project, names: &[String]) -> Result<Vec<SkillName>> {
    let resolver = Resolver::new(project)?;
    let mut known: Vec<String> = bundled::all().map(|bundled| bundled.name.to_owned()).collect();
    known.extend(resolver.summaries().iter().map(|summary| summary.name.to_string()));
    known.extend(resolver.shared.overrides.keys().cloned());
    let checked = |name: &String| {
        if known.contains(name) {
            return SkillName::new(name).map_err(Error::usage);
        }
        let users = with_users.users_set().and_then(|users| Resolver::new(users).ok());
        let hint = match users
            .is_some_and(|users| users.summaries().iter().any(|summary| *summary.name == **name))
        {
            true => Some(
                "it is one of your own skills, which the repository's files do not name; add `-g`".to_owned(),
            ),
            false => words::did_you_mean(name, known.iter().map(String::as_str)),
        };
        Err(Error::usage(format!("there is no skill `{name}` here")).hints(hint))
    };
    names.iter().map(checked).collect()
}
