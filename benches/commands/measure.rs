//! Wall time and peak memory.

use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::Repo;

/// A copy, as an install makes one. On Linux the file that the linker has just written starts more slowly.
pub const NAVYK: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/navyk");

/// For each of `count` contestants, the median milliseconds that `time` returns. They take turns for about a second
/// each, and the first turn only warms the caches.
pub fn medians(count: usize, mut time: impl FnMut(usize) -> Duration) -> Vec<f64> {
    let (begun, mut turns) = (Instant::now(), vec![]);
    while turns.len() < 4 || (turns.len() < 200 && begun.elapsed().as_secs() < count as u64) {
        turns.push((0..count).map(&mut time).collect::<Vec<_>>());
    }
    let median = |at: usize| {
        let mut times: Vec<Duration> = turns[1..].iter().map(|turn| turn[at]).collect();
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1000.0
    };
    (0..count).map(median).collect()
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// A command line in a project.
pub struct Job<'a> {
    app: &'a Repo,
    program: PathBuf,
    arguments: Vec<String>,
}

impl<'a> Job<'a> {
    /// `None` if the program is not installed. In `line`, a `+` stands for a space within an argument.
    pub fn new(app: &'a Repo, program: &str, line: &str) -> Option<Self> {
        // Left to search the PATH, the standard library starts a program in a slower way.
        let program = std::env::split_paths(&std::env::var_os("PATH")?)
            .map(|folder| folder.join(program))
            .find(|path| path.is_file())?;
        Some(Self { app, program, arguments: line.split(' ').map(|word| word.replace('+', " ")).collect() })
    }

    fn run(&self, wrapper: &[&str]) -> Option<Duration> {
        let mut words = wrapper
            .iter()
            .copied()
            .chain(self.program.to_str())
            .chain(self.arguments.iter().map(String::as_str));
        let mut command = self.app.program(words.next()?);
        let input = File::open(self.app.path.join("hook.json")).map_or(Stdio::null(), Stdio::from);
        command.args(words).stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
        let start = Instant::now();
        let (status, time) = (command.status().ok()?, start.elapsed());
        // A linter that finds fault with made-up skills has still done its work.
        assert!(status.success() || self.program.ends_with("agnix"), "{command:?}");
        Some(time)
    }

    pub fn time(&self) -> Duration {
        self.run(&[]).unwrap()
    }

    /// In MB, where GNU `time` is installed.
    fn peak(&self) -> Option<u64> {
        let report = self.app.top().join("peak");
        self.run(&["/usr/bin/time", "-f", "%M", "-o", report.to_str()?])?;
        std::fs::read_to_string(report)
            .ok()?
            .lines()
            .last()?
            .parse::<u64>()
            .ok()
            .map(|kib| kib.div_ceil(1024))
    }
}

pub fn heading(cells: &[&str]) {
    println!("\n| {} |\n{}|", cells.join(" | "), "|---".repeat(cells.len()));
}

pub fn row(label: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {label} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

/// Three digits, or all those before the point.
pub fn milliseconds(time: f64) -> String {
    format!("{time:.*} ms", [time < 100.0, time < 10.0].into_iter().filter(|&is| is).count())
}

/// Prints what navyk takes for `line` in each of `apps`, after `prepare`, which is not timed.
pub fn command(label: &str, apps: &[Repo], line: impl Fn(&Repo) -> String, prepare: impl Fn(&Repo)) {
    let jobs: Vec<Job> = apps.iter().map(|app| Job::new(app, NAVYK, &line(app)).unwrap()).collect();
    let prepared = |at: usize| {
        prepare(&apps[at]);
        &jobs[at]
    };
    let cell = |(at, time)| {
        milliseconds(time) + &prepared(at).peak().map(|peak| format!(", {peak} MB")).unwrap_or_default()
    };
    row(label, medians(jobs.len(), |at| prepared(at).time()).into_iter().enumerate().map(cell));
}

/// The same for each of `lines`, which need no preparing.
pub fn commands(apps: &[Repo], lines: &[&str]) {
    for &line in lines {
        command(&format!("`{}`", line.replace('+', " ")), apps, |_| line.to_owned(), |_| {});
    }
}
