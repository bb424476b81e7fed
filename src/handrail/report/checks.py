"""Evidence and denials, grouped so that a thousand runs of one command are one row."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from handrail.core import clock, tree
from handrail.core.repo import Repo
from handrail.ledger.kinds import denials
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.ledger.records import Records
from handrail.report.facts import Audience
from handrail.testing import report

_ONE_CALL_MS = 100


@dataclass
class CheckRow:
    command: str
    folder: str
    observed: bool
    """The agent ran it, and Handrail only saw the result."""
    results: list[bool] = field(default_factory=list)
    """Oldest first."""
    time: str = ""
    here: CheckRun | None = None
    """The last run on the present content; None when it has not run on that."""
    error: str = ""
    """What that run printed about its failure. Only for the owner."""

    @property
    def counts(self) -> str:
        """Of the run on the present content. A builtin gate has no tests to count."""
        run = self.here
        if run is None or run.gate_kind == "builtin":
            return ""
        return report.describe(run.tests, partial=run.partial)


class DeniedCall(NamedTuple):
    """One tool call, which has a record for each policy that it breaks."""

    id: str
    time: str
    session: str
    tool: str
    asked: bool
    policies: list[str]
    paths: list[str]
    reason: str
    """Only for the owner."""


@dataclass
class DenialRow:
    policies: list[str]
    time: str
    refused: int = 0
    asked: int = 0
    tools: Counter[str] = field(default_factory=Counter)
    paths: Counter[str] = field(default_factory=Counter)


def evidence(repo: Repo, runs: list[CheckRun], audience: Audience) -> list[CheckRow]:
    """What fails now first, then what passes now, then the newest."""
    present = tree.current(repo) if runs else ""
    rows = {
        (line, cwd, observed): CheckRow(audience.command(line), "" if observed else cwd, observed)
        for line, cwd, observed in sorted({(*run.key, run.observed) for run in runs})
    }
    for run in reversed(runs):
        row = rows[run.cmd, run.cwd, run.observed]
        row.results.append(run.ok)
        row.time = run.time
        if run.tree == present:
            row.here = run
            row.error = "" if run.ok else audience.private(run.error_line or run.summary)
    newest = sorted(rows.values(), key=lambda row: row.time, reverse=True)
    return sorted(newest, key=lambda row: (not row.here, bool(row.here and row.here.ok)))


def denied_calls(records: Records, audience: Audience) -> list[DeniedCall]:
    """The newest first."""
    groups: list[list[denials.Denial]] = []
    latest: dict[str, list[denials.Denial]] = {}
    for denial in reversed(denials.find(records)):
        key = denial.call or denial.session
        if key in latest and (denial.call or _continues(latest[key], denial)):
            latest[key].append(denial)
        else:
            latest[key] = [denial]
            groups.append(latest[key])
    return [
        DeniedCall(
            id=group[0].id,
            time=group[0].time,
            session=group[0].session,
            tool=group[0].tool,
            asked=group[0].asked,
            policies=sorted(denial.policy for denial in group),
            paths=audience.files(dict.fromkeys(path for one in group for path in one.paths)),
            reason=audience.private("; ".join(denial.reason for denial in group if denial.reason)),
        )
        for group in reversed(groups)
    ]


def _continues(group: list[denials.Denial], denial: denials.Denial) -> bool:
    """An older record does not name its call, but a call's records were written in one go."""
    last = group[-1]
    gap = (clock.parse_iso(denial.time) or 0) - (clock.parse_iso(last.time) or 0)
    is_alike = (denial.tool, denial.asked) == (last.tool, last.asked)
    return is_alike and gap < _ONE_CALL_MS and all(one.policy != denial.policy for one in group)


def denied(calls: list[DeniedCall]) -> list[DenialRow]:
    """One for each policy, or set of policies broken at once; the most frequent first."""
    rows: dict[tuple[str, ...], DenialRow] = {}
    for call in calls:
        row = rows.setdefault(tuple(call.policies), DenialRow(call.policies, call.time))
        row.asked += call.asked
        row.refused += not call.asked
        row.tools.update([call.tool] if call.tool else [])
        row.paths.update(call.paths)
    return sorted(rows.values(), key=lambda row: row.refused + row.asked, reverse=True)
