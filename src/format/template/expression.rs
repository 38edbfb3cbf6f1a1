//! The expression in a tag. Only it is ever code for MiniJinja; prose and values are data.

use std::sync::LazyLock;

use minijinja::ErrorKind::{OutOfFuel, UnknownFilter, UnknownFunction, UnknownMethod, UnknownTest};
use minijinja::value::ValueKind;
use minijinja::{Environment, UndefinedBehavior};

use super::turn::{LOOP_NAMES, Turn};
use crate::common::limits;
use crate::format::input::{Input, InputType, Value, Values};

static ENGINE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut engine = Environment::new();
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    // `format` panics on a large precision, and `tojson` fills the memory for a large indent.
    engine.remove_filter("format");
    engine.add_filter("tojson", |value: &minijinja::Value| {
        minijinja::filters::tojson(value, None, std::iter::empty::<(&str, _)>().collect())
    });
    engine
});

/// Input names need not be identifiers, so MiniJinja knows each by this prefix and its index.
const ALIAS: &str = "navyk_input_";

/// An expression whose variables are all declared inputs.
#[derive(Clone, Debug)]
pub struct Expression {
    /// As written.
    pub text: String,
    /// The indices of the inputs that it uses; never empty. Those past the inputs are the names of loops.
    pub inputs: Vec<usize>,
    /// Whether it picks one of several results, as `'a' if x else 'b'` does.
    pub has_branches: bool,
    /// As MiniJinja reads it; `None` for a bare name.
    code: Option<String>,
    /// MiniJinja repeats a list lazily, so fuel does not bound the work of then comparing or printing it.
    may_repeat_list: bool,
}

struct RewrittenExpression {
    code: String,
    used: Vec<usize>,
    has_branches: bool,
    may_repeat_list: bool,
}

/// The words that may stand in an expression that multiplies, since none of them makes a list.
const ARITHMETIC: &[&str] = &["round", "int", "float", "abs", "default", "if", "else", "and", "or", "not"];

impl Expression {
    pub fn parse(text: &str, inputs: &[Input]) -> Option<Self> {
        if let Some(index) = inputs.iter().rposition(|input| input.name == text) {
            return Some(Self {
                text: text.to_owned(),
                inputs: vec![index],
                has_branches: false,
                code: None,
                may_repeat_list: false,
            });
        }
        let RewrittenExpression { code, mut used, has_branches, may_repeat_list } =
            with_aliases(text, inputs).filter(|_| !text.contains(ALIAS))?;
        let variables = ENGINE.compile_expression(&code).ok()?.undeclared_variables(false);
        used.sort_unstable();
        used.dedup();
        let is_ours = variables.iter().all(|variable| variable.starts_with(ALIAS));
        is_ours.then(|| Self {
            text: text.to_owned(),
            inputs: used,
            has_branches,
            code: Some(code),
            may_repeat_list,
        })
    }

    /// Each string that an input is tested against with `==`, `!=` or `in [...]`, with that input's index.
    pub fn comparisons(&self) -> Vec<(usize, String)> {
        let code = self.code.as_deref().unwrap_or_default();
        let mut found = vec![];
        for (at, _) in code.match_indices(ALIAS) {
            let after = &code[at + ALIAS.len()..];
            let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
            let Ok(index) = after[..after.len() - rest.len()].parse() else { continue };
            let (before, rest) = (code[..at].trim_end(), rest.trim_start().trim_start_matches("not "));
            let operands = match ["==", "!="].iter().find_map(|sign| rest.strip_prefix(sign)) {
                Some(right) => right.trim_start().get(..literal_length(right.trim_start()).unwrap_or(0)),
                None => rest
                    .strip_prefix("in")
                    .and_then(|list| list.trim_start().strip_prefix(['[', '('])?.split([']', ')']).next()),
            };
            let left = ["==", "!="]
                .iter()
                .find_map(|sign| before.strip_suffix(sign))
                .map(str::trim_end)
                .filter(|_| !rest.starts_with(['|', '~', '.', '[']));
            let left = left.and_then(|left| left.strip_suffix(['"', '\''])?.rsplit(['"', '\'']).next());
            let quoted = operands.unwrap_or_default().split(['"', '\'']).skip(1).step_by(2);
            found.extend(
                quoted.chain(left).filter(|text| !text.contains('\\')).map(|text| (index, text.to_owned())),
            );
        }
        found
    }

    /// Whether it is one input's name and nothing else.
    pub fn is_name(&self) -> bool {
        self.code.is_none()
    }
}

