//! `navyk run`

use std::io::{self, BufRead, IsTerminal};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use clap::Args;
use clap_complete::ArgValueCandidates;

use super::{GlobalArgs, ask, complete, output, report};
use crate::common::{Error, Result, fs, limits, text};
use crate::format::{Arguments, Raw};
use crate::ops::{self, Ask, CompletionKind};

/// How long a pipe that nobody asked for may stay silent. Some programs leave stdin open and never write to it.
const PIPE_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Args)]
#[command(
    after_help = "Examples:\n  navyk run review -i focus=security\n  git diff | navyk run review --task -\n  git diff | navyk run review --model MODEL\n  navyk run test,review --agent claude"
)]
pub struct Run {
    /// A skill or its path, a route, skills to run in order (`test,review`), or a `~name values…` line
    #[arg(add = complete::names(CompletionKind::Runnable))]
    name: String,
    /// Values for the required inputs in order, then either options of choices or the task; `-` reads stdin
    #[arg(value_name = "VALUE", allow_negative_numbers = true)]
    values: Vec<String>,
    /// Set an input; repeat it for a list
    #[arg(short, long = "input", value_name = "K=V", value_parser = pair, add = ArgValueCandidates::new(complete::pairs))]
    inputs: Vec<(String, String)>,
    /// Set an input to a file's text; `-` reads stdin
    #[arg(long = "input-file", value_name = "K=PATH", value_parser = pair)]
    input_files: Vec<(String, String)>,
    /// What to apply the skill to; `-` reads stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    #[command(flatten)]
    hand_over: super::hand_over::HandOverArgs,
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

/// The text of the file at `path`, or of stdin for `-`, without its last line end.
pub fn read_text(global: &GlobalArgs, path: &Path) -> Result<String> {
    let (shown, bytes) = match path.to_str() {
        Some("-") => ("stdin".into(), fs::read_up_to(io::stdin().lock(), 0, limits::PROMPT)),
        _ => (path.to_string_lossy(), fs::read(&global.directory.join(path), limits::PROMPT)),
    };
    let bytes = bytes.map_err(|cause| Error::usage(format!("cannot read {shown}: {cause}")))?;
    let undecodable = |start: String| {
        Error::usage(format!("{shown} is not UTF-8 text, from line {}", start.split('\n').count()))
    };
    let mut text = text::with_lf(text::decode(&bytes).map_err(undecodable)?.into_owned());
    text.truncate(text.strip_suffix('\n').unwrap_or(&text).len());
    Ok(text)
}

/// `text` itself, or stdin for `-`.
pub fn text_or_stdin(global: &GlobalArgs, text: &str) -> Result<String> {
    if text == "-" { read_text(global, Path::new(text)) } else { Ok(text.to_owned()) }
}

/// The text that is piped in, or `None` if it does not start in time. Once it has, it may take as long as it likes.
fn piped_text(global: &GlobalArgs) -> Result<Option<String>> {
    let (sender, started) = mpsc::channel();
    // This leaves the bytes in stdin's buffer. If none come, the thread ends with the process.
    let watch = move || {
        let _ = io::stdin().lock().fill_buf();
        let _ = sender.send(());
    };
    std::thread::Builder::new()
        .spawn(watch)
        .map_err(|cause| Error::environment(format!("cannot read stdin: {cause}")))?;
    match started.recv_timeout(PIPE_PATIENCE) {
        Ok(()) => text_or_stdin(global, "-").map(Some),
        Err(_) => Ok(None),
    }
}

/// Without a task, the model or the agent would work on something other than what the pipe was to bring.
fn excuse_silence(has_task: bool) -> Result<()> {
    let silence = format!("stdin is a pipe, and nothing came through it for {} s", PIPE_PATIENCE.as_secs());
    if !has_task {
        return Err(Error::usage(silence)
            .hint("to wait for the task, add `--task -`; to go without one, add `</dev/null`"));
    }
    output::note(&format!("{silence}; going on with the task as given (`</dev/null` spares the wait)"));
    Ok(())
}

impl Run {
    /// How many of the arguments ask for stdin.
    fn stdin_readers(&self) -> usize {
        let paths = self.input_files.iter().map(|(_, path)| path);
        self.values.iter().chain(&self.task).chain(paths).filter(|text| *text == "-").count()
    }

    fn arguments(&self, global: &GlobalArgs) -> Result<Arguments> {
        if self.stdin_readers() > 1 {
            return Err(Error::usage("`-` is given more than once, and stdin can be read only once"));
        }
        let files = self
            .input_files
            .iter()
            .map(|(name, path)| Ok((name.clone(), read_text(global, Path::new(path))?)));
        let named = self.inputs.iter().cloned().map(Ok).chain(files);
        Ok(Arguments {
            named: named
                .map(|pair| pair.map(|(name, text)| (name, Raw::Text(text))))
                .collect::<Result<_>>()?,
            bare: self.values.iter().map(|value| text_or_stdin(global, value)).collect::<Result<_>>()?,
            task: self.task.as_deref().map(|task| text_or_stdin(global, task)).transpose()?,
        })
    }

    pub fn run(self, global: &GlobalArgs) -> Result<()> {
        let target = self.hand_over.target()?;
        let (project, name) = ops::pointed_at(global.project()?, &global.directory, &self.name)?;
        let mut arguments = self.arguments(global)?;
        let mut is_pipe_silent = false;
        if target.takes_piped_task() && self.stdin_readers() == 0 && !io::stdin().is_terminal() {
            match piped_text(global)? {
                Some(text) if text.trim().is_empty() => {}
                Some(text) => arguments.add_to_task(&text),
                None => is_pipe_silent = true,
            }
        }
        let mut question = ask::input;
        let rendered =
            ops::run(&project, &name, &arguments, ask::is_possible().then_some(&mut question as Ask))?;
        report::warnings(&rendered.diagnostics);
        super::changes::pins(&rendered.pins);
        if is_pipe_silent {
            excuse_silence(rendered.has_task)?;
        }
        target.send(global, &project, &rendered)
    }
}
