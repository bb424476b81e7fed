"""The ledger's entries with their outcomes. A reader of all kinds of note uses `memory.notes`.

`level` is the disclosure filter. Whatever goes into a file, to a remote or into a pull request
asks for `team` or `published`. A tombstoned entry is never returned.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from handrail.core import clock, strings
from handrail.core.repo import Repo
from handrail.documents.standing import Standing, standing_of
from handrail.ledger import citations, envelope, governed
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.ledger.weights import weight
from handrail.ledger.writer import ENTRY_KINDS, Ledger
from handrail.memory.decisions import conflicts, damage, team_ids
from handrail.memory.decisions.outcomes import Outcomes
from handrail.memory.note import AGENTS_NOTE, MODERATE, Note, Rival

if TYPE_CHECKING:
    from handrail.core.search import fts
    from handrail.core.search.ranking import Match
    from handrail.memory.decisions.code import Locator, Place

ENTRY_FIELDS = {
    "decision": (
        "question",
        "chosen",
        "rejected",
        "rationale",
        "reversibility",
        "blastRadius",
        "confidence",
    ),
    "finding": ("claim", "evidence", "premise", "scope"),
    "assumption": ("assumed", "ifWrong", "checked"),
    "blocker": ("blocked", "on", "owner", "clearedBy"),
    "progress": ("did", "next", "externalRef"),
    "constraint": ("statement", "origin", "scope", "expiry", "enforcement"),
}
REMEMBERED = "remembered"
"""The key in the data of a constraint that `remember` wrote. `record` cannot set it."""
_TITLES = ("question", "statement", "claim", "assumed", "blocked", "did")
_LAST_RESORTS = ("chosen", "next", "on", "ifWrong", "rationale")
_IS_ENTRY = f"kind IN {ENTRY_KINDS}"
# Left to choose, SQLite would fetch every entry by its kind and then sort them all.
_NEWEST = (
    "JOIN events e INDEXED BY events_newest USING (n)"
    f" WHERE e.{_IS_ENTRY} ORDER BY e.time DESC, e.id DESC"
)
_ABOUT = (
    "WHERE n IN (SELECT n FROM paths WHERE path IN (SELECT value FROM json_each(?)))"
    " ORDER BY time DESC, id DESC"
)
_PAGE = 50


class Entry:
    """The text in it is the user's, as stored: flatten or escape it for where it goes."""

    __slots__ = ("by", "code", "data", "event", "id", "kind", "live", "outcome", "rivals", "time")

    def __init__(self, event: Record, outcomes: Outcomes) -> None:
        self.event = event
        """The whole record. Its `source` holds a host name, so it is not for sharing."""
        self.id: str = event["id"]
        """What people call it. Links and queries use the event's own."""
        if self.id in outcomes.contested and event["disclosure"] != "private":
            self.id = team_ids.suffixed(self.id, team_ids.uid(event))
        self.kind: str = event["kind"]
        self.time: str = event["time"]
        self.data: Mapping[str, object] = event["data"]
        self.outcome = outcomes.name(event)
        self.live = not outcomes.is_retracted(event["id"])
        """Neither superseded nor invalidated."""
        self.code: list[Place] = []
        """Its files as they are now. Filled by `for_path`, `key_decisions` and `locate`."""
        self.by = team_ids.sharer(event) if team_ids.is_pulled(event) else ""
        self.rivals: list[Rival] = []
        """Filled by `with_conflicts`, which also names the author of one's own entry."""

    def text(self, field: str) -> str:
        return citations.text(self.data, field)

    @property
    def subject(self) -> str | None:
        return self.event.get("subject")

    @property
    def session(self) -> str:
        return self.event["session"]

    @property
    def disclosure(self) -> str:
        return self.event["disclosure"]

    @property
    def rejected(self) -> list[str]:
        return citations.texts(self.data, "rejected")

    @property
    def paths(self) -> list[str]:
        return citations.paths(self.event)

    @property
    def remembered(self) -> bool:
        return is_remembered(self.event)

    @property
    def is_agents(self) -> bool:
        """An agent remembered it. Of other entries, `author` is only what the caller stated."""
        return self.remembered and self.event["author"] != "human"

    @property
    def title(self) -> str:
        if stated := next(filter(None, map(self.text, _TITLES)), ""):
            return AGENTS_NOTE + stated if self.is_agents else stated
        for field, noun in (("invalidates", "Retraction"), ("supersedes", "Supersession")):
            if target := self.text(field):
                return f"{noun} of {target}"
        return next(filter(None, map(self.text, _LAST_RESORTS)), self.id)

    @property
    def expired(self) -> bool:
        """It is a constraint that is past its expiry, or that states nothing."""
        if self.kind != "constraint":
            return False
        ends = expiry(self.text("expiry"))
        return not self.text("statement") or (ends is not None and clock.now_ms() >= ends)

    @property
    def standing(self) -> Standing:
        return standing_of(self.outcome, superseded=not self.live, expired=self.expired)

    @property
    def in_force(self) -> bool:
        return self.standing == "in force"

    @property
    def stale(self) -> bool:
        """Its code has changed or gone since it was recorded."""
        return any(p.state in ("changed", "gone") for p in self.code) and not self.remembered

    @property
    def staleness(self) -> str:
        """What has happened to its code, as in `src/a.py has changed since`; else empty."""
        news = () if self.remembered else (place.describe() for place in self.code)
        return "; ".join(filter(None, news))

    def summary(self, limit: int = 160) -> str:
        return self.note().summary(limit)

    def note(self) -> Note:
        data = self.data
        details = {
            name: texts
            for name in ENTRY_FIELDS.get(self.kind, ())
            if name in data and (texts := citations.texts(data, name))
        }
        scope = [place.path for place in self.code] or self.paths
        if self.subject and not scope:
            details["about"] = [self.subject]
        for item in citations.objects(self.data, "influences"):
            if item.get("type") != "journal":
                source = citations.text(item, "ref") or "the model's own knowledge"
                details.setdefault("sources", []).append(source)
        return Note(
            store="ledger",
            kind=self.kind,
            id=self.id,
            title=self.title,
            source=f"handrail show --id {self.id}",
            disclosure=self.disclosure,
            standing=self.standing,
            status=self.outcome,
            time=self.time,
            author=self.event["author"],
            session=self.session,
            chosen=self.text("chosen"),
            rationale=self.text("rationale"),
            rejected=self.rejected,
            details=details,
            weight=self._weight(),
            scope=scope,
            links=citations.links(self.data),
            stale=self.stale,
            staleness=self.staleness,
            remembered=self.remembered,
            by=self.by,
            rivals=self.rivals,
        )

    def _weight(self) -> int | None:
        """The index weighs no decision that only rejects, but its file's editor should hear it."""
        indexed = weight(self.event)
        only_rejects = indexed is None and self.kind == "decision" and self.rejected
        return MODERATE if only_rejects else indexed


