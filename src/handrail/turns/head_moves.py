"""How HEAD moved during a turn, which tells its own changes from those that a pull brought."""

import os
from itertools import pairwise
from typing import NamedTuple

from handrail.core import git
from handrail.core.repo import Repo

_OWN_COMMIT = ("commit", "commit (amend)", "commit (initial)")
_REPLAYED = ("(pick)", "(continue)", "(finish)", "(fixup)", "(squash)", "(reword)", "(edit)")


class Move(NamedTuple):
    old: str
    new: str
    reason: str
    """The reflog's word for it; empty where there is no reflog."""

    @property
    def is_commit(self) -> bool:
        return self.reason in _OWN_COMMIT

    @property
    def brings_work(self) -> bool:
        """A pull, a merge, a rebase or a switch. A reset only throws work away."""
        is_arrival = self.reason.startswith(("pull", "merge", "rebase", "checkout"))
        return is_arrival and not self.is_replay

    @property
    def is_replay(self) -> bool:
        """A step of a rebase."""
        return self.reason.endswith(_REPLAYED)


def reflog_size(repo: Repo) -> int:
    """In bytes; in a reftable, in entries."""
    if repo.has_reftable():
        return int(git.maybe(repo, "rev-list", "--walk-reflogs", "--count", "HEAD", "--") or 0)
    return os.path.getsize(_reflog(repo)) if os.path.exists(_reflog(repo)) else 0


def since(repo: Repo, size: int, head: str) -> list[Move]:
    """The moves since the reflog had this size or, without a reflog, since HEAD was `head`."""
    moves = _in_reftable(repo, size) if repo.has_reftable() else _in_file(repo, size)
    if moves is not None:
        return moves
    now = git.commit(repo) if head else None
    return [Move(head, now, "")] if now and now != head else []


def _in_reftable(repo: Repo, size: int) -> list[Move] | None:
    if not (total := reflog_size(repo)):
        return None
    # Git shows only where a move led, so the entry before it says where it began.
    flags = ("-g", "--no-show-signature", "--format=%H %gs", f"-{max(total - size, 0) + 1}")
    lines = git.text(repo, "log", *flags, "HEAD", "--").split("\n")
    entries = [line.partition(" ")[::2] for line in reversed(lines)]
    if not size:
        entries.insert(0, ("0" * len(entries[0][0]), ""))
    return [Move(old, new, how.partition(":")[0]) for (old, _), (new, how) in pairwise(entries)]


def _in_file(repo: Repo, size: int) -> list[Move] | None:
    try:
        with open(_reflog(repo), "rb") as log:
            log.seek(size)
            entries = os.fsdecode(log.read()).splitlines()
    except FileNotFoundError:
        return None
    moves = []
    for entry in entries:
        fields, message = entry.split(" ", 2), entry.partition("\t")[2]
        if len(fields) == 3:
            moves.append(Move(fields[0], fields[1], message.partition(":")[0]))
    return moves


def _reflog(repo: Repo) -> str:
    return os.path.join(repo.git_dir, "logs", "HEAD")
