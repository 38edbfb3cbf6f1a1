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
/// From here on, a new skill is named as a possible successor. Unrelated skills of one pack stay below a tenth.
const RELATED: f32 = 0.2;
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
        let mut gone: Vec<SkillPath> =
            old_tree.iter().flat_map(|tree| discover::discover(tree, &RelPath::default()).skills).collect();
        gone.retain(|skill| skill.path != *path && !new_tree.has(&skill.file()));
        let arrived: Vec<&SkillPath> = skills.iter().filter(is_new).collect();
        // What has the files or the name of another skill that is gone is that skill, however like this one it is.
        let taken_ids: HashSet<_> =
            gone.iter().filter_map(|skill| old_tree.as_ref()?.id_of(&skill.path)).collect();
        let taken_names: HashSet<_> = gone.iter().map(|skill| &skill.name).collect();
        let is_free =
            |skill: &&SkillPath| new_tree.id_of(&skill.path).is_none_or(|id| !taken_ids.contains(&id));

        let namesakes: Vec<&SkillPath> = skills.iter().filter(is_namesake).filter(is_free).collect();
        let least = |found: &Compared| match is_new(&found.skill) {
            true if has_company(path, &found.skill.path, &gone, &arrived) => 0.0,
            true => MOVED,
            false => RENAMED,
        };
        if let Some(found) = likest(&self.compared(text, &namesakes)?, least) {
            return Ok(found);
        }
        let is_other = |skill: &&SkillPath| !is_namesake(skill) && !taken_names.contains(&skill.name);
        let others: Vec<&SkillPath> = arrived.into_iter().filter(is_other).filter(is_free).collect();
        let others = self.compared(text, &others)?;
        let related = others.iter().filter(|found| found.likeness >= RELATED).map(|found| found.skill);
        let found = likest(&others, |found| if found.keeps_name { MOVED } else { RENAMED });
        Ok(found.unwrap_or_else(|| unclear(namesakes.into_iter().filter(is_new).chain(related))))
    }

    /// Those of `candidates` that can be read, the one that is most like `text` first.
    fn compared<'a>(&self, text: &str, candidates: &[&'a SkillPath]) -> Result<Vec<Compared<'a>>> {
        let texts = self.texts(&candidates.iter().map(|skill| skill.file()).collect::<Vec<_>>())?;
        let (declared, mut compared) = (skill::declared_name(text), vec![]);
        for (skill, other) in candidates.iter().zip(texts) {
            let Some(other) = other else { continue };
            let keeps_name = declared.is_some() && skill::declared_name(&other.text) == declared;
            compared.push(Compared { skill, likeness: likeness(text, &other.text), keeps_name });
        }
        compared.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
        Ok(compared)
    }
}

/// A skill that may be the one that is gone.
struct Compared<'a> {
    skill: &'a SkillPath,
    likeness: f32,
    /// Whether its front matter has the same `name`.
    keeps_name: bool,
}

/// The best of the `candidates` that are at `least` as alike as they have to be.
fn likest(candidates: &[Compared], least: impl Fn(&Compared) -> f32) -> Option<Whereabouts> {
    let mut alike: Vec<&Compared> =
        candidates.iter().filter(|found| found.likeness >= least(found)).collect();
    let best = alike.first()?.likeness;
    alike.retain(|found| best - found.likeness < LEAD);
    Some(match alike[..] {
        [only] => Whereabouts::Moved(only.skill.path.clone()),
        _ => unclear(alike.iter().map(|found| found.skill)),
    })
}

/// Whether another skill has also gone from beside `from` and has arrived beside `to`. Then their folder has moved,
/// and a skill in it is the same one even if it has been written anew since.
fn has_company(from: &RelPath, to: &RelPath, gone: &[SkillPath], arrived: &[&SkillPath]) -> bool {
    let left: HashSet<_> =
        gone.iter().filter(|skill| skill.path.parent() == from.parent()).map(|skill| &skill.name).collect();
    arrived.iter().any(|skill| skill.path.parent() == to.parent() && left.contains(&skill.name))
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
