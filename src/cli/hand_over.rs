//! Where `run` sends its prompt instead of printing it, and the commands that agents call.

use std::io::IsTerminal;

use clap::Args;
use clap_complete::ArgValueCandidates;

use super::model_args::{self, ModelArgs};
use super::{GlobalArgs, ask, output};
use crate::common::{Error, Result, escape, words};
use crate::config::Agent;
use crate::ops::{self, ModelEvent, ModelOptions, Rendered, Tokens};
use crate::project::Project;

#[derive(Args)]
#[command(next_help_heading = "Running it")]
pub struct HandOverArgs {
    /// Hand the prompt to this installed agent
    #[arg(long, value_parser = Agent::named, add = ArgValueCandidates::new(super::complete::agents), conflicts_with_all = ["model", "json"])]
    agent: Option<&'static Agent>,
    /// Run the agent without its interface; piped stdin then joins the task, as with `--model`
    #[arg(long, requires = "agent")]
    headless: bool,
    #[command(flatten)]
    model: ModelArgs,
}

pub enum PromptTarget {
    Stdout,
    Agent(&'static Agent, bool),
    Model(ModelOptions),
}

impl HandOverArgs {
    /// Fails before anything is asked or locked if the call cannot work.
    pub fn target(&self) -> Result<PromptTarget> {
        Ok(match (self.model.options()?, self.agent) {
            (Some(options), _) => PromptTarget::Model(options),
            (None, Some(agent)) => PromptTarget::Agent(agent, self.headless),
            (None, None) => PromptTarget::Stdout,
        })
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
    let mut tokens = Tokens::default();
    let answer = ops::ask_model(project, rendered, options, &mut |event| match event {
        ModelEvent::Request => Ok(()),
        ModelEvent::Used(more) => {
            tokens += more;
            Ok(())
        }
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
    let used = model_args::describe(tokens);
    let printed = match answer {
        Ok(answer) if global.json => {
            let mut value = serde_json::json!(rendered);
            value["answer"] = answer.into();
            value["tokens"] = serde_json::json!(used.as_ref().map(|_| tokens));
            output::json(&value)
        }
        Ok(_) => output::print(&turn.take_rest()),
        Err(error) => turn.end_without_answer().and(Err(error)),
    };
    used.iter().for_each(|used| output::status("Used", used));
    printed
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
