"""The signals that cost something for each file, and so are taken only for the leading ones."""

from __future__ import annotations

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from handrail.code.ranking import terms
from handrail.code.ranking.signals import Signals
from handrail.core import file_kinds, search_terms

_LONGEST_PIECE = 80
"""In lines. A longer function counts as several."""
_MOST_SOUGHT = 10
_MOST_TESTS = 8
_FOLLOWED = 6
_USUAL_LENGTH = 270
"""Of a task, in characters."""


class Leaders:
    def __init__(self, signals: Signals, paths: list[str]) -> None:
        self.signals, self.task, self.paths = signals, signals.task, paths
        self.source = [path for path in paths if signals.files[path].role == "source"]
        self.terms = terms.telling(signals.task, signals.code, signals.history)
        self.tests = _matching_tests(signals)
        self.changes = signals.history.changes([*paths, *self.tests])
        self.shares = {
            path: {change.commit: 1 / change.files for change in changes}
            for path, changes in self.changes.items()
        }
        """Each file's commits, which count for less the more files they changed."""

    def describe(self) -> None:
        texts = {path: self.signals.code.content(path).lower() for path in self.paths}
        self._places()
        self._words(texts)
        self._quotes(texts)
        self._history()
        self._tests()

    def follow(self, scores: list[tuple[str, float]]) -> None:
        """A cause often lies in what the best files import, or usually change with."""
        odds = {path: math.exp((score - scores[0][1]) / 1.5) for path, score in scores}
        imported: dict[str, float] = defaultdict(float)
        together: dict[str, float] = defaultdict(float)
        for leader, _ in scores[:_FOLLOWED]:
            chance, others = odds[leader] / sum(odds.values()), [p for p in odds if p != leader]
            for path in self.signals.code.imported_by(leader, others):
                imported[path] += chance
            for path in others:
                both = self.shares[path].keys() & self.shares[leader].keys()
                together[path] += chance * len(both) / (len(self.shares[path]) + 2)
        self.signals.add("imported_by_leader", imported)
        self.signals.add("changed_with_leader", together)

    def _add_relative(self, signal: str, scores: Mapping[str, float]) -> None:
        """Shares of the best source file's. The 1 keeps a poor best from counting as a good one."""
        best = max((scores.get(path, 0) for path in self.source or self.paths), default=0) + 1
        self.signals.add(signal, {path: min(1.25, score / best) for path, score in scores.items()})

    def _places(self) -> None:
        scope = [part for name in self.task.scope for part in search_terms.parts(name)]
        folders = {}
        for path in self.paths:
            names = search_terms.names(posixpath.dirname(path))
            words = {word for name in names for word in search_terms.words(name)}
            folders[path] = sum(term.weight for word, term in self.terms.items() if word in words)
            self.signals.values[path] |= {
                "place_holds_scope": bool(scope) and all(part in path.lower() for part in scope),
                "path_in_text": "/".join(path.split("/")[-2:]) in self.task.text,
            }
        self._add_relative("folder_words", folders)

    def _words(self, texts: Mapping[str, bytes]) -> None:
        known = self.terms
        sought = [word for word in known if word in self.task.words and len(word) > 2]
        found: dict[str, dict[str, float]] = defaultdict(dict)
        for path, text in texts.items():
            analysis, size = self.signals.code.analysis_of(path), self.signals.files[path].size
            counts = Counter(filter(known.__contains__, analysis.body.split()))
            # How much more often the file uses each term than the project does.
            lifts = [
                (known[word], math.log1p(30 * n * math.exp(known[word].rarity) / (size + 200)))
                for word, n in counts.items()
            ]
            found["density_words"][path] = sum(term.weight * lift for term, lift in lifts)
            found["density_title"][path] = sum(lift for term, lift in lifts if term.in_title)
            if path not in self.source:
                continue
            names = {search_terms.stem(name[1:]) for name in analysis.defined.split()}
            found["names_whole"][path] = sum(known[word].weight for word in counts if word in names)
            held = [(w.encode(), known[w].weight) for w in sought[:_MOST_SOUGHT] if w in counts]
            found["function_words"][path] = max(
                sum([weight for word, weight in held if word in piece])
                for piece in _pieces(text, analysis.first_lines())
            )
            # Interfaces, options and lists of constants share a task's words, but hold no faults.
            branches = text.count(b"  if ") + text.count(b"\tif ")
            self.signals.values[path]["branches"] = math.log1p(branches) / 3
        for signal, scores in found.items():
            self._add_relative(signal, scores)

    def _quotes(self, texts: Mapping[str, bytes]) -> None:
        quoted: dict[str, float] = defaultdict(float)
        for quote in (quote.lower().encode() for quote in self.task.quotes):
            holders = [path for path, text in texts.items() if quote in text]
            for path in holders:
                quoted[path] += 1 / len(holders)
        self.signals.add("quoted", {path: math.log1p(share) for path, share in quoted.items()})

    def _history(self) -> None:
        task, history = self.task, self.signals.history
        same_scope = set.intersection(*[history.using(t) for t in task.scope_terms] or [set()])
        cited = {n for reference in task.references for n in history.referred_to(reference)}
        size, length = history.size(), math.log((1 + len(task.text)) / _USUAL_LENGTH) / 4
        for path in self.paths:
            own, shares = self.changes[path], self.shares[path]
            ever = math.log1p(sum(shares.values()))
            week = sum(2 / (1 + change.files) / (1 + change.days**2 / 9) for change in own)
            last = min((change.later for change in own), default=size)
            scoped = sum(0.5 ** (c.later / 1000) / c.files for c in own if c.commit in same_scope)
            self.signals.values[path] |= {
                "changes_ever": ever,
                # A long task resembles some commit of any busy file, which this makes up for.
                "changes_by_length": ever * length,
                "changes_this_week": math.log1p(week),
                "changes_last": 1 - math.log1p(last) / 8,
                "messages_scope": math.log1p(scoped),
                "cited": math.log1p(3 * sum(shares.get(n, 0) for n in cited)),
            }

    def _tests(self) -> None:
        """Tests are often worded more like a report than the code that they go with."""
        named = {_subject(test): match for test, match in reversed(self.tests.items())}
        for path in self.source:
            together = 0.0
            for test, match in self.tests.items():
                shares = self.shares[test]
                both = sum(shares[n] for n in shares.keys() & self.shares[path].keys())
                together += 4 * match**2 * both / (sum(shares.values()) + 0.5)
            self.signals.values[path] |= {
                "its_test": named.get(_subject(path), 0),
                "changed_with_test": math.log1p(together),
            }


def _matching_tests(signals: Signals) -> dict[str, float]:
    """The best first."""
    matches = {
        path: (values.get("body_words", 0) + values.get("names_title", 0)) / 2
        for path, values in signals.values.items()
        if signals.files[path].role == "test"
    }
    best = sorted(matches, key=lambda path: (-matches[path], path))[:_MOST_TESTS]
    return {path: matches[path] for path in best}


def _pieces(text: bytes, first_lines: list[int]) -> Iterator[bytes]:
    """The text from each definition to the next."""
    lines = text.split(b"\n")
    cuts = sorted({0, len(lines), *(line - 1 for line in first_lines if line <= len(lines))})
    for start, end in pairwise(cuts):
        for at in range(start, end, _LONGEST_PIECE):
            yield b"\n".join(lines[at : min(end, at + _LONGEST_PIECE)])


def _subject(path: str) -> str:
    return search_terms.joined(file_kinds.subject(path))
