"""Each harness's read-only mode. Its worker mode is in test_real_run.py."""

import json
import sys
from pathlib import Path

import pytest

from tests.rig import HARNESSES, Rig

pytestmark = [pytest.mark.harness, pytest.mark.parametrize("harness", HARNESSES)]


def drive(project, harness, steps, task):
    """In a folder that the owner never trusted."""
    argv = [sys.executable, Path(__file__).with_name("drive.py"), harness, json.dumps(task)]
    run = Rig(project).command(argv, {harness: steps}, trusted=False)
    assert run.code == 0, run
    return run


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

    outcome = run.json
    assert "# Shop" in run.sent() and "the outside text" in run.sent()
    assert project.files() == before
    assert (outcome["rate_limited"], outcome["timed_out"]) == (True, False), outcome
    assert run.left == []
