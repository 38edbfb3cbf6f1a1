//! Questions on a terminal.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use console::{Term, truncate_str};
use inquire::error::{InquireError, InquireResult};
use inquire::validator::Validation;
use inquire::{Confirm, MultiSelect, Select, Text};
use signal_hook::consts::SIGINT;

use crate::common::{Error, Result, escape, fold, words};
use crate::format::{Input, InputType, Raw};

/// Columns that a question leaves for its marks and its answer.
const ANSWER_ROOM: usize = 20;
/// Columns that a menu's item leaves for the cursor, its mark and the right edge.
const MARK_ROOM: usize = 7;
/// Rows that a menu leaves for the command, the question, the help and the bottom edge.
const FRAME_ROWS: usize = 4;

/// Whether someone is there to answer.
pub fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question. Menus hide the cursor, so Ctrl-C ends the process only once it is back.
fn answer<T>(question: impl FnOnce() -> InquireResult<T>) -> Result<T> {
    static MAY_END: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let flag = Arc::new(AtomicBool::new(true));
        let _ = signal_hook::flag::register_conditional_default(SIGINT, flag.clone());
        flag
    });
    MAY_END.store(false, Ordering::SeqCst);
    let result = question();
    let _ = Term::stderr().show_cursor();
    MAY_END.store(true, Ordering::SeqCst);
    let is_interrupted = match &result {
        Err(InquireError::IO(cause)) => cause.kind() == io::ErrorKind::Interrupted,
        other => matches!(other, Err(InquireError::OperationInterrupted)),
    };
    if is_interrupted {
        let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
    }
    result.map_err(|_| Error::usage("cancelled"))
}

pub fn confirm(question: &str) -> Result<bool> {
    answer(|| Confirm::new(&escape::line(question)).with_placeholder("y/n").prompt())
}

/// The items of a menu that fits the terminal, and that shrinks to those which hold what is typed.
struct Menu {
    /// Cut to the terminal's width.
    labels: Vec<String>,
    /// Whole, and without case.
    searched: Vec<String>,
    rows: usize,
}

impl Menu {
    fn new(items: &[String]) -> Self {
        let (rows, columns) = Term::stderr().size();
        let room = usize::from(columns).saturating_sub(MARK_ROOM).max(1);
        Self {
            labels: items
                .iter()
                .map(|item| truncate_str(&escape::line(item), room, "…").into_owned())
                .collect(),
            searched: items.iter().map(|item| fold(item)).collect(),
            rows: usize::from(rows).saturating_sub(FRAME_ROWS).max(1),
        }
    }

    /// The item at `index` has a score if it holds `typed`. The scores keep the items in their order.
    fn score(&self, typed: &str, index: usize) -> Option<i64> {
        self.searched.get(index)?.contains(&fold(typed)).then_some(-i64::try_from(index).ok()?)
    }
}

/// The index of the chosen one of `items`.
fn one(question: &str, items: &[String]) -> Result<usize> {
    let menu = Menu::new(items);
    let chosen = answer(|| {
        Select::new(&escape::line(question), menu.labels.clone())
            .with_page_size(menu.rows)
            .with_scorer(&|typed, _, _, index| menu.score(typed, index))
            .with_help_message("type to filter, enter chooses")
            .raw_prompt()
    });
    Ok(chosen?.index)
}

/// The indices of the chosen `items`.
pub fn several(question: &str, items: &[String]) -> Result<Vec<usize>> {
    let menu = Menu::new(items);
    let chosen = answer(|| {
        MultiSelect::new(&escape::line(question), menu.labels.clone())
            .with_page_size(menu.rows)
            .with_scorer(&|typed, _, _, index| menu.score(typed, index))
            .with_help_message("type to filter, space marks, → marks just these, ← none, enter confirms")
            .with_formatter(&|chosen| format!("{} chosen", chosen.len()))
            .raw_prompt()
    });
    Ok(chosen?.into_iter().map(|item| item.index).collect())
}

pub fn input(input: &Input) -> Result<Raw> {
    let about = words::brief(&input.description, 200);
    let mut question =
        if about.is_empty() { input.name.clone() } else { format!("{} ({about})", input.name) };
    // A question that wraps would push a menu off the screen.
    if console::measure_text_width(&question) + ANSWER_ROOM > Term::stderr().size().1.into() {
        super::output::log(&format!("{}\n", escape::line(&about)));
        question.clone_from(&input.name);
    }
    match &input.kind {
        InputType::Bool => confirm(&question).map(|yes| Raw::Text(yes.to_string())),
        InputType::Choice(options) => Ok(Raw::Text(options[one(&question, options)?].clone())),
        InputType::List(options) if !options.is_empty() => {
            Ok(Raw::Items(several(&question, options)?.into_iter().map(|at| options[at].clone()).collect()))
        }
        _ => {
            let input = input.clone();
            let fits = move |text: &str| match input.check(&Raw::Text(text.to_owned())) {
                _ if text.trim().is_empty() => Ok(Validation::Invalid("a value is required".into())),
                Ok(_) => Ok(Validation::Valid),
                Err(mismatch) => Ok(Validation::Invalid(escape::line(&mismatch.expected).into())),
            };
            answer(|| Text::new(&escape::line(&question)).with_validator(fits).prompt()).map(Raw::Text)
        }
    }
}
