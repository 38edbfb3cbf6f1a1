//! Reads a streamed answer. One that does not end properly is an error, not a short answer.

use std::io::{self, BufRead};
use std::time::Duration;

use serde_json::Value;

use super::reply::Reply;
use super::{ModelEvent, ModelListener, Tokens, failed};
use crate::common::{Error, Result, limits};

/// What endpoints give as the `finish_reason` of a turn that the model itself ended. Any other means a cut.
const PROPER_ENDS: [&str; 8] =
    ["stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence", "end_turn", "tool_use"];

#[derive(Default)]
struct ReplyBuilder {
    reply: Reply,
    is_finished: bool,
    /// A `finish_reason` that is not among the proper ones.
    cut_by: Option<String>,
    /// Some endpoints repeat the running count with each event, so only the last one counts.
    tokens: Option<Tokens>,
}

pub fn stalled(patience: Duration) -> Error {
    failed(format!("the endpoint stalled: nothing came for {} s", patience.as_secs()))
        .hint("`--timeout` sets how long to wait")
}

/// The message in an error body.
pub fn complaint(body: &Value) -> Option<String> {
    let error = body.get("error").filter(|error| !error.is_null())?;
    Some(error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned))
}

/// `is_whole` means that the endpoint sent one JSON document in place of events.
pub fn read(
    body: impl BufRead,
    is_whole: bool,
    patience: Duration,
    listener: ModelListener,
) -> Result<Reply> {
    let broken =
        |cause: io::Error| match cause.get_ref().and_then(|inner| inner.downcast_ref::<reqwest::Error>()) {
            Some(inner) if inner.is_timeout() => stalled(patience),
            _ => failed(format!("the answer was cut off: {cause}")),
        };
    let (mut builder, mut data) = (ReplyBuilder::default(), String::new());
    for line in body.lines() {
        let line = match line {
            Err(_) if builder.is_finished => break,
            line => line.map_err(broken)?,
        };
        match line.strip_prefix("data:").map(str::trim) {
            _ if is_whole => data += &line,
            Some("[DONE]") => {
                builder.is_finished = true;
                break;
            }
            Some(part) => data += part,
            None if line.is_empty() && !data.is_empty() => {
                builder.take(&std::mem::take(&mut data), listener)?
            }
            None => {}
        }
        if builder.cut_by.is_some() {
            break;
        }
    }
    if !data.is_empty() {
        builder.take(&data, listener)?;
    }
    if let Some(tokens) = builder.tokens {
        listener(ModelEvent::Used(tokens))?;
    }
    if !builder.reply.refusal.is_empty() {
        return Err(failed("the model refused to answer").details([builder.reply.refusal]));
    }
    if let Some(reason) = builder.cut_by {
        return Err(failed(format!("the answer was cut off: the endpoint gave the reason `{reason}`")));
    }
    if !builder.is_finished && !is_whole {
        return Err(failed(format!(
            "the answer was cut off: the stream ended early, or is {}",
            limits::over(limits::ANSWER)
        )));
    }
    Ok(builder.reply.finish())
}

impl ReplyBuilder {
    fn take(&mut self, event: &str, listener: ModelListener) -> Result<()> {
        let event: Value = serde_json::from_str(event)
            .map_err(|cause| failed(format!("the answer was cut off, or is not JSON: {cause}")))?;
        if let Some(cause) = complaint(&event) {
            return Err(failed("the endpoint failed while it was answering").details([cause]));
        }
        let count = |key: &str| event["usage"][key].as_u64();
        if let Some((input, output)) = count("prompt_tokens").zip(count("completion_tokens")) {
            self.tokens = Some(Tokens { input, output });
        }
        let choice = &event["choices"][0];
        let known = self.reply.text.len();
        self.reply.add(if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] })?;
        if self.reply.text.len() > known {
            listener(ModelEvent::Text(&self.reply.text[known..]))?;
        }
        match choice["finish_reason"].as_str() {
            None | Some("") => {}
            Some(reason) if PROPER_ENDS.contains(&&*reason.to_lowercase()) => self.is_finished = true,
            Some(reason) => self.cut_by = Some(reason.to_owned()),
        }
        Ok(())
    }
}
