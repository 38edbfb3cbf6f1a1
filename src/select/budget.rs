//! Spends a system prompt's budget on skills, in the order of their rank.

use std::collections::BTreeSet;

use serde::Serialize;

use super::xml;

/// The bytes of `prompt` output when nothing else is set.
pub const DEFAULT: usize = 16_384;
/// What a prompt costs with no skill in it.
pub const FRAME: usize = xml::OPEN.len() + xml::CLOSE.len();

/// A skill in the forms that a prompt can give it.
#[derive(Clone, Debug)]
pub struct BudgetItem {
    pub name: String,
    entry: String,
    full: Option<String>,
    max_budget: Option<usize>,
    /// The indices of the items that must come with it.
    pub requires: Vec<usize>,
}

impl BudgetItem {
    /// With a `text` it is offered in full.
    pub fn new(
        name: &str,
        description: &str,
        location: &str,
        text: Option<&str>,
        max_budget: Option<usize>,
    ) -> Self {
        let (entry, full) = (xml::entry(name, description, location), text.map(|text| xml::full(name, text)));
        // The limit is on the skill's own text, so that `lint` can check it.
        let max_budget = max_budget.filter(|&limit| text.is_some_and(|text| text.trim().len() > limit));
        Self { name: name.to_owned(), entry, full, max_budget, requires: vec![] }
    }

    /// The bytes of its entry, without its text.
    pub fn entry_size(&self) -> usize {
        self.entry.len()
    }

    fn whole(&self) -> Option<&String> {
        self.full.as_ref().filter(|_| self.max_budget.is_none())
    }

    fn least(&self) -> usize {
        self.whole().map_or(self.entry.len(), |full| full.len().min(self.entry.len()))
    }
}

/// The form in which a prompt has a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Inclusion {
    /// Its whole text.
    Full,
    /// Its name, description and location.
    Entry,
    /// Not at all.
    Dropped,
}

/// What became of a skill.
#[derive(Clone, Debug, Serialize)]
pub struct BudgetShare {
    pub name: String,
    /// How much of it the prompt has.
    pub extent: Inclusion,
    /// What it takes of the budget.
    pub bytes: usize,
    /// Why it was shrunk or dropped.
    pub cut: Option<String>,
}

pub struct BudgetLimits<'a> {
    /// For the skills alone.
    pub bytes: usize,
    pub skills: Option<usize>,
    pub exclusive_groups: &'a [Vec<&'a str>],
}

/// The XML, and what became of each skill. The first `ranked` items are in order; any after them are
/// only required.
pub fn spend(items: &[BudgetItem], ranked: usize, limits: &BudgetLimits) -> (String, Vec<BudgetShare>) {
    let (mut text, mut shares, mut left) = (xml::OPEN.to_owned(), Vec::<BudgetShare>::new(), limits.bytes);
    let mut kept = BTreeSet::<&str>::new();
    for item in items.iter().take(ranked) {
        if kept.contains(&*item.name) {
            continue;
        }
        // A skill and its requirements come together or not at all.
        let required = item.requires.iter().filter_map(|&at| items.get(at));
        let required = required.filter(|required| !kept.contains(&*required.name));
        let party: Vec<&BudgetItem> = std::iter::once(item).chain(required).collect();
        let mut reserved: usize = party.iter().map(|member| member.least()).sum();
        let refusal = match (clash(&party, &kept, limits.exclusive_groups), limits.skills) {
            (Some(clash), _) => Some(clash),
            (_, Some(most)) if kept.len() + party.len() > most => Some(format!("`max_skills` is {most}")),
            _ if reserved > left => Some("the budget has no room for it".to_owned()),
            _ => None,
        };
        if refusal.is_some() {
            let name = item.name.clone();
            shares.push(BudgetShare { name, extent: Inclusion::Dropped, bytes: 0, cut: refusal });
            continue;
        }
        for member in party {
            reserved -= member.least();
            let (extent, part, cut) = match (member.whole(), member.max_budget) {
                (Some(full), _) if full.len() + reserved <= left => (Inclusion::Full, full, None),
                (Some(_), _) => {
                    (Inclusion::Entry, &member.entry, Some("the budget has no room for its text".to_owned()))
                }
                (None, limit) => (
                    Inclusion::Entry,
                    &member.entry,
                    limit.map(|limit| format!("its text is over its `max_budget` of {limit}")),
                ),
            };
            left -= part.len();
            text += part;
            kept.insert(&member.name);
            shares.push(BudgetShare { name: member.name.clone(), extent, bytes: part.len(), cut });
        }
    }
    shares.retain(|share| share.extent != Inclusion::Dropped || !kept.contains(&*share.name));
    (text + xml::CLOSE, shares)
}

