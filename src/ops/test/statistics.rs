//! Rates with their intervals, and whether two sets of runs differ by more than chance.

use serde::Serialize;

/// Two equal versions are called different, one way or the other, at most this often.
const FALSE_ALARMS: f64 = 0.01;
/// The normal quantile of a 95% interval.
const Z: f64 = 1.96;

/// How many runs passed, with Wilson's 95% interval for the true rate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    pub passed: usize,
    pub runs: usize,
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// There is no rate of no runs.
    pub fn new(passed: usize, runs: usize) -> Option<Self> {
        let (hits, total) = (passed as f64, runs as f64);
        let middle = hits + Z * Z / 2.0;
        let reach = Z * (hits * (total - hits) / total + Z * Z / 4.0).sqrt();
        let bound = |count: f64| (count / (total + Z * Z) * 1000.0).round().abs() / 1000.0;
        (runs > 0).then(|| Self { passed, runs, low: bound(middle - reach), high: bound(middle + reach) })
    }
}

/// How a version fares beside another. Of several findings, the last in this order counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Exact checks gave the same results.
    Same,
    /// Any difference is within the noise.
    Undecided,
    Better,
    Worse,
}

/// Compares the scores of new and old runs, which come in a pair of lists for each case.
///
/// This is an exact permutation test. If the versions are equal, any of a case's runs could as well have been the
/// new ones, so it asks how rare the new runs' total is among all such choices. Cases differ in difficulty, and so
/// runs are never exchanged between them.
pub fn compare(cases: &[(&[usize], &[usize])]) -> Change {
    let (mut chances, mut total) = (vec![1.0], 0);
    for (new, old) in cases {
        total += new.iter().sum::<usize>();
        chances = of_sum(&chances, &of_chosen_sum(&[*new, *old].concat(), new.len()));
    }
    let is_rare = |tail: &[f64]| tail.iter().sum::<f64>() <= FALSE_ALARMS / 2.0;
    if is_rare(&chances[..=total]) {
        Change::Worse
    } else if is_rare(&chances[total..]) {
        Change::Better
    } else {
        Change::Undecided
    }
}

/// The chance of each sum, when `count` of `scores` are chosen at random.
fn of_chosen_sum(scores: &[usize], count: usize) -> Vec<f64> {
    let highest = count * scores.iter().max().unwrap_or(&0);
    // The number of ways to choose so many of the scores seen so far, by their sum.
    let mut ways = vec![vec![0.0; highest + 1]; count + 1];
    ways[0][0] = 1.0;
    for &score in scores {
        for chosen in (0..count).rev() {
            for sum in score..=highest {
                ways[chosen + 1][sum] += ways[chosen][sum - score];
            }
        }
    }
    let all: f64 = ways[count].iter().sum();
    ways[count].iter().map(|ways| ways / all).collect()
}

/// The chance of each sum of two independent numbers.
fn of_sum(first: &[f64], second: &[f64]) -> Vec<f64> {
    let mut chances = vec![0.0; first.len() + second.len() - 1];
    for (b, b_chance) in second.iter().enumerate().filter(|(_, chance)| **chance > 0.0) {
        for (a, a_chance) in first.iter().enumerate() {
            chances[a + b] += a_chance * b_chance;
        }
    }
    chances
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        let bounds = |passed, runs| Rate::new(passed, runs).map(|rate| (rate.low, rate.high));
        assert_eq!(
            [bounds(8, 10), bounds(0, 3), bounds(0, 0)],
            [Some((0.49, 0.943)), Some((0.0, 0.562)), None]
        );
    }

    #[test]
    fn a_clear_difference_needs_enough_runs() {
        assert_eq!(compare(&[(&[0; 5], &[1; 5])]), Change::Worse);
        assert_eq!(compare(&[(&[7, 6, 7, 7, 5], &[2, 3, 1, 4, 2])]), Change::Better);
        assert_eq!(compare(&[(&[0; 3], &[1; 3])]), Change::Undecided);
        assert_eq!(compare(&[(&[0; 3], &[1; 3]), (&[0; 3], &[1; 3])]), Change::Worse);
        assert_eq!(compare(&[(&[0; 9], &[0; 9]), (&[4; 9], &[4; 9])]), Change::Undecided);
    }

    #[test]
    fn of_all_tosses_of_a_coin_at_most_one_in_a_hundred_is_decided() {
        // Each number's bits are the results of two cases, with four new and four old runs each.
        let is_decided = |tosses: &usize| {
            let runs: Vec<usize> = (0..16).map(|bit| tosses >> bit & 1).collect();
            compare(&[(&runs[..4], &runs[4..8]), (&runs[8..12], &runs[12..])]) != Change::Undecided
        };
        let decided = (0..1 << 16).filter(is_decided).count();
        assert!(decided > 0 && decided <= (1 << 16) / 100, "{decided}");
    }
}
