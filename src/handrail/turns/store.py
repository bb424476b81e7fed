"""Where a session's turn is kept between hooks."""

import os
import shutil
from typing import TypedDict, cast

from handrail.core import files, snapshot_store, state
from handrail.core.repo import Repo

_FOLDER = "turns"
_STATE = "turn.json"


class TurnState(TypedDict):
    session: str
    harness: str
    at: int
    """When it was saved, in epoch milliseconds; 0 if it never was."""
    open: bool
    """A prompt has arrived and the agent has not stopped."""
    id: str
    """The turn's name in the history."""
    tree: str
    snapshot: str
    """The content from which the next changes are counted: its hash, and its exact bytes."""
    permissions: dict[str, int]
    """Of the files that git had no copy of then."""
    ignored: dict[str, str]
    """The files and folders that the snapshot left out, each with a stamp."""
    first: str
    """The snapshot at the person's prompt."""
    prompt: str
    """When that prompt arrived."""
    changed: list[str]
    """The paths that have changed since that prompt."""
    reflog: int
    """The size of HEAD's reflog."""
    head: str
    """HEAD's commit, where there is no reflog."""


def blank(session: str, at: int = 0) -> TurnState:
    return {
        "session": session,
        "harness": "",
        "at": at,
        "open": False,
        "id": "",
        "tree": "",
        "snapshot": "",
        "permissions": {},
        "ignored": {},
        "first": "",
        "prompt": "",
        "changed": [],
        "reflog": 0,
        "head": "",
    }


def folder_of(repo: Repo, session: str) -> str:
    return repo.worktree_state(_FOLDER, files.safe_name(session))


def lock(repo: Repo, session: str, *, wait: bool = True) -> files.Lock:
    """A rewind and other sessions may end a turn too."""
    return files.Lock(os.path.join(folder_of(repo, session), "turn.lock"), wait=wait)


def load(repo: Repo, session: str) -> TurnState:
    return _read(folder_of(repo, session), session)


def save(repo: Repo, turn: TurnState) -> None:
    folder = folder_of(repo, turn["session"])
    snapshot_store.pin(repo, folder, turn["first"], turn["snapshot"])
    state.save_cache(os.path.join(folder, _STATE), turn)


def all_sessions(repo: Repo) -> list[TurnState]:
    """The state of each session in this worktree."""
    home = repo.worktree_state(_FOLDER)
    found = [_read(os.path.join(home, name), "") for name in files.names_in(home)]
    return [turn for turn in found if turn["at"]]


def forget(repo: Repo, session: str) -> None:
    snapshot_store.unpin(repo, folder_of(repo, session))
    shutil.rmtree(folder_of(repo, session), ignore_errors=True)


def _read(folder: str, session: str) -> TurnState:
    """A field that is missing or of the wrong type has its blank value."""
    stored = state.load_cache(os.path.join(folder, _STATE))
    fields = {
        key: stored[key] if type(stored.get(key)) is type(default) else default
        for key, default in blank(session).items()
    }
    return cast(TurnState, fields)
