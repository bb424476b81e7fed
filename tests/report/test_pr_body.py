import json
import os

import pytest
from markdown_it import MarkdownIt

from tests.memory.decisions.journal import event, handrail
from tests.report.ledgers import add
from tests.support import Project

RISK = "APPROVE WITH RESIDUAL RISK"


@pytest.fixture
def branch(project):
    config = 'workspace = "shop"\n[gates]\npre_commit = ["test"]\n[gates.commands]\ntest = "test -f README.md"\n'
    project.commit({"handrail.toml": config, "src/other.py": ""})
    project.git("switch", "-qc", "feature")
    project.commit({"src/price.py": "1\n"}, "Add prices")
    return project


def run(project, *args, **options):
    return handrail(*args, cwd=project.root, **options)


def body(project, *flags):
    return run(project, "pr-body", "--json", *flags).json


def prove(project):
    run(project, "sync", "--yes")
    project.commit()
    run(project, "evidence", "run", "--", "test -f README.md")


def test_with_no_records_it_says_what_was_not_checked(branch):
    before, found = branch.files(), body(branch)
    assert (found["verdict"], found["base"], found["files"]) == ("BLOCK", "main", ["src/price.py"])
    assert [finding["code"] for finding in found["findings"]] == ["UNTESTED"]
    assert found["notChecked"] == [
        "No test or other check has been recorded on this content.",
        "Gates without a run on this content: `test`.",
    ]
    assert branch.run("pr-body").out == found["markdown"]
    assert branch.files() == before


@pytest.mark.slow
def test_a_scan_of_the_commits_is_no_pass_for_what_is_uncommitted(project):
    def scan():
        (gate,) = body(project)["gates"]
        return gate["status"]

    project.commit({"handrail.toml": '[gates]\npre_commit = ["secret-scan"]\n'})
    project.git("switch", "-qc", "feature")
    project.commit({"price.py": "1\n"})
    assert scan() == "passed"

    project.write({"key.py": "KEY = 'ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'\n"})
    assert scan() == "not-run"
    project.git("add", "key.py")
    run(project, "hooks", "install", "--yes")
    run(project, "hooks", "run", "pre-commit", code=1)
    assert scan() == "failed"


def test_approval_lasts_until_the_content_changes(branch):
    prove(branch)
    found = body(branch)
    assert (found["verdict"], found["notChecked"]) == ("APPROVE", [])
    assert "- `test` (pre-commit): passed" in found["markdown"]
    assert "Not checked:\n\n- Design" in found["markdown"]

    branch.write({"src/price.py": "2\n"})
    found = body(branch)
    assert (found["verdict"], found["evidence"], found["committed"]) == ("BLOCK", [], False)


def test_a_part_of_the_suite_earns_no_plain_approval(project):
    test = (
        "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert 1\n"
    )
    config = 'workspace = "shop"\ntest = "python -B -m unittest"\n'
    project.commit({"handrail.toml": config, "test_a.py": test, "test_b.py": test})
    project.git("switch", "-qc", "feature")
    project.commit({"price.py": "1\n"})
    run(project, "evidence", "run", "--", "python -B -m unittest test_a")
    found = body(project)
    assert found["verdict"] == RISK and "Only a part of the suite" in found["notChecked"][0]
    run(project, "evidence", "run", "--", "python -B -m unittest")
    assert body(project)["verdict"] == "APPROVE"


def test_prose_needs_no_test_run(branch):
    branch.git("branch", "-f", "main")
    branch.commit({"README.md": "# Other\n"})
    assert body(branch)["verdict"] == RISK


def test_a_failure_blocks_until_that_command_passes(branch, tmp_path):
    prove(branch)
    line = f"test -f {tmp_path}/flag"
    run(branch, "evidence", "run", "--", line, code=1)
    found = body(branch)
    assert (found["verdict"], found["failures"]) == ("BLOCK", [f"`{line}` failed on this content."])
    (tmp_path / "flag").touch()
    run(branch, "evidence", "run", "--", line)
    assert body(branch)["verdict"] == "APPROVE"


def test_a_failed_check_blocks(branch):
    prove(branch)
    (branch.root / "AGENTS.md").unlink()
    assert body(branch)["failures"][0].startswith("**DRIFT** `AGENTS.md`")


def test_a_pass_that_was_only_watched_is_a_risk_and_its_failure_blocks(branch):
    prove(branch)
    branch.after_shell("pytest -q")
    assert body(branch)["notChecked"] == [
        "Handrail did not run `pytest -q` itself: it saw the agent's run pass."
    ]
    branch.after_shell("pytest -q", 1, "1 failed")
    assert body(branch)["verdict"] == "BLOCK"


def test_decisions_on_the_changed_files_at_the_level(branch):
    def about(id, subject, disclosure="published"):
        return event(id, data={"question": id}, subject=subject, disclosure=disclosure)

    add(
        branch,
        about("file", "src/price.py:3"),
        about("folder", "src/"),
        about("other", "src/other.py"),
    )
    add(branch, about("ours", "src/price.py", "team"), about("mine", "src/other.py", "private"))
    adr = "---\nstatus: accepted\naffects: [src/price.py]\n---\n# Use cents\n"
    branch.write({"docs/decisions/0001-cents.md": adr})
    found = body(branch)
    assert {entry["id"] for entry in found["decisions"]} == {"file", "folder"}
    assert (
        "1 entry withheld at level `published` on these files (2 in the whole ledger)"
        in found["markdown"]
    )
    assert "--level team" in run(branch, "pr-body").err
    assert "**ADR-001 Use cents** (accepted, changed here;" in found["markdown"]
    assert len(body(branch, "--level=team")["decisions"]) == 3
    run(branch, *found["digestCommand"].split()[1:])
    assert run(branch, "digest", "--check").out.startswith("whole")


