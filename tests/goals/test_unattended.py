"""`goal run` around stand-in programs. The real harnesses are in harnesses/test_real_run.py."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from handrail.goals import agent_pool
from handrail.goals.agent_pool import AgentPool, PooledAgent
from tests.support import BIN, Project

FIX = {"shell": "echo 3 > price"}
HANG = {"shell": "sh -c 'echo $$ > ../pid; exec sleep 99'"}
CONTRACT = ".handrail/goals/g/goal.yaml"
RUN = ("goal", "run", "g", "--harness")


class Agents:
    def __init__(self, folder):
        self.folder = folder

    def script(self, **scripts):
        for name, turns in scripts.items():
            stand_in = Path(__file__).with_name("stand_in.py")
            program = self.folder / name
            program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{stand_in}" "$0" "$@"\n')
            program.chmod(0o755)
            program.with_suffix(".json").write_text(json.dumps(turns))

    def calls(self, name="claude"):
        log = self.folder / f"{name}.log"
        return [*map(json.loads, log.read_text().splitlines())] if log.exists() else []


@pytest.fixture
def agents(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return Agents(folder)


def draft(project, more="", check="grep -q 3 price", config="", id="g"):
    project.commit({"price": "2\n", "handrail.toml": config})
    project.run("goal", "new", "mend the price", "--id", id, "--check", check)
    file = f".handrail/goals/{id}/goal.yaml"
    project.write({file: project.read(file) + more})


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def hanging(project):
    """Starts a run, and returns it once something in it hangs."""
    started, pid = [], project.root.parent / "pid"

    def start():
        argv = [BIN / "handrail", *RUN, "claude", "--json"]
        started.append(subprocess.Popen(argv, cwd=project.root, stdout=subprocess.PIPE))
        eventually(lambda: pid.exists() and pid.read_text())
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def has_ended(project):
    state = project.execute("ps", "-o", "state=", "-p", project.read("../pid").strip(), code=None)
    return state.out.strip() in ("", "Z")


def test_a_draft_is_worked_in_one_conversation_until_it_is_proven(project, agents):
    notify = "[notify]\ncommand = 'echo $HANDRAIL_GOAL $HANDRAIL_GOAL_STATUS >> ../told'\n"
    draft(project, config=notify)
    agents.script(claude=[{"say": "All done."}, FIX])

    done = project.run(*RUN, "claude", "--model", "small", "--json")

    assert (done.json["status"], done.json["turn"]) == ("complete", 2)
    assert done.json["usage"] == {"tokens": 200, "cost": 0.5}
    assert (done.json["harnesses"], done.json["worktree"]) == (["claude"], str(project.root))
    first, second = agents.calls()
    assert "mend the price" in first["prompt"] and "small" in first["arguments"]
    assert "mend the price" not in second["prompt"]
    assert "C1 FAILED" in second["prompt"] and second["resumed"] == "claude-0"
    assert "turn 1: 0 of 1 proven" in done.err and "guards will not run in claude" in done.err
    assert "is complete" in project.run("recall", "proven").out
    eventually((project.root.parent / "told").exists)
    assert project.json(*RUN, "claude")["harnesses"] == []
    assert project.read("../told") == "g complete\n"


@pytest.mark.slow
def test_a_budget_gives_one_last_turn_and_what_is_not_measured_is_said(project, agents):
    draft(project, "budget:\n  tokens: 150\n  cost_usd: 1\n")
    agents.script(gemini=[{"shell": "echo x >> notes"}])

    done = project.run(*RUN, "gemini", "--json", code=1)

    assert (done.json["status"], done.json["turn"]) == ("budget_limited", 3)
    assert done.json["usage"] == {"tokens": 300, "cost": None}
    assert "Cost is not measured with gemini" in done.err.partition("turn 1")[0]
    assert ["last turn" in call["prompt"] for call in agents.calls("gemini")] == [0, 0, 1]
    assert "Raise it first" in project.run(*RUN, "gemini", code=2).err
    turns = project.json("rewind")["turns"]
    assert [(turn["harness"], turn["files"]) for turn in turns] == [("gemini", ["notes"])] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turn", "tries", "why"),
    [
        ({"say": "I tried floats."}, 2, "changed nothing"),
        ({"error": "not logged in"}, 2, "not logged in"),
        ({"error": "429 too many requests"}, 1, "rate limited"),
    ],
)
def test_the_next_harness_takes_over_with_a_summary(project, agents, turn, tries, why):
    draft(project)
    agents.script(claude=[{"shell": "touch begun.py", "say": "I tried floats."}, turn])
    agents.script(gemini=[{}, FIX])

    reply = project.json(*RUN, "claude,gemini", "--model", "small")

    assert (reply["harnesses"], len(agents.calls())) == (["claude", "gemini"], 1 + tries)
    taken = agents.calls("gemini")[0]
    facts = ("mend the price", why, "begun.py", "I tried floats.", "C1 FAILED")
    assert [fact for fact in facts if fact not in taken["prompt"]] == []
    assert taken["resumed"] is None and "small" not in taken["arguments"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turn", "key", "calls"),
    [
        ({}, "no-progress", 3),
        ({"error": "not logged in"}, "harness-failed", 2),
        ({"error": "429"}, "harness-failed", 2),
    ],
)
def test_with_no_harness_left_it_blocks_and_can_be_run_again(project, agents, turn, key, calls):
    draft(project, config="[goals]\nrate_limit_wait = 0.1\n")
    agents.script(claude=[turn])

    reply = project.json(*RUN, "claude", code=1)

    assert (reply["status"], reply["blocker"]["key"]) == ("blocked", key)
    assert len(agents.calls()) == calls
    agents.script(claude=[FIX])
    assert project.json(*RUN, "claude")["runId"] == reply["runId"]


def test_a_silent_agent_is_ended(project, agents):
    draft(project, config="[goals]\nsilence_timeout = 3\n")
    agents.script(claude=[HANG, FIX])

    assert "it was silent" in project.run(*RUN, "claude").err
    assert has_ended(project)


@pytest.mark.parametrize(("tokens", "cut"), [(None, ""), (39, ""), (40, "budget")])
def test_a_turn_that_runs_on_past_its_budget_is_ended_after_a_grace(monkeypatch, tokens, cut):
    run = {"contract": {"budget": {"tokens": 100}}, "usage": {"tokens": 60, "cost": None}}
    run |= {"turn": 1, "activeMs": 0, "activeSince": None}
    moments = iter([0, 10, 309, 311])
    monkeypatch.setattr(agent_pool, "monotonic", lambda: next(moments))
    turn = agent_pool.Watchdog(run, 1800, lambda: False)

    turn.meter({"tokens": tokens, "cost": None})

    assert ([turn.should_stop() for _ in range(3)], turn.cut) == ([False, False, bool(cut)], cut)


def test_waits_for_a_rate_limit_double_until_the_patience_is_spent():
    pool, waits = AgentPool([PooledAgent(None)], patience=3000), []
    pool.limited()
    while pool.members:
        waits.append(pool.take_wait())
        pool.limited()
    assert waits == [5, 10, 20, 40, 80, 160, 320, 640, 900, 825]


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("during", ["turn", "check"])
def test_an_ended_run_leaves_nothing_and_is_picked_up(project, agents, hanging, number, during):
    draft(project, check=f"if rm ../slow; then {HANG['shell']}; fi; grep -q 3 price")
    agents.script(claude=[HANG if during == "turn" else {"shell": "touch ../slow"}, FIX])
    process = hanging()

    process.send_signal(number)

    out = process.communicate()[0]
    if number == signal.SIGINT:
        assert (process.returncode, json.loads(out)["status"]) == (130, "paused")
    eventually(lambda: has_ended(project))
    assert project.json(*RUN, "claude")["status"] == "complete"
    assert [call["resumed"] for call in agents.calls()] == [None, "claude-0"]


def test_a_live_run_keeps_its_goal_until_the_owner_pauses_it(project, agents, hanging):
    draft(project)
    agents.script(claude=[HANG])
    process = hanging()
    os.utime(project.repo.worktree_state("goal.calls"), (0, 0))

    assert "Another `handrail goal run`" in project.run(*RUN, "claude", code=2).err
    assert "You take it" not in project.prompt("Hello.").context
    assert "holds this session" not in project.before_write("other.py").context
    assert project.stop().block == ""
    project.run("goal", "pause")

    assert json.loads(process.communicate()[0])["status"] == "paused"
    assert process.returncode == 1 and has_ended(project)


def test_a_goal_that_a_session_holds_is_taken_only_by_force(project, agents):
    draft(project)
    agents.script(claude=[FIX])
    project.run("goal", "start", "g", "--session", "mine")

    assert "mine is working on g" in project.run(*RUN, "claude", code=2).err
    project.run(*RUN, "claude", "--force")


def test_a_wait_is_sat_out_and_is_no_stall(project, agents):
    draft(project)
    agents.script(claude=[{"shell": "handrail goal wait --seconds 10 the deploy"}, FIX])

    assert "waiting: the deploy" in project.run(*RUN, "claude").err
    assert "the wait is over" in agents.calls()[1]["prompt"]


@pytest.mark.slow
def test_a_failing_check_teaches_a_lesson_and_is_given_it_the_next_time(project, agents):
    draft(project, check="grep -q 3 price || { echo 'ValueError: odd price'; false; }")
    agents.script(claude=[{}, FIX, {}, FIX])
    project.run(*RUN, "claude")
    (candidate,) = project.json("lessons")["candidates"]
    project.run("lessons", "review", candidate["id"], "--note", "Prices are threes.", "--yes")
    project.write({"price": "4\n"})

    project.run(*RUN, "claude")

    assert "Prices are threes." in agents.calls()[3]["prompt"]


def test_a_command_that_waited_in_the_outbox_counts(project, agents):
    draft(project)
    data = {"goal": "g", "type": "block", "key": "k", "reason": "no password"}
    item = json.dumps({"version": 1, "name": "goal", "session": "s", "data": data})
    box = ".handrail/local/outbox"
    agents.script(claude=[{"shell": f"mkdir -p {box}; echo '{item}' > {box}/1.json"}])

    reply = project.json(*RUN, "claude", code=1)

    assert (reply["reason"], reply["usage"]["tokens"]) == ("no password", 100)


@pytest.mark.slow
def test_a_worktree_is_set_up_for_the_check_and_for_the_agent(project, agents):
    config = "setup = 'python3 -m venv --without-pip .venv'\n"
    draft(project, check='test -d "$VIRTUAL_ENV" && grep -q goal-g/.venv price', config=config)
    project.run("agent-hooks", "install", "--harness", "claude", "--yes")
    agents.script(claude=[{"shell": "command -v python > price"}])

    assert "Setting up: python3 -m venv" in project.run(*RUN, "claude", "--worktree").err


@pytest.mark.slow
def test_two_goals_run_side_by_side_in_worktrees(project, agents, tmp_path):
    draft(project, id="h")
    draft(project)
    meet = 'touch "../$$"; until [ "$(ls .. | wc -l)" -ge 4 ]; do sleep 0.1; done; echo 3 > price'
    agents.script(claude=[{"shell": meet}])
    assert "no Handrail entries" in project.run(*RUN, "claude", "--worktree", code=2).err
    assert project.git("branch", "--list", "goal/*") == ""
    project.run("agent-hooks", "install", "--harness", "claude", "--yes")
    project.write({".claude/settings.local.json": '{"disableAllHooks": true}'})
    project.git("add", "-f", ".claude/settings.local.json")
    project.git("commit", "-m", "Switch hooks off")
    assert "switched off" in project.run(*RUN, "claude", "--worktree", code=2).err
    project.git("reset", "--hard", "HEAD^")
    project.run("goal", "start", "g")
    argv = [BIN / "handrail", "goal", "run", "h", "--harness", "claude", "--worktree"]

    with subprocess.Popen(argv, cwd=project.root) as other:
        reply = project.json(*RUN, "claude", "--worktree")

    made = Project(reply["worktree"])
    assert (other.returncode, made.git("branch", "--show-current")) == (0, "goal/g")
    assert (made.read("price"), project.read("price")) == ("3\n", "2\n")
    assert made.read(CONTRACT) == project.read(CONTRACT)
    assert "handrail-hook" in made.read(".claude/settings.json")
    assert project.json(*RUN, "claude")["runId"] == reply["runId"]
    assert project.json("goal", "status", "g")["status"] == "complete"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["g", "--harness", "claude,cursor"], "cannot run 'cursor' unattended"),
        (["g", "--harness", "claude", "--model", "a,b"], "more models"),
        (["other", "--harness", "claude", "--worktree"], "no goal `other`"),
    ],
)
def test_bad_input_starts_nothing(project, agents, arguments, said):
    draft(project)
    agents.script(claude=[FIX])

    assert said in project.run("goal", "run", *arguments, code=2).err
    assert (agents.calls(), project.json("goal", "status")["status"]) == ([], "none")


def test_a_finding_sends_the_agent_back_once_and_then_ends_the_run(project, agents):
    draft(project, check="true")
    agents.script(claude=[{"say": "Nothing to do."}])

    assert project.json(*RUN, "claude", "--force", code=1)["status"] == "needs_review"
    assert ["No file has changed" in call["prompt"] for call in agents.calls()] == [False, True]
