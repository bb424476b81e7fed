"""How well a document answers a query, on one scale for a line of a note and for a long session.

The score adds BM25 over the whole document, its best passage, how early it names each term, and
the terms that it has side by side as the query does. `benchmarks/locomo.py` measures the weights.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from handrail.core import clock
from handrail.core.search.query import Query

_K1, _B = 1.5, 0.5
_PASSAGE_WORDS = 40
_PASSAGE_K1 = 0.3
_OPENING_WORDS = 150
_PAIR_WORDS = 2
_PASSAGE, _OPENING, _PAIR, _RELATED = 1.0, 0.6, 0.8, 0.6
_IN_PERIOD, _SOON_AFTER = 2.0, 1.5
_SOON_MS = 7 * 86_400_000


class Match(NamedTuple):
    """A document that holds some of a query's terms."""

    n: int
    length: int
    first: str
    last: str
    """When it began and ended; empty if that is not known."""
    places: Mapping[str, Sequence[int]]
    """Where it has each term, counted in words."""
    related: Mapping[str, Sequence[int]]
    """For a term that it lacks, where it has a word that starts with it or that it starts with."""


def rarity(documents: int, holding: int) -> float:
    """BM25's, flattened a little, so that one rare word does not outweigh all the others."""
    return math.pow(math.log(1 + (documents - holding + 0.5) / (holding + 0.5)), 0.75)


def scores(query: Query, matches: Sequence[Match], weights: Mapping[str, float]) -> list[float]:
    """`weights` has the rarity of each term."""
    usual = sum(match.length for match in matches) / max(1, len(matches))
    return [_of_words(query, match, weights, usual) * _of_time(query, match) for match in matches]


def _of_words(query: Query, match: Match, weights: Mapping[str, float], usual: float) -> float:
    damping = _K1 * (1 - _B + _B * match.length / usual)
    score = _PASSAGE * _best_passage(match.places, weights)
    for term, places in match.places.items():
        often = len(places) * (_K1 + 1) / (len(places) + damping)
        score += weights[term] * (often + _OPENING / (1 + places[0] / _OPENING_WORDS))
    for first, second in query.pairs:
        seconds = set(match.places.get(second, ()))
        firsts = match.places.get(first, ()) if seconds else ()
        if any(at + gap in seconds for at in firsts for gap in range(1, _PAIR_WORDS + 1)):
            score += _PAIR * min(weights[first], weights[second])
    return score + _RELATED * sum(weights[term] for term in match.related)


def _best_passage(places: Mapping[str, Sequence[int]], weights: Mapping[str, float]) -> float:
    """A passage is any run of words, so a question and the reply to it can make one."""
    found = sorted((at, term) for term, ats in places.items() for at in ats)
    worth = [n * (_PASSAGE_K1 + 1) / (n + _PASSAGE_K1) for n in range(_PASSAGE_WORDS + 2)]
    counts = dict.fromkeys(places, 0)
    best = score = 0.0
    oldest = 0
    for at, term in found:
        while found[oldest][0] <= at - _PASSAGE_WORDS:
            left = found[oldest][1]
            counts[left] -= 1
            score -= weights[left] * (worth[counts[left] + 1] - worth[counts[left]])
            oldest += 1
        score += weights[term] * (worth[counts[term] + 1] - worth[counts[term]])
        counts[term] += 1
        best = max(best, score)
    return round(best, 9)  # so that equal passages tie


def _of_time(query: Query, match: Match) -> float:
    """People also speak of a day in the days after it."""
    period = query.period
    if period is None or match.last < clock.iso(period.start):
        return 1
    if match.first < clock.iso(period.end):
        return _IN_PERIOD
    return _SOON_AFTER if match.first < clock.iso(period.end + _SOON_MS) else 1
