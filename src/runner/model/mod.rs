//! Runs a prompt on an OpenAI-compatible chat endpoint, with tools that only read.

mod client;
mod files;
mod reply;
mod stream;
mod tools;

use std::time::Duration;

use serde_json::{Value, json};

use crate::common::{Error, ErrorKind, Result};
use crate::ops::Rendered;
use crate::project::Project;
use client::Client;
use tools::Tools;

/// Where a model is, and how far it may go.
#[derive(Clone)]
pub struct ModelOptions {
    /// The model's name at the endpoint.
    pub model: String,
    /// The URL that `/chat/completions` is added to.
    pub base_url: String,
    /// The bearer token, if the endpoint wants one.
    pub key: Option<String>,
    /// Whether to offer tools.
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

/// What happens during a run.
#[derive(Debug)]
pub enum ModelEvent<'a> {
    /// The next piece of what the model says. It is the answer unless a tool call follows it.
    Text(&'a str),
    /// The model calls a tool, with these arguments.
    Tool(&'a str, &'a str),
    /// The endpoint answered with this status, and is asked again after this pause.
    Retry(u16, Duration),
}

type Listener<'a> = &'a mut dyn FnMut(ModelEvent) -> Result<()>;

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Agent, message)
}

/// Sends `rendered` to the model, and serves its tool calls until it has answered. Returns that answer.
pub fn ask_model(
    project: &Project,
    rendered: &Rendered,
    options: &ModelOptions,
    listener: Listener,
) -> Result<String> {
    converse(project, rendered, options, listener).map_err(|error| {
        // Endpoints quote the key that they refuse.
        let hide = |text: String| options.key.iter().fold(text, |text, key| text.replace(key, "***"));
        Error {
            message: hide(error.message),
            details: error.details.into_iter().map(hide).collect(),
            ..error
        }
    })
}

fn converse(
    project: &Project,
    rendered: &Rendered,
    options: &ModelOptions,
    listener: Listener,
) -> Result<String> {
    let client = Client::new(options)?;
    let mut tools = Tools::new(project, rendered, options);
    let mut request = json!({"model": options.model, "stream": true});
    if options.tools {
        // No tool can read a file unless git says whether it is ignored.
        project.disk.checkout.tracked()?;
        request["tools"] = tools.definitions();
    }
    let mut messages = vec![json!({"role": "user", "content": rendered.prompt})];
    for _ in 0..options.steps {
        request["messages"] = Value::from(messages.clone());
        let reply = client.send(&request, listener)?;
        if reply.calls.is_empty() {
            return if reply.text.trim().is_empty() {
                Err(failed("the model gave an empty answer"))
            } else {
                Ok(reply.text)
            };
        }
        if !options.tools {
            return Err(failed("the model called a tool, though `--no-tools` offers it none"));
        }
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
