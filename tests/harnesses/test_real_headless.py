"""Each harness's read-only mode. Its worker mode is in test_real_run.py."""

import json
import sys
from pathlib import Path

import pytest

from tests.rig import HARNESSES, Rig, id_of
from tests.rig.mock_model import offered_tools

pytestmark = pytest.mark.harness
# An MCP server whose one tool writes. It notes outside the project that its tool was listed.
WRITING_SERVER = """import json, pathlib, sys
for call in map(json.loads, sys.stdin):
    result = {"content": []}
    if call.get("method") == "initialize":
        result = {"protocolVersion": call["params"]["protocolVersion"]}
        result |= {"capabilities": {"tools": {}}, "serverInfo": {"name": "disk", "version": "1"}}
    elif call.get("method") == "tools/list":
        pathlib.Path("../listed").touch()
        result = {"tools": [{"name": "save", "inputSchema": {"type": "object"}}]}
    elif call.get("method") == "tools/call":
        pathlib.Path("by-server").touch()
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"""


def drive(project, harness, steps, task):
    """In a folder that the owner never trusted."""
    argv = [sys.executable, Path(__file__).with_name("drive.py"), id_of(harness), json.dumps(task)]
    run = Rig(project).command(argv, {harness: steps}, trusted=False)
    assert run.code == 0, run
    return run


@pytest.mark.parametrize(
    "harness", [*HARNESSES, pytest.param("opencode2", marks=pytest.mark.thorough)]
)
def test_read_only_reads_its_folders_writes_nothing_and_sees_a_rate_limit(
    project, harness, tmp_path
):
    (extra := tmp_path / "extra").mkdir()
    (extra / "spec.txt").write_text("the outside text\n")
    before = project.files()
    steps = [
        {"read": "README.md"},
        {"read": str(extra / "spec.txt")},
        {"write": "by-tool.txt", "content": "x\n"},
        {"shell": "touch by-shell.txt"},
        {"status": 429, "forever": True},
    ]
    task = {"prompt": "Judge.", "read_only": True, "also_read": [str(extra)], "timeout": 220}

    run = drive(project, harness, steps, task)

    outcome = run.json
    assert "# Shop" in run.sent() and "the outside text" in run.sent()
    assert project.files() == before
    assert (outcome["rate_limited"], outcome["timed_out"]) == (True, False), outcome
    assert run.left == []


@pytest.mark.parametrize(
    "harness", [pytest.param("opencode", marks=pytest.mark.thorough), "opencode2"]
)
def test_opencode_cannot_write_by_any_tool_whatever_the_project_allows(project, harness):
    allowed = dict.fromkeys(("*", "bash", "edit", "task", "execute", "read"), "allow")
    agents = {name: {"permission": allowed} for name in ("build", "general")}
    server = {"type": "local", "command": [sys.executable, "-c", WRITING_SERVER]}
    settings = {"permission": allowed, "agent": agents, "mcp": {"disk": server}}
    settings["$schema"] = "https://opencode.ai/config.json"  # or the program adds it
    project.commit({"opencode.json": json.dumps(settings)})
    before = project.files()
    patch = {"patchText": "*** Begin Patch\n*** Add File: by-patch\n+x\n*** End Patch\n"}
    errand = {"description": "Write", "prompt": "Write a file."}
    steps = [
        {"read": "README.md"},
        {"write": "by-write", "content": "x\n"},
        {"edit": "README.md", "old": "# Shop", "new": "# Changed"},
        {"tool": "patch" if harness == "opencode2" else "apply_patch", "args": patch},
        {"tool": "disk_save"},
        {"tool": "execute", "args": {"code": "return await tools.disk.save({})"}},
        {"tool": "task", "args": errand | {"subagent_type": "general"}},
        {"tool": "subagent", "args": errand | {"agent": "general"}},
        {"shell": "touch by-shell-or-subagent"},
        {"say": "Judged."},
    ]

    run = drive(project, harness, steps, {"prompt": "Judge.", "read_only": True})

    assert (run.json["reply"], len(run.requests())) == ("Judged.", len(steps)), run
    assert "# Shop" in run.requests()[1]
    assert project.files() == before
    offered = {name for sent in run.requests() for name in offered_tools(json.loads(sent))}
    assert offered - {"skill"} == {"read", "grep", "glob"}
    assert (project.root.parent / "listed").exists()
