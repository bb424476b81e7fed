"""A payload past the hook's limit is no way round the guards."""

import io
import json

import pytest

from handrail.hook import main, oversized
from tests.guards.test_hook import AGENTS

TEST = "tests/test_price.py"


@pytest.mark.parametrize("unit", ["x", "a\n", "\\", '"', "é\\n", "😀", '\\"\n'])
@pytest.mark.parametrize("nested", [False, True], ids=["object", "json-as-text"])
def test_what_surrounds_a_long_text_is_kept(monkeypatch, unit, nested):
    monkeypatch.setattr(oversized, "_PIECE", 1001)
    monkeypatch.setattr(oversized, "_LONGEST_LINE", 100)
    header = f"\n*** Update File: {TEST}\n"
    given = {"content": unit * 50_000 + header + unit * 50_000, "path": TEST}
    data = json.dumps({"input": json.dumps(given) if nested else given, "cwd": "/a"}).encode()

    short = json.loads(oversized.shorten(data[:777], io.BytesIO(data[777:]), 20_000))

    read = json.loads(short["input"]) if nested else short["input"]
    assert (read["path"], short["cwd"]) == (TEST, "/a") and header in read["content"]


@pytest.mark.slow
def test_a_write_past_the_limit_is_judged_by_its_path(project):
    project.commit({TEST: "", "AGENTS.md": AGENTS, "handrail.toml": ""})
    project.run("goal", "new", "fix", "--check", "false", "--protect", "tests", "--start")
    text = "x" * (main.PAYLOAD_LIMIT + 1)

    assert "policy `protect`" in project.before_write(TEST, text).deny
    assert "policy `generated`" in project.before_write("AGENTS.md", AGENTS + text).deny
    assert "too long to judge" in project.before_shell(f"echo {text} > {TEST}").deny
    assert not project.before_write("data.txt", text).deny
    many = {"file_path": TEST, "edits": [{"old_string": text[:9000]}] * 4000}
    assert "too large" in project.hook("pre-tool-use", tool_name="MultiEdit", tool_input=many).deny
