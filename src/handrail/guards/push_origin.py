"""Whether the push that git's hook is judging was spelt out on the line that a harness ran."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from handrail.core import files

_PUSH = re.compile(r"\bgit\b[^;&|\n]*\spush\b")
_PASSES_LINE_ON = re.compile(r"(ba|da|k|z)?sh( -\w+)* -\w*c|(bwrap|timeout|[\w-]*sandbox[\w-]*) ")


class _Process(NamedTuple):
    parent: int
    line: str
    """Its arguments, with the program's bare name first."""
    environment: str


def is_spelt_out(mark: str) -> bool:
    """True when no script or build tool stands between the harness and git.

    Such a line is the owner's, or an agent's that was judged before it ran. `mark` is the variable
    that the harness sets for the line, and so for every process that comes of it.
    """
    setting = f" {mark}={os.environ.get(mark, '')} "
    started = [p.line for p in takewhile(lambda p: setting in f" {p.environment} ", _ancestors())]
    git = next((at for at, line in enumerate(started) if line.startswith("git ")), None)
    if git is None:
        return False
    return all(_PASSES_LINE_ON.match(line) and _PUSH.search(line) for line in started[git + 1 :])


def _ancestors() -> Iterator[_Process]:
    read = _from_proc if os.path.isdir("/proc/self") else _from_ps
    id = os.getppid()
    while id:
        try:
            process = read(id)
        except (OSError, IndexError, ValueError):  # it has ended, or is another user's
            return
        yield process
        id = process.parent


def _from_proc(id: int) -> _Process:
    stat, line, environment = (
        os.fsdecode(files.read_bytes(f"/proc/{id}/{name}") or b"")
        for name in ("stat", "cmdline", "environ")
    )
    program, *arguments = line.split("\0")
    line = " ".join([os.path.basename(program), *arguments])
    return _Process(int(stat.rpartition(")")[2].split()[1]), line, environment.replace("\0", " "))


def _from_ps(id: int) -> _Process:
    def listed(options: str) -> str:
        command = ["ps", options, "-o", "ppid=", "-o", "args=", "-p", str(id)]
        return os.fsdecode(subprocess.run(command, capture_output=True).stdout).strip()

    plain = listed("ww")
    parent, program, *arguments = plain.split()
    line = " ".join([os.path.basename(program), *arguments])
    return _Process(int(parent), line, listed("eww").removeprefix(plain))
