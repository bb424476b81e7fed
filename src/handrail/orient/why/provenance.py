"""Which goal and checks stand behind a line, as shared with colleagues through the team's ref.

A record is built field by field, and has no place for a prompt, a title, a session or any output.
It tells only of lines that have been committed.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from handrail.core import git, git_diff, strings
from handrail.core.paths import GOAL_FOLDERS
from handrail.core.repo import Repo
from handrail.ledger.kinds import check_runs, goal_events, turn_changes
from handrail.ledger.kinds.goal_events import GoalEvent
from handrail.ledger.kinds.turn_changes import ChangedFile, Turn
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.decisions import team_ids
from handrail.memory.decisions.team_news import FETCHED
from handrail.secrets.redaction import redact
from handrail.turns import line_hashes

_FOLDER = "provenance"
_VERSION = 1
_RECENT_TURNS = 1000
_MOST_READ = 50
_WITHHELD = "-"


class SharedFile(msgspec.Struct):
    path: str
    hunks: list[tuple[int, str]]
    doubt: str = ""


class SharedCheck(msgspec.Struct):
    criterion: str
    cmd: str
    exit: int | None
    ok: bool
    tests: check_runs.TestCounts | None


class SharedTurn(msgspec.Struct, rename="camel"):
    """A turn of a goal that was completed."""

    version: int
    by: str
    harness: str
    since: str
    time: str
    run_id: str
    goal: str | None
    """None when the id would give away words that were never committed."""
    completed_at: str
    checks: list[SharedCheck]
    files: list[SharedFile]

    def as_turn(self, id: str) -> Turn:
        files = [ChangedFile(f.path, "", False, "", f.hunks, None, f.doubt) for f in self.files]
        # One run is one line of work, so its turns are no rivals of each other.
        session = branch = self.run_id
        return Turn(
            id, self.time, session, self.harness, files, 0, "", "", self.since, "", "", branch, []
        )


def to_share(repo: Repo, ledger: Ledger) -> dict[str, object]:
    """Each record by its path on the ref, which follows from its content."""
    with Records(ledger) as records:
        finished = list(_finished_turns(records))
        ends = {end.run_id: end for _, end in finished}
        checks = {run_id: _checks(records, end) for run_id, end in ends.items()}
    if not finished:
        return {}
    committed = _committed_lines(repo, [turn for turn, _ in finished])
    goals = {run_id: _shareable_id(repo, end) for run_id, end in ends.items()}
    name, shared = team_ids.own_name(repo), {}
    for turn, end in finished:
        masked = (_masked(file, committed[file.path]) for file in turn.files)
        if files := [file for file in masked if file.hunks]:
            record = SharedTurn(
                version=_VERSION,
                by=name,
                harness=turn.harness,
                since=turn.since,
                time=turn.time,
                run_id=end.run_id,
                goal=goals[end.run_id],
                completed_at=end.time,
                checks=checks[end.run_id],
                files=files,
            )
            key = team_ids.digest([document := msgspec.to_builtins(record)])
            shared[f"{_FOLDER}/{key[:2]}/{key}.json"] = document
    return shared


def _finished_turns(records: Records) -> Iterator[tuple[Turn, GoalEvent]]:
    """Each recent turn of a run that went on to complete, with that event."""
    events: dict[str, list[GoalEvent]] = {}
    for turn in turn_changes.find(records, limit=_RECENT_TURNS):
        if not turn.goal:
            continue
        if turn.goal not in events:
            events[turn.goal] = goal_events.find(records, goal=turn.goal)
        history = events[turn.goal]
        run_id = next((event.run_id for event in history if event.time <= turn.time), None)
        ended = [e for e in history if e.run_id == run_id and e.status == "complete"]
        if ended:
            yield turn, ended[-1]


def _checks(records: Records, end: GoalEvent) -> list[SharedCheck]:
    """The contract's own checks, on the content that completed the goal."""
    runs = reversed(check_runs.find(records, tree=end.tree))
    last = {run.criterion: run for run in runs if run.origin == "goal" and run.goal == end.goal}
    return [
        SharedCheck(run.criterion, redact(run.cmd), run.exit, run.ok, run.tests)
        for run in last.values()
    ]


def _shareable_id(repo: Repo, end: GoalEvent) -> str | None:
    """An id that nobody chose is the start of the title, and the title may be a prompt.

    The title may have been changed since, so an id that is as long as a sentence counts too.
    """
    stem = re.sub(r"-\d+$", "", end.goal)
    if stem.count("-") < 3 and not strings.slug(end.title, 80).startswith(stem):
        return end.goal
    folders = [f"{top}/{end.goal}" for top in GOAL_FOLDERS]
    is_committed = git.maybe(repo, "rev-list", "-1", "--branches", "--remotes", "--", *folders)
    return end.goal if is_committed else None


def _committed_lines(repo: Repo, turns: list[Turn]) -> dict[str, set[str]]:
    """By path, the hashes of the lines that commits have added since, and of their neighbours."""
    since = min(turn.since for turn in turns)[:19]
    commits = git_diff.commits(["--branches", "--remotes", "--full-history", f"--since={since}Z"])
    paths = sorted({path for turn in turns for path in turn.paths})
    found: dict[str, set[str]] = defaultdict(set)
    for start in range(0, len(paths), 500):  # within the limit of a command line
        patch = git_diff.patch(repo, commits, paths[start : start + 500], context=2, quick=True)
        for file in git_diff.parse(patch):
            found[file.path].update(line_hashes.fingerprint(line.text) for line in file.lines())
    return found


def _masked(file: ChangedFile, committed: set[str]) -> SharedFile:
    """A short line can be guessed from its hash, so one that was never committed gives none."""
    hunks = []
    for start, text in file.hunks or ():
        marks = [m if m.lstrip(line_hashes.KEPT) in committed else _WITHHELD for m in text.split()]
        if any(mark != _WITHHELD and not mark.startswith(line_hashes.KEPT) for mark in marks):
            hunks.append((start, " ".join(marks)))
    return SharedFile(file.path, hunks, file.doubt)


def holding(repo: Repo, text: str) -> dict[str, SharedTurn]:
    """The fetched records with this line's hash or run's id in them, newest first."""
    search = ("grep", "-lzF", "--no-color", "-e", text, FETCHED, "--", _FOLDER)
    names = os.fsdecode(git.call(repo, *search).stdout).split("\0")[:-1] if repo.git_dir else []
    found = {}
    for name in names[:_MOST_READ]:
        try:
            record = msgspec.json.decode(git.blob(repo, name) or b"", type=SharedTurn)
        except msgspec.DecodeError:  # anyone who can push can put anything there
            continue
        if record.version == _VERSION:
            found[name] = record
    return dict(sorted(found.items(), key=lambda item: item[1].time, reverse=True))
