//! `-v`: a line on stderr for each decision, git command and fallback.

use std::time::Instant;

use log::{LevelFilter, Log, Metadata, Record};

use super::output;
use crate::common::{escape, text};
use crate::mcp::POLLING_THREAD;

struct Logger {
    start: Instant,
}

/// Starts logging if `is_asked`, or if `NAVYK_LOG` has any value that does not mean "no".
pub fn start(is_asked: bool) {
    let variable = std::env::var("NAVYK_LOG").unwrap_or_default();
    let is_set = !variable.is_empty() && text::boolean(&variable) != Some(false);
    if (is_asked || is_set) && log::set_boxed_logger(Box::new(Logger { start: Instant::now() })).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
}

impl Log for Logger {
    /// Libraries log addresses and headers, which may hold keys.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("navyk::") && std::thread::current().name() != Some(POLLING_THREAD)
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let layer = record.target().split("::").nth(1).unwrap_or_default();
            let milliseconds = self.start.elapsed().as_secs_f64() * 1000.0;
            let message = escape::credentials(&record.args().to_string()).into_owned();
            output::log(&format!("[{milliseconds:7.1} ms] {layer}: {}\n", escape::line(&message)));
        }
    }

    fn flush(&self) {}
}
