"""Test runs that a turn followed only with prose or formatting.

They are not on the present content, so they are told and decide nothing.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from handrail.core import clock, git, snapshot_store, snapshots, tree
from handrail.ledger.kinds import check_runs
from handrail.ledger.records import Records
from handrail.review import turn_line
from handrail.testing import standing

if TYPE_CHECKING:
    from handrail.core.repo import Repo
    from handrail.harnesses.events import Event
    from handrail.harnesses.turn_summary import TurnSummary

_RUNS_READ = 20


class Earlier(NamedTuple):
    tests: standing.Standing
    then: str
    """What came after them."""


def find(event: Event, turn: TurnSummary, content: str) -> Earlier | None:
    repo = event.repo
    prose = [each for each in turn.differences if turn_line.is_prose(each.path)]
    if not (prose or turn.moved_head):
        return None
    with Records(event.ledger) as records:
        recent = standing.of(check_runs.find(records, session=event.session, limit=_RUNS_READ))
        if recent.runs and (last := recent.runs[0]).tree:
            ran = clock.parse_iso(last.time) or 0
            later = {each.path: each.old for each in prose if _is_newer(repo, each.path, ran)}
            if later and _with(repo, content, later) == last.tree:
                tests = standing.of(check_runs.find(records, tree=last.tree))
                return Earlier(tests, "an edit of prose")
        if turn.moved_head:  # a commit hook often formats what the agent has just tested
            from handrail.testing import reformatted

            tests = standing.of(reformatted.passes_before(repo, records, "HEAD"))
            if tests.passes and tree.of_commit(repo) == content:
                return Earlier(tests, "a change of layout")
    return None


def _is_newer(repo: Repo, path: str, than_ms: int) -> bool:
    """A deleted file may be."""
    try:
        return os.lstat(repo.path(path)).st_mtime_ns // 10**6 >= than_ms
    except OSError:
        return True


def _with(repo: Repo, content: str, entries: dict[str, snapshots.Entry | None]) -> str:
    """The tree with these entries; empty where git converts files, and so the store lacks it."""
    objects = snapshot_store.objects(repo)
    with snapshot_store.in_use(repo), tree.scratch_index(repo, None, objects) as env:
        if git.call(repo, *tree.DISTRUST, "read-tree", content, env=env).returncode:
            return ""
        return snapshots.write(repo, env, entries)
