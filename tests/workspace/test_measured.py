"""`pack lint` on what the bench writes. The agent is a shell script, so no figure is a model's."""

import json
import os

import pytest

from handrail.bench import results
from handrail.rules import rule
from handrail.workspace.packs import measurement
from handrail.workspace.packs.content import Pack
from tests.bench import history, made
from tests.workspace.helpers import MONEY, folder, governed, pack_files

RULE = rule.parse(MONEY, "rules/money.md")
TODAY = {"money": results.rule_digest(RULE)}
_AGENT = f"""#!/bin/sh
cat > /dev/null
if grep -qs 'whole cents' AGENTS.md; then {history.SOLVE}; fi
echo '{{"type": "result", "session_id": "s", "result": "Done."}}'
"""


@pytest.mark.slow
def test_from_a_bench_run_to_a_measured_pack_and_back_after_an_edit(tmp_path, home, monkeypatch):
    folder(home, {"bin/claude": _AGENT})
    (home / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    house = folder(tmp_path / "house", {})
    folder(tmp_path, {}).run("pack", "new", "house", "--yes")
    house.write({"rules/house.md": MONEY})
    app = governed(tmp_path / "app")
    history.start(app)
    history.fix(app, "tea")
    app.run("bench", "mine", "--test", history.COMMAND, "--yes")
    app.run("pack", "add", house.root, "--yes")

    arms = ("--arm", "bare", "--arm", "current")
    app.run("bench", "run", "--harness", "claude", *arms, "--yes")
    report = app.json("bench", "report", "--save", house.root / "bench.json")

    found = house.json("pack", "lint", "--require-measured")["measurement"]
    assert found == {"deltaResolved": 1.0, "tasks": 1, "agent": "claude", "otherRules": []}
    assert report["comparisons"][0]["resolvedRate"]["value"] == 1.0
    house.write({"rules/house.md": MONEY + "- Round down.\n"})
    assert "wording of house" in house.run("pack", "lint", "--require-measured", code=1).out


def judged(text):
    files = {name: data.encode() for name, data in (pack_files() | {"bench.json": text}).items()}
    return measurement.of(Pack(files), [RULE])


def trials(bare, current, rules=TODAY, **setup):
    found = results.Results()
    made.add(found, "bare", bare, **setup)
    made.add(found, "current", current, rules=rules, **setup)
    return found.dumps()


def test_a_loss_is_stated_as_one_and_other_rules_are_named():
    found = judged(trials("1110E", "10001", TODAY | {"python": "a", "tone": "b"}, model="m"))

    assert found.summary.startswith(
        "ΔR -50.0 points against no rules, over 4 tasks with claude/m, together with tone."
    )
    assert found.problems(required=True) == []


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (trials("00", "11", scripted=True), "scripted model"),
        (trials("0E", "E1"), "no task was attempted in both"),
        (trials("00", "11", {}), "wording of money"),
        (json.dumps({"schemaVersion": 1, "measured": True, "dR": 0.3}), "simt's summary"),
        (json.dumps({"schemaVersion": 1, "measured": False, "dR": 0}), "no trials"),
    ],
    ids=["scripted", "unpaired", "other-rules", "claimed", "blank"],
)
def test_what_is_no_measurement_gives_no_figure(text, why):
    found = judged(text)

    assert (found.result, found.problems(required=False)) == (None, [])
    assert why in found.problems(required=True)[0].detail
