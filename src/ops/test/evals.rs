//! Puts an eval's task to a model or an agent, with a skill or without one.

use std::fmt::Write as _;
use std::sync::Arc;

use super::exact;
use super::suite::Version;
use crate::common::{DigestCache, Error, RelPath, Result, fs, text};
use crate::format::cases::Eval;
use crate::format::template::Output;
use crate::prompt::Audience;
use crate::runner::batch::{Question, Responder};
use crate::source::cases::{self, FileSet};
use crate::source::{FileContent, FilePlace};

/// Where the skills' files lie in the scratch folder. No agent looks for skills there by itself.
const SKILLS: &str = ".skills";
/// The bytes of a case's files that go into a model's prompt, so that one without tools has them too.
const QUOTED: usize = 64 * 1024;

/// The task alone.
pub fn without_skill(responder: &Arc<Responder>, eval: &Eval, files: &FileSet) -> Result<Question> {
    // To an agent, a first `/`, `!` or `@` would make the task a command.
    let lead = if is_agent(responder) { "## Task\n\n" } else { "" };
    question(responder, format!("{lead}{}\n", inert(responder, eval.prompt())), files, FileSet::new())
}

/// The task in the prompt of `skill`. The skill's files come along as copies, less those of its cases.
pub fn with_skill(
    responder: &Arc<Responder>,
    version: &Version,
    skill: &str,
    eval: &Eval,
    files: &FileSet,
) -> Result<Question> {
    let plan = exact::plan(version, skill)?;
    let mut prompt = match plan.bind(skill, &eval.arguments, None) {
        Ok(bound) => {
            plan.write(&bound, if is_agent(responder) { Audience::Agent } else { Audience::Caller })?
        }
        // The public formats set no inputs, so the model has to find a required one in the task, as an agent does.
        Err(_) => plan.write(&plan.bind_open(skill, &eval.arguments)?, Audience::AgentTemplate)?,
    };
    let mut copies = FileSet::new();
    let mut copy = |name: &str, path: &RelPath, content: FileContent| {
        let place = RelPath::fixed(SKILLS).unchecked_child(name).unchecked_child(path);
        copies.extend((!cases::is_part_of_cases(path)).then(|| (place, Arc::new(content))));
    };
    for resolved in plan.skills() {
        let (skill, Some(folder)) = (&resolved.skill, resolved.folder()) else { continue };
        prompt = prompt.replace(&*folder.to_string_lossy(), &format!("{SKILLS}/{}", skill.name));
        if let Some(around) = resolved.files.surrounding_folder() {
            for path in fs::plain_files(around, &RelPath::default())? {
                let name = path.parts().next().unwrap_or_default();
                let inside = path.below(&RelPath::default().unchecked_child(name)).unwrap_or_default();
                copy(name, &inside, FileContent::File(FilePlace::At(path.under(around))));
            }
        }
        if resolved.files.has_other_files(skill.form) {
            let listed =
                resolved.files.list(skill.form, &version.resolver.project.disk, &DigestCache::default())?;
            listed.into_iter().for_each(|(entry, content)| copy(&skill.name, &entry.path, content));
        }
    }
    question(responder, prompt, files, copies)
}

fn question(
    responder: &Arc<Responder>,
    mut prompt: String,
    given: &FileSet,
    mut files: FileSet,
) -> Result<Question> {
    if let Some(path) = given.keys().find(|path| is_agent(responder) && may_be_settings(path)) {
        let message =
            format!("an agent could take the case's file {path} for its settings, which can name commands");
        return Err(Error::content(message).hint("move the file into a subfolder"));
    }
    let mut room = if is_agent(responder) { 0 } else { QUOTED };
    for (path, content) in given {
        let bytes = content.read(room).ok().filter(|bytes| bytes.len() <= room);
        let _ = match bytes.as_deref().map(text::decode) {
            Some(Ok(text)) => {
                room -= text.len().min(room);
                write!(prompt, "\nThe file {path} holds:\n\n{}\n", text.trim_end())
            }
            _ => write!(prompt, "\nThe file {} is in the working folder.\n", inert(responder, path)),
        };
    }
    files.extend(given.clone());
    Ok(Question {
        responder: responder.clone(),
        prompt: vec![prompt.into()],
        files,
        check: Box::new(|_| Ok(())),
    })
}

/// Agents read hooks, servers and extensions from hidden entries of their working folder, and OpenCode from one more.
fn may_be_settings(path: &RelPath) -> bool {
    path.starts_with('.') || path.to_lowercase().starts_with("opencode.json")
}

fn is_agent(responder: &Responder) -> bool {
    matches!(responder, Responder::Agent(..))
}

/// Some agents run `` !`command` `` in a prompt without asking, and a case must not be able to name one.
pub fn inert(responder: &Responder, text: &str) -> String {
    let mut output = Output::new(is_agent(responder));
    output.value(text);
    output.text
}
