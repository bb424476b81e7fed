"""A session as exchanges: a prompt, what the agent replied and changed, and how checks stood."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from handrail.core import git
from handrail.core.repo import Repo
from handrail.ledger import activity, citations, envelope
from handrail.ledger.kinds import check_runs, turn_changes
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.memory.chat import previews
from handrail.secrets.redaction import redact


class Check(NamedTuple):
    """The last run of one command in an exchange. It says nothing about today's code."""

    cmd: str
    passed: bool
    tests: check_runs.TestCounts | None


@dataclass
class Exchange:
    """From one prompt up to the next. Its texts are redacted, whole, and on one line."""

    session: str
    harness: str
    time: str
    ended: str
    imported: bool
    """It was read from a transcript, so Handrail saw none of it happen."""
    worktree: str = ""
    branch: str = ""
    """Empty when it is not known."""
    prompt: str = ""
    """Empty when none was kept."""
    replies: list[str] = field(default_factory=list)
    """One for each time that the agent stopped. The last is its final word."""
    files: list[str] = field(default_factory=list)
    has_stopped: bool = False
    """Whether a reply was logged, even if it may not be shown."""
    checks: list[Check] = field(default_factory=list)
    """Empty when no check is known to have run."""

    def add_files(self, paths: Sequence[str]) -> None:
        self.files = list(dict.fromkeys([*self.files, *paths]))

    def add_check(self, check: Check) -> None:
        self.checks = [*(known for known in self.checks if known.cmd != check.cmd), check]


def in_activity(lines: list[bytes], since: str | None = "") -> list[Exchange]:
    """The exchanges of one activity file, oldest first.

    They hold no text from before `since`, and none at all if that is None: see `shown_since`.
    """
    return of_records(records_in(lines), since)


def records_in(lines: list[bytes]) -> list[Record]:
    """Those that hold a message, an edit or a past run."""
    return [*filter(None, map(activity.parsed, filter(_may_matter, lines)))]


def of_records(records: list[Record], since: str | None) -> list[Exchange]:
    found: list[Exchange] = []
    for record in records:
        data, time = record["data"], envelope.instant(record)
        role = citations.text(data, "role") if record["kind"] == previews.KIND else None
        if role not in (None, "user", "agent"):
            continue
        if role == "user" or not found:
            found.append(_begun_by(record))
        exchange = found[-1]
        exchange.ended = max(exchange.ended, time)
        exchange.has_stopped |= role == "agent"
        if record["kind"] == "tool_call":
            exchange.add_files(citations.texts(data, "paths"))
        elif record["kind"] == "past_run":
            tests = check_runs.test_counts(data.get("tests"))
            exchange.add_check(
                Check(citations.text(data, "cmd"), data.get("passed") is True, tests)
            )
        elif role and since is not None and time >= since:
            text = citations.text(data, "whole") or _preview(record)
            if role == "user":
                exchange.prompt = text
            else:
                exchange.replies.append(text)
    return found


def _preview(record: Record) -> str:
    """A hook of an older version may have stored it, which knew fewer secrets."""
    text = citations.text(record["data"], "text")
    return text if record["provenance"] == "transcript" else redact(text)


def _may_matter(line: bytes) -> bool:
    """Most lines are tool calls that edit nothing, and need never be parsed."""
    return previews.may_be_in(line) or b'"paths":["' in line or b'"past_run"' in line


def _begun_by(record: Record) -> Exchange:
    time = envelope.instant(record)
    return Exchange(
        session=record["session"],
        harness=record["harness"],
        time=time,
        ended=time,
        imported=record["provenance"] == "transcript",
        worktree=citations.text(record["data"], "worktree"),
        branch=citations.text(record["data"], "branch"),
    )


def add_observed(exchanges: list[Exchange], records: Records) -> None:
    """Add what the ledger saw of one session: files that commands changed, and check runs."""
    if all(exchange.imported for exchange in exchanges):
        return
    session, starts = exchanges[0].session, [exchange.time for exchange in exchanges]

    def during(time: str) -> Exchange:
        return exchanges[max(0, bisect_right(starts, time) - 1)]

    # A turn that was broken off is recorded at the next prompt, just before that prompt is.
    turns = turn_changes.find(records, session=session, since=starts[0])
    drop_unmade_edits(records.ledger.repo, exchanges, turns)
    for turn in reversed(turns):
        exchange = during(turn.time)
        exchange.add_files([file.path for file in turn.files if not file.doubt])
        exchange.branch = exchange.branch or turn.branch
    for run in reversed(check_runs.find(records, session=session, since=starts[0])):
        during(run.time).add_check(Check(run.cmd, run.ok, run.tests))


def drop_unmade_edits(
    repo: Repo | None, exchanges: list[Exchange], turns: list[turn_changes.Turn]
) -> None:
    """A tool call is logged before it runs, and may have failed or been declined.

    Each session's exchanges are in order. No turn tells of a file that git ignores, so that stays.
    """
    changed: dict[tuple[str, str], list[str]] = {}
    for turn in turns:
        for path in turn.paths:
            changed.setdefault((turn.session, path), []).append(turn.time)
    ends: dict[str, str] = {}
    unmade: list[tuple[Exchange, str]] = []
    for one in reversed(exchanges):
        end, ends[one.session] = ends.get(one.session), one.time
        for path in one.files if one.has_stopped and not one.imported else ():
            times = changed.get((one.session, path), ())
            if not any(one.time <= time <= (end or time) for time in times):
                unmade.append((one, path))
    if unmade and repo and repo.git_dir:
        ignored = set(git.ignored(repo, {path for _, path in unmade if path.isprintable()}))
        for one, path in unmade:
            if path not in ignored:
                one.files.remove(path)
