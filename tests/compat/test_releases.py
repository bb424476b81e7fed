"""What a release offered still works, and what it stored still opens."""

import pytest

from handrail.setup.parts import agent_hooks
from tests.compat import freeze

RELEASES = sorted(freeze.RELEASED.iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@pytest.mark.slow
@each_release
def test_its_records_are_read_back_through_the_interface_that_it_had(release, tmp_path):
    replies = freeze.answers(freeze.restore(release, tmp_path), release)

    assert [
        (line, word)
        for line, words in freeze.reads(release).items()
        for word in words
        if word not in replies[line]
    ] == []
    promised = (release / "interface.txt").read_text("utf-8").splitlines()
    assert sorted(set(promised) - set(freeze.interface(replies))) == []


@each_release
def test_its_open_goal_and_its_outbox_carry_on(release, tmp_path):
    shop = freeze.restore(release, tmp_path)

    assert "Progress: Queued" in shop.start(session="next").context
    assert shop.before_write("tests/t.sh").deny and shop.before_write("billing/a.py").deny
    assert not shop.before_shell("git push").ask
    assert shop.json("goal", "approve", "C2")["status"] == "complete"


@each_release
def test_its_hook_entries_stay_sound_and_codex_keeps_its_approval(release, tmp_path):
    shop = freeze.restore(release, tmp_path)
    approved = shop.read(".codex/hooks.json")
    for harness in ("claude", "codex", "gemini", "copilot"):
        assert agent_hooks.status_of(shop.repo, harness).code in ("hooks-ready", "hooks-untrusted")

    shop.run("agent-hooks", "install", "--harness", "all", "--yes")

    assert shop.read(".codex/hooks.json") == approved  # any change would void its trust
    assert shop.read(".claude/settings.json").count('"handrail-hook stop ') == 1


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name)  # the first had none
def test_its_turns_can_be_taken_back(release, tmp_path):
    shop = freeze.restore(release, tmp_path)
    (turn,) = (turn for turn in shop.json("rewind")["turns"] if turn["session"] == "s0")

    shop.run("rewind", turn["id"], "draft.md", "--yes")

    assert shop.read("draft.md") == freeze.DRAFT


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name)
def test_its_user_level_hooks_can_be_taken_out(release, tmp_path, home):
    shop = freeze.restore(release, tmp_path)
    assert "handrail-hook" in (home / ".claude/settings.json").read_text()

    shop.run("uninstall", "--global", "--yes")

    assert not (home / ".claude/settings.json").exists()
