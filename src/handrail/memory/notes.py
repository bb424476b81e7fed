"""Reading remembered knowledge, wherever it is kept. Every reader of notes comes through here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

from handrail.core.repo import Repo
from handrail.ledger.envelope import DISCLOSURES
from handrail.ledger.writer import ENTRY_KINDS, Ledger
from handrail.memory.decisions import entries, team_ids
from handrail.memory.index import NoteIndex
from handrail.memory.note import DECISION_KINDS, Note

if TYPE_CHECKING:
    from handrail.core.search import fts
    from handrail.core.search.ranking import Match

Kinds = Collection[str] | None
"""The values of `Note.kind` that are wanted; None for all."""

WRITTEN_DOWN, _RETIRED = 1.4, 0.6
"""What a note in force, and one that is not, counts for in a search, where talk counts for 1."""
_STORE_ORDER = ("ledger", "adr", "lesson", "journal")


class Hit(NamedTuple):
    note: Note
    texts: Sequence[str]
    """The summary and the text of its file; none for a ledger entry."""
    match: Match

    @property
    def worth(self) -> float:
        """What its score is multiplied by."""
        return _RETIRED if self.note.retired else WRITTEN_DOWN


class Disclosed(NamedTuple):
    shown: list[Note]
    withheld: int


class Notes:
    """The notes of one worktree; use it with `with`.

    `level` is the disclosure filter: whatever goes into a file, to a remote or into a pull request
    asks for `team` or `published`. Without `journal`, the work journal is left unread. A reader
    of decisions alone need not be `thorough`, which looks at each file of a large journal.
    """

    def __init__(
        self,
        repo: Repo,
        ledger: Ledger,
        level: str = "private",
        *,
        journal: bool = True,
        thorough: bool = True,
    ) -> None:
        self._ledger, self._level = ledger, level
        self._index = NoteIndex(repo, journal=journal, thorough=thorough)

    def __enter__(self) -> Self:
        self._index.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._index.__exit__()

    def for_path(self, *paths: str, kinds: Kinds = None, mentions: int = 0) -> list[Note]:
        """The notes about any of the paths, whatever their standing; those in force come first.

        `mentions` is how many of the latest journal entries that merely name a path to add.
        """
        found = self._index.about(paths, kinds)
        found += (entry.note() for entry in entries.for_path(self._ledger, *paths))
        if mentions:
            found += self._index.mentioning(paths, mentions)
        return sorted(self._wanted(found, kinds), key=lambda note: not note.in_force)

    def matches(self, search: fts.Search, kinds: Kinds = None) -> list[Hit]:
        """The notes that hold any of the words, retired ones included, for the search to score."""
        in_ledger = entries.matches(self._ledger, search, self._level)
        hits = [Hit(entry.note(), (), match) for entry, match in in_ledger]
        hits += [Hit(*found) for found in self._index.matches(search, kinds)]
        by_source = {hit.note.source: hit for hit in hits}
        return [by_source[note.source] for note in self._wanted((hit.note for hit in hits), kinds)]

    def search(self, text: str, limit: int, kinds: Kinds = None) -> list[Hit]:
        """The notes that best match plain words."""
        from handrail.core.search import fts  # most readers of notes search nothing
        from handrail.core.search.query import Query

        search = fts.Search(Query(text), limit)
        hits = self.matches(search, kinds)
        scored = zip(search.scores([hit.match for hit in hits]), hits, strict=True)
        return [hit for _, hit in sorted(scored, key=lambda p: -p[0] * p[1].worth)][:limit]

    def between(self, since: str, until: str, limit: int) -> list[Note]:
        """Up to `limit` of the ledger's latest notes, and as many of those in files."""
        in_ledger = entries.between(self._ledger, self._level, since, until, limit)
        found = [entry.note() for entry in in_ledger]
        return self._wanted([*found, *self._index.between(since, until, limit)], None)

    def key_notes(self, limit: int = 5, also: Collection[str] = ()) -> list[Note]:
        """The binding notes that matter most: the hardest to undo, then each store's newest.

        `also` holds the ids of journal decisions to add, if they bind, beyond the limit.
        """
        in_ledger = entries.key_decisions(self._ledger, 2 * limit, self._level)
        found = [*(entry.note() for entry in in_ledger), *self._index.every(DECISION_KINDS)]
        ranked = binding(self._wanted(found, None))
        return ranked[:limit] + [note for note in ranked[limit:] if note.id in also]

    def all(self, kinds: Kinds = None) -> Disclosed:
        """Newest first. A damaged ledger is refused, since it may have lost a retraction."""
        found = self._index.every(kinds)
        if kinds is None or not set(kinds).isdisjoint(ENTRY_KINDS):
            found += (entry.note() for entry in entries.for_rendering(self._ledger))
        found = [note for note in found if kinds is None or note.kind in kinds]
        shown = sorted(self._wanted(found, None), key=lambda note: note.time, reverse=True)
        return Disclosed(shown, len(found) - len(shown))

    def _wanted(self, found: Iterable[Note], kinds: Kinds) -> list[Note]:
        """Each once, if it is of a wanted kind and may be shown at this level."""
        allowed = DISCLOSURES[DISCLOSURES.index(self._level) :]
        return [
            note._replace(rivals=[rival for rival in note.rivals if rival.disclosure in allowed])
            if note.rivals
            else note
            for note in {note.source: note for note in found}.values()
            if note.disclosure in allowed and (kinds is None or note.kind in kinds)
        ]


def binding(found: Sequence[Note]) -> list[Note]:
    """Those that an agent should keep to, the gravest first, and each store in turn among equals.

    An entry that has become an ADR is left to that ADR, which may since have been superseded.
    """
    promoted = [n for n in found if n.promoted_from and n.standing not in ("proposed", "rejected")]

    def is_promoted(note: Note) -> bool:
        # Ids are chosen freely, so the ADR may come from a colleague's entry of the same name.
        return any(
            team_ids.plain(record.promoted_from) == team_ids.plain(note.id)
            and (record.title == note.title or any(map(record.covers, note.scope)))
            for record in promoted
        )

    kept = [note for note in found if note.binds and not is_promoted(note)]
    weights = sorted({note.weight or 0 for note in kept})
    return [note for weight in weights for note in _in_turns(n for n in kept if n.weight == weight)]


def _in_turns(found: Iterable[Note]) -> list[Note]:
    """Each store's first note, then each store's second, so that no store crowds out another."""
    seen: Counter[tuple[str, bool]] = Counter()
    placed = []
    for note in found:
        seen[note.store, note.retired] += 1
        placed.append((seen[note.store, note.retired], _STORE_ORDER.index(note.store), note))
    return [note for *_, note in sorted(placed, key=lambda place: place[:2])]
