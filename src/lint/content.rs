//! The rules for a skill's text: its length, and what a reviewer would not see or expect.

use std::sync::Arc;

use super::{LintedSkill, secrets};
use crate::common::{Diagnostic, Rule, Severity, SpannedText, TextFile, limits};
use crate::format::skill::{capabilities, hidden};

/// What the Agent Skills specification advises. Many sound skills are longer, so only twice that is a warning.
const BODY_TOKENS: usize = 5000;

pub fn check(linted: &LintedSkill, found: &mut Vec<Diagnostic>) {
    let (skill, body) = (linted.skill, &linted.skill.body.source);
    let at = |offset: usize| skill.file.line_at(body.locate(offset..offset).start);
    let text = body.text().trim();
    let tokens = text.len() / 4;
    if tokens > BODY_TOKENS {
        let start = body.text().len() - body.text().trim_start().len();
        let message = format!("the body has about {tokens} tokens, and {BODY_TOKENS} is the advised limit");
        let report = skill.file.report(&at(start), Rule::LongBody, message);
        let report = if tokens > 2 * BODY_TOKENS { report } else { report.with_severity(Severity::Note) };
        found.push(report.help("move reference material to files that the body links to"));
    }
    if let Some(budget) = skill.selection.max_budget.filter(|&budget| text.len() > budget) {
        let message = format!("the body has {} bytes, and `max_budget` is {budget}", text.len());
        let report = skill.file.report(&at(0), Rule::OverBudget, message);
        found.push(report.help("shorten it, or raise `max_budget`"));
    }
    for file in skill.text_files() {
        hidden_characters(file, found);
        secrets::check(file, found);
    }
    skill.texts().for_each(|text| shell_lines(text, found));
}

pub fn shell_lines(text: &SpannedText, found: &mut Vec<Diagnostic>) {
    for span in capabilities::shell_lines(text.text()).take(limits::PROBLEMS) {
        let message = "some agents run this as they load the skill, without asking";
        let report = text.file.report(&text.locate(span), Rule::ShellLine, message);
        found.push(report.help("tell the agent to run the command instead"));
    }
}

pub fn hidden_characters(file: &Arc<TextFile>, found: &mut Vec<Diagnostic>) {
    for (at, character, kind) in hidden::characters(&file.text).take(limits::PROBLEMS + 1) {
        let message = format!("U+{:04X} is {kind}, which a reviewer cannot see", u32::from(character));
        let report = file.report(&(at..at + character.len_utf8()), Rule::HiddenCharacter, message);
        found.push(report.help("delete it, and any others on the line"));
    }
}
