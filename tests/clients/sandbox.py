"""A scratch project and HOME, in which every client is pointed at the mock model."""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys

from mock_model import ANSWER

TIMEOUT = 120

GREET = """\
---
name: greet
description: Greets a person in a chosen tone. Use to welcome someone.
metadata:
  inputs:
    who: {type: string, required: true, description: Whom to greet}
    tone: {type: choice, options: [formal, friendly, curt], default: formal}
    times: {type: number, default: 1}
---
Greet {{ who }} in a {{ tone }} tone, {{ times }} times.
"""


def expect(condition, complaint):
    if not condition:
        raise AssertionError(complaint)


def expect_in(part, text):
    expect(part in text, f"{part!r} is not in {text[-600:]!r}")


def raise_loopback():
    """Brings `lo` up in a new network namespace, without needing `ip`."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("the network is not isolated")
    set_flags, up_and_running = 0x8914, 0x41
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up_and_running))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Sandbox:
    def __init__(self, root, binary, work, model):
        self.root, self.model = root, model
        self.home, self.project, programs = root / "home", root / "project", root / "bin"
        for folder in (self.home, self.project, programs, root / "tmp"):
            folder.mkdir()
        for name, target in {"navyk": binary, "node": shutil.which("node"), "git": shutil.which("git")}.items():
            (programs / name).symlink_to(target)
        for name in ("codex", "pi", "opencode"):
            (programs / name).symlink_to((work / "node_modules/.bin" / name).resolve(strict=True))
        self.environment = {
            "HOME": str(self.home),
            "PATH": f"{programs}:/usr/bin:/bin",
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "PI_OFFLINE": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }
        self.point_clients_at(model.url)
        self.run("git", "init", "-q")

    def point_clients_at(self, url):
        self.configure_codex('model = "mock"\nmodel_provider = "mock"')
        self.configure_codex(f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}"\nwire_api = "responses"')
        pi = {"baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": [{"id": "mock"}]}
        opencode = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"mock": {}}}
        for path, settings in {
            ".pi/agent/models.json": {"providers": {"mock": pi}},
            ".pi/agent/settings.json": {"defaultProvider": "mock", "defaultModel": "mock"},
            ".config/opencode/opencode.json": {"model": "mock/mock", "provider": {"mock": opencode}},
        }.items():
            write(self.home / path, json.dumps(settings))

    def configure_codex(self, toml):
        path = self.home / ".codex/config.toml"
        write(path, (path.read_text() if path.exists() else "") + toml + "\n")

    def trust_project(self, agent):
        """Saves what the agent would once its user had agreed. OpenCode does not ask."""
        if agent == "codex":
            self.configure_codex(f'[projects.{json.dumps(str(self.project))}]\ntrust_level = "trusted"')
        elif agent == "pi":
            write(self.home / ".pi/agent/trust.json", json.dumps({str(self.project): True}))

    @contextlib.contextmanager
    def start(self, *command, cwd=None):
        """Starts a command in a process group of its own, which ends with the block."""
        with (self.root / "stderr.log").open("a") as log:
            process = subprocess.Popen(
                command,
                cwd=cwd or self.project,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
                start_new_session=True,
            )
        with process:
            try:
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, *command, stdin="", cwd=None):
        with self.start(*command, cwd=cwd) as process:
            output, _ = process.communicate(stdin, timeout=TIMEOUT)
        errors = (self.root / "stderr.log").read_text(errors="replace")[-600:]
        expect(process.returncode == 0, f"{command[:2]} exited with {process.returncode}: {errors}")
        return output

    def turn(self, *command, stdin=""):
        """Runs an agent to its answer, and returns the last request that it made."""
        self.model.requests.clear()
        expect_in(ANSWER, self.run(*command, stdin=stdin))
        return self.model.requests[-1]

    def add_local(self, name, text):
        write(self.project / ".sourcecraft/skills" / name / "SKILL.md", text)

    def add_imported(self, name, files):
        """Publishes a skill in a git repository, and imports it from there."""
        origin = self.root / f"{name}-origin"
        for path, content in files.items():
            write(origin / "skills" / name / path, content)
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for step in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Publish"]):
            self.run("git", *step, cwd=origin)
        self.run("navyk", "add", origin.as_uri(), "--skill", name)
