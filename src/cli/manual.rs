//! The manual, made from the definitions of the commands.

use clap::{Args, Command, CommandFactory, ValueEnum};

use super::{Cli, help, output};
use crate::common::{Error, Result};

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
fn pages(parent: &Command, width: usize) -> Vec<(String, String)> {
    let page = |command: &Command| {
        let own = command.clone().mut_args(|argument| {
            if argument.is_global_set() || argument.get_id() == "help" {
                argument.hide(true)
            } else {
                argument
            }
        });
        let name = command.get_bin_name().unwrap_or_default().to_owned();
        std::iter::once((name, own.term_width(width).render_help().to_string())).chain(pages(command, width))
    };
    parent.get_subcommands().filter(|command| command.get_name() != "help").flat_map(page).collect()
}

impl Man {
    pub fn run(self) -> Result<()> {
        let mut top = help::grouped(Cli::command()).term_width(100);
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
                for (name, help) in pages(&top, 100) {
                    text += &format!("\n## {name}\n\n```text\n{help}```\n");
                }
                output::print(&text)
            }
            Format::Roff => {
                let (man, mut page) =
                    (clap_mangen::Man::new(top.clone().override_usage("navyk [OPTIONS] <COMMAND>")), vec![]);
                let head = man.render_title(&mut page).and(man.render_name_section(&mut page));
                let head = head
                    .and(man.render_synopsis_section(&mut page))
                    .and(man.render_options_section(&mut page));
                head.map_err(|cause| Error::environment(cause.to_string()))?;
                let mut rest = clap_mangen::roff::Roff::new();
                rest.control("SH", ["COMMANDS"]);
                // `man` indents these by seven of its eighty columns.
                for (name, help) in pages(&top, 72) {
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
