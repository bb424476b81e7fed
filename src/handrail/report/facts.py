"""What the report and a pull request may say of the records.

Entries have a disclosure class. Handrail's own observations are all private, so of those only
counts, times and results leave, with the text that was written for others to read: a contract, a
gate, a command that was run as evidence. The owner's own report leaves nothing out.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from handrail.core.errors import Refused
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.testing.runners import table

_PARAMETERS = re.compile(r"(?<=\w)\[.*\]")


@dataclass(frozen=True)
class Audience:
    """Who reads a report, and so which names it may give."""

    is_owner: bool
    commands: set[str]
    """From `public_commands`."""
    tracked: set[str]
    """Any other name of a file is the agent's own text."""

    def command(self, line: str) -> str:
        return line if self.is_owner else command(line, self.commands)

    def files(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.is_owner or path in self.tracked]

    def naming_tests(self, text: str) -> str:
        """A test's parameters are output, and may hold any value of this machine."""
        return text if self.is_owner else _PARAMETERS.sub("[…]", text)

    def private(self, text: str | None) -> str:
        return (self.is_owner and text) or ""


def require_shareable(level: str) -> None:
    if level == "private":
        raise Refused(
            "private-out",
            "--level private is refused: private text never goes into a file or a pull request.",
            hint="Read it with `handrail digest --level private`.",
        )


def public_commands(runs: Iterable[CheckRun]) -> set[str]:
    """The commands that Handrail ran, which were written for others to read."""
    return {run.cmd for run in runs if not run.observed}


def command(line: str, public: set[str]) -> str:
    """A command that an agent typed for itself is private, except for the name of the runner."""
    if line in public:
        return line
    try:
        words = shlex.split(line)
    except ValueError:
        return "…"
    program, *rest = [word for word in words if "=" not in word] or [""]
    kept = [os.path.basename(program)]
    while rest and table.is_common_word(rest[0]):
        kept.append(rest.pop(0))
    return " ".join(kept if len(kept) == len(words) else [*kept, "…"])
