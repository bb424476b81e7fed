"""The story of one line, or of a path: its prompts, sessions, goal, proof and commit."""

from __future__ import annotations

import os
from typing import NamedTuple

from handrail.core import clock, strings, tree
from handrail.core.repo import Repo
from handrail.ledger.kinds import check_runs, goal_events, rewinds, turn_changes
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.ledger.kinds.turn_changes import Turn
from handrail.ledger.records import Records
from handrail.memory.chat import previews
from handrail.orient.remembered import is_prompt_of
from handrail.orient.why import authorship
from handrail.orient.why.authorship import Claim, SourceLine
from handrail.orient.why.commit import Commit, earlier_names
from handrail.orient.why.items import (
    Attribution,
    Candidate,
    CheckItem,
    CommitItem,
    GoalItem,
    PromptItem,
    SessionItem,
    StoryItem,
    TurnItem,
)
from handrail.testing import reformatted

_TURNS_PER_LINE = 400
_TURNS_PER_NAME = 50
_LATER_TURNS = 100
_TURNS_SHOWN = 5
_CHECKS_SHOWN = 3
_GATE_MS = 60 * 60 * 1000


class PathChange(NamedTuple):
    turn: Turn
    is_ambiguous: bool
    paths: list[str]


def past(repo: Repo, records: Records, known: list[str]) -> tuple[list[str], list[PathChange]]:
    """A path's names, the present one first, and the turns that changed it, newest first.

    `known` starts with the present name and the name in HEAD.
    """
    first = records.first_time()
    if first and os.path.isfile(repo.path(known[0])):
        known = known + earlier_names(repo, known[1], first)
    names = list(dict.fromkeys(known))
    changes: dict[str, PathChange] = {}
    for name in names:  # which grows, as turns tell of renames that git never saw
        for turn in turn_changes.naming(records, "" if name == "." else name, _TURNS_PER_NAME):
            for file in turn.files:
                if name == "." or f"{file.path}/".startswith(f"{name}/"):
                    paths = changes[turn.id].paths if turn.id in changes else []
                    paths.append(file.path)
                    changes[turn.id] = PathChange(turn, bool(file.doubt), paths)
                if file.path == name and file.renamed_from and file.renamed_from not in names:
                    names.append(file.renamed_from)
    return names, sorted(changes.values(), key=lambda change: change.turn.time, reverse=True)


def recent_turns(records: Records, changes: list[PathChange]) -> list[TurnItem]:
    """The latest change for each of the last few prompts."""
    by_prompt: dict[tuple[str, str], PathChange] = {}
    for change in changes:
        by_prompt.setdefault((change.turn.session, change.turn.prompted), change)
    return [
        {
            "kind": "turn",
            "id": turn.session,
            "detail": _harness_and_prompt(records, turn),
            "time": turn.time,
            "goal": turn.goal or None,
            "mark": _rewound(records, turn, paths) or ("ambiguous" if is_ambiguous else ""),
        }
        for turn, is_ambiguous, paths in list(by_prompt.values())[:_TURNS_SHOWN]
    ]


def _rewound(records: Records, turn: Turn, paths: list[str]) -> str:
    changed = dict.fromkeys(paths, turn.time)
    gone = rewinds.taken_back(records, turn.session, changed)
    return "" if not gone else "rewound" if len(gone) == len(changed) else "partly rewound"