def is_remembered(event: Record) -> bool:
    return event["kind"] == "constraint" and event["data"].get(REMEMBERED) is True


def expiry(text: str) -> int | None:
    """When a constraint ends, in epoch milliseconds. A bare date lasts through that day."""
    if not text or (start := clock.parse_iso(text)) is None:
        return None
    return start + (86_400_000 if len(text) <= len("2026-01-31") else 0)


def entries(
    ledger: Ledger, level: str, ids: Iterable[str] | None = None, limit: int | None = None
) -> list[Entry]:
    """Entries of the six kinds, newest first."""
    with Records(ledger) as records:
        if ids is None and limit is None:
            return every(records, level, Outcomes.of_all(records))
        if ids is None:
            return _first(records, level, limit, _NEWEST, [])
        clause = (
            f"WHERE +{_IS_ENTRY} AND id IN (SELECT value FROM json_each(?))"
            " ORDER BY time DESC, id DESC"
        )
        stored = [team_ids.stored_id(records, id) for id in ids]
        return _first(records, level, limit, clause, [json.dumps(stored)])


def between(ledger: Ledger, level: str, since: str, until: str, limit: int) -> list[Entry]:
    """Newest first."""
    clause = f"WHERE {_IS_ENTRY} AND time >= ? AND time < ? ORDER BY time DESC, id DESC"
    with Records(ledger) as records:
        return with_conflicts(records, _first(records, level, limit, clause, [since, until]))


