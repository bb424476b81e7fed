"""After `init --mcp`, a real harness starts the server and gets its answers."""

import json

import pytest

from tests.rig import Rig

pytestmark = pytest.mark.harness

TASK = {"task": "fix round_price"}
TOOL = {
    "claude": {"tool": "mcp__handrail__brief"},
    "codex": {
        "tool": "exec",
        "args": f"text(await tools.mcp__handrail__brief({json.dumps(TASK)}));",
    },
    "gemini": {"tool": "mcp_handrail_brief"},
    "opencode": {"tool": "handrail_brief"},
    "copilot": {"tool": "handrail-brief"},
}
# Codex does not wait for a server before its first request, but a question for that server does.
WAIT = {
    "tool": "exec",
    "args": '// @exec: {"yield_time_ms": 60000}\nawait tools.list_mcp_resources({server: "handrail"});',
}


@pytest.mark.parametrize("harness", TOOL)
def test_the_agent_gets_a_brief(project, harness):
    project.commit({"src/till_42.py": "def round_price(price):\n    return round(price)\n"})
    project.run("init", "--harness", harness, "--mcp", "--yes")

    steps = [
        WAIT if harness == "codex" else {"shell": "true"},
        {"args": TASK} | TOOL[harness],
        {"say": "Done."},
    ]
    allowed = ["--allowedTools", "mcp__handrail"] * (harness == "claude")
    run = Rig(project).agent(harness, steps, "Go.", args=allowed)

    *_, before, after = run.requests()
    assert "src/till_42.py" not in before
    assert "src/till_42.py" in after, run
