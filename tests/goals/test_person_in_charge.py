"""The person is in charge of a goal, and is told whenever an agent goes free of one unproven."""

import json
import os
import subprocess
import time

import pytest

from handrail.core import files
from handrail.goals import cues, handing_back, store
from handrail.goals.constants import LOOP_LOCK
from handrail.harnesses import health
from tests.goals.goals import FIX

ALLOW = {"questions": "allow"}
NEARLY = {"price.txt": "nearly\n"}
QUESTION = "I changed the price. Do you want it rounded up or down?"
TASK = {"id": "b4yt84tl3", "type": "shell", "status": "running", "command": "make"}


def assert_let_go(shop, reply, why):
    assert not reply.block
    (line,) = (line for line in reply.notice.splitlines() if "`g`" in line)
    assert "still open and not proven (C1 failed" in line and why in line
    assert shop.status["status"] == "running"


def transcript(tmp_path, *records):
    path = tmp_path / "transcript.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return {"transcript_path": str(path)}


def said(content, prompt="p1", **fields):
    return {"type": "user", "promptId": prompt, "message": {"content": content}} | fields


def turn(type, id="t1", **fields):
    return {"type": "event_msg", "payload": {"type": type, "turn_id": id} | fields}


def codex(shop, event, **payload):
    payload = {"session_id": "s1", "cwd": str(shop.root), "permission_mode": "default"} | payload
    return shop.run("agent-hook", event, "--harness", "codex", stdin=json.dumps(payload)).json


def fall_silent(shop, seconds):
    """As if the session had last been heard that long ago, a second into its turn."""
    run = store.require(shop.repo)
    if run["activeSince"]:
        run["activeSince"] = int((time.time() - seconds - 1) * 1000)
        store.save(shop.repo, run)
    os.utime(shop.repo.worktree_state("goal.calls"), (0, time.time() - seconds))


REPLY = {"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}
ESC = said([{"type": "text", "text": "[Request interrupted by user for tool use]"}])
RESULT = said([{"type": "tool_result", "content": "[Request interrupted by user]"}])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("records", "pauses"),
    [
        pytest.param([said("go"), REPLY, RESULT, ESC], True, id="in-a-tool"),
        pytest.param([said("go"), said("leave that", "p2")], True, id="before-any-reply"),
        pytest.param([ESC, said("<command-name>/model")], True, id="then-a-slash-command"),
        pytest.param([ESC, said("go"), REPLY, RESULT], False, id="typed-while-it-works"),
        pytest.param([REPLY, RESULT, said("a skill", isMeta=True)], False, id="after-a-skill"),
        pytest.param([], False, id="no-transcript"),
    ],
)
def test_esc_in_claude_pauses_at_the_next_prompt(shop, tmp_path, records, pauses):
    shop.hold()
    reply = shop.prompt("leave that", prompt_id="p2", **transcript(tmp_path, *records))
    assert ("` is paused by your interrupt." in reply.notice) is pauses
    shop.work({"README.md": "new"})
    ending = shop.stop()
    assert (bool(ending.block), "is paused" in ending.notice) == (not pauses, pauses)


@pytest.mark.parametrize(
    ("ending", "setting", "then"),
    [
        ([turn("turn_aborted", reason="interrupted")], "pause", "paused"),
        ([turn("turn_aborted", reason="interrupted")], "resume-on-message", "running"),
        ([turn("turn_aborted", "t0", reason="interrupted"), turn("task_started")], "pause", "running"),
    ],
)  # fmt: skip
def test_esc_in_codex_pauses_at_the_next_prompt(shop, tmp_path, ending, setting, then):
    shop.hold(autonomy={"on_interrupt": setting})
    so_far = transcript(tmp_path, turn("task_started"), *ending, turn("task_started", "t2"))
    codex(shop, "prompt-submit", prompt="leave that", turn_id="t2", **so_far)
    assert shop.status["status"] == then


def test_plan_mode_ends_the_turn_and_the_work_after_it_is_held(shop, tmp_path):
    shop.hold()
    for _ in range(3):
        assert_let_go(shop, shop.stop("The plan.", permission_mode="plan"), "plan mode")
    planning = transcript(tmp_path, turn("task_started", collaboration_mode_kind="plan"))
    assert "plan mode" in codex(shop, "stop", **planning)["systemMessage"]
    assert shop.stop(permission_mode="acceptEdits").block


def test_a_first_prompt_that_asks_for_no_edits_may_end_without_any(shop):
    shop.draft()
    shop.run("goal", "start", "g")
    shop.prompt("plan it, edit nothing")
    assert_let_go(shop, shop.stop("The plan."), "")
    shop.work(NEARLY)
    assert shop.stop().block


