"""`init` on 100,000 small source files, as a multiple of the wall time of `python -c pass`.

Each round starts from a repository that has never seen Handrail. The index that `init` would leave
building is held off, or it would compete with the next round. `bench_orient` times that build.
"""

import shutil
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measure import BASELINE, Call, Figure, interleaved
from handrail.core import files
from tests.support import BIN, Project

FILES = 100_000


def repository(root: Path) -> Project:
    project = Project.create(root)
    project.git("config", "gc.auto", "0")
    project.commit(
        {f"src/p{n // 100}/m{n}.py": f"def f():\n    return {n % 100}\n" for n in range(FILES)}
    )
    # Until its index is written again, git rereads every file from the commit's last second.
    project.git("status", "--porcelain")
    return project


def measure(project: Project) -> list[Figure]:
    with ExitStack() as held:

        def undo() -> None:
            held.close()
            project.git("clean", "-fdxq")
            for name in ("handrail", "hooks"):
                shutil.rmtree(project.root / ".git" / name, ignore_errors=True)
            held.enter_context(files.Lock(project.repo.worktree_state("index", "background.lock")))

        argv = [BIN / "handrail", "init", "--harness", "claude", "--yes"]
        costs = interleaved({"init": Call(argv, project.root, prepare=undo)}, rounds=3)
    init, python = costs["init"], costs[BASELINE]
    return [
        Figure("`init` on 100,000 files, on the wall", init.wall / python.wall, "x", 100),
        Figure("`init` on 100,000 files, CPU", init.cpu / python.cpu, "x"),
    ]


def run(scratch: Path) -> list[Figure]:
    return measure(repository(scratch / "large"))