def test_with_no_decision_a_reviewer_reads_nothing_of_digests_or_levels(branch):
    text = body(branch)["markdown"]
    assert "None to show" in text and "digest" not in text and "withheld" not in text


def test_accepted_findings_and_flakiness_are_shown(branch, tmp_path):
    row = {"id": "C1", "status": "pass", "flaky": True}
    receipt = {"version": 1, "goal": "g", "title": "G", "lock": "", "tree": "", "criteria": [row]}
    receipt["accepted"] = ["A test is <b>gone"]
    branch.commit({".handrail/goals/g/receipt.json": json.dumps(receipt)})
    risks = body(branch)["notChecked"]
    assert "In `g`, `C1` both failed and passed on the same files." in risks
    assert any(risk.startswith("The owner accepted a finding in `g`: A test") for risk in risks)
    branch.run("report", "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "Flaky: C1" in page and "Accepted by the owner: A test is &lt;b&gt;gone" in page


def test_a_goal_blocks_then_is_proven_and_a_bare_receipt_is_only_a_statement(branch, tmp_path):
    branch.run("goal", "new", "make it", "--check", "test -f made", "--start")
    branch.prompt("go")
    branch.stop()
    assert "The goal `make-it` fails `C1` on this content." in body(branch)["failures"]
    branch.write({"made": ""})
    branch.stop()
    branch.commit()
    run(branch, "ci", "run")
    found = body(branch)
    assert found["failures"] == []
    assert "**make it**. Proven on this content." in found["markdown"]
    assert (
        "C1 `test -f made` exits 0: passed, checked by Handrail, failed at the start"
        in found["markdown"]
    )
    elsewhere = run(branch, "pr-body", env={"AGENT_JOURNAL_ROOT": str(tmp_path / "other")}).out
    assert "No run on this machine backs the receipt of `make-it`." in elsewhere
    branch.commit({"later": ""})
    assert "The files have changed since `make-it` was proven." in body(branch)["notChecked"]


@pytest.mark.slow
def test_a_command_that_a_criterion_expects_to_fail_does_not_block(branch):
    check = {"kind": "command", "run": "grep -q 1 src/price.py", "expect": {"exit": 1}}
    contract = {
        "schema": "goal/v1",
        "id": "none",
        "title": "No ones",
        "outcome": "No ones are left.",
    }
    contract |= {
        "intent": {"verbatim": "no ones"},
        "non_goals": ["twos"],
        "verification": {"mode": "host"},
    }
    contract["criteria"] = [{"id": "C1", "statement": "The price holds no one", "check": check}]
    branch.write({".handrail/goals/none/goal.yaml": json.dumps(contract)})
    branch.run("goal", "start", "none")
    assert body(branch)["verdict"] == "BLOCK"
    branch.prompt("go")
    branch.write({"src/price.py": "2\n"})
    branch.stop()
    run(branch, "ci", "run")
    assert body(branch)["failures"] == []


def test_finished_slices_are_named(branch):
    run(branch, "plan", "new", "Prices", "--slice=Store cents", "--slice=Later", "--yes")
    run(branch, "plan", "done", "S1", "--yes")
    assert [row["title"] for row in body(branch)["slices"]] == ["Store cents"]


def test_recorded_text_stays_text(branch):
    text = "`x` <img src=x> [a](b) **c**\n## Forged\n``` | @team #12"
    add(
        branch,
        event(
            "d",
            data=dict.fromkeys(("question", "chosen", "rationale"), text),
            subject="src/price.py",
        ),
    )
    branch.commit({os.fsdecode(b"caf\xe9"): ""}, text)
    run(branch, "evidence", "run", "--", "false # `` <img src=x>\n# Forged", code=1)
    html = MarkdownIt().render(body(branch)["markdown"])
    assert html.count("`x` &lt;img src=x&gt; [a](b) **c** ## Forged") == 4
    assert html.count("<h") == 5
    assert "<img" not in html
    assert "<a " not in html
    assert "@team" not in html


def test_long_lists_are_cut_and_say_so(branch):
    data = dict.fromkeys(("question", "chosen", "rationale"), "*" * 5000)
    add(branch, *(event(f"d{n}", data=data, subject="src/price.py") for n in range(300)))
    found = body(branch)
    assert len(found["decisions"]) == 300
    assert "- and 280 more" in found["markdown"]
    assert len(found["markdown"]) < 65_536


def test_bases(branch, tmp_path):
    assert body(branch, "--base=HEAD")["files"] == []
    assert "`nope` is not a commit" in run(branch, "pr-body", "--base=nope", code=2).err
    fresh = Project.create(tmp_path / "fresh", commit=False)
    fresh.write({"a": ""})
    found = body(fresh)
    assert (found["base"], found["files"]) == (None, ["a"])
    assert "Pass `--base`" in found["notChecked"][0]
