"""State that was damaged, and who may read it."""

import json
import os
import re

import pytest

from tests import forks
from tests.robustness import forked, story


@pytest.fixture
def used(shop):
    mask = os.umask(0o022)
    story.play(shop.root, [*story.WRITERS, *story.HOOKS, *story.READERS])
    os.umask(mask)
    return shop


def zeroed(data):
    """As a power cut leaves a file whose blocks were never written."""
    return bytes(len(data))


def mistyped(data):
    if not data.startswith(b"{"):
        return data[: len(data) // 2]
    kept = ("version", "stamp")
    values = json.loads(data).items()
    wrong = {k: v if k in kept else "x" if isinstance(v, int) else 7 for k, v in values}
    return json.dumps(wrong).encode()


@pytest.mark.slow
@pytest.mark.parametrize("damage", [zeroed, mistyped])
def test_with_every_state_file_damaged_nothing_crashes_and_doctor_leads_back(used, damage):
    for path in (used.root / ".git/handrail").rglob("*"):
        if path.is_file() and "objects" not in path.parts:
            path.write_bytes(damage(path.read_bytes()))

    assert story.is_guarded(used.root)
    for line, stdin in [*story.HOOKS, *story.READERS]:
        done = forked.run(used.root, line, stdin)
        assert done.code != forks.CRASHED, (line, done.err)
        assert not re.search(r"(Type|Key|Attribute|Value|Database)Error", done.err), line
    forked.run(used.root, "doctor --fix")
    assert "delete it" in story.troubles(used.root)["leases-unreadable"]
    (used.root / ".git/handrail/worktree/leases.json").unlink()

    assert story.troubles(used.root) == {}
    story.play(used.root, [*story.HOOKS, ("allow push", "")])
    assert "où" in forked.run(used.root, "recall cents").out


def test_state_and_ledger_are_their_owners_alone(used, home):
    tops = [used.root / ".git/handrail", home / ".agents/journal"]
    # Git gives its own modes to the objects that it keeps for us, inside a private folder.
    paths = [p for top in tops for p in (top, *top.rglob("*")) if "objects" not in p.parts[:-1]]
    assert len(paths) > 30
    assert [path for path in paths if path.stat().st_mode & 0o077] == []

    tops[0].chmod(0o755)  # as a copy made without its modes
    assert "storage-open" in story.troubles(used.root)
    story.play(used.root, [("doctor --fix", "")])
    assert tops[0].stat().st_mode & 0o777 == 0o700


def test_a_configuration_that_cannot_be_read_leaves_the_guards_on(shop):
    (shop.root / "handrail.toml").mkdir()

    assert story.is_guarded(shop.root)
    assert "config-unreadable" in story.troubles(shop.root)


def test_a_sync_tools_copy_of_an_undo_set_is_ignored(shop):
    story.play(shop.root, story.WRITERS[:1])
    shop.write({".git/handrail/worktree/undo/00000001 2.set.json": "{}"})

    story.play(shop.root, [("undo --yes", ""), story.WRITERS[0]])
