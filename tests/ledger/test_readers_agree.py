"""One record, read by every command that shows it."""

import json
from pathlib import Path

from tests.report.ledgers import add, observation

COMMAND = "grep -q float price.py"
MET = "met its criterion with exit status 1"
CONTRACT = {
    "schema": "goal/v1",
    "id": "cents",
    "title": "No floats",
    "outcome": "No float is left.",
    "intent": {"verbatim": "no floats"},
    "non_goals": ["rounding"],
    "verification": {"mode": "host"},
    "criteria": [
        {
            "id": "C1",
            "statement": "The price is no float",
            "check": {"kind": "command", "run": COMMAND, "expect": {"exit": 1}},
        }
    ],
}


def report(project):
    return Path(project.json("report")["path"]).read_text()


def test_a_run_that_met_an_expected_failure_reads_as_met_and_backs_nothing(project, tmp_path):
    config = f'[gates]\nevidence = "block"\npre_commit = ["g"]\n[gates.commands]\ng = "{COMMAND}"\n'
    project.commit({"handrail.toml": config, "price.py": "price = float(1)\n"})
    project.write({".handrail/goals/cents/goal.yaml": json.dumps(CONTRACT)})
    project.run("goal", "start", "cents")
    project.prompt("Go")
    project.write({"price.py": "price_in_cents = 100\n"})
    project.stop()

    why = project.run("why", "price.py:1").out
    assert f"Check       `{COMMAND}` {MET}" in why and "exit status only" in why
    assert f"Last check: `{COMMAND}` {MET}" in project.run("resume").out
    assert f'title="It {MET}">met<' in report(project)
    assert project.run("evidence").out.splitlines()[1].split()[0] == "met"
    pull_request = project.json("pr-body")
    assert f"`{COMMAND}` {MET} (exit status only)." in pull_request["markdown"]
    assert pull_request["failures"] == []

    assert project.json("evidence")["runs"][0]["passed"] is False
    assert not any(record["data"]["passed"] for record in project.records("check_run"))
    assert [gate["status"] for gate in pull_request["gates"]] == ["failed"]
    project.git("add", "-A")
    (message := tmp_path / "message").write_text("Use cents\n\nTests pass.\n")
    assert project.json("evidence", "check", message, code=1)["backed"] is False


def test_another_tools_odd_run_is_a_failure_by_the_agent_to_every_reader(project):
    content = project.json("evidence")["tree"]
    data = {"cmd": "pytest", "passed": "true", "origin": ["gate"], "cwd": 3, "exit": "0"}
    add(project, observation("check_run", data, subject=content))

    (listed,) = project.json("evidence")["runs"]
    (shown,) = project.json("pr-body")["evidence"]

    for run in (listed, shown):
        assert (run["passed"], run["origin"], run["exit"]) == (False, "observed", None)
    assert "run by the agent · 0 of 1 passed" in report(project)
