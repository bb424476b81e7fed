"""Measuring commands against each other, interleaved in one run, so that ratios hold under load."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

BASELINE = "python -c pass"
OUTSIDE = dict(os.environ)
"""The caller's environment, for installers. Benchmarks run in a clean one."""


@dataclass(frozen=True)
class Call:
    argv: list[str]
    cwd: Path | str = "."
    stdin: str = ""
    env: dict[str, str] = field(default_factory=dict)
    exit: int = 0
    prepare: Callable[[], object] | None = None
    """Runs before each measurement, off the clock."""


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Median seconds of user and system time, children included."""
    wall: float
    megabytes: float


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    target: float | None = None
    at_least: bool = False
    """The target is a floor, not a ceiling."""

    @property
    def met(self) -> bool:
        if self.target is None:
            return True
        return self.value >= self.target if self.at_least else self.value <= self.target


def once(call: Call) -> Cost:
    if call.prepare:
        call.prepare()
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(call.stdin.encode())
        stdin.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, call.argv)),
            cwd=call.cwd,
            env=os.environ | call.env,
            stdin=stdin,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != call.exit:
            output.seek(0)
            raise RuntimeError(f"{call.argv} exited {process.returncode}: {output.read()[-800:]}")
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / unit)


def peak_megabytes(call: Call) -> float:
    """Peak memory, started from a tiny parent: a child inherits its parent's high-water mark."""
    script = (
        "import os, sys; pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ);"
        "open(sys.argv[1], 'w').write(str(os.wait4(pid, 0)[2].ru_maxrss))"
    )
    with tempfile.NamedTemporaryFile("r") as result:
        argv = [sys.executable, "-I", "-S", "-c", script, result.name, *call.argv]
        once(Call(argv, call.cwd, call.stdin, call.env, prepare=call.prepare))
        return int(result.read()) / (1e6 if sys.platform == "darwin" else 1e3)


def interleaved(calls: dict[str, Call], rounds: int = 20) -> dict[str, Cost]:
    """The median cost of each call and of `BASELINE`, after one round to warm up."""
    calls = {BASELINE: Call([sys.executable, "-c", "pass"])} | calls
    samples: dict[str, list[Cost]] = {name: [] for name in calls}
    order, shuffle = list(calls), random.Random(0).shuffle
    for _ in range(rounds + 1):
        shuffle(order)
        for name in order:
            samples[name].append(once(calls[name]))
    return {
        name: Cost(
            statistics.median(cost.cpu for cost in costs[1:]),
            statistics.median(cost.wall for cost in costs[1:]),
            peak_megabytes(calls[name]),
        )
        for name, costs in samples.items()
    }
