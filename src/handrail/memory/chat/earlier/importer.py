"""Taking a clone's earlier sessions into their activity files, as if hooks had logged them.

An import can be repeated or broken off at any point. A session's file is replaced in one step, and
each record's id comes from its exchange, so reading a transcript again only completes it.
"""

from __future__ import annotations

import json
import math
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from handrail.core import clock, settings, state
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.harnesses import registry
from handrail.harnesses.history import Clone, Skipped, Transcript
from handrail.ledger import activity, envelope
from handrail.ledger.activity import ToolCallData
from handrail.ledger.kinds import session_events
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.ledger.writer import Actor, Ledger
from handrail.memory.chat import gaps, options, previews, retention
from handrail.memory.chat.earlier import reading
from handrail.memory.chat.earlier.reading import PastExchange
from handrail.memory.chat.search import ChatIndex

_STATE = "chat-imported.json"
_MOST_PATHS = 200


class _State(TypedDict):
    stamps: dict[str, str]
    """Of each transcript that was read: how it stood, or empty if a limit left some of it out."""
    owners: dict[str, str]
    """The session that each exchange belongs to, by its key. A fork only repeats it."""


@dataclass
class Tally:
    """The sets hold the ids of sessions, which may be there for only a part of their text."""

    imported: dict[str, str] = field(default_factory=dict)
    """The harness of each session that has something new."""
    known: set[str] = field(default_factory=set)
    withheld: set[str] = field(default_factory=set)
    """Cleared, or held while chat was off."""
    too_old: set[str] = field(default_factory=set)
    days_needed: int = 0
    """The age limit that would leave nothing out."""
    too_many: set[str] = field(default_factory=set)
    too_large: set[str] = field(default_factory=set)
    skipped: Skipped = field(default_factory=Skipped)


