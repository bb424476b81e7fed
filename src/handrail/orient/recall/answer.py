"""Notes, goals, changes and sessions as one list: the best for a query, or all of some days."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from typing import NamedTuple, Self, TypedDict

from handrail.core import clock, settings
from handrail.core.repo import Repo
from handrail.core.search import fts
from handrail.core.search.query import Query
from handrail.core.search.ranking import Match
from handrail.ledger.kinds import goal_events, turn_changes
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.chat import previews
from handrail.memory.chat.search import ChatIndex, SessionMatch
from handrail.memory.notes import WRITTEN_DOWN, Notes
from handrail.orient.recall import items
from handrail.orient.recall.items import Item
from handrail.orient.recall.past_session import PastSession

_FOUND, _DONE = 8, 40
"""How many items are listed for a query, and without one."""
_MESSAGES = 3
_WEAKEST = 0.15
"""The share of the best score below which a match is not worth its lines."""
_END_OF_TIME = "9999"


class Recalled(TypedDict):
    query: str
    since: str | None
    byDay: bool
    """The items are all that was done, the latest first, and not a ranking."""
    items: list[Item]
    more: bool
    """The limit left some out."""


class _Candidate(NamedTuple):
    match: Match
    worth: float
    key: tuple[str, str]
    """Of the candidates with one key, only the best is listed."""
    item: Callable[[], Item | None]
    """Only what is listed is read."""


class Memory:
    """All that the ledger's actor may be shown; use it with `with`."""

    def __init__(self, repo: Repo, ledger: Ledger) -> None:
        self._repo, self._ledger, actor = repo, ledger, ledger.actor
        anywhere = actor.harness == "other" or settings.current(repo).chat.cross_harness
        self._harness = None if anywhere else actor.harness
        self._open = ExitStack()

    def __enter__(self) -> Self:
        self._records = self._open.enter_context(Records(self._ledger))
        self._records.settle()
        self._notes = self._open.enter_context(Notes(self._repo, self._ledger))
        self._age_limit = previews.shown_since(self._ledger) or ""
        chat = ChatIndex(self._ledger) if self._age_limit else None
        self._chat = self._open.enter_context(chat) if chat and chat.files else None
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def search(self, query: Query, limit: int) -> tuple[list[Item], bool]:
        """The best items, and whether there are more."""
        search = fts.Search(query, limit)
        found = list(self._candidates(search))
        scores = search.scores([one.match for one in found])
        ranked = sorted(
            zip(scores, found, strict=True),
            key=lambda pair: (pair[0] * pair[1].worth, pair[1].match.last),
            reverse=True,
        )
        least = _WEAKEST * max(scores, default=0)
        best: dict[tuple[str, str], _Candidate] = {}
        for score, one in ranked:
            if score >= least:
                best.setdefault(one.key, one)
        listed = [one.item() for one in list(best.values())[:limit]]
        return _without_repeated_changes([*filter(None, listed)]), len(best) > limit

    def _candidates(self, search: fts.Search) -> Iterator[_Candidate]:
        query, records = search.query, self._records
        for hit in self._notes.matches(search):
            item = partial(items.of_note, hit.note, hit.texts, query)
            yield _Candidate(hit.match, hit.worth, ("note", hit.note.source), item)
        for goal, match in goal_events.matching(records, search):
            yield _Candidate(
                match, WRITTEN_DOWN, ("goal", goal), partial(items.of_goal, records, goal)
            )
        for turn, match in turn_changes.matching(records, search):
            item = partial(items.of_change, records, [turn], query)
            yield _Candidate(match, 1, ("change", turn.session), item)
        if self._chat:
            # The caller's own question would otherwise be its own best answer.
            own, chat = self._ledger.actor.session, self._chat
            for one in chat.matches(search, self._age_limit, but=own, harness=self._harness):
                key = ("chat", one.source.session)
                yield _Candidate(one.match, 1, key, partial(self._hits, chat, one, search))

    def _hits(self, chat: ChatIndex, found: SessionMatch, search: fts.Search) -> Item | None:
        session = PastSession(found.source, chat, self._records)
        oldest = chat.limit_for(found.source, self._age_limit)
        numbers = [
            number
            for number in found.best_messages(search.weights(), _MESSAGES)
            if number < len(session.said) and session.said[number]["time"] >= oldest
        ]
        if not numbers:  # the session was cleared just now
            return None
        numbers.insert(1, session.answer_to(numbers[0]))
        return session.item(list(dict.fromkeys(numbers))[:_MESSAGES], search.query)

    def done(self, since: str, until: str | None, limit: int) -> tuple[list[Item], bool]:
        """Each session once for each of its days, with goals and notes, the latest first."""
        end, nothing = until or _END_OF_TIME, Query("")
        found = list(self._session_days(since, end, limit + 1, nothing))
        told = {item["id"] for item in found}
        turns = turn_changes.find(self._records, since=since, until=until)
        untold = {turn.session: turn for turn in reversed(turns) if turn.session not in told}
        for last in sorted(untold.values(), key=lambda turn: turn.time)[-limit - 1 :]:
            own = [turn for turn in turns if turn.session == last.session]
            found.append(items.of_change(self._records, own, nothing))
        events = goal_events.find(self._records, since=since, until=until)
        for goal, event in list({one.goal: one for one in reversed(events) if one.goal}.items())[
            -limit - 1 :
        ]:
            found.append({**items.of_goal(self._records, goal), "time": event.time})
        notes = self._notes.between(since, end, limit + 1)
        found += [items.of_note(note, (), nothing) for note in notes]
        found.sort(key=lambda item: item["time"] or "", reverse=True)
        return found[:limit], len(found) > limit

    def _session_days(self, since: str, until: str, limit: int, nothing: Query) -> Iterator[Item]:
        """What was first asked on a day, and the day's last reply."""
        if (chat := self._chat) is None:
            return
        active = [s for s in chat.active(since, until) if self._harness in (None, s.harness)]
        for source in active[:limit]:
            session = PastSession(source, chat, self._records)
            said, oldest = session.said, max(since, chat.limit_for(source, self._age_limit))
            recent = [n for n in range(len(said)) if oldest <= said[n]["time"] < until]
            days = {n: clock.local(said[n]["time"])[:10] for n in recent}
            for _, of_day in groupby(days, days.get):
                numbers = list(of_day)
                spoken = [n for n in numbers if said[n]["role"] in ("user", "agent")] or numbers
                yield session.item(sorted({spoken[0], spoken[-1]}), nothing, span=True)


def recall(repo: Repo, ledger: Ledger, text: str, since: str | None, limit: int | None) -> Recalled:
    """A query that is empty, or only a date, asks what was done: by default in the last week."""
    query = Query(text, since or "")
    by_day = not text.strip() or query.is_only_a_date
    with Memory(repo, ledger) as memory:
        if not by_day:
            found, more = memory.search(query, limit or _FOUND)
        elif query.period:
            since = max(since or "", clock.iso(query.period.start))
            found, more = memory.done(since, clock.iso(query.period.end), limit or _DONE)
        else:
            since = since or clock.iso(clock.now_ms() - 7 * 86_400_000)
            found, more = memory.done(since, None, limit or _DONE)
    return {"query": text, "since": since, "byDay": by_day, "items": found, "more": more}


def _without_repeated_changes(found: list[Item]) -> list[Item]:
    """A change says nothing new where a listed goal or session names its files and its checks."""
    others = [item for item in found if item["kind"] != "change"]

    def is_repeated(change: Item) -> bool:
        return any(
            set(change["files"]) <= set(other.get("files", ()))
            and change["checks"] == other["checks"]
            for other in others
        )

    return [item for item in found if item["kind"] != "change" or not is_repeated(item)]
