"""Reading a check's output: its end, its first error, and a signature to know that error by."""

from __future__ import annotations

import hashlib
import re

from handrail.core.lazy_pattern import LazyPattern

_COLOUR = LazyPattern(r"\x1b\[[0-?]*[ -/]*[@-~]")
_ERROR = LazyPattern(
    r"^E {2,}\S|^(?:--- )?FAIL\b|^FAILED\b|^not ok\b|\bpanic(?:ked)?\b|[✗✕✖●]"
    r"|\b\w*(?:Error|Exception)\b:|(?i:\b(?:error|fatal)\b(?:\[\w+\]| TS\d+)?:)"
)
_ASSERTION = LazyPattern(r"^(?:E +)?(?:assert\b|AssertionError\b)")
_NAMES_TEST = LazyPattern(r"^(?:--- )?FAIL(?:ED)?:? +[^\s(]|^not ok\b")
_TALLY = LazyPattern(
    r"\b\d+ (?:passed|failed|passing|failing|failures?)\b|^[#\u2139] (?:pass \d|fail [1-9])"
)
_LINE_LIMIT = 300
# What differs from one run of the same failure to the next, most particular first.
_CHANGING = LazyPattern(
    r"(?<![\w.])(?:/private)?/(?:tmp|var/tmp|var/folders|run/user)/[^\s'\":,)]*"
    r"|(?<![\w.])/(?:[\w.@+-]+/)+"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]+\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
    r"|-?\b\d+(?:[.:,T-]\d+)*(?: ?(?:[mµn]?s|m|h|Z|[kmg]i?b)\b)?",
    re.IGNORECASE,
)
_FEWEST_WORDS = 3


def plain(output: str) -> str:
    return _COLOUR.sub("", output)


def _lines(output: str) -> list[str]:
    return [line.strip()[:_LINE_LIMIT] for line in plain(output).splitlines() if line.strip()]


def last_line(output: str) -> str:
    return "".join(_lines(output[-4096:])[-1:])


def summary(output: str) -> str:
    """The runner's closing count of tests, where timings follow it; else the last line."""
    ending = _lines(output[-4096:])[-6:]
    return next(filter(_TALLY.search, reversed(ending)), "".join(ending[-1:]))


def error_lines(output: str) -> list[str]:
    return [line for line in _lines(output) if _ERROR.search(line)]


def error_line(output: str) -> str:
    """The first line that reports an error, else the last line.

    A bare assertion could be any test's, so a line that names the test goes before it.
    """
    lines = error_lines(output) or [last_line(output)]
    named = filter(_NAMES_TEST.match, lines) if _ASSERTION.match(lines[0]) else iter(())
    return next(named, lines[0])


def signature(line: str) -> str:
    return f"sha256-{hashlib.sha256(' '.join(plain(line).split()).encode()).hexdigest()}"


def fingerprint(line: str) -> str:
    """Like `signature`, but the same when numbers, timings, ids and folders change.

    A line that says too little without them, such as `assert 3 == 4`, keeps its exact signature.
    """
    text = plain(line).strip()[:_LINE_LIMIT]
    if text.startswith("FAILED ") and "::" in text:  # pytest cuts the rest to the terminal's width
        return signature(text.partition(" - ")[0])
    loose = _CHANGING.sub("#", re.sub(r"^E {2,}", "", text))
    tells = _NAMES_TEST.match(text) or len(re.findall(r"[^\W\d_]{2,}", loose)) >= _FEWEST_WORDS
    return signature(loose if tells else text)


def tail(output: str, limit: int = 2000) -> str:
    """The end of the output, where test runners sum up, in whole lines where possible."""
    text = plain(output).rstrip()
    if len(text) <= limit:
        return text
    end = text[-limit:]
    return "[...]\n" + (end.partition("\n")[2] or end)
