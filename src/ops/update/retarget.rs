//! Points entries at other refs and paths.

use super::UpdateOptions;
use crate::common::{Error, Network, Result, SkillName};
use crate::config::{EntrySource, GitPath, written_path};
use crate::format::versions::VersionTag;
use crate::format::{Edit, GitRef, Key, Node, SkillForm};
use crate::ops::transaction::Transaction;
use crate::resolve::Resolver;
use crate::source::git::GitSource;

/// Makes what `options` names follow `reference`. An inherited skill gets an entry of the project's own for that.
pub fn follow(transaction: &mut Transaction, options: &UpdateOptions, reference: &GitRef) -> Result<()> {
    if options.names.is_empty() != options.base {
        return Err(Error::usage(
            "`--to` moves either the skills that are named or, with `--base`, the base",
        ));
    }
    let project = transaction.project.clone();
    let at_reference = |resolver: &Resolver, source: &GitPath| {
        resolver.check_allowed(&source.repo)?;
        let version = GitSource::new(&project.fetcher, source.repo.clone()).fixed_at(reference);
        Ok::<_, Error>(version.map_err(Error::callers_fault)?.path(&source.path))
    };
    if let (Some((base, _)), true) = (&project.settings.navyk.extends, options.base) {
        let new = at_reference(&Resolver::of_environment(&project)?, base)?;
        let path = [Key::Name("extends"), Key::Name("ref")];
        return match new.reference.written() {
            Some(written) => transaction.navyk.edit(&path, Edit::Set(Node::string(&written))),
            None => transaction.navyk.remove(&path, 0).map(drop),
        };
    }
    let resolver = Resolver::new(&project)?;
    for (name, import) in
        resolver.imports_in_use(Network::Online).0.iter().filter(|(name, _)| options.names(name))
    {
        let (old, new) = (&import.request.source, at_reference(&resolver, &import.request.source)?);
        match project.settings.ai.entries.iter().position(|entry| entry.location.is(&import.location)) {
            Some(at) => transaction.retarget(at, name, old, &new)?,
            None => {
                transaction.add_entries(&[EntrySource::Git(new.clone())])?;
                transaction.name_import(name, &new)?;
            }
        }
        // The next update would undo a move to outside the range.
        let tag = if let GitRef::Tag(tag) = &new.reference { VersionTag::parse(tag) } else { None };
        if let Some((range, _)) = project.settings.navyk.versions.get(name)
            && !tag.is_some_and(|tag| range.admits(&tag))
        {
            transaction.set_range(name, None)?;
            project.options.listener.note(&format!("`{name}` no longer follows the range {range}"));
        }
    }
    Ok(())
}

impl Transaction {
    /// Changes the entry at `at`, which imports `name`, from `old` to `new`. The skill keeps its name.
    pub(in crate::ops) fn retarget(
        &mut self,
        at: usize,
        name: &SkillName,
        old: &GitPath,
        new: &GitPath,
    ) -> Result<()> {
        let key = |key| [Key::Name("skills"), Key::Index(at), Key::Name("source"), Key::Name(key)];
        match new.reference.written() {
            _ if old.reference == new.reference => {}
            Some(written) => self.ai.edit(&key("ref"), Edit::Set(Node::string(&written)))?,
            None => self.ai.remove(&key("ref"), 0).map(drop)?,
        }
        if old.path != new.path {
            self.ai.edit(&key("path"), Edit::Set(Node::string(&written_path(&new.path))))?;
            self.name_import(name, new)?;
        }
        Ok(())
    }

    /// Has `source` go by `name`, through `rename` unless its path says so.
    fn name_import(&mut self, name: &SkillName, source: &GitPath) -> Result<()> {
        let path = [Key::Name("rename"), Key::Name(name)];
        if SkillForm::of(&source.path).0 == &**name {
            return self.navyk.remove(&path, 1).map(drop);
        }
        self.navyk
            .edit(&path, Edit::Set(Node::map(source.fields().into_iter().filter(|(key, _)| *key != "ref"))))
    }
}
