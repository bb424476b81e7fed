"""Telling a `handrail` command which session ran it, where the agent's shell has no session id.

The pre-tool hook leaves a note for as long as such a command is running.

Hot path.
"""

from __future__ import annotations

import os

from handrail.core import clock, files, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from handrail.core.repo import Repo
    from handrail.harnesses.events import Event

    class _Note(TypedDict):
        session: str
        harness: str
        at: int
        words: list[int]
        """A checksum of each word of the command, which may hold a secret."""


_FILE = "caller.json"
_LASTS_MS = 10 * 60 * 1000
_COMPARED = 4000
TYPED_VARIABLE = "HANDRAIL_TYPED"
"""Holds the hook's process id, for a command that the owner typed as a prompt."""


def _read(repo: Repo) -> _Note:
    blank: _Note = {"session": "", "harness": "", "at": 0, "words": []}
    return state.load_shaped(repo.worktree_state(_FILE), blank)


def follow(event: Event) -> None:
    """Leave or remove the note, at a tool call whose command names `handrail`."""
    if not event.session:
        return
    path = event.repo.worktree_state(_FILE)
    if event.kind == "before_tool":
        note: _Note = {
            "session": event.session,
            "harness": event.harness,
            "at": clock.now_ms(),
            "words": sorted(_words(event.command[:_COMPARED])),
        }
        state.save_cache(path, note)
    elif _read(event.repo)["session"] == event.session:
        files.remove(path)


def session(repo: Repo, harness: str) -> str:
    """The session of `harness` that is running a `handrail` command now; empty if none is."""
    note = _read(repo)
    fresh = note["harness"] == harness and clock.now_ms() - note["at"] < _LASTS_MS
    return note["session"] if fresh else ""


def is_typed() -> bool:
    """Whether the owner typed this command as a prompt. That does not pass to what it starts."""
    return os.environ.get(TYPED_VARIABLE) == str(os.getppid())


def is_announced(repo: Repo, words: str) -> bool:
    """Whether a hook has just seen an agent start a command with these words in it."""
    note = _read(repo)
    return clock.now_ms() - note["at"] < _LASTS_MS and _words(words) <= set(note["words"])


def _words(text: str) -> set[int]:
    import zlib

    spaced = "".join([char if char.isalnum() else " " for char in text])
    return {zlib.crc32(word.encode()) for word in spaced.split()}
