"""Each real harness gets each rule once, in a project that is set up for all five."""

import pytest

from tests.rig import HARNESSES, Rig
from tests.rules.helpers import FIVE, configure, rule, sync

pytestmark = pytest.mark.harness

RULES = {
    ".handrail/rules/money.md": rule("- ALWAYS-RULE", priority="hard"),
    ".handrail/rules/api.md": rule("- SCOPED-RULE", scope="src/api"),
    ".handrail/rules/web.md": rule("- PACKAGE-RULE", scope="web/"),
    "src/api/a.py": "x = 1\n",
    "web/a.js": "x\n",
    "CLAUDE.md": "Notes for one agent.\n",
    # Past Codex's cap by itself, so a region at the end would be cut off.
    "AGENTS.md": "The team's own notes.\n" * 1600,
}


@pytest.mark.parametrize("harness", HARNESSES)
def test_each_rule_arrives_once(project, harness):
    project.write(RULES)
    configure(project, *FIVE, more='packages = ["web"]')
    sync(project)

    steps = [{"read": "src/api/a.py"}, {"read": "web/a.js"}, {"say": "Done."}]
    first, *_, last = Rig(project).agent(harness, steps).requests()

    assert first.count("ALWAYS-RULE") == last.count("ALWAYS-RULE") == 1
    assert last.count("handrail resume") == last.count("handrail rules show api") == 1
    assert "SCOPED-RULE" not in first
    assert last.count("SCOPED-RULE") == (harness in ("claude", "copilot"))
    assert last.count("PACKAGE-RULE") == (harness != "codex")


@pytest.mark.parametrize(
    ("harness", "mine"),
    [*((harness, {}) for harness in HARNESSES), ("claude", {"CLAUDE.md": "Notes.\n"})],
)
@pytest.mark.thorough
def test_an_agent_started_in_a_package_gets_the_root_s_rules_too(project, harness, mine):
    project.write({name: text for name, text in RULES.items() if "/" in name} | mine)
    configure(project, *([harness] if mine else FIVE), more='packages = ["web"]')
    sync(project)

    (request,) = Rig(project).agent(harness, [{"say": "Done."}], cwd="web").requests()

    assert request.count("ALWAYS-RULE") == request.count("PACKAGE-RULE") == 1
