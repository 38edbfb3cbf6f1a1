//! Mends an import's references, so that they lead to the files that its pin has and to the project's other skills.

use std::sync::Arc;

use crate::cache::Snapshot;
use crate::common::{RelPath, SkillName};
use crate::config::{Outside, Pin};
use crate::format::references::{self, Reference, Start, TextPlace};
use crate::format::skill::LOWER_CASE_SKILL_MD;
use crate::format::skill::carried::{carried_from, carried_path};
use crate::format::{SKILL_MD, SkillForm};

/// What mending takes, beyond the files. Paths start from the source's root.
#[derive(Clone, Debug)]
pub struct Mender {
    skill: RelPath,
    form: SkillForm,
    plugin: RelPath,
    real: Option<RelPath>,
    outside: Arc<Outside>,
    /// The skills whose files it names, as far as the project has them.
    pub siblings: Vec<(RelPath, SkillName)>,
    /// Whether the project has a copy at the very path that the skill has in its source. Commands that name its
    /// files by that path then work from the project's root, as they are meant to.
    keeps_its_path: bool,
}

impl Mender {
    /// `None` if the pin has nothing to mend. `name_of` gives the project's name for a skill of the same source.
    pub fn new(
        pin: &Pin,
        form: SkillForm,
        keeps_its_path: bool,
        name_of: impl Fn(&RelPath) -> Option<SkillName>,
    ) -> Option<Self> {
        let mending = pin.outside.mending.as_ref()?;
        Some(Self {
            skill: pin.source.path.clone(),
            plugin: mending.plugin.clone(),
            real: mending.real.clone(),
            outside: pin.outside.clone(),
            siblings: mending.skills.iter().filter_map(|path| Some((path.clone(), name_of(path)?))).collect(),
            form,
            keeps_its_path,
        })
    }

    /// `text`, which is the copy's `file`, unless nothing in it changes.
    pub fn mend(&self, snapshot: &Snapshot, file: &RelPath, text: &str) -> Option<String> {
        let upstream =
            if self.form == SkillForm::Folder { self.skill.follow(file).ok()? } else { self.skill.clone() };
        let place =
            TextPlace { file: &upstream, skill: &self.skill, plugin: &self.plugin, real: self.real.as_ref() };
        let found = place.references(text, |target| self.place_of(snapshot, target).is_some());
        references::mend(text, file, &found, |reference: &Reference| match reference.start {
            Start::Repository if self.keeps_its_path => None,
            _ => self.place_of(snapshot, reference.target.as_ref()?),
        })
    }

    /// Whether the copy's `file` has to be read for mending. Carried files stay as they are.
    pub fn may_change(&self, file: &RelPath) -> bool {
        references::is_markdown(file) && !carried_from(file).is_some_and(|path| self.outside.carries(&path))
    }

    /// Where the source's `target` is, from the copy's folder.
    fn place_of(&self, snapshot: &Snapshot, target: &RelPath) -> Option<String> {
        let spelled =
            |inside: RelPath| if *inside == *LOWER_CASE_SKILL_MD { RelPath::fixed(SKILL_MD) } else { inside };
        if let Some(own) = target.below(&self.skill) {
            let is_main = own.is_root() && self.form != SkillForm::Folder;
            let own = if is_main { RelPath::fixed(SKILL_MD) } else { spelled(own) };
            return (is_main || snapshot.has(&own)).then(|| own.to_string());
        }
        for (folder, name) in &self.siblings {
            if let Some(inside) = target.below(folder) {
                return Some(if inside.is_root() {
                    format!("../{name}")
                } else {
                    format!("../{name}/{}", spelled(inside))
                });
            }
        }
        let place = carried_path(target);
        (self.outside.carries(target) && snapshot.has(&place)).then(|| place.to_string())
    }
}
