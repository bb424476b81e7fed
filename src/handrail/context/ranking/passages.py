"""Reading the leading files themselves: where the task's words stand together, and its quotes.

The index knows which words a file holds, but not whether they meet in one function or one line.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

from handrail.context.ranking.task import Task

_MOST_WORDS = 20
_LINE = 100
_PASSAGE = 500
"""In bytes. A passage is three such cells, and a line two of its own."""


def measure(
    task: Task, rarity: Mapping[str, float], texts: Mapping[str, bytes]
) -> dict[str, dict[str, float]]:
    """Each signal's value for each file. `texts` are in lower case."""
    worth = {w: r * math.log1p(task.words[w]) for w, r in rarity.items() if len(w) > 2}
    words = sorted(worth, key=lambda word: (-worth[word], word))[:_MOST_WORDS]
    general = _among(texts, {_needle(word): worth[word] for word in words})
    title = _among(texts, {_needle(word): worth[word] for word in words if word in task.title})
    quotes = [quote.lower().encode() for quote in task.quotes]
    found = {
        "passage_words": {path: _best(text, general, _PASSAGE, 3) for path, text in texts.items()},
        "passage_title": {path: _best(text, title, _PASSAGE, 3) for path, text in texts.items()},
        "line_title": {path: _best(text, title, _LINE, 2) for path, text in texts.items()},
        "dwells_words": {path: _dwelling(text, general) for path, text in texts.items()},
        "dwells_title": {path: _dwelling(text, title) for path, text in texts.items()},
    }
    for signal, values in found.items():
        best = max(values.values(), default=0) or 1
        found[signal] = {path: value / best for path, value in values.items()}
    quoted = dict.fromkeys(texts, 0.0)
    for quote in quotes:
        holders = [path for path, text in texts.items() if quote in text]
        for path in holders:
            quoted[path] += 1 / len(holders)
    return found | {"quoted": {path: math.log1p(value) for path, value in quoted.items()}}


def _needle(stem: str) -> bytes:
    return (stem.removesuffix("y") if len(stem) > 4 else stem).encode()


def _among(texts: Mapping[str, bytes], worth: dict[bytes, float]) -> dict[bytes, float]:
    """A word that every leading file holds cannot tell them apart, however rare it is elsewhere."""
    holders = {needle: sum(needle in text for text in texts.values()) for needle in worth}
    return {n: worth[n] * math.log(1 + len(texts) / count) for n, count in holders.items() if count}


def _best(text: bytes, worth: dict[bytes, float], size: int, cells: int) -> float:
    """The most that the different words in one stretch of the text are worth."""
    totals: dict[int, float] = {}
    for needle, value in worth.items():
        at, counted = text.find(needle), -1
        while at >= 0:
            cell = at // size
            for window in range(max(cell, counted + 1), counted := cell + cells):
                totals[window] = totals.get(window, 0) + value
            counted -= 1
            at = text.find(needle, (cell + 1) * size)
    return max(totals.values(), default=0.0)


def _dwelling(text: bytes, worth: dict[bytes, float]) -> float:
    """How much the text dwells on the words, for its length."""
    usual = 1 + len(text) / 20_000
    return sum(value * math.log1p(text.count(needle) / usual) for needle, value in worth.items())