def remembered(ledger: Ledger) -> list[Entry]:
    """What `remember` wrote and is still in force, newest first."""
    clause = "WHERE kind = 'constraint' AND instr(body, ?) ORDER BY time DESC, id DESC"
    with Records(ledger) as records:
        found = _first(records, "private", None, clause, [f'"{REMEMBERED}":true'])
    return [entry for entry in found if entry.remembered and entry.in_force]


def in_conflict(ledger: Ledger) -> list[list[Entry]]:
    """The sides of each conflict, oldest first."""
    with Records(ledger) as records:
        rivals = conflicts.rivals(records)
        sides = _sides(records, rivals)
    groups = {frozenset([id, *(event["id"] for event in others)]) for id, others in rivals.items()}
    whole = [ids for ids in groups if not any(ids < other for other in groups)]
    found = [sorted((sides[id] for id in ids), key=lambda e: (e.time, e.id)) for ids in whole]
    return sorted(found, key=lambda group: [(entry.time, entry.id) for entry in group])


def describe_conflict(sides: list[Entry]) -> str:
    notes = [entry.note().redacted() for entry in sides]
    said = [f"{n.by} chose {strings.one_line(n.chosen, 120)} ({n.id})" for n in notes]
    return strings.one_line(f"{strings.one_line(notes[0].title, 120)} {'; '.join(said)}")


def with_conflicts(records: Records, found: list[Entry]) -> list[Entry]:
    """Fill in each entry's `rivals`, private ones included."""
    decided = [entry for entry in found if entry.text("chosen") and entry.live]
    rivals = conflicts.rivals(records) if decided else {}
    sides = _sides(records, rivals)
    for entry in decided:
        if (id := entry.event["id"]) in rivals:
            others = (sides[event["id"]] for event in rivals[id])
            entry.by = sides[id].by
            entry.rivals = [Rival(e.id, e.by, e.text("chosen"), e.disclosure) for e in others]
    return found


def _sides(records: Records, rivals: dict[str, list[Record]]) -> dict[str, Entry]:
    """Each decision in a conflict, by its stored id, with the name of its author."""
    if not rivals:
        return {}
    outcomes, name = Outcomes.of(records, rivals), team_ids.own_name(records.ledger.repo)
    sides = {event["id"]: Entry(event, outcomes) for others in rivals.values() for event in others}
    for entry in sides.values():
        entry.by = entry.by or name or "this clone's owner"
    return sides


def every(records: Records, level: str, outcomes: Outcomes) -> list[Entry]:
    events = records.select(f"WHERE {_IS_ENTRY}")
    events.sort(key=lambda event: (envelope.instant(event), event["id"]), reverse=True)
    return _visible(events, level, outcomes)


def for_rendering(ledger: Ledger) -> list[Entry]:
    """Every entry, newest first and located, with the outcome that a digest gives it."""
    with Records(ledger) as records:
        damage.refuse_if_any(records, "render")  # the lost line may be a retraction or an erasure
        outcomes = Outcomes.of_all(records).without_erased_edges()
        return locate(records, every(records, "private", outcomes))


