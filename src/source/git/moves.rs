//! Finds where a skill has gone that is no longer at its path. That takes the trees of two commits and the texts
//! of the candidates, and no history.

use std::collections::HashSet;

use super::GitSource;
use crate::common::{RelPath, Result};
use crate::config::Pin;
use crate::format::skill::{self, discover};
use crate::format::{SkillForm, SkillPath};
use crate::git::CommitTree;
use crate::source::Source;

/// How alike two texts must be, from 0 to 1. Git takes half for a renamed file.
const RENAMED: f32 = 0.5;
/// The same for a new skill that has the name of the one that is gone. It may have been rewritten on its way.
const MOVED: f32 = 0.1;
/// By how much the best candidate must beat the next.
const LEAD: f32 = 0.1;

/// What has become of a skill.
#[derive(Clone, Debug, PartialEq)]
pub enum Whereabouts {
    Moved(RelPath),
    /// It may be any of these.
    Unclear(Vec<RelPath>),
    Deleted,
}

impl GitSource {
    /// Where the skill that `old` pins is in this version. Its main file had the `text`, if that is known.
    pub fn whereabouts(&self, old: &Pin, text: Option<&str>) -> Result<Whereabouts> {
        let (new_tree, path) = (self.tree()?, &old.source.path);
        // The old commit is gone if the history was rewritten. Then nothing counts as new.
        let old_tree = self.ask(|remote, _| remote.tree_of(&old.commit)).ok();
        let is_new = |skill: &&SkillPath| old_tree.as_ref().is_some_and(|tree| !tree.has(&skill.file()));
        let skills = discover::discover(&new_tree, &RelPath::default()).skills;
        let is_namesake = |skill: &&SkillPath| *skill.name == *SkillForm::of(path).0;

        let old_id = old_tree.as_ref().and_then(|tree: &CommitTree| tree.id_of(path));
        let twins: Vec<_> =
            skills.iter().filter(|skill| old_id.is_some() && new_tree.id_of(&skill.path) == old_id).collect();
        let kinship =
            |skill: &&SkillPath| skill.path.parts().zip(path.parts()).take_while(|(a, b)| a == b).count();
        if let Some(twin) =
            twins.into_iter().rev().max_by_key(|skill| (is_new(skill), is_namesake(skill), kinship(skill)))
        {
            return Ok(Whereabouts::Moved(twin.path.clone()));
        }
        let Some(text) = text else {
            return Ok(unclear(skills.iter().filter(is_namesake)));
        };
        let namesakes: Vec<&SkillPath> = skills.iter().filter(is_namesake).collect();
        let least = |skill: &SkillPath| if is_new(&skill) { MOVED } else { RENAMED };
        if let Some(found) = self.likest(text, &namesakes, |skill, _| least(skill))? {
            return Ok(found);
        }
        let others: Vec<&SkillPath> =
            skills.iter().filter(|skill| is_new(skill) && !is_namesake(skill)).collect();
        let declared = skill::declared_name(text);
        let keeps_name = |other: &str| declared.is_some() && skill::declared_name(other) == declared;
        let found = self.likest(text, &others, |_, other| if keeps_name(other) { MOVED } else { RENAMED })?;
        Ok(found.unwrap_or_else(|| unclear(namesakes.into_iter().filter(is_new))))
    }

    /// The one of `candidates` that is most like `text`, among those that are at `least` as alike as they have to be.
    fn likest(
        &self,
        text: &str,
        candidates: &[&SkillPath],
        least: impl Fn(&SkillPath, &str) -> f32,
    ) -> Result<Option<Whereabouts>> {
        let texts = self.texts(&candidates.iter().map(|skill| skill.file()).collect::<Vec<_>>())?;
        let mut alike = vec![];
        for (skill, other) in candidates.iter().zip(texts) {
            let Some(other) = other else { continue };
            let likeness = likeness(text, &other.text);
            if likeness >= least(skill, &other.text) {
                alike.push((likeness, *skill));
            }
        }
        alike.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = alike.first().map_or(0.0, |(likeness, _)| *likeness);
        alike.retain(|(likeness, _)| best - likeness < LEAD);
        Ok(match alike[..] {
            [] => None,
            [(_, only)] => Some(Whereabouts::Moved(only.path.clone())),
            _ => Some(unclear(alike.iter().map(|(_, skill)| *skill))),
        })
    }
}

fn unclear<'a>(candidates: impl Iterator<Item = &'a SkillPath>) -> Whereabouts {
    let paths: Vec<RelPath> = candidates.map(|skill| skill.path.clone()).collect();
    if paths.is_empty() { Whereabouts::Deleted } else { Whereabouts::Unclear(paths) }
}

/// The share of their pairs of words that two texts have in common. Unlike lines, those outlive a rewrapping.
pub fn likeness(old: &str, new: &str) -> f32 {
    fn pairs(text: &str) -> HashSet<[&str; 2]> {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.clone().zip(words.skip(1)).map(<[&str; 2]>::from).collect()
    }
    let (old, new) = (pairs(old), pairs(new));
    2.0 * old.intersection(&new).count() as f32 / (old.len() + new.len()).max(1) as f32
}
