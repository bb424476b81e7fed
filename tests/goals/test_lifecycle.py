"""The owner's commands, receipts, and runs that another tool left."""

import json

import pytest

from handrail.goals.model import lock_of
from tests.goals.goals import FILE, FIX, OWNER, PRICE, contract
from tests.support import Project

RECEIPT = ".handrail/goals/g/receipt.json"
RUN = ".git/handrail/worktree/goals/g.run.json"


def listed(shop):
    return [(goal["id"], goal["status"]) for goal in shop.json("goal", "list")["goals"]]


def test_the_status_with_no_run(shop):
    assert shop.status == {
        "schemaVersion": 1, "goal": None, "runId": None, "title": "", "status": "none", "turn": 0,
        "reason": None, "criteria": [], "proven": 0, "total": 0, "budget": {"ratio": 0, "parts": []},
        "verdict": None, "blocker": None, "updatedAt": 0,
    }  # fmt: skip


def test_one_goal_is_active_and_a_high_priority_outranks_it(shop):
    shop.hold()
    shop.draft(id="later", priority="low")
    shop.draft(id="urgent", priority="high")
    assert shop.json("goal", "start", "later", code=2)["code"] == "goal-running"
    assert shop.json("goal", "start", "urgent")["priority"] == "high"
    assert listed(shop) == [("urgent", "running"), ("later", "draft"), ("g", "paused")]


def test_a_paused_goal_frees_the_agent_and_an_aborted_one_frees_the_files(shop):
    shop.hold(protect=["tests/"])
    shop.run("goal", "pause")
    assert not shop.stop().block and shop.before_write("tests/t.sh").deny
    assert shop.json("goal", "archive", code=2)["code"] == "goal-open"
    shop.run("goal", "abort")
    assert not shop.before_write("tests/t.sh").deny
    assert shop.read(shop.json("goal", "archive")["path"] + "/goal.yaml") == contract(
        protect=["tests/"]
    )
    assert listed(shop) == []


def test_a_goal_supersedes_a_live_one_only_when_that_is_acknowledged(shop):
    shop.hold()
    shop.draft(id="new", supersedes="g@00000000")
    assert shop.json("goal", "start", "new", code=2)["code"] == "wrong-predecessor"
    shop.draft(id="new", supersedes=f"g@{lock_of(contract())[:8]}")
    assert shop.json("goal", "start", "new", code=2)["code"] == "live-predecessor"
    shop.run("goal", "start", "new", "--acknowledge-supersede")
    assert listed(shop) == [("new", "running")]


@pytest.mark.parametrize("damage", [lambda text: text[:40], lambda text: "", lambda text: "[]"])
def test_a_damaged_run_is_reported_and_the_goal_can_be_started_again(shop, damage):
    shop.hold()
    shop.write({RUN: damage(shop.read(RUN))})
    assert "damaged" in shop.run("goal", "status", code=1).err
    assert "cannot prove" in shop.stop().notice
    assert "g.run.json" in shop.run("doctor", code=1).out
    assert shop.json("goal", "start", "g")["status"] == "running"


def test_a_receipt_says_who_proved_what_and_recheck_trusts_none_of_it(shop, tmp_path):
    shop.hold(PRICE, OWNER, protect=["tests/"])
    shop.work(FIX)
    shop.run("goal", "approve", "C2")
    receipt = json.loads(shop.read(RECEIPT))
    assert receipt["lock"] == lock_of(shop.read(FILE))
    assert [(c["status"], c["by"], c["redAtStart"]) for c in receipt["criteria"]] == [
        ("pass", "host", True),
        ("pass", "human", None),
    ]
    shop.commit()
    shop.git("clone", "-q", ".", tmp_path / "ci")
    ci = Project(tmp_path / "ci")

    (result,) = ci.json("goal", "recheck")["goals"]
    assert ([c["status"] for c in result["criteria"]], result["notes"]) == (["pass", "skipped"], [])
    ci.commit({"price.txt": "wrong"})
    assert "wrong price" in ci.run("goal", "recheck", "g", code=1).out
    ci.commit({"tests/t.sh": "true"})
    assert "tests/t.sh is protected" in ci.run("goal", "recheck", "--base", "origin/main").out
    ci.commit({FILE: contract(PRICE | {"run": "true"})})
    assert "not the contract" in ci.run("goal", "recheck", code=1).out


