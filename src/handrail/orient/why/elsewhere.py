"""The story of a line from another clone, by shared records or else by receipts."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from handrail.core import clock, git, git_diff, strings, tree
from handrail.core.paths import GOALS, GOALS_ARCHIVE
from handrail.core.repo import Repo
from handrail.goals import receipts
from handrail.goals.receipts import Receipt
from handrail.ledger.kinds import goal_events
from handrail.ledger.records import Records
from handrail.orient.why import authorship, provenance
from handrail.orient.why.authorship import SourceLine
from handrail.orient.why.commit import Commit
from handrail.orient.why.items import Attribution, GoalItem, ProofItem, SessionItem, StoryItem
from handrail.orient.why.provenance import SharedTurn
from handrail.secrets.redaction import redact

_RUN_ID = re.compile(rb'"runId":\s*"([^"]+)"')
_MOST_GOALS = 3
_LATER_RECEIPTS = 10
_REBASE_SECONDS = 60


class Story(NamedTuple):
    attribution: Attribution
    items: list[StoryItem]


def story(
    repo: Repo, records: Records, line: SourceLine, names: list[str], commit: Commit
) -> Story | None:
    held = {r["runId"]: r for r in receipts.read_all(repo).values() if r["runId"].isalnum()}
    if shared := _from_shared(repo, line, names, commit, held):
        return shared
    # Where a run's own turns are known and none wrote the line, its receipt must not claim it.
    found = [
        receipt
        for receipt in _receipts_of(repo, commit, held)
        if not (_ran_here(records, receipt) or provenance.holding(repo, receipt["runId"]))
    ]
    if not found:
        return None
    reason = "its commit belongs to a goal, whose receipt does not list single lines"
    if found[1:]:
        reason = f"its commit belongs to {len(found)} goals, and receipts do not list single lines"
    items: list[StoryItem] = []
    for receipt in found[:_MOST_GOALS]:
        is_exact = _is_for(repo, receipt, commit.id)
        items += [_goal(receipt["goal"], receipt, "receipt"), *_stated(receipt, is_exact)]
    return Story({"status": "receipt", "reason": reason}, items)


def _from_shared(
    repo: Repo, line: SourceLine, names: list[str], commit: Commit, held: dict[str, Receipt]
) -> Story | None:
    shared = provenance.holding(repo, line.hash)
    turns = [one.as_turn(id) for id, one in shared.items() if one.since < commit.just_after]
    claims = authorship.claims(
        line, turns, set(names), lambda path: not os.path.lexists(repo.path(path))
    )
    if not claims or claims[0].doubt:
        return None
    record = shared[claims[0].turn.id]
    receipt, by = held.get(record.run_id), _text(record.by, 40) or "a colleague"
    session: SessionItem = {
        "kind": "session",
        "id": None,
        "detail": f"{_text(record.harness, 20)}, for {by}",
        "harness": _text(record.harness, 20),
        "by": by,
        "time": _text(record.time, 24),
    }
    goal = _goal(receipt["goal"] if receipt else record.goal or record.run_id, receipt, "team")
    if not (receipt or record.goal):
        goal["detail"] = "one whose contract is not committed"
    return Story({"status": "recorded", "reason": ""}, [session, goal, *_shared_proof(record)])


def _receipts_of(repo: Repo, commit: Commit, held: dict[str, Receipt]) -> list[Receipt]:
    """Those that came in the commit, else those of goals that were open when it was made."""
    if not held or commit.is_boundary:
        return []
    folders = [GOALS, GOALS_ARCHIVE]
    patch = git_diff.patch(repo, git_diff.commits([f"{commit.id}^!"]), folders)
    lines = [line for file in git_diff.parse(patch) for line in file.lines()]
    added, removed = (
        {os.fsdecode(id) for one in lines if one.sign == sign for id in _RUN_ID.findall(one.text)}
        for sign in "+-"
    )
    if own := [held[id] for id in sorted(added - removed) if id in held]:
        return own
    made = clock.iso(max(0, commit.authored) * 1000)
    later = sorted((r for r in held.values() if r["completedAt"] >= made), key=_completed)
    return [r for r in later[:_LATER_RECEIPTS] if _was_made_for(repo, commit, r)][:1]


def _completed(receipt: Receipt) -> str:
    return receipt["completedAt"]


def _was_made_for(repo: Repo, commit: Commit, receipt: Receipt) -> bool:
    """Whether it is one of the commits from the goal's start to the one that has its receipt."""
    stated = receipt["base"] or ""
    if not (base := stated.isalnum() and git.commit(repo, stated)):
        return False
    if git.call(repo, "merge-base", "--is-ancestor", commit.id, base).returncode == 0:
        return False
    after = ("--ancestry-path", "--reverse", f"{commit.id}..HEAD", "--no-show-signature")
    log = git.text(repo, "log", "--format=%H %ct", f"-S{receipt['runId']}", *after, "--", GOALS)
    if not log:
        return False
    bringing, committed = log.split()[:2]
    if any(_is_for(repo, receipt, revision) for revision in (bringing, f"{bringing}^")):
        return True
    # A rebase has put other work in between. It keeps authors, and commits a branch all at once.
    span = ("--no-show-signature", f"{commit.id}..{bringing}", "--")
    is_one_persons = {*git.text(repo, "log", "--format=%aN", *span).split("\n")} == {commit.author}
    is_rebased = commit.just_after > receipt["completedAt"]
    return is_one_persons and is_rebased and int(committed) - commit.committed < _REBASE_SECONDS


def _is_for(repo: Repo, receipt: Receipt, revision: str) -> bool:
    return receipt["tree"] == tree.content_of_commit(repo, revision)


def _ran_here(records: Records, receipt: Receipt) -> bool:
    events = goal_events.find(records, goal=receipt["goal"])
    return any(event.run_id == receipt["runId"] for event in events)


def _text(text: str, limit: int = 400) -> str:
    """It came from someone else's commit or push."""
    return strings.one_line(redact(text[: 4 * limit], secrets_only=True), limit)


def _goal(id: str, receipt: Receipt | None, source: str) -> GoalItem:
    title = _text(receipt["title"] if receipt else "") or _text(id)
    return {
        "kind": "goal",
        "id": _text(id),
        "detail": title,
        "status": "complete",
        "source": source,
    }


def _stated(receipt: Receipt, is_exact: bool) -> list[ProofItem]:
    return [
        {
            "kind": "proof",
            "id": _text(row["id"], 40),
            "detail": _text(row["statement"], 200),
            "passed": row["status"] == "pass",
            "time": _text(receipt["completedAt"], 24),
            "tests": row.get("tests"),
            "by": _text(row["by"] or "", 20),
            "source": "receipt",
            "sameContent": is_exact,
        }
        for row in receipt["criteria"]
        if row["essential"]
    ]


def _shared_proof(record: SharedTurn) -> list[ProofItem]:
    return [
        {
            "kind": "proof",
            "id": _text(check.criterion, 40),
            "detail": strings.code(_text(check.cmd, 120)),
            "passed": check.ok,
            "time": _text(record.completed_at, 24),
            "tests": check.tests,
            "by": "host",
            "source": "team",
        }
        for check in record.checks
    ]
