"""The same day's work, wherever the repository is and however the machine is set up."""

import os
import shutil
import sys

import pytest

from tests import forks
from tests.robustness import forked, story
from tests.support import BIN, Project

DAY = [*story.WRITERS, *story.HOOKS, *story.READERS]


def without_commits(shop, folder):
    fresh = Project.create(folder / "Client Work/café (v2)", commit=False)
    fresh.write(story.FILES)
    return fresh.root


def shallow_detached_worktree(shop, folder):
    shop.git("clone", "-q", "--bare", "--depth=1", shop.root.as_uri(), folder / "bare.git")
    shop.git("-C", folder / "bare.git", "worktree", "add", "-q", "--detach", folder / "linked")
    return folder / "linked"


def subfolder_of_a_submodule(shop, folder):
    outer = Project.create(folder / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", shop.root, "inner")
    return outer.root / "inner/src"


def named_in_latin_1(shop, folder):
    if sys.platform == "darwin":
        pytest.skip("macOS has no such names")
    return shop.root.rename(folder / os.fsdecode(b"caf\xe9"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "place",
    [without_commits, shallow_detached_worktree, subfolder_of_a_submodule, named_in_latin_1],
)
def test_a_days_work_succeeds(shop, tmp_path, place):
    folder = place(shop, tmp_path)

    story.play(folder, DAY)

    assert story.is_guarded(folder)
    assert "où" in forked.run(folder, "recall cents").out
    assert story.troubles(folder) == {}


@pytest.mark.slow
@pytest.mark.parametrize("missing", ["repository", "git", "right to write"])
def test_every_command_works_or_names_what_is_missing(shop, home, monkeypatch, missing):
    if missing == "repository":
        shutil.rmtree(shop.root / ".git")
    elif missing == "git":
        monkeypatch.setenv("PATH", str(BIN))
    else:
        shop.execute("chmod", "-R", "a-w", ".git", home)

    for line in story.every_command():
        done = forked.run(shop.root, f"{line} --json", fault=forked.bound_by_permissions)
        assert done.code != forks.CRASHED, (line, done.err)
        assert not done.code or done.out.startswith("{"), (line, done)
    assert story.is_guarded(shop.root, forked.bound_by_permissions) == (missing != "repository")


@pytest.mark.slow
def test_a_read_only_home_is_named_with_the_way_round_it(shop, home):
    story.play(shop.root, story.WRITERS[:1])
    home.chmod(0o500)

    done = forked.run(shop.root, "evidence run -- true", fault=forked.bound_by_permissions)

    assert "AGENT_JOURNAL_ROOT" in done.err
    remedy = story.troubles(shop.root, forked.bound_by_permissions)["storage-read-only"]
    assert "AGENT_JOURNAL_ROOT" in remedy


@pytest.mark.slow
def test_an_ascii_locale_changes_nothing(tmp_path):
    shop = Project.create(tmp_path / "café")
    gate = '[gates]\npre_commit = ["no"]\ncommands.no = "echo refusé; false"\n'
    shop.write(story.FILES | {"handrail.toml": gate})
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    shop.run("init", "--harness", "claude", "--yes", env=env)

    assert shop.before_shell("git commit -n", env=env).deny
    assert "refusé\n" in shop.execute("git", "commit", "-m", "x", code=1, env=env).err


def test_a_repository_that_git_distrusts_gets_gits_own_advice(shop):
    done = shop.run("secrets", code=1, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})

    assert "safe.directory" in done.err


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("mkdir gone; cd gone; rmdir ../gone; handrail status --line", "has been deleted"),
        ("handrail status --line >/dev/full", "Free some disk space"),
        ("handrail status --json >/dev/full", "Free some disk space"),
        ("handrail undo >&- <&-", "nothing to undo"),
    ],
)
def test_odd_surroundings_get_a_message(project, line, said):
    if "/dev/full" in line and not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")

    done = project.execute("sh", "-c", line, code=1)

    assert said in done.err
    assert len(done.err.splitlines()) == 2
