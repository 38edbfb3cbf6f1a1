//! Decides which skills an `add` takes: those that were asked for, and those that they need.

use std::collections::BTreeSet;

use regex::Regex;

use super::listing::{Chosen, SourceListing};
use super::{SkillChoice, SourceSkill};
use crate::common::{Error, ErrorKind, Network, RelPath, Result};
use crate::format::SkillPath;
use crate::resolve::FailedSkill;
use crate::source::SkillNeeds;

/// A skill to take.
pub struct WantedSkill {
    pub located: SkillPath,
    /// What there is to say of the choice.
    pub note: Option<String>,
    /// Why it is taken, if it was not asked for.
    pub reason: Option<String>,
}

/// The skills to take, those that were asked for first, and those that a batch has to leave.
pub fn choose(
    listing: &mut SourceListing,
    choice: SkillChoice,
    takes_needed: bool,
) -> Result<(Vec<WantedSkill>, Vec<FailedSkill>)> {
    let is_batch = choice.is_batch();
    let Chosen { mut skills, mut skipped } = asked_for(listing, choice)?;
    skills.sort_by(|(a, _), (b, _)| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    skills.dedup_by(|(a, _), (b, _)| a.path == b.path);

    let requests: Vec<_> = skills.iter().filter_map(|(located, _)| listing.source.request(located)).collect();
    let mut all_needs = listing.project.fetcher.needs(&requests, Network::Online).into_iter();
    let (mut wanted, mut needed) = (vec![], vec![]);
    for (located, note) in skills {
        match all_needs.next() {
            Some(Ok(needs)) if needs.is_internal && listing.leave_out_internal(&located) => match is_batch {
                true => continue,
                false => return Err(listing.not_offered(&located.name)),
            },
            Some(Ok(needs)) if takes_needed => needed.extend(needed_by(listing, &located, &needs)?),
            Some(Err(error)) => {
                skipped.push(FailedSkill::new(
                    located.name.clone(),
                    listing.source.location(&located).explain(error),
                ));
                continue;
            }
            _ => {}
        }
        wanted.push(WantedSkill { located, note, reason: None });
    }
    let mut taken: BTreeSet<RelPath> = wanted.iter().map(|skill| skill.located.path.clone()).collect();
    wanted.extend(needed.into_iter().filter(|skill| taken.insert(skill.located.path.clone())));
    Ok((wanted, skipped))
}

fn asked_for(listing: &mut SourceListing, choice: SkillChoice) -> Result<Chosen> {
    let mut chosen = Chosen::default();
    match (choice, listing.only_name()) {
        (SkillChoice::All, _) => return listing.all(|_| true),
        (SkillChoice::Named(names), _) => {
            for name in names {
                if !name.contains('*') {
                    chosen.skills.push(listing.named(name)?);
                    continue;
                }
                let pattern = name.split('*').map(regex::escape).collect::<Vec<_>>().join(".*");
                let pattern = Regex::new(&format!("^{pattern}$")).map_err(|_| listing.not_offered(name))?;
                let fitting = listing.all(|other| pattern.is_match(other))?;
                if fitting.skills.is_empty() && fitting.skipped.is_empty() {
                    return Err(listing.not_offered(name));
                }
                chosen.skills.extend(fitting.skills);
                chosen.skipped.extend(fitting.skipped);
            }
        }
        (SkillChoice::Pick(_), Some(name)) => chosen.skills.push(listing.named(&name)?),
        (SkillChoice::Pick(pick), None) => {
            let (located, offered): (Vec<SkillPath>, Vec<SourceSkill>) =
                listing.offers()?.into_iter().unzip();
            listing.refuse_if_empty(None)?;
            let picked = if offered.len() == 1 { vec![0] } else { pick(&offered)? };
            chosen.skills.extend(picked.into_iter().filter_map(|at| Some((located.get(at)?.clone(), None))));
        }
    }
    Ok(chosen)
}

/// The skills of the same source whose files `skill` names, or that it requires.
fn needed_by(listing: &SourceListing, skill: &SkillPath, needs: &SkillNeeds) -> Result<Vec<WantedSkill>> {
    let mut needed = vec![];
    let mut take = |located, why: &str| {
        needed.push(WantedSkill { located, note: None, reason: Some(format!("`{}` {why}", skill.name)) });
    };
    for path in needs.outside.skills() {
        take(SkillPath::at(path.clone()).map_err(Error::content)?, "names its files");
    }
    if !needs.required.is_empty() {
        let mut whole = listing.whole()?;
        let kinship = |other: &SkillPath| {
            other.path.parts().zip(skill.path.parts()).take_while(|(a, b)| a == b).count()
        };
        for name in &needs.required {
            let nearest = whole.in_folders_named(name).into_iter().rev().max_by_key(kinship);
            // A name that the source lacks may be the project's or the catalog's.
            match nearest.map_or_else(|| whole.named(name).map(|(located, _)| located), Ok) {
                Ok(located) => take(located, "requires it"),
                Err(error) if error.kind == ErrorKind::Environment => return Err(error),
                Err(_) => {}
            }
        }
    }
    Ok(needed)
}
