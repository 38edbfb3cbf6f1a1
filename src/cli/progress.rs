//! Progress bars for fetches and calls that take long enough to need one.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::common::options::ProgressListener;
use crate::common::{escape, locked};

/// A fetch that ends sooner than this shows nothing.
const DELAY: Duration = Duration::from_millis(300);
/// A log gets a line about the calls this often.
const LOG_PAUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Progress {
    display: OnceLock<(MultiProgress, Instant)>,
    /// Holding this is holding the terminal.
    bars: Mutex<HashMap<String, ProgressBar>>,
    /// When a log was last told of calls, and how many were done then.
    logged: Mutex<Option<(Instant, usize)>>,
}

impl Progress {
    fn display(&self) -> &(MultiProgress, Instant) {
        self.display.get_or_init(|| (MultiProgress::new(), Instant::now()))
    }

    fn bars(&self) -> MutexGuard<'_, HashMap<String, ProgressBar>> {
        locked(&self.bars)
    }
}

impl ProgressListener for Progress {
    fn progress(&self, repo: &str, report: &str) {
        let (display, since) = self.display();
        let Some((phase, rest)) = report.trim_start_matches("remote: ").split_once(':') else { return };
        let Some(percent) = rest.split('%').next().and_then(|number| number.trim().parse().ok()) else {
            return;
        };
        if since.elapsed() < DELAY {
            return;
        }
        let template = "{prefix:>10.cyan.bold} [{bar:20}] {pos:>3}% {wide_msg}";
        let Ok(style) = ProgressStyle::with_template(template) else { return };
        let start = || {
            display.add(ProgressBar::new(100).with_prefix("Fetching").with_style(style.progress_chars("=> ")))
        };
        let bar = self.bars().entry(repo.to_owned()).or_insert_with(start).clone();
        bar.set_message(escape::line(&format!("{repo}: {}", phase.to_lowercase())).into_owned());
        bar.set_position(percent);
    }

    fn calls(&self, verb: &str, done: usize, total: usize) {
        if !io::stderr().is_terminal() {
            let mut logged = locked(&self.logged);
            if logged
                .is_none_or(|(time, known)| done < known || (done > known && time.elapsed() >= LOG_PAUSE))
            {
                *logged = Some((Instant::now(), done));
                super::output::status(verb, &format!("{done}/{total}"));
            }
            return;
        }
        let template = "{prefix:>10.cyan.bold} [{bar:20}] {pos}/{len}, {elapsed} so far";
        let Ok(style) = ProgressStyle::with_template(template) else { return };
        let bar = ProgressBar::new(total as u64)
            .with_prefix(verb.to_owned())
            .with_style(style.progress_chars("=> "));
        self.bars()
            .entry(verb.to_owned())
            .or_insert_with(|| self.display().0.add(bar))
            .set_position(done as u64);
    }

    fn finished(&self, repo: &str) {
        if let Some(bar) = self.bars().remove(repo) {
            bar.finish_and_clear();
        }
    }

    fn note(&self, text: &str) {
        self.display().0.suspend(|| super::output::note(text));
    }

    fn with_terminal(&self, ask: &mut dyn FnMut()) {
        if io::stderr().is_terminal() {
            let _terminal = self.bars();
            self.display().0.suspend(ask);
        }
    }
}
