from pathlib import Path

import pytest

from handrail.ledger.kinds import (
    check_runs,
    denials,
    goal_events,
    lesson_events,
    rewinds,
    turn_changes,
)
from handrail.ledger.records import Records
from handrail.ledger.writer import Actor, Ledger

ODD_VALUES = [None, True, -1, 1e300, "text", [], [None, 3, ["x"], {"path": 4}], {"parts": [7]}]


@pytest.fixture
def ledger():
    return Ledger("shop", Actor("s1", "claude"))


def read(ledger, reader, **filters):
    with Records(ledger) as records:
        return reader(records, **filters)


@pytest.mark.parametrize(
    ("data", "ok", "passed", "outcome"),
    [
        ({"exit": 0, "passed": True}, True, True, "passed"),
        ({"exit": 1, "passed": False}, False, False, "failed"),
        (
            {"exit": 1, "passed": False, "met": True},
            True,
            False,
            "met its criterion with exit status 1",
        ),
        ({"exit": 0, "passed": False, "met": False}, False, False, "did not pass"),
        ({"exit": 0, "passed": True, "met": False}, False, False, "did not pass"),
        ({"exit": 2, "passed": True}, False, False, "failed"),
        ({"passed": "yes", "met": 1}, False, False, "failed"),
    ],
)
def test_success_has_one_meaning(ledger, data, ok, passed, outcome):
    ledger.append("check_run", {"cmd": "make"} | data)

    (run,) = read(ledger, check_runs.find)

    assert (run.ok, run.passed, run.outcome) == (ok, passed, outcome)


def test_runs_are_found_by_tree_and_session_newest_first(ledger):
    other = Ledger("shop", Actor("s2"))
    for number, (writer, tree) in enumerate([(ledger, "a"), (other, "a"), (ledger, "b")]):
        record = writer.envelope("check_run", {"cmd": str(number)}, subject=tree)
        writer.store(record | {"time": f"2026-01-0{number + 1}T00:00:00Z"})

    def commands(**filters):
        return [run.cmd for run in read(ledger, check_runs.find, **filters)]

    assert commands(tree="a") == ["1", "0"]
    assert commands(session="s1") == ["2", "0"]
    assert commands(since="2026-01-02", until="2026-01-03") == ["1"]


def test_an_unknown_origin_is_not_taken_for_a_run_of_handrails(ledger):
    ledger.append("check_run", {"cmd": "make", "passed": True, "origin": "ci"})
    assert read(ledger, check_runs.find)[0].observed


def test_counts_of_tests_are_whole_or_unknown(ledger):
    counts = {"passed": 3, "failed": 0, "skipped": 1}
    for stated in (counts, {"passed": 3}, counts | {"failed": "0"}, None):
        ledger.append("check_run", {"cmd": "pytest", "tests": stated})

    assert [run.tests for run in read(ledger, check_runs.find)] == [None, None, None, counts]


def fields_of(data_type):
    return data_type.__annotations__.keys()


@pytest.mark.parametrize(
    ("kind", "data_type", "reader", "texts"),
    [
        ("check_run", check_runs.CheckRunData, check_runs.find, ("cwd", "summary", "origin")),
        ("goal_event", goal_events.GoalEventData, goal_events.find, ("title", "status", "run_id")),
        ("turn_change", turn_changes.TurnData, turn_changes.find, ("since", "prompted", "after")),
        ("denial", denials.DenialData, denials.find, ("policy", "reason")),
        ("rewind", rewinds.RewindData, rewinds.find, ("since", "worktree")),
        ("lesson_event", lesson_events.LessonEventData, lesson_events.find, ("candidate_id",)),
    ],
)
def test_a_field_of_any_shape_can_be_read(ledger, kind, data_type, reader, texts):
    for value in ODD_VALUES:
        data = dict.fromkeys(fields_of(data_type), value) | {"cmd": "make"}
        ledger.store(ledger.envelope(kind, data), durable=False)

    found = read(ledger, reader)

    assert len(found) == len(ODD_VALUES)
    assert all(isinstance(getattr(one, name), str) for one in found for name in texts)


def test_a_turn_keeps_its_usable_files_and_hunks(ledger):
    files = [
        {"path": " a.py", "hunks": [[1, "aa bb"], ["x", 2], 3]},
        {"path": ".env", "hunks": None, "removed": None},
        {"hunks": []},
    ]
    ledger.append("turn_change", {"files": files})

    (turn,) = read(ledger, turn_changes.find)

    assert [(file.path, file.hunks, file.removed) for file in turn.files] == [
        (" a.py", [(1, "aa bb")], ""),
        (".env", None, None),
    ]


def test_an_index_whose_schema_is_garbled_is_built_again(ledger):
    ledger.append("denial", {"policy": "push"})
    with Records(ledger) as records:
        index = Path(records.path)
    index.write_bytes(index.read_bytes().replace(b"CREATE TABLE", b"CREATE \xffABLE"))

    assert [one.policy for one in read(ledger, denials.find)] == ["push"]