def rendered_about(records: Records, paths: Iterable[str], level: str) -> tuple[list[Entry], int]:
    """Like `for_rendering`, those about the paths; and how many in all are above `level`."""
    damage.refuse_if_any(records, "render")
    outcomes = Outcomes.of_all(records).without_erased_edges()
    locator = _locator(records.ledger.repo, records) if records.ledger.repo else None
    found = _visible(records.select(_ABOUT, _names(locator, paths)), "private", outcomes)
    hidden = envelope.DISCLOSURES[: envelope.DISCLOSURES.index(level)]
    sql = f"SELECT id FROM records WHERE {_IS_ENTRY} AND instr(?, disclosure)"
    withheld = {id for (id,) in records.rows(sql, " ".join(hidden))} - outcomes.erased
    return locate(records, found), len(withheld)


def _names(locator: Locator | None, paths: Iterable[str]) -> str:
    """The paths, the folders above them and their earlier names, as a JSON list."""
    names = {name for path in paths for name in governed.with_folders(path)}
    moves = locator.moves(locator.named()) if locator else {}
    return json.dumps([*names, *(old for old, now in moves.items() if now in names)])


def for_path(ledger: Ledger, *paths: str) -> list[Entry]:
    """Entries about one of the paths, a folder above it or an earlier name of it.

    Those in force come first, then the newest. Each has its `code`, `stale` and `staleness`.
    """
    with Records(ledger) as records:
        locator = _locator(ledger.repo, records) if ledger.repo else None
        found = _first(records, "private", None, _ABOUT, [_names(locator, paths)])
        for entry in found:
            entry.code = locator.places(entry.event) if locator else []
        with_conflicts(records, found)
    return sorted(found, key=lambda entry: not entry.in_force)


def matches(ledger: Ledger, search: fts.Search, level: str) -> list[tuple[Entry, Match]]:
    """The entries that hold any of the words, retracted ones included."""
    with Records(ledger) as records:
        found = records.matches(search, *ENTRY_KINDS)
        outcomes = Outcomes.of(records, (event["id"] for event, _ in found))
        hits = [
            (entry, match) for event, match in found for entry in _visible([event], level, outcomes)
        ]
        with_conflicts(records, [entry for entry, _ in hits])
        return hits


def key_decisions(ledger: Ledger, limit: int = 5, level: str = "private") -> list[Entry]:
    """Decisions and constraints in force: the hardest to undo first, then the newest.

    What was remembered is left out, since a packet gives it a place of its own.
    """

    def is_wanted(entry: Entry) -> bool:
        return entry.in_force and not entry.remembered

    clause = "JOIN weights w USING (n) ORDER BY w.weight, w.time DESC, w.id DESC"
    with Records(ledger) as records:
        return locate(records, _first(records, level, limit, clause, [], is_wanted))


def locate(records: Records, found: list[Entry]) -> list[Entry]:
    """Fill in each entry's `code` and `rivals`."""
    if records.ledger.repo and any(entry.paths for entry in found):
        locator = _locator(records.ledger.repo, records)
        for entry in found:
            entry.code = locator.places(entry.event) if entry.kind in ENTRY_KINDS else []
    return with_conflicts(records, found)


def _locator(repo: Repo, records: Records) -> Locator:
    from handrail.memory.decisions.code import Locator  # a search need not load git

    return Locator(repo, records)


def _first(
    records: Records,
    level: str,
    limit: int | None,
    clause: str,
    values: list[str],
    wanted: Callable[[Entry], bool] = lambda _: True,
) -> list[Entry]:
    """Read in growing pages, until enough entries have passed the filters."""
    found: list[Entry] = []
    offset, size = 0, -1 if limit is None else max(_PAGE, limit)
    while True:
        events = records.select(f"{clause} LIMIT ? OFFSET ?", *values, size, offset)
        outcomes = Outcomes.of(records, (event["id"] for event in events))
        found += filter(wanted, _visible(events, level, outcomes))
        if limit is None or len(found) >= limit or len(events) < size:
            return found[:limit]
        offset, size = offset + size, size * 4


def _visible(events: list[Record], level: str, outcomes: Outcomes) -> list[Entry]:
    return [
        Entry(event, outcomes)
        for event in events
        if envelope.visible(event, level) and event["id"] not in outcomes.erased
    ]
