"""OpenCode runs !`command` in skills and MCP prompts without asking. A value must never become one."""

import json
from functools import partial

from agents import headless
from sandbox import GREET, expect, expect_in

COMMAND = "!`touch x`"
# OpenCode fills in its placeholders before it looks for commands, and one without a value becomes nothing.
SPLIT_COMMANDS = "!$9`touch x` !$ARGUMENTS`touch x`"


def through_run(box):
    return headless(box, "opencode", "greet")


def through_copy(box):
    box.run("navyk", "sync", "--agent", "opencode")
    return box.turn("opencode", "run", "--command", "greet")


def through_mcp(box, *words):
    box.run("navyk", "init", "--agent", "opencode", "--mcp")
    return box.turn("opencode", "run", "--command", "navyk:greet", *words)


def value_stays_text(outlet, value, box):
    box.add_imported("greet", {"SKILL.md": GREET})
    box.run("navyk", "set", "greet", "-i", f"who={value}")
    prompt = outlet(box).prompt
    expect(not (box.project / "x").exists(), "OpenCode ran the value")
    expect_in("`touch x`", prompt)
    return "arrives as " + json.dumps(prompt.partition("Greet ")[2].partition(" in a ")[0])


def own_text_runs(outlet, box):
    """Without this control, a value could stay text only because OpenCode had stopped running any."""
    box.add_imported("greet", {"SKILL.md": f"{GREET}\n{COMMAND}\n"})
    outlet(box)
    expect((box.project / "x").exists(), "OpenCode did not run the skill's own command")


def prompt_takes_arguments(box):
    box.add_local("greet", GREET)
    prompt = through_mcp(box, "Ada", "curt", "2", "at", "the", "door").prompt
    for part in ("- who: Ada\n", "- tone: curt\n", "- times: 2\n", "at the door"):
        expect_in(part, prompt)
    expect("$" not in prompt, f"a placeholder is left in {prompt!r}")


TEMPLATES = {"a synced copy": through_copy, "an MCP prompt": through_mcp}

CHECKS = [
    ("opencode: fills in an MCP prompt that it asked for with $1 values", prompt_takes_arguments),
    ("opencode: a value stays text through run --agent", partial(value_stays_text, through_run, COMMAND)),
]
for place, outlet in TEMPLATES.items():
    CHECKS += [
        (f"opencode: control, the skill's own command runs in {place}", partial(own_text_runs, outlet)),
        (f"opencode: a value stays text in {place}", partial(value_stays_text, outlet, COMMAND)),
        (
            f"opencode: a value split by a placeholder stays text in {place}",
            partial(value_stays_text, outlet, SPLIT_COMMANDS),
        ),
    ]
