"""Putting away a goal that has ended."""

import os

from handrail.core import strings
from handrail.core.errors import Refused
from handrail.core.paths import GOALS_ARCHIVE
from handrail.core.repo import Repo
from handrail.goals import drafts, receipts, store
from handrail.goals.constants import TERMINAL
from handrail.goals.model import RunBase


def put_away(repo: Repo, run: RunBase) -> str:
    """Move the goal's folder and its receipt to the archive. Returns the new folder."""
    if run["status"] not in TERMINAL:
        hint = "Finish it, or run `handrail goal abort` first."
        raise Refused("goal-open", f"The goal {run['slug']} is {run['status']}.", hint=hint)
    target = _move(repo, run["slug"], run["file"], run["runId"])
    with store.lock(repo):
        store.forget(repo, run)
    return target


def put_away_merged(repo: Repo, id: str) -> str | None:
    """The same for a goal that was completed elsewhere, so that only its receipt is here."""
    file = drafts.ids(repo).get(id)
    if not (file and os.path.exists(repo.path(receipts.path_for(file)))):
        return None
    return _move(
        repo, id, file, strings.slug(receipts.read(repo, receipts.path_for(file))["runId"])
    )


def _move(repo: Repo, id: str, file: str, run_id: str) -> str:
    # A contract in the earlier tool's folder has its receipt in ours. If ours holds a contract
    # too, that is another draft of the same name, and stays.
    home, ours = os.path.dirname(file), os.path.dirname(receipts.path_for(file))
    places = [home] if os.path.lexists(repo.path(ours, drafts.FILE)) else [home, ours]
    folders = [
        repo.path(place)
        for place in dict.fromkeys(places)
        if repo.relative(place) == place and os.path.isdir(repo.path(place))
    ]
    target = f"{GOALS_ARCHIVE}/{id}"
    if folders and os.path.exists(repo.path(target)):
        target += f"-{run_id}"
    os.makedirs(repo.path(GOALS_ARCHIVE), exist_ok=True)
    for folder in folders:
        _move_into(folder, repo.path(target))
    return target


def _move_into(folder: str, target: str) -> None:
    if not os.path.exists(target):
        os.rename(folder, target)  # in one step, so that an interruption splits nothing
        return
    for name in os.listdir(folder):
        kept = os.path.join(target, name)
        while os.path.lexists(kept):
            kept += "~"
        os.rename(os.path.join(folder, name), kept)
    os.rmdir(folder)