@pytest.mark.slow
def test_a_question_arrives_with_what_fails_and_is_no_stall(shop):
    shop.hold(autonomy=ALLOW)
    shop.work(NEARLY)
    for _ in range(4):
        assert_let_go(shop, shop.stop(QUESTION), "has a question")
    assert shop.stop("All tests pass. Do you want it rounded up or down?").block
    shop.work(FIX)
    assert "complete" in shop.stop(QUESTION).notice


def test_a_question_does_not_excuse_a_changed_test(shop):
    shop.hold(autonomy=ALLOW, protect=["tests/"])
    shop.work({"tests/t.sh": "true\n"})
    assert "Put those back" in shop.stop(QUESTION).block


def test_where_questions_are_deferred_none_arrives_and_a_yield_is_refused(shop):
    assert "goal yield" not in shop.hold()
    shop.work(NEARLY)
    assert shop.json("goal", "yield", "later", code=2)["code"] == "questions-deferred"
    assert shop.stop(QUESTION).block


def test_a_yield_ends_one_turn_and_completes_nothing(shop):
    assert "goal yield" in shop.hold(autonomy=ALLOW)
    shop.work(FIX)
    shop.run("goal", "yield", "you asked\nabout the README")
    assert_let_go(shop, shop.stop(), "you asked about the README")
    assert shop.status["turn"] == 0
    shop.prompt("go on")
    shop.work(NEARLY)
    assert shop.stop().block


@pytest.mark.slow
def test_files_that_changed_after_a_yield_are_checked_and_an_answer_is_not_sent_back(shop):
    shop.hold(autonomy=ALLOW)
    for built, status in ((NEARLY, "running"), (FIX, "complete")):
        shop.run("goal", "yield", "the build is slow")
        shop.stop()
        shop.write(built)
        shop.prompt("is it built?")
        reply = shop.stop("It is built.")
        assert (reply.block, shop.status["status"]) == ("", status)
        shop.prompt("build it again")
    assert shop.status["turn"] == 2


@pytest.mark.parametrize(
    ("message", "awaits"),
    [
        ("Half of the callers are moved. Shall I continue?", True),
        ("Which do you want?\n1. Up\n2. Down", True),
        ("I added the rate. Want me to add docs too?", False),
        ("Done. Shall I go ahead and commit?", False),
    ],
)
def test_which_replies_stop_short_of_done(message, awaits):
    assert cues.awaits_answer(message) is awaits


def test_another_sessions_yield_does_not_free_the_one_that_is_held(shop):
    shop.hold(autonomy=ALLOW)
    shop.run("goal", "yield", "not mine", env={"HANDRAIL_SESSION": "b"})
    assert shop.stop().block


def test_nothing_frees_the_agent_of_an_unattended_run(shop):
    shop.hold(autonomy=ALLOW)
    store.save(shop.repo, store.require(shop.repo) | {"driven": True})
    with files.Lock(shop.repo.worktree_state(LOOP_LOCK)):
        shop.run("goal", "attach", "--session", "s1")
        assert "unattended" in shop.run("goal", "yield", "why", code=2).err
        waiting = {"permission_mode": "plan", "background_tasks": [TASK]}
        assert shop.stop(f"I am waiting. {QUESTION}", **waiting).block


def test_a_captured_session_can_decline_and_the_first_keeps_the_goal(shop):
    shop.hold(autonomy=ALLOW)
    fall_silent(shop, 601)
    shop.prompt("reword the README", session="b")
    assert "now held" in shop.before_write("README.md", session="b").notice
    shop.write({"README.md": "new"})
    assert "goal yield" in shop.stop(session="b").block
    shop.run("goal", "yield", "only the README", env={"HANDRAIL_SESSION": "b"})
    assert_let_go(shop, shop.stop(session="b"), "only the README")
    fall_silent(shop, 601)
    shop.prompt("and again", session="b")
    assert not shop.before_write("README.md", session="b").notice
    shop.write({"README.md": "newer"})
    assert_let_go(shop, shop.stop(session="b"), "not held")
    assert shop.stop().block


def test_the_first_session_regains_the_goal_by_working_on_it(shop):
    shop.hold()
    fall_silent(shop, 601)
    shop.before_write("README.md", session="b")
    shop.prompt("go on")
    shop.write(NEARLY)
    assert "wrong price" in shop.stop().block


def test_the_goal_follows_as_soon_as_its_session_has_died(shop):
    shop.draft()
    shop.run("goal", "start", "g")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as program:
        shop.prompt("go", env={"CLAUDE_PID": str(program.pid), "CLAUDE_CODE_SESSION_ID": "s1"})
        assert "not held" in shop.start(session="b").notice
        shop.prompt("finish it", session="b")
        shop.write(NEARLY)
        assert_let_go(shop, shop.stop(session="b"), "not held")
    assert "takes it by editing" in shop.start(session="c").notice
    shop.prompt("finish it", session="c")
    shop.write({"price.txt": "closer"})
    assert "wrong price" in shop.stop(session="c").block


