"""What a person asked for: plain words with no syntax, and perhaps a date."""

from __future__ import annotations

import atexit
import re
import sqlite3
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from handrail.core import clock, strings
from handrail.core.search import periods, words
from handrail.core.search.tables import TOKENIZER

_MOST_TERMS = 32
_LONGEST = 4000
_FILLER_WORDS = """
    a about after again all also am an and any are as at be because been before being both but by
    can could d did do does doing don done each for from had has have having he her here hers him
    his how i if in into is it its just ll m me might more most my no not of on only or other our
    out over re s she should so some such t than that the their them then there these they this
    those to too up us use used ve very was we were what when where whether which while who whom
    why will with would you your
"""
_FILLER = frozenset(_FILLER_WORDS.split())
_DOING = frozenset(("happen", "happened", "work", "worked", "change", "changed", "get"))


class Query:
    """`since` is a time before which nothing is wanted."""

    def __init__(self, text: str, since: str = "") -> None:
        self.since, text = since, strings.one_line(text[:_LONGEST])
        self.period = periods.named(text, clock.now_ms())
        typed = words.of_query(text)
        telling = [word for word in typed if word not in _FILLER] or typed
        kept = list(dict.fromkeys(telling))[:_MOST_TERMS]
        self._stems = stems = _stems(kept)
        self.terms = {stems[word]: word for word in kept}
        """Each stem, with a word that has it."""
        in_order = [stems[word] for word in telling if word in kept]
        self.pairs = list(dict.fromkeys(pairwise(in_order)))[:_MOST_TERMS]
        """The stems that follow each other."""
        dating = words.of_query(self.period.words) if self.period else None
        self.is_only_a_date = dating is not None and _DOING.union(dating).issuperset(telling)
        """As "what did I do yesterday" is."""

    def excerpt(self, text: str, limit: int) -> str:
        """The part of a text, on one line, that holds most of the terms."""
        if len(flat := strings.one_line(text)) <= limit:
            return flat
        found = self._found_in(flat)

        def held_from(at: int) -> int:
            end = bisect_left(found, (found[at][0] + limit * 2 // 3,))
            return len({term for _, term in found[at:end]})

        first = found[max(range(len(found)), key=held_from)][0] if found else 0
        start = min(max(0, first - limit // 4), len(flat) - limit + 1)
        if start and (sentence := flat.rfind(". ", start, first)) >= 0:
            start = sentence + 2
        elif start and (space := flat.find(" ", start - 1, min(first, start + 20))) >= 0:
            start = space + 1
        return strings.one_line("…" * bool(start) + flat[start:], limit)

    def held_by(self, text: str) -> set[str]:
        return {term for _, term in self._found_in(text)}

    def _found_in(self, flat: str) -> list[tuple[int, str]]:
        """About where each term stands in a line. A longer word that starts with one counts."""
        starts = tuple(term[: max(2, len(term) - 2)] for term in self.terms)
        # Only these pieces are worth taking apart. An irregular form, such as "wrote", is missed.
        likely = re.compile("|".join([*map(re.escape, starts), r"[^\x00-\x7f]"]))
        lower, placed, end = flat.lower(), [], 0
        while self.terms and (hit := likely.search(lower, end)):
            at, end = lower.rfind(" ", 0, hit.start()) + 1, lower.find(" ", hit.start())
            end = len(lower) if end < 0 else end
            for word in words.of_text(flat[at:end]):
                if word.startswith(starts):
                    at = max(at, lower.find(word, at, end))  # not found if it has accents
                    placed.append((at, word))
        stems = self._stems
        stems |= _stems({word for _, word in placed} - stems.keys())
        return [
            (place, term)
            for place, word in placed
            for term in self.terms
            if stems[word] == term or (stems[word].startswith(term) and may_go_on(term))
        ]


def may_go_on(term: str) -> bool:
    """Whether a longer word that starts so may be meant: `auth`, the start of a hash, `猫`."""
    return len(term) >= (4 if term.isalpha() else 7) or words.is_partial(term)


def _stems(found: Iterable[str]) -> dict[str, str]:
    if not (listed := list(found)):
        return {}
    db = _stemmer()
    db.execute("INSERT INTO t VALUES (?)", (" ".join(listed),))
    stems = {listed[at]: stem for at, stem in db.execute("SELECT offset, term FROM stems")}
    db.rollback()
    return stems


@cache
def _stemmer() -> sqlite3.Connection:
    """SQLite gives out its stemmer's work only through a table."""
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE VIRTUAL TABLE t USING fts5 (word, tokenize = '{TOKENIZER}')")
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (t, instance)")
    atexit.register(db.close)
    return db
