"""The words of a text in any script, made the same way for the index and for a query."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby

_LONGEST = 64
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_CAMEL_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
# Scripts that join their words, and how many characters tell about as much as a word does.
_RUN_SIZES = (
    (0x0E00, 0x0EFF, 3),  # Thai, Lao
    (0x1000, 0x109F, 3),  # Myanmar
    (0x1780, 0x17FF, 3),  # Khmer
    (0x2E80, 0x9FFF, 2),  # Chinese, Japanese
    (0xAC00, 0xD7AF, 2),  # Korean, whose particles are written against the word
    (0x20000, 0x3FFFF, 2),
)
# What people leave out when they type: accents, Hebrew and Arabic vowels, variation selectors.
_OPTIONAL = ((0x300, 0x36F), (0x591, 0x5BD), (0x5C1, 0x5C2), (0x64B, 0x65F), (0xFE00, 0xFE0F))
_PLAIN = dict.fromkeys(code for first, last in _OPTIONAL for code in range(first, last + 1)) | {
    ord(letter): plain
    for letter, plain in zip("øØłŁđĐ\u0131æÆœŒ", [*"oOlLdDi", "ae", "Ae", "oe", "Oe"], strict=True)
}
_IRREGULAR_FORMS = """
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, draw drew drawn, drive drove driven,
    feel felt, find found, forget forgot forgotten, freeze froze frozen, get got gotten,
    give gave given, go went gone, grow grew grown, hide hid hidden, hold held, index indices,
    keep kept, know knew known, lead led, lose lost, make made, mean meant, meet met, pay paid,
    rebuild rebuilt, rewrite rewrote rewritten, run ran, say said, see saw seen, sell sold,
    send sent, show shown, spend spent, take took taken, teach taught, tell told, think thought,
    throw threw thrown, understand understood, win won, write wrote written
"""
_BASE_FORMS = {
    form: forms[0] for forms in map(str.split, _IRREGULAR_FORMS.split(",")) for form in forms
}


def of_text(text: str) -> list[str]:
    """In order, in lower case and without accents. SQLite stems them."""
    return list(chain.from_iterable(map(_of_piece, text.split())))


def of_query(text: str) -> list[str]:
    return [word for piece in text.split() for word in _of_piece(piece, False)]


def is_partial(word: str) -> bool:
    """Whether it is shorter than the runs in which its script is indexed."""
    return len(word) < (_run_size(word[0]) or 0)


@lru_cache(maxsize=50_000)
def _of_piece(piece: str, with_ends: bool = True) -> tuple[str, ...]:
    """`with_ends` starts a run at a joined script's last characters too, so each can be found."""
    if piece.isascii():
        return tuple(word for name in _ASCII_WORD.findall(piece) for word in _of_name(name))
    plain = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", piece).translate(_PLAIN))
    found: list[str] = []
    for size, characters in groupby(plain, _run_size):
        run = "".join(characters)
        if size:
            starts = len(run) if with_ends else max(1, len(run) - size + 1)
            found += [run[at : at + size] for at in range(starts)]
        elif size is not None:
            found += _of_name(run)
    return tuple(found)


def _of_name(name: str) -> Iterator[str]:
    """`readTimeout` is its parts and also one word, so that `GitHub` meets `github`."""
    parts = _CAMEL_PART.findall(name) if name.isascii() and not name.islower() else []
    for word in [*parts, name] if len(parts) > 1 and len(name) <= _LONGEST else [name]:
        folded = word.casefold()[:_LONGEST]
        yield _BASE_FORMS.get(folded, folded)


@lru_cache(maxsize=10_000)
def _run_size(character: str) -> int | None:
    """0 for a letter of a script with spaces, and None for what is no part of a word."""
    if unicodedata.category(character)[0] not in "LMN":
        return None
    return next((size for first, last, size in _RUN_SIZES if first <= ord(character) <= last), 0)
