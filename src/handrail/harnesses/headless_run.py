"""The base of each harness's `headless.py`: how it is started, and how its JSON lines read.

A worker run trusts its folder and Handrail's own entries for that run alone, because a harness
that does not would skip the guards without a word. A read-only run trusts nothing new.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

from handrail.harnesses.adapter import describe_tool
from handrail.harnesses.agent import Task
from handrail.harnesses.events import Event
from handrail.harnesses.usage import Usage

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload


class HeadlessRun(ABC):
    """One run. The prompt goes to standard input, which has no limit and takes any text."""

    can_be_read_only = True
    """False for a harness that nothing can keep from writing. It is never a verifier."""

    def __init__(self, task: Task, scratch: str) -> None:
        self.task, self.scratch = task, scratch
        self.session = task.resume
        self.reply = ""
        self.error = ""
        self.spent = Usage()
        self.env: dict[str, str] = {}

    @abstractmethod
    def arguments(self) -> list[str]:
        """Prepare the run, and give the program's arguments."""

    @abstractmethod
    def read(self, line: Payload) -> None:
        """Take in one line of the program's output."""

    def usage(self) -> Usage:
        return self.spent

    def add_usage(self, tokens: int | None, cost: float | None = None) -> None:
        if tokens is not None:
            self.spent.tokens = (self.spent.tokens or 0) + tokens
        if cost:
            self.spent.cost = (self.spent.cost or 0) + cost

    def progress(self, message: str) -> None:
        if self.task.on_progress and message.strip():
            self.task.on_progress(" ".join(message.split())[:200])

    def note_reply(self, reply: str) -> None:
        if reply.strip():
            self.reply = reply
            self.progress(reply)

    def note_tool(self, tool: str, arguments: object) -> None:
        event = Event("before_tool", "")
        describe_tool(event, tool, arguments)
        paths = [edit.given for edit in event.edits] or [event.read_path]
        names = ", ".join(path.removeprefix(f"{self.task.cwd}/") for path in paths)
        shown = {"shell": f"$ {event.command}", "other": tool, "question": tool}
        self.progress(shown.get(event.action, f"{event.action} {names}"))


def repeated(flag: str, values: Iterable[str | None]) -> list[str]:
    """The flag before each value that is given."""
    return [word for value in values if value for word in (flag, value)]


def spent_since(before: int | None, now: int | None) -> Usage:
    return Usage(None if before is None or now is None else max(0, now - before))
