"""What a hook call looks like to a feature, whichever harness made it. Hot path."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Literal

    from handrail.core.repo import Repo
    from handrail.core.settings import Settings
    from handrail.harnesses.turn_summary import TurnSummary
    from handrail.harnesses.usage import Usage
    from handrail.ledger.outbox import Request
    from handrail.ledger.writer import Ledger

    EventKind = Literal[
        "session_start",
        "prompt",
        "before_tool",
        "after_tool",
        "compact",
        "subagent_start",
        "subagent_stop",
        "stop",
        "session_end",
        "request",
    ]
    Action = Literal["shell", "edit", "read", "question", "other"]
    Role = Literal["worker", "verifier"]


ROLE_VARIABLE = "HANDRAIL_ROLE"
_ROLES: dict[str, Role] = {"worker": "worker", "verifier": "verifier"}
_EDITOR_HEADINGS = ("# Context from my IDE setup:", "# Files mentioned by the user:")


def current_role() -> Role | None:
    """What Handrail started the surrounding agent as; None when a person started it."""
    return _ROLES.get(os.environ.get(ROLE_VARIABLE, ""))


class Edit:
    """One file that a tool is about to change, or has changed."""

    __slots__ = ("content", "deletes", "given", "path", "replacements")

    def __init__(
        self,
        given: str,
        *,
        content: str | None = None,
        replacements: list[tuple[str, str]] | None = None,
        deletes: bool = False,
    ) -> None:
        self.given = given
        """The path as the tool was given it."""
        self.path: str | None = None
        """Where it really leads, from the repository's root; None when that is outside."""
        self.content = content
        """The whole new text, when the tool replaces the file."""
        self.replacements = replacements or []
        """Pairs of old and new text, when it changes parts."""
        self.deletes = deletes


class Event:
    """One hook call. An adapter fills in what its payload gives; the rest keep these defaults."""

    # Set by the pipeline.
    repo: Repo
    ledger: Ledger
    settings: Settings
    request: Request
    """Only for the kind `request`."""

    session: str = ""
    """The top-level session's id; empty when the harness gave none."""
    subagent: str = ""
    """Not empty when a subagent made the call."""
    cwd: str = ""
    project: str = ""
    """The folder that the harness was started in, if it says so."""
    source: str = ""
    """Why a session started (`startup`, `resume`, `compact`, `clear`) or ended; `interrupt` when
    the payload shows that the owner broke the turn off."""

    prompt: str = ""
    synthetic: bool = False
    """The prompt came from the harness or from a blocked stop, not from a person."""
    for_handrail: bool = False
    """The prompt was one of the owner's commands, which the hook ran. It asks the agent nothing."""

    tool: str = ""
    """The harness's own name for the tool, for logs."""
    action: Action = "other"
    """What the tool does. A `question` waits for a person's answer."""
    command: str = ""
    read_path: str = ""
    sent: Sequence[str] = ()
    """The texts that the tool hands on as prompts or messages."""
    scheduled: Sequence[str] | None = None
    """The prompts that the tool schedules; at a stop, all that wait, if the harness lists them."""
    asking: Sequence[str] = ()
    """The policies that the guards ask the owner about. A later `Verdict.ask` is added."""
    exit_code: int | None = None
    """After a shell command: its status, only where the harness really shows it."""
    output: str = ""
    failed: bool = False

    message: str | None = None
    """At a stop: the agent's last reply; None when the harness does not show it."""
    after_block: bool = False
    """This stop follows one that a hook blocked."""
    background: Sequence[str] = ()
    """At a stop: the ids of the agent's tasks that still run, and will wake it when they end."""
    deadline: float = 0.0
    """The `time.monotonic()` by which to answer, safely before the harness gives up on the hook."""
    measure_usage: Callable[[], Usage] | None = None
    tree: str = ""
    """At a prompt or a stop: the tree's hash, once a handler has computed it in this call."""
    tree_now: Callable[[], str] | None = None
    """Set with `tree`: hashes it again, which costs less while no file has changed."""
    changed: list[str] | None = None
    """At a stop: the paths that changed since the owner's prompt; None when that is not known."""

    turn: TurnSummary | None = None
    """At a stop; None when it is not known."""

    can_ask: bool = False
    """The harness can put a question to the owner before a tool runs."""
    can_answer: bool = False
    """The harness can show the owner a reply to a prompt, and keep the prompt from the model."""
    can_hold: bool = True
    """The harness can block a stop."""
    can_carry: bool = True
    """False where this reply can add no context, though the adapter's replies of its kind can."""
    missed_prompt: str = ""
    """Where no hook runs at a prompt: the id of the one in `prompt`, which began this turn."""
    time_limit: float = 0
    """The seconds after which the harness gives up on a hook, where no setting changes that."""
    git_hooks_off: bool = False
    """The agent's shell has git hooks switched off."""

    def __init__(self, kind: EventKind, harness: str) -> None:
        self.kind = kind
        self.role = current_role()
        self.harness = harness
        """A label for records. No feature branches on it."""
        self.edits: list[Edit] = []
        self.follows_interrupt: Callable[[], bool] = lambda: False
        """At a prompt: the person broke off the turn before it, for which no stop came."""
        self.is_planning: Callable[[], bool] = lambda: False
        """The agent is in a mode in which it may not edit."""
        self.process_ids: Callable[[], list[int]] = list
        """The session is over when all of these have ended. Empty when they are not known."""
        self.has_own_environment: Callable[[], bool] = lambda: True
        """False where hooks inherit the environment of a process that serves many sessions."""

    @property
    def paths(self) -> list[str]:
        """The edited paths that are inside the repository."""
        return [edit.path for edit in self.edits if edit.path]


class Verdict:
    """What the features want done. Empty text means no opinion."""

    __slots__ = ("ask", "block", "context", "deny", "notice")

    def __init__(
        self, *, context: str = "", deny: str = "", ask: str = "", block: str = "", notice: str = ""
    ) -> None:
        self.context = context
        """Text for the agent. The adapter delivers it at the first event that can carry it."""
        self.deny = deny
        """Refuse the tool call, for this reason. With `event.can_answer`, the reply to a prompt."""
        self.ask = ask
        """Put the tool call to the owner. Only when `event.can_ask`."""
        self.block = block
        """Refuse the stop, and send the agent back with this."""
        self.notice = notice
        """Text for the owner, where the harness can show any."""

    def merge(self, other: Verdict) -> None:
        self.context = joined(self.context, other.context)
        self.deny = joined(self.deny, other.deny)
        self.ask = joined(self.ask, other.ask)
        self.block = joined(self.block, other.block)
        self.notice = joined(self.notice, other.notice)


def without_editor_context(prompt: str) -> str:
    """The person's words, after the blocks in which an editor tells of its selection or file."""
    if prompt.lstrip().startswith(_EDITOR_HEADINGS):
        _, heading, rest = prompt.rpartition("\n## My request for ")
        return rest.partition(":")[2].lstrip() if heading else prompt
    if not prompt.lstrip().startswith(
        ("<ide_selection>", "<ide_opened_file>", "<ide_diagnostics>")
    ):
        return prompt
    # The last closing tag counts, since the selected text may hold one too.
    _, closed, rest = prompt.rpartition("</ide_")
    return rest.partition(">")[2].lstrip() if closed else prompt


def joined(first: str, second: str) -> str:
    """Two texts as paragraphs, either of which may be empty."""
    return f"{first}\n\n{second}" if first and second else first or second
