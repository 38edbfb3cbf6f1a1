//! A report of changes as a pull request's description. Upstream's words stand only inside code fences, so they
//! cannot mention anyone or hide anything.

use super::{AS_WRITTEN, Changes, facts, file_line, moved, summary};
use crate::common::{SkillName, escape, words};
use crate::ops::{PinReport, SkillUpdate};

/// GitHub refuses a description of more than 65,536 characters. This is in bytes, and leaves room for the last line.
const LENGTH: usize = 58_000;
/// The summary may take up to 81 bytes for each of these, and more in other scripts.
const SUMMARY_LINES: usize = 300;
/// The most that the summary or the problems may take.
const PART_LENGTH: usize = 25_000;

fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n\n", escape::block(text.trim_end()))
}

/// As many of `lines` as a part has room for.
fn fenced_lines(mut lines: Vec<String>) -> String {
    let count = lines.len();
    while fenced("text", &lines.join("\n")).len() > PART_LENGTH {
        lines.truncate(lines.len() * 3 / 4);
    }
    lines.extend((lines.len() < count).then(|| format!("… and {} more lines", count - lines.len())));
    fenced("text", &lines.join("\n"))
}

fn plain(name: &SkillName) -> String {
    name.chars().take(64).map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

fn folded(title: &str, body: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{body}</details>\n\n")
}

/// A skill's part with its diffs, and without them.
fn skill_parts(report: &PinReport, skill: &SkillUpdate) -> [String; 2] {
    let lines =
        facts(report, skill).into_iter().chain(skill.files.iter().map(|file| file_line(&skill.name, file)));
    let (title, head) = (format!("<code>{}</code>", plain(&skill.name)), fenced_lines(lines.collect()));
    let mut body = head.clone();
    for file in &skill.files {
        let Some(diff) = file.diff.as_ref().filter(|diff| !diff.is_empty()) else { continue };
        body += &fenced("diff", &format!("--- a/{0}\n+++ b/{0}\n{diff}", file.path));
    }
    body.extend(skill.template.iter().map(|diff| format!("{AS_WRITTEN}:\n\n{}", fenced("diff", diff))));
    [folded(&title, &body), folded(&format!("{title}, without its diffs"), &head)]
}

/// A `nested` project's report has its path, and its share of the length among that many.
pub fn write(changes: &Changes, is_summary_only: bool, nested: Option<&(String, usize)>) -> String {
    let (report, mut out) = (changes.pins, String::from("## Skill updates\n\n"));
    out.extend(nested.map(|(path, _)| fenced("text", &format!("in {path}"))));
    let share = nested.map_or(1, |(_, projects)| *projects);
    let skills: Vec<&SkillUpdate> = report.skills.iter().filter(|skill| skill.is_newer()).collect();
    let summary = summary::lines(changes, (SUMMARY_LINES / share).max(summary::SCREEN_LINES));
    out.extend((!summary.is_empty()).then(|| fenced_lines(summary)));
    if !changes.diagnostics.is_empty() {
        let causes = changes
            .diagnostics
            .iter()
            .flat_map(|found| [vec![found.to_string()], found.quoted.clone(), found.help.clone()].concat());
        out += &format!("### Not updated\n\n{}", fenced_lines(causes.collect()));
    } else if skills.is_empty() && report.base.as_ref().is_none_or(|base| !base.content_changed) {
        out += "Nothing that agents read has changed.\n";
    }
    if is_summary_only {
        return out;
    }

    let mut parts: Vec<(String, [String; 2])> = vec![];
    if let Some(base) = &report.base {
        let head = fenced_lines(vec![moved(base)]);
        let settings =
            report.base_settings.as_ref().map(|diff| format!("Its navyk.yaml:\n\n{}", fenced("diff", diff)));
        parts.push((
            "the base".to_owned(),
            [folded("Base", &(head.clone() + &settings.unwrap_or_default())), folded("Base", &head)],
        ));
    }
    parts.extend(skills.iter().map(|skill| (plain(&skill.name), skill_parts(report, skill))));
    // The shortest get their room first, so that one long diff does not crowd out the rest.
    let mut order: Vec<usize> = (0..parts.len()).collect();
    let (mut shown, mut room) = (vec![None; parts.len()], (LENGTH / share).saturating_sub(out.len() + 400));
    for form in [0, 1] {
        order.sort_by_key(|&at| parts[at].1[form].len());
        for &at in &order {
            if let (None, Some(left)) = (shown[at], room.checked_sub(parts[at].1[form].len())) {
                (shown[at], room) = (Some(form), left);
            }
        }
    }
    out.extend(parts.iter().zip(&shown).filter_map(|((_, forms), form)| Some(&*forms[(*form)?])));
    let cut: Vec<&String> =
        parts.iter().zip(&shown).filter(|(_, form)| **form != Some(0)).map(|((name, _), _)| name).collect();
    if !cut.is_empty() {
        let names = words::list(cut.iter().map(|name| words::brief(name, 30)), "and");
        out += &format!("For length, this leaves out the diffs of {names}. `navyk diff` shows them.\n");
    }
    out
}
