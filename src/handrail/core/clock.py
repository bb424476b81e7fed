"""Timestamps and the ids made from them. Importing it loads neither `datetime` nor `uuid`.

Hot path.
"""

from __future__ import annotations

import os
import time


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def iso(ms: int | None = None) -> str:
    """UTC with milliseconds: `2026-06-29T12:00:00.000Z`."""
    seconds, fraction = divmod(now_ms() if ms is None else ms, 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{fraction:03d}Z"


def parse_iso(text: str) -> int | None:
    """Epoch milliseconds of an ISO-8601 date or time, in UTC unless it says otherwise."""
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


def local(text: str) -> str:
    """An ISO time by the local clock, as `2026-06-29 14:00`. A bare date stays as it is."""
    ms = parse_iso(text) if "T" in text else None
    return text if ms is None else time.strftime("%F %H:%M", time.localtime(ms // 1000))


def span(seconds: float) -> str:
    """A length of time in its largest whole unit: `45s`, `3m`, `2h`, `9d`."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def parse_span(text: str, bare_unit: str = "m") -> float | None:
    """Seconds in `90m`, `1h30m` or `1.5d`; None when the text is not a duration."""
    sizes = {"d": 86400, "h": 3600, "m": 60, "s": 1}
    text = "".join(text.lower().split())
    if text and text[-1] not in sizes:
        text += bare_unit
    total, number = 0.0, ""
    for char in text:
        if char not in sizes:
            number += char
        elif number.isascii() and number.replace(".", "", 1).isdigit():
            total, number = total + float(number) * sizes[char], ""
        else:
            return None
    return total if text else None


def uuid7() -> str:
    """An RFC 9562 UUID that sorts by creation time."""
    bits = now_ms() << 80 | int.from_bytes(os.urandom(10))
    text = f"{bits & ~(0xF << 76 | 0x3 << 62) | 0x7 << 76 | 0x2 << 62:032x}"
    return f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"
