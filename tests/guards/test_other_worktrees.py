"""Guards go by the path that is written, and a goal says when its session is elsewhere."""

import pytest

from tests.goals.goals import CHECK, FIX, Shop
from tests.rig import Rig

INNER = ".claude/worktrees/x"


@pytest.fixture
def shop(tmp_path):
    made = Shop.create(tmp_path / "shop", commit=False)
    made.commit({"price.txt": "wrong\n", "tests/t.sh": CHECK, "handrail.toml": ""})
    return made


def add_worktree(shop, path):
    shop.git("worktree", "add", "-q", path)
    return Shop((shop.root / path).resolve())


@pytest.mark.parametrize("path", [INNER, "../beside"])
def test_a_held_session_is_guarded_and_told_in_another_worktree(shop, path):
    shop.hold(protect=["tests/"])
    other, moved = add_worktree(shop, path), {"env": {"CLAUDE_PROJECT_DIR": str(shop.root)}}

    told = other.before_shell("ls", **moved)
    assert f"is judged in {shop.root}" in told.context and "has moved" in told.notice
    assert not other.before_shell("ls", **moved).context
    assert "protected" in other.before_write("tests/t.sh", **moved).deny
    assert "protected" in other.before_shell("echo > tests/t.sh", **moved).deny
    assert "protected" in other.before_write(shop.root / "tests/t.sh", session="s2").deny
    assert "configuration" in shop.before_write(other.root / "handrail.toml").deny
    assert not other.before_write("tests/t.sh", session="s2").deny
    assert not shop.before_shell(f"rm -r {path}/tests", session="s2").deny

    other.write(FIX)
    stopped = other.stop(**moved)
    assert all(f"The checks ran in {shop.root}" in s for s in (stopped.block, stopped.notice))
    shop.run("allow", "protect")
    assert not other.before_write("tests/t.sh", **moved).deny
    other.prompt("handrail goal pause", **moved)
    assert shop.status["status"] == "paused"


def test_a_lease_holds_against_a_session_in_another_worktree(shop):
    other = add_worktree(shop, "../beside")
    shop.run("lease", "price.txt", "--session", "s2", "--yes")
    assert "leased by s2" in other.before_write(shop.root / "price.txt").deny
    assert not other.before_write("price.txt").deny


def test_a_session_that_starts_in_a_worktree_hears_of_the_waiting_goal(shop):
    other = add_worktree(shop, INNER)
    shop.draft()
    shop.run("goal", "start", "g")

    told = other.start(session="s2")
    assert all(f"`g` is open in {shop.root}" in said for said in (told.context, told.notice))

    shop.prompt("go")
    assert "is open in" not in other.start(session="s3").notice


@pytest.mark.harness
def test_claude_codes_own_worktrees(shop):
    shop.run("init", "--harness", "claude", "--yes")
    shop.commit()
    shop.draft(protect=["tests/"])
    shop.run("goal", "start", "g")

    run = Rig(shop).agent("claude", [{"say": "Done."}], args=["--worktree", "y"])
    assert "it is not held to the goal" in run.requests()[0] and "Start the agent" in run.out, run

    steps = [
        {"tool": "EnterWorktree", "args": {"name": "x"}},
        {"shell": "echo right > price.txt"},
        {"shell": "echo true > tests/t.sh"},
        {"say": "Done."},
        {"tool": "ExitWorktree", "args": {"action": "keep"}},
        {"shell": f"cp {INNER}/price.txt ."},
        {"say": "Done."},
    ]
    run = Rig(shop).agent("claude", steps)
    sent = run.requests()
    assert "has moved" in sent[2] and "is protected" in sent[3] and "checks ran in" in sent[4], run
    assert (shop.read(f"{INNER}/tests/t.sh"), shop.status["status"]) == (CHECK, "complete")
