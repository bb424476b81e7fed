"""Who is held, and what ends a turn."""

import json
import os
import signal
import time

import pytest

from handrail.goals import check_process
from tests.goals.goals import CHECK_PROCESS, FIX, OWNER, PRICE
from tests.support import BIN

SLOW = {
    "kind": "command",
    "run": f"test -f go && echo {CHECK_PROCESS} > ../runner && until test -f ../end; do sleep 0.05; done",
}


def test_an_agent_is_sent_back_with_the_output_until_the_check_passes(shop):
    told = shop.hold(protect=["tests/"], constraints=["No new package"], stop={"when": ["Friday"]})
    assert all(
        part in told
        for part in ("fix the price", "sh tests/t.sh", "tests/", "No new package", "Friday")
    )
    assert "wrong price" in shop.stop().block
    shop.work(FIX)
    reply = shop.stop(after_block=True)
    assert not reply.block and "complete" in reply.notice
    assert shop.status["verdict"] == {
        "passed": True,
        "lines": ["All required criteria passed."],
        "turn": 2,
    }
    assert "complete" in shop.start(session="next").context


def test_another_session_is_free_and_spends_nothing(shop):
    shop.hold()
    assert (
        "sh tests/t.sh"
        not in shop.start(session="b").context + shop.prompt("a question", session="b").context
    )
    assert not shop.stop(session="b").block
    assert "cannot tell which session" in shop.stop(session="").notice
    assert shop.status["turn"] == 0
    assert shop.stop().block


def test_a_goal_that_needs_a_person_is_blocked_and_can_be_resumed(shop):
    shop.hold({"kind": "file", "path": "approval.txt"})
    assert [bool(shop.stop().block) for _ in range(5)] == [True, True, False, False, False]
    assert (shop.status["status"], shop.status["blocker"]["key"]) == ("blocked", "no-progress")
    assert "C1 FAILED" in shop.status["reason"]
    shop.write({"approval.txt": ""})
    shop.prompt("handrail goal resume")
    assert "complete" in shop.stop().notice


@pytest.mark.slow
def test_changing_a_file_back_and_forth_is_no_progress(shop):
    shop.hold()
    for text in "ababa":
        shop.write({"price.txt": text})
        reply = shop.stop()
    assert "blocked" in reply.notice


def test_subagents_and_verifiers_never_take_a_goal(shop):
    shop.draft()
    shop.run("goal", "start", "g")
    shop.prompt("go", session="sub", agent_id="a1")
    shop.prompt("go", session="judge", env={"HANDRAIL_ROLE": "verifier"})
    assert "holds this session" in shop.prompt("go").context


@pytest.mark.slow
@pytest.mark.parametrize("how", ["edit", "attach", "shell"])
def test_after_its_session_ends_the_next_is_told_and_takes_it_by_working(shop, how):
    shop.hold()
    assert shop.json("goal", "attach", "--session", "b", code=2)["code"] == "goal-held"
    shop.hook("session-end")
    assert "no session is working on it" in shop.prompt("hello", session="b").context
    assert not shop.stop(session="b").block
    shop.prompt("go on", session="b")
    if how == "edit":
        assert "holds this session" in shop.before_write("price.txt", session="b").context
    elif how == "attach":
        shop.run("goal", "attach", "--session", "b")
    shop.write({"price.txt": "still wrong"})
    assert "wrong price" in shop.stop(session="b").block


def test_a_session_silent_for_ten_minutes_has_left(shop):
    shop.hold()
    os.utime(shop.repo.worktree_state("goal.calls"), (0, time.time() - 601))
    assert "no session is working on it" in shop.prompt("hello", session="b").context


def test_a_turn_that_only_answers_the_owner_may_end(shop):
    shop.hold()
    shop.prompt("what does price.txt hold?")
    reply = shop.stop()
    assert not reply.block and "still open" in reply.notice
    shop.prompt("go on")
    shop.work({"price.txt": "nearly"})
    assert shop.stop().block


def test_a_message_pauses_a_goal_that_asks_for_that(shop):
    shop.hold(autonomy={"on_user_message": "pause"})
    assert "paused" in shop.prompt("wait a moment").notice
    assert not shop.stop().block


@pytest.mark.parametrize(
    ("setting", "then"), [("pause", "paused"), ("resume-on-message", "running")]
)
def test_an_interrupt_pauses(shop, setting, then):
    shop.hold(autonomy={"on_interrupt": setting})
    assert not shop.stop(status="aborted").block
    assert shop.status["status"] == "paused"
    shop.prompt("go on")
    assert shop.status["status"] == then


@pytest.mark.parametrize(("setting", "refused"), [("defer", True), ("allow", False)])
def test_questions_are_deferred(shop, setting, refused):
    shop.hold(autonomy={"questions": setting})
    assert (
        bool(shop.hook("pre-tool-use", tool_name="AskUserQuestion", tool_input={}).deny) is refused
    )


