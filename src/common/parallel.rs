//! Spreads work over threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

/// Takes the lock. A thread that panicked has left nothing half done that matters here.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Hosts that are asked at once.
const CONNECTIONS: usize = 16;

/// Maps `items` in order, on all cores. A lone item starts no thread.
pub fn map<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    if items.len() < 2 {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}

/// Does `work` on each of `items`, where it mostly waits for the network.
///
/// These are plain threads: one of a pool would take on a second item while it holds the first one's lock,
/// and two processes could then wait for each other.
pub fn each_waiting<T: Send>(items: Vec<T>, work: impl Fn(T) + Sync) {
    let helpers = items.len().min(CONNECTIONS).saturating_sub(1);
    let queue = Mutex::new(items.into_iter());
    let next = || locked(&queue).next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    std::thread::scope(|scope| {
        // If a thread cannot be started, the others take its items from the queue.
        (0..helpers).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, drain)));
        drain();
    });
}

/// Does `work` here, and meanwhile `waiting` on a thread of its own, where that mostly waits for another process.
pub fn both<T, U: Send>(work: impl FnOnce() -> T, waiting: impl Fn() -> U + Sync) -> (T, U) {
    std::thread::scope(|scope| {
        let helper = std::thread::Builder::new().spawn_scoped(scope, &waiting);
        let done = work();
        (done, helper.ok().and_then(|helper| helper.join().ok()).unwrap_or_else(&waiting))
    })
}
