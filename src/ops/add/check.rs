//! Reads a skill that is to be added, and says what it brings.

use std::path::Path;

use super::choice::WantedSkill;
use super::listing::declared_name;
use crate::common::{Error, Network, RelPath, Rule, SkillName, fs, limits, words};
use crate::config::Pin;
use crate::format::markdown::Markdown;
use crate::format::skill::capabilities::is_lfs_pointer;
use crate::format::skill::carried::carried_from;
use crate::format::{Capabilities, FileEntry, Input, SkillPath, references};
use crate::resolve::FailedSkill;
use crate::source::{FetchedSkill, LocalSource, Source, VerifyScope};

/// From this many files on, a skill's size is worth a word.
const MANY_FILES: usize = 200;

/// A skill that has been read and found sound.
pub struct CheckedSkill {
    pub located: SkillPath,
    pub pin: Option<Pin>,
    /// The name in its front matter, if it is to go by that.
    pub declared: Option<SkillName>,
    pub inputs: Vec<Input>,
    pub capabilities: Capabilities,
    pub notes: Vec<String>,
    /// Why it is taken, if it was not asked for.
    pub reason: Option<String>,
}

pub fn check(
    source: &dyn Source,
    disk: &LocalSource,
    wanted: WantedSkill,
) -> Result<CheckedSkill, FailedSkill> {
    let WantedSkill { located, note, reason } = wanted;
    let refuse = |problems| FailedSkill::new(located.name.clone(), problems);
    let blame = |error| refuse(source.location(&located).explain(error));
    let fetched = source.fetch(&located, VerifyScope::AllFiles, Network::Online).map_err(blame)?;
    let (skill, problems) = fetched.read(located.name.clone(), disk);
    let FetchedSkill { form, text, files } = fetched;
    if !problems.is_empty() {
        return Err(refuse(problems));
    }
    let (pinned, folder) = (files.pinned_files(), files.folder(form));
    let capabilities = Capabilities::of(&skill, pinned, folder);
    let is_named = |pointer: &&String| {
        text.text.contains(
            carried_from(&RelPath::parse(pointer).unwrap_or_default()).as_deref().unwrap_or(pointer),
        )
    };
    let needed: Vec<&String> = capabilities.lfs_pointers.iter().filter(is_named).collect();
    if !needed.is_empty() || is_lfs_pointer(text.text.as_bytes()) {
        let files = if needed.is_empty() { "its own file".to_owned() } else { words::list(needed, "and") };
        let message = format!("`{}` needs {files} from Git LFS, which navyk does not fetch", located.name);
        return Err(blame(
            Error::breaking(Rule::Unusable, message)
                .hint("copy the skill from a clone into .sourcecraft/skills/"),
        ));
    }
    let mut notes = Vec::from_iter(note);
    if let Some(folder) = folder {
        notes.extend(size(&located, pinned, folder));
        notes.extend(files.pin().and_then(|pin| not_brought(pin, pinned, folder)));
    }
    let (pin, declared) = (files.pin().cloned(), declared_name(&skill));
    Ok(CheckedSkill { located, pin, declared, inputs: skill.inputs, capabilities, notes, reason })
}

fn size(located: &SkillPath, files: &[FileEntry], folder: &Path) -> Option<String> {
    let is_whole = located.path.is_root() && files.len() > 1;
    if !is_whole && files.len() < MANY_FILES {
        return None;
    }
    let bytes: u64 = files
        .iter()
        .filter_map(|file| file.path.under(folder).metadata().ok())
        .map(|found| found.len())
        .sum();
    let lead = if is_whole { "its folder is the whole repository: " } else { "" };
    Some(format!("{lead}{} files, {}", files.len(), indicatif::HumanBytes(bytes)))
}

/// Counts the files that carried ones link to in turn.
fn not_brought(pin: &Pin, files: &[FileEntry], folder: &Path) -> Option<String> {
    let mut absent = std::collections::BTreeSet::new();
    for file in files.iter().filter(|file| references::is_markdown(&file.path)) {
        let Some(upstream) = carried_from(&file.path) else { continue };
        let Ok(text) = fs::to_source(String::new(), fs::read(&file.path.under(folder), limits::FILE)) else {
            continue;
        };
        let target = |link: &str| upstream.parent().follow(&references::linked_path(link)?).ok();
        let is_absent = |link: &str| target(link).is_some_and(|path| !pin.outside.carries(&path));
        absent.extend(
            Markdown::new(&text.text).links(is_absent).into_iter().filter_map(|(_, link)| target(link)),
        );
    }
    let count = words::count(absent.len(), "more file");
    (!absent.is_empty())
        .then(|| format!("what it carries links to {count} in turn, which navyk does not bring"))
}
