//! Runs a prompt on an OpenAI-compatible chat endpoint, with tools that only read.

mod client;
mod files;
mod reply;
mod stream;
mod tools;

use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value, json};

use crate::common::{Error, ErrorKind, Result, RootFolder};
use crate::format::Arguments;
use client::{ChatClient, USAGE_OPTION};
use tools::Tools;

/// Where a model is, and how far it may go.
#[derive(Clone)]
pub struct ModelOptions {
    pub model: String,
    /// The URL that `/chat/completions` is added to.
    pub base_url: String,
    /// The bearer token, if the endpoint wants one.
    pub key: Option<String>,
    /// In place of the endpoint's default.
    pub temperature: Option<f64>,
    pub tools: bool,
    /// The most answers to ask for in one run.
    pub steps: usize,
    /// The most bytes that one tool call returns.
    pub read_limit: usize,
    /// The longest that one tool call takes.
    pub tool_time: Duration,
    /// How long the endpoint may be silent.
    pub patience: Duration,
    /// How often a request that got 429 or 5xx is repeated.
    pub retries: u32,
}

/// Tokens, as an endpoint counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
    }
}

/// What happens during a run.
#[derive(Debug)]
pub enum ModelEvent<'a> {
    /// A request is about to be sent.
    Request,
    /// The endpoint has said what an answer cost.
    Used(Tokens),
    /// The next piece of what the model says. It is the answer unless a tool call follows it.
    Text(&'a str),
    /// The model calls a tool, with these arguments.
    Tool(&'a str, &'a str),
    /// The endpoint answered with this status, and is asked again after this pause.
    Retry(u16, Duration),
}

pub type ModelListener<'a> = &'a mut dyn FnMut(ModelEvent) -> Result<()>;

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Agent, message)
}

/// A prompt, and the real folders of the skills in it.
pub struct ModelTask {
    pub prompt: String,
    pub folders: Vec<PathBuf>,
}

/// Renders the skill that a model asks for.
pub type SkillLoader<'a> = &'a dyn Fn(&str, &Arguments) -> Result<ModelTask>;

/// Sends `task` to the model, and serves its tool calls in `root` until it has answered. Returns that answer.
/// Nothing is withheld of a skill that lies in `cache`.
pub fn ask(
    root: &RootFolder,
    cache: Option<&Path>,
    task: &ModelTask,
    load_skill: SkillLoader,
    options: &ModelOptions,
    listener: ModelListener,
) -> Result<String> {
    let tools =
        options.tools.then(|| Tools::new(root, cache, &task.folders, load_skill, options)).transpose()?;
    converse(&task.prompt, tools, options, listener).map_err(|error| {
        // Endpoints quote the credentials that they refuse.
        let hide =
            |text: String| secrets(options).iter().fold(text, |text, secret| text.replace(secret, "***"));
        Error {
            message: hide(error.message),
            details: error.details.into_iter().map(hide).collect(),
            ..error
        }
    })
}

/// The key, and the password in the endpoint's URL, as typed and as it is sent.
fn secrets(options: &ModelOptions) -> Vec<String> {
    let mut secrets = Vec::from_iter(options.key.clone());
    if let Ok(url) = reqwest::Url::parse(options.base_url.trim())
        && let Some(password) = url.password()
    {
        let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        secrets.extend([
            BASE64_STANDARD.encode(decode(&format!("{}:{password}", url.username()))),
            decode(password),
        ]);
    }
    secrets
}

fn converse(
    prompt: &str,
    mut tools: Option<Tools>,
    options: &ModelOptions,
    listener: ModelListener,
) -> Result<String> {
    let client = ChatClient::new(options)?;
    let mut request = json!({"model": options.model, "stream": true, USAGE_OPTION: {"include_usage": true}});
    if let Some(temperature) = options.temperature {
        request["temperature"] = temperature.into();
    }
    if tools.is_some() {
        request["tools"] = Tools::definitions();
    }
    let mut messages = vec![json!({"role": "user", "content": prompt})];
    for _ in 0..options.steps {
        request["messages"] = Value::from(messages.clone());
        let reply = client.send(&mut request, listener)?;
        if reply.calls.is_empty() {
            return if reply.text.trim().is_empty() {
                Err(failed("the model gave an empty answer"))
            } else {
                Ok(reply.text)
            };
        }
        let Some(tools) = &mut tools else {
            return Err(failed("the model called a tool, though `--no-tools` offers it none"));
        };
        messages.push(reply.to_message());
        for call in &reply.calls {
            listener(ModelEvent::Tool(&call.name, &call.arguments))?;
            let result =
                tools.call(&call.name, &call.arguments).unwrap_or_else(|why| format!("error: {why}"));
            messages.push(json!({"role": "tool", "tool_call_id": call.id, "content": result}));
        }
    }
    Err(failed(format!("the model had not answered after the limit of {} steps", options.steps))
        .hint("raise it with `--max-steps`"))
}
