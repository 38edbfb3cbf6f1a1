//! One turn of a model, put together from the pieces in which it arrives.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::failed;
use crate::common::Result;

/// The tool calls of one turn.
const MOST_CALLS: usize = 1000;

#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    /// Why the model will not answer.
    pub refusal: String,
    pub calls: Vec<ToolCall>,
    /// DeepSeek wants this back with the turn, even if it is empty.
    reasoning: Option<String>,
    /// Gemini's thought signatures, as OpenRouter passes them on.
    encrypted_reasoning: Vec<Value>,
    extra_content: Option<Value>,
}

#[derive(Debug, Default)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
    index: Option<u64>,
    /// Gemini keeps a thought signature here, and refuses the call without it.
    extra_content: Option<Value>,
}

impl Reply {
    /// Takes in the `delta` of a stream's event, or a whole message.
    pub fn add(&mut self, delta: &Value) -> Result<()> {
        self.text += text_of(&delta["content"]);
        self.refusal += text_of(&delta["refusal"]);
        // In a list, the other types of part hold reasoning and references.
        for part in items_of(&delta["content"]) {
            match text_of(&part["type"]) {
                "text" => self.text += text_of(&part["text"]),
                "refusal" => self.refusal += text_of(&part["refusal"]),
                _ => {}
            }
        }
        if let Some(reasoning) = delta["reasoning_content"].as_str() {
            self.reasoning.get_or_insert_default().push_str(reasoning);
        }
        for detail in items_of(&delta["reasoning_details"]) {
            if detail["type"] == "reasoning.encrypted" {
                self.encrypted_reasoning.push(detail.clone());
            }
        }
        self.extra_content = self.extra_content.take().or_else(|| extra_content(delta));
        for piece in items_of(&delta["tool_calls"]) {
            self.add_to_calls(ToolCall::read(piece))?;
        }
        Ok(())
    }

    /// Endpoints give each call its own `index`, or all the same one, or none. So an index only says where to look.
    fn add_to_calls(&mut self, piece: ToolCall) -> Result<()> {
        let has_index = |call: &ToolCall| piece.index.is_none() || call.index == piece.index;
        let has_id = |call: &ToolCall| !piece.id.is_empty() && call.id == piece.id;
        let with_id = self.calls.iter().rposition(|call| has_index(call) && has_id(call));
        match with_id.or_else(|| self.calls.iter().rposition(has_index)) {
            Some(at) if !piece.starts_after(&self.calls[at]) => self.calls[at].extend(piece),
            _ if self.calls.len() == MOST_CALLS => {
                return Err(failed(format!(
                    "the model made more than the limit of {MOST_CALLS} calls at once"
                )));
            }
            _ => self.calls.push(piece),
        }
        Ok(())
    }

    /// Fills in what some endpoints leave out of a call, and others insist on when it comes back.
    pub fn finish(mut self) -> Self {
        for (number, call) in self.calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("call_{number}");
            }
            if call.arguments.trim().is_empty() {
                call.arguments = "{}".to_owned();
            }
        }
        self
    }

    /// The turn as the next request repeats it. Strict endpoints refuse a key that they did not send.
    pub fn to_message(&self) -> Value {
        let calls: Vec<Value> = self.calls.iter().map(ToolCall::to_json).collect();
        let mut message = json!({"role": "assistant", "content": self.text, "tool_calls": calls});
        if let Some(reasoning) = &self.reasoning {
            message["reasoning_content"] = json!(reasoning);
        }
        if !self.encrypted_reasoning.is_empty() {
            message["reasoning_details"] = json!(self.encrypted_reasoning);
        }
        if let Some(extra) = &self.extra_content {
            message["extra_content"] = extra.clone();
        }
        message
    }
}

impl ToolCall {
    fn read(piece: &Value) -> Self {
        let arguments = &piece["function"]["arguments"];
        Self {
            id: text_of(&piece["id"]).to_owned(),
            name: text_of(&piece["function"]["name"]).to_owned(),
            arguments: if arguments.is_object() {
                arguments.to_string()
            } else {
                text_of(arguments).to_owned()
            },
            index: piece["index"].as_u64(),
            extra_content: extra_content(piece),
        }
    }

    /// Whether this piece begins another call, rather than going on with `earlier`.
    fn starts_after(&self, earlier: &Self) -> bool {
        let is_named_again = !self.name.is_empty() && !earlier.name.is_empty();
        if self.id.is_empty() || earlier.id.is_empty() {
            // A numbered call may repeat its name with each piece.
            is_named_again && (self.index.is_none() || (earlier.is_whole() && !self.arguments.is_empty()))
        } else {
            self.id != earlier.id && (is_named_again || earlier.is_whole())
        }
    }

    fn is_whole(&self) -> bool {
        self.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }

    fn extend(&mut self, piece: Self) {
        if self.id.is_empty() {
            self.id = piece.id;
        }
        if self.name.is_empty() {
            self.name = piece.name;
        }
        self.arguments += &piece.arguments;
        self.extra_content = self.extra_content.take().or(piece.extra_content);
    }

    fn to_json(&self) -> Value {
        let function = json!({"name": self.name, "arguments": self.arguments});
        let mut call = json!({"id": self.id, "type": "function", "function": function});
        if let Some(extra) = &self.extra_content {
            call["extra_content"] = extra.clone();
        }
        call
    }
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn extra_content(owner: &Value) -> Option<Value> {
    owner.get("extra_content").filter(|extra| !extra.is_null()).cloned()
}