/// Replaces the names of inputs where they stand as variables. `None` if there is none.
fn with_aliases(text: &str, inputs: &[Input]) -> Option<RewrittenExpression> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut code, mut rest, mut used, mut multiplies, mut has_list) =
        (String::new(), text, vec![], false, false);
    let mut has_branches = false;
    while let Some(first) = rest.chars().next() {
        let before = code.trim_end();
        let is_member =
            before.ends_with(['|', '.']) || before.ends_with(" is") || before.ends_with(" is not");
        let stands_here = |(_, input): &(usize, &Input)| {
            let after = rest.strip_prefix(&*input.name).filter(|_| !input.name.is_empty());
            after.is_some_and(|after| {
                !after.starts_with(in_word) && (!after.starts_with('=') || after.starts_with("=="))
            })
        };
        let named = inputs.iter().enumerate().filter(stands_here).max_by_key(|(_, input)| input.name.len());
        if let Some((index, input)) = named.filter(|_| !is_member) {
            code += &format!("{ALIAS}{index}");
            rest = &rest[input.name.len()..];
            has_list |= matches!(input.kind, InputType::List(_));
            used.push(index);
            continue;
        }
        let length = match first {
            '"' | '\'' => literal_length(rest)?,
            _ if in_word(first) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        let is_word = first.is_alphabetic() || first == '_';
        // MiniJinja leaves the operand of a slice out of an expression's variables.
        if is_word
            && !is_member
            && after.trim_start().starts_with('[')
            && !["in", "if", "else", "and", "or", "not"].contains(&token)
        {
            return None;
        }
        // A map is of use in a tag only to look a result up in it.
        has_branches |= ["if", "and", "or", "{"].contains(&token);
        multiplies |= token == "*";
        has_list |= ["[", ",", "{"].contains(&token) || (is_word && !ARITHMETIC.contains(&token));
        code += if first.is_whitespace() { " " } else { token };
        rest = after;
    }
    (!used.is_empty()).then_some(RewrittenExpression {
        code,
        used,
        has_branches,
        may_repeat_list: multiplies && has_list,
    })
}

/// The length of the quoted string that `text` starts with.
fn literal_length(text: &str) -> Option<usize> {
    let quote = text.chars().next().filter(|c| ['"', '\''].contains(c))?;
    let mut escaped = false;
    let closes = |&(_, c): &(usize, char)| {
        let was_escaped = std::mem::replace(&mut escaped, false);
        escaped = c == '\\' && !was_escaped;
        c == quote && !was_escaped
    };
    text.char_indices().skip(1).find(closes).map(|(at, _)| at + 1)
}

/// Why an expression has no result.
pub struct ExpressionError {
    pub why: String,
    /// It would fail with any values.
    pub is_certain: bool,
}

