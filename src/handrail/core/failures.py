"""Reading a check's output: its end, its first error, and a signature to know that error by."""

from __future__ import annotations

import hashlib
import re

_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_ERROR = re.compile(
    r"^E {2,}\S|^(?:--- )?FAIL\b|^FAILED\b|^not ok\b|\bpanic(?:ked)?\b|[✗✕✖●]"
    r"|\b\w*(?:Error|Exception)\b:|(?i:\b(?:error|fatal)\b(?:\[\w+\]| TS\d+)?:)"
)
_LINE_LIMIT = 300


def plain(output: str) -> str:
    return _COLOUR.sub("", output)


def _lines(output: str) -> list[str]:
    return [line.strip()[:_LINE_LIMIT] for line in plain(output).splitlines() if line.strip()]


def last_line(output: str) -> str:
    return "".join(_lines(output[-4096:])[-1:])


def error_line(output: str) -> str:
    """The first line that reports an error, else the last line."""
    return next((line for line in _lines(output) if _ERROR.search(line)), last_line(output))


def signature(line: str) -> str:
    return f"sha256-{hashlib.sha256(' '.join(plain(line).split()).encode()).hexdigest()}"


def tail(output: str, limit: int = 2000) -> str:
    """The end of the output, where test runners sum up, in whole lines where possible."""
    text = plain(output).rstrip()
    if len(text) <= limit:
        return text
    end = text[-limit:]
    return "[...]\n" + (end.partition("\n")[2] or end)
