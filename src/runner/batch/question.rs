//! One thing to ask of a model or an agent, in a scratch folder of its own.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::common::{
    Digest, Error, ErrorKind, IoContext, RelPath, Result, RootFolder, digest, fs, limits, text,
};
use crate::config::Agent;
use crate::git;
use crate::runner::agent_unattended;
use crate::runner::model::{self, ModelListener, ModelOptions, ModelTask};
use crate::source::cases::FileSet;

/// The most bytes of text that an agent may write into files, which count as a part of its answer.
const WRITTEN: usize = 256 * 1024;

/// Who answers.
#[derive(Clone)]
pub enum Responder {
    Model(ModelOptions),
    /// An installed agent, and how long one of its runs may take.
    Agent(&'static Agent, Duration),
}

impl Responder {
    /// All that navyk knows to bear on its answers.
    fn identity(&self) -> String {
        match self {
            Self::Model(ModelOptions { model, base_url, tools, temperature, read_limit, .. }) => {
                format!("{model} at {base_url} {tools} {temperature:?} {read_limit}")
            }
            Self::Agent(agent, _) => agent.name.to_owned(),
        }
    }
}

/// Says why an answer is of no use. Such an answer is an error, and is not kept.
pub type AnswerCheck = Box<dyn Fn(&str) -> Result<()> + Send + Sync>;

pub struct Question {
    pub responder: Arc<Responder>,
    /// The prompt in parts, since many questions share a long first one.
    pub prompt: Vec<Arc<str>>,
    /// What lies in its working folder. A model gets tools only if anything does.
    pub files: FileSet,
    pub check: AnswerCheck,
}

/// One asking of a question.
#[derive(Clone)]
pub struct Call {
    pub question: Arc<Question>,
    /// The same for calls whose answers can stand for each other.
    pub key: String,
}

impl Question {
    /// A call for each of `labels`, which tell its askings apart.
    pub fn calls(self, labels: impl IntoIterator<Item = String>) -> Result<Vec<Call>> {
        let mut parts = vec![self.responder.identity(), self.prompt.concat()];
        for (path, content) in &self.files {
            let bytes = content.read(limits::FOLDER_BYTES).doing("read", (**path).as_ref())?;
            parts.push(format!("{path} {}", Digest::of(&bytes)));
        }
        let (whole, question) = (digest::key(&[&parts.join("\0")]), Arc::new(self));
        let call = |label: String| Call { question: question.clone(), key: digest::key(&[&whole, &label]) };
        Ok(labels.into_iter().map(call).collect())
    }

    /// Gets an answer, working in a new folder below `scratch`.
    pub(super) fn ask(
        &self,
        scratch: &Path,
        listener: ModelListener,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<String> {
        let folder = tempfile::tempdir_in(scratch).doing("write in", scratch)?;
        let root = RootFolder::new(folder.path()).doing("read", folder.path())?;
        let prompt = self.prompt.concat();
        let answer = match &*self.responder {
            Responder::Model(options) => {
                let options =
                    ModelOptions { tools: options.tools && !self.files.is_empty(), ..options.clone() };
                if options.tools {
                    self.lay_out(&root)?;
                }
                let no_skill = |_: &str, _: &_| Err(Error::usage("no other skill can be loaded here"));
                let task = ModelTask { prompt, folders: vec![root.path().to_path_buf()] };
                without_reasoning(&model::ask(&root, Some(scratch), &task, &no_skill, &options, listener)?)?
            }
            Responder::Agent(agent, time_limit) => {
                self.lay_out(&root)?;
                listener(model::ModelEvent::Request)?;
                agent_unattended::ask(agent, &prompt, root.path(), *time_limit, is_stopped)?
                    + &self.written(&root)?
            }
        };
        (self.check)(&answer).map(|()| answer)
    }

    fn lay_out(&self, root: &RootFolder) -> Result<()> {
        git::init_scratch(root.path())?;
        for (path, content) in &self.files {
            let place = path.under(root.path());
            let write = || {
                let bytes = content.read(limits::FOLDER_BYTES)?;
                fs::create_with_parents(&place, bytes.starts_with(b"#!"))?.write_all(&bytes)
            };
            write().doing("write", &place)?;
        }
        Ok(())
    }

    /// The text files that are new or changed in `root`, outside its hidden folders.
    fn written(&self, root: &RootFolder) -> Result<String> {
        let mut written = String::new();
        for path in fs::plain_files(root.path(), &RelPath::default())? {
            let place = path.under(root.path());
            let bytes = fs::read(&place, limits::FOLDER_BYTES).doing("read", &place)?;
            let given = self.files.get(&path).and_then(|content| content.read(limits::FOLDER_BYTES).ok());
            if let Ok(text) = text::decode(&bytes)
                && given.as_ref() != Some(&bytes)
            {
                let _ = write!(written, "\n\n[The file {path}, as it was left]\n{text}");
            }
            // An assertion must not hold only because a file was left out.
            if written.len() > WRITTEN {
                let message =
                    format!("with {path}, the text that the agent wrote is {}", limits::over(WRITTEN));
                return Err(Error::new(ErrorKind::Agent, message));
            }
        }
        Ok(written)
    }
}

/// Some servers leave a model's reasoning in its answer. Some of those drop the opening tag.
fn without_reasoning(answer: &str) -> Result<String> {
    match answer.split_once("</think>").map_or(answer, |(_, rest)| rest) {
        rest if rest.trim().is_empty() => {
            Err(Error::new(ErrorKind::Agent, "the model reasoned, and gave no answer"))
        }
        rest => Ok(rest.to_owned()),
    }
}
