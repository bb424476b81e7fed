"""A rule that moved to user level still reaches each real harness, once."""

import pytest

from tests.rig import HARNESSES, Rig
from tests.support import Project
from tests.workspace.helpers import governed

pytestmark = [pytest.mark.harness, pytest.mark.thorough]


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_shared_rule_arrives_once(tmp_path, harness):
    rules = {".handrail/rules/money.md": "- SHARED-RULE\n"}
    project, _ = (governed(tmp_path / "code" / name, rules, *HARNESSES) for name in "ab")
    Project(tmp_path / "code").run("shared", "install", "--yes")

    (request,) = Rig(project).agent(harness, [{"say": "Done."}]).requests()

    assert "SHARED-RULE" not in project.read("AGENTS.md")
    assert request.count("SHARED-RULE") == 1
