//! The one rule for which of several skills with one name is meant.

use std::cmp::Reverse;

use crate::format::SkillPath;
use crate::source::Origin;

/// The greater rank wins. The fields count in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Whatever a repository has or names beats what merely ships with navyk.
    pub is_declared: bool,
    /// How many `extends` lead to the repository that declares it. The project beats its bases.
    pub distance: Reverse<usize>,
    /// As that repository sees it: local beats import, which beats bundled.
    pub origin: Origin,
    /// The parts in a local skill's path. Shallow beats deep.
    pub depth: Reverse<usize>,
}

impl Rank {
    /// The rank of an entry of the project's own ai.yaml, wherever its skill lies.
    pub fn of_entry(origin: Origin) -> Self {
        Self { is_declared: true, distance: Reverse(0), origin, depth: Reverse(0) }
    }

    /// The rank of a skill among those of its own repository.
    pub fn of_path(skill: &SkillPath) -> Self {
        Self { depth: Reverse(skill.depth()), ..Self::of_entry(Origin::Local) }
    }
}

/// How the rivals for one name have fared.
pub struct Precedence<T> {
    /// The first of those with the highest rank.
    pub winner: T,
    /// The others with that rank. With any, the name is ambiguous.
    pub tied: Vec<T>,
    /// The rest, highest first.
    pub hidden: Vec<T>,
}

/// `None` if there are no `rivals`.
pub fn decide<T>(mut rivals: Vec<T>, rank: impl Fn(&T) -> Rank) -> Option<Precedence<T>> {
    rivals.sort_by_key(|rival| Reverse(rank(rival)));
    let mut rivals = rivals.into_iter();
    let winner = rivals.next()?;
    let (tied, hidden) = rivals.partition(|rival| rank(rival) == rank(&winner));
    Some(Precedence { winner, tied, hidden })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Origin::{Catalog, Import, Local, System};

    /// Each rival is whether it is declared, its distance, its origin and its depth.
    #[test]
    fn each_field_counts_only_where_those_before_it_are_equal() {
        for (rivals, winner, tied, hidden) in [
            (&[(true, 0, Import, 0), (true, 0, Local, 9)][..], 1, &[][..], &[0][..]),
            (&[(true, 0, Catalog, 0), (true, 0, Import, 0), (true, 0, System, 0)], 1, &[], &[0, 2]),
            (&[(true, 1, Local, 3), (true, 0, Catalog, 0)], 1, &[], &[0]),
            (&[(true, 2, Local, 3), (true, 1, Import, 0)], 1, &[], &[0]),
            (&[(false, 0, System, 0), (true, 5, Import, 0)], 1, &[], &[0]),
            (&[(true, 0, Local, 4), (true, 0, Local, 3)], 1, &[], &[0]),
            (&[(true, 0, Local, 5), (true, 0, Local, 4), (true, 0, Local, 4)], 1, &[2], &[0]),
            (&[(true, 0, Import, 0), (true, 0, Import, 0)], 0, &[1], &[]),
            (&[(true, 1, Import, 0), (true, 1, Import, 0), (true, 0, Import, 0)], 2, &[], &[0, 1]),
        ] {
            let rank = |at: &usize| {
                let (is_declared, distance, origin, depth) = rivals[*at];
                Rank { is_declared, distance: Reverse(distance), origin, depth: Reverse(depth) }
            };
            let outcome = decide((0..rivals.len()).collect(), rank).unwrap();
            assert_eq!((outcome.winner, &*outcome.tied, &*outcome.hidden), (winner, tied, hidden));
        }
    }
}