def story(
    repo: Repo, records: Records, line: SourceLine, names: list[str], commit: Commit | None
) -> tuple[Attribution, list[StoryItem]]:
    turns = turn_changes.with_line(records, line.hash, _TURNS_PER_LINE)
    claims = authorship.claims(
        line, _before(commit, turns), set(names), lambda path: not os.path.lexists(repo.path(path))
    )
    if not claims:
        named = {t.id: t for n in names for t in turn_changes.naming(records, n, _TURNS_PER_LINE)}
        turns = sorted(named.values(), key=lambda turn: turn.time, reverse=True)
        claims = authorship.claims_before_formatting(line, _before(commit, turns), names)
    is_reformatted = bool(claims and claims[0].written_as)
    attribution: Attribution
    items: list[StoryItem]
    trees = []
    if not claims and commit and (told := _elsewhere(repo, records, line, names, commit)):
        attribution, items = told
    elif not claims:
        attribution = {"status": "not recorded", "reason": _why_not(records, names, commit)}
        items = [_unknown_session(attribution)]
    elif doubt := claims[0].doubt:
        attribution = {"status": "ambiguous", "reason": authorship.DOUBTS.get(doubt, doubt)}
        session = _unknown_session(attribution)
        session["candidates"] = _candidates(records, claims)
        items = [session]
    else:
        attribution, turn = {"status": "recorded", "reason": ""}, claims[0].turn
        items = [_prompt(records, turn), _session(turn, is_reformatted)]
        if turn.goal:
            items.append(_goal(records, turn))
        later = turn_changes.after(records, turn.time, _LATER_TURNS)
        trees = authorship.trees_holding(line, claims[0], later, set(names))
    items += _best_checks(repo, records, trees, commit, is_reformatted)
    if commit:
        items.append(_commit(commit))
    return attribution, items


def _elsewhere(
    repo: Repo, records: Records, line: SourceLine, names: list[str], commit: Commit
) -> tuple[Attribution, list[StoryItem]] | None:
    from handrail.orient.why import elsewhere  # it loads the goals' models

    return elsewhere.story(repo, records, line, names, commit)


def _before(commit: Commit | None, turns: list[Turn]) -> list[Turn]:
    """A turn that began after the commit cannot have written what is in it."""
    return [turn for turn in turns if not commit or turn.since < commit.just_after]


def _detail(text: str) -> str:
    return strings.one_line(text, 400)


def _why_not(records: Records, names: list[str], commit: Commit | None) -> str:
    first = turn_changes.first_time(records)
    if first is None:
        return "no agent's turn has been recorded in this project yet"
    for turn in turn_changes.without_lines(records, _TURNS_PER_LINE):
        if any(file.path in names and file.hunks is None for file in turn.files):
            return "a turn changed this file, but its lines were too many or too sensitive to keep"
    if commit and commit.just_after < first:
        return "it is older than the first recorded turn"
    return "no recorded turn added it, so it came from a person, a pull or an agent without hooks"


def _unknown_session(attribution: Attribution) -> SessionItem:
    detail = f"{attribution['status']}: {attribution['reason']}"
    return {"kind": "session", "id": None, "detail": _detail(detail)}


def _candidates(records: Records, claims: list[Claim]) -> list[Candidate]:
    by_session = {claim.turn.session: claim.turn for claim in reversed(claims)}
    found: list[Candidate] = [
        {
            "kind": "candidate",
            "id": session,
            "detail": _harness_and_prompt(records, turn),
            "time": turn.time,
            "goal": turn.goal or None,
        }
        for session, turn in by_session.items()
    ]
    for session in sorted(set(claims[0].turn.overlaps) - by_session.keys()):
        found.append({"kind": "candidate", "id": session, "detail": "at work at the same time"})
    return found


def _prompt_text(records: Records, turn: Turn) -> str | None:
    said = previews.of_session(records.ledger, turn.session)
    return next((preview["text"] for preview in said if is_prompt_of(preview, turn)), None)


def _harness_and_prompt(records: Records, turn: Turn) -> str:
    asked = _prompt_text(records, turn)
    return _detail(f"{turn.harness}: {strings.one_line(asked, 120)}" if asked else turn.harness)


def _prompt(records: Records, turn: Turn) -> PromptItem:
    text = _prompt_text(records, turn)
    detail = text or "not recorded: chat previews were off, or have been cleared or expired"
    return {
        "kind": "prompt",
        "id": turn.id,
        "detail": _detail(detail),
        "time": turn.prompted,
        "recorded": bool(text),
    }


