"""The list of harnesses, and the loading of each one's modules.

A harness is a folder beside this file and a line in `HARNESSES`. The folder holds:

- `config.py`, with `HARNESS`, a `model.Harness`;
- `hook.py`, with `ADAPTER`, an `adapter.Adapter`, if it has hooks or runs another's;
- `headless.py`, with `Run`, a `headless_run.HeadlessRun`, if it can run unattended;
- `history.py`, with `find`, a `history.Finder`, if its earlier sessions can be imported.

Hot path.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from handrail.harnesses.adapter import Adapter, Payload
    from handrail.harnesses.events import EventKind
    from handrail.harnesses.headless_run import HeadlessRun
    from handrail.harnesses.history import Finder
    from handrail.harnesses.model import Harness


class Signs:
    """How to tell that a harness is the caller, before any of its modules is loaded."""

    __slots__ = ("borrows", "borrows_with", "priority", "session", "shell")

    def __init__(
        self,
        session: str = "",
        *,
        shell: str = "",
        priority: int = 0,
        borrows: str = "",
        borrows_with: str = "",
    ) -> None:
        self.session = session
        """The variable that holds the session's id in the agent's shell."""
        self.shell = shell or session
        """The variable that marks the agent's shell."""
        self.priority = priority
        """Where one agent has started another, a shell has both marks. The higher one counts."""
        self.borrows = borrows
        """It also runs another harness's hook entries, and its payloads then have this key."""
        self.borrows_with = borrows_with
        """The same, where only this variable in the hook's environment shows it."""


HARNESSES = {
    "claude": Signs("CLAUDE_CODE_SESSION_ID"),
    "codex": Signs("CODEX_SESSION_ID", priority=1),
    "gemini": Signs(shell="GEMINI_CLI", priority=1, borrows="timestamp"),
    "opencode": Signs("OPENCODE_SESSION_ID", shell="OPENCODE", priority=1),
    "copilot": Signs("COPILOT_AGENT_SESSION_ID", priority=2, borrows="timestamp"),
    "cursor": Signs("CURSOR_CONVERSATION_ID", borrows="cursor_version"),
    "windsurf": Signs(),
    "devin": Signs(borrows_with="DEVIN_PROJECT_DIR"),
    "cline": Signs(shell="CLINE_WRAPPER_PATH", priority=1),
    "augment": Signs("AUGMENT_CONVERSATION_ID"),
    "antigravity": Signs(),
    "deepseek": Signs(),
    "aider": Signs(),
}

EVENTS: dict[str, EventKind] = {
    "session-start": "session_start",
    "prompt-submit": "prompt",
    "pre-tool-use": "before_tool",
    "post-tool-use": "after_tool",
    "post-tool-failure": "after_tool",
    "pre-compact": "compact",
    "subagent-start": "subagent_start",
    "subagent-stop": "subagent_stop",
    "stop": "stop",
    "session-end": "session_end",
}
"""The events as the command line names them."""


def _load(harness: str, module: str) -> ModuleType:
    name = f"handrail.harnesses.{harness}.{module}"
    __import__(name)
    return sys.modules[name]


def config(harness: str) -> Harness:
    found: Harness = _load(harness, "config").HARNESS
    return found


def configs() -> list[Harness]:
    return [config(harness) for harness in HARNESSES]


def adapter(harness: str) -> Adapter:
    if harness in HARNESSES:
        try:
            found: Adapter = _load(harness, "hook").ADAPTER
            return found
        except ModuleNotFoundError:
            if config(harness).hooks:
                raise
    known = ", ".join(one.id for one in configs() if one.hooks)
    raise ValueError(f"unknown harness {harness!r}; use one of {known}")


def headless_run(harness: str) -> type[HeadlessRun]:
    found: type[HeadlessRun] = _load(harness, "headless").Run
    return found


def histories() -> list[Finder]:
    folder = os.path.dirname(__file__)
    having = [one for one in HARNESSES if os.path.exists(os.path.join(folder, one, "history.py"))]
    return [_load(harness, "history").find for harness in having]


def kind_of(name: str) -> EventKind:
    """An event's kind, from our name for it or from any harness's."""
    if name in EVENTS:
        return EVENTS[name]
    for harness in configs():
        if harness.hooks and name in harness.hooks.events:
            return EVENTS[harness.hooks.events[name]]
    raise ValueError(f"unknown event {name!r}; use one of {', '.join(EVENTS)}")


def sender(named: str, payload: Payload) -> str:
    """The harness that made a call through the entry of `named`. Later lines are asked first."""
    if adapter(named).entries_are_borrowed:
        for harness, signs in reversed(HARNESSES.items()):
            has_key = signs.borrows and signs.borrows in payload
            has_variable = signs.borrows_with and signs.borrows_with in os.environ
            if (has_key or has_variable) and adapter(harness).sent(payload):
                return harness
    return named


def surrounding() -> tuple[str, str]:
    """The harness whose shell this process runs in, and its session id. Either may be empty."""
    marked = [harness for harness, signs in HARNESSES.items() if os.environ.get(signs.shell)]
    if not marked:
        return "", ""
    harness = max(marked, key=lambda harness: HARNESSES[harness].priority)
    return harness, os.environ.get(HARNESSES[harness].session, "")