class Import:
    """Making one reads only the transcripts' headers."""

    def __init__(self, repo: Repo) -> None:
        self._repo, self._clone, self._ledger = repo, Clone(repo), Ledger.of(repo)
        self._settings = settings.current(repo)
        self._tally = Tally()
        self._state = self._load_state()
        self._gaps = gaps.read(self._ledger)
        self._still_off: list[gaps.Gap] = []
        found = [t for find in registry.histories() for t in find(self._clone, self._tally.skipped)]
        self.transcripts = sorted(found, key=lambda t: (t.started, t.modified, t.source))

    def waiting(self) -> int:
        """How many sessions an import would take, of those that nothing has read or logged."""
        chat = self._settings.chat
        if options.why_off(self._repo, chat):
            return 0
        oldest = previews.oldest_ms(chat.max_age_days)
        count = len(
            {
                t.session
                for t in self.transcripts
                if t.source not in self._state["stamps"]
                and t.modified >= oldest
                and not any(map(os.path.exists, activity.files_of(self._ledger, t.session)))
                and not self._is_in_gap(t.session, t.modified, t.modified)
            }
        )
        return min(count, chat.max_sessions)

    def run(self, *, apply: bool, advance: Callable[[int], None]) -> Tally:
        """`advance` is told the `size` of each transcript that is done."""
        self._note_settings()
        if reason := options.why_off(self._repo, self._settings.chat):
            hint = "Turn chat on (`handrail chat on`), then import again."
            raise Refused("chat-off", f"No session is imported, because {reason}.", hint=hint)
        changed = self._changed()
        advance(sum(t.size for t in self.transcripts) - sum(t.size for t in changed))
        watched = self._watched({t.session for t in changed})
        # These go first, so that a fork cannot bring in its copy of what they may not give.
        guarded = {*watched, *(gap.session for gap in self._gaps)}
        spent = {
            t.source for t in changed if t.session in guarded and not self._has_more(t, watched)
        }
        try:
            for transcript in changed:
                self._take(transcript, watched, apply=apply, is_spent=transcript.source in spent)
                advance(transcript.size)
        finally:
            if apply and changed:
                state.save(os.path.join(self._ledger.folder, _STATE), self._state)
        if apply and self._tally.imported:
            retention.sweep_again(self._ledger, self._settings.chat)
            with ChatIndex(self._ledger):  # so that the first `recall` is as quick as any
                pass
        self._tally.known -= self._tally.imported.keys()
        return self._tally

    def _note_settings(self) -> None:
        """No hook may have run since a worktree's settings turned logging off, or on again."""
        for worktree in self._repo.worktrees():
            if options.note_if_set_off(worktree, settings.last_good(worktree)[0].chat):
                since = options.set_off_since(worktree) or 0
                self._still_off.append(gaps.Gap(since, sys.maxsize, worktree=worktree.root))
            else:
                retention.end_set_off(self._ledger, worktree)
        self._gaps = gaps.read(self._ledger)

    def _load_state(self) -> _State:
        merged = _State(stamps={}, owners={})
        for folder in reversed(self._ledger.folders()):
            found = state.load_shaped(os.path.join(folder, _STATE), _State(stamps={}, owners={}))
            merged["stamps"] |= found["stamps"]
            merged["owners"] |= found["owners"]
        return merged

    def _changed(self) -> list[Transcript]:
        by_age = sorted(self.transcripts, key=lambda t: t.modified, reverse=True)
        sessions = list(dict.fromkeys(t.session for t in by_age))
        self._tally.too_many = set(sessions[self._settings.chat.max_sessions :])
        changed = []
        for transcript in self.transcripts:
            if self._state["stamps"].get(transcript.source) != _stamp(transcript):
                changed += [transcript] if transcript.session not in self._tally.too_many else []
            elif self._is_in_gap(transcript.session, transcript.started, transcript.modified):
                self._tally.withheld.add(transcript.session)
            else:
                self._tally.known.add(transcript.session)
        return changed

    def _watched(self, sessions: set[str]) -> dict[str, _Watch]:
        """What hooks have seen of these sessions."""
        with Records(self._ledger) as records:
            started = {e.session: e.time for e in session_events.find(records, "session_start")}
        found = {}
        for session in sessions:
            lines = [x for f in activity.files_of(self._ledger, session) for x in activity.lines(f)]
            lines = [line for line in lines if b'"provenance":"transcript"' not in line]
            first = next(filter(None, map(activity.parsed, lines)), None)
            if times := [*filter(None, [started.get(session), first and first["time"]])]:
                prompts = [p["text"] for p in previews.in_activity(lines) if p["role"] == "user"]
                found[session] = _Watch(clock.parse_iso(min(times)) or 0, prompts)
        return found

    def _is_in_gap(self, session: str, start: int, end: int, worktree: str | None = None) -> bool:
        known = (*self._gaps, *self._still_off)
        return any(gap.touches(session, start, end, worktree) for gap in known)

    def _has_more(self, transcript: Transcript, watched: Mapping[str, _Watch]) -> bool:
        """Whether any exchange is left to take. It claims the others."""
        skipped = Skipped()
        if self._wanted(transcript, watched, skipped):
            return True
        self._tally.skipped.add(skipped)
        return bool(skipped.unreadable)

    def _wanted(
        self, transcript: Transcript, watched: Mapping[str, _Watch], skipped: Skipped
    ) -> list[PastExchange]:
        session, owners = transcript.session, self._state["owners"]
        read = reading.exchanges(transcript, self._clone, self._settings.test, skipped)
        found = [*{exchange.key: exchange for exchange in read}.values()]
        limit = self._settings.chat.preview_chars or previews.PREVIEW_CHARS
        seen = watched[session].among(found, limit) if session in watched else set()
        wanted = []
        for exchange in found:
            if self._is_in_gap(session, exchange.time, exchange.ended, exchange.worktree.root):
                self._tally.withheld.add(session)
            elif exchange.key in seen or owners.get(exchange.key, session) != session:
                self._tally.known.add(session)
            else:
                wanted.append(exchange)
                continue
            owners.setdefault(exchange.key, session)
        return wanted

    def _take(
        self, transcript: Transcript, watched: Mapping[str, _Watch], *, apply: bool, is_spent: bool
    ) -> None:
        session, chat, tally = transcript.session, self._settings.chat, self._tally
        skipped = Skipped()
        wanted = [] if is_spent else self._wanted(transcript, watched, skipped)
        tally.skipped.add(skipped)
        self._state["owners"] |= {exchange.key: session for exchange in wanted}
        oldest = previews.oldest_ms(chat.max_age_days)
        if old := [exchange.time for exchange in wanted if exchange.time < oldest]:
            tally.too_old.add(session)
            days = math.ceil((clock.now_ms() - min(old)) / 86_400_000)
            tally.days_needed = max(tally.days_needed, days)
        if fresh := [exchange for exchange in wanted if exchange.time >= oldest]:
            self._merge(transcript, fresh, apply=apply)
        is_whole = not (old or skipped.unreadable or session in tally.too_large)
        self._state["stamps"][transcript.source] = _stamp(transcript) if is_whole else ""

    def _merge(self, transcript: Transcript, fresh: list[PastExchange], *, apply: bool) -> None:
        session, chat = transcript.session, self._settings.chat
        actor = Actor(session, transcript.harness, provenance="transcript")
        writer = Ledger(self._ledger.workspace, actor, self._repo)
        made = [record for exchange in fresh for record in self._records(writer, exchange)]
        keys = {exchange.key for exchange in fresh}

        def merged(lines: list[bytes]) -> list[bytes]:
            held = [(record, line) for line in lines if (record := activity.parsed(line))]
            rows = [(r, line) for r, line in held if r["id"].partition("-")[0] not in keys]
            rows += [(r, json.dumps(r, separators=(",", ":")).encode()) for r in made]
            whole = [line for _, line in sorted(rows, key=lambda row: envelope.instant(row[0]))]
            kept = retention.within_size(whole, chat)
            if len(kept) < len(whole):
                self._tally.too_large.add(session)
            if kept == lines:
                self._tally.known.add(session)
            else:
                self._tally.imported[session] = transcript.harness
            return kept

        # A session that was imported before `init` stays in the workspace of that time.
        paths = activity.files_of(self._ledger, session)
        path = next(filter(os.path.exists, paths), paths[0])
        if not apply:
            merged(activity.lines(path))
            return
        with self._ledger.lock(shared=False):
            if gaps.read(self._ledger) != self._gaps or options.why_off(self._repo, chat):
                message = "Chat was cleared or turned off during the import, which has stopped."
                raise Refused("chat-changed", message, hint="Import again for what remains.")
            lines = activity.lines(path)
            if (kept := merged(lines)) != lines:
                active = max(exchange.ended for exchange in fresh) * 1_000_000
                active = max(active, os.stat(path).st_mtime_ns) if lines else active
                retention.rewrite(self._ledger, path, kept, active)

    def _records(self, writer: Ledger, exchange: PastExchange) -> Iterator[Record]:
        limit = self._settings.chat.preview_chars
        asked = previews.message("user", exchange.prompt, limit)
        asked["worktree"], asked["branch"] = exchange.worktree.root, exchange.branch[:200]
        rows: list[tuple[int, str, Mapping[str, object]]] = [(exchange.time, previews.KIND, asked)]
        if paths := self._paths(exchange):
            edits: ToolCallData = {"tool": "", "action": "edit", "paths": paths}
            rows.append((exchange.time, "tool_call", edits))
        rows += [(exchange.time, "past_run", run) for run in exchange.runs]
        for time, reply in exchange.replies:
            rows.append((time, previews.KIND, previews.message("agent", reply, limit)))
        for number, (time, kind, data) in enumerate(rows):
            record = writer.envelope(kind, data, id=f"{exchange.key}-{number}")
            record["time"] = clock.iso(time)
            yield record

    def _paths(self, exchange: PastExchange) -> list[str]:
        """From the root of whichever of the clone's worktrees each is in."""
        found = []
        for cwd, given in exchange.edited:
            folder, name = os.path.split(os.path.join(cwd, given))
            if worktree := self._clone.worktree_of(folder):
                found.append(os.path.normpath(os.path.join(worktree.relative(folder) or "", name)))
        return list(dict.fromkeys(found))[:_MOST_PATHS]


@dataclass
class _Watch:
    since: int
    """When a hook first saw the session."""
    prompts: list[str]

    def among(self, found: list[PastExchange], limit: int) -> set[str]:
        """The keys of the exchanges that hooks saw. The session may have begun before they came."""
        logged, seen = Counter(self.prompts), set()
        for exchange in reversed(found):
            preview = previews.shorten(exchange.prompt, limit)
            if exchange.ended >= self.since or logged[preview] > 0:
                logged[preview] -= 1
                seen.add(exchange.key)
        return seen


def _stamp(transcript: Transcript) -> str:
    return f"{transcript.size}:{transcript.modified}"