/// Evaluates the expressions of one text.
pub struct Evaluator<'a> {
    inputs: &'a [Input],
    values: &'a Values,
    fuel: u64,
    /// Set up by the first expression that is more than a name.
    engine: Option<(Environment<'static>, Vec<minijinja::Value>)>,
    /// Where each open loop is, outermost first.
    pub turns: Vec<Turn<'a>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(inputs: &'a [Input], values: &'a Values, fuel: u64) -> Self {
        Self { inputs, values, fuel, engine: None, turns: vec![] }
    }

    /// The items of the list input that `expression` names.
    pub fn list(&self, expression: &Expression) -> &'a [String] {
        match self.operands(expression).next() {
            Some((_, Some(Value::List(items)))) => items,
            _ => &[],
        }
    }

    pub fn uses_item(&self, expression: &Expression) -> bool {
        expression.inputs.iter().any(|&index| index >= self.inputs.len())
    }

    /// The value of the name that has `index` in an expression, if a loop brings it.
    fn of_loop(&self, index: usize) -> Option<minijinja::Value> {
        let index = index.checked_sub(self.inputs.len())?;
        Some(self.turns.get(index / LOOP_NAMES).copied().unwrap_or_default().value(index % LOOP_NAMES))
    }

    fn named_of_loop(&self, expression: &Expression) -> minijinja::Value {
        expression.inputs.first().and_then(|&index| self.of_loop(index)).unwrap_or_default()
    }

    /// The inputs that `expression` uses, each with its value.
    pub fn operands(&self, expression: &Expression) -> impl Iterator<Item = (&'a Input, Option<&'a Value>)> {
        let inputs = expression.inputs.iter().filter_map(|&at| self.inputs.get(at));
        inputs.map(|input| (input, self.values.get(&input.name)))
    }

    pub fn text(&mut self, expression: &Expression) -> Result<String, ExpressionError> {
        let Some(code) = &expression.code else {
            return Ok(match self.operands(expression).next() {
                Some((_, Some(value))) => value.to_string(),
                Some((input, None)) if input.kind == InputType::Bool => false.to_string(),
                _ => display(&self.named_of_loop(expression)).unwrap_or_default(),
            });
        };
        display(&self.evaluate(expression, code)?).map_err(|why| ExpressionError { why, is_certain: false })
    }

    pub fn holds(&mut self, expression: &Expression) -> Result<bool, ExpressionError> {
        let Some(code) = &expression.code else {
            return Ok(match self.operands(expression).next().and_then(|(_, value)| value) {
                Some(Value::Bool(value)) => *value,
                Some(Value::Number(number, _)) => number.as_f64() != Some(0.0),
                Some(value) => !value.is_empty(),
                None => self.named_of_loop(expression).is_true(),
            });
        };
        self.evaluate(expression, code).map(|value| value.is_true())
    }

    fn evaluate(&mut self, expression: &Expression, code: &str) -> Result<minijinja::Value, ExpressionError> {
        if expression.may_repeat_list {
            let why = "`*` goes only with numbers and text, and the filters for numbers";
            return Err(ExpressionError { why: why.to_owned(), is_certain: true });
        }
        let of_loops: Vec<_> = expression.inputs.iter().map(|&index| self.of_loop(index)).collect();
        let (engine, known) = self.engine.get_or_insert_with(|| {
            let mut engine = ENGINE.clone();
            engine.set_fuel(Some(self.fuel));
            // An unset input is empty rather than undefined, and `default` should still replace it.
            let or = |value: minijinja::Value, fallback: minijinja::Value, any_false: Option<bool>| {
                let unset = value.is_undefined() || value.is_none() || value.len() == Some(0);
                if unset || (any_false == Some(true) && !value.is_true()) { fallback } else { value }
            };
            engine.add_filter("default", or);
            engine.add_filter("d", or);
            (engine, self.inputs.iter().map(|input| data(input, self.values.get(&input.name))).collect())
        });
        let variable = |(&index, of_loop): (&usize, Option<minijinja::Value>)| {
            (format!("{ALIAS}{index}"), known.get(index).cloned().or(of_loop).unwrap_or_default())
        };
        let context = minijinja::Value::from_pairs(expression.inputs.iter().zip(of_loops).map(variable));
        let result = engine.compile_expression(code).and_then(|compiled| compiled.eval(&context));
        result.map_err(|error| ExpressionError {
            is_certain: matches!(error.kind(), UnknownFilter | UnknownTest | UnknownFunction | UnknownMethod),
            why: match (error.kind(), error.detail()) {
                (OutOfFuel, _) => {
                    format!("it needs more than the limit of {} fuel", self.fuel)
                }
                (kind, Some(detail)) => format!("{kind}: {detail}"),
                (kind, None) => kind.to_string(),
            },
        })
    }
}

fn data(input: &Input, value: Option<&Value>) -> minijinja::Value {
    match (value, &input.kind) {
        (Some(Value::Text(text)), _) => text.into(),
        (Some(Value::Bool(value)), _) => (*value).into(),
        (Some(Value::Number(number, _)), _) => {
            number.as_i64().map_or_else(|| number.as_f64().into(), Into::into)
        }
        (Some(Value::List(items)), _) => items.iter().collect(),
        (None, InputType::Bool) => false.into(),
        (None, InputType::Number) => ().into(),
        (None, InputType::List(_)) => Vec::<minijinja::Value>::new().into(),
        (None, _) => "".into(),
    }
}

/// Renders a result as navyk renders values: bools in lower case, lists with commas, nothing as nothing.
fn display(value: &minijinja::Value) -> Result<String, String> {
    let mut out = String::new();
    write_value(&mut out, value, &mut limits::YAML_NODES.clone()).map(|()| out)
}

/// Sequences can be lazy and so cost no fuel; `items` is how many may still be visited.
fn write_value(out: &mut String, value: &minijinja::Value, items: &mut usize) -> Result<(), String> {
    match value.kind() {
        ValueKind::Undefined | ValueKind::None => {}
        ValueKind::Bool => *out += &value.is_true().to_string(),
        ValueKind::String | ValueKind::Number => *out += &value.to_string(),
        ValueKind::Seq | ValueKind::Iterable => {
            for (index, item) in value.try_iter().map_err(|error| error.to_string())?.enumerate() {
                if *items == 0 || out.len() > limits::PROMPT {
                    return Err(format!("its result is {}", limits::over(limits::PROMPT)));
                }
                *items -= 1;
                *out += if index == 0 { "" } else { ", " };
                write_value(out, &item, items)?;
            }
        }
        kind => return Err(format!("a {kind} cannot be shown as text")),
    }
    Ok(())
}
