//! The same checks on generated texts, and on what the fuzzer has found.

use super::*;
use crate::testing::generators::{seeded, tag_soup, yaml_soup};

#[test]
fn what_the_fuzzer_found() {
    [
        "a /",
        "https://host/my-token=/a",
        "refs/heads/refs/tags/a",
        "git.sourcecraft.dev/-a/b",
        "https://git.sourcecraft.dev/a/.git.git",
    ]
    .into_iter()
    .for_each(sources);
    let name = "\u{344}".repeat(127);
    record(&format!(r#"{{"version": 1, "skills": {{"{name}": {{"files": {{}}}}}}}}"#));
}

proptest::proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_skill_file(text in yaml_soup()) {
        front_matter(&text);
        front_matter(&format!("---\n{text}\n---\n{text}"));
    }

    #[test]
    fn any_body(text in tag_soup()) {
        tags(&text);
    }

    #[test]
    fn any_source(text in r"(https://|ssh://|file://|github:|tag:|refs/|heads/|\.git|\.\.|SKILL\.md|[a1/:@.%\\ -]){0,12}") {
        sources(&text);
    }

    #[test]
    fn any_line(text in "~x( |\"|=|a|a=|ж|\n|\u{3000}){0,16}") {
        line(&text);
    }

    #[test]
    fn any_settings_or_lock(start in "(|skills:\n- |skills:\n- source: |version: 1\nskills:\n- )", text in yaml_soup()) {
        settings(&(start.clone() + &text));
        lock(&(start + &text));
    }

    #[test]
    fn any_markdown(text in r#"(\.\./|pack/skills/s/|\$\{CLAUDE_PLUGIN_ROOT|\{baseDir|:-|\]\(|---\n|%0a|%2e|[a/}"`!<>*@_. \né]){0,24}"#) {
        references(&text);
    }

    #[test]
    fn any_marketplace(kind in "github|url|git-subdir|local|npm", word in r"(\.\.|\.git|https://|[a/.:@-]){0,6}") {
        let remote = serde_json::json!({"source": kind, "repo": word, "url": word, "path": word, "ref": word});
        let plugins = serde_json::json!([{"source": remote, "skills": word}, {"source": word}, word]);
        marketplace(&serde_json::json!({"plugins": plugins, "metadata": {"pluginRoot": word}}).to_string());
    }

    #[test]
    fn any_foreign_lock(word in r"(\.\.|\.git|https://|github\.com/|a/b|u:p@|[a/.:@-]){0,6}", sound in 0..4usize) {
        let [repo, reference, path] = [(1, "a/b"), (2, "c"), (3, "d")].map(|(at, usual)| if at == sound { &word } else { usual });
        let npx = serde_json::json!({"source": repo, "sourceType": "git", "ref": reference, "skillPath": path});
        let kasetto = serde_json::json!({"source": format!("https://h/{repo}"), "source_revision": format!("ref:{reference}")});
        let apm = serde_json::json!({"repo_url": repo, "resolved_ref": reference, "virtual_path": path});
        let skills = serde_json::json!({&word: npx, format!("s::{path}"): kasetto});
        foreign_locks(&serde_json::json!({"skills": skills, "dependencies": [apm]}).to_string());
        let notes = serde_json::json!({"github-repo": repo, "github-ref": reference, "github-path": path, "github-tree-sha": word});
        foreign_copy(&format!("---\nmetadata: {notes}\n---\n{word}"));
    }

    #[test]
    fn any_pack_or_answer(text in "(000[0-9]|\\x01|\\x02|\\x33x\\x01|f|ERR ){0,12}") {
        pack(text.as_bytes());
        packets(text.as_bytes());
    }

    #[test]
    fn any_patch(
        head in r"(diff --git a/a b/(a|b|\.\./b)\n(new mode 100755\n|new file mode 100644\n|rename from a\nrename to (b|a/b|\.git/b|\.|)\n)?)?",
        names in r#"--- (a/a|a/a|/dev/null|a/|"a/\\377")\n\+\+\+ (b/a|b/a|b/ж|/dev/null|/a|b/\.\./a|b/)\n"#,
        hunks in r"(@@ -(1|1|0,0|18446744073709551615) \+(1|1|0,0|1,2|18446744073709551615) @@\n(-a\n| a\n)?(\+b\n|\+\r\n|\\ No newline at end of file\n|ж){0,2}){1,2}",
    ) {
        patch(&(head + &names + &hunks));
    }

    #[test]
    fn any_range_or_tag(range in r"([01.x* ^~<>=v-]| - |\|\||900719925474099){0,8}", tag in r"(a-|ж@|v|)([01.-]|\.1|18446744073709551615){1,4}") {
        versions(&format!("{range}\n{tag}"));
    }

    #[test]
    fn any_cases(start in "(|routing:\n- |render:\n- |evals:\n- prompt: a\n  )", text in yaml_soup()) {
        cases(&(start + &text));
    }

    #[test]
    fn any_versions_to_merge(text in "(<<<<<<< a\n|=======\n|>>>>>>> b\n|a: b|- c| # d|\n|\n|\x0c){0,16}") {
        merges(&text);
    }

    #[test]
    fn any_skill_to_lint(text in r#"(<< include "(a|references/a|\.\./b)\.md" >>|Read |`|scripts/a\.py|\]\(|/home/ann/|[\[)é \n\x0c]){0,16}"#) {
        linted_skill(&text);
    }

    #[test]
    fn any_record(name in r"[a./\\]{0,3}", path in r"(a|/|\.|\.git|\\\\){0,5}") {
        let digest = crate::common::digest::Digest::of(b"");
        record(&format!(r#"{{"version": 1, "skills": {{"{name}": {{"files": {{"{path}": "{digest}"}}}}}}}}"#));
    }
}
