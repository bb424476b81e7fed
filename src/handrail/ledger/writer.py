"""Appending to the ledger and to a session's activity. Hot path."""

from __future__ import annotations

import os

from handrail.core import clock, fastjson, files, settings, user_settings
from handrail.core.errors import HandrailError, Refused
from handrail.ledger import governed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Unpack

    from handrail.core.repo import Repo
    from handrail.ledger.schema import CodeReference, EnvelopeFields, Record

SCHEMA_VERSION = 1
EPOCH = "e1"
SEGMENT_BYTES = 524_288
EVENT_BYTES = 262_144
EVENT_DEPTH = 32
ANCHOR_CLASSES = (
    "commit",
    "file",
    "environment",
    "visual",
    "runtime",
    "tool_use",
    "message",
    "url",
    "external",
)
ENTRY_KINDS = ("decision", "finding", "assumption", "blocker", "progress", "constraint")
"""What agents and people claim. Only these may wait in the outbox."""
HOST_KINDS = (
    "check_run",
    "denial",
    "goal_event",
    "lesson_event",
    "reaffirmation",
    "rewind",
    "turn_change",
)
"""The kinds that only Handrail may write."""


class TooLarge(HandrailError):
    """An event is past a limit, so it cannot be redacted and is not stored."""

    def __init__(self, why: str) -> None:
        super().__init__(
            "event-too-large",
            f"refused: redaction failed: {why}.",
            hint="Shorten the record, and cite a file for the long text.",
        )


def workspace_dir(workspace: str) -> str:
    if workspace.strip() in ("", ".", "..") or "/" in workspace or not workspace.isprintable():
        raise Refused(
            "bad-workspace",
            f"{workspace!r} cannot name a workspace.",
            hint="Use a plain name without slashes, such as `billing`.",
        )
    return os.path.join(user_settings.journal_root(), "workspaces", workspace)


class Actor:
    """Who is writing."""

    __slots__ = ("agent", "author", "harness", "provenance", "session")

    def __init__(
        self,
        session: str = "",
        harness: str = "",
        agent: str = "",
        author: str = "agent",
        provenance: str = "cli",
    ) -> None:
        self.session = session.strip() or "unknown"
        self.harness = harness.strip() or "other"
        self.agent = agent.strip() or "primary"
        self.author = author
        self.provenance = provenance


