import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from handrail.core import clock
from handrail.ledger.writer import Actor, Ledger
from handrail.memory.chat import retention, search
from handrail.orient.recall import answer

DAY = 86_400_000


@pytest.fixture
def say(project, monkeypatch):
    def say(session, role, text, days_ago=0, kind="chat", provenance="hook", **data):
        ledger = Ledger.of(project.repo, Actor(session, "claude", provenance=provenance))
        then = clock.now_ms() - days_ago * DAY
        with monkeypatch.context() as past:
            past.setattr(clock, "now_ms", lambda: then)
            ledger.log(kind, data or {"role": role, "text": text})

    return say


def found(project, text, since=None):
    return answer.recall(project.repo, project.ledger("asker"), text, since, None)["items"]


def test_a_conclusion_in_the_middle_of_a_long_reply_is_found_and_quoted(project):
    filler = "Then I read some more of the code. " * 100
    project.prompt("Why is the import slow?")
    project.stop(f"{filler}The culprit is a quadratic join. {filler}")
    project.prompt("Is the join mended?")

    (item,) = project.json("recall", "quadratic join")["items"]

    assert "The culprit is a quadratic join." in item["detail"]
    assert (item["harness"], item["branch"]) == ("claude", "main")
    assert len(item["detail"]) < 320


@pytest.mark.slow
def test_a_goal_comes_with_its_change_and_a_false_claim_is_marked(project):
    test = (
        "import bar, unittest\nclass T(unittest.TestCase):\n  def test(s): assert bar.WIDTH > 1\n"
    )
    project.commit({"bar.py": "WIDTH = 0\n", "test_bar.py": test, ".gitignore": "__pycache__\n"})
    project.run("goal", "new", "Mend the progress bar", "--check=python3 -m unittest", "--start")
    project.prompt("finish the goal please")
    project.write({"bar.py": "WIDTH = 1\n"})
    project.stop("I mended the progress bar. All tests pass.")
    project.write({"bar.py": "WIDTH = 2 * 20\n"})
    project.stop("The progress bar is wider. All tests pass.", after_block=True)

    goal, chat = found(project, "progress bar")

    assert (goal["detail"], goal["files"]) == ("Mend the progress bar [complete]", ["bar.py"])
    assert [check["passed"] for check in goal["checks"]] == [True]
    claims = {message["text"][:8]: message["falseClaim"] for message in chat["messages"]}
    assert claims == {"I mended": "tests pass", "The prog": None}
    shown = project.run("recall", "mended").out
    assert 'All tests pass. [it says "tests pass", but the tests had failed]' in shown
    assert "Checks then: `python3 -m unittest` failed (1 failed)" in shown


def test_a_change_is_found_by_its_path_when_nothing_said_is_kept(project):
    project.prompt("Go")
    project.write({"src/rateLimiter.ts": "x\n"})
    project.stop()
    retention.clear(project.ledger())
    for text in ("rate limiter", ""):
        (item,) = found(project, text)
        assert (item["kind"], item["files"], item["checks"]) == (
            "change",
            ["src/rateLimiter.ts"],
            [],
        )


def test_an_imported_session_has_its_files_and_its_checks(project, say):
    imported = {"provenance": "transcript"}
    say("old", "user", "Speed it up", **imported)
    say("old", "", "", kind="tool_call", paths=["src/cache.py"], **imported)
    say("old", "", "", kind="past_run", cmd="pytest", passed=False, **imported)
    say("old", "agent", "All tests pass.", **imported)

    (item,) = found(project, "cache")

    assert (item["files"], item["checks"][0]["passed"]) == (["src/cache.py"], False)
    assert item["messages"][1]["falseClaim"] == "tests pass"
    assert "- Edited: src/cache.py\n- Last check: `pytest` failed" in project.run("resume").out


def test_an_imported_edit_is_not_told_twice(project, say):
    imported = {"provenance": "transcript"}
    say("old", "user", "Speed up the cache", **imported)
    say("old", "", "", kind="tool_call", paths=["src/cache.py"], **imported)
    assert project.run("recall", "speed", "cache").out.count("src/cache.py") == 1


def test_without_a_query_it_tells_what_was_done_by_day(project, say):
    say("long", "user", "Plan the export", days_ago=3)
    say("long", "user", "Build the export", days_ago=1)
    say("long", "agent", "The export is built", days_ago=1)
    say("ancient", "user", "An old export", days_ago=30)
    project.ledger().append("decision", {"question": "Which format?", "chosen": "CSV"})

    def details(*asked):
        return [item["detail"] for item in found(project, *asked)]

    assert details("") == ["Which format? → CSV", "user: Build the export", "user: Plan the export"]
    assert details("what did I do yesterday?") == ["user: Build the export"]
    assert details("plan or old", clock.iso(clock.now_ms() - 2 * DAY)) == []
    shown = project.run("recall", "--since", "2d").out
    assert (shown.count("## "), "agent: The export is built" in shown) == (2, True)
    assert "Plan" not in shown
    assert "length of time" in project.run("recall", "--since", "soon", code=2).err


def test_an_adr_is_shown_by_what_it_says(project):
    project.run("decide", "Totals are integer cents", "--yes")
    text = "# 2. Use queues\n\nDate: 2026-01-02\n\n## Status\n\nAccepted\n\n## Context\n\n"
    text += "Mail is **slow**.\n\n## Decision\n\nWe send it [later](x.md).\n"
    project.write({"docs/decisions/ADR-002-queues.md": text})

    assert found(project, "cents")[0]["detail"] == "Totals are integer cents"
    assert found(project, "queues")[0]["detail"] == "Use queues → We send it later."
    assert found(project, "slow")[0]["detail"] == "Use queues: Mail is slow. We send it later."
    assert found(project, "forced a choice") == []


def indexed(project):
    with closing(sqlite3.connect(Path(project.ledger().folder, "index", "chat.sqlite"))) as db:
        return {term for (term,) in db.execute("SELECT term FROM terms")}


def test_what_expires_is_hidden_at_once_and_leaves_the_index_with_its_file(project, say):
    say("mixed", "user", "zzyzx", days_ago=5)
    say("mixed", "user", "okapi")
    assert found(project, "zzyzx")
    project.write({"handrail.toml": "[chat]\nmax_age_days = 2\n"})
    assert project.json("recall", "zzyzx")["items"] == []
    assert "zzyzx" not in project.run("recall", "okapi", "zzyzx", "--since=9d").out

    say("unread", "user", "tapir")
    project.prompt("hello", session="mixed")

    assert indexed(project) == set()  # and the hook built nothing
    assert b"zzyzx" not in Path(project.ledger().folder, "index", "chat.sqlite").read_bytes()
    assert found(project, "okapi")


def test_a_hook_takes_in_only_the_latest_sessions(project, say):
    for age, word in enumerate(("okapi", "tapir", "zebra")):
        for _ in range(3):
            say(word, "user", f"{word} {'x' * 200_000}")
        os.utime(project.ledger().activity_file(word), (clock.now_ms() / 1000 - age,) * 2)
    assert search.best_matches(project.ledger(), "zebra") == []
    assert "okapi" in indexed(project)
    assert found(project, "zebra")
