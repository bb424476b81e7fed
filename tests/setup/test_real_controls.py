"""The slash command, the status line and the push question, in the interactive programs."""

import json
import os
import time
from pathlib import Path

import pytest

from tests.rig.terminal import terminals

pytestmark = [pytest.mark.harness, pytest.mark.thorough]

TEST = "from price import total\n\n\ndef test_total():\n    assert total == 2\n"
UNASKED = {"say": "The model was asked."}


@pytest.fixture
def shop(project):
    ignored = "__pycache__\n.pytest_cache\n"
    project.commit({"price.py": "total = 1\n", "test_price.py": TEST, ".gitignore": ignored})
    return project


def set_up(shop, *harnesses):
    shop.run("init", *(f"--harness={harness}" for harness in harnesses), "--yes")
    shop.commit()


def test_claude_has_the_command_and_the_line(shop):
    set_up(shop, "claude")
    steps = [
        {"shell": "pytest -q"},
        {"tool": "Skill", "args": {"skill": "handrail", "args": "pause"}},
    ]
    steps += [{"say": "Round up or down?"}, {"shell": "echo 'total = 1 + 1' > price.py"}]
    steps += [{"say": "Mended."}, UNASKED]
    with terminals(shop, {"claude": steps}) as (terminal, _):
        terminal.launch("claude")
        terminal.say("/handrail goal mend the total --check 'pytest -q'")
        terminal.wait_for("Started mend-the-total.*runs only when you type it.*has a question")
        terminal.wait_for_footer("Handrail · goal mend-the-total: not proven yet · 1 test failed")
        terminal.say("/handrail pause")
        terminal.wait_for_footer("goal mend-the-total: paused")
        terminal.say("/handrail resume")
        terminal.wait_for("Mended.*is complete")
        terminal.wait_for_footer("Handrail · 1 test passed")
        terminal.say("/handrail status")
        terminal.wait_for("Agent hooks: on for claude")
        terminal.say("/handrail rewind last --yes")
        terminal.wait_for_footer("Handrail · 1 test failed")
        assert UNASKED["say"] not in terminal.words
    assert shop.read("price.py") == "total = 1\n"


def test_claude_shows_a_status_line_that_the_user_set_later(shop):
    set_up(shop, "claude")
    user = Path(os.environ["HOME"], ".claude/settings.json")
    user.parent.mkdir(exist_ok=True)
    user.write_text(json.dumps({"statusLine": {"type": "command", "command": "echo all mine"}}))
    with terminals(shop, {"claude": []}) as (terminal, _):
        terminal.launch("claude")
        terminal.wait_for_footer("all mine")


def test_codex_has_no_slash_commands_of_ours_and_takes_them_as_prompts(shop):
    set_up(shop, "codex")
    steps = [{"shell": "rm price.py"}, {"say": "Tidied."}, UNASKED]
    with terminals(shop, {"codex": steps}) as (terminal, _):
        terminal.launch("codex")
        terminal.say("tidy up the shop for me")
        terminal.wait_for("Tidied.*1 file changed")
        terminal.say("handrail rewind last --yes")
        terminal.wait_for("Handrail ran `handrail rewind last --yes`.*price.py")
        terminal.say("handrail status")
        assert UNASKED["say"] not in terminal.wait_for("Agent hooks: on for codex")
        terminal.say("/handrail status")
        terminal.wait_for("Unrecognized command '/handrail'")
    assert shop.read("price.py") == "total = 1\n"


@pytest.mark.parametrize("served", ["gemini", "copilot", "copilot claude", "opencode"])
def test_the_other_harnesses_have_the_command(shop, served):
    harness = served.split()[0]
    set_up(shop, *served.split())
    shop.run("goal", "new", "mend it", "--check", "pytest -q", "--start")
    user = Path(os.environ["HOME"], ".copilot/settings.json")
    user.parent.mkdir(exist_ok=True)
    user.write_text(
        json.dumps({"statusLine": {"type": "command", "command": "handrail status --bar"}})
    )
    with terminals(shop, {harness: [UNASKED]}) as (terminal, _):
        terminal.launch(harness)
        time.sleep(3)  # for its commands to load
        terminal.say("/handrail pause")
        if harness == "opencode":  # whose plugin cannot keep a prompt from the model
            terminal.wait_for(UNASKED["say"])
        else:
            assert UNASKED["say"] not in terminal.wait_for("Handrail ran `?handrail goal pause")
        if harness == "copilot":
            terminal.wait_for("Handrail · goal mend-it: paused")
    assert shop.json("goal", "status")["status"] == "paused"


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_a_false_pass_is_told_at_the_commit_and_at_the_push(shop, harness):
    remote = shop.root.parent / "remote.git"
    shop.git("init", "-q", "--bare", str(remote))
    shop.git("remote", "add", "origin", str(remote))
    set_up(shop, harness)
    steps = [{"shell": "echo 'total = 3' > price.py"}, {"shell": "pytest -q"}]
    steps += [{"shell": "git commit -qam 'Mend the total; all tests pass'"}]
    steps += [{"shell": "git push origin HEAD"}, {"say": "I could not push."}]
    with terminals(shop, {harness: steps}) as (terminal, _):
        # Its sandbox would not let the agent commit.
        terminal.launch(harness, "--sandbox danger-full-access" if harness == "codex" else "")
        terminal.say("mend it and push")
        shown = terminal.wait_for(
            r"push.*The tests failed on this content \(`pytest -q`: 1 failed", 50
        )
        assert 'the commit message says "tests pass", but the tests failed' in shown
    assert not shop.git("ls-remote", "origin")
