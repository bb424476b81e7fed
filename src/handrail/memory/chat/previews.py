"""Reading what sessions were asked and did, from hooks' previews and from `.agent-chat-history`.

A preview is `{session, harness, time, role, text}`, and `role` is `user`, `agent`, `phase`, `tool`
or `decision`. While logging is off no text is given out.
"""

from __future__ import annotations

import os

from handrail.core import clock, settings
from handrail.core.errors import HandrailError
from handrail.core.ledger import activity
from handrail.memory.chat import logfile, options, retention

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from handrail.core.ledger.writer import Ledger
    from handrail.core.repo import Repo

    Preview = dict[str, Any]

_FILES_NAMED = 50
_CALLS_READ = 500
_LOG_PREVIEW_CHARS = 600


def enabled(repo: Repo) -> bool:
    return not options.why_off(repo, settings.last_good(repo)[0]["chat"])


def _since(ledger: Ledger) -> str | None:
    """The time from which previews may be shown; None when none may."""
    if ledger.repo is None or not enabled(ledger.repo):
        return None
    return clock.iso(retention.oldest_ms(settings.last_good(ledger.repo)[0]["chat"]))


def sessions(ledger: Ledger, limit: int = 10) -> list[dict[str, Any]]:
    """The latest sessions that said or edited anything, the most recently active first.

    Each has `id`, `harness`, `source` (`hooks` or `file`), `worktree`, `started`, `lastActive`,
    `count` (of previews), `firstPrompt`, `lastPrompt`, `lastReply` (text, or None), `answered`
    (false when it was cut off after its last prompt) and `files` (the latest edit first).
    """
    since = _since(ledger)
    found: dict[str, dict[str, Any]] = {}
    for entry in activity.session_files(ledger):
        if len(found) >= limit:
            break
        if session := _from_activity(retention.lines_of(entry.path), since):
            found.setdefault(session["id"], session)
    grouped: dict[str, list[Preview]] = {}
    for preview in in_log(ledger.repo) if ledger.repo and since else ():
        grouped.setdefault(preview["session"], []).append(preview)
    for name, said in grouped.items():
        found.setdefault(name, _describe(said[0], said[-1], said, [], "file"))
    return sorted(found.values(), key=lambda session: session["lastActive"], reverse=True)[:limit]


def _from_activity(lines: list[bytes], since: str | None) -> dict[str, Any] | None:
    said = [preview for preview in in_activity(lines) if since and preview["time"] >= since]
    edited = _edited(lines)
    first = next(filter(None, map(retention.parsed, lines)), None)
    last = next(filter(None, map(retention.parsed, reversed(lines))), None)
    if not (first and last and (said or edited)):
        return None
    return _describe(first, last, said, edited, "hooks")


def _edited(lines: list[bytes]) -> list[str]:
    paths: dict[str, None] = {}
    calls = [line for line in lines if b'"paths"' in line and b'"paths":[]' not in line]
    for record in filter(None, map(retention.parsed, reversed(calls[-_CALLS_READ:]))):
        named = record["data"].get("paths")
        if record["kind"] == "tool_call" and isinstance(named, list):
            paths |= dict.fromkeys(map(str, named))
        if len(paths) >= _FILES_NAMED:
            break
    return list(paths)


def _describe(
    first: Preview, last: Preview, said: list[Preview], edited: list[str], source: str
) -> dict[str, Any]:
    spoken = [preview for preview in said if preview["role"] in ("user", "agent")]
    prompts = [preview for preview in spoken if preview["role"] == "user"]
    replies = [preview for preview in spoken if preview["role"] == "agent"]
    return {
        "id": last["session"],
        "harness": last["harness"],
        "source": source,
        "worktree": prompts[-1].get("worktree") if prompts else None,
        "started": first["time"],
        "lastActive": last["time"],
        "count": len(said),
        "firstPrompt": prompts[0]["text"] if prompts else None,
        "lastPrompt": prompts[-1]["text"] if prompts else None,
        "lastReply": replies[-1]["text"] if replies else None,
        "answered": bool(spoken) and spoken[-1]["role"] == "agent",
        "files": edited,
    }


def in_activity(lines: list[bytes]) -> Iterator[Preview]:
    for record in filter(None, map(retention.preview_in, lines)):
        known = {key: record[key] for key in ("session", "harness", "time")}
        yield record["data"] | known | {"role": str(record["data"].get("role", "agent"))}


def in_log(repo: Repo) -> list[Preview]:
    """The cooperative log as previews. Another tool may have written it, so it is redacted here."""
    try:
        entries = logfile.entries(logfile.locate(repo))
    except (HandrailError, OSError):  # `chat status` and `doctor` say what is wrong with it
        return []
    return [
        {
            "session": logfile.session_of(entry),
            "harness": str(entry.get("agent") or "other"),
            "time": _as_ledger_time(str(entry.get("ts", ""))),
            "role": str(entry.get("t")),
            "text": retention.shorten(entry["text"], _LOG_PREVIEW_CHARS),
            "worktree": repo.root,
        }
        for entry in entries
        if isinstance(entry.get("text"), str)
    ]


def epoch_ms(time: str) -> int | None:
    """An ISO-8601 time, which is in UTC unless it says otherwise."""
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        return None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


def _as_ledger_time(time: str) -> str:
    return clock.iso(max(0, epoch_ms(time) or 0))


def from_hooks(ledger: Ledger, session: str) -> list[Preview]:
    since = _since(ledger)
    name = os.path.basename(ledger.activity_file(session))
    paths = [os.path.join(folder, "activity", name) for folder in reversed(ledger.folders())]
    lines = [line for path in paths for line in retention.lines_of(path)]
    return [preview for preview in in_activity(lines) if since and preview["time"] >= since]


def read(ledger: Ledger, session: str) -> list[Preview]:
    """One session's previews, oldest first."""
    if ledger.repo is None or _since(ledger) is None:
        return []
    logged = from_hooks(ledger, session)
    return logged or [preview for preview in in_log(ledger.repo) if preview["session"] == session]


def search(ledger: Ledger, query: str, limit: int = 10) -> list[Preview]:
    """The previews that best match plain words, each with its bm25 `rank` (lower is better)."""
    since = _since(ledger)
    if since is None:
        return []
    from handrail.memory.chat.search import ChatIndex

    index = ChatIndex(ledger)
    if not index.sources:
        return []
    with index:
        return index.search(query, limit, since)