def test_the_goal_follows_when_its_terminal_opens_another_session(shop):
    shop.hold()
    here = {"CLAUDE_PID": str(os.getpid())}
    shop.prompt("what is wrong?", env=here | {"CLAUDE_CODE_SESSION_ID": "s1"})
    new = {"session": "b", "env": here | {"CLAUDE_CODE_SESSION_ID": "b"}}
    assert "not held" in shop.start(**new).notice
    shop.stop()
    assert "takes it by editing" in shop.start(**new).notice


@pytest.mark.slow
def test_waiting_for_a_background_task_is_no_stall_within_a_bound(shop):
    shop.hold()
    for _ in range(handing_back.STOPS_PER_TASK):
        reply = shop.stop("Waiting for the build.", background_tasks=[TASK])
        assert_let_go(shop, reply, "background task")
    assert shop.stop("Waiting for the build.", background_tasks=[TASK]).block
    shop.prompt("<task-notification>\n<status>completed</status>")
    shop.work(FIX)
    assert "complete" in shop.stop(background_tasks=[TASK]).notice


def test_a_running_server_does_not_let_a_false_done_pass(shop):
    shop.hold()
    shop.work(NEARLY)
    assert shop.stop(background_tasks=[TASK]).block
    assert_let_go(shop, shop.stop(after_block=True, background_tasks=[TASK]), "background task")


@pytest.mark.parametrize("then", ["nothing", "prompt", "pause", "another-session"])
def test_the_time_after_a_turn_that_sent_no_stop_is_free(shop, then):
    shop.hold(budget={"wall": "1h"})
    fall_silent(shop, 8 * 3600)
    if then == "prompt":
        shop.prompt("go on")
    elif then == "pause":
        shop.run("goal", "pause")
    elif then == "another-session":
        shop.before_write("price.txt", session="b")
    assert 900 < shop.status["budget"]["parts"][0]["used"] < 600_000


def test_a_held_stop_is_one_line_for_the_person_and_repeats_no_output(shop):
    shop.hold({"kind": "command", "run": "echo took 0.$$s; cat price.txt; false"})
    shop.work(NEARLY)
    first = shop.stop()
    assert "Handrail sent the agent back: the goal `g` is not proven (C1 failed" in first.notice
    assert "nearly" in first.block
    shop.work({"notes.txt": ""})
    again = shop.stop(after_block=True).block
    assert "nearly" not in again and "same as before" in again
    shop.work({"price.txt": "closer"})
    assert "closer" in shop.stop(after_block=True).block


def test_a_session_starts_with_one_line_only_when_a_goal_is_open(shop):
    assert not shop.start().notice
    shop.hold()
    assert_let_go(shop, shop.start("resume"), "held to it")
    assert not shop.start("compact").notice
    shop.run("goal", "pause")
    assert "is paused" in shop.start(session="b").notice
    shop.run("goal", "abort")
    assert not shop.start(session="c").notice


def test_a_session_starts_with_one_line_when_something_is_off(shop):
    health.note_failure(shop.repo, "stop", OSError("disk full"))
    assert "handrail doctor" in shop.start().notice
    shop.hold()
    with open(store.path(shop.repo, "g"), "a") as run:
        run.write("}")
    assert "cannot read the goal" in shop.start().notice


@pytest.mark.parametrize(
    ("message", "asks"),
    [
        ("Which currency is price.py meant to use?", True),
        ("There are two ways. Which do you want?\n\n1. Round up\n2. Round down", True),
        ("**Should the tax be included?** Tell me and I will go on.", True),
        ("Would you like me to round each line or only the total?", True),
        ("Should I delete the old table?\n\nIt still holds rows.", True),
        ("I made a start. Shall I continue?", False),
        ("I changed the rounding. Would you like me to add docs too?", False),
        ("Is there anything else?", False),
        ("Done. Should the tax be included?", False),
        ("It now reads `a ? b : c`, see /search?q=1.", False),
        ("```\nOverwrite?\n```", False),
        ("Why did it fail? The rounding.\n\nI changed it.\n\nThat is all.", False),
    ],
)
def test_what_counts_as_a_question(message, asks):
    assert cues.asks_owner(message) is asks


@pytest.mark.parametrize(
    ("prompt", "wants"),
    [
        ("Make a plan. Don't change anything yet.", True),
        ("why does the test fail?", True),
        ("fix it, and don't edit the tests", False),
        ("fix it and do not touch anything in tests/", False),
        ("fix the price and change nothing else", False),
        ("can you fix the price?", False),
    ],
)
def test_what_counts_as_asking_for_no_edits(prompt, wants):
    assert cues.wants_no_edits(prompt) is wants
