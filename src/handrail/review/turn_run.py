"""`[turns] verify = "run"`: Handrail runs the tests itself, and tells new failures from old."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, NamedTuple

from handrail.core import consent, snapshot_store, snapshots, strings, time_limit
from handrail.core.errors import HandrailError
from handrail.secrets.redaction import redact
from handrail.testing import checks, detection, failures, scratch, standing, tool_path

if TYPE_CHECKING:
    from handrail.core.repo import Repo
    from handrail.harnesses.events import Event
    from handrail.harnesses.turn_summary import TurnSummary
    from handrail.ledger.kinds.check_runs import CheckRun

_MOST_BYTES = 256 * 1024 * 1024
_NO_LIMIT = 86_400
"""One deadline bounds all the runs and the copying together."""


class Outcome(NamedTuple):
    content: str
    """The tree now, which the tests may have changed."""
    note: str = ""
    """For the person's line."""
    objection: str = ""
    """For the agent, when a failure is new."""


def verify(event: Event, turn: TurnSummary, content: str) -> Outcome:
    repo = event.repo
    if not (command := detection.test_command(repo)):
        return Outcome(content, "no test command is known (set `test` in handrail.toml)")
    shown = strings.code(strings.one_line(command, 60))
    if not consent.allows(repo, consent.tests(command)):
        return Outcome(
            content, f"{shown} is not run here until you accept it (`handrail init --yes`)"
        )
    earlier = standing.on(event.ledger, content).runs
    if earlier and earlier[0].key == (command, "") and _stands(event, earlier[0]):
        return Outcome(content)
    deadline = min(event.deadline, time.monotonic() + event.settings.gates.timeout)
    env = tool_path.environment(repo)
    try:
        with time_limit.within(deadline - time.monotonic()):
            now = checks.run_on_tree(
                repo, command, timeout=_NO_LIMIT, env=env, before=content, tests=True
            )
    except time_limit.TimeIsUp:
        return Outcome(content, f"{shown} did not finish in time")
    if now.unrunnable or now.unstable:
        why = "keeps changing files" if now.unstable else "could not be started"
        return Outcome(content, f"{shown} {why}")
    checks.record(event.ledger, now, "manual")
    content = now.tree or content
    if now.passed or (now.tests and not now.tests.failed and not now.exit):
        return Outcome(content, "Handrail ran them" if now.passed else f"{shown} ran no test")
    try:
        with time_limit.within(deadline - time.monotonic()):
            before = _at_start(repo, turn, command, env)
    except (time_limit.TimeIsUp, HandrailError):
        before = None
    return _compared(content, shown, before, now)


def _stands(event: Event, run: CheckRun) -> bool:
    """Whether Handrail's own run need not be repeated. A failure may be new to a later turn."""
    return not run.observed and (run.passed or event.after_block)


def _compared(
    content: str, shown: str, before: checks.Result | None, now: checks.Result
) -> Outcome:
    if before is None or not (before.passed or _failed(before) or _is_empty(before)):
        if before and not (before.unrunnable or _failed(now)):
            return Outcome(content, "they failed before this turn too")
        return Outcome(content, "whether they failed before this turn is not known")
    new = [name for name in _failed(now) if name not in _failed(before)]
    if not new and _failed(before) and _failed(now):
        return Outcome(content, "they failed before this turn too")
    what = strings.some(new) or failures.error_line(now.output) or f"exit status {now.exit}"
    objection = (
        f"Handrail ran {shown}, and this fails now that did not before this turn: "
        f"{redact(strings.one_line(what, 600))}\nFix the code. If a test should stay failing, "
        "leave it as it is and tell the owner why."
    )
    return Outcome(content, "the failure is new in this turn", objection)


def _is_empty(result: checks.Result) -> bool:
    """There were no tests yet, so any failure is new."""
    tests = result.tests
    return bool(tests and tests.complete and not (tests.passed or tests.failed))


def _failed(result: checks.Result) -> list[str]:
    cases = result.tests.cases if result.tests else {}
    return [name for name, outcome in cases.items() if outcome == "failed"]


def _at_start(
    repo: Repo, turn: TurnSummary, command: str, env: dict[str, str]
) -> checks.Result | None:
    """The same run in a copy with the turn taken back. None when no true copy can be made."""
    folder = snapshot_store.folder(repo)
    start, end = snapshots.Snapshot(turn.before, folder), snapshots.Snapshot(turn.after, folder)
    own = set(turn.paths)
    old = {d.path: d.old for d in snapshots.differences(repo, start, end) if d.path in own}
    blobs = snapshots.read(repo, start, [entry[1] for entry in old.values() if entry], _MOST_BYTES)
    if any(entry and entry[1] not in blobs for entry in old.values()):
        return None
    overrides: snapshots.Overrides = {
        path: snapshots.File(entry[0], blobs[entry[1]]) if entry else None
        for path, entry in old.items()
    }
    with scratch.copy(repo, overrides, {**os.environ, **env}) as copy:
        if copy.leak():
            return None
        line = copy.translate(command)
        return checks.run(line, copy.root, timeout=_NO_LIMIT, env=copy.env, tests=True)
