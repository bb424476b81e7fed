"""The JSON of `why`: everything that is known about a path, or about one of its lines."""

from __future__ import annotations

import os
import re
from typing import TypedDict

from handrail.core import files, strings
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.notes import Notes
from handrail.orient.why import governed_by
from handrail.orient.why.authorship import SourceLine
from handrail.orient.why.commit import blame, name_in_head
from handrail.orient.why.governed_by import PathItem, UnresolvedItem
from handrail.orient.why.items import Attribution, StoryItem, TurnItem
from handrail.orient.why.line import past, recent_turns, story
from handrail.secrets import detector, redaction

_PLACE = re.compile(r"(.+?)(?::|#L)(-?\d{1,18})(?::\d+)?:?")


class ShownLine(Attribution):
    number: int
    text: str


Item = StoryItem | TurnItem | PathItem


class Answer(TypedDict):
    path: str
    exists: bool
    line: ShownLine | None
    earlierNames: list[str]
    items: list[Item]


class Unresolved(TypedDict):
    """The answer when no path is given."""

    path: None
    line: None
    items: list[UnresolvedItem]


def unresolved(repo: Repo) -> Unresolved:
    with Notes(repo, Ledger.of(repo), journal=False) as notes:
        return {"path": None, "line": None, "items": list(governed_by.unresolved(repo, notes))}


def about(repo: Repo, target: str, cwd: str | None = None) -> Answer:
    """`target` is `PATH` or `PATH:LINE`, from `cwd` (default: the root)."""
    path, number = _locate(repo, target, cwd or repo.root)
    line = None if number is None else _read_line(repo, path, number)
    ledger = Ledger.of(repo)
    shown: ShownLine | None = None
    items: list[Item]
    with Records(ledger) as records:
        in_head = name_in_head(repo, path) if os.path.isfile(repo.path(path)) else path
        commit = blame(repo, path, number, in_head) if number else None
        names, turns = past(repo, records, [path, in_head, *([commit.path] if commit else [])])
        if line and number:
            attribution, told = story(repo, records, line, names, commit)
            shown, items = {"number": number, "text": _shown(path, line), **attribution}, [*told]
        else:
            items = [*recent_turns(records, turns)]
    with Notes(repo, ledger) as notes:
        items += governed_by.items(repo, notes, names)
    return {
        "path": path,
        "exists": os.path.lexists(repo.path(path)),
        "line": shown,
        "earlierNames": names[1:],
        "items": items,
    }


def _locate(repo: Repo, target: str, cwd: str) -> tuple[str, int | None]:
    place = None if os.path.lexists(os.path.join(cwd, target)) else _PLACE.fullmatch(target)
    given = place[1] if place else target
    # `brief` and `map` print paths from the root, and those should work from any folder.
    if not os.path.lexists(os.path.join(cwd, given)) and os.path.lexists(repo.path(given)):
        cwd = repo.root
    if not given or (path := repo.relative(given, cwd)) is None:
        hint = f"Give a path inside {repo.root}."
        raise Refused("outside-project", f"`{given}` is not in this repository.", hint=hint)
    file, colon, rest = given.rpartition(":")
    if colon and not os.path.lexists(repo.path(path)) and os.path.isfile(os.path.join(cwd, file)):
        raise Refused(
            "bad-line",
            f"`{rest}` is not a line number.",
            hint=f"Ask for one line, as in `{file}:1`.",
        )
    return path, int(place[2]) if place else None


def _read_line(repo: Repo, path: str, number: int) -> SourceLine:
    hint = f"`handrail why {path}` answers for the whole path."
    if not os.path.isfile(repo.path(path)):
        raise Refused("no-such-file", f"There is no file {path}.", hint=hint)
    if os.path.getsize(repo.path(path)) > files.TEXT_LIMIT:
        limit = files.TEXT_LIMIT // 2**20
        raise Refused("too-large", f"{path} is larger than the limit of {limit} MiB.", hint=hint)
    content = files.read_bytes(repo.path(path)) or b""
    if b"\0" in content:
        raise Refused(
            "binary", f"{path} is binary or UTF-16, so git sees no lines in it.", hint=hint
        )
    count = content.count(b"\n") + (content[-1:] not in (b"", b"\n"))
    if not 1 <= number <= count:
        message = f"{path} has {strings.count(count, 'line')}, so there is no line {number}."
        raise Refused(
            "bad-line", message, hint="Lines are counted from 1, in the file as it is now."
        )
    return SourceLine(content, number)


def _shown(path: str, line: SourceLine) -> str:
    if detector.is_sensitive_path(path):
        return redaction.MARK
    return strings.one_line(
        redaction.redact(line.texts[line.at][:4000].decode("utf-8-sig", "replace")), 200
    )
