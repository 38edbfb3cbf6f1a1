//! Makes many calls side by side. Each answer goes into the cache as it arrives, so no stop loses one.

mod interrupt;
mod question;

pub use question::{Call, Question, Responder};

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;

use super::model::{ModelEvent, Tokens};
use crate::cache::Cache;
use crate::common::options::ProgressListener;
use crate::common::{Error, ErrorKind, IoContext, Result, locked};
use interrupt::Interrupt;

/// After so many failures in a row, the cause is taken to be lasting, and no further call is started.
const FAILURES: usize = 8;
/// How often the waiting thread looks for Ctrl-C and shows progress.
const TICK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug)]
pub struct BatchOptions {
    /// The calls that may be under way at once.
    pub jobs: usize,
    /// The most requests to send, counting each step of a model's use of tools.
    pub max_calls: Option<usize>,
    /// Ask again even where the cache has an answer.
    pub is_fresh: bool,
}

/// What a run has cost.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Spent {
    /// The requests that were sent, and the runs of an agent.
    pub made: usize,
    /// The answers that came from the cache.
    pub cached: usize,
    /// As far as the endpoint reports them.
    pub tokens: Tokens,
}

/// The answers of one run.
pub struct Batch {
    cache: Cache,
    options: BatchOptions,
    answers: HashMap<String, Result<String>>,
    shared: Arc<Shared>,
    cached: usize,
    failures_in_a_row: usize,
    /// The signal that stopped the run.
    pub interrupted_by: Option<i32>,
}

/// What the workers share with the thread that waits for them.
#[derive(Default)]
struct Shared {
    queue: Mutex<Vec<Call>>,
    is_stopped: AtomicBool,
    made: AtomicUsize,
    tokens: Mutex<Tokens>,
}

impl Batch {
    pub fn new(cache: Cache, options: BatchOptions) -> Self {
        let (answers, shared) = Default::default();
        Self { cache, options, answers, shared, cached: 0, failures_in_a_row: 0, interrupted_by: None }
    }

    pub fn spent(&self) -> Spent {
        let made = self.shared.made.load(Ordering::SeqCst);
        Spent { made, cached: self.cached, tokens: *locked(&self.shared.tokens) }
    }

    /// What came of `call`. There is nothing if the run stopped before it.
    pub fn answer(&self, call: &Call) -> Option<&Result<String>> {
        self.answers.get(&call.key)
    }

    /// Takes what the cache has for `calls`, and returns those that are still to be made, each once.
    pub fn recall<'c>(&mut self, calls: impl IntoIterator<Item = &'c Call>) -> Vec<Call> {
        let (mut open, mut seen) = (vec![], HashSet::new());
        for call in calls {
            if self.answers.contains_key(&call.key) || !seen.insert(&call.key) {
                continue;
            }
            let kept = if self.options.is_fresh { None } else { self.cache.answer(&call.key) };
            match kept.filter(|answer| (call.question.check)(answer).is_ok()) {
                Some(answer) => {
                    self.cached += 1;
                    self.answers.insert(call.key.clone(), Ok(answer));
                }
                None => open.push(call.clone()),
            }
        }
        open
    }

    /// Makes the `calls`, until Ctrl-C or a lasting failure. `verb` names them in the display of progress.
    pub fn make(&mut self, calls: Vec<Call>, verb: &str, listener: &dyn ProgressListener) -> Result<()> {
        if calls.is_empty() || self.interrupted_by.is_some() || self.failures_in_a_row >= FAILURES {
            return Ok(());
        }
        let interrupt = Interrupt::watch()?;
        // An agent reads its instructions from the folders above its own, and the cache may lie in the project.
        let scratch = tempfile::Builder::new().prefix("navyk-test-").tempdir();
        let scratch = scratch.doing("write in", &std::env::temp_dir())?;
        let has_agent = calls.iter().any(|call| matches!(*call.question.responder, Responder::Agent(..)));
        let (total, (sender, results)) = (calls.len(), mpsc::channel());
        *locked(&self.shared.queue) = calls.into_iter().rev().collect();
        for _ in 0..self.options.jobs.clamp(1, total) {
            let (shared, scratch, sender) = (self.shared.clone(), scratch.path().to_owned(), sender.clone());
            let worker = Worker { shared, scratch, sender, max_calls: self.options.max_calls };
            let started = std::thread::Builder::new().spawn(|| worker.run());
            started.map_err(|cause| Error::environment(format!("cannot start a thread: {cause}")))?;
        }
        drop(sender);
        let mut done = 0;
        while self.interrupted_by.is_none() {
            listener.calls(verb, done, total);
            match results.recv_timeout(TICK) {
                Ok((key, answer)) => {
                    self.keep(key, answer, listener);
                    done += 1;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            self.interrupted_by = interrupt.signal();
        }
        if self.interrupted_by.is_some() {
            self.shared.is_stopped.store(true, Ordering::SeqCst);
            // An agent has to be ended, which is quick. A request to a model ends with the process.
            let last: Vec<_> =
                if has_agent { results.iter().collect() } else { results.try_iter().collect() };
            for (key, answer) in last.into_iter().filter(|(_, answer)| answer.is_ok()) {
                self.keep(key, answer, listener);
            }
        }
        listener.finished(verb);
        Ok(())
    }

    fn keep(&mut self, key: String, answer: Result<String>, listener: &dyn ProgressListener) {
        match &answer {
            Ok(text) => {
                self.failures_in_a_row = 0;
                if let Err(error) = self.cache.keep_answer(&key, text) {
                    listener.note(&format!("an answer was not cached: {}", error.message));
                }
            }
            Err(_) => self.failures_in_a_row += 1,
        }
        if self.failures_in_a_row >= FAILURES {
            locked(&self.shared.queue).clear();
        }
        self.answers.insert(key, answer);
    }
}

struct Worker {
    shared: Arc<Shared>,
    scratch: PathBuf,
    sender: Sender<(String, Result<String>)>,
    max_calls: Option<usize>,
}

impl Worker {
    fn run(self) {
        let is_stopped = || self.shared.is_stopped.load(Ordering::SeqCst);
        let next = || if is_stopped() { None } else { locked(&self.shared.queue).pop() };
        while let Some(call) = next() {
            let answer = call.question.ask(&self.scratch, &mut |event| self.count(&event), &is_stopped);
            let _ = self.sender.send((call.key, answer));
        }
    }

    fn count(&self, event: &ModelEvent) -> Result<()> {
        match event {
            ModelEvent::Used(tokens) => *locked(&self.shared.tokens) += *tokens,
            ModelEvent::Request => {
                let most = self.max_calls.unwrap_or(usize::MAX);
                let one_more = |made: usize| (made < most).then(|| made + 1);
                if self.shared.made.fetch_update(Ordering::SeqCst, Ordering::SeqCst, one_more).is_err() {
                    let error =
                        Error::new(ErrorKind::Agent, format!("the limit of {most} calls was reached"));
                    return Err(error.hint("raise `--max-calls`; what has been answered is cached"));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
