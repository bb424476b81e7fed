"""Two clones work on one plan, through a server that merges as plain git does."""

import pytest

from tests.support import CACHE, Project

PLAN = "docs/plans/0001-discounts.md"


@pytest.fixture
def team(project, tmp_path):
    project.run("plan", "new", "Discounts", *(f"--slice={title}" for title in "ABC"), "--yes")
    project.commit()
    project.git("clone", "-q", "--bare", ".", tmp_path / "server")
    for name in ("first", "second"):
        project.git("clone", "-q", tmp_path / "server", tmp_path / name)
    return Project(tmp_path / "first"), Project(tmp_path / "second")


def states(clone):
    return [
        row["state"] for plan in clone.json("plan", "status")["plans"] for row in plan["slices"]
    ]


def test_a_pushed_slice_is_taken_once_fetched(team):
    first, second = team
    work = Project(first.json("slice", "start", "S1", "--yes")["worktree"])
    work.git("push", "-q", "origin", "HEAD")
    assert "after `git fetch`" in second.run("plan", "next").out
    second.git("fetch", "-q")
    assert "taken by someone on origin/slice/S1" in second.run("plan", "status").out

    work.git("commit", "--allow-empty", "-m", "Begin", env={"GIT_AUTHOR_NAME": "First Author"})
    work.git("push", "-q", "origin", "HEAD")
    second.git("fetch", "-q")

    assert second.json("plan", "next")["next"]["id"] == "S2"
    assert "taken by First Author" in second.run("slice", "start", "S1", "--yes", code=2).err
    assert second.json("slice", "start", "S1", "--from", "origin/slice/S1")["branch"] == "slice/S1"
    second.run("plan", "done", "S1", "--yes")
    second.run("plan", "new", "Tax", "--slice=D", "--yes")
    assert states(second) == ["Complete", "Queued", "Queued", "Queued"]
    assert second.json("slice", "start", "S1")["branch"] == "slice/0002-S1"


@pytest.mark.parametrize("formats", [False, pytest.param(True, marks=pytest.mark.tools)])
def test_neighbouring_rows_merge_and_the_last_slice_tidies_the_table(team, formats):
    def commit(clone):
        if formats:
            clone.execute(CACHE / "tools/bin/prettier", "--write", PLAN)
        clone.git("commit", "-qam", "Update the plan")

    first, second = team
    first.run("slice", "start", "S1", "--yes")
    first.run("plan", "done", "S1", "--test", "a command | wider than its column", "--yes")
    second.run("plan", "done", "S2", "--yes")
    commit(first)
    commit(second)
    first.git("push", "-q")
    second.git("pull", "-q", "--no-rebase", "--no-edit")
    assert states(second) == ["Complete", "Complete", "Queued"]

    second.run("plan", "done", "S3", "--yes")

    rows = [line for line in second.read(PLAN).splitlines() if line.startswith("|")][2:]
    assert ["Complete" in row for row in rows] == [True] * 3
    assert "a command \\| wider than its column" in rows[0]


def test_a_slice_is_known_by_its_commit_after_a_rebase(project):
    project.run("plan", "new", "Discounts", "--slice=A", "--slice=B", "--in-order", "--yes")
    project.commit()
    work = Project(project.json("slice", "start", "S1", "--yes")["worktree"])
    work.write({"a.txt": "a\n"})
    work.git("add", "-A")
    work.run("slice", "finish", "S1", "--yes")
    project.commit()
    work.git("rebase", "-q", "main")

    assert [row["id"] for row in work.json("pr-body")["slices"]] == ["S1"]
    assert "does not contain" in project.run("slice", "start", "S2").out
    project.git("merge", "-q", "slice/S1")
    assert "does not contain" not in project.run("slice", "start", "S2").out