def test_a_run_of_the_earlier_tool_is_shown_and_runs_only_once_resumed(shop, tmp_path):
    text = contract(PRICE | {"run": "touch ../ran; false"}, budget={"turns": 10, "tokens": "1k"})
    run = {
        "version": 1,
        "slug": "g",
        "title": "Old",
        "runId": "0123456789ab",
        "status": "running",
        "sessionID": "s1",
    }
    run |= {"lock": lock_of(text), "turn": 3, "updatedAt": 5, "usage": {"tokens": 500}}
    run["criteria"] = {"C1": {"status": "pass", "by": "host"}}
    shop.write({".opencode/goals/g/goal.yaml": text, ".opencode/goals/g/run.json": json.dumps(run)})

    assert (shop.status["runId"], shop.status["proven"], shop.status["budget"]["ratio"]) == (
        "0123456789ab",
        1,
        0.5,
    )
    shop.prompt("go")
    assert not shop.stop().block and not (tmp_path / "ran").exists()
    resumed = shop.json("goal", "resume", "g")
    assert (resumed["turn"], resumed["proven"]) == (3, 0)
    shop.prompt("go")
    assert shop.stop().block


def test_a_goal_needs_no_commit_and_starts_from_a_subfolder(tmp_path):
    shop = Project.create(tmp_path / "my shöp", commit=False)
    shop.write({"handrail.toml": "", "app/tests/t.sh": "test -f done"})
    made = shop.json(
        "goal",
        "new",
        "g",
        "--check",
        "sh app/tests/t.sh",
        "--protect",
        "tests",
        "--start",
        cwd="app",
    )
    assert made["protect"][0] == "app/tests"
    shop.prompt("go")
    shop.write({"done": ""})
    assert "complete" in shop.stop().notice


def test_a_goal_can_supersede_one_that_is_already_archived(shop):
    shop.hold()
    lock = shop.json("goal", "validate", "g")["lock"]
    shop.run("goal", "abort")
    shop.run("goal", "archive")
    shop.draft(id="next", supersedes=f"g@{lock[:8]}")

    assert shop.json("goal", "start", "next")["status"] == "running"


def test_the_start_names_protected_files_that_the_check_itself_writes(shop):
    shop.commit({".gitignore": "*.log\n"})
    shop.draft({"kind": "command", "run": "echo $$ >tests/run.log; false"}, protect=["tests/"])

    assert "tests/run.log" in shop.run("goal", "start", "g").err


def test_a_refused_command_changes_nothing(shop):
    shop.hold(priority="high", protect=["tests/"])
    shop.run("goal", "abort")
    shop.hold(id="next")
    shop.write({"tests/new.sh": ""})
    stored = sorted((shop.root / ".git/handrail/worktree/goals").iterdir())
    before = [path.read_bytes() for path in stored]

    shop.run("goal", "resume", "g", code=2)
    shop.run("goal", "amend", "g", "--baseline", code=2)
    shop.run("goal", "amend", "g", "--budget", "turns=9", "--confirm", code=2)

    assert [path.read_bytes() for path in stored] == before


def test_the_start_says_that_a_notify_command_which_a_clone_brought_will_not_run(project, tmp_path):
    project.commit({"handrail.toml": '[notify]\ncommand = "echo done"\n'})
    project.git("clone", "-q", ".", tmp_path / "clone")

    started = Project(tmp_path / "clone").run("goal", "new", "fix", "--check", "false", "--start")

    assert "The notify command is not accepted" in started.err


def test_the_owner_stays_in_charge_when_the_settings_are_broken(project):
    project.run("goal", "new", "mend it", "--check", "test -e b", "--start")
    project.write({"handrail.toml": "[oops"})
    project.run("allow", "self")
    assert project.before_write("handrail.toml").deny == ""
    project.run("goal", "pause")
    project.run("goal", "abort")
    assert project.json("goal", "status")["status"] == "aborted"
    project.run("goal", "start", "mend-it", code=3)
