"""Files in order of how likely a task is to change them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from handrail.code.ranking import weights
from handrail.code.ranking.leaders import Leaders
from handrail.code.ranking.signals import Signals

LEADERS = 30
_REASONS = {
    "said": "named in the task",
    "named": "its module is named",
    "frame": "in the stack trace",
    "cited": "changed by a commit that the task cites",
    "remembered": "linked to similar work",
    "commits": "changed by similar commits",
    "place": "its path matches",
    "names": "its symbols match",
    "meaning": "close in meaning",
    "quoted": "holds text from the task",
    "edited": "has uncommitted edits",
}


class Ranked(NamedTuple):
    path: str
    role: str
    score: float | None
    reasons: list[str]


def rank(signals: Signals, limit: int) -> list[Ranked]:
    """Score every candidate by the index, then look closer at the leaders."""
    first = _ordered(signals, list(signals.values), weights.FIRST)
    short = [path for path, _ in first[:LEADERS]]
    leaders = Leaders(signals, short)
    leaders.describe()
    leaders.follow(_ordered(signals, short, weights.FITTED))
    # The rest lack the leaders' signals, so their scores are not comparable with theirs.
    ordered = _ordered(signals, short, weights.FITTED) + first[LEADERS:]
    return [
        Ranked(path, signals.files[path].role, round(score, 2), _reasons(signals, path))
        for path, score in ordered[:limit]
    ]


def is_good_match(signals: Signals, path: str) -> bool:
    """Whether the task points at a file, or matches it better than chance would among so many."""
    values = {k: v for k, v in signals.values[path].items() if k not in weights.CIRCUMSTANTIAL}
    if signals.defines.get(path) or values.keys() & {"said", "remembered", "meaning"}:
        return True
    scale = math.log(signals.code.size())
    # Among a handful of files no word is rare, so all scores are low.
    return prior(signals, path) + _sum(values, weights.FITTED | weights.OWN) >= min(
        1.3 * scale, 3.4 + 0.3 * scale
    )


def prior(signals: Signals, path: str) -> float:
    """What a file's kind counts for. One that the task names outright loses nothing for it."""
    role = signals.files[path].role
    if role in signals.task.roles:
        return weights.ASKED_FOR
    values = signals.values[path]
    return weights.ROLES[role] * (1 - values.get("said", 0))


def _ordered(
    signals: Signals, paths: list[str], fitted: Mapping[str, float]
) -> list[tuple[str, float]]:
    table = {**fitted, **weights.OWN}
    scores = [(path, prior(signals, path) + _sum(signals.values[path], table)) for path in paths]
    return sorted(scores, key=lambda item: (-item[1], item[0]))


def _sum(values: Mapping[str, float], table: Mapping[str, float]) -> float:
    return sum([table.get(signal, 0) * value for signal, value in values.items()])


def _reasons(signals: Signals, path: str) -> list[str]:
    values = signals.values[path]
    strong = {name.partition("_")[0] for name, value in values.items() if value > 0.4}
    if values.get("commits", 0) < 0.6:  # a square root, so even a faint likeness passes 0.4
        strong.discard("commits")
    strong |= values.keys() & {"said", "named", "frame", "remembered"}
    found = list(dict.fromkeys(text for signal, text in _REASONS.items() if signal in strong))
    if defined := signals.defines.get(path):
        found.insert(len(strong & {"said", "named", "frame"}), f"defines {', '.join(defined[:2])}")
    return found[:3] or ["its text matches" if "body_words" in values else "a weak match"]