def _session(turn: Turn, is_reformatted: bool) -> SessionItem:
    return {
        "kind": "session",
        "id": turn.session,
        "detail": _detail(turn.harness + (f", on branch {turn.branch}" if turn.branch else "")),
        "harness": turn.harness,
        "reformatted": is_reformatted,
        "time": turn.time,
    }


def _goal(records: Records, turn: Turn) -> GoalItem:
    events = goal_events.find(records, goal=turn.goal)
    # An id can be used again, so keep to the run that was going at the time.
    run_id = next((event.run_id for event in events if event.time <= turn.time), "")
    latest = next((event for event in events if run_id in ("", event.run_id)), None)
    title, status = (latest.title, latest.status) if latest else ("", "unknown")
    detail = _detail(title or turn.goal)
    return {"kind": "goal", "id": turn.goal, "detail": detail, "status": status}


def _best_checks(
    repo: Repo, records: Records, trees: list[str], commit: Commit | None, is_reformatted: bool
) -> list[CheckItem]:
    """For each command, its last run on content that held the line, or did before formatting."""
    runs = [run for held in trees for run in _telling(check_runs.find(records, tree=held))]
    earlier = {run.id for run in runs if is_reformatted}
    if commit and (earlier or not any(run.ok for run in runs)) and _ran_around(records, commit):
        exact = _telling(check_runs.find(records, tree=tree.of_commit(repo, commit.id)))
        if exact:
            runs = [run for run in runs if run.id not in earlier] + exact
        elif not any(run.ok for run in runs):
            found = _telling(reformatted.passes_before(repo, records, commit.id))
            runs, earlier = runs + found, earlier | {run.id for run in found}
    last = {(run.cmd, run.tree): run for run in reversed(runs)}
    # A pass stands for its own content, even if a later edit broke the same check.
    best = {run.cmd: run for run in sorted(last.values(), key=_worth)}
    shown = sorted(best.values(), key=_worth, reverse=True)[:_CHECKS_SHOWN]
    return [_check(run, run.id in earlier) for run in shown]


def _telling(runs: list[CheckRun]) -> list[CheckRun]:
    """Without secret scans, formatters and unknown commands: they say nothing of a line."""
    return [run for run in runs if run.gate_kind not in ("builtin", "staged") and run.exit != 127]


def _ran_around(records: Records, commit: Commit) -> bool:
    """Whether a check ran near the commit's time. If none did, its tree need not be hashed."""
    since, until = (clock.iso(max(0, commit.committed * 1000 + ms)) for ms in (-_GATE_MS, _GATE_MS))
    return bool(check_runs.find(records, since=since, until=until, limit=1))


def _worth(run: CheckRun) -> tuple[bool, bool, bool, bool, bool, str]:
    return run.ok, run.passed, bool(run.tests), run.origin == "goal", not run.observed, run.time


def _check(run: CheckRun, before_formatting: bool) -> CheckItem:
    is_counted = run.ok and run.tests  # the runner's last line would only repeat the count
    summary = f": {strings.one_line(run.summary, 80)}" if run.summary and not is_counted else ""
    return {
        "kind": "check",
        "id": run.id,
        "detail": _detail(f"`{strings.one_line(run.cmd, 120)}` {run.outcome}{summary}"),
        "passed": run.ok,
        "time": run.time,
        "cmd": run.cmd,
        "exit": run.exit,
        "tree": run.tree,
        "origin": run.origin,
        "goal": run.goal or None,
        "criterion": run.criterion or None,
        "gate": run.gate or None,
        "tests": run.tests,
        "partial": run.partial,
        "beforeFormatting": before_formatting,
    }


def _commit(commit: Commit) -> CommitItem:
    return {
        "kind": "commit",
        "id": commit.id,
        "detail": _detail(commit.summary),
        "author": commit.author,
        "time": clock.iso(max(0, commit.authored) * 1000),
        "path": commit.path,
        "shallow": commit.is_boundary,
    }
