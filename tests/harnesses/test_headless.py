"""The runner around a stand-in program. The real ones are in test_real_headless.py."""

import os
import subprocess
import sys
import time

import pytest

from handrail.core.errors import Refused
from handrail.harnesses import headless, versions
from handrail.harnesses.agent import Task

# A tool in a session of its own that ignores a polite request, as agents leave them.
LINGERS = f"""{sys.executable} -c 'import os, signal, time
os.setsid(); signal.signal(15, signal.SIG_IGN); print(os.getpid(), flush=True); time.sleep(99)
' > pid &
while [ ! -s pid ]; do sleep 0.05; done; echo '{{"session_id": "abc"}}'; sleep 99"""


@pytest.fixture
def claude(tmp_path, monkeypatch):
    def write(script):
        (tmp_path / "claude").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "claude").chmod(0o755)
        return headless.agent("claude")

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return write


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid_file):
    try:
        os.kill(int(pid_file.read_text()), 0)
    except ProcessLookupError:
        return True
    return False


def test_a_time_out_ends_everything_and_keeps_the_session(claude, tmp_path):
    outcome = claude(LINGERS).run(Task("Go.", str(tmp_path), timeout=2))
    assert (outcome.timed_out, outcome.session, outcome.usage.tokens) == (True, "abc", None)
    eventually(lambda: is_gone(tmp_path / "pid"))


def test_nothing_outlives_a_caller_that_is_killed(claude, tmp_path):
    claude(LINGERS)
    code = "from handrail.harnesses.headless import *; agent('claude').run(Task('Go.', '.'))"
    pid = tmp_path / "pid"
    with subprocess.Popen([sys.executable, "-c", code], env=os.environ | {"TMPDIR": "."}) as caller:
        eventually(lambda: pid.exists() and pid.read_text())
        caller.kill()
    eventually(lambda: is_gone(pid))


@pytest.mark.parametrize(
    ("said", "limited"), [("Error: 429 Too Many Requests", True), ("Error: not logged in", False)]
)
def test_a_failure_is_reported_with_its_cause(claude, tmp_path, said, limited):
    agent = claude(f"echo 'not json'; echo '{said}' >&2; exit 1")
    outcome = agent.run(Task("Go.", str(tmp_path)))
    assert said in outcome.error and outcome.rate_limited is limited


def test_the_callers_session_is_not_inherited(claude, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_SESSION_ID", "outer")
    agent = claude('echo "$CODEX_SESSION_ID|$ROLE|$(cat)" > seen')
    agent.run(Task("-x é", str(tmp_path), env={"ROLE": "worker"}))
    assert (tmp_path / "seen").read_text() == "|worker|-x é\n"


@pytest.mark.parametrize("name", ["cursor", "codex"])
def test_an_agent_that_cannot_run_is_refused(name):
    with pytest.raises(Refused):
        headless.agent(name)


def stand_in(folder, name, script=""):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def test_a_harness_that_cannot_be_kept_from_writing_never_verifies(claude, tmp_path):
    stand_in(tmp_path, "cline", "touch started")
    with pytest.raises(Refused, match="cannot keep cline from writing"):
        headless.agent("cline").run(Task("Judge.", str(tmp_path), read_only=True))
    with pytest.raises(Refused, match="cannot keep cline from writing"):
        headless.any_agent("cline")
    claude("")
    assert headless.any_agent("cline").name == "claude" and not (tmp_path / "started").exists()


@pytest.mark.parametrize("version", ["3.0.0", "unknown"])
@pytest.mark.usefixtures("claude")
def test_nor_does_a_line_of_opencode_that_no_test_runs(tmp_path, version):
    stand_in(tmp_path, "opencode", f'[ "$1" = --version ] && echo {version} || touch started')
    versions.of_program.cache_clear()
    with pytest.raises(Refused):
        headless.agent("opencode").run(Task("Judge.", str(tmp_path), read_only=True))
    assert not (tmp_path / "started").exists()
