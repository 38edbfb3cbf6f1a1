//! A prompt being written, which knows prose from values.

use std::collections::BTreeSet;

/// What makes some agents run a command.
const COMMANDS: [&str; 2] = ["!`", "```!"];
/// The same, and what they replace with the user's words before they look for commands.
const MARKS: &[&str] =
    &[COMMANDS[0], COMMANDS[1], "$ARGUMENTS", "$0", "$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8", "$9"];

#[derive(Debug, Default)]
pub struct Output {
    pub text: String,
    /// The inputs whose values the text has stated.
    pub placed: BTreeSet<String>,
    /// Whether the text leaves a value or a branch for the agent to settle.
    pub has_directions: bool,
    /// Whether the reader acts on [`MARKS`]. Then only those that stand whole in the prose stay marks.
    is_guarded: bool,
    /// The last place where a value ended or a tag was cut out.
    seam: Option<usize>,
}

impl Output {
    pub fn new(is_guarded: bool) -> Self {
        Self { is_guarded, ..Self::default() }
    }

    /// An empty output for a later part of the same prompt.
    pub fn continued(&self) -> Self {
        Self { placed: self.placed.clone(), ..Self::new(self.is_guarded) }
    }

    /// Notes that what comes next did not stand beside what came before.
    pub fn seam(&mut self) {
        self.seam = self.is_guarded.then_some(self.text.len());
    }

    pub fn prose(&mut self, text: &str) {
        if let Some(since) = self.seam.map(|seam| self.text.len() - seam) {
            // A space goes in if a mark would reach back over the seam.
            let spans = |mark: &&str| {
                (since + 1..mark.len())
                    .any(|at| self.text.ends_with(&mark[..at]) && text.starts_with(&mark[at..]))
            };
            if MARKS.iter().any(spans) {
                self.text.push(' ');
            }
        }
        self.text += text;
    }

    /// Prose whose shell lines are to be read, and not run.
    pub fn prose_without_commands(&mut self, text: &str) {
        if self.is_guarded { self.prose(&break_marks(text, &COMMANDS)) } else { self.prose(text) }
    }

    pub fn value(&mut self, text: &str) {
        if !self.is_guarded {
            return self.prose(text);
        }
        self.seam();
        self.prose(&break_marks(text, MARKS));
        self.seam();
    }

    /// Words that stand for a tag which the agent has to settle.
    pub fn direction(&mut self, words: &str) {
        self.value(&format!("[{words}]"));
        self.has_directions = true;
    }
}

/// Puts a space into each of `marks` in `text`.
fn break_marks(text: &str, marks: &[&str]) -> String {
    let mut text = text.to_owned();
    for mark in marks {
        if text.contains(mark) {
            let (head, tail) = mark.split_at(if mark.starts_with('`') { 3 } else { 1 });
            text = text.replace(mark, &format!("{head} {tail}"));
        }
    }
    text
}
