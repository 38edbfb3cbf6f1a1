//! Locks that keep navyk's processes out of each other's way. The system releases them when a process dies.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use crate::common::error::{Error, Result};
use crate::common::options::Options;

/// A wait that ends sooner than this is not mentioned.
const QUIET: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

/// Calls `try_lock` on `file` until that succeeds, or the user's patience has run out. `holder` says who may
/// have the lock.
pub fn acquire(
    file: &File,
    try_lock: fn(&File) -> Result<(), TryLockError>,
    holder: &str,
    options: &Options,
) -> Result<()> {
    let (start, mut has_told) = (Instant::now(), false);
    loop {
        match try_lock(file) {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(cause)) => {
                return Err(Error::environment(format!("cannot lock out {holder}: {cause}")));
            }
            Err(TryLockError::WouldBlock) => {}
        }
        if start.elapsed() >= options.patience {
            let message = format!("gave up after waiting {} s for {holder}", options.patience.as_secs());
            return Err(Error::environment(message).hint(
                "let it finish, or end it if it is suspended; NAVYK_GIT_TIMEOUT sets how long to wait",
            ));
        }
        if start.elapsed() >= QUIET && !has_told {
            options.listener.note(&format!("waiting for {holder}"));
            has_told = true;
        }
        std::thread::sleep(POLL);
    }
}
