//! What a project keeps under an import's name, beside its entry: a patch, a range and a description.

use super::transaction::Transaction;
use crate::common::{FileWrite, Result, SkillName};
use crate::format::versions::VersionRange;
use crate::format::{Edit, Key, Node};

impl Transaction {
    /// Writes the patch of `name`, or removes it. Says whether there is one.
    pub(super) fn set_patch(&mut self, name: &SkillName, text: Option<String>) -> Result<bool> {
        let file = FileWrite::read(&self.project.disk.root, self.project.layout().patch(name))?;
        let has_patch = text.is_some();
        self.patches.insert(name.clone(), FileWrite { after: text.map(String::into_bytes), ..file });
        Ok(has_patch)
    }

    /// The texts of the patches that go.
    pub(super) fn dropped_patches(&self) -> Vec<String> {
        let dropped = self.patches.values().filter(|write| write.after.is_none());
        dropped
            .filter_map(|write| Some(String::from_utf8_lossy(write.before.as_ref()?).into_owned()))
            .collect()
    }

    pub(super) fn set_range(&mut self, name: &SkillName, range: Option<&VersionRange>) -> Result<()> {
        self.set_text(&[Key::Name("versions"), Key::Name(name)], range.map(ToString::to_string).as_deref())
    }

    pub(super) fn set_description(&mut self, name: &SkillName, text: Option<&str>) -> Result<()> {
        self.set_text(&[Key::Name("overrides"), Key::Name(name), Key::Name("description")], text)
    }

    fn set_text(&mut self, path: &[Key], text: Option<&str>) -> Result<()> {
        match text {
            Some(text) => self.navyk.edit(path, Edit::Set(Node::string(text))),
            None => self.navyk.remove(path, path.len() - 1).map(drop),
        }
    }

    /// Moves all three from the name `old` to `new`, or drops them.
    pub(super) fn move_named_settings(&mut self, old: &SkillName, new: Option<&SkillName>) -> Result<()> {
        let settings = &self.project.settings;
        let (patch, range) = (settings.patches.get(old).cloned(), settings.navyk.versions.get(old).cloned());
        let description =
            settings.navyk.shared.overrides.get(&**old).and_then(|found| found.description.clone());
        if let Some(patch) = patch {
            self.set_patch(old, None)?;
            new.map(|new| self.set_patch(new, Some(patch?.text.clone()))).transpose()?;
        }
        if let Some((range, _)) = range {
            self.set_range(old, None)?;
            new.map(|new| self.set_range(new, Some(&range))).transpose()?;
        }
        if let Some(description) = description {
            self.set_description(old, None)?;
            new.map(|new| self.set_description(new, Some(&description))).transpose()?;
        }
        Ok(())
    }
}
