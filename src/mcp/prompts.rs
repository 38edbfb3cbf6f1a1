//! Each skill as a prompt, with its inputs as arguments.

use serde_json::{Map, Value, json};

use super::state::ProjectView;
use crate::common::{Result, fold};
use crate::format::template::Output;
use crate::format::{Arguments, Input, InputType, Raw};
use crate::ops::{self, Audience, SkillSignature};

/// The last argument of every prompt whose skill has no input of this name.
const TASK: &str = "task";

/// The rule for bare words, for a client that deals them out itself, after navyk has answered.
const WORDS_BY_POSITION: &str = " Their words were dealt out by position. A word sets an optional choice only if it is \
    one of the options, in any letter case, and no free text follows it; otherwise it is a part of the task.";

pub fn list(view: &ProjectView) -> Result<Value> {
    let mut prompts = vec![];
    for SkillSignature { skill, inputs, defaults } in ops::signatures(&view.project)? {
        let mut arguments = vec![];
        for input in &inputs {
            let description = format!("{} ({})", input.description, input.signature());
            let required = input.required && !defaults.contains_key(&input.name);
            arguments.push(
                json!({"name": input.name, "description": description.trim_start(), "required": required}),
            );
        }
        if takes_task(&inputs) {
            arguments
                .push(json!({"name": TASK, "description": "What to apply the skill to", "required": false}));
        }
        prompts.push(json!({"name": skill.name, "title": skill.title, "description": skill.description, "arguments": arguments}));
    }
    Ok(json!({"prompts": prompts}))
}

fn takes_task(inputs: &[Input]) -> bool {
    inputs.iter().all(|input| input.name != TASK)
}

/// OpenCode asks for a prompt with these as its values, and puts the user's words in their place afterwards.
fn is_placeholder(value: &Value) -> bool {
    let number = value.as_str().and_then(|text| text.strip_prefix('$'));
    number.is_some_and(|number| {
        (1..=2).contains(&number.len()) && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

pub fn get(view: &ProjectView, name: &str, mut given: Map<String, Value>) -> Result<Value> {
    log::debug!("the client asks for the prompt `{name}`");
    let prepared = ops::prepare(&view.project, name)?;
    let inputs = prepared.inputs();
    // Clients send an argument that was left blank as an empty string.
    given.retain(|_, value| value != "");
    let is_template = !given.is_empty() && given.values().all(is_placeholder);
    let task = if takes_task(&inputs) { given.shift_remove(TASK) } else { None };
    let task = task.and_then(|task| task.as_str().map(str::to_owned));
    let text = if is_template {
        let mut out = Output::new(true);
        out.prose(&prepared.template()?);
        out.prose("\n## Task\n\nThe user gave these inputs; a blank one was not given.");
        let is_optional_choice =
            |input: &Input| !input.required && matches!(input.kind, InputType::Choice(_));
        if inputs.iter().any(is_optional_choice) {
            out.prose(WORDS_BY_POSITION);
        }
        out.prose("\n\n");
        for (input, placeholder) in &given {
            out.value(&format!("- {input}: "));
            out.prose(&format!("{}\n", placeholder.as_str().unwrap_or_default()));
        }
        out.text + "\n" + &task.unwrap_or_default()
    } else {
        let arguments = Arguments { named: Raw::from_json(&given), bare: vec![], task };
        prepared.render(&arguments, None, Audience::Agent)?.prompt
    };
    let description = view.trouble.as_ref().or(prepared.description());
    Ok(
        json!({"description": description, "messages": [{"role": "user", "content": {"type": "text", "text": text}}]}),
    )
}

pub fn complete(view: &ProjectView, name: &str, argument: &str, start: &str) -> Result<Value> {
    let inputs = ops::prepare(&view.project, name)?.inputs();
    let input = inputs.iter().find(|input| input.name == argument);
    let options = input.map(|input| input.kind.completions()).unwrap_or_default();
    let values: Vec<&String> =
        options.iter().filter(|option| fold(option).starts_with(&fold(start))).collect();
    // The protocol allows a hundred.
    Ok(
        json!({"completion": {"values": values[..values.len().min(100)], "total": values.len(), "hasMore": values.len() > 100}}),
    )
}
