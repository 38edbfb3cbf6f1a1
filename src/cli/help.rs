//! The top page of `--help`, with the commands grouped by job. clap itself lists them under one heading.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Every day", &["run", "list", "show", "add", "sync", "update", "lint"]),
    ("Set up", &["init", "adopt", "search", "detect", "trust"]),
    ("Adapt", &["set", "patch", "remove", "disable", "enable"]),
    ("Review", &["diff", "audit", "fleet"]),
    ("Write skills", &["new", "test", "export", "convert"]),
    ("Serve agents", &["mcp", "hook", "match", "prompt", "budget"]),
    ("Other", &["cache", "schema", "completions", "man"]),
];

/// `top` with that page.
pub fn grouped(top: Command) -> Command {
    let (heading, literal) = (*top.get_styles().get_header(), *top.get_styles().get_literal());
    let mut page = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (group, names) in GROUPS {
        let _ = writeln!(page, "\n{heading}{group}:{heading:#}");
        for command in names.iter().filter_map(|name| top.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            let _ = writeln!(page, "  {literal}{name:<12}{literal:#} {about}");
        }
    }
    let _ = write!(page, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    top.help_template(page)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let top = crate::cli::Cli::command();
        let mut all: Vec<&str> = top.get_subcommands().map(Command::get_name).collect();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        all.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, all);
    }
}
