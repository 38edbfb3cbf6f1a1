//! Takes a skill's other files through the rules, and reads each of them once.

use super::paths::PathChecker;
use super::{LintedSkill, secrets};
use crate::common::{Diagnostic, Location, RelPath, Rule, fs, portable};
use crate::format::skill::capabilities::is_script;
use crate::format::{SKILL_MD, references};

/// Beside Markdown and scripts, the files that people type a token into.
const SETTINGS_EXTENSIONS: &[&str] = &["json", "yaml", "yml", "toml", "ini", "cfg", "conf", "txt"];

pub fn check(linted: &LintedSkill, found: &mut Vec<Diagnostic>) {
    let (skill, disk, listing) = (linted.skill, linted.disk, &linted.listing);
    let Some(folder) = disk.root.relative(&linted.folder) else { return };
    let paths = PathChecker::new(linted, folder.clone());
    found.extend(paths.check_body());
    found.extend(portable::check_files(&listing.files).err().map(|error| skill.location().blame(error)));

    // A message would quote the file, so git is asked once there is one.
    let mut report = |file: &RelPath, problems: Vec<Diagnostic>| match if problems.is_empty() {
        Ok(true)
    } else {
        disk.is_ignored(file)
    } {
        Ok(true) => {}
        Ok(false) => found.extend(problems),
        Err(error) => found.push(Location::path(&**file).blame(error)),
    };
    for own in &listing.credentials_files {
        let file = folder.unchecked_child(own);
        report(&file, vec![secrets::credentials_file(file.to_string())]);
    }
    for own in listing.files.iter().filter(|own| is_read(own)) {
        let (file, mut problems) = (folder.unchecked_child(own), vec![]);
        match fs::read_source(&own.under(&linted.folder), file.to_string()) {
            Ok(Some(text)) if skill.included.iter().all(|included| included.path != text.path) => {
                secrets::check(&text, &mut problems);
                problems.extend(paths.check_file(own, &text));
            }
            Err(problem) if problem.rule == Rule::Unavailable => problems.push(problem),
            _ => {}
        }
        report(&file, problems);
    }
}

fn is_read(own: &RelPath) -> bool {
    let is_settings = own.rsplit_once('.').is_some_and(|(_, end)| SETTINGS_EXTENSIONS.contains(&end));
    !own.eq_ignore_ascii_case(SKILL_MD)
        && (references::is_markdown(own) || is_script(own, false) || is_settings)
}
