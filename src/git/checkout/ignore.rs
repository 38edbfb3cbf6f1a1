//! What git ignores, by every source of rules that it has.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::{Checkout, GitIndex, RepositoryPaths};
use crate::common::{RelPath, Result, locked};
use crate::git::process;

/// No pipe holds less. Up to this many bytes of questions can be written while git's answers wait unread.
const PIPE: usize = 4096;

/// The line of an ignore file that keeps a path out of git.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IgnoreRule {
    /// From the top of the repository, unless it is absolute.
    file: String,
    line: String,
    pattern: String,
}

impl fmt::Display for IgnoreRule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{}` in {}:{}", self.pattern, self.file, self.line)
    }
}

impl Checkout {
    /// Whether git ignores `path`, which must have no link on the way to it and need not exist. What is tracked
    /// is not ignored, and neither is a folder that holds anything tracked.
    pub fn ignores(&self, path: &RelPath) -> Result<bool> {
        Ok(self.ignore_rules(std::slice::from_ref(path))?.iter().any(Option::is_some))
    }

    /// For each of `paths` that git [ignores](Self::ignores), the rule that says so.
    pub fn ignore_rules(&self, paths: &[RelPath]) -> Result<Vec<Option<IgnoreRule>>> {
        let mut rules = vec![None; paths.len()];
        let Some(repository) = self.repository() else { return Ok(rules) };
        let (mut places, mut questions) = (vec![], vec![]);
        for (at, path) in paths.iter().enumerate() {
            if path.is_root() || !self.tracked_in(path)?.is_empty() {
                continue;
            }
            // A submodule goes by its own rules alone, and a clone that merely lies here by ours too.
            if let Some((folder, nested)) = self.nested_at(&path.parent()) {
                let inside = RelPath::parse(&path[folder.len() + 1..]).unwrap_or_default();
                rules[at] = nested.ignore_rules(&[inside])?.pop().flatten();
                if !self.tracked_in(&folder)?.is_empty() {
                    continue;
                }
            }
            places.push(at);
            questions.push(path.clone());
        }
        if questions.is_empty() {
            return Ok(rules);
        }
        let mut slot = locked(&self.matcher);
        let matcher = slot.take().map_or_else(|| IgnoreMatcher::start(repository, self.index()?, &[]), Ok)?;
        let (matcher, answers) = matcher.ask(repository, &questions)?;
        *slot = Some(matcher);
        for (at, answer) in places.into_iter().zip(answers) {
            if let Some(rule) = answer {
                log::debug!("{} is ignored, by {rule}", paths[at]);
                rules[at] = Some(rule);
            }
        }
        Ok(rules)
    }

    /// Whether the repository's own `.gitignore` files match all of `paths`, so that every clone ignores them and
    /// not only this user.
    pub fn every_clone_ignores(&self, paths: &[RelPath]) -> Result<bool> {
        let Some(repository) = self.repository() else { return Ok(false) };
        let matcher =
            IgnoreMatcher::start(repository, self.index()?, &["-c", "core.excludesFile=/dev/null"])?;
        let mut files = vec![];
        for rule in matcher.ask(repository, paths)?.1 {
            match rule.and_then(|rule| RelPath::parse(&rule.file).ok()) {
                Some(file) if !files.contains(&file) => files.push(file),
                Some(_) => {}
                None => return Ok(false),
            }
        }
        // A `.gitignore` that is ignored itself reaches no clone.
        let inside =
            files.iter().filter_map(|file| RelPath::parse(file.strip_prefix(&repository.prefix)?).ok());
        Ok(self.ignore_rules(&inside.collect::<Vec<_>>())?.iter().all(Option::is_none))
    }

    /// The outermost repository that starts below the root, at or above `folder`.
    pub fn nested_at(&self, folder: &RelPath) -> Option<(RelPath, Arc<Self>)> {
        let mut known = locked(&self.nested);
        let mut outermost = None;
        for above in folder.ancestors() {
            let nested = known.entry(above.clone()).or_insert_with(|| {
                let place = above.under(&self.root);
                place.join(".git").exists().then(|| Arc::new(Self::new(&place)))
            });
            if let Some(nested) = nested {
                outermost = Some((above, nested.clone()));
            }
        }
        outermost
    }
}

/// A `git check-ignore` that stays running, so that one process answers every question of a command.
#[derive(Debug)]
pub struct IgnoreMatcher {
    child: Child,
    answers: Option<BufReader<ChildStdout>>,
    log: Option<JoinHandle<Vec<u8>>>,
}

impl IgnoreMatcher {
    fn start(repository: &RepositoryPaths, index: &GitIndex, options: &[&str]) -> Result<Self> {
        let mut git = repository.git();
        git.args(options).args(["check-ignore", "--stdin", "-z", "--verbose", "--non-matching"]);
        // Git searches its whole index for each path, so it gets that only when it has rules to read there.
        if !index.has_hidden_rules {
            git.arg("--no-index");
        }
        log::debug!("git check-ignore, in {}", repository.working_tree().display());
        let mut child = git.env("GIT_FLUSH", "1").spawn().map_err(process::cannot_start)?;
        let (answers, stderr) = (child.stdout.take().map(BufReader::new), child.stderr.take());
        let read_log = move || {
            let mut log = vec![];
            let _ = stderr.map(|mut stderr| stderr.read_to_end(&mut log));
            log
        };
        let mut matcher = Self { child, answers, log: None };
        matcher.log = Some(thread::Builder::new().spawn(read_log).map_err(process::cannot_start)?);
        Ok(matcher)
    }

    /// The rule that matches each of `paths`. A matcher that fails is not handed back.
    fn ask(
        mut self,
        repository: &RepositoryPaths,
        paths: &[RelPath],
    ) -> Result<(Self, Vec<Option<IgnoreRule>>)> {
        // The `./` keeps a leading `:` from being read as git's pathspec magic.
        let questions: Vec<String> =
            paths.iter().map(|path| format!("./{}{path}\0", repository.prefix)).collect();
        let longest = questions.iter().map(String::len).max().unwrap_or(PIPE);
        let mut rules = vec![];
        for batch in questions.chunks((PIPE / longest).max(1)) {
            if self.exchange(batch, &mut rules).is_err() {
                drop(self.child.stdin.take());
                let log = self.log.take().and_then(|log| log.join().ok());
                return Err(repository.refusal(&log.unwrap_or_default()));
            }
        }
        Ok((self, rules))
    }

    fn exchange(&mut self, questions: &[String], rules: &mut Vec<Option<IgnoreRule>>) -> io::Result<()> {
        let (Some(stdin), Some(answers)) = (&mut self.child.stdin, &mut self.answers) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        stdin.write_all(questions.concat().as_bytes())?;
        let mut field = || {
            let mut bytes = vec![];
            answers.read_until(0, &mut bytes)?;
            match bytes.pop() {
                Some(0) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
                _ => Err(io::Error::from(io::ErrorKind::UnexpectedEof)),
            }
        };
        for _ in questions {
            let (file, line, pattern, _path) = (field()?, field()?, field()?, field()?);
            let is_ignored = !file.is_empty() && !pattern.starts_with('!');
            rules.push(is_ignored.then_some(IgnoreRule { file, line, pattern }));
        }
        Ok(())
    }
}

impl Drop for IgnoreMatcher {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
