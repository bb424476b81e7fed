"""What goes unasked, what never does, and that a failure on the way loses nothing."""

import itertools
import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from handrail.core import clock, files
from handrail.harnesses import health
from handrail.setup import housekeeping
from tests.memory.decisions.journal import event, rests_on
from tests.robustness import forked

LONG_AGO = time.time() - 200 * 86_400
FAILED = "FAILED tests/test_a.py::test_a - assert 1 == 2\n1 failed in 0.10s"


def age(*paths):
    for path in paths:
        os.utime(path, (LONG_AGO, LONG_AGO))


def noticed(id, **envelope):
    return event(id, "lesson_event", {"type": "noticed", "candidate": {}}, **envelope)


STAYING = [
    noticed("first"),
    event("decided", data={"anchors": [{"type": "tool_use", "ref": "Cited"}]} | rests_on("base")),
    noticed("Cited"),
    noticed("base"),
    noticed("recent", time=clock.iso()),
    event("said", "lesson_event", {"type": "dismissed"}),
    event("beat", "heartbeat"),
    event("theirs", "unheard_of"),
]


@pytest.fixture
def segments(project):
    """Two old segments, with what each should hold in the end."""
    wanted = {}
    for name, events in (("s1", STAYING), ("s2", [event("other")])):
        path = Path(project.ledger().folder, f"segments/box/{name}/primary.e1.0.jsonl")
        path.parent.mkdir(parents=True)
        wanted[path] = "".join(f"{json.dumps(one)}\n" for one in events) + "torn\n"
        path.write_text(wanted[path] + json.dumps(noticed(f"old-{name}")) + "\n")
        age(path)
    return wanted


def held(paths):
    return {path: path.read_text() for path in paths}


def test_only_old_candidates_that_nothing_cites_leave_the_ledger(project, segments):
    housekeeping.run(project.repo)
    assert held(segments) == segments
    assert health.failures(project.repo) == []


def test_a_segment_in_use_is_left_alone(project, segments):
    for path in segments:
        os.utime(path)
    before = held(segments)
    housekeeping.run(project.repo)
    assert held(segments) == before


@pytest.mark.parametrize("fault", [forked.killed_at, forked.disk_full_at])
def test_a_failure_at_any_step_leaves_each_segment_old_or_new(project, segments, fault):
    before = held(segments)
    for step in itertools.count(1):
        if (child := os.fork()) == 0:
            try:
                fault(step)()
                housekeeping.run(project.repo)
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL)
        assert all(text in (before[path], segments[path]) for path, text in held(segments).items())
        assert len(project.records("decision")) == 2
        if held(segments) == segments:
            break
    assert step > 1
    assert all(os.listdir(path.parent) == [path.name] for path in segments)


def test_no_append_is_lost_meanwhile(project, monkeypatch):
    ledgers = [project.ledger(f"s{n}") for n in range(20)]
    for ledger in ledgers:
        ledger.append("session_start", {})
        ledger.store(
            noticed(f"old-{ledger.actor.session}", session=ledger.actor.session, capabilities={})
        )
    # So late that a segment counts as out of use even while it is written to.
    later = clock.now_ms() + 2 * 86_400_000
    monkeypatch.setattr(clock, "now_ms", lambda: later)
    with ThreadPoolExecutor() as pool:
        sweeping, written = pool.submit(housekeeping.run, project.repo), 0
        while not sweeping.done():
            ledgers[written % 20].append("finding", {"claim": "c"})
            written += 1
    sweeping.result()
    assert (len(project.records("finding")), project.records("lesson_event")) == (written, [])


def test_old_lines_and_decisions_have_the_same_story_afterwards(project, monkeypatch):
    project.commit({"a.py": "a = 1\n", "tests/test_a.py": ""})
    project.start()
    project.prompt("Round the totals")
    project.after_shell("pytest -q", 1, FAILED)
    project.write({"a.py": "total = rounded(1)\n"})
    project.after_shell("pytest -q", 0, "1 passed in 0.10s")
    project.stop()
    project.run(
        "record", "--kind=decision", "--question=Totals?", "--chosen=cents", "--subject=a.py"
    )
    project.commit()
    project.run("chat", "clear", "--yes")  # previews have limits of their own
    questions = ["why a.py:1", "why a.py", "recall totals", "trace a.py", "show", "coverage"]
    before = [project.json(*question.split()) for question in questions]
    assert "pytest -q" in json.dumps(before[0]) and project.records("lesson_event")

    with monkeypatch.context() as later:
        next_year = clock.now_ms() + 365 * 86_400_000
        later.setattr(clock, "now_ms", lambda: next_year)
        housekeeping.run(project.repo)

    assert project.records("lesson_event") == []
    assert [project.json(*question.split()) for question in questions] == before


def test_a_session_starts_it_once_a_day_and_old_state_goes(project):
    project.run("goal", "new", "Fix it", "--id=g", "--check=test -e done", "--start")
    project.start()
    state = Path(project.repo.clone_state())
    assert not (state / housekeeping.LOCK).exists()
    staying = [path for path in state.rglob("*") if path.is_file() and "goal" in str(path)]
    staying.append(state / "index" / os.listdir(state / "index")[0])
    going = [
        state / name
        for name in (
            *("worktree/told/s0", "worktree/turns/s0/briefed", "worktree/.handrail-01.tmp"),
            *("worktree/index/work.sqlite", "worktree/index/documents.sqlite"),
            *("index/ledger-renamed.sqlite", "worktree/goals/lost.baseline.json"),
        )
    ]
    for path in going:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    age(*state.rglob("*"), Path(project.ledger().folder, "lock"))

    project.start()
    with files.Lock(state / housekeeping.LOCK):
        assert [path for path in (*staying, *going) if path.exists()] == staying
    (state / housekeeping.LOCK).unlink()
    project.start()

    assert not (state / housekeeping.LOCK).exists()
    assert health.failures(project.repo) == []
