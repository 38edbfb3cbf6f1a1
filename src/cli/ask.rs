//! Questions on a terminal.

use std::io::{self, IsTerminal};

use dialoguer::theme::ColorfulTheme;
use dialoguer::{Confirm, MultiSelect, Select};

use crate::{Error, Input, InputType, Raw, Result, escape, words};

/// Whether someone is there to answer.
pub fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn answer<T>(result: dialoguer::Result<Option<T>>) -> Result<T> {
    let _ = console::Term::stderr().show_cursor();
    result.ok().flatten().ok_or_else(|| Error::usage("cancelled"))
}

pub fn confirm(question: &str) -> Result<bool> {
    answer(Confirm::with_theme(&ColorfulTheme::default()).with_prompt(escape::line(question)).interact_opt())
}

/// The indices of the chosen `items`.
pub fn several(question: &str, items: &[String]) -> Result<Vec<usize>> {
    let theme = ColorfulTheme::default();
    let menu = MultiSelect::with_theme(&theme)
        .with_prompt(format!("{} (space marks, enter confirms)", escape::line(question)));
    answer(menu.items(items.iter().map(|item| escape::line(item))).interact_opt())
}

pub fn input(input: &Input) -> Result<Raw> {
    let about = words::brief(&input.description, 200);
    let question = if about.is_empty() { input.name.clone() } else { format!("{} ({about})", input.name) };
    let theme = ColorfulTheme::default();
    match &input.kind {
        InputType::Bool => confirm(&question).map(|yes| Raw::Text(yes.to_string())),
        InputType::Choice(options) => {
            let menu = Select::with_theme(&theme).with_prompt(escape::line(&question)).default(0);
            let chosen =
                answer(menu.items(options.iter().map(|option| escape::line(option))).interact_opt())?;
            Ok(Raw::Text(options[chosen].clone()))
        }
        InputType::List(options) if !options.is_empty() => {
            Ok(Raw::Items(several(&question, options)?.into_iter().map(|at| options[at].clone()).collect()))
        }
        _ => {
            let fits = |text: &String| {
                input.check(&Raw::Text(text.clone())).map(drop).map_err(|mismatch| mismatch.expected)
            };
            let line =
                dialoguer::Input::with_theme(&theme).with_prompt(escape::line(&question)).validate_with(fits);
            answer(line.interact_text().map(Some)).map(Raw::Text)
        }
    }
}
