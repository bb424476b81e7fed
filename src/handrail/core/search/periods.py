"""The days that a query names in English or as an ISO date, by the local clock."""

from __future__ import annotations

import re
import time
from typing import NamedTuple

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ISO = r"\b(2\d{3})-(0[1-9]|1[0-2])-([0-3]\d)\b"
_DAY = r"([0-3]?\d)(?:st|nd|rd|th)?\b"
_WRITTEN = (
    rf"\b(?:(in|during|since) )?(?:{_DAY} (?:of )?)?({'|'.join(_MONTHS)})\b"
    rf"(?: {_DAY})?(?:,? ?(2\d{{3}})\b)?"
)
_RELATIVE = (
    rf"\b(?:today|yesterday|(?:this|last) (?:week|month)|(?:on|last) (?:{'|'.join(_WEEKDAYS)}))\b"
)


class Period(NamedTuple):
    """In epoch milliseconds, without its end."""

    start: int
    end: int
    words: str
    """The words that name it, in lower case."""


def named(text: str, now_ms: int) -> Period | None:
    """The first period in the text. One without a year is the latest that has begun."""
    text, today = text.lower(), time.localtime(now_ms // 1000)
    if found := re.search(_ISO, text):
        year, month, day = map(int, found.groups())
        return _days(year, month, day, 1, found[0])
    for found in re.finditer(_WRITTEN, text) if any(name in text for name in _MONTHS) else ():
        if any(found.group(1, 2, 4, 5)):  # alone, "may" and "march" are other words
            month, day = _MONTHS.index(found[3]) + 1, int(found[2] or found[4] or 0)
            year = int(found[5] or today.tm_year - ((month, day) > (today.tm_mon, today.tm_mday)))
            period = _days(year, month, day, 1, found[0]) if day else _month(year, month, found[0])
            return period._replace(end=now_ms + 1) if found[1] == "since" else period
    found = re.search(_RELATIVE, text)
    return _relative(found[0], today) if found else None


def _relative(words: str, today: time.struct_time) -> Period:
    year, month, day = today[:3]
    unit, back = words.split()[-1], words.startswith(("last", "yesterday"))
    if unit == "month":
        return _month(year, month - back, words)
    if unit == "week":
        return _days(year, month, day - today.tm_wday - 7 * back, 7, words)
    if unit in _WEEKDAYS:
        ago = (today.tm_wday - _WEEKDAYS.index(unit)) % 7 or 7
        return _days(year, month, day - ago, 1, words)
    return _days(year, month, day - back, 1, words)


def _days(year: int, month: int, day: int, count: int, words: str) -> Period:
    return Period(_midnight(year, month, day), _midnight(year, month, day + count), words)


def _month(year: int, month: int, words: str) -> Period:
    return Period(_midnight(year, month, 1), _midnight(year, month + 1, 1), words)


def _midnight(year: int, month: int, day: int) -> int:
    """A month or a day that is out of range counts on into the next, or back."""
    return int(time.mktime((year, month, day, 0, 0, 0, 0, 0, -1))) * 1000
