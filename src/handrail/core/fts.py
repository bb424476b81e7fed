"""Turning what a person typed into an FTS5 query in which their words stay words."""

from __future__ import annotations

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_TERMS = 32
_FILLER = frozenset(
    """a about an and are as at be by did do does for from had has have how i in is it of on or our
    so that the this to use used was we were what when where which who why with you""".split()  # noqa: SIM905
)


def terms(text: str) -> list[str]:
    """The distinct words, less the filler of a question unless there is nothing else."""
    spaced = "".join([char if char.isalnum() else " " for char in text[:4000].lower()])
    words = list(dict.fromkeys(spaced.split()))
    return ([word for word in words if word not in _FILLER] or words)[:MAX_TERMS]


def match_any(text: str) -> str:
    """A query for rows holding any of the words. With no words, it matches nothing."""
    return " OR ".join(f'"{term}"' for term in terms(text)) or '""'
