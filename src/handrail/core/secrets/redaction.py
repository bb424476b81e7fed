"""Removing secrets from text before it is stored."""

from __future__ import annotations

import re
from typing import Any

MARK = "[REDACTED]"
_SECRET = re.compile(r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|sk-[\w-]{20,}|AKIA[0-9A-Z]{16})\b")


def redact(text: str) -> str:
    return _SECRET.sub(MARK, text)


def redact_values(value: Any) -> Any:
    """Redact every string inside a JSON value, leaving its keys and shape alone."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: redact_values(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [redact_values(item) for item in value]
    return value
