//! The command line: the only code that prints, asks or exits.

mod add;
mod adopt;
mod annotations;
mod ask;
mod audit;
mod changes;
mod complete;
mod edit;
mod export;
mod fleet;
mod hand_over;
mod help;
mod lint;
mod list;
mod manual;
mod model_args;
mod output;
mod patch;
mod progress;
mod recursive;
pub(crate) mod report;
mod run;
mod scaffold;
mod search;
mod select;
mod sync;
mod test;
mod trust;
mod update;
mod verbose;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::common::{ErrorKind, Network, Options, Result, Scope};
use crate::project::Project;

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
    global: GlobalArgs,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
struct GlobalArgs {
    /// Start in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".", hide_default_value = true)]
    directory: PathBuf,
    /// Work on your own set of skills, and not on a repository's
    #[arg(short, long, global = true)]
    global: bool,
    /// Use only the cache (also NAVYK_OFFLINE=1)
    #[arg(long, global = true)]
    offline: bool,
    /// Fail instead of changing ai.yaml or ai.lock
    #[arg(long, global = true)]
    locked: bool,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Log each decision, git command and fallback to stderr (also NAVYK_LOG=1)
    #[arg(short, long, global = true)]
    verbose: bool,
    /// Whether the command is one that the user's own skills answer too.
    #[arg(skip)]
    sees_users_skills: bool,
    /// Under `--recursive`, the path of the project whose turn it is, and how many there are.
    #[arg(skip)]
    nested: Option<(String, usize)>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Print a skill's prompt, or hand it to an agent or a model
    Run(run::Run),
    /// List the available skills and where they come from
    List(list::List),
    /// Show a skill's inputs, settings and text
    Show(list::Show),
    /// Find skills in the catalog, your sources or the public index
    Search(search::Search),
    /// Import skills from the catalog or a git repository
    Add(add::Add),
    /// Take over installed skills, with their versions and edits
    Adopt(adopt::Adopt),
    /// Remove skills from ai.yaml, the lock and the agents' folders
    Remove(edit::Remove),
    /// Save a skill's default inputs and extra instructions
    Set(edit::Set),
    /// Hide skills from every command and agent
    #[command(after_help = "Example:\n  navyk disable commit")]
    Disable(edit::Switch),
    /// Bring disabled skills back
    #[command(after_help = "Example:\n  navyk enable commit")]
    Enable(edit::Switch),
    /// Move imports to their newest commits, and show what changes
    Update(update::Update),
    /// Keep your edits of an import, so that they outlive updates
    Patch(patch::Patch),
    /// Show what agents read now against what they read at a commit
    Diff(update::Diff),
    /// List each skill's source, licence, scripts, grants and hosts
    Audit(audit::Audit),
    /// Fetch what is locked, and fill the agents' folders
    Sync(sync::Sync),
    /// Let this project read the repositories on disk that it names
    Trust(trust::Trust),
    /// Check ai.yaml, navyk.yaml and skills
    Lint(lint::Lint),
    /// Run skills' test cases, offline or on a model or an agent
    Test(test::Test),
    /// Show which repositories run which version of which skill
    Fleet(fleet::Fleet),
    /// Find the repository's stacks, and the catalog's skills for them
    Detect(select::Detect),
    /// Find the skills that fit a task
    Match(select::Match),
    /// Print a system prompt that offers skills within a budget
    #[command(after_help = "Example:\n  navyk prompt --task \"fix the flaky test\" --full --budget 8000")]
    Prompt(select::Prompt),
    /// Show how `prompt` spends its budget
    #[command(after_help = "Example:\n  navyk budget --full")]
    Budget(select::Prompt),
    /// Set a repository up: ai.yaml, its agents and its base
    Init(scaffold::Init),
    /// Create a local skill
    New(scaffold::New),
    /// Write the local skills as plain folders, for people without navyk
    Export(export::Export),
    /// Turn a single-file skill into a folder
    Convert(lint::Convert),
    /// Print the JSON Schema of ai.yaml or navyk.yaml
    Schema(lint::Schema),
    /// Serve the skills to an agent over MCP, on stdin and stdout
    #[command(after_help = "Example:\n  navyk init --agent codex --mcp")]
    Mcp,
    /// Answer an agent's prompt hook: `~name values…` becomes that skill
    #[command(after_help = "Example:\n  echo '{\"prompt\": \"~review\"}' | navyk hook")]
    Hook,
    /// Find or trim the cache
    #[command(subcommand, after_help = "Example:\n  navyk cache prune")]
    Cache(sync::Cache),
    /// Print a shell's script that completes commands, skills and inputs
    Completions(complete::Completions),
    /// Print the manual page
    Man(manual::Man),
}

