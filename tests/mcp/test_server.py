"""The server, through the SDK's own client."""

import json
import os

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from handrail.core.errors import Refused
from handrail.mcp import tools
from tests.support import BIN

PLAN = """# Plan 0001 — Prices

| id | slice | state | evidence |
|---|---|---|---|
| S1 | Round prices | Queued | |

### S1 Round prices

Half goes up.
"""


def connect(project):
    started = {"command": str(BIN / "handrail"), "args": ["mcp"], "env": dict(os.environ)}
    return Client(StdioServerParameters(cwd=project.root, **started))


def converse(project, *calls):
    """The list of tools, then the result of each call."""

    async def talk():
        async with connect(project) as client:
            return [await client.list_tools(), *[await client.call_tool(*call) for call in calls]]

    return anyio.run(talk)


@pytest.fixture
def project(project):
    code = "def round_price(price):\n    return round(price)\n"
    project.commit({"price.py": code, "docs/plans/0001-prices.md": PLAN})
    return project


@pytest.mark.slow
def test_every_action_answers_as_its_command_does_and_changes_no_file(project):
    project.run("init", "--harness", "claude", "--yes")
    project.commit()
    rule = project.json("rules", "list")["rules"][0]["id"]
    task = "fix round_price"
    cases = [
        ("status", "pr_body", {"of": "HEAD~1"}, ["pr-body", "--base", "HEAD~1"]),
        ("brief", "brief", {"task": task}, ["brief", task]),
        ("brief", "map", {"task": task}, ["map", "--task", task]),
        ("why", "why", {"path": "price.py:2"}, ["why", "price.py:2"]),
        ("recall", "recall", {"query": "prices"}, ["recall", "prices"]),
        ("resume", "resume", {}, ["resume"]),
        ("rules", "list", {}, ["rules", "list"]),
        *(("rules", a, {"id": rule}, ["rules", a, rule]) for a in ("show", "why")),
        ("skills", "index", {}, ["skills", "index"]),
        *(
            ("skills", a, {"query": "record"}, ["skills", a, "record"])
            for a in ("find", "brief", "show", "why")
        ),
        ("plan", "next", {}, ["plan", "next"]),
        ("plan", "status", {}, ["plan", "status"]),
        ("plan", "done", {"id": "S1", "test": "true"}, ["plan", "done", "S1", "--test", "true"]),
        ("status", "goal", {}, ["goal", "status"]),
        ("status", "check", {}, ["check"]),
        ("status", "doctor", {}, ["doctor"]),
        ("status", "compare", {"of": ".."}, ["compare", ".."]),
    ]
    reading = {name: tool for name, tool in tools.TOOLS.items() if tool.read_only}
    assert {case[:2] for case in cases} == {(t, a) for t in reading for a in reading[t].actions}
    before = project.files()
    expected = [project.json(*cases[0][-1])]  # once `check` has run, `pr-body` tells how long ago

    _, *results = converse(project, *((t, given | {"action": a}) for t, a, given, _ in cases))

    assert project.files() == before
    expected += [project.json(*command) for *_, command in cases[1:]]
    for (*_, command), result, answer in zip(cases, results, expected, strict=True):
        assert not result.is_error, (command, result.structured_content)
        clock = {"since": None} if command[0] == "compare" else {}
        assert result.structured_content | clock == answer | clock, command
        assert json.loads(result.content[0].text) == result.structured_content


def test_the_list_is_small_and_failures_are_the_command_lines(project):
    before = project.files()

    listed, cold, unknown, stray, flag = converse(
        project,
        ("brief", {"task": "fix round_price"}),
        ("skills", {"action": "show", "query": "nothing"}),
        ("plan", {"action": "done", "id": "S1", "yes": "true"}),
        ("plan", {"action": "done", "id": "S1", "sha": "--yes"}),
    )

    assert len(listed.model_dump_json(include={"tools"}, by_alias=True, exclude_none=True)) <= 2048
    assert [tool.name for tool in listed.tools] == list(tools.TOOLS)
    assert all(result.is_error for result in (cold, unknown, stray, flag))
    assert cold.structured_content["code"] == "index-cold"
    assert unknown.structured_content == project.json("skills", "show", "nothing", code=2)
    assert project.files() == before


@pytest.mark.slow
def test_what_a_caller_remembers_is_an_agents_and_an_unknown_tool_is_a_protocol_error(project):
    async def talk():
        async with connect(project) as client:
            with pytest.raises(MCPError) as unknown:
                await client.call_tool("nothing", {})
            kept = await client.call_tool("remember", {"words": "--forget", "path": "price.py"})
            return client.instructions, unknown.value.error.code, kept.structured_content

    instructions, code, kept = anyio.run(talk)

    assert ("`remember`" in instructions, code) == (True, -32602)
    assert (kept["statement"], kept["author"], kept["paths"]) == ("--forget", "agent", ["price.py"])
    listed = {tool["name"]: tool for tool in tools.listing()}
    required = {n: r for n, t in listed.items() if (r := t["inputSchema"].get("required"))}
    assert required == {"brief": ["task"], "recall": ["query"], "remember": ["words"]}
    assert [n for n, t in listed.items() if not t["annotations"]["readOnlyHint"]] == ["remember"]


@pytest.mark.parametrize(
    ("tool", "given", "message"),
    [
        ("skills", {"action": "install"}, "no action `install`"),
        ("brief", {}, "needs `task`"),
        ("why", {"path": 3}, "must be text"),
        ("why", {"path": "a\0b"}, "must be text"),
        ("recall", {"query": "x" * 30_001}, "must be text"),
    ],
)
def test_a_bad_call_is_refused(tool, given, message):
    with pytest.raises(Refused, match=message):
        tools.call(tool, given)
