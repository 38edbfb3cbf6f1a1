"""Runs the steps of mcp_client.mjs with the official client of each protocol generation."""

import shutil
from functools import partial
from pathlib import Path

from sandbox import GREET

STEPS = {
    "list": "lists tools, prompts and resources",
    "complete": "completes a choice",
    "get": "gets a prompt",
    "call": "calls each tool",
    "notice": "is told when the list changes",
    "digests": "verifies the Skills digests",
}
FILES = {
    "SKILL.md": "---\nname: plain\ndescription: Has files and no inputs.\n---\nRead the references.\n",
    "references/список имён.md": "Ада\r\nGrace\r\n",
    "references/marked.txt": "\ufeffIt starts with a byte order mark.\n",
    "assets/logo.bin": bytes(range(256)),
}


def perform(generation, step, box):
    box.add_imported("plain", FILES)
    box.add_local("greet", GREET)
    # Node looks for packages in the folders above the script.
    script = shutil.copy(Path(__file__).with_name("mcp_client.mjs"), box.root)
    return box.run("node", script, generation, step).strip()


CHECKS = [
    (f"mcp, {generation} client: {title}", partial(perform, generation, step))
    for generation in ("older", "newer")
    for step, title in STEPS.items()
]
CHECKS.append(("mcp, newer client: accepts every listed skill", partial(perform, "newer", "conformance")))
