//! `lint --format sarif`, as code scanning reads it.

use serde_json::Value;

use crate::support::*;

#[test]
fn rules_have_what_github_requires_and_messages_have_no_placeholders_or_links() {
    let app = Repo::project();
    app.local("s", typed("s", "{v: {}}", "For {v}.")).write(CONFIG, "'[x](0) {0}': 1");
    let sarif: Value = serde_json::from_str(&app.navyk("lint --format sarif").exits(1).out).unwrap();
    let rules = sarif["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.len() > 40);
    for rule in rules {
        let length = |key: &str| rule[key]["text"].as_str().unwrap().chars().count();
        assert!(length("shortDescription") > 0 && length("help") > 0, "{rule}");
        assert!((length("shortDescription")..=1024).contains(&length("fullDescription")), "{rule}");
    }
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let messages: String = results.iter().map(|result| result["message"]["text"].as_str().unwrap()).collect();
    assert_has(&messages, &["`{{v}}` is not filled in", "write `{{{{ v }}}}`", "`\\[x\\](0) {{0}}`"]);
}