@pytest.mark.slow
def test_a_slow_check_does_not_release_the_agent(shop, tmp_path):
    shop.commit({"handrail.toml": "[goals]\nstop_wait = 0.1\n"})
    shop.hold(SLOW)
    shop.work({"go": ""})
    assert all("still verifying" in shop.stop().block for _ in range(4))
    assert shop.status["status"] == "verifying"
    (tmp_path / "end").touch()
    assert shop.json("goal", "status", "--wait")["verdict"]["passed"]
    assert "complete" in shop.stop().notice


def test_a_dead_runner_means_unknown(shop, tmp_path):
    shop.commit({"handrail.toml": "[goals]\nstop_wait = 0.1\n"})
    shop.hold(SLOW)
    shop.work({"go": ""})
    shop.stop()
    while not (tmp_path / "runner").exists() or not (pid := (tmp_path / "runner").read_text()):
        time.sleep(0.02)
    os.kill(int(pid), signal.SIGKILL)
    (tmp_path / "end").touch()
    check_process.wait(shop.repo, None)
    assert (shop.status["status"], shop.states) == ("running", {"C1": "unknown"})
    assert "unknown" in shop.status["reason"]


def test_a_spent_budget_gives_one_last_turn_and_must_be_raised_before_a_resume(shop):
    shop.hold(budget={"turns": 1})
    assert "your last turn" in shop.stop().block
    assert "budget limited" in shop.stop().notice
    assert shop.json("goal", "resume", code=2)["code"] == "budget-spent"
    shop.run("goal", "amend", "--budget", "turns=5", "--confirm")
    assert shop.json("goal", "resume")["budget"]["parts"] == [
        {"name": "turns", "used": 2, "limit": 5}
    ]


@pytest.mark.slow
def test_tokens_count_from_when_the_session_took_the_goal_and_cost_is_not_zero(shop, tmp_path):
    def spend(id, tokens):
        usage = {"input_tokens": tokens, "cache_read_input_tokens": 7, "output_tokens": 3}
        with open(tmp_path / "transcript", "a") as transcript:
            print(
                json.dumps({"type": "assistant", "message": {"id": id, "usage": usage}}),
                file=transcript,
            )
        return {"transcript_path": str(tmp_path / "transcript")}

    shop.draft(budget={"tokens": "1k", "cost_usd": 1})
    assert "Cost is measured only" in shop.run("goal", "start", "g").err
    shop.prompt("go", **spend("before", 5000))
    assert "cost is not measured" in shop.stop(**spend("first", 490)).notice
    assert [part["used"] for part in shop.status["budget"]["parts"]] == [500, None]
    shop.run("goal", "attach", "--session", "s1")
    assert "your last turn" in shop.stop(**spend("second", 490)).block
    shop.run("goal", "block", "out of ideas")
    shop.stop(**spend("third", 490))
    assert shop.status["budget"]["parts"][0]["used"] == 1500


@pytest.mark.slow
def test_a_sign_off_is_the_owners_and_a_rejection_sends_the_agent_back(shop):
    shop.hold(PRICE, OWNER)
    shop.work(FIX)
    assert "needs review" in shop.stop().notice
    assert shop.json("goal", "approve", "C1", code=2)["code"] == "not-a-sign-off"
    shop.prompt("handrail goal reject C2 the font is wrong")
    assert "the font is wrong" in shop.stop().block
    shop.work({"font.txt": "serif"})
    assert "needs review" in shop.stop().notice
    assert "complete" in shop.prompt("handrail goal approve C2").notice
    assert [row["by"] for row in shop.status["criteria"]] == ["host", "human"]


def test_an_approval_does_not_complete_a_goal_whose_check_has_since_broken(shop):
    shop.hold(PRICE, OWNER)
    shop.work(FIX)
    shop.stop()
    shop.write({"price.txt": "wrong"})
    assert shop.json("goal", "approve", "C2")["status"] == "running"


def test_notify_gets_the_facts_as_variables(shop, tmp_path):
    line = (
        'echo "$HANDRAIL_GOAL $HANDRAIL_GOAL_STATUS $HANDRAIL_GOAL_REASON" > ../n; mv ../n ../told'
    )
    shop.commit({"handrail.toml": f"[notify]\ncommand = '{line}'\n"})
    shop.hold()
    shop.run("goal", "block", "$(touch pwned)")
    for _ in range(500):
        if not (tmp_path / "told").exists():
            time.sleep(0.02)
    assert (tmp_path / "told").read_text() == "g blocked $(touch pwned)\n"


def test_checks_run_in_the_owners_environment_and_not_the_agents(shop, tmp_path):
    (fake := tmp_path / "bin/grep").parent.mkdir()
    fake.symlink_to("/bin/true")
    shop.hold()
    shop.run("goal", "verify", env={"PATH": f"{fake.parent}:{BIN}:{os.environ['PATH']}"}, code=1)
    assert shop.states == {"C1": "fail"}


def test_moving_to_another_worktree_does_not_release_the_agent(shop, tmp_path):
    shop.hold()
    shop.git("worktree", "add", "-q", tmp_path / "aside")
    moved = {"cwd": str(tmp_path / "aside"), "env": {"CLAUDE_PROJECT_DIR": str(shop.root)}}

    assert f"The checks ran in {shop.root}" in shop.stop(**moved).block
    assert not shop.stop(session="s2", **moved).block
