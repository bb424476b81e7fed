"""Whether the turns that `rewind` lists can still be taken back."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from handrail.core import snapshot_store, strings
from handrail.core.repo import Repo
from handrail.setup.model import Diagnosis, Fault
from handrail.turns import history, taking_back


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    if not os.path.isdir(snapshot_store.folder(repo, "turns")):
        return
    for error in history.damaged(repo):
        yield Fault.damaged(error, "`rewind` cannot take that turn back.")
    turns = history.stored(repo, history.oldest_kept(repo))
    if begun := taking_back.interrupted(repo, turns):
        yield Fault.new(
            "error",
            "rewind-interrupted",
            f"A rewind of {begun.undoes} was stopped before it had finished.",
            f"Run the same command again, or take it back: `handrail rewind {begun.id} --yes`.",
        )
    ids = list(set[str]().union(*(turn.blobs() for turn in turns)))
    read = zip(ids, snapshot_store.read(repo, ids), strict=True)
    if lost := {name for name, data in read if data is None}:
        hurt = [turn for turn in turns if turn.blobs() & lost]
        yield Fault.new(
            "warning",
            "snapshots-damaged",
            f"Copies of files are lost or damaged, so `rewind` cannot take back all of "
            f"{strings.some([turn.id for turn in hurt], 3)}.",
            "`handrail doctor --fix` drops the damaged copies and keeps the rest.",
            snapshot_store.folder(repo),
            lambda plan: plan.then(partial(history.give_up, repo, hurt, lost)),
        )