/// Why `party` cannot join the `kept` skills, if that would make two of one exclusive group.
fn clash(party: &[&BudgetItem], kept: &BTreeSet<&str>, groups: &[Vec<&str>]) -> Option<String> {
    for group in groups {
        let mut members = party.iter().map(|member| &*member.name).filter(|name| group.contains(name));
        let Some(first) = members.next() else { continue };
        if let Some(rival) = group.iter().find(|rival| kept.contains(**rival)) {
            return Some(format!("`{rival}` is ahead of it in an exclusive group"));
        }
        if let Some(second) = members.next() {
            return Some(format!("it would bring both `{first}` and `{second}` of an exclusive group"));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn items(is_full: bool) -> impl Strategy<Value = Vec<BudgetItem>> {
        let text = || "(<|>|&|\"|]]>|</skill>|\\x00|\\x1b|\u{ffff}|\n|я|word ){0,40}";
        proptest::collection::vec((text(), text(), proptest::option::of(0..200_usize)), 0..10).prop_map(
            move |skills| {
                let make = |(at, (about, body, limit)): (usize, (String, String, _))| {
                    BudgetItem::new(&format!("\"<{at}"), &about, "a&b", is_full.then_some(&body), limit)
                };
                skills.into_iter().enumerate().map(make).collect()
            },
        )
    }

    proptest! {
        #![proptest_config(crate::testing::generators::seeded(500))]

        #[test]
        fn the_prompt_is_well_formed_and_within_its_limits(
            mut skills in any::<bool>().prop_flat_map(items),
            bytes in 0..2000_usize,
            most in proptest::option::of(0..6_usize),
            required in 1..10_usize,
            rivals in proptest::sample::subsequence(vec!["\"<0", "\"<1", "\"<2"], 2),
        ) {
            skills.iter_mut().take(1).for_each(|first| first.requires.push(required));
            let limits = BudgetLimits { bytes, skills: most, exclusive_groups: std::slice::from_ref(&rivals) };
            let (text, shares) = spend(&skills, skills.len(), &limits);
            prop_assert!(text.len() <= bytes + FRAME);
            prop_assert_eq!(&text, &spend(&skills, skills.len(), &limits).0);
            let document = roxmltree::Document::parse(&text).unwrap();
            let kept: Vec<_> = shares.iter().filter(|share| share.extent != Inclusion::Dropped).map(|share| &*share.name).collect();
            let named = document.root_element().children().filter(|node| node.is_element());
            let named: Vec<_> = named.filter_map(|skill| skill.attribute("name").or_else(|| skill.first_element_child()?.text())).collect();
            prop_assert_eq!(&named, &kept);
            prop_assert!(kept.len() <= most.unwrap_or(10) && !rivals.iter().all(|rival| kept.contains(rival)));
            prop_assert!(!kept.contains(&"\"<0") || skills.get(required).is_none_or(|required| kept.contains(&&*required.name)));
        }

        #[test]
        fn no_skill_is_dropped_for_a_lower_one_that_is_as_large(skills in any::<bool>().prop_flat_map(items), bytes in 0..2000_usize) {
            let (_, shares) = spend(&skills, skills.len(), &BudgetLimits { bytes, skills: None, exclusive_groups: &[] });
            for (at, _) in shares.iter().enumerate().filter(|(_, share)| share.extent == Inclusion::Dropped) {
                prop_assert!(shares[at..].iter().all(|lower| lower.bytes < skills[at].least()));
            }
        }
    }
}
