//! Reads the declarations of inputs.

use super::{Input, InputType, Raw};
use crate::common::{Rule, Span, limits, words};
use crate::format::yaml::{MapEntry, Node, Reader};

const KEYS: &[&str] = &["name", "type", "required", "description", "default", "options"];
const TYPES: [&str; 5] = ["string", "bool", "choice", "number", "list"];

/// Reads `metadata.inputs`. Other tools use that key too, so anything but a map of maps declares nothing.
pub fn read_foreign(reader: &mut Reader, node: &Node) -> Vec<Input> {
    let specs = || node.entries().iter().map(|entry| &entry.value);
    let ours = specs().any(Node::is_map) && specs().all(|spec| spec.is_map() || spec.is_null());
    if ours { read_own(reader, node) } else { vec![] }
}

/// Reads a map from names to declarations, or a list of declarations with `name`.
pub fn read_own(reader: &mut Reader, node: &Node) -> Vec<Input> {
    if node.items().len() + node.entries().len() > limits::INPUTS {
        let message = format!("the skill has more than the limit of {} inputs", limits::INPUTS);
        reader.problems.push(reader.file.report(&node.span, Rule::TooLarge, message));
        return vec![];
    }
    if !node.is_list() {
        let entries = reader.map(node, "`inputs`");
        // Where some bare types are marked as optional, the others are meant to be required.
        let is_marked = |spec: &Node| spec.text().filter(|_| !spec.is_null()).map(|kind| kind.ends_with('?'));
        let has_marks = entries.iter().any(|entry| is_marked(&entry.value) == Some(true));
        let read = |entry: &MapEntry| {
            let mut input = read_one(reader, &entry.key, &entry.key_span, &entry.value);
            input.required |=
                has_marks && is_marked(&entry.value) == Some(false) && input.kind != InputType::Bool;
            input
        };
        return entries.iter().map(read).collect();
    }
    let mut inputs: Vec<Input> = vec![];
    let no_spec = Node::default();
    for item in node.items() {
        let (name, spec) = if item.is_map() {
            (reader.required(item, "name", "an input"), item)
        } else {
            (Some(item), &no_spec)
        };
        let Some((span, name)) =
            name.and_then(|name| Some((&name.span, reader.text(name, "an input's name")?)))
        else {
            continue;
        };
        if inputs.iter().any(|input| input.name == name) {
            let found =
                reader.file.report(span, Rule::DuplicateKey, format!("the input `{name}` is declared twice"));
            reader.problems.push(found.help("keep one, or rename one"));
        }
        inputs.push(read_one(reader, name, span, spec));
    }
    inputs
}

/// `spec` is a mapping, or just a type.
fn read_one(reader: &mut Reader, name: &str, span: &Span, spec: &Node) -> Input {
    if name.trim().is_empty() || name.contains(|c: char| c == '=' || c.is_control()) {
        let found =
            reader.file.report(span, Rule::InvalidValue, format!("`{name}` cannot be an input's name"));
        reader.problems.push(found.help("use letters, digits, `_` and `-`"));
    }
    reader.slips(spec, &format!("the input `{name}`"), KEYS);
    let declared = if spec.is_map() { spec.get("type") } else { Some(spec).filter(|spec| !spec.is_null()) };
    let type_name = declared.and_then(|node| reader.text(node, "an input's type")).unwrap_or("string");
    let kind = read_type(reader, name, type_name, declared.map_or(span, |node| &node.span), spec);
    let required = spec.get("required").and_then(|node| reader.boolean(node, "`required`")).unwrap_or(false);
    let mut input = Input {
        name: name.to_owned(),
        kind,
        required: required && !type_name.ends_with('?'),
        description: spec.get("description").and_then(Node::prose).unwrap_or_default().to_owned(),
        default: None,
        span: span.clone(),
    };
    if let Some(node) = spec.get("default")
        && let Some(raw) = Raw::read(reader, node, "`default`")
    {
        match input.check(&raw) {
            Ok(value) => input.default = Some(value),
            Err(mismatch) => reader.problems.push(mismatch.at(&reader.locate(&node.span))),
        }
    }
    input
}

fn read_type(reader: &mut Reader, name: &str, type_name: &str, span: &Span, spec: &Node) -> InputType {
    let listed = spec.get("options");
    let options = listed.filter(|node| !reader.list(node, "`options`").is_empty());
    let options = options.map(|node| reader.texts(node, "`options`")).unwrap_or_default();
    let type_name = type_name.trim_end_matches('?');
    let problem = match (&*type_name.to_lowercase(), listed) {
        ("list" | "array", _) => return InputType::List(options),
        ("string" | "choice", _) if !options.is_empty() => return InputType::Choice(options),
        ("string", None) => return InputType::String,
        ("bool" | "boolean", None) => return InputType::Bool,
        ("number", None) => return InputType::Number,
        ("string" | "choice", Some(node)) if !node.is_list() => return InputType::String,
        ("string" | "choice", _) => reader
            .file
            .report(span, Rule::MissingOptions, format!("the choice `{name}` has no options"))
            .help("list them, as in `options: [a, b]`"),
        ("bool" | "boolean" | "number", Some(node)) => reader
            .file
            .report(&node.span, Rule::InvalidValue, format!("a `{type_name}` input cannot have options"))
            .help("remove them, or use `type: choice`"),
        _ => reader
            .file
            .report(span, Rule::UnknownType, format!("unknown type `{}`", words::brief(type_name, 40)))
            .label(format!("expected {}", words::list(TYPES, "or")))
            .helps(words::did_you_mean(type_name, TYPES)),
    };
    reader.problems.push(problem);
    InputType::String
}
