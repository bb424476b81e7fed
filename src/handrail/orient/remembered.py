"""What only Handrail knows: the files that similar prompts, goals and decisions led to."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from handrail.code.index import CodeIndex
from handrail.code.ranking.task import Task
from handrail.core import search_terms
from handrail.ledger import outbox
from handrail.ledger.kinds import goal_events, turn_changes
from handrail.ledger.kinds.turn_changes import Turn
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.chat.previews import Preview
from handrail.memory.chat.search import best_matches
from handrail.memory.note import Note

ALIKE = 0.25
_UNSEEN_WEIGHT = 2.0
_RECENT_TURNS = 300
_MATCHES = 8


class Likeness:
    """How alike a text and the task are, from 0 to 1. Rare words count for more."""

    def __init__(self, task: Task, code: CodeIndex) -> None:
        self._code = code
        self._words = {word for word, _ in task.words.most_common(12)}
        self._weights: dict[str, float] = {}

    def __call__(self, text: str) -> float:
        words = {
            word for name in search_terms.names(text[:400]) for word in search_terms.words(name)
        }
        if not (shared := words & self._words):
            return 0.0
        new = [*(words | self._words) - self._weights.keys()]
        known = self._code.rarity("body", new)
        self._weights |= {w: known[w][1] if w in known else _UNSEEN_WEIGHT for w in new}
        both, theirs, ours = (
            sum(map(self._weights.__getitem__, sorted(s))) for s in (shared, words, self._words)
        )
        return float(both / (theirs * ours) ** 0.5)


def has_records(ledger: Ledger) -> bool:
    return any(map(os.path.isdir, ledger.folders())) or bool(outbox.waiting_records(ledger))


def files(ledger: Ledger, decided: list[Note], text: str, likeness: Likeness) -> dict[str, float]:
    """`decided` holds the notes that a search for the task finds."""
    earlier = [(f"{note.title} {note.chosen}", [*note.scope]) for note in decided if note.in_force]
    earlier += _earlier_work(ledger, text) if has_records(ledger) else ()
    scores: dict[str, float] = {}
    for about, paths in earlier:
        if paths and (alike := likeness(about)) >= ALIKE:
            for path in paths:
                scores[path] = max(scores.get(path, 0), alike / len(paths) ** 0.25)
    return scores


def _earlier_work(ledger: Ledger, text: str) -> Iterator[tuple[str, list[str]]]:
    """What was asked, and the files that it came to."""
    with Records(ledger) as records:
        turns = turn_changes.find(records, limit=_RECENT_TURNS)
        for goal in sorted({turn.goal for turn in turns if turn.goal}):
            for event in goal_events.find(records, goal=goal, limit=1):
                yield event.title, _paths(turn for turn in turns if turn.goal == goal)
    if turns:
        for said in best_matches(ledger, text, _MATCHES):
            yield said["text"], _paths(turn for turn in turns if is_prompt_of(said, turn))


def _paths(turns: Iterable[Turn]) -> list[str]:
    return sorted({path for turn in turns for path in turn.paths})


def is_prompt_of(preview: Preview, turn: Turn) -> bool:
    """Whether a preview is a turn's prompt. A later prompt is logged after the turn's record."""
    is_prompt = preview["session"] == turn.session and preview["role"] == "user"
    return is_prompt and turn.prompted <= preview["time"] < turn.time
