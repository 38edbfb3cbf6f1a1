//! Lets an import reach the other skills of its source, under the names that they have in the project.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Reach, ResolvedSkill, Resolver, SkillQuery};
use crate::common::{DigestCache, Location, Network, RelPath, Result, Rule, SkillName};
use crate::config::EntrySource;
use crate::format::Repo;
use crate::source::{FetchedSkill, VerifyScope, git::Mender};

/// The name of each import, by its repository and its path.
pub(super) type ImportNames = HashMap<(Repo, RelPath), SkillName>;

impl Resolver<'_> {
    /// What the project calls the skill at `path` in `repo`, if it has that.
    pub(crate) fn import_name(&self, repo: &Repo, path: &RelPath) -> Option<SkillName> {
        self.import_names.get_or_init(|| self.read_import_names()).get(&(repo.clone(), path.clone())).cloned()
    }

    fn read_import_names(&self) -> ImportNames {
        let mut names = ImportNames::new();
        for (settings, base) in self.layers() {
            for skill in base.iter().flat_map(|base| &base.skills) {
                names.extend(base.map(|base| ((base.repo.clone(), skill.path.clone()), skill.name.clone())));
            }
            for entry in &settings.ai.entries {
                if (base.is_some() || matches!(entry.source, EntrySource::Git(_)))
                    && let (Some(name), kind) = self.read_entry(entry, settings, base)
                    && let Some(import) = kind.import()
                {
                    names.insert(
                        (import.request.source.repo.clone(), import.request.source.path.clone()),
                        name,
                    );
                }
            }
        }
        names.retain(|_, name| self.shared.is_enabled(name));
        names
    }

    /// `fetched`, which is called `name` here, with its references mended.
    pub(super) fn mended(&self, name: &SkillName, fetched: FetchedSkill) -> FetchedSkill {
        let Some(pin) = fetched.files.pin().filter(|pin| pin.outside.mending.is_some()) else {
            return fetched;
        };
        let keeps_its_path =
            self.agent_folders().iter().any(|folder| *pin.source.path == *format!("{folder}/{name}"));
        let mender =
            Mender::new(pin, fetched.form, keeps_its_path, |path| self.import_name(&pin.source.repo, path));
        fetched.mended_by(mender)
    }

    /// `resolved`, with a folder from which its mended references work: its files and its siblings' lie in the
    /// cache as they would in an agent's folder.
    pub(crate) fn laid_out(&self, mut resolved: Arc<ResolvedSkill>) -> Result<Arc<ResolvedSkill>> {
        let Some(mender) =
            resolved.files.mender().filter(|_| resolved.files.surrounding_folder().is_none()).cloned()
        else {
            return Ok(resolved);
        };
        let users = self.users_resolver().filter(|_| resolved.is_users).transpose()?;
        let (mut skills, mut warnings) = (vec![resolved.clone()], vec![]);
        for (_, name) in &mender.siblings {
            let query = SkillQuery::all(Reach::Declared, VerifyScope::AllFiles);
            let found = users.as_ref().unwrap_or(self).resolve(SkillQuery {
                name: Some(name),
                network: Network::LockedOnly,
                ..query
            });
            warnings.extend(found.obstacles().cloned());
            skills.extend(found.get(name).cloned());
        }
        let mut files = vec![];
        for skill in &skills {
            let folder = RelPath::default().unchecked_child(&skill.skill.name);
            for (mut entry, content) in
                skill.files.list(skill.skill.form, &skill.disk, &DigestCache::default())?
            {
                entry.path = folder.unchecked_child(&entry.path);
                files.push((entry, content));
            }
        }
        let own = Arc::make_mut(&mut resolved);
        match crate::source::keep(&self.project.fetcher.cache()?, files) {
            Ok(kept) => own.files.lay_out_at(kept.folder.join(&*own.skill.name)),
            // A cache that cannot be written still has the skill's own files and those that it carries.
            Err(error) => {
                let message = format!(
                    "only the paths from the text of `{}` to its own and carried files work: {}",
                    own.skill.name, error.message
                );
                let gap = Location::path(&own.skill.file.path).report(Rule::IncompleteImport, message);
                warnings.push(gap.help("run it once while the cache can be written"));
            }
        }
        own.warnings.extend(warnings);
        Ok(resolved)
    }
}
