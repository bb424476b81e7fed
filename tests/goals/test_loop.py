import pytest

FIX = {"price.txt": "right\n"}


@pytest.fixture
def held(project):
    test = "grep right price.txt || { echo wrong price; exit 1; }\n"
    project.commit({"price.txt": "wrong\n", "tests/t.sh": test, "handrail.toml": ""})
    project.run(
        "goal", "new", "fix it", "--check", "sh tests/t.sh", "--protect", "tests/", "--start"
    )
    assert "fix-it" in project.prompt("go").context
    return project


def test_the_holder_alone_is_sent_back_until_the_check_passes(held):
    assert "wrong price" in held.stop().block
    held.prompt("a question", session="other")
    assert not held.stop(session="other").block
    held.write(FIX)
    assert not held.stop().block
    assert held.json("goal", "status")["status"] == "complete"
    assert '"redAtStart": true' in held.read(".handrail/goals/fix-it/receipt.json")


def test_three_stops_without_progress_block_the_goal(held):
    assert [bool(held.stop().block) for _ in range(4)] == [True, True, False, False]
    assert held.json("goal", "status")["status"] == "blocked"
    assert held.json("goal", "resume")["status"] == "running"


def test_a_weakened_test_is_named_even_after_a_pass(held):
    held.write(FIX)
    held.run("goal", "verify", "--session", "s1")
    held.commit({"tests/t.sh": "true\n"})
    assert "tests/t.sh is protected and was changed" in held.stop().block


def test_an_edited_run_never_reads_as_complete(held):
    path = ".git/handrail/worktree/goals/fix-it.run.json"
    held.write({path: held.read(path).replace('"running"', '"complete"')})
    assert "damaged" in held.run("goal", "status", code=1).err


def test_a_slow_check_does_not_release_the_agent(project):
    project.commit({"handrail.toml": "[goals]\nstop_wait = 0.1\n"})
    project.run("goal", "new", "slow", "--check", "test -f done && sleep 2", "--start")
    project.prompt("go")
    project.write({"done": ""})
    assert "still verifying" in project.stop().block
    assert project.json("goal", "status", "--wait")["verdict"]["passed"]
    assert not project.stop().block
    assert project.json("goal", "status")["status"] == "complete"


def test_the_agent_can_block(held):
    assert held.json("goal", "block", "no key")["status"] == "blocked"
    assert not held.stop().block
