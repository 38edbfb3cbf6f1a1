//! Where `run` sends its prompt instead of printing it, and the commands that agents call.

use std::io::IsTerminal;
use std::time::Duration;

use clap::Args;
use clap_complete::ArgValueCandidates;

use super::{GlobalArgs, ask, output};
use crate::common::{Error, Result, escape, limits, words};
use crate::config::Agent;
use crate::ops::{self, ModelEvent, ModelOptions, Rendered};
use crate::project::Project;

#[derive(Args)]
#[command(next_help_heading = "Running it")]
pub struct HandOverArgs {
    /// Hand the prompt to this installed agent
    #[arg(long, value_parser = Agent::named, add = ArgValueCandidates::new(super::complete::agents), conflicts_with_all = ["model", "json"])]
    agent: Option<&'static Agent>,
    /// Run the agent without its interface; piped stdin joins the task
    #[arg(long, requires = "agent")]
    headless: bool,
    /// Run it on this model at OPENAI_BASE_URL, with OPENAI_API_KEY; piped stdin joins the task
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

pub enum PromptTarget {
    Stdout,
    Agent(&'static Agent, bool),
    Model(ModelOptions),
}

impl HandOverArgs {
    /// Fails before anything is asked or locked if the call cannot work.
    pub fn target(&self) -> Result<PromptTarget> {
        let Some(model) = &self.model else {
            return Ok(self
                .agent
                .map_or(PromptTarget::Stdout, |agent| PromptTarget::Agent(agent, self.headless)));
        };
        let variable = |name| {
            std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let unset = || {
            Error::environment("OPENAI_BASE_URL is not set, and navyk has no default endpoint")
                .hint("set it to a URL such as http://localhost:8080/v1")
        };
        Ok(PromptTarget::Model(ModelOptions {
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

impl PromptTarget {
    /// Whether piped stdin belongs to the task, since nobody is there to be asked for one.
    pub fn takes_piped_task(&self) -> bool {
        matches!(self, Self::Model(_) | Self::Agent(_, true))
    }

    pub fn send(self, global: &GlobalArgs, project: &Project, rendered: &Rendered) -> Result<()> {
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
            Self::Agent(agent, is_headless) => ops::launch(project, rendered, agent, is_headless),
            Self::Model(options) => ask_model(global, project, rendered, &options),
        }
    }
}

fn ask_model(
    global: &GlobalArgs,
    project: &Project,
    rendered: &Rendered,
    options: &ModelOptions,
) -> Result<()> {
    // Only the end of a turn tells an answer from talk before a tool call, and a program that reads stdout
    // must get the answer alone. A person at a terminal would rather not wait.
    let is_terminal = std::io::stdout().is_terminal();
    let is_streamed = !global.json && (is_terminal || !options.tools);
    let mut turn = TurnPrinter { is_streamed, is_terminal, text: String::new(), shown: 0 };
    let answer = ops::ask_model(project, rendered, options, &mut |event| match event {
        ModelEvent::Text(piece) => turn.add(piece),
        ModelEvent::Tool(name, arguments) => {
            turn.end_without_answer()?;
            output::status("Tool", &format!("{name} {}", words::brief(arguments, 100)));
            Ok(())
        }
        ModelEvent::Retry(status, pause) => {
            let seconds = pause.as_secs_f64();
            output::note(&format!("the endpoint answered {status}; trying again in {seconds:.1} s"));
            Ok(())
        }
    });
    match answer {
        Ok(answer) if global.json => {
            let mut value = serde_json::json!(rendered);
            value["answer"] = answer.into();
            output::json(&value)
        }
        Ok(_) => output::print(&turn.take_rest()),
        Err(error) => turn.end_without_answer().and(Err(error)),
    }
}

/// Shows what a model says in one turn. That repeats what it was given to read, so it is as untrusted as that.
struct TurnPrinter {
    is_streamed: bool,
    is_terminal: bool,
    text: String,
    /// How many bytes of the text have been printed.
    shown: usize,
}

impl TurnPrinter {
    fn add(&mut self, piece: &str) -> Result<()> {
        let start = self.text.len();
        self.text += piece;
        let end = match piece.rfind('\n') {
            _ if !self.is_streamed => return Ok(()),
            _ if self.is_terminal => self.text.len(),
            // A log gets whole lines, since a line's start is what makes a workflow command.
            Some(line_end) => start + line_end + 1,
            None => return Ok(()),
        };
        let shown = std::mem::replace(&mut self.shown, end);
        output::print(&escape::block(&self.text[shown..end]))
    }

    /// Ends the turn, and returns what is left to print of it.
    fn take_rest(&mut self) -> String {
        let (mut text, shown) = (std::mem::take(&mut self.text), std::mem::take(&mut self.shown));
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        escape::block(&text[shown..]).into_owned()
    }

    fn end_without_answer(&mut self) -> Result<()> {
        let rest = self.take_rest();
        if self.is_streamed {
            return output::print(&rest);
        }
        output::log(&rest);
        Ok(())
    }
}

/// Whatever happens, the user's prompt goes through.
pub fn hook(global: &GlobalArgs) {
    let event = super::run::text_or_stdin(global, "-").unwrap_or_default();
    if let Some(answer) = ops::hook(&event, &global.directory, global.options()) {
        let _ = output::print(&format!("{answer}\n"));
    }
}
