//! Shell completion, of the project's skills and inputs too.

use clap::{Args, CommandFactory};
use clap_complete::CompletionCandidate;
use clap_complete::env::{CompleteEnv, Shells};

use super::{Cli, output};
use crate::common::{Error, Network, Options, Result, Rule, escape, words};
use crate::config::agents::Agent;
use crate::format::input::Input;
use crate::format::skill::Form;
use crate::ops;
use crate::project::Project;
use crate::resolve::{Reach, Resolved, Resolver};
use crate::source::Origin;

/// Set by a shell that wants completions.
const VARIABLE: &str = "NAVYK_COMPLETE";

/// Answers the shell and exits, if that is why the process was started.
pub fn answer_if_asked() {
    CompleteEnv::with_factory(Cli::command).var(VARIABLE).complete();
}

/// The words on the line that is being completed.
fn typed() -> Vec<String> {
    std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .skip_while(|word| word != "--")
        .skip(2)
        .collect()
}

fn with_resolver<T: Default>(work: impl FnOnce(&Resolver) -> Option<T>) -> T {
    let words = typed();
    let start = words.windows(2).find(|pair| pair[0] == "-C").map_or(".", |pair| &pair[1]);
    let project = Options::from_env()
        .and_then(|options| Project::open(start.as_ref(), Options { network: Network::Offline, ..options }));
    project.ok().and_then(|project| work(&Resolver::new(&project).ok()?)).unwrap_or_default()
}

/// Shells insert a candidate as it is, so one with a character that they would act on is left out.
fn candidate(word: String, about: &str) -> Option<CompletionCandidate> {
    let is_inert = word.chars().all(|c| c.is_alphanumeric() || "-_.=/+@".contains(c));
    is_inert.then(|| {
        CompletionCandidate::new(word).help(Some(escape::line(&words::brief(about, 70)).into_owned().into()))
    })
}

fn names(reach: Reach, fits: impl Fn(&Resolved) -> bool) -> Vec<CompletionCandidate> {
    let name = |resolved: &Resolved| candidate(resolved.skill.name.to_string(), &resolved.skill.description);
    with_resolver(|resolver| {
        Some(
            resolver
                .all(reach)
                .skills
                .iter()
                .filter(|resolved| fits(resolved))
                .filter_map(|resolved| name(resolved))
                .collect(),
        )
    })
}

pub fn skills() -> Vec<CompletionCandidate> {
    let routes: Vec<_> = with_resolver(|resolver| {
        Some(resolver.choices.routes.keys().filter_map(|name| candidate(name.clone(), "a route")).collect())
    });
    names(Reach::Available, |_| true).into_iter().chain(routes).collect()
}

pub fn catalog() -> Vec<CompletionCandidate> {
    names(Reach::Catalog, |resolved| resolved.origin() == Origin::Catalog && resolved.entries.is_empty())
}

/// The skills that the project's own ai.yaml has an entry for.
pub fn entries() -> Vec<CompletionCandidate> {
    with_resolver(|resolver| {
        Some(
            resolver
                .entry_names()
                .iter()
                .flatten()
                .filter_map(|name| candidate(name.to_string(), ""))
                .collect(),
        )
    })
}

pub fn imports() -> Vec<CompletionCandidate> {
    names(Reach::Declared, |resolved| resolved.pin().is_some() && !resolved.home.is_inherited())
}

pub fn single_files() -> Vec<CompletionCandidate> {
    names(Reach::Declared, |resolved| {
        resolved.origin() == Origin::Local && resolved.skill.form != Form::Folder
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
    with_resolver(|resolver| {
        let words = typed();
        let after_command = words.iter().skip_while(|word| !["run", "set"].contains(&word.as_str())).skip(1);
        after_command
            .filter(|word| !word.starts_with('-'))
            .find_map(|word| ops::plan(resolver, word).ok())
            .map(|plan| plan.inputs())
    })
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
