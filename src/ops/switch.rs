//! `disable` and `enable`: turn a skill off or on again, whatever its origin.

use super::settings::Edited;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Error, Result, SkillName, words};
use crate::format::{Edit, Key, Node, yaml::NodeKind};
use crate::project::Project;
use crate::resolve::Resolver;
use crate::source::bundled;
use crate::sync::SyncMode;

/// Turns each of `names` off or on. One that only the user has is no affair of the repository's files, so it is
/// noted in the user's settings.
pub fn set_enabled(project: &Project, names: &[String], is_enabled: bool, mode: SyncMode) -> Result<Edited> {
    let transaction = Transaction::begin(project, mode)?;
    let (own, users) = known_names(&transaction.project, project, names)?;
    let mut edited = match own[..] {
        [] => Edited::default(),
        _ => write_overrides(transaction, own, is_enabled)?,
    };
    // The repository may have come to have a skill of a name that was disabled as the user's.
    let disabled_here = if is_enabled { project.users_disabled_here()? } else { Default::default() };
    let changed: Vec<SkillName> =
        edited.skills.iter().filter(|name| disabled_here.contains(*name)).chain(&users).cloned().collect();
    if !changed.is_empty() {
        project.set_users_enabled_here(&changed, is_enabled)?;
    }
    edited.skills.extend(users.iter().cloned());
    let users_set = project.users_set().and_then(|users| Resolver::new(users).ok());
    for name in &edited.skills {
        if is_enabled && users_set.as_ref().is_some_and(|users| !users.shared.is_enabled(name)) {
            project.options.listener.note(&format!(
                "`{name}` is disabled in your own settings too; `navyk enable -g {name}` ends that"
            ));
        } else if !is_enabled && users.contains(name) {
            project.options.listener.note(&format!(
                "`{name}` is your own, so this holds for you alone; agents still find any copy in your home folder"
            ));
        }
    }
    Ok(edited)
}

/// Writes the override of each of `skills` into navyk.yaml, and syncs.
fn write_overrides(mut transaction: Transaction, skills: Vec<SkillName>, is_enabled: bool) -> Result<Edited> {
    let plain = |text: &str| Node {
        kind: NodeKind::Scalar { text: text.to_owned(), plain: true },
        ..Node::default()
    };
    for name in &skills {
        let path = [Key::Name("overrides"), Key::Name(name), Key::Name("enabled")];
        if is_enabled {
            transaction.navyk.remove(&path, 2)?;
        }
        // A base may have turned it off too.
        if Resolver::new(&transaction.preview())?.shared.is_enabled(name) != is_enabled {
            transaction.navyk.edit(&path, Edit::Set(plain(&is_enabled.to_string())))?;
        }
    }
    let sync = transaction.finish(SyncScope::Skills(&skills))?;
    Ok(Edited { skills, sync, ..Edited::default() })
}

/// Those of `names` that the project knows, and those that only the user has.
fn known_names(
    project: &Project,
    with_users: &Project,
    names: &[String],
) -> Result<(Vec<SkillName>, Vec<SkillName>)> {
    let resolver = Resolver::new(project)?;
    let mut known: Vec<String> = bundled::all().map(|bundled| bundled.name.to_owned()).collect();
    known.extend(resolver.summaries().iter().map(|summary| summary.name.to_string()));
    known.extend(resolver.shared.overrides.keys().cloned());
    let (mut own, mut users) = (vec![], vec![]);
    for name in names {
        if known.contains(name) {
            own.push(SkillName::new(name).map_err(Error::usage)?);
            continue;
        }
        let users_set = with_users.users_set().and_then(|users| Resolver::new(users).ok());
        let declared = users_set.iter().flat_map(Resolver::summaries).map(|summary| summary.name);
        let mut theirs = declared.chain(with_users.users_disabled_here()?);
        users.push(theirs.find(|theirs| **theirs == **name).ok_or_else(|| {
            let hint = words::did_you_mean(name, known.iter().map(String::as_str));
            Error::usage(format!("there is no skill `{name}` here")).hints(hint)
        })?);
    }
    Ok((own, users))
}
