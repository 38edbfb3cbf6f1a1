use proptest::prelude::*;

use super::*;
use crate::common::TextFile;
use crate::format::input::{Arguments, Binding, Raw};
use crate::format::yaml;
use crate::testing::generators::{seeded, tag_soup};

const INPUTS: &str = "{a: string, my-input: string, язык: string, on: bool, n: number, items: list, title: string, who: {options: [x, y]}}";

fn render_as(
    text: &str,
    given: &[(&str, &str)],
    unset: UnsetInputs,
    guard: bool,
) -> Result<String, Diagnostic> {
    let file = TextFile::new("inputs", INPUTS.into());
    let inputs =
        crate::format::input::read_own(&mut yaml::Reader::new(&file), &yaml::parse(&file).unwrap().root);
    let named = given.iter().map(|(name, value)| (name.to_string(), Raw::Text(value.to_string()))).collect();
    let values = Binding::new(&inputs, &Arguments { named, ..Arguments::default() }).values;
    let file = TextFile::new("skill", text.into());
    let mut out = Output::new(guard);
    Template::parse(SpannedText::verbatim(&file, 0..file.text.len()), &inputs)?
        .render(&inputs, &values, unset, &mut out)?;
    Ok(out.text)
}

fn render(text: &str, given: &[(&str, &str)]) -> String {
    render_as(text, given, UnsetInputs::Empty, false).unwrap()
}

#[test]
fn both_brackets_take_names_and_expressions() {
    let given = [
        ("a", "v"),
        ("my-input", "m"),
        ("язык", "ru"),
        ("n", "1.50"),
        ("items", "p,q"),
        ("title", "the end"),
    ];
    for (text, expected) in [
        ("<< a >> {{a}} <<my-input>> {{ язык }}", "v v m ru"),
        ("{{ a | upper }} {{ my-input ~ '}}' }} {{ title | title }}", "V m}} The End"),
        ("{{ n }} {{ n * 2 }} << n > 1 >> {{ on }}", "1.50 3.0 true false"),
        ("{{ items }}; {{ items | join('+') }}; {{ items | reverse }}", "p, q; p+q; q, p"),
        ("{{ title[:3] }}<< if a[:1] == 'v' >>!<< endif >> {{ other[:n] }}", "the! {{ other[:n] }}"),
        ("{{ items | tojson }}", "[\"p\", \"q\"]"),
        ("<<\u{a0}if\u{a0}a\u{a0}==\u{a0}'v'\u{a0}>>y<< endif >>", "y"),
        ("[{{ who }}] {{ who | default('all') }} {{{ a }}}", "[] all {v}"),
    ] {
        assert_eq!(render(text, &given), expected);
    }
}

#[test]
fn everything_else_is_prose() {
    for text in [
        "cat <<EOF >> out",
        "${{ a }}",
        "{{ undeclared }} {{ a ~ undeclared }} {{ 1 + 1 }} {{ 'a' }} {{ x.a }}",
        "{% raw %} {% if a %} {a} {{ if a }}",
        "<< endif >> << else >> << elif a >>",
        "<< if undeclared >> << endif >>",
        "{{ a\n}} \\{{ undeclared }}",
    ] {
        assert_eq!(render(text, &[("a", "v")]), text);
    }
}

#[test]
fn a_backslash_keeps_a_tag() {
    assert_eq!(render("\\{{ a }} \\<< if on >> \\<< endif >>", &[]), "{{ a }} << if on >> << endif >>");
}

#[test]
fn a_conditional_alone_on_its_line_takes_the_line() {
    let text = "1\n  << if who == 'x' >>  \n2\n<< elif on >>\n3<< if a >>!<< endif >>\n<< else >>\n4\n<< endif >>\n5";
    assert_eq!(render(text, &[("who", "x"), ("on", "yes")]), "1\n2\n5");
    assert_eq!(render(text, &[("on", "yes"), ("a", "v")]), "1\n3!\n5");
    assert_eq!(render(text, &[("a", "v")]), "1\n4\n5");
}

#[test]
fn jinjas_conditions_count_where_they_name_inputs_and_fit_together() {
    let text = "{% if who == 'x' %}\n1\n{%- elif on -%}\n2\n{% else %}\n3\n{% endif %}\n";
    assert_eq!(
        [&[("who", "x")][..], &[("on", "1")], &[]].map(|given| render(text, given)),
        ["1\n", "2\n", "3\n"]
    );
    for quoted in [
        "{% if user %}a{% else %}b{% endif %}",
        "{% for u in users %}{% else %}{% endfor %}",
        "{% else %}",
        "{% if a %}",
        "{% a %}",
    ] {
        assert_eq!(render(&format!("<< if on >>{quoted}<< endif >>"), &[("on", "1")]), quoted);
    }
}

#[test]
fn a_loop_repeats_its_text_for_each_item() {
    let text = "<< for x in items >>\n- {{ x | upper }}<< if x == 'q' >>!<< endif >><< for y in items >> {{ x }}{{ y }}<< endfor >>\n<< endfor >>\n{{ x }}";
    assert_eq!(render(text, &[("items", "p,q")]), "- P pp pq\n- Q! qp qq\n{{ x }}");
    assert_eq!(render(text, &[]), "{{ x }}");
    assert_eq!(render("<< if on >><< for x in items >>a<< endfor >>b<< endif >>c", &[("items", "p")]), "c");
    let open = render_as(
        "{% for x in items %}{{ x }} !`ls`{% endfor %}",
        &[("items", "p")],
        UnsetInputs::Open,
        true,
    );
    assert_eq!(open.unwrap(), "[For each `x` in input `items`:][input: x] ! `ls`[End for]");
}

