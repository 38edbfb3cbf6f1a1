//! Shell completion, of the project's skills and inputs too.

use clap::{Args, CommandFactory};
use clap_complete::env::{CompleteEnv, Shells};
use clap_complete::{ArgValueCandidates, CompletionCandidate};

use super::output::plain;
use super::{Cli, output};
use crate::common::{Error, Network, Options, Result, Rule, words};
use crate::config::Agent;
use crate::format::Input;
use crate::ops::{self, CompletionKind};
use crate::project::Project;

/// Set by a shell that wants completions.
const VARIABLE: &str = "NAVYK_COMPLETE";

/// Answers the shell and exits, if that is why the process was started.
pub fn answer_if_asked() {
    CompleteEnv::with_factory(Cli::command).var(VARIABLE).complete();
}

/// The words on the line that is being completed.
fn typed() -> Vec<String> {
    let arguments = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    arguments.skip_while(|word| word != "--").skip(2).collect()
}

fn project() -> Result<Project> {
    let words = typed();
    let start = words.windows(2).find(|pair| pair[0] == "-C").map_or(".", |pair| &pair[1]);
    Project::open(
        start.as_ref(),
        Options {
            network: Network::Offline,
            scope: crate::common::Scope::RepositoryAndUser,
            ..Options::from_env()?
        },
    )
}

/// Shells insert a candidate as it is, so one with a character that they would act on is left out.
fn candidate(word: String, about: &str) -> Option<CompletionCandidate> {
    let is_inert = word.chars().all(|c| c.is_alphanumeric() || "-_.=/+@".contains(c));
    is_inert.then(|| CompletionCandidate::new(word).help(Some(plain(&words::brief(about, 70)).into())))
}

/// Completes an argument with the names of one `kind`.
pub fn names(kind: CompletionKind) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        let names = project().and_then(|project| ops::names(&project, kind)).unwrap_or_default();
        names.into_iter().filter_map(|(name, about)| candidate(name, &about)).collect()
    })
}

pub fn agents() -> Vec<CompletionCandidate> {
    Agent::ALL.iter().map(|agent| CompletionCandidate::new(agent.name)).collect()
}

pub fn rules() -> Vec<CompletionCandidate> {
    Rule::ALL.iter().map(|rule| CompletionCandidate::new(rule.id())).collect()
}

/// The inputs of the skill on the line.
fn inputs() -> Vec<Input> {
    let (Ok(project), words) = (project(), typed()) else { return vec![] };
    let after_command = words.iter().skip_while(|word| !["run", "set"].contains(&word.as_str())).skip(1);
    let mut names = after_command.filter(|word| !word.starts_with('-'));
    names
        .find_map(|name| ops::prepare(&project, name).ok())
        .map(|prepared| prepared.inputs())
        .unwrap_or_default()
}

/// `K=` for each input, or `K=V` for each of its options.
pub fn pairs() -> Vec<CompletionCandidate> {
    let pairs = |input: Input| {
        let mut values = input.kind.completions();
        values.resize(values.len().max(1), String::new());
        values
            .into_iter()
            .filter_map(move |value| candidate(format!("{}={value}", input.name), &input.description))
    };
    inputs().into_iter().flat_map(pairs).collect()
}

pub fn settings() -> Vec<CompletionCandidate> {
    let names = inputs().into_iter().filter_map(|input| candidate(input.name, &input.description));
    names.chain([CompletionCandidate::new("instructions")]).collect()
}

#[derive(Args)]
#[command(after_help = "Example, for ~/.bashrc:\n  source <(navyk completions bash)")]
pub struct Completions {
    /// Which shell's
    #[arg(value_parser = ["bash", "elvish", "fish", "powershell", "zsh"])]
    shell: String,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // clap's script takes bash's words as they come, and bash splits `-i K=V` at the `=`.
        if self.shell == "bash" {
            return output::print(include_str!("complete.bash"));
        }
        let (shells, mut script) = (Shells::builtins(), vec![]);
        let written = shells
            .completer(&self.shell)
            .map(|shell| shell.write_registration(VARIABLE, "navyk", "navyk", "navyk", &mut script));
        written
            .and_then(Result::ok)
            .ok_or_else(|| Error::usage(format!("there is no completion for {}", self.shell)))?;
        output::print(&String::from_utf8_lossy(&script))
    }
}
