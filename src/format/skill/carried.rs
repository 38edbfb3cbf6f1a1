//! Where a copy keeps the files that its skill names outside its own folder.

use super::SKILL_MD;
use crate::common::RelPath;

/// The folder in a copy that stands for the root of the skill's source.
pub const CARRIED: &str = "_upstream";

/// The place in a copy of the source's `path`. Some agents would take a SKILL.md there for one more skill.
pub fn carried_path(path: &RelPath) -> RelPath {
    let place = RelPath::fixed(CARRIED).unchecked_child(path);
    if path.file_name().eq_ignore_ascii_case(SKILL_MD) {
        place.parent().unchecked_child(&path.file_name().replace('.', ".upstream."))
    } else {
        place
    }
}

/// The path in the source of a copy's `file`, if that is a carried one.
pub fn carried_from(file: &RelPath) -> Option<RelPath> {
    file.below(&RelPath::fixed(CARRIED))
}

/// Whether a file with this name holds a licence: `LICENSE`, `LICENCE.txt`, `LICENSE-MIT`, `COPYING`.
pub fn is_licence(name: &str) -> bool {
    let name = [".md", ".txt", ".rst"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let (word, variant) = name.split_once(['-', '.']).unwrap_or((name, ""));
    ["license", "licence", "unlicense", "copying"].iter().any(|known| word.eq_ignore_ascii_case(known))
        && (variant.is_empty() || variant.starts_with(|c: char| c.is_ascii_uppercase()))
}
