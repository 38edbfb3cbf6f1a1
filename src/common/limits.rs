//! How much input navyk takes. Each refusal names its limit.

use crate::common::error::Error;
use crate::common::rule::Rule;

pub const MIB: usize = 1 << 20;

/// A skill file, ai.yaml, navyk.yaml or ai.lock, in bytes.
pub const FILE: usize = 4 * MIB;
/// Levels of nesting in YAML, and of `if` and `for` in a skill.
pub const DEPTH: usize = 64;
/// Nodes in one YAML document, counting each use of an alias in full.
pub const YAML_NODES: usize = 250_000;
/// Text in one YAML document, counting each use of an alias in full.
pub const YAML_TEXT: usize = 2 * FILE;
/// Tags that the loops of one text repeat.
pub const REPEATS: usize = 100_000;
/// Includes in one skill, counting those in included files.
pub const INCLUDES: usize = 256;
/// Levels of includes. For an import, each takes a request.
pub const INCLUDE_DEPTH: usize = 8;
/// Problems that `lint` reports in one file.
pub const PROBLEMS: usize = 1000;
/// Inputs of one skill.
pub const INPUTS: usize = 256;
/// Checks of one test case.
pub const CHECKS: usize = 100;
/// Skills in one prompt, counting every step and requirement.
pub const PARTS: usize = 100;
/// Files in a skill's folder.
pub const FOLDER_FILES: usize = 10_000;
/// Bytes in a skill's folder.
pub const FOLDER_BYTES: usize = 256 * MIB;
/// Folders visited in one search for skills.
pub const SEARCH_FOLDERS: usize = 500_000;
/// Skills found in one search.
pub const SEARCH_SKILLS: usize = 50_000;
/// The paths that one search goes through, in bytes.
pub const SEARCH_PATHS: usize = 128 * MIB;
/// A rendered prompt, and so any one value, in bytes.
pub const PROMPT: usize = 16 * MIB;
/// The stream of one answer of a model, in bytes.
pub const ANSWER: usize = 256 * MIB;
/// One answer of the public index, in bytes.
pub const INDEX_ANSWER: usize = MIB;
/// The text between a tag's brackets, in bytes. Anything longer is prose.
pub const TAG: usize = 1024;
/// A trigger's compiled pattern, in bytes.
pub const PATTERN: usize = 4 * MIB;
/// The `words` of all of a skill's triggers, in bytes.
pub const TRIGGER_WORDS: usize = 32 * 1024;
/// MiniJinja fuel for one expression. A unit pays for one instruction or 64 bytes.
pub const TAG_FUEL: u64 = 1_000_000;
/// MiniJinja fuel that the expressions of one text share.
pub const TEXT_FUEL: u64 = 8 * TAG_FUEL;

/// The words for a size limit in a message.
pub fn over(bytes: usize) -> String {
    match bytes / MIB {
        0 => format!("over the limit of {} KiB", bytes / 1024),
        whole => format!("over the limit of {whole} MiB"),
    }
}

/// The refusal of an import past [`FOLDER_BYTES`].
pub fn folder_too_large() -> Error {
    Error::breaking(Rule::TooLarge, format!("it is {}", over(FOLDER_BYTES)))
}

/// The refusal to write a file past [`FILE`].
pub fn file_too_large(path: &str) -> Error {
    Error::content(format!("{path} would be {}", over(FILE)))
}