#[test]
fn loop_says_where_the_innermost_loop_is() {
    let given = [("items", "p,q")];
    let text = "{% for x in items %}{{ loop.index }}/{{ loop.length }} {{ x }}{% if not loop.last %}, {% endif %}{% endfor %}";
    assert_eq!(render(text, &given), "1/2 p, 2/2 q");
    let text = "<< for x in items >><< for y in items >>{{ loop.index0 }}{{ loop.index * 2 }}<< endfor >> {{ loop.first }};<< endfor >>";
    assert_eq!(render(text, &given), "0214 true;0214 false;");
    let text = "<< for x in items >>{{ loop.depth }}<< endfor >>{{ loop.index }}";
    assert_eq!(render(text, &[("items", "p")]), "{{ loop.depth }}{{ loop.index }}");
    let open = render_as("<< for x in items >>{{ loop.index }}<< endfor >>", &given, UnsetInputs::Open, true);
    assert_eq!(open.unwrap(), "[For each `x` in input `items`:][input: loop.index][End for]");
}

#[test]
fn loops_that_repeat_too_much_are_refused() {
    let text: String = (0..40).map(|depth| format!("<< for x{depth} in items >>")).collect();
    let refusal =
        render_as(&(text + &"<< endfor >>".repeat(40)), &[("items", "p,q")], UnsetInputs::Empty, false);
    assert_eq!(refusal.unwrap_err().rule, Rule::TooLarge);
}

#[test]
fn broken_tags_have_positions() {
    for (text, position) in [
        ("x\nя << if on >>", (2, 3)),
        ("{{ a | nope }}", (1, 1)),
        (" << for x in items >>", (1, 2)),
        (" << for x in a >><< endfor >>", (1, 2)),
        (" << for a in items >><< endfor >>", (1, 2)),
        ("<< for x in items >>\n<< else >><< endfor >>", (2, 1)),
        ("<< for x in items >><< if on >>\n<< endfor >><< endif >>", (2, 1)),
        ("<< if on >><< else >><< else >><< endif >>", (1, 22)),
        (" {{ a * 99999999 }}", (1, 2)),
        ("{{ [a] * 99999999 }}", (1, 1)),
        ("{{ [a] | tojson(9999999999) }}", (1, 1)),
        ("{{ (a | list) * 9999 == a }}", (1, 1)),
        ("{{ '%.99999f' | format(a | length) }}", (1, 1)),
    ] {
        assert_eq!(
            render_as(text, &[("a", "v")], UnsetInputs::Empty, false).unwrap_err().location.position(),
            position
        );
    }
}

#[test]
fn an_open_text_keeps_every_branch_and_marks_the_default() {
    let text = "{{ a }} {{ who }}\n<< if who == 'y' >>\n1\n<< elif on >>\n2\n<< else >>\n3\n<< endif >>\n";
    let expected = "[input: a] x\n[If `who == 'y'`:]\n1\n[Otherwise, if input `on` is true:]\n2\n\
        [Otherwise (the default):]\n3\n[End if]\n";
    assert_eq!(render_as(text, &[("who", "x")], UnsetInputs::Open, false).unwrap(), expected);
}

#[test]
fn a_default_is_filled_in_only_where_it_can_hold() {
    for (text, expected) in [
        (
            "<< if who == 'x' >>{{ who }}<< else >>{{ who | upper }} {{ a }}<< endif >>{{ who }}",
            "[If `who == 'x'` (the default):]x[Otherwise:][input: who | upper] v[End if]x",
        ),
        (
            "<< if on and who == 'y' >><< if who >>{{ who }}<< endif >><< endif >>",
            "[If `on and who == 'y'`:][If input `who` is given:][input: who][End if][End if]",
        ),
        ("<< if on >>{{ 8 // n }}<< endif >>", "[If input `on` is true:][input: 8 // n][End if]"),
        (
            "<< if not n >><< elif 8 // n >><< endif >>",
            "[If `not n` (the default):][Otherwise, if `8 // n`:][End if]",
        ),
        ("{{ 'p' if who == 'y' else 'q' }}", "[input: 'p' if who == 'y' else 'q'; by default \"q\"]"),
        ("\\{{ a }} \\<< if on >>", "{{ a }} << if on >>"),
    ] {
        let defaults = [("who", "x"), ("a", "v"), ("n", "0")];
        assert_eq!(render_as(text, &defaults, UnsetInputs::Open, false).unwrap(), expected);
    }
    assert!(render_as("{{ 8 // n }}", &[("n", "0")], UnsetInputs::Open, false).is_err());
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn prose_around_a_tag_is_unchanged(before in tag_soup(), after in tag_soup()) {
        // Without these letters the soup names no input.
        let [before, after] = [before, after].map(|text| text.replace(['a', 'n', 't', 'w', 'я'], "_"));
        let rendered = render(&format!("{before} {{{{ a }}}}{after}"), &[("a", "V")]);
        prop_assert_eq!(rendered, format!("{before} V{after}"));
    }

    #[test]
    fn a_value_is_never_read_as_a_tag(value in tag_soup()) {
        let rendered = render("<< a >>|{{ a ~ '' }}", &[("a", &value), ("on", "true")]);
        prop_assert_eq!(rendered, format!("{value}|{value}"));
    }

    #[test]
    fn a_guarded_value_opens_no_command(a in "[!`x$9]{0,6}", b in "[!`x$9]{0,6}", text in "(!|`|``|x|\\$|9|`!<< if on >><< endif >>)") {
        let text = format!("{text}{{{{ a }}}}{text}{{{{ title }}}}{text}<< if on >><< endif >>{text}");
        let rendered = render_as(&text, &[("a", &a), ("title", &b)], UnsetInputs::Empty, true).unwrap();
        prop_assert!(["!`", "```!", "$9"].iter().all(|mark| !rendered.contains(mark)), "{rendered}");
    }
}
