"""Which policies git's pre-push hook need not apply to a session's pushes just now.

That hook is there for a push that the line did not show. It has nothing to add to one that was
judged before the call, or to one that the owner types into the harness between turns. Where the
note is out of date, as after an interrupt, `push_origin` still knows a plain `git push`.

Hot path.
"""

from __future__ import annotations

from handrail.core import files, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from handrail.core.repo import Repo

BOTH = ("push", "rewrite")
_FOLDER = "pushes"
_KEPT_DAYS = 7


def _path(repo: Repo, session: str) -> str:
    return repo.clone_state(_FOLDER, f"{files.safe_name(session)}.json")


def write(repo: Repo, session: str, settled: Sequence[str]) -> None:
    state.save_cache(_path(repo, session), {"settled": list(settled)})


def clear(repo: Repo, session: str) -> None:
    try:
        files.remove(_path(repo, session))
    except OSError:  # a place that takes no writes must not keep the guards from answering
        pass


def read(repo: Repo, session: str) -> list[str]:
    settled: list[str] = state.load_cache(_path(repo, session), settled=list).get("settled") or []
    return settled


def forget_old(repo: Repo) -> None:
    state.forget_old(repo.clone_state(_FOLDER), days=_KEPT_DAYS)
