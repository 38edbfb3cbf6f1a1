//! Reads a streamed answer. One that does not end properly is an error, not a short answer.

use std::collections::BTreeMap;
use std::io::{self, BufRead};
use std::time::Duration;

use serde_json::Value;

use super::{Listener, ModelEvent, failed};
use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
}

#[derive(Default)]
struct Assembly {
    text: String,
    calls: BTreeMap<u64, Call>,
    is_finished: bool,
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
pub fn read(body: impl BufRead, is_whole: bool, patience: Duration, listener: Listener) -> Result<Reply> {
    let broken =
        |cause: io::Error| match cause.get_ref().and_then(|inner| inner.downcast_ref::<reqwest::Error>()) {
            Some(inner) if inner.is_timeout() => stalled(patience),
            _ => failed(format!("the answer was cut off: {cause}")),
        };
    let (mut assembly, mut data) = (Assembly::default(), String::new());
    for line in body.lines() {
        let line = match line {
            Err(_) if assembly.is_finished => break,
            line => line.map_err(broken)?,
        };
        match line.strip_prefix("data:").map(str::trim) {
            _ if is_whole => data += &line,
            Some("[DONE]") => {
                assembly.is_finished = true;
                break;
            }
            Some(part) => data += part,
            None if line.is_empty() && !data.is_empty() => {
                assembly.take(&std::mem::take(&mut data), listener)?
            }
            None => {}
        }
    }
    if !data.is_empty() {
        assembly.take(&data, listener)?;
    }
    if !assembly.is_finished && !is_whole {
        return Err(failed(format!(
            "the answer was cut off: the stream ended early, or is {}",
            crate::limits::over(crate::limits::ANSWER)
        )));
    }
    let named = |(index, call): (u64, Call)| {
        if call.id.is_empty() { Call { id: format!("call_{index}"), ..call } } else { call }
    };
    Ok(Reply { text: assembly.text, calls: assembly.calls.into_iter().map(named).collect() })
}

impl Assembly {
    fn take(&mut self, event: &str, listener: Listener) -> Result<()> {
        let event: Value = serde_json::from_str(event)
            .map_err(|cause| failed(format!("the answer was cut off, or is not JSON: {cause}")))?;
        if let Some(cause) = complaint(&event) {
            return Err(failed("the endpoint failed while it was answering").details([cause]));
        }
        let choice = &event["choices"][0];
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        if let Some(text) = delta["content"].as_str().filter(|text| !text.is_empty()) {
            self.text += text;
            listener(ModelEvent::Text(text))?;
        }
        for part in delta["tool_calls"].as_array().into_iter().flatten() {
            // Some endpoints number no calls, and start each with its name.
            let next = self.calls.len() as u64;
            let index = part["index"].as_u64().unwrap_or(if part["function"]["name"].is_string() {
                next
            } else {
                next.saturating_sub(1)
            });
            let call = self.calls.entry(index).or_default();
            for (field, value) in [(&mut call.id, &part["id"]), (&mut call.name, &part["function"]["name"])] {
                if field.is_empty() {
                    *field += value.as_str().unwrap_or_default();
                }
            }
            call.arguments += part["function"]["arguments"].as_str().unwrap_or_default();
        }
        match choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            Some(reason @ ("length" | "content_filter" | "error")) => {
                return Err(failed(format!(
                    "the answer was cut off: the endpoint gave the reason `{reason}`"
                )));
            }
            reason => self.is_finished |= reason.is_some(),
        }
        Ok(())
    }
}
