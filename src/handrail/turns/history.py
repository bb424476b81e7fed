"""The turns that can be taken back: one file each, beside their content in the snapshot store."""

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from handrail.core import clock, files, settings, snapshot_store, state, tree
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.core.snapshots import Entry

REWIND = "rewind"
"""In place of a harness, for the turn that a rewind itself is."""
_ENTRY = re.compile(r"(100644|100755|120000|160000) ([0-9a-f]{40}|[0-9a-f]{64})")

Doubt = Literal["", "theirs", "shared", "arrived", "merged", "late"]
"""Why a change may not be the turn's: another session made it, or may have; a pull or a switch
brought it, or part of it; a person may have made it after a turn with no stop."""


class Change(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None
    doubt: Doubt = ""
    permissions: int = 0
    """The earlier file's; 0 when they are not known."""

    @property
    def is_own(self) -> bool:
        return self.doubt not in ("theirs", "arrived")


class Turn(NamedTuple):
    id: str
    session: str
    harness: str
    worktree: str
    started: int
    ended: int
    changes: list[Change]
    """In order. A path is there again if it changed again after a held stop."""
    unkept: list[str]
    """Ignored files and folders that it changed or deleted."""
    stopped: bool
    branch: str
    head: str
    """The branch and the commit at its end."""
    undoes: str = ""
    """For a rewind, the turn that it took back."""

    def net(self) -> list[Change]:
        """Its own changes, one for each path."""
        found: dict[str, Change] = {}
        for change in self.changes:
            if change.is_own:
                found[change.path] = found.get(change.path, change)._replace(new=change.new)
        return [change for _, change in sorted(found.items()) if change.old != change.new]

    def paths(self) -> list[str]:
        return [change.path for change in self.net()]

    def deleted(self) -> list[str]:
        """A file that was moved unchanged was not deleted."""
        changes = self.net()
        added = {c.new[1] for c in changes if c.new and not c.old and not _is_empty(c.new)}
        return [c.path for c in changes if c.old and not c.new and c.old[1] not in added]

    def emptied(self) -> list[str]:
        kept = (c for c in self.net() if c.old and c.new and not _is_empty(c.old))
        return [change.path for change in kept if change.new and _is_empty(change.new)]

    def blobs(self) -> set[str]:
        entries = (entry for change in self.changes for entry in (change.old, change.new) if entry)
        return {name for mode, name in entries if mode != tree.GITLINK}


def _is_empty(entry: Entry) -> bool:
    return entry[1] == snapshot_store.blob_id(b"", entry[1])


def new_id() -> str:
    return os.urandom(4).hex()


def oldest_kept(repo: Repo) -> int:
    """The time before which a turn has expired."""
    seconds = clock.parse_span(settings.last_good(repo)[0].turns.keep) or 0
    return clock.now_ms() - int(seconds * 1000)


def file_of(repo: Repo, id: str) -> str:
    return snapshot_store.folder(repo, "turns", f"{files.safe_name(id)}.json")


def save(repo: Repo, turn: Turn) -> None:
    """A rewind's record must reach the disk before the files change; a stop need not wait."""
    rows = [
        [c.path, " ".join(c.old or ()), " ".join(c.new or ()), c.doubt, c.permissions]
        for c in turn.changes
    ]
    record = turn._asdict() | {"changes": rows}
    state.save(file_of(repo, turn.id), record, durable=turn.harness == REWIND)


def load(repo: Repo, id: str) -> Turn | None:
    """None also when it is damaged, which `doctor` reports."""
    try:
        return _read(file_of(repo, id))
    except HandrailError:
        return None


def stored(repo: Repo, since_ms: int = 0) -> list[Turn]:
    """The turns of every worktree that ended after that time, oldest first."""
    found = []
    for path in _files(repo):
        try:
            if os.stat(path).st_mtime + 2 >= since_ms / 1000 and (turn := _read(path)):
                found.append(turn)
        except (HandrailError, FileNotFoundError):
            continue
    return sorted((turn for turn in found if turn.ended >= since_ms), key=lambda t: t.started)


def damaged(repo: Repo) -> Iterator[state.Damaged]:
    for path in _files(repo):
        try:
            _read(path)
        except state.Damaged as error:
            yield error


def give_up(repo: Repo, turns: list[Turn], lost: set[str]) -> None:
    """Drop damaged copies, and the changes that needed them."""
    for turn in turns:
        sound = [c for c in turn.changes if not turn._replace(changes=[c]).blobs() & lost]
        save(repo, turn._replace(changes=sound))
    for name in lost:
        snapshot_store.discard(repo, name)


def _files(repo: Repo) -> list[str]:
    home = snapshot_store.folder(repo, "turns")
    return [os.path.join(home, name) for name in files.names_in(home) if name.endswith(".json")]


def _read(path: str) -> Turn | None:
    if (record := state.load(path)) is None:
        return None
    blank = Turn("", "", "", "", 0, 0, [], [], False, "", "")
    try:
        turn = Turn(*(record[key] for key in Turn._fields))
        if list(map(type, turn)) != list(map(type, blank)):
            raise TypeError
        changes = [_change(*row) for row in record["changes"]]
        return turn._replace(changes=changes, unkept=[*map(str, turn.unkept)])
    except (AttributeError, KeyError, TypeError, ValueError):
        raise state.Damaged(path, "it is not a turn") from None


def _change(path: str, old: str, new: str, doubt: Doubt, permissions: int) -> Change:
    is_outside = {"", ".", "..", ".git"} & {*path.lower().split("/")}
    if is_outside or "\0" in path or doubt not in get_args(Doubt):
        raise ValueError(path)
    return Change(path, _entry(old), _entry(new), doubt, permissions & 0o777)


def _entry(text: str) -> Entry | None:
    if not text:
        return None
    if not (found := _ENTRY.fullmatch(text)):
        raise ValueError(text)
    return found[1], found[2]
