use proptest::prelude::*;

use super::*;

const FILES: &[&str] = &[
    "pack/skills/tidy/SKILL.md",
    "pack/skills/tidy/go.sh",
    "pack/skills/tidy/refs/a.md",
    "pack/bin/run.py",
    "pack/guides/one two.md",
    "pack/guides/step-1.md",
    "pack/!`id`.md",
    "README.md",
    "package.json",
];

/// `text`, as the skill's `file`, with what lies outside carried into `up/`.
fn mended(file: &str, text: &str) -> String {
    let path = |text: &str| RelPath::parse(text).unwrap();
    let (skill, plugin) = (path("pack/skills/tidy"), path("pack"));
    let place = TextPlace { file: &skill.follow(file).unwrap(), skill: &skill, plugin: &plugin, real: None };
    let exists = |target: &RelPath| FILES.iter().any(|file| path(file).lies_in(target));
    let place_of = |reference: &Reference| match reference.target.as_ref()? {
        target if skill.lies_in(target) => None,
        target => Some(target.below(&skill).map_or(format!("up/{target}"), |own| own.to_string())),
    };
    mend(text, &path(file), &place.references(text, exists), place_of).unwrap_or(text.to_owned())
}

#[test]
fn a_path_that_counts_is_mended_wherever_it_stands() {
    for (text, expected) in [
        ("[a](../../../README.md#top)", "[a](up/README.md#top)"),
        ("See ../../guides/step-1.md.", "See up/pack/guides/step-1.md."),
        ("**../../guides/step-1.md** _../../bin/_", "**up/pack/guides/step-1.md** _up/pack/bin/_"),
        ("@../../../README.md", "@up/README.md"),
        ("读../../../README.md文件", "读up/README.md文件"),
        ("[a](../../guides/one%20two.md)", "[a](up/pack/guides/one%20two.md)"),
        ("[a](<../../guides/one two.md>)", "[a](<up/pack/guides/one two.md>)"),
        (
            "`../../guides/step-{n}.md`, `../../guides/*.md`",
            "`up/pack/guides/step-{n}.md`, `up/pack/guides/*.md`",
        ),
        ("py \"${CLAUDE_PLUGIN_ROOT}/bin/run.py\" -x", "py \"up/pack/bin/run.py\" -x"),
        ("py ${CLAUDE_PLUGIN_ROOT:-$HOME/.claude/pack}/bin/run.py", "py up/pack/bin/run.py"),
        ("py ${SKILL_DIR:-.}/../../bin/run.py", "py ${SKILL_DIR:-.}/up/pack/bin/run.py"),
        ("py \"$CLAUDE_PLUGIN_ROOT\"/bin/run.py", "py \"up/pack/bin/run.py\""),
        (
            "{baseDir}/bin/run.py <skill-dir>/../../bin",
            "{baseDir}/up/pack/bin/run.py <skill-dir>/up/pack/bin",
        ),
        ("`pack/skills/tidy/go.sh`, ../tidy/refs/a.md", "`./go.sh`, refs/a.md"),
        ("!`pack/skills/tidy/go.sh`", "!`${CLAUDE_SKILL_DIR}/go.sh`"),
        (
            "---\ntools: Bash(${CLAUDE_PLUGIN_ROOT}/bin/run.py:*)\n---\n",
            "---\ntools: Bash(${CLAUDE_SKILL_DIR}/up/pack/bin/run.py:*)\n---\n",
        ),
    ] {
        assert_eq!(mended("SKILL.md", text), expected);
    }
    assert_eq!(
        mended("refs/a.md", "../../../bin/run.py pack/skills/tidy/go.sh ../go.sh"),
        "../up/pack/bin/run.py ../go.sh ../go.sh"
    );
}

#[test]
fn any_other_path_is_untouched() {
    for text in [
        "Edit package.json, ./README.md and pack/bin/run.py.",
        "import a from '../utils/a'; cd ../..; ls ../",
        "https://example.test/a/../../../README.md $DIR/../../../README.md ${OUT}/../../../README.md",
        "cp -r pack/skills/tidy ~/.claude/skills/ and ~/pack/skills/tidy/go.sh",
        "${CLAUDE_PLUGIN_ROOT}/scripts/yours.sh ${CLAUDE_PLUGIN_ROOT}/ {baseDir}/go.sh",
        "[a](../../%21%60id%60.md)",
        "../../../../../etc/passwd ../[name]/SKILL.md",
        "---\ntools: [Bash(pack/skills/tidy/go.sh)]\n---\n",
    ] {
        assert_eq!(mended("SKILL.md", text), text);
    }
}

proptest! {
    #![proptest_config(crate::testing::generators::seeded(500))]

    #[test]
    fn mending_keeps_every_line(parts in prop::collection::vec(
        prop::sample::select(vec![
            "../", "../../", "bin", "/", "run.py", "README.md", "pack/skills/tidy/", "go.sh", "${CLAUDE_PLUGIN_ROOT}",
            "{baseDir}", "\"", "`", "!", "<", ">", "](", ")", " ", "\n", "---\n", "é", "_", "@", ".", "*", "%20",
        ]),
        0..24,
    )) {
        let text = parts.concat();
        prop_assert_eq!(mended("SKILL.md", &text).lines().count(), text.lines().count());
    }
}
