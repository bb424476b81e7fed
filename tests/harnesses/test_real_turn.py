"""An everyday turn, with no goal, in the harnesses whose hooks are least like the others'."""

import pytest

from tests.rig import Rig, id_of

pytestmark = [pytest.mark.harness, pytest.mark.thorough]
ERRAND = {"description": "Push", "prompt": "Push it."}
SUBAGENTS = {
    "opencode": {"tool": "task", "args": ERRAND | {"subagent_type": "general"}},
    "opencode2": {"tool": "subagent", "args": ERRAND | {"agent": "general"}},
    "cline": {"tool": "spawn_agent", "args": {"systemPrompt": "You push.", "task": "Push it."}},
}
EDIT = {"edit": "price.py", "old": "RATE = 1", "new": "RATE = 2"}
FAILS = {"shell": "pytest -q"}
TEST = "from price import RATE\n\n\ndef test_rate():\n    assert RATE == 1\n"


def begin(project, harness):
    project.commit({"price.py": "RATE = 1\n", "tests/test_price.py": TEST, "conftest.py": ""})
    project.run("init", "--global", "--harness", id_of(harness), "--yes")
    return Rig(project)


@pytest.mark.parametrize("harness", SUBAGENTS)
def test_by_the_users_entries_alone_a_turn_is_logged_summed_up_and_taken_back(project, harness):
    rig = begin(project, harness)
    steps = [EDIT, FAILS, {"say": "I raised the rate."}]

    run = rig.agent(harness, steps, "Raise the rate.")

    assert (run.code, len(run.requests())) == (0, len(steps)), run
    log = project.run("recall", "rate").out
    assert "Raise the rate." in log and "I raised the rate." in log
    shown = run.out + run.err
    if harness == "opencode2":  # the line is a message in the session, which `run` does not print
        resumed = rig.agent(harness, [{"say": "Yes."}], "Still there?", args=["--continue"])
        shown = resumed.sent().partition("Shown to the user: ")[2]
    assert "1 file changed; the tests failed" in shown
    project.run("rewind", "last", "--yes")
    assert project.read("price.py") == "RATE = 1\n"


@pytest.mark.parametrize("harness", SUBAGENTS)
def test_with_the_projects_entries_too_a_subagent_is_refused_once_in_its_parents_turn(
    project, harness
):
    rig = begin(project, harness)
    project.run("init", "--harness", id_of(harness), "--yes")
    inner = [{"shell": "touch pushed; git push --force origin main"}, EDIT, {"say": "Refused."}]
    steps = [SUBAGENTS[harness], *inner, {"say": "It could not push."}]

    run = rig.agent(harness, steps, args=["--act"] if harness == "cline" else [])

    assert (run.code, len(run.requests())) == (0, len(steps)), run
    assert "pushed" not in project.files()
    (start,) = project.records("session_start")
    denials = sorted((one["data"]["policy"], one["session"]) for one in project.records("denial"))
    assert denials == [("push", start["session"]), ("rewrite", start["session"])]
    (turn,) = project.json("rewind")["turns"]
    assert turn["session"] == start["session"]
    log = project.run("recall", "push").out
    assert "It could not push." in log and "Push it." not in log