impl Command {
    fn sees_users_skills(&self) -> bool {
        use Command::{Budget, Cache, Disable, Enable, Hook, List, Match, Mcp, Prompt, Run, Show};
        matches!(
            self,
            Run(_)
                | List(_)
                | Show(_)
                | Match(_)
                | Prompt(_)
                | Budget(_)
                | Mcp
                | Hook
                | Cache(_)
                | Disable(_)
                | Enable(_)
        )
    }
}

impl GlobalArgs {
    fn options(&self) -> Result<Options> {
        let options = Options::from_env()?;
        let network = if self.offline { Network::Offline } else { options.network };
        let scope = match (self.global, self.sees_users_skills) {
            (true, _) => Scope::User,
            (false, true) => Scope::RepositoryAndUser,
            (false, false) => Scope::Repository,
        };
        Ok(Options {
            network,
            scope,
            locked: self.locked,
            listener: Arc::new(progress::Progress::default()),
            ..options
        })
    }

    fn project(&self) -> Result<Project> {
        Project::open(&self.directory, self.options()?)
    }
}

fn parse() -> Result<Cli, clap::Error> {
    Cli::from_arg_matches_mut(&mut help::grouped(Cli::command()).try_get_matches()?)
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    complete::answer_if_asked();
    let Cli { command, mut global } = match parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            // To an agent, a hook's exit code 2 means that the prompt is to be blocked.
            let is_hook = std::env::args_os().nth(1).is_some_and(|command| command == "hook");
            return ExitCode::from(if error.use_stderr() && !is_hook { ErrorKind::Usage as u8 } else { 0 });
        }
    };
    verbose::start(global.verbose);
    output::advise_with(if global.global { " -g" } else { "" });
    global.sees_users_skills = command.sees_users_skills();
    let Err(error) = run(command, &global) else { return ExitCode::SUCCESS };
    report::error(&error);
    ExitCode::from(error.kind as u8)
}

fn run(command: Command, global: &GlobalArgs) -> Result<()> {
    match command {
        Command::Run(command) => command.run(global),
        Command::List(command) => command.run(global),
        Command::Show(command) => command.run(global),
        Command::Search(command) => command.run(global),
        Command::Add(command) => command.run(global),
        Command::Adopt(command) => command.run(global),
        Command::Remove(command) => command.run(global),
        Command::Set(command) => command.run(global),
        Command::Disable(command) => command.run(global, false),
        Command::Enable(command) => command.run(global, true),
        Command::Update(command) => command.run(global),
        Command::Patch(command) => command.run(global),
        Command::Diff(command) => command.run(global),
        Command::Audit(command) => command.run(global),
        Command::Sync(command) => command.run(global),
        Command::Trust(command) => command.run(global),
        Command::Cache(command) => command.run(global),
        Command::Lint(command) => command.run(global),
        Command::Export(command) => command.run(global),
        Command::Test(command) => command.run(global),
        Command::Convert(command) => command.run(global),
        Command::Schema(command) => command.run(),
        Command::Fleet(command) => command.run(global),
        Command::Detect(command) => command.run(global),
        Command::Match(command) => command.run(global),
        Command::Prompt(command) => command.run(global),
        Command::Budget(command) => command.run_budget(global),
        Command::Mcp => global.project().and_then(|project| crate::mcp::serve(&project)),
        Command::Hook => {
            hand_over::hook(global);
            Ok(())
        }
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
        Command::Init(command) => command.run(global),
        Command::New(command) => command.run(global),
    }
}
