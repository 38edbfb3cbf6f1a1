//! Where `run` sends its prompt instead of printing it, and the commands that agents call.

use std::io::IsTerminal;
use std::time::Duration;

use clap::Args;
use clap_complete::ArgValueCandidates;

use super::{Global, ask, output};
use crate::error::{Error, Result};
use crate::hosts::Agent;
use crate::model::{ModelEvent, ModelOptions};
use crate::ops::Rendered;
use crate::project::Project;
use crate::{escape, limits, words};

#[derive(Args)]
#[command(next_help_heading = "Running it")]
pub struct Outlet {
    /// Hand the prompt to this installed agent
    #[arg(long, value_parser = Agent::named, add = ArgValueCandidates::new(super::complete::agents), conflicts_with_all = ["model", "json"])]
    agent: Option<&'static Agent>,
    /// Run the agent without its interface
    #[arg(long, requires = "agent")]
    headless: bool,
    /// Run it on this model at OPENAI_BASE_URL, with OPENAI_API_KEY
    #[arg(long)]
    model: Option<String>,
    /// Offer the model no tools
    #[arg(long, requires = "model")]
    no_tools: bool,
    /// The most answers to ask the model for
    #[arg(long, value_name = "N", default_value_t = 25, requires = "model")]
    max_steps: usize,
    /// The most bytes that one of its tool calls returns
    #[arg(long, value_name = "BYTES", default_value_t = limits::MIB, requires = "model")]
    max_read: usize,
    /// The longest that one of its tool calls takes
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "model")]
    tool_timeout: u32,
    /// How long the endpoint may be silent
    #[arg(long, value_name = "SECONDS", default_value_t = 120, requires = "model")]
    timeout: u32,
    /// How often to repeat a request that gets 429 or 5xx
    #[arg(long, value_name = "N", default_value_t = 4, requires = "model")]
    retries: u32,
}

pub enum Destination {
    Stdout,
    Agent(&'static Agent, bool),
    Model(ModelOptions),
}

impl Outlet {
    /// Fails before anything is asked or locked if the call cannot work.
    pub fn destination(&self) -> Result<Destination> {
        let Some(model) = &self.model else {
            return Ok(self
                .agent
                .map_or(Destination::Stdout, |agent| Destination::Agent(agent, self.headless)));
        };
        let variable = |name| {
            std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let unset = || {
            Error::environment("OPENAI_BASE_URL is not set, and navyk has no default endpoint")
                .hint("set it to a URL such as http://localhost:8080/v1")
        };
        Ok(Destination::Model(ModelOptions {
            model: model.clone(),
            base_url: variable("OPENAI_BASE_URL").ok_or_else(unset)?,
            key: variable("OPENAI_API_KEY"),
            tools: !self.no_tools,
            steps: self.max_steps,
            read_limit: self.max_read,
            tool_time: Duration::from_secs(self.tool_timeout.into()),
            patience: Duration::from_secs(self.timeout.into()),
            retries: self.retries,
        }))
    }
}

impl Destination {
    pub fn send(self, global: &Global, project: &Project, rendered: &Rendered) -> Result<()> {
        if let Some(typed) = &rendered.guessed_from {
            let (name, question) = (&rendered.name, format!("Run `{}` for `~{typed}`?", rendered.name));
            match self {
                Self::Stdout => output::note(&format!("taking `~{typed}` for `{name}`")),
                _ if ask::is_possible() && ask::confirm(&question)? => {}
                _ => {
                    return Err(Error::usage(format!(
                        "`~{typed}` is only a guess at `{name}`, so nothing was started"
                    ))
                    .hint(format!("type `{name}`")));
                }
            }
        }
        match self {
            Self::Stdout if global.json => output::json(rendered),
            Self::Stdout => output::print_exactly(&rendered.prompt),
            Self::Agent(agent, is_headless) => {
                crate::agent::launch::launch(agent, is_headless, &rendered.prompt, project.root())
            }
            Self::Model(options) => ask_model(global, project, rendered, &options),
        }
    }
}

fn ask_model(global: &Global, project: &Project, rendered: &Rendered, options: &ModelOptions) -> Result<()> {
    // The answer repeats what it was given to read, so it is as untrusted as that. A terminal gets each
    // piece as it comes; a log gets whole lines, since a line's start is what makes a workflow command.
    let (is_terminal, mut line, mut is_open) = (std::io::stdout().is_terminal(), String::new(), false);
    let mut show = |text: Option<&str>| {
        let text = text.unwrap_or(if is_open { "\n" } else { "" });
        is_open = !text.is_empty() && !text.ends_with('\n');
        line += text;
        let ready = if is_terminal { line.len() } else { line.rfind('\n').map_or(0, |end| end + 1) };
        let ready: String = line.drain(..ready).collect();
        if global.json { Ok(()) } else { output::print(&escape::block(&ready)) }
    };
    let answer = crate::model::ask_model(project, rendered, options, &mut |event| match event {
        ModelEvent::Text(text) => show(Some(text)),
        ModelEvent::Tool(name, arguments) => {
            show(None).map(|()| output::status("Tool", &format!("{name} {}", words::brief(arguments, 100))))
        }
        ModelEvent::Retry(status, pause) => show(None).map(|()| {
            output::note(&format!(
                "the endpoint answered {status}; trying again in {:.1} s",
                pause.as_secs_f64()
            ))
        }),
    });
    show(None)?;
    let mut value = serde_json::json!(rendered);
    value["answer"] = answer?.into();
    if global.json { output::json(&value) } else { Ok(()) }
}

/// Whatever happens, the user's prompt goes through.
pub fn hook(global: &Global) {
    let event = super::run::text_or_stdin(global, "-").unwrap_or_default();
    if let Some(answer) = crate::agent::hook::hook(&event, &global.directory, global.options()) {
        let _ = output::print(&format!("{answer}\n"));
    }
}
