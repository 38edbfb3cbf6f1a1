//! The variables that agents fill in as they load a skill: its folder, and the user's task.

use crate::common::Span;

/// The spellings of the skill's folder.
const FOLDER: [&str; 3] = ["${CLAUDE_SKILL_DIR}", "$CLAUDE_SKILL_DIR", "{baseDir}"];
const TASK: &str = "$ARGUMENTS";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variable {
    Folder,
    Task,
}

/// What the variables become. One without a value stays as it is.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    pub folder: Option<SkillFolder>,
    pub task: Option<String>,
}

#[derive(Clone, Debug)]
pub enum SkillFolder {
    /// A path that replaces the variable.
    At(String),
    /// The name of a folder beside the one that the agent will put in for the variable.
    Beside(String),
}

impl SkillFolder {
    /// Whether a shell takes it for a path and nothing else, in quotes or not.
    pub fn is_inert(&self) -> bool {
        let (Self::At(text) | Self::Beside(text)) = self;
        text.chars().all(|c| c.is_alphanumeric() || "/._-+@:,".contains(c))
    }
}

impl Variable {
    /// Each variable in `text`, in order.
    pub fn all_in(text: &str) -> impl Iterator<Item = (Span, Self)> {
        memchr::memchr2_iter(b'$', b'{', text.as_bytes()).filter_map(|at| {
            let (before, rest) = text.split_at(at);
            let written = FOLDER.into_iter().chain([TASK]).find(|written| rest.starts_with(written))?;
            let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '[';
            let is_longer = !written.ends_with('}') && rest[written.len()..].starts_with(goes_on);
            // `${baseDir}` and `{{baseDir}}` belong to other languages.
            let is_foreign = written.starts_with('{') && before.ends_with(['$', '{']);
            let variable = if written == TASK { Self::Task } else { Self::Folder };
            (!is_longer && !is_foreign).then_some((at..at + written.len(), variable))
        })
    }
}

/// Follows a growing text, to tell whether its end lies in a command that an agent would run.
///
/// Every opening mark counts, even one that ends inline code, since agents differ in which they obey.
#[derive(Debug, Default)]
pub struct ShellLines {
    /// How much of the text has been read.
    read: usize,
    is_in_line: bool,
    is_in_fence: bool,
}

impl ShellLines {
    pub fn is_open_after(&mut self, text: &str) -> bool {
        for end in self.read + 1..=text.len() {
            let so_far = &text.as_bytes()[..end];
            if so_far.ends_with(b"`") {
                self.is_in_line = so_far.ends_with(b"!`");
                self.is_in_fence &= !so_far.ends_with(b"```");
            }
            self.is_in_fence |= so_far.ends_with(b"```!");
        }
        self.read = text.len();
        self.is_in_line || self.is_in_fence
    }
}
