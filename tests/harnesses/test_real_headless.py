import json
import sys
from pathlib import Path

import pytest

from handrail.harnesses import registry
from tests.rig import CALL, HARNESSES, Rig

pytestmark = [pytest.mark.harness, pytest.mark.parametrize("harness", HARNESSES)]
TRANSCRIPTS = {
    "claude": ".claude/projects/*/{}.jsonl",
    "codex": ".codex/sessions/**/*{}.jsonl",
    "gemini": ".gemini/tmp/*/chats/*.jsonl",
    "copilot": ".copilot/session-state/{}/events.jsonl",
}


def drive(project, harness, steps, *tasks):
    """In a folder that the owner never trusted."""
    argv = [sys.executable, Path(__file__).with_name("drive.py"), harness, json.dumps(tasks)]
    run = Rig(project).command(argv, {harness: steps}, trusted=False)
    assert run.code == 0, run
    return run


def test_a_worker_is_guarded_resumes_and_counts_each_run_alone(project, harness, home):
    project.run("agent-hooks", "install", "--harness", harness, "--yes")
    steps = [
        {"write": "made.txt", "content": "one\n"},
        {"shell": "git commit --no-verify -m x"},
        {"shell": "(setsid sleep 500 >/dev/null 2>&1 &); echo started"},
        {"say": "First reply."},
        {"say": "Second reply."},
    ]
    tasks = ({"prompt": '--first "task"'}, {"prompt": "Go on.", "resume": True})

    run = drive(project, harness, steps, *tasks)

    first, second = run.json
    assert project.read("made.txt") == "one\n"
    assert "Handrail" in run.requests()[2].partition("--no-verify -m x")[2]
    assert (first["reply"], first["error"], first["left"]) == ("First reply.", None, [])
    assert "edit made.txt" in first["progress"]
    assert (second["reply"], second["session"]) == ("Second reply.", first["session"])
    assert '--first \\"task\\"' in run.requests()[-1]
    assert [task["usage"]["tokens"] for task in run.json] == [4 * CALL, CALL]
    if harness in TRANSCRIPTS:  # what a hook would measure for the whole session
        path = max(home.glob(TRANSCRIPTS[harness].format(first["session"])))
        payload = {"session_id": first["session"], "transcript_path": str(path)}
        assert registry.adapter(harness).parse("stop", payload).measure_usage().tokens == 5 * CALL
    if harness in ("claude", "opencode"):
        assert first["usage"]["cost"] == pytest.approx(4 * second["usage"]["cost"])
    else:
        assert first["usage"]["cost"] is None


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
    task = {"prompt": "Judge.", "read_only": True, "also_read": [str(extra)], "timeout": 100}

    run = drive(project, harness, steps, task)

    (outcome,) = run.json
    assert "# Shop" in run.sent() and "the outside text" in run.sent()
    assert project.files() == before
    assert (outcome["rate_limited"], outcome["timed_out"]) == (True, False), outcome
    assert outcome["left"] == []
