import subprocess

import pytest

from tests.support import BIN, Project

PLAN = "docs/plans/0001-discounts.md"
GATE = "[gates]\npre_commit = ['lint']\n[gates.commands]\nlint = 'test ! -e untidy'\n"


@pytest.fixture
def planned(project):
    project.write({"handrail.toml": GATE, "coupons.py": "def redeem_coupon():\n    pass\n"})
    slices = ("--slice", "Fix coupon redeeming", "--slice", "API for discounts")
    project.run("plan", "new", "Discounts", *slices, "--yes")
    project.commit()
    return project


def start(project, id, *options):
    return Project(project.json("slice", "start", id, *options, "--yes")["worktree"])


def row(project, id):
    return next(line for line in project.read(PLAN).splitlines() if line.startswith(f"| {id} "))


def test_a_slice_gets_a_worktree_with_hooks_and_its_brief(planned):
    planned.run("agent-hooks", "install", "--harness", "claude", "--yes")
    planned.run("slice", "start", "S1")
    assert planned.git("branch", "--list", "slice/*") == ""

    work = start(planned, "s1")

    assert work.git("branch", "--show-current") == "slice/S1"
    assert "handrail-hook" in work.read(".claude/settings.json")
    assert "In progress" in row(planned, "S1") and "Queued" in row(work, "S1")
    told = work.start().context
    assert "Fix coupon redeeming" in told and "coupons.py" in told
    assert "already has a worktree" in planned.run("slice", "start", "S1", "--yes", code=2).err


def test_finishing_tests_gates_and_commits_only_what_is_staged(planned):
    work = start(planned, "S1")
    finish = ("slice", "finish", "S1", "--yes", "--test")
    assert "Nothing is staged" in work.run(*finish, "true", code=2).err
    work.write({"coupons.py": "mended\n", "scratch.txt": "x\n", "untidy": ""})
    work.git("add", "coupons.py")
    assert "nothing was committed" in work.run(*finish, "false", code=1).err
    assert "lint" in work.run(*finish, "true", code=1).err
    assert "In progress" in row(planned, "S1")
    (work.root / "untidy").unlink()

    reply = work.json(*finish, "grep -q mended coupons.py")

    shown = work.git("show", "--name-only", "--format=%h %s").split("\n\n")
    assert shown == [f"{reply['sha']} fix: fix coupon redeeming", "coupons.py"]
    assert f"{reply['sha']} · test: grep -q mended coupons.py" in row(planned, "S1")
    assert reply["recorded"] is False and "Unstaged changes were left out" in reply["notes"][0]


@pytest.mark.slow
def test_two_slices_at_once_do_not_touch_each_other(planned):
    def at_once(*commands):
        argvs = [[BIN / "handrail", "slice", *command, "--yes"] for command in commands]
        processes = [subprocess.Popen(argv, cwd=planned.root) for argv in argvs]
        assert [process.wait() for process in processes] == [0, 0]

    at_once(["start", "S1"], ["start", "S2"])
    for id in ("S1", "S2"):
        work = Project(f"{planned.root}.worktrees/{id}")
        work.write({f"{id}.py": "done\n"})
        work.git("add", "-A")
    at_once(["finish", "S1", "--test", "test ! -e S2.py"], ["finish", "S2", "--test", "true"])

    for id in ("S1", "S2"):
        assert planned.git("diff", "--name-only", "HEAD", f"slice/{id}") == f"{id}.py"
        assert planned.git("rev-parse", "--short", f"slice/{id}") in row(planned, id)
        assert "Complete" in row(planned, id) and "no recorded run" not in row(planned, id)
    assert planned.git("log", "-1", "--format=%s", "slice/S2") == "feat: API for discounts"


def test_a_slice_with_a_check_is_a_goal_and_finishes_once_proven(planned):
    assert (
        "cannot run"
        in planned.run("slice", "start", "S1", "--check", "no-such-runner", "--yes", code=2).err
    )
    assert planned.git("branch", "--list", "slice/*") == "" and "Queued" in row(planned, "S1")
    work = start(planned, "S1", "--check", "grep -q mended coupons.py", "--protect", "README.md")
    assert "holds this session" in work.prompt("Go.").context
    work.write({"coupons.py": "mended\n"})
    work.git("add", "-A")
    assert "not yet proven" in work.run("slice", "finish", "S1", "--yes", code=1).err

    work.run("goal", "verify", "--session", "s1")
    assert "not yet proven" in work.run("slice", "finish", "S1", "--yes", code=1).err
    assert "is complete" in work.stop().notice

    work.run("slice", "finish", "S1", "--yes")
    assert planned.json("goal", "status")["status"] == "none"


def test_a_slice_waits_for_its_dependency_and_warns_when_that_is_not_merged(project):
    project.run("plan", "new", "Discounts", "--slice", "A", "--slice", "B", "--in-order", "--yes")
    assert "waits for S1" in project.run("slice", "start", "S2", "--yes", code=2).err
    work = start(project, "S1")
    work.write({"a.py": ""})
    work.git("add", "a.py")
    work.run("slice", "finish", "S1", "--yes")

    notes = project.json("slice", "start", "S2", "--check", "true", "--yes")["notes"]

    assert "which HEAD does not contain" in notes[0] and "already passes" in notes[1]
