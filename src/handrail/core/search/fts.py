"""One search over any of the parts of the index."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from handrail.core import clock
from handrail.core.search import ranking, words
from handrail.core.search.query import Query, may_go_on
from handrail.core.search.ranking import Match
from handrail.core.sqlite_index import Index

_RERANKED = 40
_MOST_LONGER = 12
_PAST_EVERY_WORD = "\U0010ffff"


class _Vocabulary(NamedTuple):
    """What one part of the index has for a query."""

    expression: str
    forms: dict[str, list[str]]
    """The indexed terms that are each term of the query, and those that are only `related`."""
    related: dict[str, list[str]]


class Search:
    """Gathers matches from parts of the index, and scores them as if the parts were one."""

    def __init__(self, query: Query, limit: int) -> None:
        self.query, self._most = query, max(_RERANKED, 2 * limit)
        self._documents = 0
        self._holding: Counter[str] = Counter()
        self._parts: dict[str, _Vocabulary] = {}

    def within(self, index: Index, test: str, *values: object) -> list[Match]:
        """The likeliest documents, by BM25 alone, that pass a test of the row `searched s`."""
        if index.path not in self._parts:
            self._parts[index.path] = self._look_up(index)
        part, period = self._parts[index.path], self.query.period
        if not part.expression:
            return []
        days = map(clock.iso, (period.start, period.end)) if period else ("", "")
        rows = index.rows(
            "SELECT s.n, s.length, s.first, s.last FROM words CROSS JOIN searched s"
            f" ON s.n = words.rowid WHERE words MATCH ? AND s.last >= ? AND {test}"
            " ORDER BY bm25(words) * (1 + (s.last >= ? AND s.first < ?)), s.last DESC LIMIT ?",
            *(part.expression, self.query.since, *values, *days, self._most),
        )
        numbers = [row[0] for row in rows]
        places, related = (_places(index, forms, numbers) for forms in (part.forms, part.related))
        return [
            Match(n, length, first, last, places[n], _without(related[n], places[n]))
            for n, length, first, last in rows
        ]

    def weights(self) -> dict[str, float]:
        """How much each term tells, in the parts that have been searched."""
        return {t: ranking.rarity(self._documents, self._holding[t]) for t in self.query.terms}

    def scores(self, matches: Sequence[Match]) -> list[float]:
        return ranking.scores(self.query, matches, self.weights())

    def _look_up(self, index: Index) -> _Vocabulary:
        if not (documents := index.rows("SELECT count(*) FROM words_docsize")[0][0]):
            return _Vocabulary("", {}, {})
        self._documents += documents
        forms, related, phrases = {}, {}, []
        for term, word in self.query.terms.items():
            end = term + _PAST_EVERY_WORD if may_go_on(term) else term
            sql = "SELECT term, doc FROM terms WHERE term >= ? AND term <= ? ORDER BY doc DESC"
            found = dict(index.rows(sql, term, end))
            longer = [other for other in found if other not in self.query.terms]
            if words.is_partial(term):
                forms[term], holding = list(found), min(documents, sum(found.values()))
            else:
                forms[term], holding = [term] * (term in found), found.get(term, 0)
                shorter = [term[:size] for size in range(4, len(term)) if term.isalpha()]
                related[term] = longer[:_MOST_LONGER] + shorter
            self._holding[term] += holding
            if holding and not words.is_partial(term):
                phrases.append(f'"{word}"')
            elif found:
                phrases.append(f'"{word}"*')
        for first, second in self.query.pairs:
            if forms[first] and forms[second]:
                phrases.append(f'"{self.query.terms[first]} {self.query.terms[second]}"')
        return _Vocabulary(" OR ".join(phrases), forms, related)


def _places(
    index: Index, forms: dict[str, list[str]], numbers: list[int]
) -> dict[int, dict[str, list[int]]]:
    """For each of these documents, where it has any form of each term."""
    found: dict[int, dict[str, list[int]]] = {n: {} for n in numbers}
    sql = (
        "SELECT doc, json_group_array(offset) FROM json_each(?) form CROSS JOIN places"
        " ON term = form.value WHERE +doc IN (SELECT value FROM json_each(?)) GROUP BY doc"
    )
    for term, indexed in forms.items():
        if not (numbers and indexed):
            continue
        for n, offsets in index.rows(sql, json.dumps(indexed), json.dumps(numbers)):
            found[n][term] = sorted(json.loads(offsets))
    return found


def _without(related: dict[str, list[int]], held: dict[str, list[int]]) -> dict[str, list[int]]:
    return {term: places for term, places in related.items() if term not in held}
