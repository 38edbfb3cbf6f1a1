//! Questions on a terminal.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use dialoguer::theme::ColorfulTheme;
use dialoguer::{Confirm, MultiSelect, Select};
use signal_hook::consts::SIGINT;

use crate::common::{Error, Result, escape, words};
use crate::format::{Input, InputType, Raw};

/// Columns that a question leaves for its marks and its answer.
const ANSWER_ROOM: usize = 20;

/// Whether someone is there to answer.
pub fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question. Menus hide the cursor, so Ctrl-C ends the process only once it is back.
fn answer<T>(question: impl FnOnce() -> dialoguer::Result<Option<T>>) -> Result<T> {
    static MAY_END: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let flag = Arc::new(AtomicBool::new(true));
        let _ = signal_hook::flag::register_conditional_default(SIGINT, flag.clone());
        flag
    });
    MAY_END.store(false, Ordering::SeqCst);
    let result = question();
    let _ = console::Term::stderr().show_cursor();
    MAY_END.store(true, Ordering::SeqCst);
    if matches!(&result, Err(dialoguer::Error::IO(cause)) if cause.kind() == io::ErrorKind::Interrupted) {
        let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
    }
    result.ok().flatten().ok_or_else(|| Error::usage("cancelled"))
}

pub fn confirm(question: &str) -> Result<bool> {
    answer(|| {
        Confirm::with_theme(&ColorfulTheme::default()).with_prompt(escape::line(question)).interact_opt()
    })
}

/// The indices of the chosen `items`.
pub fn several(question: &str, items: &[String]) -> Result<Vec<usize>> {
    let theme = ColorfulTheme::default();
    super::output::note("space marks, enter confirms");
    let menu = MultiSelect::with_theme(&theme).with_prompt(escape::line(question)).report(false);
    answer(|| menu.items(items.iter().map(|item| escape::line(item))).interact_opt())
}

pub fn input(input: &Input) -> Result<Raw> {
    let about = words::brief(&input.description, 200);
    let mut question =
        if about.is_empty() { input.name.clone() } else { format!("{} ({about})", input.name) };
    // A question that wraps is not cleared when it is answered.
    if console::measure_text_width(&question) + ANSWER_ROOM > console::Term::stderr().size().1.into() {
        super::output::log(&format!("{}\n", escape::line(&about)));
        question.clone_from(&input.name);
    }
    let theme = ColorfulTheme::default();
    match &input.kind {
        InputType::Bool => confirm(&question).map(|yes| Raw::Text(yes.to_string())),
        InputType::Choice(options) => {
            let menu = Select::with_theme(&theme).with_prompt(escape::line(&question)).default(0);
            let chosen =
                answer(|| menu.items(options.iter().map(|option| escape::line(option))).interact_opt())?;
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
            answer(|| line.interact_text().map(Some)).map(Raw::Text)
        }
    }
}