class Ledger:
    """One workspace's records and activity, as written by one actor."""

    __slots__ = ("actor", "folder", "repo", "settled", "workspace")

    def __init__(self, workspace: str, actor: Actor | None = None, repo: Repo | None = None):
        self.workspace = workspace
        self.folder = workspace_dir(workspace)
        self.actor = actor or Actor()
        self.repo = repo
        self.settled: int | None = None
        """See `Records.settle`."""

    @classmethod
    def of(cls, repo: Repo, actor: Actor | None = None) -> Ledger:
        return cls(settings.current(repo).workspace, actor, repo)

    def folders(self) -> list[str]:
        """This workspace's folder, then those that its clones wrote to before `init`."""
        names = files.names_in(os.path.join(self.folder, "earlier"))
        return list(dict.fromkeys(map(workspace_dir, [*self.names(), *names])))

    def names(self) -> list[str]:
        """The workspace's id and, if it is the repository's own, the id used before `init`."""
        values = settings.last_good(self.repo)[0] if self.repo else None
        if values and values.workspace == self.workspace:
            return [self.workspace, values.provisional]
        return [self.workspace]

    def adopt_earlier(self) -> None:
        """Keep what this clone recorded before `init` reachable from every other clone."""
        for folder in self.folders()[1:]:
            if os.path.isdir(folder):
                mark = os.path.join(self.folder, "earlier", os.path.basename(folder))
                os.close(files.open_private(mark, os.O_WRONLY))
                governed.add(self.folder, governed.read(folder).split("\n"))

    def lock(self, *, shared: bool) -> files.Lock:
        """Appends share this lock. Whatever rewrites a segment takes it alone."""
        return files.Lock(os.path.join(self.folder, "lock"), shared=shared)

    def envelope(
        self,
        kind: str,
        data: Mapping[str, Any],
        *,
        subject: str | None = None,
        disclosure: str = "private",
        id: str | None = None,
        context: str = "coding",
        sequence: int | None = None,
        code: list[CodeReference] | None = None,
    ) -> Record:
        actor = self.actor
        cited = [anchor["type"] for anchor in data.get("anchors", ())]
        event: Record = {
            "schemaVersion": SCHEMA_VERSION,
            "id": id or clock.uuid7(),
            "source": f"{actor.provenance}/{os.uname().nodename}/{actor.session}/{actor.agent}",
            "sourceEpoch": EPOCH,
            "sequence": sequence or 0,
            "time": clock.iso(),
            "workspace": self.workspace,
            "session": actor.session,
            "agent": actor.agent,
            "author": actor.author,
            "provenance": actor.provenance,
            "harness": actor.harness,
            "context": context,
            "capabilities": {c: "known" if c in cited else "unknown" for c in ANCHOR_CLASSES},
            "kind": kind,
            "subject": subject or "",
            "data": dict(data),
            "disclosure": disclosure,
            "code": code or [],
        }
        # Removed and not added, so that each key has one place in the line.
        if sequence is None:
            del event["sequence"]
        if not subject:
            del event["subject"]
        if not code:
            del event["code"]
        return event

    def append(
        self, kind: str, data: Mapping[str, object], **fields: Unpack[EnvelopeFields]
    ) -> Record:
        """Redact and store one record, durably. `fields` are those of `envelope`."""
        from handrail.ledger import order  # which a tool call's activity does not need

        event = redacted(self.envelope(kind, data, **fields))
        if kind in order.KINDS:
            now = clock.now_ms()
            if (place := order.place(self.folder, now)) != now:
                event["orderedAt"] = clock.iso(place)
            event["time"] = clock.iso(now)
        self.store(event)
        return event

    def store(self, event: Record, *, durable: bool = True) -> None:
        """Append a finished event to its session's segment."""
        line, self.settled = _line(event, brief=event["kind"] in HOST_KINDS), None
        names = (os.uname().nodename, event["session"], event["agent"])
        stem = os.path.join(self.folder, "segments", *map(files.safe_name, names))
        with self.lock(shared=True):
            if event["kind"] in governed.KINDS:
                from handrail.ledger import citations

                governed.add(self.folder, citations.paths(event))
            number = 0
            while _size(path := f"{stem}.{EPOCH}.{number}.jsonl") >= SEGMENT_BYTES:
                number += 1
            files.append_line(path, line, durable=durable)

    def activity_file(self, session: str) -> str:
        return os.path.join(self.folder, "activity", files.safe_name(session) + ".jsonl")

    def log(self, kind: str, data: Mapping[str, object], *, redact: bool = True) -> Record:
        """Add to the session's activity, which is private and expires."""
        event = self.envelope(kind, data)
        if redact:
            event = redacted(event)
        with self.lock(shared=True):
            files.append_line(self.activity_file(self.actor.session), _line(event, brief=True))
        return event


def redacted(event: Record) -> Record:
    from handrail.secrets.redaction import redact_values

    if _nests_deeper(event, EVENT_DEPTH):
        raise TooLarge(f"the record nests more than {EVENT_DEPTH} levels deep")
    _line(event)  # refuse an oversized event before scanning it
    clean = event.copy()
    for key in ("id", "source", "session", "agent", "harness", "context", "subject", "data"):
        if key in clean:
            clean[key] = redact_values(clean[key])
    return clean


def _nests_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, (dict, list, tuple)):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not levels or any(_nests_deeper(item, levels - 1) for item in items)


def _line(event: Record, *, brief: bool = False) -> str:
    """A `brief` line leaves out a third of the envelope, which every reader fills in again."""
    stored: dict[str, object] = {**event}
    if brief and "known" not in event["capabilities"].values():
        del stored["capabilities"]
    line = fastjson.dumps(stored)
    if len(line) > EVENT_BYTES:
        raise TooLarge(f"the record takes {len(line)} bytes, and the limit is {EVENT_BYTES}")
    return line


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except FileNotFoundError:
        return 0
