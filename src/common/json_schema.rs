//! The pieces of JSON Schema that the files' schemas and the tools' parameters share.

use serde_json::{Value, json};

/// An object with no other properties.
pub fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}
