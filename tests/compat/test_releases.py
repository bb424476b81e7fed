"""What a release offered still works, and what it stored still opens."""

import json

import pytest

from tests.compat import freeze

each_release = pytest.mark.parametrize(
    "release", sorted(freeze.RELEASED.iterdir()), ids=lambda path: path.name
)


@each_release
def test_its_records_are_read_back_through_the_interface_that_it_had(release, tmp_path):
    replies = freeze.answers(freeze.restore(release, tmp_path))

    assert [
        (line, word)
        for line, words in freeze.READS.items()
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
def test_its_hook_entries_are_the_ones_written_today(release, tmp_path):
    shop = freeze.restore(release, tmp_path)

    before = json.loads(shop.read(".gemini/settings.json"))

    changes = shop.json("agent-hooks", "install", "--harness", "all", "--yes")["files"]

    # OpenCode's plugin is a program, which `upgrade` replaces. Any other change voids a harness's trust.
    assert [one["path"] for one in changes if not one["path"].endswith(".js")] == [
        ".gemini/settings.json"
    ]
    after = json.loads(shop.read(".gemini/settings.json"))
    for (group,) in after["hooks"].values():  # Gemini announces a renamed entry, and still runs it
        del group["hooks"][0]["name"]
    assert after == before
