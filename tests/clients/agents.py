"""What Codex, pi and OpenCode make of `run --agent`, synced skills, the MCP server and the hook."""

import json
import threading
from functools import partial

from mock_model import ANSWER
from sandbox import GREET, TIMEOUT, Sandbox, expect, expect_in, write

AGENTS = ("codex", "pi", "opencode")
AWKWARD = "--help @README.md /init \"double\" 'single' $HOME $1 \\n `id` <a&b>\n\tПривет 你好 🙂  \n\nend"
GREETING = "Greet Ada in a curt tone, 2 times."


def headless(box, agent, *arguments, stdin=""):
    return box.turn("navyk", "run", *arguments, "--agent", agent, "--headless", stdin=stdin)


def delivers_prompt(agent, task, box):
    box.add_local("greet", GREET)
    arguments = ("greet", "-i", "who=Ada", "--task", "-")
    rendered = box.run("navyk", "run", *arguments, stdin=task)
    expect_in(task, rendered)
    received = headless(box, agent, *arguments, stdin=task).prompt
    expect(
        received in (rendered, rendered.removesuffix("\n")),
        f"rendered {len(rendered)} characters, but {len(received)} arrived: {received[:300]!r}",
    )
    exactness = "byte for byte" if received == rendered else "less the final newline"
    return f"{len(rendered.encode())} bytes, {exactness}; {box.run(agent, '--version').strip()}"


def lists_imported_skill(agent, box):
    box.run("navyk", "init", "--agent", agent)
    box.add_imported("zebra-greet", {"SKILL.md": GREET.replace("name: greet", "name: zebra-greet")})
    box.trust_project(agent)
    expect_in("zebra-greet", headless(box, agent, "review").context)


def add_for_user(box, agent, name):
    """Publishes `greet` under this name, and imports it into the user's own set."""
    origin = box.root / "origin"
    write(origin / "skills" / name / "SKILL.md", GREET.replace("name: greet", f"name: {name}"))
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Publish"]):
        box.run("git", *step, cwd=origin)
    box.run("navyk", "add", "-g", origin.as_uri(), "--skill", name, "--agent", agent)


def expect_untouched_project(box):
    written = [path.name for path in box.project.iterdir() if path.name != ".git"]
    expect(not written, f"-g wrote {written} in the project")


def lists_user_skill(agent, box):
    add_for_user(box, agent, "zebra-greet")
    expect_untouched_project(box)
    expect_in("zebra-greet", headless(box, agent, "review").context)


def calls_mcp_tool(agent, box):
    box.run("navyk", "init", "--agent", agent, "--mcp", "--hook")
    box.add_local("greet", GREET)
    box.trust_project(agent)
    expect_greeting_over_mcp(agent, box)


def calls_user_mcp_tool(agent, box):
    """The project is neither set up nor trusted, so server and skill can come only from the user's files."""
    box.run("navyk", "init", "-g", "--agent", agent, "--mcp", "--hook")
    add_for_user(box, agent, "greet")
    expect_untouched_project(box)
    expect_greeting_over_mcp(agent, box)


def expect_greeting_over_mcp(agent, box):
    arguments = {"name": "greet", "inputs": {"who": "Ada", "tone": "curt", "times": 2}}
    if agent == "codex":
        box.model.will_call("render_skill", arguments, namespace="mcp__navyk")
    elif agent == "pi":
        script = f"return await tools.mcp__navyk__render_skill({json.dumps(arguments)})"
        box.model.will_call("codemode", {"code": script})
    else:
        box.model.will_call("navyk_render_skill", arguments)
    expect_in(GREETING, "".join(headless(box, agent, "review").tool_results))


def runs_test_cases(agent: str, box: Sandbox) -> None:
    """`navyk test` gets the agent's answer with the skill and without it, and asks nothing twice."""
    box.add_local("greet", GREET)
    case = {"prompt": "Welcome her.", "inputs": {"who": "Ada"}, "assertions": [{"contains": ANSWER}]}
    write(box.project / ".sourcecraft/tests/greet.yaml", json.dumps({"evals": [case]}))
    command = ("navyk", "test", "--agent", agent, "--runs", "1", "--jobs", "1", "--json")
    [result] = json.loads(box.run(*command))["cases"]
    expect(result["status"] == "passed" and result["without"]["runs"] == 1, f"the case ended as {result}")
    box.run(*command)
    prompts = [request.prompt for request in box.model.requests]
    expect(["Greet Ada" in prompt for prompt in prompts] == [True, False], f"the model got {prompts}")


def trust_codex_hook(box):
    """Does what `/hooks` does: saves the hash that Codex reports for the hook."""
    with box.start("codex", "app-server") as server:

        def ask(method, **params):
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
            return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)["result"]

        watchdog = threading.Timer(TIMEOUT, server.terminate)
        watchdog.start()
        try:
            ask("initialize", clientInfo={"name": "test", "version": "1"})
            [hook] = ask("hooks/list", cwds=[str(box.project)])["data"][0]["hooks"]
        finally:
            watchdog.cancel()
    box.configure_codex(f'[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"')


def codex_runs_hook(box):
    box.run("navyk", "init", "--agent", "codex", "--mcp", "--hook")
    box.add_local("greet", GREET)

    def submit(prompt="~greet Ada tone=curt times=2"):
        request = box.turn("codex", "exec", "-", stdin=prompt)
        expect(prompt in request.said_by("user"), f"{prompt!r} did not reach the model")
        return request

    request = submit()
    expect(GREETING not in request.context, "the hook ran in an untrusted project")
    expect("mcp__navyk" not in json.dumps(request.tools), "the server started in an untrusted project")
    box.trust_project("codex")
    expect(GREETING not in submit().context, "the hook ran before it was trusted")
    trust_codex_hook(box)
    expect_in(GREETING, submit().context)
    expect("~/notes.txt" not in "".join(submit("~/notes.txt").said_by("developer")), "a path got context")


def codex_keeps_long_context(box):
    """Codex counts bytes when it cuts a hook's context, so the skill must arrive whole or as a file."""
    box.run("navyk", "init", "--agent", "codex", "--hook")
    body = "слово тут " * 600 + "конец"
    box.add_local("long", f"---\nname: long\ndescription: Has few characters in many bytes.\n---\n{body}\n")
    box.trust_project("codex")
    trust_codex_hook(box)
    context = box.turn("codex", "exec", "-", stdin="~long").context
    expect(body in context or "`long`. Read all of " in context, "Codex cut the skill")


def for_each_agent(title, check, *arguments, agents=AGENTS):
    return [(f"{agent}: {title}", partial(check, agent, *arguments)) for agent in agents]


CHECKS = [
    *for_each_agent("delivers the rendered prompt", delivers_prompt, AWKWARD),
    *for_each_agent("delivers a prompt too long for an argument", delivers_prompt, "A long task.\n" * 12_000),
    *for_each_agent("lists a synced, imported skill", lists_imported_skill),
    *for_each_agent("calls a tool of the registered MCP server", calls_mcp_tool),
    *for_each_agent("runs a skill's test cases", runs_test_cases),
    *for_each_agent("lists a skill of the user's set", lists_user_skill),
    *for_each_agent("calls the MCP server of the user's set", calls_user_mcp_tool, agents=("codex", "opencode")),
    ("codex: runs the hook once project and hook are trusted, and not before", codex_runs_hook),
    ("codex: gets the whole of a long Russian skill from the hook", codex_keeps_long_context),
]
