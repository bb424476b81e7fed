"""The sessions that a new one carries on from: what each was asked, and what it left behind."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, TypedDict

from handrail.core import clock, settings
from handrail.core.repo import Repo
from handrail.ledger import activity
from handrail.ledger.kinds import check_runs, rewinds, turn_changes
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.chat import sessions
from handrail.memory.journal import changed
from handrail.secrets.redaction import redact

if TYPE_CHECKING:
    from handrail.memory.chat.exchanges import Exchange

_SESSIONS_SEARCHED = (6, 50)
"""Further back only where the latest were mere questions, which are quick to read."""
_WORKING = 3
_RECENT_MS = 7 * 86_400_000
_LONG_TALK = 8
_FILES_NAMED = 200
_TURNS = 200


class LastCheck(TypedDict):
    cmd: str
    passed: bool
    outcome: str
    """The result in words."""


class LastSession(sessions.Session):
    lastCheck: LastCheck | None
    uncommitted: list[str] | None
    """Only for a session that was cut off in this worktree."""
    here: bool
    takenBack: list[str]
    """The files whose last change by this session was rewound."""


def recent(repo: Repo, ledger: Ledger, own: bool, handoff: bool) -> list[LastSession]:
    """The last session, whatever it did, and then the recent ones that did work.

    With `own`, the caller's session is the only one, if it has a past. A `handoff` is for another
    harness.
    """
    actor = ledger.actor

    def distance(session: sessions.Session) -> tuple[bool, bool, bool]:
        is_idle = not (session["firstPrompt"] or _did_work(session, records))
        return session["id"] != actor.session, is_idle, not _is_here(repo, session)

    with Records(ledger) as records:
        for most in _SESSIONS_SEARCHED:
            latest = sessions.latest(ledger, most)
            found = sorted(
                (one for one in latest if own or one["id"] != actor.session), key=distance
            )
            working = list(islice((one for one in found if _did_work(one, records)), _WORKING))
            if working or len(latest) < most:
                break
        if not found:
            return []
        chosen = found[:1]
        if working and found[0]["id"] != actor.session:
            newest = clock.parse_iso(working[0]["lastActive"]) or 0
            oldest = clock.iso(max(0, newest - _RECENT_MS))
            chosen += [
                one for one in working if one is not found[0] and one["lastActive"] >= oldest
            ]
        for session in chosen:
            elsewhere = handoff or actor.harness not in (session["harness"], "other")
            if elsewhere and not settings.current(repo).chat.cross_harness:
                session |= {"firstPrompt": None, "lastPrompt": None, "lastReply": None, "notes": []}
        return [_with_outcome(repo, records, one, is_last=one is found[0]) for one in chosen]


def _is_here(repo: Repo, session: sessions.Session) -> bool:
    return session["worktree"] in (repo.root, None)


def _did_work(session: sessions.Session, records: Records) -> bool:
    """It changed files, noted its progress, or talked something over at length."""
    if session["files"] or session["notes"] or session["count"] >= _LONG_TALK:
        return True
    return bool(turn_changes.find(records, session=session["id"], limit=1))


def _with_outcome(
    repo: Repo, records: Records, session: sessions.Session, *, is_last: bool
) -> LastSession:
    turns = turn_changes.find(records, session=session["id"], limit=_TURNS)
    runs = check_runs.find(records, session=session["id"], limit=1)
    edited = [path for turn in turns for path in turn.paths]
    imported = _imported(records.ledger, session) if session["files"] and not turns else []
    is_seen = session["source"] == "hooks" and not imported and len(turns) < _TURNS
    if is_seen and session["answered"] and repo.git_dir:
        # A tool call is logged before it runs, and may have failed or been declined.
        session["files"] = [path for path in session["files"] if path in edited]
    sessions.add_changes(session, turns)
    del session["files"][_FILES_NAMED:]
    last_changed = dict.fromkeys(session["files"], "")
    last_changed |= {path: turn.time for turn in reversed(turns) for path in turn.paths}
    gone = rewinds.taken_back(records, session["id"], last_changed) if records.is_ready else []
    # A turn that was cut off recorded no change, so what its shell commands did is only in git.
    cut_off = session["count"] and not session["answered"] and session["worktree"] == repo.root
    is_unrecorded = is_last and cut_off and repo.git_dir
    return {
        **session,
        "lastCheck": _last_check(runs[0]) if runs else _imported_check(imported),
        "uncommitted": changed.uncommitted(repo)[:_FILES_NAMED] if is_unrecorded else None,
        "here": _is_here(repo, session),
        "takenBack": gone[:_FILES_NAMED],
    }


def _imported(ledger: Ledger, session: sessions.Session) -> list[Exchange]:
    """What was read from a transcript. The ledger has no turns or runs for that."""
    from handrail.memory.chat import exchanges  # a session that hooks saw has turns

    found = exchanges.in_activity(activity.lines(ledger.activity_file(session["id"])), None)
    return [exchange for exchange in found if exchange.imported]


def _imported_check(imported: list[Exchange]) -> LastCheck | None:
    if not (ran := [check for exchange in imported for check in exchange.checks]):
        return None
    cmd, passed, _ = ran[-1]
    return {"cmd": cmd, "passed": passed, "outcome": "passed" if passed else "failed"}


def _last_check(run: check_runs.CheckRun) -> LastCheck:
    return {"cmd": redact(run.cmd, secrets_only=True), "passed": run.ok, "outcome": run.outcome}
