//! Has a model pick a skill for a request, from the listing that an agent would show it.

use std::sync::Arc;

use super::evals::inert;
use super::suite::Version;
use crate::common::{Error, ErrorKind, Result, SkillName, escape, words};
use crate::runner::batch::{Question, Responder};
use crate::select::xml;

const NONE: &str = "none";

/// The skills that an agent sees.
pub struct Listing {
    text: Arc<str>,
    names: Arc<[SkillName]>,
}

impl Listing {
    pub fn new(version: &Version, responder: &Responder) -> Self {
        let skills = || version.offered.iter().map(|resolved| &resolved.skill);
        let entries: String = skills().map(|skill| xml::summary(&skill.name, &skill.description)).collect();
        let text =
            format!("You are a coding agent, and have these skills.\n\n{}{entries}{}", xml::OPEN, xml::CLOSE);
        Self {
            text: inert(responder, &text).into(),
            names: skills().map(|skill| skill.name.clone()).collect(),
        }
    }

    pub fn question(&self, responder: &Arc<Responder>, query: &str) -> Question {
        let request = format!(
            "\nA user sends this request.\n\n<request>\n{}\n</request>\n\n\
             Do not carry it out. Reply with only the name of the skill that you would use for it, or with `{NONE}`.\n",
            escape::xml(query)
        );
        let names = self.names.clone();
        Question {
            responder: responder.clone(),
            prompt: vec![self.text.clone(), inert(responder, &request).into()],
            files: Default::default(),
            check: Box::new(move |answer| read_pick(&names, answer).map(drop)),
        }
    }

    /// The skill that `answer` names, if it names one and not `none`.
    pub fn pick(&self, answer: &str) -> Result<Option<SkillName>> {
        read_pick(&self.names, answer)
    }
}

/// A name has to stand alone on a line, since a sentence may as well say that the skill does not fit.
fn read_pick(names: &[SkillName], answer: &str) -> Result<Option<SkillName>> {
    let mut picks = vec![];
    for line in answer.lines() {
        let piece = line.trim_matches(|c: char| !c.is_alphanumeric());
        match names.iter().find(|name| name.eq_ignore_ascii_case(piece)) {
            Some(name) => picks.push(Some(name.clone())),
            None if piece.eq_ignore_ascii_case(NONE) => picks.push(None),
            None => {}
        }
    }
    picks.dedup();
    match picks.pop() {
        Some(only) if picks.is_empty() => Ok(only),
        _ => Err(Error::new(ErrorKind::Agent, "the answer names neither one skill nor `none`")
            .details([words::brief(answer, 200)])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_clear_name_is_a_pick() {
        let names = ["test", "notes"].map(|name| SkillName::new(name).unwrap());
        for answer in ["notes", " Notes.\n", "`notes`\nIt fits best.", "**notes**"] {
            assert_eq!(read_pick(&names, answer).unwrap().as_ref(), Some(&names[1]), "{answer}");
        }
        assert_eq!(read_pick(&names, "None").unwrap(), None);
        for answer in ["", "this is a test of it", "`test` or `notes`", "I would not use `notes`.", "other"] {
            assert!(read_pick(&names, answer).is_err(), "{answer}");
        }
    }
}
