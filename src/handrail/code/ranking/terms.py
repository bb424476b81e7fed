"""Which of a task's terms say most about where to look."""

from __future__ import annotations

import math
from typing import NamedTuple

from handrail.code.history import History
from handrail.code.index import CodeIndex
from handrail.code.ranking.task import Task

_MOST_LOOKED_UP = 150
_MOST_TERMS = 36
_FEWEST_COMMITS = 500
"""A shorter history is taken to be this long, or no word in it would seem unusual."""


class Term(NamedTuple):
    weight: float
    rarity: float
    """In the code."""
    in_title: bool


def telling(task: Task, code: CodeIndex, history: History) -> dict[str, Term]:
    """The weightiest first.

    "Wrong" and "instead" are as rare in code as a function's name is. Commit messages show that
    people say them of any change.
    """
    used, stress = task.words + task.phrases + task.scope_terms, task.stress
    asked = sorted(used, key=lambda word: (-stress(word), -used[word], word))[:_MOST_LOOKED_UP]
    rarity = {word: weight for word, (_, weight) in code.rarity("body", asked).items()}
    chosen = sorted(rarity, key=lambda word: (-rarity[word] * stress(word), word))[:_MOST_TERMS]
    messages = {word: n for word, (n, _) in history.rarity("messages", chosen).items()}
    commits, found = max(history.size(), _FEWEST_COMMITS), {}
    for word in chosen:
        unusual = math.log(1 + commits / (1 + messages.get(word, 0))) / 4
        weight = stress(word) * unusual**2 / (1 if word in task.whole_names else 2)
        found[word] = Term(weight, rarity[word], word in task.headline or word in task.scope_terms)
    return dict(sorted(found.items(), key=lambda item: -item[1].weight))
