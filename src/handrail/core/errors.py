"""Expected failures. Each says what happened and what to do next; front doors render them.

Hot path.
"""

from __future__ import annotations

import os

from handrail.core.version import versioned

BUG_HINT = "HANDRAIL_DEBUG=1 shows where."


class HandrailError(Exception):
    """An operation failed."""

    exit_code = 1

    def __init__(self, code: str, message: str, *, hint: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint

    def as_json(self) -> dict[str, object]:
        return versioned(
            {
                "ok": False,
                "error": self.message,
                "code": self.code,
                "remedy": self.hint,
                "exitCode": self.exit_code,
            }
        )


class Refused(HandrailError):
    """The input or the usage is wrong, and nothing was changed."""

    exit_code = 2


class BadConfig(HandrailError):
    """A configuration file cannot be used."""

    exit_code = 3


class NotReady(HandrailError):
    """An index is being built, and the caller may not wait for it."""

    def __init__(self) -> None:
        super().__init__(
            "index-building",
            "Handrail is indexing this project's records, so its memory is incomplete for now.",
            hint="`handrail resume` waits for the rest.",
        )


def explained(error: Exception) -> HandrailError:
    """Any failure, with a code and a next step. Under HANDRAIL_DEBUG a bug is raised instead."""
    if isinstance(error, HandrailError):
        return error
    if isinstance(error, OSError):
        return HandrailError("io", str(error), hint="Check the path and its permissions.")
    if os.environ.get("HANDRAIL_DEBUG"):
        raise error
    return HandrailError(
        "unexpected",
        f"unexpected {type(error).__name__}: {error}",
        hint=f"Run `handrail doctor`. If it finds nothing, this is a bug: {BUG_HINT}",
    )
