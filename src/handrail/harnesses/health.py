"""What hooks leave behind for `doctor`: when each harness last fired one, and what failed.

Hot path.
"""

from __future__ import annotations

import os

from handrail.core import clock, files, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from handrail.core.repo import Repo

    class Failure(TypedDict):
        at: int
        doing: str
        error: str
        place: str


FAILURES = "hook-failures.json"
TRIAL_VARIABLE = "HANDRAIL_TRIAL"
"""Set for the call with which `doctor` tries an entry. No policy is off, and nothing is noted."""
_KEPT = 20
_NEWS_MS = 86_400_000


def note_fired(repo: Repo, harness: str) -> None:
    path = repo.worktree_state("fired", harness)
    try:
        os.utime(path)
    except FileNotFoundError:
        os.close(files.open_private(path, os.O_WRONLY))


def last_fired(repo: Repo, harness: str) -> int | None:
    """In epoch milliseconds; None when no hook of that harness has ever run in this worktree."""
    try:
        return os.stat(repo.worktree_state("fired", harness)).st_mtime_ns // 1_000_000
    except FileNotFoundError:
        return None


def note_failure(repo: Repo, doing: str, error: Exception) -> None:
    if os.environ.get(TRIAL_VARIABLE):
        return
    trace, place = error.__traceback__, ""
    while trace:
        place = f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
        trace = trace.tb_next
    message = f"{type(error).__name__}: {error}"[:300]
    failure: Failure = {
        "at": clock.now_ms(),
        "doing": doing[:100],
        "error": message,
        "place": place,
    }
    state.save_cache(repo.clone_state(FAILURES), {"failures": [*failures(repo), failure][-_KEPT:]})


def failures(repo: Repo) -> list[Failure]:
    return state.load_cache(repo.clone_state(FAILURES), failures=list).get("failures") or []


def warning(repo: Repo) -> str:
    """A line for the owner if a hook call has failed in the last day."""
    if not any(clock.now_ms() - failure["at"] < _NEWS_MS for failure in failures(repo)):
        return ""
    return "Handrail: a hook call failed and let the agent go on. `handrail doctor` says more."
