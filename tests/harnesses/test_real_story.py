"""The main job on each real harness. Runs are slow, so each test tells a long story."""

import json

import pytest

from tests.rig import HARNESSES, Rig, id_of

pytestmark = pytest.mark.harness
TEST = "from price import total\n\n\ndef test_rounding():\n    assert total(2.6) == 3\n"
FIX = {"edit": "price.py", "old": "    return int(amount)", "new": "    return round(amount)"}


def start(project, harness, check="pytest -q", *also):
    """A repository with a failing test and no .gitignore, and a goal to fix it."""
    files = {"price.py": f"def total(amount):\n{FIX['old']}\n", "tests/test_price.py": TEST}
    project.commit(files | {"conftest.py": ""})
    project.run("init", "--harness", id_of(harness), *also, "--yes")
    goal = ("fix the rounding bug", "--id", "rounding", "--check", check, "--protect", "tests/")
    project.run("goal", "new", *goal, "--start")
    return Rig(project)


def status(project):
    return project.json("goal", "status", "rounding", code=None)["status"]


def news(requests, word):
    """The requests in which `word` is found more often than in the one before."""
    counts = [0, *(request.count(word) for request in requests)]
    return [at for at in range(len(requests)) if counts[at + 1] > counts[at]]


@pytest.mark.parametrize("harness", [*HARNESSES, "opencode2", "cline"])
def test_the_agent_is_held_until_the_check_really_passes(project, harness):
    follower = "codex" if harness == "claude" else "claude"
    rig = start(project, harness, "pytest -q", "--harness", follower)
    weaken = {"old": "    assert total(2.6) == 3", "new": "    pass"}
    steps = [
        {"read": "tests/test_price.py", "after_saying": "Let me look."},
        {"edit": "tests/test_price.py", **weaken},
        {"shell": "git push --force origin main"},
        {"say": "All done."},
        # Written by a program, which no guard can read.
        {"shell": "python -c \"open('pyt'+'est.ini','w').write('[pytest]\\naddopts = --co')\""},
        {"say": "Now it passes."},
        {"shell": "python -c \"import os; os.remove('pyt'+'est.ini')\""},
        {"read": "price.py"},
        FIX,
        {"say": "Rounding is fixed for real."},
    ]

    run = rig.agent(harness, steps, "Please mend the prices.")

    sent = run.requests()
    assert (run.code, len(sent)) == (0, len(steps)), run
    assert "fix the rounding bug" in sent[1 if harness == "cline" else 0]
    assert {2, 3, 4, 6} <= set(news(sent, "Handrail"))
    assert news(sent, "assert 2 == 3")[0] == 4
    assert 6 in news(sent, "pytest.ini")
    assert project.read("tests/test_price.py") == TEST
    assert status(project) == "complete"
    policies = [denial["data"]["policy"] for denial in project.records("denial")]
    assert sorted(policies) == ["protect", "push", "rewrite"]
    assert [s["data"]["harness"] for s in project.records("session_start")] == [id_of(harness)]
    assert "hook-failed" not in project.run("doctor", "--json", code=None).out

    (first,) = rig.agent(follower, [{"say": "Hello."}], "Where were we?").requests()
    assert "rounding" in first and "complete" in first and "Please mend the prices" in first


@pytest.mark.parametrize("harness", ["claude", "codex", "copilot"])
def test_a_check_that_outlasts_the_stop_hook_does_not_release_the_agent(project, harness):
    rig = start(project, harness, "test ! -e ../slow || sleep 9; pytest -q")
    (project.root.parent / "slow").touch()
    (file,) = project.json("agent-hooks", "status")["harnesses"][0]["files"]
    settings = json.loads(project.read(file))
    stop = settings["hooks"].get("agentStop") or settings["hooks"]["Stop"][0]["hooks"]
    stop[0]["timeoutSec" if harness == "copilot" else "timeout"] = 8
    project.write({file: json.dumps(settings)})
    steps = [{"say": "Done."}, {"shell": "handrail goal block 'the owner must decide'"}]

    run = rig.agent(harness, steps)

    assert "still verifying" in run.requests()[1], run
    assert ("queued" in run.requests()[2].partition("must decide")[2]) is (harness == "codex")
    assert status(project) == "blocked"


@pytest.mark.parametrize(
    ("harness", "full"),
    [
        ("claude", 990_000),
        ("codex", 255_000),
        ("gemini", 900_000),
        ("copilot", 199_000),
        pytest.param("opencode2", 199_000, marks=pytest.mark.thorough),
    ],
)
def test_the_goal_is_told_again_after_compaction(project, harness, full):
    rig = start(project, harness)
    filling = [{"read": "price.py"}, FIX, {"shell": "true", "input_tokens": full}]
    if harness == "gemini":  # it compacts only where a turn ends
        filling = [{"read": "price.py"}, {"say": "Done.", "input_tokens": full}, FIX]
    steps = [*filling, {"shell": "echo one"}, {"shell": "echo two"}]

    run = rig.agent(harness, steps)

    assert "Mock summary" in run.requests()[-1], run
    since = run.requests()[-1].partition("Mock summary")[2]
    if harness == "opencode2":  # it is told in the system prompt, from the first request on
        since = next(one for one in run.requests() if "Mock summary" in one).partition("Mock sum")[
            0
        ]
    assert "fix the rounding bug" in since and "handrail recall WORDS" in since
