//! JSON Schemas of ai.yaml and navyk.yaml, for editors.

mod scalars;

use serde_json::{Value, json};

use crate::common::json_schema::{object, text};
use crate::common::{Rule, limits};
use crate::config::agents::Agent;

fn document(title: &str, properties: Value) -> Value {
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": title,
        "type": ["object", "null"],
        "properties": properties,
        "additionalProperties": false,
    })
}

/// `schema`, which also takes values of the `more` types.
fn widened(mut schema: Value, more: &[&str]) -> Value {
    let mut types = match schema["type"].take() {
        Value::Array(types) => types,
        only => vec![only],
    };
    types.extend(more.iter().map(|name| json!(name)));
    schema["type"] = json!(types);
    schema
}

/// A key without a value counts as left out.
fn optional(schema: Value) -> Value {
    widened(schema, &["null"])
}

/// navyk takes a scalar as it was typed, whatever type YAML gives it.
fn as_typed(schema: Value) -> Value {
    widened(schema, &["number", "boolean"])
}

fn list(description: &str, items: Value) -> Value {
    json!({"type": ["array", "null"], "description": description, "items": items})
}

/// A list, or the text of its only item.
fn one_or_many(description: &str, one: Value, items: Value) -> Value {
    json!({"description": description, "anyOf": [list(description, items), one]})
}

fn table(description: &str, values: Value) -> Value {
    json!({"type": ["object", "null"], "description": description, "additionalProperties": values})
}

/// The schema of ai.yaml. Like SourceCraft's, it wants strings where navyk would take any scalar.
pub fn ai_schema() -> Value {
    let mut path = scalars::path("A skill's folder, from the repository's root");
    path["minLength"] = json!(1);
    let source = json!({"oneOf": [
        object(json!({"name": scalars::name("A system, catalog or local skill")}), &["name"]),
        object(json!({"path": path}), &["path"]),
        object(json!({"repo": scalars::repo(), "path": path, "ref": scalars::reference()}), &["repo", "path"]),
    ]});
    let inputs = table("Defaults, by input", json!({"type": "string"}));
    let settings =
        object(json!({"instructions": text("Appended to the skill's own"), "inputs": inputs}), &[]);
    let entry = object(json!({"source": source, "settings": optional(settings)}), &["source"]);
    let mut skills = list("Imports, and the settings of skills", entry);
    skills["uniqueItems"] = json!(true);
    document(".sourcecraft/ai.yaml", json!({"skills": skills}))
}

/// The schema of navyk.yaml.
pub fn navyk_schema() -> Value {
    let agent = json!({"enum": Agent::ALL.iter().map(|agent| agent.name).collect::<Vec<_>>()});
    let prefix = as_typed(scalars::prefix());
    let mut reference = optional(as_typed(scalars::reference()));
    // Git would take a negative number for an option.
    reference["minimum"] = json!(0);
    let start = json!({"repo": scalars::repo(), "ref": reference});
    let nested = json!({"path": as_typed(text("A project of this repository, such as `../..`"))});
    let import = json!({"repo": scalars::repo(), "path": as_typed(scalars::path("As in ai.yaml"))});
    let mut rename = table("Other names for imports", object(import, &["repo", "path"]));
    rename["propertyNames"] = scalars::name("The name to use");
    // Unlike a value, a key is not trimmed.
    rename["propertyNames"]["pattern"] = json!(r"^[^\t-\r]*$");
    let size = |description| optional(scalars::count(description, limits::PROMPT));
    let priority = optional(scalars::count("Higher goes first", 100));
    let description = optional(as_typed(text("Replaces the one that agents choose by")));
    let range = json!({"type": ["string", "number"], "pattern": "^[0-9 .*xXv^~<>=|-]+$"});
    let overridden = object(
        json!({"priority": priority, "description": description, "enabled": optional(scalars::boolean())}),
        &[],
    );
    let severity = json!({"enum": ["off", false, "false", "note", "warning", "error"]});
    let rules: serde_json::Map<_, _> =
        Rule::ALL.iter().map(|rule| (rule.id().to_owned(), severity.clone())).collect();
    let properties = json!({
        "agents": one_or_many("Whose folders `sync` fills", agent.clone(), agent),
        "allow": one_or_many("Git imports must lie under one of these", prefix.clone(), prefix),
        "default_host": {"description": "In your own settings: where a typed `org/repo` is", "enum": ["sourcecraft", "github", null]},
        "folders": one_or_many("More folders for `sync` to fill", as_typed(text("A folder")), as_typed(text("A folder"))),
        "managed_only": optional(scalars::boolean()),
        "extends": {"anyOf": [optional(object(start, &["repo"])), object(nested, &["path"])]},
        "rename": rename,
        "versions": table("The range of tags that an import follows, such as `^1.2`", range),
        "budget": size("Bytes of `prompt` output"),
        "max_skills": size("Skills in `prompt` output"),
        "include": one_or_many("Catalog skills to use in place of stack detection", skill(), step()),
        "overrides": table("By skill", optional(overridden)),
        "exclusive_groups": list("Of each group, `prompt` takes one skill", list("A group", step())),
        "routes": table("Names for a skill with inputs, or for steps", route()),
        "lint": optional(object(rules.into(), &[])),
    });
    document(".sourcecraft/navyk.yaml", properties)
}

fn skill() -> Value {
    as_typed(text("A skill's name"))
}

fn step() -> Value {
    let context = optional(as_typed(text("What to tell the agent at this step")));
    json!({"anyOf": [skill(), object(json!({"skill": skill(), "context": context}), &["skill"])]})
}

fn route() -> Value {
    let scalar = optional(as_typed(json!({"type": "string"})));
    let mut value = widened(scalar.clone(), &["array"]);
    value["items"] = scalar;
    let inputs = table("Defaults, which beat those of ai.yaml", value);
    let several = json!({"type": "array", "minItems": 1, "items": step()});
    let steps = json!({"description": "Skills to run in order", "anyOf": [several, skill()]});
    let unset = json!({"type": "null"});
    json!({"oneOf": [
        skill(),
        object(json!({"skill": step(), "steps": unset, "inputs": inputs}), &["skill"]),
        object(json!({"skill": unset, "steps": steps, "inputs": inputs}), &["steps"]),
    ]})
}

#[cfg(test)]
mod tests;
