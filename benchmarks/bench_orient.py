"""Indexing, `brief`, `why` and the turn hooks on a large repository.

BENCH_REPO names a git repository to clone for this, ideally a real one of about 10,000 files.
Without it, 10,000 pieces of the standard library and of this environment's packages stand in.
Ratios are of median CPU time, children included, over interleaved runs. The first indexing is timed
once, on the wall, and its memory is the peak of the largest process. Growth compares the CPU time
per byte for the whole repository with that for every other file of it.
"""

import itertools
import os
import re
import shutil
import sysconfig
from pathlib import Path

from benchmarks.measure import BASELINE, Call, Figure, interleaved, once
from tests.support import BIN, Project

HANDRAIL = str(BIN / "handrail")
PIECE = re.compile(rb".{1000}.*?\n\n(?=def |class |@)|.+", re.DOTALL)
SHORT = "Fix the timeout when a connection is closed while the request body is read"
LONG = f"""{SHORT}

After an upgrade, a client that sends a large multipart request and then disconnects leaves the
handler waiting. `readTimeout` is set to five seconds, but `close()` is never called on the stream,
and the log shows "Connection reset by peer" followed by an illegal state error from the buffer.
We expected the pending task to be cancelled, the buffer released and a warning to be logged once.
"""


def repository(root):
    project = Project.create(root, commit=False)
    if source := os.environ.get("BENCH_REPO"):
        shutil.rmtree(root / ".git")
        project.git("clone", "-q", "--shared", source, ".")
        return project
    project.git("config", "gc.auto", "0")  # or git would repack while we measure
    project.write(dict(itertools.islice(pieces(), 10_000)))
    project.commit()
    return project


def pieces():
    """Each module as a folder of files, cut between definitions. Whole, they are few and huge."""
    for name in ("stdlib", "purelib"):
        home = Path(sysconfig.get_path(name))
        for module in sorted(path.relative_to(home) for path in home.rglob("*.py")):
            if {"site-packages", "test", "tests"}.isdisjoint(module.parts):
                parts = PIECE.findall((home / module).read_bytes())
                for number, part in enumerate(parts):
                    yield f"{name}/{module.with_suffix('')}/{module.stem}_{number}.py", part


def first_index(project, names):
    shutil.rmtree(project.root / ".git/handrail", ignore_errors=True)
    size = sum((project.root / name).lstat().st_size for name in names)
    return once(Call([HANDRAIL, "index"], project.root)), size


def run(scratch):
    project = repository(scratch / "large")
    root, names = project.root, project.git("ls-files", "-z").split("\0")[:-1]
    whole, size = first_index(project, names)
    # Until its index is written again, git rereads every file from the checkout's last second.
    project.git("status", "--porcelain")
    target = project.json("brief", SHORT)["files"][0]["path"]
    edits = itertools.count()

    def edit():
        project.write({target: project.read(target) + f"\nedit_{next(edits)} = 1\n"})

    def start_turn():
        project.prompt("go on")
        edit()

    start_turn()
    project.stop()
    line = project.read(target).count("\n")
    stop = f'{{"session_id": "s1", "cwd": "{root}"}}'
    cost = interleaved(
        {
            "short": Call([HANDRAIL, "brief", SHORT], root),
            "long": Call([HANDRAIL, "brief", LONG], root),
            "why": Call([HANDRAIL, "why", f"{target}:1"], root),
            "why own": Call([HANDRAIL, "why", f"{target}:{line}"], root),
            "blame": Call(["git", "blame", "-w", "-L1,1", target], root),
            "blame own": Call(["git", "blame", "-w", f"-L{line},{line}", target], root),
        },
        rounds=7,
    )
    after = interleaved(
        {
            "edit": Call([HANDRAIL, "brief", SHORT], root, prepare=edit),
            "status": Call(["git", "status", "--porcelain"], root),
            "start": Call([HANDRAIL, "--version"], root),
            "stop": Call(
                [BIN / "handrail-hook", "stop", "--harness", "claude"],
                root,
                stop,
                prepare=start_turn,
            ),
        },
        rounds=5,
    )
    shutil.rmtree(root / ".git/handrail")
    init = once(Call([HANDRAIL, "init", "--harness", "claude", "--yes"], root))
    project.run("index")  # waits for the build that `init` left running
    for name in names[::2]:
        if not (root / name).is_dir():
            (root / name).unlink()
    half, half_size = first_index(project, names[1::2])
    unit = cost[BASELINE].cpu
    allowance = 3 * after["status"].cpu + after["start"].cpu
    return [
        Figure("Files in the repository", len(names) / 1000, " thousand"),
        Figure("Their size", size / 1e6, " MB"),
        Figure("`init`, on the wall", init.wall / cost[BASELINE].wall, "x", 100),
        Figure("First indexing", whole.wall, " s", 30),
        Figure("First indexing, CPU", whole.cpu, " s"),
        Figure("First indexing, memory", whole.megabytes, " MB", 500),
        Figure(
            "CPU per byte, whole over half", whole.cpu / size / (half.cpu / half_size), "x", 1.3
        ),
        Figure("Warm `brief`, one line", cost["short"].cpu / unit, "x", 15),
        Figure("Warm `brief`, a report", cost["long"].cpu / unit, "x", 15),
        Figure("`brief` after one edit", after["edit"].cpu / after[BASELINE].cpu, "x", 20),
        Figure(
            "`why`, an old line, less blame", (cost["why"].cpu - cost["blame"].cpu) / unit, "x", 15
        ),
        Figure(
            "`why`, an agent's line, less blame",
            (cost["why own"].cpu - cost["blame own"].cpu) / unit,
            "x",
            15,
        ),
        Figure(
            "A stop with no goal, over 3 `git status` and a start",
            after["stop"].cpu / allowance,
            "x",
            1,
        ),
    ]
