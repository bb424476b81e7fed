"""The files that the probes in `probes/` write while a check runs.

A journal is one run's JSON lines: first `runner` and `folder`; then `file`, `name` and `outcome`
for each test; and last `end`, which a run that is cut short never writes. A shim leaves a
program's exit status in a `.status` file, and cargo's two streams beside it.
"""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from handrail.testing import failures, report
from handrail.testing.report import Outcome, TestReport
from handrail.testing.runners import model, rust, table


class _Entry(msgspec.Struct):
    runner: str = ""
    folder: str = ""
    file: str | None = None
    name: str = ""
    outcome: Outcome | None = None
    end: bool = False


class _Status(msgspec.Struct):
    words: list[str]
    status: int


@dataclass
class Found:
    reports: list[TestReport] = field(default_factory=list)
    statuses: dict[str, int] = field(default_factory=dict)
    """The worst exit status of each runner that a shim started."""


def read(folder: str, root: str) -> Found:
    """Everything in `folder`. Paths in ids are made relative to `root`."""
    paths = sorted(Path(folder).iterdir(), key=lambda path: path.stat().st_mtime_ns)
    if sum(path.stat().st_size for path in paths) > report.SIZE_LIMIT:
        return Found([model.unfinished("the runner")._replace(unseen=(report.TOO_LARGE,))])
    found = Found([_journal(path, root) for path in paths if path.suffix == ".jsonl"])
    for path in (path for path in paths if path.suffix == ".status"):
        try:
            ended = msgspec.json.decode(path.read_bytes(), type=_Status)
        except msgspec.DecodeError:
            continue
        tool, arguments = table.find(ended.words) or (None, [])
        if not tool or tool.judges != "tests" or tool.runs_nothing(arguments):
            continue
        found.statuses[tool.name] = found.statuses.get(tool.name) or ended.status
        if tool.probe == "cargo":
            streams = (path.with_suffix(end).read_bytes() for end in (".stdout", ".stderr"))
            texts = (failures.plain(data.decode(errors="replace")) for data in streams)
            found.reports.append(rust.read_whole(*texts))
    return found


def _journal(path: Path, root: str) -> TestReport:
    decode, entries = msgspec.json.Decoder(_Entry).decode, []
    for line in path.read_bytes().splitlines():
        try:
            entries.append(decode(line))
        except msgspec.DecodeError:  # cut off, or a name that is not Unicode
            entries.append(_Entry(name="a test whose result cannot be read", outcome="failed"))
    if not entries:
        return model.unfinished("the runner")
    first, cases = entries[0], []
    relative = functools.cache(lambda file: os.path.relpath(file, root))
    for entry in entries:
        if entry.outcome:
            parts = [relative(entry.file or first.folder or root), entry.name.replace(root, ".")]
            name = "::".join(part for part in parts if part not in ("", "."))
            cases.append((name or ".", entry.outcome))
    return report.of_cases(first.runner, cases, complete=entries[-1].end)
