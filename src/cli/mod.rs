//! The command line: the only code that prints, asks or exits.

mod ask;
mod list;
mod output;
mod progress;
mod report;
mod run;
mod scaffold;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Parser, Subcommand};

use crate::{Network, Options, Project, Result};

/// Typed, pinned skills for AI coding agents
#[derive(Parser)]
#[command(
    name = "navyk",
    version,
    max_term_width = 100,
    after_help = "Example:\n  navyk run review -i focus=security"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Start in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".", hide_default_value = true)]
    directory: PathBuf,
    /// Use only the cache (also NAVYK_OFFLINE=1)
    #[arg(long, global = true)]
    offline: bool,
    /// Fail instead of changing ai.yaml or ai.lock
    #[arg(long, global = true)]
    locked: bool,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Print a skill's prompt, with its inputs checked and filled in
    Run(run::Run),
    /// List the available skills and where they come from
    List(list::List),
    /// Show a skill's inputs, settings and text
    Show(list::Show),
    /// Create .sourcecraft/ai.yaml
    Init(scaffold::Init),
    /// Create a local skill
    New(scaffold::New),
}

impl Global {
    fn options(&self) -> Result<Options> {
        let options = Options::from_env()?;
        let network = if self.offline { Network::Offline } else { options.network };
        Ok(Options {
            network,
            locked: self.locked,
            watcher: Arc::new(progress::Progress::default()),
            ..options
        })
    }

    fn project(&self) -> Result<Project> {
        Project::open(&self.directory, self.options()?)
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    let outcome = match command {
        Command::Run(command) => command.run(&global),
        Command::List(command) => command.run(&global),
        Command::Show(command) => command.run(&global),
        Command::Init(command) => command.run(&global),
        Command::New(command) => command.run(&global),
    };
    outcome.map_or_else(
        |error| {
            report::error(&error);
            ExitCode::from(error.kind as u8)
        },
        |()| ExitCode::SUCCESS,
    )
}
