//! The command line: the only code that prints, asks or exits.

mod ask;
mod edit;
mod list;
mod output;
mod progress;
mod report;
mod run;
mod scaffold;
mod sync;
mod update;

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
    /// Import skills from the catalog or a git repository
    Add(edit::Add),
    /// Remove skills from ai.yaml, the lock and the agents' folders
    Remove(edit::Remove),
    /// Save a skill's default inputs and extra instructions
    Set(edit::Set),
    /// Move imports to their newest commits, and show what changes
    Update(update::Update),
    /// Fetch what is locked, and fill the agents' folders
    Sync(sync::Sync),
    /// Create .sourcecraft/ai.yaml
    Init(scaffold::Init),
    /// Create a local skill
    New(scaffold::New),
    /// Find or trim the cache
    #[command(subcommand, after_help = "Example:\n  navyk cache prune")]
    Cache(sync::Cache),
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
        Command::Add(command) => command.run(&global),
        Command::Remove(command) => command.run(&global),
        Command::Set(command) => command.run(&global),
        Command::Update(command) => command.run(&global),
        Command::Sync(command) => command.run(&global),
        Command::Cache(command) => command.run(&global),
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
