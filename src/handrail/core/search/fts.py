"""The full-text tables that every part of the index has, and one search over any of the parts."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from handrail.core import clock
from handrail.core.search import ranking, words
from handrail.core.search.query import TOKENIZER, Query, may_go_on
from handrail.core.search.ranking import Match
from handrail.core.sqlite_index import Index

_RERANKED = 40
_MOST_LONGER = 12
_PAST_EVERY_WORD = "\U0010ffff"


def schema(documents: str) -> str:
    """The tables for searching the rows of the table `documents`, which they come and go with."""
    # `words` keeps no copy of a text, but must be given it again to forget it: hence `packed`.
    return f"""
        CREATE TABLE searched (
            n INTEGER PRIMARY KEY REFERENCES {documents} ON DELETE CASCADE,
            kind TEXT, length INTEGER, first TEXT, last TEXT, packed BLOB
        );
        CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = '{TOKENIZER}');
        CREATE VIRTUAL TABLE terms USING fts5vocab (words, row);
        CREATE VIRTUAL TABLE places USING fts5vocab (words, instance);
        CREATE TRIGGER unsearched AFTER DELETE ON searched BEGIN
            INSERT INTO words (words, rowid, text) VALUES ('delete', old.n, inflate(old.packed));
        END;
    """


def add(
    db: sqlite3.Connection, n: int | None, found: list[str], kind: str, first: str, last: str = ""
) -> None:
    """Make row `n` searchable by the words that `words.of_text` found in it."""
    text = " ".join(found)
    row = (n, kind, len(found), first, last or first, zlib.compress(text.encode()))
    db.execute("INSERT INTO searched VALUES (?, ?, ?, ?, ?, ?)", row)
    db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (n, text))


def purge(db: sqlite3.Connection) -> None:
    """Drop the words of deleted rows, which a full-text table keeps until it merges."""
    db.execute("INSERT INTO words (words) VALUES ('optimize')")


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
        documents = index.rows("SELECT count(*) FROM words_docsize")[0][0]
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
    for term, indexed in forms.items() if numbers else ():
        for n, offsets in index.rows(sql, json.dumps(indexed), json.dumps(numbers)):
            found[n][term] = sorted(json.loads(offsets))
    return found


def _without(related: dict[str, list[int]], held: dict[str, list[int]]) -> dict[str, list[int]]:
    return {term: places for term, places in related.items() if term not in held}
