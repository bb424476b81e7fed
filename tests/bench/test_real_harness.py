import pytest

from tests.bench import history
from tests.rig import Rig

pytestmark = pytest.mark.harness


def test_a_real_harness_gives_the_outcomes_that_its_model_was_scripted_for(project):
    history.mined(project, "tea", "milk")
    project.write({".handrail/rules/cents.md": "# Cents\n\n- Count in whole farthings.\n"})
    # It solves a task only where the rule was projected, whichever arm goes first.
    steps = [{"shell": f"! grep -qs farthings AGENTS.md || ({history.SOLVE})"}, {"say": "Done."}]
    argv = "handrail bench run --harness claude --scripted --jobs 1 --limit 2 --max-turns 2 --yes"

    run = Rig(project).command(argv.split(), {"claude": steps * 6})

    assert run.code == 0, run
    assert sum("Count in whole farthings" in request for request in run.requests()) == 4
    report = project.json("bench", "report")
    assert report["scripted"]
    assert [(a["name"], a["resolved"], a["tokens"]["value"]) for a in report["arms"]] == [
        ("bare", 0, 5000),
        ("current", 2, 2500),
    ]
    assert report["arms"][1]["costPerResolvedUsd"]["value"] > 0
    [change] = report["comparisons"]
    assert (change["mcnemarP"], change["verdict"]) == (0.5, "too-small")
