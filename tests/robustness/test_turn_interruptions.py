"""`rewind` and the copies of private work, killed or out of room at each of their steps."""

import itertools
import os
import shutil
from pathlib import Path

import pytest

from handrail.memory.journal import keeping
from handrail.turns import history, taking_back
from tests.robustness import forked, story
from tests.support import Project

REWIND, UNDO = "rewind last --yes", "undo --yes"
FAULTS = [forked.disk_full_at, pytest.param(forked.killed_at, marks=pytest.mark.thorough)]


def after_each(fault, project, line):
    """Yields the outcome for each step at which the command can fail, from the same start."""
    saved = shutil.copytree(project.root, project.root.with_name("saved"), symlinks=True)
    for step in itertools.count(1):
        done = forked.run(project.root, line, fault=fault(step))
        if done.code == 0:
            assert step > 2
            return
        yield done
        shutil.rmtree(project.root)
        shutil.copytree(saved, project.root, symlinks=True)


@pytest.fixture
def turned(project):
    """The files before and after a turn."""
    project.commit({"src/a.py": "one\n"})
    project.write({"draft.md": "only here\n"})
    before = project.files()
    project.prompt("Work")
    project.write({"src/a.py": "two\n", "new/b.py": "new\n"})
    (project.root / "draft.md").unlink()
    project.stop()
    project.hook("session-end")
    return before, project.files()


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_the_same_command_finishes_a_rewind_and_one_undo_takes_it_all_back(project, turned, fault):
    before, after = turned

    for done in after_each(fault, project, REWIND):
        if done.code != forked.KILLED and project.files() != after:
            assert "run the same command again" in done.err
        story.play(project.root, [(REWIND, "")])
        assert project.files() == before
        story.play(project.root, [(UNDO, "")])
        assert project.files() == after


@pytest.mark.slow
@pytest.mark.thorough
def test_an_undo_that_was_killed_is_finished_and_reaches_no_further(project, turned):
    story.play(project.root, [("ignore '*.pem' --yes", "")])
    wanted = project.files()
    story.play(project.root, [(REWIND, "")])

    for _ in after_each(forked.killed_at, project, UNDO):
        story.play(project.root, [(UNDO, "")])
        assert project.files() == wanted


def test_doctor_names_a_killed_rewind_which_can_be_taken_back(project, turned):
    for _ in after_each(forked.killed_at, project, REWIND):
        if any(name.endswith(".tmp") for name in project.files()):
            break

    assert "interrupted" in project.run("rewind").out
    remedy = story.troubles(project.root)["rewind-interrupted"]
    project.run(*remedy.split("`")[1].split()[1:])
    assert project.files() == turned[1]
    assert taking_back.interrupted(project.repo, history.stored(project.repo)) is None


def test_last_never_passes_over_a_damaged_turn(project, turned):
    project.prompt("More")
    project.write({"src/a.py": "three\n"})
    project.stop()
    Path(history.file_of(project.repo, history.stored(project.repo)[-1].id)).write_text("")

    assert "is damaged" in project.run("rewind", "last", "--yes", code=1).err
    assert "is damaged" in project.run("rewind").err
    assert project.read("new/b.py") == "new\n"


@pytest.fixture
def side(project, tmp_path):
    """A linked worktree with a private work item."""
    project.git("worktree", "add", "-q", tmp_path / "side")
    story.play(tmp_path / "side", [("work new Tax", "")])
    return Project(tmp_path / "side")


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_removed_worktrees_items_arrive_whole(project, side, fault):
    wanted = side.files()
    project.git("worktree", "remove", side.root)

    for _ in after_each(fault, project, "work list"):
        story.play(project.root, [("work list", "")])
        assert project.files() == wanted


@pytest.mark.parametrize("name", [b"..", bytes(16)])
def test_a_damaged_name_of_a_copy_is_replaced(project, side, name):
    Path(side.repo.worktree_state("journal-copy")).write_bytes(name)

    keeping.copy_out(side.repo)

    assert len(os.listdir(project.repo.clone_state("journals"))) == 2
