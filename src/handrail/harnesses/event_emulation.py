"""Making up for what a harness's hooks cannot do, with notes passed from one call to the next.

Hot path.
"""

from __future__ import annotations

import os
import time

from handrail.core import files, state
from handrail.harnesses import session_notes
from handrail.harnesses.events import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.core.repo import Repo
    from handrail.harnesses.adapter import Adapter
    from handrail.harnesses.events import Event, Verdict

_KEPT_DAYS = 7
_WAITING_CHARS = 30_000
_REASON_CHARS = 120
_MARGIN = 0.2
"""The share of a hook's time that is kept for answering."""


class _Notes:
    """What one session's calls have left for later ones."""

    def __init__(self, path: str) -> None:
        stored = state.load_cache(path, parent=str, waiting=str, reason=str, blocks=int, prompt=str)
        self.parent: str = stored.get("parent") or ""
        """The session that started this one, if it is a subagent's."""
        self.waiting: str = stored.get("waiting") or ""
        """Context that no reply could carry yet."""
        self.blocks: int = stored.get("blocks") or 0
        """Stops blocked since the person's last prompt."""
        self.reason: str = stored.get("reason") or ""
        """The start of the last block's reason, by which its echo is known."""
        self.prompt: str = stored.get("prompt") or ""
        """The id of the last prompt for which a hook call was made up."""
        self.compacted = bool(stored.get("compacted"))
        self.started = bool(stored.get("started"))

    def as_json(self) -> dict[str, str | int]:
        return {name: value for name, value in vars(self).items() if value}


class _Update:
    """`with _Update(repo, path) as notes:` changes them under a lock: tools run in parallel."""

    def __init__(self, repo: Repo, path: str) -> None:
        self._lock, self._path = files.Lock(repo.worktree_state(session_notes.LOCK)), path

    def __enter__(self) -> _Notes:
        self._lock.__enter__()
        self._notes = _Notes(self._path)
        return self._notes

    def __exit__(self, *_: object) -> None:
        try:
            if stored := self._notes.as_json():
                state.save_cache(self._path, stored)
            else:
                files.remove(self._path)
        finally:
            self._lock.__exit__()


class Emulation:
    """One call's use of its session's notes."""

    def __init__(self, event: Event, adapter: Adapter) -> None:
        self._event, self._adapter = event, adapter
        self._path = session_notes.path(event.repo, event.subagent or event.session)
        self._notes = _Notes(self._path)

    def _update(self) -> _Update:
        return _Update(self._event.repo, self._path)

    def correct_event(self) -> str:
        """Returns the source of a session start that the harness left out, if one is due."""
        event = self._event
        if event.kind == "session_start":
            state.forget_old(os.path.dirname(self._path), days=_KEPT_DAYS)
        if event.time_limit:
            latest = time.monotonic() + event.time_limit * (1 - _MARGIN)
            event.deadline = min(event.deadline, latest)
        if event.missed_prompt:
            self._count_prompt_once()
        self._name_parent()
        self._count_blocks()
        return "" if event.subagent else self._missed_start()

    def _count_prompt_once(self) -> None:
        """A turn may begin with several tool calls, and each of them brings its prompt."""
        with self._update() as notes:
            if notes.prompt == self._event.missed_prompt:
                self._event.missed_prompt = ""
            else:
                notes.prompt = self._event.missed_prompt

    def _name_parent(self) -> None:
        """A subagent may send prompts under an id of its own, without naming a parent."""
        event = self._event
        if self._notes.parent:
            event.session, event.subagent = self._notes.parent, event.subagent or event.session
            event.kind = "subagent_stop" if event.kind == "stop" else event.kind
        if event.kind == "subagent_start" and event.subagent:
            with self._update() as notes:
                notes.parent = (
                    _Notes(session_notes.path(event.repo, event.session)).parent or event.session
                )

    def _count_blocks(self) -> None:
        event, blocks = self._event, self._notes.blocks
        if event.kind == "prompt" and blocks:
            event.synthetic |= self._notes.reason in event.prompt
            if not event.synthetic:
                with self._update() as notes:
                    notes.blocks, notes.reason = 0, ""
        if event.kind == "stop" and 0 < self._adapter.block_limit <= blocks:
            event.can_hold = not event.after_block

    def _missed_start(self) -> str:
        kind, adapter = self._event.kind, self._adapter
        if kind == "compact" and not adapter.restarts:
            with self._update() as notes:
                notes.compacted = True
        elif self._notes.compacted and kind in adapter.carries:
            with self._update() as notes:
                due, notes.compacted = notes.compacted and kind != "session_start", False
            return "compact" if due else ""
        elif not adapter.starts and not self._notes.started:
            with self._update() as notes:
                due, notes.started = not notes.started, True
            return "startup" if due else ""
        return ""

    def fit_verdict(self, verdict: Verdict) -> None:
        """Fit the verdict to what this reply can carry, and keep the rest for a later one."""
        event, adapter = self._event, self._adapter
        if verdict.ask and not event.can_ask:
            verdict.deny, verdict.ask = verdict.deny or verdict.ask, ""
        if verdict.block and not (event.can_hold and event.kind.endswith("stop")):
            verdict.notice = verdict.notice or verdict.block
            verdict.context, verdict.block = joined(verdict.block, verdict.context), ""
        if event.kind == "session_end":
            verdict.context = ""
            files.remove(self._path)
            return
        text, verdict.context = verdict.context, ""
        is_answered = event.kind == "prompt" and verdict.deny
        if verdict.block or (event.kind in adapter.carries and event.can_carry and not is_answered):
            if self._notes.waiting:
                with self._update() as notes:
                    text, notes.waiting = joined(notes.waiting, text), ""
            verdict.context, text = _split(text, adapter.context_bytes)
        if text and adapter.carries:
            with self._update() as notes:
                notes.waiting = joined(notes.waiting, text)[-_WAITING_CHARS:]
        if verdict.block:
            verdict.block, verdict.context = joined(verdict.block, verdict.context), ""
            if adapter.echoes_block:
                with self._update() as notes:
                    notes.blocks += 1
                    notes.reason = verdict.block.strip()[:_REASON_CHARS]


def drop_waiting_context(repo: Repo) -> None:
    """Erase the undelivered context of this worktree's sessions. A failed write raises."""
    folder = repo.worktree_state(session_notes.FOLDER)
    if not os.path.isdir(folder):
        return
    with files.Lock(repo.worktree_state(session_notes.LOCK)):
        for entry in os.scandir(folder):
            notes = _Notes(entry.path)
            if notes.waiting:
                notes.waiting = ""
                state.save(entry.path, notes.as_json(), durable=False)


def _split(text: str, limit: int) -> tuple[str, str]:
    """What fits in `limit` bytes, in whole lines where possible, and the rest."""
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return text, ""
    head = data[:limit].decode(errors="ignore")
    head = head.rpartition("\n")[0] or head
    return head, text[len(head) :].lstrip("\n")
