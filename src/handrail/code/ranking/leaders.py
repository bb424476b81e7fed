"""The signals that cost something for each file, and so are taken only for the leading ones."""

from __future__ import annotations

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from handrail.code.history import Change
from handrail.code.ranking.signals import Signals
from handrail.core import file_kinds, search_terms

_LONGEST_PIECE = 80
"""In lines. A longer function counts as several."""
_MOST_TESTS = 10
_FOLLOWED = 6


def describe(signals: Signals, paths: list[str]) -> None:
    source = [path for path in paths if signals.files[path].role == "source"]
    _places(signals, paths)
    _contents(signals, paths, source)
    _changes(signals, paths)
    _tests(signals, source)


def follow(signals: Signals, scores: list[tuple[str, float]]) -> None:
    """A cause often lies beside the file that matches best, or in one that it imports."""
    odds = {path: math.exp((score - scores[0][1]) / 1.5) for path, score in scores}
    beside: dict[str, float] = defaultdict(float)
    imported: dict[str, float] = defaultdict(float)
    for leader, _ in scores[:_FOLLOWED]:
        chance, others = odds[leader] / sum(odds.values()), [p for p in odds if p != leader]
        for path in others:
            beside[path] += chance * (posixpath.dirname(path) == posixpath.dirname(leader))
        for path in signals.code.imported_by(leader, others):
            imported[path] += chance
    signals.add("beside_leader", beside)
    signals.add("imported_by_leader", imported)


def _relative(scores: Mapping[str, float], margin: float) -> dict[str, float]:
    """Shares of the best score. The margin keeps a poor best from counting like a good one."""
    best = max(scores.values(), default=0) + margin
    return {path: score / best for path, score in scores.items()}


def _places(signals: Signals, paths: list[str]) -> None:
    task = signals.task
    parts = [part for name in task.scope for part in search_terms.parts(name)]
    scope = {*map(search_terms.joined, task.scope), *search_terms.pairs(parts)}
    for path in paths:
        folder = search_terms.joined(posixpath.basename(posixpath.dirname(path)))
        signals.values[path] |= {
            "folder_is_scope": folder in scope,
            "path_in_text": "/".join(path.split("/")[-2:]) in task.text,
            "size": math.log1p(signals.files[path].size) / 4,
        }


def _contents(signals: Signals, paths: list[str], source: list[str]) -> None:
    task, code = signals.task, signals.code
    known = code.rarity("body", [*task.title | task.title_phrases | task.scope_terms])
    rarity = {term: weight for term, (_, weight) in known.items()}
    texts = {path: code.content(path).lower() for path in paths}
    density, function = {}, {}
    for path in paths:
        counts, size = code.counts(path, rarity), signals.files[path].size
        # How much more often the file uses each term than the project does.
        lifts = (30 * n * math.exp(rarity[term]) / (size + 200) for term, n in counts.items())
        density[path] = sum(map(math.log1p, lifts))
        words = [(t.encode(), rarity[t]) for t in counts if t in task.title and len(t) > 2]
        if words and path in source:
            starts = [line for line, _, kind, _, _ in code.symbols(path) if kind != "value"]
            function[path] = max(
                sum([weight for word, weight in words if word in piece])
                for piece in _pieces(texts[path], starts)
            )
    signals.add("density_title", _relative(density, 1))
    signals.add("function_title", _relative(function, 1))
    quoted: dict[str, float] = defaultdict(float)
    for quote in (quote.lower().encode() for quote in task.quotes):
        holders = [path for path, text in texts.items() if quote in text]
        for path in holders:
            quoted[path] += 1 / len(holders)
    signals.add("quoted", {path: math.log1p(share) for path, share in quoted.items()})


def _pieces(text: bytes, first_lines: list[int]) -> Iterator[bytes]:
    """The text from each definition to the next."""
    lines = text.split(b"\n")
    cuts = sorted({0, len(lines), *(line - 1 for line in first_lines if line <= len(lines))})
    for start, end in pairwise(cuts):
        for at in range(start, end, _LONGEST_PIECE):
            yield b"\n".join(lines[at : min(end, at + _LONGEST_PIECE)])


def _changes(signals: Signals, paths: list[str]) -> None:
    """How recent each file's own commits are, and whether they read like the task."""
    task, history = signals.task, signals.history
    title = task.title | task.title_phrases
    using = {term: history.using(term) for term in title | task.scope_terms}
    same_scope = set.intersection(*[using[term] for term in task.scope_terms] or [set()])
    size, changes, alike = history.size(), history.changes(paths), {}
    rarity = {term: math.log(1 + size / len(using[term])) for term in title if using[term]}
    for path in paths:
        own = changes.get(path, [])
        shares = {change.commit: 1 / change.files for change in own}
        total = sum(shares.values())
        uses = {term: sum(shares[n] for n in using[term] & shares.keys()) for term in rarity}
        alike[path] = sum(rarity[t] * n / (n + 0.5 + total / 30) for t, n in uses.items())
        latest = sum(2 / (1 + change.files) / (1 + change.days**2 / 9) for change in own)
        signals.values[path] |= {
            "changes_ever": math.log1p(total),
            "changes_lately": _faded(own, 500),
            "changes_this_week": math.log1p(latest),
            "messages_scope": _faded([one for one in own if one.commit in same_scope], 1000),
        }
    signals.add("messages_title", _relative(alike, 0.5))


def _faded(changes: list[Change], half_life: int) -> float:
    """A commit counts for less the more files it changed, and the more commits came after it."""
    return math.log1p(sum(0.5 ** (change.later / half_life) / change.files for change in changes))


def _tests(signals: Signals, source: list[str]) -> None:
    """Tests are often worded more like a report than the code that they are named after."""
    matches = Counter(
        {
            path: (values.get("body_words", 0) + values.get("names_title", 0)) / 2
            for path, values in signals.values.items()
            if signals.files[path].role == "test"
        }
    )
    best = {_subject(path): match for path, match in reversed(matches.most_common(_MOST_TESTS))}
    signals.add("its_test", {path: best.get(_subject(path), 0) for path in source})


def _subject(path: str) -> str:
    return search_terms.joined(file_kinds.subject(path))
