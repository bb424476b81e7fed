"""What each session was asked, what it replied, and which files it edited."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, TypedDict

from handrail.core.repo import Repo
from handrail.ledger import activity
from handrail.ledger.kinds import turn_changes
from handrail.ledger.writer import Ledger
from handrail.memory.chat import previews
from handrail.memory.chat.cooperative import logfile
from handrail.memory.chat.previews import Preview
from handrail.secrets.redaction import redact

_FILES_NAMED = 50
_CALLS_READ = 500
_NOTES = 4
_NOTE_ROLES = ("phase", "decision")


class Session(TypedDict):
    id: str
    harness: str
    source: Literal["hooks", "file"]
    worktree: str | None
    started: str
    lastActive: str
    count: int
    """How many previews it has."""
    firstPrompt: str | None
    lastPrompt: str | None
    lastReply: str | None
    notes: list[str]
    """The latest phases and decisions that an agent logged itself."""
    answered: bool
    """False when it was cut off after its last prompt."""
    files: list[str]
    """The latest edit first. A very large turn names only some."""
    fileCount: int


def latest(ledger: Ledger, limit: int = 10) -> list[Session]:
    """The latest sessions that said or edited anything, the most recently active first."""
    since = previews.shown_since(ledger)
    found: dict[str, Session] = {}
    for entry in activity.session_files(ledger):
        if len(found) >= limit:
            break
        if session := _from_activity(activity.lines(entry.path), since):
            found.setdefault(session["id"], session)
    if ledger.repo and since:
        for session in _from_log(ledger.repo):
            found.setdefault(session["id"], session)
    return sorted(found.values(), key=lambda session: session["lastActive"], reverse=True)[:limit]


def add_changes(session: Session, turns: list[turn_changes.Turn]) -> None:
    """Tool calls name only some of the files: a command may change any."""
    changed = [path for turn in turns for path in turn.paths]
    session["files"] = list(dict.fromkeys([*session["files"], *changed]))
    sizes = [len(turn.files) + turn.files_left_out for turn in turns]
    session["fileCount"] = max([len(session["files"]), *sizes])


def _from_activity(lines: list[bytes], since: str | None) -> Session | None:
    said, edited = previews.in_activity(lines, since), _edited(lines)
    first = next(filter(None, map(activity.parsed, lines)), None)
    last = next(filter(None, map(activity.parsed, reversed(lines))), None)
    if not (first and last and (said or edited)):
        return None
    session = _summary(said, last["session"], last["harness"], first["time"], last["time"])
    session["files"], session["fileCount"] = edited, len(edited)
    return session


def _edited(lines: list[bytes]) -> list[str]:
    paths: dict[str, None] = {}
    calls = [line for line in lines if b'"paths"' in line and b'"paths":[]' not in line]
    for call in filter(None, map(activity.tool_call, reversed(calls[-_CALLS_READ:]))):
        paths |= dict.fromkeys(call.paths)
        if len(paths) >= _FILES_NAMED:
            break
    return list(paths)


def _from_log(repo: Repo) -> Iterator[Session]:
    """Only the few texts that are given out are redacted, so a long log stays quick to read."""
    header, logged = previews.unredacted_log(repo)
    by_session: dict[str, list[Preview]] = {}
    for preview in logged:
        by_session.setdefault(preview["session"], []).append(preview)
    for name, said in by_session.items():
        session = _summary(said, name, said[-1]["harness"], said[0]["time"], said[-1]["time"])
        session["source"] = "file"
        if header and name == logfile.NO_SESSION and not session["firstPrompt"]:
            session["firstPrompt"] = session["lastPrompt"] = header.preview
        for key in ("firstPrompt", "lastPrompt", "lastReply"):
            text = session[key]
            session[key] = previews.shorten(text) if text else None
        notes = [preview["text"] for preview in said if preview["role"] in _NOTE_ROLES]
        session["notes"] = [previews.shorten(note) for note in notes[-_NOTES:]]
        session["answered"] |= said[-1]["role"] in _NOTE_ROLES
        yield session


def _summary(said: list[Preview], id: str, harness: str, started: str, last_active: str) -> Session:
    spoken = [preview for preview in said if preview["role"] in ("user", "agent")]
    prompts = [preview for preview in spoken if preview["role"] == "user"]
    replies = [preview for preview in spoken if preview["role"] == "agent"]

    def shown(some: list[Preview], at: int) -> str | None:
        """Redacted again, since an older version that stored it knew fewer secrets."""
        return redact(some[at]["text"]) if some else None

    return {
        "id": id,
        "harness": harness,
        "source": "hooks",
        "worktree": prompts[-1]["worktree"] if prompts and "worktree" in prompts[-1] else None,
        "started": started,
        "lastActive": last_active,
        "count": len(said),
        "firstPrompt": shown(prompts, 0),
        "lastPrompt": shown(prompts, -1),
        "lastReply": shown(replies, -1),
        "notes": [],
        "answered": bool(spoken) and spoken[-1]["role"] == "agent",
        "files": [],
        "fileCount": 0,
    }
