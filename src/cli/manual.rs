//! Shell completion and the manual, both made from the definitions of the commands.

use clap::{Args, Command, CommandFactory, ValueEnum};
use clap_complete::CompletionCandidate;
use clap_complete::env::{CompleteEnv, Shells};

use super::{Cli, output};
use crate::error::{Error, Result};
use crate::hosts::Agent;
use crate::options::{Network, Options};
use crate::project::Project;
use crate::resolve::{Reach, Resolution, Resolver};
use crate::{escape, ops, words};

/// Set by a shell that wants completions.
const VARIABLE: &str = "NAVYK_COMPLETE";

/// Answers the shell and exits, if that is why the process was started.
pub fn complete_if_asked() {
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

fn names(resolution: &Resolution) -> impl Iterator<Item = CompletionCandidate> {
    resolution
        .skills
        .iter()
        .filter_map(|resolved| candidate(resolved.skill.name.to_string(), &resolved.skill.description))
}

pub fn skills() -> Vec<CompletionCandidate> {
    with_resolver(|resolver| {
        let routes = resolver.choices.routes.keys().filter_map(|name| candidate(name.clone(), "a route"));
        Some(names(&resolver.all(Reach::Available)).chain(routes).collect())
    })
}

pub fn declared() -> Vec<CompletionCandidate> {
    with_resolver(|resolver| Some(names(&resolver.all(Reach::Declared)).collect()))
}

pub fn agents() -> Vec<CompletionCandidate> {
    Agent::ALL.iter().map(|agent| CompletionCandidate::new(agent.name)).collect()
}

/// `K=` for each input of the skill on the line, and `K=V` for each of its options.
pub fn inputs() -> Vec<CompletionCandidate> {
    with_resolver(|resolver| {
        let words = typed();
        let after_command = words.iter().skip_while(|word| !["run", "set"].contains(&word.as_str())).skip(1);
        let plan = after_command
            .filter(|word| !word.starts_with('-'))
            .find_map(|word| ops::plan(resolver, word).ok())?;
        let pairs = plan.inputs().into_iter().flat_map(|input| {
            let mut values = input.kind.completions();
            values.resize(values.len().max(1), String::new());
            values
                .into_iter()
                .filter_map(move |value| candidate(format!("{}={value}", input.name), &input.description))
        });
        Some(pairs.collect())
    })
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

#[derive(Args)]
#[command(after_help = "Example:\n  navyk man | man -l -")]
pub struct Man {
    /// The markup to write
    #[arg(long, value_enum, default_value = "roff")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Roff,
    Markdown,
}

const EXIT_CODES: [&str; 5] = [
    "done, perhaps with warnings",
    "the content is wrong: lint errors, a broken skill or file, drift, a refusal to overwrite",
    "the call is wrong: a flag, an unknown or ambiguous skill, a missing or mistyped input",
    "the environment is wrong: the network, access, a missing git or agent, the disk",
    "the agent or model ran and failed",
];

/// Each command below `parent` with its full name and its help, without the global options.
fn pages(parent: &Command) -> Vec<(String, String)> {
    let page = |command: &Command| {
        let own = command.clone().mut_args(|argument| {
            if argument.is_global_set() || argument.get_id() == "help" {
                argument.hide(true)
            } else {
                argument
            }
        });
        let name = command.get_bin_name().unwrap_or_default().to_owned();
        std::iter::once((name, own.term_width(100).render_help().to_string())).chain(pages(command))
    };
    parent.get_subcommands().filter(|command| command.get_name() != "help").flat_map(page).collect()
}

impl Man {
    pub fn run(self) -> Result<()> {
        let mut top = Cli::command().term_width(100);
        top.build();
        let codes = EXIT_CODES.iter().enumerate();
        match self.format {
            Format::Markdown => {
                let mut text = format!(
                    "# Commands\n\nThis page is the output of `navyk man --format markdown`.\n\n```text\n{}```\n",
                    top.render_help()
                );
                text += "\n| Exit code | Meaning |\n|---|---|\n";
                text.extend(codes.map(|(code, meaning)| format!("| {code} | {meaning} |\n")));
                text.extend(
                    pages(&top).iter().map(|(name, help)| format!("\n## {name}\n\n```text\n{help}```\n")),
                );
                output::print(&text)
            }
            Format::Roff => {
                let (man, mut page) = (clap_mangen::Man::new(top.clone()), vec![]);
                let sections = [
                    clap_mangen::Man::render_title,
                    clap_mangen::Man::render_name_section,
                    clap_mangen::Man::render_synopsis_section,
                    clap_mangen::Man::render_options_section,
                ];
                sections
                    .iter()
                    .try_for_each(|render| render(&man, &mut page))
                    .map_err(|cause| Error::environment(cause.to_string()))?;
                let mut rest = clap_mangen::roff::Roff::new();
                rest.control("SH", ["COMMANDS"]);
                for (name, help) in pages(&top) {
                    rest.control("SS", [&*name])
                        .control("nf", [])
                        .text([clap_mangen::roff::roman(help)])
                        .control("fi", []);
                }
                rest.control("SH", ["EXIT STATUS"]);
                for (code, meaning) in codes {
                    rest.control("IP", [&*code.to_string()]).text([clap_mangen::roff::roman(*meaning)]);
                }
                output::print(&(String::from_utf8_lossy(&page).into_owned() + &rest.to_roff()))
            }
        }
    }
}
