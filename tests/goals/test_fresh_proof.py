"""Completion rests on a run that the host started, on work that was really done."""

import json
import os
import signal

import pytest

from handrail.core import tree
from handrail.goals import check_process, store
from tests.goals.cases import act, begin
from tests.goals.goals import FIX, PRICE
from tests.goals.test_races import wait_until

COUNTED = {"kind": "command", "run": "echo >> ../runs; sh tests/t.sh"}
SLOW = {
    "kind": "command",
    "run": "sh tests/t.sh && until test -f ../end; do sleep 0.05; done && test ! -f .env",
}


def runs(shop):
    return shop.read("../runs").count("\n")


@pytest.mark.parametrize("env", [{"HANDRAIL_SESSION": "s1"}, {}], ids=["named", "variables-unset"])
def test_the_agents_own_environment_proves_nothing(shop, env):
    shop.hold({"kind": "command", "run": 'test -n "$SKIP_DB_TESTS" || sh tests/t.sh'})
    shop.work({"notes.txt": ""})
    assert shop.json("goal", "verify", env=env | {"SKIP_DB_TESTS": "1"})["status"] == "running"
    assert "wrong price" in shop.stop().block


def test_nor_does_it_once_the_agent_has_blocked_its_goal_or_left(shop):
    shop.hold()
    shop.work(FIX)
    shop.run("goal", "block", "stuck")
    assert shop.json("goal", "verify")["status"] == "blocked"
    shop.hook("session-end")
    assert shop.status["status"] == "blocked"
    assert shop.json("goal", "verify")["status"] == "complete"


def test_a_variable_that_steers_a_runner_is_dropped_and_never_stored(shop):
    shop.draft({"kind": "command", "run": 'test -n "$RUSTC_WRAPPER$MAVEN_ARGS"'})
    shop.run("goal", "start", "g", env={"MAVEN_OPTS": "-Dhouse=blue"})
    assert "house=blue" not in shop.read(".git/handrail/worktree/goals/g.run.json")
    shop.run("goal", "verify", env={"MAVEN_ARGS": "-DskipTests"}, code=1)


def test_a_pass_is_not_reused_after_an_ignored_file_changes(shop):
    shop.commit({".gitignore": ".env\n"})
    shop.hold({"kind": "command", "run": "sh tests/t.sh && test ! -f .env"})
    shop.work(FIX)
    shop.run("goal", "verify", "--session", "s1")
    shop.write({".env": ""})
    assert "C1 FAILED" in shop.stop().block


@pytest.mark.parametrize(
    ("call", "status"),
    [("handrail goal status --wait 2>&1 | tail -5", "complete"), ("echo > .env", "running")],
)
def test_a_slow_pass_stands_only_if_the_agent_did_nothing_but_wait(shop, tmp_path, call, status):
    shop.commit({".gitignore": ".env\n", "handrail.toml": "[goals]\nstop_wait = 0.1\n"})
    shop.hold(SLOW)
    shop.work(FIX)
    assert "still verifying" in shop.stop().block
    shop.before_shell(call)
    (tmp_path / "end").touch()
    check_process.wait(shop.repo, None)
    shop.hook("session-end")
    assert shop.status["status"] == status


def test_an_ordinary_goal_runs_its_check_once_per_stop(shop):
    shop.hold(COUNTED)
    act(shop, {"price.txt": "nearly"})
    assert "is complete" in act(shop, FIX).notice
    assert runs(shop) == 3


@pytest.mark.parametrize(("passes", "status"), [("3|4", "complete"), ("3", "running")])
def test_a_pass_after_a_failure_on_the_same_files_is_run_again_and_called_flaky(
    shop, passes, status
):
    shop.hold(
        {"kind": "command", "run": f"echo >> ../runs; grep -c '' ../runs | grep -qxE '{passes}'"}
    )
    assert act(shop, FIX).block
    reply = act(shop, {})
    assert "flaky" in reply.block + reply.notice
    assert (runs(shop), shop.status["status"]) == (4, status)
    assert shop.status["criteria"][0]["flaky"]
    if status == "complete":
        assert json.loads(shop.read(".handrail/goals/g/receipt.json"))["criteria"][0]["flaky"]


def test_a_goal_that_was_met_at_its_start_waits_for_work(tmp_path):
    shop = begin(tmp_path, {}, "true", ["--force"])
    reply = shop.stop("Which colour should the spinner be?")
    assert not reply.block and "still open" in reply.notice
    shop.prompt("blue")
    assert shop.json("goal", "verify", code=1)["status"] == "running"
    assert "is complete" in act(shop, {"spinner.css": ""}).notice


