"""What the git hooks add to a commit when no gate is declared.

Both commit hooks are run as git runs them, after `handrail hooks install`, and their CPU time,
children included, is added up and divided by that of `python -c pass`.
"""

from pathlib import Path

from benchmarks.measure import BASELINE, Call, Figure, interleaved
from tests.support import Project


def run(scratch: Path) -> list[Figure]:
    project = Project.create(scratch / "hooks")
    project.write({"handrail.toml": "", ".git/COMMIT_EDITMSG": "Round half up\n"})
    project.run("hooks", "install", "--yes")
    calls = {
        "pre-commit": Call([".git/hooks/pre-commit"], project.root),
        "commit-msg": Call([".git/hooks/commit-msg", ".git/COMMIT_EDITMSG"], project.root),
    }
    costs = interleaved(calls)
    total = sum(costs[name].cpu for name in calls)
    return [Figure("commit hooks with no gates", total / costs[BASELINE].cpu, "x", 5)]
