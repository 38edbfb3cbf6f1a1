//! Turns Ctrl-C into a request to stop, for as long as a run lasts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::common::{Error, Result};

#[cfg(unix)]
const SIGNALS: [i32; 3] = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

pub struct Interrupt {
    signal: Arc<AtomicUsize>,
    /// Once this is set, a signal ends the process as usual.
    is_over: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn watch() -> Result<Self> {
        let (signal, is_over) = <(Arc<AtomicUsize>, Arc<AtomicBool>)>::default();
        for number in SIGNALS {
            flag::register_conditional_default(number, is_over.clone())
                .and_then(|_| flag::register_usize(number, signal.clone(), number as usize))
                .map_err(|cause| Error::environment(format!("cannot watch for Ctrl-C: {cause}")))?;
        }
        Ok(Self { signal, is_over })
    }

    /// The signal that has come, if one has.
    pub fn signal(&self) -> Option<i32> {
        Some(self.signal.load(Ordering::SeqCst) as i32).filter(|&signal| signal != 0)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
    }
}