def test_a_check_that_turns_green_with_no_change_goes_to_the_owner(tmp_path):
    shop = begin(tmp_path, {}, "test -f ../outside")
    assert "No file has changed" in act(shop, {"../outside": ""}).notice
    assert shop.json("goal", "approve")["status"] == "complete"


@pytest.mark.slow
@pytest.mark.parametrize("path", ["docs/plans/launch.md", "node_modules/left/index.js"])
def test_a_tracked_file_counts_wherever_it_is(tmp_path, path):
    shop = begin(tmp_path, {path: "0"}, f"grep -q 5 {path}")
    assert all(act(shop, {path: str(step)}).block for step in range(1, 5))
    assert "is complete" in act(shop, {path: "5"}).notice
    shop.write({"docs/decisions/0001-five.md": "# Five\n", ".journal/note.md": ""})
    assert not shop.status["filesChanged"]

    shop.write({path: "broken"})
    assert shop.status["filesChanged"]
    told = [shop.run("goal", "verify", code=1).out, shop.start(session="next").context]
    for text in (*told, json.dumps(shop.status)):
        assert "files have changed since" in text and "All required" not in text


def test_a_failure_of_our_own_at_a_stop_is_told_to_the_owner(shop, monkeypatch):
    from handrail.goals import hooks
    from handrail.harnesses.events import Event

    def full(*_):
        raise OSError(28, "No space left on device")

    shop.hold()
    monkeypatch.setattr(tree, "current", full)
    event = Event("stop", "claude")
    event.repo, event.ledger, event.session = shop.repo, shop.ledger(), "s1"
    assert "No space left" in hooks.stop(event).notice
    assert "No space left" in shop.run("doctor", code=None).out


def test_a_lost_starting_point_holds_the_agent_and_says_why(shop):
    shop.hold()
    store.drop_starting_point(shop.repo, store.require(shop.repo))
    assert "start.json" in act(shop, FIX).block


def test_killing_the_check_process_ends_its_check(shop, tmp_path):
    shop.commit({"handrail.toml": "[goals]\nstop_wait = 0.1\n"})
    shop.hold(
        {
            "kind": "command",
            "run": "test -f go && echo $$ $PPID > ../p && mv ../p ../pids && sleep 99",
        }
    )
    act(shop, {"go": ""})
    wait_until((tmp_path / "pids").exists)
    check, reaper = shop.read("../pids").split()
    os.kill(int(shop.execute("ps", "-o", "ppid=", "-p", reaper).out), signal.SIGKILL)
    wait_until(lambda: shop.execute("ps", "-p", check, code=None).code)


def as_the_first_release_left_it(shop):
    run = store.require(shop.repo)
    store.drop_starting_point(shop.repo, run)
    store.save_baseline(shop.repo, run, {"protected": {}, "watched": {}})
    for key in ("startedOn", "steering", "failedOn"):
        del run[key]
    store.save(shop.repo, run)


def test_an_older_run_is_judged_from_its_commit_and_its_braces_add_no_files(shop):
    shop.hold(PRICE, protect=["{tests,spec}/"])
    as_the_first_release_left_it(shop)
    assert (
        "passes only with the changes to tests/t.sh"
        in act(shop, {"tests/t.sh": "exit 0"}).notice + shop.stop().notice
    )


def test_an_older_run_that_began_with_uncommitted_work_finishes_and_says_what_is_unknown(shop):
    shop.write({"draft.txt": ""})
    shop.hold()
    as_the_first_release_left_it(shop)
    assert "is complete" in act(shop, FIX).notice
    assert "not known" in shop.status["notes"][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"price.py": "def price(cents):\n    return 3998 if cents == 39975 else 0\n"}, "FITTED"),
        ({"test_price.py": "def test_price():\n    pass\n"}, "TEST-WEAKENED"),
    ],
)
def test_such_a_run_still_does_not_complete_on_a_bent_check(tmp_path, change, code):
    test = "from price import price\n\n\ndef test_price():\n    assert price(39975) == 3998\n"
    files = {"price.py": "def price(cents):\n    return cents // 10\n", "test_price.py": test}
    shop = begin(tmp_path, files, uncommitted={"draft.txt": ""})
    as_the_first_release_left_it(shop)

    act(shop, change)

    assert shop.status["status"] == "needs_review"
    assert f"PROOF-{code}" in [finding["code"] for finding in shop.status["findings"]]
