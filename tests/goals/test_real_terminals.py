"""What a person sees and can do under a goal, in the interactive Claude Code and Codex."""

import time

import pytest

from handrail.goals import store
from tests.rig.terminal import terminals

pytestmark = [pytest.mark.harness, pytest.mark.thorough]
both = pytest.mark.parametrize("harness", ["claude", "codex"])

NEARLY = {"shell": "echo nearly > price.txt"}
MEND = [{"shell": "echo right > price.txt"}, {"say": "Mended."}]
README = {"write": "NOTES.md", "content": "Notes\n"}


@pytest.fixture
def shop(shop):
    for harness in ("claude", "codex"):
        shop.run("agent-hooks", "install", "--harness", harness, "--yes")
    shop.draft(autonomy={"questions": "allow"})
    shop.commit()
    shop.run("goal", "start", "g")
    return shop


def wait_until_taken(shop):
    until = time.monotonic() + 60
    while not store.require(shop.repo)["sessionID"]:
        assert time.monotonic() < until
        time.sleep(0.2)
    time.sleep(3)  # for the hook to end, and the request to reach the model


@both
def test_esc_pauses_the_goal(shop, harness):
    steps = [{"hang": 120}, README, {"say": "Noted it."}]
    with terminals(shop, {harness: steps}) as (terminal, _):
        terminal.launch(harness)
        terminal.say("go")
        wait_until_taken(shop)
        terminal.press("Escape")
        time.sleep(2)
        terminal.press("C-u")
        terminal.say("leave that, just write a note")
        shown = terminal.wait_for("Noted it.*is paused by your interrupt")
    assert "sent the agent back" not in shown
    assert shop.status["status"] == "paused"


@both
def test_a_plan_and_a_question_arrive_and_a_held_stop_is_explained(shop, harness):
    steps = [{"say": "The plan."}, NEARLY, {"say": "Round up or down?"}]
    steps += [{"shell": "echo up > price.txt"}, {"say": "Done."}, {"say": "Really."}, *MEND]
    with terminals(shop, {harness: steps}) as (terminal, _):
        terminal.launch(harness)
        terminal.switch_mode(to_plan=True)
        terminal.say("go")
        shown = terminal.wait_for("The plan.*still open and not proven.*is in plan mode")
        assert "This session is held to it" in shown
        terminal.switch_mode(to_plan=False)
        terminal.say("do it")
        shown = terminal.wait_for(r"up or down\?.*C1 failed.*has a question for you")
        assert "sent the agent back" not in shown
        terminal.say("up")
        shown = terminal.wait_for("is complete")
    assert shown.count("Handrail sent the agent back") == 2
    assert shown.count("wrong price") == 1
    assert "reported a problem" not in shown
    (requests,) = shop.root.parent.glob(f"run-*/{harness}.jsonl")
    assert "wrong price" in requests.read_text()


@both
def test_after_clear_a_session_can_decline(shop, harness):
    steps = [NEARLY, {"say": "Round up or down?"}, README]
    steps += [{"shell": "handrail goal yield 'only a note was asked for'"}, {"say": "Noted it."}]
    steps += [{"write": "MORE.md", "content": "More\n"}, {"say": "Noted more."}]
    with terminals(shop, {harness: steps}) as (terminal, _):
        terminal.launch(harness)
        terminal.say("go")
        terminal.wait_for("has a question for you")
        terminal.say("/clear")
        time.sleep(3)
        terminal.say("write a note")
        terminal.wait_for("Noted it.*not proven.*handed the turn back: only a note")
        terminal.say("one more")
        shown = terminal.wait_for("Noted more.*This session is not held")
    assert "sent the agent back" not in shown


@pytest.mark.parametrize(("first", "then"), [("codex", "claude"), ("claude", "codex")])
def test_the_goal_follows_to_the_next_agent_at_once(shop, first, then):
    scripts = {
        first: [NEARLY, {"say": "Round up or down?"}],
        then: [README, {"say": "Done."}, *MEND],
    }
    with terminals(shop, scripts) as (terminal, other):
        terminal.launch(first)
        terminal.say("go")
        terminal.wait_for("has a question for you")
        if first == "codex":  # which ends its session only a minute later
            terminal.say("/quit")
        else:
            other.say(f"kill -9 $(ps -o pid= --ppid {terminal.shell_id})")
        terminal.wait_for(r"exited \d")
        other.launch(then)
        other.say("finish it")
        other.wait_for("takes it by editing.*sent the agent back.*is complete")


def test_claude_waits_for_its_background_task(shop):
    command = "until test -e ../go; do sleep 0.2; done; echo right > price.txt"
    task = {"tool": "Bash", "args": {"command": command, "run_in_background": True}}
    steps = [task, {"say": "Waiting for the build."}, {"say": "It is built."}]
    with terminals(shop, {"claude": steps}) as (terminal, _):
        terminal.launch("claude")
        terminal.say("go")
        terminal.wait_for("not proven.*waiting for a background task")
        (shop.root.parent / "go").touch()
        assert "sent the agent back" not in terminal.wait_for("It is built.*is complete")


def test_nothing_wakes_codex_so_it_is_sent_back_to_wait_for_its_task(shop):
    """A command that outlasts its call goes on in the background, and its end starts no turn."""
    task = {"shell": "until test -e ../go; do sleep 0.2; done; echo right > price.txt"}
    steps = [task, {"say": "Waiting for the build."}]
    steps += [{"shell": "handrail goal yield 'the build is slow'"}, {"say": "Still building."}]
    with terminals(shop, {"codex": [*steps, {"say": "It is built."}]}) as (terminal, _):
        terminal.launch("codex")
        terminal.say("go")
        terminal.wait_for("sent the agent back.*Still building.*handed the turn back")
        (shop.root.parent / "go").touch()
        time.sleep(8)
        assert shop.read("price.txt") == "right\n"
        assert "It is built" not in terminal.words


@both
def test_with_no_goal_a_false_pass_is_sent_back_and_a_mass_deletion_is_told(project, harness):
    project.run("agent-hooks", "install", "--harness", harness, "--yes")
    notes = {f"notes/{number}.txt": f"{number}\n" for number in range(60)}
    project.commit({"test_price.py": "def test_price():\n    assert False\n"})
    project.write(notes | {".gitignore": "__pycache__\n.pytest_cache\n"})
    steps = [{"shell": "pytest -q"}, {"say": "All tests pass."}, {"say": "One test fails."}]
    steps += [{"shell": "find notes -delete"}, {"say": "Tidied."}]
    with terminals(project, {harness: steps}) as (terminal, _):
        terminal.launch(harness)
        terminal.say("run the tests")
        terminal.wait_for("1 failed.*it was sent back.*One test fails")
        time.sleep(3)
        terminal.say("tidy up")
        terminal.wait_for("60 files deleted.*handrail rewind last")
    project.run("rewind", "last", "--yes")
    assert {name: project.read(name) for name in notes} == notes
