"""Building the report from 10,000 decisions and 1,000 sessions.

The ledger also holds 10,000 check runs, 1,000 denials and 100 goals of five turns, and the
repository has 500 files. Figures are ratios of median CPU time. Hooks keep the index warm; the
cold figure is a fresh clone's first command.
"""

import shutil
from pathlib import Path

from benchmarks.measure import BASELINE, Call, Figure, interleaved, once
from tests.report.ledgers import fill
from tests.support import BIN, Project


def run(scratch: Path) -> list[Figure]:
    project = Project.create(scratch / "shop")
    project.commit({"handrail.toml": 'workspace = "shop"\n'})
    fill(project, sessions=1000)
    project.write({"src/part1.py": "PART = 0\n"})
    written = project.json("report")
    assert (written["counts"]["entries"], written["counts"]["sessions"]) == (10_000, 1_000)
    calls = {name: Call([BIN / "handrail", name], project.root) for name in ("report", "pr-body")}
    costs = interleaved(calls, rounds=5)
    shutil.rmtree(project.repo.clone_state())
    cold, python = once(calls["report"]), costs[BASELINE].cpu
    return [
        Figure("report over `python -c pass`", costs["report"].cpu / python, "x", 100),
        Figure("report with no index yet", cold.cpu / python, "x"),
        Figure("report: peak memory", costs["report"].megabytes, " MB"),
        Figure("report: size of the page", Path(written["path"]).stat().st_size / 1e6, " MB"),
        Figure("pr-body over `python -c pass`", costs["pr-body"].cpu / python, "x"),
    ]
