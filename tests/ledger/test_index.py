"""The ledger's index holds no copies, and no hook waits for it or for the notes' index."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from handrail.core import files
from handrail.ledger.kinds import check_runs, turn_changes
from handrail.ledger.records import Records
from handrail.memory.index import NoteIndex
from tests.memory.decisions.journal import event
from tests.support import BIN

FAILED = "FAILED tests/test_a.py::test_a - assert 1 == 2\n1 failed in 0.10s"
INCOMPLETE = "memory is incomplete"


def segment(project, session, *events):
    path = Path(project.ledger().folder, f"segments/box/{session}/primary.e1.0.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(one)}\n" for one in events))
    return path


def run(id, cmd="pytest", **envelope):
    return event(id, "check_run", {"cmd": cmd}, **envelope)


def much_history(project):
    for n in range(120):
        segment(project, f"old{n}", run(f"r{n}", "x" * 20_000, session=f"old{n}"))


def being_built(index):
    return files.Lock(index.path + ".lock")


def wait_for_builder(index):
    with files.Lock(index.path + ".builder"):
        pass


def test_only_entries_are_copied(project):
    segment(project, "s1", run("r", "okapi"), event("d", data={"chosen": "zebra"}))
    with Records(project.ledger()) as records:
        assert [one.cmd for one in check_runs.find(records)] == ["okapi"]
    stored = Path(records.path).read_bytes()
    assert (b"zebra" in stored, b"okapi" in stored) == (True, False)


@pytest.mark.parametrize("now", [[run("b", "two")], [run("c", "six"), run("b", "two")], []])
def test_a_segment_that_is_rewritten_under_a_reader_is_read_again(project, now):
    segment(project, "s1", run("a", "one"), run("b", "two"))
    with Records(project.ledger()) as records:
        segment(project, "s1", *now)
        assert [one.id for one in check_runs.find(records)] == [one["id"] for one in now[::-1]]


def test_a_turn_is_found_by_its_paths_and_lines(project):
    kept = {"path": "src/ä.py", "from": "old.py", "hunks": [[1, "=aaaaaaaaaa bbbbbbbbbb"]]}
    changes = {"kept": kept, "not": {"path": "big.py", "hunks": None}}
    turns = (event(id, "turn_change", {"files": [file]}) for id, file in changes.items())
    segment(project, "s1", *turns)
    with Records(project.ledger()) as records:
        found = [
            *(turn_changes.with_line(records, letter * 10, 5) for letter in "abc"),
            *(turn_changes.naming(records, name, 5) for name in ("src/ä", "old.py", "ä.py")),
            turn_changes.without_lines(records, 5),
        ]
    ids = ["".join(turn.id for turn in turns) for turns in found]
    assert ids == ["kept", "kept", "", "kept", "kept", "", "not"]


@pytest.mark.parametrize("key", ["r1", "R1", "tree", "TREE", "r2", "main"])
def test_trace_finds_any_record_by_id_or_subject_in_any_case(project, key):
    segment(project, "s1", run("r1", subject="tree"), run("R2", subject="Main"))
    with Records(project.ledger()) as records:
        ((found, via),) = records.named(key.lower())
    assert found[via].lower() == key.lower()


def test_a_session_starts_before_the_ledger_is_indexed_and_gets_its_packet_later(project):
    project.run("remember", "Keep totals in cents")
    much_history(project)
    shutil.rmtree(project.repo.clone_state("index"))

    started = project.start()
    wait_for_builder(Records(project.ledger()))

    assert INCOMPLETE in started.context and INCOMPLETE in started.notice
    assert "Keep totals in cents" in project.prompt("hi").context
    assert project.prompt("hi").context == ""


def test_a_session_starts_before_a_large_journal_is_indexed(project):
    project.write(
        {
            f"docs/decisions/ADR-{n:03}-a.md": f"# Zebra {n}\n\nStatus: accepted\n\nWhy.\n"
            for n in range(201)
        }
    )
    assert INCOMPLETE in project.start().context
    wait_for_builder(NoteIndex(project.repo))
    assert "Zebra 200" in project.prompt("hi").context


def test_guards_answer_while_the_index_is_built(project):
    project.commit({"a.py": "a = 1\n", "tests/test_a.py": ""})
    project.run("record", "--kind=decision", "--question=q", "--chosen=cents", "--subject=a.py")
    much_history(project)
    with being_built(Records(project.ledger())):
        project.start()
        assert project.prompt("hi").context == ""
        assert "`handrail why a.py` waits" in project.before_write("a.py").context
        project.write({"a.py": "a = 2\n"})
        project.before_shell("pytest -q")
        project.after_shell("pytest -q", 1, FAILED)
        assert "1 failed" in project.stop("All tests pass.").block
        assert "tests failed on this content" in project.before_shell("git push origin main").ask
        assert project.run("status", "--bar").out == "Handrail · indexing\n"
    assert "cents" in project.run("why", "a.py").out
    assert "cents" in project.before_write("a.py").context
    assert project.run("status", "--bar").out == "Handrail · 1 test failed\n"


def test_a_person_who_waits_sees_a_bar(project):
    much_history(project)
    screen, terminal = pty.openpty()
    subprocess.run([BIN / "handrail", "coverage"], cwd=project.root, stderr=terminal, check=True)
    assert b"100/120 files" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
