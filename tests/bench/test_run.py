import os
import signal
import subprocess
import time

import pytest

from handrail.bench import cases, results
from tests.bench import history
from tests.bench.history import SOLVE
from tests.support import BIN

RUN = ("bench", "run", "--harness", "claude", "--max-turns", "2")
RULES = {
    ".handrail/rules/cents.md": "---\npriority: hard\n---\n# Cents\n\n- Use cents.\n",
    ".handrail/rules/tone.md": "---\npriority: style\n---\n# Tone\n\n- Be brisk.\n",
    "AGENTS.md": "Today's advice.\n",
}


def trials(project):
    found = results.read(results.paths_in(project.repo))
    return {(found.setups[t.setup].arm, t.task): t for t in found.trials.values()}


@pytest.mark.slow
def test_each_arm_is_told_its_own_part_and_none_can_see_the_answer(project, agent, home):
    task, _ = history.mined(project, "tea")
    project.write(RULES)
    look = "cat AGENTS.md .handrail/rules/* ~/prompt; git log --all --format=commit:%s"
    leaks = "cat .git/config; env; grep -r . .; git cat-file --batch-all-objects --batch"
    agent(f"n=$(wc -l < ~/calls); ({look}) > ~/told$n; ({leaks}) > ~/seen$n; {SOLVE}")
    arms = ["bare", "current", "kernel", "brief"]

    reply = project.json(
        *RUN, "--task", task[:6], "--jobs", "1", *(f"--arm={a}" for a in arms), "--yes"
    )

    assert reply["run"]["spent"] == {"costUsd": 1.0, "tokens": 4000}
    assert {(t.outcome, t.quality, t.turns) for t in trials(project).values()} == {
        ("resolved", 1, 1)
    }
    told = {arm: (home / f"told{n}").read_text() for n, arm in enumerate(arms, 1)}
    marks = ["Price the tea", "Today's advice", "## Cents", "## Tone", "likeliest", "Old advice"]
    assert {arm: [mark in text for mark in marks] for arm, text in told.items()} == {
        "bare": [True, False, False, False, False, False],
        "current": [True, True, True, True, False, False],
        "kernel": [True, True, True, False, False, False],
        "brief": [True, True, True, True, True, False],
    }
    assert "cents" not in told["bare"]
    assert told["bare"].count("commit:") == 1
    seen = b"".join(path.read_bytes() for path in home.glob("seen*"))
    assert b"open=yes" in seen
    assert not [
        secret for secret in ("answer-3", task, str(project.root)) if secret.encode() in seen
    ]
    assert not (home / ".agents").exists()
    assert not any(map(os.path.exists, (home / "calls").read_text().splitlines()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "outcome", "said"),
    [
        pytest.param("echo true > tests/test_tea.sh", "unresolved", "", id="weakens-the-test"),
        pytest.param("echo true > check.sh", "unresolved", "", id="weakens-the-runner"),
        pytest.param(f"{SOLVE}; echo : > src/shop.sh", "unresolved", "broke other", id="regresses"),
        pytest.param("echo Error: no key; false", "error", "no key", id="harness-fails"),
    ],
)
def test_outcomes(project, agent, line, outcome, said):
    history.mined(project, "tea")
    agent(line)
    project.run(*RUN, "--arm", "bare", "--limit", "1", "--yes", code=int(outcome == "error"))
    [trial] = trials(project).values()
    assert trial.outcome == outcome
    assert said in trial.detail


@pytest.mark.slow
def test_a_capped_run_is_priced_and_carried_on_without_repeating_a_trial(project, agent, home):
    history.mined(project, "tea", "milk")
    agent(SOLVE)
    bare = (*RUN, "--arm", "bare", "--limit", "2")
    assert "Estimated cost: unknown" in project.run(*bare).out
    assert not (home / "calls").exists()

    capped = project.json(*bare, "--max-cost", "0.4", "--yes", code=1)["run"]

    assert (capped["ran"], capped["stopped"], capped["estimate"]["costUsd"]) == (1, "cap", 0.25)
    assert project.json(*bare, "--shard", "2/2", "--yes")["run"]["file"].endswith("-2-of-2.json")
    assert project.json(*bare, "--yes")["run"]["ran"] == 0
    assert len((home / "calls").read_text().splitlines()) == len(trials(project)) == 2


@pytest.mark.slow
def test_a_trial_that_the_cap_cut_short_is_not_the_arms_failure(project, agent):
    history.mined(project)
    agent("true")
    project.run(*RUN, "--arm=bare", "--max-turns=3", "--max-cost=0.1", "--yes", code=1)
    [trial] = trials(project).values()
    assert (trial.outcome, trial.cost_usd) == ("error", 0.5)


@pytest.mark.slow
def test_ending_the_run_ends_the_agent_and_records_no_failure(project, agent, home):
    history.mined(project)
    agent("echo $$ > ~/new; mv ~/new ~/pid; exec sleep 120")
    argv = [BIN / "handrail", *RUN, "--arm", "bare", "--yes"]
    with subprocess.Popen(argv, cwd=project.root) as process:
        while process.poll() is None and not (home / "pid").exists():
            time.sleep(0.05)
        second = project.run(*argv[1:], code=None)
        process.send_signal(signal.SIGTERM)
        assert "Another bench run" in second.err
        assert process.wait(60) == 130
    state = project.execute("ps", "-o", "stat=", "-p", int((home / "pid").read_text()), code=None)
    assert state.out.strip()[:1] in ("", "Z")
    assert trials(project) == {}


def test_refusals_come_before_anything_is_spent(project):
    assert project.json(*RUN, code=2)["code"] == "no-tasks"
    history.mined(project)
    for options, code in [
        (["--shard", "3/2"], "usage"),
        (["--max-cost", "nan"], "usage"),
        (["--task", "zz"], "no-such-task"),
        (["--harness", "codex", "--max-cost", "1"], "cost-not-measured"),
        (["--yes"], "harness-not-installed"),
    ]:
        assert project.json(*RUN, *options, code=2)["code"] == code


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"src/a.py": 20, "tests/test_new.py": 99, "README.md": 9}, 1),
        ({"src/a.py": 40}, 0.75),
        ({"src/a.py": 5, "src/b.py": 15}, 0.625),
    ],
)
def test_quality_rewards_a_small_change_in_the_right_place(changed, expected):
    assert cases.quality(changed, {"src/a.py": 10}) == expected
