//! Spreads work over threads when there is enough of it to pay for starting them.

use rayon::prelude::*;

/// Hosts that are asked at once.
const CONNECTIONS: usize = 16;

/// Maps `items` in order, on all cores once there are `enough` of them.
pub fn map<T: Send, U: Send>(items: Vec<T>, enough: usize, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    if items.len() < enough {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}

/// Maps `items` in order, for work that mostly waits for the network.
pub fn map_waiting<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    let pool = || rayon::ThreadPoolBuilder::new().num_threads(items.len().min(CONNECTIONS)).build().ok();
    match (items.len() > 1).then(pool).flatten() {
        Some(pool) => pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect()),
        None => items.into_iter().map(work).collect(),
    }
}
