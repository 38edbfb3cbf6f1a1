//! JSON Schemas of ai.yaml and navyk.yaml, for editors.

use serde_json::{Value, json};

use crate::hosts::Agent;
use crate::json_schema::{object, text};
use crate::rule::Rule;

fn document(title: &str, properties: Value) -> Value {
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": title,
        "type": ["object", "null"],
        "properties": properties,
        "additionalProperties": false,
    })
}

fn repo() -> Value {
    text("`org/name` on SourceCraft, a git URL, or a path that starts with `/`, `./` or `../`")
}

fn reference() -> Value {
    text("A branch, a commit or `tag:NAME`; the default branch if empty")
}

/// The schema of ai.yaml. Like SourceCraft's, it wants input values as strings.
pub fn ai_schema() -> Value {
    let path = text("A skill's folder, from the repository's root");
    let source = json!({"oneOf": [
        object(json!({"name": text("A system, catalog or local skill")}), &["name"]),
        object(json!({"path": path}), &["path"]),
        object(json!({"repo": repo(), "path": path, "ref": reference()}), &["repo", "path"]),
    ]});
    let inputs = json!({"type": ["object", "null"], "description": "Defaults, by input", "additionalProperties": {"type": "string"}});
    let mut settings =
        object(json!({"instructions": text("Appended to the skill's own"), "inputs": inputs}), &[]);
    settings["type"] = json!(["object", "null"]);
    let entry = object(json!({"source": source, "settings": settings}), &["source"]);
    document(".sourcecraft/ai.yaml", json!({"skills": {"type": ["array", "null"], "items": entry}}))
}

/// The schema of navyk.yaml.
pub fn navyk_schema() -> Value {
    let list = |description: &str, items: Value| json!({"type": "array", "description": description, "items": items});
    let table = |description: &str, values: Value| json!({"type": "object", "description": description, "additionalProperties": values});
    let size = |description: &str| json!({"type": "integer", "minimum": 0, "description": description});
    let name = text("A skill's name");
    let step = json!({"oneOf": [name, object(json!({"skill": name, "context": text("What to tell the agent at this step")}), &["skill"])]});
    let inputs = table(
        "Defaults, which beat those of ai.yaml",
        json!({"type": ["string", "number", "boolean", "array"]}),
    );
    let route = json!({"oneOf": [
        object(json!({"skill": name, "inputs": inputs}), &["skill"]),
        object(json!({"steps": list("Skills to run in order", step), "inputs": inputs}), &["steps"]),
    ]});
    let severity = json!({"enum": ["off", false, "note", "warning", "error"]});
    let rules: serde_json::Map<_, _> =
        Rule::ALL.iter().map(|rule| (rule.id().to_owned(), severity.clone())).collect();
    let priority = json!({"type": "integer", "minimum": 0, "maximum": 100});
    let properties = json!({
        "agents": list("Whose folders `sync` fills", json!({"enum": Agent::ALL.iter().map(|agent| agent.name).collect::<Vec<_>>()})),
        "allow": list("Git imports must lie under one of these", text("A host, an organisation or a repository")),
        "extends": object(json!({"repo": repo(), "ref": reference()}), &["repo"]),
        "rename": table("Other names for imports", object(json!({"repo": repo(), "path": text("As in ai.yaml")}), &["repo", "path"])),
        "budget": size("Bytes of `prompt` output"),
        "max_skills": size("Skills in `prompt` output"),
        "include": list("Catalog skills to use in place of stack detection", name.clone()),
        "overrides": table("By skill", object(json!({"priority": priority, "enabled": {"type": "boolean"}}), &[])),
        "exclusive_groups": list("Of each group, `prompt` takes one skill", list("A group", name.clone())),
        "routes": table("Names for a skill with inputs, or for steps", route),
        "lint": object(rules.into(), &[]),
    });
    document(".sourcecraft/navyk.yaml", properties)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_schema_has_the_keys_that_the_reader_takes() {
        let schema = super::navyk_schema();
        assert_eq!(
            schema["properties"].as_object().unwrap().keys().collect::<Vec<_>>(),
            crate::config::navyk::KEYS
        );
    }
}
