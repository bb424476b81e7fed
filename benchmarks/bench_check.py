"""`check` and the status lines, as multiples of the CPU time of `python -c pass`.

The repository has 10,000 committed text files of 20 to 200 lines, one in 500 of them 450 lines
long, and 50 decision records. It is set up with `init`, a rule names all four checkers, and ten
files are edited. `check` is timed as it usually runs, and again with its caches
deleted before each run, as in CI. Times include git's.
"""

import random
from pathlib import Path

from benchmarks.measure import BASELINE, Call, Figure, interleaved
from tests.support import BIN, Project

_RULE = """\
- Keep files short. <!-- handrail-check: max-file-lines -->
- No floats. <!-- handrail-check: forbid-regex float\\( -->
- Leave migrations alone. <!-- handrail-check: forbidden-path-edit migrations/ -->
- Have a README. <!-- handrail-check: required-file README.md -->
"""


def run(folder: Path) -> list[Figure]:
    project, length = Project.create(folder / "project"), random.Random(0).randint
    sources = {
        f"src/p{n // 100}/m{n}.py": f"value = compute({n}, some_argument)\n"
        * (length(20, 200) if n % 500 else 450)
        for n in range(10_000)
    }
    record = "# Title\n\nStatus: accepted\n\n" + "A sentence of context. " * 100
    record += "\n\nThis follows ADR-001.\n"
    records = {f"docs/decisions/ADR-{n:03d}-a.md": f"{record}\n{n}\n" for n in range(1, 51)}
    project.commit(sources | records | {".handrail/rules/house.md": _RULE})
    project.run("init", "--harness", "claude", "--yes")
    project.commit()
    project.write({name: text + "more = 1\n" for name, text in list(sources.items())[:10]})
    project.run("check")
    project.prompt("go on")  # an agent shows its status line only within a session

    def forget() -> None:
        for name in ("line-counts.json", "markdown-check.json"):
            Path(project.repo.worktree_state(name)).unlink()

    def call(*arguments: str, **options: object) -> Call:
        return Call([BIN / "handrail", *arguments], project.root, **options)

    calls = {
        "status --line": call("status", "--line"),
        "status --bar": call("status", "--bar", "--harness", "claude"),
        "check, 10,000 files": call("check"),
        "check, 10,000 files, no cache": call("check", prepare=forget),
    }
    costs = interleaved(calls, rounds=11)
    return [
        Figure(name, costs[name].cpu / costs[BASELINE].cpu, "x", 30 if "check" in name else 2.2)
        for name in calls
    ]
