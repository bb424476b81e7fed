"""A `turn_change`: the files and lines that one of an agent's turns changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

from handrail.ledger import turn_digest
from handrail.ledger.citations import count, exact, objects, text, texts

if TYPE_CHECKING:  # a hook that only writes is spared SQLite
    from handrail.core.search.fts import Search
    from handrail.core.search.ranking import Match
    from handrail.ledger.records import Records
    from handrail.ledger.schema import Record
    from handrail.ledger.writer import Ledger


ChangedFileData = TypedDict(
    "ChangedFileData",
    {
        "path": str,
        "from": NotRequired[str],
        "deleted": NotRequired[bool],
        "blob": NotRequired[str],
        "added": NotRequired[int],
        "hunks": NotRequired[list[tuple[int, str]] | None],
        "removed": NotRequired[str | None],
        "runs": NotRequired[str],
        "doubt": NotRequired[str],
    },
)


class TurnData(TypedDict):
    files: list[ChangedFileData]
    filesLeftOut: int
    before: str
    after: str
    since: str
    prompt: str
    goal: str | None
    branch: str | None
    overlaps: list[str]


class ChangedFile(NamedTuple):
    path: str
    renamed_from: str
    deleted: bool
    blob: str
    hunks: list[tuple[int, str]] | None
    """Each hunk's first line number and its lines' hashes; None when they were not kept."""
    removed: str | None
    """The hashes of the removed lines; None when they were not kept."""
    doubt: str
    """Why the change may not be this turn's; empty when it is."""
    runs: str = ""
    """For each hash in `hunks`, one that survives re-wrapping; empty when they were not kept."""


class Turn(NamedTuple):
    """What changed between the trees `before`, hashed at `since`, and `after`, at `time`."""

    id: str
    time: str
    session: str
    harness: str
    files: list[ChangedFile]
    files_left_out: int
    before: str
    after: str
    since: str
    prompted: str
    """When the person's prompt arrived."""
    goal: str
    branch: str
    overlaps: list[str]
    """The other sessions that were at work in the same worktree."""

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]


def add(ledger: Ledger, data: TurnData) -> None:
    ledger.append("turn_change", data)


def find(
    records: Records,
    *,
    session: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = -1,
) -> list[Turn]:
    found = records.find("turn_change", session=session, since=since, until=until, limit=limit)
    return [*map(_turn, found)]


def matching(records: Records, search: Search) -> list[tuple[Turn, Match]]:
    return [(_turn(record), match) for record, match in records.matches(search, "turn_change")]


def after(records: Records, time: str, limit: int) -> list[Turn]:
    """The first turns from that time on, oldest first."""
    return [*map(_turn, records.find("turn_change", since=time, limit=limit, oldest_first=True))]


def naming(records: Records, prefix: str, limit: int) -> list[Turn]:
    """The turns that may have a path which starts so. The caller looks at their `files`."""
    return _containing(records, turn_digest.path(prefix), limit)


def with_line(records: Records, line_hash: str, limit: int) -> list[Turn]:
    return _containing(records, turn_digest.line(line_hash), limit)


def without_lines(records: Records, limit: int) -> list[Turn]:
    """The turns with a file whose lines were not kept."""
    return _containing(records, turn_digest.LINES_NOT_KEPT, limit)


def first_time(records: Records) -> str | None:
    return records.first_time("turn_change")


def _containing(records: Records, piece: bytes, limit: int) -> list[Turn]:
    return [*map(_turn, records.find("turn_change", turn_with=piece, limit=limit))]


def _turn(record: Record) -> Turn:
    data = record["data"]
    return Turn(
        id=record["id"],
        time=record["time"],
        session=record["session"],
        harness=record["harness"],
        files=[_changed_file(file) for file in objects(data, "files") if exact(file, "path")],
        files_left_out=count(data, "filesLeftOut") or 0,
        before=text(data, "before"),
        after=text(data, "after"),
        since=text(data, "since") or record["time"],
        prompted=text(data, "prompt") or record["time"],
        goal=text(data, "goal"),
        branch=text(data, "branch"),
        overlaps=texts(data, "overlaps"),
    )


def _changed_file(file: Mapping[str, object]) -> ChangedFile:
    hunks, removed = file.get("hunks", []), file.get("removed", "")
    return ChangedFile(
        path=exact(file, "path"),
        renamed_from=exact(file, "from"),
        deleted=file.get("deleted") is True,
        blob=text(file, "blob"),
        hunks=_hunks(hunks) if isinstance(hunks, list) else None,
        removed=removed if isinstance(removed, str) else None,
        doubt=text(file, "doubt"),
        runs=text(file, "runs"),
    )


def _hunks(stated: list[object]) -> list[tuple[int, str]]:
    found = []
    for hunk in stated:
        match hunk:
            case [int(start), str(hashes)]:
                found.append((start, hashes))
    return found
